"""What may be wrong with a table's picture: cut off at an edge, blurred, or only a notebook's squares."""

import cv2
import numpy as np

from noron.arrays import Floats
from noron.digits.forms.mesh import Mesh
from noron.digits.preprocess.images import Grey

_NEARLY_ALL = 0.8  # Of a cell's width or height.
_AT_EDGE = 0.15  # Of a row.
_OVERSHOOT = 0.75  # Of a row. Rules drawn by hand may run so far past the border.
_TALLEST = 5  # In widths of a column.
_MANY_SQUARES = 14
_MOST_SAMPLES = 300
_THUMBNAIL, _WIDEST_MARK = 600, 25  # Pixels.
_FAINTEST_MARK = 6  # Grey levels.
_SOFT = 1.5


def row_of(mesh: Mesh) -> float:
    """Return the usual cell's shorter side, which is the row's height whichever way up the table is."""
    return float(min(np.median(mesh.heights), np.median(mesh.widths)))


def whole_cells(mesh: Mesh, open_sides: list[bool], page: Grey) -> tuple[Mesh | None, set[int]]:
    """Leave out the rows and columns that the picture's edge cuts. Return the rest, and the edges that cut.

    Sides and edges are numbered clockwise from the top. At ``open_sides`` the mesh ends where its rules do, unruled.
    """
    cut, row = set(), row_of(mesh)
    for side, is_open in enumerate(open_sides):
        turned = mesh.turned(side)
        inside, (outer, *inner) = _inside(turned.nodes[0], page), turned.heights
        if not is_open or not inner:
            continue
        if np.median(inside.min(axis=1)) > _AT_EDGE * row + 2:
            mesh = _without_first_row(turned).turned(-side) if outer < _OVERSHOOT * row else mesh
        elif not _is_whole(turned, page):
            cut.add(int(np.median(inside, axis=0).argmin()))
            mesh = _without_first_row(turned).turned(-side)
    while True:  # An edge at an angle to the table cuts some cells of a row.
        lost = [_lost(mesh.turned(side), page) for side in range(4)]
        side = int(np.argmax([(each > 1 - _NEARLY_ALL).mean() for each in lost]))
        if lost[side].max() <= 1 - _NEARLY_ALL:
            return mesh, cut
        turned = mesh.turned(side)
        cut.add(int(_inside(turned.nodes[0], page).min(axis=0).argmin()))
        if len(turned.heights) == 1:
            return None, cut
        mesh = _without_first_row(turned).turned(-side)


def edges_reached(mesh: Mesh, page: Grey, rows: float = _AT_EDGE) -> set[int]:
    """Return the picture's edges that the table comes within so many rows of."""
    return set(np.flatnonzero(_inside(mesh.nodes.reshape(-1, 2), page).min(axis=0) < rows * row_of(mesh)).tolist())


def _inside(points: Floats, page: Grey) -> Floats:
    """How far each point is inside each of the picture's edges."""
    x, y = points.T
    return np.column_stack([y, page.shape[1] - 1 - x, len(page) - 1 - y, x])


def _lost(mesh: Mesh, page: Grey) -> Floats:
    """The share of each cell of the first row that is lost over the edge which that row faces."""
    outer, inner = (_inside((line[1:] + line[:-1]) / 2, page) for line in mesh.nodes[:2])
    edge = (inner - outer).mean(axis=0).argmax()
    return np.asarray(-outer[:, edge] / mesh.heights[0])


def _is_whole(mesh: Mesh, page: Grey) -> bool:
    """Whether the first row, which ends at the picture's edge, is as high as others or has all of its writing."""
    outer, *inner = mesh.heights
    grey = grey_in_cells(page, mesh.nodes[:2], np.linspace(0.25, 0.75, 16), np.linspace(0.03, 0.85, 28))
    written = grey.min(axis=1) < 0.65 * np.quantile(grey, 0.8, axis=(1, 2))[:, None]
    touches = written[:, 0].mean()
    if outer >= _NEARLY_ALL * min(inner[0], np.median(inner)):
        return bool(touches < 0.25 or abs(outer / inner[0] - 1) < 0.1)
    return bool(outer >= _NEARLY_ALL * row_of(mesh) and touches < 0.1 and written.any(axis=1).mean() > 0.6)


def grey_in_cells(page: Grey, rules: Floats, across: Floats, down: Floats) -> Floats:
    """Sample each cell between the nodes of two ``rules``, at shares of its width and of its height."""
    starts, ends = (rules[:, :-1, None] + np.diff(rules, axis=1)[:, :, None] * across[:, None]).reshape(2, -1, 2)
    return _sample(page, starts, ends, down).reshape(-1, len(across), len(down))


