"""Checking an estimator's options and data: scikit-learn's conventions, raised as noron's errors."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from numbers import Real
from typing import Any

import numpy as np
from sklearn import exceptions
from sklearn.utils import validation
from sklearn.utils.validation import check_array

from noron.errors import DivergenceError, NoronError
from noron.forks import check_not_stranded
from noron.messages import Message
from noron.options import Allowed, number, whole_number

FLOATS = (np.float64, np.float32)


class NotFittedError(NoronError, exceptions.NotFittedError):  # type: ignore[misc]
    """An estimator was asked for answers before ``fit``."""


def one_of(choices: Iterable[str]) -> Allowed:
    names = tuple(choices)
    words = ", ".join(map(repr, names))
    return Allowed(
        lambda: Message("options.one-of", names=words) if names[1:] else words,
        lambda value: isinstance(value, str) and value in names,
    )


SHARE = number("options.share", lambda value: 0 <= value <= 1)
FLAG = Allowed("options.flag", lambda value: isinstance(value, bool | np.bool_))
NONE = Allowed("options.none", lambda value: value is None)
SEED = (
    NONE
    | whole_number(0, 2**32 - 1)
    | Allowed("options.random-state", lambda value: isinstance(value, np.random.RandomState))
)


def check_options(estimator: Any, rules: Mapping[str, Allowed]) -> None:
    for name, allowed in rules.items():
        if not allowed.test(value := getattr(estimator, name)):
            raise NoronError(
                "estimators.bad-parameter",
                name=name,
                owner=type(estimator).__name__,
                allowed=allowed.words,
                value=value,
            )


def validate_data(estimator: Any, *data: Any, **options: Any) -> Any:
    """Call scikit-learn's, unless it would hang in turning a Polars frame into an array."""
    if any(type(each).__module__.startswith("polars.") for each in data):
        check_not_stranded()
    return validation.validate_data(estimator, *data, **options)


def check_fitted(estimator: Any, attribute: str) -> None:
    if not hasattr(estimator, attribute):
        raise NotFittedError("estimators.not-fitted", name=type(estimator).__name__)


@contextmanager
def as_noron_errors() -> Iterator[None]:
    """Pass on scikit-learn's complaints about data, in its words."""
    try:
        yield
    except NoronError:
        raise
    except ValueError as error:
        raise NoronError(str(error)) from error


@contextmanager
def undone_on_failure(estimator: Any, is_fatal: Callable[[BaseException], bool] = lambda error: True) -> Iterator[None]:
    """Put the attributes back after a failure or Ctrl-C, so that a half-begun fit never passes for a model."""
    before = vars(estimator).copy()
    try:
        yield
    except BaseException as error:
        if is_fatal(error):
            estimator.__dict__ = before
        raise


def undone_if_refused(estimator: Any) -> AbstractContextManager[None]:
    """Undo a fit only if its data is refused: an MLP that is stopped or diverges keeps what it has learned."""
    return undone_on_failure(
        estimator, lambda error: isinstance(error, ValueError | TypeError) and not isinstance(error, DivergenceError)
    )


def check_no_blanks(y: Any) -> None:
    """Among text and other objects, scikit-learn lets a blank through or stumbles over it."""
    cells = np.asarray(y)
    if cells.dtype == object and cells.ndim:
        for place, cell in enumerate(cells.flat):
            if not isinstance(cell, str) and str(cell) in {"None", "nan", "<NA>"}:
                row = place * len(cells) // cells.size
                raise NoronError("estimators.blank-target", cell=cell, row=row)


def check_classes(estimator: Any, classes: Any) -> None:
    """The first call to ``partial_fit`` must name every class, and a later one may only repeat them."""
    if not hasattr(estimator, "classes_"):
        if classes is None:
            raise NoronError("estimators.classes-needed")
    elif classes is not None and not np.array_equal(estimator.classes_, np.unique(classes)):
        raise NoronError("estimators.classes-changed", classes=classes, earlier=estimator.classes_)


def check_range(X: Any, dtype: np.dtype[Any]) -> None:
    """Refuse inputs that would become infinite in a network of lower precision."""
    if X.dtype.itemsize > dtype.itemsize and (size := max(X.max(), -X.min())) > np.finfo(dtype).max:
        raise NoronError("estimators.input-overflow", size=size, dtype=dtype)


def is_plain(estimator: Any, X: Any) -> bool:
    """Say whether nothing can be wrong with these rows, unless a number is not finite."""
    is_array = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and X.size > 0
    unnamed = not hasattr(estimator, "feature_names_in_")
    return is_array and unnamed and X.shape[1] == getattr(estimator, "n_features_in_", 0)


def checked_inputs(estimator: Any, X: Any, *, sparse: bool = False) -> Any:
    """Check rows to predict from. A plain array skips the general checks, which take longer than the prediction."""
    if is_plain(estimator, X) and np.isfinite(X).all():
        return X
    with as_noron_errors():
        return validate_data(estimator, X, accept_sparse="csr" if sparse else False, dtype=FLOATS, reset=False)


def checked_weights(sample_weight: Any, count: int, dtype: np.dtype[Any]) -> Any:
    """Return a weight for each of ``count`` samples, or None if they all count the same."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(count, sample_weight)
    with as_noron_errors():
        weights = check_array(sample_weight, ensure_2d=False, dtype=dtype, input_name="sample_weight")
    if weights.shape != (count,):
        raise NoronError("estimators.sample-weight-shape", shape=weights.shape, count=count)
    if weights.min() < 0 or not weights.any():
        raise NoronError("estimators.sample-weight-sign")
    return weights
