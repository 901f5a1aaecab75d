"""Setting aside ink that is no writing: frames, circles, underlines, the sheet's edges and the table."""

from dataclasses import replace
from itertools import compress

import numpy as np

from noron.digits.blots import LOWEST_DIGIT, Blot, in_rows, typical
from noron.digits.recogniser import AnyRecogniser

_SAMPLE = 150
_CROWD = 400
_ALIKE = 0.35  # The most that two sizes in one hand differ by, as a logarithm.
_HAIRLINE = 3  # Pixels. Scraps of squared paper are thinner, and look like sevens and fours.


def is_telling(blot: Blot, symbol: object) -> bool:
    """Say whether a sure answer proves writing. Any edge or crack looks like a 1, and any stain like something."""
    return str(symbol) != "1" and blot.height > max(3 * blot.pen, LOWEST_DIGIT)


def clear_digits(blots: list[Blot], recogniser: AnyRecogniser) -> list[Blot]:
    """Return those of the larger blots that are plainly digits as they stand."""
    return _plain([blot for blot in blots if not blot.stray], recogniser)


def vouched(blots: list[Blot], recogniser: AnyRecogniser) -> list[Blot]:
    """Trust the stray blots that are plainly digits like two others, as where a shadow's edge crosses the writing."""
    sizeable = [blot for blot in blots if blot.height > 3 * LOWEST_DIGIT and blot.pen > _HAIRLINE]
    if not (strays := _plain([blot for blot in sizeable if blot.stray], recogniser)):
        return blots
    sizes = np.log([(digit.height, digit.pen) for digit in strays + clear_digits(sizeable, recogniser)])
    company = (abs(sizes[: len(strays), None] - sizes) < _ALIKE).all(axis=2).sum(axis=1) - 1
    trusted = set(compress(strays, company >= 2))
    return [replace(blot, stray=False) if blot in trusted else blot for blot in blots]


def with_ones_trusted(blots: list[Blot], digits: list[Blot]) -> list[Blot]:
    """Trust the stray upright strokes with the height and pen of the clear ``digits``: a fine 1 looks like a rule."""
    if len(digits) < 2:
        return blots
    usual = np.median([(digit.height, digit.pen) for digit in digits], axis=0)
    tallest = max(digit.height for digit in digits)

    def is_one(blot: Blot) -> bool:
        alike = (abs(np.log((blot.height, blot.pen) / usual)) < _ALIKE).all()
        return bool(alike) and 2 * blot.width < blot.height < 1.1 * tallest

    return [replace(blot, stray=False) if blot.stray and is_one(blot) else blot for blot in blots]


def _plain(blots: list[Blot], recogniser: AnyRecogniser) -> list[Blot]:
    sample = sorted(blots, key=len)[-_SAMPLE:]
    if not sample:
        return []
    judgement = recogniser.judge([blot.ink() for blot in sample])
    answers = zip(sample, judgement.best, judgement.sure, strict=True)
    return [blot for blot, best, sure in answers if sure and is_telling(blot, recogniser.symbols[best])]


def is_texture(blots: list[Blot], digits: list[Blot]) -> bool:
    """Say whether a crowd of blots is noise: in no order, and none a clear digit, or few while they cover the page."""
    if len(blots) < _CROWD:
        return False
    page = Blot.joining(blots)
    unread = not digits or (len(page) > 0.1 * page.width * page.height and len(digits) < _SAMPLE / 4)
    return unread and not in_rows(blots)


def without_clutter(blots: list[Blot], digits: list[Blot]) -> list[Blot]:
    """Drop what surrounds one of the clear ``digits``, what towers over them, and long flat strokes."""
    if not digits:
        return blots
    boxes = np.array([digit.box for digit in digits])
    heights = boxes[:, 3] - boxes[:, 1]

    def surrounds(blot: Blot) -> bool:
        inside = (boxes[:, :2] > blot.box[:2]).all(axis=1) & (boxes[:, 2:] < blot.box[2:]).all(axis=1)
        return any(_encircles(blot, digits[at]) for at in np.flatnonzero(inside & (heights > blot.height / 5)))

    frames = {blot for blot in blots if blot.height > heights.min() and surrounds(blot)}
    own = [digit.height for digit in digits if digit not in frames]
    height, tallest = typical(own, own), max(own)
    return [
        blot
        for blot in blots
        if blot not in frames
        and not (blot.height > 3 * tallest and (len(own) > 1 or blot.height < 8 * tallest))
        and not (blot.width > 1.3 * height and blot.width > 6 * blot.height and blot.height < 0.5 * height)
    ]


def _encircles(frame: Blot, digit: Blot) -> bool:
    """Say whether the frame's ink lies in nearly every direction from the digit."""
    directions = np.angle(frame.x + 1j * frame.y - complex(*digit.centre))
    return bool(np.count_nonzero(np.histogram(directions, 16, (-np.pi, np.pi))[0]) >= 14)