def _sample(page: Grey, starts: Floats, ends: Floats, shares: Floats) -> Floats:
    x, y = (starts[:, None] + (ends - starts)[:, None] * shares[:, None]).astype(np.float32).transpose(2, 0, 1)
    return np.asarray(cv2.remap(page, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.float32)


def _without_first_row(mesh: Mesh) -> Mesh:
    spans = np.maximum(mesh.spans[mesh.spans[:, 2] > 1] - (1, 0, 1, 0), 0)
    return Mesh(mesh.nodes[1:], spans[np.lexsort((spans[:, 1], spans[:, 0]))])


def blur_of(mesh: Mesh, page: Grey) -> float:
    """Return the distance, in rows, over which a rule's edge fades, in the worse direction.

    That is the rule's depth over its steepest slope, which a thick but sharp rule keeps small.
    """
    row, shares, blurs = row_of(mesh), np.linspace(-0.4, 0.4, 33), []
    for nodes in (mesh.nodes, mesh.nodes.transpose(1, 0, 2)):
        starts, sides = nodes[:, :-1].reshape(-1, 2), np.diff(nodes, axis=1).reshape(-1, 2)
        starts, sides = (each[:: len(each) // _MOST_SAMPLES + 1] for each in (starts, sides))
        normals = sides[:, ::-1] * (row, -row) / np.maximum(np.linalg.norm(sides, axis=1, keepdims=True), 1)
        points = [starts + share * sides for share in np.linspace(0.15, 0.85, 8)]
        profiles = np.mean([_sample(page, each, each + normals, shares) for each in points], axis=0)
        depths = profiles.max(axis=1) - profiles[:, 12:21].min(axis=1)
        slopes = np.abs(profiles[:, 2:] - profiles[:, :-2]).max(axis=1) / (shares[2] - shares[0])
        blurs.append(float(np.median(depths / np.maximum(slopes, 1))))
    return max(blurs)


def is_out_of_focus(page: Grey) -> bool:
    """Whether a page has marks, yet its steepest edges are so soft that more blur hardly changes them."""
    scale = min(_THUMBNAIL / max(page.shape), 1)
    if min(page.shape) * scale < _WIDEST_MARK:
        return False
    small = np.asarray(cv2.resize(page, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.float32)
    copies = [cv2.GaussianBlur(small, (0, 0), sigma) for sigma in (0.7, 2)]
    steepest, softened = (np.quantile(np.hypot(*np.gradient(each)), 0.998) for each in copies)
    marks = cv2.morphologyEx(copies[1], cv2.MORPH_BLACKHAT, np.ones((_WIDEST_MARK, _WIDEST_MARK), np.uint8))
    return bool(steepest < _SOFT * softened and np.mean(np.asarray(marks) > _FAINTEST_MARK) > 0.01)


def has_double_row(mesh: Mesh, page: Grey) -> bool:
    """Whether a row is as high as several, with as many lines of writing in most of its cells. Headings may be."""
    if len(mesh.heights) == 1:  # There is no other row to compare it with.
        return bool(mesh.heights[0] > _TALLEST * np.median(mesh.widths))
    mesh, usual = mesh.turned(int(np.median(mesh.heights) > np.median(mesh.widths))), row_of(mesh)
    for row, height in enumerate(mesh.heights[1:-1] / usual, 1):
        if (lines := round(height)) < 2 or abs(height - lines) > 0.3:
            continue
        across, down = np.linspace(0.1, 0.9, 32), np.linspace(0.05, 0.95, 20 * lines)
        grey = grey_in_cells(page, mesh.nodes[row : row + 2], across, down)
        paper = np.quantile(grey, 0.8, axis=(1, 2))[:, None]
        darkness = paper - grey.min(axis=1)
        written = (darkness > np.maximum(0.45 * darkness.max(axis=1, keepdims=True), 0.15 * paper)).view(np.uint8)
        for way in cv2.MORPH_CLOSE, cv2.MORPH_OPEN:
            written = np.asarray(cv2.morphologyEx(written, way, np.ones((1, 3), np.uint8)))
        if np.mean((np.diff(written.astype(int), prepend=0) > 0).sum(axis=1) == lines) > 0.5:
            return True
    return False


def is_squared_paper(mesh: Mesh, page: Grey) -> bool:
    """Whether the cells are equal squares that are very many, or that go on to the picture's edges."""
    sizes = np.r_[mesh.heights, mesh.widths] / row_of(mesh)
    is_endless = len(edges_reached(mesh, page, 1)) >= 3 or min(len(mesh.heights), len(mesh.widths)) >= _MANY_SQUARES
    is_square = abs(np.log(np.median(mesh.heights) / np.median(mesh.widths))) < 0.2
    return bool(is_endless and is_square and np.quantile(sizes, 0.85) < 1.3 and sizes.max() < 2.3)
