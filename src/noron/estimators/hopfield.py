"""Hopfield's associative memory."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.estimators import checks
from noron.estimators.saving import Savable, require, require_numbers
from noron.messages import Message, listed
from noron.networks.hopfield import RULES, Memory
from noron.networks.network import SLICE_WORK
from noron.options import COUNT, number

_OPTIONS = {
    "rule": checks.one_of(RULES),
    "form": checks.one_of(["discrete", "saturating"]),
    "binarize": checks.NONE | number("options.finite", math.isfinite),
    "max_iter": COUNT,
    "shuffle": checks.FLAG,
    "random_state": checks.SEED,
}


@dataclass(kw_only=True, eq=False, repr=False)
class Hopfield(Savable, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A memory that stores two-valued patterns and restores damaged ones (Hopfield, 1982).

    Parameters
    ----------
    rule : {"hebb", "projection"}, default="hebb"
        Hebb's rule holds about 0.14 random patterns for each cell. Projection holds more, and similar ones too.
    form : {"discrete", "saturating"}, default="discrete"
        Recall gives one unit at a time the sign of its net input, or moves all at once to ``satlins(W a + b)``.
    binarize : float or None, default=None
        If given, patterns and probes may hold any numbers, and those above it count as on.
    max_iter : int, default=1000
        The most sweeps that a recall may take.
    shuffle : bool, default=False
        Whether discrete recall visits the units in a random order, or by index.
    random_state : int, RandomState or None, default=None
        Fixes that order.

    Attributes
    ----------
    coef_, intercept_ : ndarray of shape (n_features, n_features) and (n_features,)
        The weights and the biases, for states of -1 and +1.
    values_ : ndarray of shape (2,)
        The two values that stand for -1 and +1 in patterns, probes and answers.
    n_features_in_ : int
        How many columns ``X`` had.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if ``X`` was a frame.

    Examples
    --------
    >>> from noron import Hopfield
    >>> memory = Hopfield().fit([[1, 1, 1, 0, 0, 0]])
    >>> memory.recall([1, 0, 1, 0, 0, 0]).tolist()
    [1.0, 1.0, 1.0, 0.0, 0.0, 0.0]
    """

    rule: str = "hebb"
    form: str = "discrete"
    binarize: float | None = None
    max_iter: int = 1000
    shuffle: bool = False
    random_state: int | np.random.RandomState | None = None

    _FITTED = "coef_"
    _PRIVATE_STATE = "_saturating", "_threshold", "_seed"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Store the rows of ``X``, which holds two values, such as -1 and 1 or 0 and 255. ``y`` is ignored."""
        self._check_options()
        with checks.undone_on_failure(self):
            with checks.as_noron_errors():
                X = checks.validate_data(self, X, dtype=np.float64)
            values = self._two_values(X)
            patterns = np.where((values[0] if self.binarize is None else self.binarize) < X, 1.0, -1.0)
            return self._adopt(Memory.storing(patterns, rule=self.rule, saturating=self.form == "saturating"), values)

    @classmethod
    def from_weights(cls, weights: Any, biases: Any = None, **options: Any) -> Self:
        """Return a network with the given symmetric weights, ready to recall states of -1 and +1."""
        network = cls(**options)
        network._check_options()
        with checks.as_noron_errors():
            weights = check_array(weights, dtype=np.float64, copy=True, input_name="weights")
            biases = np.zeros(len(weights)) if biases is None else biases
            biases = check_array(biases, dtype=np.float64, copy=True, ensure_2d=False, input_name="biases")
        memory = Memory(weights, biases, network.form == "saturating")
        if len(uneven := np.argwhere(~np.isclose(weights, weights.T, atol=1e-12 * np.abs(weights).max()))):
            i, j = uneven[0]
            raise NoronError("estimators.asymmetric", i=i, j=j, one=weights[i, j], other=weights[j, i])
        network.n_features_in_ = len(weights)
        return network._adopt(memory, np.array([-1.0, 1.0]))

    def recall(self, probes: Any) -> Floats:
        """Return the state in which a probe comes to rest, or a row for each row of probes."""
        single = _is_one_row(probes)
        recalled = self._written(self._settle(self._states(probes, single=single)))
        return recalled[0] if single else recalled

    def transform(self, X: Any) -> Floats:
        """Recall each row of ``X``."""
        return self._written(self._settle(self._states(X)))

    def recall_steps(self, probe: Any, *, by: str = "sweep") -> Floats:
        """Return a row for the probe, and then one after each "sweep", or after each "unit" that changes."""
        if by not in ("sweep", "unit"):
            raise NoronError("estimators.recall-by", by=by)
        if not _is_one_row(probe):
            raise NoronError("estimators.one-probe", shape=np.shape(probe))
        start = self._states(probe, single=True)
        if by == "unit" and self._saturating:
            raise NoronError("estimators.saturating-by-unit")
        steps = [start[0]]
        for (after,), order in self._sweeps(self._memory(), start):
            if by == "sweep":
                steps.append(after)
                continue
            for unit in order[after[order] != steps[-1][order]]:
                steps.append(steps[-1].copy())
                steps[-1][unit] = after[unit]
        return self._written(np.array(steps))

    def energy(self, states: Any) -> Any:
        """Return the energy of a state, or of each row of states. Recall of stored patterns never raises it."""
        single = _is_one_row(states)
        rows = self._states(states, single=single, rounded=False)
        energies = self._memory().energy(rows)
        return float(energies[0]) if single else energies

    def score(self, X: Any, y: Any = None) -> float:
        """Return the share of the patterns in ``X`` that recall leaves as they are. ``y`` is ignored."""
        states = self._states(X)
        return float(np.isclose(self._settle(states), states).all(axis=1).mean())

    def _adopt(self, memory: Memory, values: Floats) -> Self:
        self.coef_, self.intercept_, self.values_ = memory.weights, memory.biases, values
        self._saturating, self._threshold = memory.saturating, self.binarize
        self._seed = int(check_random_state(self.random_state).randint(2**31 - 1)) if self.shuffle else None
        return self

    def _check_options(self) -> None:
        checks.check_options(self, _OPTIONS)

    def _check_state(self) -> None:
        require_numbers(self.coef_, units := self._input_count(), units)
        require_numbers(self.intercept_, units)
        require_numbers(self.values_, 2)
        require(self.values_[0] < self.values_[1] and self._saturating in (True, False))
        require(checks.SEED.test(self._seed) and _OPTIONS["binarize"].test(self._threshold))

    def _memory(self) -> Memory:
        return Memory(np.asarray(self.coef_, np.float64), np.asarray(self.intercept_, np.float64), self._saturating)

    def _two_values(self, X: Floats) -> Floats:
        if self.binarize is not None:
            return np.array([min(X.min(), self.binarize), X.max() if X.max() > self.binarize else self.binarize + 1])
        values = np.unique(X)
        if len(values) == 2:
            return values
        if len(values) == 1 and values[0] in (-1, 0, 1):
            return np.array([-1.0 if values[0] else 0.0, 1.0])
        raise NoronError(
            "estimators.not-binary",
            count=len(values),
            some=listed(values[:6].tolist()),
            more=", ..." * (len(values) > 6),
        )

    def _states(self, X: Any, *, single: bool = False, rounded: bool = True) -> Floats:
        """Check probes, and return them from -1 to 1. Unless ``rounded``, saturating states keep their shades."""
        checks.check_fitted(self, "coef_")
        if single:  # A lone row has no column names to check.
            with checks.as_noron_errors():
                X = check_array([np.asarray(X)], dtype=np.float64, input_name="probe")
            if X.shape[1] != self.n_features_in_:
                raise NoronError("estimators.probe-size", given=X.shape[1], needed=self.n_features_in_)
        else:
            X = checks.checked_inputs(self, X).astype(np.float64, copy=False)
        off, on = self.values_
        if self._threshold is not None and (rounded or not self._saturating):
            return np.where(self._threshold < X, 1.0, -1.0)
        fitting = (off <= X) & (on >= X) if self._saturating else (off == X) | (on == X)
        if not fitting.all():
            row, cell = np.argwhere(~fitting)[0]
            code = "estimators.probe-range" if self._saturating else "estimators.probe-values"
            raise NoronError(code, row=row, value=X[row, cell], cell=cell, off=off, on=on)
        return 2 * (X - off) / (on - off) - 1  # type: ignore[no-any-return]

    def _written(self, states: Floats) -> Floats:
        """Return states in the patterns' own values."""
        off, on = self.values_
        return off * ((1 - states) / 2) + on * ((1 + states) / 2)  # type: ignore[no-any-return]

    def _settle(self, states: Floats) -> Floats:
        memory, settled = self._memory(), np.empty(states.shape)
        size = max(16, SLICE_WORK // 16 // memory.weights.size)
        for start in range(0, len(states), size):
            for after, _ in self._sweeps(memory, states[start : start + size]):
                settled[start : start + size] = after
        return settled

    def _sweeps(self, memory: Memory, states: Floats) -> Iterator[tuple[Floats, Integers]]:
        sweeps = memory.sweeps(states, self._seed)
        yield from islice(sweeps, self.max_iter)
        if next(sweeps, None):
            message = Message("estimators.restless", max_iter=self.max_iter)
            warnings.warn(message, ConvergenceWarning, stacklevel=4)


def _is_one_row(cells: Any) -> bool:
    with checks.as_noron_errors():
        return np.ndim(cells) == 1
