"""Marks that a spreadsheet turned into dates as they were typed, and the numbers that they were.

Where the decimal mark is a comma, 2.5 is taken for 2 May of the current year, or for 5 February if the month comes
first. What cannot be a day is taken for a year, so 7.75 becomes July 1975. Whole marks stay numbers, and they are the
evidence: a way of reading the dates back is accepted if it alone gives marks like them.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from math import gcd
from typing import NamedTuple
from unicodedata import normalize

import polars as pl

from noron.errors import ColumnError
from noron.messages import Message
from noron.tables.chunks.parts import Parts
from noron.tables.inference.dates import DateOrder

# How the months' names start, in the languages of Europe and South-East Asia.
_MONTH_STARTS = (
    "jan jän ene gen sty led oca янв січ tammi ian sau ιαν มค i",
    "feb fév fev lut úno şub фев лют helmi vas φεβ กพ ii",
    "mar mär mrz mrt mac már bře мар бер maalis kov μαρ มีค iii",
    "apr avr abr kwi dub nis ápr апр кві huhti bal απρ เมย iv",
    "may mai mag mei maj máj kvě май мая тра touko geg μαϊ พค v",
    "jun juin giu cze čvn haz jún июн чер kesä iun bir ιουν มิย vi",
    "jul juil lug lip čvc tem júl июл лип heinä iul lie ιουλ กค vii",
    "aug aoû ago sie srp ağu agu ogo авг сер elo rgp αυγ สค viii",
    "sep set wrz zář eyl sze сен вер syys rgs σεπ กย ix",
    "oct okt ott out paź říj eki окт жов loka spa οκτ ตค x",
    "nov lis kas noi ноя лис marras lap νοε พย xi",
    "dec dez déc dic gru pro ara des dis дек гру joulu δεκ ธค xii",
)
_MONTHS = {start: month for month, starts in enumerate(_MONTH_STARTS, 1) for start in starts.split()}
_NAME = r"(?P<name>(?:thg|tháng|th|t) ?[0-9]{1,2}|[0-9]{1,2}[月월]|[^0-9\s,/-]{1,10}?)\.?"
_MIDNIGHT = r"(?: 0?0:00(?::00)?)?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<year>[0-9]{{4}})[-/.](?P<month>[0-9]{{1,2}})[-/.](?P<day>[0-9]{{1,2}}){_MIDNIGHT}",
        rf"(?P<day>[0-9]{{1,2}})[-/.](?P<month>[0-9]{{1,2}})[-/.](?P<year>[0-9]{{4}}|[0-9]{{2}}){_MIDNIGHT}",
        rf"(?P<day>[0-9]{{1,2}})(?:[-/]|\. ?){_NAME}(?:[-/. ](?P<year>[0-9]{{4}}|[0-9]{{2}}))?",
        rf"{_NAME}[-/. ](?P<year>[0-9]{{4}}|[0-9]{{2}})",
        r"(?P<month>[0-9]{1,2})[月월] ?(?P<day>[0-9]{1,2})[日일]",
    )
]
_MARK = r"^ *[0-9]{1,3}(?:[.,][0-9]+)? *$"
_MAY_BE_DATED = r"^[^:]{0,20}(?:[0-9][-/.] ?[^0-9\s]|[^0-9\s,][-/. ][0-9]|[0-9][-/.][0-9]+[-/.][0-9]|[月월])"
_MOST_DIFFERENT, _MOST_YEARS, _LARGEST_MARK = 10_000, 3, 100
_RECENT_YEARS = range(13, 50)
_MOST, _ENOUGH = 0.9, 5

_Way = Mapping[str, set[int]]
"""A way of reading dated cells back: the marks that each could be, in hundredths."""


class _Date(NamedTuple):
    day: int | None
    month: int
    year: int | None


@dataclass(frozen=True)
class Misdated:
    """The ``marks`` of a column's dated cells or, if that cannot be settled, one such ``cell``."""

    marks: dict[str, float] = field(default_factory=dict)
    cell: str | None = None
    are_few: bool = False
    """Whether the column is still one of numbers without those cells."""

    def note(self, name: str) -> Message:
        """Say what was made of the column. Raise an error if it can be neither mended nor read as it is."""
        if self.marks:
            cell, mark = next(iter(self.marks.items()))
            return Message("kinds.misdated", name=name, cell=cell, mark=mark)
        if self.are_few:
            return Message("kinds.maybe-misdated", name=name, cell=self.cell)
        raise ColumnError("reading.which-marks", name=name, cell=self.cell)

    def note_without_cells(self, name: str) -> Message:
        if self.marks:
            return Message("kinds.misdated-unquoted", name=name)
        return Message("kinds.maybe-misdated-unquoted", name=name)


