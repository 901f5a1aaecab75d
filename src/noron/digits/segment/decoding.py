"""Decoding one line: which components make each digit, which are commas, points or dashes, and where numbers end.

Each way to read a component has a cost, on the scale of -log confidence, and dynamic programming finds the cheapest
reading of the line. Lengths are in digit heights, and levels run down from the middle of the line.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from noron.digits.recognise import AnyRecogniser
from noron.digits.segment.components import Component, weighted_median
from noron.digits.segment.glyphs import MAX_MARK_HEIGHT, Glyph, LineMetrics
from noron.digits.segment.lines import FULL_HEIGHT, TextLine
from noron.digits.segment.separators import review_separators
from noron.digits.segment.splitting import digit_costs, is_tangled, split_touching_digits

# Rotating the digits with their line.
_MIN_SKEW = math.radians(7)
_ROTATION_COST = 0.05

# Specks.
_SPECK_AREA, _SPECK_SIDE = 0.5, 0.08  # The area is in squared stroke widths.
_SPECK_REACH = 1.5  # In stroke widths.

# Joining components into one digit.
_MAX_PARTS = 5
_MAX_JOINED_WIDTH = 1.6
_MAX_JOIN_COST = 4
_JOIN_COST, _GAP_COST, _FREE_GAP = 0.1, 12, 0.15
_TALL_OVERLAPPING_COST, _TALL_APART_COST = 0.5, 1.5

# Dropping a component as dirt.
_DIRT_SIZE, _DIRT_HEIGHT = 0.55, 0.25
_DIRT_COST, _DIRT_COST_PER_SIZE = 0.2, 3
_STRAY_GAP, _STRAY_COST = 0.5, 0.5

# Reading it as a comma or point.
_NEAR = 0.1
_LOOSE_END_COST, _FLAT_ASPECT = 0.5, 1.3
_TOUCHING_COST, _TOUCHING_GAP, _HANGING_LEVEL = 0.13, 0.07, 0.62
_HIGH_MARK_COST, _MARK_TOP = 3, 0.12

# Reading it as a dash.
_DASH_TOP, _DASH_BOTTOM = -0.28, 0.3
_DASH_MIN_WIDTH, _DASH_MAX_WIDTH, _DASH_ASPECT = 0.25, 1.2, 2.2
_DASH_COST = 0.2

# Taught symbols.
_SYMBOL_WEIGHT = 0.2  # In the measures of a line, since signs are often smaller than digits.
_MIN_SYMBOL = 0.2  # Anything smaller may be dirt.

# The gap that ends a number grows with the line's usual gap, within limits.
_MARK_ADVANCE, _DIGIT_ADVANCE = 0.25, 0.5  # The least room that each takes: a 1 takes more than it fills.
_SPACE_BASE, _SPACE_PER_GAP = 0.55, 1.3
_MIN_SPACE, _MAX_SPACE = 0.75, 1.3


def decode_line(line: TextLine, recogniser: AnyRecogniser, *, pen_lifts: bool) -> list[list[Glyph]]:
    """Return a line's numbers. On a tilted line the digits may be turned with it or not: the surer reading wins."""
    turns = [0.0] if abs(line.angle) < _MIN_SKEW else [0.0, line.angle]
    readings = []
    for turn in turns:
        metrics = _line_metrics(line, turn, pen_lifts)
        components = _absorb_specks(line, metrics, turn)
        pieces = split_touching_digits(components, recogniser, metrics.height)
        pieces.sort(key=lambda piece: piece.rotated(line.angle).centre[0])
        cost, glyphs = _best_grouping(pieces, metrics, recogniser)
        cut = set(pieces).difference(components)
        glyphs = [
            replace(glyph, cut=True, tangled=is_tangled(glyph.component, cut)) if glyph.component in cut else glyph
            for glyph in glyphs
        ]
        readings.append((cost + _ROTATION_COST * bool(turn), glyphs, metrics))
    _, glyphs, metrics = min(readings, key=lambda reading: reading[0])
    numbers = _split_at_gaps(glyphs, metrics)
    return numbers if pen_lifts else [review_separators(number, metrics, recogniser) for number in numbers]


