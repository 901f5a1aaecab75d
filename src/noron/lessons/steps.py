"""What a lesson is made of: plain, frozen data. Epochs, samples and units count from 1."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Vector = tuple[float, ...]
Matrix = tuple[Vector, ...]


def frozen(numbers: ArrayLike) -> Any:
    """Return a vector or a matrix as tuples."""
    array = np.asarray(numbers, np.float64) + 0.0  # Which turns -0 into 0.
    return tuple(array.tolist()) if array.ndim == 1 else tuple(map(tuple, array.tolist()))


@dataclass(frozen=True, kw_only=True)
class LayerStep:
    """One layer's part in a step. Weights have a row per neuron, the bias first.

    Each weight gains the rate times its neuron's delta times its input. Threshold neurons have no ``slopes``.
    """

    transfer: str
    inputs: Vector
    weights: Matrix
    nets: Vector
    outputs: Vector
    slopes: Vector | None
    deltas: Vector
    new_weights: Matrix


@dataclass(frozen=True, kw_only=True)
class SampleStep:
    """A layered network answers one sample and learns from it. Without ``bias``, the biases stay at 0."""

    kind: str = field(default="sample", init=False)
    epoch: int
    sample: int
    rate: float
    bias: bool
    targets: Vector
    errors: Vector
    layers: tuple[LayerStep, ...]


@dataclass(frozen=True, kw_only=True)
class Fit:
    """``error`` is the root of the mean squared difference between ``outputs`` and the targets."""

    trainer: str
    outputs: Vector
    error: float


@dataclass(frozen=True, kw_only=True)
class FitStep:
    """One epoch of each trainer that has not yet stopped."""

    kind: str = field(default="fit", init=False)
    epoch: int
    fits: tuple[Fit, ...]


@dataclass(frozen=True, kw_only=True)
class CompetitionStep:
    """The prototype nearest to a sample moves towards it. Weights have a row per prototype."""

    kind: str = field(default="competition", init=False)
    epoch: int
    sample: int
    rate: float
    inputs: Vector
    weights: Matrix
    distances: Vector
    winner: int
    new_weights: Matrix


@dataclass(frozen=True, kw_only=True)
class RecallStep:
    """A unit of a Hopfield network flips. ``weights`` are its own, and an epoch is a sweep over all the units."""

    kind: str = field(default="recall", init=False)
    epoch: int
    unit: int
    weights: Vector
    net: float
    state: Vector
    new_state: Vector
    energy: float
    new_energy: float


Step = SampleStep | FitStep | CompetitionStep | RecallStep


@dataclass(frozen=True)
class Epoch:
    """How things stood after an epoch: a figure for each of the run's ``measures``, or None if it has ended."""

    number: int
    figures: tuple[float | None, ...]


@dataclass(frozen=True, kw_only=True)
class Run:
    """``inputs`` has a row per sample or stored pattern. ``answers`` are the final outputs, given ``targets``."""

    inputs: Matrix
    targets: Matrix = ()
    steps: tuple[Step, ...]
    measures: tuple[str, ...]
    epochs: tuple[Epoch, ...]
    answers: Matrix = ()
    ending: str


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """A run, and how to present it.

    Attributes
    ----------
    opening
        How many steps it takes to see the idea.
    axes
        The inputs' names, if there are two to draw.
    width
        The cells to a row, if the inputs are pictures.
    """

    story: str
    run: Run
    opening: int
    axes: tuple[str, str] | None = None
    log_axes: bool = False
    width: int | None = None
