import numpy as np
import polars as pl
import pytest

import noron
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


@pytest.mark.parametrize(("rows", "time"), [(240, "none"), (240, "year"), (5000, "none")])
def test_every_row_gets_a_prediction_and_the_scored_ones_give_the_score(tmp_path, rows, time):
    frame = marks(rows)

    model = noron.train(frame, "mark", time=time, held_out=tmp_path / "rows.parquet")

    written = pl.read_parquet(tmp_path / "rows.parquet")
    misses = written["mark"] - written["mark_predicted"]
    assert written.select(frame.columns).equals(frame)
    assert written["mark_predicted"].is_finite().sum() == rows
    assert written["noron_scored"].sum() == model.scores[0].rows
    assert (misses.filter(written["noron_scored"]) ** 2).mean() ** 0.5 == pytest.approx(model.scores[0].network.rmse)
    assert misses.std() < 0.6
    assert model.description == noron.train(frame, "mark", time=time).description


def test_rows_outside_the_folds_are_not_predicted_by_networks_that_learned_them(tmp_path):
    random = np.random.default_rng(0)
    noise = pl.DataFrame(random.normal(size=(4200, 41)))

    model = noron.train(noise, "column_0", hidden=[60], epochs=25, held_out=tmp_path / "rows.csv")

    def likeness(rows):
        return rows.select(pl.corr("column_0", "column_0_predicted")).item()

    assert likeness(model.predict(noise)) > 0.4
    assert abs(likeness(pl.read_csv(tmp_path / "rows.csv").filter(~pl.col("noron_scored")))) < 0.1


def test_the_held_out_file_never_replaces_another_unasked(tmp_path):
    marks().write_csv(source := tmp_path / "marks.csv")
    (other := tmp_path / "other.csv").write_text("kept")

    for path, force in (other, False), (source, True):
        with pytest.raises(noron.FileError):
            noron.train(source, "mark", held_out=path, force=force)
    assert other.read_text() == "kept"
