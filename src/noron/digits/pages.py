"""Reading a page: from grey levels to connected components, lines, numbers and text."""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import median

from noron.digits.forms.lettering import doubted_among
from noron.digits.preprocess.background import CROP_SIDE, WORKING_PIXELS, has_light_paper
from noron.digits.preprocess.images import Grey
from noron.digits.preprocess.morphology import downsampled
from noron.digits.readings import Digit, DigitReading, digits_of
from noron.digits.recognise import AnyRecogniser
from noron.digits.recognise.judgement import UNSURE, is_digit
from noron.digits.segment.clutter import (
    confident_digits,
    confirm_stray_ones,
    is_distinctive,
    is_texture,
    remove_clutter,
)
from noron.digits.segment.components import Box, Component
from noron.digits.segment.crops import close_crops, enlarged, stretch_contrast
from noron.digits.segment.decoding import decode_line
from noron.digits.segment.glyphs import Glyph, LineGlyphs
from noron.digits.segment.lines import find_lines
from noron.digits.segment.merging import merge_broken_digits
from noron.digits.segment.scale import find_writing
from noron.digits.segment.specks import areas_of, doubt_specks, is_speck
from noron.digits.singles import likeliest

# Merging broken digits.
_MIN_DIGITS_FOR_HEIGHT = 4
_MAX_MERGED_HEIGHT = 1.4  # Times the tallest confident digit.

# Confidence.
_SUSPECT_CONFIDENCE = 0.97  # The least for a sure answer on suspect ink.
_CUT_CONFIDENCE, _TANGLED_CONFIDENCE = 0.99, 0.9995  # Of the many cuts that are tried, some read well by chance.
_CROP_CONFIDENCE = 0.5  # The least for taking a small picture to be one digit.

# Width over height, above which ink is suspect.
_DIGIT_ASPECT = 1.1
_ONE_ASPECT = 0.8
_WORD_ASPECT = 5

# Beside the page's other writing.
_MIN_INK_SHARE = 0.05  # Of a number made of 1s.
_MIN_ONE_HEIGHT, _MAX_ONE_THICKNESS = 0.55, 2.2
_MIN_THICKNESS = 0.5


def read_page(grey: Grey, recogniser: AnyRecogniser) -> DigitReading:
    """Read every number in a picture."""
    small, factor = downsampled(grey, WORKING_PIXELS)
    crop = _read_crop(grey, recogniser) if factor == 1 else None
    if crop and (crop.text != "1" or min(grey.shape) <= CROP_SIDE):
        return crop
    light = stretch_contrast(small[None])[2][0] > 0.5 if min(small.shape) <= CROP_SIDE else has_light_paper(small)

    def read(light_paper: bool) -> DigitReading:
        components, scale = find_writing(grey, small, factor, recogniser, light_paper=light_paper)
        return read_components(components, recogniser, lambda box: enlarged(box, scale, grey))

    reading = read(light)
    if crop:  # A tall 1 may be only a shadow or a margin beside the writing.
        return reading if _distinctive_count(reading) else crop
    if _distinctive_count(reading) or min(small.shape) <= CROP_SIDE:
        return reading
    # A small sheet on a dark desk can pass for light ink, and a slate in a light room for dark.
    other = read(not light)
    enough = max(len(other.digits) / 2, 0 if reading.digits and not light else 1)
    return other if _distinctive_count(other) > enough else reading


def _read_crop(grey: Grey, recogniser: AnyRecogniser) -> DigitReading | None:
    """Read a picture as one digit that fills it, if it seems to be one."""
    if not (candidates := close_crops(grey)):
        return None
    judgement, (at,) = likeliest([candidates], recogniser)
    digit = digits_of(judgement, [candidate.box for candidate in candidates], recogniser)[at]
    lenient = max(grey.shape) <= CROP_SIDE / 2 or (digit.confidence > _CROP_CONFIDENCE and len(grey) <= CROP_SIDE)
    if digit.sure or lenient:
        return DigitReading(str(digit), lambda: [digit], lambda: [candidates[at].ink], recogniser)
    return None


def _distinctive_count(reading: DigitReading) -> int:
    """Count the sure digits other than 1, which any edge resembles."""
    return sum(digit.sure and digit.digit != 1 for digit in reading.digits)


