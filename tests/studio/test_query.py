import sqlite3
from contextlib import closing

import openpyxl
import pytest
from playwright.sync_api import expect

import noron
from noron.tables.school_sheet import write_next_term

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture
def own(serve, tmp_path):
    with closing(sqlite3.connect(tmp_path / "school.db")) as connection:
        connection.executescript("CREATE TABLE pupils (id); INSERT INTO pupils VALUES (7), (8)")
    with serve(tmp_path / "studio", sources={"School": f"sqlite:///{tmp_path}/school.db"}) as own:
        yield own


def run(page, script):
    expect(page.get_by_role("button", name="Run")).to_be_enabled()
    page.get_by_label("DMX script").fill(script)
    page.keyboard.press("Control+Enter")


def test_the_example_lists_the_students_at_risk_as_the_library_does(own, page, tmp_path):
    page.goto(f"{own.address}#/query")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("Rows 1–10 of 120")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as Excel").click()

    saved = noron.read_table(download.value.path()).typed_cells()
    sources = {"NextTerm": tmp_path / "next.csv"}
    write_next_term(sources["NextTerm"])
    query = page.get_by_label("DMX script").input_value().split(";")[-2]
    [direct] = noron.DmxSession(own.studio.folder / "store", sources).execute(query)
    assert saved["Risk"].to_list() == pytest.approx(direct["Risk"].to_list())
    expect(page.locator(".data-table td").first).to_have_text(direct["Name"][0])

    page.get_by_role("button", name="Absences").click()
    expect(page.locator(".data-table td").nth(1)).to_have_text("0")
    page.get_by_role("button", name="Absences").click()
    page.get_by_label("Next page").click()
    expect(page.get_by_text("Rows 11–20 of 120")).to_be_visible()
    most = direct["Absences"].sort(descending=True)
    expect(page.locator(".data-table td:nth-child(2)")).to_have_text(list(map(str, most[10:20])))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as Excel").click()
    assert noron.read_table(download.value.path()).typed_cells()["Absences"].to_list() == most.to_list()

    page.get_by_text("Outcome", exact=True).click()
    page.get_by_role("button", name="Query…").click()
    page.get_by_role("button", name="Run selection").click()
    expect(page.get_by_role("cell", name="Trung bình")).to_be_visible()


def test_an_error_is_underlined_where_it_is_and_outlasts_a_reload(own, page):
    script = "CREATE MINING STRUCTURE S (Id LONG KEY);\n/* 😀 */ SELECT * FROM Nowhere"
    page.goto(f"{own.address}#/query")
    run(page, script)
    expect(page.locator("mark")).to_have_text("Nowhere")
    expect(page.get_by_role("alert")).to_contain_text("the rest did not run")
    page.reload()
    expect(page.locator(".query-line").nth(1).locator(".query-message")).to_contain_text("'Nowhere'")
    expect(page.get_by_role("alert")).to_contain_text("Line 2, column 23")
    expect(page.get_by_text("Structure created")).to_be_visible()
    expect(page.get_by_label("DMX script")).to_have_value(script)
    page.get_by_label("DMX script").press("x")
    expect(page.locator("mark")).to_have_count(0)


