"""ADALINE."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from noron.arrays import Flags, Floats
from noron.estimators import checks
from noron.estimators.docstrings import inherit_docs
from noron.estimators.single_layer import OPTIONS, Code, SingleLayer
from noron.messages import Message
from noron.networks.adaline import LeastMeanSquares
from noron.networks.monitor import Stops
from noron.options import COUNT, NOT_NEGATIVE, POSITIVE

_OPTIONS = OPTIONS | {
    "eta0": checks.one_of(["auto"]) | POSITIVE,
    "tol": checks.NONE | NOT_NEGATIVE,
    "n_iter_no_change": COUNT,
}


@inherit_docs
@dataclass(kw_only=True, eq=False, repr=False)
class Adaline(SingleLayer):
    """One layer of linear neurons, moved towards -1 or +1 after every sample (Widrow and Hoff, 1960).

    Parameters
    ----------
    eta0 : "auto" or float, default="auto"
        A number gives the plain rule, ``w += eta0 * error * x``. "auto" approaches the least-squares weights whatever
        the columns' units: it learns on standardised columns, at a rate that cannot diverge and then falls.
    tol : float or None, default=0.0001
        The least fall in the loss that counts as progress. None runs all ``max_iter`` epochs.
    n_iter_no_change : int, default=5
        Stop after this many epochs in a row without progress.

    Attributes
    ----------
    loss_curve_ : list of float
        Each epoch's mean of ``error**2 / 2``, summed over the neurons, as the samples were met.

    Examples
    --------
    >>> from noron import Adaline
    >>> net = Adaline().fit([[150], [160], [180], [190]], ["short", "short", "tall", "tall"])
    >>> net.predict([[185]]).tolist()
    ['tall']
    """

    eta0: float | str = "auto"
    tol: float | None = 1e-4
    n_iter_no_change: int = 5

    def _check_options(self) -> None:
        checks.check_options(self, _OPTIONS)

    def _train(self, start: Floats, X: Floats, targets: Flags, code: Code, *, seen: int, incremental: bool) -> Floats:
        rule = LeastMeanSquares(rate=None if self.eta0 == "auto" else float(self.eta0), bias=self.fit_intercept)
        stops = Stops(
            epochs=1 if incremental else self.max_iter,
            patience=math.inf if self.tol is None else self.n_iter_no_change,
            tolerance=self.tol or 0.0,
        )
        # One batch, which may be one sample, cannot show the columns' spread.
        train = rule.train if rule.rate or incremental else rule.train_standardised
        X, signs = X.astype(np.float64, copy=False), np.where(targets, 1.0, -1.0)
        weights, history = train(start, X, signs, stops, self._shuffler())
        self.loss_curve_, self.n_iter_, self.stop_reason_ = history.training, len(history.training), history.reason
        if history.ending == "limit" and self.tol is not None and not incremental:
            warnings.warn(Message("estimators.unsettled", reason=history.reason), ConvergenceWarning, stacklevel=4)
        return weights
