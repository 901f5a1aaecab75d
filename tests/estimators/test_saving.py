import copy
import subprocess
import sys
from datetime import date

import msgspec
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

import noron
from noron import FileError, NoronError, storage

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(90, 3)), columns=["Toán", "b", "c"])
NUMBERS = np.digitize(X["Toán"] + 0.3 * X["b"], [-0.5, 0.5])
WORDS = np.array(["Yếu", "Khá", "Giỏi"], object)[NUMBERS]
QUANTITY = (X["Toán"] * X["b"]).to_numpy()
SIGNS = np.sign(X.to_numpy()[:, [0, 1, 2, 0, 1, 2]])
SMALL = {"hidden_layer_sizes": (5, 3), "max_iter": 8, "random_state": 0}

CASES = {
    "adam": (noron.MLPClassifier(**SMALL, class_weight={"Yếu": 2}, scale_inputs="whiten"), X, WORDS),
    "labels": (noron.MLPClassifier(**SMALL), X.to_numpy(np.float32), (X > 0).to_numpy(int)),
    "sparse labels": (noron.MLPClassifier(**SMALL), X, sparse.csr_array((X > 0).to_numpy(int))),
    "early": (noron.MLPClassifier(**SMALL, early_stopping=True, n_iter_no_change=np.inf), X, NUMBERS),
    "sgd": (noron.MLPRegressor(**SMALL, solver="sgd", learning_rate="invscaling", scale_targets="range"), X, QUANTITY),
    "bayes": (noron.MLPRegressor(hidden_layer_sizes=np.array([3]), solver="bayes", max_iter=4, random_state=1), X, X),
    "generator": (noron.MLPRegressor(**SMALL | {"random_state": np.random.RandomState(3)}), X, QUANTITY),
    "perceptron": (noron.Perceptron(max_iter=5, power_t=0.5, variant="sign"), X, WORDS),
    "adaline": (noron.Adaline(coding="binary", max_iter=5), X, NUMBERS),
    "kohonen": (noron.Kohonen((3, 4), topology="hexagonal", n_clusters=2, random_state=0), X, None),
    "hopfield": (noron.Hopfield(shuffle=True), SIGNS[:3], None),
    "table classifier": (noron.TableClassifier(kinds={"c": "number"}), X.assign(d=WORDS[::-1]), WORDS),
    "table regressor": (noron.TableRegressor(), X.to_numpy(), QUANTITY),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    estimator, inputs, y = CASES[request.param]
    return estimator.fit(inputs, y), inputs, y


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.noron"


def answers(estimator, inputs):
    methods = ["predict", "predict_proba", "decision_function", "transform"]
    found = [getattr(estimator, name)(inputs) for name in methods if hasattr(estimator, name)]
    return [each.toarray() if sparse.issparse(each) else each for each in found]


def assert_same(first, second):
    assert type(first) is type(second)
    if isinstance(first, np.ndarray):
        np.testing.assert_array_equal(first, second, strict=True)
    elif isinstance(first, list | tuple):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    elif isinstance(first, dict):
        assert_same(sorted(first.items()), sorted(second.items()))
    elif isinstance(first, np.random.RandomState):
        assert_same(first.get_state(), second.get_state())
    elif isinstance(first, noron.TableModel):
        assert repr(first) == repr(second)
    elif hasattr(first, "__dataclass_fields__"):
        assert_same(vars(first), vars(second))
    else:
        assert first == second


def fitted(estimator):
    return {name: value for name, value in vars(estimator).items() if name.endswith("_")}


def test_a_loaded_estimator_is_the_one_that_was_saved(case, path):
    estimator, inputs, _ = case
    estimator.save(path)

    loaded = noron.load(path)

    assert type(loaded) is type(estimator)
    assert_same(loaded.get_params(), estimator.get_params())
    assert_same(fitted(loaded), fitted(estimator))
    assert_same(answers(loaded, inputs), answers(estimator, inputs))


@pytest.mark.parametrize("way", ["partial_fit", "warm_start"])
@pytest.mark.parametrize("name", [name for name, (estimator, *_) in CASES.items() if hasattr(estimator, "warm_start")])
def test_training_goes_on_as_if_it_had_not_been_saved(name, way, path):
    estimator, inputs, y = copy.deepcopy(CASES[name])
    estimator.fit(inputs, y).save(path)
    loaded = noron.load(path)

    for each in estimator, loaded:
        if way == "partial_fit" and name not in ("early", "bayes"):
            each.partial_fit(inputs, y)
        else:
            each.set_params(warm_start=True).fit(inputs, y)

    assert_same(fitted(loaded), fitted(estimator))


@pytest.mark.parametrize(
    "classes",
    [
        np.array([False, True]),
        np.array([-3, 7], np.int8),
        np.array([1.0, 2.0], np.float32),
        np.array([1, 2**63 + 1], np.uint64),
        np.array(["", "Đạt"]),
        np.array(["1", "nan"], object),
        np.array([date(2024, 1, 1), date(2025, 1, 1)], "datetime64[D]"),
    ],
    ids=lambda classes: str(classes.dtype),
)
@pytest.mark.parametrize("kind", [noron.Perceptron, noron.MLPClassifier])
def test_classes_keep_their_type(kind, classes, path):
    (estimator := kind(max_iter=2).fit(X, classes[NUMBERS % 2])).save(path)

    assert_same(noron.load(path).classes_, estimator.classes_)
    assert_same(noron.load(path).predict(X), estimator.predict(X))


def test_weights_that_were_set_by_hand_are_saved(path):
    network = noron.MLPRegressor(activation="identity")
    network.coefs_, network.intercepts_ = [np.array([[2.0]]), np.array([[3.0]])], [np.ones(1), np.zeros(1)]
    network.save(path)
    noron.Hopfield.from_weights([[0, 1], [1, 0]]).save(path.with_stem("memory"))

    assert noron.load(path).predict([[1.0]]).tolist() == [9]
    assert noron.load(path.with_stem("memory")).recall([-1, 1]).tolist() == [1, 1]


def test_a_file_whose_arrays_do_not_fit_is_refused_or_answers_as_before(case, path):
    estimator, inputs, _ = case
    estimator.save(path)
    saved, arrays = storage.load(path, "estimator", dict, lambda *parts: parts)

    def arrays_in(node):
        if isinstance(node, dict) and "name" in node and "shape" in node:
            yield node
        for each in node.values() if isinstance(node, dict) else node if isinstance(node, list) else []:
            yield from arrays_in(each)

    refused = 0
    for node in [*arrays_in(saved["state"])][:20]:
        shape, name = node["shape"], node["name"]
        node["shape"] = [shape[0] - 1, *shape[1:]]
        storage.save(path, "estimator", saved, arrays | {name: arrays[name][len(arrays[name]) // shape[0] :]})
        node["shape"] = shape
        try:
            assert_same(answers(noron.load(path), inputs), answers(estimator, inputs))
        except FileError:
            refused += 1
    assert refused > 1


@pytest.mark.parametrize(
    "change",
    [
        lambda saved: saved.update(estimator="Popen"),
        lambda saved: saved["parameters"].update(max_iter=-1),
        lambda saved: saved["parameters"].update(unknown=1),
        lambda saved: saved["state"].update(predict=1),
        lambda saved: saved["state"].update(n_features_in_=4),
        lambda saved: saved["state"].update(coef_={"eval": "1"}),
        lambda saved: saved["state"].pop("_code"),
    ],
)
def test_a_file_that_describes_no_estimator_is_refused(change, path):
    noron.Perceptron(max_iter=2).fit(X, WORDS).save(path)
    saved, arrays = storage.load(path, "estimator", dict, lambda *parts: parts)
    change(saved)
    storage.save(path, "estimator", msgspec.Raw(msgspec.json.encode(saved)), arrays)

    with pytest.raises(FileError, match="damaged"):
        noron.load(path)


def test_what_cannot_be_saved_is_refused(path):
    class Mine(noron.Adaline):
        pass

    with pytest.raises(NotFittedError):
        noron.Kohonen().save(path)
    with pytest.raises(NoronError, match="class of your own"):
        Mine(max_iter=2).fit(X, WORDS).save(path)
    path.write_text("a,b\n")
    with pytest.raises(FileError, match="exists"):
        noron.Adaline(max_iter=2).fit(X, WORDS).save(path)


def test_a_command_says_that_it_cannot_use_an_estimator(path):
    noron.Adaline(max_iter=2).fit(X, WORDS).save(path)

    run = subprocess.run([sys.executable, "-m", "noron", "explain", path], capture_output=True, text=True, check=False)

    assert (run.returncode, "holds a scikit-learn estimator" in run.stderr) == (1, True)


def test_opening_a_table_model_loads_no_scikit_learn(path):
    noron.train(X, "b", hidden=[2], epochs=2).save(path)
    script = "import sys, noron; noron.load(sys.argv[1]); print('sklearn' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "False\n"
