"""Grouping a page's components into lines of writing, from the top down.

A body is a component large enough to be most of a digit, and a fragment is any smaller one. Bodies give the page's
skew and are chained into lines; fragments then join the nearest line. Lengths are in digit heights unless marked.
"""

import math
from dataclasses import dataclass

import numpy as np

from noron.digits.segment.components import (
    MIN_DIGIT_HEIGHT,
    Component,
    cluster_components,
    vote_weight,
    weighted_median,
)

# Bodies and fragments.
_CLUSTER_GAP = 1.3  # In stroke widths, as are the next two.
_MIN_WRITING_HEIGHT = 1.8
_WHOLE_STROKE_LENGTH = 4
_WHOLE_STROKE_SHARE = 0.55  # Of the tallest in its cluster.
_MAX_VOTING_AREA = 60  # In pixels.
_BODY_SHARE, _BODY_HEIGHT, _BODY_STROKE_WIDTHS = 0.45, 0.4, 7  # Floors on a body's height.
_MIN_STRAY, _MAX_STRAY, _MAX_STRAY_THICKNESS = 0.5, 1.7, 2.2  # A stray body must resemble the rest.
_MAX_FRAGMENT = 1.3

# Skew.
_MAX_SKEW = math.radians(52)
_SKEW_SEARCH = 12  # Degrees to either side of the first estimate.
_SKEW_VOTER = 0.65  # Of the upper quartile of heights.
_NEIGHBOUR_MISMATCH, _NEIGHBOUR_DISTANCE = 0.4, 0.3
_MAX_SCATTER = 0.7
FULL_HEIGHT = 0.7  # A body this tall shows where its line runs.

# Chaining. The leeway above and below a line grows with the distance from its end.
_LEEWAY, _DRIFT, _MAX_DRIFT = 0.6, 0.08, 0.3
_MAX_HEIGHT_RATIO = 3.5
_MIN_SHORT_LINE, _MIN_LINE = 0.62, 0.3  # Heights of a line of one or two bodies, and of a longer one.
_COMMA_HEIGHT, _COMMA_RISE = 0.55, 0.15  # A comma of the line above.

# A fragment's reach from a body.
_REACH_BESIDE, _REACH_DROP, _REACH_BELOW = 1.3, 0.1, 0.85  # Commas hang under their line, hence the drop.
_HANGING_ASPECT, _HANGING_DROP = 1.3, 0.3
_HANGING_BONUS = 0.3


@dataclass(frozen=True)
class TextLine:
    """A line's bodies from left to right, its fragments (commas, points, loose strokes, specks) and its skew."""

    bodies: list[Component]
    fragments: list[Component]
    angle: float


def find_lines(components: list[Component], digits: list[Component]) -> list[TextLine]:
    """Return the lines of the main writing, and of any smaller writing that has some confident ``digits``."""
    lines = _main_lines(components)
    taken = {c.box for line in lines for c in (*line.bodies, *line.fragments)}
    rest = [c for c in components if c.box not in taken]
    missed = {digit.box for digit in set(digits).intersection(rest)}
    if not lines or len(missed) < 2:
        return lines
    lines += [line for line in _main_lines(rest) if any(body.box in missed for body in line.bodies)]
    angle = lines[0].angle
    return sorted(lines, key=lambda line: np.mean([body.rotated(angle).centre[1] for body in line.bodies]))


def _main_lines(components: list[Component]) -> list[TextLine]:
    """Chain the large components into lines, and give each small one to the line that it lies in, if any."""
    bodies, fragments = _bodies_and_fragments(components)
    if not bodies:
        return []
    angle = _page_angle([body for body in bodies if not body.stray] or bodies)
    chains = _chained([body.rotated(angle) for body in bodies])
    chains.sort(key=lambda chain: np.mean([body.centre[1] for body in chain]))
    chains = _without_outliers(chains, fragments)
    lines = [TextLine(chain, [], _line_angle(chain, angle)) for chain in chains]
    owners = [line for line in lines for _ in line.bodies]
    heights = np.repeat([_height(chain) for chain in chains], [len(chain) for chain in chains])
    sides = np.column_stack([[(*body.centre, body.width) for chain in chains for body in chain], heights])
    for fragment in fragments if lines else []:
        along, down = fragment.rotated(angle).centre
        beside = np.maximum(abs(along - sides[:, 0]) - sides[:, 2] / 2, 0) / sides[:, 3]
        below = (down - sides[:, 1]) / sides[:, 3]
        distance = np.maximum(beside / _REACH_BESIDE, abs(below - _REACH_DROP) / _REACH_BELOW)
        if distance.min() < 1:
            # Between close lines, an upright mark is likelier the upper one's comma than a part of the lower.
            upright = fragment.height > _HANGING_ASPECT * fragment.width
            hanging = upright & (below > _HANGING_DROP) & (beside > 0) & (distance < 1)
            owners[int((distance - _HANGING_BONUS * hanging).argmin())].fragments.append(fragment)
    return lines


