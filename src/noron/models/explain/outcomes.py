"""What a prediction can turn out to be: a class, or a range of a quantity."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import singledispatch
from itertools import pairwise
from typing import Any

import numpy as np

from noron.arrays import Floats
from noron.errors import NoronError
from noron.messages import listed, say, suggest
from noron.models.columns.classes import Classes
from noron.models.columns.knots import quartile_cuts
from noron.models.columns.ordered import OrderedClasses
from noron.models.columns.quantity import Quantity
from noron.models.columns.targets import Target
from noron.models.explain.population import normal_share
from noron.models.explain.subject import Subject
from noron.models.explain.values import as_source, edge
from noron.models.trend import INTERVAL_REACH
from noron.tables import fold, read_table


@dataclass(frozen=True)
class ClassOutcome:
    label: str
    number: int

    def probability(self, answers: Floats) -> Floats:
        return answers[..., self.number]

    def holds(self, truth: float) -> bool:
        return self.number == truth

    def rival(self, choices: list["Outcome"]) -> "Outcome":
        return choices[choices[0] == self]


@dataclass(frozen=True)
class RangeOutcome:
    """From ``low`` to below ``high``. On each side of a prediction, the truth follows half a normal curve."""

    label: str
    low: float
    high: float
    target: Quantity

    def probability(self, answers: Floats) -> Floats:
        return self._share_below(self.high, answers[..., 0]) - self._share_below(self.low, answers[..., 0])

    def holds(self, truth: float) -> bool:
        return self.low <= truth < self.high

    def rival(self, choices: list["Outcome"]) -> "Outcome":
        return choices[-1 if self.low / 2 + self.high / 2 > self.target.mean else 0]

    def _share_below(self, limit: float, predictions: Floats) -> Floats:
        reach = np.abs(np.where(limit < predictions, *self.target.interval(predictions)) - predictions)
        return normal_share((limit - predictions) / np.maximum(reach, 1e-6 * self.target.spread) * INTERVAL_REACH)


Outcome = ClassOutcome | RangeOutcome


def outcomes(subject: Subject) -> list[Outcome]:
    """Return the classes, in their order or else commonest first, or a quantity's ranges, highest first."""
    return _outcomes(subject.target, subject.description.population.extremes[subject.index])


@singledispatch
def _outcomes(target: Target, extremes: tuple[float, float]) -> list[Outcome]:
    raise NotImplementedError(type(target))


@_outcomes.register
def _classes(target: Classes, extremes: tuple[float, float]) -> list[Outcome]:
    order = np.argsort(np.negative(target.shares), kind="stable").tolist()
    return [ClassOutcome(target.labels[number], number) for number in order]


@_outcomes.register
def _ordered(target: OrderedClasses, extremes: tuple[float, float]) -> list[Outcome]:
    return [ClassOutcome(label, number) for number, label in enumerate(target.labels)]


@_outcomes.register
def _ranges(target: Quantity, extremes: tuple[float, float]) -> list[Outcome]:
    if not target.spread:
        return [_range(target, target.mean, math.inf)]
    _, *cuts, _ = quartile_cuts(target.mean, target.spread, *extremes)
    return [_range(target, *edges) for edges in reversed([*pairwise([-math.inf, *cuts, math.inf])])]


def outcome_pair(subject: Subject, a: object, b: object) -> tuple[Outcome, Outcome]:
    """Find two outcomes. One that is not named is the commonest other class, or the farthest range."""
    if len(choices := outcomes(subject)) < 2:
        raise NoronError("explain.one-outcome", target=subject.target.name)
    first, second = (None if named is None else find_outcome(subject, named) for named in (a, b))
    first = first or (second.rival(choices) if second else choices[0])
    second = second or first.rival(choices)
    if first == second:
        others = listed(choice.label for choice in choices if choice != first)
        raise NoronError("explain.same-outcomes", label=first.label, others=others)
    return first, second


def find_outcome(subject: Subject, named: Any) -> Outcome:
    """Find a class by its label; or a range by its label, by a number within it, or as a pair (low, high)."""
    target, choices = subject.target, outcomes(subject)
    labels = [choice.label for choice in choices]
    for choice in choices:
        if fold(str(named)) == fold(choice.label):
            return choice
    if isinstance(target, Quantity) and isinstance(named, tuple | list):
        with suppress(TypeError, ValueError):
            low, high = map(float, named)
            if low < high and (math.isfinite(low) or math.isfinite(high)):
                return _range(target, low, high)
        raise NoronError("explain.bad-range", target=target.name, named=named)
    value = target.read(read_table(as_source({target.name: [str(named)]})))[0]
    for choice in choices:
        if choice.holds(value):
            return choice
    raise NoronError("explain.no-such-outcome", target=target.name, named=named, advice=suggest(str(named), labels))


def _range(target: Quantity, low: float, high: float) -> RangeOutcome:
    start, end = (target.as_date(cut) or edge(cut, target.spread, target.style) for cut in (low, high))
    is_date = target.style.kind == "date"
    below, above = ("charts.before", "charts.or-later") if is_date else ("charts.below", "charts.or-more")
    phrase = below if low == -math.inf else above if high == math.inf else "charts.range"
    return RangeOutcome(say(phrase, low=start, high=end), low, high, target)
