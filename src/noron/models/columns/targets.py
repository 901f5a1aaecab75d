"""The contract of a column to predict, and several such columns as a network's targets and back."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np
import polars as pl

from noron.arrays import Flags, Floats, Integers
from noron.messages import Message
from noron.models.columns.groupings import Existence, Grouping
from noron.models.columns.inputs import Cells, Input
from noron.models.trend import Trend
from noron.models.validation.aggregates import Aggregates
from noron.models.validation.metrics import Judge
from noron.models.validation.noise import Covariates, NoiseFactor
from noron.networks.architecture import Head
from noron.tables import Column, ColumnStyle, Table

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Prediction:
    """One target's probabilities or values, its chance of being Missing, and the ``variance`` that gaps add to it.

    That is in squared standard deviations of the target.
    """

    answers: Floats
    missing: Floats
    variance: Floats


class Target:
    """The contract of every kind of target. A kind is also a tagged ``msgspec.Struct``, its saved form.

    A kind reads each cell as one number, its *truth*. A network gives *outputs*, and the kind decodes those as
    *answers*: a probability for each of its ``labels``, or if it ``is_continuous`` one value, which has an interval.
    """

    __slots__ = ()

    name: str
    style: ColumnStyle
    task: Task
    measure: str  # The name of the loss that a search lowers.
    is_continuous = False
    labels: Sequence[str] = ()
    small: tuple[int, ...] = ()  # The places of the labels that too few people have for a report to show them.
    grouping: Grouping | None = None
    spread = 0.0
    trend: Trend | None = None  # With none, answers are held level past the last time in training.
    noise: tuple[NoiseFactor, ...] = ()

    @classmethod
    @abstractmethod
    def takes(cls, column: Column, task: Task | None) -> bool:
        """Say whether a column is of this kind, given any ``task`` that the user named."""

    @classmethod
    @abstractmethod
    def of(cls, column: Column, table: Table, people: Integers | None, *, floored: bool, most_states: int) -> "Target":
        """Describe a training column, within a recipe's ``floors_quantities`` and ``most_states``."""

    def with_small_groups(self, table: Table, people: Integers) -> "Target":
        return self

    def weighted(self, truth: Floats, weights: Floats) -> "Target":
        """Return it with the ``guess`` that suits training rows of these weights."""
        return self

    def discreet(self) -> "Target":
        """Return it with no name for what is ``small``."""
        return self

    def notes(self, table: Table) -> list[Message]:
        return []

    def cautions(self) -> list[Message]:
        return []

    @property
    @abstractmethod
    def head(self) -> Head:
        """Its output units and their loss."""

    @property
    def unit(self) -> float:
        """What an output of 1 stands for."""
        return self.spread if self.is_continuous else 1.0

    @property
    def uses_order(self) -> bool:
        """Whether calibrating it also smooths its probabilities along an order, which any recipe gains by."""
        return False

    @property
    def is_existence(self) -> bool:
        """Whether its classes are Existing and Missing."""
        return isinstance(self.grouping, Existence)

    @abstractmethod
    def read(self, table: Table) -> Floats:
        """Return each row's truth: NaN if blank, and otherwise what ``is_known`` if training could have had it."""

    def is_known(self, truth: Floats) -> Flags:
        return ~np.isnan(truth)

    @abstractmethod
    def encode(self, truth: Floats) -> Floats:
        """Return the outputs that a network should give."""

    @abstractmethod
    def decode(self, outputs: Floats) -> Floats:
        """Return the answers."""

    @property
    def leans_on(self) -> tuple[str, ...]:
        """The input columns that ``placed`` reads."""
        return ()

    def placed(self, answers: Floats, inputs: list[Input], cells: Cells) -> Floats:
        """Return the answers in its own units, if the networks' are relative to some of the row's cells."""
        return answers

    def as_outputs(self, answers: Floats) -> Floats:
        """Return what a surrogate is taught, so that it gives these answers."""
        return answers

    def floored(self, values: Floats) -> Floats:
        return values

    @abstractmethod
    def guess(self, truth: Floats | None = None, weights: Floats | None = None) -> Floats:
        """Return the best answer that ignores the inputs, going by training or by some of its ``truth``."""

    def prior_outputs(self, rows: int) -> Floats:
        """Return the outputs where there is no network."""
        return self.as_outputs(np.repeat(self.guess()[None], rows, axis=0))

    def intervals(self, prediction: Prediction, inputs: list[Input], cells: Cells) -> tuple[Floats, ...]:
        """Return the low and high ends of the rows' 90% intervals, if it has any."""
        return ()

    def intervals_at(
        self, level: float, prediction: Prediction, inputs: list[Input], cells: Cells
    ) -> tuple[Floats, ...]:
        """Like ``intervals``, for those that hold another share of the true values."""
        return ()

    @property
    def endings(self) -> list[str]:
        """For each column of answers, how its name ends."""
        return [f"probability_{label}" for label in self.labels] or ["predicted"]

    def typed_labels(self, *, as_text: bool) -> pl.Series:
        """Return the labels that can be the prediction, in their own type unless as text."""
        return pl.Series(dtype=pl.String)

    @abstractmethod
    def figures(self, answers: Floats, intervals: tuple[Floats, ...]) -> dict[str, Any]:
        """Return the ``columns`` as arrays of rounded numbers. A label is its place among the ``typed_labels``."""

    @abstractmethod
    def columns(self, answers: Floats, intervals: tuple[Floats, ...], *, as_text: bool) -> dict[str, pl.Series]:
        """Return the prediction columns, by the ending of their names. Labels have their own type unless as text."""

    @abstractmethod
    def written(self, answer: float) -> str:
        """Write a probability or a value for a reader."""

    @abstractmethod
    def judge(self, truth: Floats, answers: Floats, groups: Integers | None) -> Judge:
        """Return what scores such answers."""

    @abstractmethod
    def calibrated(self, truth: Floats, outputs: Floats, rows: Covariates | None, narrowing: float) -> "Target":
        """Return it fitted to held-out ``rows``, some with a truth. New misses are ``narrowing`` times theirs."""

    def without_calibration(self) -> "Target":
        """Return it for a table too small to hold any rows out."""
        return self

    @abstractmethod
    def aggregate(self, truth: Floats, answers: Floats, people: Integers) -> Aggregates:
        """Sum up, for charts, the held-out rows whose truth is known."""

    @abstractmethod
    def binned_squares(self, truth: Floats, bins: Integers) -> tuple[Floats | Integers, Floats | Integers, float]:
        """Return each bin's sum of squared outputs wanted and the square of their sum; and the variance of all."""


