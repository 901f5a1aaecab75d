"""The ink of a picture that holds one symbol: 0 for paper and 1 for ink, whichever of the two is darker."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from noron.digits.blots import TOUCHING, Blot, Box, Ink, find_blots, huddles, trust
from noron.digits.filters import shrunk
from noron.digits.images import Grey
from noron.digits.paper import SMALL, WORKING_PIXELS, even_out, has_light_paper, unruled

Flags = NDArray[np.bool_]

EITHER_PAPER = 0.2  # A crop whose lightness is this near to a half may be mostly ink.
_LARGEST_CROP = 400


class Possible(NamedTuple):
    """One way to see a picture. To be chosen, it must beat the others' confidence by its ``handicap``."""

    ink: Ink
    box: Box
    handicap: float = 0.0


def single_ink(grey: Grey) -> Ink:
    """Return the ink of a picture of one symbol."""
    return possible_inks(grey)[0].ink


def possible_inks(grey: Grey) -> list[Possible]:
    """Return the ways to see a picture of one symbol, the likeliest first."""
    return close_crops(grey, any_layout=min(grey.shape) <= SMALL) or [_on_a_page(grey)]


def close_crops(grey: Grey, *, any_layout: bool = False) -> list[Possible]:
    """Return the ways in which a picture is one symbol that fills it, which leaves too little paper for a page."""
    small, factor = shrunk(grey, _LARGEST_CROP**2)
    (plain,), (clean,), (lightness,) = plain_inks(small[None])
    if not (clean or any_layout or max(grey.shape) <= _LARGEST_CROP):
        return []
    lean = abs(float(lightness) - 0.5)
    sides = [(plain, 0.0), (1 - plain, lean)][: 1 + (lean < EITHER_PAPER)]
    inks = [(side if clean else _levelled(side), handicap) for side, handicap in sides]
    if not clean:  # Blur also leaves little bare paper, and is best left as it is.
        inks += sides
    least = 0.5 if clean or min(grey.shape) <= SMALL else 0.8
    return [
        Possible(ink, enlarged(boxes_of(ink[None])[0].tolist(), factor, grey), handicap)
        for ink, handicap in inks
        if any_layout or _fills_frame(ink, least)
    ]


def _levelled(ink: Ink) -> Ink:
    """Take away the plane that best fits the paper, and the grain that is not beside a stroke."""
    plane = np.column_stack([np.ones(ink.size), *np.indices(ink.shape).reshape(2, -1)])
    rest = ink.ravel().astype(np.float64)
    for _ in range(2):
        bare = rest <= np.median(rest)
        rest -= plane @ np.linalg.lstsq(plane[bare], rest[bare])[0]
    level = np.maximum(rest / max(rest.max(), 1e-6), 0).reshape(ink.shape).astype(np.float32)
    levelled: Ink = level * ndimage.binary_dilation(level > 0.35, TOUCHING, 1 + min(ink.shape) // 24)
    return levelled


def _on_a_page(grey: Grey) -> Possible:
    """Find the largest mark and what lies near it, which leaves out specks and the table."""
    small, factor = shrunk(grey, WORKING_PIXELS)
    blots = find_blots(unruled(even_out(small, light_paper=has_light_paper(small))))
    if not blots:
        return Possible(np.zeros((1, 1), dtype=np.float32), (0, 0, 0, 0))
    main = max(blots, key=lambda blot: trust(blot) * len(blot))
    blots = [blot for blot in blots if blot is main or not blot.stray]
    groups = huddles(blots, 0.3 * max(main.width, main.height))
    symbol = Blot.joining(next(group for group in groups if main in group))
    box = enlarged(symbol.box, factor, grey)
    if factor == 1 or (size := max(symbol.width, symbol.height)) >= SMALL / 2:
        return Possible(symbol.ink(), box)
    # Shrinking left it too few pixels, so look again at only the paper round it.
    left, top, right, bottom = np.maximum(box + round(2 * size * factor) * np.array([-1, -1, 1, 1]), 0).tolist()
    ink, (x, y, x_end, y_end), _ = _on_a_page(grey[top:bottom, left:right])
    return Possible(ink, (left + x, top + y, left + x_end, top + y_end))


def plain_inks(greys: Grey) -> tuple[Ink, Flags, NDArray[np.float32]]:
    """Stretch a stack of pictures so that paper is 0 and the strongest ink is 1.

    Also return whether that was enough, as it is where the paper is even, and how light each picture is,
    from 0 to 1. Lightness counts the rim for half, and the paper is taken to be light above 0.5.
    """
    flat = greys.reshape(len(greys), -1)
    low, high = flat.min(axis=1), flat.max(axis=1)
    span = np.maximum(high - low, 1)
    rim = np.concatenate([greys[:, 0], greys[:, -1], greys[:, :, 0], greys[:, :, -1]], axis=1)
    level = sum(part.sum(axis=1, dtype=np.uint32) / (2 * part.shape[1]) for part in (flat, rim))
    lightness = ((level - low) / span).astype(np.float32)
    light = lightness > 0.5
    levels = flat ^ (light * np.uint8(255))[:, None]
    levels -= np.where(light, ~high, low)[:, None]
    bare = (levels <= (span // 50)[:, None]).view(np.uint8).sum(axis=1, dtype=np.uint32)
    inks = levels.astype(np.float32)
    inks *= (np.float32(1) / span)[:, None]
    return inks.reshape(greys.shape), bare >= flat.shape[1] / 4, lightness


def _fills_frame(ink: Ink, least: float) -> bool:
    """Say whether one stroke spans at least that share of the picture's height, and no other is half as tall."""
    if max(ink.shape) > 1.7 * ink.shape[0]:
        return False
    inked = ink > 0.3
    labels, count = ndimage.label(inked, TOUCHING)
    if not 0 < count < 10:
        return False
    *others, main = sorted(ndimage.find_objects(labels), key=lambda sides: sides[0].stop - sides[0].start)
    height = main[0].stop - main[0].start
    if inked[[0, -1]].mean() + inked[:, [0, -1]].mean() > 1.8:  # A table all round a sheet.
        return False
    return height >= least * len(inked) and all(rows.stop - rows.start < height / 2 for rows, _ in others)


def boxes_of(inks: Ink) -> NDArray[np.intp]:
    """Return the left, top, right and bottom of the ink in each of a stack."""
    inked = inks > 0.25
    columns, rows = inked.max(axis=1), inked.max(axis=2)
    starts = [side.argmax(axis=1) for side in (columns, rows)]
    ends = [side.shape[1] - side[:, ::-1].argmax(axis=1) for side in (columns, rows)]
    return np.column_stack([*starts, *ends])


def enlarged(box: Box, factor: int, grey: Grey) -> Box:
    """Return a box on a shrunken picture as a box on the original."""
    left, top, right, bottom = (side * factor for side in box)
    return left, top, min(right, grey.shape[1]), min(bottom, grey.shape[0])