def read_components(
    components: list[Component], recogniser: AnyRecogniser, placed: Callable[[Box], Box], *, pen_lifts: bool = False
) -> DigitReading:
    """Read a page's ink. ``placed`` turns a component's box into the caller's units.

    ``pen_lifts`` says that the components are whole strokes, so a mark is neither a speck nor merged with a digit.
    """
    confident = confident_digits(components, recogniser)
    if is_texture(components, confident):
        components = []
    tallest = (
        _MAX_MERGED_HEIGHT * max(c.height for c in confident) if len(confident) >= _MIN_DIGITS_FOR_HEIGHT else math.inf
    )
    components = remove_clutter(confirm_stray_ones(components, confident), confident)
    components = merge_broken_digits(components, recogniser, tallest)
    lines = [decode_line(line, recogniser, pen_lifts=pen_lifts) for line in find_lines(components, confident)]
    lines = lines if pen_lifts else doubt_specks(lines, components)
    written = [glyph.component for line in lines for number in line for glyph in number if not glyph.mark]
    inks = {c: c.ink() for c in written}
    found = digits_of(recogniser.judge([*inks.values()]), [placed(c.box) for c in written], recogniser)
    digits = dict(zip(written, found, strict=True))
    lines = _without_surroundings(lines, digits)
    glyphs = [(glyph, number) for line in lines for number in line for glyph in number if not glyph.mark]
    areas = areas_of(components)
    scraps = not confident and sum(digits[glyph.component].sure for glyph, _ in glyphs) < len(glyphs) / 2
    for glyph, number in glyphs:
        digit = digits[glyph.component]
        streak = digit.digit == 1 and (scraps or _may_be_a_streak(glyph.component, number, confident, int(areas.sum())))
        speck = is_speck(glyph.component, areas, len(glyphs))
        if streak or speck or not _is_credible(glyph, digit, proven=bool(confident)):
            digits[glyph.component] = replace(digit, sure=False)
    if not pen_lifts and all(map(is_digit, recogniser.symbols)):
        doubted = _doubted(lines, digits)
        digits |= {c: replace(digits[c], sure=False) for c in doubted if c in digits}
        lines = [[[_with_doubt(glyph, doubted) for glyph in number] for number in line] for line in lines]
    text = "\n".join(
        " ".join("".join(glyph.mark or str(digits[glyph.component]) for glyph in number) for number in line)
        for line in lines
    )
    kept = [glyph.component for glyph, _ in glyphs]
    return DigitReading(text, lambda: [digits[c] for c in kept], lambda: [inks[c] for c in kept], recogniser)


def _doubted(lines: list[LineGlyphs], digits: dict[Component, Digit]) -> set[Component]:
    said = {
        glyph.component: glyph.mark or str(digits[glyph.component])
        for line in lines
        for number in line
        for glyph in number
        if glyph.mark or digits[glyph.component].sure
    }
    return {*doubted_among([[[glyph.component for glyph in number] for number in line] for line in lines], said)}


def _with_doubt(glyph: Glyph, doubted: set[Component]) -> Glyph:
    return replace(glyph, mark=UNSURE) if glyph.mark and glyph.component in doubted else glyph


def _is_credible(glyph: Glyph, digit: Digit, *, proven: bool) -> bool:
    """Ask more of ink that may hold some of a neighbour, or be clutter on a page not ``proven`` to be written on."""
    component = glyph.component
    wide = component.width > _DIGIT_ASPECT * component.height
    if glyph.cut:
        return digit.confidence >= (_TANGLED_CONFIDENCE if glyph.tangled or wide else _CUT_CONFIDENCE)
    suspect = wide or (component.stray and (digit.digit == 1 or not proven))
    return digit.confidence >= _SUSPECT_CONFIDENCE or not suspect


def _may_be_a_streak(one: Component, number: list[Glyph], confident: list[Component], ink: int) -> bool:
    """Any edge, shadow or long comma reads as a 1, so a 1 must match the confident digits, or else stand out."""
    if not confident:
        area = sum(len(glyph.component) for glyph in number)
        return one.width > _ONE_ASPECT * one.height or area < _MIN_INK_SHARE * ink
    height = median(glyph.component.height for glyph in number if not glyph.mark)
    thickest = max(digit.stroke_width for digit in confident)
    return one.height < _MIN_ONE_HEIGHT * height or one.stroke_width > _MAX_ONE_THICKNESS * thickest


def _without_surroundings(lines: list[LineGlyphs], digits: dict[Component, Digit]) -> list[LineGlyphs]:
    """Drop the numbers that are only the desk, the paper's edge or what is left of a rule."""
    inner = [c for c in digits if not c.stray]
    shaped = {c for c, digit in digits.items() if digit.sure and is_distinctive(c, digit.digit)}
    stroke_widths = [c.stroke_width for c in inner if c in shaped]
    stroke_width = median(stroke_widths) if stroke_widths else 0

    def is_writing(number: list[Glyph]) -> bool:
        components = [glyph.component for glyph in number if not glyph.mark]
        known = len(shaped.intersection(components))
        if all(c.stray for c in components):
            return known >= max(len(components) / 2, 1 + bool(inner))
        thinnest = _MIN_THICKNESS * stroke_width
        return known > 0 or any(c.stroke_width > thinnest and c.width < _WORD_ASPECT * c.height for c in components)

    return [kept for line in lines if (kept := list(filter(is_writing, line)))]
