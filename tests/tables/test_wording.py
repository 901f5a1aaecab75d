"""What is said about a table stays whole as a message, so that none of it is left in English."""

import re
import sqlite3
from contextlib import closing
from typing import get_args

import pytest

import noron
from noron.errors import NoronError
from noron.messages import speaking
from noron.messages.entries import entries
from noron.tables.layout.doubts import Doubt
from noron.tables.layout.non_data import Reason


def in_vietnamese(message):
    with speaking("vi"):
        return message.worded()


def refusal(source, **options):
    with pytest.raises(NoronError) as caught:
        noron.read_table(source, **options).column("a")
    return in_vietnamese(caught.value.message)


@pytest.mark.parametrize("part", ["files", "reading", "workbooks", "databases"])
def test_an_error_names_the_same_options_in_both_languages(part):
    # The studio finds by them which choice to offer.
    for code, entry in entries(part).items():
        english, vietnamese = (set(re.findall("--[a-z-]+", words)) for words in (entry.other, entry.vietnamese))
        assert english == vietnamese, code


def test_an_error_keeps_its_cause_when_a_file_is_blamed(tmp_path):
    (path := tmp_path / "t.csv").write_text('a,b\n1,"2\n3,4\n')
    assert refusal(path).startswith(f'Không đọc được {str(path)!r}. Dấu ngoặc kép (") mở ở dòng 2 ')


def test_an_error_about_a_cell_is_worded_throughout(tmp_path):
    (path := tmp_path / "t.csv").write_text("a;b\n1.234;x\n2.345;y\n")
    assert refusal(path).startswith("Cột 'a' có '1.234' ở dòng 2, trong đó '.' có thể là dấu thập phân")


def test_an_error_about_a_database_is_worded_throughout(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "t.db")) as connection:
        connection.execute("CREATE TABLE marks (a)")
    assert refusal(path, table="marks") == "Không có dòng nào trong bảng 'marks' từ cơ sở dữ liệu SQLite 't.db'."


def test_notes_and_reasons_are_worded_throughout(tmp_path):
    rows = "".join(f"{row};{row * 7 % 10},5;{'AB'[row % 2]}\n" for row in range(1, 21))
    (path := tmp_path / "t.csv").write_text(f"Marks\n\nNo;Mark;Class\n{rows}")
    overview = noron.read_table(path).overview()
    assert [*map(in_vietnamese, overview.notes)] == [
        "Đã đọc như văn bản UTF-8, các ô cách nhau bằng dấu chấm phẩy.",
        "Đã bỏ qua dòng 1: nằm phía trên bảng.",
    ]
    reasons = [in_vietnamese(column.reason) for column in overview.columns]
    assert reasons == ["chỉ là số thứ tự dòng", "chứa các con số", "chứa một tập nhãn"]
    assert in_vietnamese(overview.columns[1].values) == "0,5 đến 9,5"


def test_every_reason_for_skipping_or_doubting_a_row_has_words():
    codes = [f"layout.why.{why}" for why in get_args(Reason)] + [f"layout.doubt.{each}" for each in get_args(Doubt)]
    assert set(codes) <= entries("layout").keys()
