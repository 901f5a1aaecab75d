"""What training learns, held against known rules and scikit-learn's linear models."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score

import noron
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.recipes.members import KINDS, Schedule
from noron.tables.school_sheet import BANDS, expected_mark

FOLDS = KFold(5, shuffle=True, random_state=0)


def normal(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(columns, rows))
    return pl.DataFrame(dict(zip("abcdefgh", values, strict=False)))


def band_by_the_rule(row):
    mark = expected_mark(
        major=row["Major"],
        shift=row["Shift"],
        entry=float(row["Entry mark"] or 6.5),
        absences=int(row["Absences"]),
        midterm=float(row["Midterm mark"]),
        income=int(row["Family income"] or 10_000_000),
    )
    return next(band for band, lowest in BANDS.items() if mark >= lowest)


def test_the_school_model_comes_near_the_rule_that_made_the_sheet(school_model, next_term):
    ceiling = np.mean([band_by_the_rule(row) == row["Result"] for row in next_term.iter_rows(named=True)])
    right = (school_model.predict(next_term)["Result_predicted"] == next_term["Result"]).mean()
    low, high = school_model.scores[0].network.accuracy_interval
    assert right > ceiling - 0.07
    assert low < right < high


def test_ids_and_names_are_left_out_with_a_reason(school_model):
    summary = school_model.to_dict()
    assert summary["left_out"] == {"Student ID": "every row has a different code", "Name": "it holds names"}
    assert "Name: it holds names" in str(school_model)


def test_the_linear_baseline_matches_ridge_and_the_network_beats_it_on_a_curve():
    frame = normal(500, 4).with_columns(y=2 * pl.col("a") - pl.col("b") + pl.col("c") ** 2 + 0.3 * pl.col("d"))
    scores = noron.train(frame, "y", ignore="d").scores[0]
    errors = cross_val_score(Ridge(), frame["a", "b", "c"], frame["y"], cv=FOLDS, scoring="neg_mean_squared_error")
    assert scores.linear.rmse == pytest.approx(np.sqrt(-errors.mean()), rel=0.03)
    assert 0.28 < scores.network.rmse < 0.5
    assert scores.trivial.rmse == pytest.approx(frame["y"].std(ddof=0))


def test_the_linear_baseline_matches_logistic_regression():
    frame = normal(500, 4).with_columns(y=(2 * pl.col("a") - pl.col("b") + pl.col("d")).clip(-1.5, 1.49).round())
    linear = noron.train(frame, "y", ignore="d", task="classification").scores[0].linear
    losses = cross_val_score(LogisticRegression(), frame["a", "b", "c"], frame["y"], cv=FOLDS, scoring="neg_log_loss")
    assert linear.log_loss == pytest.approx(-losses.mean(), rel=0.05)


@pytest.mark.parametrize("copies", [1, 4])
def test_noise_scores_as_noise_even_if_its_rows_are_pasted_again(copies):
    frame = normal(120, 7).with_columns(pl.col("g") > 0)
    assert noron.train(pl.concat([frame] * copies), "g").scores[0].network.accuracy < 0.64


@pytest.mark.parametrize("repeats", [3, 25])
def test_xor_repeated_is_learnt(repeats):
    cases = pl.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    model = noron.train(pl.concat([cases] * repeats), "y")
    assert model.predict(cases)["y_predicted"].to_list() == [0, 1, 1, 0]
    assert model.scores[0].network.accuracy == 1


@pytest.fixture(scope="module")
def line():
    frame = normal(60, 2).select("a", y=2 * pl.col("a") + 0.2 * pl.col("b"))
    return frame, noron.train(frame, "y")


@pytest.mark.parametrize(("scale", "shift"), [(1e300, 0), (1e-300, 0), (1e6, 1e12)])
def test_rescaling_an_input_and_the_target_changes_nothing(line, scale, shift):
    frame, model = line
    scaled = frame * scale + shift
    other = noron.train(scaled, "y")
    assert other.scores[0].network.r2 == pytest.approx(model.scores[0].network.r2, abs=1e-3)
    restored = (other.predict(scaled)["y_predicted"].to_numpy() - shift) / scale
    assert restored == pytest.approx(model.predict(frame)["y_predicted"].to_numpy(), abs=0.02)
    assert other.evaluate(scaled).held_out


def test_an_input_may_hold_the_smallest_and_largest_floats(line):
    frame = line[0].with_columns(
        tiny=pl.col("a") * 1e-320, huge=pl.Series([1.7e308, -1.7e308, *range(58)], dtype=float)
    )
    assert noron.train(frame, "y").scores[0].network.r2 > 0.9


def test_nine_in_ten_new_values_fall_inside_the_interval():
    frame = normal(3400, 2).select("a", y=pl.col("a").sin() + 0.3 * pl.col("b"))
    predicted = noron.train(frame.head(400), "y").predict(frame.tail(3000))
    assert predicted["y"].is_between(predicted["y_low"], predicted["y_high"]).mean() == pytest.approx(0.9, abs=0.04)


def test_the_seed_fixes_the_model(line):
    frame, model = line
    assert noron.train(frame, "y").predict(frame).equals(model.predict(frame))
    assert not noron.train(frame, "y", seed=1).predict(frame).equals(model.predict(frame))


def test_ten_rows_and_a_class_with_one_example_suffice():
    frame = pl.DataFrame({"x": [0.5, 1, 2, 3, 4, 15, 16, 17, 18, 19], "y": [*"aaaaabbbbc"]})
    predicted = noron.train(frame, "y").predict(frame)
    assert predicted["y_predicted"].to_list()[:8] == [*"aaaaabbb"]
    assert "y_probability_(other)" in predicted.columns


def test_a_blank_is_something_to_learn_from_and_rows_without_an_answer_are_counted():
    model = noron.train(pl.DataFrame({"x": [1, None] * 16, "y": [*"uv" * 15, None, None]}), "y")
    assert model.predict(pl.DataFrame({"x": [None, 1]}))["y_predicted"].to_list() == ["v", "u"]
    assert model.to_dict()["rows"] == 30
    assert "Skipped 2 rows with no y." in str(model)


def test_several_targets_are_each_scored_on_their_own_rows():
    frame = normal(80, 2).with_columns(y=pl.when(pl.col("b") > 0).then(3 * pl.col("a")), z=pl.col("a") > 0)
    amount, sign = noron.train(frame, ["y", "z"]).scores
    assert (amount.rows, sign.rows) == (frame["y"].count(), 80)
    assert amount.network.r2 > 0.9
    assert sign.network.accuracy > 0.9


def test_progress_reaches_the_end_and_may_stop_the_training(line):
    shares = []
    noron.train(line[0], "y", progress=shares.append)
    assert 0 <= min(shares) < 0.1
    assert max(shares) == pytest.approx(1)
    with pytest.raises(ZeroDivisionError):
        noron.train(line[0], "y", progress=lambda share: 1 / 0)


def test_the_committees_memory_does_not_grow_as_rows_times_classes(monkeypatch):
    rows, classes = 60_000, 200
    monkeypatch.setattr("noron.models.validation.folds._MOST_SCORED", 1000)
    monkeypatch.setattr("noron.models.recipes.student._MOST_CELLS", 1000 * classes)
    monkeypatch.setattr("noron.models.recipes.members.Schedule.for_rows", lambda *_: Schedule(epochs=1, batch=384))
    monkeypatch.setattr("noron.models.train.choose_recipe", lambda *_: EmbeddingEnsemble(KINDS[:1]))
    place = np.arange(rows) % classes
    frame = pl.DataFrame({"x": place + np.linspace(0, 0.5, rows), "y": place})
    noron.train(frame.head(600), "y", task="classification")  # Loading the kernels is not to count.

    tracemalloc.start()
    try:
        noron.train(frame, "y", task="classification")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 4 * rows * classes / 2


def test_running_the_epochs_between_checkpoints_at_once_changes_nothing(last_year, monkeypatch):
    together = noron.train(last_year.head(50), "Result")
    monkeypatch.setattr("noron.models.recipes.members._Checkpointer.skip", lambda self, most: 0)
    singly = noron.train(last_year.head(50), "Result")

    assert together.description.curves == singly.description.curves
    for one, other in zip(together.networks, singly.networks, strict=True):
        np.testing.assert_array_equal(one.weights, other.weights)


def curved(rows, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 4))
    return pl.DataFrame(x).with_columns(y=np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + random.normal(0, 0.3, rows))


def test_one_network_stands_in_for_the_committee_and_keeps_its_score():
    model, new = noron.train(curved(2200, 0), "y"), curved(20_000, 1)

    miss = np.sqrt(((model.predict(new)["y_predicted"] - new["y"]) ** 2).mean())

    assert len(model.networks) == 1
    assert miss < model.scores[0].network.rmse_interval[1] < 0.4


def test_a_student_that_fails_to_copy_the_committee_is_not_kept(monkeypatch):
    monkeypatch.setattr("noron.models.recipes.student._RATE", 1.0)
    monkeypatch.setattr("noron.models.recipes.members.Schedule.for_rows", lambda *_: Schedule(epochs=8, batch=72))

    assert len(noron.train(curved(2200, 0), "y").networks) >= 18


def test_a_tiny_table_s_committee_is_distilled_only_if_it_is_bulky(monkeypatch):
    assert len(noron.train(curved(600, 0), "y").networks) == 1
    assert len(noron.train(curved(150, 0), "y").networks) >= 18
    monkeypatch.setattr("noron.models.recipes.ensemble._WEIGHTS_TO_DISTIL", 20_000)
    assert len(noron.train(curved(150, 0), "y").networks) == 1
