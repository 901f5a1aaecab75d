import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

from noron import MLPClassifier, MLPRegressor, NoronError

each_estimator = pytest.mark.parametrize("estimator", [MLPClassifier, MLPRegressor])
INPUTS, ANSWERS = np.arange(40.0).reshape(20, 2) / 40, np.arange(20) % 2

BAD_OPTIONS = {
    **{name: ["other", 3] for name in ("output_activation", "momentum_form", "init", "scale_inputs", "scale_targets")},
    **{name: ["other", -1] for name in ("goal", "min_weight_change", "min_gradient", "layer_rates", "class_weight")},
    **{name: ["other", 1.0] for name in ("initial_coefs", "initial_intercepts")},
    "hidden_layer_sizes": [0, (5, -1), (2.5,), "100", None],
    "activation": ["softmax", "ReLU", None],
    "solver": ["newton"],
    "alpha": [-1, np.nan, np.inf, "0.1"],
    "batch_size": [0, 1.5, "all"],
    "learning_rate": [0.01],
    "learning_rate_init": [0, np.nan],
    "power_t": [-1],
    "max_iter": [0, 1e3],
    "shuffle": ["no"],
    "random_state": ["seed", -1, 2**32, np.random.default_rng(0)],
    "tol": [-1],
    "verbose": [-1],
    "warm_start": [None],
    "momentum": [1.1],
    "nesterovs_momentum": [1],
    "early_stopping": ["yes"],
    "validation_fraction": [1],
    "beta_1": [1],
    "beta_2": [-0.1],
    "epsilon": [0],
    "n_iter_no_change": [0, 2.5],
    "max_fun": [0],
    "loss": ["huber"],
}


@each_estimator
def test_every_option_is_checked_and_the_message_names_it_and_its_value(estimator):
    for name in estimator().get_params():
        for value in BAD_OPTIONS[name]:
            with pytest.raises(NoronError, match=f"The '{name}' parameter of {estimator.__name__}") as caught:
                estimator(**{name: value}).fit(INPUTS, ANSWERS)
            assert f"Got {value!r} instead" in str(caught.value)


def spoiled(array, value, dtype=float):
    array = array.astype(dtype)
    array[3] = value
    return array


BAD_DATA = {
    "NaN input": ({"X": spoiled(INPUTS, np.nan)}, "NaN"),
    "infinite sparse input": ({"X": sparse.csr_array(spoiled(INPUTS, np.inf))}, "infinity"),
    "text input": ({"X": spoiled(INPUTS, "many", object)}, "many"),
    "flat inputs": ({"X": INPUTS[:, 0]}, "2D"),
    "no rows": ({"X": INPUTS[:0], "y": ANSWERS[:0]}, "0 sample"),
    "no columns": ({"X": INPUTS[:, :0]}, "0 feature"),
    "short target": ({"y": ANSWERS[1:]}, "inconsistent"),
    "NaN target": ({"y": spoiled(ANSWERS, np.nan)}, "NaN"),
    "None in the target": ({"y": spoiled(ANSWERS, None, object)}, "blank"),
    "infinite object in the target": ({"y": spoiled(ANSWERS, np.inf, object)}, "infinity|Unknown label type"),
    "no target": ({"y": None}, "requires y"),
    "short weights": ({"sample_weight": np.ones(19)}, r"\(19,\).* 20 samples"),
    "negative weight": ({"sample_weight": spoiled(ANSWERS, -1)}, "negative"),
    "NaN weight": ({"sample_weight": spoiled(ANSWERS, np.nan)}, "NaN"),
    "zero weights": ({"sample_weight": 0}, "non-zero"),
    "weights too small for float32": ({"X": np.float32(INPUTS), "sample_weight": 1e-60}, "non-zero"),
}


@each_estimator
@pytest.mark.parametrize("fault", BAD_DATA)
def test_bad_data_is_refused_and_the_earlier_fit_survives(fault, estimator):
    changes, message = BAD_DATA[fault]
    earlier = np.c_[INPUTS, INPUTS]
    model = estimator(max_iter=2).fit(earlier, np.arange(20) % 3 + 5)
    before = model.predict(earlier)

    with pytest.raises(NoronError, match=message):
        model.fit(**{"X": INPUTS, "y": ANSWERS} | changes)

    np.testing.assert_array_equal(model.predict(earlier), before)


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA])
@pytest.mark.parametrize("dtype", [object, "string"])
def test_a_blank_among_named_classes_is_refused(blank, dtype):
    with pytest.raises(NoronError, match=r"y has a blank.* row 3"):
        MLPClassifier().fit(INPUTS, pd.Series(spoiled(np.array(["no", "yes"])[ANSWERS], blank, object), dtype=dtype))


