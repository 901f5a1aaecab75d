import csv
import io
import sqlite3
from collections import Counter
from contextlib import closing

import onnx
import openpyxl
import polars as pl
import pytest
import xlsxwriter

import noron
from noron.studio.routes import tables_predictions
from noron.tables.school_sheet import make_rows

QUICK = {"hidden": [0], "epochs": 20, "rate": 0.05}


def upload(api, name, content):
    return api.post("uploads", params={"name": name}, content=content).json()["id"]


def students(count, seed=0):
    return pl.DataFrame(make_rows(count, seed)).write_csv()


@pytest.fixture(scope="module")
def train(api, finish):
    def trained(table, target="Result", api=api, **settings):
        job = finish(api.post(f"tables/sheets/{table}/train", json={"target": target, **QUICK, **settings}), api)
        return job["result"]["id"] if job["status"] == "done" else job

    return trained


@pytest.fixture(scope="module")
def table(api):
    return upload(api, "students.csv", students(150))


@pytest.fixture(scope="module")
def model(train, table):
    return train(table)


def test_the_studio_trains_the_model_that_the_library_does(download, model, tmp_path):
    (tmp_path / "students.csv").write_text(students(150), encoding="utf-8")
    (tmp_path / "model.noron").write_bytes(download(f"tables/models/{model}/download/model"))

    assert (
        noron.load(tmp_path / "model.noron").scores == noron.train(tmp_path / "students.csv", "Result", **QUICK).scores
    )


def test_rows_are_sorted_by_what_their_cells_mean(api):
    table = upload(api, "fees.csv", "Fee;Paid\n10,5;02/01/2025\n9,5;31/12/2024\n;01/02/2025\n")

    def column(name, at):
        return [row[at] for row in api.get(f"tables/sheets/{table}/rows", params={"sort": name}).json()["rows"]]

    assert column("Fee", 0) == ["9,5", "10,5", None]
    assert column("Paid", 1) == ["31/12/2024", "02/01/2025", "01/02/2025"]


def test_a_file_that_cannot_be_read_is_named_without_its_folder(api, server):
    sheet = api.get(f"tables/sheets/{upload(api, 'cut.xlsx', b'PK' + bytes([3, 4, 0]))}").json()

    assert sheet["problem"].startswith("Cannot read 'cut.xlsx'. It is cut short")
    assert str(server.studio.folder) not in sheet["problem"]


def test_a_dropped_sqlite_file_offers_its_tables(api, tmp_path):
    with closing(sqlite3.connect(tmp_path / "school.db")) as database:
        database.executescript("CREATE TABLE a (x); CREATE TABLE b (y); INSERT INTO b VALUES (1), (2);")
    table = upload(api, "school.db", (tmp_path / "school.db").read_bytes())

    assert api.get(f"tables/sheets/{table}").json()["choices"]["table"] == ["a", "b"]
    assert api.post(f"tables/sheets/{table}/reading", json={"table": "b"}).json()["rows"] == 2


def test_a_download_has_the_pages_order_and_survives_being_predicted_again(api, download, model):
    table = upload(api, "new.csv", students(12, seed=1))
    path, view = f"tables/models/{model}/predictions", {"outcome": "Yếu", "sort": "Absences", "descending": True}
    shown = api.get(f"{path}/{table}/rows", params=view | {"offset": 8}).json()
    saved = download(f"{path}/{table}/file/csv", params=view)
    rows = list(csv.DictReader(io.StringIO(saved.decode("utf-8-sig"))))

    assert [row["Student ID"] for row in rows[8:]] == [row[0] for row in shown["rows"]]
    assert [int(row["Absences"]) for row in rows] == sorted(
        (int(row["Absences"]) for row in make_rows(12, 1)), reverse=True
    )
    for row, reasons in zip(rows[8:], shown["reasons"], strict=True):
        assert row["Result_reasons"].startswith(reasons[0]["column"])

    again = download(f"{path}/{upload(api, 'again.csv', saved)}/file/xlsx", params=view)
    headings = [cell.value for cell in openpyxl.load_workbook(io.BytesIO(again)).active[1]]
    assert len(set(headings)) == len(headings) == 2 * len(rows[0]) - 10


def test_a_download_gives_reasons_in_the_pages_language_and_for_every_row_if_asked(api, download, model, monkeypatch):
    monkeypatch.setattr(tables_predictions, "MOST_EXPLAINED", 2)
    path = f"tables/models/{model}/predictions/{upload(api, 'five.csv', students(5, seed=1))}/file/csv"

    def reasons(heading="Result_reasons", **request):
        return pl.read_csv(download(path, **request))[heading].drop_nulls()

    assert reasons().str.contains("the chance of").to_list() == [True] * 2
    every = reasons("Lý do cho Result", json={"explain_all": True}, headers={"Accept-Language": "vi"})
    assert every.str.contains("khả năng").to_list() == [True] * 5


def workbook(**sheets):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate([rows[0], *(row.values() for row in rows)]):
                sheet.write_row(at, 0, row)
    return file.getvalue()