def read_all(targets: list[Target], table: Table) -> Floats:
    """Return the true answers, a column for each target."""
    return np.column_stack([target.read(table) for target in targets])


def encode_all(targets: list[Target], truth: Floats) -> Floats:
    """Return the outputs that a network should give for the true answers."""
    return np.hstack([target.encode(values) for target, values in zip(targets, truth.T, strict=True)])


def numbered(targets: list[Target], truth: Floats) -> Floats:
    """Like ``encode_all``, but several classes stay one column of their numbers, so they take no more memory."""
    columns = np.empty(truth.shape, np.float32)
    for target, values, column in zip(targets, truth.T, columns.T, strict=True):
        column[:] = values if target.head.units > 1 else target.encode(values)[:, 0]
    return columns


def by_target(targets: list[Target], outputs: Floats) -> list[Floats]:
    """Return each target's own columns of a network's outputs."""
    if len(targets) == 1:
        return [outputs]
    starts = [0, *accumulate(target.head.units for target in targets[:-1])]
    return [outputs[:, start:end] for start, end in pairwise([*starts, None])]


def decode_all(targets: list[Target], outputs: Floats) -> list[Floats]:
    """Turn a network's outputs into each target's probabilities or values."""
    return [target.decode(part) for target, part in zip(targets, by_target(targets, outputs), strict=True)]
