"""One trial: training with some settings, as ``noron.train`` would, and how it went."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from time import monotonic
from typing import Any, Literal

import msgspec
import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from noron.arrays import Floats
from noron.errors import DivergenceError
from noron.messages import Message
from noron.models.columns.targets import Target, Task
from noron.models.dataset import Dataset, TrainingSpec, read_dataset
from noron.models.inferred import infer_spec, with_weights
from noron.models.ordering import Orders, with_orders
from noron.models.recipes.base import Recipe
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.recipes.members import MemberKind
from noron.models.recipes.mlp import MLP
from noron.models.recipes.unstopped import Unstopped
from noron.models.records import Roles
from noron.models.texts import cross_fitted, with_texts
from noron.models.train import train
from noron.models.validation.cross_validation import fit_on_folds, narrowed
from noron.models.validation.metrics import ClassScore, Score
from noron.models.validation.scoring import HeldOut, score_holdout, score_out_of_fold
from noron.models.validation.split import Split
from noron.models.validation.weighted import of_rows
from noron.networks.architecture import Layer
from noron.options import Progress
from noron.tables import Table

Hyperparameters = dict[str, Any]
"""Those of one kind of member, or the options of a plain network. None at all stand for the default committee."""
Status = Literal["finished", "stopped", "diverged", "failed"]

_LEAST_PROBABILITY = 1e-7
_MUON_RATE = 0.35
_HEAD_START = 0.2  # The share of its time by which a trial may lag before it is given up.


def is_plain(settings: Hyperparameters) -> bool:
    return bool(settings) and "length" not in settings


def recipe_of(settings: Hyperparameters) -> Recipe:
    if is_plain(settings):
        return MLP(settings)
    if not settings:
        return EmbeddingEnsemble(distils=False)
    sizes, activation = settings["hidden"], settings["activation"]
    kind = MemberKind(
        name=f"{len(sizes)} x {sizes[0]} {activation}",
        hidden=tuple(Layer(units, activation, settings["dropout"]) for units in sizes),
        **{name: settings[name] for name in ("values", "steps", "spikes", "sparsity", "rate", "decay")},
        # Muon's step costs as much as three rows for each unit, so a wider network takes fewer.
        **({"muon_rate": _MUON_RATE, "batch": max(1, sizes[0] / 32)} if settings["solver"] == "muon" else {}),
    )
    length = settings["length"]
    return EmbeddingEnsemble((kind,), length, distils=False) if settings["stops"] else Unstopped(kind, length)


@dataclass(frozen=True)
class Problem:
    """What stays the same from trial to trial."""

    table: Table
    target: str
    task: Task | None
    ignore: list[str]
    roles: Roles
    seed: int
    weights: str | None = None
    order: Iterable[object] | None = None
    stored: Orders = field(default_factory=dict)
    weightless: list[Message] = field(default_factory=list)

    def spec(self, recipe: Recipe) -> TrainingSpec:
        ignore = [*self.ignore, *filter(None, [self.weights])]
        spec = infer_spec(
            self.table, [self.target], recipe, task=self.task, ignore=ignore, roles=self.roles, seed=self.seed
        )
        return with_weights(with_orders(spec, self.stored, self.order), self.weights, None, self.weightless)

    def prepared(self, recipe: Recipe, targets: list[Target] | None = None) -> TrainingSpec:
        spec = self.spec(recipe)
        return recipe.prepare(with_texts(replace(spec, targets=targets or spec.targets), None))

    def held_out(self, recipe: Recipe, progress: Progress) -> HeldOut:
        """Train, and answer for the latest rows if those are the harder test, or else for each fold."""
        spec = self.prepared(recipe)
        data, split = grouped(spec)
        later = narrowed(split, data, spec.roles, self.seed, None).later
        data = cross_fitted(data, spec, None, unseen=later.rows) if later else cross_fitted(data, spec, None)
        fit = fit_on_folds(recipe, data.only(~later.rows) if later else data, self.seed, progress, None)
        on_folds = score_out_of_fold(fit)
        return (score_holdout(fit, on_folds, data.only(later.rows)) if later else on_folds)[0]

    def narrowed_to(self, inputs: list[str]) -> "Problem":
        """Return just what a trial needs, since it may run on other people's computers."""
        who, when = self.roles.who, self.roles.when
        when = when if when and (when.is_harder or when.is_told or when.name in inputs) else None
        names = [name for name in self.table.names if name in (*inputs, self.target, self.weights, when and when.name)]
        numbers = []
        if who and who.name not in names:  # Numbered as they first come, which tells no more than the rows' order does.
            _, first, group = np.unique(self.roles.groups(self.table), return_index=True, return_inverse=True)
            numbers.append(pl.Series(who.name, first[group]))
        table = self.table.only(names, numbers)
        ignore = [name for name in self.ignore if name in table]
        stored = {name: order for name, order in self.stored.items() if name in names}
        return replace(self, table=table, ignore=ignore, roles=Roles(who, when), stored=stored)


