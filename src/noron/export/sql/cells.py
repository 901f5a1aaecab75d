"""From the user's table to a row for each cell, with its number, its note and its places in the embedding tables."""

import math
import sys
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from itertools import accumulate

from noron.export.formulas import in_cycle
from noron.export.plan import Feature
from noron.export.readings import OTHER_SPACES, PLAIN_NUMBER, CellParser, Spellings
from noron.export.sql.dates import read_dates
from noron.export.sql.dialects import Dialect
from noron.export.sql.numbers import needs_type, read_numbers
from noron.export.sql.query import Query, StepScope, choice
from noron.export.sql.text import is_unread, replaced
from noron.messages import Message
from noron.models.columns.number import CYCLE_DAYS

_SPARE_LENGTH = 100  # Characters of a cell that are read beyond its longest spelling.


@dataclass(frozen=True)
class RowSource:
    """The ``step`` that gives each row an ``id``, and how the last step gets back to the table's ``own`` columns.

    That is, from ``source``, by finding the row of the step whose ``tag`` equals ``match``, and then in ``order``.
    """

    step: str
    own: str
    source: str
    tag: str
    match: str
    order: str


def number_rows(query: Query, table: str, readings: list[CellParser]) -> RowSource:
    """The table may have no key, and other columns that we cannot name, so a row is carried whole or found again."""
    dialect, alias = query.dialect, query.dialect.name("noron row")
    cells = [f"{alias}.{dialect.name(reading.name)}" for reading in readings]
    texts = [dialect.as_text.format(cell=c, length=_length(r)) for c, r in zip(cells, readings, strict=True)]
    columns = {f"c{col}": text for col, text in enumerate(texts)}
    for col, reading in enumerate(readings):
        if reading.kind == "number" and needs_type(reading.style):
            test = dialect.is_typed.format(cells[col])
            columns[f"typed{col}"] = f"CASE WHEN {test} THEN 1 WHEN NOT {test} THEN 0 END"
    source = f"{table} {alias}"
    if dialect.unpack:
        step = query.select("rows", {"id": "ROW_NUMBER() OVER ()", "whole": alias} | columns, source)
        return RowSource(step, dialect.unpack.format("r.whole"), f"{step} r", "id", "r.id", "\nORDER BY r.id")
    parts = [dialect.key_part.format(cell=cell, text=text) for cell, text in zip(cells, texts, strict=True)]
    key = dialect.key.format(dialect.concat([piece for part in parts for piece in (part, "','")]))
    step = query.select("different_rows", columns, source, carrying=f"DISTINCT {key} AS tag")
    step = query.extend("rows", step, id="ROW_NUMBER() OVER (ORDER BY tag)")
    return RowSource(step, f"{alias}.*", source, "tag", key, "")


def _length(reading: CellParser) -> int:
    return _SPARE_LENGTH + (max(map(len, reading.spellings.places), default=0) if reading.spellings else 0)


def read_cells(query: Query, rows: str, readings: list[CellParser], only: Container[int] | None = None) -> str:
    """Return a step of (id, col, cell, x), where x is the cell's reading, or null if it has none."""
    parts, wanted = [], {col: reading for col, reading in enumerate(readings) if only is None or col in only}
    for kind, read in ("words", _read_words), ("number", read_numbers), ("date", read_dates):
        if chosen := {col: reading for col, reading in wanted.items() if reading.kind == kind}:
            listed = query.constants(f"{kind}_columns", "col", ((col,) for col in chosen))
            cell = choice("col", {col: f"c{col}" for col in chosen})
            columns = {"cell": trimmed(query.dialect, cell)}
            if kind == "number":
                typed = {col: f"typed{col}" for col, reading in chosen.items() if needs_type(reading.style)}
                columns["typed"] = choice("col", typed, "0")
            cells = query.select(f"{kind}_cells", columns, f"{rows} CROSS JOIN {listed}", carrying="id, col")
            parts.append(f"SELECT id, col, cell, x FROM {read(query, cells, chosen)}")
    return query.add("readings", "\nUNION ALL ".join(parts))


def trimmed(dialect: Dialect, cell: str) -> str:
    return f"TRIM({replaced(dialect, cell, dict.fromkeys(OTHER_SPACES, ' '))})"


def spelled_places(dialect: Dialect, spellings: Spellings) -> dict[str, int]:
    return _as_floats(dialect, spellings.places) | spellings.places


