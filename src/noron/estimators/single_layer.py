"""What the perceptron and ADALINE share: classes as the firing of a layer's neurons, and scikit-learn's interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from noron.arrays import Flags, Floats
from noron.errors import NoronError
from noron.estimators import checks
from noron.estimators.saving import Savable, require, require_numbers
from noron.messages import listed
from noron.networks.perceptron import PerceptronRule, net_inputs
from noron.options import COUNT

OPTIONS = {
    "coding": checks.one_of(["one_per_class", "binary"]),
    "fit_intercept": checks.FLAG,
    "max_iter": COUNT,
    "shuffle": checks.FLAG,
    "random_state": checks.SEED,
    "warm_start": checks.FLAG,
}


@dataclass(frozen=True, eq=False)
class Code:
    """Which neurons fire for which answer.

    ``values`` are the classes. If y is a matrix, a neuron stands for each of its columns, and they are its two values.
    """

    kind: Literal["one_per_class", "binary", "columns"]
    values: Any
    neurons: int

    @classmethod
    def suiting(cls, y: Any, coding: str) -> Self:
        if y.ndim == 2:
            return cls("columns", np.array([-1 if (y == -1).any() else 0, 1]).astype(y.dtype), y.shape[1])
        classes = np.unique(y)
        if len(classes) < 2:
            raise NoronError("estimators.one-class", name=listed(classes.tolist()))
        if coding == "binary" or len(classes) == 2:
            return cls("binary", classes, (len(classes) - 1).bit_length())
        return cls("one_per_class", classes, len(classes))

    def encode(self, y: Any) -> Any:
        if y.shape[1:] != (columns := (self.neurons,) if self.kind == "columns" else ()):
            raise NoronError("estimators.target-shape", shape=y.shape, needed=(len(y), *columns))
        if not (known := np.isin(y, self.values)).all():
            strange, expected = listed(np.unique(y[~known]).tolist()), listed(self.values.tolist())
            raise NoronError("estimators.unknown-targets", strange=strange, expected=expected)
        numbers = np.searchsorted(self.values, y)
        return numbers.astype(bool) if self.kind == "columns" else self._firing(numbers)

    def decode(self, nets: Floats, fired: Flags) -> Any:
        if self.kind == "columns":
            return self.values[fired.astype(int)]
        if self.kind == "one_per_class":
            return self.values[nets.argmax(axis=1)]
        numbers = fired @ self._place_values
        if (unused := numbers >= len(self.values)).any():  # Take the class whose code the net inputs favour.
            numbers[unused] = (nets[unused] @ self._firing(np.arange(len(self.values))).T).argmax(axis=1)
        return self.values[numbers]

    @property
    def _place_values(self) -> Any:
        return 1 << np.arange(self.neurons)[::-1]

    def _firing(self, numbers: Any) -> Any:
        if self.kind == "binary":
            return numbers[:, None] & self._place_values > 0
        return numbers[:, None] == np.arange(self.neurons)


@dataclass(kw_only=True, eq=False, repr=False)
class SingleLayer(Savable, ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """One layer of neurons as a classifier. The docstrings of ``Perceptron`` and ``Adaline`` inherit these entries.

    Parameters
    ----------
    coding : {"one_per_class", "binary"}, default="one_per_class"
        Three or more classes get a neuron each, and the largest net input wins; or a class's number is written in
        bits, the highest first. Two classes always take one neuron, which fires for ``classes_[1]``.
    fit_intercept : bool, default=True
        Whether the neurons have a bias.
    max_iter : int, default=1000
        The most epochs.
    shuffle : bool, default=True
        Whether each epoch takes the samples in a new order. Textbook examples need False.
    random_state : int, RandomState or None, default=0
        Fixes that order.
    warm_start : bool, default=False
        Whether ``fit`` starts from the present weights, rather than from zero.

    Attributes
    ----------
    coef_, intercept_ : ndarray of shape (n_neurons, n_features) and (n_neurons,)
        The weights and the biases. They may be assigned after fitting.
    classes_ : ndarray of shape (n_classes,)
        The classes, or the neurons' numbers if ``y`` was a matrix.
    n_iter_, t_ : int
        The epochs of the last call, and the samples presented in all.
    stop_reason_ : str
        Why training ended, in words.
    n_features_in_ : int
        How many columns ``X`` had.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if ``X`` was a frame.
    """

    coding: str = "one_per_class"
    fit_intercept: bool = True
    max_iter: int = 1000
    shuffle: bool = True
    random_state: int | np.random.RandomState | None = 0
    warm_start: bool = False

    _FITTED = "coef_"
    _PRIVATE_STATE = "_code", "_rule"
    _RECORDS = Code, PerceptronRule

    @abstractmethod
    def _train(self, start: Floats, X: Floats, targets: Flags, code: Code, *, seen: int, incremental: bool) -> Floats:
        """Return the trained weights, a row per neuron with the bias first, and set ``n_iter_``."""

    def fit(self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None) -> Self:
        """Train on ``X`` (samples x features) and ``y``: classes, or a matrix of 0/1 or -1/1 with a column per neuron.

        The weights start at zero, or at ``coef_init`` (neurons x features) and ``intercept_init`` (neurons).
        """
        return self._fit(X, y, None, coef_init, intercept_init, incremental=False)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Train for one more epoch. The first call must name all the ``classes`` that will ever come."""
        checks.check_classes(self, classes)
        return self._fit(X, y, classes, None, None, incremental=True)

    def decision_function(self, X: Any) -> Floats:
        """Return the neurons' net inputs (samples x neurons), or a vector if there is one neuron."""
        nets = self._nets(X)
        return nets[:, 0] if nets.shape[1] == 1 else nets

    def predict(self, X: Any) -> Any:
        """Return each sample's class, or its row of outputs if ``y`` was a matrix."""
        nets = self._nets(X)
        return self._code.decode(nets, self._fires(nets))

    def _fires(self, nets: Floats) -> Flags:
        return nets > 0

    def _nets(self, X: Any) -> Floats:
        checks.check_fitted(self, "coef_")
        X = checks.checked_inputs(self, X)
        return net_inputs(_layer(self.coef_, self.intercept_, (self._code.neurons, X.shape[1])), X)

    def _fit(self, X: Any, y: Any, classes: Any, coef: Any, intercept: Any, *, incremental: bool) -> Self:
        self._check_options()
        first = not (hasattr(self, "coef_") and (self.warm_start or incremental))
        with checks.undone_on_failure(self):
            with checks.as_noron_errors():
                X, y = self._checked(X, y, first=first)
                labels = y if classes is None or y.ndim == 2 else column_or_1d(classes)
                code = Code.suiting(labels, self.coding) if first else self._code
                targets = code.encode(y)
            if not first:
                coef, intercept = (
                    self.coef_ if coef is None else coef,
                    self.intercept_ if intercept is None else intercept,
                )
            start, seen = _layer(coef, intercept, (code.neurons, X.shape[1])), 0 if first else self.t_
            if start[:, 0].any() and not self.fit_intercept:
                raise NoronError("estimators.unwanted-biases", biases=start[:, 0].tolist())
            weights = self._train(start, X, targets, code, seen=seen, incremental=incremental)
        self._code: Code = code
        self.classes_ = np.arange(code.neurons) if code.kind == "columns" else code.values
        self.coef_: Floats = weights[:, 1:].copy()
        self.intercept_: Floats = weights[:, 0].copy()
        self.t_: int = seen + self.n_iter_ * len(X)
        return self

    def _checked(self, X: Any, y: Any, *, first: bool) -> tuple[Floats, Any]:
        checks.check_no_blanks(y)
        X, y = checks.validate_data(self, X, y, multi_output=True, dtype=checks.FLOATS, order="C", reset=first)
        y = y.toarray() if hasattr(y, "toarray") else y
        if y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        return X, y

    def _check_state(self) -> None:
        code = self._code
        (count,) = code.values.shape
        needed = {"one_per_class": count, "binary": (count - 1).bit_length(), "columns": len(self.classes_)}
        require(code.neurons == needed[code.kind] and (count == 2 if code.kind == "columns" else count > 1))
        require(self.t_ >= 0)
        require_numbers(self.coef_, code.neurons, self._input_count())
        require_numbers(self.intercept_, code.neurons)

    def _shuffler(self) -> np.random.RandomState | None:
        return check_random_state(self.random_state) if self.shuffle else None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _layer(coef: Any, intercept: Any, shape: tuple[int, int]) -> Floats:
    """Join weights and biases, either of which may be None for zeros, in a row per neuron."""
    layer = np.zeros((shape[0], 1 + shape[1]))
    for name, given, place in ("weights", coef, layer[:, 1:]), ("biases", intercept, layer[:, 0]):
        if given is not None:
            with checks.as_noron_errors():
                values = np.array(given, np.float64, ndmin=place.ndim)
            if values.shape != place.shape:
                raise NoronError(f"estimators.shape-of-{name}", shape=np.shape(given), needed=place.shape)
            place[:] = values
    if not np.isfinite(layer).all():
        raise NoronError("estimators.layer-not-finite")
    return layer
