import polars as pl

import noron


def test_taken_rows_are_read_as_they_were_among_the_others():
    table = noron.read_table(pl.DataFrame({"Fee": ["1.234", "2.000,5", "7.100"]}))
    assert table.column("Fee").values.to_list() == [1234, 2000.5, 7100]

    taken = table.take(pl.Series([2, 0]))

    assert taken.column("Fee").values.to_list() == [7100, 1234]
    assert taken.row_numbers.to_list() == [3, 1]
