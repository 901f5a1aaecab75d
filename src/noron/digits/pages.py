"""Reading a page: from grey levels to blots, lines, numbers and text."""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import median

from noron.digits.blots import Blot, Box, find_blots
from noron.digits.clutter import clear_digits, is_telling, is_texture, without_clutter
from noron.digits.filters import shrunk
from noron.digits.images import Grey
from noron.digits.ink import close_crops, enlarged, plain_inks
from noron.digits.lines import find_lines
from noron.digits.mending import mended
from noron.digits.paper import SMALL, WORKING_PIXELS, even_out, has_light_paper
from noron.digits.readings import Digit, Reading, digits_of
from noron.digits.recogniser import AnyRecogniser
from noron.digits.signs import Sign
from noron.digits.singles import likeliest
from noron.digits.spelling import spell

Numbers = list[list[Sign]]

_FEW = 4
_STREAK = 5  # An unknown mark this many times as wide as high is no word.
_CERTAIN = 0.97  # The least confidence of a sure answer for suspect ink.


def read_page(grey: Grey, recogniser: AnyRecogniser) -> Reading:
    """Read every number in a picture."""
    small, factor = shrunk(grey, WORKING_PIXELS)
    if factor == 1 and (ways := close_crops(grey)):
        judgement, (at,) = likeliest([ways], recogniser)
        digit = digits_of(judgement, [way.box for way in ways], recogniser)[at]
        if digit.sure or max(grey.shape) <= SMALL / 2 or (digit.confidence > 0.5 and len(grey) <= SMALL):
            return Reading(str(digit), lambda: [digit], lambda: [ways[at].ink], recogniser)
    light = plain_inks(small[None])[2][0] > 0.5 if min(small.shape) <= SMALL else has_light_paper(small)

    def read(light_paper: bool) -> Reading:
        blots = find_blots(even_out(small, light_paper=light_paper))
        return read_blots(blots, recogniser, lambda box: enlarged(box, factor, grey))

    reading = read(light)
    if _telling(reading) or min(small.shape) <= SMALL:
        return reading
    # A small sheet on a dark table can pass for light ink, and a slate in a light room for dark.
    other = read(not light)
    enough = max(len(other.digits) / 2, 0 if reading.digits and not light else 1)
    return other if _telling(other) > enough else reading


def _telling(reading: Reading) -> int:
    return sum(digit.sure and digit.digit != 1 for digit in reading.digits)


def read_blots(blots: list[Blot], recogniser: AnyRecogniser, placed: Callable[[Box], Box]) -> Reading:
    """Read a page's ink. ``placed`` turns a blot's box into the caller's units."""
    clear = clear_digits(blots, recogniser)
    if is_texture(blots, clear):
        blots = []
    tallest = 1.4 * max(blot.height for blot in clear) if len(clear) >= _FEW else math.inf
    blots = mended(without_clutter(blots, clear), recogniser, tallest)
    lines = [spell(line, recogniser) for line in find_lines(blots)]
    written = [sign.blot for line in lines for number in line for sign in number if not sign.mark]
    inks = {blot: blot.ink() for blot in written}
    found = digits_of(recogniser.judge([*inks.values()]), [placed(blot.box) for blot in written], recogniser)
    digits = dict(zip(written, found, strict=True))
    lines = _without_surroundings(lines, digits)
    for sign in (sign for line in lines for number in line for sign in number if not sign.mark):
        if not _is_credible(sign, digits[sign.blot], proven=bool(clear)):
            digits[sign.blot] = replace(digits[sign.blot], sure=False)
    text = "\n".join(
        " ".join("".join(sign.mark or str(digits[sign.blot]) for sign in number) for number in line) for line in lines
    )
    kept = [sign.blot for line in lines for number in line for sign in number if not sign.mark]
    return Reading(text, lambda: [digits[blot] for blot in kept], lambda: [inks[blot] for blot in kept], recogniser)


def _is_credible(sign: Sign, digit: Digit, *, proven: bool) -> bool:
    """Ask more of ink that may hold some of a neighbour, or be scenery on a page not ``proven`` to have writing."""
    blot = sign.blot
    if not proven and digit.digit == 1 and blot.width > 0.8 * blot.height:  # A shadow's edge.
        return False
    suspect = sign.cut or blot.width > 1.1 * blot.height or (blot.stray and not proven)
    return digit.confidence >= _CERTAIN or not suspect


def _without_surroundings(lines: list[Numbers], digits: dict[Blot, Digit]) -> list[Numbers]:
    """Drop the numbers that are only the table, the sheet's edge or what is left of a rule."""
    inner = [blot for blot in digits if not blot.stray]
    shaped = {blot for blot, digit in digits.items() if digit.sure and is_telling(blot, digit.digit)}
    pens = [blot.pen for blot in inner if blot in shaped]
    pen = median(pens) if pens else 0

    def is_writing(number: list[Sign]) -> bool:
        blots = [sign.blot for sign in number if not sign.mark]
        known = len(shaped.intersection(blots))
        if all(blot.stray for blot in blots):
            return known >= max(len(blots) / 2, 1 + bool(inner))
        return known > 0 or any(blot.pen > 0.5 * pen and blot.width < _STREAK * blot.height for blot in blots)

    return [kept for line in lines if (kept := list(filter(is_writing, line)))]
