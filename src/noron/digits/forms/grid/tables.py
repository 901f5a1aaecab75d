"""From a page to its tables, or to the reason why it cannot be read."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from noron.digits.forms.grid.checks import (
    blur_of,
    edges_reached,
    has_double_row,
    is_out_of_focus,
    is_squared_paper,
    row_of,
    whole_cells,
)
from noron.digits.forms.grid.ends import goes_on, with_shaded_headings
from noron.digits.forms.grid.flattening import Flat, flatten, ink_of
from noron.digits.forms.grid.lattice import Lattice, find_lattices
from noron.digits.forms.mesh import Mesh
from noron.digits.preprocess.images import Grey
from noron.errors import NoronError
from noron.messages import Message
from noron.networks.threads import one_blas_thread

MAX_CELLS = 20_000
MIN_ROW = 12  # Pixels.
_SHARP, _MAX_BLUR = 0.09, 0.17  # Rows.

# In pixels of the shrunken page.
_WORKING_SIZE = 1000  # The side of a square of about its area.
_SMALLEST_PAGE, _LONGEST_PAGE = 24, 8000
_BENT = 5  # A table whose rules stray so far from level is flattened again.
_CLEAR_ROW = 15  # A page with lower rows is looked at again, larger.

_REFITS = 2
_FEWEST_CELLS, _FEW_CELLS = 4, 12
_SUBSTANTIAL, _FRAGMENT = 0.15, 0.6  # Of the main table's cells and area: what a table needs, and one that is cut off.


@dataclass(frozen=True)
class FoundTables:
    """A page's tables, in reading order, and notes on what was left out."""

    meshes: list[Mesh]
    notes: list[Message]


@dataclass(frozen=True)
class _Table:
    mesh: Mesh
    cut_edges: set[int]
    is_boxed: bool
    """Whether it has three rules or more each way, which lined paper with a margin has not."""
    is_doubtful: bool

    @property
    def area(self) -> float:
        return float(self.mesh.heights.sum() * self.mesh.widths.sum())


