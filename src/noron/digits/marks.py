"""A second look at a number's comma or point, which the recogniser cannot tell from a part of a digit."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from noron.digits.blots import Blot
from noron.digits.readings import UNSURE
from noron.digits.recogniser import AnyRecogniser
from noron.digits.signs import Hand, Sign

_SLANTS = (0.0, 0.3)
_NECK = 0.7  # Of the thickness of the point beyond it.
_FEET = (0.55, 0.35)  # This and the other lengths are in heights of a digit.
_WIDEST = 0.3
_HANGS = (0.13, 0.05)
_BREAK = 0.15  # The widest gap in a broken stroke.
_CROWDED = 0.25
_SQUEEZED = 0.13  # A point between digits this close has no room to stand free.
_CLEAR = 0.04  # A mark's middle is at least this far out from its digit.


def reviewed(number: list[Sign], hand: Hand, recogniser: AnyRecogniser) -> list[Sign]:
    """Return a number with any mark that a digit swallowed set free, and with ``?`` for a mark that may be none."""
    if any(sign.mark in (",", ".") for sign in number):
        return [
            replace(sign, mark=UNSURE) if _may_be_no_mark(sign, number, hand, recogniser) else sign for sign in number
        ]
    for at, sign in enumerate(number):
        for side in -1, 1:
            between = 0 <= at + side < len(number) and not sign.mark and not number[at + side].mark
            if between and (pair := _freed(sign, number[at + side].blot, side, hand, recogniser)):
                return number[:at] + pair[::side] + number[at + 1 :]
    for at, (before, after) in enumerate(pairwise(number), 1):
        if not (before.mark or after.mark) and (knob := _knob(before.blot, after.blot, hand.height)):
            return [*number[:at], Sign(knob, UNSURE), *number[at:]]
    return number


def _may_be_no_mark(sign: Sign, number: list[Sign], hand: Hand, recogniser: AnyRecogniser) -> bool:
    """Say whether a mark would do as well for a speck, or for a piece broken off the nearest digit."""
    if sign.mark not in (",", "."):
        return False
    mark = sign.blot
    digit = min((other.blot for other in number if not other.mark), key=mark.gap)
    if len(mark) < min(0.5 * hand.pen**2, (0.07 * hand.height) ** 2):  # No pen of this width leaves so little.
        return True
    if mark.gap(digit) > _BREAK * hand.height:
        return False
    shapely = _is_dot(mark, hand) if sign.mark == "." else hand.levels(mark)[1] > 0.55
    prolongs = digit.width < 0.4 * hand.height and mark.top > digit.bottom - _CLEAR * hand.height  # The end of a 1.
    if shapely and not prolongs and sign is not number[0] and _clearance(mark, digit, hand) > -_CLEAR:
        return False
    return bool(recogniser.judge([Blot.joining([digit, mark]).ink()]).sure[0])


def _freed(sign: Sign, neighbour: Blot, side: int, hand: Hand, recogniser: AnyRecogniser) -> list[Sign]:
    """Return the digit and the mark on its left (-1) or right (1), if a sign holds both."""
    blot = sign.blot
    for chosen, loose in _corners(blot, side, hand.height):
        digit, mark = blot.part(~chosen), blot.part(chosen)
        if side * (mark.centre[0] - digit.centre[0]) <= 0 or (clearance := _clearance(mark, digit, hand)) < -_CLEAR:
            continue
        # The mark has stretched the line's own measures, so they are taken again without it.
        middles = [part.turned(hand.angle).centre for part in (digit, neighbour)]
        line = replace(hand, height=(digit.height + neighbour.height) / 2, middles=middles)
        top, bottom = line.levels(mark)
        point = top > 0.22 and _is_dot(mark, hand) and (loose or clearance > _CLEAR)
        apart = loose or (side < 0 and clearance > _CLEAR and mark.height > 1.7 * mark.width)
        hangs = bottom > (0.5 if apart else 0.63)
        comma = top > 0.1 and hangs and mark.height > 1.3 * mark.width and digit.height > 0.85 * neighbour.height
        if not (point or comma) or line.levels(digit)[1] < 0.38:  # Without its own foot, a digit is off the line.
            continue
        # Feet have knobs and tails of their own. Only a comma after its digit runs into it with room to spare.
        if not (loose or (comma and side > 0)) and _clearance(mark, neighbour, line) > _CROWDED:
            continue
        whole, bare = recogniser.judge([blot.ink(), digit.ink()]).sure
        if bare or not whole:
            plain = bare and clearance > _CLEAR and (loose or not whole)
            return [replace(sign, blot=digit), Sign(mark, ("." if point else ",") if plain else UNSURE)]
    return []


def _knob(before: Blot, after: Blot, height: float) -> Blot | None:
    """Return a round swelling between the feet of two digits, which may be a point that ran into them."""
    pair = Blot.joining([before, after])
    depths, middle = pair.depths()
    first = np.arange(len(pair)) < len(before)
    gap = after.left - before.right
    between = abs(pair.along - (before.right + gap / 2)) < abs(gap) / 2 + _SQUEEZED * height
    low = pair.down > (before.bottom + after.bottom) / 2 - 0.25 * height
    for own in first, ~first:
        if not (centres := own & middle & between & low & (depths > max(0.04 * height, 2))).any():
            continue
        at = np.argmax(depths * centres)
        away = np.hypot(pair.x - pair.x[at], pair.y - pair.y[at]) / depths[at]
        swelling = depths[at] / np.median(depths[own & middle])
        # The inked share of a ring round it. The plain end of a stroke has 0.22, and a bend twice that.
        held = np.count_nonzero((abs(away - 1.45) < 0.25) & (depths > 0)) / (1.45 * np.pi * depths[at] ** 2)
        squeezed = gap < _SQUEEZED * height and held < np.interp(swelling, (1.3, 2.2), (0.16, 0.33))
        if squeezed or (swelling > 1.7 and held < 0.2):
            return pair.part(away < 1)
    return None


def _is_dot(blot: Blot, hand: Hand) -> bool:
    """Say whether a blot is round, solid and more than a speck."""
    short, long = sorted((blot.width, blot.height))
    return short > 0.08 * hand.height and long < 1.45 * short and len(blot) > 0.77 * short * long


def _clearance(mark: Blot, digit: Blot, hand: Hand) -> float:
    return max(mark.centre[0] - digit.right, digit.left - mark.centre[0]) / hand.height


def _corners(blot: Blot, side: int, height: float) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield each set of a blot's pixels that could be a mark, and whether it is loose from the rest.

    One that is not must be free at its top, unlike the stem of a 4, and hang below the digit or be held by a neck.
    """
    patches = blot.patches()
    if patches.max() > 1:
        yield from ((patches == patch, True) for patch in np.unique(patches))
    rise = blot.bottom - blot.down
    for foot, slant in product(_FEET, _SLANTS):
        if (low := rise < foot * height).all() or not low.any():
            continue
        across = side * (blot.along + slant * blot.down)
        columns = (across[low].max() - across).astype(np.intp)  # From the outside in.
        thickness = np.bincount(columns[low])
        tied = columns[low & (rise > foot * height - 2)]
        free = min(int(_WIDEST * height), int(tied.min(initial=len(thickness) - 1)))
        if free < max(0.05 * height, 2):
            continue
        for depth in _HANGS:
            hang = int(columns[low & (rise < depth * height)].max(initial=0)) + 1
            if hang < _WIDEST * height and np.ptp(rise[low & (columns < min(free, hang))]) > 0.2 * height:
                yield low & (columns < hang), False
        necks = thickness[: free + 1] / np.maximum.accumulate(thickness[: free + 1])
        if necks.min() < _NECK:
            yield low & (columns < necks.argmin()), False
