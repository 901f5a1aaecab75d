"""Arithmetic that is written once, on ``Numbers``, and comes out as SQL or as ONNX nodes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, Self, TypeVar

import numpy as np

from noron.arrays import Floats
from noron.kernels.layout import Transfer
from noron.models.columns.inputs import Cycle
from noron.models.columns.number import CYCLE_DAYS

Operation = Literal["Add", "Sub", "Mul", "Div", "Max", "Min", "Less", "Exp", "Log", "Sqrt", "Floor"]
Reduction = Literal["ReduceSum", "ReduceMax", "ArgMax"]
Constant = float | Sequence[float] | Floats

SECONDS_A_DAY = 86_400
_LARGEST_EXPONENT = 200.0  # Some databases raise an error where others overflow or underflow.
_NO_FRACTIONS = 1.5 * 2**52  # A double of this size has no room for them.
_DAYS_TO_1970 = 719_469


class Numbers(ABC):
    """``width`` doubles for each row of a table. A single one spreads over several, as in NumPy."""

    width: int

    @abstractmethod
    def apply(self, operation: Operation, *operands: Self | Constant) -> Self:
        """Return the operation's result, number by number. "Less" gives 1 or 0."""

    @abstractmethod
    def reduce(self, reduction: Reduction) -> Self:
        """Return one number for each row. "ArgMax" is the place of the first of the largest."""

    @abstractmethod
    def part(self, start: int, stop: int) -> Self: ...

    def kept(self) -> Self:
        """Return the same numbers, marked as worth computing once for several uses."""
        return self

    def __add__(self, other: Self | Constant) -> Self:
        return self.apply("Add", self, other)

    def __sub__(self, other: Self | Constant) -> Self:
        return self.apply("Sub", self, other)

    def __rsub__(self, other: float) -> Self:
        return self.apply("Sub", other, self)

    def __mul__(self, other: Self | Constant) -> Self:
        return self.apply("Mul", self, other)

    def __truediv__(self, other: Self | Constant) -> Self:
        return self.apply("Div", self, other)

    def __rtruediv__(self, other: float) -> Self:
        return self.apply("Div", other, self)

    def below(self, other: Self | Constant) -> Self:
        return self.apply("Less", self, other)

    def at_least(self, low: Constant) -> Self:
        return self.apply("Max", self, low)

    def clip(self, low: Constant, high: Constant) -> Self:
        return self.apply("Min", self.at_least(low), high)

    def exp(self) -> Self:
        return self.apply("Exp", self.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))

    def log(self) -> Self:
        return self.apply("Log", self)

    def sqrt(self) -> Self:
        return self.apply("Sqrt", self)

    def floor(self) -> Self:
        return self.apply("Floor", self)

    def rounded(self) -> Self:
        """To the nearest whole number, and halves to the even one, on which the databases' ROUND does not agree."""
        return self + _NO_FRACTIONS - _NO_FRACTIONS


N = TypeVar("N", bound=Numbers)


def respond(transfer: Transfer, net: N) -> N:
    """Return a layer's outputs, given its net inputs."""
    match transfer:
        case Transfer.PURELIN:
            return net
        case Transfer.POSLIN:
            return net.at_least(0)
        case Transfer.LOGSIG:
            return 1 / ((0 - net).exp() + 1)
        case Transfer.SILU:
            return net / ((0 - net).exp() + 1)
        case Transfer.BIPOLAR:
            return 1 - 2 / (net.exp() + 1)
        case Transfer.TANSIG:
            return respond(Transfer.BIPOLAR, net * 2)
        case Transfer.SATLIN:
            return net.clip(0, 1)
        case Transfer.SATLINS:
            return net.clip(-1, 1)
        case Transfer.GAUSSIAN:
            return (0 - net * net).exp()
        case Transfer.EXP:
            return net.exp()
        case Transfer.HARDLIM:
            return 1 - net.below(0)
        case Transfer.HARDLIMS:
            return 1 - net.below(0) * 2
        case Transfer.SOFTMAX:
            return as_shares(_beside_largest(net))
        case Transfer.COMPET:
            winner, places = net.reduce("ArgMax").kept(), np.arange(net.width, dtype=float)
            return winner.below(places + 1) - winner.below(places)


def as_shares(amounts: N) -> N:
    amounts = amounts.kept()
    return amounts / amounts.reduce("ReduceSum").kept()


def as_probabilities(outputs: N, *, exclusive: bool) -> N:
    """The twin of ``networks.scaling.as_probabilities``."""
    return as_shares(outputs.at_least(0) + _beside_largest(outputs) * 1e-6) if exclusive else outputs.clip(0, 1)


def _beside_largest(values: N) -> N:
    return (values - values.reduce("ReduceMax").kept()).exp()


def interpolated(value: N, knots: Sequence[float], heights: Sequence[float]) -> N:
    """Follow the straight lines between a few knots, and stay level beyond the ends."""
    if len(knots) == 1:
        return value * 0 + heights[0]
    climbs = (value.clip(knots[:-1], knots[1:]) - knots[:-1]) * (np.diff(heights) / np.diff(knots))
    return climbs.reduce("ReduceSum") + heights[0]


def in_cycle(days: N, cycle: Cycle) -> N:
    """Return how many days into its cycle a moment is, to six decimals."""
    days, length = days.floor() if cycle == "week" else days, CYCLE_DAYS[cycle]
    return ((days - (days / length).floor() * length) * 1e6).rounded() / 1e6


def days_since_1970(year: N, month: N, day: N, seconds: N) -> tuple[N, N]:
    """Return a moment as a number of days, and 1 if the calendar has that day or else 0."""
    days = _month_start(year, month) + day - 1
    is_real = (1 - month.below(1)) * month.below(13) * (1 - day.below(1)) * days.below(_month_start(year, month + 1))
    return (days * SECONDS_A_DAY + seconds) / SECONDS_A_DAY, is_real


def _month_start(year: N, month: N) -> N:
    """Years are counted from March, so that a leap day comes last."""
    is_early = month.below(3)
    years, months = year - is_early, month - 3 + is_early * 12
    leap_days = (years / 4).floor() - (years / 100).floor() + (years / 400).floor()
    return years * 365 + leap_days + ((months * 153 + 2) / 5).floor() + 1 - _DAYS_TO_1970
