"""Kohonen's winner-take-all layer and self-organising map."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.estimators import checks
from noron.estimators.checks import FLAG, NONE, one_of
from noron.estimators.saving import Savable, require, require_numbers
from noron.networks.grouping import group_units
from noron.networks.kohonen import NEIGHBOURHOODS, Lattice, Map, Matches, Span, train_map
from noron.options import COUNT, NOT_NEGATIVE, Allowed, number


def _one_or_two(each: Allowed) -> Allowed:
    def is_pair(value: Any) -> bool:
        return isinstance(value, tuple | list) and len(value) == 2 and all(map(each.test, value))

    return each | Allowed("options.pair", is_pair)


_RATE = (0.5, 0.01)
_OPTIONS = {
    "shape": _one_or_two(COUNT) | NONE,
    "topology": one_of(["rectangular", "hexagonal"]),
    "neighborhood": one_of(NEIGHBOURHOODS),
    "solver": one_of(["online", "batch"]),
    "max_iter": COUNT | NONE,
    "learning_rate": _one_or_two(number("options.rate", lambda value: 0 < value <= 1)),
    "radius": _one_or_two(number("options.radius", lambda value: 1e-3 <= value <= 1e6)) | NONE,
    "n_clusters": COUNT | NONE,
    "shuffle": FLAG,
    "random_state": checks.SEED,
    "verbose": FLAG | NOT_NEGATIVE,
}


@dataclass(eq=False, repr=False)
class Kohonen(Savable, ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A self-organising map: prototypes on a grid that compete for each sample (Kohonen, 1982).

    Distances are Euclidean, so scale the inputs alike. For a table with text or blanks, use ``noron.cluster``.

    Parameters
    ----------
    shape : (rows, columns), int or None, default=None
        A whole number gives a line of units. None is a square of about ``5 sqrt(n_samples)`` units, up to 40 by 40.
    topology : {"rectangular", "hexagonal"}, default="rectangular"
        Whether a unit has eight neighbours or six.
    neighborhood : {"gaussian", "bubble", "winner"}, default="gaussian"
        Which units move with the winner: all, under a bell; those within ``radius``; or none.
    solver : {"online", "batch"}, default="online"
        Move the prototypes after each sample, or set each once an epoch to a weighted mean of the samples.
    max_iter : int or None, default=None
        Epochs, all of which are run. None gives each unit 500 steps, in 10 to 200 epochs.
    learning_rate : float or (first, last), default=(0.5, 0.01)
        The share of the way to a sample that its winner moves, online. A pair shrinks geometrically over the run.
    radius : float, (first, last) or None, default=None
        The neighbourhood's radius on the grid, likewise. None goes from half the longer side to 0.5.
    n_clusters : int or None, default=None
        Gather the units into this many groups, for ``labels_`` and ``predict``. With None each unit is its own.
    initial_weights : array of shape (n_units, n_features) or None, default=None
        The starting prototypes. None draws them from the samples.
    shuffle : bool, default=True
        Whether each online epoch takes the samples in a new order.
    random_state : int, RandomState or None, default=None
        Fixes that order and the starting prototypes.
    verbose : bool or int, default=False
        Whether to print how much of the training is done.

    Attributes
    ----------
    weights_ : ndarray of shape (n_units, n_features)
        The prototypes, row by row of the map.
    shape_ : (rows, columns)
        The map's size.
    positions_ : ndarray of shape (n_units, 2)
        The ``x`` and ``y`` at which to draw each unit.
    u_matrix_, hits_ : ndarray of shape ``shape_``
        Each prototype's mean distance from its neighbours', and how many training samples it won.
    unit_labels_, labels_ : ndarray of shape (n_units,) and (n_samples,)
        The group of each unit, and of each training sample.
    quantization_errors_, topographic_errors_ : list of float
        After each epoch. Online, all but the last are measured on one fixed draw of up to 1,000 samples.
    n_iter_ : int
        The epochs that were run.
    n_features_in_ : int
        How many columns ``X`` had.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if ``X`` was a frame.

    Examples
    --------
    Two prototypes find the middles of two groups.

    >>> from noron import Kohonen
    >>> line = Kohonen(2, neighborhood="winner", solver="batch", initial_weights=[[0], [5]])
    >>> line.fit([[0], [2], [10], [12]]).weights_.tolist()
    [[1.0], [11.0]]
    >>> line.predict([[3], [9]]).tolist()
    [0, 1]
    """

    shape: Any = None
    _: KW_ONLY
    topology: str = "rectangular"
    neighborhood: str = "gaussian"
    solver: str = "online"
    max_iter: int | None = None
    learning_rate: Any = _RATE
    radius: Any = None
    n_clusters: int | None = None
    initial_weights: Any = None
    shuffle: bool = True
    random_state: Any = None
    verbose: bool | int = False

    _FITTED = "weights_"
    _PRIVATE_STATE = "_lattice", "_n_features_out"
    _RECORDS = (Lattice,)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train a new map. ``y`` is not used."""
        self._check_options()
        with checks.undone_on_failure(self), checks.as_noron_errors():
            X = checks.validate_data(self, X, dtype=checks.FLOATS, order="C")
            rng = check_random_state(self.random_state)
            training = train_map(
                self._start(X, rng),
                X,
                epochs=self.max_iter,
                batch=self.solver == "batch",
                neighbourhood=self.neighborhood,
                rate=_span(self.learning_rate),
                radius=None if self.radius is None else _span(self.radius),
                rng=rng if self.shuffle else None,
                progress=self._print_progress,
            )
            self._lattice = lattice = training.map.lattice
            count = self.n_clusters
            self.unit_labels_ = group_units(training, X, [count])[count] if count else np.arange(lattice.units)
        self.weights_, self.u_matrix_ = training.map.weights, training.map.u_matrix()
        self.shape_, self.positions_ = (lattice.rows, lattice.columns), lattice.centres
        self.hits_ = training.matches.hits.reshape(self.shape_)
        self.labels_ = self.unit_labels_[training.matches.winners]
        self.quantization_errors_, self.topographic_errors_ = training.quantization_errors, training.topographic_errors
        self.n_iter_, self._n_features_out = len(training.quantization_errors), lattice.units
        return self

    def predict(self, X: Any) -> Integers:
        """Return the number of each sample's winning unit, or with ``n_clusters`` that unit's group."""
        winners = self._match(X).winners
        return self.unit_labels_[winners]

    def winner(self, X: Any) -> Integers:
        """Return the row and column of each sample's nearest prototype."""
        return np.column_stack(np.unravel_index(self._match(X).winners, self.shape_))

    def transform(self, X: Any) -> Floats:
        """Return each sample's distance from every prototype."""
        X = self._inputs(X)
        return np.asarray(cdist(X, self.weights_), X.dtype)

    def quantization_error(self, X: Any) -> float:
        """Return the mean distance from a sample to its nearest prototype."""
        return self._match(X).quantization_error

    def topographic_error(self, X: Any) -> float:
        """Return the share of samples whose two nearest prototypes are not neighbours on the map."""
        return self._match(X).topographic_error

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the quantisation error, so that higher is better."""
        return -self.quantization_error(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _check_options(self) -> None:
        checks.check_options(self, _OPTIONS)
        if self.solver == "batch" and _span(self.learning_rate) != _RATE:
            raise NoronError("estimators.batch-has-no-rate")
        if self.neighborhood == "winner" and self.radius is not None:
            raise NoronError("estimators.winner-has-no-radius")

    def _check_state(self) -> None:
        lattice = self._lattice
        require(
            self.shape_ == (lattice.rows, lattice.columns) and all(map(COUNT.test, (lattice.rows, lattice.columns)))
        )
        require(self.weights_.dtype in checks.FLOATS and self._n_features_out == lattice.units)
        require_numbers(self.weights_, lattice.units, self._input_count())
        require_numbers(self.unit_labels_, lattice.units)

    def _start(self, X: Floats, rng: np.random.RandomState) -> Map:
        hexagonal = self.topology == "hexagonal"
        given = self.initial_weights
        if given is not None:
            given = check_array(given, dtype=X.dtype, input_name="initial_weights")
        if self.shape is None and given is None:
            lattice = Lattice.suiting(len(X), hexagonal=hexagonal)
        else:
            shape: Any = self.shape or len(given)
            rows, columns = shape if np.ndim(shape) else (1, shape)
            lattice = Lattice(int(rows), int(columns), hexagonal)
        if given is None:
            return Map.from_samples(lattice, X, rng)
        if given.shape != (needed := (lattice.units, X.shape[1])):
            raise NoronError("estimators.map-weights", shape=given.shape, needed=needed)
        return Map(lattice, given)

    def _inputs(self, X: Any) -> Any:
        checks.check_fitted(self, "weights_")
        return checks.checked_inputs(self, X)

    def _match(self, X: Any) -> Matches:
        X = self._inputs(X)
        return Map(self._lattice, self.weights_).match(X)

    def _print_progress(self, share: float) -> None:
        if self.verbose:
            print(f"\rTraining the map: {share:.0%}", end="\n" * (share == 1), flush=True)


def _span(value: Any) -> Span:
    first, last = np.broadcast_to(value, 2).tolist()
    return first, last
