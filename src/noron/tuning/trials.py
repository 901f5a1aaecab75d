"""One trial: training with some settings, as ``noron.train`` would, and how it went."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from time import monotonic
from typing import Any, Literal

import msgspec
import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from noron.errors import DivergenceError
from noron.models import TableModel
from noron.models.columns.targets import Task
from noron.models.dataset import TrainingSpec
from noron.models.inferred import infer_spec
from noron.models.ordering import stored_orders, with_orders
from noron.models.recipes.base import Recipe
from noron.models.records import Roles
from noron.models.train import choose_recipe, train, train_model
from noron.models.validation.metrics import ClassScore, Score
from noron.options import Progress
from noron.tables import Table

Hyperparameters = dict[str, Any]
"""The options of one plain network. None at all stand for the default committee."""
Status = Literal["finished", "stopped", "diverged", "failed"]


def recipe_of(settings: Hyperparameters) -> Recipe:
    return choose_recipe("noron", None, settings)


@dataclass(frozen=True)
class Problem:
    """What stays the same from trial to trial."""

    table: Table
    target: str
    task: Task | None
    ignore: list[str]
    roles: Roles
    seed: int

    def train(self, settings: Hyperparameters, progress: Progress) -> TableModel:
        recipe = recipe_of(settings)
        return train_model(self.spec(recipe), recipe, progress=progress)

    def spec(self, recipe: Recipe) -> TrainingSpec:
        spec = infer_spec(
            self.table, [self.target], recipe, task=self.task, ignore=self.ignore, roles=self.roles, seed=self.seed
        )
        return with_orders(spec, stored_orders(self.table), None)

    def narrowed_to(self, inputs: list[str]) -> "Problem":
        """Return just what a trial needs, since it may run on other people's computers."""
        who, when = self.roles.who, self.roles.when
        when = when if when and (when.is_harder or when.is_told or when.name in inputs) else None
        names = [name for name in self.table.names if name in (*inputs, self.target, when and when.name)]
        numbers = []
        if who and who.name not in names:  # Numbered as they first come, which tells no more than the rows' order does.
            _, first, group = np.unique(self.roles.groups(self.table), return_index=True, return_inverse=True)
            numbers.append(pl.Series(who.name, first[group]))
        table = self.table.only(names, numbers)
        return replace(
            self, table=table, ignore=[name for name in self.ignore if name in table], roles=Roles(who, when)
        )


class Trial(msgspec.Struct, frozen=True):
    """Trials count from 1. Only one that finished has a ``score``; the ``note`` says what became of any other."""

    number: int
    settings: Hyperparameters
    status: Status
    seconds: float = 0.0
    score: float | None = None
    note: str = ""


class _OverrunError(Exception):
    pass


def attempt(
    problem: Problem, number: int, settings: Hyperparameters, limit: float, tick: Callable[[], None] = lambda: None
) -> Trial:
    """Train for at most ``limit`` seconds, calling ``tick`` often."""

    def check(share: float) -> None:
        tick()
        if monotonic() - start > limit:
            raise _OverrunError

    def ended(status: Status, score: float | None = None, note: str = "") -> Trial:
        return Trial(number, settings, status, round(monotonic() - start, 3), score, note)

    warm_up()
    start = monotonic()
    try:
        with threadpool_limits(1, "blas"):  # Or a sum's last digits would depend on the number of cores.
            score = loss(problem.train(settings, check).scores[0].network)
    except _OverrunError:
        return ended("stopped")
    except DivergenceError:
        return ended("diverged")
    except (ValueError, ArithmeticError, MemoryError) as error:
        return ended("failed", note=str(error) or type(error).__name__)
    return ended("finished", score) if math.isfinite(score) else ended("diverged")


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
    for solver in "adam", "scg", "lm":
        train(pl.DataFrame({"x": line, "y": line}), "y", hidden=1, solver=solver, epochs=1)