@each_estimator
@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (spoiled(INPUTS, np.nan), "NaN"),
        (spoiled(INPUTS, -np.inf), "infinity"),
        (INPUTS[:, :1], "expecting 2 features"),
        (INPUTS[0], "2D"),
        (INPUTS[:0], "0 sample"),
        (spoiled(INPUTS, -1e300), "too large for.*float32"),
        (sparse.csr_array(spoiled(INPUTS, 1e300)), "too large for.*float32"),
    ],
)
def test_bad_rows_get_no_prediction(inputs, message, estimator):
    model = estimator(max_iter=2).fit(np.float32(INPUTS), ANSWERS)
    with pytest.raises(NoronError, match=message):
        model.predict(inputs)


@each_estimator
def test_columns_in_another_order_are_refused(estimator):
    frame = pd.DataFrame(INPUTS, columns=["age", "mark"])
    with pytest.raises(NoronError, match="same order"):
        estimator(max_iter=2).fit(frame, ANSWERS).predict(frame[["mark", "age"]])


@each_estimator
def test_predicting_before_fitting_is_both_libraries_error(estimator):
    with pytest.raises(NotFittedError, match="Call 'fit' first") as caught:
        estimator().predict(INPUTS)
    assert isinstance(caught.value, NoronError)


@each_estimator
def test_early_stopping_needs_rows_and_weight_on_both_sides(estimator):
    model = estimator(early_stopping=True, random_state=0)
    with pytest.raises(NoronError, match="validation set is too small"):
        model.fit(INPUTS[:9], np.arange(9) % 3)
    for row in range(20):
        with pytest.raises(NoronError, match="weight of zero"):
            model.fit(INPUTS, ANSWERS, sample_weight=np.arange(20) == row)
    assert not hasattr(model, "coefs_")


@each_estimator
def test_a_batch_larger_than_the_data_is_clipped_with_a_warning(estimator):
    with pytest.warns(UserWarning, match="clipped"):
        clipped = estimator(batch_size=21, max_iter=2, n_iter_no_change=1, tol=9, random_state=0).fit(INPUTS, ANSWERS)
    assert clipped.loss_curve_ == clipped.set_params(batch_size=20).fit(INPUTS, ANSWERS).loss_curve_


def test_a_classifier_refuses_quantities():
    with pytest.raises(NoronError, match="Unknown label type"):
        MLPClassifier().fit(INPUTS, INPUTS[:, 0])


def test_a_regressor_does_not_take_the_word_nan_for_an_answer():
    with pytest.raises(NoronError, match="y contains NaN"):
        MLPRegressor().fit(INPUTS, spoiled(ANSWERS, "nan", str))


def test_the_poisson_loss_refuses_a_negative_count():
    with pytest.raises(NoronError, match="negative value -2"):
        MLPRegressor(loss="poisson").fit(INPUTS, spoiled(ANSWERS, -2))


def test_partial_fit_keeps_to_the_classes_it_was_first_told():
    model = MLPClassifier()
    with pytest.raises(NoronError, match="classes must be passed"):
        model.partial_fit(INPUTS, ANSWERS)
    with pytest.raises(NoronError, match="same classes"):
        model.partial_fit(INPUTS, ANSWERS, classes=[1, 2])
    model.partial_fit(INPUTS, ANSWERS, classes=[0, 1])
    with pytest.raises(NoronError, match="not the same as on the last call"):
        model.partial_fit(INPUTS, ANSWERS, classes=[0, 1, 2])
    with pytest.raises(NoronError, match="early_stopping"):
        model.set_params(early_stopping=True).partial_fit(INPUTS, ANSWERS)


def test_a_warm_start_needs_the_same_classes_inputs_and_outputs():
    classifier = MLPClassifier(warm_start=True, max_iter=2).fit(INPUTS, np.arange(20) % 3)
    regressor = MLPRegressor(warm_start=True, max_iter=2).fit(INPUTS, ANSWERS)
    with pytest.raises(NoronError, match="same classes"):
        classifier.fit(INPUTS, ANSWERS)
    with pytest.raises(NoronError, match="expecting 2 features"):
        regressor.fit(INPUTS[:, :1], ANSWERS)
    with pytest.raises(NoronError, match=r"shape \(20, 2\).*needs \(20, 1\)"):
        regressor.fit(INPUTS, INPUTS)


@pytest.mark.parametrize("stray", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(("rows", "columns"), [(1, 3), (250, 13), (250, 70)])
def test_a_number_that_is_not_finite_is_refused_wherever_it_lies(rows, columns, stray):
    X = np.random.default_rng(0).normal(size=(rows, columns)).astype(np.float32)
    model = MLPRegressor(activation="tanh", random_state=0).partial_fit(X, X[:, 0])
    answers, spoiled = model.predict(X), X.copy()
    spoiled[-1, -1] = stray

    with pytest.raises(NoronError, match=r"NaN|infinity"):
        model.predict(spoiled)
    np.testing.assert_array_equal(model.predict(X), answers)