def _read_words(query: Query, cells: str, readings: dict[int, CellParser]) -> str:
    spellings = {col: reading.spellings for col, reading in readings.items() if reading.spellings}
    places = {col: spelled_places(query.dialect, known) for col, known in spellings.items()}
    rows = [(col, text, place) for col, known in places.items() for text, place in known.items()]
    listed = query.constants("spellings", "col spelling place", rows)
    blank = choice("s.col", {col: str(known.blank) for col, known in spellings.items()})
    other = choice("s.col", {col: str(known.other) for col, known in spellings.items()})
    x = query.dialect.to_double(f"CASE WHEN cell IS NULL THEN {blank} ELSE COALESCE(place, {other}) END")
    matches = f"{cells} s LEFT JOIN {listed} k ON k.col = s.col AND k.spelling = s.cell"
    return query.select("words", {"x": x}, matches, carrying="s.id, s.col, cell")


def _as_floats(dialect: Dialect, places: dict[str, int]) -> dict[str, int]:
    """Return the places of codes as a floating-point column spells them, except where it spells two codes alike."""
    meanings = defaultdict(set)
    for text in filter(PLAIN_NUMBER.fullmatch, places):
        for form in dialect.float_forms(float(text)) if math.isfinite(float(text)) else []:
            meanings[form].add(places[text])
    return {form: found.pop() for form, found in meanings.items() if len(found) == 1}


def write_notes(query: Query, cells: str, readings: list[CellParser]) -> str:
    """Return a step of (id, notes) for the rows that have any."""
    dialect, most = query.dialect, sys.float_info.max
    rows = [
        (
            *(col, f"{each.name}: '", float(max(each.usual[0], -most)), float(min(each.usual[1], most)), each.oddity),
            *(int(bool(each.gap)), each.gap or "", each.spellings.blank if each.spellings else -1),
        )
        for col, each in enumerate(readings)
    ]
    usual = query.constants("usual", "col opening low high oddity noted gap blank", rows)
    remark = f"CASE WHEN x IS NULL THEN {dialect.text(Message('cells.unreadable'))} ELSE oddity END"
    is_odd, is_gap = f"x < low OR x > high OR {is_unread(dialect)}", "noted = 1 AND (x IS NULL OR x = blank AND x >= 0)"
    quoted = dialect.concat(["opening", "cell", dialect.text("' "), remark])
    note = f"CASE WHEN {is_odd} THEN {quoted} ELSE gap END"
    odd = f"{cells} s {dialect.join} {usual} u ON u.col = s.col\nWHERE {is_odd} OR {is_gap}"
    step = query.select("remarks", {"note": note}, odd + dialect.notes_order, carrying="id, s.col")
    return query.select("notes", {"notes": dialect.notes}, f"{step} GROUP BY id", carrying="id")


def first_places(features: list[Feature]) -> list[int]:
    """Return where each feature's table starts, with all the tables one below another."""
    return list(accumulate((len(feature.table) for feature in features[:-1]), initial=0))


def find_places(query: Query, cells: str, features: list[Feature]) -> str:
    """Return a step of (id, place, share): the embeddings' rows that each row takes, and how much of each."""
    dialect, cycles, starts = query.dialect, [None, *CYCLE_DAYS], first_places(features)
    rows = [(f.column, cycles.index(f.cycle), start, f.blank) for f, start in zip(features, starts, strict=True)]
    listed = query.constants("features", "col period origin blank", rows)
    turns = {cycles.index(f.cycle): str(in_cycle(StepScope(query).of("x"), f.cycle)) for f in features if f.cycle}
    joined = f"{cells} s {dialect.join} {listed} f ON f.col = s.col"
    step = query.select("feature_values", {"x": choice("period", turns, "x")}, joined, carrying="id, origin, blank")

    place, climb, source = "COALESCE(x, blank)", dialect.to_double("0"), f"{step} s"
    if segments := [
        (start, low, high, int(at), int(climbs))
        for feature, start in zip(features, starts, strict=True)
        for low, high, at, climbs in feature.segments.tolist()
    ]:
        listed = query.constants("segments", "origin low high place climbs", segments)
        place, climb = "COALESCE(place, x, blank)", "CASE WHEN climbs = 1 THEN (x - low) / (high - low) ELSE 0 END"
        source += f" LEFT JOIN {listed} g ON g.origin = s.origin AND x >= low AND x < high"
    place = f"s.origin + CAST({place} AS {dialect.integer_type})"
    step = query.select("positions", {"place": place, "climb": climb}, source, carrying="id")
    sides = query.constants("sides", "side", [(0,), (1,)])
    columns = {"place": "place + side", "share": "CASE WHEN side = 0 THEN 1 - climb ELSE climb END"}
    return query.select("places", columns, f"{step} CROSS JOIN {sides} WHERE side = 0 OR climb > 0", carrying="id")
