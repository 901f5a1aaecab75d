"""Telling a long history of a quantity from a short one, and planning its forecast from trend and season."""

from collections.abc import Iterator

import polars as pl
from msgspec.structs import replace

from noron.messages import Message, listed, say
from noron.models.privacy import SMALLEST_GROUP
from noron.models.records.history import History
from noron.models.records.period_cells import Measure
from noron.models.records.summaries import Derived
from noron.models.series.columns import DriverSpec, LongSeries
from noron.tables import Table

_LONG, _LONG_IF_FEW, _FEW = 14, 8, 10  # Periods in the usual group, and groups.
_MOSTLY_THERE = 0.5  # The share of the calendar's periods that a series with gaps must have.
_MOST_KNOWN, _MOST_OTHERS, _MOST_LABELS, _FEWEST_TIMES = 12, 20, 6, 3


def as_long(history: History, table: Table) -> tuple[History, list[Message]]:
    """Return the history as it is, unless it is of one quantity with many periods; and any notes.

    Many short histories, as of students' terms, teach the committee more than each can say of its own trend.
    """
    target, *known = history.later
    if history.targets[1:] or target.kind != "number":
        return history, []
    if not history.is_steady and history.calendar.unit not in ("none", "part"):
        on_the_calendar = replace(history, is_steady=True, past=[])
        if (
            periods := on_the_calendar.periods_of(table)
        ).share_there >= _MOSTLY_THERE and periods.usual_length >= _LONG:
            history = replace(history, is_steady=True)
    periods = replace(history, past=[]).periods_of(table)
    is_few = periods.keys.n_unique() < _FEW
    if periods.usual_length < (_LONG_IF_FEW if is_few else _LONG) or not (is_few or history.is_steady):
        return history, []

    facts = [each for each in history.past if each.name == each.measure.column]
    last = next(each for each in history.past if each.name == history.last_of(target.name))
    changing = [*dict.fromkeys(name for each in history.past if each not in facts for name in each.sources)]
    others = [name for name in changing if name != target.name and history.styles[name].kind == "number"]
    measures = [(measure, True) for each in known for measure in _as_numbers(each, history, table)][:_MOST_KNOWN]
    measures += [(Measure(name), False) for name in others[:_MOST_OTHERS]]
    drivers = [Derived(f"noron driver {place}", measure, "now") for place, (measure, _) in enumerate(measures)]
    specs = [
        DriverSpec(each.name, each.sources[0], is_known) for each, (_, is_known) in zip(drivers, measures, strict=True)
    ]
    history = replace(history, past=[*facts, last], drivers=drivers, season=None)
    season = history.calendar.season if history.is_steady else 1
    series = LongSeries.of(history.periods_of(table), target.name, specs, ahead=history.ahead, season=season)
    kept = {each.column for each in series.drivers}
    history = replace(history, series=series, drivers=[each for each in drivers if each.name in kept])
    unused = [name for name in changing if name != target.name and name not in series.effects]
    return _with_seasonal_naive(history, series), [Message("series.unused", names=listed(unused))] * bool(unused)


def _as_numbers(known: Derived, history: History, table: Table) -> Iterator[Measure]:
    """Yield a number as it is, and for a category a flag for each recurring value but the commonest."""
    if known.kind == "number":
        yield known.measure
    elif known.kind == "category":
        groups = table.column(history.group).values if history.group else pl.zeros(table.height, eager=True)
        frame = pl.DataFrame({"label": table.column(known.name).values, "group": groups})
        counts = frame.group_by("label").agg(pl.len(), pl.col("group").n_unique())
        is_shared = pl.col("group") >= (SMALLEST_GROUP if groups.n_unique() >= _FEW else 1)
        common = counts.filter(is_shared, pl.col("len") >= _FEWEST_TIMES).sort("len", "label", descending=True)
        yield from (Measure(None, known.name, label) for label in common["label"].slice(1, _MOST_LABELS).drop_nulls())


def _with_seasonal_naive(history: History, series: LongSeries) -> History:
    """A season that only the values show has its naive forecast too."""
    if history.seasonal or not (series.seasons and history.is_steady) or history.calendar.unit == "part":
        return history
    seasonal = {series.target: say("series.season-before", name=series.target)}
    return replace(history, calendar=replace(history.calendar, season=series.seasons[0]), seasonal=seasonal)
