"""What the MLP estimators offer beyond scikit-learn's."""

import pickle

import numpy as np
import pytest
from sklearn import neural_network
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from noron import MLPClassifier, MLPRegressor, NoronError

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ONE_STEP = {"solver": "sgd", "momentum": 0, "alpha": 0, "batch_size": 1, "max_iter": 1}
X = np.random.default_rng(0).uniform(-1, 1, (120, 2))
SURFACE = np.sin(3 * X[:, 0]) * np.cos(2 * X[:, 1])


def rmse(model, inputs=X, targets=SURFACE):
    return np.sqrt(np.mean((model.predict(inputs) - targets) ** 2))


def small(**options):
    return MLPRegressor(**{"hidden_layer_sizes": 6, "activation": "tansig", "random_state": 0, "max_iter": 5} | options)


def same_weights(one, other):
    for a, b in zip(one.coefs_ + one.intercepts_, other.coefs_ + other.intercepts_, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-7)


def test_one_step_of_the_iris_network():
    flower = [[4.7, 3.2, 1.3, 0.2]]
    net = MLPRegressor(
        hidden_layer_sizes=2,
        activation="logsig",
        output_activation="logsig",
        learning_rate_init=0.1,
        initial_coefs=[np.transpose([[0.1, -0.1, -0.1, 0.0], [-0.1, 0.2, 0.1, -0.1]]), [[0.2], [-0.1]]],
        initial_intercepts=[[0.0, 0.0], [0.1]],
        **ONE_STEP,
    ).fit(flower, [0])

    hidden = [
        [-0.000666406699, 0.096867888515, -0.102132501437, -0.100866328709, -0.00013328134],
        [0.000326789638, -0.098464088701, 0.201045726842, 0.100424826529, -0.099934642072],
    ]
    np.testing.assert_allclose(np.vstack([net.intercepts_[0], net.coefs_[0]]).T, hidden, atol=1e-9)
    output = [*net.intercepts_[1], *net.coefs_[1][:, 0]]
    np.testing.assert_allclose(output, [0.086670533163, 0.193268621469, -0.107591747504], atol=1e-9)
    assert net.loss_ == pytest.approx(0.535949198211**2 / 2, abs=1e-9)
    assert net.predict(flower)[0] == pytest.approx(0.530353093908, abs=1e-9)


def test_one_step_of_hagans_curve_fit():
    net = MLPRegressor(
        hidden_layer_sizes=2,
        activation="logsig",
        learning_rate_init=0.2,
        initial_coefs=[[[-0.27, -0.41]], [[0.09], [-0.17]]],
        initial_intercepts=[[-0.48, -0.13], [0.48]],
        **ONE_STEP,
    ).fit([[1.0]], [1.707106781187])

    found = np.concatenate([np.ravel(part) for part in (*net.coefs_, *net.intercepts_)])
    weights = [-0.265054906769, -0.419972199035, 0.17089988748, -0.0771559965]
    np.testing.assert_allclose(found, [*weights, -0.475054906769, -0.139972199035, 0.732164950619], atol=1e-9)
    assert net.loss_ == pytest.approx(1.260824753097**2 / 2, abs=1e-9)


@pytest.mark.parametrize("solver", ["lm", "bayes"])
@pytest.mark.parametrize("span", [(-1, 1), (-np.pi, np.pi), (0, 2 * np.pi)])
@pytest.mark.parametrize("seed", range(3))
def test_least_squares_fit_a_sine_closely_at_the_defaults(solver, span, seed):
    x = np.linspace(*span, 200)[:, None]
    net = MLPRegressor(hidden_layer_sizes=10, activation="tanh", solver=solver, random_state=seed)

    assert rmse(net.fit(x, np.sin(3 * x[:, 0])), x, np.sin(3 * x[:, 0])) < 0.001


@pytest.mark.parametrize("solver", ["lm", "bayes"])
def test_least_squares_fit_a_surface_ten_times_closer_than_lbfgs(solver):
    shared = {"hidden_layer_sizes": (15,), "activation": "tanh", "random_state": 0}
    theirs = neural_network.MLPRegressor(solver="lbfgs", **shared).fit(X, SURFACE)

    assert rmse(MLPRegressor(solver=solver, **shared).fit(X, SURFACE)) < rmse(theirs) / 10


