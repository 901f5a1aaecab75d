import csv
import gzip
import io
import re
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noron.errors import FileError, NoronError
from noron.tables import read_table
from noron.tables.chunks.spill import Spill
from noron.tables.io.csv import splitting

SHEET = "name,score\nZoë,7\nRené,8\n"
ROWS = [("Zoë", "7"), ("René", "8")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_usual_encodings_are_found(read, encoding):
    table = read(SHEET.encode(encoding))
    assert (table.names, table.cells.rows()) == (["name", "score"], ROWS)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_after_megabytes_of_ascii_is_decoded(read, encoding):
    table = read(("name,score\n" + "Anne,1\n" * 200_000 + "Zoë,2\n").encode(encoding))
    assert table.cells.row(-1) == ("Zoë", "2")


def test_the_encoding_can_be_given_and_is_reported(read):
    table = read("name,score\nŁucja,7\n".encode("cp1250"), encoding="windows-1250")
    assert table.cells["name"][0] == "Łucja"
    assert "CP1250" in table.notes[0]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " "])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_separators_and_line_ends_are_found(read, separator, line_end):
    assert read(SHEET.replace(",", separator).replace("\n", line_end)).cells.rows() == ROWS


def test_gzip_is_known_by_its_content(read):
    assert read(gzip.compress(SHEET.encode())).cells.rows() == ROWS


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("name;mark, final\nAn;7,5\nBo;8,5\n", {}, [("An", "7,5"), ("Bo", "8,5")]),
        ("name;mark, final\nAn;7,5\n", {"expected": ["name"]}, [("An", "7,5")]),
        ("mark\n7,5\n8,25\n", {"expected": ["Mark"]}, [("7,5",), ("8,25",)]),
        ("mark\n7,5\n8,25\n", {}, [("7,5",), ("8,25",)]),
        ("full name\nAn Lee\nBo Kim\n", {}, [("An Lee",), ("Bo Kim",)]),
        ("sep=:\na:b\n1:2\n", {}, [("1", "2")]),
        ("a~b\n1~2\n", {"separator": "~"}, [("1", "2")]),
        ("a\tb,c\n1\t2,3\n", {"separator": "tab"}, [("1", "2,3")]),
        ("  x    y\n 1.5  20\n12.5   3\n", {}, [("1.5", "20"), ("12.5", "3")]),
        ('a,b\n1,5" disk\n2,3" disk\n', {}, [("1", '5" disk'), ("2", '3" disk')]),
        ('a, b\n1, "x, y"\n', {}, [("1", "x, y")]),
        ('a,b\n1,"x" \n2,"y\nz"\n', {}, [("1", "x "), ("2", "y\nz")]),
        ("a,b\n007, x \n", {}, [("007", " x ")]),
    ],
)
def test_cells_are_cut_where_the_writer_meant(read, text, options, rows):
    assert read(text, **options).cells.rows() == rows


@given(
    st.lists(st.lists(st.text('a1 ,;"\n\ré', max_size=4), min_size=3, max_size=3), min_size=1, max_size=6),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_both_splitters_undo_the_standard_writer(rows, quoting):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows)
    data = text.getvalue().encode()
    wanted = [tuple(cell or None for cell in row) for row in rows]
    filled = [row for row in wanted if any(cell and cell.strip() for cell in row)]

    assert [row for grid in splitting._split_any(text_of(data), ",") for row in grid.cells.rows()] == filled
    with suppress(splitting._IrregularError):
        assert pl.concat(grid.cells for grid in splitting._split_rectangles(text_of(data), ",")).rows() == wanted


def text_of(data):
    return splitting.Text(io.BytesIO(data), len(data), "utf-8", Spill())


