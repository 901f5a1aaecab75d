"""Finding the symbols that a user has taught, which unlike digits may be flat, small or in several separate parts."""

from dataclasses import replace

import numpy as np

from noron.digits.recognise import AnyRecogniser
from noron.digits.recognise.judgement import is_digit, knows_symbols
from noron.digits.segment.components import MIN_DIGIT_HEIGHT, Component, weighted_median

# A low part is a bar or a dot.
_BAR_ASPECT, _DOT_SIDE = 0.35, 2.5  # Height over width; and in stroke widths.

# The widest gap between parts that lie one above the other.
_BAR_REACH, _DOT_REACH, _TALL_REACH = 0.8, 10, 0.4  # In sizes of the larger part.
_MAX_REACH = 0.65  # In heights of the page's writing, which keeps its lines apart.
_MIN_OVERLAP, _MAX_LEAN = 0.3, 0.3  # A share of the narrower part's width; and sideways shift over gap.

_MAX_PARTS = 6
_MAX_WIDTH = 2  # In heights of the tallest writing. Anything wider is an underline.
_LIKELY = 0.3  # From this confidence a doubtful symbol is kept, to be shown as doubtful.


def find_symbols(components: list[Component], recogniser: AnyRecogniser) -> list[Component]:
    """Put one ``symbol`` component in the place of each stack of parts that reads as a taught symbol."""
    if not knows_symbols(recogniser.symbols):
        return components
    widest = _MAX_WIDTH * max((c.height for c in components if not (c.stray or is_low(c))), default=np.inf)
    wholes = {Component.union(parts): parts for parts in stacks([c for c in components if not c.stray])}
    sized = [c for c in wholes if c.width < widest and max(c.width, c.height) >= MIN_DIGIT_HEIGHT]
    judgement = recogniser.judge([c.ink() for c in sized])
    found, taken = [], set[Component]()
    for whole, best, confidence in zip(sized, judgement.best, judgement.confidence, strict=True):
        parts, likely = wholes[whole], confidence > _LIKELY
        # Left apart, an unknown sign of bars and dots would pass for a dash among specks.
        barred = len(parts) > 1 and all(map(is_low, parts)) and not all(map(_is_dot, parts))
        if not is_digit(recogniser.symbols[best]) if likely else barred:
            found.append(replace(whole, symbol=True))
            taken.update(parts)
    return [c for c in components if c not in taken] + found


def stacks(components: list[Component]) -> list[list[Component]]:
    """Group the components that cross, or lie close above one another, as the parts of ÷, = and % do."""
    left, top, right, bottom = np.array([c.box for c in components]).reshape(-1, 4).T
    size = np.maximum(right - left, bottom - top)
    low, dot = (np.array([test(c) for c in components], bool) for test in (is_low, _is_dot))
    heights = (bottom - top)[~low].tolist()
    furthest = _MAX_REACH * weighted_median(heights, heights) if heights else np.inf
    owners = np.arange(len(components))
    for at in range(len(components)):
        gap = np.maximum(top, top[at]) - np.minimum(bottom, bottom[at])
        overlap = np.minimum(right, right[at]) - np.maximum(left, left[at]) + _MAX_LEAN * np.maximum(gap, 0)
        reach = np.select([dot & dot[at], low & low[at], low | low[at]], [_DOT_REACH, _BAR_REACH, _TALL_REACH])
        near = gap <= np.minimum(reach * np.maximum(size, size[at]), furthest)
        near &= overlap > _MIN_OVERLAP * np.minimum(right - left, right[at] - left[at])
        owners[np.isin(owners, owners[near])] = owners[at]
    groups = [[components[at] for at in np.flatnonzero(owners == owner)] for owner in np.unique(owners)]
    return [group for group in groups if len(group) <= _MAX_PARTS]


def is_low(component: Component) -> bool:
    """Say whether a component is a bar or a dot, and so too low to be a digit."""
    return component.height < _BAR_ASPECT * component.width or component.height < _DOT_SIDE * component.stroke_width


def _is_dot(component: Component) -> bool:
    return max(component.width, component.height) < _DOT_SIDE * component.stroke_width
