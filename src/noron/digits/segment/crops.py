"""Finding the ink in a picture of one symbol: 0 for paper and 1 for ink, whichever of the two is darker."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from noron.arrays import Flags
from noron.digits.preprocess.background import CROP_SIDE, WORKING_PIXELS, flat_field, has_light_paper, remove_rules
from noron.digits.preprocess.images import Grey
from noron.digits.preprocess.morphology import downsampled
from noron.digits.segment.components import (
    EIGHT_CONNECTED,
    Box,
    Component,
    Ink,
    cluster_components,
    find_components,
    vote_weight,
)
from noron.digits.segment.symbols import is_low, stacks

AMBIGUOUS_LIGHTNESS = 0.2  # A crop whose lightness is this near to a half may be mostly ink.

# A picture that one symbol fills.
_MAX_CROP_SIDE = 400  # In pixels.
_FILL_IF_CLEAN, _FILL_OTHERWISE = 0.5, 0.8  # The least share of the height that it spans.
_MAX_ASPECT = 1.7
_TOO_MANY_PARTS = 10
_INKED_BORDER = 1.8  # Of 2, for the rows and the columns.
_CLUSTER_GAP = 0.3  # In sizes of the largest component.

# Levels of ink, from 0 to 1, that count as a stroke.
_DENOISE_LEVEL = 0.35
_LABEL_LEVEL = 0.3
_BOX_LEVEL = 0.25
_HAZE_LEVEL = 0.1


class InkCandidate(NamedTuple):
    """One guess at a picture's ink. To be chosen, it must beat the others' confidence by its ``handicap``."""

    ink: Ink
    box: Box
    handicap: float = 0.0


def single_ink(grey: Grey) -> Ink:
    """Return the ink of a picture of one symbol."""
    return ink_candidates(grey)[0].ink


def ink_candidates(grey: Grey) -> list[InkCandidate]:
    """Return the guesses at the ink in a picture of one symbol, the likeliest first."""
    return close_crops(grey, any_layout=min(grey.shape) <= CROP_SIDE) or [_largest_symbol(grey)]


def close_crops(grey: Grey, *, any_layout: bool = False) -> list[InkCandidate]:
    """Return guesses at the ink if one symbol fills the picture, which leaves too little paper to estimate it."""
    small, factor = downsampled(grey, _MAX_CROP_SIDE**2)
    (plain,), (clean,), (lightness,) = stretch_contrast(small[None])
    if not (clean or any_layout or max(grey.shape) <= _MAX_CROP_SIDE):
        return []
    lean = abs(float(lightness) - 0.5)
    sides = [(plain, 0.0), (1 - plain, lean)][: 1 + (lean < AMBIGUOUS_LIGHTNESS)]
    inks = [(side if clean else _remove_gradient(side), handicap) for side, handicap in sides]
    if not clean:  # Blur also leaves little bare paper, and is best left as it is.
        inks += sides
    least = _FILL_IF_CLEAN if clean or min(grey.shape) <= CROP_SIDE else _FILL_OTHERWISE
    return [
        InkCandidate(ink, enlarged(boxes_of(ink[None])[0].tolist(), factor, grey), handicap)
        for ink, handicap in inks
        if any_layout or _fills_frame(ink, least) or (clean and _is_wide_sign(ink))
    ]


def _remove_gradient(ink: Ink) -> Ink:
    """Subtract the plane that best fits the paper, and the noise that is not beside a stroke."""
    plane = np.column_stack([np.ones(ink.size), *np.indices(ink.shape).reshape(2, -1)])
    rest = ink.ravel().astype(np.float64)
    for _ in range(2):
        bare = rest <= np.median(rest)
        rest -= plane @ np.linalg.lstsq(plane[bare], rest[bare])[0]
    level = np.maximum(rest / max(rest.max(), 1e-6), 0).reshape(ink.shape).astype(np.float32)
    levelled: Ink = level * ndimage.binary_dilation(level > _DENOISE_LEVEL, EIGHT_CONNECTED, 1 + min(ink.shape) // 24)
    return levelled


def _largest_symbol(grey: Grey) -> InkCandidate:
    """Find the largest component and its cluster, which leaves out specks and the desk."""
    small, factor = downsampled(grey, WORKING_PIXELS)
    components = find_components(remove_rules(flat_field(small, light_paper=has_light_paper(small))))
    if not components:
        return InkCandidate(np.zeros((1, 1), dtype=np.float32), (0, 0, 0, 0))
    main = max(components, key=lambda component: vote_weight(component) * len(component))
    components = [c for c in components if c is main or not c.stray]
    groups = cluster_components(components, _CLUSTER_GAP * max(main.width, main.height))
    parts = {c for group in groups + stacks(components) if main in group for c in group}
    symbol = Component.union([c for c in components if c in parts])
    box = enlarged(symbol.box, factor, grey)
    if factor == 1 or (size := max(symbol.width, symbol.height)) >= CROP_SIDE / 2:
        return InkCandidate(symbol.ink(), box)
    # Shrinking left it too few pixels, so look again at only the paper round it.
    left, top, right, bottom = np.maximum(box + round(2 * size * factor) * np.array([-1, -1, 1, 1]), 0).tolist()
    ink, (x, y, x_end, y_end), _ = _largest_symbol(grey[top:bottom, left:right])
    return InkCandidate(ink, (left + x, top + y, left + x_end, top + y_end))


def stretch_contrast(greys: Grey) -> tuple[Ink, Flags, NDArray[np.float32]]:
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
    clean = bare >= flat.shape[1] / 4
    # Haze all over a roomy cell can outweigh a thin stroke, and so misplace the symbol's centre and size.
    levels *= levels > (span * clean * _HAZE_LEVEL).astype(np.uint8)[:, None]
    inks = levels.astype(np.float32)
    inks *= (np.float32(1) / span)[:, None]
    return inks.reshape(greys.shape), clean, lightness


def _fills_frame(ink: Ink, least: float) -> bool:
    """Say whether one stroke spans at least that share of the picture's height, and no other is half as tall."""
    if max(ink.shape) > _MAX_ASPECT * ink.shape[0]:
        return False
    inked = ink > _LABEL_LEVEL
    labels, count = ndimage.label(inked, EIGHT_CONNECTED)
    if not 0 < count < _TOO_MANY_PARTS:
        return False
    *others, main = sorted(ndimage.find_objects(labels), key=lambda sides: sides[0].stop - sides[0].start)
    height = main[0].stop - main[0].start
    if inked[[0, -1]].mean() + inked[:, [0, -1]].mean() > _INKED_BORDER:  # A desk all round a sheet.
        return False
    return height >= least * len(inked) and all(rows.stop - rows.start < height / 2 for rows, _ in others)