def test_a_workbook_to_predict_is_asked_about_and_its_training_table_stays(api, train):
    old, new = make_rows(40, 0), [{k: v for k, v in row.items() if k != "Result"} for row in make_rows(7, 1)]
    table, reading = upload(api, "both.xlsx", workbook(Old=old, New=new)), {"kinds": {"Shift": "identifier"}}
    api.post(f"tables/sheets/{table}/reading", json=reading | {"sheet": "Old"})
    path = f"tables/models/{train(table)}/predictions"

    for file in table, upload(api, "saved again.xlsx", workbook(Old=old, New=new)):
        assert api.get(f"{path}/{file}").json()["ask"] == "sheet"
        api.post(f"{path}/{file}/reading", json={"sheet": "New"})
        assert api.get(f"{path}/{file}").json()["rows"] == 7
    assert api.get(f"tables/sheets/{table}").json()["reading"] == reading | {"sheet": "Old"}


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_download_gives_each_row_its_place_and_a_list_has_the_likeliest(api, download, model, form, tmp_path):
    path = f"tables/models/{model}/predictions/{upload(api, 'new.csv', students(12, seed=1))}"
    chance, names = "Result_probability_Yếu", [row["Name"] for row in make_rows(12, 1)]

    def saved(**view):
        (file := tmp_path / f"saved.{form}").write_bytes(download(f"{path}/file/{form}", params=view))
        return noron.read_table(file).typed_cells()

    ranked, listed = saved(sort=chance, descending=True), saved(outcome="Yếu", top=4)
    assert saved()["noron_row"].to_list() == [*range(2, 14)]
    assert [names[int(row) - 2] for row in ranked["noron_row"]] == ranked["Name"].to_list() != names
    assert listed["noron_row"].to_list() == ranked["noron_row"].to_list()[:4]
    assert listed["Result_reasons"].str.contains("chance of Yếu").all()
    assert api.get(f"{path}/rows", params={"outcome": "Yếu", "top": 4}).json()["remarks"][0].startswith("Listed 4 of")


def test_two_seeds_on_a_long_table_are_not_said_to_have_the_same_test(api, train):
    rows = "x,y\n" + "".join(f"{row},{row % 10 + row / 100}\n" for row in range(4200))
    table = upload(api, "long.csv", rows)
    ids = ",".join(train(table, "y", seed=seed, epochs=1) for seed in (0, 1))

    assert api.get("tables/comparison", params={"ids": ids}).json()["finding"] == "samples"


def test_a_heading_sorts_names_by_the_vietnamese_alphabet(api):
    names = ["an", "Ánh", "Ăn", "Ân", "Bảo", "Dũng", "Dương", "Đạt", "Đức", "Em", "Oanh", "Ông", "Ơn", "Yến"]
    table = upload(api, "names.csv", "Name,Mark\n" + "".join(f"{name},1\n" for name in sorted(names)))

    assert [row[0] for row in api.get(f"tables/sheets/{table}/rows?sort=Name").json()["rows"]] == names


def test_dropped_files_are_stacked_and_related_to_learn_and_to_predict(api, train):
    def files(year, first):
        ids = [f"HS{number:04d}" for number in range(first, first + 60)]
        roster = [f"{id},{at % 7},{at % 10}\n" for at, id in enumerate(ids)]
        marks = "".join(f"{id},{at % 10 + more / 2}\n" for at, id in enumerate(ids) for more in range(3))
        texts = {"marks": f"Student ID,Mark\n{marks}"}
        texts |= {name: "Student ID,Age,Exam\n" + "".join(roster[at::2]) for at, name in enumerate("ab")}
        return [upload(api, f"{name} {year}.csv", text) for name, text in texts.items()]

    main = api.post("tables/together", json=files(2024, 0)).json()["id"]
    sheet = api.get(f"tables/sheets/{main}").json()
    assert [(part["name"], part["role"]) for part in sheet["parts"]] == [
        ("marks 2024.csv", "related"),
        ("b 2024.csv", "stacked"),
    ]
    assert [count for _, count in sheet["pieces"]] == [30, 30]

    path, new = f"tables/models/{train(main, 'Exam', task='regression')}", files(2025, 100)
    assert any("Mark" in name for name in api.get(path).json()["used"])
    assert "drop them together" in api.get(f"{path}/predictions/{new[1]}").json()["problem"]
    main = api.post(f"{path}/together", json=new).json()["id"]
    assert api.get(f"{path}/predictions/{main}").json()["rows"] == 60


def test_an_empty_file_is_refused_and_not_kept(api):
    for file in upload(api, "empty.csv", ""), upload(api, "empty.xlsx", workbook()):
        assert api.post("tables/together", json=[file]).json()["error"].endswith("empty. Choose another file.")
        assert file not in [each["id"] for each in api.get("uploads").json()]


