"""The perceptron, ADALINE and Hopfield's network keep scikit-learn's conventions."""

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from noron import Adaline, Hopfield, NoronError, Perceptron

INPUTS, AND = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
LAYERS = pytest.mark.parametrize("kind", [Perceptron, Adaline])


def exemptions(estimator):
    if isinstance(estimator, Hopfield):
        return {"check_transformer_n_iter": "max_iter limits recall; storing takes no iterations to report."}
    return {}


# The checks feed real numbers, which Hopfield takes for patterns only when told where to cut them.
@parametrize_with_checks([Perceptron(), Adaline(), Hopfield(binarize=0.5)], expected_failed_checks=exemptions)
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@LAYERS
def test_a_layer_can_be_tuned_in_a_pipeline(kind):
    grid = {f"{kind.__name__.lower()}__eta0": [0.001, 0.01]}

    search = GridSearchCV(make_pipeline(StandardScaler(), kind()), grid, cv=3).fit(*load_wine(return_X_y=True))

    assert search.best_score_ > 0.9


@LAYERS
def test_a_warm_start_carries_on(kind, X, targets):
    options = {"eta0": 0.01, "shuffle": False} | ({"pocket": False} if kind is Perceptron else {"tol": None})
    halves = kind(max_iter=3, warm_start=True, **options).fit(X, targets["binary"]).fit(X, targets["binary"])

    assert np.array_equal(halves.coef_, kind(max_iter=6, **options).fit(X, targets["binary"]).coef_)


@LAYERS
@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda model: model.fit([[1, 2, np.nan]] * 2, [0, 1]), "NaN"),
        (lambda model: model.fit(INPUTS, AND[1:]), "inconsistent numbers of samples"),
        (lambda model: model.fit(INPUTS, [0.5, 0.1, 0.2, 0.3]), "continuous"),
        (lambda model: model.fit(INPUTS, ["a", None, "b", "a"]), "blank .* row 1"),
        (lambda model: model.fit(INPUTS, ["a"] * 4), "only one class, 'a'"),
        (lambda model: model.fit(INPUTS, [[0, 2]] * 4), "y has 2, but may hold only 0, 1"),
        (lambda model: model.fit(INPUTS, AND, coef_init=[1, 2, 3]), r"shape \(3,\), but this layer needs \(1, 2\)"),
        (lambda model: model.fit(INPUTS, AND, intercept_init=np.inf), "finite"),
        (lambda model: model.set_params(fit_intercept=False).fit(INPUTS, AND, intercept_init=1), "allows none"),
        (lambda model: model.set_params(coding="gray").fit(INPUTS, AND), "one of 'one_per_class', 'binary'"),
        (lambda model: model.set_params(eta0=0).fit(INPUTS, AND), "above 0"),
        (lambda model: model.partial_fit(INPUTS, [0, 1, 2, 1]), "y has 2"),
        (lambda model: model.partial_fit(INPUTS, INPUTS), "earlier training"),
        (lambda model: model.predict([[1, 2, 3]]), "3 features"),
        (lambda model: type(model)().predict(INPUTS), "not fitted"),
        (lambda model: type(model)().partial_fit(INPUTS, AND), "classes must be passed"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_model_whole(kind, mistake, words):
    model = kind().fit(INPUTS, AND)

    with pytest.raises(NoronError, match=words):
        mistake(model)

    assert model.predict(INPUTS).tolist() == AND
