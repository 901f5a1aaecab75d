"""SQL Server's mining language, DMX."""
