import numpy as np
import polars as pl
import pytest

from noron.models.inferred import infer_spec
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.records import find_roles
from noron.models.train import train_and_validate
from noron.tables import read_table


def marks(rows=240, seed=0):
    random = np.random.default_rng(seed)
    effort = random.normal(size=rows)
    frame = pl.DataFrame({"year": random.integers(2015, 2025, rows), "effort": effort})
    mark = pl.Series(5 + effort + random.normal(0, 0.5, rows))
    return frame.with_columns(mark=mark.scatter(np.arange(3, rows, 7), None))


@pytest.mark.parametrize("time", ["none", "year"])
def test_held_out_answers_know_their_rows_of_the_table(time):
    frame, recipe = marks(), EmbeddingEnsemble()
    table = read_table(frame)
    roles = find_roles(table, ["mark"], "none", time)
    spec = infer_spec(table, ["mark"], recipe, task=None, ignore=[], roles=roles, seed=0)

    held_out = train_and_validate(spec, recipe, progress=None)[1].held_out["mark"]

    np.testing.assert_array_equal(frame["mark"].to_numpy()[held_out.rows], held_out.truth)
    assert (frame["year"].gather(held_out.rows).min() > 2020) == (time == "year")
