import sqlite3
from contextlib import closing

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


def test_the_example_lists_the_students_at_risk_as_the_library_does(page, own, tmp_path):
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


def test_an_error_is_underlined_where_it_is_and_outlasts_a_reload(page, own):
    script = "CREATE MINING STRUCTURE S (Id LONG KEY);\n/* 😀 */ SELECT * FROM Nowhere"
    page.goto(f"{own.address}#/query")
    run(page, script)
    expect(page.locator("mark")).to_have_text("Nowhere")
    page.reload()
    expect(page.locator(".query-line").nth(1).locator(".query-message")).to_contain_text("'Nowhere'")
    expect(page.get_by_role("alert")).to_contain_text("Line 2, column 23")
    expect(page.get_by_text("Structure created")).to_be_visible()
    expect(page.get_by_label("DMX script")).to_have_value(script)
    page.get_by_label("DMX script").press("x")
    expect(page.locator("mark")).to_have_count(0)


def test_a_dropped_file_is_a_source_and_its_markup_stays_text(page, own):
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


def test_a_run_is_found_again_after_a_reload_and_stopped_with_nothing_lost(page, own):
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
