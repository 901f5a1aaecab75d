"""A table's first and last rows: one that is hidden in a shaded heading, and those past where glare hides the rules."""

import numpy as np

from noron.arrays import Floats
from noron.digits.forms.grid.checks import grey_in_cells, row_of
from noron.digits.forms.mesh import Mesh
from noron.digits.preprocess.images import Grey

_SHADED, _WRITTEN = 0.87, 0.7  # Of the paper's brightness.
_ALIKE = 0.3  # Of a row's height.
_MOST, _ROWS_BEYOND = 0.75, 3


def _ends(mesh: Mesh) -> tuple[int, int]:
    """Return the quarter turns that put each end on top, whichever way up the table is."""
    return (1, 3) if np.median(mesh.heights) > np.median(mesh.widths) else (0, 2)


def with_shaded_headings(mesh: Mesh, page: Grey) -> Mesh:
    """Add the rule under a shaded heading, which is no darker than the shade, if that joined it to the next row."""
    for quarters in _ends(mesh):
        turned = mesh.turned(quarters)
        if share := _shade_ends_at(turned, page):
            rule = turned.nodes[0] + share * (turned.nodes[1] - turned.nodes[0])
            headings, body = (turned.spans[rows] for rows in (turned.spans[:, 0] == 0, turned.spans[:, 0] > 0))
            if (headings[:, 2] == 1).all():
                nodes = np.insert(turned.nodes, 1, rule, axis=0)
                below = np.vstack([Mesh.plain(nodes[:2]).spans, body]) + np.array([1, 0, 1, 0])
                mesh = Mesh(nodes, np.vstack([headings, below])).turned(-quarters)
    return mesh


def _shade_ends_at(mesh: Mesh, page: Grey) -> float:
    """Return how far down the first row its paper turns bright in every column, if one row's room is left. Else 0."""
    outer, *inner = mesh.heights
    if len(inner) < 2 or outer < 1.6 * inner[0]:
        return 0.0
    expected = 1 - inner[0] / outer
    shares = expected + np.linspace(-_ALIKE - 0.15, _ALIKE + 0.15, 37) * inner[0] / outer
    paper = np.quantile(grey_in_cells(page, mesh.nodes[:2], np.linspace(0.1, 0.9, 16), shares), 0.85, axis=1)
    steps = paper[:, :-12] / np.maximum(paper[:, 12:], 1)  # From 0.15 of a row above each place, to as far below.
    is_edge = np.quantile(steps, _MOST, axis=0) < _SHADED
    is_band = np.quantile(paper[:, 0] / np.maximum(paper[:, -1], 1), _MOST) < _SHADED
    return float(shares[6:-6][is_edge].mean()) if is_band and is_edge.any() else 0.0


def goes_on(mesh: Mesh, page: Grey) -> bool:
    """Whether rows of writing follow an end in the table's own columns. A title or a paragraph would cross them."""
    for quarters in _ends(mesh):
        nodes = mesh.turned(quarters).nodes
        if len(nodes) <= _ROWS_BEYOND or nodes.shape[1] < 4:
            continue
        step = (nodes[0] - nodes[_ROWS_BEYOND]) / _ROWS_BEYOND
        inside, beyond = (
            np.array([_writing(nodes[0] + row * step, step, page) for row in rows])
            for rows in (range(-_ROWS_BEYOND, 0), range(_ROWS_BEYOND))
        )
        is_filled = inside[:, 0].all(axis=0)
        is_alike = is_filled.sum() >= 2 and (beyond[:, 0, is_filled].mean(axis=1) >= _MOST).all()
        if is_alike and np.linalg.norm(step, axis=1).mean() < 1.3 * row_of(mesh) and beyond[:, 1, :-1].mean() < 0.4:
            return True
    return False


def _writing(line: Floats, step: Floats, page: Grey) -> Floats:
    """For each cell of the row that is a ``step`` high: whether it is written in, and whether across its far side."""
    across = np.linspace(0, 1, 80)
    grey = grey_in_cells(page, np.array([line, line + step]), across, np.linspace(0.25, 0.75, 10))
    is_ink = grey.min(axis=2) < _WRITTEN * np.quantile(grey, 0.85, axis=(1, 2))[:, None]
    rows_in = across * np.linalg.norm(np.diff(line, axis=0), axis=1)[:, None] / np.linalg.norm(step[0])
    is_near = (rows_in > 0.08) & (rows_in < 0.25)
    at_start, at_end = ((ink & is_near).any(axis=1) for ink in (is_ink, is_ink[:, ::-1]))
    return np.array([is_ink[:, 4:-4].mean(axis=1) > 0.1, at_end & np.roll(at_start, -1)])
