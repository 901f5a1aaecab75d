import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from noron.models.columns.classes import Classes
from noron.models.columns.quantity import Quantity
from noron.tables import ColumnStyle


def classes(count):
    labels = [f"c{number}" for number in range(count)]
    return Classes("y", ColumnStyle("category"), labels, labels, "String", [1 / count] * count)


def drawn(rows, count, seed):
    random = np.random.default_rng(seed)
    answers = random.dirichlet(np.ones(count), rows)
    return (random.random((rows, 1)) > answers.cumsum(axis=1)).sum(axis=1).astype(float), answers


@given(rows=st.integers(10, 400), digits=st.integers(0, 4), seed=st.integers(0, 99))
def test_each_step_counts_at_least_five_rows_and_keeps_ties_together(rows, digits, seed):
    truth, answers = drawn(rows, 3, seed)
    answers = answers.round(digits)
    ranking = classes(3).aggregate(truth, answers, np.arange(rows)).by_class["c1"]

    assert np.diff(ranking.rows, prepend=0).min() >= 5
    assert ranking.rows[-1] == rows
    for cutoff, taken, hits, expected in zip(*msgspec.structs.astuple(ranking), strict=True):
        above = answers[:, 1] >= cutoff
        assert (taken, hits) == (above.sum(), (truth[above] == 1).sum())
        assert expected == pytest.approx(answers[above, 1].sum(), abs=1e-3)


def test_the_steps_are_fine_enough_to_give_back_the_auc():
    truth, answers = drawn(5000, 2, 0)
    ranking = classes(2).aggregate(truth, answers, np.arange(5000)).by_class["c1"]
    hits, rows = np.array([[0, *ranking.hits], [0, *ranking.rows]])
    area = np.trapezoid(hits / hits[-1], (rows - hits) / (rows - hits)[-1])
    assert area == pytest.approx(roc_auc_score(truth, answers[:, 1]), abs=0.002)


def test_a_thousand_classes_take_little_room():
    kept = classes(1000).aggregate(*drawn(2000, 1000, 0), np.arange(2000))
    assert len(kept.by_class) == 20
    assert len(msgspec.json.encode(kept)) < 40_000


@pytest.mark.parametrize("scale", [1.0, 1e305])
def test_a_quantitys_bins_follow_the_predictions_and_skip_blanks(scale):
    answers = np.random.default_rng(0).permutation(401) / 400
    truth = np.where(answers == 1, np.nan, 2 * answers)
    bins = Quantity("y", ColumnStyle("number"), 0, 1).aggregate(truth * scale, answers * scale, np.arange(401)).bins
    assert [each.rows for each in bins] == [20] * 20
    assert [each.actual / scale for each in bins] == pytest.approx((np.arange(20) * 20 + 9.5) / 200)
    assert all(each.low < each.actual < each.high for each in bins)


@pytest.mark.parametrize("seed", range(5))
def test_each_step_and_bin_is_about_five_people(seed):
    """Each person's rows are predicted alike, so they would fill a step by themselves."""
    truth, answers = drawn(40, 2, seed)
    people = np.repeat(np.arange(40), 12)
    ranking = classes(2).aggregate(truth[people], answers[people], people).overall
    bins = Quantity("y", ColumnStyle("number"), 0, 1).aggregate(truth[people], answers[people, 0], people).bins
    assert 5 * 12 <= np.diff(ranking.rows, prepend=0).min() < 10 * 12
    assert 3 * 12 < min(each.rows for each in bins) < 10 * 12