def test_a_clean_file_with_quotes_and_blanks_takes_the_quick_splitter():
    (grid,) = splitting._split_rectangles(text_of(b'"a",b\r\n"x, ""y""",\r\n1,2\r\n'), ",")
    assert grid.cells.rows() == [("a", "b"), ('x, "y"', None), ("1", "2")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n ,\n", "empty"),
        (b"a,b\n", "no rows"),
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n<< /Type /Catalog >>\n", "not a table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not a table"),
        (b"PK\x03\x04" + bytes(40), "cut short"),
        (b"PAR1" + bytes(40), "cut short"),
        (gzip.compress(SHEET.encode())[:-9], "cut short"),
        (b'a,b\n1,x\n2,"y\n3,z\n', "opens in row 3"),
        (b'a,b\n1,"x\n2,"y"\n3,z\n', "opens in row 2"),
        (b'a,b\n1,x\n2,"y', "opens in row 3"),
        (b"name,score\nAn,7\nLee, Bo,8\nCy,9\n", "Row 3 has 3 cells"),
        (b"a,b\n1," + b"x" * 100_001, "limit of 100,000"),
        (b"a,b\n1," + b"x" * 200_000, "limit of 100,000"),
        (b"a," * 20_001 + b"\n" + b"1," * 20_001, "limit is 20,000"),
        (b"heading," * 20_001 + b"\n" + b"1," * 20_001, "limit is 20,000"),
        (b"a," * 10_000 + b"\n1,2" * 5_000, "far more than"),
        (b"a,b\n" + b"1,2\n" * 5_000 + b"1," * 10_000, "far more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_holds_no_table_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(FileError, match=rf"sheet\.csv.*{re.escape(cause)}"):
        read(content)


def test_an_endless_line_is_refused_before_it_is_split(read):
    with pytest.raises(FileError, match="line is longer than the limit of 10,000,000"):
        read(b"a,b\n" + b"," * 10_000_001)


def test_a_gzip_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr("noron.tables.io.sources._ALWAYS_UNPACKED", 10**6)
    with pytest.raises(FileError, match="200 times its size"):
        read(gzip.compress(b"0" * 10**7))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoding": "klingon"}, "no encoding"),
        ({"encoding": "utf-16"}, "not all utf-16"),
        ({"encoding": "utf-8"}, "not all utf-8"),
        ({"separator": ";;"}, "one character"),
        ({"decimal": ";"}, "decimal mark"),
        ({"date_order": "ydm"}, "date order"),
        ({"header_row": 9}, "past the end"),
        ({"header_row": -1}, "counts from 1"),
        ({"kinds": {"score": "numbers"}}, "Did you mean 'number'"),
        ({"kinds": {"scor": "number"}}, "Did you mean 'score'"),
    ],
)
def test_a_wrong_option_is_named(read, options, cause):
    with pytest.raises(NoronError, match=cause):
        read(b"name,score\nZo\xeb,7\n", **options)


def test_a_missing_file_and_a_foreign_object_are_refused(tmp_path):
    with pytest.raises(FileError, match="no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(NoronError, match="not int"):
        read_table(3)


def test_a_line_may_be_far_longer_than_a_cell(read):
    assert read(b"a;b\n" + (b"x" * 100_000 + b";" + b"y" * 100_000 + b"\n") * 2).cells.shape == (2, 2)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("within", [", ", ",", ";", "; ", "|"])
@pytest.mark.parametrize("title", [[], [["Marks, term 1"]]], ids=["bare", "titled"])
@pytest.mark.parametrize("items", [2, 5])
def test_a_list_in_every_row_does_not_pass_for_the_separator(read, separator, within, title, items):
    subjects = ["art", "maths", "music", "history", "sport", "physics"]
    lists = [within.join((subjects * 2)[row : row + items]) for row in range(6)]
    text = io.StringIO()
    rows = [[f"S{row:03}", chosen, row + 4] for row, chosen in enumerate(lists)]
    csv.writer(text, delimiter=separator).writerows([*title, ["Id", "Subjects", "Mark"], *rows])

    assert read(text.getvalue()).column("Subjects").cells.to_list() == lists
