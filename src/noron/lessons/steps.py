"""What a lesson is made of: plain, frozen data. Epochs, samples and units count from 1."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noron.lessons.settings import RANGES, Settings
from noron.messages import Message

Vector = tuple[float, ...]
Matrix = tuple[Vector, ...]
Layers = tuple[Matrix, ...]
"""A network's weights: for each layer a row per neuron, the bias first."""


def frozen(numbers: ArrayLike) -> Any:
    """Return a vector or a matrix as tuples."""
    array = np.asarray(numbers, np.float64) + 0.0  # Which turns -0 into 0.
    return tuple(array.tolist()) if array.ndim == 1 else tuple(map(tuple, array.tolist()))


@dataclass(frozen=True, kw_only=True)
class LayerStep:
    """One layer's part in a step. Weights have a row per neuron, the bias first.

    Each weight gains the rate times its neuron's delta times its input, and the momentum times its entry in
    ``last_changes``, which is None without momentum. Threshold neurons have no ``slopes``.
    """

    transfer: str
    inputs: Vector
    weights: Matrix
    nets: Vector
    outputs: Vector
    slopes: Vector | None
    deltas: Vector
    last_changes: Matrix | None = None
    new_weights: Matrix


@dataclass(frozen=True, kw_only=True)
class SampleStep:
    """A layered network answers one sample and learns from it. Without ``bias``, the biases stay at 0."""

    kind: str = field(default="sample", init=False)
    epoch: int
    sample: int
    rate: float
    momentum: float = 0.0
    bias: bool
    targets: Vector
    errors: Vector
    layers: tuple[LayerStep, ...]

    @property
    def new_weights(self) -> Layers:
        return tuple(layer.new_weights for layer in self.layers)


@dataclass(frozen=True, kw_only=True)
class BatchStep:
    """A trainer sees all the ``samples`` and then moves. ``downhill`` is each weight's mean of delta times input."""

    kind: str = field(default="batch", init=False)
    epoch: int
    trainer: str
    samples: int
    weights: Layers
    downhill: Layers
    new_weights: Layers
    new_error: float


@dataclass(frozen=True, kw_only=True)
class TrainerFit:
    """``error`` is the root of the mean squared difference between ``outputs`` and the targets."""

    trainer: str
    weights: Layers
    outputs: Vector
    error: float


@dataclass(frozen=True, kw_only=True)
class FitStep:
    """One epoch of each trainer that has not yet stopped."""

    kind: str = field(default="fit", init=False)
    epoch: int
    fits: tuple[TrainerFit, ...]


@dataclass(frozen=True, kw_only=True)
class CompetitionStep:
    """The prototype nearest to a sample moves towards it. Weights have a row per prototype.

    On a map the others follow, each by its share in ``pulls``, which fades with its ``gaps`` from the winner on the
    grid. With a ``radius`` of 0 the winner takes all.
    """

    kind: str = field(default="competition", init=False)
    epoch: int
    sample: int
    rate: float
    inputs: Vector
    weights: Matrix
    distances: Vector
    winner: int
    radius: float
    gaps: Vector
    pulls: Vector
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


Step = SampleStep | BatchStep | FitStep | CompetitionStep | RecallStep


@dataclass(frozen=True)
class Replay(Sequence[Step]):
    """Steps that are worked out when asked for, so that a long run costs little more than its training."""

    length: int
    step_at: Callable[[int], Step]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self.length)[index]
        return tuple(map(self.step_at, chosen)) if isinstance(chosen, range) else self.step_at(chosen)


@dataclass(frozen=True)
class Epoch:
    """How things stood after an epoch: a figure for each of the run's ``measures``, or None if it has ended."""

    number: int
    last_step: int
    figures: tuple[float | None, ...]


@dataclass(frozen=True)
class Outcome:
    """How a run ended, for a program to read: a ``key`` such as "ending.goal", and the figures that go with it."""

    key: str
    values: Mapping[str, int | str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Run:
    """``inputs`` has a row per sample or stored pattern. ``answers`` are the final outputs, given ``targets``.

    ``start`` holds the weights before the first step, and ``transfers`` each layer's transfer function.
    """

    inputs: Matrix = ()
    targets: Matrix = ()
    transfers: tuple[str, ...] = ()
    start: Layers = ()
    steps: Sequence[Step] = ()
    measures: tuple[str, ...] = ()
    epochs: tuple[Epoch, ...] = ()
    answers: Matrix = ()
    outcome: Outcome = field(default_factory=lambda: Outcome("ending.no_points"))

    @property
    def ending(self) -> Message:
        return Message(f"lessons.{self.outcome.key}", **self.outcome.values)


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """A run, and how to present it.

    Attributes
    ----------
    settings
        Those that the run was made with. What is None here cannot be set.
    choices, most_rate
        What its shape, transfer function and trainer may be, and how high its rate.
    opening
        How many steps it takes to see the idea.
    axes
        The inputs' names, if there are two to draw.
    window
        The least and the most that a point's x and y may be.
    classes
        The names of its points' classes.
    width
        The cells to a row, if the inputs are pictures.
    """

    story: str = ""
    run: Run = field(default_factory=Run)
    settings: Settings
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    most_rate: float = RANGES["rate"][1]
    opening: int
    axes: tuple[str, str] | None = None
    log_axes: bool = False
    window: tuple[float, float] | None = None
    classes: tuple[str, ...] = ()
    width: int | None = None
