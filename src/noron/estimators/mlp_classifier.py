"""The multilayer perceptron for classes."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import type_of_target, unique_labels
from sklearn.utils.validation import column_or_1d

from noron.arrays import Floats
from noron.errors import NoronError
from noron.estimators import checks
from noron.estimators.docstrings import inherit_docs
from noron.estimators.mlp import BaseMLP, is_stepwise
from noron.estimators.saving import require
from noron.messages import listed
from noron.networks.architecture import Head
from noron.networks.scaling import as_probabilities
from noron.networks.trainers import class_head
from noron.options import Allowed

_ALLOWED = {
    "loss": checks.one_of(["auto", "log_loss", "cross_entropy", "squared_error"]),
    "class_weight": checks.NONE
    | checks.one_of(["balanced"])
    | Allowed("options.dict", lambda value: isinstance(value, dict)),
}


def _classes_in(y: Any) -> Any:
    """Whole numbers and text are surely labels, so they are spared scikit-learn's slow inspection."""
    if isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind in "biuU":
        return np.unique(y)
    return unique_labels(y)


@inherit_docs
@dataclass(eq=False, repr=False)
class MLPClassifier(ClassifierMixin, BaseMLP):  # type: ignore[misc]
    """A multilayer perceptron that predicts a class, or several labels, from rows of numbers.

    It takes the parameters of scikit-learn's, with the same defaults, and some more from ``output_activation`` on.
    For a table with text or blanks, use ``TableClassifier``.

    Parameters
    ----------
    loss : {"auto", "log_loss", "cross_entropy", "squared_error"}, default="auto"
        "auto" is log loss, also called cross-entropy, wherever the outputs and the solver allow it.
    class_weight : dict, "balanced" or None, default=None
        A weight for each class, which multiplies ``sample_weight``. "balanced" gives each class the same total.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of the columns of ``predict_proba``.

    Examples
    --------
    Learn whether two numbers have the same sign, which no straight line can tell.

    >>> import numpy as np
    >>> from noron import MLPClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2))
    >>> y = np.where(X[:, 0] * X[:, 1] > 0, "same", "opposite")
    >>> net = MLPClassifier(hidden_layer_sizes=(16,), learning_rate_init=0.1, random_state=0).fit(X, y)
    >>> net.predict([[1, 2], [-1, 2]]).tolist()
    ['same', 'opposite']
    >>> net.predict_proba([[1, 2]]).round(2).tolist()
    [[0.0, 1.0]]
    """

    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"
    _: KW_ONLY
    loss: str = "auto"
    class_weight: Any = None

    @available_if(is_stepwise)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Train for one more epoch. The first call must name all the ``classes`` that will ever come."""
        with checks.undone_if_refused(self), checks.as_noron_errors():
            checks.check_classes(self, classes)
            if not hasattr(self, "classes_"):
                checks.check_no_blanks(y)
                self._learn_classes(y if type_of_target(y).startswith("multilabel") else classes)
            return self._fit(X, y, sample_weight, incremental=True)

    def predict(self, X: Any) -> Any:
        """Return the likeliest class of each sample; after multilabel training, a 0 or 1 for each label."""
        chosen = self._decide(self._outputs(X))
        if self._multilabel:
            return self._labels.inverse_transform(chosen)
        return self.classes_.take(chosen, mode="clip")

    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities (samples x classes), in the order of ``classes_``."""
        outputs = self._outputs(X)
        if self.output_activation not in (None, "softmax"):  # They may stray outside 0..1, and need not add up to 1.
            outputs = as_probabilities(outputs, exclusive=outputs.shape[1] > 1 and not self._multilabel)
        return np.concatenate((1 - outputs, outputs), axis=1) if outputs.shape[1] == 1 else outputs

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithms of ``predict_proba``."""
        return np.log(self.predict_proba(X))

    @property
    def _multilabel(self) -> bool:
        return getattr(self, "_labels", None) is not None

    def _learn_classes(self, y: Any) -> None:
        self._labels: Any = LabelBinarizer().fit(y) if np.ndim(y) == 2 and np.shape(y)[1] > 1 else None
        self.classes_ = _classes_in(y)

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"sparse_labels": self._labels.sparse_input_ if self._multilabel else None}

    def _restore(self, state: dict[str, Any]) -> None:
        """``sparse_labels`` is None unless there is a column for each label."""
        sparse, columns = state.pop("sparse_labels"), np.ones((2, len(state["classes_"])), int)
        self._labels = None if sparse is None else LabelBinarizer().fit(csr_array(columns) if sparse else columns)
        super()._restore(state)

    def _check_state(self) -> None:
        super()._check_state()
        (count,) = self.classes_.shape
        require(self._network().outputs == (count if count > 2 or self._multilabel else 1))

    def _prepare(self, X: Any, y: Any, sample_weight: Any, *, first: bool, incremental: bool) -> tuple[Any, Any, Any]:
        checks.check_options(self, _ALLOWED)
        X, y = checks.validate_data(
            self, X, y, accept_sparse="csr", multi_output=True, dtype=checks.FLOATS, reset=first
        )
        if y.ndim == 2 and y.shape[1] == 1:
            y = column_or_1d(y, warn=True)
        if not hasattr(self, "_labels") or (first and not incremental):
            self._learn_classes(y)
        elif not (given := set(found := _classes_in(y))) <= set(self.classes_) or (
            not incremental and len(given) < len(self.classes_)
        ):
            raise NoronError("estimators.other-classes", classes=self.classes_, found=found)
        targets, weights = self._targets(y), checks.checked_weights(sample_weight, X.shape[0], X.dtype)
        return X, targets, weights if self.class_weight is None else self._weigh_classes(targets, weights, incremental)

    def _targets(self, y: Any) -> Any:
        """A column for each class or label, except that two classes share one."""
        if self._multilabel:
            return self._labels.transform(y).astype(bool)
        if y.ndim > 1:
            raise NoronError("estimators.now-multilabel")
        count = len(self.classes_)
        return np.searchsorted(self.classes_, y)[:, None] == (np.arange(count) if count > 2 else [1])

    def _weigh_classes(self, targets: Any, weights: Any, incremental: bool) -> Any:
        if self._multilabel:
            raise NoronError("estimators.class-weight-multilabel")
        numbers, classes = self._decide(targets), self.classes_.tolist()
        if isinstance(self.class_weight, dict):
            if strangers := [label for label in self.class_weight if label not in classes]:
                raise NoronError("estimators.class-weight-unknown", name=strangers[0], classes=listed(classes))
            factors = np.array([self.class_weight.get(label, 1.0) for label in classes])
        elif incremental:
            raise NoronError("estimators.partial-balanced")
        else:
            masses = np.bincount(numbers, weights, len(classes))
            factors = masses.sum() / len(classes) / np.where(masses > 0, masses, np.inf)
        weighed = factors[numbers] * (1.0 if weights is None else weights)
        return checks.checked_weights(weighed, len(weighed), np.dtype(float))

    def _head(self, outputs: int) -> Head:
        separate = outputs == 1 or self._multilabel
        # Two classes share one output, and softmax over two is the logistic function of their difference.
        transfer = self.output_activation or "softmax"
        transfer = "logistic" if separate and transfer == "softmax" else transfer
        return class_head(outputs, transfer, None if self.loss == "auto" else self.loss, self.solver)

    def _decide(self, outputs: Floats) -> Any:
        """Return each sample's class number, or its row of labels."""
        if self._multilabel:
            return (outputs > 0.5).astype(int)
        return outputs.argmax(axis=1) if outputs.shape[1] > 1 else (outputs[:, 0] > 0.5).astype(int)

    def _validation_score(self, outputs: Floats, targets: Floats, weights: Floats | None) -> float:
        right = (self._decide(outputs) == self._decide(targets)).reshape(len(outputs), -1).all(axis=1)
        return float(np.average(right, weights=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