def grouped(spec: TrainingSpec) -> tuple[Dataset, Split]:
    """Read the rows, in the groups that are never parted."""
    data = read_dataset(spec)[0]
    split = Split.of(spec.table, spec.rows, spec.roles, data.groups, spec.seed)
    return replace(data, groups=split.groups), split


class Trial(msgspec.Struct, frozen=True):
    """Trials count from 1. Only one that finished has a ``score``; the ``note`` says what became of any other.

    One that can be blended has a ``paired`` score too: that of its best blend with the default committee alone.
    """

    number: int
    settings: Hyperparameters
    status: Status
    seconds: float = 0.0
    score: float | None = None
    note: str = ""
    paired: float | None = None


@dataclass(frozen=True)
class Answers:
    """A trial's ``values`` for the held-out rows: a quantity's misses, or the probabilities of the true classes.

    A blend's values are the same blend of its trials'. They are about single rows, so they are never written down.
    """

    values: Floats
    weights: Floats | None
    are_misses: bool

    @classmethod
    def of(cls, held_out: HeldOut) -> "Answers":
        target, truth, answers = held_out.target, held_out.truth, held_out.answers
        rows = np.flatnonzero(target.is_known(truth))
        values = (answers - truth)[rows] if target.is_continuous else answers[rows, truth[rows].astype(int)]
        return cls(values.astype(float), of_rows(held_out.weights, rows), target.is_continuous)

    def loss(self, values: Floats) -> float:
        if self.are_misses:
            return math.sqrt(np.average(np.square(values), weights=self.weights))
        return float(np.average(-np.log(np.clip(values, _LEAST_PROBABILITY, 1)), weights=self.weights))

    def paired_with(self, other: "Answers") -> float:
        return min(self.loss(share * other.values + (1 - share) * self.values) for share in (0.1, 0.25, 0.5, 0.75, 1))


Outcome = tuple[Trial, Answers | None]


class _OverrunError(Exception):
    pass


def attempt(
    problem: Problem, number: int, settings: Hyperparameters, limit: float, tick: Callable[[], None] = lambda: None
) -> Outcome:
    """Train for at most ``limit`` seconds, calling ``tick`` often."""
    is_steady = "length" in settings  # So its pace soon shows whether it will finish.

    def check(share: float) -> None:
        tick()
        if monotonic() - start > limit * (min(1, share + _HEAD_START) if is_steady else 1):
            raise _OverrunError

    def ended(status: Status, score: float | None = None, answers: Answers | None = None, note: str = "") -> Outcome:
        return Trial(number, settings, status, round(monotonic() - start, 3), score, note), answers

    warm_up()
    start = monotonic()
    try:
        with threadpool_limits(1, "blas"):  # Or a sum's last digits would depend on the number of cores.
            answers = Answers.of(problem.held_out(recipe_of(settings), check))
    except _OverrunError:
        return ended("stopped")
    except DivergenceError:
        return ended("diverged")
    except (ValueError, ArithmeticError, MemoryError) as error:
        return ended("failed", note=str(error) or type(error).__name__)
    return (
        ended("finished", score, answers) if math.isfinite(score := answers.loss(answers.values)) else ended("diverged")
    )


def loss(score: Score) -> float:
    """The search's measure. Accuracy moves in steps too coarse to tell close rivals apart."""
    return score.log_loss if isinstance(score, ClassScore) else score.rmse


def ranked(trials: list[Trial]) -> list[Trial]:
    """Put the best first, and of equals the earliest."""
    return sorted(trials, key=lambda trial: (math.inf if trial.score is None else trial.score, trial.number))


@cache
def warm_up() -> None:
    """Load each kernel, or compile it, so that no trial is charged for that."""
    line = np.linspace(0, 1, 12)
    for solver in "adam", "lm":
        train(pl.DataFrame({"x": line, "y": line}), "y", hidden=1, solver=solver, epochs=1)
