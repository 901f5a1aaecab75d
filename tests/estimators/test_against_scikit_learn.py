"""From the same seed, the estimators take the same steps as scikit-learn's."""

import inspect
import warnings
from copy import deepcopy

import numpy as np
import pytest
from scipy import sparse
from sklearn import neural_network
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import estimator_checks_generator

import noron

KINDS = ["binary", "classes", "labels", "quantity", "quantities", "counts"]
ATTRIBUTES = "loss_curve_ loss_ best_loss_ validation_scores_ best_validation_score_ n_iter_ t_ n_layers_ n_outputs_"
each_kind = pytest.mark.parametrize("kind", KINDS)
each_solver = pytest.mark.parametrize("solver", ["adam", "sgd"])


def pair(kind, **options):
    name = "MLPClassifier" if kind in KINDS[:3] else "MLPRegressor"
    usual = {"hidden_layer_sizes": (9, 4), "learning_rate_init": 0.01, "alpha": 0.05, "max_iter": 6, "random_state": 0}
    options = usual | ({"loss": "poisson"} if kind == "counts" else {}) | options
    return getattr(noron, name)(**options), getattr(neural_network, name)(**options)


def assert_same(ours, theirs, X, tolerance=1e-11):
    def check(mine, reference, name):
        if reference is None or np.asarray(reference).dtype.kind != "f":
            np.testing.assert_array_equal(mine, reference, strict=True, err_msg=name)
        else:
            np.testing.assert_allclose(mine, reference, tolerance, tolerance, err_msg=name)

    for name in [*ATTRIBUTES.split(), "out_activation_", "n_features_in_"]:
        check(getattr(ours, name), getattr(theirs, name), name)
    for mine, reference in zip(ours.coefs_ + ours.intercepts_, theirs.coefs_ + theirs.intercepts_, strict=True):
        assert (mine.shape, mine.dtype) == (reference.shape, reference.dtype)
        check(mine, reference, "weights")
    for method in ["predict", "predict_proba", "predict_log_proba"] if is_classifier(theirs) else ["predict"]:
        mine, reference = getattr(ours, method)(X), getattr(theirs, method)(X)
        assert (mine.shape, mine.dtype) == (reference.shape, reference.dtype)
        check(mine, reference, method)


def assert_same_fit(kind, X, y, weights=None, tolerance=1e-11, **options):
    ours, theirs = (model.fit(X, y, sample_weight=weights) for model in pair(kind, **options))
    assert_same(ours, theirs, X, tolerance)
    return ours


@pytest.mark.parametrize("name", ["MLPClassifier", "MLPRegressor"])
def test_the_parameters_and_their_defaults_are_the_same(name):
    def described(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(parameter.name, parameter.kind, parameter.default) for parameter in parameters]

    theirs = described(neural_network)
    assert described(noron)[: len(theirs)] == theirs


@each_kind
@each_solver
@pytest.mark.parametrize("activation", ["identity", "logistic", "tanh", "relu"])
def test_each_activation_solver_and_target_fits_the_same(activation, solver, kind, X, targets):
    assert_same_fit(kind, X, targets[kind], activation=activation, solver=solver)


@pytest.mark.parametrize("kind", ["classes", "quantities"])
@pytest.mark.parametrize(
    "options",
    [
        {"hidden_layer_sizes": ()},
        {"hidden_layer_sizes": 100},
        {"hidden_layer_sizes": np.array([3, 17, 2])},
        {"shuffle": False, "batch_size": 17},
        {"batch_size": 230},
        {"batch_size": 1, "max_iter": 1},
        {"beta_1": 0.0, "beta_2": 0.5, "epsilon": 0.01, "learning_rate": "invscaling"},
        {"solver": "sgd", "nesterovs_momentum": False, "momentum": 0.5},
        {"solver": "sgd", "momentum": 0.0, "alpha": 0.0, "batch_size": 1, "max_iter": 1},
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.2},
    ],
    ids=str,
)
def test_each_option_has_the_same_meaning(options, kind, X, targets):
    assert_same_fit(kind, X, targets[kind], **options)


@each_solver
@pytest.mark.parametrize("early_stopping", [False, True])
@pytest.mark.parametrize("learning_rate", ["constant", "adaptive"])
def test_training_stops_at_the_same_epoch(learning_rate, early_stopping, solver, X, targets):
    stops = {"tol": 0.02, "n_iter_no_change": 2, "max_iter": 200, "early_stopping": early_stopping}
    warnings.simplefilter("error", ConvergenceWarning)

    model = assert_same_fit("quantity", X, targets["quantity"], solver=solver, learning_rate=learning_rate, **stops)

    assert model.stop_reason_.startswith(f"Stopped after {model.n_iter_} epochs")
    assert "had not improved by more than 0.02 for 3 epochs" in model.stop_reason_


