"""Writing that is small beside its page.

Paper, shadows and rules are told from ink by their size beside the picture, which works while the picture is a few
dozen digits across. A larger page is evened out in tiles of that size, at a resolution that suits its writing.
"""

import math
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


def close_up(grey: Grey, inked: NDArray[np.bool_], height: float, *, light_paper: bool) -> tuple[Sheet, int]:
    """Even out a picture for digits of that ``height``, and also return by how much it is shrunk.

    ``inked`` is a coarse map of the picture. The tiles in which it shows nothing are left blank.
    """
    factor = max(int(height / _AMPLE_HEIGHT), 1)
    page, unit = reduced(grey, factor), round(max(height / factor, _LEAST_HEIGHT))
    zoom = max(inked.shape) / max(page.shape)
    contrast, paper, tiles = np.zeros_like(page), np.zeros_like(page), []
    for rows, columns in product(*(_spans(side, unit) for side in page.shape)):
        own, window, inner = zip(rows, columns, strict=True)
        if inked[tuple(slice(int(span.start * zoom), math.ceil(span.stop * zoom)) for span in window)].any():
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
