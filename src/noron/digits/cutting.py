"""Parting digits that touch: try many straight cuts, and keep those that leave pieces the recogniser knows."""

import numpy as np
from numpy.typing import NDArray

from noron.digits.blots import Blot
from noron.digits.recogniser import AnyRecogniser

_SLANTS = (0.0, 0.3, -0.2)
_STEP = 0.09  # This and the other lengths are in heights of a digit.
_WIDEST_DIGIT = 1.35
_WIDEST_RUN = 10
_COARSE_HEIGHT = 36  # Cuts are tried on a copy with about this many pixels to a digit.
_MOST_PIXELS = 8000
_MOST_DOUBTFUL = 5
_WORST_PIECE = 0.5  # A letter or a scribble is better left as one unknown than cut into doubtful digits.
_CUT_COST = 0.7
_COST_OF_A_ONE = 1.8  # Any stroke cut from a letter looks like a 1.
_COST_PER_STROKE = 0.35


def doubts(blots: list[Blot], recogniser: AnyRecogniser, height: float) -> list[float]:
    """Return the cost of calling each blot one digit: the recogniser's surprise, and more for an odd size."""
    return _judged(blots, recogniser, height)[0]


def _judged(blots: list[Blot], recogniser: AnyRecogniser, height: float) -> tuple[list[float], list[str]]:
    if not blots:
        return [], []
    judgement = recogniser.judge([blot.ink() for blot in blots])
    surprise = -np.log(judgement.confidence + 0.01)
    heights, widths = np.array([(blot.height, blot.width) for blot in blots]).T / height
    odd = 8 * np.maximum(0.65 - heights, 0) + 4 * np.maximum(widths - 1.2, 0) + 3 * np.maximum(heights - 1.5, 0)
    return list(surprise + odd), [recogniser.symbols[best] for best in judgement.best]


def parted(blots: list[Blot], recogniser: AnyRecogniser, height: float) -> list[Blot]:
    """Return a line's blots, with those that hold several digits cut up."""
    least = 0.6 if len(blots) > 1 else 0.9  # A narrow mark on its own is likelier a letter than two digits.
    sized = [blot for blot in blots if least < blot.width / height < _WIDEST_RUN and 0.6 < blot.height / height < 2.5]
    costs = zip(sized, doubts(sized, recogniser, height), strict=True)
    doubtful = {blot: doubt for blot, doubt in costs if doubt > _CUT_COST}
    if len(doubtful) > max(_MOST_DOUBTFUL, 0.6 * len(sized)):  # Words or noise, which no cutting would mend.
        return blots
    pieces = {blot: _pieces(blot, doubt, recogniser, height) for blot, doubt in doubtful.items()}
    return [piece for blot in blots for piece in pieces.get(blot, [blot])]


def _pieces(blot: Blot, doubt: float, recogniser: AnyRecogniser, height: float) -> list[Blot]:
    """Return the digits that ``blot`` is made of, or itself if no cuts read better than its own ``doubt``."""
    factor = max(min(int(height / _COARSE_HEIGHT), int(blot.pen / 2)), 1)
    coarse = blot.shrunk(factor)
    if not len(coarse) or len(coarse) > _MOST_PIXELS:
        return [blot]
    (cost, cuts), slant = min((_cheapest(coarse, slant, recogniser, height / factor), slant) for slant in _SLANTS)
    if cost >= doubt:
        return [blot]
    owners = np.digitize(_across(blot, slant) / factor - _across(coarse, slant).min(), cuts[:-1])
    return [blot.part(owners == owner).without_slivers() for owner in np.unique(owners)]


def _across(blot: Blot, slant: float) -> NDArray[np.float64]:
    return blot.along + slant * blot.down


def _cheapest(blot: Blot, slant: float, recogniser: AnyRecogniser, height: float) -> tuple[float, list[int]]:
    """Return the cost of the best cuts at one slant and where each piece ends, by dynamic programming."""
    across = (_across(blot, slant) - _across(blot, slant).min()).astype(np.intp)
    crossed = np.convolve(np.bincount(across), [0.25, 0.5, 0.25])[1:-1] / blot.pen
    step, margin = max(round(_STEP * height), 1), max(round(0.12 * height), 1)
    thinnest = [at + int(crossed[at : at + step].argmin()) for at in range(margin, len(crossed) - margin, step)]
    cuts = [0, *(at for at in thinnest if crossed[at] < 4), len(crossed)]
    spans = {
        (start, end): blot.part(inside)
        for start in cuts
        for end in cuts
        if (0.4 if start and end < cuts[-1] else 0.1) * height < end - start < _WIDEST_DIGIT * height
        and end - start < cuts[-1]
        and (inside := (across >= start) & (across < end)).any()
    }
    spans = {span: piece.without_slivers() for span, piece in spans.items()}
    spans = {span: piece for span, piece in spans.items() if piece.height > 0.6 * height}
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
    judged = _judged([*spans.values()], recogniser, height)
    for (start, end), doubt, symbol in zip(spans, *judged, strict=True):
        if start in best and doubt < _WORST_PIECE:
            cut = _CUT_COST + _COST_PER_STROKE * crossed[start] if start else 0
            cost = best[start][0] + cut + doubt + _COST_OF_A_ONE * (symbol == "1")
            if end not in best or cost < best[end][0]:
                best[end] = cost, [*best[start][1], end]
    return best.get(cuts[-1], (np.inf, []))
