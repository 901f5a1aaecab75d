"""The default table recipe as scikit-learn estimators, for raw frames with text and blanks."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d, validate_data

from noron import storage
from noron.arrays import Floats
from noron.errors import NoronError
from noron.estimators import checks
from noron.estimators.docstrings import inherit_docs
from noron.estimators.saving import Savable, require
from noron.messages import listed
from noron.models.columns import inputs
from noron.models.columns.classes import Classes
from noron.models.columns.targets import Task
from noron.models.loading import table_kind
from noron.models.train import train
from noron.tables import Kind, read_table


@dataclass(kw_only=True, eq=False, repr=False)
class _TableEstimator(Savable, BaseEstimator):  # type: ignore[misc]
    """The fitting that the classifier and the regressor share. Their docstrings inherit these entries.

    Parameters
    ----------
    kinds : dict or None, default=None
        The kind of any column that should not be guessed, such as ``{"Room": "category"}``; see ``noron.read_table``.
        A bare array's columns are named "x0", "x1" and so on, and its numbers are all taken as measurements.
    random_state : int, RandomState or None, default=0
        The same table and seed give the same model.

    Attributes
    ----------
    model_ : TableModel
        The model, with its held-out scores and its explanations.
    n_features_in_ : int
        How many columns ``X`` had.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if ``X`` was a frame.
    """

    kinds: Mapping[str, Kind] | None = None
    random_state: int | np.random.RandomState | None = 0

    _FITTED = "model_"
    _PRIVATE_STATE = ("_names",)

    def _fit(self, X: Any, y: Any, task: Task, sample_weight: Any, class_weight: Any = None) -> Self:
        self._check_options()
        seed = (
            self.random_state
            if isinstance(self.random_state, Integral)
            else check_random_state(self.random_state).randint(2**31)
        )
        cells = self._cells(X, reset=True)
        with checks.as_noron_errors():
            check_consistent_length(np.empty(cells.height), y)
        if cells.height == 1:
            raise NoronError("estimators.one-sample")
        # In a bare array there are no names to tell an id by, so its numbers are all taken as measurements.
        numbers = [] if hasattr(X, "columns") else [column.name for column in cells if column.dtype.is_numeric()]
        target, weights = _unused_name("y", cells), None
        if (masses := checks.checked_weights(sample_weight, cells.height, np.dtype(float))) is not None:
            cells = cells.with_columns(pl.Series(weights := _unused_name("sample_weight", cells), masses))
        kinds: dict[str, Kind] = {**dict.fromkeys([*numbers, target], "number"), **(self.kinds or {})}
        cells = cells.with_columns(pl.Series(target, y))
        self.model_ = train(
            cells, target, task=task, weights=weights, class_weight=class_weight, seed=int(seed), kinds=kinds
        )
        return self

    def _cells(self, X: Any, *, reset: bool) -> pl.DataFrame:
        """Columns go by place, as scikit-learn has it, once their names have been checked."""
        with checks.as_noron_errors():
            if not hasattr(X, "columns"):
                X = check_array(X, dtype=None, ensure_all_finite="allow-nan", input_name="X")
            validate_data(self, X, skip_check_array=True, reset=reset)
        cells = read_table(X if hasattr(X, "columns") else pl.DataFrame([*map(_series, X.T, range(X.shape[1]))])).cells
        if reset:
            self._names = cells.columns
        return cells.rename(dict(zip(cells.columns, self._names, strict=True)))

    def _answer(self, X: Any) -> Floats:
        checks.check_fitted(self, "model_")
        table = read_table(self._cells(X, reset=False))
        return self.model_.answer(inputs.read(self.model_.description.inputs, table))[0]

    def _check_options(self) -> None:
        checks.check_options(self, {"random_state": checks.SEED})

    def _state(self) -> dict[str, Any]:
        description = storage.encoded(self.model_.description).decode()
        weights = {name: network.parameters() for name, network in self.model_.named_networks.items()}
        return super()._state() | {"model_": (description, weights)}

    def _restore(self, state: dict[str, Any]) -> None:
        (description, weights), (schema, assemble) = state["model_"], table_kind()
        super()._restore(state | {"model_": assemble(storage.decoded_as(schema, description), weights)})

    def _check_state(self) -> None:
        require(len({*self._names}) == self._input_count() and {*self.model_.description.columns} <= {*self._names})
        target = self.model_.target()
        require(isinstance(target, Classes) == isinstance(self, ClassifierMixin))
        if isinstance(target, Classes):
            require(all(0 <= int(key) < len(self.classes_) for key in target.keys[: target.choices]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


@inherit_docs
@dataclass(kw_only=True, eq=False, repr=False)
class TableClassifier(ClassifierMixin, _TableEstimator):  # type: ignore[misc]
    """Predicts a class from a raw frame or array, text and blanks included: ``noron.train`` for scikit-learn.

    Parameters
    ----------
    class_weight : dict, "balanced" or None, default=None
        A weight for each class, which multiplies ``sample_weight``. "balanced" gives each class the same total.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of the columns of ``predict_proba``.

    Examples
    --------
    >>> import polars as pl
    >>> from noron import TableClassifier
    >>> X = pl.DataFrame({"Absences": [0, 1, 2, 9, 12, None] * 10, "Shift": ["am", "pm", "pm", "am"] * 15})
    >>> classifier = TableClassifier().fit(X, ["pass", "pass", "pass", "fail", "fail", "pass"] * 10)
    >>> classifier.predict(pl.DataFrame({"Absences": [1, 11], "Shift": ["am", "pm"]})).tolist()
    ['pass', 'fail']
    """

    class_weight: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on ``X``, a frame or an array with a row for each sample, and ``y``, which may have no blanks.

        ``sample_weight`` says how much each sample counts beside the others.
        """
        with checks.undone_on_failure(self):
            with checks.as_noron_errors():
                y = _checked_target(y, dtype=None)
                check_classification_targets(y)
            self.classes_, numbers = np.unique(y, return_inverse=True)
            weights = checks.checked_weights(sample_weight, len(y), np.dtype(float))
            if len(met := np.unique(y if weights is None else y[weights > 0])) == 1 and len(y) > 1:
                raise NoronError("estimators.nothing-to-learn", name=met[0])
            # The model's own labels are the classes' places, since it would take "a" and "A" for one.
            return self._fit(X, numbers, "classification", sample_weight, self._weights_by_place())

    def _weights_by_place(self) -> Any:
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        classes = self.classes_.tolist()
        if strangers := [label for label in self.class_weight if label not in classes]:
            raise NoronError("estimators.class-weight-unknown", name=strangers[0], classes=listed(classes))
        return {classes.index(label): factor for label, factor in self.class_weight.items()}

    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities (samples x classes), in the order of ``classes_``."""
        answers, target = self._answer(X), self.model_.target()
        assert isinstance(target, Classes)
        # Classes that are too rare for the model to tell apart share its last probability equally.
        # Any whose samples all had no weight were never met, and get a probability of 0.
        answers = np.pad(answers, [(0, 0), (0, 1)])
        places = np.full(len(self.classes_), len(target.keys) - target.pooled)
        named = [int(key) for key in target.keys[: target.choices]]
        places[named] = range(len(named))
        shared: Floats = answers[:, places] / np.bincount(places)[places]
        return shared

    def predict(self, X: Any) -> Any:
        """Return the likeliest class of each sample."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


