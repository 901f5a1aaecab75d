"""Saving a table so that it opens properly where its input came from."""

import os
from io import IOBase
from pathlib import Path
from typing import BinaryIO, cast

import polars as pl

from noron.errors import FileError, listed
from noron.files import PathLike, check_output, replacing
from noron.tables.frames import PandasFrame, is_simple
from noron.tables.grid import Dialect
from noron.tables.numbers import CURRENCY, EITHER_DIGITS
from noron.tables.origin import is_database
from noron.tables.reading import read_table
from noron.tables.table import Table

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_FORMULA = r"^\s*[=+@-]"
_HARMLESS = rf"^\s*(?:[-+][{CURRENCY}]?{EITHER_DIGITS}\s?[%{CURRENCY}]?|-+|\+)\s*$"


def check_destination(destination: PathLike, *inputs: PathLike, into: str | None = None, force: bool = False) -> None:
    """Refuse, before any work is done, a place that cannot be written, one of the ``inputs``, or what needs force."""
    if _is_for_a_database(destination, into):
        from noron.tables.databases import check_target

        return check_target(destination, into, force=force)
    check_output(destination, *inputs, force=force)
    if Path(destination).suffix.lower() not in _SUFFIXES:
        raise FileError(f"Cannot write {os.fspath(destination)!r}: the name must end in one of {listed(_SUFFIXES)}.")
    return None


def keeps_types(destination: PathLike) -> bool:
    """Say whether a file of this name, or a database, tells numbers from text."""
    return _is_for_a_database(destination, None) or Path(destination).suffix.lower() in (".xlsx", ".parquet")


def write_table(
    frame: pl.DataFrame | PandasFrame,
    destination: PathLike | BinaryIO,
    *,
    into: str | None = None,
    force: bool = False,
    like: Table | None = None,
) -> list[str]:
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
    """
    if not isinstance(frame, pl.DataFrame):
        frame = read_table(frame).cells
    if not isinstance(destination, str | os.PathLike):
        return _write_text(frame, destination, like, suffix=None)
    if _is_for_a_database(destination, into):
        from noron.tables.databases import store

        return store(frame, destination, into, force=force, origin=like.origin if like else None)
    check_destination(destination, *filter(None, [like.path if like else None]), force=force)
    suffix = Path(destination).suffix.lower()
    with replacing(destination) as file:
        if suffix == ".xlsx":
            from noron.tables.xlsx import write_xlsx

            _refuse(frame, [name for name, dtype in frame.schema.items() if not is_simple(dtype)], "A sheet")
            write_xlsx(frame, file, like)
            return []
        if suffix != ".parquet":
            return _write_text(frame, file, like, suffix=suffix)
        _refuse(frame, [name for name, dtype in frame.schema.items() if dtype == pl.Object], "Parquet")
        frame.write_parquet(file)
        return []


def write_json_rows(frame: pl.DataFrame, file: BinaryIO) -> None:
    """Write a line that holds a JSON array, with an object for each row."""
    opaque = [name for name, dtype in frame.schema.items() if "Binary" in str(dtype) or dtype == pl.Object]
    _refuse(frame, opaque, "JSON")
    frame.write_json(cast(IOBase, file))
    file.write(b"\n")


def _is_for_a_database(destination: PathLike, into: str | None) -> bool:
    if is_database(destination) or Path(destination).suffix.lower() in _SQLITE_SUFFIXES:
        return True
    if into is not None:
        raise FileError(f"--into (in Python, into=) is for a database, and {os.fspath(destination)!r} is not one.")
    return False


def _write_text(frame: pl.DataFrame, file: BinaryIO, like: Table | None, *, suffix: str | None) -> list[str]:
    dialect = like.dialect if like and like.dialect else Dialect()
    decimal_comma = bool(like and like.dialect and like.decimal == ",")
    separator = "\t" if suffix == ".tsv" else dialect.separator
    if separator == " " or (suffix == ".csv" and separator == "\t"):  # A spreadsheet would show one column.
        separator = ";" if decimal_comma else ","

    _refuse(frame, [name for name, dtype in frame.schema.items() if not is_simple(dtype)], "CSV")
    frame = frame.with_columns(
        pl.col(pl.Categorical, pl.Enum).cast(pl.String),
        pl.col(pl.Duration).dt.total_seconds(fractional=True),
        # A spreadsheet takes ISO's "T" and nine decimals for text.
        pl.selectors.datetime(time_zone=None).dt.to_string("%Y-%m-%d %H:%M:%S%.f"),
        pl.col(pl.Time).dt.to_string("%H:%M:%S%.f"),
    )
    frame, guarded = _without_formulas(frame)
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    needs_mark = dialect.encoding != "utf-8" or (suffix is not None and _has_accents(frame))
    frame.write_csv(
        file, include_bom=needs_mark, separator=separator, line_terminator=dialect.line_end, decimal_comma=decimal_comma
    )
    if not guarded:
        return []
    cells = "1 cell" if guarded == 1 else f"{guarded:,} cells"
    return [f"Put an apostrophe before {cells} that a spreadsheet would run as a formula. xlsx and Parquet need none."]


def _refuse(frame: pl.DataFrame, names: list[str], form: str) -> None:
    if names:
        raise FileError(f"{form} cannot hold column {names[0]!r}, of type {frame.schema[names[0]]}. Leave it out.")


def _has_accents(frame: pl.DataFrame) -> bool:
    texts = [pl.Series(frame.columns), *(column for column in frame if column.dtype == pl.String)]
    return any((text.str.len_bytes() != text.str.len_chars()).any() for text in texts)


def _without_formulas(frame: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Put an apostrophe before each name and cell that a spreadsheet would run, and count them."""
    count = 0

    def guarded(text: pl.Series) -> pl.Series:
        nonlocal count
        if text.dtype != pl.String or not (suspect := text.str.contains(_FORMULA)).any():
            return text
        runs = (suspect & ~text.str.contains(_HARMLESS)).fill_null(False)
        count += int(runs.sum())
        return ("'" + text).zip_with(runs, text)

    names = guarded(pl.Series(frame.columns, dtype=pl.String))
    return pl.DataFrame([guarded(column).alias(name) for column, name in zip(frame, names, strict=True)]), count
