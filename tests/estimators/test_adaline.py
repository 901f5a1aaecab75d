import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.linear_model import LinearRegression, SGDRegressor

from noron import Adaline, DivergenceError

FRUIT, APPLE = [[1, -1, -1], [1, 1, -1]], [-1, 1]


def test_an_apple_is_told_from_an_orange_step_by_step():
    model = Adaline(eta0=0.4, fit_intercept=False).partial_fit(FRUIT[:1], [-1], classes=APPLE)
    assert_allclose(model.coef_, [[-0.4, 0.4, 0.4]])

    for sample, output, after in (1, -0.4, [0.16, 0.96, -0.16]), (0, -0.64, [0.016, 1.104, -0.016]):
        assert_allclose(model.decision_function([FRUIT[sample]]), [output])
        assert_allclose(model.partial_fit([FRUIT[sample]], [APPLE[sample]]).coef_, [after])


def test_in_the_end_only_the_fruits_texture_counts():
    model = Adaline(eta0=0.4, fit_intercept=False, shuffle=False, max_iter=200, tol=None).fit(FRUIT, APPLE)

    assert_allclose(model.coef_, [[0, 1, 0]], atol=1e-9)
    assert (model.intercept_.tolist(), model.n_iter_) == ([0], 200)


@pytest.mark.parametrize("bias", [True, False])
def test_a_given_rate_follows_scikit_learns_plain_descent(X, targets, bias):
    options = {"eta0": 0.02, "max_iter": 4, "tol": None, "shuffle": False, "fit_intercept": bias}
    ours = Adaline(**options).fit(X, targets["labels"]).decision_function(X)

    for outputs, labels in zip(ours.T, targets["labels"].T, strict=True):
        theirs = SGDRegressor(penalty=None, learning_rate="constant", **options).fit(X, 2 * labels - 1)
        assert_allclose(outputs, theirs.predict(X), atol=1e-10)


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_the_default_comes_close_to_least_squares_in_any_units(load, unit):
    X, y = load(return_X_y=True)
    X = np.column_stack([X, np.full(len(X), 0.1), np.zeros(len(X))])
    signs = np.where(y == 0, 1, -1)
    least = np.mean((LinearRegression().fit(X, signs).predict(X) - signs) ** 2)

    outputs = Adaline().fit(X * unit, signs).decision_function(X * unit)

    assert np.mean((outputs - signs) ** 2) < 1.12 * least


def test_the_default_is_safe_one_unscaled_batch_at_a_time():
    X, y = load_wine(return_X_y=True)
    model = Adaline()
    for rows in np.random.default_rng(0).integers(len(X), size=(100, 4)):
        model.partial_fit(X[rows], y[rows], classes=[0, 1, 2])

    assert np.abs(model.decision_function(X)).max() < 10


@pytest.mark.parametrize("rate", [1.05, 50])
def test_a_rate_past_the_bound_is_an_error_that_names_a_safe_one(rate):
    with pytest.raises(DivergenceError, match=r"Any rate below 0\.667 is safe"):
        Adaline(eta0=rate, fit_intercept=False).fit(FRUIT, APPLE)
