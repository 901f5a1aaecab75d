import polars as pl
import pytest

import noron
from noron.tables.school_sheet import make_rows


@pytest.fixture(scope="session")
def last_year():
    """A synthetic school sheet, every cell of it text."""
    return pl.DataFrame(make_rows(400, seed=0))


@pytest.fixture(scope="session")
def next_term():
    return pl.DataFrame(make_rows(2000, seed=1, first_id=401))


@pytest.fixture(scope="session")
def school_model(last_year):
    return noron.train(last_year, "Result")
