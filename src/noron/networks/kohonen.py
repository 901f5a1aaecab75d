"""Kohonen's networks: prototypes on a grid that compete for each sample, and so come to map the data."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.kernels.classical import kohonen as kernels
from noron.kernels.classical.kohonen import TILE, Codebook, Neighbourhood
from noron.networks.buffers import aligned_zeros
from noron.networks.rng import Rng
from noron.networks.threads import check_abandoned

# Six radii out, the bell is down to 1.5e-8 of a step, and is not worth the time.
NEIGHBOURHOODS = {
    "gaussian": Neighbourhood(fading=0.5, reach=6.0),
    "bubble": Neighbourhood(fading=0.0, reach=1.0),
    "winner": Neighbourhood(fading=0.0, reach=0.0),
}
# In a weighted mean even a faint pull counts if it is the only one, so the bell is followed until float32 runs out.
_BATCH_NEIGHBOURHOODS = NEIGHBOURHOODS | {"gaussian": Neighbourhood(fading=0.5, reach=13.0)}
MOST_UNITS = 250_000
_SLICE_WORK = 100_000_000  # Weights to visit before returning to Python.
_MOST_WATCHED = 1000  # Measuring every sample after every epoch would make online training half as long again.
_STEPS_PER_UNIT = 500  # Kohonen's rule of thumb.

Span = tuple[float, float]


@dataclass(frozen=True)
class Lattice:
    """Where the units sit. They are numbered row by row; among hexagons, odd rows lie half a unit to the right."""

    rows: int
    columns: int
    hexagonal: bool = False

    def __post_init__(self) -> None:
        if self.units > MOST_UNITS:
            raise NoronError("networks.map-too-large", most=MOST_UNITS, rows=self.rows, columns=self.columns)

    @classmethod
    def suiting(cls, samples: int, *, hexagonal: bool = False, longest_side: int = 40) -> "Lattice":
        """Return a square of about ``5 sqrt(samples)`` units (Vesanto and Alhoniemi, 2000)."""
        side = min(round(math.sqrt(5 * math.sqrt(samples))), longest_side)
        return cls(side, side, hexagonal)

    @property
    def units(self) -> int:
        return self.rows * self.columns

    @property
    def squeeze(self) -> float:
        """The square of the distance between two rows."""
        return 0.75 if self.hexagonal else 1.0

    def places(self, units: Integers) -> tuple[Floats, Integers]:
        """Return how far across each unit is, and its row."""
        row, column = np.divmod(units, self.columns)
        return column + 0.5 * self.hexagonal * (row % 2), row

    @cached_property
    def centres(self) -> Floats:
        """The ``x`` and ``y`` at which to draw each unit."""
        across, row = self.places(np.arange(self.units))
        return np.column_stack([across, row * math.sqrt(self.squeeze)])

    def touch(self, some: Integers, others: Integers) -> NDArray[np.bool_]:
        """Mark the pairs that share a side or a corner: a square has eight neighbours, and a hexagon six."""
        x, y = self.centres.T
        return np.asarray((x[some] - x[others]) ** 2 + (y[some] - y[others]) ** 2 < 2.5)


@dataclass(frozen=True)
class Matches:
    """For each sample: its nearest unit, the next nearest, and its distance from the nearest."""

    lattice: Lattice
    winners: Integers
    runners_up: Integers
    distances: Floats

    @property
    def quantization_error(self) -> float:
        """The mean distance from a sample to its winner."""
        return float(self.distances.mean(dtype=np.float64))

    @property
    def topographic_error(self) -> float:
        """The share of samples whose two nearest units are not neighbours."""
        return float(np.mean(~self.lattice.touch(self.winners, self.runners_up)))

    @property
    def hits(self) -> Integers:
        """How many samples each unit won."""
        return np.bincount(self.winners, minlength=self.lattice.units)

    def means(self, X: Floats) -> tuple[Integers, Integers, Floats]:
        """Return the units that won anything, how many samples each won, and the mean of those."""
        hits = self.hits
        occupied = np.flatnonzero(hits)
        sums = np.column_stack([np.bincount(self.winners, column)[occupied] for column in X.T])
        return occupied, hits[occupied], (sums / hits[occupied, None]).astype(X.dtype)


@dataclass(frozen=True, eq=False)
class Map:
    """A prototype for each unit of a lattice, as the rows of ``weights``."""

    lattice: Lattice
    weights: Floats

    @classmethod
    def from_samples(cls, lattice: Lattice, X: Floats, rng: Rng) -> "Map":
        """Start each prototype at a sample, so that few of them never win."""
        return cls(lattice, X[rng.choice(len(X), lattice.units, replace=len(X) < lattice.units)])

    def match(self, X: Floats) -> Matches:
        """Find each sample's place on the map."""
        tiled = _Tiled(self)
        return tiled.match(tiled.accepted(X))

    def u_matrix(self) -> Floats:
        """Return each prototype's mean distance from its neighbours'. Ridges part the clusters (Ultsch, 1990)."""
        lattice, units = self.lattice, np.arange(self.lattice.units)
        sums, counts = np.zeros((2, lattice.units))
        for offset in {1, lattice.columns - 1, lattice.columns, lattice.columns + 1} - {0}:
            first = np.flatnonzero(lattice.touch(units[:-offset], units[offset:]))
            gaps = np.linalg.norm(self.weights[first] - self.weights[first + offset], axis=1)
            for ends in first, first + offset:
                sums[ends] += gaps
                counts[ends] += 1
        return (sums / np.maximum(counts, 1)).reshape(lattice.rows, lattice.columns)


