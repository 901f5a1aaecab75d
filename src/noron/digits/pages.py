"""Reading a page: from grey levels to blots, lines, numbers and text."""

from collections.abc import Callable
from statistics import median

from noron.digits.blots import Blot, Box, find_blots
from noron.digits.filters import shrunk
from noron.digits.images import Grey
from noron.digits.ink import close_crops, enlarged, plain_inks
from noron.digits.lines import find_lines
from noron.digits.mending import mended
from noron.digits.paper import SMALL, WORKING_PIXELS, even_out, has_light_paper
from noron.digits.readings import Digit, Reading, digits_of
from noron.digits.recogniser import AnyRecogniser
from noron.digits.singles import likeliest
from noron.digits.spelling import Sign, spell

Numbers = list[list[Sign]]


def read_page(grey: Grey, recogniser: AnyRecogniser) -> Reading:
    """Read every number in a picture."""
    small, factor = shrunk(grey, WORKING_PIXELS)
    if factor == 1 and (ways := close_crops(grey)):
        judgement, (at,) = likeliest([ways], recogniser)
        digit = digits_of(judgement, [way.box for way in ways], recogniser)[at]
        if digit.sure or (digit.confidence > 0.5 and len(grey) <= SMALL):
            return Reading(str(digit), lambda: [digit], lambda: [ways[at].ink], recogniser)
    light = plain_inks(small[None])[2][0] > 0.5 if min(small.shape) <= SMALL else has_light_paper(small)
    sheet = even_out(small, light_paper=light)
    return read_blots(find_blots(sheet), recogniser, lambda box: enlarged(box, factor, grey))


def read_blots(blots: list[Blot], recogniser: AnyRecogniser, placed: Callable[[Box], Box]) -> Reading:
    """Read a page's ink. ``placed`` turns a blot's box into the caller's units."""
    lines = [spell(line, recogniser) for line in find_lines(mended(blots, recogniser))]
    written = [sign.blot for line in lines for number in line for sign in number if not sign.mark]
    inks = {blot: blot.ink() for blot in written}
    found = digits_of(recogniser.judge([*inks.values()]), [placed(blot.box) for blot in written], recogniser)
    digits = dict(zip(written, found, strict=True))
    lines = _without_surroundings(lines, digits)
    text = "\n".join(
        " ".join("".join(sign.mark or str(digits[sign.blot]) for sign in number) for number in line) for line in lines
    )
    kept = [sign.blot for line in lines for number in line for sign in number if not sign.mark]
    return Reading(text, lambda: [digits[blot] for blot in kept], lambda: [inks[blot] for blot in kept], recogniser)


def _without_surroundings(lines: list[Numbers], digits: dict[Blot, Digit]) -> list[Numbers]:
    """Drop the numbers that are only the table, the sheet's edge or what is left of a rule."""
    inner = [blot for blot in digits if not blot.stray]
    # Any edge or crack looks like a 1, so only the other digits show what the writing is like.
    shaped = {blot for blot, digit in digits.items() if digit.sure and digit.digit != 1 and blot.pen < blot.height / 3}
    pens = [blot.pen for blot in inner if blot in shaped]
    pen = median(pens) if pens else 0

    def is_writing(number: list[Sign]) -> bool:
        blots = [sign.blot for sign in number if not sign.mark]
        known = len(shaped.intersection(blots))
        if all(blot.stray for blot in blots):
            return known >= max(len(blots) / 2, 1 + bool(inner))
        return known > 0 or max(blot.pen for blot in blots) > 0.5 * pen

    return [kept for line in lines if (kept := list(filter(is_writing, line)))]
