"""Writing that is small beside its page.

Paper, shadows and rules are told from ink by their size beside the picture, which works while the picture is a few
dozen digits across. A larger page is evened out in tiles of that size, at a resolution that suits its writing.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from noron.digits.filters import reduced
from noron.digits.images import Grey
from noron.digits.paper import Sheet, even_out, unruled

_TILE = 24  # In heights of a digit, as is the margin.
_MARGIN = 4
_AMPLE_HEIGHT = 24  # In pixels, as is the least.
_LEAST_HEIGHT = 12


def close_up(grey: Grey, boxes: NDArray[np.intp], height: float, *, light_paper: bool) -> tuple[Sheet, int]:
    """Even out the tiles round the ``boxes``, for digits of that ``height``. Also return by how much it is shrunk."""
    factor = max(int(height / _AMPLE_HEIGHT), 1)
    page, unit = reduced(grey, factor), round(max(height / factor, _LEAST_HEIGHT))
    wanted = np.zeros(np.floor_divide(page.shape, _TILE * unit) + 1, dtype=bool)
    for left, top, right, bottom in np.maximum(boxes // factor + [-unit, -unit, unit, unit], 0) // (_TILE * unit):
        wanted[top : bottom + 1, left : right + 1] = True
    contrast, paper, tiles = np.zeros_like(page), np.zeros_like(page), []
    for (row, rows), (column, columns) in product(*(enumerate(_spans(side, unit)) for side in page.shape)):
        if wanted[row, column]:
            own, window, inner = zip(rows, columns, strict=True)
            tile = unruled(even_out(page[window], light_paper=light_paper))
            contrast[own], paper[own] = tile.contrast[inner], tile.paper[inner]
            tiles.append((tile.grain, tile.rules))
    grain, rules = np.median(tiles, axis=0)
    return Sheet(contrast, paper, grain, rules), factor


def _spans(side: int, unit: int) -> Iterator[tuple[slice, slice, slice]]:
    """Yield each tile's place along a side, a window with margins round it, and its place in that window."""
    length, margin = _TILE * unit, _MARGIN * unit
    for start in range(0, side, length):
        first = max(min(start - margin, side - length - 2 * margin), 0)
        window = slice(first, first + length + 2 * margin)
        yield slice(start, start + length), window, slice(start - first, start - first + length)
