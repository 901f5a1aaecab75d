"""Explanations of models trained on synthetic tables with a known rule."""

import datetime as dt
import math
from dataclasses import replace
from itertools import permutations
from statistics import NormalDist

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import noron
from noron.models.columns import inputs
from noron.models.columns.knots import quartile_cuts
from noron.models.explain.contributions import Contributions
from noron.models.explain.favors import signed_scores
from noron.models.explain.population import normal_share
from noron.models.explain.subject import Walks

INPUTS = ["Hours", "Absences", "Shift", "Noise", "Room"]
KEEN = {"Hours": 9.5, "Absences": 0, "Shift": "Day", "Noise": 0.0, "Room": "A"}
IDLE = {"Hours": 0.5, "Absences": 10, "Shift": "Evening", "Noise": 0.0, "Room": "A"}


def planted(rows=1200, seed=0):
    """The mark rises by 4 an hour, and falls by 2 an absence and by 8 in the evening."""
    rng = np.random.default_rng(seed)
    hours, absences = rng.uniform(0, 10, rows), rng.integers(0, 11, rows)
    shift = rng.choice(["Day", "Evening"], rows, p=[0.6, 0.4])
    mark = 50 + 4 * hours - 2 * absences - 8 * (shift == "Evening") + rng.normal(0, 4, rows)
    columns = hours, absences, shift, rng.normal(size=rows), rng.choice([*"ABC"], rows)
    answers = {"Mark": mark, "Result": np.where(mark > 52, "Pass", "Fail")}
    return pl.DataFrame(dict(zip(INPUTS, columns, strict=True)) | answers)


@pytest.fixture(scope="module", params=[{}, {"hidden": 6, "solver": "lbfgs"}], ids=["committee", "hand-set"])
def models(request, tmp_path_factory):
    """Each is opened from its file, so that it has nothing else to go by."""
    path, trained = tmp_path_factory.mktemp("explained") / "m.noron", {}
    for target in "Mark", "Result":
        noron.train(planted().select(*INPUTS, target), target, **request.param).save(path)
        trained[target] = noron.load(path)
    return trained


@pytest.fixture(params=["Mark", "Result"])
def model(request, models):
    return models[request.param]


@pytest.fixture(scope="module")
def both():
    return noron.train(planted(400), ["Mark", "Result"], hidden=4, solver="lbfgs")


def quick(frame, target="y", **options):
    return noron.train(frame, target, hidden=0, solver="lbfgs", **options)


def test_importance_ranks_the_planted_columns_first(model):
    columns, shares = model.importance()
    assert columns[:3].to_list() == ["Hours", "Absences", "Shift"]
    assert shares.sum() == pytest.approx(1)
    assert shares[3:].sum() < 0.08


def test_effects_on_a_quantity_have_the_planted_sizes(models):
    for column, slope in {"Hours": 4, "Absences": -2, "Noise": 0}.items():
        value, share, mark = models["Mark"].effect(column)
        assert (value.dtype, mark.name, share.sum()) == (pl.Float64, "Mark_predicted", pytest.approx(1))
        assert np.polyfit(value, mark, 1, w=share.sqrt())[0] == pytest.approx(slope, abs=0.35)
    value, share, mark = models["Mark"].effect(" shift")
    assert value.to_list() == ["Day", "Evening"]
    assert share[0] == pytest.approx((planted()["Shift"] == "Day").mean())
    assert mark[1] - mark[0] == pytest.approx(-8, abs=1)


def test_effects_on_classes_are_near_those_of_the_true_rule(models):
    effect, rows = models["Result"].effect("Absences"), planted()
    assert effect.columns == ["value", "share", "Result_probability_Fail", "Result_probability_Pass"]
    rest = 50 + 4 * rows["Hours"] - 8 * (rows["Shift"] == "Evening").cast(float)
    true = [np.mean([NormalDist(52, 4).cdf(mark - 2 * absences) for mark in rest]) for absences in effect["value"]]
    assert effect["Result_probability_Pass"].to_list() == pytest.approx(true, abs=0.06)