def test_bayes_finds_few_weights_needed_for_a_noisy_line():
    y = X[:, 0] + np.random.default_rng(1).normal(0, 0.3, len(X))
    net = small(solver="bayes", hidden_layer_sizes=15, max_iter=200).fit(X, y)

    assert net.effective_weights_ < 10
    assert rmse(net, X, X[:, 0]) < 0.1


def test_lbfgs_takes_scikit_learns_path():
    shared = {"hidden_layer_sizes": (5,), "solver": "lbfgs", "max_iter": 10, "alpha": 0.1, "random_state": 0}
    ours, theirs = (kind(**shared).fit(X, SURFACE > 0) for kind in (MLPClassifier, neural_network.MLPClassifier))

    same_weights(ours, theirs)
    assert (ours.n_iter_, ours.loss_) == (theirs.n_iter_, pytest.approx(theirs.loss_))


def test_hagans_momentum_is_the_classical_one_at_a_smaller_rate():
    hagan = small(solver="sgd", momentum_form="hagan", momentum=0.8, learning_rate_init=0.5)
    classical = small(solver="sgd", nesterovs_momentum=False, momentum=0.8, learning_rate_init=0.1)

    same_weights(hagan.fit(X, SURFACE), classical.fit(X, SURFACE))


@pytest.mark.parametrize(("rates", "expected"), [([0.3, 0.02], [0.3, 0.02]), ("auto", 0.001 / np.sqrt([2, 6]))])
def test_each_layer_steps_at_its_own_rate(rates, expected):
    def stepped(**options):
        return small(solver="sgd", momentum=0, max_iter=1, **options).fit(X, SURFACE).coefs_

    layers = zip(stepped(layer_rates=[0, 0]), stepped(learning_rate_init=1), stepped(layer_rates=rates), strict=True)
    for (before, at_one, after), rate in zip(layers, expected, strict=True):
        np.testing.assert_allclose(after - before, rate * (at_one - before), atol=1e-12)


@pytest.mark.parametrize(("activation", "factor"), [("tansig", 1), ("logsig", 2)])
def test_nguyen_widrow_gives_every_hidden_neuron_the_same_length(activation, factor):
    net = small(init="nguyen_widrow", activation=activation, solver="sgd", layer_rates=[0, 0]).fit(X, SURFACE)

    np.testing.assert_allclose(np.linalg.norm(net.coefs_[0], axis=0), factor * 0.7 * 6**0.5)
    assert np.abs(net.coefs_[1]).max() <= 0.5


@pytest.mark.parametrize("scaling", ["standard", "range"])
def test_scaling_makes_units_irrelevant(scaling):
    options = {"scale_inputs": scaling, "scale_targets": scaling}
    wild = X * [1e6, 1e-4] + [3e6, 1]
    net = pickle.loads(pickle.dumps(small(**options).fit(wild, 500 * SURFACE + 7)))

    np.testing.assert_allclose((net.predict(wild) - 7) / 500, small(**options).fit(X, SURFACE).predict(X), atol=1e-8)


def test_whitening_removes_correlation_and_constant_columns():
    mixed = np.column_stack([X[:, 0], X[:, 0] + X[:, 1] / 10, np.full(len(X), 0.1)])
    white = small(scale_inputs="whiten").fit(mixed, SURFACE).input_scaling_.apply(mixed)

    np.testing.assert_allclose(np.cov(white.T, bias=True), np.diag([0, 1, 1]), atol=1e-9)


def test_targets_are_mapped_inside_a_logsigs_asymptotes():
    net = small(output_activation="logsig", scale_targets="range", solver="lm", max_iter=50).fit(X, 100 * X[:, 0])

    scaled = net.target_scaling_.apply(100 * X[:, :1])
    assert (scaled.min(), scaled.max()) == pytest.approx((0.1, 0.9))
    assert rmse(net, X, 100 * X[:, 0]) < 1


