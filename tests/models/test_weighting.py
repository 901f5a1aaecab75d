import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

import noron
from noron import NoronError, TableClassifier, TableRegressor
from noron.models.validation.metrics import score_target
from noron.models.validation.weighted import resampled

RECIPES = [{}, {"hidden": 3}, {"hidden": 3, "solver": "lm"}, {"recipe": "microsoft"}]


def two_crowds(rows=600, seed=0):
    """Synthetic rows that follow one of two lines, with nothing to tell which. Those of the first weigh 9."""
    random = np.random.default_rng(seed)
    x, is_heavy = random.normal(size=rows), random.random(rows) < 0.3
    y = np.where(is_heavy, 5 + 2 * x, -x) + random.normal(0, 0.3, rows)
    return pl.DataFrame({"x": x, "w": np.where(is_heavy, 9.0, 1.0), "y": y})


def rare_failures(rows=2000, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    return pl.DataFrame({"x": x, "y": np.where(random.random(rows) < 1 / (1 + np.exp(3.3 - x)), "Fail", "Pass")})


GRID = pl.DataFrame({"x": [-1.0, 0.0, 1.0]})


@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_every_recipe_finds_the_line_of_weighted_least_squares(options):
    rows = two_crowds(3000)
    model = noron.train(rows, "y", weights="w", **options)

    line = LinearRegression().fit(rows[["x"]], rows["y"], rows["w"])
    np.testing.assert_allclose(model.predict(GRID)["y_predicted"], line.predict(GRID), atol=0.45)
    rmse = metrics.root_mean_squared_error(rows["y"], line.predict(rows[["x"]]), sample_weight=rows["w"])
    assert model.scores[0].linear.rmse == pytest.approx(rmse, rel=0.015)
    assert model.target().guess() == pytest.approx(np.average(rows["y"], weights=rows["w"]))
    assert model.description.columns == ["x"]


@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_balanced_classes_match_a_logistic_regression_even_after_calibration(options):
    rows = rare_failures()
    model = noron.train(rows, "y", class_weight="balanced", **options)

    expected = LogisticRegression(class_weight="balanced").fit(rows[["x"]], rows["y"]).predict_proba(GRID)[:, 0]
    np.testing.assert_allclose(model.predict(GRID)["y_probability_Fail"], expected, atol=0.09)
    scores = model.scores[0]
    assert scores.trivial.accuracy == pytest.approx(0.5)
    assert scores.network.accuracy == pytest.approx(np.mean([*scores.recall.values()]))


def test_a_rare_heavy_class_is_not_slighted_by_small_batches():
    rows = rare_failures().with_columns(x=pl.col("x").shuffle(0))
    model = noron.train(rows, "y", class_weight="balanced", hidden=0, batch=4, epochs=20, rate=0.001)
    assert model.predict(rows)["y_probability_Fail"].mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_whole_weights_score_as_repeated_rows_do_but_with_wider_ranges(task):
    random = np.random.default_rng(0)
    truth, times = random.integers(0, 3, 200).astype(float), random.integers(1, 9, 200)
    target = noron.train(pl.DataFrame({"x": random.random(200), "y": truth}), "y", task=task, hidden=0).target()
    answers = truth + random.normal(size=200) if task == "regression" else random.dirichlet([1] * 3, 200).round(1)

    weighted = score_target(target, truth, answers, weights=times.astype(float))
    repeated = score_target(target, truth.repeat(times), answers.repeat(times, axis=0))

    for name in weighted.network.__struct_fields__:
        ours, theirs = getattr(weighted.network, name), getattr(repeated.network, name)
        assert np.ptp(ours) > 2 * np.ptp(theirs) if name.endswith("interval") else ours == pytest.approx(theirs)
    assert weighted.recall == pytest.approx(repeated.recall)


def test_the_range_of_a_weighted_score_holds_the_true_one():
    random, target = np.random.default_rng(0), noron.train(two_crowds(50), "y", hidden=0).target()
    draws = [(random.normal(size=300), random.lognormal(0, 1.3, 300)) for _ in range(300)]
    ranges = [score_target(target, y, np.zeros(300), weights=w).network.rmse_interval for y, w in draws]
    assert np.mean([low < 1 < high for low, high in ranges]) > 0.92


def test_intervals_and_later_scores_are_weighted_after_saving(tmp_path):
    noron.train(two_crowds(), "y", weights="w").save(tmp_path / "model.noron")
    model, new = noron.load(tmp_path / "model.noron"), two_crowds(3000, seed=1)
    predicted = model.predict(new)

    inside = predicted.select(pl.col("y").is_between("y_low", "y_high"))["y"]
    assert np.average(inside, weights=new["w"]) == pytest.approx(0.9, abs=0.03)
    for table, weights in (new, new["w"]), (new.drop("w"), None):
        rmse = metrics.root_mean_squared_error(new["y"], predicted["y_predicted"], sample_weight=weights)
        assert model.evaluate(table).scores[0].network.rmse == pytest.approx(rmse, rel=1e-5)


def test_rows_of_no_weight_leave_no_trace_and_the_scale_of_weights_is_nothing():
    rows = two_crowds(100)
    junk = pl.DataFrame({"x": [50.0] * 20, "w": 0.0, "y": 1e6})
    table = pl.concat([junk, rows.with_columns(pl.col("w") * 2.0**1018)])

    plain, padded = noron.train(rows, "y", weights="w"), noron.train(table, "y", weights="W")

    assert padded.predict(GRID).equals(plain.predict(GRID))
    assert "Skipped 20 rows with a weight of 0." in padded.description.notes
    assert padded.evaluate(table).held_out


@pytest.mark.parametrize(
    ("cell", "said"),
    [(None, "blank in row 8"), ("-2", "negative in row 8"), ("lots", "not a number in row 8"), ("1e300", "in row 8")],
)
def test_a_bad_weight_is_pointed_to(cell, said):
    rows = two_crowds(50)
    with pytest.raises(NoronError, match=said):
        noron.train(rows.with_columns(rows["w"].cast(pl.String).scatter(7, cell)), "y", weights="w")


def test_a_row_without_an_answer_needs_no_weight():
    rows = pl.concat([two_crowds(50), pl.DataFrame({"x": [0.5]})], how="diagonal")
    assert noron.train(rows, "y", weights="w", hidden=0).description.rows == 50
    assert noron.train(rows, "y", weights="w", recipe="microsoft").scores[0].rows == 50


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"class_weight": {"Fial": 2}}, "no class 'Fial'.*Fail"),
        ({"class_weight": {"Fail": 0}}, "above 0"),
        ({"class_weight": {"Fail": 2, "FAIL": 3}}, "twice"),
        ({"class_weight": "even"}, "balanced"),
        ({"weights": "y"}, "both"),
        ({"weights": "none"}, "no row counts"),
    ],
)
def test_bad_options_are_refused(options, said):
    with pytest.raises(NoronError, match=said):
        noron.train(rare_failures(200).with_columns(none=0), "y", **options)


