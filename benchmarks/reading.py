"""Time and peak memory of reading a clean synthetic CSV file and typing every column, beside pandas' read_csv.

Each reading has a fresh process. Imports are not timed, but their memory counts. It fails if a target is missed.
"""

import argparse
import importlib
import re
import resource
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from harness import describe_setup, own_process, print_table, timed

ROWS = (100_000, 1_000_000)
MOST_TIME, MOST_MEMORY = 3, 2  # As multiples of pandas', on the larger file.
MOST_GROWTH = 13  # In time, for ten times the rows.


def write_file(path: Path, rows: int) -> None:
    """Write 20 columns: an id, a date, four of labels, four of whole numbers, and ten of decimals with a few blanks."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    labels = pl.Series(["north", "south", "east", "west", "Huế", "Đà Nẵng"])
    columns = {"id": np.arange(rows), "day": np.datetime64("2020-01-01") + rng.integers(2000, size=rows)}
    columns |= {f"label {n}": labels.gather(rng.integers(len(labels), size=rows)) for n in range(4)}
    columns |= {f"whole {n}": rng.integers(10 ** (n + 2), size=rows) for n in range(4)}
    for n in range(10):
        numbers = np.where(rng.random(rows) < 0.01, np.nan, rng.normal(50, 20, rows).round(4))
        columns[f"decimal {n}"] = pl.Series(numbers, nan_to_null=True)
    pl.DataFrame(columns).write_csv(path)


def measure(reader: str, path: Path) -> tuple[float, float, float, float]:
    """Return seconds on the clock, seconds of work, peak megabytes, and a sum by which readings can be compared."""
    library = importlib.import_module({"noron": "noron.tables"}.get(reader, reader))

    def read() -> dict:
        if reader == "pandas":
            return library.read_csv(path)
        table = library.read_table(path)
        table.prepare(table.names)  # As training and noron inspect do.
        return {name: table.column(name).values for name in table.names}

    columns, duration = timed(read)
    return duration.wall, duration.cpu, peak_megabytes(), float(columns["decimal 9"].sum())


def peak_megabytes() -> float:
    if sys.platform == "linux":  # There, getrusage would start from the parent's peak.
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def alone(function, *arguments):
    with own_process() as call:
        return call(function, *arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=3, help="readings of each file, of which the median is shown")
    repeats = parser.parse_args().repeats
    print(describe_setup(["noron", "polars", "pandas"]), end="\n\n")
    lines, times = [], []
    with TemporaryDirectory() as folder:
        for rows in ROWS:
            alone(write_file, path := Path(folder, "table.csv"), rows)
            turns = [[alone(measure, reader, path) for reader in ("noron", "pandas")] for _ in range(repeats)]
            ours, theirs = ([*map(median, zip(*runs, strict=True))] for runs in zip(*turns, strict=True))
            if abs(ours[3] / theirs[3] - 1) > 1e-9:
                sys.exit("noron and pandas read different numbers.")
            for reader, (wall, cpu, peak, _) in ("noron", ours), ("pandas", theirs):
                label = f"{reader}, {rows:,} rows ({path.stat().st_size / 2**20:.0f} MB)"
                lines.append([label, f"{wall:.2f}", f"{cpu:.2f}", f"{peak:.0f}"])
            times.append(ours[0])
    print_table(["reader", "seconds", "CPU seconds", "peak MB"], lines)
    time, memory, growth = ours[0] / theirs[0], ours[2] / theirs[2], times[1] / times[0]
    print(f"\nnoron took {time:.2f} times pandas' time and {memory:.2f} times its memory.")
    print(f"Ten times the rows took {growth:.1f} times as long.")
    if time > MOST_TIME or memory > MOST_MEMORY or growth > MOST_GROWTH:
        sys.exit(f"The targets are {MOST_TIME}, {MOST_MEMORY} and {MOST_GROWTH}.")


if __name__ == "__main__":
    main()
