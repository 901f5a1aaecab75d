import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_tables():
    """The folder of public tables, for the tests that need real data."""
    if "NORON_DATA" not in os.environ:
        pytest.skip("NORON_DATA does not name the folder of real data")
    return Path(os.environ["NORON_DATA"]).resolve() / "tables"