def _line_metrics(line: TextLine, turn: float, pen_lifts: bool) -> LineMetrics:
    weights = [len(body) * (_SYMBOL_WEIGHT if body.symbol else 1) for body in line.bodies]
    heights = [body.rotated(turn).height for body in line.bodies]
    height = weighted_median(heights, weights)
    full = [body for body, own in zip(line.bodies, heights, strict=True) if own >= FULL_HEIGHT * height]
    stroke_width = weighted_median([body.stroke_width for body in line.bodies], weights)
    return LineMetrics(height, stroke_width, line.angle, [body.rotated(line.angle).centre for body in full], pen_lifts)


def _absorb_specks(line: TextLine, metrics: LineMetrics, turn: float) -> list[Component]:
    """Return the line's components, with each speck joined to the stroke that it lies against, or else dropped."""
    components = [c.rotated(turn) for c in (*line.bodies, *line.fragments)]
    least = min(_SPECK_AREA * metrics.stroke_width**2, (_SPECK_SIDE * metrics.height) ** 2)
    least = min(least, *map(len, line.bodies))
    groups = [[c] for c in components if len(c) >= least]
    middles = np.array([group[0].centre[0] for group in groups])
    for speck in (c for c in components if len(c) < least):
        nearest = [groups[at] for at in np.argsort(abs(middles - speck.centre[0]))[:3]]
        gaps = [speck.gap(group[0]) for group in nearest]
        group = nearest[gaps.index(min(gaps))]
        if min(gaps) < _SPECK_REACH * metrics.stroke_width and not group[0].symbol:
            group.append(speck)
    return [Component.union(group) for group in groups]


def _best_grouping(
    components: list[Component], metrics: LineMetrics, recogniser: AnyRecogniser
) -> tuple[float, list[Glyph]]:
    """Group neighbours into digits, marks and dirt at the least cost, by dynamic programming."""
    groups: dict[tuple[int, int], tuple[Component, float]] = {}
    for start, first in enumerate(components):
        # A bar that all but touches a digit is likelier a stroke of it, as on a 5, than a taught minus.
        beside = components[max(start - 1, 0) : start] + components[start + 1 : start + 2]
        loose_end = first.symbol and any(first.gap(other) < _NEAR * metrics.height + 1 for other in beside)
        groups[start, start + 1] = first, _LOOSE_END_COST * loose_end
        for end in range(start + 2, min(start + _MAX_PARTS, len(components)) + 1):
            joined = Component.union(components[start:end])
            if joined.width > _MAX_JOINED_WIDTH * metrics.height:
                break
            if (cost := _joining_cost(components[start:end], metrics)) < _MAX_JOIN_COST:
                groups[start, end] = joined, cost
    costs = digit_costs([c for c, _ in groups.values()], recogniser, metrics.height)
    best: dict[int, tuple[float, list[Glyph]]] = {0: (0.0, [])}
    for ((start, end), (component, cost)), digit_cost in zip(groups.items(), costs, strict=True):
        options = [(cost + digit_cost, [Glyph(component)])]
        if end == start + 1:
            neighbours = components[max(start - 1, 0) : start] + components[end : end + 1]
            options += _other_readings(component, neighbours, metrics)
        for price, glyphs in options:
            if end not in best or best[start][0] + price < best[end][0]:
                best[end] = best[start][0] + price, best[start][1] + glyphs
    return best[len(components)]


