"""The trials of a search."""

from itertools import cycle
from typing import Any

import plotly.graph_objects as go
import polars as pl

from noron.charts.style import INK, MUTED, PALETTE, figure, guide, hover, number
from noron.errors import NoronError
from noron.messages import digits, say, spoken, term


def trials(search: Any) -> go.Figure:
    """Show each trial's score in turn, coloured by its trainer, against the default committee's and the best so far.

    Examples
    --------
    >>> figure = noron.charts.trials(noron.tune("students.csv", "Result", trials=2))
    """
    if not hasattr(search, "trials"):
        raise NoronError("charts.needs-search", name=type(search).__name__)
    table, measure = search.table().sort("trial"), _word(search.measure)
    scores, last = table["score"].drop_nulls(), table["trial"].max()
    committee, least = scores[0], scores.min()
    # A few wild trials would press the rest into one line, so they go on a shelf above it.
    ceiling = max(committee, min(scores.max(), least + 3 * (scores.median() - least)))
    gap = (ceiling - least) / 10 or abs(least) / 10 or 1.0
    table = table.with_columns(shown=pl.when(pl.col("score") <= ceiling).then("score").otherwise(ceiling + gap))

    def points(rows: pl.DataFrame, name: str, **marker: Any) -> go.Scatter:
        about = hover(_about(row, measure) for row in rows.iter_rows(named=True))
        x, y = rows["trial"].to_list(), rows["shown"].to_list()
        return go.Scatter(x=x, y=y, name=name, mode="markers", marker={"size": 9} | marker, **about)

    plotted, so_far = table.filter(pl.col("score") <= ceiling), table["score"].cum_min().forward_fill()
    best = guide(
        table["trial"].to_list(), so_far.to_list(), say("charts.trials.best"), color=INK, dash="solid", shape="hv"
    )
    traces = [
        guide([1, last], [committee, committee], say("charts.trials.default"), color=MUTED),
        *[best] * (least < committee),
        points(table.head(1), say("charts.trials.default"), color=INK, symbol="diamond").update(showlegend=False),
        *(
            points(plotted.filter(solver=solver), solver, color=colour)
            for solver, colour in zip(table["solver"][1:].unique().sort(), cycle(PALETTE))
        ),
        points(
            table.filter(pl.col("score") > ceiling), say("charts.trials.off-scale"), color=MUTED, symbol="triangle-up"
        ),
        points(table.filter(pl.col("score").is_null()), say("charts.trials.unfinished"), color=MUTED, symbol="x"),
    ]
    return figure(
        say("charts.trials.title"),
        [trace for trace in traces if trace.x],
        height=460,
        xaxis={"title": say("charts.trials.trial"), "showgrid": False} | ({"dtick": 1} if last < 12 else {}),
        yaxis={"title": say("charts.trials.axis", measure=measure[0].upper() + measure[1:])},
        legend={"y": -0.16, "yanchor": "top"},
        margin={"t": 44},
    )


def _about(row: dict[str, Any], measure: str) -> str:
    outcome = _word(row["status"]) if row["score"] is None else f"{measure} {number(row['score'])}"
    settings = [
        f"{_word(name)} {row[name]}"
        for name in ("hidden", "activation", "dropout", "length", "rate", "share")
        if row[name]
    ]
    title = f"{say('tuning.trial', number=row['trial'])}, {_word(row['solver'])}: {outcome}"
    return "<br>".join([title, *settings, f"{digits(row['seconds'], '.1f')} s"])


def _word(english: str) -> str:
    return spoken(term("tuning.word.", english))
