"""Time a table model's reasons beside CatBoost's and LightGBM's Shapley values, in CPU seconds.

All three are trained at their defaults on the same synthetic table, and explain its rows from a pandas frame. noron's
model is copied without its caches each time, so its time includes choosing the walks.
The exit status is 1 if the target is missed.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor, Pool
from lightgbm import LGBMClassifier, LGBMRegressor

import noron
from harness import describe_setup, print_table, timed
from noron.models.columns import inputs
from noron.models.explain.subject import Walks

ROWS, EXPLAINED, REPEATS, LEAST = 3000, 2000, 3, 2
CHECKED, MORE_WALKS, LEAST_CORRELATION = 25, 64, 0.98


def numbers(random: np.random.Generator, columns: int = 20) -> pd.DataFrame:
    X = random.normal(size=(ROWS, columns))
    y = X[:, 0] * X[:, 1] + np.abs(X[:, 2]) + 2 * (X[:, 3] > 0.5) + X[:, 4:10].sum(axis=1) / 2
    return pd.DataFrame(X).add_prefix("x").assign(y=y + random.normal(0, 0.5, ROWS))


def mixed(random: np.random.Generator) -> pd.DataFrame:
    """Ten numbers, one with blanks, and four categories; the target is a class."""
    frame = numbers(random, 10)
    for levels in 2, 5, 12, 40:
        codes = random.integers(levels, size=ROWS)
        frame[f"of {levels}"] = pd.Categorical([f"kind {code}" for code in codes])
        frame["y"] += random.normal(size=levels)[codes]
    return frame.assign(x9=frame["x9"].mask(random.random(ROWS) < 0.1), y=np.where(frame["y"] > 1.5, "yes", "no"))


def classes(random: np.random.Generator, columns: int) -> pd.DataFrame:
    frame = numbers(random, columns)
    return frame.assign(y=np.where(frame["y"] > 1.5, "yes", "no"))


TABLES = {
    "20 numbers, a quantity": numbers,
    "14 mixed columns, a class": mixed,
    "50 numbers, a quantity": partial(numbers, columns=50),
    "100 numbers, a quantity": partial(numbers, columns=100),
    "100 numbers, a class": partial(classes, columns=100),
}


def correlation(model: noron.TableModel, frame: pd.DataFrame) -> float:
    """Compare some rows' contributions with the Shapley values that many times the walks approach."""
    found = model.contributions(frame.head(CHECKED))
    subject, starts = found.subject, np.tile(found.subject.walks.starts, MORE_WALKS)
    walks = Walks(starts, np.random.default_rng(0).random(starts.shape).argsort(axis=0), subject.answers(starts))
    credits = subject.credits(walks, np.array(inputs.read(subject.columns, found.table)), None)[1]
    return float(np.corrcoef(credits.mean(axis=2).ravel(), found.parts.ravel())[0, 1])


def contenders(model: noron.TableModel, frame: pd.DataFrame) -> list[Callable[[], object]]:
    X, y = frame.drop(columns="y"), frame["y"]
    rows, categories = X.head(EXPLAINED), list(X.select_dtypes("category"))
    cat, light = (CatBoostRegressor, LGBMRegressor) if y.dtype == float else (CatBoostClassifier, LGBMClassifier)
    catboost = cat(verbose=False, allow_writing_files=False).fit(X, y, cat_features=categories)
    lightgbm = light(verbose=-1).fit(X, y)
    return [
        lambda: replace(model).explain(rows),
        lambda: replace(model).predict(rows, reasons=True),
        lambda: catboost.get_feature_importance(Pool(rows, cat_features=categories), type="ShapValues"),
        lambda: lightgbm.predict(rows, pred_contrib=True),
    ]


def main() -> None:
    print(describe_setup(["noron", "catboost", "lightgbm"]), end="\n\n")
    lines, missed = [], []
    for name, make in TABLES.items():
        model = noron.train(frame := make(np.random.default_rng(0)), "y")
        works, agreement = contenders(model, frame), correlation(model, frame)
        seconds = np.min([[timed(work)[1].cpu for work in works] for _ in range(REPEATS)], axis=0)
        gains = seconds[2:].min() / seconds[:2]
        lines.append([name, *(f"{each:.2f}" for each in seconds), *(f"{gain:.1f}x" for gain in gains)])
        lines[-1].append(f"{agreement:.3f}")
        missed += [name] * int(gains.min() < LEAST or agreement < LEAST_CORRELATION)
    header = [f"{EXPLAINED:,} rows, CPU s", "explain", "in words", "CatBoost", "LightGBM"]
    print_table([*header, "explain vs faster", "words vs faster", "correlation"], lines)
    if missed:
        sys.exit(f"Target missed on {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