def find_tables(page: Grey) -> FoundTables:
    """Return the ruled tables on a page, at whatever angle. Row 0 of each is the one nearest the picture's top.

    Raises
    ------
    NoronError
        If there is no grid, or it is too blurred, too small or has more than ``MAX_CELLS`` cells.
    """
    shrink = _shrink_for(page)
    tables = _search(page, shrink) or _search_blurred(page, 3 * shrink)
    if tables and shrink > 1 and (row := row_of(tables[0].mesh)) < _CLEAR_ROW * shrink:
        tables = _search(page, max(int(row / _CLEAR_ROW), (shrink + 2) // 3)) or tables
    if not tables:
        raise NoronError("forms.blurred") if is_out_of_focus(page) else NoronError("forms.no-grid")
    if (cells := sum(len(table.mesh.spans) for table in tables)) > MAX_CELLS:
        raise NoronError("forms.too-many-cells", cells=cells, limit=MAX_CELLS)
    if (row := row_of(tables[0].mesh)) < MIN_ROW - 0.5:
        raise NoronError("forms.too-small", height=round(row), least=MIN_ROW)
    if blur_of(tables[0].mesh, page) > _MAX_BLUR:
        raise NoronError("forms.blurred")
    notes = Message("forms.cut-top"), Message("forms.cut-right"), Message("forms.cut-bottom"), Message("forms.cut-left")
    edges = sorted({edge for table in tables for edge in table.cut_edges})
    meshes = [with_shaded_headings(table.mesh, page) for table in tables]
    is_doubtful = any(table.is_doubtful for table in tables) or any(has_double_row(mesh, page) for mesh in meshes)
    doubts = [Message("forms.faint-rules")] * is_doubtful
    doubts += [Message("forms.goes-on")] * (len(meshes) == 1 and not edges and goes_on(meshes[0], page))
    return FoundTables(_in_reading_order(meshes), [notes[edge] for edge in edges] + doubts)


def has_table(page: Grey) -> bool:
    """Return whether a page is a form, and not plain, lined or squared paper."""
    return all(  # Most pages are settled by the first look, which is the quicker.
        any(_is_form(table, page) for table in _search(page, shrink, refits))
        for shrink, refits in ((_shrink_for(page), 0), (_shrink_for(page), _REFITS))
    )


def _is_form(table: _Table, page: Grey) -> bool:
    """A close view of squared paper has few cells, and a thick pen hides enough of its lines to make them uneven."""
    is_endless = bool(table.cut_edges) and len(edges_reached(table.mesh, page, 1)) >= 3
    is_close_view = is_endless and len(table.mesh.spans) <= _FEW_CELLS
    is_weave = row_of(table.mesh) < MIN_ROW
    return table.is_boxed and not (is_weave or is_close_view or is_squared_paper(table.mesh, page))


def _shrink_for(page: Grey) -> int:
    """A whole number, for which shrinking is several times faster."""
    return max(int(np.sqrt(page.size) / _WORKING_SIZE + 0.75), max(page.shape) // _LONGEST_PAGE + 1)


def _search_blurred(page: Grey, shrink: int) -> list[_Table]:
    """Blurred rules are thin on a smaller copy. Sharp, close ones that show only there are the page's grain."""
    tables = _search(page, shrink)
    return [each for each in tables if row_of(each.mesh) >= MIN_ROW * shrink or blur_of(each.mesh, page) > _SHARP]


def _search(page: Grey, shrink: int, refits: int = _REFITS) -> list[_Table]:
    """Return the substantial tables, the largest first."""
    height, width = (side // shrink for side in page.shape)
    if min(height, width) < _SMALLEST_PAGE:
        return []
    small = cv2.resize(page[: height * shrink, : width * shrink], (width, height), interpolation=cv2.INTER_AREA)
    tables = []
    with one_blas_thread:
        found = [*_lattices(np.asarray(small, np.uint8), refits)]
    for flat, lattices in found:
        for lattice in lattices:
            across, down = lattice.across.levels, lattice.down.levels
            mesh = Mesh((flat.on_page(lattice.nodes) + 0.5) * shrink - 0.5, lattice.spans())
            whole, cut = whole_cells(mesh, [not level for level in (across[0], down[-1], across[-1], down[0])], page)
            if whole and len(whole.spans) >= _FEWEST_CELLS:
                is_boxed = all(np.count_nonzero(each) >= 3 for each in (across, down))
                tables.append(_Table(whole, cut, is_boxed, lattice.is_doubtful))
    tables.sort(key=lambda table: -table.area * np.sqrt(len(table.mesh.spans)))
    kept = tables[:1]
    for table in tables[1:]:
        own, main = (each.cut_edges | edges_reached(each.mesh, page) for each in (table, kept[0]))
        share = _FRAGMENT if own - main else _SUBSTANTIAL
        is_large = table.area >= share * kept[0].area and len(table.mesh.spans) >= share * len(kept[0].mesh.spans)
        if is_large and not any(_overlap(table.mesh, other.mesh) for other in kept):
            kept.append(table)
    return kept


def _lattices(page: Grey, refits: int) -> Iterator[tuple[Flat, list[Lattice]]]:
    """Writing can bend a flattening. The rules that are found in spite of that make a better one."""
    ink = ink_of(page)
    for flat in flatten(page, ink):
        lattices = [*find_lattices(flat.ink)]
        for _ in range(refits):
            if len(lattices) != 1 or lattices[0].bend < _BENT:
                break
            flatter = flat.along(lattices[0].points(), lattices[0].transposed.points(), ink)
            if len(again := [*find_lattices(flatter.ink)]) != 1:
                break
            flat, lattices = flatter, again
        yield flat, lattices


def _overlap(first: Mesh, second: Mesh) -> bool:
    one, other = (cv2.convexHull(mesh.nodes.reshape(-1, 2).astype(np.float32)) for mesh in (first, second))
    return bool(cv2.intersectConvexConvex(one, other)[0] > 0.3 * min(cv2.contourArea(one), cv2.contourArea(other)))


def _in_reading_order(meshes: list[Mesh]) -> list[Mesh]:
    """From the top, and from the left among tables that stand side by side."""
    waiting, ordered = sorted(meshes, key=lambda mesh: mesh.nodes[0, :, 1].mean()), []
    while waiting:
        middle = waiting[0].nodes[..., 1].mean()
        beside = [waiting[0], *(mesh for mesh in waiting[1:] if mesh.nodes[0, :, 1].mean() < middle)]
        ordered += sorted(beside, key=lambda mesh: mesh.nodes[..., 0].mean())
        waiting = waiting[len(beside) :]
    return ordered
