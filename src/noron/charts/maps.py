"""A Kohonen map, with a tile for each unit."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from noron.arrays import Floats, Integers
from noron.charts.style import FAINT, INK, PALETTE, POSITIVE, SEQUENTIAL, figure, hover, label, literal, number
from noron.clustering.grouping import Clustering
from noron.errors import NoronError
from noron.forks import check_not_stranded
from noron.messages import listed, say
from noron.models.columns.category import category_input, commonest
from noron.models.columns.inputs import MOST_CATEGORIES
from noron.models.columns.number import moment
from noron.models.privacy import Ends, are_small, is_large

_SHADES, _PALEST = 16, 0.09
_TOUCHING = 1.1  # Neighbours are 1 apart.
_HEXAGON = [(math.sin(turn * math.pi / 3) / 3**0.5, math.cos(turn * math.pi / 3) / 3**0.5) for turn in range(7)]
_SQUARE = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)]


def kohonen_map(model: Any, *, by: str | None = None, column: str | None = None) -> go.Figure:
    """Draw the result of ``noron.cluster``, or a fitted ``Kohonen``.

    Parameters
    ----------
    by
        Colour the units by their ``"groups"`` (the default, if there are any), their ``"distance"`` from their
        neighbours (the U-matrix), or the ``"rows"`` that fall on them.
    column
        Or by a column of the clustered table: its mean on each unit, or its commonest value. A unit of
        fewer than five people takes in those of its nearest neighbours.

    Examples
    --------
    >>> figure = noron.charts.kohonen_map(noron.cluster("students.csv"), by="distance")
    """
    groups: Integers | None
    if isinstance(model, Clustering):
        centres, hexagonal = model.map.lattice.centres, model.map.lattice.hexagonal
        check_not_stranded()
        groups, distances, hits = model.unit_groups, model.u_matrix, model.hits
    elif hasattr(model, "u_matrix_"):
        centres, hexagonal = model.positions_, model.topology == "hexagonal"
        groups, distances, hits = model.unit_labels_ if model.n_clusters else None, model.u_matrix_, model.hits_
    else:
        raise NoronError("charts.no-map", name=type(model).__name__)
    views = {"distance": pl.Series(distances.ravel()), "rows": pl.Series(hits.ravel())}
    if groups is not None:
        views = {"groups": pl.Series(groups.ravel()).cast(pl.String)} | views
    if column is None:
        if (by := by or next(iter(views))) not in views:
            raise NoronError("charts.no-such-view", by=by, views=listed(views))
        title, values = say(f"charts.view.{by}"), views[by]
    elif by is None and isinstance(model, Clustering):
        title, values = column, _by_unit(model, column)
    else:
        raise NoronError("charts.column-needs-groups")

    outline, columns = _HEXAGON if hexagonal else _SQUARE, hits.shape[1]
    words = (
        say("charts.none") if each is None else number(each) if isinstance(each, float) else each for each in values
    )
    texts = (
        say("charts.place", row=unit // columns + 1, column=unit % columns + 1)
        + f"<br>{literal(title)}: {literal(word)}"
        + f"<br>{say('charts.view.rows')}: {number(count)}" * (by != "rows")
        for unit, (word, count) in enumerate(zip(words, hits.ravel().tolist(), strict=True))
    )
    spots = go.Scatter(x=centres[:, 0].tolist(), y=centres[:, 1].tolist(), mode="markers", **hover(texts))
    spots.update(marker={"opacity": 0}, showlegend=False)
    if values.dtype != pl.String:
        shades = values.cast(pl.Float64).to_numpy()
        tiles = list(_shaded(centres, outline, shades))
        bar: dict[str, Any] = {"thickness": 12, "outlinewidth": 0, "len": 0.8}
        if values.dtype.is_temporal():
            ticks = np.unique(np.linspace(np.nanmin(shades), np.nanmax(shades), 4).round())
            bar |= {"tickvals": ticks.tolist(), "ticktext": list(map(moment, ticks))}
        spots.update(marker={"color": shades.tolist(), "colorscale": [SEQUENTIAL[0], POSITIVE], "colorbar": bar})
    else:
        tiles = list(_coloured(centres, outline, values, f"{say('charts.view.groups')} " * (by == "groups")))
    if values.has_nulls():
        x, y = centres[values.is_null().to_numpy()].T
        cross = {"symbol": "x-thin-open", "color": FAINT}
        tiles.append(go.Scatter(x=x, y=y, name=say("charts.no-rows"), mode="markers", marker=cross, hoverinfo="skip"))
    return figure(
        say("charts.map", colouring=label(title)),
        [*tiles, spots],
        height=480,
        xaxis={"visible": False, "constrain": "domain"},
        yaxis={"visible": False, "scaleanchor": "x", "autorange": "reversed"},
        showlegend=True,
        **({} if groups is None else _territories(centres, outline, groups.ravel())),
    )


def _territories(centres: Floats, outline: list[tuple[float, float]], groups: Integers) -> dict[str, Any]:
    """Return the layout that draws the borders between groups, and each group's number near its middle."""
    first, second = np.nonzero(groups[:, None] < groups)
    gaps = centres[second] - centres[first]
    touching = np.hypot(*gaps.T) < _TOUCHING
    middles = (centres[first] + gaps / 2)[touching]
    halves = gaps[touching, ::-1] * [-0.5, 0.5] * math.dist(*outline[:2])
    path = "".join(
        "M{:.3f},{:.3f}L{:.3f},{:.3f}".format(*ends) for ends in np.hstack([middles - halves, middles + halves])
    )
    numbers = []
    for group in np.unique(groups):
        own = centres[groups == group]
        x, y = own[np.hypot(*(own - np.median(own, axis=0)).T).argmin()]
        numbers.append({"x": x, "y": y, "text": f"<b>{group}</b>", "showarrow": False, "bgcolor": "white", "width": 16})
    return {"shapes": [{"type": "path", "path": path, "line": {"color": INK, "width": 1.5}}], "annotations": numbers}