def _as_date(cell: str) -> _Date | None:
    """Read a date in the forms that spreadsheets give to a mark, such as ``2-May``, ``02.Mai`` and ``Jul-75``."""
    text = normalize("NFC", cell).strip().lower()
    if not (found := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)):
        return None
    parts = found.groupdict()
    day, month, year = (int(part) if (part := parts.get(name)) else None for name in ("day", "month", "year"))
    if day and month and month > 12:
        day, month = month, day
    month = month or _month(parts.get("name") or "")
    return _Date(day, month, year and year % 100) if month and month <= 12 and (day is None or 0 < day <= 31) else None


def _month(name: str) -> int | None:
    if digits := re.search("[0-9]+", name):
        return int(digits[0])
    name = name.replace(".", "")
    starts = (name, *(name[:length] for length in range(len(name), 2, -1)))
    return next(
        (_MONTHS[start] for start in starts if start in _MONTHS and (start == name or start.strip("ivx"))), None
    )


def is_month(unit: str | None, excerpt: pl.Series) -> bool:
    """Say whether what seems the unit of a column's numbers is a month, as in ``02.Mai``."""
    return bool(unit and not unit[-1].isdigit() and _month(unit) and _dated_cells(excerpt))


def _dated_cells(text: pl.Series) -> list[str]:
    """Return the different cells that a mark could have become."""
    return [cell for cell in text.filter(text.str.contains(_MAY_BE_DATED)).unique() if _as_date(cell)]


def find_misdated(excerpt: pl.Series, text: Parts, order: DateOrder | None) -> Misdated:
    """Look for marks among a column's dates, if an ``excerpt`` has both dates and numbers."""
    if not 0 < excerpt.str.contains(_MARK).sum() < len(excerpt) or not _dated_cells(excerpt):
        return Misdated()
    counts: Counter[str] = Counter()
    for part in text:
        counts.update(dict(part.drop_nulls().alias("cell").value_counts().iter_rows()))
        if len(counts) > _MOST_DIFFERENT:
            return Misdated()
    cells = pl.Series(sorted(counts), dtype=pl.String)
    dates = {cell: date for cell in _dated_cells(cells) if (date := _as_date(cell))}
    numbers = [
        round(100 * number)
        for cell, number in zip(cells, _numbers(cells), strict=True)
        if number is not None and 0 <= number <= _LARGEST_MARK
        for _ in range(min(counts[cell], _ENOUGH))
    ]
    dated = sum(counts[cell] for cell in dates)
    if dated < 2 or not any(numbers):
        return Misdated()

    share = dated / (dated + sum(counts[cell] for cell in cells.filter(_numbers(cells).is_not_null())))
    are_few, are_most = share <= (0.05 if len(set(numbers)) <= _ENOUGH else 0.2), share > 0.8
    unsettled = Misdated(cell=min(dates), are_few=are_few)
    evidence = _Evidence(sorted(numbers), Counter({cell: counts[cell] for cell in dates}))
    orders: list[DateOrder] = [order] if order else ["dmy", "mdy"]
    ways = [way for way in (_read_back(dates, each) for each in orders) if evidence.share(way, bool) >= _MOST]
    if not any(evidence.allows(way, are_most=are_most) for way in ways):
        is_mixed = ways and not are_few and not are_most
        has_pattern = _are_hundredths(dates.values()) or (ways and _are_tenths(dates.values()))
        return unsettled if is_mixed or has_pattern else Misdated()
    # Two or three real dates may well fall among the numbers by chance, but they would not all be halves.
    marks = evidence.best([*map(evidence.narrowed, ways)], must_be_round=are_few and not order and len(dates) < _ENOUGH)
    return Misdated({cell: mark / 100 for cell, mark in sorted(marks.items())}) if marks else unsettled


