"""Sorting a page's blots into lines of writing, from the top down."""

import math
from dataclasses import dataclass

import numpy as np

from noron.digits.blots import LOWEST_DIGIT, Blot, huddles, trust, typical

_STEEPEST = math.radians(52)


@dataclass(frozen=True)
class Line:
    bodies: list[Blot]  # Large enough to be most of a digit, from left to right.
    bits: list[Blot]  # Commas, points, loose strokes and specks.
    angle: float


def find_lines(blots: list[Blot], digits: list[Blot]) -> list[Line]:
    """Return the lines of the page's main writing, and those of any smaller that has some of the clear ``digits``."""
    lines = _main_lines(blots)
    taken = {blot.box for line in lines for blot in (*line.bodies, *line.bits)}
    rest = [blot for blot in blots if blot.box not in taken]
    missed = {digit.box for digit in set(digits).intersection(rest)}
    if not lines or len(missed) < 2:
        return lines
    lines += [line for line in _main_lines(rest) if any(body.box in missed for body in line.bodies)]
    angle = lines[0].angle
    return sorted(lines, key=lambda line: np.mean([body.turned(angle).centre[1] for body in line.bodies]))


def _main_lines(blots: list[Blot]) -> list[Line]:
    """Chain the large blots into lines, and give each small one to the line that it lies in, if any."""
    bodies, bits = _bodies_and_bits(blots)
    if not bodies:
        return []
    angle = _page_angle([body for body in bodies if not body.stray] or bodies)
    chains = _chained([body.turned(angle) for body in bodies])
    chains.sort(key=lambda chain: np.mean([body.centre[1] for body in chain]))
    chains = _without_outliers(chains, bits)
    lines = [Line(chain, [], _line_angle(chain, angle)) for chain in chains]
    owners = [line for line in lines for _ in line.bodies]
    heights = np.repeat([_height(chain) for chain in chains], [len(chain) for chain in chains])
    sides = np.column_stack([[(*body.centre, body.width) for chain in chains for body in chain], heights])
    for bit in bits if lines else []:
        along, down = bit.turned(angle).centre
        beside = np.maximum(abs(along - sides[:, 0]) - sides[:, 2] / 2, 0) / sides[:, 3]
        below = (down - sides[:, 1]) / sides[:, 3]
        distance = np.maximum(beside / 1.3, abs(below - 0.1) / 0.85)  # Commas hang under their line.
        if distance.min() < 1:
            # Between close lines, an upright bit is likelier the upper one's comma than a part of the lower.
            hanging = (bit.height > 1.3 * bit.width) & (below > 0.3) & (beside > 0) & (distance < 1)
            owners[int((distance - 0.3 * hanging).argmin())].bits.append(bit)
    return lines


