"""Several files or sheets as one table: which pieces belong, how their columns match, and how each is read."""
