"""Saving a table so that it opens properly where its input came from."""

import os
from pathlib import Path
from typing import BinaryIO

import polars as pl

from noron.errors import FileError, listed
from noron.files import PathLike, replacing
from noron.tables.frames import is_simple
from noron.tables.grid import Dialect
from noron.tables.numbers import CURRENCY, EITHER_DIGITS
from noron.tables.table import Table

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_FORMULA = r"^\s*[=+@-]"
_HARMLESS = rf"^\s*(?:[-+][{CURRENCY}]?{EITHER_DIGITS}\s?[%{CURRENCY}]?|-+|\+)\s*$"


def check_destination(path: PathLike) -> None:
    """Refuse a file name that does not say which form to write, before any work is done."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise FileError(f"Cannot write {os.fspath(path)!r}: the name must end in one of {listed(_SUFFIXES)}.")


def keeps_types(path: PathLike) -> bool:
    """Say whether a file of this name tells numbers from text."""
    return Path(path).suffix.lower() in (".xlsx", ".parquet")


def write_table(frame: pl.DataFrame, destination: PathLike | BinaryIO, *, like: Table | None = None) -> list[str]:
    """Write a frame to a file, wholly or not at all, or as CSV to a binary stream. Return notices for the user.

    CSV is UTF-8, with the separator, decimal mark and line ends of ``like``.
    """
    if not isinstance(destination, str | os.PathLike):
        return _write_text(frame, destination, like, suffix=None)
    check_destination(destination)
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


def json_rows(frame: pl.DataFrame) -> str:
    """Return a JSON array with an object for each row."""
    opaque = [name for name, dtype in frame.schema.items() if "Binary" in str(dtype) or dtype == pl.Object]
    _refuse(frame, opaque, "JSON")
    return frame.write_json()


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
    return pl.DataFrame(guarded(column).alias(name) for column, name in zip(frame, names, strict=True)), count
