"""Time of a PREDICTION JOIN over a synthetic table, beside `noron predict` with the same model and source.

Each is a whole command that prints into a file, as JSON or in its own default form.
It fails if a target is missed, or if the two disagree.
"""

import argparse
import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import noron
from harness import Duration, describe_setup, print_table

MOST_TIME = 1.5  # As a multiple of predict's.
TRAINING_ROWS = 2000
SOURCES = ("SQLite", "school.db", "--table", "intake"), ("CSV", "intake.csv")
# Microsoft's network is the harder test: it is so quick that it hides nothing that the query adds.
MODEL = """
CREATE MINING MODEL Term (id LONG KEY, shift TEXT DISCRETE, town TEXT DISCRETE, absences LONG CONTINUOUS,
  entry DOUBLE CONTINUOUS, hours DOUBLE CONTINUOUS, result TEXT DISCRETE PREDICT_ONLY) USING Microsoft_Neural_Network;
INSERT INTO Term (id, shift, town, absences, entry, hours, result) OPENQUERY(Past, 'SELECT * FROM past')
"""
QUERY = """
SELECT t.*, result AS result_predicted, PredictProbability(result) AS result_probability,
  PredictProbability(result, 'Fail') AS Fail, PredictProbability(result, 'Pass') AS Pass
FROM Term NATURAL PREDICTION JOIN OPENQUERY(School, 'SELECT * FROM intake') AS t
"""


def students(rows: int, seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    absences, entry, hours = rng.poisson(8, rows), rng.normal(6, 1.5, rows).round(2), rng.gamma(4, 2, rows).round(1)
    passes = entry + 0.2 * (hours - absences) + rng.normal(0, 1, rows) > 5.5
    return pl.select(
        id=pl.int_range(rows),
        shift=pl.Series(["Morning", "Afternoon", "Evening"]).gather(rng.integers(3, size=rows)),
        town=pl.Series(["Huế", "Đà Nẵng", "Hà Nội", "Vinh", "Cần Thơ"]).gather(rng.integers(5, size=rows)),
        absences=pl.Series(absences),
        entry=pl.Series(np.where(rng.random(rows) < 0.01, np.nan, entry), nan_to_null=True),
        hours=pl.Series(hours),
        result=pl.Series(["Fail", "Pass"]).gather(passes.astype(int)),
    )


def prepare(folder: Path, rows: int) -> None:
    noron.DmxSession(folder / "store", sources={"Past": students(TRAINING_ROWS, 0)}).execute(MODEL)
    (folder / "query.dmx").write_text(QUERY)
    intake = students(rows, 1).drop("result")
    intake.write_csv(folder / "intake.csv")
    with closing(sqlite3.connect(folder / "school.db")) as database, database:
        database.execute("CREATE TABLE intake (id INT, shift TEXT, town TEXT, absences INT, entry REAL, hours REAL)")
        database.executemany("INSERT INTO intake VALUES (?, ?, ?, ?, ?, ?)", intake.iter_rows())


def run(folder: Path, command: str, *arguments: str) -> Duration:
    def work() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall, cpu = time.perf_counter(), work()
    with (folder / f"{command}.out").open("wb") as output:
        line = [sys.executable, "-m", "noron", command, *arguments, "--store", "store"]
        done = subprocess.run(line, cwd=folder, stdout=output, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Duration(time.perf_counter() - wall, work() - cpu)


def answers(path: Path) -> pl.DataFrame:
    return pl.read_json(path, schema={"id": pl.Int64, "result_predicted": pl.String})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each command, of which the median is shown")
    parser.add_argument("--cpu", action="store_true", help="judge by CPU time, for a machine that is busy")
    options = parser.parse_args()
    print(describe_setup(["noron", "polars"]), end="\n\n")
    lines, ratios = [], []
    with TemporaryDirectory() as name:
        prepare(folder := Path(name), options.rows)
        for (title, source, *table), form in product(SOURCES, ([], ["--json"])):
            commands = ("predict", "Term", source, *table), ("dmx", "query.dmx", "--source", f"School={source}")
            turns = [[run(folder, *command, *form) for command in commands] for _ in range(options.repeats)]
            if form and not answers(folder / "dmx.out").equals(answers(folder / "predict.out")):
                sys.exit("The join and predict gave different answers.")
            wall = [median(each.wall for each in runs) for runs in zip(*turns, strict=True)]
            cpu = [median(each.cpu for each in runs) for runs in zip(*turns, strict=True)]
            lines.append(
                [" ".join([title, *form]), *(f"{figure:.2f}" for a, b in (wall, cpu) for figure in (a, b, b / a))]
            )
            ratios.append(cpu[1] / cpu[0] if options.cpu else wall[1] / wall[0])
    print_table(
        [f"{options.rows:,} rows", "predict s", "join s", "ratio", "predict CPU s", "join CPU s", "ratio"], lines
    )
    if max(ratios) > MOST_TIME:
        sys.exit(f"The target is a ratio of at most {MOST_TIME}.")


if __name__ == "__main__":
    main()
