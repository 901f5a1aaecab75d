"""What the networks see: moment normalisation of a symbol's place and size, then gradient direction features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from noron.arrays import Floats
from noron.errors import NoronError
from noron.kernels.images import CELLS, SIDE, ImageBatch, pool_directions, resample, sum_moments
from noron.kernels.layout import LANES
from noron.networks.samples import read_only

Inks = Sequence[Floats] | Floats
FEATURES = CELLS * CELLS * LANES  # Of one view.

_SPREAD = 6.6  # The standard deviation of the ink along a view's longer side, in pixels.
_PIXEL_VARIANCE = 1 / 12
_STEEPEST_SLANT = 1.0


@dataclass(frozen=True)
class Framing:
    """A way to normalise: the ratio of the sides is raised to the power ``aspect``, and slant may be taken out.

    Ink is taken to be at least ``flattest`` times as tall as it is wide.
    """

    aspect: float
    upright: bool
    flattest: float = 0


FRAMINGS = Framing(aspect=0.5, upright=False), Framing(aspect=0.15, upright=True)
# Stretching a flat sign to the height of a digit would push the dots of ÷ out of the view.
SIGN_FRAMINGS = tuple(replace(framing, flattest=0.7) for framing in FRAMINGS)


@dataclass(frozen=True)
class ImageMoments:
    """Each ink's mass, centre, variances and covariance."""

    mass: Floats
    x: Floats
    y: Floats
    xx: Floats
    yy: Floats
    xy: Floats


def pack(inks: Inks) -> ImageBatch:
    """Lay inks end to end, as the kernels want them."""
    if isinstance(inks, np.ndarray) and inks.ndim == 3:
        shapes, pixels = np.tile(inks.shape[1:], (len(inks), 1)), inks.ravel()
    else:
        if odd := [np.shape(ink) for ink in inks if np.ndim(ink) != 2]:
            raise NoronError("digits.ink-shape", shape=odd[0])
        shapes = np.array([np.shape(ink) for ink in inks], np.int64).reshape(-1, 2)
        pixels = np.concatenate([np.empty(0, np.float32), *map(np.ravel, inks)])
    sizes = shapes.prod(axis=1)
    return ImageBatch(read_only(pixels, np.float32), np.column_stack([sizes.cumsum() - sizes, shapes]).astype(np.int64))


def select(packed: ImageBatch, rows: np.ndarray | slice) -> ImageBatch:
    """Choose among the inks without copying any."""
    return ImageBatch(packed.pixels, packed.places[rows])


def image_moments(packed: ImageBatch) -> ImageMoments:
    sums = np.empty((len(packed.places), 6))
    sum_moments(packed, sums)
    if not np.isfinite(sums).all():
        raise NoronError("digits.ink-not-finite")
    mass = sums[:, 0]
    x, y, xx, yy, xy = sums[:, 1:].T / np.where(mass > 0, mass, 1)
    return ImageMoments(mass, x, y, xx - x * x + _PIXEL_VARIANCE, yy - y * y + _PIXEL_VARIANCE, xy - x * y)


def resample_views(packed: ImageBatch, x: Floats, y: Floats, step_x: Floats, step_y: Floats, slant: Floats) -> Floats:
    """Resample each ink to a square view about (x, y), whose pixels lie the given steps apart."""
    views = np.empty((len(packed.places), SIDE, SIDE), np.float32)
    resample(packed, np.column_stack([x, y, step_x, step_y, slant]), views)
    return views


def normalise(packed: ImageBatch, moments: ImageMoments, framing: Framing) -> Floats:
    """Centre each ink and size it by its second moments, which a stray tail sways less than it does a box."""
    yy = np.maximum(moments.yy, framing.flattest**2 * moments.xx)
    slant = np.clip(moments.xy / yy, -_STEEPEST_SLANT, _STEEPEST_SLANT) * framing.upright
    width, height = np.sqrt(moments.xx - 2 * slant * moments.xy + slant**2 * moments.yy), np.sqrt(yy)
    longer = np.maximum(width, height)
    step_x, step_y = (side / (_SPREAD * (side / longer) ** framing.aspect) for side in (width, height))
    return resample_views(packed, moments.x, moments.y, step_x, step_y, slant)


def extract_features(packed: ImageBatch, framings: Sequence[Framing] = FRAMINGS) -> Floats:
    """Return a row for each ink, with the features of each framing side by side. A blank ink's are all zero."""
    features = np.empty((len(packed.places), len(framings) * FEATURES), np.float32)
    moments, scratch = image_moments(packed), np.zeros((3, SIDE, CELLS * LANES), np.float32)
    for index, framing in enumerate(framings):
        pool_directions(normalise(packed, moments, framing), scratch, features, index * FEATURES)
    return features
