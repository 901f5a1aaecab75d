"""The network as a diagram: a line for each weight, coloured by its sign and as heavy as it is large."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from noron.arrays import Floats, Integers
from noron.charts.style import (
    INK,
    MUTED,
    NEGATIVE,
    POSITIVE,
    distinct_labels,
    figure,
    hover,
    key,
    literal,
    named_axis,
)
from noron.charts.wiring import Wiring, wiring_of
from noron.messages import digits, say
from noron.options import COUNT

_LEVELS = 5  # Of heaviness. Lines are drawn a level at a time, since a trace has only one width.
_COLOURS = {"charts.weight.positive": POSITIVE, "charts.weight.negative": NEGATIVE, "charts.weight.unsigned": MUTED}
_ALONG = 0.38  # Where on a line its weight is shown. In the middle, many lines cross.


def network(model: Any, *, most: int = 12) -> go.Figure:
    """Draw a table model or a fitted MLP estimator, with up to ``most`` units a layer: those with the largest weights.

    Of a committee, one network is drawn, and each column's embedding is summed up as one weight to each unit.

    Examples
    --------
    >>> figure = noron.charts.network(model)
    """
    COUNT.check(most=most)
    wiring = wiring_of(model)
    strengths = [*(np.linalg.norm(each, axis=1) for each in wiring.weights), np.linalg.norm(wiring.weights[-1], axis=0)]
    shown = [np.sort(np.argsort(-each, kind="stable")[:most]) for each in strengths]
    tallest = max(map(len, shown))
    heights = [(np.arange(len(units)) - (len(units) - 1) / 2) * min(2, tallest / len(units)) for units in shown]
    names = [
        wiring.inputs,
        *([say("charts.unit", number=unit + 1) for unit in range(len(each))] for each in strengths[1:-1]),
    ]
    names.append(wiring.outputs)

    biases = [[""] * len(wiring.inputs)]
    biases += [["<br>" + say("charts.bias", bias=bias) for bias in layer] for layer in wiring.biases]
    places = [(layer, unit) for layer, units in enumerate(shown) for unit in units]
    nodes = go.Scatter(
        x=[layer for layer, _ in places],
        y=np.concatenate(heights).tolist(),
        mode="markers",
        marker={"size": 14, "color": "white", "line": {"color": INK, "width": 1.5}},
        showlegend=False,
        cliponaxis=False,
        **hover(literal(names[layer][unit]) + biases[layer][unit] for layer, unit in places),
    )
    kinds = [say("charts.inputs"), *[say("charts.hidden")] * (len(shown) - 2), say("charts.outputs")]
    captions = [
        f"{kind}<br>{say('charts.shown', count=count, total=total) if count < total else count}"
        for kind, count, total in zip(kinds, map(len, shown), map(len, names), strict=True)
    ]
    left, right = (
        {
            "tickvals": heights[end].tolist(),
            "ticktext": distinct_labels((names[end][unit] for unit in shown[end]), 28),
            "range": [tallest / 2, -tallest / 2],
            "showgrid": False,
            "tickfont": {"color": INK},
        }
        for end in (0, -1)
    )
    return figure(
        wiring.title,
        [*_lines(wiring, shown, heights, names), nodes, go.Scatter(x=[None], y=[None], yaxis="y2", showlegend=False)],
        height=max(300, 130 + 28 * tallest),
        xaxis=named_axis(captions, range=[-0.08, len(shown) - 0.92], fixedrange=True),
        yaxis=left | {"fixedrange": True},
        yaxis2=right | {"overlaying": "y", "side": "right", "fixedrange": True},
    )


def _lines(wiring: Wiring, shown: list[Integers], heights: list[Floats], names: list[list[str]]) -> Iterator[Any]:
    groups: dict[tuple[int, str], list[tuple[float | None, float | None]]] = {}
    spots, texts = [], []
    for layer, (sources, units) in enumerate(pairwise(shown)):
        weights = wiring.weights[layer][np.ix_(sources, units)]
        largest = np.abs(weights).max() or 1.0
        for (row, column), weight in np.ndenumerate(weights):
            unsigned = layer == 0 and sources[row] in wiring.unsigned
            kind = list(_COLOURS)[2 if unsigned else int(weight < 0)]
            start, end = float(heights[layer][row]), float(heights[layer + 1][column])
            level = min(int(_LEVELS * abs(weight) / largest), _LEVELS - 1)
            groups.setdefault((level, kind), []).extend([(layer, start), (layer + 1, end), (None, None)])
            spots.append((layer + _ALONG, start + _ALONG * (end - start)))
            ends = literal(names[layer][sources[row]]), literal(names[layer + 1][units[column]])
            texts.append(f"{ends[0]} → {ends[1]}<br>{digits(float(abs(weight) if unsigned else weight), '.3g')}")
    drawn = {kind for _, kind in groups}
    yield from (key(say(kind), color=colour) for kind, colour in _COLOURS.items() if kind in drawn)
    for (level, kind), points in sorted(groups.items()):
        x, y = zip(*points, strict=True)
        size = (level + 1) / _LEVELS
        yield go.Scatter(
            x=x,
            y=y,
            name=say(kind),
            mode="lines",
            line={"color": _COLOURS[kind], "width": 0.5 + 2.5 * size**2},
            opacity=0.15 + 0.8 * size**1.5,
            legendgroup=say(kind),
            showlegend=False,
            hoverinfo="skip",
        )
    x, y = zip(*spots, strict=True)
    yield go.Scatter(x=x, y=y, mode="markers", marker={"opacity": 0}, showlegend=False, **hover(texts))
