"""Synthetic handwriting: digits in forms that the collections lack, and marks that are no symbol at all."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline

from noron.arrays import Floats
from noron.digits.recognise.features import Inks
from noron.digits.strokes import draw
from noron.digits.train.templates import DIGITS, NO_DIGITS

_SIZE = 48  # In pixels.
_INK_LEVEL = 0.3  # Of the darkest pixel.
_FINEST_PEN, _WIDEST_PEN = 0.025, 0.17

# Following a template.
_SAMPLES_PER_SPAN = 4
_WOBBLE = 0.27  # Of each point, in steps of the template's grid.
_WIDTH_RANGE = (0.7, 1.2)
_SHEAR_DEVIATIONS = [[0, 0.08], [0.2, 0]]

# Symbols side by side. Gaps are shares of their height.
_P_TRIPLE = 0.1
_MIN_GAP, _MIN_NARROW_GAP, _MAX_GAP = -0.1, 0.05, 0.12


def with_any_pen(strokes: Sequence[Floats], rng: np.random.Generator, *, widest: float = _WIDEST_PEN) -> Floats:
    """Draw strokes with anything from a fine ballpoint to a marker."""
    return draw(strokes, size=_SIZE, pen=np.exp(rng.uniform(np.log(_FINEST_PEN), np.log(widest))))


def digits(count: int, rng: np.random.Generator) -> tuple[list[Floats], list[str]]:
    """Return synthetic digits and their labels."""
    return write(DIGITS, count, rng)


def drawings(count: int, rng: np.random.Generator) -> tuple[list[list[Floats]], list[str]]:
    """Return synthetic digits as pen strokes, each with a slant of its own, and their labels."""
    chosen = _choose(DIGITS, count, rng)
    slants = rng.normal(np.eye(2), _SHEAR_DEVIATIONS, (count, 2, 2))
    made = [
        [stroke @ slant for stroke in _template_strokes(path, rng)]
        for (_, path), slant in zip(chosen, slants, strict=True)
    ]
    return made, [label for label, _ in chosen]


def letters(count: int, rng: np.random.Generator) -> list[Floats]:
    """Return letters and signs that resemble no digit."""
    return write(NO_DIGITS, count, rng)[0]


def scribbles(count: int, rng: np.random.Generator) -> list[Floats]:
    """Return tangles, zigzags, coils and stains."""
    return [_scribble(rng) for _ in range(count)]


def pairs(inks: Inks, count: int, rng: np.random.Generator) -> list[Floats]:
    """Return symbols side by side, mostly two, touching or nearly so."""
    made = []
    for _ in range(count):
        parts = [cropped(inks[index]) for index in rng.integers(len(inks), size=2 + (rng.random() < _P_TRIPLE))]
        height = max(len(part) for part in parts)
        canvas = np.zeros((height * 5 // 4 + 3, sum(part.shape[1] + height // 8 for part in parts) + 4), np.float32)
        left = 1
        for part in parts:
            top, width = rng.integers(1, len(canvas) - len(part)), part.shape[1]
            place = canvas[top : top + len(part), left : left + width]
            np.maximum(place, part, out=place)
            # Narrow symbols stand apart, or two of them would look like one thick one.
            left += width + int(height * rng.uniform(_MIN_GAP if width > height / 3 else _MIN_NARROW_GAP, _MAX_GAP))
        made.append(canvas)
    return made


def cropped(ink: Floats) -> Floats:
    rows, columns = np.nonzero(ink >= _INK_LEVEL * ink.max())
    return ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def write(
    forms: Mapping[str, Sequence[str]], count: int, rng: np.random.Generator, *, widest: float = _WIDEST_PEN
) -> tuple[list[Floats], list[str]]:
    """Return symbols drawn from the templates' paths, and their labels."""
    chosen = _choose(forms, count, rng)
    return [with_any_pen(_template_strokes(path, rng), rng, widest=widest) for _, path in chosen], [
        label for label, _ in chosen
    ]


def _choose(forms: Mapping[str, Sequence[str]], count: int, rng: np.random.Generator) -> list[tuple[str, str]]:
    every = [(label, path) for label, paths in forms.items() for path in paths]
    return [every[at] for at in rng.choice(len(every), count)]


def _template_strokes(path: str, rng: np.random.Generator) -> list[Floats]:
    """Return the strokes of a template, with each point of its grid moved a little."""
    moves, width = rng.normal(0, _WOBBLE, (100, 2)), rng.uniform(*_WIDTH_RANGE)
    return [_curve((points + moves[names]) * (width, 1)) for names, points in _arcs(path)]


@cache
def _arcs(path: str) -> list[tuple[list[int], Floats]]:
    arcs = []
    for stroke in path.split("|"):
        corner: list[int] = []
        for arc in stroke.split(","):
            names = corner + [int(name) for name in arc.split()]
            arcs.append((names, np.column_stack(np.divmod(names, 10))))
            corner = names[-1:]
    return [arc for arc in arcs if len(arc[0]) > 1]


def _curve(points: Floats) -> Floats:
    return _spline_weights(len(points)) @ points


@cache
def _spline_weights(knots: int) -> Floats:
    spline = CubicSpline(np.arange(knots), np.eye(knots), bc_type="natural")
    return np.asarray(spline(np.linspace(0, knots - 1, _SAMPLES_PER_SPAN * (knots - 1) + 1)))


def _scribble(rng: np.random.Generator) -> Floats:
    kind, count = rng.integers(6), rng.integers(7, 20)
    points, steps = rng.random((count, 2)), np.arange(count)
    if kind == 0:  # A stain.
        return draw([rng.normal(size=(4, 2)) * (1, 0.6)], size=_SIZE, pen=rng.uniform(1.5, 6))
    if kind == 1:  # Loose strokes.
        return with_any_pen([_curve(part) for part in np.array_split(points, count // 2 - count // 6)], rng)
    if kind == 2:  # A zigzag.
        points = np.column_stack([steps / count * rng.uniform(0.7, 3), steps % 2]) + 0.3 * points
    elif kind == 3:  # A coil or a spiral.
        angles = np.arange(count + 8) * 1.4
        radii = np.linspace(rng.uniform(0, 1), 1, len(angles))
        points = np.column_stack([radii * np.cos(angles) + angles * (radii[0] > 0.4) / 7, radii * np.sin(angles)])
    turn = rng.normal(0, 0.5)
    points = points @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    return with_any_pen([points if kind in (2, 4) and rng.random() < 0.5 else _curve(points)], rng, widest=0.1)
