"""Setting aside ink that is no writing: frames, circles, underlines, the paper's edges and the desk."""

from dataclasses import replace
from itertools import compress

import numpy as np

from noron.digits.recognise import AnyRecogniser
from noron.digits.segment.components import MIN_DIGIT_HEIGHT, Component, in_rows, weighted_median

# Counts of components.
_SAMPLE_SIZE = 150  # Only the largest are shown to the recogniser.
_MIN_TEXTURE_COUNT = 400
_TEXTURE_COVER = 0.1  # The share of the page that a texture inks.

# Strays that may be digits.
_MAX_LOG_RATIO = 0.35  # Between two sizes in one person's writing.
_HAIRLINE = 3  # Pixels. Scraps of squared paper are thinner, and look like sevens and fours.
_MIN_SLENDERNESS = 3  # Height over stroke width.
_TALLEST_ONE = 1.1  # This and the lengths below are in digit heights.

# Clutter.
_TOWERING, _DWARFING = 3, 8  # Beside something dwarfing, a lone digit is itself the speck.
_UNDERLINE_WIDTH, _UNDERLINE_ASPECT, _UNDERLINE_HEIGHT = 1.3, 6, 0.5
_SYMBOL_SIZE = 0.5  # A taught sign may be this small beside the digits.
_SECTORS, _ENCIRCLING_SECTORS = 16, 14


def is_distinctive(component: Component, symbol: object) -> bool:
    """Say whether a sure answer proves writing. Any edge or crack looks like a 1, and any stain like something."""
    return str(symbol) != "1" and component.height > max(_MIN_SLENDERNESS * component.stroke_width, MIN_DIGIT_HEIGHT)


def confident_digits(components: list[Component], recogniser: AnyRecogniser) -> list[Component]:
    """Return those of the larger components that the recogniser is sure of as they stand, other than 1s."""
    return _confident([c for c in components if not c.stray], recogniser)


def confirm_strays(components: list[Component], recogniser: AnyRecogniser) -> list[Component]:
    """Clear ``stray`` on each sure digit that is sized like two others, as where a shadow's edge crosses them."""
    sizeable = [c for c in components if c.height > 3 * MIN_DIGIT_HEIGHT and c.stroke_width > _HAIRLINE]
    if not (strays := _confident([c for c in sizeable if c.stray], recogniser)):
        return components
    sizes = np.log([(digit.height, digit.stroke_width) for digit in strays + confident_digits(sizeable, recogniser)])
    company = (abs(sizes[: len(strays), None] - sizes) < _MAX_LOG_RATIO).all(axis=2).sum(axis=1) - 1
    trusted = set(compress(strays, company >= 2))
    return [replace(c, stray=False) if c in trusted else c for c in components]


def confirm_stray_ones(components: list[Component], digits: list[Component]) -> list[Component]:
    """Clear ``stray`` on upright strokes sized like the confident ``digits``: a fine 1 looks like a rule."""
    if len(digits) < 2:
        return components
    usual = np.median([(digit.height, digit.stroke_width) for digit in digits], axis=0)
    tallest = max(digit.height for digit in digits)

    def is_one(component: Component) -> bool:
        alike = (abs(np.log((component.height, component.stroke_width) / usual)) < _MAX_LOG_RATIO).all()
        return bool(alike) and 2 * component.width < component.height < _TALLEST_ONE * tallest

    return [replace(c, stray=False) if c.stray and is_one(c) else c for c in components]


def _confident(components: list[Component], recogniser: AnyRecogniser) -> list[Component]:
    sample = sorted(components, key=len)[-_SAMPLE_SIZE:]
    if not sample:
        return []
    judgement = recogniser.judge([c.ink() for c in sample])
    answers = zip(sample, judgement.best, judgement.sure, strict=True)
    return [c for c, best, sure in answers if sure and is_distinctive(c, recogniser.symbols[best])]


def is_texture(components: list[Component], digits: list[Component]) -> bool:
    """Say whether many components are noise: in no rows, with no confident digit, or few on a covered page."""
    if len(components) < _MIN_TEXTURE_COUNT:
        return False
    page = Component.union(components)
    unread = not digits or (len(page) > _TEXTURE_COVER * page.width * page.height and len(digits) < _SAMPLE_SIZE / 4)
    return unread and not in_rows(components)


def remove_clutter(components: list[Component], digits: list[Component]) -> list[Component]:
    """Drop what surrounds one of the confident ``digits``, what towers over them, and underlines."""
    if not digits:
        return components
    boxes = np.array([digit.box for digit in digits])
    heights = boxes[:, 3] - boxes[:, 1]

    def surrounds(component: Component) -> bool:
        inside = (boxes[:, :2] > component.box[:2]).all(axis=1) & (boxes[:, 2:] < component.box[2:]).all(axis=1)
        return any(
            _encircles(component, digits[at]) for at in np.flatnonzero(inside & (heights > component.height / 5))
        )

    frames = {c for c in components if c.height > heights.min() and surrounds(c)}
    own = [digit.height / (_SYMBOL_SIZE if digit.symbol else 1) for digit in digits if digit not in frames]
    height, tallest = weighted_median(own, own), max(own)

    def is_clutter(component: Component) -> bool:
        tall, wide = component.height, component.width
        towers = tall > _TOWERING * tallest and (len(own) > 1 or tall < _DWARFING * tallest)
        flat = wide > _UNDERLINE_ASPECT * tall and tall < _UNDERLINE_HEIGHT * height
        return component in frames or towers or (flat and wide > _UNDERLINE_WIDTH * height)

    return [c for c in components if not is_clutter(c)]


def _encircles(frame: Component, digit: Component) -> bool:
    """Say whether the frame's ink lies in nearly every direction from the digit."""
    directions = np.angle(frame.x + 1j * frame.y - complex(*digit.centre))
    return bool(np.count_nonzero(np.histogram(directions, _SECTORS, (-np.pi, np.pi))[0]) >= _ENCIRCLING_SECTORS)
