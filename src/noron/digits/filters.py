"""Morphology on grey levels. Doubling a shift takes a few whole-array steps, several times quicker than SciPy's way."""

import math

import numpy as np
from PIL import Image

from noron.digits.images import Grey


def swept(levels: Grey, pick: np.ufunc, length: int, angle: float) -> Grey:
    """Return ``pick`` (minimum or maximum) over a segment that starts at each pixel and runs at ``angle``."""
    height, width = levels.shape
    reach = 1
    while reach < length:
        step = min(reach, length - reach)
        right, down = round(step * math.cos(angle)), round(step * math.sin(angle))
        if abs(right) < width and abs(down) < height:
            here = slice(max(-down, 0), height - max(down, 0)), slice(max(-right, 0), width - max(right, 0))
            there = slice(max(down, 0), height - max(-down, 0)), slice(max(right, 0), width - max(-right, 0))
            source, levels = levels, np.empty_like(levels)
            pick(source[here], source[there], out=levels[here])
            rows, columns = here
            for rim in np.s_[: rows.start], np.s_[rows.stop :], np.s_[:, : columns.start], np.s_[:, columns.stop :]:
                levels[rim] = source[rim]
        reach += step
    return levels


def spread(levels: Grey, pick: np.ufunc, radius: int) -> Grey:
    """Return ``pick`` over the square around each pixel."""
    for quarter in range(4):
        levels = swept(levels, pick, radius + 1, quarter * math.pi / 2)
    return levels


def closed(levels: Grey, radius: int) -> Grey:
    """Fill in whatever is dark and narrower than the square."""
    return spread(spread(levels, np.maximum, radius), np.minimum, radius)


def smoothed(levels: Grey) -> Grey:
    """Blur with a 3 x 3 binomial window."""
    padded = np.pad(levels, 1, mode="edge").astype(np.uint16)
    for _ in range(2):
        padded = padded[1:] + padded[:-1]
        padded = padded[:, 1:] + padded[:, :-1]
    return ((padded + 8) >> 4).astype(np.uint8)


def shrunk(levels: Grey, most_pixels: int) -> tuple[Grey, int]:
    """Average square blocks until no more than about ``most_pixels`` remain, and return the blocks' side too."""
    factor = math.ceil(math.sqrt(levels.size / most_pixels))
    return reduced(levels, factor), factor


def reduced(levels: Grey, factor: int) -> Grey:
    """Average square blocks of that side."""
    return np.asarray(Image.fromarray(levels).reduce(factor)) if factor > 1 else levels