def test_a_quantity_has_no_classes_to_weigh():
    with pytest.raises(NoronError, match="of classes"):
        noron.train(two_crowds(50), "y", class_weight="balanced")


def test_the_estimators_weigh_as_train_does():
    rows, failures = two_crowds(100), rare_failures(300)
    regressor = TableRegressor().fit(rows[["x"]], rows["y"], sample_weight=rows["w"])
    classifier = TableClassifier(class_weight={"Fail": 5}).fit(failures[["x"]], failures["y"])

    expected = noron.train(rows, "y", weights="w").predict(GRID)["y_predicted"]
    np.testing.assert_allclose(regressor.predict(GRID), expected, rtol=1e-5)
    by_column = failures.with_columns(w=1 + 4 * (pl.col("y") == "Fail"))
    expected = noron.train(by_column, "y", weights="w").predict(GRID)["y_probability_Fail"]
    np.testing.assert_allclose(classifier.predict_proba(GRID)[:, 0], expected, rtol=1e-3)


def test_resampling_gives_each_row_its_due():
    weights = np.random.default_rng(0).lognormal(size=500) * (np.arange(500) % 7 > 0)
    counts = np.bincount(resampled(weights), minlength=500)
    assert np.abs(counts - weights / weights.mean()).max() < 1
    assert not counts[weights == 0].any()
