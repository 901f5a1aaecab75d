"""Trainers that take one step an epoch, along the gradient of the whole set."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats
from noron.kernels.layout import Samples
from noron.messages import Message
from noron.networks.monitor import Monitor
from noron.networks.rng import Rng
from noron.networks.sweeps import Sweeper
from noron.networks.threads import one_blas_thread

Objective = Callable[[Floats], tuple[float, Floats]]
"""From the weights, as one vector, to the loss and its gradient."""


@dataclass(kw_only=True)
class BatchTrainer(ABC):
    """``penalty`` is as for ``Descent``. Training ends when the gradient's length falls to ``least_gradient``."""

    penalty: float = 0.0
    least_gradient: float = 1e-7

    def run(self, monitor: Monitor, samples: Samples, rows: ArrayLike | None, rng: Rng | None) -> None:
        network = monitor.network
        with Sweeper(network, samples, rows) as sweeper, np.errstate(all="ignore"):  # The monitor spots divergence.
            sweeper.rule["penalty"] = self.penalty

            def objective(weights: Floats) -> tuple[float, Floats]:
                network.set_parameters(weights)
                losses = sweeper.sweep(sweeper.rows, monitor.tick)
                return losses.error + losses.penalty, sweeper.gradient[network.live].astype(np.float64)

            self._minimise(objective, network.parameters().astype(np.float64), monitor)

    @abstractmethod
    def _minimise(self, objective: Objective, weights: Floats, monitor: Monitor) -> None: ...


@dataclass(kw_only=True)
class SteppingTrainer(BatchTrainer):
    @abstractmethod
    def steps(self, objective: Objective, weights: Floats) -> Iterator[tuple[Floats, float, Floats]]:
        """Yield the weights, their loss and their gradient after each epoch."""

    def _minimise(self, objective: Objective, weights: Floats, monitor: Monitor) -> None:
        for reached, loss, gradient in self.steps(objective, weights):
            monitor.network.set_parameters(reached)
            if not monitor.record(loss, flat=bool(np.linalg.norm(gradient) <= self.least_gradient)):
                return


@dataclass(kw_only=True)
class VariableRate(SteppingTrainer):
    """Momentum with a rate that rises while the error falls, and drops when a step fails (Vogl et al., 1988)."""

    rate: float = 0.01
    momentum: float = 0.9

    def steps(self, objective: Objective, weights: Floats) -> Iterator[tuple[Floats, float, Floats]]:
        rate, momentum, change = self.rate, self.momentum, np.zeros_like(weights)
        loss, gradient = objective(weights)
        while True:
            change = momentum * change - (1 - momentum) * rate * gradient
            new_loss, new_gradient = objective(weights + change)
            if new_loss <= 1.04 * loss:
                if new_loss < loss:
                    rate, momentum = 1.05 * rate, self.momentum
                weights, loss, gradient = weights + change, new_loss, new_gradient
            else:
                rate, momentum, change = 0.7 * rate, 0.0, np.zeros_like(weights)
            yield weights, loss, gradient


@dataclass(kw_only=True)
class DeltaBarDelta(SteppingTrainer):
    """A rate for each weight, which grows while its gradient keeps its sign and halves otherwise (Jacobs, 1988)."""

    rate: float = 0.01

    def steps(self, objective: Objective, weights: Floats) -> Iterator[tuple[Floats, float, Floats]]:
        rates, trend = np.full_like(weights, self.rate), np.zeros_like(weights)
        _, gradient = objective(weights)
        while True:
            rates = np.select([trend * gradient > 0, trend * gradient < 0], [rates + 0.01, rates * 0.5], rates)
            weights, trend = weights - rates * gradient, 0.7 * trend + 0.3 * gradient
            loss, gradient = objective(weights)
            yield weights, loss, gradient


@dataclass(kw_only=True)
class Rprop(SteppingTrainer):
    """A step size for each weight, steered by the gradient's sign alone (iRPROP-; Igel and Hüsken, 2000)."""

    def steps(self, objective: Objective, weights: Floats) -> Iterator[tuple[Floats, float, Floats]]:
        sizes, last_signs = np.full_like(weights, 0.1), np.zeros_like(weights)
        _, gradient = objective(weights)
        while True:
            agreement = np.sign(gradient) * last_signs
            sizes = np.clip(sizes * np.select([agreement > 0, agreement < 0], [1.2, 0.5], 1.0), 1e-6, 50)
            last_signs = np.where(agreement < 0, 0, np.sign(gradient))
            weights = weights - last_signs * sizes
            loss, gradient = objective(weights)
            yield weights, loss, gradient


@dataclass(kw_only=True)
class ScaledConjugateGradient(SteppingTrainer):
    """Conjugate directions, with a damped estimate of the curvature in place of a line search (Møller, 1993)."""

    def steps(self, objective: Objective, weights: Floats) -> Iterator[tuple[Floats, float, Floats]]:
        loss, gradient = objective(weights)
        direction, damping, applied, moved, curvature, epoch = -gradient, 5e-7, 0.0, True, 0.0, 0
        while descent := -float(direction @ gradient):
            epoch, square = epoch + 1, float(direction @ direction)
            if moved:
                nudge = 5e-5 / math.sqrt(square)
                curvature = float(direction @ (objective(weights + nudge * direction)[1] - gradient)) / nudge
            curvature += (damping - applied) * square
            if curvature <= 0:
                applied = 2 * (damping - curvature / square)
                curvature, damping = damping * square - curvature, applied
            trial = weights + descent / curvature * direction
            new_loss, new_gradient = objective(trial)
            # The fall in the loss, as a share of what a parabola promised.
            trust = 2 * curvature * (loss - new_loss) / descent / descent if math.isfinite(new_loss) else -1.0
            if moved := trust >= 0:
                carried = new_gradient @ (new_gradient - gradient) / descent if epoch % len(weights) else 0.0
                weights, loss, gradient = trial, new_loss, new_gradient
                direction, applied = carried * direction - gradient, 0.0
                damping /= 4 if trust >= 0.75 else 1
            else:
                applied = damping
            if trust < 0.25:
                damping += curvature * (1 - trust) / square
            if damping > 1e100:  # Rounding now hides any further fall.
                break
            yield weights, loss, gradient
        yield weights, loss, np.zeros_like(weights)


@dataclass(kw_only=True)
class Lbfgs(BatchTrainer):
    """SciPy's limited-memory BFGS. Here ``least_gradient`` bounds the gradient's largest entry."""

    most_evaluations: int = 15_000

    def _minimise(self, objective: Objective, weights: Floats, monitor: Monitor) -> None:
        from scipy.optimize import OptimizeResult, minimize

        going = True

        def record(intermediate_result: OptimizeResult) -> None:
            nonlocal going
            monitor.network.set_parameters(intermediate_result.x)
            if not (going := monitor.record(float(intermediate_result.fun))):
                raise StopIteration

        limits = {"maxiter": monitor.stops.epochs + 1, "maxfun": self.most_evaluations, "gtol": self.least_gradient}
        with one_blas_thread:
            result = minimize(objective, weights, method="L-BFGS-B", jac=True, callback=record, options=limits)
        if going:
            monitor.network.set_parameters(result.x)
            if not monitor.epochs and not monitor.record(float(result.fun), flat=result.success):
                return
            if result.nfev > self.most_evaluations:
                monitor.end("limit", Message("stopping.evaluations", most=self.most_evaluations))
            else:
                monitor.end("minimum", Message("stopping.not-falling"))