def test_contributions_add_up_to_what_predict_gives(model):
    rows = planted(20, seed=1).with_columns(Room=pl.lit("unseen"), Noise=None)
    found, predicted = model.explain(rows), model.predict(rows)
    total = found.select(pl.sum_horizontal("baseline", *INPUTS)).to_series()
    assert total.to_list() == pytest.approx(found["prediction"].to_list(), abs=1e-12)
    if "outcome" in found.columns:
        assert found["outcome"].equals(predicted["Result_predicted"])
    wanted = predicted["Result_probability" if "outcome" in found.columns else "Mark_predicted"]
    assert total.to_list() == pytest.approx(wanted.to_list(), rel=1e-5)


def test_contributions_to_a_quantity_are_the_planted_terms(models):
    rows, training = planted(30, seed=1), planted()
    found = models["Mark"].explain(rows)
    terms = {"Hours": 4 * pl.col("Hours"), "Absences": -2 * pl.col("Absences")}
    terms |= {"Shift": -8 * (pl.col("Shift") == "Evening").cast(float), "Noise": 0 * pl.col("Noise")}
    for name, term in terms.items():
        true = rows.select(term).to_series() - training.select(term.mean()).item()
        assert (found[name] - true).abs().mean() < 0.8
    assert found["baseline"][0] == pytest.approx(training["Mark"].mean(), abs=0.5)


def test_contributions_to_a_class_have_the_planted_signs(models):
    passing, failing = (models["Result"].explain(pl.DataFrame([KEEN, IDLE]), outcome) for outcome in ("pass", "Fail"))
    assert passing["outcome"].to_list() == ["Pass", "Pass"]
    for name in "Hours", "Absences", "Shift":
        assert passing[name][0] > 0.01 > -0.01 > passing[name][1]
        assert failing[name].to_list() == pytest.approx((-passing[name]).to_list(), abs=1e-6)


def test_contributions_are_near_the_shapley_values_found_by_trying_every_order(both):
    def rule(cells):
        return [cells[0] * cells[1] * (1 + cells[2]) + 5 * np.maximum(cells[3], cells[0] - 5)]

    subject, own = replace(both._subjects[0], answer=rule), np.array([9.5, 10, 1, 2, 0])
    table = both.read(pl.DataFrame([IDLE | {"Hours": 9.5, "Noise": 2.0}]))
    exact = np.zeros(5)
    for order in permutations(range(5)):
        rows = subject.walks.starts.copy()
        for place in order:
            exact[place] -= rule(rows)[0].mean() / math.factorial(5)
            rows[place] = own[place]
            exact[place] += rule(rows)[0].mean() / math.factorial(5)
    assert Contributions.of(subject, table, None, None).parts[0] == pytest.approx(exact, abs=0.02 * exact.sum())


def shapley_values(subject, background, own, number):
    """Ask about every set of columns, and weigh each by the share of orders that begin with it."""
    width = len(own)
    sets = np.arange(2**width)
    members = (sets >> np.arange(width)[:, None]) & 1
    rows = np.where(members[:, :, None], own[:, None, None], background[:, None])
    worth = subject.answers(rows.reshape(width, -1))[:, number].reshape(len(sets), -1).mean(axis=1)
    weights = np.array([1 / (width * math.comb(width - 1, size)) for size in range(width)])
    without = [sets[own == 0] for own in members]
    return [weights[members[:, s].sum(axis=0)] @ (worth[s + 2**place] - worth[s]) for place, s in enumerate(without)]


@pytest.mark.parametrize("target", ["amount", "kind"])
def test_contributions_correlate_with_exact_shapley_values(target):
    rng = np.random.default_rng(0)
    x, shift = rng.normal(size=(7, 800)), rng.choice([*"ABC"], 800)
    y = x[0] * x[1] + np.abs(x[2]) + 2 * (x[3] > 0) * (shift == "A") + np.maximum(x[4], x[5]) + rng.normal(0, 0.3, 800)
    frame = pl.DataFrame(x.T).with_columns(shift=shift, y=y if target == "amount" else np.where(y > 1.7, "yes", "no"))
    found = noron.train(frame, "y").contributions(frame.head(20))
    subject = found.subject
    rows = zip(np.array(inputs.read(subject.columns, found.table)).T, found.classes, strict=True)
    exact = [shapley_values(subject, subject.walks.starts, own, number) for own, number in rows]
    assert found.parts.shape == (20, 8)
    assert np.corrcoef(np.ravel(exact), found.parts.ravel())[0, 1] > 0.98


