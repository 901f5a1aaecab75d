"""Searching for networks that improve on the default committee, and scoring their blend on rows set aside."""

from noron.tuning.search import Search
from noron.tuning.tuner import tune

__all__ = ["Search", "tune"]
