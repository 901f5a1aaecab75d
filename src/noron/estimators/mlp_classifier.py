"""The multilayer perceptron for classes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils.multiclass import type_of_target, unique_labels
from sklearn.utils.validation import column_or_1d, validate_data

from noron.errors import NoronError
from noron.estimators import checks
from noron.estimators.mlp import BaseMLP
from noron.kernels.layout import Floats
from noron.networks.architecture import Head


@dataclass(eq=False, repr=False)
class MLPClassifier(ClassifierMixin, BaseMLP):  # type: ignore[misc]
    """A multilayer perceptron that minimises cross-entropy, with the parameters and attributes of scikit-learn's.

    Examples
    --------
    >>> X, y = [[0.0, 0.0], [1.0, 1.0]], ["no", "yes"]
    >>> MLPClassifier(learning_rate_init=0.1, random_state=0).fit(X, y).predict([[2.0, 2.0]]).tolist()
    ['yes']
    """

    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Train for one more epoch. The first call must name all the ``classes`` that will ever come."""
        with checks.undone_if_refused(self), checks.as_noron_errors():
            if not hasattr(self, "classes_"):
                if classes is None:
                    raise NoronError("classes must be passed on the first call to partial_fit.")
                checks.check_no_blanks(y)
                self._learn_classes(y if type_of_target(y).startswith("multilabel") else classes)
            elif classes is not None and not np.array_equal(self.classes_, unique_labels(classes)):
                raise NoronError(f"classes={classes!r} is not the same as on the last call, {self.classes_!r}.")
            return self._fit(X, y, sample_weight, incremental=True)

    def predict(self, X: Any) -> Any:
        """Return the likeliest class of each sample; after multilabel training, a 0 or 1 for each label."""
        chosen = self._decide(self._outputs(X))
        if self._multilabel:
            return self._labels.inverse_transform(chosen)
        return self.classes_[np.minimum(chosen, len(self.classes_) - 1)]

    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities (samples x classes), in the order of ``classes_``."""
        outputs = self._outputs(X)
        return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs

    def predict_log_proba(self, X: Any) -> Floats:
        return np.log(self.predict_proba(X))

    @property
    def _multilabel(self) -> bool:
        return hasattr(self, "_labels") and bool(self._labels.y_type_.startswith("multilabel"))

    def _learn_classes(self, y: Any) -> None:
        self._labels = LabelBinarizer().fit(y)
        self.classes_ = self._labels.classes_

    def _prepare(self, X: Any, y: Any, *, first: bool, incremental: bool) -> tuple[Any, Any]:
        X, y = validate_data(self, X, y, accept_sparse="csr", multi_output=True, dtype=checks.FLOATS, reset=first)
        if y.ndim == 2 and y.shape[1] == 1:
            y = column_or_1d(y, warn=True)
        if not hasattr(self, "_labels") or (first and not incremental):
            self._learn_classes(y)
        elif not (given := set(unique_labels(y))) <= set(self.classes_) or (
            not incremental and len(given) < len(self.classes_)
        ):
            raise NoronError(
                f"Training can go on only with the same classes, {self.classes_}, but y has {unique_labels(y)}."
            )
        return X, self._labels.transform(y).astype(bool)

    def _head(self, outputs: int) -> Head:
        return Head(outputs, "logistic" if outputs == 1 or self._multilabel else "softmax", "cross_entropy")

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
