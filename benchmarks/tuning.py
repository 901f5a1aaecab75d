"""Score ``noron.tune`` beside the default model, and beside AutoGluon with bagging given the same time.

The tables and their splits are those of accuracy.py. The loss is the log loss, or the RMSE in standard deviations.
Every tool has one thread, and its clock counts CPU time, so that a busy machine shortens nobody's search.
"""

import argparse
import json
import os
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any
from unittest.mock import patch

import pandas as pd

from accuracy import WARM_UP_ROWS, Predict, fit_autogluon, fit_noron, held_out_loss, predictor_of, split_table
from harness import describe_setup, own_process, print_table, timed

TABLES = ["student-dropout.csv", "german.data", "winequality-white.csv", "concrete.csv"]
PACKAGES = {"default": "noron", "tuned": "noron", "autogluon": "autogluon.tabular"}


def fit_tuned(budget: float, train: pd.DataFrame, target: str, task: str) -> Predict:
    import noron

    with ExitStack() as stack:
        for module in "clock", "trials", "tuner":
            stack.enter_context(patch(f"noron.tuning.{module}.monotonic", time.process_time))
        search = noron.tune(train, target, task=task, budget=budget)
    print(search, file=sys.stderr)
    return predictor_of(search.model, target, task)


def fit_bagged(budget: float, train: pd.DataFrame, target: str, task: str) -> Predict:
    """The ``best`` preset's portfolio on eight folds. Stacking would leave a minute too little for the first layer."""
    bagging = {"num_bag_folds": 8, "num_stack_levels": 0, "dynamic_stacking": False}
    in_turn = {"fold_fitting_strategy": "sequential_local"}
    now = time.time()
    with patch("time.time", lambda: now + time.process_time()):
        return fit_autogluon(train, target, task, "best", time_limit=budget, ag_args_ensemble=in_turn, **bagging)


def score(tool: str, folder: Path, entry: dict[str, Any], split: int, budget: float) -> tuple[float, float]:
    """Return the held-out loss, and the CPU seconds of the fit."""
    target, task = entry["target"], entry["task"]
    train, test = split_table(folder, entry, split)
    fit = {"default": fit_noron, "tuned": partial(fit_tuned, budget), "autogluon": partial(fit_bagged, budget)}[tool]
    if tool != "autogluon":  # Compiling is not timed.
        from noron.tuning.trials import warm_up

        warm_up()
        fit_noron(train.head(WARM_UP_ROWS), target, task)
    predict, duration = timed(partial(fit, train, target, task))
    return held_out_loss(test[target].to_numpy(), predict(test.drop(columns=target)), log_loss=True), duration.cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("NORON_DATA"), help="default: $NORON_DATA")
    parser.add_argument("--tables", nargs="+", default=TABLES, metavar="FILE", help=f"default: {', '.join(TABLES)}")
    parser.add_argument("--tools", nargs="+", choices=PACKAGES, default=list(PACKAGES), help="default: all")
    parser.add_argument("--budget", type=float, default=60, metavar="SECONDS", help="of CPU time (60)")
    parser.add_argument("--split", type=int, default=0, metavar="N", help="the seed of the split (0)")
    options = parser.parse_args()
    if not ((folder := Path(options.data or "") / "tables") / "index.json").is_file():
        parser.error("name the folder that holds tables/index.json, here or in NORON_DATA")
    entries = {entry["file"]: entry for entry in json.loads((folder / "index.json").read_bytes())}
    if not set(options.tables) <= set(entries):
        parser.error(f"the tables are {', '.join(entries)}")
    for library in "NUMBA_NUM", "OMP_NUM", "OPENBLAS_NUM", "POLARS_MAX":
        os.environ[f"{library}_THREADS"] = "1"

    print(describe_setup(dict.fromkeys(map(PACKAGES.get, options.tools))))
    rows: dict[str, list[float]] = {table: [] for table in options.tables}
    with own_process() as call:
        for table, row in rows.items():
            for tool in options.tools:
                row += call(score, tool, folder, entries[table], options.split, options.budget)
                print(f"{table}, {tool}: {row[-2]:.4f} in {row[-1]:.1f} s", file=sys.stderr)
    rows["geometric mean"] = [*map(geometric_mean, zip(*rows.values(), strict=True))]
    header = [name for tool in options.tools for name in (tool, "CPU seconds")]
    lines = (
        [table, *(f"{value:.{1 if at % 2 else 4}f}" for at, value in enumerate(row))] for table, row in rows.items()
    )
    print_table(["table", *header], lines)


if __name__ == "__main__":
    main()
