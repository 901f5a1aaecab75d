"""The ink of a picture that holds one symbol: 0 for paper and 1 for ink, whichever of the two is darker."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from noron.digits.blots import TOUCHING, Blot, Box, Ink, find_blots, huddles, trust
from noron.digits.filters import shrunk
from noron.digits.images import Grey
from noron.digits.paper import SMALL, WORKING_PIXELS, even_out, has_light_paper

__all__ = ["Ink", "single_ink"]

Flags = NDArray[np.bool_]


def single_ink(grey: Grey) -> Ink:
    """Return the ink of a picture of one symbol."""
    return located_ink(grey)[0]


def located_ink(grey: Grey) -> tuple[Ink, Box]:
    """Return the ink of a picture of one symbol, without any specks or table far from it, and where it lies."""
    small, factor = shrunk(grey, WORKING_PIXELS)
    inks, clean, light = plain_inks(small[None])
    crop = min(small.shape) <= SMALL
    if clean[0] and (crop or fills_frame(inks[0])):
        return inks[0], enlarged(boxes_of(inks)[0].tolist(), factor, grey)
    blots = find_blots(even_out(small, light_paper=light[0] > 0.5 if crop else has_light_paper(small)))
    if not blots:
        return np.zeros((1, 1), dtype=np.float32), (0, 0, 0, 0)
    main = max(blots, key=lambda blot: trust(blot) * len(blot))
    blots = [blot for blot in blots if blot is main or not blot.stray]
    groups = huddles(blots, 0.3 * max(main.width, main.height))
    symbol = Blot.joining(next(group for group in groups if main in group))
    return symbol.ink(), enlarged(symbol.box, factor, grey)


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


def fills_frame(ink: Ink) -> bool:
    """Say whether a picture looks like a close crop of one symbol."""
    if max(ink.shape) > 1.7 * ink.shape[0]:
        return False
    step = 1 + max(ink.shape) // 300
    inked = ink[::step, ::step] > 0.3
    labels, count = ndimage.label(inked, TOUCHING)
    if not 0 < count < 10:
        return False
    *others, main = sorted(ndimage.find_objects(labels), key=lambda sides: sides[0].stop - sides[0].start)
    height = main[0].stop - main[0].start
    framed = inked[[0, -1]].mean() + inked[:, [0, -1]].mean() > 1.6
    return height >= len(inked) / 2 and not framed and all(rows.stop - rows.start < height / 2 for rows, _ in others)


def boxes_of(inks: Ink) -> NDArray[np.intp]:
    """Return the left, top, right and bottom of the ink in each of a stack."""
    inked = inks > 0.25
    columns, rows = inked.any(axis=1), inked.any(axis=2)
    starts = [side.argmax(axis=1) for side in (columns, rows)]
    ends = [side.shape[1] - side[:, ::-1].argmax(axis=1) for side in (columns, rows)]
    return np.column_stack([*starts, *ends])


def enlarged(box: Box, factor: int, grey: Grey) -> Box:
    """Return a box on a shrunken picture as a box on the original."""
    left, top, right, bottom = (side * factor for side in box)
    return left, top, min(right, grey.shape[1]), min(bottom, grey.shape[0])
