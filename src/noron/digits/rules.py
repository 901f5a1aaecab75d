"""Removing the printed lines of ruled and squared paper, and keeping the strokes that cross them."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from noron.digits.filters import closed, spread, swept
from noron.digits.images import Grey

_ANGLES = np.radians(np.arange(-45, 135, 0.5), dtype=np.float32)  # The first half are the flatter ones.
_LOWEST_PAGE = 32
_COARSE_SIDE = 400
_MOST_VOTERS = 5000
_MOST_ANGLES = 10


def without_rules(contrast: Grey, grain: float) -> tuple[Grey, float]:
    """Return a sheet's contrast, less any straight thin lines that are too long or too many to be writing.

    Also return the most contrast that such a rule has, or 0 on plain paper.
    """
    if min(contrast.shape) <= _LOWEST_PAGE:
        return contrast, 0
    visible = max(3 * grain, 8)
    flat, steep = _rule_angles(contrast, visible)
    if not flat:
        return contrast, 0
    step = 1 + max(contrast.shape) // 900
    widened = spread(contrast, np.maximum, 2 * step - 1 + max(contrast.shape) // 600)[::step, ::step].copy()
    rules = _runs(widened, flat, widened.shape[1] // 4)
    on_rules = rules[::3, ::3][rules[::3, ::3] > visible]
    if not on_rules.size:
        return contrast, 0
    if steep:
        rules = np.maximum(rules, _runs(widened, steep, len(widened) // 3))
    # A straight stroke may be as long as a rule, but it is then darker than they are.
    darkest = min(1.5 * float(np.percentile(on_rules, 90)), 255)
    rules = np.minimum(rules, np.uint8(darkest)).repeat(step, 1).repeat(step, 0)[: len(contrast), : contrast.shape[1]]
    rules = spread(rules, np.maximum, 1)
    rest = contrast - np.minimum(contrast, rules)
    rest -= np.minimum(rest, rules // 5)
    rest[rest > visible] = contrast[rest > visible]  # What is darker than a rule is ink, at its full strength.
    strong = rest > np.uint8(min(1.4 * darkest, 255))
    if np.count_nonzero(strong) > np.count_nonzero(rest > np.uint8(darkest)) / 3:
        rest *= spread(rest, np.maximum, 1) > np.uint8(0.8 * darkest)  # With a dark pen, bent rules can go as well.
    reach = 3 + max(contrast.shape) // 300
    bridged = closed(rest, reach)
    if rest.max() < 1.5 * darkest:  # A pen no darker than the rules is cut by them, at any slant.
        for angle in -1.1, -0.6, 0.6, 1.1:
            bridged = np.maximum(bridged, ~_runs(~rest, [angle], 4 * reach))
        return _attached(np.minimum(contrast, bridged), rest > visible, visible), darkest
    return np.minimum(contrast, bridged), darkest


def _attached(mended: Grey, ink: NDArray[np.bool_], visible: float) -> Grey:
    """Drop the bridges that touch no ``ink``: they are pieces of the rule between two rows of a table."""
    labels, count = ndimage.label(mended > visible)
    kept = np.zeros(count + 1, dtype=bool)
    kept[0] = kept[labels[ink]] = True
    attached: Grey = mended * kept[labels]
    return attached


def _runs(contrast: Grey, angles: list[float], length: int) -> Grey:
    """Return what stays dark for ``length`` pixels at any of the angles: an opening by a segment."""
    found = np.zeros_like(contrast)
    for angle in angles:
        lasting = swept(swept(contrast, np.minimum, length // 2, angle), np.minimum, length // 2, angle + math.pi)
        run = swept(swept(lasting, np.maximum, length // 2, angle), np.maximum, length // 2, angle + math.pi)
        np.maximum(found, run, out=found)
    return found


def _rule_angles(contrast: Grey, visible: float) -> tuple[list[float], list[float]]:
    """Return the angles of the rules across the page, and of those down it. Perspective gives each several."""
    step = math.ceil(max(contrast.shape) / _COARSE_SIDE)
    coarse = swept(swept(contrast, np.maximum, step, 0), np.maximum, step, math.pi / 2)[::step, ::step]
    thin = coarse - ~closed(~coarse, 2) > visible
    if thin.sum() < thin.shape[1] / 2:
        return [], []
    lengths = _line_lengths(thin)
    height, width = thin.shape
    half = len(_ANGLES) // 2
    peaks = (lengths > 0.3 * width) & (lengths >= np.roll(lengths, 1, 1)) & (lengths > np.roll(lengths, -1, 1))
    ruled = (peaks.sum(axis=1) >= 4) | (lengths.max(axis=1) > 0.8 * width)
    if not ruled[:half].any() and not ruled[half:].any():
        return [], []
    strength = np.square(np.where(lengths > 0.25 * min(height, width), lengths, 0)).sum(axis=1)
    main = int(np.argmax(strength * ruled))
    if main >= half and not ruled[:half].any() and lengths[main].max() < 0.95 * height:
        return [], []  # A row of tall ones.
    main %= half

    def strongest(middle: int) -> list[float]:
        near = np.arange(middle - 20, middle + 21) % len(_ANGLES)
        chosen: list[int] = []
        for at in near[np.argsort(-strength[near])].tolist():
            if strength[at] and at - 1 not in chosen and at + 1 not in chosen:
                chosen.append(at)
        return [float(_ANGLES[at]) for at in chosen[:_MOST_ANGLES]]

    return strongest(main), strongest(main + half)


def _line_lengths(marked: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Hough's transform: for each angle and offset, how many more pixels lie on that line than beside it."""
    places = np.argwhere(marked).astype(np.float32)
    voters = np.random.default_rng(0).permutation(len(places))[:_MOST_VOTERS]
    y, x = places[voters].T
    reach = math.ceil(math.hypot(*marked.shape)) + 8
    votes = np.array(
        [
            np.bincount((y * np.cos(angle) - x * np.sin(angle) + reach).astype(np.intp), minlength=2 * reach)
            for angle in _ANGLES
        ]
    )
    pairs = (votes + np.roll(votes, 1, axis=1)) * (len(places) / len(voters) / 2)
    lengths: NDArray[np.float64] = 1.3 * (pairs - (np.roll(pairs, 3, axis=1) + np.roll(pairs, -3, axis=1)) / 2)
    return lengths
