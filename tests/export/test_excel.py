"""Workbooks are filled in with openpyxl, recalculated by LibreOffice, and held to ``predict``."""

import io
import shutil
import subprocess
from datetime import date, datetime

import numpy as np
import openpyxl
import polars as pl
import pytest

import noron
from noron.messages import speaking
from noron.models.wording import result_headings

pytestmark = pytest.mark.filterwarnings("ignore::noron.DriftWarning", "ignore:.*converge")

LABELS = [
    "a*",
    "ab",
    "a?",
    "~a",
    "a.",
    "=1+1",
    "007",
    "1-2",
    'say "hi"',
    "O'Brien",
    "Hà Nội",
    "SORT(x)",
    "<r>x</r>",
    ">5",
]
TYPED = [*LABELS, "A*", " hà\xa0 NỘI ", "o’brien", 7, "7,0", "*", "a~*", "ac", 2, "N/A", None, "AB."]
MARKS = ["7,5", " 7.5 ", "abc", "1-2", "n/a", None, "-3", 400, "1.2.3", "12:30", "8%"]
DAYS = ["2022-03-04", "25/03/2022", "2022-02-30", "soon", None, "2022-03-04 10:30"]


def filled(model, rows, path):
    noron.to_excel(model, path, rows=len(rows) + 2)
    book = openpyxl.load_workbook(path)
    sheet = book.worksheets[0]
    for heading in sheet[1]:
        for place, row in enumerate(rows, 2):
            if heading.value in row:
                cell = sheet.cell(place, heading.column, row[heading.value])
                if isinstance(cell.value, str):
                    cell.data_type = "s"
    book.save(path)


def read_back(path):
    names, *rows = (
        openpyxl.load_workbook(io.BytesIO((path).read_bytes()), data_only=True, read_only=True).worksheets[0].values
    )
    return [dict(zip(names, row, strict=False)) for row in rows]


def predictions(model, frame):
    return model.predict(frame).drop(frame.columns, strict=False).to_dicts()


@pytest.fixture(scope="module")
def labelled():
    random = np.random.default_rng(0)
    label, mark, day = random.integers(0, len(LABELS), 300), random.uniform(0, 10, 300), random.integers(0, 300, 300)
    frame = pl.DataFrame({"=label": [LABELS[each] for each in label], "mark": mark.round(1)})
    frame = frame.with_columns(day=np.datetime64("2022-01-01") + day, y=label + mark + day / 50)
    return noron.train(frame, "y", hidden=3, epochs=20, time="none", group="none")


def growing_cases():
    """Synthetic sales with a trend and no blanks, so that a blank calls on the surrogate, and ordered classes."""
    at, random = np.arange(140), np.random.default_rng(0)
    price = random.normal(size=140).round(2)
    sales = (100 + 2 * at) * (1 + 0.15 * price) + random.normal(0, 3, 140)
    frame = pl.DataFrame({"Year": 1880 + at, "Price": price, "Sales": sales})
    rows = frame[116::3].drop("Sales").with_columns(pl.col("Price").replace(price[119], None))
    yield "trend", (noron.train(frame[:120], "Sales", hidden=3), rows)
    grades = frame.select("Price", grade=np.array(["low", "mid", "top"])[np.digitize(price + at % 3 / 2, [0, 1])])
    yield "ordered", (noron.train(grades, "grade", order=["low", "mid", "top"], compact=True), grades[:8, ["Price"]])


