"""Reading the cells of the tables that were found on a page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from noron.digits.forms.cells import Straightened, cut_cells
from noron.digits.forms.evidence import Choice, choose
from noron.digits.forms.mesh import Mesh
from noron.digits.forms.network import LETTERS, SCRAWL, Frames, load_network, other_views, read_frames
from noron.digits.forms.results import Cell
from noron.digits.forms.texts import Texts, has_comma, likely_texts, mean_of
from noron.digits.preprocess.images import Grey

_UPRIGHT_ODDS = 3.0  # As a logarithm. The network has its own leaning, which a table of 6s and 8s should not multiply.
_BEYOND_DOUBT = 0.99
_PALE, _OFTEN = 0.2, 0.25  # The share of the light that ink takes; and the mean chance of a blank.
_TURN_PRIOR = np.log([0.92, 0.027, 0.027, 0.027])


def read_tables(page: Grey, meshes: Sequence[Mesh]) -> list[Cell]:
    """Read each table whichever way up it lies."""
    read = [_Table(page, mesh) for mesh in meshes]
    for _ in range(2):  # A table on its side shows which way is up less well than one that is upside down.
        if turn := int(np.argmax(sum(table.turns for table in read) + _UPRIGHT_ODDS * (np.arange(4) == 0))):
            read = [_Table(page, table.mesh.turned(turn)) for table in read]
            down = (read[0].mesh.nodes[-1] - read[0].mesh.nodes[0]).mean(axis=0)
            read.sort(key=lambda table: table.mesh.nodes[0].mean(axis=0) @ down)
    cells: list[Cell] = []
    for number, table in enumerate(read):
        cells += table.cells(number, max((cell.row + cell.span[0] for cell in cells), default=0))
    return cells


class _Table:
    def __init__(self, page: Grey, mesh: Mesh) -> None:
        self.mesh, self._flat, self._page = mesh, Straightened.of(page, mesh), page
        self._pictures = pictures = cut_cells(self._flat, mesh.spans[:, 1])
        self._frames = dict(zip(pictures, read_frames(load_network(), [*pictures.values()]), strict=True))
        self.turns = sum((np.log(each.turns + 1e-4) - _TURN_PRIOR for each in self._frames.values()), np.zeros(4))

    def cells(self, number: int, first_row: int) -> Iterator[Cell]:
        corners, limits = self.mesh.corners(), self._page.shape[::-1]
        boxes = np.hstack([each.round().clip(0, limits) for each in (corners.min(axis=1), corners.max(axis=1))])
        choices = self._choices()
        for cell, (top, left, bottom, right) in enumerate(self.mesh.spans.tolist()):
            text, chance, sure = choices[cell]
            yield Cell(
                first_row + top,
                left,
                tuple(boxes[cell].astype(int).tolist()),
                None if text == LETTERS else text.replace(SCRAWL, "") or text,
                sure,
                round(chance, 4),
                (bottom - top, right - left),
                number,
                partial(self._flat.picture, cell),
            )

    def _texts(self) -> dict[int, Texts]:
        """A cell that leaves any doubt is read from other views too."""
        texts = {cell: likely_texts(frames.chances) for cell, frames in self._frames.items()}
        doubtful = [cell for cell, each in texts.items() if max(each.values(), default=0) < _BEYOND_DOUBT]
        views = [(cell, view) for cell in doubtful for view in other_views(self._pictures[cell])]
        readings = {cell: [texts[cell]] for cell in doubtful}
        for (cell, _), frames in zip(views, read_frames(load_network(), [view for _, view in views]), strict=True):
            readings[cell].append(likely_texts(frames.chances))
        return texts | {cell: mean_of(each) for cell, each in readings.items()}

    def _choices(self) -> dict[int, Choice]:
        """A merged cell belongs to no column, and nor does a heading."""
        texts = self._texts()
        columns, choices = defaultdict(list), {}
        for cell, (top, left, _, right) in enumerate(self.mesh.spans.tolist()):
            is_heading = top == 0 and texts.get(cell, {}).get(LETTERS, 0) > 0.2
            columns[(left, right, is_heading)].append(cell)
        for cells in columns.values():
            frames = [self._frames[cell] for cell in cells if cell in self._frames]
            point = "," if _writes_commas(frames) else "."
            for cell, choice in zip(cells, choose(self._without_ghosts(cells, texts)), strict=True):
                choices[cell] = choice._replace(text=choice.text.replace(".", point))
        return choices

    def _without_ghosts(self, column: list[int], texts: dict[int, Texts]) -> list[Texts]:
        """Where a column's pale marks often look like none, they show through from the back, and none is a number."""
        ink = {cell: self._flat.writing[cell].darkest for cell in column if cell in texts}
        pale = {cell: texts[cell].get("", 0) for cell in ink if ink[cell] < _PALE}
        if sum(pale.values()) > _OFTEN * len(pale):
            pale |= {cell: 1 for cell, blank in pale.items() if ink[cell] < _PALE / 2 and blank > 1 - _OFTEN}
            texts = texts | {cell: {"": blank, SCRAWL: 1 - blank} for cell, blank in pale.items()}
        return [texts.get(cell, {"": 1.0}) for cell in column]


def _writes_commas(column: Sequence[Frames]) -> bool:
    return sum(has_comma(frames.chances) for frames in column) > 0
