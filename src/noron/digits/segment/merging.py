"""Rejoining digits that are broken into a top and a bottom, before either half is taken for a line of its own."""

import numpy as np

from noron.digits.recognise import AnyRecogniser
from noron.digits.segment.components import Component

_MAX_PAIRS = 300

# When to merge. Halves of uneven area must also gain confidence by it.
_EVEN_AREAS = 0.3
_MIN_CONFIDENCE, _MIN_GAIN = 0.8, 0.1

# Which pairs to try. Lengths are shares of the pair's height.
_MIN_OFFSET = 0.2
_MAX_BOX_GAP, _MIN_OVERLAP = 0.17, 0.4  # The overlap is a share of the narrower half's width.
_MAX_INK_GAP = 0.18


def merge_broken_digits(components: list[Component], recogniser: AnyRecogniser, tallest: float) -> list[Component]:
    """Join each pair, one just above the other, that reads as a digit better than its larger half does."""
    pairs = [(upper, lower) for upper, lower in _stacked(components) if lower.bottom - upper.top < tallest][:_MAX_PAIRS]
    if not pairs:
        return components
    wholes = [Component.union(pair) for pair in pairs]
    judged = recogniser.judge([c.ink() for c in (*wholes, *(max(pair, key=len) for pair in pairs))])
    together, alone = judged.confidence.reshape(2, -1)
    remaining = dict.fromkeys(components)
    for index in np.argsort(-together):
        upper, lower = pairs[index]
        # A comma may lie under a digit's arm, but is far smaller than the digit.
        even = min(len(upper), len(lower)) > _EVEN_AREAS * max(len(upper), len(lower))
        needed = _MIN_CONFIDENCE if even else max(_MIN_CONFIDENCE, alone[index] + _MIN_GAIN)
        if together[index] > needed and upper in remaining and lower in remaining:
            del remaining[upper], remaining[lower]
            remaining[wholes[index]] = None
    return list(remaining)


def _stacked(components: list[Component]) -> list[tuple[Component, Component]]:
    strokes = [
        c for c in components if max(c.width, c.height) > max(2 * c.stroke_width, 4) and not (c.stray or c.symbol)
    ]
    left, top, right, bottom = np.array([c.box for c in strokes]).reshape(-1, 4).T
    pairs = []
    for upper in strokes:
        height = bottom - upper.top
        overlap = np.minimum(right, upper.right) - np.maximum(left, upper.left)
        below = (top > upper.top + _MIN_OFFSET * height) & (bottom > upper.bottom + _MIN_OFFSET * height)
        near = top - upper.bottom < _MAX_BOX_GAP * height
        near &= overlap > _MIN_OVERLAP * np.minimum(right - left, upper.width)
        pairs += [
            (upper, strokes[at])
            for at in np.flatnonzero(below & near)
            if upper.gap(strokes[at]) < _MAX_INK_GAP * height[at]
        ]
    return pairs
