"""A visit to every page of the studio, with its errors and downloads, in either language. All data is synthetic."""

import io
import itertools
import json
import socket
from datetime import date, timedelta

import xlsxwriter
from playwright.sync_api import expect
from printed_tables import ruled

from noron.lessons import LESSONS
from noron.studio.language import page_strings
from noron.tables.school_sheet import make_rows
from synthetic_pages import STROKES

STRINGS = json.loads(page_strings())
HEADINGS = ["Mã", "Họ tên", "Ngày sinh", "Ngành", "Ca", "Điểm vào", "Vắng", "Điểm giữa kỳ", "Thu nhập", "Kết quả"]
BUSY = ".loading, [aria-busy], [role=progressbar], .chart:not([data-drawn]), .learn-preview:empty"
SETTLED = f"() => ![...document.querySelectorAll('{BUSY}')].some((each) => each.checkVisibility())"


def workbook(sheets):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return file.getvalue()


def class_sheet(count, seed, absences=None):
    rows = [[*(row | {"Absences": absences or row["Absences"]}).values()] for row in make_rows(count, seed)]
    rows[1][7], rows[2][3] = "ốm", "Hàn"
    return workbook({"Lớp": [["Bảng điểm"], [], HEADINGS, *rows, ["Tổng cộng"]]})


def records():
    marks = [
        [f"HS{at:04d}", f"HK{term}", subject, round(3 + at / 5 + (at * term + len(subject)) % 7 / 5, 1)]
        for at in range(24)
        for term in range(1, 7)
        for subject in ("Toán", "Văn")
    ]
    classes = {
        name: [["Mã", "Quãng đường"], *([f"HS{at:04d}", at % 5] for at in range(half, 24, 2))]
        for half, name in enumerate(["10A", "10B"])
    }
    return workbook(classes | {"Sổ điểm": [["Mã", "Học kỳ", "Môn", "Điểm"], *marks]})


def meals():
    days = (f"{date(2024, 1, 1) + timedelta(day)},{200 + 30 * (day % 7) + day * day % 23}\n" for day in range(200))
    return ("Ngày,Suất ăn\n" + "".join(days)).encode()


def photo(rows):
    ruled(rows).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


