"""Saving and printing what was read from forms."""

import os
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

import polars as pl

from noron.digits.forms.class_list import beside_students
from noron.digits.forms.results import Form
from noron.digits.forms.sheets import Entry, Sheet, stack
from noron.digits.forms.workbook import write_workbook
from noron.errors import FileError, NoronError
from noron.files import PathLike, check_output, replacing
from noron.messages import Message, counted, joined, listed, say
from noron.tables import SOURCE_COLUMN, Source, Table, read_table, write_table

_SUFFIXES = (".xlsx", ".csv", ".tsv", ".parquet")


def write_forms(
    forms: Form | Sequence[Form], destination: PathLike, *, class_list: Source | None = None, force: bool = False
) -> list[Message]:
    """Stack forms into one table and save it, ready for ``train`` and ``predict``. Return notes for the user.

    A cell that is not sure is written as text, with ``?`` after the guess.

    Parameters
    ----------
    forms : Form, or a list of them
        From ``read_form``.
    destination : path
        An xlsx file, which highlights the unsure cells and shows their pictures; or a CSV, TSV or Parquet file.
    class_list : table, optional
        Anything that ``read_table`` takes. Each row is put beside its student: by a printed id, or else by order.
    force : bool, default False
        Replace the file if it exists.

    Raises
    ------
    NoronError
        If the rows cannot be matched to the class list, or tables with different columns are to go in one CSV file.

    Examples
    --------
    >>> notes = noron.write_forms(noron.read_form("sheet.jpg"), "marks.xlsx", class_list="class.xlsx")
    """
    forms = [forms] if isinstance(forms, Form) else forms
    students = None if class_list is None else read_table(class_list)
    inputs = [form.name for form in forms if form.name]
    check_forms_output(destination, *inputs, *(students.paths if students else []), force=force)
    sheets, notes = tabulate(forms, students)
    return notes + write_sheets(sheets, destination, force=force)


def check_forms_output(destination: PathLike, *inputs: PathLike, force: bool) -> None:
    check_output(destination, *inputs, force=force)
    if Path(destination).suffix.lower() not in _SUFFIXES:
        raise FileError("files.unknown-suffix", path=os.fspath(destination), suffixes=listed(_SUFFIXES))


def tabulate(forms: Sequence[Form], students: Table | None = None) -> tuple[list[Sheet], list[Message]]:
    """Return a sheet for each kind of table in the forms, and notes. The longest must match the ``students``."""
    if not (sheets := stack(forms)):
        raise NoronError("formfiles.no-forms")
    notes = [
        Message("formfiles.stacked", count=each.tables, column=SOURCE_COLUMN) for each in sheets if each.tables > 1
    ]
    if sheets[1:]:
        notes.append(Message("formfiles.unlike", tables=_widths(sheets)))
    longest = max(sheets, key=lambda sheet: len(sheet.rows))
    for at, sheet in enumerate(sheets):
        try:
            sheets[at], remarks = (sheet, []) if students is None else beside_students(sheet, students)
        except NoronError as error:
            if sheet is longest:
                raise
            remarks = [error.message]
        notes += remarks
    entries = [entry for sheet in sheets for row in sheet.rows for entry in row]
    if unread := sum(entry.is_unread for entry in entries):
        notes.append(Message("formfiles.unread", count=unread))
    unsure = sum(not entry.sure for entry in entries)
    return sheets, [*notes, Message("formfiles.unsure", count=unsure) if unsure else Message("formfiles.all-sure")]


def write_sheets(sheets: Sequence[Sheet], destination: PathLike, *, force: bool) -> list[Message]:
    check_forms_output(destination, force=force)
    if Path(destination).suffix.lower() == ".xlsx":
        with replacing(destination) as file:
            write_workbook(sheets, file)
        return []
    if sheets[1:]:
        raise FileError("formfiles.one-table-only", path=os.fspath(destination), tables=_widths(sheets))
    return write_table(pl.DataFrame([*map(_series, sheets[0].names, sheets[0].columns)]), destination, force=force)


def as_text(sheet: Sheet) -> str:
    """Lay a sheet out in columns, for a terminal."""
    columns = [[name, *map(_shown, column)] for name, column in zip(sheet.names, sheet.columns, strict=True)]
    padded = [[text.ljust(width) for text in column] for column in columns for width in [max(map(len, column))]]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def _shown(entry: Entry) -> str:
    if entry.value is None:
        return say("formfiles.unread-words") if entry.is_unread else (entry.cells[0].text or "") if entry.cells else ""
    return " ".join(str(entry.value).split())


def _series(name: str, column: list[Entry]) -> pl.Series:
    values = [entry.value for entry in column]
    kinds = {type(value) for value in values if value is not None}
    if kinds == {Decimal} and all(value is None or abs(value) < 2**53 for value in values):
        is_whole = all(value is None or "." not in str(value) for value in values)
        numbers = pl.Series(name, [None if value is None else float(value) for value in values])
        return numbers.cast(pl.Int64) if is_whole else numbers
    if len(kinds) == 1 and Decimal not in kinds:
        return pl.Series(name, values)
    return pl.Series(name, [None if value is None else str(value) for value in values], pl.String)


def _widths(sheets: Sequence[Sheet]) -> Message:
    widths = [(sheet.place, counted(len(sheet.headings) - (sheet.tables > 1), "column")) for sheet in sheets]
    return joined("; ", [Message("formfiles.width", place=place, columns=columns) for place, columns in widths])
