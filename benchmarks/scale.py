"""Peak memory and CPU time of training and of `noron predict` on synthetic tables of 20 columns, at two sizes.

Each run has a fresh process. By default the networks see only the start of each of two epochs, which leaves memory as
it is but not time; with --full they train to the end, on 1 and 10 million rows. It fails if a target is missed.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import describe_setup, own_process, print_table

COLUMNS = 20
TRAINED, TRAINED_IN_FULL = (500_000, 2_000_000), (1_000_000, 10_000_000)
PREDICTED, PREDICTED_IN_FULL = (200_000, 600_000), (500_000, 5_000_000)
ROUTES = ("csv", "csv"), ("parquet", "parquet"), ("db", "parquet")
MOST_MEMORY_GROWTH = 1.2  # In predicting, from the smaller table to the larger.

CUT_SHORT = """
from noron.models.members import Schedule
from noron.networks.sweeps import Sweeper
sweep = Sweeper.sweep
Sweeper.sweep = lambda self, order, *more: sweep(self, order[:20_000], *more)
Schedule.for_rows = lambda *_: Schedule(epochs=2, batch=384)
"""


@dataclass(frozen=True)
class Cost:
    cpu: float
    megabytes: float


def write_table(path: Path, rows: int) -> None:
    """Write 15 columns of float64, four of labels and a target, in the form that the name's ending says."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(rows)
    columns = {f"x{n}": rng.standard_normal(rows).round(5) for n in range(COLUMNS - 5)}
    for n, count in enumerate((3, 10, 30, 100)):
        columns[f"label{n}"] = pl.Series([f"Class {k}" for k in range(count)]).gather(rng.integers(count, size=rows))
    columns["y"] = np.sin(2 * columns["x0"]) + columns["x1"] * columns["x2"] + rng.normal(0, 0.3, rows)
    frame = pl.DataFrame(columns)
    if path.suffix != ".db":
        return frame.write_csv(path) if path.suffix == ".csv" else frame.write_parquet(path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE cases ({', '.join(columns)})")
        database.executemany(f"INSERT INTO cases VALUES ({', '.join('?' * COLUMNS)})", frame.iter_rows())
    return None


def write_mixed_table(path: Path, rows: int) -> None:
    """Write one row group with ids, dates, whole numbers, long labels and float32, and a target of 100 classes."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(rows)
    columns = {
        "id": np.arange(rows),
        "order": "3f2a9c1e-77b0-4c1d-9e55-" + pl.Series(10**11 + rng.permutation(rows)).cast(pl.String),
        "customer_id": rng.integers(rows // 5, size=rows),
        "product": "A product with the number " + pl.Series(rng.integers(20_000, size=rows)).cast(pl.String),
        "day": pl.Series(rng.integers(18_000, 20_000, rows)).cast(pl.Date),
        "moment": pl.Series(rng.integers(16 * 10**11, 17 * 10**11, rows)).cast(pl.Datetime("ms")),
        "y": "Class " + pl.Series(rng.integers(100, size=rows)).cast(pl.String),
    }
    columns |= {f"count{n}": rng.integers(10**n, size=rows) for n in range(1, 5)}
    columns |= {f"x{n}": rng.standard_normal(rows, np.float32) for n in range(COLUMNS - len(columns))}
    pl.DataFrame(columns).write_parquet(path, row_group_size=rows)


def sampled_answers(paths: Sequence[Path]) -> list[list[float]]:
    import polars as pl

    scans = (pl.scan_csv(path) if path.suffix == ".csv" else pl.scan_parquet(path) for path in paths)
    answers = (scan.select("y_predicted").collect().to_series() for scan in scans)
    return [[len(column), *column.gather_every(1000), column[-1]] for column in answers]


def run(*arguments: object, before: str = "") -> Cost:
    """Run a command. A child's peak starts from its parent's size, so this process loads no numeric library."""
    program = f"{before}\nimport runpy\nrunpy.run_module('noron', run_name='__main__')"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        remarks = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(remarks)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def made(path: Path, rows: int, write: Callable[[Path, int], None] = write_table) -> Path:
    with own_process() as call:
        call(write, path, rows)
    return path


def allowed_megabytes(rows: int) -> float:
    """Three times the table in float32, and 0.5 GB."""
    return 3 * 4 * COLUMNS * rows / 1e6 + 500


def measure_training(folder: Path, model: Path, *, full: bool) -> list[str]:
    """Print the costs, and return the targets that were missed."""
    sizes, lines = TRAINED_IN_FULL if full else TRAINED, []
    manner, before = ("to the end", "") if full else ("cut short", CUT_SHORT)
    run("train", made(folder / "old.parquet", 2000), "--target", "y", "-o", model, before=CUT_SHORT)  # It compiles.
    for rows in sizes:
        table = made(folder / "old.parquet", rows)
        lines.append((f"a quantity, {manner}", rows, run("train", table, "--target", "y", "-o", model, before=before)))
    table = made(folder / "old.parquet", rows, write_mixed_table)
    mixed = run("train", table, "--target", "y", "-o", folder / "mixed.noron", before=CUT_SHORT)
    lines.append(("mixed columns and 100 classes, cut short", rows, mixed))
    table.unlink()
    print_table(
        ["training", "rows", "CPU seconds", "peak MB", "allowed MB"],
        [
            [what, f"{rows:,}", f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}", f"{allowed_megabytes(rows):.0f}"]
            for what, rows, cost in lines
        ],
    )
    small, large, _ = (cost for *_, cost in lines)
    met = {
        "Training took too much memory.": all(cost.megabytes <= allowed_megabytes(rows) for _, rows, cost in lines),
        "Training's time grew faster than the rows.": large.cpu / small.cpu <= sizes[1] / sizes[0],
    }
    return [miss for miss, is_met in met.items() if not is_met]


def measure_predicting(folder: Path, model: Path, *, full: bool) -> list[str]:
    sizes, costs, misses = PREDICTED_IN_FULL if full else PREDICTED, {route: [] for route in ROUTES}, []
    for rows in sizes:
        outputs = [folder / f"from-{source}.{destination}" for source, destination in ROUTES]
        for route, output in zip(ROUTES, outputs, strict=True):
            table = made(folder / f"new.{route[0]}", rows)
            costs[route].append(
                run("predict", model, table, *["--table=cases"] * (route[0] == "db"), "-o", output, "--force")
            )
            table.unlink()
        with own_process() as call:
            first, *others = call(sampled_answers, outputs)
        if first[0] != rows or any(other != first for other in others):
            misses.append(f"The predictions for {rows:,} rows differ with the source.")
    lines = []
    for (source, destination), (small, large) in costs.items():
        figures = f"{small.cpu:.1f}", f"{large.cpu:.1f}", f"{small.megabytes:.0f}", f"{large.megabytes:.0f}"
        lines.append([f".{source} to .{destination}", *figures])
        if large.megabytes > MOST_MEMORY_GROWTH * small.megabytes:
            misses.append(f"Predicting from .{source} took more memory for more rows.")
    print_table(
        ["predicting", *(f"{what}, {rows:,} rows" for what in ("CPU seconds", "peak MB") for rows in sizes)], lines
    )
    return misses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="train to the end, and take the long tables")
    full = parser.parse_args().full
    print(describe_setup(["noron", "polars"]), end="\n\n")
    with TemporaryDirectory() as name:
        folder, model = Path(name), Path(name, "model.noron")
        misses = measure_training(folder, model, full=full)
        print()
        misses += measure_predicting(folder, model, full=full)
    if misses:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main()
