"""What all charts share: one palette, one scale for sign, and the way users' text gets into them."""

import re
from collections.abc import Iterable
from itertools import takewhile
from operator import eq
from typing import Any

import plotly.graph_objects as go

from noron.errors import harmless
from noron.messages import digits, marks

INK, MUTED, FAINT, GRID = "#1f2933", "#5f6b7a", "#a9b2bd", "#e8ebef"
# Blue and orange lead, as they stay apart for most colour-blind readers.
PALETTE = ("#2a6fb0", "#e07b28", "#2f9e83", "#b5508f", "#7a68c2", "#c9a227", "#56b4e9", "#8c5a3c")
POSITIVE, NEGATIVE = PALETTE[:2]
DIVERGING = (NEGATIVE, "#f4f5f7", POSITIVE)
SEQUENTIAL = ("#edf2f9", "#8fb8de", "#17497a")
GUIDE = {"color": FAINT, "width": 1.5, "dash": "dash"}
PERCENT = {"tickformat": ".0%", "range": [-0.02, 1.02]}

CONFIG = {"displayModeBar": False, "showSendToCloud": False, "responsive": True}
"""For ``Plotly.newPlot`` or ``figure.show(config=...)``. Plotly's own toolbar offers to upload the chart."""

_LONGEST_LABEL = 36
_AXIS = {
    "automargin": True,
    "gridcolor": GRID,
    "zeroline": False,
    "ticks": "",
    "ticklabelstandoff": 5,
    "tickfont": {"color": MUTED, "size": 12},
    "title": {"font": {"color": MUTED, "size": 12}, "standoff": 10},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, 'Segoe UI', Roboto, sans-serif", "size": 13, "color": INK},
        "title": {"x": 0, "xref": "container", "y": 1, "yanchor": "top", "pad": {"l": 8, "t": 12}},
        "colorway": PALETTE,
        "colorscale": {"diverging": DIVERGING, "sequential": SEQUENTIAL},
        "margin": {"l": 8, "r": 16, "t": 64, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"bgcolor": "white", "bordercolor": FAINT, "font": {"color": INK}, "align": "left"},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def figure(title: str, traces: Iterable[Any], *, height: int = 380, **layout: Any) -> go.Figure:
    shared = {"template": _TEMPLATE, "title": {"text": title}, "height": height, "separators": marks()}
    return go.Figure(list(traces), shared | layout)


def literal(text: object) -> str:
    """Escape what Plotly would obey in users' text: its subset of HTML, TeX between dollars, and ``%{...}``."""
    return re.sub(r"[&<>$]|%(?=\{)", lambda found: f"&#{ord(found[0])};", harmless(str(text)))


def label(text: object, longest: int = _LONGEST_LABEL) -> str:
    """Like ``literal``, but short enough for an axis. The middle goes, since like names often differ at the end."""
    return distinct_labels([text], longest)[0]


def distinct_labels(texts: Iterable[object], longest: int = _LONGEST_LABEL) -> list[str]:
    """Like ``label`` for each, but names that would be cut alike show where they differ, or else stay whole."""
    names, third = [" ".join(str(text).split()) for text in texts], longest // 3
    cut = {name: name if len(name) <= longest else f"{name[: longest - third - 1]}…{name[-third:]}" for name in names}

    def rivals(name: str) -> list[str]:
        return [other for other in cut if other != name and cut[other] == cut[name]]

    def at_difference(name: str) -> str:
        place = max(sum(takewhile(bool, map(eq, name, other))) for other in rivals(name))
        start = max(third, place - third)
        start = name.find(" ", start, place) + 1 or start
        end = start + longest - third - 2
        return f"{name[:third]}…{name[start:end]}{'…' * (end < len(name))}"

    cut |= {name: at_difference(name) for name in cut if rivals(name)}
    return [literal(name if rivals(name) else cut[name]) for name in names]


def hover(texts: Iterable[str | list[str]]) -> dict[str, Any]:
    """Return the settings that make a trace show these texts, one for each point, and nothing else."""
    return {"hovertext": list(texts), "hovertemplate": "%{hovertext}<extra></extra>"}


def named_axis(labels: list[str], **settings: Any) -> dict[str, Any]:
    """An axis with ``labels`` at 0, 1, 2... Given as values, names would be merged if alike, or taken for dates."""
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "showgrid": False, **settings}


def bar_rows(labels: list[str]) -> dict[str, Any]:
    """Return the layout for a horizontal bar beside each label, from the top down."""
    axis = named_axis(labels, range=[len(labels) - 0.5, -0.5], tickfont={"color": INK})
    return {"yaxis": axis, "height": 120 + 26 * max(len(labels), 3), "bargap": max(0.3, 0.8 - 0.1 * len(labels))}


def guide(x: list[Any], y: list[Any], name: str, **line: Any) -> go.Scatter:
    """A line to compare with."""
    return go.Scatter(x=x, y=y, name=name, mode="lines", line=GUIDE | line, hoverinfo="skip")


def key(name: str, **line: Any) -> go.Scatter:
    """An entry in the legend that stands for several lines."""
    return go.Scatter(x=[None], y=[None], name=name, mode="lines", line=line, legendgroup=name)


def number(value: float) -> str:
    return digits(value, ",.0f" if 1000 <= abs(value) < 1e15 else ".4g")