def test_a_dropped_file_is_a_source_and_its_markup_stays_text(own, page):
    markup = "<img src=x onerror=alert(1)>"
    page.goto(f"{own.address}#/query")
    file = {"name": "điểm.csv", "mimeType": "text/csv", "buffer": f"id,{markup}\n1,{markup}\n2,b\n".encode()}
    page.get_by_label("Add a file").set_input_files(file)
    page.get_by_text("điểm.csv").click()
    expect(page.get_by_role("listitem").last).to_have_text(markup)
    run(
        page,
        f"CREATE MINING STRUCTURE S (Id LONG KEY, [{markup}] TEXT DISCRETE);"
        f"INSERT INTO S (Id, [{markup}]) OPENQUERY([điểm.csv], 'SELECT * FROM t'); SELECT * FROM S.CASES",
    )
    expect(page.get_by_role("cell", name=markup)).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_a_run_is_found_again_after_a_reload_and_stopped_with_nothing_lost(own, page):
    page.goto(f"{own.address}#/query")
    run(page, f"CREATE MINING STRUCTURE S (Id LONG KEY); INSERT INTO S (Id) OPENQUERY(School, '{ENDLESS}')")
    expect(page.get_by_text("Structure created")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped.")).to_be_visible()
    run(page, "INSERT INTO S (Id) OPENQUERY(School, 'SELECT id FROM pupils'); SELECT * FROM S.CASES")
    expect(page.locator(".data-table td")).to_have_text(["7", "8"])


def test_the_store_outlives_the_studio_and_a_source_s_url_never_reaches_the_page(own, serve, finish):
    finish(own.api.post("query/runs", json={"script": "CREATE MINING STRUCTURE S (Id LONG KEY)"}), own.api)
    assert own.api.get("query/source", params={"name": "School"}).json() == {"tables": [["pupils", '"pupils"']]}
    assert "sqlite" not in own.api.get("query/store").text
    with serve(own.studio.folder) as again:
        assert [structure["name"] for structure in again.api.get("query/store").json()["structures"]] == ["S"]


def drop(own, name, content):
    return own.api.post("uploads", params={"name": name}, content=content).json()["id"]


def test_no_script_is_lost_to_a_second_tab_the_example_or_a_file(own, page):
    def kept():
        return {own.api.get(f"query/scripts/{each['id']}").json() for each in own.api.get("query/scripts").json()}

    for tab, text in (page, "-- first"), (page.context.new_page(), "-- second"):
        tab.goto(f"{own.address}#/query")
        tab.get_by_label("DMX script").fill(text)
        expect(tab.locator(".query-scripts [aria-current]")).to_contain_text(text[3:])
    page.reload()
    area = page.get_by_label("DMX script")
    expect(area).to_have_value("-- first")
    page.get_by_role("button", name="Load the example").click()
    expect(page.locator(".query-copy")).to_contain_text("CREATE MINING MODEL")
    file = {"name": "a.dmx", "mimeType": "text/plain", "buffer": "-- điểm\r\nSELEC".encode("utf-16")}
    page.locator("[accept^='.dmx']").set_input_files(file)
    expect(page.locator(".query-scripts [aria-current]")).to_contain_text("điểm")
    assert kept() == {"-- first", "-- second", "-- điểm\nSELEC"}
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as a file").click()
    assert download.value.path().read_bytes() == "-- điểm\nSELEC".encode()
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing ran")

    area.select_text()
    page.get_by_text("School", exact=True).click()
    page.get_by_role("button", name="Insert", exact=True).click()
    expect(area).to_have_value("-- điểm\nSELECOPENQUERY([School], 'SELECT * FROM \"pupils\"')")


def test_a_script_that_changed_since_a_tab_saw_it_is_not_written_over(own):
    def keep(**draft):
        return own.api.post("query/scripts", json=draft).json()

    first = keep(text="a")
    assert keep(text="ab", id=first, was="a") == first
    second = keep(text="ac", id=first, was="a")
    assert [own.api.get(f"query/scripts/{id}").json() for id in (first, second)] == ["ab", "ac"]
    own.api.delete(f"query/scripts/{first}")
    assert [each["id"] for each in own.api.get("query/scripts").json()] == [second]
    assert "UTF-8" in own.api.post("query/scripts/decoded", content=b"\x89PNG").json()["error"]


def test_a_file_is_read_as_was_chosen_on_tables(own, finish):
    table = drop(own, "fees.csv", b"Id;Fee;Paid\n1;45.100;03/04/2025\n2;12.500;05/06/2025\n")
    own.api.post(f"tables/sheets/{table}/reading", json={"decimal": ",", "date_order": "dmy"})
    script = """CREATE MINING STRUCTURE S (Id LONG KEY, Fee DOUBLE CONTINUOUS, Paid DATE CONTINUOUS);
        INSERT INTO S (Id, Fee, Paid) OPENQUERY([fees.csv], 'SELECT * FROM fees'); SELECT * FROM S.CASES"""
    job = finish(own.api.post("query/runs", json={"script": script}), own.api)
    rows = own.api.get(f"query/runs/{job['id']}/2").json()["rows"]
    assert [(fee, paid[:10]) for _, fee, paid in rows] == [(45100, "2025-04-03"), (12500, "2025-06-05")]


def test_a_workbook_lists_its_sheets_and_a_replaced_file_is_a_new_version(own, finish, tmp_path):
    book = openpyxl.Workbook()
    for sheet, id in (book.active, 1), (book.create_sheet("Lớp 6A"), 2):
        for row in ["Id", "Mark"], [id, 7], [id + 10, 8]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    drop(own, "book.xlsx", (tmp_path / "book.xlsx").read_bytes())
    tables = dict(own.api.get("query/source", params={"name": "book.xlsx"}).json()["tables"])
    assert list(tables) == ["Sheet", "Lớp 6A"]
    script = f"""CREATE MINING STRUCTURE S (Id LONG KEY);
        INSERT INTO S (Id) OPENQUERY([book.xlsx], 'SELECT Id FROM {tables["Lớp 6A"]}'); SELECT * FROM S.CASES"""
    job = finish(own.api.post("query/runs", json={"script": script}), own.api)
    assert own.api.get(f"query/runs/{job['id']}/2").json()["rows"] == [[2], [12]]

    old = drop(own, "a.csv", b"x,y\n1,2\n")
    before = own.api.get("query/store").json()
    own.api.delete(f"uploads/{old}")
    drop(own, "a.csv", b"x,z\n1,2\n")
    assert own.api.get("query/store").json() != before


def test_a_sqlite_file_in_wal_mode_stays_one_upload(own, tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.sqlite")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (id); INSERT INTO t VALUES (7), (8)")
    table = drop(own, "app.sqlite", (tmp_path / "app.sqlite").read_bytes())
    assert own.api.post(f"tables/sheets/{table}/reading", json={"table": "t"}).json()["rows"] == 2
    assert [file["name"] for file in own.api.get("uploads").json()] == ["app.sqlite"]
    assert own.api.get(f"tables/sheets/{table}").json()["name"] == "app.sqlite"


def test_an_untouched_example_follows_the_language(own, page):
    page.goto(f"{own.address}#/query")
    expect(page.locator(".query-copy")).to_contain_text("Train it on")
    page.get_by_text("VI", exact=True).click()
    expect(page.locator(".query-copy")).to_contain_text("Huấn luyện trên")
