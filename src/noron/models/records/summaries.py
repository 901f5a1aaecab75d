"""Many rows for each key, summed up as they stood after each period.

A *measure* is a column, perhaps only in the rows with some label: "Mark where Subject is Maths". It is first reduced
to one value for each key and period, and a *statistic* then runs over the key's periods so far. Nothing looks ahead.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

import msgspec
import polars as pl

from noron.tables import Column, Kind
from noron.tables.inference.dates import moments_of

KEY, PERIOD, ROW = "noron key", "noron period", "noron row"
_SMOOTHING = 0.4  # The weight of the latest period.

Statistic = Literal[
    "now", "last", "second", "third", "change", "mean", "total", "least", "most", "smoothed", "spread",
    "periods", "gap", "since",
]  # fmt: skip


class Measure(NamedTuple):
    """With no ``column``, it is whether a row has the ``label``; with no label either, it counts the rows."""

    column: str | None
    label_column: str | None = None
    label: str | None = None


class Derived(msgspec.Struct, frozen=True):
    """A column of the finished table."""

    name: str
    measure: Measure
    statistic: Statistic
    kind: Kind = "number"

    @property
    def sources(self) -> list[str]:
        return [*filter(None, self.measure[:2])]

    @property
    def is_words(self) -> bool:
        return self.kind not in ("number", "date")


def summarise(
    columns: Mapping[str, Column], keys: pl.Series, periods: pl.Series, derived: Iterable[Derived]
) -> pl.DataFrame:
    """Return the ``derived`` columns for each ``KEY`` and ``PERIOD``, in that order, with its first ``ROW``.

    Rows that lack a key or a period are dropped.
    """
    derived = list(derived)
    names = {measure: f"m{place}" for place, measure in enumerate(dict.fromkeys(each.measure for each in derived))}
    voted = {each.measure for each in derived if each.statistic == "now"}
    used = {name: f"c{place}" for place, name in enumerate({name for each in derived for name in each.sources})}
    sources = [keys.alias(KEY), periods.alias(PERIOD), *(columns[name].values.alias(used[name]) for name in used)]
    values = {names[each.measure]: _values(each, columns, used) for each in derived}
    reductions = {
        f"{names[each.measure]} {part}": _reduced(pl.col(names[each.measure]), part, each.measure in voted)
        for each in derived
        for part in _parts(each)
    }
    by_period = (
        pl.LazyFrame(sources)
        .select(KEY, PERIOD, pl.int_range(pl.len(), dtype=pl.UInt32).alias(ROW), **values)
        .drop_nulls([KEY, PERIOD])
        .group_by(KEY, PERIOD)
        .agg(pl.col(ROW).first(), **reductions)
        .sort(KEY, PERIOD)
    )
    return by_period.select(KEY, PERIOD, ROW, *(_running(each, names[each.measure]) for each in derived)).collect()


def as_cells(values: pl.Series, kind: Kind) -> pl.Series:
    """Return a derived column as a table would hold it."""
    if kind != "date":
        return values
    moments = moments_of(values, to_the="second")
    return moments.dt.date() if (values == values.floor()).all() else moments


def _values(derived: Derived, columns: Mapping[str, Column], used: Mapping[str, str]) -> pl.Expr:
    column, label_column, label = derived.measure
    if label_column:
        has_label = pl.col(used[label_column]) == label
        return pl.when(has_label).then(used[column]) if column else has_label.cast(pl.Float64)
    if not column:
        return pl.col(KEY).is_not_null().cast(pl.Float64)
    values = pl.col(used[column])
    # Words go on as the user wrote them, since the keys by which they match are no good to read.
    return pl.when(values.is_not_null()).then(columns[column].cells) if derived.is_words else values


def _parts(derived: Derived) -> list[str]:
    """Return what must be kept of a period's rows."""
    if derived.is_words:
        return ["word"]
    others = {"least": ["min"], "most": ["max"], "periods": [], "gap": [], "since": []}
    return others.get(derived.statistic, ["sum", "count"])


def _reduced(values: pl.Expr, part: str, is_voted: bool) -> pl.Expr:
    if part != "word":
        return getattr(values, part)()  # type: ignore[no-any-return]
    return values.drop_nulls().mode().sort().first() if is_voted else values.last(ignore_nulls=True)


def _running(derived: Derived, measure: str) -> pl.Expr:
    total, count = pl.col(f"{measure} sum"), pl.col(f"{measure} count")
    now = pl.col(f"{measure} word") if derived.is_words else pl.when(count > 0).then(total / count)
    last = now.forward_fill().over(KEY)

    def before(values: pl.Expr, periods: int) -> pl.Expr:
        return pl.when(pl.col(KEY) == pl.col(KEY).shift(periods)).then(values.shift(periods))

    def so_far(values: pl.Expr) -> pl.Expr:
        return values.cum_sum().over(KEY)

    def spread() -> pl.Expr:
        known, own = so_far(count > 0), now.fill_null(0)
        return pl.when(known > 1).then((so_far(own**2) / known - (so_far(own) / known) ** 2).clip(0).sqrt().round(9))

    statistics: dict[Statistic, Callable[[], pl.Expr]] = {
        "now": lambda: now,
        "last": lambda: last,
        "second": lambda: before(last, 1),
        "third": lambda: before(last, 2),
        "change": lambda: now - before(last, 1),
        "mean": lambda: (so_far(total) / so_far(count)).fill_nan(None),
        "total": lambda: so_far(total),
        "least": lambda: pl.col(f"{measure} min").cum_min().forward_fill().over(KEY),
        "most": lambda: pl.col(f"{measure} max").cum_max().forward_fill().over(KEY),
        "smoothed": lambda: now.ewm_mean(alpha=_SMOOTHING, ignore_nulls=True).forward_fill().over(KEY),
        "spread": spread,
        "periods": lambda: pl.col(PERIOD).cum_count().over(KEY).cast(pl.Float64),
        "gap": lambda: pl.col(PERIOD) - before(pl.col(PERIOD), 1),
        "since": lambda: pl.col(PERIOD),  # Whoever reads it knows the time to take it from.
    }
    return statistics[derived.statistic]().alias(derived.name)