@each_kind
@pytest.mark.parametrize("weighted", [False, True])
def test_early_stopping_keeps_the_same_weights(weighted, kind, X, targets):
    weights = 0.1 + abs(X[:, 4]) if weighted else None
    options = {"early_stopping": True, "validation_fraction": 0.2, "n_iter_no_change": 2, "max_iter": 30}

    model = assert_same_fit(kind, X, targets[kind], weights, learning_rate_init=0.05, **options)

    assert len(model.validation_loss_curve_) == model.n_iter_


@each_kind
@each_solver
def test_sample_weights_count_the_same(solver, kind, X, targets):
    assert_same_fit(kind, X, targets[kind], np.arange(len(X)) % 4, solver=solver, batch_size=32)


@each_kind
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_inputs_fit_the_same(form, kind, X, targets):
    assert_same_fit(kind, form(X * (abs(X) > 1)), targets[kind])


@each_kind
def test_float32_stays_float32(kind, X, targets):
    assert_same_fit(kind, X.astype(np.float32), targets[kind], tolerance=1e-4, solver="sgd")


def test_sparse_labels_are_answered_with_sparse_labels(X, targets):
    ours, theirs = (model.fit(X, sparse.csr_array(targets["labels"])).predict(X) for model in pair("labels"))
    np.testing.assert_array_equal(ours.toarray(), theirs.toarray())


def test_a_single_class_is_always_predicted(X):
    assert_same_fit("classes", X, np.full(len(X), 7))


@each_kind
@pytest.mark.parametrize("options", [{}, {"solver": "sgd", "learning_rate": "invscaling"}], ids=["adam", "sgd"])
def test_partial_fit_takes_the_same_steps(options, kind, X, targets):
    y, models = targets[kind], pair(kind, **options)
    classes = {"classes": [0, 1, 2] if kind == "labels" else np.unique(y)} if is_classifier(models[0]) else {}
    for rows in slice(1), slice(1, 50), slice(None), slice(9, 20):
        for model in models:
            model.partial_fit(X[rows], y[rows], **classes)
        assert_same(*models, X)


def test_partial_fit_carries_on_from_fit_and_heeds_a_new_penalty(X, targets):
    y, models = targets["classes"], pair("classes")
    for model in models:
        model.fit(X, y).set_params(alpha=5.0, batch_size=50).partial_fit(X, y)
    assert_same(*models, X)


@each_kind
@pytest.mark.parametrize(
    "options", [{}, {"early_stopping": True}, {"solver": "sgd", "learning_rate": "invscaling"}], ids=str
)
def test_a_warm_start_carries_on_in_the_same_way(options, kind, X, targets):
    models = pair(kind, warm_start=True, **options)
    for rate in 0.01, 0.03:
        for model in models:
            model.set_params(learning_rate_init=rate).fit(X, targets[kind])
        assert_same(*models, X)
        # scikit-learn's weights are now its record of the best ones too, which its next fit would overwrite.
        models[1].coefs_, models[1].intercepts_ = deepcopy((models[1].coefs_, models[1].intercepts_))


def test_the_output_activation_may_be_swapped_to_read_the_net_inputs(X, targets):
    ours, theirs = (model.fit(X, targets["classes"]) for model in pair("classes"))
    ours.out_activation_ = theirs.out_activation_ = "identity"
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


def test_verbose_prints_the_same_lines(X, targets, capsys):
    printed = []
    for model in pair("classes", verbose=True, early_stopping=True):
        model.fit(X, targets["classes"])
        printed.append(capsys.readouterr().out.splitlines())

    assert printed[0][:-1] == printed[1]
    assert printed[0][-1].startswith("Stopped after 6 epochs")


def _official_checks():
    for estimator in noron.MLPClassifier(), noron.MLPRegressor():
        for instance, check in estimator_checks_generator(estimator):
            yield pytest.param(instance, check, id=f"{type(instance).__name__}-{check.func.__name__}")


@pytest.mark.parametrize(("estimator", "check"), list(_official_checks()))
def test_the_estimators_pass_the_official_checks(estimator, check):
    check(estimator)
