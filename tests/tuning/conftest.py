from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest

import noron
from noron.models.recipes.members import Schedule
from noron.tuning import journal, space


@pytest.fixture(scope="package", autouse=True)
def journals(tmp_path_factory):
    """The folder of unfinished searches, in a cache of the tests' own."""
    cache = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal, "cache_folder", lambda: cache)
        yield cache / "searches"


@contextmanager
def in_miniature():
    """Train briefly, and shorten the portfolio, so that short searches do all that long ones do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Schedule, "for_rows", lambda rows, length=1: Schedule(12, 18))
        patch.setattr(space, "_PORTFOLIO", space._PORTFOLIO[:2])
        patch.setattr(space, "_LEAST_GUIDES", 3)
        patch.setattr(space, "_LEAST_LAG", 2)
        yield


@pytest.fixture(scope="module", autouse=True)
def short_searches():
    """Not for the package, which has no file of its own: the patch would last into other folders' tests."""
    with in_miniature():
        yield


@pytest.fixture(scope="package")
def plane():
    """A synthetic plane with a slight twist and no noise, which a plain network fits better than the committee."""
    a, b = np.random.default_rng(0).uniform(-2, 2, (2, 72))
    return pl.DataFrame({"a": a, "b": b, "y": 2 * a - b + a * b / 4})


@pytest.fixture(scope="package")
def search(plane):
    with in_miniature():
        return noron.tune(plane, "y", trials=7)