@pytest.mark.parametrize(("rows", "unit"), [(600, 1e-60), (150, 1e60), (600, None)])
def test_gradients_on_a_wide_table_agree_with_many_walks_and_add_up(rows, unit):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, rows))
    y = x[0] * x[1] + np.abs(x[2]) + 2 * (x[3] > 0) + x[4:20].sum(axis=0) / 3
    frame = pl.DataFrame(x.T).with_columns(y=y * unit if unit else np.array([*"abc"])[np.digitize(y, [1, 3])])
    model, asked = noron.train(frame, "y"), frame.head(12).drop("y")
    found = model.contributions(asked)
    subject, cells = found.subject, np.array(inputs.read(found.subject.columns, found.table))
    assert subject.walks.gradients
    starts = np.tile(subject.walks.starts, 24)
    many = Walks(starts, rng.random(starts.shape).argsort(axis=0), subject.answers(starts))
    walked, parts = subject.credits(many, cells, None)[1].mean(axis=2) / (unit or 1), found.parts / (unit or 1)
    assert np.corrcoef(walked.ravel(), parts.ravel())[0, 1] > 0.98
    assert parts.std() == pytest.approx(walked.std(), rel=0.05)
    answers = subject.answers(cells)[np.arange(12), found.classes]
    np.testing.assert_allclose(found.baselines + found.parts.sum(axis=1), answers, rtol=1e-9)
    for row in 0, 7, 11:
        assert model.contributions(asked[row]).parts[0].tolist() == found.parts[row].tolist()


def test_a_row_is_explained_alike_alone_among_others_and_as_a_dict(model):
    rows, shares = planted(250, seed=2).with_columns(pl.when(pl.col("Hours") > 2).then("Noise")), []
    together = model.explain(rows, progress=shares.append)
    for row in range(3, 250, 19):
        assert_frame_equal(together[row], model.explain(rows.row(row, named=True)), check_exact=True)
    assert len(shares) > 1
    assert max(shares) == 1


def test_reasons_name_the_three_strongest_columns_before_the_notes(model):
    predicted = model.predict(pl.DataFrame([IDLE]), reasons=True)
    name = model.target().name
    assert predicted.columns[-2:] == [f"{name}_reasons", "noron_notes"]
    first, second, third = predicted[f"{name}_reasons"][0].split("; ")
    verb, what = ("lowers", "Mark") if name == "Mark" else ("raises", "the chance of Fail")
    assert first.startswith(f"Hours = 0.5 {verb} {what} by ")
    assert second.startswith(f"Absences = 10 {verb} it by ")
    assert third.startswith(f"Shift = Evening {verb} it by ")
    size = abs(model.explain(IDLE)["Hours"][0]) * (1 if name == "Mark" else 100)
    assert float(first.split(" by ")[1].removesuffix(" points")) == pytest.approx(size, abs=0.051)


def test_favors_finds_the_planted_directions(model):
    found, (good, bad) = model.favors(), model.outcome_pair()
    assert good == "Pass" or good.endswith("or more")
    sides = {(column, value): side for column, value, side, *_ in found.iter_rows()}
    assert [side for (column, _), side in sorted(sides.items()) if column == "Hours"] == [bad, bad, good, good]
    assert (sides["Absences", "0 to 2"], sides["Absences", "8 to 10"]) == (good, bad)
    assert (sides["Shift", "Day"], sides["Shift", "Evening"]) == (good, bad)
    assert (found["column"][0], found["score"][0], found["score"].is_sorted(descending=True)) == ("Hours", 100, True)
    assert found.filter(pl.col("column").is_in(["Noise", "Room"]))["score"].max() < 10


def test_a_lift_is_a_probability_over_the_share_of_the_class(models):
    found, rows = models["Result"].favors("Fail", "Pass"), planted()
    share = (rows["Result"] == "Fail").mean()
    assert found["lift_a"].to_list() == pytest.approx((found["probability_a"] / share).to_list())
    assert found["lift_b"].to_list() == pytest.approx((found["probability_b"] / (1 - share)).to_list())
    true = (rows.filter(pl.col("Absences") >= 8)["Result"] == "Fail").mean()
    assert found.filter(value="8 to 10")["probability_a"][0] == pytest.approx(true, abs=0.06)


