"""Blanks that training never had are averaged over. The oracle is a synthetic table whose true curves are known."""

import dataclasses

import numpy as np
import polars as pl
import pytest

import noron
from noron.models.declared import Declared, train_declared
from noron.models.recipes.microsoft import Microsoft

pytestmark = pytest.mark.filterwarnings("ignore::noron.DriftWarning")
RECIPES = {"committee": {}, "plain": {"hidden": 6}, "microsoft": {"recipe": "microsoft"}}
COLUMNS = "first", "second", "town", "dice"


def marks(rows, seed):
    """Synthetic: ``final`` follows ``second``, which follows ``first``. Noise has the spreads 0.3 and 0.6."""
    random = np.random.default_rng(seed)
    first, town = random.normal(0, 1, rows), random.choice(3, rows, p=[0.7, 0.2, 0.1])
    second = first + random.normal(0, 0.6, rows)
    final = second + np.array([0, 1.5, -1.5])[town] + random.normal(0, 0.3, rows)
    towns = np.array(["Huế", "Vinh", "Hội An"])[town]
    return pl.DataFrame({"first": first, "second": second, "town": towns, "dice": random.random(rows), "final": final})


def blanked(rows, *names):
    return rows.with_columns(pl.lit(None, rows.schema[name]).alias(name) for name in names)


@pytest.fixture(scope="module", params=RECIPES)
def model(request):
    return noron.train(marks(1200, 0), "final", **RECIPES[request.param])


NEW = marks(2000, 1)
TOWN = 0.2 * 1.5**2 + 0.1 * 1.5**2 - 0.15**2  # The variance of its effect.


@pytest.mark.parametrize(
    ("names", "variance"),
    [
        (["dice"], 0.09),
        (["second"], 0.09 + 0.36),
        (["town"], 0.09 + TOWN),
        (["first", "second"], 0.09 + 1.36),
        (["second", "town", "dice"], 0.09 + 0.36 + TOWN),
        (COLUMNS, 0.09 + 1.36 + TOWN),
    ],
)
def test_a_blank_is_averaged_over_given_the_rest_and_the_interval_widens_to_match(model, names, variance):
    found, truth = model.predict(blanked(NEW, *names)), NEW["final"]

    assert ((found["final_predicted"] - truth) ** 2).mean() < 1.25 * variance
    assert 0.85 < truth.is_between(found["final_low"], found["final_high"]).mean() < 0.96
    assert (found["final_high"] - found["final_low"]).mean() == pytest.approx(3.29 * variance**0.5, rel=0.2)
    assert found["noron_notes"].str.contains(f"{names[0]} is blank").all()


def test_complete_rows_are_answered_by_the_models_own_networks_alone(model):
    rows = pl.concat([NEW.head(50), blanked(NEW.head(1), "second")])

    assert model.predict(rows).head(50).equals(dataclasses.replace(model, surrogates=()).predict(rows).head(50))


def test_a_saved_model_answers_for_blanks_as_it_did(model, tmp_path):
    model.save(tmp_path / "m.noron")
    rows = blanked(NEW.head(20), "second")

    assert noron.load(tmp_path / "m.noron").predict(rows).equals(model.predict(rows))


def test_explanations_and_what_if_agree_with_predict(model):
    row = blanked(NEW.head(1), "second").with_columns(pl.col("first", "dice").round(2))
    expected = model.predict(row).select("final_predicted", "final_low", "final_high").row(0)
    forecast = model.what_if().forecast({name: "" if row[name][0] is None else str(row[name][0]) for name in COLUMNS})

    assert (forecast.value, *forecast.interval) == pytest.approx(expected, abs=1e-4)
    assert model.explain(row)["prediction"][0] == pytest.approx(expected[0], abs=1e-4)


def test_a_wide_tables_explanation_adds_up_to_the_prediction_for_a_row_with_a_blank():
    rows = marks(200, 0).hstack(pl.DataFrame(np.random.default_rng(0).random((200, 50))))
    model, row = noron.train(rows, "final"), blanked(rows.head(1), "second")

    assert model.explain(row)["prediction"][0] == pytest.approx(model.predict(row)["final_predicted"][0], abs=1e-4)


@pytest.mark.parametrize("recipe", RECIPES)
def test_chances_with_one_input_given_are_that_values_rates(recipe):
    rows = marks(3000, 0).with_columns(final=pl.col("final") > 0)
    model = noron.train(rows, "final", **RECIPES[recipe])
    rates = rows.group_by("town").agg(pl.col("final").mean())
    given = rates.select("town").with_columns(first=None, second=None, dice=None)

    assert model.predict(given)["final_probability_true"].to_list() == pytest.approx(rates["final"].to_list(), abs=0.1)


def test_a_blank_that_training_often_had_keeps_its_meaning_but_an_input_left_out_is_averaged_over():
    rows = marks(2000, 0).with_columns(absent=pl.col("dice") < 0.2)
    rows = rows.select(
        "first", second=pl.when(~pl.col("absent")).then("second"), final=pl.col("final") - 5 * pl.col("absent")
    )
    columns = [Declared(name, "number", "continuous") for name in ("first", "second")]
    columns.append(Declared("final", "number", "continuous", usage="predict_only"))
    model = train_declared(rows, columns, Microsoft(), scored=False)
    given = pl.DataFrame({"first": [0.0], "second": [None]})

    assert model.raw_outputs(given)[0][0, 0] == pytest.approx(0.15 - 5, abs=0.4)
    assert model.raw_outputs(given.drop("second"))[0][0, 0] == pytest.approx(0.15 - 1, abs=0.4)


@pytest.mark.parametrize("rows", [600, 3000])
def test_intervals_follow_the_noise_of_the_row(rows):
    random = np.random.default_rng(0)
    x, other, shift = random.random(rows + 4000), random.random(rows + 4000), random.random(rows + 4000) < 0.5
    spread = (0.1 + 3 * x) * np.where(shift, 2, 1)
    frame = pl.DataFrame({"x": x, "other": other, "shift": shift, "y": 3 * other + random.normal(0, spread)})
    found = noron.train(frame.head(rows), "y").predict(frame.tail(4000))
    covered = found["y"].is_between(found["y_low"], found["y_high"])
    width = found["y_high"] - found["y_low"]

    for part in found["x"] < 0.3, found["x"] > 0.7, found["shift"], ~found["shift"]:
        assert 0.83 < covered.filter(part).mean() < 0.97
    assert width.filter(found["x"] > 0.9).mean() > 5 * width.filter(found["x"] < 0.1).mean()


def test_even_noise_seldom_gets_factors():
    def has_factors(seed):
        random = np.random.default_rng(seed)
        frame = pl.DataFrame(random.random((200, 10))).with_columns(y=random.standard_t(4, 200))
        return bool(noron.train(frame, "y", hidden=0, epochs=5).target().noise)

    assert sum(map(has_factors, range(12))) <= 2


def test_a_very_wide_tables_surrogate_has_small_embeddings_and_still_averages_over_a_blank():
    X = np.random.default_rng(0).normal(size=(60, 400))
    frame = pl.DataFrame(X + 3 * X[:, :1]).with_columns(y=X[:, 0])
    model = noron.train(frame, "y", hidden=0, solver="lbfgs")
    assert {each.size for each in model.surrogates[0].network.architecture.embeddings} == {2}
    whole, gapped = (model.predict(rows)["y_predicted"] for rows in (frame, frame.with_columns(column_0=None)))
    assert np.corrcoef(whole, gapped)[0, 1] > 0.95
