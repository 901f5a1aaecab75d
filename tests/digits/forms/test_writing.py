import openpyxl
import polars as pl
import pytest
from printed_tables import form_of

import noron


@pytest.fixture
def written(tmp_path):
    def write(*forms):
        notes = noron.write_forms(forms, tmp_path / "out.xlsx", force=True)
        book = openpyxl.load_workbook(tmp_path / "out.xlsx")
        return [[*map(list, sheet.values)] for sheet in book], book, [note.code for note in notes]

    return write


def test_numbers_are_numbers_and_codes_and_formulas_are_text(written):
    rows = [["Id", "=A1", None], ["007", "7,5", "-"], ["120", "10", "/"], ["121", "=B2", "08"], ["122", "8", "08"]]
    (values,), book, _ = written(form_of(rows))
    assert values == [
        ["Id", "=A1", "column_3"],
        ["007", 7.5, None],
        ["120", 10, None],
        ["121", "=B2", 8],
        ["122", 8, 8],
    ]
    assert {book.active[at].data_type for at in ("B1", "B4")} == {"s"}


def test_only_unsure_cells_are_highlighted_and_they_and_unread_words_have_pictures(written):
    (values,), book, _ = written(form_of([[None, None], [None, "7?"], [None, "8"], [None, "?"], [None, "9"]]))
    assert [row[1] for row in values] == ["column_2", "7?", 8, "(blank)?", 9]
    assert [cell.coordinate for row in book.active for cell in row if cell.fill.patternType] == ["B2", "B4"]
    pictured = {(image.anchor._from.row, image.anchor._from.col) for image in book.active._images}
    assert pictured == {(row, 0) for row in range(5)} | {(0, 1), (1, 1), (3, 1)}


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".parquet"])
def test_however_many_cells_are_unsure_none_is_read_back_as_a_value(tmp_path, suffix):
    marks = ["7,5", "8,5?", "6?", "-?", None, "9", "5?", "4?", "3?", "2?"]
    rows = [["No", "Mark"], *([str(number), mark] for number, mark in enumerate(marks, 1))]
    noron.write_forms(form_of(rows), path := tmp_path / f"out{suffix}")
    column = noron.read_table(path).column("Mark")
    assert (column.kind, column.values.drop_nulls().to_list(), column.unreadable.count()) == ("number", [7.5, 9], 8)


def test_photos_stack_without_their_repeated_headings_and_no_student_is_taken_for_one(written):
    first = form_of([[None, None, None], ["1", None, "7"], ["2", None, "8"]], "in/a.jpg")
    second = form_of([[None, None, None], ["3", None, "9"], ["", "", ""]], "b.jpg")
    third = form_of([["4", None, None], ["5", None, "6"]], "c.jpg")
    (values,), *_ = written(first, second, third)
    assert [row[0] for row in values] == ["column_1", 1, 2, 3, 4, 5]
    assert [row[3] for row in values] == ["noron_source", "a.jpg", "a.jpg", "b.jpg", "c.jpg", "c.jpg"]


def test_merged_headings_become_one_row(written):
    rows = [["Class 7", ..., ...], ["No", "Term", ...], [..., "1", "2"], ["1", "7", "8"], ["2", "5", "6"]]
    (values,), *_ = written(form_of(rows, spans={(0, 0): (1, 3), (1, 0): (2, 1), (1, 1): (1, 2)}))
    assert values == [["No", "Term 1", "Term 2"], [1, 7, 8], [2, 5, 6]]


def test_a_number_across_two_rows_is_sure_for_neither(written):
    (values,), *_ = written(form_of([["No", "Mark"], ["1", "7"], ["2", ...]], spans={(1, 1): (2, 1)}))
    assert values[1:] == [[1, "7?"], [2, "7?"]]


@pytest.mark.parametrize("other", [[["No"], ["1"]], [["No", "Physics"], ["1", "9"]]])
def test_unlike_tables_get_a_sheet_each_and_cannot_share_a_csv(written, tmp_path, other):
    forms = form_of([["No", "Maths"], ["1", "7"]], "a.jpg"), form_of(other, "b.jpg")
    sheets, _, codes = written(*forms)
    assert ([sheet[0] for sheet in sheets], codes[0]) == ([["No", "Maths"], other[0]], "formfiles.unlike")
    with pytest.raises(noron.FileError, match=r"a\.jpg has 2 columns; b\.jpg has"):
        noron.write_forms(forms, tmp_path / "out.csv")


def test_the_workbook_goes_straight_into_train_and_predict(tmp_path):
    marks = [[None, f"{n % 10},5" + "?" * (n == 3), str(n % 10 + n % 2)] for n in range(40)]
    forms = [form_of([[None, "Oral", "Final"], *marks[start : start + 20]], f"{start}.jpg") for start in (0, 20)]
    noron.write_forms(forms, path := tmp_path / "out.xlsx")
    model = noron.train(path, "Final")
    predicted = model.predict(path)
    assert predicted.height == 40
    assert predicted.select(pl.corr(pl.col("Final").cast(float), "Final_predicted")).item() > 0.8
