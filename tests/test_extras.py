import tomllib
from pathlib import Path

import pytest

from noron.errors import install

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize(("extra", "requirements"), PROJECT["optional-dependencies"].items())
def test_an_extra_can_be_installed_as_advised_without_a_clone(extra, requirements):
    (requirement,) = requirements
    assert f'pip install "{requirement.partition(">=")[0]}"' in install(extra)
