"""A model for use without Python. ``plan`` and ``formulas`` say what it computes; the folders render that."""
