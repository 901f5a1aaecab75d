import io
import threading

import openpyxl
import polars as pl
import pytest
from printed_tables import MARKS, form_of, ruled

from noron.studio.routes import digits_marks

FIRST = [["Id", "Name", None], ["007", None, "7?"], ["012?", None, "8"], ["120", None, "1?"], ["121", None, "9"]]
SECOND = [["Id", "Name", None], ["200", None, "5?"], ["201", None, "6"]]
FORMS = {b"first": FIRST, b"second": SECOND, b"narrow": [["1", "2"], ["3", "4"]]}


@pytest.fixture
def own(serve, tmp_path):
    with serve(tmp_path) as server:
        yield server


@pytest.fixture
def known(monkeypatch):
    """Have files read as known forms, so that their unsure cells do not depend on the network."""
    monkeypatch.setattr(digits_marks, "read_file", lambda content, *_: form_of(FORMS[content]))


@pytest.fixture
def drop(own, finish):
    return lambda name, content: finish(own.api.post("digits/marks", params={"name": name}, content=content), own.api)


def values(workbook):
    return [[*map(list, sheet.values)] for sheet in openpyxl.load_workbook(workbook)]


def test_a_pdfs_pages_are_stacked_once_and_named_in_the_pages_language(own, drop, monkeypatch):
    monkeypatch.setattr(digits_marks, "uses_ocr", lambda asked: False)
    ruled(MARKS).save(file := io.BytesIO(), "PDF", save_all=True, append_images=[ruled(MARKS)])

    assert drop("lớp.pdf", file.getvalue())["status"] == "done"
    assert "same picture as lớp.pdf" in drop("copy.pdf", file.getvalue())["failure"]["error"]
    assert "not an image" in drop("notes.jpg", b"words")["failure"]["error"]
    ((_, *rows),) = own.api.get("digits/marks", headers={"Accept-Language": "vi"}).json()["sheets"]
    assert [row[0]["text"] for row in rows] == [row[0] for row in MARKS[1:]] * 2
    assert rows[-1][-1]["text"] == "lớp.pdf, trang 2"


def test_corrections_stay_with_their_cells_when_another_photo_goes(own, known, drop, download):
    drop("b.jpg", b"second")
    drop("a.jpg", b"first")
    marks = own.api.get("digits/marks").json()
    (gone, kept), (rows,) = (file["id"] for file in marks["files"]), marks["sheets"]
    typed = {(3, 1): "=A1", (3, 2): " 7,5 ", (4, 0): "013", (6, 2): "", (1, 2): "4"}
    body = {"files": [kept], "typed": {rows[row][column]["key"]: text for (row, column), text in typed.items()}}
    own.api.delete(f"digits/marks/{gone}")

    assert values(io.BytesIO(download("digits/marks/download", own.api, json=body))) == [
        [["Id", "Name", "column_3"], ["007", "=A1", 7.5], ["013", None, 8], ["120", None, "1?"], ["121", None, None]]
    ]
    csv = download("digits/marks/download?to=csv", own.api, json=body)
    assert pl.read_csv(csv)["column_3"].to_list() == ["7.5", "8", "1?", None]
    assert own.api.post("digits/marks/table", json={"files": [gone]}).status_code == 404


def test_unlike_tables_get_a_sheet_each_and_no_csv(own, known, drop):
    drop("a.jpg", b"first")
    drop("b.jpg", b"narrow")
    body = {"files": [file["id"] for file in own.api.get("digits/marks").json()["files"]]}

    assert "Download them for Excel" in own.api.post("digits/marks/download?to=csv", json=body).json()["error"]
    sent = own.api.post("digits/marks/table", json=body).json()
    assert [len(sheet[0]) for sheet in values(next((own.studio.folder / "uploads" / sent["id"]).iterdir()))] == [3, 2]


def test_a_reading_is_found_again_after_a_reload(page, own, known):
    from playwright.sync_api import expect

    release = threading.Event()
    own.studio.jobs.start("marks", lambda job: release.wait(), name="slow.pdf")
    try:
        own.api.post("digits/marks?name=a.jpg", content=b"first")
        page.goto(f"{own.address}#/digits/marks")
        expect(page.get_by_role("progressbar")).to_be_visible()
    finally:
        release.set()

    expect(page.get_by_text("3 unsure cells to check")).to_be_visible()


def test_unsure_cells_are_corrected_from_the_keyboard(page, own, known):
    from playwright.sync_api import expect

    page.goto(f"{own.address}#/digits/marks")
    photos = [
        {"name": f"{name}.jpg", "mimeType": "image/jpeg", "buffer": name.encode()} for name in ("first", "second")
    ]
    page.set_input_files("[type=file]", photos)
    expect(page.get_by_label("Row 2, column 1")).to_be_focused()
    expect(page.locator("img + .unsure")).to_have_count(4)
    page.keyboard.type("\n7,5\n99")
    page.keyboard.press("Escape")
    expect(page.get_by_text("2 unsure cells to check")).to_be_visible()
    page.keyboard.type("10\n\n")
    expect(page.get_by_role("button", name="Download for Excel")).to_be_focused()
    page.get_by_label("Name of column 3").fill("Điểm")
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download for Excel").click()

    (rows,) = values(io.BytesIO(download.value.path().read_bytes()))
    assert [row[2] for row in rows] == ["Điểm", 7.5, 8, 10, 9, 5, 6]
    assert (rows[2][0], download.value.suggested_filename) == ("012", "first.xlsx")
    page.refusals = True  # So few rows are not enough to train on.
    page.get_by_role("button", name="Send to Tables").click()
    expect(page.get_by_role("heading", name="first.xlsx")).to_be_visible()
