"""Training with an estimator. noron and scikit-learn get the very same call."""

import warnings
from types import ModuleType

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from problems import BETA_1, BETA_2, EPSILON, RATE, Layers, Shape


def fit(library: ModuleType, shape: Shape, X: np.ndarray, y: np.ndarray, *, epochs: int, seed: int) -> Layers:
    estimator = library.MLPRegressor if shape.regression else library.MLPClassifier
    model = estimator(
        hidden_layer_sizes=shape.widths[1:-1],
        activation=shape.activation,
        solver="adam",
        alpha=0.0,
        batch_size=shape.batch,
        learning_rate_init=RATE,
        beta_1=BETA_1,
        beta_2=BETA_2,
        epsilon=EPSILON,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, y)
    if model.n_iter_ != epochs:
        raise RuntimeError(f"{library.__name__} ran {model.n_iter_} epochs of {epochs}.")
    return list(zip(model.coefs_, model.intercepts_, strict=True))
