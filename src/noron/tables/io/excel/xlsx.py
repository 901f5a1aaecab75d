"""Writing a frame as a workbook, each cell with its own type."""

import math
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from io import BytesIO
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter
from python_calamine import CellError

from noron.errors import FileError
from noron.files import scratch_folder
from noron.tables.chunks.rows import Rows
from noron.tables.io.lossless import format_as_written
from noron.tables.layout.grid import NumberFormat, shows_moments
from noron.tables.table import Table

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_EXACT_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)  # Spreadsheets disagree about earlier ones.
_MOMENTS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
_MEASURED_ROWS = 200
_REPORTED_CELLS = 20_000
_NARROWEST, _WIDEST = 12, 60


def write_xlsx(rows: Rows, file: BinaryIO, like: Table | None, progress: Callable[[float], None]) -> None:
    """Columns that are still those of ``like`` get back the cells and number formats that its file had."""
    _check_size(rows)
    _check_lengths(frame := rows.cells())
    columns, formats = zip(*(_as_stored(column, place, like) for place, column in enumerate(frame)), strict=True)
    # Rows go to a scratch file as they are written, so that memory holds only the packed workbook.
    with scratch_folder() as scratch:
        book = xlsxwriter.Workbook(packed := BytesIO(), {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True, "bottom": 1})
        style = cache(lambda shown_as: shown_as and book.add_format({"num_format": shown_as}))
        sheet.freeze_panes(1, 0)
        with sheet.row_data_fh:  # After a failure the library would leave it open.
            for place, column in enumerate(frame):
                sheet.set_column(place, place, _width(column))
                sheet.write_string(0, place, column.name, bold)
            for row, cells in enumerate(zip(*columns, strict=True), 1):
                if row * frame.width % _REPORTED_CELLS < frame.width:
                    progress(row / frame.height)
                for place, cell in enumerate(cells):
                    if cell is not None:
                        write_cell(sheet, (row, place), cell, formats[place], style)
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None  # The OSError, which says why.
    file.write(packed.getbuffer())


def _check_size(rows: Rows) -> None:
    if rows.height > _MOST_ROWS:
        raise FileError("workbooks.too-many-rows", count=rows.height, most=_MOST_ROWS)
    if len(rows.names) > _MOST_COLUMNS:
        raise FileError("workbooks.too-many-columns", count=len(rows.names), most=_MOST_COLUMNS)


def _check_lengths(frame: pl.DataFrame) -> None:
    for column in frame.select(pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)):
        # Excel counts a character beyond the first 65,536, such as an emoji, as two.
        if ((column.str.len_chars() + column.str.count_matches(r"[^\x00-\uffff]")) > _LONGEST_TEXT).any():
            raise FileError("workbooks.long-text", name=column.name, most=_LONGEST_TEXT)


def _as_stored(column: pl.Series, place: int, like: Table | None) -> tuple[Sequence[Any] | pl.Series, Any]:
    if not like or place >= like.cells.width:
        return column, None
    source = like.cells.to_series(place)
    if like.dialect and column.dtype.is_numeric() and source.dtype == pl.String and column.name == source.name:
        is_own = column.equals(source.str.strip_chars().cast(column.dtype, strict=False))
        return column, format_as_written(source) if is_own else None
    if not column.equals(source):
        return column, None
    return like.originals.cells.get(source.name, column), like.originals.formats.get(source.name)


def _width(column: pl.Series) -> int:
    cells = column.head(0 if column.dtype.is_float() else _MEASURED_ROWS).drop_nulls()
    return min(max(_NARROWEST, *(len(str(cell)) + 3 for cell in [column.name, *cells])), _WIDEST)


def write_cell(sheet: Any, at: tuple[int, int], cell: Any, shown_as: NumberFormat | None, style: Any) -> None:
    """Write a cell with its type, or as text if a spreadsheet would change its value."""
    if isinstance(cell, bool):
        sheet.write_boolean(*at, cell)
    elif isinstance(cell, float | int | Decimal) and _is_exact(cell):
        sheet.write_number(*at, cell, style(None if shows_moments(shown_as) else shown_as))
    elif type(cell) in _MOMENTS and _is_in_calendar(cell):
        sheet.write_datetime(*at, cell, style(shown_as if shows_moments(shown_as) else _MOMENTS[type(cell)]))
    elif isinstance(cell, CellError) and cell.value in _ERRORS:
        sheet.write_formula(*at, cell.value, None, cell.value)  # The only way to store an error: as a constant.
    elif cell == cell:  # NaN is a blank.
        sheet.write_string(*at, cell.value if isinstance(cell, CellError) else str(cell))


def _is_exact(number: float | Decimal) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    return len(str(abs(number)).replace(".", "").strip("0")) <= _EXACT_DIGITS


def _is_in_calendar(moment: date | time | timedelta) -> bool:
    is_early = isinstance(moment, date) and moment.toordinal() < _FIRST_DAY.toordinal()
    return not is_early and not getattr(moment, "tzinfo", None)