@dataclass(frozen=True, eq=False)
class Training:
    """The trained map, where the samples fall on it, and both errors as they stood after each epoch.

    Online, the errors before the last are those of one fixed draw of up to 1,000 samples.
    """

    map: Map
    matches: Matches
    quantization_errors: list[float]
    topographic_errors: list[float]


def train_map(
    start: Map,
    X: Floats,
    *,
    epochs: int | None = None,
    batch: bool = False,
    neighbourhood: str = "gaussian",
    rate: Span = (0.5, 0.01),
    radius: Span | None = None,
    rng: Rng | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Training:
    """Train a copy of a map.

    Parameters
    ----------
    epochs
        By default, enough for 500 steps a unit, but from 10 to 200.
    batch
        Set each prototype once an epoch to the mean of the samples, weighted by their pull. It needs no rate.
    rate, radius
        Each shrinks geometrically from its first value to its last. By default the radius goes from half the longer
        side to 0.5.
    rng
        Shuffles the samples for each epoch. Without it they come in order.
    progress
        Is told every few tens of milliseconds what share of the work is done. It may raise to stop the training.
    """
    lattice, tiled = start.lattice, _Tiled(start)
    X = tiled.accepted(X)
    epochs = epochs or min(max(math.ceil(_STEPS_PER_UNIT * lattice.units / len(X)), 10), 200)
    radius = radius or (max(lattice.rows, lattice.columns) / 2, 0.5)
    around = (_BATCH_NEIGHBOURHOODS if batch else NEIGHBOURHOODS)[neighbourhood]
    quantization, topographic = [], []
    watched = np.random.default_rng(0).permutation(len(X))[:_MOST_WATCHED]
    if batch:
        matches = tiled.match(X)
    for epoch in range(epochs):
        if batch:
            width = float(_shrunk(radius, np.array(epoch), epochs))
            tiled.average(*matches.means(X), width, around)
        else:
            order = rng.permutation(len(X)) if rng else np.arange(len(X))
            for part in tiled.slices(len(X)):
                steps = epoch * len(X) + np.arange(part.start, part.stop)
                rates, radii = (_shrunk(span, steps, epochs * len(X)) for span in (rate, radius))
                kernels.learn_online(tiled.codebook, X, order[part], rates, radii, around)
                progress((epoch + part.start / len(X)) / epochs)
        matches = tiled.match(X, None if batch or epoch == epochs - 1 else watched)
        quantization.append(matches.quantization_error)
        topographic.append(matches.topographic_error)
        progress((epoch + 1) / epochs)
    return Training(tiled.as_map(), matches, quantization, topographic)


def _shrunk(span: Span, steps: Integers, count: int) -> Floats:
    first, last = span
    return np.asarray(first * np.exp(steps * (math.log(last / first) / max(count - 1, 1))))


class _Tiled:
    """A working copy of a map, laid out for the kernels."""

    def __init__(self, source: Map) -> None:
        self.lattice, self.inputs, self.dtype = source.lattice, source.weights.shape[1], source.weights.dtype
        count = self.lattice.units
        width = count + -count % TILE
        weights = np.zeros((width, self.inputs), self.dtype)
        weights[:count] = self.accepted(source.weights)
        tiles = aligned_zeros((width // TILE, self.inputs, TILE), self.dtype)
        tiles[:] = weights.reshape(-1, TILE, self.inputs).swapaxes(1, 2)
        units = aligned_zeros((kernels.ROWS, width), self.dtype)
        units[kernels.NUMBER] = numbers = np.arange(width)
        units[kernels.ACROSS], units[kernels.DOWN] = self.lattice.places(numbers)
        units[kernels.HANDICAP, count:] = np.inf
        self.codebook = Codebook(tiles.reshape(-1, TILE), units, self.lattice.squeeze)

    def as_map(self) -> Map:
        weights = self.codebook.tiles.reshape(-1, self.inputs, TILE).swapaxes(1, 2).reshape(-1, self.inputs)
        return Map(self.lattice, weights[: self.lattice.units].copy())

    def accepted(self, X: Floats) -> Floats:
        """Return samples as the kernels take them, unless their squared distances could overflow."""
        if X.ndim != 2 or X.shape[1] != self.inputs or not X.size:
            raise NoronError("networks.map-input-shape", inputs=self.inputs, shape=X.shape)
        limit = math.sqrt(np.finfo(self.dtype).max / self.inputs) / 2
        if not (size := float(max(X.max(), -X.min()))) < limit:
            raise NoronError("networks.map-overflow", size=size, dtype=self.dtype)
        return np.require(X, self.dtype, ["C", "A", "W"])

    def slices(self, count: int) -> Iterator[slice]:
        size = max(1, _SLICE_WORK // (self.codebook.tiles.size + self.codebook.units.size))
        size += -size % kernels.GROUP  # So that where the slices fall changes no rounding.
        for start in range(0, count, size):
            check_abandoned()
            yield slice(start, min(start + size, count))

    def match(self, X: Floats, rows: Integers | None = None) -> Matches:
        rows = np.arange(len(X)) if rows is None else rows
        winners, runners_up, squares = np.empty_like(rows), np.empty_like(rows), np.empty(len(rows), self.dtype)
        for part in self.slices(len(rows)):
            kernels.find_nearest(self.codebook, X, rows[part], winners[part], runners_up[part], squares[part])
        return Matches(self.lattice, winners, runners_up, np.sqrt(squares))

    def average(self, winners: Integers, hits: Integers, means: Floats, radius: float, around: Neighbourhood) -> None:
        self.codebook.units[kernels.MASS] = 0
        for part in self.slices(len(winners)):
            kernels.learn_batch(self.codebook, winners[part], hits[part], means[part], radius, around)
