"""Telling ink from paper: which is darker, how the paper would look unwritten, and how far each pixel is from that."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from noron.digits.filters import closed, shrunk, smoothed, spread
from noron.digits.images import Grey
from noron.digits.rules import without_rules

SMALL = 64  # A picture this low is a crop, with no room for a table around its paper.
WORKING_PIXELS = 1_450_000
_THUMBNAIL = 100_000
_DIMMEST = 0.3  # Of the brightest paper. Dividing by less would turn a dark table's grain into ink.


@dataclass(frozen=True)
class Sheet:
    """A picture with its light evened out."""

    contrast: Grey  # The share of the paper's light that each pixel takes away, in 255ths.
    paper: Grey
    grain: float = 0  # The standard deviation of bare paper's contrast.
    rules: float = 0  # The contrast of the rules that were removed.


def even_out(grey: Grey, *, light_paper: bool) -> Sheet:
    """Divide a picture by its own paper, which removes tint, shadows and wide dark surroundings."""
    grey = grey if light_paper else ~grey
    if min(grey.shape) > SMALL and _roughness(grey) > 1:
        grey = smoothed(grey)
    paper = _paper_under(grey)
    light = np.maximum(paper, np.uint8(max(_DIMMEST * paper.max(), 1)))
    contrast = ((paper - grey) * np.float32(255) / light).astype(np.uint8)
    # The paper was taken from its lightest grains, so bare paper has some contrast too.
    rows = slice(None, None, 1 + len(contrast) // 100)
    everywhere, brightest = contrast[rows], contrast[rows][paper[rows] >= 0.6 * paper[rows].max()]
    # Shade has more grain than the lit paper, but a table with far more says nothing about the sheet.
    low, usual = np.minimum(np.percentile(everywhere, [10, 40]), 2 * np.percentile(brightest, [10, 40]) + 1)
    return Sheet(contrast - np.minimum(contrast, np.uint8(usual)), paper, float(usual - low))


def unruled(sheet: Sheet) -> Sheet:
    contrast, rules = without_rules(sheet.contrast, sheet.grain)
    return replace(sheet, contrast=contrast, rules=rules)


def has_light_paper(grey: Grey) -> bool:
    """Wiping out the strokes leaves a plain sheet, while wiping out the paper between them leaves blots."""
    small, _ = shrunk(grey, _THUMBNAIL)
    radii = [max(min(small.shape) // share, 1) for share in (60, 28, 13)]
    without_dark, without_light = (sum(_edges(closed(side, radius)) for radius in radii) for side in (small, ~small))
    return without_dark <= without_light * (1.1 if np.median(small) > 80 else 1)


def _steps(levels: Grey) -> NDArray[np.float32]:
    """Return the squared gradient at each pixel but the last row's and column's."""
    exact = levels.astype(np.float32)
    down, right = exact[1:, :-1] - exact[:-1, :-1], exact[:-1, 1:] - exact[:-1, :-1]
    steps: NDArray[np.float32] = down**2 + right**2
    return steps


def _edges(levels: Grey) -> float:
    return float(_steps(levels).sum())


def _sharpness(levels: Grey, counted: NDArray[np.bool_]) -> float:
    return float((np.square(_steps(levels)) * counted[:-1, :-1]).sum())


def _roughness(grey: Grey) -> float:
    return float(np.abs(np.diff(grey[::8].astype(np.int16))).mean())


def _paper_under(grey: Grey) -> Grey:
    height, width = grey.shape
    if min(height, width) <= SMALL:
        return closed(grey, max(min(height, width) // 3, 4))
    return _unwritten(grey, _widest_stroke(grey))


def _unwritten(grey: Grey, radius: int) -> Grey:
    """Wipe out the strokes. What is dark along much of the frame is a table or a shadow, and goes on outside it."""
    padded = np.pad(grey, radius, mode="edge")
    for rim in np.s_[:radius], np.s_[-radius:], np.s_[:, :radius], np.s_[:, -radius:]:
        padded[rim] = closed(padded[rim], min(3 * radius // 2, min(grey.shape) // 6))
    return closed(padded, radius)[radius:-radius, radius:-radius]


def _widest_stroke(grey: Grey) -> int:
    """Return a radius that covers the strokes, yet spares shadows: the least that wipes out most sharp edges."""
    small, factor = shrunk(grey, _THUMBNAIL)
    radii = [max(min(small.shape) // share, 2) for share in (60, 40, 26, 17, 11, 7)]
    # A sheet's edge is sharper than any stroke, so only what the widest wiping leaves plain is counted.
    widest = radii[-1]
    bare = closed(np.pad(small, widest, mode="edge"), widest)[widest:-widest, widest:-widest]
    plain = spread(bare, np.maximum, 2) - spread(bare, np.minimum, 2) < 16
    left = [_sharpness(closed(small, radius), plain) for radius in radii]
    few = left[-1] + 0.1 * max(_sharpness(small, plain) - left[-1], 0)
    enough = next(radius for radius, edges in zip(radii, left, strict=True) if edges <= few)
    return round(1.8 * enough * factor)
