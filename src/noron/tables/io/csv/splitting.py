"""Cutting text into cells, a block at a time. Where the blocks end changes no cell."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from typing import IO, TextIO

import numpy as np
import polars as pl

from noron.errors import FileError
from noron.tables.chunks.rows import Rows
from noron.tables.chunks.spill import Spill
from noron.tables.io.csv.blanks import BLANKS, Lines, has_many_blank_rows, without_blank_rows
from noron.tables.layout.grid import LONGEST_CELL, Grid, check_width, rows_of

_CHARACTERS_PER_CELL = 8
_LONGEST_QUOTE = 10 * LONGEST_CELL
_COUNTED_BYTES = 2**20
_BATCH_ROWS = 2_000
_NARROW = 32


@dataclass(frozen=True)
class Text:
    """A file's text, after any byte-order mark and some ``skipped`` characters. Go through it once at a time."""

    file: IO[bytes]
    size: int
    encoding: str
    spill: Spill
    skipped: int = 0

    def blocks(self, head: bytes = b"") -> Iterator[bytes]:
        """Yield UTF-8 that ends where a row does, provided that quotes are regular. Each starts with ``head``."""
        read, read_line = self._as_utf8()
        while data := read(_CHARACTERS_PER_CELL * self.spill.cells_at_once):
            rest = bytearray(read_line())
            is_open = ((b'"' in data and _count(data, '"')) + rest.count(b'"')) % 2
            while is_open and len(rest) < _LONGEST_QUOTE and (line := read_line()):
                rest += line
                is_open ^= line.count(b'"') % 2
            yield b"".join([head, data, rest])

    def _as_utf8(self) -> tuple[Callable[[int], bytes], Callable[[], bytes]]:
        """Return ways to read some of it, and a line. Decoding UTF-8 to encode it again would double a read's time."""
        self.file.seek(0)
        start = self.file.read(_COUNTED_BYTES)
        if self.encoding.startswith("utf-8") and b"\n" in start:
            self.file.seek(len(BOM_UTF8) * start.startswith(BOM_UTF8) + self.skipped)
            return self.file.read, self.file.readline
        text = self._opened()
        return lambda size: text.read(size).encode(), lambda: text.readline().encode()

    def lines(self, separator: str = "") -> Lines:
        return Lines(self._opened(), separator)

    def _opened(self) -> TextIO:
        self.file.seek(0)
        text = _Borrower(self.file, self.encoding, newline="")
        has_mark = text.read(1) == "\ufeff"
        text.seek(0)
        text.read(has_mark + self.skipped)
        return text


class _Borrower(io.TextIOWrapper):
    def close(self) -> None:
        """The file stays open for the next reader."""


class _IrregularError(Exception):
    pass


def split(text: Text, separator: str) -> Rows:
    """Polars is far quicker, but refuses titles and stray quotes, and pads short rows without telling which."""

    def reported(grids: Iterator[Grid]) -> Iterator[Grid]:
        for index, grid in enumerate(grids):
            if index:
                text.spill.progress(text.file.tell() / text.size)
            yield grid

    try:
        return rows_of(reported(_split_rectangles(text, separator)), text.spill)
    except _IrregularError:
        return rows_of(reported(_split_any(text, separator)), text.spill)


def _split_rectangles(text: Text, separator: str) -> Iterator[Grid]:
    """Split a regular file with Polars, ten times as fast. Give up on any that it might split differently."""
    width = len(next(csv.reader(text.lines(), delimiter=separator), []))
    if not width or separator == " ":
        raise _IrregularError
    # Polars reads much into a first line, so each block gets one of ours.
    blocks = text.blocks(f"{separator * (width - 1)}x\n".encode())
    if text.size <= _CHARACTERS_PER_CELL * text.spill.cells_at_once:  # One block is not worth a thread.
        yield from (_rectangle(data, separator, width)[0] for data in blocks)
        return
    with ThreadPoolExecutor(2) as pool:
        grids = (pool.submit(_rectangle, data, separator, width) for data in blocks)
        started = [*islice(grids, 1)]  # A block is read while the one before is split, which keeps every core busy.
        earlier = 0
        while started:
            started += islice(grids, 1)
            grid, height = started.pop(0).result()
            yield replace(grid, numbers=grid.numbers + earlier) if earlier else grid
            earlier += height


