import polars as pl

from noron import read_table

SHEET = """Term 1 marks;;;;
Id;Mark;Shift;Born;Seen
007;7,5;Day;31/01/2005;03/04/2025
008;absent;day ;01/02/2005;04/05/2025
009;;Evening;15/03/2005;05/06/2025
""" + "".join(f"0{row};{row % 9},25;Day;20/01/2006;\n" for row in range(10, 30))


def test_the_overview_gives_each_columns_kind_gaps_and_values(tmp_path):
    (tmp_path / "marks.csv").write_text(SHEET)
    table = read_table(tmp_path / "marks.csv")

    columns = {column.name: column for column in table.overview().columns}
    assert [column.kind for column in columns.values()] == ["identifier", "number", "category", "date", "date"]
    assert (columns["Mark"].blank, columns["Mark"].unreadable, columns["Mark"].values) == (1, 1, "0.25 to 8.25")
    assert columns["Shift"].values == "Day, Evening"
    assert columns["Seen"].values == "2025-04-03 to 2025-06-05"
    assert "semicolons" in str(table)


def test_an_ambiguous_column_is_shown_with_its_remedy_and_hides_no_other(tmp_path):
    (tmp_path / "marks.csv").write_text("Seen,Mark\n03/04/2025,1\n04/05/2025,3\n")

    seen, mark = read_table(tmp_path / "marks.csv").overview().columns
    assert (seen.kind, mark.kind) == (None, "number")
    assert "--date-order" in seen.reason


def test_a_long_table_is_typed_as_a_short_one_is_late_values_and_errors_included():
    cells = {
        "few": ["Day", "day ", None, "NULL"] * 15_000,
        "late": ["A"] * 59_999 + ["b"],
        "when": ["03/04/2025"] * 60_000,
    }
    table = read_table(pl.DataFrame(cells))

    assert [column.kind for column in table.overview().columns] == ["category", "category", None]
    assert table.column("few").values.to_list() == ["day", "day", None, None] * 15_000
    assert table.column("late").values.to_list() == ["a"] * 59_999 + ["b"]
