import base64
import re
import threading

import openpyxl
import polars as pl
import pytest
import xlsxwriter

import noron
from noron.networks.trainers import SOLVERS
from noron.studio.cards import card_shelf, keep
from noron.studio.jobs import Job
from noron.tables.school_sheet import make_rows

expect = pytest.importorskip("playwright.sync_api").expect

DROP = """(zone, [name, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), (sign) => sign.charCodeAt(0))], name));
    zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
COUNT_ACTIONS = """
window.actions = 0;
for (const type of ["drop", "pointerdown", "keydown", "change"]) addEventListener(type, () => window.actions++, true);
"""
MARKUP = "<img src=x>"


def drop(page, name, content):
    content = content.encode() if isinstance(content, str) else content
    page.locator(".drop-zone").evaluate(DROP, [name, base64.b64encode(content).decode()])


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def messy_workbook(path, rows):
    """A title, a gap, padded ids, marks typed with commas, stray words, sloppy labels, a total and a second sheet."""
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Read me").write(0, 0, "Synthetic data")
        sheet, padded = book.add_worksheet("Marks"), book.add_format({"num_format": "000000"})
        sheet.merge_range(0, 1, 0, 6, "Vocational school: all students")
        sheet.write_row(2, 1, rows[0])
        for at, row in enumerate(rows, 3):
            sloppy = {"Absences": int(row["Absences"]), "Shift": f"{row['Shift'].upper()} " if at % 7 else row["Shift"]}
            mark = (
                "vắng"
                if at % 19 == 0
                else row["Midterm mark"].replace(".", ",")
                if at % 2
                else float(row["Midterm mark"])
            )
            sheet.write_row(at, 1, (row | sloppy | {"Midterm mark": mark}).values())
            sheet.write_number(at, 1, int(row["Student ID"]), padded)
        sheet.write(at + 2, 1, "Total")
        sheet.write(at + 2, 7, sum(int(row["Absences"]) for row in rows))
    return path.read_bytes()


@pytest.mark.filterwarnings("ignore::noron.SkippedRowsWarning")
def test_a_messy_workbook_becomes_downloaded_predictions_in_five_actions(page, tmp_path):
    new = [{name: cell for name, cell in row.items() if name != "Result"} for row in make_rows(20, 1, first_id=500)]
    page.add_init_script(COUNT_ACTIONS)
    page.goto("#/tables")

    drop(page, "last year.xlsx", messy_workbook(tmp_path / "old.xlsx", make_rows(80, seed=0)))
    page.get_by_label("Which column should be predicted?").select_option("Result")
    press(page, "Train")
    expect(page.get_by_text("right with this model")).to_be_visible()
    drop(page, "next term.xlsx", messy_workbook(tmp_path / "new.xlsx", new))
    with page.expect_download() as saving:
        press(page, "Download for Excel")

    assert page.evaluate("window.actions") == 5
    saving.value.save_as(tmp_path / saving.value.suggested_filename)
    sheet = openpyxl.load_workbook(tmp_path / "next term-predictions.xlsx").active
    headings, *rows = sheet.values
    own = openpyxl.load_workbook(tmp_path / "new.xlsx")["Marks"].iter_rows(4, 23, 2, 10, values_only=True)
    assert sorted(row[:9] for row in rows) == list(own)
    assert sheet["A2"].number_format == "000000"
    expected = noron.train(tmp_path / "old.xlsx", "Result").predict(tmp_path / "new.xlsx")
    expected = expected.sort("Result_probability_Yếu", descending=True)
    saved = pl.DataFrame(rows, headings, orient="row")
    assert saved["Name"].equals(expected["Name"])
    assert saved["Result_probability_Yếu"].to_list() == pytest.approx(expected["Result_probability_Yếu"].to_list())
    assert "the chance of Yếu" in saved["Result_reasons"][0]
    expect(page.locator("tbody tr").first).to_contain_text(saved["Name"][0])
    press(page, "Show these first")
    noted = expected["noron_notes"].drop_nulls().sort()
    assert "'vắng' could not be read" in "".join(noted)
    for place, note in enumerate(noted):
        expect(page.locator("tbody tr").nth(place)).to_contain_text(note)


@pytest.mark.filterwarnings("ignore::noron.SkippedRowsWarning")
def test_class_sheets_and_their_marks_become_next_terms_list(page, tmp_path):
    ids = [f"HS{number:04d}" for number in range(24)]
    marks = [[id, f"HK{term}", 3 + at / 4 + (at * term) % 3 / 10] for at, id in enumerate(ids) for term in range(1, 9)]
    sheets = {
        name: [["Student ID", "Distance"], *([id, at % 5] for at, id in enumerate(ids[half::2]))]
        for half, name in enumerate(["10A", "10B"])
    }
    with xlsxwriter.Workbook(tmp_path / "records.xlsx") as book:
        for name, rows in (sheets | {"Marks": [["Student ID", "Term", "Mark"], *marks]}).items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    page.goto("#/tables")
    page.locator("input[type=file]").set_input_files(tmp_path / "records.xlsx")
    page.get_by_label("Take the rows from").select_option("all")
    expect(page.get_by_text("10B: 12 rows")).to_be_visible()
    page.get_by_label("Use of Marks").select_option("Related")
    page.get_by_label("Which column should be predicted?").select_option("Mark")
    expect(page.get_by_label("Predict next term")).to_be_checked()
    press(page, "Train")
    press(page, "Predict next term")
    page.get_by_label("List", exact=True).select_option("10")

    expect(page.get_by_text("Listed 10 of 24 rows")).to_be_visible()
    expect(page.locator("tbody tr").first).to_contain_text(re.compile("HS000[0-3].*HK9"))


def test_a_training_that_failed_unseen_is_told_until_it_is_opened(page, server, finish):
    table = server.studio.uploads.add("unseen.csv", pl.DataFrame(make_rows(20, 0)).write_csv().encode())
    finish(server.api.post(f"tables/sheets/{table.id}/train", json={"target": "Name"}))
    page.goto("#/tables")
    told = page.locator(".notice", has_text="unseen.csv")
    told.get_by_role("link").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be predicted")
    page.get_by_role("link", name="All tables and models").click()
    expect(page.locator(".drop-zone")).to_be_visible()
    expect(told).to_have_count(0)


def test_one_network_may_be_given_any_of_the_engines_solvers(page):
    page.goto("#/tables")
    drop(page, "marks.csv", "Hours,Mark\n" + "".join(f"{row % 7},{row % 7 + row % 3}\n" for row in range(30)))
    page.locator(".tables-train summary").click()
    page.locator("select:has(option[value=microsoft])").select_option("plain")

    expect(page.locator("select:has(option[value=rprop]) option")).to_have_text(["Automatic", *SOLVERS])


def test_the_sample_goes_through_every_chart_in_vietnamese(page):
    page.add_init_script("localStorage.language = 'vi'")
    page.goto("#/tables")
    press(page, "Dùng bảng mẫu")
    expect(page.get_by_role("row", name="Student ID")).to_contain_text("mỗi dòng có một mã riêng")
    expect(page.locator(".tables-notes")).to_contain_text("các ô cách nhau bằng dấu phẩy")
    press(page, "Huấn luyện")

    expect(page.locator(".tables-model")).to_contain_text("mỗi dòng do các mạng chưa từng thấy nó dự đoán")
    expect(page.locator(".tables-model")).to_contain_text("việc luôn trả lời kết quả phổ biến nhất")
    expect(page.get_by_text("Dữ liệu giả lập")).to_be_visible()
    page.get_by_label("Cột", exact=True).select_option("Absences")
    expect(page.locator(".chart .xtitle")).to_have_text("Absences")
    for tab, words in {"Độ chính xác": "Thực tế", "Hiệu quả": "Lợi nhuận", "Mạng": "Tổ hợp gồm"}.items():
        page.get_by_role("radio", name=tab, exact=True).check()
        expect(page.locator(".tables-tabs")).to_contain_text(words)
        expect(page.locator(".chart[data-drawn]")).to_have_count(2)
    press(page, "Dùng bảng mẫu của học kỳ tới")
    page.get_by_label("Xếp lên đầu").select_option("Giỏi")
    expect(page.locator("tbody tr").first.locator("strong")).to_have_text("Giỏi")


def test_doubts_about_a_file_are_asked_on_the_page_and_names_stay_text(page, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "two.xlsx") as book:
        for name in "2024", MARKUP:
            sheet = book.add_worksheet(name)
            for at, row in enumerate([["Day", MARKUP], *([f"0{day}/02/2025", day % 3] for day in range(1, 10))]):
                sheet.write_row(at, 0, row)
    page.goto("#/tables")
    page.locator("input[type=file]").set_input_files(tmp_path / "two.xlsx")

    press(page, MARKUP)
    press(page, "Month first: 12/31")
    expect(page.get_by_role("row", name="Day")).to_contain_text("2025-01-02 to 2025-09-02")
    page.get_by_label(f"Kind of {MARKUP}").select_option("Category")
    expect(page.get_by_role("row", name=MARKUP)).to_contain_text("you said so")
    page.get_by_label("Row with the column names").fill("0")
    page.keyboard.press("Enter")
    expect(page.get_by_text("10 rows · 2 columns")).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_a_missing_value_code_is_named_and_can_be_overruled(page, tmp_path):
    (tmp_path / "air.csv").write_text("Gas,Wind\n" + "".join(f"{gas},{gas % 4}\n" for gas in [2, 7, 3, 5, 9, -200] * 4))
    page.goto("#/tables")
    page.locator("input[type=file]").set_input_files(tmp_path / "air.csv")

    expect(page.get_by_text("Took -200 for a missing value in column 'Gas'")).to_be_visible()
    page.get_by_text("Read wrongly?", exact=True).click()
    page.get_by_label("Codes for missing values").select_option("None: all numbers are real")
    expect(page.get_by_role("row", name="Gas").filter(has_text="it holds")).to_contain_text("-200 to 9")


def test_a_reload_a_stop_and_a_failure_lose_nothing(page, monkeypatch):
    report = Job.progress  # The endless training is slowed down, or it would take a core from the other tests.
    monkeypatch.setattr(Job, "progress", lambda job, share: (job.ended.wait(0.01), report(job, share)))
    page.goto("#/tables")
    drop(page, "slow.csv", pl.DataFrame(make_rows(60, seed=5)).write_csv())
    page.get_by_label("Which column should be predicted?").select_option("Absences")
    page.get_by_text("Settings").click()
    page.get_by_label("Recipe").select_option("One hand-set network")
    page.get_by_label("Epochs").fill("1000000000")
    press(page, "Train")
    expect(page.get_by_text("Training network")).to_be_visible()

    page.reload()
    page.wait_for_function("() => document.querySelector('.chart')?.data?.[2].y.length > 10")
    press(page, "Stop")
    expect(page.get_by_text("No model was made")).to_be_visible()
    monkeypatch.undo()
    page.get_by_role("link", name="Back to the table").click()
    page.get_by_text("Settings").click()
    expect(page.get_by_label("Epochs")).to_have_value("1000000000")
    page.get_by_label("Epochs").fill("10")
    page.get_by_label("Momentum").fill("2")
    press(page, "Train")
    expect(page.get_by_role("alert")).to_contain_text("The option momentum must be a number from 0 to below 1")

    page.get_by_role("link", name="Back to the table").click()
    page.get_by_text("Settings").click()
    page.get_by_label("Momentum").fill("")
    press(page, "Train")
    expect(page.get_by_text("In the units of Absences")).to_be_visible()
    drop(page, "lacking.csv", "Name,Shift\nAn,Tối\n")
    expect(page.get_by_role("alert")).to_contain_text("which the model needs")
    page.get_by_role("link", name="Choose another sheet").click()
    drop(page, "new.csv", pl.DataFrame(make_rows(3, seed=6)).write_csv())
    expect(page.locator("tbody tr").first).to_contain_text(re.compile(r"\d – \d"))


def test_a_long_download_shows_its_progress_outlasts_a_reload_and_can_be_stopped(page, server, monkeypatch):
    rows, allowed, report = pl.DataFrame(make_rows(30, seed=0)), threading.Event(), Job.progress
    model = keep(card_shelf(server.studio), noron.train(rows, "Result", hidden=0, epochs=5), "held up")
    table = server.studio.uploads.add("class.csv", rows.head(4).write_csv().encode())

    def held_up(job, share):
        while not allowed.wait(0.01):
            report(job, share)

    monkeypatch.setattr(Job, "progress", held_up)
    page.goto(f"#/tables/predictions?model={model.id}&table={table.id}")
    bar = page.get_by_role("progressbar", name="Finding the reasons for class-predictions")
    press(page, "Download as CSV")
    expect(bar).to_have_attribute("aria-valuenow", re.compile(r"[1-9]"))
    press(page, "Stop")
    expect(bar).to_have_count(0)
    assert server.studio.jobs.of_kind("download")[0].status == "stopped"

    press(page, "Download for Excel")
    expect(bar).to_be_visible()
    page.reload()
    expect(bar).to_be_visible()
    with page.expect_download() as saving:
        allowed.set()
    assert saving.value.suggested_filename == "class-predictions.xlsx"
    assert noron.read_table(saving.value.path()).height == 4


def test_models_are_opened_renamed_compared_and_deleted(page, server, tmp_path):
    model = noron.train(pl.DataFrame(make_rows(40, seed=0)), ["Result", "Shift"], hidden=0, epochs=5)
    model.save(tmp_path / "autumn.noron")
    keep(card_shelf(server.studio), model, "spring")
    page.goto("#/tables")
    page.locator("input[type=file]").set_input_files(tmp_path / "autumn.noron")
    page.get_by_role("radio", name="Download").check()
    with page.expect_download() as saving:
        press(page, "Download the model")
    assert noron.load(saving.value.path()).scores == model.scores
    page.get_by_label("Predicts").select_option("Shift")
    expect(page.get_by_text("Predicts Shift from")).to_be_visible()
    press(page, "Rename autumn")
    page.keyboard.type(f"{MARKUP}\n")
    expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()

    page.get_by_role("link", name="All tables and models").click()
    for name in "spring", MARKUP:
        page.get_by_label(f"Compare {name}").check()
    press(page, "Compare")
    expect(page.get_by_text("may not be comparable")).to_be_visible()
    page.go_back()
    press(page, f"Delete {MARKUP}")
    press(page, "Cancel")
    press(page, "Delete spring")
    press(page, "Delete")
    expect(page.get_by_role("link", name="spring")).to_have_count(0)
    expect(page.get_by_role("link", name=MARKUP)).to_be_visible()


def test_a_database_is_read_and_its_password_is_neither_shown_nor_kept(page, server, postgresql_server):
    noron.write_table(pl.DataFrame(make_rows(12, seed=0)), postgresql_server, into="studio_pupils", force=True)
    for way, rows in ("Table", 12), ("Query", 3):
        page.goto("#/tables")
        press(page, "Use a database")
        page.get_by_label("Database URL").fill(postgresql_server)
        press(page, "Connect")
        page.get_by_role("radio", name=way).check()
        expect(page.get_by_label("Database URL")).to_have_value(postgresql_server.replace(":hunter2", ""))
        if way == "Table":
            page.get_by_role("combobox").select_option("studio_pupils")
        else:
            page.locator("textarea").fill("SELECT * FROM studio_pupils LIMIT 3")
        press(page, "Read the rows")
        expect(page.get_by_text(f"{rows} rows · 10 columns")).to_be_visible()

    assert "hunter2" not in page.content() + page.url + page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert not [path for path in server.studio.folder.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
