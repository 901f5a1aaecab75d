"""A small model's cells, read in place: c0, c1, ... are their texts, and x0, x1, ... their readings.

A column that was plain in training gets a short reader, which leaves unread whatever it cannot be sure of. The others
go through ``cells.read_cells``.
"""

import math
from collections import defaultdict

from noron.export.readings import MISSING_MARKS, CellParser, Spellings
from noron.export.sql.cells import read_cells, spelled_places, trimmed
from noron.export.sql.dialects import Dialect, double
from noron.export.sql.numbers import needs_type
from noron.export.sql.query import Query, flag
from noron.export.sql.text import among, replaced
from noron.messages import Message
from noron.tables.inference.per_cent import LARGEST_SHARE

_LONGEST_NOTES = 10**8


def needs_parser(dialect: Dialect, reading: CellParser, *, text_columns: bool) -> bool:
    """Say whether a column takes the long code that reads numbers or dates however they are written."""
    style = reading.style
    if reading.kind == "words":
        return False
    if text_columns or not reading.is_plain:
        return True
    if reading.kind == "date":
        return not dialect.plain_date
    return bool(style.missing_codes) or (needs_type(style) and not dialect.tells_types)


def read_in_place(query: Query, rows: str, readings: list[CellParser], parsed: set[int], keys: list[str]) -> str:
    """Return a step with the rows' ``keys``, and each cell's text and reading."""
    dialect = query.dialect
    texts: dict[str, str] = {}
    values = {}
    for col, reading in enumerate(readings):
        cell = f"c{col}"
        if col in parsed:
            texts |= {cell: f"p.{cell}", f"p{col}": f"p{col}"}
            values[f"x{col}"] = f"p{col}"
        elif reading.spellings:
            texts[cell] = trimmed(dialect, f"r.{cell}")
            values[f"x{col}"] = _place(dialect, cell, reading.spellings)
        elif reading.kind == "date":
            texts[cell] = f"TRIM(r.{cell})"
            values[f"x{col}"] = dialect.plain_date.format(cell)
        else:
            texts |= {cell: f"TRIM(r.{cell})", f"n{col}": _numeral(dialect, col, reading)}
            values[f"x{col}"] = _number(dialect, f"n{col}", reading)
    source = f"{rows} r"
    if parsed:
        cells = read_cells(query, rows, readings, parsed)
        columns = {
            f"{letter}{col}": f"MAX(CASE WHEN col = {col} THEN {value} END)"
            for col in sorted(parsed)
            for letter, value in (("c", "cell"), ("p", "x"))
        }
        step = query.select("parsed", columns, f"{cells} GROUP BY id", carrying="id")
        source += f" {dialect.join} {step} p ON p.id = r.id"
    return query.extend(
        "values", query.select("cells", texts, source, carrying=", ".join(f"r.{key}" for key in keys)), **values
    )


def _place(dialect: Dialect, cell: str, spellings: Spellings) -> str:
    texts = defaultdict(list)
    for text, place in spelled_places(dialect, spellings).items():
        texts[place].append(text)
    arms = "".join(f" WHEN {among(dialect, cell, texts[place])} THEN {place}" for place in sorted(texts))
    return f"CASE WHEN {cell} IS NULL THEN {spellings.blank}{arms} ELSE {spellings.other} END"


def _numeral(dialect: Dialect, col: int, reading: CellParser) -> str:
    """Return a cell with a point as its decimal mark, or null if the mark may be grouping thousands.

    So it may in a column of large whole numbers, and beside any cell such as 7,5 or 1.200.000.
    """
    cell = f"r.c{col}"
    numeral = f"TRIM({replaced(dialect, cell, {',': '.'})})"
    doubts = flag(f"{cell} LIKE '%,%' OR {cell} LIKE '%.%.%'")
    is_decimal = f"typed{col} = 1" if needs_type(reading.style) else f"MAX({doubts}) OVER () = 0"
    return f"CASE WHEN {numeral} NOT LIKE '%.___' OR {is_decimal} THEN {numeral} END"


def _number(dialect: Dialect, numeral: str, reading: CellParser) -> str:
    size = dialect.to_double(numeral)
    if reading.scale == "shares":
        size += f" / CASE WHEN ABS({size}) > {LARGEST_SHARE} THEN 100 ELSE 1 END"
    return f"CASE WHEN {dialect.is_numeral.format(numeral)} THEN {size} END"


def notes_in_place(query: Query, readings: list[CellParser]) -> str:
    """Return a row's notes, or null, as an expression on that step."""
    dialect, parts = query.dialect, []
    if not all(reading.spellings for reading in readings):
        marks = query.constants("missing_marks", "mark", ((mark,) for mark in MISSING_MARKS))
    for col, reading in enumerate(readings):
        x, remarks = f"x{col}", {}
        limits = [
            f"{x} {sign} {double(end)}" for sign, end in zip("<>", reading.usual, strict=True) if math.isfinite(end)
        ]
        if limits:
            remarks[" OR ".join(limits)] = reading.oddity
        if not reading.spellings:
            remarks[f"{x} IS NULL AND LOWER(c{col}) NOT IN (SELECT mark FROM {marks})"] = Message("cells.unreadable")
        opening = dialect.text(f"; {reading.name}: '")
        notes = {
            test: dialect.concat([opening, f"c{col}", dialect.text(f"' {said}")]) for test, said in remarks.items()
        }
        if reading.gap:
            is_gap = f"{x} = {reading.spellings.blank}" if reading.spellings else f"{x} IS NULL"
            notes[is_gap] = dialect.text(f"; {reading.gap}")
        parts.append("CASE " + " ".join(f"WHEN {test} THEN {note}" for test, note in notes.items()) + " ELSE '' END")
    return f"NULLIF({dialect.substring}({dialect.concat([dialect.long_text, *parts])}, 3, {_LONGEST_NOTES}), '')"
