"""Synthetic tables with the shapes that trouble neural networks. The target is always the column ``y``."""

from collections.abc import Callable

import numpy as np
import pandas as pd


def _frame(X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def _draw(log_odds: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.where(log_odds + random.logistic(size=len(log_odds)) > 0, "yes", "no")


def thresholds(random: np.random.Generator) -> pd.DataFrame:
    X = random.random((6000, 10))
    y = 3 * (X[:, 0] > 0.3) * (X[:, 1] < 0.6) - 2 * (X[:, 2] > 0.85) + 2 * (X[:, 3] > 0.5) * (X[:, 4] > 0.2)
    return _frame(X, y + random.normal(0, 0.5, len(X)))


def checkerboard(random: np.random.Generator) -> pd.DataFrame:
    X = random.random((6000, 8))
    return _frame(X, _draw(6 * ((3 * X[:, :2]).astype(int).sum(axis=1) % 2) - 3, random))


def interactions(random: np.random.Generator) -> pd.DataFrame:
    """Friedman's first function (1991)."""
    X = random.random((4500, 10))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    return _frame(X, y + random.normal(size=len(X)))


def useless_columns(random: np.random.Generator) -> pd.DataFrame:
    X = random.normal(size=(3000, 100))
    return _frame(X, X[:, 0] * X[:, 1] + 2 * (X[:, 2] > 0.5) + X[:, 3] + random.normal(0, 0.5, len(X)))


def many_categories(random: np.random.Generator) -> pd.DataFrame:
    X, codes = random.normal(size=(15_000, 4)), random.integers(2000, size=15_000)
    y = random.normal(size=2000)[codes] + np.abs(X[:, 0]) + X[:, 1] + random.normal(0, 0.5, len(X))
    return _frame(X, y).assign(shop=[f"shop {code}" for code in codes])


def skewed_target(random: np.random.Generator) -> pd.DataFrame:
    X = random.normal(size=(4500, 6))
    return _frame(X, np.exp(0.8 * X[:, 0] + 0.6 * np.tanh(X[:, 1] * X[:, 2]) + random.normal(0, 0.3, len(X))))


def rare_class(random: np.random.Generator) -> pd.DataFrame:
    X = random.normal(size=(9000, 8))
    return _frame(X, _draw(8 * (X[:, 0] > 1) * (X[:, 1] > 1) + X[:, 2] - 6.5, random))


def thirty_rows(random: np.random.Generator) -> pd.DataFrame:
    """Thirty are left once a third is held out."""
    X = random.normal(size=(45, 4))
    return _frame(X, 2 * X[:, 0] + np.abs(X[:, 1]) + random.normal(0, 0.5, len(X)))


TABLES: dict[str, Callable[[np.random.Generator], pd.DataFrame]] = {
    make.__name__: make
    for make in (
        thresholds,
        checkerboard,
        interactions,
        useless_columns,
        many_categories,
        skewed_target,
        rare_class,
        thirty_rows,
    )
}