def test_scores_by_group_add_up_to_the_models_own(api, finish, model):
    groups = finish(api.post(f"tables/models/{model}/groups?by=Shift"))["result"]["groups"]
    whole = api.get(f"tables/models/{model}").json()["scores"][0]

    assert {each["value"]: each["scores"]["rows"] for each in groups} == Counter(
        row["Shift"] for row in make_rows(150, 0)
    )
    right = sum(each["scores"]["rows"] * each["scores"]["network"]["accuracy"] for each in groups)
    assert right / 150 == pytest.approx(whole["network"]["accuracy"])


def test_code_and_a_workbook_are_downloaded(api, download, model, table):
    path, module = f"tables/models/{model}", {}
    exec(download(f"{path}/download/python"), module)
    first = api.get(f"{path}/predictions/{table}/rows").json()["rows"][0]

    assert module["predict"](make_rows(150, 0)[0])["Result_predicted"] == first[10]
    assert b"noron_predict" in download(f"{path}/download/c")
    assert b"Absences" in download(f"{path}/download/formula")
    book = openpyxl.load_workbook(io.BytesIO(download(f"{path}/download/excel")))
    assert any("Result_predicted" in row for row in book.active.values)


def test_a_maps_groups_are_listed_and_downloaded(api, finish, download, table):
    finish(api.post(path := f"explain/maps/{table}", json={"groups": 2}))
    headings, *rows = openpyxl.load_workbook(io.BytesIO(download(f"{path}/file"))).active.values
    listed = api.get(f"{path}/groups/2?limit=200").json()["rows"]

    assert 0 < len(listed) < len(rows) == 150
    assert [row[1] for row in listed] == [row[1] for row in rows if row[headings.index("noron_group")] == 2]


def test_exported_sql_runs_on_the_named_table(api, download, model):
    query = download(f"tables/models/{model}/download/sql", params={"table": "intake", "dialect": "sqlite"}).decode()
    new = make_rows(5, seed=1)
    page = api.get(f"tables/models/{model}/predictions/{upload(api, 'five.csv', students(5, seed=1))}/rows").json()
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE intake ({', '.join(f'[{name}]' for name in new[0])})")
        database.executemany(f"INSERT INTO intake VALUES ({','.join('?' * 10)})", [[*row.values()] for row in new])

        assert [row[10] for row in database.execute(query)] == [row[10] for row in page["rows"]]


def test_the_report_and_onnx_are_downloaded(download, model):
    graph = onnx.load_from_string(download(f"tables/models/{model}/download/onnx")).graph

    assert "Result_predicted" in [output.name for output in graph.output]
    assert "It learned from 150 rows" in download(f"tables/models/{model}/download/report").decode()


def test_scores_are_ranked_only_if_they_come_from_the_same_test(api, download, train, table, model):
    def compared(other):
        comparison = api.get("tables/comparison", params={"ids": f"{other},{model}"}).json()
        return comparison["finding"], comparison["best"]

    copy = upload(api, "copy.noron", download(f"tables/models/{model}/download/model"))
    assert compared(train(table, ignore=["Midterm mark", "Entry mark", "Absences"])) == ("clear", model)
    assert compared(train(upload(api, "renamed.csv", students(150)), seed=1)) == ("close", None)
    assert compared(train(table, "Shift")) == ("targets", None)
    assert compared(train(upload(api, "students.csv", students(150, seed=1)))) == ("tables", None)
    assert compared(train(table, time="Birth date")) == ("tests", None)
    assert compared(api.post(f"tables/sheets/{copy}/as-model").json()["id"]) == ("unknown", None)


def test_a_file_that_is_no_model_is_refused_and_not_kept(api):
    file = upload(api, "notes.noron", "Not a model.")

    assert api.post(f"tables/sheets/{file}/as-model").json()["error"].startswith("'notes.noron' is not a noron model")
    assert file not in [each["id"] for each in api.get("uploads").json()]


def test_a_restart_keeps_models_their_names_and_how_tables_are_read(serve, train, tmp_path):
    with serve(tmp_path) as first:
        table = upload(first.api, "students.csv", students(40))
        first.api.post(f"tables/sheets/{table}/reading", json={"kinds": {"Birth date": "identifier"}})
        model = train(table, api=first.api)
        first.api.post(f"tables/models/{model}/name", json={"name": "Autumn / 2025"})
        assert "cannot be predicted" in train(table, "Name", api=first.api)["failure"]["error"]

    with serve(tmp_path) as second:
        assert [card["name"] for card in second.api.get("tables/models").json()] == ["Autumn / 2025"]
        assert second.api.get(f"tables/models/{model}").json()["left_out"]["Birth date"] == "you said so"
        assert second.api.get(f"tables/sheets/{table}").json()["columns"][2]["kind"] == "identifier"
        second.api.delete(f"tables/sheets/{table}")
        second.api.delete(f"tables/models/{model}")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_damaged_card_is_named_so_that_it_can_be_removed(serve, tmp_path):
    with serve(tmp_path) as server:
        (server.studio.place("models") / "1a.json").write_text('{"id": "1a", "na')
        answer = server.api.get("tables/models")

    assert answer.status_code == 400
    assert "1a.json' is damaged" in answer.json()["error"]