def _is_wide_sign(ink: Ink) -> bool:
    """Say whether the ink is one stack of bars and dots, so wide that on a page it would be erased as a rule."""
    inked = ink > _LABEL_LEVEL
    labels, count = ndimage.label(inked, EIGHT_CONNECTED)
    columns = inked.any(axis=0)
    if count >= _TOO_MANY_PARTS or columns.mean() < _FILL_IF_CLEAN or columns.all():
        return False
    parts = [Component(x, y, ink[y, x]) for y, x in ndimage.value_indices(labels, ignore_value=0).values()]
    return all(map(is_low, parts)) and stacks(parts) == [parts]


def boxes_of(inks: Ink) -> NDArray[np.intp]:
    """Return the left, top, right and bottom of the ink in each of a stack."""
    inked = inks > _BOX_LEVEL
    columns, rows = inked.max(axis=1), inked.max(axis=2)
    starts = [side.argmax(axis=1) for side in (columns, rows)]
    ends = [side.shape[1] - side[:, ::-1].argmax(axis=1) for side in (columns, rows)]
    return np.column_stack([*starts, *ends])


def enlarged(box: Box, factor: int, grey: Grey) -> Box:
    """Return a box on a shrunken picture as a box on the original."""
    left, top, right, bottom = (side * factor for side in box)
    return left, top, min(right, grey.shape[1]), min(bottom, grey.shape[0])
