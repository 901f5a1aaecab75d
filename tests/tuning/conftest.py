import numpy as np
import polars as pl
import pytest

import noron
from noron.tuning import journal


@pytest.fixture(scope="package", autouse=True)
def journals(tmp_path_factory):
    """The folder of unfinished searches, in a cache of the tests' own."""
    cache = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal, "_folder", lambda: cache / "searches")
        yield cache / "searches"


@pytest.fixture(scope="package")
def waves():
    """A synthetic smooth surface without noise, which a least-squares trainer fits better than the committee."""
    a, b = np.random.default_rng(0).uniform(-2, 2, (2, 72))
    return pl.DataFrame({"a": a, "b": b, "y": np.sin(a) * b})


@pytest.fixture(scope="package")
def search(waves):
    """Long enough for the last trials to be guided by the first."""
    return noron.tune(waves, "y", trials=17)
