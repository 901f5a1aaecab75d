"""Finding a page's components at a scale that suits the writing: on a shrunken copy, or else in tiles."""

import math

from noron.digits.preprocess.background import FlatPage, flat_field, remove_rules
from noron.digits.preprocess.images import Grey
from noron.digits.preprocess.morphology import block_mean
from noron.digits.preprocess.shadows import remove_shadows
from noron.digits.preprocess.tiles import flat_field_in_tiles
from noron.digits.recognise import AnyRecogniser
from noron.digits.segment.clutter import confident_digits, confirm_strays
from noron.digits.segment.components import (
    Component,
    faintest_ink,
    find_components,
    in_rows,
    vote_weight,
    weighted_median,
)
from noron.digits.segment.symbols import find_symbols
from noron.errors import NoronError

# Scale.
_MIN_LEGIBLE_HEIGHT = 9  # In pixels.
_MAX_PAGE_SIDE = 48  # In digit heights. A larger page is corrected in tiles.
_MAX_SAFE_FACTOR = 3  # Shrinking by more can wipe out legible writing without a trace.

# Multiples of the least height that is read without tiles.
_MAX_TILED_HEIGHT = 1.5
_MAX_VOTE = 4

# Removing shadows has harmed the writing if less of the digits' height is left, or far more components.
_MIN_HEIGHT_LEFT, _MAX_GROWTH, _SPARE_COMPONENTS = 0.8, 3, 10


def find_writing(
    grey: Grey, small: Grey, factor: int, recogniser: AnyRecogniser, *, light_paper: bool
) -> tuple[list[Component], int]:
    """Return the components, and by how much they are shrunk. Most are found on ``small``, shrunk by ``factor``."""
    ruled = flat_field(small, light_paper=light_paper)
    page = remove_rules(ruled)
    components = find_symbols(_components_without_shadows(page, recogniser), recogniser)
    least = max(max(small.shape) / _MAX_PAGE_SIDE, _MIN_LEGIBLE_HEIGHT)
    # Rules that are as dark as the ink, or leave no digit, may have been rows of small digits.
    suspect = page.rules and (page.rules >= page.contrast.max() or not confident_digits(components, recogniser))
    views = components, find_symbols(find_components(ruled), recogniser) if suspect else []
    heights = [height for marks in views if (height := _usual_height(marks, least)) < least]
    if not heights and factor > _MAX_SAFE_FACTOR and not confident_digits(components, recogniser):
        finer = block_mean(grey, _MAX_SAFE_FACTOR)
        return find_writing(grey, finer, _MAX_SAFE_FACTOR, recogniser, light_paper=light_paper)
    if not heights:
        return components, factor

    inked = ruled.contrast > faintest_ink(ruled)
    page, scale = flat_field_in_tiles(grey, inked, max(heights) * factor, light_paper=light_paper)
    closer = find_symbols(confirm_strays(find_components(page), recogniser), recogniser)
    large = factor * sum(digit.height for digit in confident_digits(components, recogniser) if digit.height >= least)
    found = scale * sum(digit.height for digit in confident_digits(closer, recogniser))
    if found < large or not (found or in_rows(closer) or sum(c.stray for c in closer) < len(closer) / 2):
        return components, factor  # The small marks were only dirt.
    height = scale * _usual_height(closer, least)
    if height < _MIN_LEGIBLE_HEIGHT and not large and in_rows(closer):
        raise NoronError("digits.too-small", least=_MIN_LEGIBLE_HEIGHT)
    suits = (_MIN_LEGIBLE_HEIGHT if large else 0) <= height < _MAX_TILED_HEIGHT * least * factor
    return (closer, scale) if suits else (components, factor)


def _usual_height(components: list[Component], least: float) -> float:
    """Return the height of the usual mark. A printed table is one mark, and must not outvote the digits in it."""
    if all(c.stray for c in components):
        return math.inf
    return weighted_median([c.height for c in components], [min(vote_weight(c), _MAX_VOTE * least) for c in components])


def _components_without_shadows(page: FlatPage, recogniser: AnyRecogniser) -> list[Component]:
    """Return the components. Wide pale patches are shadows, unless digits go with them: a felt pen is pale too."""
    components = confirm_strays(find_components(page), recogniser)
    if (lit := remove_shadows(page)) is None:
        return components
    others = confirm_strays(find_components(lit), recogniser)
    confident = [confident_digits(found, recogniser) for found in (components, others)]
    before, after = map(len, confident)
    tall, still_tall = (sum(digit.height for digit in digits) for digits in confident)
    if still_tall < _MIN_HEIGHT_LEFT * tall or len(others) > _MAX_GROWTH * len(components) + _SPARE_COMPONENTS:
        return components
    ink, left = (sum(len(c) for c in found if not c.stray) for found in (components, others))
    uncovered = not ink and left > page.contrast.size / 100  # A large 1 is never a confident digit.
    return others if after > before or (after == before > 0 and left < ink) or uncovered else components
