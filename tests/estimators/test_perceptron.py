import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning

from noron import DivergenceError, Perceptron
from noron.networks import perceptron

IRISES = [[4.7, 3.2, 1.3, 0.2], [6.1, 2.8, 4.7, 1.2], [5.6, 3.0, 4.1, 1.3], [5.8, 2.7, 5.1, 1.9], [6.5, 3.2, 5.1, 2.0]]
VERSICOLOR = [-1, 1, 1, -1, -1]
TILES = np.transpose(
    [
        [0.958, 1.043, 1.907, 0.78, 0.579, 0.003, 0.001, 0.014, 0.007, 0.004],
        [0.003, 0.001, 0.003, 0.002, 0.001, 0.105, 1.748, 1.839, 1.021, 0.214],
    ]
)
GOOD = [1] * 5 + [0] * 5
POINTS = [[1, 1], [1, 2], [2, -1], [2, 0], [-1, 2], [-2, 1], [-1, -1], [-2, -2]]
CODES = [[0, 0], [0, 0], [0, 1], [0, 1], [1, 0], [1, 0], [1, 1], [1, 1]]


def weights(model):
    return np.column_stack([model.intercept_, model.coef_]).squeeze()


def trace(X, y, coef, intercept=None, *, epochs, **options):
    """The trained model; and, presenting one sample at a time, the net inputs, later weights and which steps erred."""
    model = Perceptron(shuffle=False, max_iter=2000, **options).fit(X, y, coef, intercept)
    stepper = Perceptron(**options).fit(X, y)
    stepper.coef_, stepper.intercept_ = coef, intercept
    nets, after, erred = [], [], []
    for row, target in list(zip(X, y, strict=True)) * epochs:
        nets.append(stepper.decision_function([row])[0])
        after.append(weights(stepper.partial_fit([row], [target])))
        erred.append(not stepper.separated_)
    return model, np.array(nets), np.array(after), np.flatnonzero(erred)


def close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-9)


def test_five_irises_are_separated_after_2836_corrections():
    model, nets, after, _ = trace(IRISES, VERSICOLOR, [0, 0, 0, 1], 1, epochs=1, variant="sign", eta0=0.05)

    close(nets, [1.2, -0.049, 3.394, 4.214, 0.5005])
    close(after[:3], [[0.95, -0.235, -0.16, -0.065, 0.99], *[[1, 0.07, -0.02, 0.17, 1.05]] * 2])
    close(after[3:], [[0.95, -0.22, -0.155, -0.085, 0.955], [0.9, -0.545, -0.315, -0.34, 0.855]])
    close(weights(model), [-1.8, -0.3, -0.185, 4.65, -11.56])
    assert sum(model.mistakes_) == 2836
    assert model.n_iter_ in (1359, 1360)  # Two net inputs on the way are zero but for rounding.
    assert model.predict(IRISES).tolist() == VERSICOLOR


def test_ten_tiles_are_separated_in_three_epochs():
    model, nets, after, erred = trace(TILES, GOOD, [0.5, 0.5], 0.5, epochs=2, eta0=0.5)

    close(nets[:10], [0.9805, 1.022, 1.455, 0.891, 0.79, 0.554, 0.7827285, -1.2773615, -0.9319705, -0.589279])
    close(nets[10:15], [-0.0241955, 1.018586, 1.861864, 0.76121, 0.565258])
    close(nets[15:], [-0.041694, -0.741923, -0.767897, -0.427086, -0.087042])
    assert erred.tolist() == [5, 6, 10]
    close(after[erred], [[0, 0.4985, 0.4475], [-0.5, 0.498, -0.4265], [0, 0.977, -0.425]])
    close(weights(model), [0, 0.977, -0.425])
    assert (model.mistakes_, model.separated_) == ([2, 1, 0], True)
    assert model.stop_reason_ == "Stopped after 3 epochs: the classes are separated."
    assert model.predict(TILES).tolist() == GOOD


def test_three_points_are_separated_without_a_bias():
    model, nets, after, _ = trace([[1, 2], [-1, 2], [0, -1]], [1, 0, 0], [[1, -0.8]], epochs=1, fit_intercept=False)

    close(nets, [-0.6, 0.4, 0.8])
    close(after, [[0, 2, 1.2], [0, 3, -0.8], [0, 3, 0.2]])
    close(weights(model), [0, 3, 0.2])
    assert model.n_iter_ == 2


def test_an_apple_is_told_from_an_orange():
    model, nets, after, erred = trace([[1, -1, -1], [1, 1, -1]], [0, 1], [[0.5, -1, -0.5]], [0.5], epochs=2)

    close(nets[erred], [2.5, -1.5, 0.5])
    close(after[erred], [[-0.5, -0.5, 0, 0.5], [0.5, 0.5, 1, -0.5], [-0.5, -0.5, 2, 0.5]])
    close(weights(model), [-0.5, -0.5, 2, 0.5])
    assert model.n_iter_ == 3