class Tour:
    """Calls ``on_page(name)`` once each page has settled, and ``on_file(name, content)`` with each download."""

    def __init__(self, page, address, language, on_page, on_file):
        self.page, self.address, self.language, self.on_page, self.on_file = page, address, language, on_page, on_file
        self.visits = itertools.count()
        page.add_init_script(f"localStorage.language = '{language}'")

    def words(self, key):
        return STRINGS[key][2 if self.language == "vi" else 1]

    def go(self, place):
        """Load the page afresh, which a change after the # alone would not."""
        self.page.goto(f"{self.address}?{next(self.visits)}#/{place}")

    def press(self, key):
        self.page.get_by_role("button", name=self.words(key), exact=True).first.click()

    def tab(self, key):
        self.page.get_by_role("radio", name=self.words(key), exact=True).check()

    def drop(self, name, content):
        self.page.locator(".drop-zone [type=file]").set_input_files({"name": name, "mimeType": "", "buffer": content})

    def see(self, name, sign="h1"):
        expect(self.page.locator(sign).first).to_be_visible()
        self.page.wait_for_function(SETTLED)
        self.on_page(name)

    def save(self, key):
        with self.page.expect_download() as saving:
            self.press(key)
        self.on_file(saving.value.suggested_filename, saving.value.path().read_bytes())

    def train(self, name, target):
        self.page.get_by_label(self.words("tables.settings.question")).select_option(label=target)
        self.press("tables.settings.train")
        self.see(name, ".tables-tiles")

    def model_tabs(self, name, *tabs):
        for tab in "favours", "what-if", "accuracy", *tabs, "network", "download":
            self.tab(f"tables.tab.{tab}")
            if tab == "groups":
                self.press("tables.groups.show")
            self.see(f"{name} {tab}", ".tables-tabs table" if tab == "groups" else ".tables-tabs .card")
        self.save("tables.download.report.verb")

    def a_sheet(self):
        self.go("tables")
        self.see("start")
        self.drop("năm ngoái.xlsx", class_sheet(80, seed=0))
        self.see("table", ".tables-train")
        self.page.locator(".tables-train summary").click()
        for recipe in "microsoft", "plain", "noron":
            self.page.locator("select:has(option[value=microsoft])").select_option(recipe)
            self.see(f"settings {recipe}")
        self.tab("tables.tab.rows")
        self.see("rows", ".data-table td")
        self.tab("tables.tab.map")
        self.press("explain.map.draw")
        self.see("map", ".portrait")
        self.save("explain.members.download")
        self.press("tables.settings.train")
        self.see("model", ".tables-tiles")
        self.model_tabs("model", "groups", "gains")
        self.save("tables.download.excel.verb")
        self.press("tables.download.formula.verb")
        self.see("too many equations", "#toasts [role=alert]")
        model = self.page.url.partition("#/")[2]
        self.drop("năm nay.xlsx", class_sheet(40, seed=1, absences="90"))
        self.see("predictions", ".tables-reason")
        self.save("tables.predictions.excel")
        self.save("tables.predictions.csv")
        self.go(model)
        self.drop("thiếu.csv", "Họ tên,Ca\nAn,Tối\n".encode())
        self.see("missing columns", "[role=alert]")
        self.go(model)
        self.tab("tables.tab.download")
        self.press("tables.download.compact.verb")
        self.page.wait_for_url(lambda url: "tables/model" in url and not url.endswith(model))
        self.see("compact", ".tables-tiles")
        self.tab("tables.tab.download")
        self.save("tables.download.formula.verb")

    def next_term(self):
        self.go("tables")
        self.drop("hồ sơ.xlsx", records())
        self.page.get_by_label(self.words("tables.parts.read-from")).select_option("all")
        expect(self.page.get_by_text("10B: 12")).to_be_visible()
        self.page.locator(".tables-parts select").last.select_option("related")
        self.see("records", ".tables-train option:text-is('Điểm') >> xpath=..")
        self.train("history", "Điểm")
        self.model_tabs("history")
        self.press("tables.settings.ahead")
        self.see("next term", ".tables-reason")
        self.save("tables.predictions.excel")

    def a_series(self):
        self.go("tables")
        self.drop("bếp.csv", meals())
        self.page.get_by_label(self.words("tables.settings.ahead")).check()
        self.press("tables.settings.train")
        self.see("series", ".tables-tiles")
        self.model_tabs("series")
        self.press("tables.model.forecast")
        self.see("forecast", ".data-table td")
        self.save("tables.predictions.csv")

    def kept_models(self):
        self.go("tables")
        self.see("kept", "main [type=checkbox]")
        for box in self.page.locator("main [type=checkbox]").all()[:2]:
            box.check()
        self.press("tables.models.compare")
        self.see("compare", ".tables-comparison")

    def bad_tables(self):
        files = {
            "rỗng.csv": b"",
            "hỏng.xlsx": b"PK\3\4cut",
            "hỏng.db": b"SQLite format 3\0" + b"\7" * 200,
            "ngày.csv": "Ngày,Vắng\n01/02/2025,1\n03/04/2025,2\n".encode(),
            "hỏng.noron": b"PK",
        }
        for name, content in files.items():
            self.go("tables")
            self.drop(name, content)
            self.see(name, ".notice:visible")
        self.go("tables/model?id=0")
        self.see("gone", ".medallion")
        self.go("tables")
        self.press("tables.database.open")
        with socket.socket() as own:  # Bound, but not listening.
            own.bind(("127.0.0.1", 0))
            url = f"postgresql://lan@127.0.0.1:{own.getsockname()[1]}/so"
            self.page.get_by_label(self.words("tables.database.url")).fill(url)
            self.press("tables.database.connect")
            self.see("database", "dialog [role=alert]")

    def a_failed_training(self):
        self.go("tables")
        self.drop("ít.csv", "Ca,Điểm\nTối,3\nSáng,4\n".encode())
        self.press("tables.settings.train")
        self.see("failed training", "[role=alert]")

    def digits(self):
        self.go("digits")
        self.see("board", ".digits-board")
        self.draw()
        self.see("drawn", ".digits-bars")
        self.go("digits/teach")
        self.see("teach", ".digits-board")
        for view, sign in ("photo", ".digits-box"), ("marks", "main td input"):
            self.go(f"digits/{view}")
            self.drop("hỏng.jpg", b"?")
            self.see(f"bad {view}", "[role=alert]")
            self.drop("bảng.png", photo([["Ma", "Thi", "Nghe"], ["20571", "7.5", "8"], ["20583", "#", "10"]]))
            self.see(view, sign)
        self.save("digits.marks.excel")

    def draw(self):
        board = self.page.locator(".digits-board")
        board.scroll_into_view_if_needed()
        corner = board.bounding_box()
        for at, (x, y) in enumerate(STROKES[7][0]):
            self.page.mouse.move(corner["x"] + 40 + x, corner["y"] + 40 + y, steps=3)
            if not at:
                self.page.mouse.down()
        self.page.mouse.up()

    def lessons(self):
        self.go("learn")
        self.see("lessons", ".learn-card")
        for name in LESSONS:
            self.go(f"learn/{name}?step=1")
            self.see(name, ".learn-working dd")
        self.go("learn/adaline?rate=10&step=99999")
        self.see("diverged", ".learn-sums .notice")

    def query(self):
        self.go("query")
        self.press("query.run")
        self.see("query", ".data-table td")
        self.save("query.excel")
        for name, script in {"bad syntax": "SELECT * FROM", "no such model": "SELECT * FROM Sai"}.items():
            self.page.get_by_label(self.words("query.script")).fill(script)
            self.see("typed")
            self.press("query.run")
            self.see(name, ".query-message")


PARTS = {
    "a sheet": [Tour.a_sheet],
    "histories": [Tour.next_term, Tour.a_series, Tour.kept_models],
    "errors": [Tour.bad_tables, Tour.a_failed_training],
    "the other parts": [Tour.digits, Tour.lessons, Tour.query],
}