@inherit_docs
class TableRegressor(RegressorMixin, _TableEstimator):  # type: ignore[misc]
    """Predicts a quantity from a raw frame or array, text and blanks included: ``noron.train`` for scikit-learn.

    Examples
    --------
    >>> import polars as pl
    >>> from noron import TableRegressor
    >>> X = pl.DataFrame({"Absences": [0, 1, 2, 9, 12, None] * 10, "Shift": ["am", "pm", "pm", "am"] * 15})
    >>> regressor = TableRegressor().fit(X, [9.0, 8.5, 8.0, 4.5, 3.0, 7.0] * 10)
    >>> regressor.predict(pl.DataFrame({"Absences": [2, 12], "Shift": ["am", "pm"]})).round().tolist()
    [8.0, 3.0]
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on ``X``, a frame or an array with a row for each sample, and ``y``, which may have no blanks.

        ``sample_weight`` says how much each sample counts beside the others.
        """
        with checks.undone_on_failure(self):
            with checks.as_noron_errors():
                y = _checked_target(y, dtype=np.float64)
            return self._fit(X, y, "regression", sample_weight)

    def predict(self, X: Any) -> Floats:
        """Return a number for each sample."""
        return self._answer(X)


def _unused_name(name: str, cells: pl.DataFrame) -> str:
    while name in read_table(cells):
        name += "_"
    return name


def _checked_target(y: Any, dtype: Any) -> Any:
    if y is None:
        raise NoronError("estimators.no-target")
    checks.check_no_blanks(y)
    return check_array(column_or_1d(y, warn=True), dtype=dtype, ensure_2d=False, input_name="y")


def _series(cells: Any, place: int) -> pl.Series:
    if cells.dtype != object:
        return pl.Series(f"x{place}", cells)
    return pl.Series(f"x{place}", [None if cell is None or cell != cell else str(cell) for cell in cells], pl.String)