def _height(bodies: list[Component]) -> float:
    heights = sorted(body.height for body in bodies)
    return heights[len(heights) // 2]


def _bodies_and_fragments(components: list[Component]) -> tuple[list[Component], list[Component]]:
    if not components:
        return [], []
    stroke_width = weighted_median([c.stroke_width for c in components], [vote_weight(c) for c in components])
    groups = cluster_components(components, _CLUSTER_GAP * stroke_width)
    wholes = [Component.union(group) for group in groups]
    heights = [_digit_height(group, whole) for group, whole in zip(groups, wholes, strict=True)]
    height = weighted_median(heights, [vote_weight(whole) * min(len(whole), _MAX_VOTING_AREA) for whole in wholes])
    if height < max(MIN_DIGIT_HEIGHT, _MIN_WRITING_HEIGHT * stroke_width):
        return [], []
    bodies, fragments = [], []
    for group, whole, own in zip(groups, wholes, heights, strict=True):
        floor = min(_BODY_HEIGHT * height, _BODY_STROKE_WIDTHS * stroke_width)
        least = max(_BODY_SHARE * min(height, own), floor, MIN_DIGIT_HEIGHT - 1)
        large = [c for c in group if c.height >= least]
        if large or whole.height < least:
            bodies += large
            fragments += [c for c in group if c.height < least]
        else:  # Chalk or a dry pen leaves a digit in pieces.
            bodies.append(whole)
    alike = [
        body
        for body in bodies
        if not body.stray
        or (_MIN_STRAY < body.height / height < _MAX_STRAY and body.stroke_width < _MAX_STRAY_THICKNESS * stroke_width)
    ]
    # The others start no line, but may belong to one: a comma on a shadow's edge, or a digit clogged with ink.
    kept = set(alike)
    return alike, fragments + [body for body in bodies if body not in kept and body.height < _MAX_FRAGMENT * height]


def _digit_height(group: list[Component], whole: Component) -> float:
    """A cluster is one digit in pieces, unless it has several whole strokes, as close digits or lines do."""
    tallest = max(group, key=lambda component: component.height)
    whole_strokes = sum(c.height > _WHOLE_STROKE_SHARE * tallest.height for c in group)
    several = whole_strokes > 1 and tallest.height > _WHOLE_STROKE_LENGTH * tallest.stroke_width
    return tallest.height if several else whole.height


def _page_angle(bodies: list[Component]) -> float:
    """Return the usual direction from a digit to its nearest neighbour, among those that could be on its line."""
    least = _SKEW_VOTER * np.percentile([body.height for body in bodies], 75)  # A long comma would mislead.
    bodies = [body for body in bodies if body.height >= least]
    centres = np.array([complex(*body.centre) for body in bodies])
    heights = np.array([body.height for body in bodies])
    steps = []
    for centre, height in zip(centres, heights, strict=True):
        offsets = (centres - centre) * np.sign((centres - centre).real)
        alike = abs(heights - height) < _NEIGHBOUR_MISMATCH * np.maximum(heights, height)
        alike &= abs(offsets) > _NEIGHBOUR_DISTANCE * height
        if alike.any():
            steps.append(offsets[alike][abs(offsets[alike]).argmin()])
    angles = [angle for angle in np.angle(steps) if abs(angle) < _MAX_SKEW]
    if len(angles) <= len(steps) / 4:
        return 0.0
    # Neighbours give only a rough angle. The true one lines up distant digits as well.
    trials = np.median(angles) + np.radians(sorted(range(-_SKEW_SEARCH, _SKEW_SEARCH + 1), key=abs))
    downs = np.sort((centres * np.exp(-1j * trials[:, None])).imag, axis=1) / np.median(heights)
    scatter = np.minimum(abs(downs[:, 2:] - downs[:, :-2]), _MAX_SCATTER).sum(axis=1)
    return float(trials[scatter.argmin()])


def _chained(bodies: list[Component]) -> list[list[Component]]:
    """From left to right, add each body to the line whose last few are level with it."""
    chains: list[list[Component]] = []
    ends = np.empty((len(bodies), 3))
    for body in sorted(bodies, key=lambda body: body.centre[0]):
        along, down = body.centre
        right, level, height = ends[: len(chains)].T
        leeway = _LEEWAY * np.maximum(height, body.height) + np.minimum(_DRIFT * (along - right), _MAX_DRIFT * height)
        ratio = np.maximum(height / body.height, body.height / height)
        misfit = abs(down - level) / leeway + (ratio > _MAX_HEIGHT_RATIO)
        at = int(misfit.argmin()) if chains and misfit.min() < 1 else len(chains)
        if at == len(chains):
            chains.append([])
        chains[at].append(body)
        last = chains[at][-3:]
        weights = [other.height**2 for other in last]
        middle = sum(weight * other.centre[1] for weight, other in zip(weights, last, strict=True)) / sum(weights)
        ends[at] = along, middle, max(other.height for other in last)
    return chains


def _without_outliers(chains: list[list[Component]], fragments: list[Component]) -> list[list[Component]]:
    """Move to ``fragments`` the lines that are only a long comma or a stain: few marks, much lower than the others.

    Also move what is short and high in its line, as it may hang from the line above.
    """
    height = _height([body for chain in chains for body in chain for _ in range(int(vote_weight(body)) // 8 + 1)])
    kept = []
    for chain in chains:
        low = _height(chain) < (_MIN_SHORT_LINE if len(chain) <= 2 else _MIN_LINE) * height
        if low and not any(body.symbol for body in chain):
            fragments += chain
            continue
        own, middle = _height(chain), np.median([body.centre[1] for body in chain])
        commas = [
            body for body in chain if body.height < _COMMA_HEIGHT * own and body.bottom < middle - _COMMA_RISE * own
        ]
        fragments += commas
        kept.append([body for body in chain if body not in commas])
    return kept


def _line_angle(chain: list[Component], page_angle: float) -> float:
    height = _height(chain)
    along, down = np.array([body.centre for body in chain if body.height > FULL_HEIGHT * height]).T
    if len(along) < 4 or np.ptp(along) < 2 * height:
        return page_angle
    return page_angle + math.atan(np.polyfit(along, down, 1)[0])
