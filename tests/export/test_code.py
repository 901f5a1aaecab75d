"""The Python file, the C header and the equations, each really run and held to ``predict``."""

import re
import subprocess

import numpy as np
import polars as pl
import pytest
from programs import CODE, FORMS, GCC, check_columns, check_table, needs_gcc, run, run_formula, run_python

import noron
from noron.export.code import program
from noron.kernels.layout import Transfer

pytestmark = pytest.mark.filterwarnings("ignore:Maximum iterations", "ignore::noron.DriftWarning")

X = np.random.default_rng(0).normal(2, 3, (60, 4))
LEVELS = X[:, :3] - X[:, 1:]
NAMES = ['a */ b /* "c" ??/', "back\\", "class", "Điểm", "điêm", '9 $x_1^{2}$ & #50% ~ """', "x\\\\y"]


@pytest.mark.parametrize("form", CODE)
def test_the_default_model_answers_and_notes_as_predict_does(form, committee, intake, tmp_path):
    found, expected = check_table(form, committee, intake, tmp_path)

    if form == "python":
        assert found == expected
    else:
        assert ["1" in flags for flags in found] == [note is not None for note in expected]


@pytest.mark.parametrize("form", FORMS)
def test_a_plain_network_matches(form, small, intake, tmp_path):
    check_table(form, small, intake, tmp_path, "-O2")


@pytest.mark.parametrize("form", FORMS)
def test_a_compact_model_matches(form, compact, intake, tmp_path):
    check_table(form, compact, intake, tmp_path)


@pytest.mark.parametrize("form", CODE)
def test_gaps_noise_and_per_cent_match(form, gapped, tmp_path):
    check_table(form, *gapped, tmp_path)


def test_a_formula_says_which_rows_it_does_not_cover(gapped, tmp_path):
    model, rows = gapped
    if len(model.networks) > 2:
        with pytest.raises(noron.NoronError, match="--compact"):
            noron.to_formula(model)
        return
    short, whole = noron.to_formula(model), rows.drop_nulls().filter(pl.col("town") != "Huế")
    assert 'do not hold for a row with a blank in: "x", "share", "day", "town".' in short
    check_columns(model, whole, run_formula(short, whole.to_dicts()))
    assert "do not hold" not in noron.to_formula(model, gaps=True)
    check_table("formula", model, rows, tmp_path)


@pytest.mark.parametrize("form", FORMS)
def test_a_trend_is_carried_on_alike(form, trending, tmp_path, monkeypatch):
    monkeypatch.setattr("noron.export.code.formula.MOST_WEIGHTS", 10**6)
    check_table(form, *trending, tmp_path)


@pytest.mark.parametrize("form", FORMS)
def test_microsofts_networks_match(form, microsoft, tmp_path, monkeypatch):
    monkeypatch.setattr("noron.export.code.formula.MOST_WEIGHTS", 10**6)
    check_table(form, *microsoft, tmp_path)


@pytest.fixture(scope="module")
def compact(training):
    return noron.train(training, "Cost", kinds={"id": "number", "zip code": "category"}, ignore="Kết quả", compact=True)


@pytest.fixture(scope="module")
def awkward():
    random = np.random.default_rng(0)
    frame = pl.DataFrame({name: random.normal(size=120).round(2) for name in NAMES[1:]})
    words = np.array(NAMES[:-1])[random.integers(0, 6, 120)]
    target = np.array(NAMES[:3])[np.digitize(frame["class"], [-0.5, 0.5])]
    frame = frame.with_columns(pl.Series(NAMES[0], words), pl.Series("Kết */ quả\\", target))
    return noron.train(frame, "Kết */ quả\\", hidden=2, epochs=5), frame.head(12).drop("Kết */ quả\\")


@pytest.mark.parametrize("form", FORMS)
def test_awkward_names_stay_text(form, awkward, tmp_path):
    check_table(form, *awkward, tmp_path)


def test_latex_escapes_names_and_keeps_its_braces_whole(awkward):
    latex = noron.to_formula(awkward[0], latex=True)

    assert r"9 \$x\_1\textasciicircum{}\{2\}\$ \& \#50\% \textasciitilde{}" in latex
    assert r"``{back\textbackslash{}}''" in latex
    rows = re.search(r"\\begin\{align\*\}(.*)\\end\{align\*\}", latex, re.S)[1].split("\\\\\n")
    assert all(row.count("{") == row.count("}") and row.count("&") == 1 for row in rows)