def test_scores_and_ranges_are_those_of_microsofts_tutorial():
    scores = signed_scores(np.array([0.19, 2.61]), np.array([1.94, 0.31]))
    assert scores == pytest.approx([-100, 92.35], abs=0.7)  # Its lifts are printed with only two decimals.
    shares = np.array([[0.6006 / 2.61], [0.5194 / 1.94]])
    lifts = np.array([[0.0445, 0.6006], [0.5194, 0.0830]]) / shares
    assert signed_scores(*lifts) == pytest.approx([-100, 92.35], abs=0.1)
    assert quartile_cuts(79.8417, 13.7064, 0, 200) == pytest.approx([0, 70.597, 79.8417, 89.087, 200], abs=5e-4)


def test_the_normal_curve_is_right_far_into_its_tails():
    deviations = np.array([-np.inf, -5.52, -0.6745, 0, 0.01, 3.33, np.inf])
    assert normal_share(deviations) == pytest.approx([*map(NormalDist().cdf, deviations)], rel=1e-3)


def test_given_values_reveal_an_effect_that_depends_on_them():
    rng = np.random.default_rng(0)
    x, noise, shift = rng.uniform(-1, 1, 800), rng.normal(size=800), rng.choice(["Day", "Evening"], 800)
    passed = np.where(shift == "Day", 3 * x + 1.5, -3 * x - 1.5) > rng.logistic(size=800)
    model = noron.train(pl.DataFrame({"x": x, "noise": noise, "Shift": shift, "y": passed}), "y")
    for value, lowest in {"day": "false", "Evening": "true"}.items():
        found = model.favors(True, False, {"shift": value})
        assert set(found["column"]) == {"x", "noise"}
        assert (
            found.filter(pl.col("value").str.starts_with("-0.99") | pl.col("value").str.starts_with("-1 "), column="x")[
                "favors"
            ].item()
            == lowest
        )
        assert found.filter(column="noise")["score"].max() < 25
    assert model.favors(given={"x": 0, "noise": None, "Shift": "Day"}).shape == (0, 8)


def test_a_range_of_a_quantity_is_named_by_label_number_or_pair(both):
    highest, upper, _, lowest = both.outcomes(target="mark")
    assert both.outcome_pair(upper, 0, target="Mark") == (upper, lowest)
    assert both.outcome_pair("5", target="Mark") == (lowest, highest)
    assert both.outcome_pair(b=(60, math.inf), target="Mark") == (lowest, "60 or more")
    assert both.outcome_pair(b="Pass", target="Result") == ("Fail", "Pass")
    found = both.favors((60, 200), (-200, 60), target="Mark")
    assert (found["probability_a"] + found["probability_b"]).to_list() == pytest.approx([1] * found.height)


def test_dates_blanks_and_numbered_classes_are_explained_as_they_were_written():
    rng = np.random.default_rng(0)
    days, ticked = rng.integers(0, 900, 400), rng.random(400) < 0.3
    dates = [dt.date(2022, 1, 1) + dt.timedelta(int(day)) for day in days]
    fee = pl.Series(np.where(rng.random(400) < 0.25, np.nan, rng.random(400)), nan_to_null=True)
    grade = (days / 900 + ticked + rng.normal(0, 0.1, 400)).round().clip(0, 2).astype(int)
    frame = pl.DataFrame({"Day": dates, "Tick": ["x" if tick else None for tick in ticked], "Fee": fee, "y": grade})
    model = quick(frame, task="classification")
    value, _, lowest, *_ = model.effect("Day")
    assert value.dtype == pl.Date
    assert 0 <= (min(dates) - value[0]).days < 50
    assert 0 <= (value[-1] - max(dates)).days < 50
    assert lowest[0] > 0.5 > 0.1 > lowest[-1]
    assert model.effect("Tick").select("value", "share").rows() == [("x", ticked.mean()), (None, (~ticked).mean())]
    assert model.effect("Fee").row(-1)[:2] == (None, fee.is_null().mean())
    assert model.effect("Fee")["share"].sum() == pytest.approx(1)
    assert model.favors(0, 2.0).filter(column="Tick", value="(blank)")["favors"].item() == "0"
    assert model.favors(given={"Day": "2022-03-01", "Tick": "(blank)"})["column"].unique().to_list() == ["Fee"]
    assert model.explain(frame[0]).columns == ["outcome", "baseline", "Day", "Tick", "Fee", "prediction"]


