"""Shadows so narrow that they were taken for ink, such as a finger's or a pen's, and the writing that they hide."""

from dataclasses import replace

import numpy as np

from noron.digits.filters import closed, spread
from noron.digits.paper import SMALL, Sheet

_COARSE_SIDE = 150
_RADII = (3, 2)  # On the coarse copy. A shadow is wider than such a square.
_VISIBLE = 24
_PALER = 0.82  # A shadow has at most this share of the contrast of the writing in it.


def unshaded(sheet: Sheet) -> Sheet | None:
    """Divide out the wide pale patches, if any has something darker in it."""
    if min(sheet.contrast.shape) <= 2 * SMALL:
        return None
    step = max(round(min(sheet.contrast.shape) / _COARSE_SIDE), 1)
    coarse = sheet.contrast[::step, ::step] * (sheet.paper[::step, ::step] > sheet.paper.max() // 3)
    for radius in _RADII:
        wide = ~closed(~coarse, radius) > _VISIBLE
        # The blurred rim of a thick stroke is pale too, but it has the stroke beside it.
        pale = wide & (spread(coarse, np.maximum, radius) < _PALER * coarse[wide].max(initial=0))
        if pale.sum() > wide.sum() / 5:
            return _divided(sheet, radius * step, np.uint8(np.percentile(coarse[pale], 98)))
    return None


def _divided(sheet: Sheet, radius: int, deepest: np.uint8) -> Sheet:
    """Take whatever is wider than the square for shade, down to the ``deepest``, so that thick dark strokes remain."""
    shade = ~closed(~np.minimum(sheet.contrast, deepest), radius)
    rest = sheet.contrast - shade
    rest -= np.minimum(rest, np.minimum(shade, np.uint8(min(2 * sheet.grain, 255))))  # The shade is its palest grains.
    return replace(sheet, contrast=(rest * np.float32(255) / ~shade).astype(np.uint8))
