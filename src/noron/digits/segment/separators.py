"""A second look at a number's decimal comma or point, which the recogniser cannot tell from a part of a digit.

Lengths are in digit heights, and levels run down from the middle of the line, so that the baseline is at 0.5.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from noron.digits.recognise import AnyRecogniser
from noron.digits.recognise.judgement import UNSURE
from noron.digits.segment.components import Component
from noron.digits.segment.glyphs import COMMA_ASPECT, Glyph, LineMetrics

# Gaps beside a mark.
_MAX_BREAK = 0.15  # The widest gap in a broken stroke.
_WIDE_BREAK = 0.25  # Allowed for a point that is shapeless, or lies under its digit.
_CROWDED = 0.25  # A mark this near to the next digit may have been pushed into its own.
_SQUEEZED = 0.13  # A point between digits this close has no room to stand free.
_MIN_CLEARANCE = 0.04  # A mark's middle is at least this far out from its digit.

# Shapes.
_SPECK_AREA, _SPECK_SIDE = 0.5, 0.07  # Less than any pen leaves. The area is in squared stroke widths.
_DOT_SIDE, _DOT_ASPECT, _DOT_FILL = 0.08, 1.45, 0.77
_ONE_WIDTH = 0.4
_SLIM_COMMA_ASPECT = 1.7
_MIN_HEIGHT_LEFT = 0.85  # Of its neighbour's, in a digit that loses a comma.

# Levels that must be passed.
_POINT_TOP = 0.22
_COMMA_TOP = 0.1
_COMMA_BOTTOM = 0.55
_APART_COMMA_BOTTOM, _ATTACHED_COMMA_BOTTOM = 0.5, 0.63
_DIGIT_BOTTOM = 0.38

# Searching a digit's lower corners for an attached mark.
_SLANTS = (0.0, 0.3)
_CORNER_HEIGHTS = (0.55, 0.35)
_MAX_WIDTH = 0.3
_MIN_WIDTH = 0.05
_TAIL_DEPTHS = (0.13, 0.05)  # Bands at the bottom that only a comma's tail reaches.
_MIN_TAIL = 0.2
_MAX_NECK = 0.7  # Of the thickness of the point beyond it.

# A point merged with a digit. Its swelling is its radius over the stroke's; its contact, the inked share of a ring.
_POINT_BAND = 0.25
_POINT_RADIUS = 0.04
_RING_RADIUS, _RING_HALF_WIDTH = 1.45, 0.25  # In radii of the point.
_SQUEEZED_SWELLINGS, _SQUEEZED_CONTACTS = (1.3, 2.2), (0.16, 0.33)  # More swelling excuses more contact.
_MIN_SWELLING, _MAX_CONTACT = 1.7, 0.2  # The plain end of a stroke has a contact of 0.22, and a bend twice that.

# A point merged with a 1.
_STEM_TOP, _MIN_STEM_ROWS = 0.6, 6
_LUMP_WIDTH = 0.05


def review_separators(number: list[Glyph], metrics: LineMetrics, recogniser: AnyRecogniser) -> list[Glyph]:
    """Split off a comma or point that has merged with a digit, and put ``?`` for one that may be no mark."""
    if any(glyph.mark in (",", ".") for glyph in number):
        return [
            replace(glyph, mark=UNSURE) if _may_be_no_mark(glyph, number, metrics, recogniser) else glyph
            for glyph in number
        ]
    for at, glyph in enumerate(number):
        for side in -1, 1:
            between = 0 <= at + side < len(number) and _are_digits(glyph, number[at + side])
            if between and (pair := _split_off_mark(glyph, number[at + side].component, side, metrics, recogniser)):
                return number[:at] + pair[::side] + number[at + 1 :]
    for at, (before, after) in enumerate(pairwise(number), 1):
        if _are_digits(before, after) and (
            point := _merged_point(before.component, after.component, metrics.height)
            or _point_on_a_one(before.component, 1)
            or _point_on_a_one(after.component, -1)
        ):
            return [*number[:at], Glyph(point, UNSURE), *number[at:]]
    return number


def _are_digits(*glyphs: Glyph) -> bool:
    return not any(glyph.mark or glyph.component.symbol for glyph in glyphs)


def _may_be_no_mark(glyph: Glyph, number: list[Glyph], metrics: LineMetrics, recogniser: AnyRecogniser) -> bool:
    """Say whether a mark would do as well for a speck, or for a piece broken off the nearest digit."""
    if glyph.mark not in (",", "."):
        return False
    mark = glyph.component
    digit = min((other.component for other in number if not other.mark), key=mark.gap)
    if len(mark) < min(_SPECK_AREA * metrics.stroke_width**2, (_SPECK_SIDE * metrics.height) ** 2):
        return True
    free = glyph.mark == "," or (_is_dot(mark, metrics) and _clearance(mark, digit, metrics) > -_MIN_CLEARANCE)
    if mark.gap(digit) > (_MAX_BREAK if free else _WIDE_BREAK) * metrics.height:
        return False
    shapely = _is_dot(mark, metrics) if glyph.mark == "." else metrics.levels(mark)[1] > _COMMA_BOTTOM
    ends_a_one = digit.width < _ONE_WIDTH * metrics.height and mark.top > digit.bottom - _MIN_CLEARANCE * metrics.height
    if shapely and not ends_a_one and glyph is not number[0] and _clearance(mark, digit, metrics) > -_MIN_CLEARANCE:
        return False
    return bool(recogniser.judge([Component.union([digit, mark]).ink()]).sure[0])


def _split_off_mark(
    glyph: Glyph, neighbour: Component, side: int, metrics: LineMetrics, recogniser: AnyRecogniser
) -> list[Glyph]:
    """Return the digit and the mark on its left (-1) or right (1), if a glyph holds both."""
    component = glyph.component
    for chosen, loose in _mark_candidates(component, side, metrics.height):
        digit, mark = component.part(~chosen), component.part(chosen)
        clearance = _clearance(mark, digit, metrics)
        if side * (mark.centre[0] - digit.centre[0]) <= 0 or clearance < -_MIN_CLEARANCE:
            continue
        # The mark has stretched the line's own measures, so they are taken again without it.
        middles = [part.rotated(metrics.angle).centre for part in (digit, neighbour)]
        line = replace(metrics, height=(digit.height + neighbour.height) / 2, middles=middles)
        top, bottom = line.levels(mark)
        point = top > _POINT_TOP and _is_dot(mark, metrics) and (loose or clearance > _MIN_CLEARANCE)
        apart = loose or (side < 0 and clearance > _MIN_CLEARANCE and mark.height > _SLIM_COMMA_ASPECT * mark.width)
        hangs = bottom > (_APART_COMMA_BOTTOM if apart else _ATTACHED_COMMA_BOTTOM)
        comma_shaped = top > _COMMA_TOP and hangs and mark.height > COMMA_ASPECT * mark.width
        comma = comma_shaped and digit.height > _MIN_HEIGHT_LEFT * neighbour.height
        if not (point or comma) or line.levels(digit)[1] < _DIGIT_BOTTOM:  # The cut took the digit's own base.
            continue
        # A digit's base may itself end in a dot or a tail. So an attached mark counts only if the next digit
        # left it no room, or if it is a comma after its digit.
        if not (loose or (comma and side > 0)) and _clearance(mark, neighbour, line) > _CROWDED:
            continue
        whole, bare = recogniser.judge([component.ink(), digit.ink()]).sure
        if bare or not whole:
            plain = bare and clearance > _MIN_CLEARANCE and (loose or not whole)
            return [replace(glyph, component=digit), Glyph(mark, ("." if point else ",") if plain else UNSURE)]
    return []


def _merged_point(before: Component, after: Component, height: float) -> Component | None:
    """Return a round swelling between the feet of two digits, which may be a point that ran into them."""
    pair = Component.union([before, after])
    depths, middle = pair.depths()
    first = np.arange(len(pair)) < len(before)
    gap = after.left - before.right
    between = abs(pair.along - (before.right + gap / 2)) < abs(gap) / 2 + _SQUEEZED * height
    low = pair.down > (before.bottom + after.bottom) / 2 - _POINT_BAND * height
    for own in first, ~first:
        if not (centres := own & middle & between & low & (depths > max(_POINT_RADIUS * height, 2))).any():
            continue
        at = np.argmax(depths * centres)
        away = np.hypot(pair.x - pair.x[at], pair.y - pair.y[at]) / depths[at]
        swelling = depths[at] / np.median(depths[own & middle])
        on_ring = np.count_nonzero((abs(away - _RING_RADIUS) < _RING_HALF_WIDTH) & (depths > 0))
        contact = on_ring / (_RING_RADIUS * np.pi * depths[at] ** 2)
        squeezed = gap < _SQUEEZED * height and contact < np.interp(swelling, _SQUEEZED_SWELLINGS, _SQUEEZED_CONTACTS)
        if squeezed or (swelling > _MIN_SWELLING and contact < _MAX_CONTACT):
            return pair.part(away < 1)
    return None


def _point_on_a_one(one: Component, side: int) -> Component | None:
    """Return a lump on the left (-1) or right (1) of a straight stem's foot. A 1's own base lies on both sides."""
    rise = (one.bottom - one.down) / one.height
    stem, foot = (rise > _POINT_BAND) & (rise < _STEM_TOP), rise < _POINT_BAND
    if one.width > _ONE_WIDTH * one.height or len(np.unique(rise[stem])) < _MIN_STEM_ROWS or not foot.any():
        return None
    out = side * (one.along - np.polyval(np.polyfit(rise[stem], one.along[stem], 1), rise))
    edge = abs(out[stem]).max()
    reach = max(_LUMP_WIDTH * one.height, edge)
    lump = out[foot].max() > edge + reach and out[foot].min() > -edge - reach / 2
    return one.part(foot & (out > edge)) if lump else None


def _is_dot(component: Component, metrics: LineMetrics) -> bool:
    """Say whether a component is round, solid and more than a speck."""
    short, long = sorted((component.width, component.height))
    solid = len(component) > _DOT_FILL * short * long
    return solid and short > _DOT_SIDE * metrics.height and long < _DOT_ASPECT * short


def _clearance(mark: Component, digit: Component, metrics: LineMetrics) -> float:
    """Return how far a mark's centre lies outside a digit's sides, or inside them if negative."""
    return max(mark.centre[0] - digit.right, digit.left - mark.centre[0]) / metrics.height


def _mark_candidates(component: Component, side: int, height: float) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield each set of a component's pixels that could be a mark, and whether it is loose from the rest.

    One that is not must be free at its top, unlike the stem of a 4, and hang below the digit or be held by a neck.
    """
    labels = component.part_labels()
    if labels.max() > 1:
        yield from ((labels == label, True) for label in np.unique(labels))
    rise = component.bottom - component.down
    for foot, slant in product(_CORNER_HEIGHTS, _SLANTS):
        if (low := rise < foot * height).all() or not low.any():
            continue
        across = side * (component.along + slant * component.down)
        columns = (across[low].max() - across).astype(np.intp)  # From the outside in.
        thickness = np.bincount(columns[low])
        tied = columns[low & (rise > foot * height - 2)]
        free = min(int(_MAX_WIDTH * height), int(tied.min(initial=len(thickness) - 1)))
        if free < max(_MIN_WIDTH * height, 2):
            continue
        for depth in _TAIL_DEPTHS:
            hang = int(columns[low & (rise < depth * height)].max(initial=0)) + 1
            if hang < _MAX_WIDTH * height and np.ptp(rise[low & (columns < min(free, hang))]) > _MIN_TAIL * height:
                yield low & (columns < hang), False
        necks = thickness[: free + 1] / np.maximum.accumulate(thickness[: free + 1])
        if necks.min() < _MAX_NECK:
            yield low & (columns < necks.argmin()), False
