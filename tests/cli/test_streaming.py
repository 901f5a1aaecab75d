"""A long table is predicted in batches. Here they are tiny, and the result must be that of a single one."""

import gzip
import json
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import noron
from noron.tables import open_table, read_table
from noron.tables.chunks.parts import Parts

HEADER = "town,fee,day,remark"
TINY = 24


def lines(count=24, fee="{n}", day="2024-02-{d:02}", town="North", remark="x"):
    return [f"{town},{fee},{day},{remark}".format(n=100 + 7 * n, d=1 + n % 12) for n in range(count)]


def sheet(*rows, end="\n"):
    return "".join(row + end for row in rows).encode()


@pytest.fixture(scope="module")
def fees():
    rng = np.random.default_rng(0)
    days = np.datetime64("2024-01-01") + rng.integers(300, size=40)
    frame = pl.DataFrame({"town": rng.choice(["North", "Orléans"], 40), "fee": rng.uniform(0, 2000, 40), "day": days})
    return noron.train(frame.with_columns(paid=pl.col("fee") > 300), "paid")


@pytest.fixture
def tiny_batches(monkeypatch):
    return lambda cells=TINY: monkeypatch.setattr("noron.tables.chunks.spill.CELLS_AT_ONCE", cells)


@pytest.fixture
def both_ways(fees, run, tiny_batches):
    """Check that a command has the same outcome in one batch and in many. Return that, and what it wrote."""
    fees.save("fees.noron")

    def both_ways(arguments, written=lambda: None):
        whole = run(f"predict fees.noron {arguments}"), written()
        tiny_batches()
        (status, out, err), product = run(f"predict fees.noron {arguments}"), written()
        remarks = "".join(line for line in err.splitlines(keepends=True) if not line.endswith("...\n"))
        assert remarks != err
        assert (status, out, remarks) == whole[0]
        assert product.equals(whole[1]) if isinstance(product, pl.DataFrame) else product == whole[1]
        return whole

    return both_ways


FILES = {
    "titles, repeats and footers": (
        sheet("Fees", "", HEADER, *lines(12), "", HEADER, *lines(12), "Total,3324,,", "", "Source: the office"),
        "Skipped row 30: totals",
    ),
    "subtotals": (sheet(HEADER, *[*lines(1), "Subtotal,100,,"] * 15), "25 and 3 more: totals"),
    "an unlabelled sum": (sheet(HEADER, *lines(), ",4332,,"), "Skipped row 26: totals"),
    "a late decimal comma": (sheet(HEADER, *lines(fee="1.{n}"), *lines(1, fee='"7,5"')), ",1.100,"),
    "a late doubt": (sheet(HEADER, *lines(), *lines(1, fee="1.234")), "Took the point"),
    "a late doubt that stays": (sheet(HEADER, *lines(), *lines(1, fee="1.200")), "'1.200' in row 26"),
    "a late unit": (sheet(HEADER, *lines(), *lines(1, fee="5%")), "North,5%,2024-02-01,x,false"),
    "a late date order": (sheet(HEADER, *lines(day="{d}/11/1990"), *lines(1, day="1/31/2024")), "outside"),
    "two faults": (sheet(HEADER, *lines(day="{d}/3/2024"), *lines(1, fee="inf", day="")), "'inf' in row 26"),
    "a late long row": (sheet(HEADER, *lines(), *lines(1, remark="a,b")), "Row 26 has 5 cells"),
    "late short rows": (sheet(HEADER, *lines(), "North,5", *lines(2), end="\r"), "Row 26 ends early"),
    "a late open quote": (sheet(HEADER, *lines(), *lines(3, remark='"a')), "opens in row 26"),
    "lines within cells": (sheet(HEADER, *lines(remark='"a\n\n, ""b"""'), end="\r\n"), '"a\n\n, ""b"""'),
    "joined files": (sheet(HEADER, *lines(town="\ufeffNorth")), "\n\ufeffNorth,100"),
    "formulas": (gzip.compress(sheet(HEADER, *lines(remark="=1+{n}"))), "before 24 cells"),
    "UTF-16": (sheet("sep=,", HEADER, *lines(town="Orléans")).decode().encode("utf-16"), "UTF-16"),
}


