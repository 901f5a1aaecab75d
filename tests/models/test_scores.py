import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from noron.models.scores import score_target
from noron.models.targets import Quantity
from noron.tables import ColumnStyle

AMOUNT = Quantity("y", ColumnStyle("number"), mean=0.0, spread=1.0)


def test_class_scores_are_scikit_learns(school_model, next_term):
    predicted, truth = school_model.predict(next_term), next_term["Result"].to_list()
    labels = sorted(set(truth))
    chances = predicted.select(f"Result_probability_{label}" for label in labels).to_numpy()
    right = int(metrics.accuracy_score(truth, predicted["Result_predicted"].to_list(), normalize=False))
    scores = school_model.evaluate(next_term).scores[0]
    assert scores.network.accuracy == pytest.approx(right / len(truth))
    assert scores.network.log_loss == pytest.approx(metrics.log_loss(truth, chances / chances.sum(1)[:, None]), 1e-5)
    wilson = binomtest(right, len(truth)).proportion_ci(method="wilson")
    assert scores.network.accuracy_interval == pytest.approx(tuple(wilson), abs=1e-5)
    assert scores.trivial.accuracy == pytest.approx(truth.count("Khá") / len(truth))


@given(st.integers(2, 50), st.sampled_from([1e-300, 1.0, 1e300]))
def test_quantity_scores_are_scikit_learns_at_any_size(rows, scale):
    truth, answers = np.random.default_rng(rows).normal(size=(2, rows))
    score = score_target(AMOUNT, np.append(truth, np.nan) * scale, np.append(answers, 0) * scale).network
    assert score.rmse / scale == pytest.approx(metrics.root_mean_squared_error(truth, answers))
    assert score.mae / scale == pytest.approx(metrics.mean_absolute_error(truth, answers))
    assert score.r2 == pytest.approx(metrics.r2_score(truth, answers))


def test_the_interval_of_the_rmse_holds_the_true_one_about_95_times_in_100():
    draws = np.random.default_rng(0).normal(size=(500, 200))
    intervals = [score_target(AMOUNT, draw, np.zeros(200)).network.rmse_interval for draw in draws]
    assert np.mean([low < 1 < high for low, high in intervals]) == pytest.approx(0.95, abs=0.03)


def test_equal_true_values_have_no_r2():
    assert score_target(AMOUNT, np.full(3, 0.1), np.zeros(3)).network.r2 is None
