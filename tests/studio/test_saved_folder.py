"""A studio folder that the first release saved still opens, with everything that was in it."""

import json
import shutil
from pathlib import Path

import pytest

SAVED = Path(__file__).parents[1] / "fixtures" / "studio-1"
ANSWERS = json.loads((SAVED / "answers.json").read_bytes())


@pytest.fixture(scope="module")
def old(serve, tmp_path_factory):
    with serve(shutil.copytree(SAVED / "folder", tmp_path_factory.mktemp("saved") / "folder")) as server:
        yield server.api


def got(api, path):
    return api.get(path).raise_for_status().json()


def test_its_tables_are_read_as_was_chosen(old):
    sheet = got(old, f"tables/sheets/{ANSWERS['learned_from']}")

    assert {upload["name"] for upload in got(old, "uploads")} == {"last-year.csv", "next-term.csv"}
    assert (sheet["rows"], sheet["reading"]) == (60, ANSWERS["reading"])


def test_its_model_keeps_its_name_its_table_and_its_predictions(old):
    path = f"tables/models/{ANSWERS['model']}"
    page = got(old, f"{path}/predictions/{ANSWERS['to_predict']}/rows")
    names = [column["name"] for column in page["columns"]]
    by_id = sorted(page["rows"], key=lambda row: row[names.index("Student ID")])
    rows = [{name: row[names.index(name)] for name in ANSWERS["predictions"][0]} for row in by_id]

    assert [card["name"] for card in got(old, "tables/models")] == ["Kết quả năm trước"]
    assert got(old, path)["table"]["id"] == ANSWERS["learned_from"]
    assert rows == [pytest.approx(row, abs=1e-4) for row in ANSWERS["predictions"]]


def test_its_mining_model_answers(old, finish):
    job = finish(old.post("query/runs", json={"script": ANSWERS["query"]}), old)

    assert got(old, f"query/runs/{job['id']}/0")["rows"] == [
        pytest.approx(row, abs=1e-4) for row in ANSWERS["query_rows"]
    ]


def test_its_recogniser_reads_the_drawings_that_it_learned_from(old):
    samples, chosen = got(old, "digits/teaching")["samples"], {"model": ANSWERS["recogniser"]}
    read = [old.post("digits/strokes", params=chosen, json={"strokes": each["strokes"]}).json() for each in samples]

    assert [each["id"] for each in got(old, "digits/models")] == [ANSWERS["recogniser"]]
    assert [each["text"] for each in read] == [each["label"] for each in samples] == list("171717")
