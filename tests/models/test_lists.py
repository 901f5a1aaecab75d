"""Lists of the likeliest rows and intervals at any level, on synthetic tables."""

import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, precision_score

import noron
from noron.models.columns.classes import Classes
from noron.models.validation.metrics import score_target
from noron.models.validation.miss_shape import MissShape, fit_quantiles
from noron.tables import ColumnStyle, Rows


def students(rows, seed):
    """Leaving is rare and never likely. Fees have skewed misses, and marks are whole."""
    random = np.random.default_rng(seed)
    effort, absences = random.normal(size=rows), random.poisson(4, rows)
    leaves = random.random(rows) < 0.3 / (1 + np.exp(2 + 2 * effort))
    return pl.DataFrame(
        {
            "effort": effort,
            "absences": absences,
            "status": np.where(leaves, "left", "stayed"),
            "fee": 20 + 3 * effort + random.lognormal(0, 0.9, rows),
            "mark": np.rint(6 + effort + random.normal(0, 0.8, rows)).clip(0, 10),
        }
    )


NEW = students(6000, 1)


def trained(target):
    return noron.train(students(3000, 0).select("effort", "absences", target), target)


@pytest.fixture(scope="module")
def status():
    return trained("status")


@pytest.fixture(scope="module")
def marks():
    return trained("mark")


def test_a_list_is_the_head_of_the_sorted_predictions(status):
    every = status.predict(NEW).with_row_index("row", 1)
    expected = every.sort("status_probability_left", descending=True, maintain_order=True)
    cut = expected["status_probability_left"][40]

    top = status.predict(NEW, top=12)
    over = status.predict(NEW, outcome="LEFT", threshold=cut, reasons=False)

    assert top.select(every.columns[1:]).equals(expected.drop("row").head(12))
    assert top["noron_row"].to_list() == expected["row"][:12].to_list()
    assert top["status_rank_left"].to_list() == [*range(1, 13)]
    assert over["noron_row"].to_list() == expected.filter(pl.col("status_probability_left") >= cut)["row"].to_list()
    assert "status_reasons" not in over
    assert status.predict(NEW, threshold=0.99).columns == top.columns
    assert status.predict(NEW, threshold=cut, top=5).height == 5


def test_reasons_are_for_the_outcome_and_not_the_likeliest_class(status):
    top = status.predict(NEW, top=3)
    explained = status.contributions(NEW[top["noron_row"] - 1], "left")

    assert top["status_predicted"].to_list() == ["stayed"] * 3
    assert top["status_reasons"].to_list() == [explained.reasons(row) for row in range(3)]
    assert all("raises the chance of left" in words for words in top["status_reasons"])


def test_an_outcome_alone_ranks_every_row_in_place(status):
    ranked = status.predict(NEW.head(50), outcome="left")

    assert ranked["effort"].equals(NEW["effort"][:50])
    assert (
        ranked["status_rank_left"].to_list()
        == ranked["status_probability_left"].rank("ordinal", descending=True).to_list()
    )


@pytest.mark.parametrize("asked", [{"top": 400}, {"threshold": 0.15}])
def test_what_a_list_is_said_to_catch_is_what_it_catches(status, asked):
    found = status.predictions(status.read(NEW), reasons=False, **asked)
    said, low, high = map(int, re.search(r"about (\d+) of .* \((\d+) to (\d+)\)", found.remarks[-1]).groups())

    assert low < (found.rows.cells()["status"] == "left").sum() < high < 1.5 * said


def test_a_class_that_is_never_predicted_comes_with_a_way_to_list_it(status):
    advice = '--outcome "left" --top 30'

    assert advice in " ".join(repr(status).split())
    assert advice in status.predictions(status.read(NEW)).remarks[0]


@pytest.mark.parametrize(
    ("outcome", "holds"), [("<5", pl.col("mark") < 5), ("≥ 7", pl.col("mark") >= 7), ("<=5,0", pl.col("mark") <= 5)]
)
def test_the_chance_of_a_mark_is_calibrated(marks, outcome, holds):
    ranked = marks.predict(NEW, outcome=outcome)
    chances, came_true = ranked.select("^mark_probability.*$").to_series(), ranked.select(holds).to_series()

    for part in chances < 0.3, chances >= 0.3:
        assert chances.filter(part).mean() == pytest.approx(came_true.filter(part).mean(), abs=0.04)


