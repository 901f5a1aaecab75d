"""How an export reads a column: each cell becomes one number, and perhaps a note."""

import re
from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Literal
from unicodedata import normalize

import polars as pl

from noron.messages import verbatim
from noron.models.columns.category import CategoryInput
from noron.models.columns.inputs import Input
from noron.models.columns.number import NumberInput
from noron.models.validation.row_notes import Check
from noron.tables import Column, ColumnStyle
from noron.tables.chunks.rows import Rows
from noron.tables.inference.conventions import Conventions
from noron.tables.inference.kinds import read_as
from noron.tables.inference.numbers import OTHER_MARK, WHOLE_MONEY
from noron.tables.inference.per_cent import Scale
from noron.tables.spelling import MISSING_AMONG_WORDS, NO, YES

OTHER_SPACES = "\t\r\n\xa0"
# The usual forms of ``spelling.MISSING``. A rarer one counts as blank too, but gets a note.
MISSING_MARKS = (
    *("", "na", "n/a", "#na", "#n/a", "n.a", "n.a.", "<na>", "nan", "nat", r"\n"),
    *("null", "nil", "none", "missing", "unknown", "-", "--", "---", "–", "—", "?", "??", ".", "..", "...", "_", "*"),
)
PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_MOST_ZEROS = 4  # That a DECIMAL column may put after a number.


@dataclass(frozen=True)
class Spellings:
    """The place in an embedding table of each way to write a value, of a null, and of any other text."""

    places: dict[str, int]
    blank: int
    other: int


@dataclass(frozen=True)
class CellParser:
    """Words become their places, and dates days since 1970. A result outside ``usual`` is noted with ``oddity``.

    ``gap`` is the whole note for a blank, if that gets one.
    """

    name: str
    style: ColumnStyle
    usual: tuple[float, float]
    oddity: str
    gap: str | None = None
    spellings: Spellings | None = None
    scale: Scale | None = None
    is_plain: bool = False

    @property
    def kind(self) -> Literal["words", "date", "number"]:
        return "words" if self.spellings else "date" if self.style.kind == "date" else "number"


def reading_of(check: Check) -> CellParser:
    source = check.source
    return parser_for(source, CellParser(source.name, source.style, check.usual, source.oddity, check.blank))


@singledispatch
def parser_for(source: Input, reading: CellParser) -> CellParser:
    """The twin of ``Input.read``: complete the ``reading`` with what a kind needs."""
    raise NotImplementedError(type(source))


@parser_for.register
def _number(source: NumberInput, reading: CellParser) -> CellParser:
    return replace(reading, scale=source.scale, is_plain=source.is_plain)


@parser_for.register
def _category(source: CategoryInput, reading: CellParser) -> CellParser:
    if source.style.kind in ("number", "date"):
        return reading
    blank = len(source.keys)
    spellings = Spellings(_places(source), blank, 0 if source.is_existence else blank + 1)
    return replace(reading, usual=(0, blank), spellings=spellings)


def _places(source: CategoryInput) -> dict[str, int]:
    """Think of the ways in which a value may be written, and ask the model's own reader what each means."""
    written = {*source.variants, *MISSING_AMONG_WORDS}
    if not source.grouping:
        written |= {*source.labels, *source.keys}
    if source.style.yes or source.style.made_from:
        written |= {*YES, *NO, "1", "0", *MISSING_MARKS}
    as_stored = {form: text for text in sorted(written) for form in _stored_forms(text, source.style)}
    texts = sorted({form for text in written for form in _typed_forms(text)} | as_stored.keys())
    column = _column(texts, source.style)
    found = zip(texts, source.read(column).tolist(), column.unreadable.is_null(), strict=True)
    places = {text: int(place) for text, place, is_read in found if is_read and place <= len(source.keys)}
    if source.style.made_from and not source.grouping:  # A database writes these the same way in every country.
        keys = {key: place for place, key in enumerate(source.keys)}
        places |= keys | {form: keys[text] for form, text in as_stored.items() if text in keys}
    return {text: place for text, place in places.items() if "\0" not in text}


def decimal_habit(style: ColumnStyle, written: str) -> str | None:
    """Return the decimal mark that training suggests for a cell such as 1.234 or 1,234, if the others prove none."""
    if style.unit in WHOLE_MONEY or style.lone_mark == "thousands":
        return OTHER_MARK[written]
    return written if style.lone_mark else style.decimal or ("." if written == "." else None)


def _typed_forms(text: str) -> set[str]:
    spaced = re.sub(f"[{OTHER_SPACES}]", " ", text).strip(" ")
    cases = {text, spaced, spaced.upper(), spaced.lower(), spaced.capitalize(), spaced.title()}
    return cases | {normalize("NFC", case) for case in cases} | {normalize("NFD", case) for case in cases}


def _stored_forms(text: str, style: ColumnStyle) -> list[str]:
    """Return how a value reads as text when its column is typed as a number, or as a date and time."""
    if style.made_from == "date":
        return [f"{text} 00:00:00", f"{text}T00:00:00", f"{text} 00:00:00.000000", f"{text}.000000"]
    if PLAIN_NUMBER.fullmatch(text):
        return [f"{text}{'.' * ('.' not in text)}{'0' * zeros}" for zeros in range(1, _MOST_ZEROS + 1)]
    return []


def _column(texts: list[str], style: ColumnStyle) -> Column:
    cells = pl.Series("cells", texts, pl.String)
    habits = Conventions(Rows.of(cells.to_frame()), decimal=style.decimal or ".", date_order=style.date_order or "dmy")
    return read_as(cells, style, habits, verbatim(""))