def _joining_cost(parts: list[Component], metrics: LineMetrics) -> float:
    """Joining costs more the wider the gaps, and much more if it would swallow a whole digit beside another."""
    largest, *others = sorted(parts, key=len, reverse=True)
    cost = 0.0
    for other in others:
        gap = min(other.gap(part) for part in parts if part is not other) / metrics.height
        overlap = (min(largest.right, other.right) - max(largest.left, other.left)) / min(largest.width, other.width)
        both_tall = min(largest.height, other.height) > FULL_HEIGHT * metrics.height
        tall_cost = _TALL_OVERLAPPING_COST if overlap > 0.5 else _TALL_APART_COST
        cost += _JOIN_COST + _GAP_COST * max(gap - _FREE_GAP, 0) + both_tall * tall_cost
    return cost


def _other_readings(
    component: Component, neighbours: list[Component], metrics: LineMetrics
) -> list[tuple[float, list[Glyph]]]:
    """Return what a component could be other than a digit or part of one, and at what cost."""
    height, width = component.height / metrics.height, component.width / metrics.height
    if height >= MAX_MARK_HEIGHT and not component.stray:
        return []
    if component.symbol and height > _MIN_SYMBOL:
        mark = metrics.separator(component)
        return [(0, [Glyph(component, mark)])] if mark else []
    top, bottom = metrics.levels(component)
    options: list[tuple[float, list[Glyph]]] = []
    gap = min((component.gap(other) for other in neighbours), default=np.inf)
    if max(height, width) < _DIRT_SIZE or height < _DIRT_HEIGHT:
        options.append((_DIRT_COST + _DIRT_COST_PER_SIZE * min(max(height, width), 1), []))
    elif component.stray and gap > _STRAY_GAP * metrics.height:
        options.append((_STRAY_COST, []))
    # A loose end of a stroke lies closer to its digit than a mark does.
    near = gap < _NEAR * metrics.height + 1
    inset = metrics.stroke_width / 2
    under = any(other.left + inset < component.centre[0] < other.right - inset for other in neighbours)
    touching = gap < _TOUCHING_GAP * metrics.height + 1 and bottom < _HANGING_LEVEL
    crowded = _LOOSE_END_COST if near and (under or width > _FLAT_ASPECT * height) else _TOUCHING_COST * touching
    if mark := metrics.separator(component):
        cost = crowded * (not metrics.pen_lifts) + _HIGH_MARK_COST * max(_MARK_TOP - top, 0)
        options.append((cost, [Glyph(component, mark)]))
    flat = _DASH_MIN_WIDTH < width < _DASH_MAX_WIDTH and width > _DASH_ASPECT * height
    if flat and top > _DASH_TOP and bottom < _DASH_BOTTOM and not (under or near):
        options.append((_DASH_COST, [Glyph(component, "-")]))
    return options


def _split_at_gaps(glyphs: list[Glyph], metrics: LineMetrics) -> list[list[Glyph]]:
    """Part the glyphs at gaps that are wide for this line, and drop the marks that lead to no digit."""
    if not glyphs:
        return []
    sides = []
    for glyph in glyphs:
        component = glyph.component.rotated(metrics.angle)
        half = max(component.width, (_MARK_ADVANCE if glyph.mark else _DIGIT_ADVANCE) * metrics.height) / 2
        sides.append((component.centre[0] - half, component.centre[0] + half))
    gaps = [(left - right) / metrics.height for (_, right), (left, _) in pairwise(sides)]
    usual = sorted(gaps)[(len(gaps) - 1) // 3] if gaps else 0
    widest = min(max(_MIN_SPACE, _SPACE_BASE + _SPACE_PER_GAP * usual), _MAX_SPACE)
    numbers = [[glyphs[0]]]
    for glyph, gap in zip(glyphs[1:], gaps, strict=True):
        if gap > widest:
            numbers.append([])
        if not (glyph.mark and numbers[-1] and numbers[-1][-1].mark in (",", ".")):
            numbers[-1].append(glyph)
    for number in numbers:
        while number and number[-1].mark:
            number.pop()
        # Specks before a number are commoner than a bare ".5", so only a full dot on clean paper counts there.
        if number and number[0].mark and ((dot := number[0].component).stray or len(dot) < metrics.stroke_width**2):
            number.pop(0)
    return [number for number in numbers if number]