@pytest.mark.parametrize(("content", "expected"), FILES.values(), ids=FILES)
def test_where_the_batches_fall_changes_nothing_that_is_printed(both_ways, content, expected):
    Path("in.csv").write_bytes(content)
    (status, out, err), _ = both_ways("in.csv")
    assert expected in out + err
    assert bool(out) == (status == 0)


def test_a_table_unlike_training_is_said_once_and_first(both_ways, run):
    Path("in.csv").write_bytes(sheet("town,fee,day,paid", *lines(fee="", remark="true")))
    said = "This table is unlike the training rows, so its predictions may be well off. fee is blank"
    (_, _, predicting), _ = both_ways("in.csv")

    for text in predicting, run("evaluate fees.noron in.csv")[1], run("explain fees.noron in.csv")[2]:
        assert text.startswith(said)
        assert text.count(said) == 1


def test_a_late_row_settles_how_the_first_is_read(tmp_path, tiny_batches):
    tiny_batches()
    rows = *lines(fee="1.{n}", day="{d}/2/1970"), *lines(1, fee='"7,5"', day="1/31/1970")
    (tmp_path / "in.csv").write_bytes(sheet(HEADER, *rows))
    with open_table(tmp_path / "in.csv", batched=True) as table:
        first = next(table.batches())
        assert first.height < 12
        assert first.column("fee").values[0] == 1100
        assert first.column("day").values[0] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_past_the_sample_settles_the_encoding(tmp_path, monkeypatch, encoding):
    for size in 400, 401:  # One of them cuts a letter in two.
        monkeypatch.setattr("noron.tables.io.csv.delimited._SAMPLE_BYTES", size)
        text = sheet(HEADER, *lines(60), *lines(60, town="Orléans été", remark="é" * 30)).decode()
        (tmp_path / "in.csv").write_bytes(text.encode(encoding))
        assert read_table(tmp_path / "in.csv").cells["town"][-1] == "Orléans été"


def test_a_late_accent_puts_the_mark_at_the_start_of_the_output(both_ways):
    Path("in.csv").write_bytes(sheet(HEADER, *lines(remark="=1"), *lines(1, town="Orléans")))
    _, written = both_ways("in.csv -o out.csv --force", Path("out.csv").read_bytes)
    assert written.startswith("\ufefftown".encode())
    assert written.count(b"\n") == 26


def test_late_rows_settle_the_types_of_the_output(both_ways):
    Path("in.csv").write_bytes(sheet(HEADER, *lines(remark="{n}"), *lines(1, fee="0.5", remark="007")))
    _, written = both_ways("in.csv -o out.parquet --force", lambda: pl.read_parquet("out.parquet"))
    assert written.select("fee", "remark").row(0) == (100.0, "100")
    assert written["fee"].dtype == pl.Float64


def test_parquet_becomes_one_json_array(both_ways):
    frame = pl.read_csv(sheet(HEADER, *lines()), try_parse_dates=True).cast({"town": pl.Categorical})
    frame.write_parquet("in.parquet", row_group_size=10)
    (_, out, _), _ = both_ways("in.parquet --json")
    assert [row["fee"] for row in json.loads(out)] == frame["fee"].to_list()


