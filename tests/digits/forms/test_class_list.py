import random

import polars as pl
import pytest
from printed_tables import form_of

import noron

IDS = [f"0{2400 + number}" for number in range(1, 13)]
CLASS = pl.DataFrame({"No": range(1, 13), "Id": IDS, "Name": [f"Pupil {letter}" for letter in "ABCDEFGHIJKL"]})


@pytest.fixture
def matched(tmp_path):
    def match(rows, students=CLASS):
        form = form_of([["Key", "Mark"], *rows])
        notes = noron.write_forms(form, tmp_path / "out.csv", class_list=students, force=True)
        return pl.read_csv(tmp_path / "out.csv", infer_schema=False), " ".join(notes)

    return match


def test_marks_follow_their_ids_in_any_order(matched):
    table, _ = matched([[IDS[at], str(at + 20)] for at in random.Random(0).sample(range(12), 12)])
    assert table.columns == ["No", "Id", "Name", "Mark"]
    assert table.select("Id", "Mark").rows() == [(key, str(at + 20)) for at, key in enumerate(IDS)]


def test_an_unsure_id_is_placed_only_where_the_order_bears_it_out(matched):
    keys = [IDS[0], IDS[1] + "?", *IDS[2:5], IDS[6] + "?", *IDS[7:]]
    table, notes = matched([[key, str(at + 20)] for at, key in enumerate(keys)])
    assert table["Mark"].to_list()[:8] == ["20", "21", "22", "23", "24", None, None, "26"]
    assert table.row(-1) == (None, "02407?", None, "25")
    assert "1 row has an id that is unsure" in notes


@pytest.mark.parametrize("seed", range(60))
def test_a_misread_id_puts_no_mark_on_another_student(matched, seed):
    luck = random.Random(seed)
    present = [range(12), range(8), luck.sample(range(12), 12), luck.sample(range(12), 8)][seed % 4]
    rows = [[IDS[at], str(at + 20)] for at in present]
    row = luck.choice(rows)
    row[0] = row[0][:-1] + luck.choice([digit for digit in "0123456789" if digit != row[0][-1]])
    table, _ = matched(rows)
    assert all(mark in (None, str(at + 20)) for at, mark in enumerate(table["Mark"][:12]))
    assert sorted(table["Mark"].drop_nulls()) == sorted(mark for _, mark in rows)
    assert seed % 4 == 3 or table["Mark"][:12].count() >= len(rows) - 3


def test_without_ids_the_order_is_used_if_the_counts_agree(matched):
    rows = [[str(at + 1), str(at + 20)] for at in range(12)]
    table, notes = matched([*rows, ["13", ""]])
    assert (table["Mark"].to_list(), "in order" in notes) == ([mark for _, mark in rows], True)
    with pytest.raises(noron.NoronError, match="has 11 rows where the list has 12"):
        matched(rows[:-1])


def test_another_class_of_the_same_size_is_refused(matched):
    with pytest.raises(noron.NoronError, match="not those of the list's column 'Id'"):
        matched([[f"0{3500 + at}", "7"] for at in range(12)])


def test_the_list_is_never_replaced(tmp_path):
    CLASS.write_csv(path := tmp_path / "class.csv")
    with pytest.raises(noron.FileError):
        noron.write_forms(form_of([[key, "7"] for key in IDS]), path, class_list=path, force=True)
    assert pl.read_csv(path).columns == CLASS.columns


def test_rows_beside_no_student_are_still_there_when_the_workbook_is_read(tmp_path):
    rows = [[key, str(at + 20), "7"] for at, key in enumerate([*IDS[:10], "09876", "09765"])]
    noron.write_forms(form_of([["Key", "Mark", "Oral"], *rows]), tmp_path / "out.xlsx", class_list=CLASS)
    assert noron.read_table(tmp_path / "out.xlsx").column("Mark").values.cast(int).to_list() == [
        *range(20, 30),
        None,
        None,
        30,
        31,
    ]
