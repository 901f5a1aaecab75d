"""Rejoining digits that are broken into a top and a bottom, before either half is taken for a line of its own."""

import numpy as np

from noron.digits.blots import Blot
from noron.digits.recogniser import AnyRecogniser

_MOST_PAIRS = 300


def mended(blots: list[Blot], recogniser: AnyRecogniser, tallest: float) -> list[Blot]:
    """Join each pair, one just above the other, that reads as a digit better than its larger half does."""
    pairs = [(upper, lower) for upper, lower in _stacked(blots) if lower.bottom - upper.top < tallest][:_MOST_PAIRS]
    if not pairs:
        return blots
    wholes = [Blot.joining(pair) for pair in pairs]
    judged = recogniser.judge([blot.ink() for blot in (*wholes, *(max(pair, key=len) for pair in pairs))])
    together, alone = judged.confidence.reshape(2, -1)
    left = dict.fromkeys(blots)
    for index in np.argsort(-together):
        upper, lower = pairs[index]
        # A comma may lie under a digit's arm, but is far smaller than the digit.
        even = min(len(upper), len(lower)) > 0.3 * max(len(upper), len(lower))
        if together[index] > (0.8 if even else max(0.8, alone[index] + 0.1)) and upper in left and lower in left:
            del left[upper], left[lower]
            left[wholes[index]] = None
    return list(left)


def _stacked(blots: list[Blot]) -> list[tuple[Blot, Blot]]:
    strokes = [blot for blot in blots if max(blot.width, blot.height) > max(2 * blot.pen, 4) and not blot.stray]
    left, top, right, bottom = np.array([blot.box for blot in strokes]).reshape(-1, 4).T
    pairs = []
    for upper in strokes:
        height = bottom - upper.top
        overlap = np.minimum(right, upper.right) - np.maximum(left, upper.left)
        below = (top > upper.top + 0.2 * height) & (bottom > upper.bottom + 0.2 * height)
        near = (top - upper.bottom < 0.17 * height) & (overlap > 0.4 * np.minimum(right - left, upper.width))
        pairs += [
            (upper, strokes[at]) for at in np.flatnonzero(below & near) if upper.gap(strokes[at]) < 0.18 * height[at]
        ]
    return pairs
