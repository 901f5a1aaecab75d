"""When two pieces of text mean the same, and when they mean nothing."""

import re
from collections.abc import Callable
from unicodedata import normalize

import polars as pl

SPREADSHEET_ERRORS = frozenset({"#CALC!", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"})
# Among words, only what no one would call a category: "NA" may be North America, and "None" an answer.
MISSING_AMONG_WORDS = SPREADSHEET_ERRORS | {"", "?", "#N/A", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", r"\N"}
# Among numbers and dates, in any letter case.
MISSING = r"(?i)^\s*(?:[-–—?._*]*|#?n/?a|n\.a\.?|<na>|na[nt]|null|nil|none|missing|unknown|\\n)\s*$"

YES = frozenset({"true", "yes", "y", "t", "có", "đúng", "ja", "wahr", "oui", "vrai", "sí", "sim", "verdadero"})
NO = frozenset({"false", "no", "n", "f", "không", "sai", "nein", "falsch", "non", "faux", "não", "falso"})

QUOTED_NAME = r'"(?:[^"]|"")+"|\[(?:[^\]]|\]\])+\]|`(?:[^`]|``)+`'

_SHORT_COLUMN = 1500
_LONG_COLUMN = 500
_SIGN_OF_NO_REPEATS = 5_000
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
# What autocorrect and full-width keyboards make of plain characters.
_AS_TYPED = str.maketrans("‘’“”–—", "''\"\"--") | {code + 0xFEE0: code for code in range(0x21, 0x7F)}
# The apostrophe that keeps a spreadsheet from running a cell, and a full stop after a label.
_TRIMMINGS = re.compile(r"^'(?=[=+@-])|(?<=\w)\.$")
# A comma before exactly three digits may part thousands, so such text is left as it is.
_NUMERAL = re.compile(r"(?:\+|(-))?([0-9]+)(?:(?:\.|,(?![0-9]{3}$))([0-9]+))?")


def tidy(text: str) -> str:
    """Compose accents, drop invisible characters, and leave single spaces between words and none around them."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    return " ".join(normalize("NFC", _INVISIBLE.sub("", text)).split())


def name_key(text: str) -> str:
    """Return the key by which column names match."""
    return normalize("NFC", tidy(text).casefold().translate(_AS_TYPED))


def unquoted(name: str) -> str:
    """Take off any of the quotes that SQL puts around a name."""
    return name[1:-1].replace(name[-1] * 2, name[-1]) if re.fullmatch(QUOTED_NAME, name) else name


def fold(text: str) -> str:
    """Return the key by which values match: tidy, case-folded, and with ``007``, ``7`` and ``7,0`` alike."""
    key = _TRIMMINGS.sub("", name_key(text))
    if not (numeral := _NUMERAL.fullmatch(key)):
        return key
    sign, whole, fraction = numeral.groups("")
    size = f"{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip(".")
    return size if size == "0" else sign + size


def category_key(text: str) -> str | None:
    """Return the key of a cell among words, or None if the cell stands for a missing value."""
    return None if tidy(text) in MISSING_AMONG_WORDS else fold(text)


def category_keys(text: pl.Series) -> pl.Series:
    """Return the ``category_key`` of every cell. In a long column, Polars takes the cells that need little."""

    def one_by_one(cells: pl.Series) -> pl.Series:
        return pl.Series([category_key(cell or "") for cell in cells.to_list()], dtype=pl.String)

    def words(cells: pl.Series) -> pl.Series:
        is_ascii, needs_more = cell.str.contains("^[!-~]+(?: [!-~]+)*$"), cell.str.contains("^[-+0-9.,]+$|^'|[.]$")
        quick = pl.when(is_ascii, ~needs_more, ~cell.is_in(list(MISSING_AMONG_WORDS))).then(cell.str.to_lowercase())
        return fill_gaps(cells.to_frame().select(quick).to_series(), cells, one_by_one)

    if len(text) < _LONG_COLUMN:
        return one_by_one(text)
    cell = pl.first()
    codes = pl.when(cell.str.contains("^0*[1-9][0-9]*$")).then(cell.str.strip_chars_start("0"))
    return fill_gaps(text.to_frame().select(codes).to_series(), text, words)


def by_distinct(text: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Convert a column by converting each of its different cells once, unless they hardly repeat."""
    if len(text) <= _SHORT_COLUMN:  # Python takes less time over it than Polars does to start.
        places: dict[str | None, int] = {}
        rows = [None if cell is None else places.setdefault(cell, len(places)) for cell in text.to_list()]
        converted = convert(pl.Series(text.name, [*places], text.dtype))
        return converted.gather(pl.Series(rows, dtype=pl.get_index_type())).alias(text.name)
    early = text.head(_SIGN_OF_NO_REPEATS).unique()
    if len(early) == _SIGN_OF_NO_REPEATS:
        return convert(text)
    if text.dtype == pl.String and len(text) > _SIGN_OF_NO_REPEATS > 10 * len(early):
        # Most likely these are all there are, and looking cells up is quicker than collecting them.
        early = pl.concat([early, text.gather_every(len(text) // _SIGN_OF_NO_REPEATS)]).unique()  # It may be sorted.
        codes = text.cast(pl.Enum(early.drop_nulls()), strict=False).to_physical()
        if codes.null_count() == text.null_count():
            return convert(early.drop_nulls()).gather(codes).alias(text.name)
    distinct = text.unique().drop_nulls()
    converted = convert(distinct)
    if converted.dtype == text.dtype and converted.equals(distinct):
        return text
    return text.replace_strict(distinct, converted, default=None, return_dtype=converted.dtype)


def fill_gaps(values: pl.Series, text: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Complete a quick reading of ``text`` by giving the cells that it left null to a thorough one."""
    if values.null_count() == text.null_count():
        return values
    gaps = (values.is_null() & text.is_not_null()).arg_true()
    return values.clone().scatter(gaps, convert(text.gather(gaps)))


def is_missing(text: str) -> bool:
    """Say whether a cell among numbers or dates stands for a missing value."""
    return re.match(MISSING, text) is not None