def _by_unit(clustering: Clustering, name: str) -> pl.Series:
    column = clustering.table.column(clustering.table.find(name))
    if column.kind not in ("number", "date", "category"):
        raise NoronError("charts.cannot-colour", column=column.name, reason=column.reason)
    known = column.values.is_not_null() & pl.Series(clustering.units >= 0)
    column, units, people = column.filter(known), clustering.units[known], clustering.people[known]
    if column.kind == "category":
        source = category_input(column, MOST_CATEGORIES, people)
        cells = column.values.replace_strict(
            source.keys, source.labels, default=say("charts.other-values"), return_dtype=pl.String
        )
        summary = pl.col("cell").mode().min()
    else:
        values, summary = column.values.to_numpy(), pl.col("cell").mean()
        cells = pl.Series(Ends(values, people).tamed(values) if len(values) else values)
        summary = summary.floor().cast(pl.Int32).cast(pl.Date) if column.kind == "date" else summary
    shown, rows = _with_neighbours(clustering.map.lattice.centres, units, people)
    found = pl.DataFrame({"unit": shown, "cell": cells.gather(rows)}).group_by("unit").agg(summary)
    every = pl.DataFrame({"unit": range(clustering.hits.size)})
    return every.join(found, "unit", "left", maintain_order="left")["cell"]


def _with_neighbours(centres: Floats, units: Integers, people: Integers) -> tuple[Integers, Integers]:
    """Pair units with the rows that they show. A unit of too few people shows those of the nearest units too."""
    shown, rows = [units], [np.arange(len(units))]
    own = np.split(np.argsort(units), np.cumsum(np.bincount(units, minlength=len(centres))))
    for unit in np.intersect1d(units, np.flatnonzero(are_small(units, people, len(centres)))):
        gathered = own[unit]
        for other in np.argsort(np.hypot(*(centres - centres[unit]).T), kind="stable")[1:]:
            if is_large(people[gathered := np.append(gathered, own[other])]):
                break
        rows.append(gathered[len(own[unit]) :])
        shown.append(np.full(len(rows[-1]), unit))
    return np.concatenate(shown), np.concatenate(rows)


def _shaded(centres: Floats, outline: list[tuple[float, float]], values: Floats) -> Iterator[go.Scatter]:
    """One colour, more or less opaque, suits a dark page as well as a light one."""
    above = values - np.nanmin(values)
    levels = np.rint(above / (np.nanmax(above) or 1) * (_SHADES - 1))
    for level, opacity in enumerate(np.linspace(_PALEST, 1, _SHADES)):
        if (marked := levels == level).any():
            yield _tiles(centres[marked], outline, POSITIVE).update(opacity=opacity)


def _coloured(
    centres: Floats, outline: list[tuple[float, float]], values: pl.Series, noun: str
) -> Iterator[go.Scatter]:
    """The values that cover most units get a colour each, and any others share grey."""
    named = sorted(commonest(values, len(PALETTE))["key"], key=lambda value: (len(value) * bool(noun), value))
    for value, colour in zip(named, PALETTE, strict=False):
        yield _tiles(centres[values.eq_missing(value).to_numpy()], outline, colour, name=noun + label(value, 20))
    if (others := (~values.is_in(named)).fill_null(False)).any():
        yield _tiles(centres[others.to_numpy()], outline, FAINT, name=say("charts.other-values"))


def _tiles(centres: Floats, outline: list[tuple[float, float]], colour: str, *, name: str | None = None) -> go.Scatter:
    """Outlines, unlike markers, still meet when the chart is resized. A NaN parts each from the next."""
    x, y = (centres[:, None] + [*outline, (np.nan, np.nan)]).reshape(-1, 2).T.astype(np.float32)
    return go.Scatter(
        x=x,
        y=y,
        name=name,
        showlegend=name is not None,
        mode="lines",
        fill="toself",
        fillcolor=colour,
        line={"color": "white", "width": 1},
        hoverinfo="skip",
    )