def test_typical_rows_keep_the_columns_shares_and_correlations():
    rng = np.random.default_rng(0)
    size, other = rng.normal(size=(2, 1500))
    frame = pl.DataFrame({"a": np.exp(size), "b": -size + rng.normal(0, 0.3, 1500), "c": other, "y": size + other})
    frame = frame.with_columns(d=pl.Series(np.select([size < -0.2, size < 0.6], ["small", "middle"], "big")))
    subject = quick(frame)._subjects[0]
    a, b, c, d = subject.typical_rows(uses=1, most=2000)
    assert np.corrcoef([np.log(a.clip(0.03)), b, c])[0] == pytest.approx([1, -0.96, 0], abs=0.08)
    assert np.quantile(a, [0.1, 0.5, 0.9]) == pytest.approx(np.quantile(frame["a"], [0.1, 0.5, 0.9]), rel=0.1)
    big = d == subject.columns[3].labels.index("big")
    assert big.mean() == pytest.approx((size >= 0.6).mean(), abs=0.001)
    assert np.log(a[big]).mean() == pytest.approx(size[size >= 0.6].mean(), abs=0.15)


def test_a_wide_table_keeps_few_factors_and_still_shows_its_planted_columns():
    cells = np.random.default_rng(0).normal(size=(500, 120))
    model = quick(pl.DataFrame(cells).with_columns(y=2 * cells[:, 7] - cells[:, 99]))
    assert {len(habit.loadings) for habit in model.description.population.habits} == {16}
    assert model.importance()["column"][:2].to_list() == ["column_7", "column_99"]


def test_a_column_may_have_the_name_of_one_of_ours():
    model = quick(planted(60).select(baseline="Hours", prediction="Absences", y="Mark"))
    found = model.explain({"baseline": 1, "prediction": 2})
    assert found.columns == ["noron_baseline", "baseline", "prediction", "noron_prediction"]


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda model: model.importance(), "predicts 'Mark', 'Result'. Name one"),
        (lambda model: model.importance(target="Reslut"), "Did you mean 'Result'"),
        (lambda model: model.effect("Absense", target="Mark"), "Did you mean 'Absences'"),
        (lambda model: model.effect("mark", target="Mark"), "it is what the model predicts"),
        (lambda model: model.favors("Pas", target="Result"), "Did you mean 'Pass'"),
        (lambda model: model.favors("Pass", "pass", target="Result"), "Both outcomes are 'Pass'"),
        (lambda model: model.favors("high", target="Mark"), "no outcome 'high'. The choices are"),
        (lambda model: model.favors((9, 3), target="Mark"), "the lower first"),
        (lambda model: model.favors(given={"Shfit": "Day"}, target="Mark"), "Did you mean 'Shift'"),
        (lambda model: model.favors(given={"Shift": "Evenin"}, target="Mark"), "Did you mean 'Evening'"),
        (lambda model: model.favors(given={"Hours": "many"}, target="Mark"), "takes a number, not 'many'"),
        (lambda model: model.favors(given="Shift=Day", target="Mark"), "as a dict"),
        (lambda model: model.explain(KEEN, "Fial", target="Result"), "Did you mean 'Fail'"),
        (lambda model: model.explain(KEEN, 60, target="Mark"), "Leave the outcome out"),
        (lambda model: model.explain({"Hours": 3}, target="Mark"), "no column 'Absences'"),
        (lambda model: model.explain({"Hours": [1, 2], "Room": [*"ABC"]}, target="Mark"), "lists of the same length"),
    ],
)
def test_a_mistake_is_named_with_the_nearest_choice(both, ask, words):
    with pytest.raises(noron.NoronError, match=words):
        ask(both)


def test_a_category_of_one_row_is_not_among_the_favours():
    shifts = ["Day", "Evening"] * 30 + ["Night"]
    model = noron.train(pl.DataFrame({"Shift": shifts, "Result": ["pass", "fail"] * 30 + ["pass"]}), "Result")

    assert set(model.favors()["value"]) == {"Day", "Evening"}
