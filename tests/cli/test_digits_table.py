import json

import polars as pl
import pytest
from printed_tables import MARKS, ruled


@pytest.fixture(autouse=True)
def photos(folder):
    (folder / "photos").mkdir()
    ruled(MARKS[:3]).save(folder / "photos/p9.png")
    ruled([MARKS[0], *MARKS[3:]]).save(folder / "photos/p10.png")


def test_json_has_a_line_an_image_and_a_bad_one_does_not_stop_the_rest(run):
    status, out, err = run("digits table photos/p9.png old.csv photos/p10.png --json --no-ocr")
    first, second = map(json.loads, out.splitlines())
    assert (status, first["file"], second["file"]) == (1, "photos/p9.png", "photos/p10.png")
    assert {"row", "column", "box", "sure", "text"} <= first["cells"][0].keys()
    assert [cell["text"] for cell in first["cells"] if cell["row"] == 2] == ["20583", None, "9.0", ""]
    assert "Error: 'old.csv' is not an image" in err


def test_a_folder_is_printed_as_one_table(run):
    status, out, _ = run("digits table photos --no-ocr")
    assert status == 0
    assert [line.split()[0].rstrip("?") for line in out.splitlines()] == ["column_1", *(row[0] for row in MARKS[1:])]


def test_marks_are_put_beside_the_class_list(run, folder):
    (folder / "class.csv").write_text("Id,Name\n" + "".join(f"{key},{name}\n" for key, name, *_ in MARKS[:0:-1]))
    assert run("digits table photos --list class.csv -o marks.csv --no-ocr").status == 0
    table = pl.read_csv(folder / "marks.csv", infer_schema=False)
    assert table.select("Name", "column_3").rows() == [(name, oral) for _, name, oral, _ in MARKS[:0:-1]]
    assert run("digits table photos -o marks.csv").status == 1
    assert run("digits table photos --list class.csv -o class.csv --force").status == 1
