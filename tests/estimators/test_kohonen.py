import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

from noron import Kohonen, NoronError

each_solver = pytest.mark.parametrize("solver", ["online", "batch"])


def test_hagans_competitive_layer_is_reproduced_step_by_step():
    inputs = [
        [0.1961, 0.9806],
        [-0.1961, 0.9806],
        [0.9806, 0.1961],
        [0.9806, -0.1961],
        [-0.5812, -0.8137],
        [-0.8137, -0.5812],
    ]
    start = [[0.7071, -0.7071], [0.7071, 0.7071], [-1.0, 0.0]]
    winners_and_their_rows = [
        (1, [0.4516, 0.84385]),
        (1, [0.12775, 0.912225]),
        (0, [0.84385, -0.2555]),
        (0, [0.912225, -0.2258]),
        (2, [-0.7906, -0.40685]),
        (2, [-0.80215, -0.494025]),
    ]
    layer = Kohonen(neighborhood="winner", learning_rate=0.5, max_iter=1, shuffle=False, initial_weights=start)

    expected = np.array(start)
    for shown, (winner, row) in enumerate(winners_and_their_rows, start=1):
        expected[winner] = row
        np.testing.assert_allclose(layer.fit(inputs[:shown]).weights_, expected, atol=1e-12)
    np.testing.assert_allclose(layer.weights_, [[0.912225, -0.2258], [0.12775, 0.912225], [-0.80215, -0.494025]])
    assert layer.labels_.tolist() == [1, 1, 0, 0, 2, 2]


@each_solver
def test_eleven_by_seven_hexagons_unfold_over_a_rectangle(solver):
    X = np.random.default_rng(0).uniform(size=(1500, 2)) * [7, 9.5]

    som = Kohonen((11, 7), topology="hexagonal", solver=solver, random_state=0).fit(X)

    assert som.u_matrix_.shape == som.hits_.shape == (11, 7)
    assert som.hits_.sum() == 1500
    assert som.topographic_errors_[-1] == som.topographic_error(X) < 0.08  # A shuffled map gives 0.93.
    # A regular hexagon of a unit's area would give 0.35.
    assert som.quantization_errors_[-1] == som.quantization_error(X) < 0.39
    assert len(som.quantization_errors_) == len(som.topographic_errors_) == som.n_iter_
    assert np.isclose(np.linalg.norm(som.positions_ - som.positions_[5 * 7 + 3], axis=1), 1).sum() == 6
    np.testing.assert_array_equal(som.winner(X) @ [7, 1], som.transform(X).argmin(axis=1))


@each_solver
def test_planted_clusters_are_found_with_ridges_between_them(solver):
    X, planted = make_blobs([200, 150, 100, 50], n_features=6, random_state=0)

    som = Kohonen(n_clusters=4, solver=solver, random_state=0).fit(X)

    assert adjusted_rand_score(planted, som.labels_) == 1
    assert np.bincount(som.predict(X)).tolist() == [200, 150, 100, 50]
    assert som.u_matrix_[som.hits_ == 0].mean() > 2 * som.u_matrix_[som.hits_ > 0].mean()


def test_batch_winner_take_all_is_k_means(X):
    ours = Kohonen(5, neighborhood="winner", solver="batch", initial_weights=X[:5], max_iter=50).fit(X)

    np.testing.assert_allclose(ours.weights_, KMeans(5, init=X[:5], tol=0).fit(X).cluster_centers_)


def test_the_default_size_grows_with_the_samples(X):
    assert [Kohonen(max_iter=1).fit(rows).shape_ for rows in (X[:1], X[:25], X)] == [(2, 2), (5, 5), (9, 9)]


def test_a_search_over_a_pipeline_prefers_the_finer_map(X):
    pipeline = make_pipeline(StandardScaler(), Kohonen(max_iter=5, random_state=0))

    search = GridSearchCV(pipeline, {"kohonen__shape": [2, (5, 5)]}, cv=2).fit(X)

    assert search.best_params_ == {"kohonen__shape": (5, 5)}


def test_verbose_training_counts_up_to_the_end(X, capsys):
    Kohonen(max_iter=2, verbose=True).fit(X)

    assert capsys.readouterr().out.endswith("50%\rTraining the map: 100%\n")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"shape": (3, 0)}, "'shape'.*whole number"),
        ({"shape": (2, 2, 2)}, "a pair"),
        ({"shape": (10**5, 10**5)}, "250,000 units"),
        ({"topology": "round"}, "'rectangular', 'hexagonal'"),
        ({"neighborhood": "hat"}, "'gaussian', 'bubble', 'winner'"),
        ({"learning_rate": (2, 0.1)}, "up to 1"),
        ({"radius": 0}, "'radius'"),
        ({"solver": "batch", "learning_rate": 0.1}, "no learning rate"),
        ({"neighborhood": "winner", "radius": 2}, "no neighbour moves"),
        ({"shape": 3, "initial_weights": np.zeros((3, 4))}, r"\(3, 4\).*\(3, 5\)"),
        ({"initial_weights": np.full((3, 5), np.nan)}, "NaN"),
        ({"shape": 3, "n_clusters": 4}, "too few for 4 groups"),
    ],
)
def test_a_bad_option_is_refused_and_leaves_no_model(X, options, words):
    som = Kohonen(**options)

    with pytest.raises(NoronError, match=words):
        som.fit(X)
    with pytest.raises(NoronError, match="not fitted"):
        som.predict(X)


@pytest.mark.parametrize(("value", "words"), [(np.nan, "NaN"), (np.inf, "infinity"), (1e200, "too large")])
def test_a_value_without_a_distance_is_refused(X, value, words):
    som = Kohonen(max_iter=1).fit(X)
    X[3, 2] = value

    for method in som.predict, som.fit:
        with pytest.raises(NoronError, match=words):
            method(X)


@pytest.mark.parametrize(
    ("estimator", "check"),
    [
        pytest.param(instance, check, id=f"{solver}-{check.func.__name__}")
        for solver in ("online", "batch")
        for instance, check in estimator_checks_generator(Kohonen(solver=solver, max_iter=10))
    ],
)
def test_the_map_passes_the_official_checks(estimator, check):
    check(estimator)
