"""A history, and its forecast with a band."""

from typing import Any, Unpack

import plotly.graph_objects as go
import polars as pl

from noron.charts import subjects
from noron.charts.style import INK, PALETTE, POSITIVE, figure, hover, label, literal, named_axis, number
from noron.errors import NoronError
from noron.messages import listed, say, suggest
from noron.models import TableModel
from noron.models.records.history import STEP
from noron.models.records.opening import open_finished
from noron.models.records.sources import RecordOptions
from noron.tables import Source
from noron.tables.spelling import name_key

MOST_SERIES = 6
_HORIZONS, _FEWEST_SHOWN = 8, 150  # Of the past.
_MOST_TICKS, _MOST_MARKED = 10, 40


def forecast(
    model: TableModel,
    history: Source,
    *,
    group: object = None,
    target: str | None = None,
    level: float = 0.9,
    **options: Unpack[RecordOptions],
) -> go.Figure:
    """Draw a quantity's latest periods, and its forecast with a band that should hold ``level`` of the true values.

    The ``history`` is what ``predict`` takes. Of more than six groups, name one ``group``.

    Examples
    --------
    >>> sales = pl.DataFrame({"Year": range(1990, 2020), "Sales": [50 + 2 * t + t % 3 for t in range(30)]})
    >>> figure = noron.charts.forecast(noron.train(sales, "Sales", time="Year", ahead=3), sales)
    """
    _, quantity = subjects.find_target(model, target)
    assembly, name = model.description.assembly, quantity.name
    if not (assembly and (plan := assembly.history) and quantity.is_continuous):
        raise NoronError("series.chart-needs-history", target=name)
    with open_finished(assembly.as_it_was(), history, [], answered=True, **options) as table:
        if name not in table or table.column(STEP).values.max():
            raise NoronError("series.chart-needs-past", table=table.title)
        past = table.typed_cells()
    ahead = model.predict(history, level=level, **options)
    groups = _chosen(ahead, plan.group, group)
    traces, axis = [], dict[str, Any]()
    for each, colour in zip(groups, PALETTE, strict=False):
        is_own = pl.col(plan.group).cast(pl.String) == each if plan.group else pl.lit(True)
        before, after = past.filter(is_own).tail(max(_HORIZONS * plan.ahead, _FEWEST_SHOWN)), ahead.filter(is_own)
        places, times, axis = _times(before, after, plan.clock.column, is_alone=len(groups) == 1)
        traces += _traces(before[name], after, places, times, (each, colour) if groups[1:] else None, level)
    title = say("series.chart-title", target=label(name)) + (
        f": {label(groups[0])}" * bool(plan.group and not groups[1:])
    )
    return figure(title, traces, xaxis=axis, yaxis={"title": label(name)}, showlegend=True)


def _chosen(ahead: pl.DataFrame, column: str | None, group: object) -> list[str]:
    if not column:
        if group is not None:
            raise NoronError("series.chart-no-groups")
        return [""]
    every = ahead[column].cast(pl.String).drop_nulls().unique(maintain_order=True).to_list()
    if group is None:
        if len(every) > MOST_SERIES:
            raise NoronError("series.chart-which", count=len(every), column=column, names=listed(every[:MOST_SERIES]))
        return every
    if not (found := [each for each in every if name_key(each) == name_key(str(group))]):
        raise NoronError("series.chart-no-such", column=column, group=str(group), advice=suggest(str(group), every))
    return found[:1]


def _times(
    before: pl.DataFrame, after: pl.DataFrame, column: str, *, is_alone: bool
) -> tuple[list[Any], list[str], dict[str, Any]]:
    """Return each period's place along the axis, its name, and the axis. Times that are only labels are counted."""
    own = before[column].to_list()
    own += after[column].to_list() if column in after else [f"+{step}" for step in after[STEP]]
    names = [literal(each).removesuffix(" 00:00:00") for each in own]
    if column in after and before[column].dtype != pl.String and after[column].dtype != pl.String:
        return (
            own,
            names,
            {"title": label(column), **({} if after[column].dtype.is_temporal() else {"tickformat": "~f"})},
        )
    places = list(range(1 - before.height, 1 + after.height))
    if not is_alone:
        return places, names, {"title": say("series.chart-steps")}
    every = 1 + len(names) // _MOST_TICKS
    return places, names, named_axis(names[::every], tickvals=places[::every], title=label(column))


def _traces(
    past: pl.Series, after: pl.DataFrame, places: list[Any], times: list[str], own: tuple[str, str] | None, level: float
) -> list[go.Scatter]:
    """One series has a legend of its parts. Each of several has its ``own`` name and colour."""
    middle, low, high = (after[f"{past.name}_{ending}"].to_list() for ending in ("predicted", "low", "high"))
    start, last = max(len(past) - 1, 0), past.tail(1).to_list()  # The forecast sets out from the last true value.
    colour, is_alone = own[1] if own else POSITIVE, not own
    shared = {"legendgroup": label(own[0])} if own else {}
    band = go.Scatter(
        x=places[start:] + places[start:][::-1],
        y=last + high + low[::-1] + last,
        name=say("series.chart-band", level=level),
        mode="none",
        fill="toself",
        fillcolor=colour,
        opacity=0.2,
        hoverinfo="skip",
        showlegend=is_alone,
        **shared,
    )
    true = go.Scatter(
        x=places[: len(past)],
        y=past.to_list(),
        name=label(own[0]) if own else say("series.chart-past"),
        mode="lines" if len(past) > _MOST_MARKED else "lines+markers",
        line={"color": colour if own else INK, "width": 1.5},
        **hover(f"{time}: {number(value)}" for time, value in zip(times, past, strict=False)),
        **shared,
    )
    ranges = zip(times[len(past) :], *(map(number, each) for each in (middle, low, high)), strict=True)
    texts = [say("series.chart-point", time=time, value=value, low=a, high=b) for time, value, a, b in ranges]
    expected = go.Scatter(
        x=places[start:],
        y=last + middle,
        name=say("series.chart-forecast"),
        mode="lines",
        line={"color": colour, "width": 2, "dash": "dot" if own else "solid"},
        showlegend=is_alone,
        **hover([*true.hovertext[start:], *texts]),
        **shared,
    )
    return [true, expected, band]