def _rectangle(data: bytes, separator: str, width: int) -> tuple[Grid, int]:
    """Return a block's rows, numbered from 1, and how many it has with any blank ones that were left out."""
    if (b"\r" in data and re.search(rb"\r(?!\n)", data)) or not _quotes_are_regular(data, separator):
        raise _IrregularError
    check_width(width)
    numbers = None
    if has_many_blank_rows(data, separator, width):
        data, numbers, height = without_blank_rows(data, separator)
    # Polars pads short rows, which under a wide first row could take far more memory than the file.
    if width > _NARROW and _count(data, "\n") * width > 2 * len(data):
        raise _IrregularError
    schema = {str(place): pl.String for place in range(width)}
    empty = "" if b'"' in data else None  # Without quotes it is null anyway, and looking for it takes time.
    try:
        cells = pl.read_csv(data, has_header=False, separator=separator, schema=schema, null_values=empty)
    except pl.exceptions.PolarsError:
        raise _IrregularError from None
    if _was_padded(cells, data, separator):
        raise _IrregularError
    if numbers is None:
        numbers, height = pl.int_range(cells.height, dtype=pl.UInt32, eager=True), cells.height
    return Grid(cells[1:], pl.repeat(width, cells.height - 1, eager=True), numbers[1:]), height - 1


def _was_padded(cells: pl.DataFrame, data: bytes, separator: str) -> bool:
    """Say whether any row, empty lines apart, had too few separators."""
    if not cells[:, -1].has_nulls():
        return False
    between = _count(data, separator)
    if b'"' in data:
        between -= sum(cells.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0))
    if not (lacking := cells.height * (cells.width - 1) - between):
        return False
    unquoted = b'"'.join(data.split(b'"')[::2])
    return lacking != (cells.width - 1) * len(re.findall(rb"\n(?=\r?\n)", unquoted))


def _count(data: bytes, character: str) -> int:
    """Count a frequent character, five times as fast as ``bytes.count``."""
    text = np.frombuffer(data, np.uint8)
    blocks = np.split(text, range(_COUNTED_BYTES, len(text), _COUNTED_BYTES))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _quotes_are_regular(data: bytes, separator: str) -> bool:
    """Say whether every quote opens a cell, closes one, or is doubled inside one."""
    if b'"' not in data:
        return True
    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == ord('"'))
    neighbours = text.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    return len(quotes) % 2 == 0 and not neighbours.tobytes().translate(None, f'{separator}"\r\n'.encode())


def _split_any(text: Text, separator: str) -> Iterator[Grid]:
    """Split a file with ragged rows, stray quotes or mixed line ends."""
    padded = separator == " " or (
        any(f'{separator} "'.encode() in data for data in text.blocks())
        and not all(_quotes_are_regular(data, separator) for data in text.blocks())
    )
    numbers: list[int] = []
    records = _records(lines := text.lines(separator), separator, numbers, skip_spaces=padded)
    batches: list[Grid] = []
    height = yielded = widest = widest_row = 0
    while rows := list(islice(records, min(_BATCH_ROWS, text.spill.cells_at_once))):
        lengths = [*map(len, rows)]
        if max(lengths) > widest:
            widest = max(lengths)
            widest_row = numbers[lengths.index(widest)]
        height += len(rows)
        if widest * height > 10 * lines.size + 10**7:
            raise FileError("reading.wide-row", row=widest_row, cells=widest)
        columns = zip_longest(*rows)
        cells = pl.DataFrame([pl.Series(str(place), column, pl.String) for place, column in enumerate(columns)])
        cells = cells.select(pl.all().replace("", None))
        batches.append(Grid(cells, pl.Series(lengths), pl.Series(numbers, dtype=pl.UInt32)))
        numbers.clear()
        if widest * (height - yielded) >= text.spill.cells_at_once:
            yield Grid.joined(batches)
            batches, yielded = [], height
    if batches:
        yield Grid.joined(batches)


def _records(lines: Lines, separator: str, numbers: list[int], *, skip_spaces: bool) -> Iterator[list[str]]:
    """Yield the rows that are not blank, and add each one's number to ``numbers``.

    Quotes may be loose within a line, but must be exact to join lines, or rows would be swallowed.
    """
    held: list[str] = []

    def feed() -> Iterator[str]:
        for line in chain(lines, "\n"):
            held.append(line)
            yield line

    number = 1
    try:
        for row in csv.reader(feed(), delimiter=separator, skipinitialspace=skip_spaces):
            if len(held) > 1:
                next(csv.reader(held, delimiter=separator, skipinitialspace=skip_spaces, strict=True))
            held.clear()
            if (row and row[0].strip(BLANKS)) or "".join(row).strip(BLANKS):
                check_width(len(row))
                numbers.append(number)
                yield row
            else:
                number += lines.skip_blank()
            number += 1
    except csv.Error:
        if len(held) == 1:
            raise
        raise FileError("reading.open-quote", row=number) from None
