"""Running exported models in real databases and in onnxruntime, and measuring how far they are from ``predict``."""

import sqlite3
from datetime import date, datetime
from urllib.parse import urlsplit

import numpy as np
import polars as pl

import noron
from noron.models.columns.quantity import Quantity

ENGINES = "sqlite", "duckdb", "postgresql", "mysql"
_TYPES = {
    pl.String: "TEXT",
    pl.Float64: "DOUBLE PRECISION",
    pl.Int64: "BIGINT",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP(3)",
}


class Database:
    """A connection with the driver's own defaults."""

    def __init__(self, dialect, url=None):
        self.dialect = dialect
        if dialect == "sqlite":
            self.connection = sqlite3.connect(":memory:")
        elif dialect == "duckdb":
            import duckdb

            self.connection = duckdb.connect()
        elif dialect == "postgresql":
            import psycopg

            self.connection = psycopg.connect(url, autocommit=True)
        else:
            import pymysql

            self.connection = pymysql.connect(host="127.0.0.1", port=urlsplit(url).port, user="root", database="noron")
        self.cursor = self.connection.cursor()

    def quoted(self, name):
        mark = "`" if self.dialect == "mysql" else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def store(self, table, frame, types=None):
        """Make a table with no key. ``types`` overrules the SQL types of some columns."""
        kinds = {name: _TYPES[dtype.base_type()] for name, dtype in frame.schema.items()} | (types or {})
        columns = ", ".join(f"{self.quoted(name)} {kind}" for name, kind in kinds.items())
        table, rows = self.quoted(table), frame.rows()
        self.cursor.execute(f"DROP TABLE IF EXISTS {table}")
        if self.dialect == "mysql":
            columns = columns.replace("TIMESTAMP(3)", "DATETIME(3)")
        self.cursor.execute(f"CREATE TABLE {table} ({columns})")
        if self.dialect == "sqlite":
            rows = [[str(cell) if isinstance(cell, date) else cell for cell in row] for row in rows]
        mark, table = ("?", table) if self.dialect in ("sqlite", "duckdb") else ("%s", table.replace("%", "%%"))
        slots = ", ".join([f"({', '.join([mark] * frame.width)})"] * len(rows))
        if rows:
            self.cursor.execute(f"INSERT INTO {table} VALUES {slots}", [cell for row in rows for cell in row])

    def fetch(self, sql):
        """Return each column's cells by name."""
        self.cursor.execute(sql)
        names, rows = [column[0] for column in self.cursor.description], self.cursor.fetchall()
        return {name: [row[place] for row in rows] for place, name in enumerate(names)}

    def score(self, model, frame, *, table="intake", types=None, **options):
        self.store(table, frame, types)
        return self.fetch(noron.to_sql(model, table=table, dialect=self.dialect, **options))


def run_onnx(path, feeds):
    import onnx
    import onnxruntime

    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    outputs = session.run(None, feeds(session.get_inputs()) if callable(feeds) else feeds)
    return {output.name: values for output, values in zip(session.get_outputs(), outputs, strict=True)}


def score_onnx(model, frame, folder):
    def feed(entry):
        if entry.type == "tensor(double)":
            return frame[entry.name].cast(pl.Float64).to_numpy()
        return frame[entry.name].cast(pl.String).fill_null("").to_numpy()

    noron.to_onnx(model, folder / "model.onnx", force=True)
    found = run_onnx(folder / "model.onnx", lambda entries: {entry.name: feed(entry) for entry in entries})
    return {name: values.tolist() for name, values in found.items()}


def worst_difference(model, frame, found):
    """Check names and labels, and return the largest difference in a probability, or in a quantity by its spread."""
    expected = model.predict(frame)[:, frame.width :]
    assert list(found)[-expected.width :] == expected.columns
    worst = 0.0
    for target in model.description.targets:
        own = expected.select(name for name in expected.columns[:-1] if name.startswith(f"{target.name}_"))
        if not isinstance(target, Quantity):
            (labels, _, *chances), own = own, own[:, 1:]
            ranked = np.sort([np.zeros(len(labels)), *chances], axis=0)
            is_clear = pl.Series(ranked[-1] - ranked[-2] > 1e-5)
            assert pl.Series(found[labels.name]).filter(is_clear).to_list() == labels.filter(is_clear).to_list()
        for column in own:
            misses = np.abs(_numbers(found[column.name]) - _numbers(column.to_list()))
            worst = np.maximum(worst, misses.max() / (getattr(target, "spread", 1) or 1))
    return worst


def _numbers(cells):
    moments = (datetime.fromisoformat(cell) if isinstance(cell, str) else cell for cell in cells)
    epoch = datetime(1970, 1, 1)
    return np.array(
        [(each - epoch).total_seconds() / 86_400 if isinstance(each, date) else each for each in moments], float
    )


def notes_of(found):
    return [note or None for note in found["noron_notes"]]