def test_where_a_mark_is_all_but_certain_the_lowest_still_come_first(marks):
    certain, lowest = (marks.predict(NEW, outcome=outcome, top=10, reasons=False) for outcome in ("<100", "lowest"))

    assert certain["noron_row"].equals(lowest["noron_row"])


def test_the_lowest_and_highest_are_listed_from_their_own_ends(marks):
    predicted = marks.predict(NEW)["mark_predicted"].sort()

    assert marks.predict(NEW, outcome="lowest", top=4)["mark_predicted"].equals(predicted[:4])
    assert marks.predict(NEW, outcome="Highest", top=4)["mark_predicted"].equals(predicted.reverse()[:4])


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"top": 3}, "lists.which-end"),
        ({"outcome": "5"}, "lists.which-end"),
        ({"outcome": "<five"}, "lists.which-end"),
        ({"outcome": "lowest", "threshold": 0.5}, "lists.threshold-needs-mark"),
        ({"outcome": "<5", "threshold": 30}, "options.not-allowed"),
        ({"outcome": "<5", "top": 0}, "options.not-allowed"),
        ({"level": 80}, "options.not-allowed"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(marks, asked, code):
    with pytest.raises(noron.NoronError) as raised:
        marks.predict(NEW.head(5), **asked)
    assert raised.value.message.code == code


def test_intervals_cover_at_every_level_though_the_misses_are_skewed():
    model, widths = trained("fee"), []
    for level, slack in (0.2, 0.03), (0.5, 0.03), (0.8, 0.025), (0.9, 0.02), (0.95, 0.015), (0.99, 0.006):
        found = model.predict(NEW, level=level)
        assert found["fee"].is_between(found["fee_low"], found["fee_high"]).mean() == pytest.approx(level, abs=slack)
        assert found["fee_predicted"].is_between(found["fee_low"], found["fee_high"]).all()
        widths.append(found["fee_high"] - found["fee_low"])
    assert (np.diff(widths, axis=0) > 0).all()
    assert model.predict(NEW, level=0.9000001)["fee_high"].to_numpy() == pytest.approx(
        model.predict(NEW)["fee_high"].to_numpy(), abs=1e-3
    )


def test_with_no_saved_quantiles_the_misses_are_normal():
    assert fit_quantiles(np.arange(10.0)) == ()
    assert MissShape(()).reach(0.95) == pytest.approx([1.95996 / 1.64485] * 2, abs=1e-4)


@pytest.mark.parametrize("count", [2, 4])
def test_precision_and_average_precision_are_scikit_learns(count):
    random, labels = np.random.default_rng(count), [*"abcd"][:count]
    answers = random.dirichlet(np.arange(count, 0, -1), 500).round(1) + 0.001  # Rounded, to have ties.
    truth = (answers + random.normal(0, 0.3, answers.shape)).argmax(axis=1)
    target = Classes("y", ColumnStyle("category"), labels, labels, "String", [1 / count] * count)

    scores = score_target(target, truth.astype(float), answers)

    averages = [average_precision_score(truth == place, answers[:, place]) for place in range(count)]
    assert [*scores.precision.values()] == pytest.approx(precision_score(truth, answers.argmax(axis=1), average=None))
    assert [*scores.average_precision.values()] == pytest.approx(averages)
    assert scores.network.average_precision == pytest.approx(averages[1] if count == 2 else np.mean(averages))


def test_rows_are_taken_from_their_pieces_in_the_order_asked():
    whole = Rows.of(NEW.head(100))
    pieces = Rows(whole.schema, [whole.pieces[0].slice(top, top + 20) for top in range(0, 100, 20)])
    places = pl.Series([99, 20, 0, 19, 61])

    assert pieces.take(places).cells().equals(NEW[places])
    assert pieces.take(places).numbers.whole().to_list() == (places + 1).to_list()
