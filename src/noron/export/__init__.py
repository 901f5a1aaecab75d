"""Models in forms that run without noron."""
