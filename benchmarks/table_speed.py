"""The table model's speed beside CatBoost's and LightGBM's, all at their defaults, in CPU time, on synthetic tables.

python benchmarks/table_speed.py [row] [batch] [training] [--million]

Neither peer takes a dict, so each is given the quickest form that it does take, and making that is timed too.
"""

import argparse
import sys
import warnings
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl

import noron
from harness import describe_setup, print_table, settle, timed

PARTS = ("row", "batch", "training")
COLUMNS, CATEGORIES, LABELS = 20, 6, ["red", "green", "blue", "grey", "white"]
TRAINING_ROWS, BATCH_ROWS, SINGLE_ROWS, ROUNDS = 3000, 300_000, 200, 3
DAYS, SHORT_ROUNDS = 1500, 6
SIZES = (300, 3000, 30_000, 300_000)
NAMES = [f"x{place}" for place in range(COLUMNS)]
WORDS = NAMES[-CATEGORIES:]
CODES = {label: code for code, label in enumerate(LABELS)}
TABLES = {"numbers, a quantity": False, "mixed, classes": True}
TARGETS = {"row": 2.0, "batch": 1.0, "training": 3.0}


def synthetic(rows: int, *, mixed: bool, seed: int) -> tuple[pd.DataFrame, Any]:
    """Return inputs and answers. A mixed table has words and blanks, and its answers are classes."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, COLUMNS)), columns=NAMES)
    answers = (frame.x0 * frame.x1 + np.sin(2 * frame.x2) + frame.x3 + 0.3 * rng.normal(size=rows)).to_numpy()
    if not mixed:
        return frame, answers
    for name in WORDS:
        frame[name] = rng.choice(LABELS, rows)
    frame.loc[rng.random(rows) < 0.1, ["x3", "x4"]] = np.nan
    return frame, np.where(answers + (frame[WORDS[0]] == "red") > 0, "yes", "no")


def fit_noron(frame: pd.DataFrame, answers: Any, mixed: bool) -> Callable[[Any], Any]:
    return noron.train(frame.assign(y=answers), "y").predict


def fit_catboost(frame: pd.DataFrame, answers: Any, mixed: bool) -> Callable[[Any], Any]:
    kind = catboost.CatBoostClassifier if mixed else catboost.CatBoostRegressor
    model = kind(verbose=False, allow_writing_files=False).fit(frame, answers, cat_features=WORDS if mixed else None)
    predict = model.predict_proba if mixed else model.predict
    return lambda rows: predict([*rows.values()] if isinstance(rows, dict) else rows)


def fit_lightgbm(frame: pd.DataFrame, answers: Any, mixed: bool, *, bare: bool = False) -> Callable[[Any], Any]:
    """It takes no text, so words are turned into its codes. The ``bare`` booster skips the estimator's checks."""
    kind, types = lightgbm.LGBMClassifier if mixed else lightgbm.LGBMRegressor, pd.CategoricalDtype(LABELS)
    model = kind(verbose=-1).fit(frame.astype(dict.fromkeys(WORDS, types)) if mixed else frame, answers)
    answer = model.booster_.predict if bare else model.predict_proba if mixed else model.predict

    def predict(rows: Any) -> Any:
        if isinstance(rows, dict):
            return answer(np.array([[CODES.get(cell, cell) for cell in rows.values()]]))
        if mixed and isinstance(rows, pl.DataFrame):
            rows = rows.with_columns(pl.col(WORDS).cast(pl.Enum(LABELS)).to_physical())
        elif mixed:
            rows = rows.astype(dict.fromkeys(WORDS, types))
        return answer(rows)

    return predict


CONTENDERS = {"noron": fit_noron, "CatBoost": fit_catboost, "LightGBM": fit_lightgbm}
FOR_ONE_ROW = CONTENDERS | {"its bare booster": partial(fit_lightgbm, bare=True)}


@cache
def predictor(name: str, mixed: bool) -> Callable[[Any], Any]:
    return FOR_ONE_ROW[name](*synthetic(TRAINING_ROWS, mixed=mixed, seed=0), mixed)


def seconds_each(names: Iterable[str], mixed: bool, sources: list[Any]) -> list[float]:
    return in_turn([(predictor(name, mixed), sources) for name in names])


