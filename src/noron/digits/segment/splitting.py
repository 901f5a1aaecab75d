"""Splitting digits that touch, by over-segmentation: try many straight cuts, and keep the pieces that read best."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from noron.digits.recognise import AnyRecogniser
from noron.digits.segment.components import EIGHT_CONNECTED, Component

# What is worth cutting. Lengths, here and below, are in digit heights.
_MIN_WIDTH, _MIN_LONE_WIDTH = 0.6, 0.9  # A narrow mark on its own is likelier a letter than two digits.
_MAX_WIDTH = 10
_MIN_HEIGHT, _MAX_HEIGHT = 0.6, 2.5
_MAX_DOUBTFUL = 5
_MAX_DOUBTFUL_SHARE = 0.6  # More, by both limits, are words or noise, which no cutting would mend.

# Where cuts are tried.
_COARSE_HEIGHT = 36  # On a copy with about this many pixels to a digit.
_MAX_PIXELS = 8000
_SLANTS = (0.0, 0.3, -0.2)
_STEP = 0.09
_MARGIN = 0.12
_MAX_CROSSED = 4  # Stroke widths of ink along a cut.
_MIN_INNER_PIECE, _MIN_END_PIECE = 0.4, 0.1
_MAX_PIECE = 1.35

# Costs, on the scale of -log confidence.
_CONFIDENCE_FLOOR = 0.01
_LOW_COST, _LOW = 8, 0.65  # For each digit height beyond the limit, as are the next two.
_WIDE_COST, _WIDE = 4, 1.2
_TALL_COST, _TALL = 3, 1.5
_LOW_SYMBOL = 0.25
_MAX_PIECE_COST = 0.5  # A letter or a scribble is better left as one unknown than cut into doubtful digits.
_CUT_COST = 0.7
_COST_OF_A_ONE = 1.8  # Any stroke cut from a letter looks like a 1.
_COST_PER_STROKE = 0.35


def digit_costs(components: list[Component], recogniser: AnyRecogniser, height: float) -> list[float]:
    """Return the cost of reading each component as one digit: -log confidence, and more for an odd size."""
    return _costs_and_symbols(components, recogniser, height)[0]


def _costs_and_symbols(
    components: list[Component], recogniser: AnyRecogniser, height: float
) -> tuple[list[float], list[str]]:
    if not components:
        return [], []
    judgement = recogniser.judge([c.ink() for c in components])
    surprise = -np.log(judgement.confidence + _CONFIDENCE_FLOOR)
    heights, widths = np.array([(c.height, c.width) for c in components]).T / height
    odd = (
        _LOW_COST * np.maximum(np.where([c.symbol for c in components], _LOW_SYMBOL, _LOW) - heights, 0)
        + _WIDE_COST * np.maximum(widths - _WIDE, 0)
        + _TALL_COST * np.maximum(heights - _TALL, 0)
    )
    return list(surprise + odd), [recogniser.symbols[best] for best in judgement.best]


def split_touching_digits(components: list[Component], recogniser: AnyRecogniser, height: float) -> list[Component]:
    """Return a line's components, with those that hold several digits cut up."""
    least = _MIN_WIDTH if len(components) > 1 else _MIN_LONE_WIDTH
    sized = [
        c for c in components if least < c.width / height < _MAX_WIDTH and _MIN_HEIGHT < c.height / height < _MAX_HEIGHT
    ]
    costs = zip(sized, digit_costs(sized, recogniser, height), strict=True)
    doubtful = {c: whole_cost for c, whole_cost in costs if whole_cost > _CUT_COST and not c.symbol}
    if len(doubtful) > max(_MAX_DOUBTFUL, _MAX_DOUBTFUL_SHARE * len(sized)):
        return components
    pieces = {c: _pieces(c, whole_cost, recogniser, height) for c, whole_cost in doubtful.items()}
    return [piece for c in components for piece in pieces.get(c, [c])]


def is_tangled(piece: Component, pieces: set[Component]) -> bool:
    """Say whether a piece meets another in several places. Digits that only touch do so in one."""
    left, top, right, bottom = piece.box
    for other in pieces - {piece}:
        near = (other.x >= left - 1) & (other.x <= right) & (other.y >= top - 1) & (other.y <= bottom)
        if near.any():
            inked = np.zeros((bottom - top + 2, right - left + 2), bool)
            inked[other.y[near] - top + 1, other.x[near] - left + 1] = True
            met = ndimage.binary_dilation(inked, EIGHT_CONNECTED)[piece.y - top + 1, piece.x - left + 1]
            if met.any() and piece.part(met).part_labels().max() > 1:
                return True
    return False


def _pieces(component: Component, whole_cost: float, recogniser: AnyRecogniser, height: float) -> list[Component]:
    """Return the digits that a component is made of, or itself if no cuts cost less than ``whole_cost``."""
    factor = max(min(int(height / _COARSE_HEIGHT), int(component.stroke_width / 2)), 1)
    coarse = component.downsampled(factor)
    if not len(coarse) or len(coarse) > _MAX_PIXELS:
        return [component]
    (cost, cuts), slant = min((_best_cuts(coarse, slant, recogniser, height / factor), slant) for slant in _SLANTS)
    if cost >= whole_cost:
        return [component]
    owners = np.digitize(_across(component, slant) / factor - _across(coarse, slant).min(), cuts[:-1])
    return [component.part(owners == owner).without_slivers() for owner in np.unique(owners)]


def _across(component: Component, slant: float) -> NDArray[np.float64]:
    return component.along + slant * component.down


def _best_cuts(component: Component, slant: float, recogniser: AnyRecogniser, height: float) -> tuple[float, list[int]]:
    """Return the cost of the best cuts at one slant and where each piece ends, by dynamic programming."""
    across = (_across(component, slant) - _across(component, slant).min()).astype(np.intp)
    crossed = np.convolve(np.bincount(across), [0.25, 0.5, 0.25])[1:-1] / component.stroke_width
    step, margin = max(round(_STEP * height), 1), max(round(_MARGIN * height), 1)
    thinnest = [at + int(crossed[at : at + step].argmin()) for at in range(margin, len(crossed) - margin, step)]
    cuts = [0, *(at for at in thinnest if crossed[at] < _MAX_CROSSED), len(crossed)]
    inner, outer, widest = _MIN_INNER_PIECE * height, _MIN_END_PIECE * height, min(_MAX_PIECE * height, cuts[-1])
    spans = {
        (start, end): component.part(inside)
        for start in cuts
        for end in cuts
        if (inner if start and end < cuts[-1] else outer) < end - start < widest
        and (inside := (across >= start) & (across < end)).any()
    }
    spans = {span: piece.without_slivers() for span, piece in spans.items()}
    spans = {span: piece for span, piece in spans.items() if piece.height > _MIN_HEIGHT * height}
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
    judged = _costs_and_symbols([*spans.values()], recogniser, height)
    for (start, end), piece_cost, symbol in zip(spans, *judged, strict=True):
        if start in best and piece_cost < _MAX_PIECE_COST:
            cut = _CUT_COST + _COST_PER_STROKE * crossed[start] if start else 0
            cost = best[start][0] + cut + piece_cost + _COST_OF_A_ONE * (symbol == "1")
            if end not in best or cost < best[end][0]:
                best[end] = cost, [*best[start][1], end]
    return best.get(cuts[-1], (np.inf, []))
