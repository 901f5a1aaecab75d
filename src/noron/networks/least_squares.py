"""Trainers that solve for each step: Levenberg-Marquardt, and its Bayesian regularisation."""

from collections.abc import Iterator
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
_KEPT_NUMBERS = 1 << 23  # A Jacobian of up to 64 MB is kept whole, rather than worked out again for each correction.
_LEAST_DAMPING, _MOST_DAMPING = 1e-20, 1e10
_CORRECTIONS = 4
_GOOD_GAIN = 0.75  # A step that keeps this much of its promise needs no correction.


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
        unmarked = samples._replace(targets=samples.targets[:0])  # Or the kernel would work out a loss as well.
        self.mass, self._answer = mass(samples, self.rows), network.answering(unmarked, self.rows)
        known = (~np.isnan(samples.targets[self.rows])).sum(axis=1)
        self.errors = float(np.sum(known * (samples.weights[self.rows] if len(samples.weights) else 1)))
        chunk = min(len(self.rows), max(256, _CHUNK_NUMBERS // self.size))
        self._targets = samples.targets[self.rows].astype(np.float64)
        self._unknown = np.nonzero(np.isnan(self._targets)) if known.sum() < self._targets.size else None
        self._roots = np.sqrt(samples.weights[self.rows, None], dtype=np.float64) if len(samples.weights) else None
        self._is_kept = self._targets.size * (self.size + 1) <= _KEPT_NUMBERS
        self._work = workspace(network.net(densified(network.architecture, samples, self.rows[:1])[0]), chunk)
        shape = (network.outputs, len(self.rows)) if self._is_kept else (1, chunk)
        self._jacobian = np.empty((*shape, self.size + 1))
        self._sums = np.zeros((self.size + 1, self.size + 1), order="F")
        self._factor = np.empty((self.size, self.size), order="F")
        self._diagonal = self._factor.reshape(-1, order="F")[:: self.size + 1]

    def linearise(self) -> tuple[Floats, Floats, float]:
        """Work the sums out afresh, and return the weights, ``J'e`` and the sum of squared errors."""
        for index, (_, _, block) in enumerate(self._blocks()):
            self.blas.dsyrk(1.0, block.T, float(index > 0), self._sums, overwrite_c=True)
        return self.network.parameters().astype(np.float64), self._sums[:-1, -1].copy(), float(self._sums[-1, -1])

    def _blocks(self) -> Iterator[tuple[slice, int, Floats]]:
        """Yield some rows, an output and that part of ``J``, with the errors as its last column."""
        network, size = self.network, len(self._work.signals)
        for start in range(0, len(self.rows), size):
            part = slice(start, start + size)
            samples, rows = densified(network.architecture, self.samples, self.rows[part])
            for output in range(network.outputs):
                block = self._jacobian[output, part] if self._is_kept else self._jacobian[0, : len(rows)]
                jacobian_rows(network.net(samples), samples, rows, self._work, output, block)
                yield part, output, block
                self.monitor.tick()

    def pull_of(self, errors: Floats, weights: Floats) -> Any:
        """``J'`` times other ``errors``, where ``J`` is still that of ``weights``, the last to be linearised."""
        if self._is_kept:
            return self.blas.dgemv(1.0, self._jacobian.reshape(errors.size, -1).T, errors.T.ravel())[:-1]
        self.network.set_parameters(weights)
        pulls = (self.blas.dgemv(1.0, block.T, errors[part, output]) for part, output, block in self._blocks())
        return sum(pull[:-1] for pull in pulls)

    def variation(self) -> float:
        """The squared error of always answering the mean."""
        targets = self.samples.targets[self.rows]
        return self.mass * float(np.nanvar(targets[:, ~np.isnan(targets).all(axis=0)], axis=0, dtype=float).sum())

    def attempt(self, weights: Floats, penalty: float) -> tuple[Floats, float]:
        """Give the network these weights, and return its weighted errors and the objective."""
        self.network.set_parameters(weights)
        errors = self._targets - self._answer()[0]
        if self._roots is not None:
            errors *= self._roots
        if self._unknown:
            errors[self._unknown] = 0
        flat = errors.ravel()
        return errors, self.blas.ddot(flat, flat) + (penalty and penalty * self.blas.ddot(weights, weights))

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
    """Raise the damping until a step lowers the objective, take that step, and return the damping for the next.

    That follows the gain: the fall in the objective, as a share of what the linear model promised (Nielsen, 1999).
    """
    downhill, growth = pull - penalty * weights, 2
    while damping <= _MOST_DAMPING:
        if equations.factorise(penalty + damping):
            step = equations.solve(downhill)
            promised = float(step @ (downhill + damping * step))
            trial, reached = _corrected(equations, weights, step, penalty, damping, objective - _GOOD_GAIN * promised)
            if reached < objective and promised > 0:
                equations.network.set_parameters(trial)
                gain = min((objective - reached) / promised, 1.0)
                return max(damping * max(1 / 3, 1 - (2 * gain - 1) ** 3), _LEAST_DAMPING)
        damping, growth = damping * growth, 2 * growth
        equations.monitor.tick()
    equations.network.set_parameters(weights)
    return damping


def _corrected(
    equations: _NormalEquations, weights: Floats, step: Floats, penalty: float, damping: float, enough: float
) -> tuple[Floats, float]:
    """Bend a step until the objective is low ``enough``, and return the weights that it leads to and their objective.

    A straight step climbs the side of a curved valley. The same factor gives the way back down, from the errors that
    the linear model did not foresee, at a small part of the cost of a new Jacobian.
    """
    trial = weights + step
    errors, reached = equations.attempt(trial, penalty)
    for _ in range(_CORRECTIONS):
        if not reached > enough:
            break
        pull = equations.pull_of(errors, weights)
        bend = equations.solve((pull - penalty * trial if penalty else pull) - damping * step)
        if not 4 * bend.dot(bend) <= step.dot(step):  # So far out, the Jacobian no longer holds.
            break
        errors, objective = equations.attempt(bent := trial + bend, penalty)
        if not objective < reached:
            break
        trial, reached = bent, objective
    return trial, reached
