import sqlite3
from contextlib import closing
from datetime import date

import pytest
import xlsxwriter

from noron.dmx.sources import Sources
from noron.dmx.syntax import Name, OpenQuery, Place
from noron.errors import DmxError


def ask(source, *queries):
    sources, place = Sources({"S": source}, {}, {}), Place(1, 1)
    tables = [sources.run(OpenQuery(Name("s", place=place), sql, place=place), []) for sql in queries]
    return tables[-1].cells.rows()


@pytest.fixture
def sheet(students, tmp_path):
    students.write_csv(path := tmp_path / "students.csv")
    return path


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM students",
        "select NAME, [Absences] + 1 as X from Students where Entry > 9.5 and shift like 'E%' order by x desc, id",
        "SELECT s.shift, COUNT(*) FROM students s GROUP BY s.shift ORDER BY 1",
        "SELECT students.id FROM students WHERE id IN (SELECT absences FROM students) ORDER BY id",
        "WITH few AS (SELECT * FROM students WHERE id = 4) SELECT b.name FROM few a JOIN students b ON a.id = b.id",
        "SELECT CASE WHEN result = 'Fail' THEN 'from' ELSE NULL END FROM students -- a remark",
        "SELECT id FROM students WHERE id < 0",
    ],
)
def test_a_file_answers_as_sqlite_does(sheet, school, sql):
    with closing(sqlite3.connect(school)) as connection:
        assert ask(sheet, sql) == connection.execute(sql).fetchall()


def test_a_file_takes_the_habits_of_t_sql(sheet):
    assert ask(sheet, "SELECT TOP (2) [id] FROM School.dbo.[Students] WHERE name <> N'x' ORDER BY id DESC;") == [
        (200,),
        (199,),
    ]


def test_codes_that_look_like_numbers_are_carried_as_written(tmp_path):
    rows = [("10E1", "1.10", "007", "7,5"), ("2E3", "1.1", "12", "8"), ("3E1", "1.2", "345", "9")]
    (path := tmp_path / "t.csv").write_text("\n".join(map(";".join, [("a", "b", "c", "d"), *rows])))
    assert ask(path, "SELECT a, b, c FROM t WHERE d < 9") == [row[:3] for row in rows[:2]]


def test_a_messy_file_answers_as_a_clean_one(tmp_path):
    text = "Marks\n\nId;Họ tên;Mark;Born\n01; An  Le ;7,5;31/01/2010\n02;Bình;N/A;01/02/2010\n03;;9;02/02/2010\n"
    (path := tmp_path / "marks.csv").write_text(text, "utf-16", newline="\r\n")
    expected = [("01", "An Le", 7.5, date(2010, 1, 31)), ("03", None, 9.0, date(2010, 2, 2))]
    assert ask(path, "SELECT id, [họ tên], mark, born FROM marks WHERE mark > 7") == expected


def test_dates_that_read_two_ways_are_carried_but_not_compared(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,born\n1,03/04/2010\n2,05/06/2010\n")
    assert ask(path, "SELECT born FROM t WHERE id = 1") == [("03/04/2010",)]
    with pytest.raises(DmxError, match="--date-order"):
        ask(path, "SELECT id FROM t WHERE born > '2010-01-01'")


def test_a_condition_sees_through_letter_case_and_failed_formulas(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,shift,mark\n1,Day,5\n2,DAY ,6\n3,Day,#DIV/0!\n4,Night,7\n")
    assert ask(path, "SELECT id FROM t WHERE shift = 'Day' AND mark > 1") == [(1,), (2,)]


def test_each_sheet_is_a_table(students, intake, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "school.xlsx") as book:
        students.write_excel(book, "Students")
        intake.write_excel(book, "Intake")
    assert ask(path, "SELECT COUNT(*) FROM [students$] a JOIN intake b ON a.id = b.id") == [(60,)]
    with pytest.raises(DmxError, match="Did you mean 'Intake'"):
        ask(path, "SELECT * FROM intak")


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("SELECT absence FROM students", "Did you mean 'absences'"),
        ("DELETE FROM students", "only reads"),
        ("SELECT * FROM read_csv('{}')", "must name a table"),
        ("SELECT * FROM students, '{}'", "must name a table"),
        ("SELECT * FROM intake", "holds one table"),
    ],
)
def test_a_query_keeps_to_reading_its_own_table(sheet, sql, words):
    with pytest.raises(DmxError, match=words):
        ask(sheet, "SELECT id FROM students", sql.format(sheet))


@pytest.mark.parametrize(
    ("term", "joiner"), [("SELECT id FROM students", " UNION "), ("students", ", "), ("TRUE", " = "), ("id", " & ")]
)
def test_a_chain_that_would_crash_polars_is_refused(sheet, term, joiner):
    with pytest.raises(DmxError, match="at most"):
        ask(sheet, f"SELECT id FROM students, ({joiner.join([term] * 2000)})")
