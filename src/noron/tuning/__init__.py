"""Searching for a network that beats the default committee, and scoring the winner on rows kept from the search."""

from noron.tuning.search import Search
from noron.tuning.tuner import tune

__all__ = ["Search", "tune"]
