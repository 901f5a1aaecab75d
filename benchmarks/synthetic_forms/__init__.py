"""Synthetic photos of filled-in tables, with what each cell says, for training the cell reader and for testing it.

``glyphs`` gathers single symbols, ``hands`` and ``printing`` write them, ``contents`` chooses what a column says,
``sheets`` rules and fills a table, and ``photos`` photographs it badly.
"""
