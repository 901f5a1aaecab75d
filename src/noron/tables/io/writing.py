"""Saving a table so that it opens properly where its input came from."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import polars as pl

from noron.errors import FileError
from noron.files import PathLike, check_output, replacing
from noron.forks import check_not_stranded
from noron.messages import Message, counted, listed
from noron.tables.chunks.rows import Rows
from noron.tables.inference.numbers import CURRENCY, EITHER_DIGITS
from noron.tables.io.frames import PandasFrame, is_simple
from noron.tables.io.origin import is_database
from noron.tables.io.parquet import write_parquet
from noron.tables.io.reading import read_table
from noron.tables.layout.grid import CsvDialect
from noron.tables.table import Table

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
# Plain negative numbers do not match, which spares most columns the slower second pattern.
_FORMULA = r"^(?:\s*[=+@]|\s+-|-(?:\.|[0-9]*[^0-9.]|[0-9]+\.[0-9]*[^0-9]))"
_HARMLESS = rf"^\s*(?:[-+][{CURRENCY}]?{EITHER_DIGITS}\s?[%{CURRENCY}]?|-+|\+)\s*$"


def check_destination(destination: PathLike, *inputs: PathLike, into: str | None = None, force: bool = False) -> None:
    """Refuse, before any work is done, a place that cannot be written, one of the ``inputs``, or what needs force."""
    if _is_for_a_database(destination, into):
        from noron.tables.io.databases import check_target

        return check_target(destination, into, force=force)
    check_output(destination, *inputs, force=force)
    if Path(destination).suffix.lower() not in _SUFFIXES:
        raise FileError("files.unknown-suffix", path=os.fspath(destination), suffixes=listed(_SUFFIXES))
    return None


def keeps_types(destination: PathLike) -> bool:
    """Say whether a file of this name, or a database, tells numbers from text."""
    return _is_for_a_database(destination, None) or Path(destination).suffix.lower() in (".xlsx", ".parquet")


def write_table(
    frame: pl.DataFrame | PandasFrame | Rows,
    destination: PathLike | BinaryIO,
    *,
    into: str | None = None,
    force: bool = False,
    like: Table | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> list[Message]:
    """Write a frame, wholly or not at all, and return notices for the user.

    Parameters
    ----------
    destination
        A file, whose name's ending chooses its form; a database, as a URL or the path of a SQLite file; or a binary
        stream, for CSV.
    into
        The table to make in a database.
    force
        Replace the file or table if it exists.
    like
        The table that the frame was made from, which is never replaced. CSV, always UTF-8, gets its separator,
        decimal mark and line ends.
    progress
        Hears what share of a long table has been written. Whatever it raises leaves the destination as it was.

    Examples
    --------
    >>> noron.write_table(model.predict("students.csv"), "predictions.xlsx")
    []
    """
    check_not_stranded()
    whole = _as_rows(frame)
    rows = whole.watched(progress)
    if not isinstance(destination, str | os.PathLike):
        return _write_text(rows, destination, like, suffix=None)
    if _is_for_a_database(destination, into):
        from noron.tables.io.databases import store

        return store(rows, destination, into, force=force, origins=like.origins if like else [])
    check_destination(destination, *(like.paths if like else []), force=force)
    suffix = Path(destination).suffix.lower()
    with replacing(destination) as file:
        if suffix == ".xlsx":
            from noron.tables.io.excel.xlsx import write_xlsx

            _refuse(rows, lambda dtype: not is_simple(dtype), Message("files.a-sheet"))
            write_xlsx(whole, file, like, progress)
            return []
        if suffix != ".parquet":
            return _write_text(rows, file, like, suffix=suffix)
        _refuse(rows, lambda dtype: dtype == pl.Object, "Parquet")
        write_parquet(rows, file)
        return []


def write_json_rows(frame: pl.DataFrame | Rows, file: BinaryIO) -> None:
    """Write a line that holds a JSON array, with an object for each row."""
    rows = _as_rows(frame)
    _refuse(rows, lambda dtype: "Binary" in str(dtype) or dtype == pl.Object, "JSON")
    for index, cells in enumerate(rows.frames()):
        cells.write_json(array := io.BytesIO())
        file.write(b"," if index else b"[")
        file.write(array.getbuffer()[1:-1])
    file.write(b"]\n")


def _as_rows(frame: pl.DataFrame | PandasFrame | Rows) -> Rows:
    if isinstance(frame, Rows):
        return frame
    return Rows.of(frame) if isinstance(frame, pl.DataFrame) else read_table(frame).rows


def _is_for_a_database(destination: PathLike, into: str | None) -> bool:
    if is_database(destination) or Path(destination).suffix.lower() in _SQLITE_SUFFIXES:
        return True
    if into is not None:
        raise FileError("files.into-a-file", path=os.fspath(destination))
    return False


def _write_text(rows: Rows, file: BinaryIO, like: Table | None, *, suffix: str | None) -> list[Message]:
    dialect = like.dialect if like and like.dialect else CsvDialect()
    decimal_comma = bool(like and like.dialect and like.decimal == ",")
    separator = "\t" if suffix == ".tsv" else dialect.separator
    if separator == " " or (suffix == ".csv" and separator == "\t"):  # A spreadsheet would show one column.
        separator = ";" if decimal_comma else ","

    _refuse(rows, lambda dtype: not is_simple(dtype), "CSV")
    names, in_names = _without_formulas(pl.Series(rows.names, dtype=pl.String))

    def write(*, marked: bool) -> int:
        """Return how many cells were guarded."""
        count = 0
        for index, frame in enumerate(map(_for_a_spreadsheet, rows.frames())):
            # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
            if suffix and not marked and any(map(_has_accents, [names, *frame])):
                if index:
                    file.truncate(file.seek(0))
                    return write(marked=True)
                marked = True
            guarded = [*map(_without_formulas, frame)]
            count += sum(cells for _, cells in guarded)
            pl.DataFrame([column.alias(name) for (column, _), name in zip(guarded, names, strict=True)]).write_csv(
                file,
                include_bom=marked and not index,
                include_header=not index,
                separator=separator,
                line_terminator=dialect.line_end,
                decimal_comma=decimal_comma,
            )
        return count

    guarded = in_names + write(marked=dialect.encoding != "utf-8")
    return [Message("files.guarded-formulas", cells=counted(guarded, "cell"))] if guarded else []


def _for_a_spreadsheet(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        pl.col(pl.Categorical, pl.Enum).cast(pl.String),
        pl.col(pl.Duration).dt.total_seconds(fractional=True),
        # A spreadsheet takes ISO's "T" and nine decimals for text.
        pl.selectors.datetime(time_zone=None).dt.to_string("%Y-%m-%d %H:%M:%S%.f"),
        pl.col(pl.Time).dt.to_string("%H:%M:%S%.f"),
    )


def _refuse(rows: Rows, is_unfit: Callable[[pl.DataType], bool], form: str) -> None:
    for name, dtype in rows.schema.items():
        if is_unfit(dtype):
            raise FileError("files.unfit-column", form=form, name=name, dtype=dtype)


def _has_accents(column: pl.Series) -> bool:
    return column.dtype == pl.String and (column.str.len_bytes() != column.str.len_chars()).any()


def _without_formulas(column: pl.Series) -> tuple[pl.Series, int]:
    """Put an apostrophe before each cell that a spreadsheet would run, and count them."""
    if column.dtype != pl.String or not (suspect := column.str.contains(_FORMULA)).any():
        return column, 0
    runs = (suspect & ~column.str.contains(_HARMLESS)).fill_null(False)
    return (("'" + column).zip_with(runs, column), int(runs.sum())) if runs.any() else (column, 0)
