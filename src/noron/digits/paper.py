"""Telling ink from paper: which is darker, how the paper would look unwritten, and how far each pixel is from that."""

from dataclasses import dataclass

import numpy as np

from noron.digits.filters import closed, shrunk, smoothed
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
    """Divide a picture by its own paper, which removes tint, shadows and wide dark surroundings. Drop its rules too."""
    grey = grey if light_paper else ~grey
    if min(grey.shape) > SMALL and _roughness(grey) > 1:
        grey = smoothed(grey)
    paper = _paper_under(grey)
    light = np.maximum(paper, np.uint8(max(_DIMMEST * paper.max(), 1)))
    contrast = ((paper - grey) * np.float32(255) / light).astype(np.uint8)
    # The paper was taken from its lightest grains, so bare paper has some contrast too.
    low, usual = np.percentile(contrast[:: 1 + len(contrast) // 100], [10, 40])
    grain = float(usual - low)
    contrast, rules = without_rules(contrast - np.minimum(contrast, np.uint8(usual)), grain)
    return Sheet(contrast, paper, grain, rules)


def has_light_paper(grey: Grey) -> bool:
    """Wiping out the strokes leaves a plain sheet, while wiping out the paper between them leaves blots."""
    small, _ = shrunk(grey, _THUMBNAIL)
    radii = [max(min(small.shape) // share, 1) for share in (60, 28, 13)]
    without_dark, without_light = (sum(_edges(closed(side, radius)) for radius in radii) for side in (small, ~small))
    return without_dark <= without_light * (1.1 if np.median(small) > 80 else 1)


def _edges(levels: Grey, *, power: int = 2) -> float:
    """Sum the steps between neighbours. The higher the even ``power``, the more only sharp ones count."""
    exact = levels.astype(np.float32)
    return sum(float((np.square(np.diff(exact, axis=axis)) ** (power // 2)).sum()) for axis in (0, 1))


def _roughness(grey: Grey) -> float:
    return float(np.abs(np.diff(grey[::8].astype(np.int16))).mean())


def _paper_under(grey: Grey) -> Grey:
    height, width = grey.shape
    if min(height, width) <= SMALL:
        return closed(grey, max(min(height, width) // 3, 4))
    radius = _widest_stroke(grey)
    # What is dark along much of the frame is a table or a shadow, and goes on outside the picture.
    padded = np.pad(grey, radius, mode="edge")
    for rim in np.s_[:radius], np.s_[-radius:], np.s_[:, :radius], np.s_[:, -radius:]:
        padded[rim] = closed(padded[rim], min(3 * radius // 2, min(height, width) // 6))
    return closed(padded, radius)[radius:-radius, radius:-radius]


def _widest_stroke(grey: Grey) -> int:
    """Return a radius that covers the strokes, yet spares shadows: the least that wipes out most sharp edges."""
    small, factor = shrunk(grey, _THUMBNAIL)
    radii = [max(min(small.shape) // share, 2) for share in (60, 40, 26, 17, 11, 7)]
    left = [_edges(closed(small, radius), power=4) for radius in radii]
    few = left[-1] + 0.1 * max(_edges(small, power=4) - left[-1], 0)
    enough = next(radius for radius, edges in zip(radii, left, strict=True) if edges <= few)
    return round(1.8 * enough * factor)