def test_the_goal_stops_at_the_first_epoch_that_meets_it_in_the_targets_units():
    options = {"solver": "rprop", "scale_targets": "standard"}
    net = small(goal=20, max_iter=1000, **options).fit(X, 100 * SURFACE)
    earlier = small(max_iter=net.n_iter_ - 1, **options).fit(X, 100 * SURFACE)

    assert rmse(net, X, 100 * SURFACE) <= 20 < rmse(earlier, X, 100 * SURFACE)
    assert "goal" in net.stop_reason_


def test_weights_that_barely_move_stop_the_training():
    net = small(solver="sgd", learning_rate_init=1e-7, min_weight_change=1e-4, n_iter_no_change=3, max_iter=50)

    assert net.fit(X, SURFACE).n_iter_ == 3
    assert "no weight had moved" in net.stop_reason_


def test_a_held_out_third_stops_levenberg_marquardt_from_learning_noise():
    noise = np.random.default_rng(1).normal(size=len(X))
    net = small(solver="lm", hidden_layer_sizes=20, max_iter=200, early_stopping=True, validation_fraction=1 / 3)

    assert net.fit(X, noise).n_iter_ < 30
    assert net.t_ == 80 * net.n_iter_ == 80 * len(net.validation_loss_curve_)


def test_class_weights_are_sample_weights():
    y = np.where(X[:, 0] > 0.6, "rare", "common")
    shares = {label: np.mean(y == label) for label in ("rare", "common")}
    by_sample = MLPClassifier(5, max_iter=5, random_state=0).fit(X, y, [0.5 / shares[label] for label in y])

    for weights in "balanced", {label: 0.5 / share for label, share in shares.items()}:
        same_weights(MLPClassifier(5, max_iter=5, random_state=0, class_weight=weights).fit(X, y), by_sample)


@pytest.mark.parametrize("output", [None, "logsig", "tansig", "purelin"])
@pytest.mark.parametrize("classes", [2, 3])
def test_classes_can_be_learned_by_least_squares_with_any_output(output, classes):
    y = np.digitize(X[:, 0], [0, 0.5][: classes - 1])
    net = MLPClassifier(5, "tansig", solver="lm", output_activation=output, max_iter=30, random_state=0).fit(X, y)

    chances = net.predict_proba(X)
    assert net.score(X, y) > 0.97
    assert chances.min() >= 0
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(chances.argmax(axis=1), net.predict(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solver": "lm", "learning_rate_init": 0.1}, "'lm' cannot honour learning_rate_init"),
        ({"solver": "bayes", "momentum": 0.5}, "cannot honour momentum"),
        ({"solver": "rprop", "batch_size": 10}, "cannot honour batch_size"),
        ({"solver": "lbfgs", "layer_rates": "auto"}, "cannot honour layer_rates"),
        ({"momentum_form": "hagan"}, "'adam' cannot honour momentum_form.*'sgd'"),
        ({"min_gradient": 0.1}, "cannot honour min_gradient"),
        ({"solver": "lm", "loss": "poisson"}, "squared error"),
        ({"solver": "trainlm"}, "one of 'adam', 'sgd'"),
        ({"activation": "hardlim"}, "no derivative"),
        ({"layer_rates": [0.1]}, "2 layers"),
        ({"output_activation": "logsig"}, "scale_targets='range'"),
        ({"initial_coefs": [np.ones((2, 6))]}, "both"),
        ({"initial_coefs": [np.ones((2, 6))], "initial_intercepts": [np.ones(6)]}, "must be"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_an_error(options, message):
    with pytest.raises(NoronError, match=message):
        small(**options).fit(X, SURFACE + 2)


def test_solvers_can_be_searched_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), small(max_iter=30))
    search = GridSearchCV(pipeline, {"mlpregressor__solver": ["sgd", "lm"]}, cv=2).fit(X, SURFACE)

    assert search.best_params_ == {"mlpregressor__solver": "lm"}


@parametrize_with_checks(
    [MLPRegressor(hidden_layer_sizes=4, activation="tanh", solver="lm", max_iter=20), MLPClassifier(8, solver="lbfgs")]
)
def test_batch_solvers_keep_scikit_learns_conventions(estimator, check):
    check(estimator)
