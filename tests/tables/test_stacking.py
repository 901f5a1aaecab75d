import pickle
import unicodedata
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

import noron
from noron import ColumnError, FileError, NoronError, read_table, write_table
from noron.tables import AllSheets, sheets_of

pytestmark = pytest.mark.filterwarnings("ignore::noron.SkippedRowsWarning")
HEADER = ["Pupil ID", "Maths", "Absences", "Result"]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def text(name, content):
    with open(name, "w", encoding="utf-8") as file:  # noqa: PTH123
        file.write(content)
    return name


def book(name, sheets, hidden=()):
    with xlsxwriter.Workbook(name, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for title, rows in sheets.items():
            sheet = workbook.add_worksheet(title)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
            if title in hidden:
                sheet.hide()
    return name


def pupils(seed, count=30):
    rng = np.random.default_rng(seed)
    marks = rng.integers(4, 40, count) / 4
    rows = [
        [f"P{seed}{row:03}", mark, int(rng.integers(9)), "pass" if mark > 5 else "fail"]
        for row, mark in enumerate(marks)
    ]
    return [HEADER, *rows]


def school(**more):
    marks = [["Pupil ID", "Subject", "Term", "Mark"], *([f"P1{row:03}", "Art", 1, row % 10] for row in range(400))]
    cover = [["School records"], ["Kept by the office"]]
    return book("school.xlsx", {"Cover": cover, "10A": pupils(1), "10B": pupils(2), "Marks": marks, **more}, ["Old"])


def values(table, name):
    return table.column(name).values.to_list()


def test_columns_match_whatever_their_order_case_spacing_and_accents():
    first = text("a.csv", "Điểm số,Lớp\n1,x\n2,y\n")
    second = text("b.csv", unicodedata.normalize("NFD", "LỚP,Extra, điểm  số\nz,e,3\n"))

    table = read_table([first, second])

    assert table.cells.to_dict(as_series=False) == {
        "Điểm số": ["1", "2", "3"],
        "Lớp": ["x", "y", "z"],
        "Extra": [None, None, "e"],
        "noron_source": ["a.csv", "a.csv", "b.csv"],
    }
    assert "Column 'Extra' is not in 'a.csv', so it is blank in those rows." in table.notes


@pytest.mark.parametrize("seed", range(12))
def test_each_piece_is_read_by_its_own_habits_and_its_cells_are_kept(seed):
    rng = np.random.default_rng(seed)
    sources, marks, fees, days, written = [], [], [], [], []
    for place, form in enumerate(rng.choice(["vi", "us", "xlsx", "polars", "pandas"], 3)):
        mark = [7.25, *(rng.integers(0, 80, 5) / 8).tolist()]
        fee = rng.integers(1001, 9999, 6).tolist()
        day = [date(2024, 3, 25), *(date(2024, *map(int, rng.integers(1, 13, 2))) for _ in range(5))]
        marks, fees, days = marks + mark, fees + fee, days + day
        rows, frame = list(zip(mark, fee, day, strict=True)), {"Mark": mark, "Fee": fee, "Day": day}
        if form in ("vi", "us"):
            swap = str.maketrans(".,", ",." if form == "vi" else ".,")
            order = "%d/%m/%Y" if form == "vi" else "%m/%d/%Y"
            lines = [f"{m};{f:,};{d:{order}}".translate(swap) for m, f, d in rows]
            sources.append(text(f"{place}.csv", "\n".join(["Mark;Fee;Day", *lines])))
            written.append((f"{place}.csv", [tuple(line.split(";")) for line in lines]))
        elif form == "xlsx":
            sources.append(book(f"{place}.xlsx", {"S": [list(frame), *rows]}))
        else:
            sources.append(pl.DataFrame(frame) if form == "polars" else pd.DataFrame(frame))

    table = read_table(sources)

    backwards = pl.Series(range(17, -1, -1))
    for each, step in (table.take(backwards), -1), (pickle.loads(pickle.dumps(table)), 1), (table, 1):
        assert values(each, "Mark") == marks[::step]
        assert values(each, "Fee") == fees[::step]
        assert [date(1970, 1, 1) + timedelta(day) for day in values(each, "Day")] == days[::step]
    assert values(table.head(8), "Fee") == fees[:8]
    assert values(read_table([table, pl.DataFrame({"Fee": [1.5]})]), "Fee") == [*fees, 1.5]
    for label, rows in written:
        assert table.cells.filter(noron_source=label).drop("noron_source").rows() == rows
    assert table.typed_cells()["Fee"].to_list() in (fees, table.cells["Fee"].to_list())


def test_a_piece_that_shows_no_habit_follows_the_others_only_if_they_agree():
    day_first, month_first = text("a.csv", "Day,N\n25/03/2024,1\n"), text("b.csv", "Day,N\n03/25/2024,2\n")
    unsure = text("c.csv", "Day,N\n01/02/2024,3\n")

    assert values(read_table([day_first, unsure]), "Day")[1] == (date(2024, 2, 1) - date(1970, 1, 1)).days
    table = read_table([day_first, month_first, unsure])
    assert values(table, "N") == [1, 2, 3]
    with pytest.raises(ColumnError, match=r"In 'c\.csv'.* in row 2"):
        table.column("Day")


def test_merged_headings_match_when_a_later_sheet_has_more_terms():
    first = text("a.csv", "Name,Term 1,\n,Maths,Art\nAn,1,2\nBa,3,4\n")
    second = text("b.csv", "Name,Term 1,,Term 2,\n,Maths,Art,Maths,Art\nCa,5,6,7,8\nDi,9,1,2,3\n")

    table = read_table([first, second])

    assert values(table, "Maths") == [1, 3, 5, 9]
    assert values(table, "Term 2 Maths") == [None, None, 7, 2]


def test_all_takes_the_sheets_that_are_alike_and_names_the_rest():
    path = school(Blank=[], Template=[HEADER], Old=pupils(3))

    table = read_table(path, sheet="all")

    assert table.cells["noron_source"].to_list() == ["10A"] * 30 + ["10B"] * 30
    said = " ".join(table.notes)
    assert all(repr(name) in said for name in ["Cover", "Marks", "Blank", "Template", "Old"])
    assert read_table(path, sheet="all", expected=["Mark"]).height == 400
    assert read_table(path, sheet=AllSheets(but=["10a", "Marks"])).height == 30
    assert sheets_of(path) == ["Cover", "10A", "10B", "Marks", "Blank", "Template", "Old"]
    assert sheets_of(text("a.csv", "a\n1\n")) == sheets_of(pl.DataFrame()) == []


def test_a_sheet_of_everybody_is_not_counted_again():
    table = read_table(school(Everybody=[*pupils(2), *pupils(1)[1:]]), sheet="all")

    assert table.height == 60
    assert any("'Everybody'" in note and "repeats" in note for note in table.notes)


def test_a_sheet_called_all_is_that_sheet():
    path = school(All=pupils(5, 12))

    assert read_table(path, sheet="all").names == HEADER
    assert read_table(path, sheet="*").height == 72


def test_sheets_of_several_workbooks_are_named_by_both():
    table = read_table([school(), book("late.xlsx", {"11A": pupils(4), "11B": pupils(5)})], sheet=2)
    assert table.cells["noron_source"].unique(maintain_order=True).to_list() == ["school.xlsx", "late.xlsx"]
    table = read_table(["school.xlsx", "late.xlsx"], sheet="all")
    assert table.cells["noron_source"][-1] == "late.xlsx: 11B"
    assert table.row_name(119) == "31 of 'late.xlsx: 11B'"


def test_pieces_that_cannot_be_one_table_are_refused():
    first = text("a.csv", "x,y\n1,2\n")
    with pytest.raises(ColumnError, match=r"'b\.csv' shares no column with 'a\.csv'"):
        read_table([first, text("b.csv", "p,q\n1,2\n")])
    with pytest.raises(FileError, match="given twice"):
        read_table([first, "./a.csv"])
    with pytest.raises(FileError, match="given twice"):
        read_table(school(), sheet=["10A", 2])
    with pytest.raises(NoronError, match="is empty"):
        read_table([])
    assert any("exactly the cells" in note for note in read_table([first, text("c.csv", "x,y\n1,2\n")]).notes)


def test_sheets_that_were_read_apart_can_be_stacked():
    path = school()

    assert read_table([read_table(path, sheet="10A"), read_table(path, sheet="10B")]).height == 60


def test_new_numbers_are_written_with_the_first_text_files_mark():
    table = read_table([text("a.csv", "x;y\n1,5;a\n"), text("b.csv", "x,y\n2.5,b\n")])

    write_table(table.cells.with_columns(new=0.25), "out.csv", like=table)

    assert read_table("out.csv").cells.rows() == [("1,5", "a", "a.csv", "0,25"), ("2.5", "b", "b.csv", "0,25")]


def test_a_workbook_gets_back_each_cell_with_its_type():
    path = book("a.xlsx", {"A": [["Code", "Mark"], ["007", 7.5], ["12", 8]], "B": [["Code", "Mark"], [13, "absent"]]})
    table = read_table(path, sheet=["A", "B"])

    write_table(table.typed_cells(), "out.xlsx", like=table)

    rows = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows[1:] == [["007", 7.5, "A"], ["12", 8, "A"], [13, "absent", "B"]]


def test_no_piece_is_overwritten():
    table = read_table([text("a.csv", "x\n1\n"), text("b.csv", "x\n2\n")])
    with pytest.raises(FileError, match="input"):
        write_table(table.cells, "b.csv", like=table, force=True)


def test_a_model_does_not_learn_from_the_source_but_can_split_by_it():
    sheets = {f"Term {term}": pupils(term) for term in range(1, 6)}
    sheets["Term 2"][3][1] = "absent"
    path = book("terms.xlsx", sheets)

    model = noron.train(path, "Result", sheet="all", time="noron_source", hidden=[2], epochs=5)

    assert model.description.time == "noron_source"
    assert "noron_source" not in model.description.columns
    assert any("row 4 of 'Term 2'" in note for note in model.description.notes)
    assert model.predict(path, sheet=[1, 5])["noron_source"].to_list() == ["Term 1"] * 30 + ["Term 5"] * 30
    assert model.predict(path, sheet=1).height == 30
    assert "noron_source" in noron.train(path, "Result", sheet="all", hidden=[2], epochs=5).description.left_out


@pytest.mark.parametrize("options", [{"sheet": "all"}, {"sheet": "all", "time": "Term", "ahead": 1}, {"sheet": 2}])
def test_no_sheet_is_named_in_a_model_file_or_its_report(options, tmp_path):
    random = np.random.default_rng(0)
    sheets = {
        f"Zq{name}": [["Term", "Absences", "Mark"], *([term, *random.integers(9, size=2) + 0.5] for term in range(24))]
        for name in "abcdefgh"
    }
    sheets["Zqb"][3][1] = "absent"
    sheets["Zqc"] = [["Marks"], [], *(row[::2] for row in sheets["Zqc"])]
    sheets |= {"Zqcopy": sheets["Zqa"], "Zqempty": [], "Zqhid": sheets["Zqd"], "Zqodd": [["a", "b"], [1, 2], [3, 4]]}
    path = book("Zqfile.xlsx", sheets, hidden=["Zqhid"])
    model = noron.train(path, "Mark", hidden=[2], epochs=2, **options)

    model.save("model.noron")
    noron.write_report(model, "report.html")

    assert "Zqodd" in repr(model)
    assert b"Zq" not in (tmp_path / "model.noron").read_bytes()
    assert "Zq" not in (tmp_path / "report.html").read_text(encoding="utf-8").partition("</main>")[0]
    assert any("Absences" in note and "row 4" in note for note in noron.load("model.noron").description.notes)
