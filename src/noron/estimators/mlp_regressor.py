"""The multilayer perceptron for quantities."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import assert_all_finite, column_or_1d

from noron.arrays import Floats
from noron.errors import NoronError
from noron.estimators import checks
from noron.estimators.docstrings import inherit_docs
from noron.estimators.mlp import BaseMLP, is_stepwise
from noron.networks.architecture import Head


@inherit_docs
@dataclass(eq=False, repr=False)
class MLPRegressor(RegressorMixin, BaseMLP):  # type: ignore[misc]
    """A multilayer perceptron that predicts one or more quantities from rows of numbers.

    It takes the parameters of scikit-learn's, with the same defaults, and some more: ``output_activation`` to
    ``min_gradient``. For a table with text or blanks, use ``TableRegressor``.

    Parameters
    ----------
    loss : {"squared_error", "poisson"}, default="squared_error"
        "poisson" is for counts, and gives the outputs an exponential transfer function.

    Examples
    --------
    Fit a sine closely with Levenberg-Marquardt.

    >>> import numpy as np
    >>> from noron import MLPRegressor
    >>> X = np.linspace(-3, 3, 100)[:, None]
    >>> net = MLPRegressor(hidden_layer_sizes=(5,), activation="tanh", solver="lm", goal=0.001, random_state=0)
    >>> net.fit(X, np.sin(X[:, 0])).predict([[np.pi / 6], [np.pi / 2]]).round(2).tolist()
    [0.5, 1.0]
    """

    loss: str = "squared_error"
    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"

    @available_if(is_stepwise)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train for one more epoch."""
        with checks.undone_if_refused(self):
            return self._fit(X, y, sample_weight, incremental=True)

    def predict(self, X: Any) -> Floats:
        """Return a number for each sample, or a row of them if there are several targets."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def _prepare(self, X: Any, y: Any, sample_weight: Any, *, first: bool, incremental: bool) -> tuple[Any, Any, Any]:
        checks.check_options(self, {"loss": checks.one_of(["squared_error", "poisson"])})
        X, y = checks.validate_data(
            self, X, y, accept_sparse="csr", multi_output=True, y_numeric=True, dtype=checks.FLOATS, reset=first
        )
        if y.ndim == 2 and y.shape[1] == 1:
            y = column_or_1d(y, warn=True)
        # Checked again as numbers, since the engine would take a NaN for an unknown answer.
        targets = np.asarray(y, X.dtype).reshape(len(y), -1)
        assert_all_finite(targets, input_name="y")
        if self.loss == "poisson" and targets.min() < 0:
            raise NoronError("estimators.negative-count", value=targets.min())
        return X, targets, checks.checked_weights(sample_weight, len(y), X.dtype)

    def _head(self, outputs: int) -> Head:
        return Head(outputs, self.output_activation or ("exp" if self.loss == "poisson" else "identity"), self.loss)

    def _validation_score(self, outputs: Floats, targets: Floats, weights: Floats | None) -> float:
        """R², averaged over the targets. A constant target scores 1 if it is hit exactly, and otherwise 0."""
        truth = targets.astype(np.float64)
        missed = np.average((truth - outputs) ** 2, axis=0, weights=weights)
        spread = np.average((truth - np.average(truth, axis=0, weights=weights)) ** 2, axis=0, weights=weights)
        return float(1 - np.divide(missed, spread, out=np.sign(missed), where=spread > 0).mean())
