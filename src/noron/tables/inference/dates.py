"""Dates as people and spreadsheets write them, read as days since 1970-01-01."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import reduce
from typing import Literal, cast

import numpy as np
import polars as pl

from noron.tables.chunks.parts import Parts
from noron.tables.spelling import by_distinct

DateOrder = Literal["dmy", "mdy"]

_SECONDS_A_DAY = 86_400
SERIAL_OF_1970 = 25_569
_YEAR_1000 = -354_285
SERIALS = (3_000, 80_000)  # 1908 to 2119. A smaller number is more likely a year than a day.
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

_MONTH = f"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?[.]?"
_DAY, _YEAR, _GAP = "[0-9]{1,2}", "[0-9]{4}|[0-9]{2}", "[-/. ]+"
_FORMS = (
    f"(?P<y0>[0-9]{{4}})[-/.](?P<m0>{_DAY}|{_MONTH})[-/.](?P<d0>{_DAY})",
    f"(?P<first>{_DAY})[-/.](?P<second>{_DAY})[-/.](?P<y1>{_YEAR})",
    f"(?:(?P<d1>{_DAY})(?:st|nd|rd|th)?[-/. ]*)?(?P<m1>{_MONTH}),?[-/ ]*(?P<y2>{_YEAR})",
    f"(?P<m2>{_MONTH}){_GAP}(?P<d2>{_DAY})(?:st|nd|rd|th)?,?{_GAP}(?P<y3>{_YEAR})",
    f"(?:ngày )?(?P<d3>{_DAY}) (?:tháng|thg) (?P<m3>{_DAY}),? (?:năm )?(?P<y4>[0-9]{{4}})",
    "(?P<y5>(?:19|20)[0-9]{2})-(?P<m4>0[1-9]|1[0-2])",
    f"(?P<m5>{_DAY})/(?P<y6>(?:19|20)[0-9]{{2}})",
)
_TIME = (
    "(?:t|,? +)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<seconds>[0-9]{2})(?:[.](?P<fraction>[0-9]+))?)?"
    " ?(?P<half>am|pm|sa|ch)? ?(?:z|utc|gmt|(?P<zone>[-+][0-9]{2}):?(?P<zone_minutes>[0-9]{2})?)?"
)
_DATE = rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{'|'.join(_FORMS)})(?:{_TIME})?$"
_DAY_AND_MONTH = f"^ *(?P<first>{_DAY})[-/.](?P<second>{_DAY})[-/.](?P<year>{_YEAR})(?:$|[ ,Tt])"
_ISO = {
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?": "%Y-%m-%d %H:%M:%S%.f",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?": "%Y-%m-%dT%H:%M:%S%.f",
}
_PLAIN_ISO = re.compile("[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[ T](?:[01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2})?")
_PLAIN_DAY = re.compile(f"({_DAY})[-/]({_DAY})[-/]([1-9][0-9]{{3}})")
_EPOCH, _MILLISECOND = datetime(1970, 1, 1), timedelta(milliseconds=1)


def plain_days(cell: object, usual: DateOrder | None, row: Iterable[object]) -> float | None:
    """Read a lone cell as a column of it would be read, if it is a native date or in one of the commonest forms.

    A cell that reads two ways takes the ``usual`` order, unless another in its ``row`` might say otherwise.
    """
    try:
        moment = _plain_moment(cell, usual, row) if isinstance(cell, str) else cell
    except ValueError:  # There is no such day.
        return None
    if isinstance(moment, datetime):
        return (moment - _EPOCH) // _MILLISECOND / (1000.0 * _SECONDS_A_DAY)
    return float(moment.toordinal() - _EPOCH.toordinal()) if isinstance(moment, date) else None


def _plain_moment(text: str, usual: DateOrder | None, row: Iterable[object]) -> date | None:
    if _PLAIN_ISO.fullmatch(text):
        return datetime.fromisoformat(text)
    if not (parts := _PLAIN_DAY.fullmatch(text)):
        return None
    first, second, year = map(int, parts.groups())
    if first == second or max(first, second) > 12:
        return date(year, min(first, second), max(first, second))
    others = (re.match(_DAY_AND_MONTH, cell) for cell in row if isinstance(cell, str))
    if not usual or any(other and int(other["second" if usual == "dmy" else "first"]) > 12 for other in others):
        return None
    return date(year, second, first) if usual == "dmy" else date(year, first, second)


def looks_like_date(text: str) -> bool:
    """Say whether one cell has the form of a date."""
    return any(map(str.isdigit, text)) and re.match(_DATE, text.strip().lower()) is not None


def order_shown(text: Parts) -> DateOrder | None:
    """Return the order that a column's own cells prove, as ``31/01/2024`` proves that the day comes first."""
    days = (_day_and_month(part.unique()).unique() for part in text)
    pairs = reduce(lambda earlier, later: pl.concat([earlier, later]).unique(), days)
    lead = int((pairs["first"] > 12).sum()) - int((pairs["second"] > 12).sum())
    return None if not lead else "dmy" if lead > 0 else "mdy"


