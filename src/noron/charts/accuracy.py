"""How the answers for held-out rows compared with the truth."""

from functools import partial

import numpy as np
import plotly.graph_objects as go

from noron.charts import subjects
from noron.charts.style import (
    PERCENT,
    POSITIVE,
    SEQUENTIAL,
    distinct_labels,
    figure,
    guide,
    hover,
    label,
    literal,
    named_axis,
)
from noron.errors import NoronError
from noron.messages import digits, say
from noron.models.explain.subject import target_place
from noron.models.model import TableModel
from noron.models.validation.aggregates import QuantityAggregates, spaced
from noron.models.validation.evaluation import Evaluation
from noron.models.validation.metrics import wilson_interval

_MOST_CLASSES = 15
_ROWS_FOR_A_SHARE = 20


def confusion_matrix(model: TableModel | Evaluation, *, target: str | None = None) -> go.Figure:
    """Count the rows of each actual class by what was predicted: held-out rows, or those of an evaluation.

    The shade is the share of the actual class, so a rare class shows as clearly as a common one.

    Examples
    --------
    >>> figure = noron.charts.confusion_matrix(model)
    """
    if not isinstance(model, Evaluation):
        subjects.check_table_model(model)
    elif not model.scores:
        raise NoronError(model.notes[0])
    subjects.check_scored(model)
    targets = model.targets if isinstance(model, Evaluation) else model.description.targets
    place = target_place(targets, target)
    classes, counts = subjects.as_classes(targets[place]), np.array(model.scores[place].confusion)
    kept = subjects.commonest(classes, len(classes.labels))
    names, counts = [classes.labels[index] for index in kept], counts[np.ix_(kept, kept)]
    if len(names) > _MOST_CLASSES:
        shown = np.searchsorted(kept, subjects.commonest(classes, _MOST_CLASSES - 1))
        groups = np.eye(len(names))[:, shown]
        groups = np.column_stack([groups, 1 - groups.sum(axis=1)])
        counts = (groups.T @ counts @ groups).astype(int)
        names = [*(names[index] for index in shown), say("charts.others", count=len(names) - len(shown))]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    texts = [
        [
            say("charts.actually", actual=literal(actual), predicted=literal(predicted))
            + "<br>"
            + say("charts.rows-of", count=count, total=row.sum(), share=share)
            for predicted, count, share in zip(names, row, row_shares, strict=True)
        ]
        for actual, row, row_shares in zip(names, counts, shares, strict=True)
    ]
    cells = go.Heatmap(
        z=shares.tolist(),
        text=[[digits(count, ",") for count in row] for row in counts.tolist()],
        texttemplate="%{text}",
        textfont={"size": 14 if len(names) <= 8 else 10},
        colorscale=SEQUENTIAL,
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=3,
        ygap=3,
        **hover(texts),
    )
    labels = distinct_labels(names, 20)
    return figure(
        say("charts.confusion", target=label(classes.name)),
        [cells],
        height=max(300, 160 + 32 * len(names)),
        xaxis=named_axis(labels, title=say("charts.predicted")),
        yaxis=named_axis(labels, title=say("charts.actual"), autorange="reversed"),
    )


def calibration(model: TableModel, outcome: object = None, *, target: str | None = None) -> go.Figure:
    """Set the probabilities given against how often they came true, with 95% ranges for chance.

    Without an ``outcome``, they are those of the rarer of two classes, or else of whichever class was predicted.

    Examples
    --------
    >>> figure = noron.charts.calibration(model)
    """
    classes, aggregates = subjects.find_classes(model, target)
    chosen, *others = subjects.outcomes(model, classes, outcome)
    ranking = aggregates.overall if others else subjects.ranking_of(aggregates, chosen)
    totals = np.array([ranking.rows, ranking.hits, ranking.expected])
    steps = np.diff(totals, prepend=0)
    tenths = np.minimum(10 * steps[2] // steps[0], 9)
    totals = totals[:, np.diff(tenths, append=-1) != 0]
    rows, hits, expected = np.diff(totals[:, spaced(totals[0], _ROWS_FOR_A_SHARE)], prepend=0)
    said, happened = expected / rows, hits / rows
    low, high = np.transpose([wilson_interval(*each) for each in zip(happened, rows, strict=True)])
    points = go.Scatter(
        x=said.tolist(),
        y=happened.tolist(),
        error_y=_whiskers((happened - low).tolist(), (high - happened).tolist()),
        mode="markers",
        marker={"size": 9, "color": POSITIVE},
        showlegend=False,
        **hover(
            say("charts.given", chance=chance) + "<br>" + say("charts.came-true", hits=right, count=count, share=share)
            for chance, right, count, share in zip(said, hits, rows, happened, strict=True)
        ),
    )
    about = say("charts.predicted-outcome") if others else label(subjects.in_words(classes, chosen))
    return figure(
        say("charts.calibration", target=label(classes.name)),
        [guide([0, 1], [0, 1], say("charts.as-said")), points],
        xaxis=PERCENT | {"title": say("charts.probability-given", outcome=about)},
        yaxis=PERCENT | {"title": say("charts.how-often")},
        showlegend=True,
    )


def predicted_against_actual(model: TableModel, *, target: str | None = None) -> go.Figure:
    """For held-out rows in groups of like predictions, show the mean true value and where the middle 80% lay.

    Examples
    --------
    >>> figure = noron.charts.predicted_against_actual(noron.train("students.csv", "Midterm mark"))
    """
    place, quantity = subjects.find_target(model, target)
    subjects.check_scored(model)
    aggregates = model.description.aggregates[place]
    if not isinstance(aggregates, QuantityAggregates):
        raise NoronError("charts.needs-quantity", name=quantity.name)
    bins, name = aggregates.bins, label(quantity.name)
    plotted, shown = partial(subjects.plotted, quantity), partial(subjects.shown, quantity)
    ranges = go.Scatter(
        x=plotted(x for each in bins for x in (each.predicted, each.predicted, None)),
        y=plotted(y for each in bins for y in (each.low, each.high, None)),
        name=say("charts.middle"),
        mode="lines",
        line={"color": SEQUENTIAL[1], "width": 3},
        hoverinfo="skip",
    )
    means = go.Scatter(
        x=plotted(each.predicted for each in bins),
        y=plotted(each.actual for each in bins),
        name=say("charts.group-mean"),
        mode="markers",
        marker={"size": 9, "color": POSITIVE},
        **hover(
            say("charts.group-predicted", count=each.rows, value=shown(each.predicted))
            + "<br>"
            + say(
                "charts.group-actual",
                mean=shown(each.actual),
                low=shown(each.low),
                high=shown(each.high),
            )
            for each in bins
        ),
    )
    ends = plotted([bins[0].predicted, bins[-1].predicted])
    return figure(
        say("charts.scatter", target=name),
        [guide(ends, ends, say("charts.exactly-right")), ranges, means],
        xaxis={"title": say("charts.predicted-target", target=name)},
        yaxis={"title": say("charts.actual-target", target=name)},
    )


def _whiskers(below: list[float], above: list[float]) -> dict[str, object]:
    return {"array": above, "arrayminus": below, "color": SEQUENTIAL[1], "thickness": 3, "width": 0}
