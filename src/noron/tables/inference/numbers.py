"""Numbers as people write them: either decimal mark, grouped thousands, signs of money and per cent, units."""

import math
import re
from unicodedata import normalize

import polars as pl

from noron.tables.chunks.parts import Parts
from noron.tables.spelling import by_distinct, fill_gaps

EXACT_WHOLE = 2**53  # Beyond it, a float may not be the whole number that was meant.
OTHER_MARK = {".": ",", ",": "."}
CURRENCY = "$£¥€₫₹₩₽฿"
WHOLE_MONEY = "₫", "¥", "₩"
_SAME_UNIT = {"đ": "₫", "vnd": "₫", "vnđ": "₫", "đồng": "₫", "usd": "$", "us$": "$", "eur": "€", "gbp": "£"}
_LONGEST_UNIT = 12
_ENOUGH_CELLS = 200


def _digits(mark: str) -> str:
    """Return the pattern of an unsigned number that has this decimal mark."""
    other = OTHER_MARK[mark]
    groups = rf"(?:[{other}][0-9]{{2}})*(?:[{other}][0-9]{{3}})+|(?:[ '’\xa0{chr(0x202F)}][0-9]{{3}})+"
    return rf"(?:(?:[1-9][0-9]{{0,2}}(?:{groups})|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"


def _cell(digits: str) -> str:
    """Return the pattern of a whole cell around a pattern of digits."""
    before = rf"(?P<sign>[-−–+(]?) ?(?P<money>[{CURRENCY}]|US\$|USD|EUR|GBP|VND)?\s?(?P<late_sign>[-−(]?)"
    unit = rf"(?P<unit>[%°{CURRENCY}A-Za-zÀ-ỹ][^0-9()]*(?:m[23])?|m[23])?"
    return rf"^\s*{before}(?P<digits>{digits})(?:(?P<last_sign>[-−])|\s?{unit}\)?)\s*$"


EITHER_DIGITS = f"(?:{_digits('.')}|{_digits(',')})"
_NUMBER = _cell(EITHER_DIGITS)
_WRITTEN_WITH = {mark: _cell(_digits(mark)) for mark in OTHER_MARK}
# A ledger writes -2.1 as 2.1-. With no mark, it may be a teacher's 8- or a range's open end, and is not read.
_LEDGER = r"^[^-−–+(]*[.,][0-9]*[-−]\s*$"
_TWO_WAYS = _cell("[1-9][0-9]{0,2}[.,][0-9]{3}")


def looks_like_number(text: str, *, with_unit: bool = True) -> bool:
    """Say whether one cell could be a number. Signs of money and per cent do not count as units."""
    parts = re.match(_NUMBER, normalize("NFKC", text))
    if parts and parts["last_sign"] and not re.search(_LEDGER, text):
        return False
    return parts is not None and (with_unit or (parts["unit"] or "").strip() in f"%{CURRENCY}")


def mark_shown(text: Parts) -> str | None:
    """Return the decimal mark that a column's own cells prove, as ``7,5`` and ``1.200.000`` both prove the comma."""
    point, comma = (re.compile(_WRITTEN_WITH[mark]).match for mark in ".,")
    first = [cell for cell in text.head(_ENOUGH_CELLS) if cell and ("." in cell or "," in cell)]
    lead = sum(bool(point(cell)) - bool(comma(cell)) for cell in first)
    for marked in [] if lead else filter(len, text.map(_marked)):
        lead += int(marked.str.contains(_WRITTEN_WITH["."]).sum()) - int(marked.str.contains(_WRITTEN_WITH[","]).sum())
    return None if not lead else "." if lead > 0 else ","


def two_way_cells(text: pl.Series) -> pl.Series:
    """Return the cells such as ``1.234``, whose value depends on the decimal mark."""
    marked = _marked(text)
    return marked.filter(marked.str.contains(_TWO_WAYS)) if len(marked) else marked


def is_whole_money(cell: str) -> bool:
    """Say whether a cell is in đồng, yen or won, which have no fractions, so that any mark parts thousands."""
    return _parts(pl.Series([cell]))["unit"][0] in WHOLE_MONEY


def spellings_of_unit(unit: str) -> list[str]:
    """Return the ways to write a unit in lower case, longest first."""
    return sorted([unit, *(other for other, same in _SAME_UNIT.items() if same == unit)], key=len, reverse=True)


