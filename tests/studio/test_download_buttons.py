"""Every download button, pressed in a studio that the command serves.

NORON_PYTHON names another Python to serve it. `.ci/check-installs` names one that has noron and no extras.
"""

import io
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import httpx
import onnx
import openpyxl
import polars as pl
import pytest
from printed_tables import MARKS, ruled

import noron
from noron.tables.school_sheet import make_rows
from synthetic_pages import STROKES

ROWS = make_rows(40, seed=0)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """It asks for the browser so as not to start in vain."""
    command = [os.environ.get("NORON_PYTHON", sys.executable), "-m", "noron", "studio", "--no-browser", "--port", "0"]
    folder = tmp_path_factory.mktemp("served")
    with subprocess.Popen([*command, "--folder", "Tài liệu"], cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            with httpx.Client(base_url=f"{address}api/", timeout=120, trust_env=False) as api:
                yield SimpleNamespace(address=address, api=api)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def table(api):
    return api.post("uploads", params={"name": "lớp 10.csv"}, content=pl.DataFrame(ROWS).write_csv()).json()["id"]


@pytest.fixture(scope="module")
def model(api, finish, table):
    settings = {"target": "Result", "hidden": [3], "epochs": 20}  # Few enough weights for equations.
    return finish(api.post(f"tables/sheets/{table}/train", json=settings))["result"]["id"]


@pytest.fixture
def save(page, tmp_path):
    """Press a button, and return its file."""

    def saved(name):
        with page.expect_download() as saving:
            page.get_by_role("button", name=name, exact=True).click()
        saving.value.save_as(path := tmp_path / saving.value.suggested_filename)
        return path

    return saved


def test_no_other_view_offers_a_download():
    static = Path(noron.__file__).parent / "studio/static"
    offering = [path for path in static.rglob("*.js") if "shell/downloads.js" in path.read_text("utf-8")]
    assert {f"{path.parent.name}/{path.stem}" for path in offering} == {
        *("tables/downloads", "tables/predictions", "explain/map"),
        *("query/results", "query/scripts", "digits/marks", "digits/kept"),
    }


def test_a_model_in_each_form(page, model, save):
    page.goto(f"#/tables/model?id={model}")
    page.get_by_role("radio", name="Download").check()
    expected = noron.load(save("Download the model")).predict(pl.DataFrame(ROWS))["Result_predicted"].to_list()

    exec(save("Download Python").read_text("utf-8"), module := {})
    assert [module["predict"](row)["Result_predicted"] for row in ROWS] == expected
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE new_rows ({', '.join(f'[{name}]' for name in ROWS[0])})")
        database.executemany(f"INSERT INTO new_rows VALUES ({','.join('?' * 10)})", [[*row.values()] for row in ROWS])
        assert [row[10] for row in database.execute(save("Download SQL").read_text("utf-8"))] == expected
    assert "Result_predicted" in [output.name for output in onnx.load(save("Download ONNX")).graph.output]
    assert any("Result_predicted" in row for row in openpyxl.load_workbook(save("Download the workbook")).active.values)
    assert "It learned from 40 rows" in save("Download the report").read_text("utf-8")
    assert "Absences" in save("Download the equations").read_text("utf-8")
    assert "noron_predict" in save("Download C").read_text("utf-8")
    assert page.locator(".tables-offer button").count() == 8


@pytest.mark.parametrize(("button", "ending"), [("Download as CSV", "csv"), ("Download for Excel", "xlsx")])
def test_predictions(page, model, table, save, button, ending):
    page.goto(f"#/tables/predictions?model={model}&table={table}")
    path = save(button)
    assert path.name == f"lớp 10-predictions.{ending}"
    assert noron.read_table(path).typed_cells()["Result_predicted"].count() == len(ROWS)


def test_the_groups_of_a_map(page, table, save):
    page.goto(f"#/tables/table?id={table}&tab=map")
    page.get_by_role("button", name="Draw the map").click()
    assert noron.read_table(save("Download all for Excel")).typed_cells()["noron_group"].count() == len(ROWS)


def test_a_script_and_its_result(page, save):
    page.goto("#/query")
    page.get_by_role("button", name="Run").click()
    assert noron.read_table(save("Download as Excel")).typed_cells()["Risk"].count() == 120
    assert save("Save as a file").read_text("utf-8") == page.get_by_label("DMX script").input_value()


def test_a_mark_sheet(page, save):
    ruled(MARKS).save(photo := io.BytesIO(), "PNG")
    page.goto("#/digits/marks")
    page.set_input_files("[type=file]", {"name": "điểm.png", "mimeType": "image/png", "buffer": photo.getvalue()})
    for button in "Download for Excel", "Download CSV":
        codes = noron.read_table(save(button), header_row=1).typed_cells()[:, 0]
        assert [str(code) for code in codes] == [row[0] for row in MARKS[1:]]


def test_a_recogniser(page, api, finish, save):
    for digit in 4, 7:
        api.post("digits/samples", json={"label": str(digit), "strokes": STROKES[digit]}).raise_for_status()
    assert finish(api.post("digits/train", json={"kind": "classic"}))["status"] == "done"
    page.goto("#/digits/teach")
    assert noron.read_digits(STROKES[4], model=save("Download Classic 1")).text == "4"
