"""Reading one line: which blots make each digit, which are commas, points or dashes, and where numbers end."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from noron.digits.blots import Blot, typical
from noron.digits.cutting import doubts, parted
from noron.digits.lines import Line
from noron.digits.marks import reviewed
from noron.digits.recogniser import AnyRecogniser
from noron.digits.signs import Hand, Sign

_LEVEL = math.radians(7)
_MOST_PARTS = 5
_TURN_COST = 0.05
_FULL_HEIGHT = 0.9  # No mark or speck is this tall.


def spell(line: Line, recogniser: AnyRecogniser, *, pen_lifts: bool) -> list[list[Sign]]:
    """Return a line's numbers. On a tilted line the digits may be turned with it or not: the surer reading wins."""
    turns = [0.0] if abs(line.angle) < _LEVEL else [0.0, line.angle]
    readings = []
    for turn in turns:
        hand = _hand_of(line, turn, pen_lifts)
        blots = _gathered(line, hand, turn)
        pieces = parted(blots, recogniser, hand.height)
        cost, signs = _cheapest(sorted(pieces, key=lambda piece: piece.turned(line.angle).centre[0]), hand, recogniser)
        cut = set(pieces).difference(blots)
        signs = [replace(sign, cut=sign.blot in cut) for sign in signs]
        readings.append((cost + _TURN_COST * bool(turn), signs, hand))
    _, signs, hand = min(readings, key=lambda reading: reading[0])
    numbers = _numbers(signs, hand)
    return numbers if pen_lifts else [reviewed(number, hand, recogniser) for number in numbers]


def _hand_of(line: Line, turn: float, pen_lifts: bool) -> Hand:
    weights = [len(body) for body in line.bodies]
    heights = [body.turned(turn).height for body in line.bodies]
    height = typical(heights, weights)
    full = [body for body, own in zip(line.bodies, heights, strict=True) if own >= 0.7 * height]
    pen = typical([body.pen for body in line.bodies], weights)
    return Hand(height, pen, line.angle, [body.turned(line.angle).centre for body in full], pen_lifts)


def _gathered(line: Line, hand: Hand, turn: float) -> list[Blot]:
    """Return the line's blots, with each crumb joined to the stroke that it lies against, or else dropped."""
    blots = [blot.turned(turn) for blot in (*line.bodies, *line.bits)]
    least = min(0.5 * hand.pen**2, (0.08 * hand.height) ** 2)
    least = min(least, *map(len, line.bodies))
    groups = [[blot] for blot in blots if len(blot) >= least]
    middles = np.array([group[0].centre[0] for group in groups])
    for crumb in (blot for blot in blots if len(blot) < least):
        nearest = [groups[at] for at in np.argsort(abs(middles - crumb.centre[0]))[:3]]
        gaps = [crumb.gap(group[0]) for group in nearest]
        if min(gaps) < 1.5 * hand.pen:
            nearest[gaps.index(min(gaps))].append(crumb)
    return [Blot.joining(group) for group in groups]


def _cheapest(blots: list[Blot], hand: Hand, recogniser: AnyRecogniser) -> tuple[float, list[Sign]]:
    """Group neighbours into digits, marks and dirt at the least cost, by dynamic programming."""
    groups: dict[tuple[int, int], tuple[Blot, float]] = {}
    for start, first in enumerate(blots):
        groups[start, start + 1] = first, 0.0
        for end in range(start + 2, min(start + _MOST_PARTS, len(blots)) + 1):
            joined = Blot.joining(blots[start:end])
            if joined.width > 1.6 * hand.height:
                break
            if (cost := _joining_cost(blots[start:end], hand)) < 4:
                groups[start, end] = joined, cost
    costs = doubts([blot for blot, _ in groups.values()], recogniser, hand.height)
    best: dict[int, tuple[float, list[Sign]]] = {0: (0.0, [])}
    for ((start, end), (blot, cost)), doubt in zip(groups.items(), costs, strict=True):
        ways = [(cost + doubt, [Sign(blot)])]
        if end == start + 1:
            ways += _other_readings(blot, blots[max(start - 1, 0) : start] + blots[end : end + 1], hand)
        for price, signs in ways:
            if end not in best or best[start][0] + price < best[end][0]:
                best[end] = best[start][0] + price, best[start][1] + signs
    return best[len(blots)]


