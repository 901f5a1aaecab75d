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
MODELS = {"two units": {"hidden": 2}, "compact": {"compact": True}, "the default": {}}


def ten_columns(rows: int, seed: int) -> pl.DataFrame:
    """Return students with five marks more, each of which says a little about the result."""
    frame, rng = students(rows, seed).drop("id"), np.random.default_rng(seed + 10)
    passed = (frame["result"] == "Pass").to_numpy()
    return frame.with_columns(**{f"mark{n}": rng.normal(5 + passed, 1.5).round(1) for n in range(5)})


def in_sql(connection, dialect: str, model: noron.TableModel, rows: pl.DataFrame) -> Callable[[], np.ndarray]:
    columns = [f"{name} {'DOUBLE' if dtype.is_numeric() else 'TEXT'}" for name, dtype in rows.schema.items()]
    connection.execute(f"CREATE TABLE intake ({', '.join(columns)})")
    connection.executemany(f"INSERT INTO intake VALUES ({', '.join('?' * rows.width)})", rows.rows())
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
    feeds = {entry.name: rows.cast({"absences": pl.Float64})[entry.name].to_numpy() for entry in session.get_inputs()}
    return lambda: session.run([COLUMN], feeds)[0]


def compare(model: noron.TableModel, rows: pl.DataFrame) -> list[float]:
    """Return each engine's CPU seconds, the quicker of two runs."""
    engines = [
        lambda: model.predict(rows)[COLUMN].to_numpy(),
        in_onnx(model, rows),
        in_sql(duckdb.connect(), "duckdb", model, rows),
        in_sql(sqlite3.connect(":memory:"), "sqlite", model, rows),
    ]
    runs = [min(timed(engine), timed(engine), key=lambda run: run[1].cpu) for engine in engines]
    if not all(np.abs(answers - runs[0][0]).max() <= TOLERANCE for answers, _ in runs):
        sys.exit("An export and predict gave different answers.")
    return [duration.cpu for _, duration in runs]


def main() -> None:
    print(describe_setup(["noron", "onnxruntime", "duckdb"]), end="\n\n")
    past, rows, lines = ten_columns(2000, 0), ten_columns(ROWS, 1).drop("result"), []
    for name, options in MODELS.items():
        model = noron.train(past, "result", **options)
        times = (f"{1000 * seconds / ROWS:.3f}" for seconds in compare(model, rows))
        lengths = (f"{len(noron.to_sql(model, table='intake', text_columns=text)):,}" for text in (False, True))
        lines.append([name, str(len(model.description.columns)), *times, *lengths])
    engines = ["CPU ms a row: predict", "onnxruntime", "DuckDB", "SQLite"]
    print_table(["", "columns", *engines, "characters of SQL", "with text columns"], lines)


if __name__ == "__main__":
    main()
