"""Searching for a good network."""