def two_way_dates(text: pl.Series) -> pl.Series:
    """Return the cells such as ``03/04/2025``, whose value depends on the order."""
    cells = text.unique(maintain_order=True)
    first, second, _ = _day_and_month(cells)
    return cells.filter((first != second) & (first <= 12) & (second <= 12))


def _day_and_month(text: pl.Series) -> pl.DataFrame:
    return text.str.extract_groups(_DAY_AND_MONTH).struct.unnest().cast(pl.Int32)


def days_since_1970(moments: pl.Series) -> pl.Series:
    """Convert native dates or moments. Those with a time zone count in UTC."""
    # Polars' own division rounds one way in a long column and another in a short one.
    return cast(pl.Series, np.divide(moments.dt.epoch("ms").cast(pl.Float64), 1000.0 * _SECONDS_A_DAY))


def moments_of(days: pl.Series, *, to_the: Literal["second", "millisecond"] = "millisecond") -> pl.Series:
    """Undo ``days_since_1970``, rounding ``to_the`` nearest unit."""
    step = 1000 if to_the == "second" else 1
    return ((days * (1000 * _SECONDS_A_DAY // step)).round().cast(pl.Int64) * step).cast(pl.Datetime("ms"))


def read_iso_dates(text: pl.Series, like: str | None = None) -> pl.Series:
    """Read quickly the cells that share the ISO form of ``like``, or of the first one, and leave the others null."""
    first = text.drop_nulls().first() if like is None else like
    for pattern, form in _ISO.items():
        if re.fullmatch(pattern, str(first)):
            days = days_since_1970(text.str.to_datetime(form, time_unit="ms", strict=False, cache=False))
            return days.set(days < _YEAR_1000, None)  # The parser would take 03-04-25 for the year 3.
    return pl.Series(dtype=pl.Float64).clear(len(text))


def read_dates(text: pl.Series, order: DateOrder) -> pl.Series:
    """Return each cell's date, null where it has none."""
    return by_distinct(text, lambda cells: _parse(cells, order))


def from_serials(numbers: pl.Series) -> pl.Series:
    """Read numbers as a spreadsheet's serial days or as digits like 20240131, and others as null."""
    compact = numbers.set(~numbers.is_between(19000101, 21001231), None).cast(pl.Int64).cast(pl.String)
    serials = (numbers - SERIAL_OF_1970).set(~numbers.is_between(*SERIALS), None)
    return serials.fill_null(days_since_1970(compact.str.to_date("%Y%m%d", strict=False)))


def _parse(text: pl.Series, order: DateOrder) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    day_at, month_at = ("first", "second") if order == "dmy" else ("second", "first")
    day = pl.coalesce(pl.col("^d[0-9]$"), day_at, pl.lit("1"))
    month = pl.coalesce(pl.col("^m[0-9]$"), month_at).str.head(3)
    month = month.replace({name: str(place) for place, name in enumerate(_MONTHS, 1)})
    year = pl.coalesce(pl.col("^y[0-9]$")).cast(pl.Int32)
    year = year + pl.when(year < 50).then(2000).when(year < 100).then(1900).otherwise(0)
    midnight = pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * half.is_in(["pm", "ch"]))
    zone = number("zone") * 60 + pl.when(number("zone") < 0).then(-1).otherwise(1) * number("zone_minutes")
    seconds = (hour * 60 + number("minute") - zone) * 60 + number("seconds")
    milliseconds = pl.col("fraction").fill_null("").str.pad_end(3, "0").str.head(3).cast(pl.Int64)

    parts = text.str.normalize("NFKC").str.strip_chars().str.to_lowercase().str.extract_groups(_DATE).struct.unnest()
    since_1970 = midnight.dt.epoch("ms") + 1000 * seconds.cast(pl.Int64) + milliseconds
    days = days_since_1970(parts.select(since_1970.cast(pl.Datetime("ms"))).to_series())
    return days.fill_null(from_serials(text.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)))
