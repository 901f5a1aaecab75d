import re
from datetime import date, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noron.errors import ColumnError
from noron.tables import ColumnStyle, read_table


def days(*parts):
    return (datetime(*parts) - datetime(1970, 1, 1)).total_seconds() / 86_400


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["7,5", "8", "-0,25"], [7.5, 8, -0.25]),
        (["7,5", "8.25", "6,5"], [7.5, 8.25, 6.5]),
        (["2.202.000", "1.500", "850"], [2_202_000, 1500, 850]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1_234_567]),
        (["1.234,5", "1\xa0234,5", "1'234,5"], [1234.5] * 3),
        (["0.125", "1.234"], [0.125, 1.234]),
        (["45%", "7,5 %", "0,5"], [0.45, 0.075, 0.5]),
        (["2.1-", "1,200.50-", "3.5", "0.25−"], [-2.1, -1200.5, 3.5, -0.25]),
        (["2,1-", "1.200-", "3,5"], [-2.1, -1200, 3.5]),
        (["$1,200.50", "-$3", "($4)", "$ (5)"], [1200.5, -3, -4, -5]),
        (["1.200.000 ₫", "5.000đ", "7.000 VND"], [1_200_000, 5000, 7000]),
        (["61.5 kg", "55kg", "70"], [61.5, 55, 70]),
        (["45 m²", "60 m2"], [45, 60]),
        (["−3", "１２.５", "1e3", " +4 ", ".5"], [-3, 12.5, 1000, 4, 0.5]),
        (["1", "NA", "n/a", "-", "?", " ", "NULL", "NaN", "#N/A", "2"], [1, *[None] * 8, 2]),
        (["05", "7", "10", "9"], [5, 7, 10, 9]),
    ],
)
def test_numbers_are_read_in_the_style_of_their_column(column_of, cells, values):
    column = column_of(cells)
    assert (column.kind, column.values.to_list(), column.unreadable.count()) == ("number", values, 0)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("'", "."), ("", ",")]),
    st.sampled_from(["{}", "{} €", "${}"]),
)
def test_formatted_money_reads_back_exactly(cents, marks, form):
    amounts = [cent / 100 for cent in cents]
    cells = [form.format(f"{amount:,.2f}".translate(dict(zip(b",.", marks, strict=True)))) for amount in amounts]
    assert read_table(pl.DataFrame({"price": cells})).column("price").values.to_list() == amounts


@pytest.mark.parametrize("stray", ["vắng", "#DIV/0!", "about 5", "500 g", "1.2.3"])
def test_a_stray_cell_among_numbers_is_missing_and_kept_for_the_report(column_of, stray):
    column = column_of(["7 kg", stray, "8 kg", "9 kg"])
    assert column.values.to_list() == [7, None, 8, 9]
    assert column.unreadable.to_list() == [None, stray, None, None]


def test_a_bare_number_above_one_among_percentages_is_not_guessed(column_of):
    assert column_of(["45%", "150%", "50"]).values.to_list() == [0.45, 1.5, None]


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "∞"])
def test_an_infinity_is_refused_with_its_row(column_of, cell):
    with pytest.raises(ColumnError, match=f"'value' has '{cell}' in row 3"):
        column_of(["1", cell, "2"])


def test_a_number_that_reads_two_ways_is_refused_only_when_its_column_is_used(read):
    table = read("fee;age\n850;20\n1.234;21\n")
    assert table.column("age").values.to_list() == [20, 21]
    with pytest.raises(ColumnError, match=r"'fee' has '1.234' in row 3.*--decimal"):
        table.column("fee")


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("fee;mark\n1.234;7,5\n", {}, 1234),
        ("fee;mark\n1.234;7.5\n", {}, 1.234),
        ("fee;mark\n1,234;7.5\n", {}, 1234),
        ("fee;mark\n1.234;7\n", {"decimal": ","}, 1234),
        ("fee;mark\n1.234;7\n", {"decimal": "."}, 1.234),
    ],
)
def test_other_columns_or_the_option_settle_a_lone_mark(read, text, options, value):
    assert read(text, **options).column("fee").values.to_list() == [value]


def test_commas_between_cells_suggest_decimal_points_and_the_guess_is_reported(read):
    table = read("fee,age\n1.234,20\n2.345,21\n")
    assert table.column("fee").values.to_list() == [1.234, 2.345]
    assert "decimal mark in column 'fee'" in table.notes[-1]
    with pytest.raises(ColumnError, match="--decimal"):
        read("fee,age\n850,20\n1.200,21\n").column("fee")


