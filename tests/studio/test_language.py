"""The server words what it says in the language of each request, whenever that was worked out."""

import re

import polars as pl
import pytest

from noron.messages.entries import CATALOGUE, entries
from noron.tables.school_sheet import make_rows

expect = pytest.importorskip("playwright.sync_api").expect

VIETNAMESE = {"Accept-Language": "vi"}


def sample(api):
    return api.post("tables/samples/last-year").json()["id"]


@pytest.fixture(scope="module")
def model(api, finish):
    return finish(api.post(f"tables/sheets/{sample(api)}/train", json={"target": "Result"}))["result"]["id"]


def choose(page, language):
    page.get_by_role("radio", name=language, exact=True).check()


def test_a_switch_of_language_rewords_a_note_a_verdict_and_an_error(page):
    page.refusals = True
    page.goto("#/tables")
    page.get_by_role("button", name="Try the sample").click()
    expect(page.locator(".tables-notes")).to_contain_text("with commas between cells")
    choose(page, "VI")
    expect(page.locator(".tables-notes")).to_contain_text("các ô cách nhau bằng dấu phẩy")

    page.get_by_role("button", name="Huấn luyện", exact=True).click()
    verdict = page.locator(".tables-tiles + .notice")
    expect(verdict).to_contain_text("luôn trả lời kết quả phổ biến nhất")
    tone = verdict.get_attribute("class")
    choose(page, "EN")
    expect(verdict).to_contain_text("always answering the commonest class")
    assert verdict.get_attribute("class") == tone
    assert tone in ("notice good", "notice info")

    page.goto("#/tables/model?id=gone")
    expect(page.locator(".state")).to_contain_text("The studio no longer has that model.")
    choose(page, "VI")
    expect(page.locator(".state")).to_contain_text("Studio không còn mô hình đó.")


def test_a_failed_job_is_worded_for_whoever_asks_after_it(api, finish):
    job = finish(api.post(f"tables/sheets/{sample(api)}/train", json={"target": "Resalt"}, headers=VIETNAMESE))

    assert "Did you mean 'Result'?" in job["failure"]["error"]
    again = api.get(f"jobs/{job['id']}", headers=VIETNAMESE).json()
    assert "Có phải bạn muốn nói 'Result'?" in again["failure"]["error"]


def test_the_notes_on_a_predicted_row_follow_the_language(api, model):
    rows = make_rows(40, seed=1)
    rows[3]["Absences"] = "many"
    content = pl.DataFrame(rows, strict=False).write_csv()
    table = api.post("uploads", params={"name": "odd.csv"}, content=content).json()["id"]
    path = f"tables/models/{model}/predictions/{table}/rows?offset=3"

    english, vietnamese = (api.get(path, headers=asked).json()["rows"][0][-1] for asked in ({}, VIETNAMESE))

    assert "'many' could not be read" in english
    assert "'many' không đọc được" in vietnamese


def test_a_file_that_cannot_be_read_goes_by_its_own_name_in_both_languages(api):
    table = api.post("uploads", params={"name": "empty.csv"}, content=b"").json()["id"]

    problems = [api.get(f"tables/sheets/{table}", headers=asked).json()["problem"] for asked in (VIETNAMESE, {})]

    assert [problem.isascii() for problem in problems] == [False, True]
    assert all("'empty.csv'" in problem and "uploads" not in problem for problem in problems)


def test_the_guard_speaks_the_first_language_of_a_browser(api):
    stale = api.base_url.copy_with(path="/old-token/")

    assert api.get(stale, headers={"Accept-Language": "vi-VN,vi;q=0.9,en;q=0.8"}).json()["error"].startswith("Địa chỉ")
    assert api.get(stale, headers={"Accept-Language": "en-GB,vi;q=0.5"}).json()["error"].startswith("This address")


def test_a_report_is_in_the_language_of_the_page(model, download):
    path = f"tables/models/{model}/download/report"

    vietnamese, english = download(path, headers=VIETNAMESE).decode(), download(path).decode()

    assert ("Báo cáo mô hình" in vietnamese, "Model report" in vietnamese) == (True, False)
    assert ("Báo cáo mô hình" in english, "Model report" in english) == (False, True)
    assert vietnamese.count("Actual") < english.count("Actual")


def test_a_downloaded_sheet_is_in_vietnamese_and_can_be_predicted_again(api, model, finish):
    def predicted(content):
        table = api.post("uploads", params={"name": "lớp.csv"}, content=content).json()["id"]
        path = f"tables/models/{model}/predictions/{table}/file/csv"
        job = finish(api.post(path, headers=VIETNAMESE))
        assert job["about"]["name"] == "lớp-dự đoán.csv"
        return api.get(f"jobs/{job['id']}/file").raise_for_status().content

    sheet = pl.DataFrame(make_rows(12, seed=1)).drop("Result")
    first = pl.read_csv(content := predicted(sheet.write_csv()))
    again = pl.read_csv(predicted(content))

    assert first.columns[: sheet.width] == sheet.columns
    assert [name for name in first.columns[sheet.width :] if "_" in name] == []
    assert first["Lý do cho Result"].str.contains("khả năng").all()
    assert again["Dự đoán Result"].equals(first["Dự đoán Result"])
    assert again["Dự đoán Result_earlier"].equals(first["Dự đoán Result"])


def test_a_download_keeps_the_whole_of_a_name_with_a_slash(api, model, finish):
    api.post(f"tables/models/{model}/name", json={"name": "Lớp 10/2"}).raise_for_status()

    assert finish(api.post(f"tables/models/{model}/download/model"))["about"]["name"] == "Lớp 10-2.noron"


def test_a_message_names_the_same_reading_options_in_both_languages():
    """The page turns the option that would settle a file's reading into buttons."""
    flags = re.compile(r"--(?:table|sheet|separator|encoding|decimal|date-order)")
    catalogue = [each for path in CATALOGUE.glob("*.po") for each in entries(path.stem).items()]

    assert [code for code, (_, en, vi) in catalogue if set(flags.findall(en)) != set(flags.findall(vi))] == []
