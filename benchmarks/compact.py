"""Compare `--compact` with the default model on public tables, split and scored as `accuracy.py --log-loss` does."""

import argparse
import json
import os
import sqlite3
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pandas as pd

import noron
from accuracy import held_out_loss, predictor_of, split_table
from harness import describe_setup, print_table, timed

MOST_ROWS = 5000


def sqlite_milliseconds(model: noron.TableModel, rows: pd.DataFrame) -> float:
    """For each row."""
    connection = sqlite3.connect(":memory:")
    rows.rename(columns=str.strip).to_sql("intake", connection, index=False)
    query = noron.to_sql(model, table="intake", dialect="sqlite")
    return 1000 * timed(lambda: connection.execute(query).fetchall())[1].cpu / len(rows)


def compare(train: pd.DataFrame, test: pd.DataFrame, entry: dict[str, Any]) -> tuple[float, list[str]]:
    """Return the compact model's test loss over the default's, and its line of the table."""
    target, task = entry["target"], entry["task"]
    default, usual = timed(lambda: noron.train(train, target, task=task))
    compact, own = timed(lambda: noron.train(train, target, task=task, compact=True))
    ours, theirs = (
        held_out_loss(test[target].to_numpy(), predictor_of(model, target, task)(test), log_loss=True)
        for model in (compact, default)
    )
    architecture = compact.description.members[0].architecture
    return ours / theirs, [
        f"{ours / theirs:.3f}",
        f"{len(compact.description.columns)} of {len(default.description.columns)}",
        f"{sum(layer.units for layer in architecture.hidden)}",
        f"{architecture.weight_count:,}",
        f"{sum(member.architecture.weight_count for member in default.description.members):,}",
        f"{own.cpu / usual.cpu:.1f}",
        f"{sqlite_milliseconds(compact, test):.3f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, nargs="?", default=os.environ.get("NORON_DATA"), help="the folder that holds tables/"
    )
    parser.add_argument("--split", type=int, default=0, help="the seed of the test rows")
    parser.add_argument("--most-rows", type=int, default=MOST_ROWS, help="skip tables with more training rows")
    options = parser.parse_args()
    if options.data is None:
        parser.error("name the data folder, or set NORON_DATA")
    print(describe_setup(["noron"]), end="\n\n")
    folder, ratios, lines = options.data / "tables", [], []
    for entry in json.loads((folder / "index.json").read_text(encoding="utf-8")):
        train, test = split_table(folder, entry, options.split)
        if len(train) <= options.most_rows:
            if not lines:  # Loading the kernels is no part of either time.
                noron.train(train, entry["target"], task=entry["task"])
            ratio, line = compare(train, test, entry)
            ratios.append(ratio)
            lines.append([entry["file"].split(".")[0], *line])
    headings = [
        "loss ratio",
        "columns",
        "hidden units",
        "weights",
        "default's weights",
        "time ratio",
        "SQLite, ms a row",
    ]
    print_table(["table", *headings], lines)
    print(f"\nGeometric mean of the loss ratios: {geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
