"""Reading numbers from text: either decimal mark, grouped thousands, the column's unit, and yes or no."""

from itertools import product

from noron.export.readings import CellParser, decimal_habit
from noron.export.sql.dialects import Dialect
from noron.export.sql.query import Query, choice, flag
from noron.export.sql.text import DIGITS, among, lacks, outline, replaced, shape
from noron.tables import ColumnStyle
from noron.tables.inference.numbers import OTHER_MARK, spellings_of_unit
from noron.tables.inference.per_cent import LARGEST_SHARE
from noron.tables.spelling import NO, YES

_MOST_GROUPS = 5
_PLAIN_SIGNS = {"−": "-", "(": "-", ")": "", "'": " ", "\u202f": " "}
_EXPONENTS = "e", "e+", "e-"


def needs_type(style: ColumnStyle) -> bool:
    """Say whether a stored number could be misread if it were taken for text."""
    return style.unit == "%" or decimal_habit(style, ".") != "."


def read_numbers(query: Query, cells: str, readings: dict[int, CellParser]) -> str:
    """Return a step with each cell's number as ``x``."""
    dialect = query.dialect
    styles = {col: reading.style for col, reading in readings.items()}
    units = {
        col: replaced(dialect, "LOWER(cell)", dict.fromkeys(spellings_of_unit(style.unit), "U"))
        for col, style in styles.items()
        if style.unit
    }
    marked = choice("col", units, replaced(dialect, "LOWER(cell)", {"%": "U"}))
    step = query.extend("units", cells, marked=replaced(dialect, marked, _PLAIN_SIGNS))
    in_front = dialect.concat(["'-'", dialect.trim.format(mark="'-'", text="marked")])
    is_ledger = f"marked LIKE '%-' AND marked NOT LIKE '%-%-' AND NOT ({lacks(dialect, 'marked', '.', ',')})"
    step = query.extend("ledgers", step, minus_first=f"CASE WHEN {is_ledger} THEN {in_front} ELSE marked END")
    unit_outside = replaced(dialect, "minus_first", {" U": "U", "U ": "U", "-U": "U-"})
    step = query.extend("numerals", step, body=dialect.trim.format(mark="'U'", text=unit_outside))
    step = query.extend("numeral_shapes", step, shape=shape(dialect, "body"))
    step = query.extend("marks", step, by_point=flag(_fits(dialect, ".")), by_comma=flag(_fits(dialect, ",")))
    step = query.extend("mark_votes", step, votes="SUM(by_point - by_comma) OVER (PARTITION BY col)")

    def by_habit(written: str) -> str:
        habits = {col: decimal_habit(style, written) for col, style in styles.items()}
        unusual = {col: f"'{mark}'" if mark else "NULL" for col, mark in habits.items() if mark != "."}
        return choice("col", unusual, "'.'")

    mark = f"""CASE WHEN by_point + by_comma = 0 THEN NULL
    WHEN by_point > by_comma OR typed = 1 OR {lacks(dialect, "body", ".", ",")} THEN '.'
    WHEN by_point < by_comma OR votes < 0 THEN ','
    WHEN votes > 0 THEN '.'
    WHEN {lacks(dialect, "body", ".")} THEN {by_habit(",")}
    WHEN typed = 0 THEN {by_habit(".")} END"""
    sizes = {
        f"'{mark}'": dialect.to_double(replaced(dialect, "body", {" ": "", other: "", mark: "."}))
        for mark, other in OTHER_MARK.items()
    }
    is_yes, is_no = (among(dialect, "body", sorted(words)) for words in (YES, NO))
    truth = f"CASE WHEN {is_yes} THEN 1 WHEN {is_no} THEN 0 END"
    step = query.extend("sizes", step, size=choice(mark, sizes, truth))
    x = choice("col", {col: own for col, reading in readings.items() if (own := _on_scale(reading))}, "size")
    if not (codes := [(col, code) for col, style in styles.items() for code in style.missing_codes]):
        return query.select("numbers", {"x": x}, step, carrying="id, col, cell")
    # A missing-value code becomes a null cell, which gets no note.
    coded = f"{step} LEFT JOIN {query.inline('codes', 'owner code', codes)} ON owner = col AND code = {x}"
    known = {name: f"CASE WHEN code IS NULL THEN {value} END" for name, value in {"cell": "cell", "x": x}.items()}
    return query.select("numbers", known, coded, carrying="id, col")


def _on_scale(reading: CellParser) -> str | None:
    """Return a cell's number where a sign of per cent, or the lack of one, may change its ``size``."""
    signed = "CASE WHEN minus_first <> body THEN size / 100"
    if reading.scale == "shares":
        return f"{signed} WHEN ABS(size) > {LARGEST_SHARE} THEN size / 100 ELSE size END"
    if reading.style.unit == "%":  # Beside 450%, a bare 0.5 is a half, but a bare 50 could be that or 5000%.
        return f"{signed} WHEN typed = 1 OR ABS(size) <= 1 THEN size END"
    return None if reading.scale or reading.style.unit else f"{signed} ELSE size END"


def _fits(dialect: Dialect, mark: str) -> str:
    """Whether a cell is a number with this decimal mark, and small enough for a double."""
    grouped = replaced(dialect, "shape", {f"{OTHER_MARK[mark]}999": "G", " 999": "G"})
    fractions, signs = ("", mark, mark + DIGITS), ("", "-", "+")
    bare = [mark + DIGITS, *(DIGITS + fraction for fraction in fractions)]
    plain = map("".join, product(signs, bare, ["", *(start + DIGITS for start in _EXPONENTS)]))
    groups = [DIGITS + "G" * count for count in range(1, _MOST_GROUPS + 1)]
    last_three = dialect.last_three.format("body")
    first_digit = f"{dialect.substring}({replaced(dialect, 'body', {'-': '', '+': ''})}, 1, 1)"
    return f"""{among(dialect, outline(dialect, "shape"), plain)}
    AND {lacks(dialect, "shape", *(f"{start}9999" for start in _EXPONENTS))}
    AND ({lacks(dialect, "shape", *(f"{start}999" for start in _EXPONENTS))} OR {last_three} < '308')
    OR {among(dialect, outline(dialect, grouped), map("".join, product(signs, groups, fractions)))}
    AND {lacks(dialect, grouped, "9999G")} AND {first_digit} <> '0'"""