def _joining_cost(parts: list[Blot], hand: Hand) -> float:
    """Joining costs more the wider the gaps, and much more if it would swallow a whole digit beside another."""
    largest, *others = sorted(parts, key=len, reverse=True)
    cost = 0.0
    for other in others:
        gap = min(other.gap(part) for part in parts if part is not other) / hand.height
        overlap = (min(largest.right, other.right) - max(largest.left, other.left)) / min(largest.width, other.width)
        both_tall = min(largest.height, other.height) > 0.7 * hand.height
        cost += 0.1 + 12 * max(gap - 0.15, 0) + both_tall * (0.5 if overlap > 0.5 else 1.5)
    return cost


def _other_readings(blot: Blot, neighbours: list[Blot], hand: Hand) -> list[tuple[float, list[Sign]]]:
    """Return what a blot could be other than a digit or part of one, and at what cost."""
    height, width = blot.height / hand.height, blot.width / hand.height
    if height >= _FULL_HEIGHT and not blot.stray:
        return []
    top, bottom = hand.levels(blot)
    ways: list[tuple[float, list[Sign]]] = []
    gap = min((blot.gap(other) for other in neighbours), default=np.inf)
    if max(height, width) < 0.55 or height < 0.25:
        ways.append((0.2 + 3 * min(max(height, width), 1), []))
    elif blot.stray and gap > 0.5 * hand.height:
        ways.append((0.5, []))
    # A loose end of a stroke lies closer to its digit than a mark does.
    near = gap < 0.1 * hand.height + 1
    under = any(other.left + hand.pen / 2 < blot.centre[0] < other.right - hand.pen / 2 for other in neighbours)
    crowded = (
        0.5 if near and (under or width > 1.3 * height) else 0.13 * (gap < 0.07 * hand.height + 1 and bottom < 0.62)
    )
    if mark := hand.separator(blot):
        ways.append((crowded * (not hand.pen_lifts) + 3 * max(0.12 - top, 0), [Sign(blot, mark)]))
    if not under and top > -0.28 and bottom < 0.3 and 0.25 < width < 1.2 and width > 2.2 * height and not near:
        ways.append((0.2, [Sign(blot, "-")]))
    return ways


def _numbers(signs: list[Sign], hand: Hand) -> list[list[Sign]]:
    """Part the signs at gaps that are wide for this hand, and drop the marks that lead to no digit."""
    if not signs:
        return []
    sides = []
    for sign in signs:
        blot = sign.blot.turned(hand.angle)
        half = max(blot.width, (0.25 if sign.mark else 0.5) * hand.height) / 2  # A 1 takes more room than it fills.
        sides.append((blot.centre[0] - half, blot.centre[0] + half))
    gaps = [(left - right) / hand.height for (_, right), (left, _) in pairwise(sides)]
    usual = sorted(gaps)[(len(gaps) - 1) // 3] if gaps else 0
    widest = min(max(0.75, 0.55 + 1.3 * usual), 1.3)
    numbers = [[signs[0]]]
    for sign, gap in zip(signs[1:], gaps, strict=True):
        if gap > widest:
            numbers.append([])
        if not (sign.mark and numbers[-1] and numbers[-1][-1].mark in (",", ".")):
            numbers[-1].append(sign)
    for number in numbers:
        while number and number[-1].mark:
            number.pop()
        # Specks before a number are commoner than a bare ".5", so only a full dot on clean paper counts there.
        if number and number[0].mark and (number[0].blot.stray or len(number[0].blot) < hand.pen**2):
            number.pop(0)
    return [number for number in numbers if number]
