"""Data augmentation: making one sample look like many, as if by another writer, pen or scanner."""

from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline

from noron.arrays import Floats
from noron.digits.recognise.features import image_moments, pack, resample_views
from noron.kernels.images import ImageBatch, bend

# The canvas.
_CANVAS = 40
_SPREAD = 7.2  # The standard deviation of the ink along the canvas's longer side, in pixels.
_KNOTS = 5  # Along each side of the mesh that bends the canvas.
_MESH = np.stack(np.meshgrid(*[np.linspace(-1, 1, _KNOTS) * (_CANVAS - 1) / 2] * 2)).reshape(2, -1)

# The probability of each change.
_P_UNCHANGED = 0.1
_P_OTHER_PEN = 0.45
_P_SKIPPING_PEN = 0.08
_P_SCANNED = 0.36

# Elastic distortion: standard deviations, times a strength drawn from a range.
_STRENGTHS = (0.4, 1.2)
_TURN_SLANT_STRETCH = [[0.13], [0.17], [0.13]]
_KNOT_SHIFT = 1.5  # In pixels.

# Another pen, and one that skips. Pairs are ranges to draw from.
_BLUR_SIGMAS = (0.6, 1.7)
_CUT_LEVELS, _THICKENING_LEVELS = (0.12, 0.62), (0.05, 0.2)
_EDGE_SLOPES = (2, 7)
_SKIP_KNOTS, _SKIP_CLIP, _SKIP_DEPTH = 14, 1.2, 0.7

# Another scanner.
_BOX_LEVEL = 0.35
_BINARY_SIDES, _GREY_SIDES = (13, 24), (9, 20)  # In pixels.
_FILLINGS, _MAX_STRETCH = (-0.7, 2.5), 6  # Clipped: 0 keeps the proportions, and 1 fills the square.
_THRESHOLDS = (0.15, 0.55)


def distort(packed: ImageBatch, rng: np.random.Generator, *, severity: float = 1.0, dotted: bool = False) -> ImageBatch:
    """Return a fresh variant of each ink, whose outermost pixels must be blank. Now and then it is the ink itself.

    The inks of one call share the kind of pen and scanner, so call it on a few dozen at a time.
    If they may be ``dotted``, no ink is worn away, which would turn ÷ into a minus.
    """
    if rng.random() < _P_UNCHANGED:
        return packed
    inks = _elastic(packed, rng, strength=severity * rng.uniform(*_STRENGTHS))
    if rng.random() < _P_OTHER_PEN * severity:
        inks = _with_another_pen(inks, rng, _THICKENING_LEVELS if dotted else _CUT_LEVELS)
    if rng.random() < _P_SKIPPING_PEN * severity and not dotted:
        inks *= _smooth_noise(len(inks), _SKIP_KNOTS, rng).clip(-_SKIP_CLIP, 0) * _SKIP_DEPTH + 1
    if rng.random() < _P_SCANNED:
        inks = _scanned(inks, rng, keep_greys=dotted)
    return pack(inks)


def _elastic(packed: ImageBatch, rng: np.random.Generator, *, strength: float) -> Floats:
    """Turn, slant and stretch each ink, and bend it by a smooth random field (Simard, Steinkraus and Platt, 2003)."""
    moments, count = image_moments(packed), len(packed.places)
    turn, slant, stretch = rng.normal(0, strength, (3, count)) * _TURN_SLANT_STRETCH
    cos, sin, wide = np.cos(turn), np.sin(turn), np.exp(stretch)
    affine = np.array([[cos * wide, slant - sin], [sin, cos / wide]]).transpose(2, 0, 1)
    shifts = rng.normal(0, _KNOT_SHIFT * strength, (count, *_MESH.shape))
    mesh = affine @ (_MESH + shifts * _narrowness(moments.xx, moments.yy))
    mesh *= np.sqrt(np.maximum(moments.xx, moments.yy))[:, None, None] / _SPREAD
    mesh += np.column_stack([moments.x, moments.y])[..., None]
    inks = np.empty((count, _CANVAS, _CANVAS), np.float32)
    bend(packed, _enlarged(mesh.reshape(count, 2, _KNOTS, _KNOTS)), inks)
    return _full_strength(inks)


def _narrowness(xx: Floats, yy: Floats) -> Floats:
    """How much to bend each way: less across a narrow symbol, or a 1 would turn into something else."""
    return (np.column_stack([xx, yy]) / np.maximum(xx, yy)[:, None])[..., None] ** 0.2  # type: ignore[no-any-return]


def _with_another_pen(inks: Floats, rng: np.random.Generator, levels: tuple[float, float]) -> Floats:
    """Blur, then cut at some level: a low one thickens the line and a high one thins it."""
    blur = _blurring(round(rng.uniform(*_BLUR_SIGMAS), 1))
    level = rng.uniform(*levels, (len(inks), 1, 1)).astype(np.float32)
    sharpness = np.float32(rng.uniform(*_EDGE_SLOPES))
    edge = np.minimum(level * sharpness, np.float32(0.5))
    return ((_full_strength(blur @ inks @ blur.T) - level) * sharpness + edge).clip(0, 1)  # type: ignore[no-any-return]


def _scanned(inks: Floats, rng: np.random.Generator, *, keep_greys: bool) -> Floats:
    """Fit each ink into a box of few pixels, perhaps stretched to fill it, perhaps with no greys."""
    count, marked = len(inks), inks > _BOX_LEVEL
    (left, right), (top, bottom) = (_ends(marked.max(axis=axis)) for axis in (1, 2))
    width, height = right - left + 1.0, bottom - top + 1.0
    longer, binary = np.maximum(width, height), rng.random() < 0.5 and not keep_greys
    pixels = rng.uniform(*_BINARY_SIDES, count) if binary else rng.uniform(*_GREY_SIDES, count)
    filling = rng.uniform(*_FILLINGS, count).clip(0, 1)
    width *= np.minimum(longer / width, _MAX_STRETCH) ** -filling * longer / width
    small = resample_views(
        pack(inks), (left + right) / 2, (top + bottom) / 2, width / pixels, longer / pixels, np.zeros(count)
    )
    if binary:
        return (_full_strength(small) > rng.uniform(*_THRESHOLDS, (count, 1, 1))).astype(np.float32)
    return small


def _ends(marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return marked.argmax(axis=1), marked.shape[1] - 1 - marked[:, ::-1].argmax(axis=1)


def _full_strength(inks: Floats) -> Floats:
    inks /= inks.reshape(len(inks), -1).max(axis=1, initial=1e-6)[:, None, None]
    return inks


def _smooth_noise(count: int, knots: int, rng: np.random.Generator) -> Floats:
    return _enlarged(rng.normal(size=(count, knots, knots)))


def _enlarged(meshes: Floats) -> Floats:
    """Spread values at the knots of square meshes smoothly over the canvas."""
    spline = _spline(meshes.shape[-1])
    return spline @ (meshes.astype(np.float32) @ spline.T)


@cache
def _spline(knots: int) -> Floats:
    curve = CubicSpline(np.linspace(0, 1, knots), np.eye(knots), bc_type="natural")
    return np.ascontiguousarray(curve(np.linspace(0, 1, _CANVAS)), np.float32)


@cache
def _blurring(sigma: float) -> Floats:
    distances = np.subtract.outer(np.arange(_CANVAS), np.arange(_CANVAS)) / sigma
    return (np.exp(-0.5 * distances**2) * (np.abs(distances) < 3)).astype(np.float32)
