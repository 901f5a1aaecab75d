"""Every public function and class, and each method of a table model, shows an example, and the examples run."""

import doctest
import inspect

import numpy as np
import polars as pl
import pytest

import noron
from noron.tables.school_sheet import make_rows

NAMES = {name: getattr(module, name) for module in (noron.charts, noron) for name in module.__all__}
PUBLIC = {
    name: public
    for name, public in NAMES.items()
    if callable(public)
    and not (inspect.isclass(public) and issubclass(public, Exception))
    and not public.__module__.startswith("noron.digits")  # The digits have their own test.
}
PUBLIC |= {
    f"TableModel.{name}": method
    for name, method in vars(noron.TableModel).items()
    if inspect.isfunction(method) and not name.startswith("_")
}
ROWS = pl.DataFrame(make_rows(120, seed=0))


@pytest.fixture(scope="module")
def model():
    return noron.train(ROWS, "Result")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_that_runs(name, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.write_csv("students.csv")
    given = {"noron": noron, "np": np, "pl": pl, "model": model, name: PUBLIC[name]}

    results = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, given, name, None, 0)
    )

    assert results.failed == 0 < results.attempted
