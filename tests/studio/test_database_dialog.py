"""The database dialog, against servers and listeners of the tests' own, on loopback."""

import socket
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from playwright.sync_api import expect

import noron
from noron.studio.state import Studio

SERVERS = {
    "postgresql": ("postgresql_server", "SELECT pg_sleep(600) AS slept"),
    "mysql": ("guarded_mariadb_server", "SELECT SLEEP(600) AS slept"),
}
SLEEPERS = {
    "postgresql": "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    "mysql": "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'",
}


def connect(page, url):
    page.get_by_label("Database URL").fill(url)
    page.get_by_role("button", name="Connect").click()


@pytest.mark.parametrize("system", SERVERS)
def test_the_dialog_survives_a_refusal_a_hang_a_wrong_password_and_a_cancel(system, request, page, server):
    fixture, endless = SERVERS[system]
    url = request.getfixturevalue(fixture)
    noron.write_table(pl.DataFrame({"id": [1, 2, 3], "mark": [7, 8, 5]}), url, into="dialog_marks", force=True)
    page.refusals = True
    page.goto("#/tables")
    page.get_by_role("button", name="Use a database").click()
    alert = page.get_by_role("dialog").get_by_role("alert")

    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        nobody = f"{system}://noron:hunter2@127.0.0.1:{own.getsockname()[1]}/school?connect_timeout=2"
        connect(page, nobody)
        expect(alert).to_contain_text("that the server is running")
        own.listen()  # Now it takes the call, and says nothing.
        connect(page, nobody)
        expect(alert).to_contain_text("the server did not answer in time")

    connect(page, url.replace("hunter2", "hunter3"))
    expect(alert).to_contain_text("the user name or the password is wrong")
    assert "hunter" not in page.content()

    connect(page, url)
    page.get_by_role("radio", name="Query").check()
    page.locator("textarea").fill(endless)
    before = server.api.get("uploads").json()
    page.get_by_role("button", name="Read the rows").click()
    expect(page.get_by_text("Reading the rows…")).to_be_visible()
    job = server.studio.jobs.of_kind("tables.copy")[0]
    while not noron.read_table(url, query=SLEEPERS[system]).cells.item():
        assert not job.ended.wait(0.05), job.failure
    page.get_by_role("button", name="Cancel").click()
    assert job.ended.wait(120)
    assert job.status == "stopped"
    assert server.api.get("uploads").json() == before
    assert page.url.endswith("#/tables")

    page.get_by_role("button", name="Use a database").click()
    connect(page, url)
    page.get_by_role("combobox").select_option("dialog_marks")
    page.get_by_role("button", name="Read the rows").click()
    expect(page.get_by_text("3 rows · 2 columns")).to_be_visible()


def test_each_query_s_rows_have_a_name_of_their_own(serve, finish, tmp_path):
    with closing(sqlite3.connect(tmp_path / "school.db")) as connection:
        connection.executescript('CREATE TABLE "6/A" (id); INSERT INTO "6/A" VALUES (7), (8)')
    asked = [{"query": 'SELECT * FROM "6/A"'}, {"query": 'select 1 from main."6/A"'}, {"query": "SELECT 1"}]
    with serve(tmp_path / "studio", sources={"School": str(tmp_path / "school.db")}) as own:
        jobs = [
            finish(own.api.post("tables/database/copy", json={"url": "School"} | what), own.api)
            for what in [*asked, {"table": "6/A"}]
        ]
    assert [job["result"]["name"] for job in jobs] == ["6_A-1.parquet", "6_A-2.parquet", "SQL-1.parquet", "6_A.parquet"]


def test_a_file_with_no_table_is_in_no_list_but_one_that_a_choice_can_mend_is(serve, tmp_path):
    files = {
        "empty.csv": b"",
        "scan.pdf": b"%PDF-1.7\n\0\1\2",
        "cut.xlsx": b"PK\3\4cut",
        "cut.db": b"SQLite format 3\0" + b"\7" * 200,
        "fees.csv": b"a\n1.100\n2.200\n",
    }
    with serve(tmp_path) as own:
        for name, content in files.items():
            table = own.api.post("uploads", params={"name": name}, content=content).json()["id"]
            for _ in range(2):  # The page can be reloaded.
                assert own.api.get(f"tables/sheets/{table}").json()["refused"] == (name != "fees.csv")
        assert "problem" in own.api.post(f"tables/sheets/{table}/reading", json={"header_row": 9}).json()
        assert [file["name"] for file in own.api.get("tables/sources").json()["files"]] == ["fees.csv"]
    Studio(tmp_path)
    assert [path.name for path in tmp_path.glob("uploads/*/*")] == ["fees.csv"]
