"""Trainers that solve for each step: Levenberg-Marquardt, and its Bayesian regularisation."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats
from noron.errors import NoronError
from noron.kernels.layout import Loss, Samples
from noron.kernels.mlp.jacobian import jacobian_rows
from noron.messages import Message
from noron.networks.buffers import workspace
from noron.networks.evidence import Evidence
from noron.networks.monitor import Monitor
from noron.networks.preconditioning import Preconditioned
from noron.networks.rng import Rng
from noron.networks.samples import densified, mass, row_numbers
from noron.networks.threads import one_blas_thread

MOST_WEIGHTS = 10_000  # Two square matrices of this side take 1.6 GB.
_CHUNK_NUMBERS = 1 << 17
_MOST_DAMPING = 1e10


class _NormalEquations:
    """``J'J``, ``J'e`` and the sum of squared errors at a network's weights, added up a chunk of ``J`` at a time."""

    def __init__(self, monitor: Monitor, samples: Samples, rows: ArrayLike | None, *, as_given: bool) -> None:
        from scipy.linalg import blas, lapack

        self.blas, self.lapack, self.monitor, network = blas, lapack, monitor, monitor.network
        self.size = network.architecture.weight_count
        network.check_trainable()
        if (network.net(samples).heads["loss"] != Loss.SQUARED_ERROR).any() or network.bases:
            raise NoronError("networks.needs-squared-error")
        if self.size > MOST_WEIGHTS:
            raise NoronError("networks.too-many-weights", gb=1.6e-08 * self.size**2, size=self.size, most=MOST_WEIGHTS)
        self.rows = row_numbers(samples, rows)
        self.scaled = Preconditioned(network, samples, self.rows, as_given=as_given)
        network, samples = self.scaled.network, self.scaled.samples
        self.network, self.samples = network, samples
        self.mass, self._answer = mass(samples, self.rows), network.answering(samples, self.rows)
        known = (~np.isnan(samples.targets[self.rows])).sum(axis=1)
        self.errors = float(np.sum(known * (samples.weights[self.rows] if len(samples.weights) else 1)))
        chunk = min(len(self.rows), max(256, _CHUNK_NUMBERS // self.size))
        self._work = workspace(network.net(densified(network.architecture, samples, self.rows[:1])[0]), chunk)
        self._chunk = np.empty((chunk, self.size + 1))
        self._sums = np.zeros((self.size + 1, self.size + 1), order="F")
        self._factor = np.empty((self.size, self.size), order="F")
        self._diagonal = self._factor.reshape(-1, order="F")[:: self.size + 1]

    def linearise(self) -> tuple[Floats, Floats, float]:
        """Work the sums out afresh, and return the weights, ``J'e`` and the sum of squared errors."""
        network, kept = self.network, 0.0
        for start in range(0, len(self.rows), len(self._chunk)):
            samples, rows = densified(network.architecture, self.samples, self.rows[start : start + len(self._chunk)])
            for output in range(network.outputs):
                jacobian_rows(network.net(samples), samples, rows, self._work, output, self._chunk)
                self.blas.dsyrk(1.0, self._chunk[: len(rows)].T, kept, self._sums, overwrite_c=True)
                kept = 1.0
                self.monitor.tick()
        return network.parameters().astype(np.float64), self._sums[:-1, -1].copy(), float(self._sums[-1, -1])

    def variation(self) -> float:
        """The squared error of always answering the mean."""
        targets = self.samples.targets[self.rows]
        return self.mass * float(np.nanvar(targets[:, ~np.isnan(targets).all(axis=0)], axis=0, dtype=float).sum())

    def squared_error(self) -> float:
        return 2 * self.mass * self._answer()[1]

    def factorise(self, ridge: float) -> bool:
        """Find the Cholesky factor of ``J'J + ridge I``, and say whether it has one."""
        self._factor[:] = self._sums[:-1, :-1]
        self._diagonal += ridge
        return bool(self.lapack.dpotrf(self._factor, clean=True, overwrite_a=True)[1] == 0)

    def solve(self, right: Floats) -> Any:
        return self.lapack.dpotrs(self._factor, right)[0]

    def effective_weights(self, penalty: float) -> float | None:
        """How many of the weights the data determine, rather than the penalty (MacKay's gamma)."""
        if not self.factorise(penalty):
            return None
        inverse = self.lapack.dtrtri(self._factor, overwrite_c=True)[0]
        return max(0.0, self.size - penalty * float(np.einsum("ij,ij", inverse, inverse)))


@dataclass(kw_only=True)
class LevenbergMarquardt:
    """Gauss-Newton steps, damped towards gradient descent until they lower the error (Hagan and Menhaj, 1994).

    It minimises ``SSE + penalty * SSW``, where SSW sums the squared weights and biases. If ``bayesian``, ``penalty``
    is only a first guess, which ``Evidence`` revises.
    """

    bayesian: bool = False
    penalty: float = 0.0
    least_gradient: float = 1e-7
    effective_weights: float | None = field(default=None, init=False)

    def run(self, monitor: Monitor, samples: Samples, rows: ArrayLike | None, rng: Rng | None) -> None:
        # A penalty that the caller fixes is on the weights as the caller sees them.
        equations = _NormalEquations(monitor, samples, rows, as_given=bool(self.penalty) and not self.bayesian)
        penalty, damping = self.penalty, 0.005 if self.bayesian else 0.001
        evidence = Evidence(equations.size, equations.errors, equations.variation(), penalty) if self.bayesian else None
        # Waking BLAS's threads costs more than small matrices do. A wild trial step is simply refused.
        with one_blas_thread if equations.size < 400 else nullcontext(), np.errstate(all="ignore"):
            weights, pull, error = equations.linearise()
            while True:
                squares = float(weights @ weights)
                penalty = evidence.next_penalty(squares) if evidence else penalty
                earlier_error, objective = error, error + penalty * squares
                damping = _step(equations, weights, pull, objective, penalty, damping)
                if not (stuck := damping > _MOST_DAMPING):
                    weights, pull, error = equations.linearise()
                    equations.scaled.write_back()
                flat = bool(np.linalg.norm(pull - penalty * weights) <= self.least_gradient * equations.mass)
                if evidence and (effective := equations.effective_weights(penalty)) is not None:
                    self.effective_weights, squares = effective, float(weights @ weights)
                    if error:
                        evidence.update(penalty, error, squares, effective, 1 - (error + penalty * squares) / objective)
                        damping *= error / earlier_error if earlier_error else 1  # It is in units of the noise.
                    if (flat or stuck) and abs(evidence.wanted - penalty) * squares > 0.01 * error > 0:
                        flat, stuck, damping = False, False, min(damping, 1.0)  # The minimum is about to move.
                if not monitor.record(error * equations.scaled.unit**2 / (2 * equations.mass), flat=flat):
                    return
                if stuck:
                    monitor.end("minimum", Message("stopping.no-step"))
                    return


def _step(
    equations: _NormalEquations, weights: Floats, pull: Floats, objective: float, penalty: float, damping: float
) -> float:
    """Raise the damping until a step lowers the objective, take that step, and return the damping for the next."""
    while damping <= _MOST_DAMPING:
        if equations.factorise(penalty + damping):
            trial = weights + equations.solve(pull - penalty * weights)
            equations.network.set_parameters(trial)
            if equations.squared_error() + penalty * (trial @ trial) < objective:
                return max(0.1 * damping, 1e-20)
        damping *= 10
        equations.monitor.tick()
    equations.network.set_parameters(weights)
    return damping
