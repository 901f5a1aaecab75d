"""A layer of tanh units and one linear output, fitted by SciPy's MINPACK with an analytic Jacobian."""

import numpy as np
from scipy.optimize import leastsq

from problems import Layers


def fit(start: Layers, X: np.ndarray, y: np.ndarray, *, evaluations: int) -> tuple[np.ndarray, int]:
    """Return the final errors and the number of steps, each of which takes one Jacobian."""
    (first, first_bias), (second, second_bias) = start
    units, inputs = len(first_bias), np.vstack([X.T, np.ones(len(X))])

    def hidden(w: np.ndarray) -> np.ndarray:
        return np.tanh(w[: -units - 1].reshape(units, -1) @ inputs)

    def errors(w: np.ndarray) -> np.ndarray:
        return w[-units - 1 : -1] @ hidden(w) + w[-1] - y

    def jacobian(w: np.ndarray) -> np.ndarray:
        """A row for each weight, which is MINPACK's own order in memory."""
        outputs = hidden(w)
        slopes = (1 - outputs**2) * w[-units - 1 : -1, None]
        return np.vstack([(slopes[:, None] * inputs).reshape(-1, len(X)), outputs, inputs[-1]])

    weights = np.concatenate([np.vstack([first, first_bias]).T.ravel(), second.ravel(), second_bias])
    # Unit scales make its damping the same multiple of the identity as noron's.
    settings = {"col_deriv": True, "ftol": 0, "xtol": 0, "maxfev": evaluations, "diag": np.ones(len(weights))}
    weights, _, details, *_ = leastsq(errors, weights, Dfun=jacobian, full_output=True, **settings)
    return errors(weights), details["njev"]
