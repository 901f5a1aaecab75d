"""Text in a database is read as ``predict`` reads it, or else is named in the notes."""

import random
import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from engines import notes_of

import noron
from noron.export.readings import MISSING_MARKS, CellParser
from noron.export.sql.cells import number_rows, read_cells
from noron.export.sql.dialects import DIALECTS
from noron.export.sql.query import Query
from noron.tables import ColumnStyle
from noron.tables.spelling import is_missing

NUMBER, DATE = ColumnStyle("number"), ColumnStyle("date")


def read_in_sql(database, cells, style, types=None):
    database.store("cells", pl.DataFrame({"c": cells}), types)
    query, readings = Query(DIALECTS[database.dialect], "noron_"), [CellParser("c", style, (0, 0), "")]
    rows = number_rows(query, "cells", readings)
    joined = f"{rows.step} k JOIN {read_cells(query, rows.step, readings)} v ON v.id = k.id"
    step = query.select("found", {"x": "x"}, joined, carrying=f"k.{rows.tag}")
    return database.fetch(
        query.statement(f"SELECT x FROM {rows.source} LEFT JOIN {step} s ON s.{rows.tag} = {rows.match}{rows.order}")
    )["x"]


def read_in_python(cells, style):
    return noron.read_table(pl.DataFrame({"c": cells, "n": range(len(cells))})).column("c", style).values.to_list()


PLAIN = [
    "7",
    " 7.5\t",
    "-.5",
    "+5.",
    "1e3",
    "2.5E-07",
    "1e300",
    "−3",
    "(12)",
    "2.1-",
    "007",
    "yes",
    "FALSE",
    "",
    "n/a",
    None,
]
JUNK = ["absent", "1-2", "1.2.3", "1e", "5-", "1 2", "12,34,5", "0x1F", "5 kg", "1lr", "e5", "1,2.3,4"]
TIMES = ["2024-02-29", "2024/2/3", "2024-03-01T07:05:09.25", "2024-03-01 23:30:00+07", "2024-03-01 01:30-03:30"]


@pytest.mark.parametrize(
    ("style", "cells"),
    [
        (NUMBER, [*PLAIN, *JUNK, "1,234", "1,234,567.5", "1 234", "0,125", "1234,567"]),
        (NUMBER, ["7,5", "1.234", "1,234", "1.200.000", "8.25"]),
        (ColumnStyle("number", lone_mark="thousands"), ["1.234", "850"]),
        (ColumnStyle("number", decimal=","), ["1.234", "1,234"]),
        (ColumnStyle("number", unit="%"), ["45%", "7.5 %", "0.5", "50"]),
        (ColumnStyle("number", unit="$"), ["$1,200.50", "-$5", "US$ 7", "($3)", "9", "€4"]),
        (ColumnStyle("number", unit="₫"), ["25.000 đ", "25.000VND", "300₫"]),
        (ColumnStyle("number", unit="m"), ["2 m", "1m75", "3 cm"]),
        (DATE, [*TIMES, "2024-03-01 12:10 AM", "2024-03", "45000", "45000.25", "20240131", "1900-03-01", None]),
        (DATE, ["2023-02-29", "2024-13-01", "0000-00-00", "2024-01-01 noon", "2024-01-011", "2024", "soon", "N/A"]),
        (DATE, ["31/01/2024", "3/4/24", "03-04-1999 7:05 pm", "31/02/2024"]),
        (DATE, ["01/31/2024", "3/4/75"]),
        (DATE, ["03.04.2024"]),
        (ColumnStyle("date", date_order="mdy"), ["03/04/2024"]),
    ],
)
def test_cells_are_read_as_predict_reads_them(database, style, cells):
    ours, theirs = np.array([read_in_sql(database, cells, style), read_in_python(cells, style)], float)
    np.testing.assert_allclose(ours, theirs, rtol=1e-13)


def test_what_reads_two_ways_or_is_no_double_is_left_unread(database):
    assert read_in_sql(database, ["1,234", "1e999", "1e-9999", "Infinity"], NUMBER)[1:] == [None] * 3
    assert read_in_sql(database, ["1,234"], NUMBER) == [None]
    assert read_in_sql(database, ["03/04/2024"], DATE) == [None]


def test_a_stored_number_is_never_taken_for_thousands(database):
    style = ColumnStyle("number", decimal=",", lone_mark="thousands")
    assert read_in_sql(database, [1.234], style, {"c": "DECIMAL(9, 3)"}) == [1.234]


def test_random_text_is_never_read_as_another_number_than_in_predict(database):
    pick = random.Random(0)
    cells = ["".join(pick.choices("0011223399..,,-+e ", k=pick.randint(1, 7))) for _ in range(400)]
    cells = [f"{whole}.5" for whole in range(200)] + [cell for cell in cells if not re.search(r"e.*\d{3}", cell)]

    pairs = list(zip(cells, read_in_sql(database, cells, NUMBER), read_in_python(cells, NUMBER), strict=True))

    assert [cell for cell, ours, theirs in pairs if ours is not None and ours != pytest.approx(theirs)] == []
    assert sum(ours is not None for _, ours, _ in pairs) > 300


def test_random_moments_fall_on_pythons_calendar(database):
    pick = random.Random(0)
    seconds = [pick.randint(-(10**10), 10**10) for _ in range(100)]
    cells = [str(datetime(1970, 1, 1) + timedelta(seconds=each)) for each in seconds]

    assert read_in_sql(database, cells, DATE) == [each / 86_400 for each in seconds]


def test_an_unreadable_cell_is_named_and_a_missing_one_is_not(database, small, intake):
    frame = intake[12:16].cast(pl.String).with_columns(id=pl.Series(["it's 5\\", "NULL", "—", "#DIV/0!"]))

    notes = notes_of(database.score(small, frame))

    assert notes == small.predict(frame)["noron_notes"].to_list()
    assert [note is None for note in notes] == [False, True, True, False]


def test_every_mark_of_a_missing_value_is_one_in_predict_too():
    assert all(map(is_missing, MISSING_MARKS))
