"""Watching a training run: its curves, its best weights and when it should stop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from noron.arrays import Floats, Integers
from noron.errors import DivergenceError
from noron.kernels.layout import Samples
from noron.messages import Message, counted, sentences, verbatim
from noron.networks.network import Network
from noron.networks.threads import check_abandoned

Ending = Literal["goal", "minimum", "level", "still", "patience", "limit", "interrupted"]

_LEVEL_EPOCHS, _LEVEL_SHARE = 10, 0.005


@dataclass(frozen=True, kw_only=True)
class Stops:
    """Training ends at the first of these.

    Attributes
    ----------
    epochs
        The limit.
    goal
        The root-mean-square error on the training samples is at most this.
    patience
        So many epochs in a row fail to beat the best error by ``tolerance``.
    still_epochs
        So many epochs in a row move no weight by as much as ``least_change``.
    noise_floor
        The training loss has levelled off above this. Below it a fit is all but exact, and slow gains are still real.
    """

    epochs: int
    goal: float | None = None
    patience: float = math.inf
    tolerance: float = 0.0
    still_epochs: float = 1
    least_change: float = 0.0
    noise_floor: float = math.inf


@dataclass
class History:
    """How training has gone. A later run may carry on with it."""

    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    best: float = math.inf
    best_epoch: int = 0
    best_weights: Floats | None = None
    stale: int = 0
    ending: Ending | None = None
    reason: Message = field(default_factory=lambda: verbatim(""))

    @property
    def is_level(self) -> bool:
        """Whether the training loss has hardly moved of late."""
        recent = self.training[-_LEVEL_EPOCHS - 1 :]
        return len(recent) > _LEVEL_EPOCHS and min(recent) >= (1 - _LEVEL_SHARE) * max(recent)


class Monitor:
    """A trainer reports each epoch's loss to ``record``, and goes on while that returns True.

    Parameters
    ----------
    validate
        Returns the network's error on rows it is not learning from. If given, patience watches that
        rather than the training loss, and the run ends with the weights that did best.
    distance
        Returns the root-mean-square error that ``stops.goal`` bounds; see ``rms_meter``.
    progress
        Is told every few tens of milliseconds how many epochs are done, fractions included.
    """

    def __init__(
        self,
        network: Network,
        stops: Stops,
        *,
        validate: Callable[[], float] | None = None,
        distance: Callable[[], float] | None = None,
        progress: Callable[[float], None] | None = None,
        history: History | None = None,
    ) -> None:
        self.network, self.stops, self.validate, self.progress = network, stops, validate, progress
        self.history = history or History()
        self.distance, self.epochs, self._still = distance, 0, 0
        self.first_weights, self._last_good = network.weights.copy(), network.weights.copy()

    def tick(self, part_of_epoch: float = 0.0) -> None:
        check_abandoned()
        if self.progress:
            self.progress(self.epochs + part_of_epoch)

    def skip(self, most: int) -> int:
        """Before an epoch: count up to ``most`` epochs as done unseen, and return how many. A subclass may allow some.

        They then run in one kernel call with the next, which saves Python's time where epochs are short.
        """
        return 0

    def passes_over(self, loss: float, weights: Floats) -> bool:
        """After an epoch: say whether to go on without ``record``. A subclass may; this class records every epoch."""
        return False

    def record(self, loss: float, *, flat: bool = False, on_plateau: Callable[[], bool] | None = None) -> bool:
        """Note an epoch, which ended where the gradient vanishes if ``flat``.

        When patience runs out, ``on_plateau`` may change the trainer and ask for more.
        """
        history = self.history
        self.epochs += 1
        if self.stops.least_change:
            moved = np.abs(self.network.weights - self._last_good).max() >= self.stops.least_change
            self._still = 0 if moved else self._still + 1
        self._check_finite(loss)
        history.training.append(loss)
        watched = loss
        if self.validate:
            history.validation.append(watched := self.validate())
        history.stale = 0 if watched <= history.best - self.stops.tolerance else history.stale + 1
        if watched < history.best:
            history.best, history.best_epoch = watched, len(history.training)
            history.best_weights = self.network.weights.copy() if self.validate else None
        self.tick()
        if self.stops.goal is not None and self.distance and self.distance() <= self.stops.goal:
            return self.end("goal", Message("stopping.goal", goal=self.stops.goal))
        if flat:
            return self.end("minimum", Message("stopping.flat"))
        if loss > self.stops.noise_floor and self.epochs > _LEVEL_EPOCHS and history.is_level:
            return self.end("level", Message("stopping.level"))
        if self._still >= self.stops.still_epochs:
            return self.end("still", Message("stopping.still", change=self.stops.least_change, count=self._still))
        if history.stale >= self.stops.patience:
            if not (on_plateau and on_plateau()):
                what = Message("stopping.validation-error" if self.validate else "stopping.training-loss")
                code = "stopping.little-better" if self.stops.tolerance else "stopping.no-better"
                return self.end("patience", Message(code, what=what, margin=self.stops.tolerance, count=history.stale))
            history.stale = 0
        return self.epochs < self.stops.epochs or self.end("limit", Message("stopping.limit"))

    def end(self, ending: Ending, cause: Message) -> bool:
        """Close the run with its cause in words, and return False."""
        history = self.history
        history.ending = ending
        history.reason = Message("stopping.stopped", epochs=counted(self.epochs, "epoch"), cause=cause)
        if self.validate and history.best_weights is not None:
            self.network.restore(history.best_weights)
            history.reason = sentences(history.reason, Message("stopping.best-kept", epoch=history.best_epoch))
        return False

    def explain_missed_goal(self) -> None:
        """If the run has ended short of its goal, add to its reason by how much, and what to change."""
        history = self.history
        if self.stops.goal is not None and self.distance and history.ending != "goal":
            cut_short = history.ending == "limit" and not history.is_level
            missed = Message("stopping.goal-missed", goal=self.stops.goal, error=self.distance())
            advice = Message("stopping.more-epochs" if cut_short else "stopping.more-units")
            history.reason = sentences(history.reason, missed, advice)

    def interrupt(self) -> None:
        """Close the run at the last whole epoch, since a trainer may have been trying out other weights."""
        self.network.restore(self._last_good)
        self.end("interrupted", Message("stopping.interrupted"))

    def _check_finite(self, loss: float) -> None:
        if not (math.isfinite(loss) and np.isfinite(self.network.weights).all()):
            self.network.restore(self._last_good)
            raise DivergenceError("stopping.not-finite", epoch=self.epochs)
        np.copyto(self._last_good, self.network.weights)


def rms_error(network: Network, samples: Samples, rows: Integers, units: Floats | float = 1.0) -> float:
    """The root of the mean squared error over the rows and outputs. ``units`` undoes a scaling of the targets."""
    return rms_meter(network, samples, rows, units)()


def rms_meter(network: Network, samples: Samples, rows: Integers, units: Floats | float = 1.0) -> Callable[[], float]:
    """Return what gives the ``rms_error`` again and again as the weights change."""
    answer = network.answering(samples._replace(targets=samples.targets[:0]), rows)
    targets = samples.targets[rows].astype(np.float64)
    known = ~np.isnan(targets)
    weights = known * (samples.weights[rows, None].astype(np.float64) if len(samples.weights) else 1.0)
    roots, total, targets = np.sqrt(weights) * units, float(weights.sum()), np.where(known, targets, 0)

    def measure() -> float:
        misses = (answer()[0] - targets) * roots
        return math.sqrt(float(np.square(misses, out=misses).sum()) / total)

    return measure
