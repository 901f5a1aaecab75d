import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning


@pytest.fixture(autouse=True)
def _short_fits_need_not_converge():
    warnings.simplefilter("ignore", ConvergenceWarning)


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(230, 5))


@pytest.fixture
def targets(X):
    """Synthetic targets of every kind, each of which can be learned from ``X``."""
    return {
        "binary": np.where(X[:, 0] * X[:, 1] > 0.1, "yes", "no"),
        "classes": X[:, :3].argmax(axis=1) * 10,
        "labels": (X[:, :3] > 0.2).astype(int),
        "quantity": np.sin(X[:, 0]) + X[:, 1],
        "quantities": np.tanh(X[:, :3] - X[:, 2:]),
        "counts": np.random.default_rng(1).poisson(np.exp(X[:, 0] / 2)),
    }
