"""A table model's explanations, drawn in the table's own columns and units."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from noron.charts import subjects
from noron.charts.style import (
    MUTED,
    NEGATIVE,
    PALETTE,
    PERCENT,
    POSITIVE,
    bar_rows,
    distinct_labels,
    figure,
    hover,
    label,
    literal,
    number,
)
from noron.messages import digits, say
from noron.models import TableModel
from noron.models.columns.inputs import main_inputs
from noron.options import COUNT
from noron.tables.spelling import name_key


def importance(model: TableModel, *, most: int = 15, target: str | None = None) -> go.Figure:
    """Show how much the predictions depend on each of the ``most`` important columns.

    Examples
    --------
    >>> figure = noron.charts.importance(model, most=5)
    """
    _, predicted = subjects.find_target(model, target)
    frame = _first(model.importance(target=predicted.name), most)
    names, values = frame["column"].to_list(), frame["importance"].to_list()
    bars = go.Bar(
        x=values,
        orientation="h",
        marker_color=POSITIVE,
        text=[digits(value, ".0%") for value in values],
        textposition="outside",
        cliponaxis=False,
        **hover(f"{literal(name)}: {digits(value, '.1%')}" for name, value in zip(names, values, strict=True)),
    )
    return figure(
        say("charts.importance", target=label(predicted.name)),
        [bars],
        xaxis={"visible": False, "range": [0, 1.1 * max(values) or 1]},
        **bar_rows(distinct_labels(names)),
    )


def effect(
    model: TableModel, column: str, outcome: object = None, *, most: int = 12, target: str | None = None
) -> go.Figure:
    """Show how the prediction changes with one column: along a number, or for a category's ``most`` common values.

    For classes it is the probability of the ``outcome``; without one, of the rarer of two, or of each of the commonest.

    Examples
    --------
    >>> figure = noron.charts.effect(model, "Absences")
    """
    _, predicted = subjects.find_target(model, target)
    frame = model.effect(column, target=predicted.name)
    answer_axis: dict[str, Any]
    show: Callable[[float], str]
    if predicted.labels or outcome is not None:
        classes = subjects.as_classes(predicted)
        chosen = subjects.outcomes(model, classes, outcome)
        series = {f"{classes.name}_probability_{name}": (name, subjects.colour_of(classes, name)) for name in chosen}
        about = label(subjects.in_words(classes, chosen[0]), 24)
        title = say("charts.probability") if chosen[1:] else say("charts.probability-of", outcome=about)
        answer_axis, show = PERCENT | {"title": title}, "{:.0%}".format
    else:
        series = {f"{predicted.name}_predicted": (predicted.name, POSITIVE)}
        # An axis that hugged the curve would make a slight effect look great.
        mean = float(predicted.guess())
        usual = {"include": subjects.plotted(predicted, [mean - predicted.spread, mean + predicted.spread])}
        answer_axis = {
            "title": say("charts.predicted-target", target=label(predicted.name, 24)),
            "autorangeoptions": usual,
        }
        show = partial(subjects.shown, predicted)

    ordered = frame["value"].dtype.is_numeric() or frame["value"].dtype.is_temporal()
    frame = _without_small_groups(frame, model, column)
    if ordered:
        frame = frame.drop_nulls("value")
    else:
        # The commonest, in their own order, which for buckets is a rising one.
        kept = _first(frame.with_row_index("place").sort("share", descending=True, maintain_order=True), most)
        frame = kept.sort("place")
    values = frame["value"].to_list()
    words = list(map(_written, values))
    traces = []
    for key, (name, colour) in series.items():
        answers = frame[key].to_list()
        shared = {"name": label(name, 20)} | hover(
            f"{literal(column)}: {literal(word)}<br>{literal(name)}: {show(answer)}"
            for word, answer in zip(words, answers, strict=True)
        )
        if predicted.is_continuous:
            answers = subjects.plotted(predicted, answers)
        if ordered:
            traces.append(go.Scatter(x=values, y=answers, mode="lines", line={"color": colour, "width": 2.5}, **shared))
        elif predicted.labels:
            traces.append(go.Bar(x=answers, orientation="h", marker_color=colour, **shared))
        else:  # A quantity's zero may be far away, and bars would have to start there.
            traces.append(go.Scatter(x=answers, mode="markers", marker={"color": colour, "size": 11}, **shared))
    if ordered:
        layout: dict[str, Any] = {"xaxis": {"title": label(column)}, "yaxis": answer_axis}
    else:
        layout = {"xaxis": answer_axis, "barmode": "stack", **bar_rows(distinct_labels(words, 20))}
    return figure(say("charts.effect", target=label(predicted.name), column=label(column)), traces, **layout)


def favors(
    model: TableModel,
    a: object = None,
    b: object = None,
    *,
    given: Mapping[str, Any] | None = None,
    most: int = 15,
    target: str | None = None,
) -> go.Figure:
    """Show the values that most favour outcome ``a``, to the right, or ``b``, to the left. See ``model.favors``.

    Examples
    --------
    >>> figure = noron.charts.favors(model)
    """
    _, predicted = subjects.find_target(model, target)
    rows = _first(model.favors(a, b, given=given, target=predicted.name), most).to_dicts()
    traces = []
    for sign, own, other in (-1, "b", "a"), (1, "a", "b"):
        side = {place: row for place, row in enumerate(rows) if (row["lift_a"] >= row["lift_b"]) == (sign > 0)}
        texts = (
            f"{literal(row['column'])}: {literal(row['value'])}<br>{say('charts.score', score=row['score'])}<br>"
            f"{literal(row['favors'])}: {_chances(row, own)}<br>{say('charts.other')}: {_chances(row, other)}"
            for row in side.values()
        )
        if side:
            favoured, colour = rows[min(side)]["favors"], POSITIVE if sign > 0 else NEGATIVE
            if 0 < len(predicted.labels) <= len(PALETTE):
                colour = subjects.colour_of(subjects.as_classes(predicted), favoured)
            traces.append(
                go.Bar(
                    x=[sign * row["score"] for row in side.values()],
                    y=list(side),
                    width=0.7,
                    name=say("charts.favours", outcome=label(subjects.in_words(predicted, favoured))),
                    orientation="h",
                    marker_color=colour,
                    **hover(texts),
                )
            )
    reach = 1.04 * max([5, *(row["score"] for row in rows)])
    ticks = range(-100, 101, 25 if reach > 50 else 10 if reach > 20 else 5)
    scores = {"tickvals": list(ticks), "ticktext": [str(abs(tick)) for tick in ticks], "range": [-reach, reach]}
    return figure(
        say("charts.favours-title", target=label(predicted.name)),
        traces,
        xaxis=scores | {"title": say("charts.score-axis"), "zeroline": True, "zerolinecolor": MUTED},
        barmode="overlay",
        showlegend=True,
        **bar_rows(_columns_and_values(rows)),
    )


def _columns_and_values(rows: list[dict[str, Any]]) -> list[str]:
    columns = distinct_labels((row["column"] for row in rows), 24)
    values = distinct_labels((_written(row["value"]) for row in rows), 28)
    return [f"{column}: {value}" for column, value in zip(columns, values, strict=True)]


def _without_small_groups(effect: pl.DataFrame, model: TableModel, column: str) -> pl.DataFrame:
    """Drop the values that too few people had. Of a curve, drop the thin ends, which show those people's outcomes."""
    known = model.description
    place = [*map(name_key, known.columns)].index(name_key(str(column)))
    source, crowded = main_inputs(known.inputs)[place].unthinned, known.population.habits[place].crowded
    if source.range_edges:
        low, high = np.interp(crowded or [0, source.rows], range(source.rows - 1), source.table_knots)
        low, high = np.floor([low, high]) if source.style.kind == "date" else (low, high)
        return effect.filter(pl.col("value").to_physical().is_between(low, high))
    *values, blank = source.positions(np.append(source.grid, source.blank_cell)).round().astype(int).tolist()
    rows = pl.when(pl.col("value").is_null()).then(blank).otherwise(values[0] + pl.int_range(pl.len()))
    return effect.filter(~rows.is_in(list(known.small_groups()[source.name])))


def _chances(row: dict[str, Any], side: str) -> str:
    return say("charts.chances", chance=row[f"probability_{side}"], lift=row[f"lift_{side}"])


def _written(value: object) -> str:
    if value is None:
        return say("charts.blank")
    return number(value) if isinstance(value, float) else str(value) or say("charts.empty-text")


def _first(frame: pl.DataFrame, most: int) -> pl.DataFrame:
    COUNT.check(most=most)
    return frame.head(most)