def _height(bodies: list[Blot]) -> float:
    heights = sorted(body.height for body in bodies)
    return heights[len(heights) // 2]


def _bodies_and_bits(blots: list[Blot]) -> tuple[list[Blot], list[Blot]]:
    if not blots:
        return [], []
    pen = typical([blot.pen for blot in blots], [trust(blot) for blot in blots])
    groups = huddles(blots, 1.3 * pen)
    wholes = [Blot.joining(group) for group in groups]
    heights = [_digit_height(group, whole) for group, whole in zip(groups, wholes, strict=True)]
    height = typical(heights, [trust(whole) * min(len(whole), 60) for whole in wholes])
    if height < max(LOWEST_DIGIT, 1.8 * pen):
        return [], []
    bodies, bits = [], []
    for group, whole, own in zip(groups, wholes, heights, strict=True):
        least = max(0.45 * min(height, own), min(0.4 * height, 7 * pen), LOWEST_DIGIT - 1)
        large = [blot for blot in group if blot.height >= least]
        if large or whole.height < least:
            bodies += large
            bits += [blot for blot in group if blot.height < least]
        else:  # Chalk or a dry pen leaves a digit in crumbs.
            bodies.append(whole)
    alike = [body for body in bodies if not body.stray or (0.5 < body.height / height < 1.7 and body.pen < 2.2 * pen)]
    # The others start no line, but may belong to one: a comma on a shadow's edge, or a digit clogged with ink.
    kept = set(alike)
    return alike, bits + [body for body in bodies if body not in kept and body.height < 1.3 * height]


def _digit_height(group: list[Blot], whole: Blot) -> float:
    """A huddle is one digit in pieces, unless it has several whole strokes: close digits on a slope, or close lines."""
    tallest = max(group, key=lambda blot: blot.height)
    several = sum(blot.height > 0.55 * tallest.height for blot in group) > 1 and tallest.height > 4 * tallest.pen
    return tallest.height if several else whole.height


def _page_angle(bodies: list[Blot]) -> float:
    """Return the usual direction from a digit to its nearest neighbour, among those that could be on its line."""
    least = 0.65 * np.percentile([body.height for body in bodies], 75)  # A long comma would mislead.
    bodies = [body for body in bodies if body.height >= least]
    centres = np.array([complex(*body.centre) for body in bodies])
    heights = np.array([body.height for body in bodies])
    steps = []
    for centre, height in zip(centres, heights, strict=True):
        offsets = (centres - centre) * np.sign((centres - centre).real)
        alike = (abs(heights - height) < 0.4 * np.maximum(heights, height)) & (abs(offsets) > 0.3 * height)
        if alike.any():
            steps.append(offsets[alike][abs(offsets[alike]).argmin()])
    angles = [angle for angle in np.angle(steps) if abs(angle) < _STEEPEST]
    if len(angles) <= len(steps) / 4:
        return 0.0
    # Neighbours give only a rough angle. The true one lines up distant digits as well.
    trials = np.median(angles) + np.radians(sorted(range(-12, 13), key=abs))
    downs = np.sort((centres * np.exp(-1j * trials[:, None])).imag, axis=1) / np.median(heights)
    scatter = np.minimum(abs(downs[:, 2:] - downs[:, :-2]), 0.7).sum(axis=1)
    return float(trials[scatter.argmin()])


def _chained(bodies: list[Blot]) -> list[list[Blot]]:
    """From left to right, add each body to the line whose last few are level with it."""
    chains: list[list[Blot]] = []
    ends = np.empty((len(bodies), 3))
    for body in sorted(bodies, key=lambda body: body.centre[0]):
        along, down = body.centre
        right, level, height = ends[: len(chains)].T
        leeway = 0.6 * np.maximum(height, body.height) + np.minimum(0.08 * (along - right), 0.3 * height)
        misfit = abs(down - level) / leeway + (np.maximum(height / body.height, body.height / height) > 3.5)
        at = int(misfit.argmin()) if chains and misfit.min() < 1 else len(chains)
        if at == len(chains):
            chains.append([])
        chains[at].append(body)
        last = chains[at][-3:]
        weights = [other.height**2 for other in last]
        middle = sum(weight * other.centre[1] for weight, other in zip(weights, last, strict=True)) / sum(weights)
        ends[at] = along, middle, max(other.height for other in last)
    return chains


def _without_outliers(chains: list[list[Blot]], bits: list[Blot]) -> list[list[Blot]]:
    """Move to ``bits`` the lines that are only a long comma or a stain: few marks, much lower than the others.

    Also move what is short and high in its line, as it may hang from the line above.
    """
    height = _height([body for chain in chains for body in chain for _ in range(int(trust(body)) // 8 + 1)])
    kept = []
    for chain in chains:
        if _height(chain) < (0.62 if len(chain) <= 2 else 0.3) * height:
            bits += chain
            continue
        own, middle = _height(chain), np.median([body.centre[1] for body in chain])
        commas = [body for body in chain if body.height < 0.55 * own and body.bottom < middle - 0.15 * own]
        bits += commas
        kept.append([body for body in chain if body not in commas])
    return kept


def _line_angle(chain: list[Blot], page_angle: float) -> float:
    height = _height(chain)
    along, down = np.array([body.centre for body in chain if body.height > 0.7 * height]).T
    if len(along) < 4 or np.ptp(along) < 2 * height:
        return page_angle
    return page_angle + math.atan(np.polyfit(along, down, 1)[0])