def in_turn(works: list[tuple[Callable[[Any], Any], list[Any]]]) -> list[float]:
    """Return each predictor's mean time for one of its sources, in the best of a few rounds taken in turn."""

    def seconds(predict: Callable[[Any], Any], sources: list[Any]) -> float:
        settle()  # LightGBM's threads spin after its turn, which would be counted in the next one's.
        return timed(partial(list, map(predict, sources)))[1].cpu / len(sources)

    rounds = [[seconds(*work) for work in works] for _ in range(ROUNDS if len(works[0][1]) == 1 else SHORT_ROUNDS)]
    return [*map(min, zip(*rounds, strict=True))]


def as_polars(frame: pd.DataFrame) -> pl.DataFrame:
    return pl.DataFrame({name: frame[name].tolist() for name in frame})


def one_row() -> dict[str, list[float]]:
    found = {}
    for title, mixed in TABLES.items():
        frame, _ = synthetic(SINGLE_ROWS, mixed=mixed, seed=1)
        forms = {
            "dict": frame.to_dict("records"),
            "pandas": [frame.iloc[[row]] for row in range(SINGLE_ROWS)],
            "Polars": [*as_polars(frame).iter_slices(1)],
        }
        found |= {f"one row, {title}, {form}": seconds_each(FOR_ONE_ROW, mixed, rows) for form, rows in forms.items()}
    return found | dated_row()


def dated_row() -> dict[str, list[float]]:
    """A date stands beside the numbers, and the peers are given it as a number. Later dates follow the trend."""
    frame, answers = synthetic(TRAINING_ROWS, mixed=False, seed=0)
    days = np.random.default_rng(0).integers(DAYS, size=TRAINING_ROWS)

    def with_days(name: str, rows: pd.DataFrame, days: Any) -> pd.DataFrame:
        return rows.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D") if name == "noron" else days)

    fitted = {
        name: fit(with_days(name, frame, days), answers + np.sin(days / 58), False) for name, fit in FOR_ONE_ROW.items()
    }
    found = {}
    for title, asked in ("a date", days[:SINGLE_ROWS]), ("a later date", DAYS + days[:SINGLE_ROWS] % 20):
        for form in "dict", "pandas":
            works = []
            for name, predict in fitted.items():
                own = with_days(name, frame.head(SINGLE_ROWS), asked)
                if form == "dict" and name == "noron":
                    own["day"] = own["day"].dt.date
                rows = own.to_dict("records") if form == "dict" else [own.iloc[[row]] for row in range(SINGLE_ROWS)]
                works.append((predict, rows))
            found[f"one row, numbers and {title}, {form}"] = in_turn(works)
    return found


def batch() -> dict[str, list[float]]:
    found = {}
    for title, mixed in TABLES.items():
        frame, _ = synthetic(BATCH_ROWS, mixed=mixed, seed=1)
        for form, rows in {"pandas": frame, "Polars": as_polars(frame)}.items():
            found[f"{BATCH_ROWS:,} rows, {title}, {form}"] = seconds_each(CONTENDERS, mixed, [rows])
    return found


def training(sizes: tuple[int, ...]) -> dict[str, list[float]]:
    for fit in CONTENDERS.values():  # Compiling and importing are not timed.
        fit(*synthetic(SIZES[0], mixed=False, seed=1), False)
    found = {}
    for rows in sizes:
        table = synthetic(rows, mixed=False, seed=0)
        found[f"train on {rows:,} rows"] = [timed(partial(fit, *table, False))[1].cpu for fit in CONTENDERS.values()]
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--million", action="store_true", help="also train on a million rows")
    options = parser.parse_args()
    if unknown := {*options.parts} - {*PARTS}:
        parser.error(f"there is no part {min(unknown)!r}")
    measures = {"row": one_row, "batch": batch, "training": partial(training, SIZES + (10**6,) * options.million)}
    print(describe_setup(["catboost", "lightgbm", "polars", "pandas"]))
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    is_met = True
    for part in options.parts or PARTS:
        unit, factor = ("ms", 1000) if part == "row" else ("s", 1)
        lines = []
        for title, times in measures[part]().items():
            lead = (min(times[1:3]) if part == "row" else times[1]) / times[0]
            is_met &= lead >= TARGETS[part]
            lines.append([title, *(f"{factor * each:.3f}" for each in times), f"{lead:.2f}x", f"{TARGETS[part]:g}x"])
        print()
        names, rival = (FOR_ONE_ROW, "the faster estimator") if part == "row" else (CONTENDERS, "CatBoost")
        print_table([f"CPU {unit}", *names, f"lead on {rival}", "target"], lines)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
