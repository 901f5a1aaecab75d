"""A query's result as aligned text, laid out a column at a time so that a million rows are quick."""

from collections.abc import Iterator
from typing import BinaryIO, cast

import polars as pl

from noron.errors import harmless
from noron.messages import counted
from noron.tables.io.frames import is_simple

_DIGITS = 6
_WIDEST_PADDING = 60  # One long cell should not widen every row.
_CONTROL = r"[\x00-\x1f\x7f-\x9f]"


def write_result(frame: pl.DataFrame, file: BinaryIO) -> None:
    """A table in a cell gets a line for each of its rows, and a column for each of its own."""
    tables = [column for column in frame if column.dtype == pl.List]
    lines = pl.DataFrame({"row": pl.int_range(frame.height, eager=True)}).with_columns(line=0)
    if tables and frame.height:
        heights = pl.max_horizontal(1, *(table.list.len() for table in tables))
        lines = lines.with_columns(line=pl.int_ranges(heights)).explode("line", empty_as_null=False)
    *others, last = (shown for column in frame for shown in _spread(column, lines["row"], lines["line"]))
    columns = [*(_aligned(*shown) for shown in others), _aligned(*last, is_last=True)]
    text = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    text.write_csv(file, include_header=False, separator=" ", quote_style="never")
    file.write(f"({counted(frame.height, 'row').worded()})\n\n".encode())


def _spread(column: pl.Series, row: pl.Series, line: pl.Series) -> Iterator[tuple[str, pl.Series, pl.Series]]:
    """Yield a heading, the cell for each line, and which of those lines are to stay blank."""
    cells = column if len(row) == len(column) else column.gather(row)
    if column.dtype != pl.List:
        yield column.name, cells, line > 0
        return
    for field in cells.list.get(line, null_on_oob=True).struct.unnest():
        yield f"{column.name}.{field.name}", field, line >= cells.list.len().fill_null(0)


def _aligned(heading: str, cells: pl.Series, blank: pl.Series, *, is_last: bool = False) -> pl.Series:
    text = _as_text(cells).fill_null("NULL")
    text = pl.concat([_printable(pl.Series([heading])), text.set(blank, "") if blank.any() else text])
    longest = cast(int, text.str.len_chars().max())
    width = max(min(longest, _WIDEST_PADDING), len(text[0]))
    text = pl.concat([text[:1], pl.Series(["-" * width]), text[1:]])
    if cells.dtype.is_numeric():
        text = text.str.pad_start(width)
    return text if is_last else text.str.pad_end(width + 1)


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return cells.round_sig_figs(_DIGITS).zip_with(cells.abs() < 1, cells.round(_DIGITS)).cast(pl.String)
    if cells.dtype == pl.Datetime:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    if not is_simple(cells.dtype) or cells.dtype == pl.Duration:
        cells = pl.Series([None if cell is None else str(cell) for cell in cells.to_list()], dtype=pl.String)
    return cells.cast(pl.String) if cells.dtype.is_numeric() else _printable(cells.cast(pl.String))


def _printable(text: pl.Series) -> pl.Series:
    rows = text.str.contains(_CONTROL).arg_true()
    spelled = [" ".join(harmless(cell).split()) for cell in text.gather(rows)]
    return text.clone().scatter(rows, pl.Series(spelled)) if spelled else text
