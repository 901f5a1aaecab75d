"""Small neural networks for the tables people already have."""