def estimator_cases():
    random = np.random.default_rng(0)
    X = random.normal(5, 3, (80, 3))
    rows = [dict(zip(("x0", "x1", "x2"), row, strict=True)) for row in X[:5].tolist()]
    regressor = noron.MLPRegressor(hidden_layer_sizes=(4, 3), activation="tanh", max_iter=20, random_state=0).fit(
        X, X[:, :2] * 3
    )
    expected = [{"predicted_0": a, "predicted_1": b} for a, b in regressor.predict(X[:5]).tolist()]
    refused = {"predicted_0": None, "predicted_1": None, "noron_notes": "x1: 'two' is not a number; x2 needs a number"}
    yield "regressor", regressor, [*rows, {"x0": 1, "x1": "two"}], [*expected, refused]
    for name, labels in ("binary", ["=a", "b"]), ("classes", [3, 5, 8]):
        model = noron.MLPClassifier((4,), max_iter=20, random_state=0).fit(X, np.resize(labels, 80))
        chances = {f"probability_{each}": model.predict_proba(X[:5])[:, at] for at, each in enumerate(labels)}
        yield name, model, rows, pl.DataFrame({"predicted": model.predict(X[:5]), **chances}).to_dicts()


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory, small, committee, microsoft, intake, labelled):
    """For each case, the rows that LibreOffice gives, and those expected."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    folder, intake = tmp_path_factory.mktemp("workbooks"), intake[:-1]
    tables = {"small": (small, intake), "committee": (committee, intake[:12]), "microsoft": microsoft}
    tables |= dict(growing_cases())
    cases = [(name, model, rows.to_dicts(), predictions(model, rows)) for name, (model, rows) in tables.items()]
    typed = [
        {"=label": label, "mark": MARKS[at % len(MARKS)], "day": DAYS[at % len(DAYS)]} for at, label in enumerate(TYPED)
    ]
    as_text = pl.DataFrame([{name: None if x is None else str(x) for name, x in row.items()} for row in typed])
    cases += [("typed", labelled, typed, predictions(labelled, as_text)), *estimator_cases()]
    for name, model, rows, _ in cases:
        filled(model, rows, folder / f"{name}.xlsx")
    with speaking("vi"):
        filled(labelled, typed, folder / "vietnamese.xlsx")
        words = {str(each): each.worded() for each in result_headings(labelled.description.targets)}
        worded = [{words[name]: cell for name, cell in row.items()} for row in predictions(labelled, as_text)]
        cases.append(("vietnamese", labelled, typed, worded))
    book = openpyxl.load_workbook(folder / "binary.xlsx")
    book.worksheets[0]["B1"] = "x2"
    book.save(folder / "moved.xlsx")
    moved = {"predicted": None, "noron_notes": "Column B must be x1, but its heading has changed"}
    cases.append(("moved", None, None, [moved] * 5))
    command = [
        "soffice",
        f"-env:UserInstallation={(folder / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "xlsx",
    ]
    subprocess.run([*command, "--outdir", folder / "out", *folder.glob("*.xlsx")], check=True, capture_output=True)
    return {name: (read_back(folder / "out" / f"{name}.xlsx"), expected) for name, _, _, expected in cases}


@pytest.mark.parametrize(
    "case",
    [
        "small",
        "committee",
        "microsoft",
        "trend",
        "ordered",
        "typed",
        "vietnamese",
        "regressor",
        "binary",
        "classes",
        "moved",
    ],
)
def test_the_formulas_give_what_predict_gives(recalculated, case):
    found, expected = recalculated[case]
    for place, (row, wanted) in enumerate(zip(found, expected, strict=False)):
        for name, value in wanted.items():
            got = row[name]
            if isinstance(value, float):
                size = max(abs(each[name] or 0) for each in expected)
                assert got == pytest.approx(value, abs=1e-5 * max(size, 1)), (place, name)
            elif isinstance(value, date):
                assert abs(got - datetime.fromisoformat(str(value))).total_seconds() <= 86_400 * 0.01, (place, name)
            elif name == "noron_notes" and case in ("small", "committee", "microsoft"):
                # Stored numbers and times are quoted as the sheet holds them, so only the columns are compared.
                assert [each.split(":")[0] for each in (got or "").split("; ")] == [
                    each.split(":")[0] for each in (value or "").split("; ")
                ], place
            else:
                assert (None if got == "" else got) == value, (place, name)
    assert len(found) > len(expected)
    assert not any(found[len(expected)].values())


def test_labels_and_names_stay_text_and_fill_the_list(labelled, tmp_path):
    noron.to_excel(labelled, tmp_path / "a.xlsx", rows=3)
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    front = book.worksheets[0]
    assert (front["A1"].value, front["A1"].data_type) == ("=label", "s")
    (choices,) = front.data_validations.dataValidation
    sheet, area = choices.formula1.split("!")
    assert {(cell.value, cell.data_type) for (cell,) in book[sheet][area]} == {(label, "s") for label in LABELS}
    assert not [cell for row in book[sheet] for cell in row if cell.data_type == "f"]


def test_a_model_too_large_is_refused_naming_compact(tmp_path):
    model = noron.MLPRegressor()
    model.coefs_, model.intercepts_ = [np.zeros((1100, 1000)), np.zeros((1000, 1))], [np.zeros(1000), np.zeros(1)]
    with pytest.raises(noron.NoronError, match=r"1,102,001 weights.*--compact"):
        noron.to_excel(model, tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "rows", "words"), [("a.xls", 5, r"end in \.xlsx"), ("a.xlsx", 0, "not 0"), ("a.xlsx", 10**7, "--compact")]
)
def test_bad_requests_are_refused(labelled, tmp_path, name, rows, words):
    with pytest.raises(noron.NoronError, match=words):
        noron.to_excel(labelled, tmp_path / name, rows=rows)