def mark_of_money(cell: str) -> str | None:
    """Return the decimal mark that goes with writing money as ``$27,686`` or as ``27.686 €``."""
    return "." if re.search(r"[$£₹฿]\D*\d+,", cell) else "," if re.search(r"\.\d+\s?€", cell) else None


def _marked(text: pl.Series) -> pl.Series:
    return text.filter(text.str.contains("[.,]"))


def read_integers(text: pl.Series) -> pl.Series | None:
    """Return a column's values if its cells are all bare integers, which raise no question of style."""
    for cells in (text.head(_ENOUGH_CELLS), text):
        integers = cells.cast(pl.Int64, strict=False)
        if integers.null_count() > cells.null_count():
            return None
    return integers


def read_numbers(text: pl.Series, mark: str, unit: str | None) -> pl.Series:
    """Return each cell's number, null where it has none.

    ``mark`` settles only the cells that read two ways. A column has one unit, and a cell in any other is left
    unread: 500 g must not pass for 500 kg.
    """
    plain = text if mark == "." else text.str.replace_many([".", ","], ["_", "."])
    values = plain.cast(pl.Float64, strict=False)
    values = fill_gaps(values, plain, lambda rest: rest.str.strip_chars().cast(pl.Float64, strict=False))
    values = fill_gaps(values, text, lambda rest: by_distinct(rest, lambda cells: _parse(cells, mark, unit)))
    if unit == "%":  # Beside 45%, a bare 0.5 is a half, but a bare 50 could be that or 5000%.
        values = values.set((values.abs() > 1) & ~text.str.contains("[%％]"), None)
    return values.fill_nan(None) if values.is_nan().any() else values


def _parts(text: pl.Series) -> pl.DataFrame:
    parts = text.str.normalize("NFKC").str.extract_groups(_NUMBER).struct.unnest()
    unit = pl.concat_str("money", "unit", ignore_nulls=True).str.strip_chars().str.to_lowercase()
    return parts.with_columns(unit=unit.replace(_SAME_UNIT))


def usual_unit(cells: pl.Series) -> str | None:
    """Return the unit that most cells of a column's excerpt bear."""
    if not cells.str.contains("[^-+0-9., eE]|[eE][^-+0-9]|[eE]$").any():
        return None
    units = _parts(cells.sample(min(len(cells), _ENOUGH_CELLS), seed=0)).drop_nulls("digits")["unit"]
    if not len(borne := units.filter(units != "")):
        return None
    unit: str = borne.mode().sort()[0]
    is_label = len(unit) == 1 and unit.isalpha() and unit not in "ghlms"  # Class 10A is not ten amperes.
    is_usual = (borne == unit).sum() > max(1, len(units) / 2) and len(unit) <= _LONGEST_UNIT and not is_label
    return unit if is_usual or unit in f"%{CURRENCY}" else None


def _parse(text: pl.Series, mark: str, unit: str | None) -> pl.Series:
    digits, borne = pl.col("digits"), pl.col("unit")
    bare = {m: digits.str.replace_all(f"[{OTHER_MARK[m]} '’]", "").str.replace(",", ".") for m in OTHER_MARK}
    size = pl.when(digits.str.contains(f"^{_digits(mark)}$")).then(bare[mark]).otherwise(bare[OTHER_MARK[mark]])
    signs = pl.concat_str("sign", "late_sign", "last_sign", ignore_nulls=True)
    sign = pl.when(signs.str.contains("[-−–(]")).then(pl.lit("-")).otherwise(pl.lit(""))
    scale = pl.when(borne == "%").then(pl.lit("e-2")).otherwise(pl.lit(""))
    number = pl.concat_str(sign, size, scale).cast(pl.Float64, strict=False)
    is_read = borne.is_in(["", unit or ""]) & (pl.col("last_sign").is_null() | text.str.contains(_LEDGER))
    values = _parts(text).select(pl.when(is_read).then(number)).to_series()
    return values.set(text.str.contains("^ *-?∞ *$"), math.inf)


def whole_if_possible(numbers: pl.Series) -> pl.Series:
    are_whole = ((numbers == numbers.floor()) & (numbers.abs() <= EXACT_WHOLE)).all()
    return numbers.cast(pl.Int64) if are_whole else numbers
