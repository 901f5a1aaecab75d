"""What is gained by acting first on the rows that the model ranks highest."""

import numpy as np
import plotly.graph_objects as go

from noron.charts import subjects
from noron.charts.style import INK, MUTED, PERCENT, figure, guide, hover, label, literal, number
from noron.errors import NoronError
from noron.messages import say
from noron.models import TableModel
from noron.options import NOT_NEGATIVE


def lift(model: TableModel, outcome: object = None, *, target: str | None = None) -> go.Figure:
    """Show how much of an ``outcome`` is found among the held-out rows likeliest to have it.

    Without one, it is the rarer of two classes, or else each of the commonest.

    Examples
    --------
    >>> figure = noron.charts.lift(model)
    """
    classes, aggregates = subjects.find_classes(model, target)
    chosen = subjects.outcomes(model, classes, outcome)
    traces = [guide([0, 1], [0, 1], say("charts.random"))]
    for name in chosen:
        ranking = subjects.ranking_of(aggregates, name)
        taken, found = np.divide(ranking.rows, ranking.rows[-1]), np.divide(ranking.hits, ranking.hits[-1] or 1)
        if len(chosen) == 1:
            share = ranking.hits[-1] / ranking.rows[-1]
            traces.append(guide([0, share, 1], [0, 1, 1], say("charts.perfect"), dash="dot", color=MUTED))
        texts = (
            say(
                "charts.likeliest",
                taken=x,
                found=y,
                outcome=literal(name),
            )
            + "<br>"
            + say("charts.cutoff", cutoff=cut)
            for x, y, cut in zip(taken, found, ranking.cutoffs, strict=True)
        )
        traces.append(
            go.Scatter(
                x=[0, *taken.tolist()],
                y=[0, *found.tolist()],
                name=label(name, 20),
                mode="lines",
                line={"color": subjects.colour_of(classes, name), "width": 2.5},
                **hover([say("charts.none-taken"), *texts]),
            )
        )
    about = label(subjects.in_words(classes, chosen[0])) if len(chosen) == 1 else say("charts.outcome")
    return figure(
        say("charts.lift", target=label(classes.name)),
        traces,
        xaxis=_taken_axis(),
        yaxis=PERCENT | {"title": say("charts.found", outcome=about)},
    )


def profit(
    model: TableModel,
    outcome: object = None,
    *,
    revenue: float,
    cost: float,
    fixed_cost: float = 0.0,
    population: float | None = None,
    target: str | None = None,
) -> go.Figure:
    """Show the profit from approaching the rows likeliest to have an ``outcome``, and mark where to stop.

    Each row approached costs ``cost``, and brings ``revenue`` if it has the outcome. The held-out rows are scaled to a
    ``population`` of like ones. The outcome may be left out for the rarer of two classes.

    Examples
    --------
    >>> figure = noron.charts.profit(model, "Yếu", revenue=100, cost=20)
    """
    classes, aggregates = subjects.find_classes(model, target)
    name, *others = subjects.outcomes(model, classes, outcome)
    if others:
        raise NoronError("charts.name-the-outcome", target=classes.name, name=name)
    ranking = subjects.ranking_of(aggregates, name)
    population = ranking.rows[-1] if population is None else population
    NOT_NEGATIVE.check(revenue=revenue, cost=cost, fixed_cost=fixed_cost, population=population)
    taken, hits = np.array([[0, *ranking.rows], [0, *ranking.hits]]) / ranking.rows[-1]
    profits = population * (revenue * hits - cost * taken) - fixed_cost
    rules = [say("charts.nobody"), *(say("charts.rule", cutoff=cut) for cut in ranking.cutoffs)]
    best, colour = int(profits.argmax()), subjects.colour_of(classes, name)
    curve = go.Scatter(
        x=taken.tolist(),
        y=profits.tolist(),
        name=say("charts.with-model"),
        mode="lines",
        line={"color": colour, "width": 2.5},
        **hover(
            say("charts.take", taken=x, rule=rule) + f"<br>{say('charts.profit')} {number(y)}"
            for x, y, rule in zip(taken, profits, rules, strict=True)
        ),
    )
    peak = go.Scatter(
        x=[taken[best]],
        y=[profits[best]],
        name=say("charts.best", profit=number(profits[best]), taken=taken[best]),
        mode="markers",
        marker={"size": 10, "color": INK},
        hoverinfo="skip",
    )
    return figure(
        say("charts.profit-title", outcome=label(name)),
        [guide([0, 1], [profits[0], profits[-1]], say("charts.random")), curve, peak],
        xaxis=_taken_axis(),
        yaxis={"title": say("charts.profit"), "zeroline": True, "zerolinecolor": MUTED},
    )


def _taken_axis() -> dict[str, object]:
    return PERCENT | {"title": say("charts.taken")}
