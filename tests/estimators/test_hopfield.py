import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer

from noron import Hopfield, NoronError

PATTERNS = np.array([[1, 1, 1, 1, -1, -1, -1, -1], [1, -1, 1, -1, 1, -1, 1, -1]])
PROBE = np.array([1, -1, 1, 1, -1, -1, -1, -1])


def random_patterns(count, cells, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], size=(count, cells))


def test_hebbs_rule_mends_a_flipped_cell_in_one_sweep():
    memory = Hopfield().fit(PATTERNS)
    quarters = [
        [0, 0, 1, 0, 0, -1, 0, -1],
        [0, 0, 0, 1, -1, 0, -1, 0],
        [1, 0, 0, 0, 0, -1, 0, -1],
        [0, 1, 0, 0, -1, 0, -1, 0],
        [0, -1, 0, -1, 0, 0, 1, 0],
        [-1, 0, -1, 0, 0, 0, 0, 1],
        [0, -1, 0, -1, 1, 0, 0, 0],
        [-1, 0, -1, 0, 0, 1, 0, 0],
    ]

    assert_array_equal(4 * memory.coef_, quarters)
    assert_array_equal(memory.recall(PROBE), PATTERNS[0])
    assert [memory.energy(state) for state in memory.recall_steps(PROBE)] == [-1.5, -3, -3]


def test_an_elongated_orange_settles_on_the_orange():
    memory = Hopfield.from_weights(np.diag([0.2, 1.2, 0.2]), [0.9, 0, -0.9], form="saturating")

    assert_allclose(memory.recall_steps([-1, -1, -1]), [[-1, -1, -1], [0.7, -1, -1], [1, -1, -1], [1, -1, -1]])


@pytest.mark.parametrize("cells", [7, 15, 30])
def test_recall_agrees_with_whole_number_arithmetic_where_sums_tie(cells):
    patterns, probes = random_patterns(4, cells), random_patterns(200, cells, seed=1)
    weights, expected = patterns.T @ patterns - 4 * np.eye(cells, dtype=int), probes.copy()
    for unit in list(range(cells)) * 20:
        nets = expected @ weights[unit]
        expected[:, unit] = np.where(nets == 0, expected[:, unit], np.sign(nets))

    assert_array_equal(Hopfield().fit(patterns).recall(probes), expected)


@pytest.mark.parametrize("rule", ["hebb", "projection"])
@pytest.mark.parametrize(
    ("options", "by"), [({}, "unit"), ({"shuffle": True, "random_state": 0}, "unit"), ({"form": "saturating"}, "sweep")]
)
def test_recall_goes_downhill_and_mends_light_damage(rule, options, by):
    patterns = random_patterns(5, 100)
    memory = Hopfield(rule=rule, **options).fit(patterns)

    for probe in random_patterns(10, 100, seed=1):
        steps = memory.recall_steps(probe, by=by)
        assert np.diff(memory.energy(steps)).max() <= 1e-12
        assert memory.energy(steps[-1]) < memory.energy(probe)
        assert_array_equal(steps[-1], memory.recall(probe))
    assert_array_equal(memory.recall(patterns * np.where(np.arange(100) % 10, 1, -1)), patterns)


def test_a_shuffled_order_depends_on_the_seed_alone():
    patterns, probes = random_patterns(8, 40), random_patterns(30, 40, seed=1)
    first, again, other = (Hopfield(shuffle=True, random_state=seed).fit(patterns).recall(probes) for seed in (1, 1, 2))

    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize("count", [20, 39, 60])
def test_a_search_finds_that_projection_holds_what_hebbs_rule_cannot(count):
    patterns, rows = random_patterns(count, 40), np.arange(count)
    grid = {"hopfield__rule": ["hebb", "projection"]}

    search = GridSearchCV(make_pipeline(Binarizer(), Hopfield()), grid, cv=[(rows, rows)]).fit(patterns)

    hebb, projection = search.cv_results_["mean_test_score"]
    assert hebb < 0.5 < projection == 1


def test_projection_is_by_the_pseudoinverse_even_with_a_repeated_pattern():
    patterns = random_patterns(6, 20)[[0, 1, 2, 3, 4, 5, 0]]
    expected = np.linalg.pinv(patterns) @ patterns * (1 - np.eye(20))

    assert_allclose(Hopfield(rule="projection").fit(patterns).coef_, expected, atol=1e-12)


@pytest.mark.parametrize("form", ["discrete", "saturating"])
@pytest.mark.parametrize(("off", "on"), [(0, 1), (False, True), (0, 255), (0.1, 0.7)])
def test_answers_come_in_the_patterns_own_values(off, on, form):
    patterns, probe = np.where(PATTERNS > 0, on, off), np.where(PROBE > 0, on, off)

    assert_array_equal(Hopfield(form=form).fit(patterns).recall(probe), patterns[0])


def test_grey_cells_are_cut_at_the_threshold():
    memory = Hopfield(binarize=127).fit(127 + PATTERNS * np.arange(10, 90, 10))

    assert_array_equal(memory.recall(127 + 5 * PROBE) > 127, PATTERNS[0] > 0)


def test_a_recall_that_never_rests_says_so():
    with pytest.warns(ConvergenceWarning, match="not come to rest"):
        Hopfield.from_weights([[0, -1], [-1, 0]], form="saturating", max_iter=9).recall([1, 1])


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda memory: memory.fit([[0, 1, 2]]), "two values.*hold 3: 0.0, 1.0, 2.0. Set binarize"),
        (lambda memory: memory.fit([[1, np.nan]]), "NaN"),
        (lambda memory: memory.fit(np.ones((1, 20_000))), "20,000 cells"),
        (lambda memory: memory.recall(PROBE > 0), "0 in cell 1.*-1 or 1"),
        (lambda memory: memory.recall(PROBE[1:]), "7 cells, but the network has 8"),
        (lambda memory: memory.recall(PATTERNS[:, 1:]), "7 features"),
        (lambda memory: memory.recall([[1, 1], [1]]), "inhomogeneous"),
        (lambda memory: memory.recall_steps(PATTERNS), "one probe"),
        (lambda memory: memory.recall_steps(PROBE, by="cell"), "'sweep' or by 'unit'"),
        (lambda _: Hopfield().recall(PROBE), "not fitted"),
        (lambda _: Hopfield(rule="oja").fit(PATTERNS), "one of 'hebb', 'projection'"),
        (lambda _: Hopfield(form="saturating").fit(PATTERNS).recall(2 * PROBE), "from -1 to 1"),
        (lambda _: Hopfield.from_weights([[0, 1], [2, 0]]), r"symmetric, but \[0, 1\] is 1"),
        (lambda _: Hopfield.from_weights(np.eye(2), [1, 2, 3]), "a bias for each row"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_memory_whole(mistake, words):
    memory = Hopfield().fit(PATTERNS)

    with pytest.raises(NoronError, match=words):
        mistake(memory)

    assert_array_equal(memory.recall(PROBE), PATTERNS[0])
