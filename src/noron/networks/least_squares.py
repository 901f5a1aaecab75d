"""Trainers that solve for each step: Levenberg-Marquardt, and its Bayesian regularisation."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noron.errors import NoronError
from noron.kernels.jacobian import jacobian_rows
from noron.kernels.layout import Floats, Loss, Samples
from noron.networks.buffers import workspace
from noron.networks.chance import Random
from noron.networks.monitor import Monitor
from noron.networks.network import Network
from noron.networks.samples import densified, mass, row_numbers
from noron.networks.threads import one_blas_thread

MOST_WEIGHTS = 10_000  # Two square matrices of this side take 1.6 GB.
_CHUNK_NUMBERS = 1 << 17
_MOST_DAMPING = 1e10


class _NormalEquations:
    """``J'J``, ``J'e`` and the sum of squared errors at a network's weights, added up a chunk of ``J`` at a time."""

    def __init__(self, monitor: Monitor, samples: Samples, rows: ArrayLike | None) -> None:
        from scipy.linalg import blas, lapack

        self.blas, self.lapack, self.monitor, network = blas, lapack, monitor, monitor.network
        self.size = network.architecture.weight_count
        network.check_trainable()
        if (network.net(samples).heads["loss"] != Loss.SQUARED_ERROR).any() or network.bases:
            raise NoronError("The solvers 'lm' and 'bayes' minimise the squared error. Use that loss, or 'scg'.")
        if self.size > MOST_WEIGHTS:
            raise NoronError(
                f"The solvers 'lm' and 'bayes' would need {16e-9 * self.size**2:,.1f} GB of memory for this network's "
                f"{self.size:,} weights, and take at most {MOST_WEIGHTS:,}. Use 'scg' or 'adam', or fewer units."
            )
        self.samples, self.rows = samples, row_numbers(samples, rows)
        self.mass, self._answer = mass(samples, self.rows), network.answering(samples, self.rows)
        known = (~np.isnan(samples.targets[self.rows])).sum(axis=1)
        self.errors = float(np.sum(known * (samples.weights[self.rows] if len(samples.weights) else 1)))
        chunk = min(len(self.rows), max(256, _CHUNK_NUMBERS // self.size))
        self._work = workspace(network.net(densified(network.architecture, samples, self.rows[:1])[0]), chunk)
        self._chunk = np.empty((chunk, self.size + 1))
        self._sums = np.zeros((self.size + 1, self.size + 1), order="F")
        self._factor = np.empty((self.size, self.size), order="F")
        self._diagonal = self._factor.reshape(-1, order="F")[:: self.size + 1]

    def linearise(self) -> tuple[Floats, float]:
        """Work the sums out afresh, and return ``J'e`` and the sum of squared errors."""
        network, kept = self.monitor.network, 0.0
        for start in range(0, len(self.rows), len(self._chunk)):
            samples, rows = densified(network.architecture, self.samples, self.rows[start : start + len(self._chunk)])
            for output in range(network.outputs):
                jacobian_rows(network.net(samples), samples, rows, self._work, output, self._chunk)
                self.blas.dsyrk(1.0, self._chunk[: len(rows)].T, kept, self._sums, overwrite_c=True)
                kept = 1.0
                self.monitor.tick()
        return self._sums[:-1, -1].copy(), float(self._sums[-1, -1])

    def squared_error(self) -> float:
        return 2 * self.mass * self._answer()[1]

    def factorise(self, scale: float, ridge: float) -> bool:
        """Find the Cholesky factor of ``scale J'J + ridge I``, and say whether it has one."""
        np.multiply(self._sums[:-1, :-1], scale, out=self._factor)
        self._diagonal += ridge
        return bool(self.lapack.dpotrf(self._factor, clean=True, overwrite_a=True)[1] == 0)

    def solve(self, right: Floats) -> Any:
        return self.lapack.dpotrs(self._factor, right)[0]

    def trace_of_inverse(self) -> float:
        inverse = self.lapack.dtrtri(self._factor, overwrite_c=True)[0]
        return float(np.einsum("ij,ij", inverse, inverse))


@dataclass(kw_only=True)
class LevenbergMarquardt:
    """Gauss-Newton steps, damped towards gradient descent until they lower the error (Hagan and Menhaj, 1994).

    It minimises ``beta * SSE + alpha * SSW``, where SSW sums the squared weights and biases, ``beta`` is 1 and
    ``alpha`` is ``penalty``. If ``bayesian``, it estimates the two from the data after each step
    (MacKay, 1992; Foresee and Hagan, 1997).
    """

    bayesian: bool = False
    penalty: float = 0.0
    least_gradient: float = 1e-7
    effective_weights: float | None = field(default=None, init=False)

    def run(self, monitor: Monitor, samples: Samples, rows: ArrayLike | None, random: Random | None) -> None:
        network, equations = monitor.network, _NormalEquations(monitor, samples, rows)
        alpha, beta, damping = self.penalty, 1.0, 0.005 if self.bayesian else 0.001
        # Waking BLAS's threads costs more than small matrices do. A wild trial step is simply refused.
        with one_blas_thread if equations.size < 400 else nullcontext(), np.errstate(all="ignore"):
            pull, error = equations.linearise()
            while True:
                weights = network.parameters().astype(np.float64)
                damping = _step(network, equations, weights, pull, error, alpha, beta, damping)
                if damping <= _MOST_DAMPING:
                    weights = network.parameters().astype(np.float64)
                    pull, error = equations.linearise()
                    if self.bayesian:
                        alpha, beta = self._reestimate(equations, float(weights @ weights), error, alpha, beta)
                slope = np.linalg.norm(pull - alpha / beta * weights) / equations.mass
                if not monitor.record(error / (2 * equations.mass), flat=bool(slope <= self.least_gradient)):
                    return
                if damping > _MOST_DAMPING:
                    monitor.end("minimum", "no step, however damped, lowered the error")
                    return

    def _reestimate(
        self, equations: _NormalEquations, squares: float, error: float, alpha: float, beta: float
    ) -> tuple[float, float]:
        if alpha == 0:
            self.effective_weights = float(equations.size)
        elif equations.factorise(beta, alpha):
            self.effective_weights = max(0.0, equations.size - alpha * equations.trace_of_inverse())
        used = self.effective_weights or 0.0
        spare = equations.errors - used
        return used / (2 * squares) if squares else alpha, spare / (2 * error) if spare > 0 and error else beta


def _step(
    network: Network,
    equations: _NormalEquations,
    weights: Floats,
    pull: Floats,
    error: float,
    alpha: float,
    beta: float,
    damping: float,
) -> float:
    """Raise the damping until a step lowers the objective, take that step, and return the damping for the next."""
    objective = beta * error + alpha * (weights @ weights)
    while damping <= _MOST_DAMPING:
        if equations.factorise(beta, alpha + damping):
            trial = weights + equations.solve(beta * pull - alpha * weights)
            network.set_parameters(trial)
            if beta * equations.squared_error() + alpha * (trial @ trial) < objective:
                return max(0.1 * damping, 1e-20)
        damping *= 10
        equations.monitor.tick()
    network.set_parameters(weights)
    return damping
