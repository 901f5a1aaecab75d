"""Finding a page's ink, at a resolution that suits the writing."""

import math

from noron.digits.blots import Blot, faintest_ink, find_blots, in_rows, trust, typical
from noron.digits.closeups import close_up
from noron.digits.clutter import clear_digits, vouched
from noron.digits.filters import reduced
from noron.digits.images import Grey
from noron.digits.paper import Sheet, even_out, unruled
from noron.digits.recogniser import AnyRecogniser
from noron.digits.shadows import unshaded
from noron.errors import NoronError

_LEGIBLE = 9  # The least height of writing, in pixels.
_WIDEST_PAGE = 48  # In heights of a digit. Smaller writing needs a close-up.
_COARSEST = 3  # Shrinking by more can wipe out legible writing without a trace.


def find_writing(
    grey: Grey, small: Grey, factor: int, recogniser: AnyRecogniser, *, light_paper: bool
) -> tuple[list[Blot], int]:
    """Return a picture's blots, and by how much they are shrunk. Most are found on the copy shrunk by ``factor``."""
    ruled = even_out(small, light_paper=light_paper)
    sheet = unruled(ruled)
    blots = _blots_on(sheet, recogniser)
    least = max(max(small.shape) / _WIDEST_PAGE, _LEGIBLE)
    # Rules that are as dark as the ink, or leave no digit, may have been rows of small digits.
    suspect = sheet.rules and (sheet.rules >= sheet.contrast.max() or not clear_digits(blots, recogniser))
    views = blots, find_blots(ruled) if suspect else []
    heights = [height for marks in views if (height := _usual_height(marks, least)) < least]
    if not heights and factor > _COARSEST and not clear_digits(blots, recogniser):
        return find_writing(grey, reduced(grey, _COARSEST), _COARSEST, recogniser, light_paper=light_paper)
    if not heights:
        return blots, factor

    sheet, scale = close_up(grey, ruled.contrast > faintest_ink(ruled), max(heights) * factor, light_paper=light_paper)
    closer = vouched(find_blots(sheet), recogniser)
    large = factor * sum(digit.height for digit in clear_digits(blots, recogniser) if digit.height >= least)
    found = scale * sum(digit.height for digit in clear_digits(closer, recogniser))
    if found < large or not (found or in_rows(closer) or sum(blot.stray for blot in closer) < len(closer) / 2):
        return blots, factor  # The small marks were only dirt.
    height = scale * _usual_height(closer, least)
    if height < _LEGIBLE and not large and in_rows(closer):
        raise NoronError(
            f"The writing is less than {_LEGIBLE} pixels high, which is too small to read. "
            "Photograph it from closer, or scan it at a higher resolution."
        )
    suits = (_LEGIBLE if large else 0) <= height < 1.5 * least * factor
    return (closer, scale) if suits else (blots, factor)


def _usual_height(blots: list[Blot], least: float) -> float:
    """Return the height of the usual mark. A printed table is one mark, and must not outvote the digits in it."""
    if all(blot.stray for blot in blots):
        return math.inf
    return typical([blot.height for blot in blots], [min(trust(blot), 4 * least) for blot in blots])


def _blots_on(sheet: Sheet, recogniser: AnyRecogniser) -> list[Blot]:
    """Return a sheet's blots. Wide pale patches are shadows, unless digits go with them: a felt pen is pale too."""
    blots = vouched(find_blots(sheet), recogniser)
    if (lit := unshaded(sheet)) is None:
        return blots
    others = vouched(find_blots(lit), recogniser)
    clear = [clear_digits(found, recogniser) for found in (blots, others)]
    before, after = map(len, clear)
    tall, still_tall = (sum(digit.height for digit in digits) for digits in clear)
    if still_tall < 0.8 * tall or len(others) > 3 * len(blots) + 10:  # Only scraps or grains of the strokes are left.
        return blots
    ink, left = (sum(len(blot) for blot in found if not blot.stray) for found in (blots, others))
    uncovered = not ink and left > sheet.contrast.size / 100  # A large 1 is never a clear digit.
    return others if after > before or (after == before > 0 and left < ink) or uncovered else blots
