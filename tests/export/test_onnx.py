import numpy as np
import onnx
import polars as pl
import pytest
from engines import notes_of, run_onnx, score_onnx, worst_difference
from onnx.reference import ReferenceEvaluator

import noron
from noron.kernels.layout import Transfer

pytestmark = pytest.mark.filterwarnings("ignore:Maximum iterations")

X = np.random.default_rng(0).normal(2, 3, (60, 4))
LEVELS = X[:, :3] - X[:, 1:]
TRANSFERS = [transfer.name.lower() for transfer in Transfer]


@pytest.mark.parametrize("recipe", ["committee", "small"])
def test_a_table_model_answers_as_predict_does(request, recipe, intake, tmp_path):
    model = request.getfixturevalue(recipe)

    found = score_onnx(model, intake, tmp_path)

    assert worst_difference(model, intake, found) < 1e-5
    assert notes_of(found) == model.predict(intake)["noron_notes"].to_list()


@pytest.mark.filterwarnings("ignore::noron.DriftWarning")
def test_gaps_noise_and_per_cent_match(gapped, tmp_path):
    model, rows = gapped

    found = score_onnx(model, rows, tmp_path)

    assert worst_difference(model, rows, found) < 1e-5
    assert notes_of(found)[:18] == model.predict(rows)["noron_notes"].to_list()[:18]


def test_a_trend_is_carried_on_alike(trending, tmp_path):
    assert worst_difference(*trending, score_onnx(*trending, tmp_path)) < 1e-5


def test_microsofts_networks_match(microsoft, tmp_path):
    model, frame = microsoft
    assert worst_difference(model, frame, score_onnx(model, frame, tmp_path)) < 1e-5


def test_public_tables_match(public, tmp_path):
    model, frame = public
    assert worst_difference(model, frame, score_onnx(model, frame, tmp_path)) < 1e-5


@pytest.mark.parametrize("dates", [["2023-02-29", "soon", " 2023-01-05T10:00Z ", "n/a"], [""], []])
def test_dates_that_cannot_be_read_are_named_in_a_batch_of_any_size(small, intake, dates, tmp_path):
    frame = intake.slice(12, len(dates)).with_columns(col=pl.Series(dates, dtype=pl.String))

    found = score_onnx(small, frame, tmp_path)

    assert notes_of(found) == (small.predict(frame)["noron_notes"].to_list() if dates else [])
    assert not dates or worst_difference(small, frame, found) < 1e-5


def test_the_reference_evaluator_trims_text_as_onnxruntime_does(small, intake, tmp_path):
    places = ["Khá ", " Khá", "  Hà Nội   ", " ", "Khá  x", "Huế ", "Kha" + " " * 300]
    dates = ["2023-01-05 ", " 2023-01-05 10:00  ", "soon ", "", "n/a ", "2023-01-05", "2023-01-05T10:00Z "]
    frame = intake.slice(12, 7).with_columns(pl.Series(intake.columns[1], places), col=pl.Series(dates))
    expected = score_onnx(small, frame, tmp_path)
    numbers = {name: frame[name].cast(pl.Float64).to_numpy() for name in (frame.columns[0], "id")}
    feeds = {name: frame[name].cast(pl.String).fill_null("").to_numpy() for name in frame.columns} | numbers

    outputs = ReferenceEvaluator(str(tmp_path / "model.onnx")).run(None, feeds)

    found = {name: values.tolist() for name, values in zip(expected, outputs, strict=True)}
    assert worst_difference(small, frame, found) < 1e-5
    assert found["noron_notes"] == expected["noron_notes"]


def check(estimator, folder, inputs=X):
    noron.to_onnx(estimator, folder / "m.onnx")
    found = run_onnx(folder / "m.onnx", {"X": inputs})
    if hasattr(estimator, "classes_"):
        assert found["predicted"].tolist() == estimator.predict(inputs).tolist()
        np.testing.assert_allclose(found["probabilities"], estimator.predict_proba(inputs), atol=1e-5, strict=True)
    else:
        np.testing.assert_allclose(found["predicted"], estimator.predict(inputs), 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize("transfer", TRANSFERS)
def test_every_transfer_function_matches_the_kernels(transfer, tmp_path):
    """Those with no slope cannot be trained, so each is put on weights that were."""
    regressor = noron.MLPRegressor(hidden_layer_sizes=(5,), max_iter=1, random_state=0).fit(X, LEVELS)
    regressor.activation = "tanh" if transfer == "softmax" else transfer
    check(regressor, tmp_path)
    (tmp_path / "m.onnx").unlink()
    regressor.activation, regressor.out_activation_ = "tanh", transfer
    check(regressor, tmp_path)


@pytest.mark.parametrize(
    ("answers", "options"),
    [
        (np.array(["Giỏi", "Khá", "it's"])[LEVELS.argmax(axis=1)], {"scale_inputs": "whiten"}),
        (LEVELS[:, 0] > 0, {"scale_inputs": "standard"}),
        ((LEVELS > 0).astype(int), {}),
        (LEVELS.argmax(axis=1) * 10, {"output_activation": "tansig"}),
        (LEVELS[:, 0].clip(0, 0.001).round(3) * 1000 // 1, {"output_activation": "purelin"}),
    ],
)
def test_classifiers_match(answers, options, tmp_path):
    check(noron.MLPClassifier((6, 3), max_iter=5, random_state=0, **options).fit(X, answers), tmp_path)


def test_a_regressor_keeps_its_scalings_and_its_precision(tmp_path):
    inputs = X.astype(np.float32)
    regressor = noron.MLPRegressor(max_iter=3, scale_inputs="range", scale_targets="standard", random_state=0)
    check(regressor.fit(inputs, LEVELS[:, 0]), tmp_path, inputs)


def test_a_network_trained_in_float32_runs_in_it(tmp_path):
    inputs = X.astype(np.float32)
    check(noron.MLPClassifier(max_iter=3, random_state=0).fit(inputs, LEVELS.argmax(axis=1)), tmp_path, inputs)

    tensors = onnx.shape_inference.infer_shapes(onnx.load(tmp_path / "m.onnx")).graph.value_info

    types = {tensor.type.tensor_type.elem_type for tensor in tensors}
    assert onnx.TensorProto.FLOAT in types
    assert onnx.TensorProto.DOUBLE not in types


def test_mistakes_are_named(tmp_path):
    with pytest.raises(ValueError, match="not fitted"):
        noron.to_onnx(noron.MLPRegressor(), tmp_path / "m.onnx")
    with pytest.raises(noron.NoronError, match="Perceptron cannot"):
        noron.to_onnx(noron.Perceptron(), tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())
