"""Reading a page: from grey levels to blots, lines, numbers and text."""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import median

from noron.digits.blots import Blot, Box
from noron.digits.clutter import clear_digits, is_telling, is_texture, with_ones_trusted, without_clutter
from noron.digits.filters import shrunk
from noron.digits.images import Grey
from noron.digits.ink import close_crops, enlarged, plain_inks
from noron.digits.lines import find_lines
from noron.digits.mending import mended
from noron.digits.paper import SMALL, WORKING_PIXELS, has_light_paper
from noron.digits.readings import Digit, Reading, digits_of
from noron.digits.recogniser import AnyRecogniser
from noron.digits.signs import Numbers, Sign
from noron.digits.singles import likeliest
from noron.digits.specks import areas_of, is_grain, with_specks_doubted
from noron.digits.spelling import spell
from noron.digits.writing import find_writing

_FEW = 4
_STREAK = 5  # An unknown mark this many times as wide as high is no word.
_CERTAIN = 0.97  # The least confidence of a sure answer for suspect ink.


def read_page(grey: Grey, recogniser: AnyRecogniser) -> Reading:
    """Read every number in a picture."""
    small, factor = shrunk(grey, WORKING_PIXELS)
    crop = _read_crop(grey, recogniser) if factor == 1 else None
    if crop and (crop.text != "1" or min(grey.shape) <= SMALL):
        return crop
    light = plain_inks(small[None])[2][0] > 0.5 if min(small.shape) <= SMALL else has_light_paper(small)

    def read(light_paper: bool) -> Reading:
        blots, scale = find_writing(grey, small, factor, recogniser, light_paper=light_paper)
        return read_blots(blots, recogniser, lambda box: enlarged(box, scale, grey))

    reading = read(light)
    if crop:  # A tall 1 may be only a shadow or a margin beside the writing.
        return reading if _telling(reading) else crop
    if _telling(reading) or min(small.shape) <= SMALL:
        return reading
    # A small sheet on a dark table can pass for light ink, and a slate in a light room for dark.
    other = read(not light)
    enough = max(len(other.digits) / 2, 0 if reading.digits and not light else 1)
    return other if _telling(other) > enough else reading


def _read_crop(grey: Grey, recogniser: AnyRecogniser) -> Reading | None:
    """Read a picture as one digit that fills it, if it seems to be one."""
    if not (ways := close_crops(grey)):
        return None
    judgement, (at,) = likeliest([ways], recogniser)
    digit = digits_of(judgement, [way.box for way in ways], recogniser)[at]
    if digit.sure or max(grey.shape) <= SMALL / 2 or (digit.confidence > 0.5 and len(grey) <= SMALL):
        return Reading(str(digit), lambda: [digit], lambda: [ways[at].ink], recogniser)
    return None


def _telling(reading: Reading) -> int:
    return sum(digit.sure and digit.digit != 1 for digit in reading.digits)


def read_blots(
    blots: list[Blot], recogniser: AnyRecogniser, placed: Callable[[Box], Box], *, pen_lifts: bool = False
) -> Reading:
    """Read a page's ink. ``placed`` turns a blot's box into the caller's units.

    ``pen_lifts`` says that the blots are whole strokes, so a mark is neither a speck nor merged with a digit.
    """
    clear = clear_digits(blots, recogniser)
    if is_texture(blots, clear):
        blots = []
    tallest = 1.4 * max(blot.height for blot in clear) if len(clear) >= _FEW else math.inf
    blots = mended(without_clutter(with_ones_trusted(blots, clear), clear), recogniser, tallest)
    lines = [spell(line, recogniser, pen_lifts=pen_lifts) for line in find_lines(blots, clear)]
    lines = lines if pen_lifts else with_specks_doubted(lines, blots)
    written = [sign.blot for line in lines for number in line for sign in number if not sign.mark]
    inks = {blot: blot.ink() for blot in written}
    found = digits_of(recogniser.judge([*inks.values()]), [placed(blot.box) for blot in written], recogniser)
    digits = dict(zip(written, found, strict=True))
    lines = _without_surroundings(lines, digits)
    signs = [(sign, number) for line in lines for number in line for sign in number if not sign.mark]
    areas = areas_of(blots)
    for sign, number in signs:
        digit = digits[sign.blot]
        streak = digit.digit == 1 and _may_be_a_streak(sign.blot, number, clear, int(areas.sum()))
        if streak or is_grain(sign.blot, areas, len(signs)) or not _is_credible(sign, digit, proven=bool(clear)):
            digits[sign.blot] = replace(digit, sure=False)
    text = "\n".join(
        " ".join("".join(sign.mark or str(digits[sign.blot]) for sign in number) for number in line) for line in lines
    )
    kept = [sign.blot for sign, _ in signs]
    return Reading(text, lambda: [digits[blot] for blot in kept], lambda: [inks[blot] for blot in kept], recogniser)


def _is_credible(sign: Sign, digit: Digit, *, proven: bool) -> bool:
    """Ask more of ink that may hold some of a neighbour, or be scenery on a page not ``proven`` to have writing."""
    blot = sign.blot
    suspect = sign.cut or blot.width > 1.1 * blot.height or (blot.stray and not proven)
    return digit.confidence >= _CERTAIN or not suspect


def _may_be_a_streak(one: Blot, number: list[Sign], clear: list[Blot], ink: int) -> bool:
    """Any edge, shadow or long comma reads as a 1, so a 1 must match the ``clear`` digits, or else stand out."""
    if not clear:
        return one.width > 0.8 * one.height or sum(len(sign.blot) for sign in number) < 0.05 * ink
    height = median(sign.blot.height for sign in number if not sign.mark)
    return one.height < 0.55 * height or one.pen > 2.2 * max(digit.pen for digit in clear)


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
