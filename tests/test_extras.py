import tomllib
from pathlib import Path

import pytest

from noron.errors import install

EXTRAS = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"][
    "optional-dependencies"
]


@pytest.mark.parametrize(("extra", "requirements"), [each for each in EXTRAS.items() if each[1]])
def test_an_extra_can_be_installed_as_advised_without_a_clone(extra, requirements):
    names = " ".join(f'"{each.partition(">=")[0]}"' for each in requirements)
    assert f"pip install {names}" in install(extra)
