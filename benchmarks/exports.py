"""Time exported models in the engines that need no server, beside `predict` on the same synthetic rows.

The exit status is 1 if an engine's probabilities differ from `predict`'s.
"""

import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import onnxruntime
import polars as pl

import noron
from dmx import students
from harness import describe_setup, print_table, timed

ROWS, COLUMN, TOLERANCE = 1000, "result_probability_Pass", 1e-5
MODELS = {"the default committee": {}, "one network of 32 units": {"hidden": 32}}


def in_sql(connection, dialect: str, model: noron.TableModel, rows: pl.DataFrame) -> Callable[[], np.ndarray]:
    connection.execute("CREATE TABLE intake (shift TEXT, town TEXT, absences INT, entry DOUBLE, hours DOUBLE)")
    connection.executemany("INSERT INTO intake VALUES (?, ?, ?, ?, ?)", rows.rows())
    query = noron.to_sql(model, table="intake", dialect=dialect)

    def run() -> np.ndarray:
        cursor = connection.execute(query)
        place = [name for name, *_ in cursor.description].index(COLUMN)
        return np.array([row[place] for row in cursor.fetchall()])

    return run


def in_onnx(model: noron.TableModel, rows: pl.DataFrame) -> Callable[[], np.ndarray]:
    with TemporaryDirectory() as folder:
        noron.to_onnx(model, path := Path(folder, "model.onnx"))
        session = onnxruntime.InferenceSession(path.read_bytes())
    feeds = {cells.name: cells.to_numpy() for cells in rows.cast({"absences": pl.Float64})}
    return lambda: session.run([COLUMN], feeds)[0]


def compare(model: noron.TableModel, rows: pl.DataFrame) -> list[float]:
    """Return each engine's seconds, the quicker of two runs."""
    engines = [
        lambda: model.predict(rows)[COLUMN].to_numpy(),
        in_onnx(model, rows),
        in_sql(duckdb.connect(), "duckdb", model, rows),
        in_sql(sqlite3.connect(":memory:"), "sqlite", model, rows),
    ]
    runs = [min(timed(engine), timed(engine), key=lambda run: run[1].wall) for engine in engines]
    if not all(np.abs(answers - runs[0][0]).max() <= TOLERANCE for answers, _ in runs):
        sys.exit("An export and predict gave different answers.")
    return [duration.wall for _, duration in runs]


def main() -> None:
    print(describe_setup(["noron", "onnxruntime", "duckdb"]), end="\n\n")
    past, rows = students(2000, 0), students(ROWS, 1).drop("id", "result")
    lines = [
        [name, *(f"{1000 * seconds:,.0f}" for seconds in compare(noron.train(past, "result", **options), rows))]
        for name, options in MODELS.items()
    ]
    print_table([f"{ROWS:,} rows, ms", "predict", "onnxruntime", "DuckDB", "SQLite"], lines)


if __name__ == "__main__":
    main()
