"""A table model's explanations, drawn in the table's own columns and units."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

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
    figure,
    hover,
    label,
    literal,
    number,
)
from noron.errors import NoronError
from noron.models import TableModel
from noron.models.aggregates import SMALLEST_GROUP
from noron.models.targets import Classes

_EMPTY = "(empty text)"


def importance(model: TableModel, *, most: int = 15, target: str | None = None) -> go.Figure:
    """Show how much the predictions depend on each of the ``most`` important columns."""
    _, predicted = subjects.find_target(model, target)
    frame = _first(model.importance(target=predicted.name), most)
    names, values = frame["column"].to_list(), frame["importance"].to_list()
    bars = go.Bar(
        x=values,
        orientation="h",
        marker_color=POSITIVE,
        text=[f"{value:.0%}" for value in values],
        textposition="outside",
        cliponaxis=False,
        **hover(f"{literal(name)}: {value:.1%}" for name, value in zip(names, values, strict=True)),
    )
    return figure(
        f"What matters for {label(predicted.name)}",
        [bars],
        xaxis={"visible": False, "range": [0, 1.1 * max(values) or 1]},
        **bar_rows([label(name) for name in names]),
    )


def effect(
    model: TableModel, column: str, outcome: object = None, *, most: int = 12, target: str | None = None
) -> go.Figure:
    """Show how the prediction changes with one column: along a number, or for a category's ``most`` common values.

    For classes it is the probability of the ``outcome``; without one, of the rarer of two, or of each of the commonest.
    """
    _, predicted = subjects.find_target(model, target)
    frame = model.effect(column, target=predicted.name)
    answer_axis: dict[str, Any]
    show: Callable[[float], str]
    if isinstance(predicted, Classes) or outcome is not None:
        classes = subjects.as_classes(predicted)
        chosen = subjects.outcomes(model, classes, outcome)
        series = {f"{classes.name}_probability_{name}": (name, subjects.colour_of(classes, name)) for name in chosen}
        title = "Probability" if chosen[1:] else f"Probability of {label(subjects.in_words(classes, chosen[0]), 24)}"
        answer_axis, show = PERCENT | {"title": title}, "{:.0%}".format
    else:
        series = {f"{predicted.name}_predicted": (predicted.name, POSITIVE)}
        # An axis that hugged the curve would make a slight effect look great.
        usual = {"include": subjects.plotted(predicted, [predicted.mean + side * predicted.spread for side in (-1, 1)])}
        answer_axis = {"title": f"Predicted {label(predicted.name, 24)}", "autorangeoptions": usual}
        show = partial(subjects.shown, predicted)

    ordered = frame["value"].dtype.is_numeric() or frame["value"].dtype.is_temporal()
    if ordered:
        frame = frame.drop_nulls("value")
    else:
        frame = frame.filter(pl.col("share") * model.description.rows > SMALLEST_GROUP - 0.5)
        # The commonest, in their own order, which for buckets is a rising one.
        kept = _first(frame.with_row_index("place").sort("share", descending=True, maintain_order=True), most)
        frame = kept.sort("place")
    values = frame["value"].to_list()
    words = [
        "(blank)" if each is None else number(each) if isinstance(each, float) else each or _EMPTY for each in values
    ]
    traces = []
    for key, (name, colour) in series.items():
        answers = frame[key].to_list()
        shared = {"name": label(name, 20)} | hover(
            f"{literal(column)}: {literal(word)}<br>{literal(name)}: {show(answer)}"
            for word, answer in zip(words, answers, strict=True)
        )
        if not isinstance(predicted, Classes):
            answers = subjects.plotted(predicted, answers)
        if ordered:
            traces.append(go.Scatter(x=values, y=answers, mode="lines", line={"color": colour, "width": 2.5}, **shared))
        elif isinstance(predicted, Classes):
            traces.append(go.Bar(x=answers, orientation="h", marker_color=colour, **shared))
        else:  # A quantity's zero may be far away, and bars would have to start there.
            traces.append(go.Scatter(x=answers, mode="markers", marker={"color": colour, "size": 11}, **shared))
    if ordered:
        layout: dict[str, Any] = {"xaxis": {"title": label(column)}, "yaxis": answer_axis}
    else:
        layout = {"xaxis": answer_axis, "barmode": "stack", **bar_rows([label(word, 20) for word in words])}
    return figure(f"{label(predicted.name)} by {label(column)}", traces, **layout)


def favors(
    model: TableModel,
    a: object = None,
    b: object = None,
    *,
    given: Mapping[str, Any] | None = None,
    most: int = 15,
    target: str | None = None,
) -> go.Figure:
    """Show the values that most favour outcome ``a``, to the right, or ``b``, to the left. See ``model.favors``."""
    _, predicted = subjects.find_target(model, target)
    rows = _first(model.favors(a, b, given=given, target=predicted.name), most).to_dicts()
    traces = []
    for sign, own, other in (-1, "b", "a"), (1, "a", "b"):
        side = {place: row for place, row in enumerate(rows) if (row["lift_a"] >= row["lift_b"]) == (sign > 0)}
        texts = (
            f"{literal(row['column'])}: {literal(row['value'])}<br>Score {row['score']:.0f}<br>"
            f"{literal(row['favors'])}: probability {row[f'probability_{own}']:.1%}, lift {row[f'lift_{own}']:.2f}<br>"
            f"The other: probability {row[f'probability_{other}']:.1%}, lift {row[f'lift_{other}']:.2f}"
            for row in side.values()
        )
        if side:
            favoured, colour = rows[min(side)]["favors"], POSITIVE if sign > 0 else NEGATIVE
            if isinstance(predicted, Classes) and len(predicted.labels) <= len(PALETTE):
                colour = subjects.colour_of(predicted, favoured)
            traces.append(
                go.Bar(
                    x=[sign * row["score"] for row in side.values()],
                    y=list(side),
                    width=0.7,
                    name=f"Favours {label(subjects.in_words(predicted, favoured))}",
                    orientation="h",
                    marker_color=colour,
                    **hover(texts),
                )
            )
    reach = 1.04 * max([5, *(row["score"] for row in rows)])
    ticks = range(-100, 101, 25 if reach > 50 else 10 if reach > 20 else 5)
    scores = {"tickvals": list(ticks), "ticktext": [str(abs(tick)) for tick in ticks], "range": [-reach, reach]}
    return figure(
        f"What favours each outcome of {label(predicted.name)}",
        traces,
        xaxis=scores | {"title": "Score, out of 100", "zeroline": True, "zerolinecolor": MUTED},
        barmode="overlay",
        showlegend=True,
        **bar_rows([f"{label(row['column'], 24)}: {label(row['value'] or _EMPTY, 28)}" for row in rows]),
    )


def _first(frame: pl.DataFrame, most: int) -> pl.DataFrame:
    if not isinstance(most, int) or most < 1:
        raise NoronError(f"The option most must be a whole number from 1 up, not {most!r}.")
    return frame.head(most)
