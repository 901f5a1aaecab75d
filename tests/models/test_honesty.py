"""Scores, probabilities and intervals against fresh rows from a known synthetic rule."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn import metrics

import noron
from noron.models.columns import inputs


def features(rows, seed, columns=4):
    random = np.random.default_rng(seed)
    return pl.DataFrame(random.normal(size=(rows, columns)), [f"x{index}" for index in range(columns)]), random


def passing(rows, seed, offset=0.0):
    frame, random = features(rows, seed)
    x0, x1, x2, _ = frame.to_numpy().T
    chance = expit(offset + 1.5 * x0 + 2 * (x1 > 0.5) * np.sign(x2))
    return frame.with_columns(y=np.where(random.random(rows) < chance, "pass", "fail")), chance


def prices(rows, seed):
    frame, random = features(rows, seed)
    return frame.with_columns(y=np.exp(frame["x0"].to_numpy() + random.normal(0, 0.3, rows)))


@pytest.fixture(scope="module")
def pass_model():
    return noron.train(passing(3000, 0)[0], "y")


def test_probabilities_come_close_to_the_true_ones(pass_model):
    fresh, chance = passing(20_000, 1)
    found = pass_model.predict(fresh)["y_probability_pass"].to_numpy()

    assert np.abs(found - chance).mean() < 0.05
    for band in np.array_split(np.argsort(found), 5):
        assert found[band].mean() == pytest.approx(chance[band].mean(), abs=0.03)
    low, high = pass_model.scores[0].network.accuracy_interval
    assert low < pass_model.evaluate(fresh).scores[0].network.accuracy < high
    assert "beats both" in str(pass_model)
    assert not pass_model.description.cautions


def test_auc_recall_and_confusion_are_scikit_learns(pass_model):
    fresh = passing(500, 2)[0]
    answers, (scores,) = pass_model.predict(fresh), pass_model.evaluate(fresh).scores

    assert scores.network.auc == pytest.approx(metrics.roc_auc_score(fresh["y"], answers["y_probability_pass"]))
    assert scores.confusion == metrics.confusion_matrix(fresh["y"], answers["y_predicted"]).tolist()
    recall = metrics.recall_score(fresh["y"], answers["y_predicted"], average=None)
    assert list(scores.recall.values()) == pytest.approx(recall)


def test_a_rare_class_is_ranked_well_and_the_verdict_says_to_use_probabilities():
    model, (fresh, chance) = noron.train(passing(3000, 0, offset=-5.5)[0], "y"), passing(30_000, 1, offset=-5.5)
    found = model.predict(fresh)["y_probability_pass"]

    assert metrics.roc_auc_score(fresh["y"], found) > metrics.roc_auc_score(fresh["y"], chance) - 0.04
    assert found.mean() == pytest.approx(chance.mean(), rel=0.3)
    assert "go by its probabilities" in model.scores[0].verdict


def test_intervals_cover_nine_in_ten_of_small_and_large_skewed_values_alike():
    answers = noron.train(prices(3000, 0), "y").predict(prices(20_000, 1)).sort("x0")
    covered = answers["y"].is_between(answers["y_low"], answers["y_high"]).to_numpy()

    assert covered.mean() == pytest.approx(0.9, abs=0.02)
    assert [part.mean() for part in np.array_split(covered, 3)] == pytest.approx([0.9] * 3, abs=0.05)
    assert answers["y_low"].min() >= 0


@pytest.mark.parametrize("seed", range(3))
def test_a_shuffled_target_does_not_beat_the_trivial_answer(seed):
    frame = passing(300, seed)[0].with_columns(pl.col("y").shuffle(seed))
    (scores,) = noron.train(frame, "y").scores

    assert scores.network.accuracy_interval[0] < scores.trivial.accuracy
    assert "no better than always" in scores.verdict


def test_a_column_that_gives_the_target_away_stays_in_and_is_named():
    frame = passing(400, 0)[0].with_columns(final=(pl.col("y") == "pass") * 5 + pl.col("x3"))
    model = noron.train(frame, "y")

    assert "final" in model.description.columns
    assert [caution.split()[0] for caution in model.description.cautions] == ["final"]


def test_thirty_rows_and_a_class_of_one_are_learned_with_cautions():
    frame = features(30, 0)[0].with_columns(y=pl.when(pl.col("x0") > 0).then(pl.lit("up")).otherwise(pl.lit("down")))
    frame[0, "y"] = "upp"
    model, fresh = noron.train(frame, "y"), features(1000, 1)[0]

    assert ((model.predict(fresh)["y_predicted"] == "up") == (fresh["x0"] > 0)).mean() > 0.8
    assert "only 30 rows" in str(model)
    assert "upp" not in str(model)
    assert model.description.notes[-1].endswith("(other). If one is a slip of the pen, correct it: see row 1.")


def test_grouping_stops_a_pupils_other_rows_from_giving_the_answer():
    pupils, random = features(80, 0)
    pupils = pupils.with_columns(pupil=np.arange(80) * 7, y=random.normal(size=80))
    terms = pl.concat([pupils] * 5).with_columns(pl.col("x0", "y") + random.normal(0, 0.01, 400))

    assert noron.train(terms, "y", ignore="pupil", group="none").scores[0].network.r2 > 0.5
    grouped = noron.train(terms, "y", group="pupil")
    assert grouped.scores[0].network.r2 < 0.1
    assert "pupil" in grouped.description.left_out


def test_a_time_split_scores_the_latest_term_yet_the_model_learns_from_all():
    terms = ["Term 2, 2023", "Term 10, 2023", "Term 1, 2024", "Term 2, 2024"]
    frame = features(400, 0)[0].with_columns(term=pl.Series(terms * 100))
    frame = frame.with_columns(y=pl.col("x0") + 5 * (pl.col("term") == terms[-1]))
    model = noron.train(frame, "y", time="term")

    assert (model.scores[0].rows, model.scores[0].network.rmse) == (100, pytest.approx(5, abs=0.1))
    assert "Term 2, 2024" in model.description.split
    answers = model.answer(inputs.read(model.description.inputs, noron.read_table(frame)))[0]
    assert answers.mean() == pytest.approx(frame["y"].mean(), abs=0.3)


@pytest.mark.parametrize(
    ("values", "role", "message"),
    [
        (["Mid", "End"], "time", "order in time"),
        ([2024, 2025, None], "time", "no time in row 3"),
        ([2024], "time", "must come before"),
        (["A", "B"], "group", "at least 3"),
    ],
)
def test_a_split_that_cannot_be_made_is_explained(values, role, message):
    frame = passing(60, 0)[0].with_columns(by=pl.Series(values * (60 // len(values))))
    with pytest.raises(noron.ColumnError, match=message):
        noron.train(frame, "y", **{role: "by"})


def test_a_time_split_of_a_long_table_scores_a_sample_of_its_latest_rows(monkeypatch):
    monkeypatch.setattr("noron.models.validation.folds._MOST_SCORED", 15)
    frame = features(100, 0)[0].with_columns(term=pl.int_range(100) // 20)
    frame = frame.with_columns(y=pl.col("x0") + 50 * (pl.col("term") == 4))
    (scores,) = noron.train(frame, "y", time="term").scores

    assert (scores.rows, scores.network.rmse) == (15, pytest.approx(50, abs=1))