def test_the_python_file_reads_text_as_a_csv_gives_it(small, intake, tmp_path):
    frame = intake.slice(11, 6).with_columns(pl.all().cast(pl.String))
    frame = frame.with_columns(
        pl.Series(frame.columns[0], ["7,5", " 3.25 ", "N/A", "", "absent", "1e0"]),
        id=pl.Series(["12,345", "12,345.5", "2,000", "5000", " ", "1 500"]),
        col=pl.Series(["25/01/2023", "2023-02-29", "soon", " 2023-01-05T10:00Z ", "n/a", "5/3/2022"]),
    )

    found, expected = check_table("python", small, frame, tmp_path)

    assert found == expected


def test_the_python_file_names_a_missing_column(small, tmp_path):
    with pytest.raises(AssertionError, match="The row has no 'Điểm"):
        run_python(small, [{}], tmp_path)


@needs_gcc
def test_two_headers_share_a_program_and_allocate_nothing(small, tmp_path):
    for name in "first", "second":
        (tmp_path / f"{name}.h").write_text(noron.to_c(small, name=name), encoding="utf-8")
    use = "double use(const first_row *row) { return first_predict(row).cost_predicted; }"
    (tmp_path / "use.c").write_text(f'#include "first.h"\n#include "second.h"\n#include "first.h"\n{use}\n')

    subprocess.run([*GCC, "-Wvla", "-c", "use.c"], cwd=tmp_path, check=True)

    assert b"alloc" not in (tmp_path / "use.o").read_bytes()


def check_estimator(form, estimator, folder, inputs=X[:12]):
    rows = [{f"x{place}": cell for place, cell in enumerate(row)} for row in inputs.tolist()]
    predicted = estimator.predict(inputs).reshape(len(rows), -1).T
    names = ["predicted"] if len(predicted) == 1 else [f"predicted_{place}" for place in range(len(predicted))]
    expected = dict(zip(names, predicted, strict=True))
    if hasattr(estimator, "classes_"):
        chances = zip(estimator.classes_, estimator.predict_proba(inputs).T, strict=True)
        expected |= {f"probability_{label}": column for label, column in chances}

    found = run(form, estimator, rows, folder, expected)

    assert list(found) == list(expected)
    for name, column in expected.items():
        if isinstance(found[name][0], str):
            assert found[name] == [*map(str, column)]
        else:
            np.testing.assert_allclose(found[name], column, 1e-5, 1e-5)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("transfer", [transfer.name.lower() for transfer in Transfer])
def test_every_transfer_function_matches_the_kernels(form, transfer, tmp_path):
    regressor = noron.MLPRegressor(hidden_layer_sizes=(5,), max_iter=1, random_state=0).fit(X, LEVELS)
    if transfer not in ("softmax", "compet"):
        regressor.activation = transfer
        check_estimator(form, regressor, tmp_path)
    regressor.activation, regressor.out_activation_ = "tanh", transfer
    check_estimator(form, regressor, tmp_path)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("answers", "options"),
    [
        (np.array(NAMES)[LEVELS.argmax(axis=1)], {"scale_inputs": "whiten"}),
        (X[:, 0] > 2, {"scale_inputs": "range"}),
        ((LEVELS > 0).astype(int), {}),
        (LEVELS.argmax(axis=1) * 10, {"output_activation": "tansig"}),
    ],
)
def test_classifiers_match(form, answers, options, tmp_path):
    classifier = noron.MLPClassifier((6, 3), max_iter=5, random_state=0, **options).fit(X, answers)
    check_estimator(form, classifier, tmp_path)


@pytest.mark.parametrize("form", FORMS)
def test_scalings_are_folded_in_even_far_from_zero(form, tmp_path):
    inputs = X + np.array([1.7e9, 2020, 0, -5e4])
    regressor = noron.MLPRegressor(max_iter=3, scale_inputs="range", scale_targets="standard", random_state=0)
    check_estimator(form, regressor.fit(inputs, LEVELS[:, 0]), tmp_path, inputs[:12])


def test_mistakes_are_named(small, committee, monkeypatch):
    with pytest.raises(noron.NoronError, match=r"too large for the formula.*--compact"):
        noron.to_formula(committee)
    with pytest.raises(noron.NoronError, match="'my model' is not one"):
        noron.to_c(small, name="my model")
    monkeypatch.setattr(program, "MOST_WEIGHTS", 10)
    for export in noron.to_python, noron.to_c, noron.to_formula:
        with pytest.raises(ValueError, match="not fitted"):
            export(noron.MLPRegressor())
        with pytest.raises(noron.NoronError, match="Perceptron cannot"):
            export(noron.Perceptron())
        with pytest.raises(noron.NoronError, match="--compact"):
            export(committee)
