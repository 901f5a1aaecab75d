"""Parquet files, of which any columns and rows can be read without the rest."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

from noron.errors import FileError
from noron.tables.chunks.rows import Piece, Rows
from noron.tables.chunks.spill import Spill
from noron.tables.layout.grid import SHORT_TEXT, check_repeated_text

_MAGIC = b"PAR1"
_MOST_PACKING = 50


def is_parquet(start: bytes) -> bool:
    """A text file's first heading may begin with the same letters."""
    return start.startswith(_MAGIC) and (b"\0" in start or start.endswith(_MAGIC))


def parquet_rows(file: IO[bytes], name: str, spill: Spill) -> tuple[list[str], Rows]:
    """Return the headings, and rows whose columns are named by place. They can be read while the spill is open."""
    file = spill.enter_context(os.fdopen(os.dup(file.fileno()), "rb"))
    # Only given a path does Polars load less than a whole row group. This one stays the same file, whatever is renamed.
    path = Path("/dev/fd", str(file.fileno()))
    scan = pl.scan_parquet(path if os.name == "posix" and path.exists() else file)
    size = os.fstat(file.fileno()).st_size
    with _damage_reported(name):
        schema, height = scan.collect_schema(), scan.select(pl.len()).collect().item()

    def fetch(start: int, places: list[str]) -> pl.DataFrame:
        with _damage_reported(name):
            cells = scan.select(pl.nth([*map(int, places)])).slice(start, step).collect()
        try:
            check_repeated_text(sum(map(_long_text, cells)) - _MOST_PACKING * size)
        except FileError as error:
            raise FileError("reading.failed", name=name, reason=error) from None
        return pl.DataFrame([*map(pl.Series.alias, cells, places)])

    step = 1 + (spill.cells_at_once // max(1, len(schema)) if spill.bounded else height)
    pieces = [
        Piece.after(start, min(step, height - start), partial(fetch, start)) for start in range(0, height or 1, step)
    ]
    return schema.names(), Rows({str(place): dtype for place, dtype in enumerate(schema.dtypes())}, pieces, spill)


def _long_text(column: pl.Series) -> int:
    """Return the bytes in a column's cells of long text. So far, cells with equal text share one copy."""
    if column.dtype == pl.String:
        sizes = column.str.len_bytes()
    elif column.dtype == pl.Binary:
        sizes = column.bin.size()
    elif column.dtype in (pl.Categorical, pl.Enum):
        sizes = column.cat.len_bytes()
    elif isinstance(column.dtype, pl.Struct):
        return sum(map(_long_text, column.struct.unnest()))
    else:
        return _long_text(column.explode(empty_as_null=False)) if column.dtype.is_nested() else 0
    return int(sizes.filter(sizes > SHORT_TEXT).cast(pl.Int64).sum())


def write_parquet(rows: Rows, file: IO[bytes]) -> None:
    if len(rows.pieces) == 1:
        return rows.cells().write_parquet(file)
    source = register_io_source(lambda *_: rows.frames(), schema=rows.schema)
    return source.sink_parquet(file, row_group_size=max(piece.height for piece in rows.pieces))


@contextmanager
def _damage_reported(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise FileError("reading.damaged-parquet", name=name) from error