@pytest.mark.parametrize(
    ("trained_on", "cell", "value"),
    [
        (["850", "15000"], "1.234", 1234),
        (["850", "15000"], "1,234", 1234),
        (["0.5", "2.25"], "1,234", 1.234),
        (["0,5", "2,25"], "1.234", 1.234),
        (["0,5", "2.000,25"], "1.234", 1234),
        (["0.5", "2.25"], "7,5", 7.5),
        (["0.5", "0.25"], "45%", 0.45),
        (["5 kg", "6 kg"], "7 kg", 7),
        (["5 kg", "6 kg"], "700 g", None),
        (["0", "1"], "TRUE", 1),
        (["5", "6"], "007", 7),
        (["5", "6"], "absent", None),
        (["5", "6"], "", None),
    ],
)
def test_one_cell_is_read_as_training_suggests(column_of, trained_on, cell, value):
    column = column_of([cell], like=column_of(trained_on).style)
    assert (column.kind, column.values.to_list()) == ("number", [value])
    assert column.unreadable.to_list() == [cell if cell and value is None else None]


@given(
    st.lists(st.dates(date(1950, 1, 1), date(2049, 12, 31)), max_size=5),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%Y",
            "%d-%m-%y",
            "%m/%d/%y",
            "%d %b %Y",
            "%d-%b-%y",
            "%B %d, %Y",
            "%A, %d %B %Y",
            "ngày %d tháng %m năm %Y",
            "%Y-%m-%dT00:00:00Z",
            "%m/%d/%Y 12:00 AM",
            "%Y%m%d",
        ]
    ),
)
def test_formatted_dates_read_back_exactly(dates, form):
    dates = [*dates, date(2024, 1, 31)]
    # Windows' strftime drops the accents that its code page lacks.
    cells = [re.sub("%.", lambda field, day=day: day.strftime(field[0]), form) for day in dates]
    column = read_table(pl.DataFrame({"Start date": cells})).column("Start date")
    assert (column.kind, column.values.to_list()) == ("date", [(day - date(1970, 1, 1)).days for day in dates])


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31 18:30:00",
        "2024-01-31T18:30:00.000",
        "31/1/2024 6:30 PM",
        "2024-02-01T00:00+05:30",
        "45322,770833333",
    ],
)
def test_the_time_of_day_is_a_fraction(column_of, cell):
    assert column_of([cell], like=ColumnStyle("date")).values[0] == pytest.approx(days(2024, 1, 31, 18, 30), abs=1e-8)


def test_an_impossible_date_is_unreadable(column_of):
    column = column_of(["2024-01-31", "2024-02-30", "13-02-24", "2024-03-01"])
    assert column.values.to_list() == [days(2024, 1, 31), None, days(2024, 2, 13), days(2024, 3, 1)]
    assert column.unreadable.drop_nulls().to_list() == ["2024-02-30"]


def test_serial_numbers_are_dates_only_under_a_heading_that_says_so(column_of):
    assert column_of(["45322", "38399"], "Ngày sinh").values.to_list() == [days(2024, 1, 31), days(2005, 2, 16)]
    assert column_of(["45322", "38399"], "Income").kind == "number"
    assert column_of(["2005", "2004"], "Birth year").kind == "number"


def test_a_date_that_reads_two_ways_needs_something_to_settle_it(read, column_of):
    with pytest.raises(ColumnError, match=r"'03/04/2025' in row 2.*--date-order"):
        column_of(["03/04/2025"])
    april, march = [days(2025, 4, 3)], [days(2025, 3, 4)]
    assert column_of(["03/04/2025"], date_order="mdy").values.to_list() == march
    assert column_of(["03/04/2025"], like=column_of(["31/01/2024"]).style).values.to_list() == april
    assert column_of(["03/04/2025"], like=column_of(["01/31/2024"]).style).values.to_list() == march
    assert column_of(["03.04.2025"]).values.to_list() == april
    day_first = ColumnStyle("date", date_order="dmy")
    assert read("start,end\n03/04/2025,04/30/2025\n").column("start", day_first).values.to_list() == march


@pytest.mark.parametrize("moment", ["2024-02-11 10:00:00", "2024-02-11T10:00:00.1239"])
def test_a_moment_is_the_same_number_alone_among_others_and_in_either_form(moment):
    expected = (datetime.fromisoformat(moment[:23]) - datetime(1970, 1, 1)) / timedelta(days=1)
    for cells in [moment], [moment, "2024-02-12 11:00:00"], ["1 Feb 2024", moment, "2 Feb 2024"]:
        days = read_table(pl.DataFrame({"when": cells})).column("when").values
        assert days[cells.index(moment)] == expected