def test_a_database_may_be_both_the_source_and_the_destination(both_ways):
    rows = [("North", n, "2024-02-01", n, None, n) for n in range(20)] + [("North", 0.5, None, "none", 7, "")]
    with closing(sqlite3.connect("in.db")) as database, database:
        database.execute("CREATE TABLE fees (town, fee, day, remark, late, gaps)")
        database.executemany("INSERT INTO fees VALUES (?, ?, ?, ?, ?, ?)", rows)
    _, written = both_ways(
        "in.db --table fees -o in.db --into out --force", lambda: read_table("in.db", table="out").cells
    )
    assert written.dtypes[:6] == [pl.String, pl.Float64, pl.String, pl.String, pl.Int64, pl.Int64]
    assert written.select("fee", "remark", "late", "gaps").rows()[-2:] == [(19, "19", None, 19), (0.5, "none", 7, None)]


def test_one_row_at_a_time_gets_the_same_answers_and_reasons(fees, tmp_path, tiny_batches):
    pl.read_csv(sheet(HEADER, *lines(3))).write_parquet(path := tmp_path / "in.parquet")
    whole = fees.predict(path, reasons=True)
    tiny_batches(1)
    with fees.open(path) as table:
        assert len(table.rows.pieces) == 3
        assert fees.predicted_rows(table, reasons=True).cells().equals(whole)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_ctrl_c_between_batches_leaves_the_old_output(fees, tmp_path, tiny_batches, name):
    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    tiny_batches()
    (tmp_path / "in.csv").write_bytes(sheet(HEADER, *lines()))
    (tmp_path / name).write_text("old")
    with fees.open(tmp_path / "in.csv") as table, pytest.raises(KeyboardInterrupt):
        noron.write_table(table.rows.watched(interrupt), tmp_path / name, force=True)
    assert (tmp_path / name).read_text() == "old"
    assert len([*tmp_path.iterdir()]) == 2


def test_no_room_for_the_temporary_file_is_a_message(tmp_path, tiny_batches, monkeypatch):
    tiny_batches()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    (tmp_path / "in.csv").write_bytes(sheet(HEADER, *lines()))
    with pytest.raises(noron.NoronError, match="TMPDIR"), open_table(tmp_path / "in.csv", batched=True):
        pass


def test_the_cells_sampled_from_a_column_do_not_depend_on_its_parts(monkeypatch):
    monkeypatch.setattr("noron.tables.chunks.parts._EXCERPT_CELLS", 20)
    rng = np.random.default_rng(0)
    for count in rng.integers(1, 400, 20):
        column = pl.Series([str(n) if rng.random() < 0.8 else None for n in range(count)], dtype=pl.String)
        parts = Parts(
            [partial(column.slice, start, size) for size in rng.integers(1, 50, 1) for start in range(0, count, size)]
        )
        known = column.drop_nulls().to_list()
        assert parts.excerpt().to_list() == next(known[::step] for step in (1, 3, 9, 27) if len(known[::step]) <= 20)


def test_training_from_columns_left_on_disk_gives_the_same_model(tmp_path, monkeypatch):
    frame = pl.read_csv(sheet(HEADER, *lines(8), *lines(8, town="South", fee="1{n}"), *lines(1, fee="")))
    frame.write_parquet(tmp_path / "in.parquet")
    monkeypatch.setattr("noron.tables.io.sources._LONG_PARQUET", 0)
    with open_table(tmp_path / "in.parquet") as table:
        assert table.rows.held is None
    assert noron.train(tmp_path / "in.parquet", "fee").description == noron.train(frame, "fee").description


@pytest.mark.parametrize("asked", [{"top": 5}, {"threshold": 0.5}, {"threshold": 1}, {"outcome": True}])
def test_a_list_is_the_same_from_batches(fees, tiny_batches, tmp_path, asked):
    (path := tmp_path / "in.csv").write_bytes(sheet(HEADER, *lines(fee="{d}1"), *lines(fee='"{n},5"', town="Orléans")))
    whole = fees.predictions(fees.read(path), **asked).rows.cells()
    tiny_batches()
    with fees.open(path) as table:
        assert len(table.rows.pieces) > 1
        assert fees.predictions(table, **asked).rows.cells().equals(whole)
