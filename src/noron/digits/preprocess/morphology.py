"""Grey-level morphology. OpenCV is slow with a long slanted line, for which a shift is doubled instead."""

import math

import cv2
import numpy as np
from PIL import Image

from noron.digits.preprocess.images import Grey


def line_filter(levels: Grey, pick: np.ufunc, length: int, angle: float) -> Grey:
    """Erode or dilate by a line: ``pick`` (minimum or maximum) over ``length`` pixels from each, at ``angle``."""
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


def square_filter(levels: Grey, pick: np.ufunc, radius: int) -> Grey:
    """Erode or dilate by a square: ``pick`` (minimum or maximum) within ``radius`` of each pixel."""
    square = np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
    return np.asarray((cv2.erode if pick is np.minimum else cv2.dilate)(levels, square))


def closing(levels: Grey, radius: int) -> Grey:
    """Dilate, then erode, which fills in whatever is dark and narrower than the square."""
    return square_filter(square_filter(levels, np.maximum, radius), np.minimum, radius)


def binomial_blur(levels: Grey) -> Grey:
    """Blur with a 3 x 3 binomial window."""
    return np.asarray(cv2.GaussianBlur(levels, (3, 3), 0, borderType=cv2.BORDER_REPLICATE))


def downsampled(levels: Grey, most_pixels: int) -> tuple[Grey, int]:
    """Average square blocks until no more than about ``most_pixels`` remain, and return the blocks' side too."""
    factor = math.ceil(math.sqrt(levels.size / most_pixels))
    return block_mean(levels, factor), factor


def block_mean(levels: Grey, factor: int) -> Grey:
    """Average square blocks of that side."""
    return np.asarray(Image.fromarray(levels).reduce(factor)) if factor > 1 else levels
