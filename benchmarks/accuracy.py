"""Score noron's default table model on public tables, beside the recorded scores of other tools at their defaults.

DATA/tables holds the tables, index.json (how to read each) and baselines.json (the recorded scores).
A seeded third of each table is held out. The loss is the error rate for classes, and for quantities the
root-mean-square error in standard deviations of the held-out targets.
"""

import argparse
import json
import os
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd

import noron
from harness import describe_setup, own_process, print_table, timed

WARM_UP_ROWS = 200

Scores = dict[str, dict[str, dict[str, float]]]
"""By table, then by tool: its ``loss`` and the CPU ``seconds`` of its fit."""


def split_table(folder: Path, entry: dict[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows to train on and the rows to test on, the same that the recorded tools were given."""
    frame = pd.read_csv(
        folder / entry["file"],
        sep=entry["separator"],
        skipinitialspace=True,
        skiprows=entry.get("skip_rows"),
        names=entry.get("columns"),
        na_values=entry.get("missing"),
    )
    labelled = frame[frame[entry["target"]].notna()].drop(columns=entry["drop"])
    test, train = np.split(np.random.default_rng(0).permutation(len(labelled)), [len(labelled) // 3])
    return labelled.iloc[train], labelled.iloc[test]


def held_out_loss(truth: np.ndarray, predicted: np.ndarray, task: str) -> float:
    if task == "regression":
        return float(np.sqrt(np.square(predicted - truth).mean() / truth.var()))
    return float((predicted.astype(str) != truth.astype(str)).mean())


def score(folder: Path, entry: dict[str, Any]) -> dict[str, float]:
    """Train on one table and score the model on rows whose targets it is never shown."""
    target, task = entry["target"], entry["task"]
    train, test = split_table(folder, entry)
    fit = partial(noron.train, target=target, task=task)
    fit(train.head(WARM_UP_ROWS))  # Importing and compiling are not timed.
    model, duration = timed(partial(fit, train))
    predicted = model.predict(test.drop(columns=target))[f"{target}_predicted"].to_numpy()
    return {"loss": held_out_loss(test[target].to_numpy(), predicted, task), "seconds": duration.cpu}


def print_figure(scores: Scores, figure: str, *, digits: int) -> None:
    """Print one figure for each table and tool, with the tools' geometric means and noron's ratio to each."""
    tools = list(next(iter(scores.values())))
    rows = {table: [row[tool][figure] for tool in tools] for table, row in scores.items()}
    means = [geometric_mean(column) for column in zip(*rows.values(), strict=True)]
    rows["geometric mean"] = means
    lines = [[label, *(f"{value:.{digits}f}" for value in row)] for label, row in rows.items()]
    lines.append(["noron's over theirs", *(f"{means[tools.index('noron')] / mean:.3f}" for mean in means)])
    print_table(["table", *tools], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("NORON_DATA"), help="default: $NORON_DATA")
    parser.add_argument("--tables", nargs="+", metavar="FILE", help="default: all that have recorded scores")
    options = parser.parse_args()
    if options.data is None or not (options.data / "tables/baselines.json").is_file():
        parser.error("name the folder that holds tables/baselines.json, here or in NORON_DATA")
    folder = options.data / "tables"
    recorded = json.loads((folder / "baselines.json").read_bytes())
    entries = {entry["file"]: entry for entry in json.loads((folder / "index.json").read_bytes())}
    tables = options.tables or list(recorded)
    if not set(tables) <= set(recorded):
        parser.error(f"scores are recorded only for {', '.join(recorded)}")

    print(describe_setup(["noron"]))
    scores = {}
    with own_process() as call:
        for number, table in enumerate(tables, start=1):
            print(f"{number}/{len(tables)}  {table}", file=sys.stderr)
            scores[table] = {"noron": call(score, folder, entries[table])} | recorded[table]
    print("\nHeld-out loss:\n")
    print_figure(scores, "loss", digits=4)
    print("\nCPU seconds of the fit (the other tools' were recorded in an earlier run):\n")
    print_figure(scores, "seconds", digits=2)


if __name__ == "__main__":
    main()