def _numbers(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _are_tenths(dates: Iterable[_Date]) -> bool:
    """Marks such as 7.3 become many days of several months, with neither ever past 10."""
    pairs = {(date.day or 1, date.month) for date in dates}
    days, months = map(set, zip(*pairs, strict=True))
    return len(pairs) > _ENOUGH and min(len(days), len(months)) > 1 and max(days | months) <= 10


def _are_hundredths(dates: Iterable[_Date]) -> bool:
    """Marks such as 7.48 become the first days of neighbouring months in all sorts of years, but never of December."""
    firsts = [date for date in dates if (date.day or 1) == 1]
    months = {date.month for date in firsts}
    are_neighbours = any(month + 1 in months for month in months)
    return len({date.year for date in firsts}) >= 2 * _ENOUGH and are_neighbours and max(months) <= 10


def _read_back(dates: Mapping[str, _Date], order: DateOrder) -> _Way:
    """Return the marks that would have become each date, where the day or else the month comes first."""

    def mark(whole: int, fraction: int) -> int:
        return 100 * whole + fraction * (10 if fraction < 10 else 1)

    recent = {date.year for date in dates.values() if date.year in _RECENT_YEARS}
    typed_in = {date.year for date in dates.values() if (date.day or 1) > 1} or recent
    are_months = all((date.day or 1) == 1 and date.year is not None for date in dates.values())
    marks: dict[str, set[int]] = {cell: set() for cell in dates}
    for cell, (day, month, year) in dates.items():
        if day and (year is None or (year in typed_in and len(typed_in) <= _MOST_YEARS)):
            marks[cell].add(mark(day, month) if order == "dmy" else mark(month, day))
        if year is not None and (day or 1) == 1:
            if year > 12 or year == 0 or (are_months and order == "mdy"):
                marks[cell].add(mark(month, year))
            if year > 31 or (are_months and order == "dmy"):
                marks[cell].add(mark(year, month))
    return marks


@dataclass(frozen=True)
class _Evidence:
    """A column's numbers, sorted and in hundredths, and how many cells have each date."""

    numbers: list[int]
    counts: Counter[str]

    def share(self, way: _Way, holds: Callable[[int], bool]) -> float:
        """Return the share of the dated cells that could be a mark of which something ``holds``."""
        return sum(self.counts[cell] for cell, marks in way.items() if any(map(holds, marks))) / self.counts.total()

    def allows(self, way: _Way, *, are_most: bool) -> bool:
        """Say whether the dates could be marks. More is asked if they ``are_most`` of the column."""
        if not are_most:
            return self.share(way, self._is_near) >= 1 / 2
        different = len(set(self.numbers))
        are_usual = different >= _ENOUGH or (different > 1 and self.share(way, _is_usual) >= _MOST)
        return are_usual and self.share(way, self._is_near) >= 2 / 3

    def narrowed(self, way: _Way) -> _Way:
        """Where a date could be two marks, as 1 July 2025 is 1.7 or 7.25, keep those that are like the others."""
        way = _preferring({cell: marks for cell, marks in way.items() if marks}, _is_usual)
        way = _preferring(way, self._is_possible)
        step = gcd(100, *self.numbers, *(min(marks) for marks in way.values() if len(marks) == 1))
        return _preferring(way, lambda mark: mark % step == 0)

    def best(self, ways: list[_Way], *, must_be_round: bool) -> dict[str, int] | None:
        """Return the one way that is borne out, if it leaves no cell in doubt."""
        # Read the wrong way round, halves all fall between 5 and 6.
        is_spread = self.numbers[-1] - self.numbers[0] >= 200
        expects_round = is_spread and (len(self.counts) >= _ENOUGH or all(map(_is_round, self.numbers)))
        if round_ways := [way for way in ways if expects_round and self.share(way, _is_round) >= _MOST]:
            ways = [_preferring(way, _is_round) for way in round_ways]
        elif must_be_round:
            return None
        ways = [way for way in ways if self.share(way, _is_usual) > 2 / 3] or ways
        way, *others = sorted(ways, key=lambda way: -self.share(way, self._is_within))
        has_rival = any(other != way and self.share(other, self._is_possible) > 2 / 3 for other in others)
        if has_rival or any(len(marks) > 1 for marks in way.values()):
            return None
        marks = {cell: min(marks) for cell, marks in way.items()}
        # Among marks with any two decimals, 2 May could as well be 2.05.
        are_usual = all(map(_is_usual, [*self.numbers, *marks.values()]))
        return marks if are_usual and self.share(way, self._is_within) >= (1 / 2 if round_ways else _MOST) else None

    def _is_near(self, mark: int) -> bool:
        at = bisect_left(self.numbers, mark)
        return any(abs(number - mark) <= 150 for number in self.numbers[max(at - 1, 0) : at + 1])

    def _is_within(self, mark: int, slack: float = 100) -> bool:
        """The fewer the numbers, the farther beyond them a mark may be."""
        low, high = self.numbers[0], self.numbers[-1]
        slack += 2 * (high - low) / len(self.numbers)
        return low - slack <= mark <= high + slack

    def _is_possible(self, mark: int) -> bool:
        """Be slower to rule a mark out than to accept one, since few numbers may be unlike the rest by chance."""
        return self._is_within(mark, 100 + self.numbers[-1] / len(self.numbers))


def _preferring(way: _Way, holds: Callable[[int], bool]) -> _Way:
    return {cell: {*filter(holds, marks)} or marks for cell, marks in way.items()}


def _is_round(mark: int) -> bool:
    return mark % 25 == 0


def _is_usual(mark: int) -> bool:
    return mark % 10 == 0 or _is_round(mark)