@pytest.mark.parametrize("y", [CODES, (2 * np.array(CODES) - 1).tolist(), list("aabbccdd")])
def test_two_neurons_tell_four_classes_apart(y):
    model, nets, after, erred = trace(POINTS, y, np.eye(2), [1, 1], epochs=2, coding="binary")

    assert erred.tolist() == [0, 2, 8]
    close(nets[erred], [[2, 2], [1, -2], [-3, 1]])
    close(after[erred], [[[0, 0, -1], [0, -1, 0]], [[-1, -2, 0], [1, 1, -1]], [[-1, -2, 0], [0, 0, -2]]])
    close(weights(model), [[-1, -2, 0], [0, 0, -2]])
    assert model.n_iter_ == 3
    assert model.predict(POINTS).tolist() == y


def test_an_unused_binary_code_goes_to_the_nearest_class():
    model = Perceptron(coding="binary").fit(POINTS[:6], list("aabbcc"))
    model.coef_, model.intercept_ = np.eye(2), [0, 0]

    assert model.predict([[5, 1], [1, 5], [-1, -1]]).tolist() == ["c", "b", "a"]


@pytest.mark.parametrize(("variant", "mistakes", "answer"), [("step", 0, 1), ("sign", 1, 0)])
def test_the_variants_differ_on_the_boundary(variant, mistakes, answer):
    model = Perceptron(variant=variant, fit_intercept=False).partial_fit([[1.0]], [1], classes=[0, 1])

    assert (model.mistakes_, model.predict([[0.0]]).item()) == ([mistakes], answer)


@pytest.mark.parametrize("columns", [3, 8, 21])
@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("power", [0.0, 0.5])
def test_the_last_weights_are_scikit_learns(columns, classes, power):
    random = np.random.default_rng(columns)
    X, y = random.normal(size=(90, columns)), random.integers(classes, size=90)
    neurons = classes if classes > 2 else 1
    start = random.normal(size=(neurons, columns)), random.normal(size=neurons)
    shared = {"eta0": 0.3, "power_t": power, "max_iter": 7, "shuffle": False}

    ours = Perceptron(pocket=False, **shared).fit(X, y, *start)
    theirs = linear_model.SGDClassifier("perceptron", penalty=None, learning_rate="invscaling", tol=None, **shared)

    close(weights(ours), weights(theirs.fit(X, y, *start)))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("versicolor_alone", [True, False])
def test_on_all_the_irises_the_pocket_beats_the_last_weights_and_says_so(seed, versicolor_alone):
    X, y = load_iris(return_X_y=True)
    y = y == 1 if versicolor_alone else y

    with pytest.warns(ConvergenceWarning, match="may not be linearly separable"):
        model = Perceptron(random_state=seed).fit(X, y)

    assert not model.separated_
    assert f"pocket, get {(model.predict(X) != y).sum()} of 150 samples wrong" in model.stop_reason_
    assert model.score(X, y) >= Perceptron(random_state=seed, pocket=False).fit(X, y).score(X, y)
    assert model.score(X, y) > (0.73 if versicolor_alone else 0.93)


def test_where_the_slices_fall_changes_nothing(X, targets, monkeypatch):
    whole = Perceptron(max_iter=20).fit(X, targets["binary"])
    monkeypatch.setattr(perceptron, "SLICE_WORK", 30_000)
    sliced = Perceptron(max_iter=20).fit(X, targets["binary"])

    assert (sliced.mistakes_, sliced.stop_reason_) == (whole.mistakes_, whole.stop_reason_)
    assert_array_equal(sliced.decision_function(X), whole.decision_function(X))


def test_an_interrupted_fit_leaves_the_earlier_model(X, targets, monkeypatch):
    model = Perceptron().fit(TILES, GOOD)
    slices = iter(range(3))

    def interrupt():
        if next(slices, None) is None:
            raise KeyboardInterrupt

    monkeypatch.setattr(perceptron, "check_abandoned", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(max_iter=10**15).fit(X, targets["binary"])

    assert model.predict(TILES).tolist() == GOOD


def test_a_shuffled_epoch_presents_every_sample_once_in_an_order_that_the_seed_decides():
    def order(seed):
        # Every sample is a mistake, and moves its own weight by 1 / (its turn).
        model = Perceptron(variant="sign", fit_intercept=False, power_t=1, random_state=seed)
        return np.rint(1 / model.partial_fit(np.eye(30), np.ones(30), classes=[0, 1]).coef_[0]).tolist()

    assert sorted(order(1)) == list(range(1, 31))
    assert order(1) == order(1) != order(2)


def test_float32_inputs_are_summed_in_float64():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 19)).astype(np.float32), random.integers(3, size=200)

    assert_array_equal(*(weights(Perceptron(max_iter=9).fit(rows, y)) for rows in (X, X.astype(float))))


def test_overflow_is_an_error():
    with pytest.raises(DivergenceError, match="Scale the inputs"):
        Perceptron().fit(TILES * 1e200, GOOD)
