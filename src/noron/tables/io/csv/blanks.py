"""Passing over a text file's blank rows before they become cells, which would take many times their size.

A row is blank if it has only separators, spaces and empty quotes. The few that get through are dropped with the titles.
"""

import io
import random
import re
from collections.abc import Iterator
from functools import cache
from typing import TextIO

import numpy as np
import polars as pl

from noron.errors import FileError
from noron.tables.layout.grid import LONGEST_CELL

BLANKS = " \t\r\n\xa0\0\x1a\u200b\ufeff"

_LONGEST_LINE = 100 * LONGEST_CELL
_FIRST_CHUNK, _CHUNK = 2**13, 2**20
_PROBES, _SMALL_BLOCK = 100, 2**20


class Lines:
    """A text's lines, of which a run of blank ones can be skipped far faster than it can be read."""

    def __init__(self, text: TextIO, separator: str) -> None:
        self._text, self._blank = text, _blank_run(separator)
        self._chunk, self._rest = "", io.StringIO()
        self.size = 0
        """The characters read so far, without those that were skipped."""

    def __iter__(self) -> Iterator[str]:
        while self._rest.tell() < len(self._chunk) or self._load():
            yield from self._rest

    def skip_blank(self) -> int:
        """Skip the blank lines that come next, and return how many they were."""
        count = 0
        while True:
            chunk, start = self._chunk, self._rest.tell()
            end = found.end() if (found := self._blank.match(chunk, start)) else start
            if end < len(chunk):  # Go back to the start of the line that is not blank.
                end = max(start, chunk.rfind("\n", start, end) + 1, chunk.rfind("\r", start, end) + 1)
            count += chunk.count("\n", start, end) + chunk.count("\r", start, end) - chunk.count("\r\n", start, end)
            self._rest.seek(end)
            self.size -= end - start
            if end < len(chunk) or not self._load():
                return count

    def _load(self) -> bool:
        """Take the next chunk of whole lines. The first is small, since often little else is wanted."""
        start = self._text.read(min(_FIRST_CHUNK + 2 * len(self._chunk), _CHUNK))
        end = self._text.readline(_LONGEST_LINE + 1)
        if len(start) - max(start.rfind("\n"), start.rfind("\r")) - 1 + len(end) > _LONGEST_LINE:
            raise FileError("reading.long-line", most=_LONGEST_LINE)
        self._chunk = start + end
        self._rest = io.StringIO(self._chunk, newline="")
        self.size += len(self._chunk)
        return bool(self._chunk)


@cache
def _blank_run(separator: str) -> re.Pattern[str]:
    edge = re.escape(separator + "\r\n")
    return re.compile(rf'(?:[{re.escape(BLANKS + separator)}]++|(?<![^{edge}])" *+"(?![^{edge}]))*+')


def has_many_blank_rows(block: bytes, separator: str, width: int) -> bool:
    """Judge from some lines whether a block's blank rows would make a cell for every four of its bytes."""
    if len(block) * width < _SMALL_BLOCK:
        return False
    cells_per_byte, blank = 0.0, f' \t\r\n"{separator}'.encode()
    for place in random.Random(0).choices(range(len(block)), k=_PROBES):
        line = block[block.rfind(b"\n", 0, place) + 1 : block.find(b"\n", place) + 1]
        if line and not line.strip(blank):
            cells_per_byte += width / len(line) / _PROBES
    return cells_per_byte > 1 / 4


def without_blank_rows(block: bytes, separator: str) -> tuple[bytes, pl.Series, int]:
    """Return the other rows of a block whose quotes are regular, their places from 0, and the count of all its rows."""
    is_blank = np.isin(np.arange(256), [*f" \t\r\n{separator}".encode()])
    kept, places, height, start = [], [], 0, 0
    while start < len(block):
        end = _end_of_row(block, start, start + _CHUNK)
        part, start = block[start:end], end
        if not part.translate(None, f" \t\r\n{separator}".encode()):
            height += part.count(b"\n")
            continue
        text = np.frombuffer(part, np.uint8)
        is_end, is_filled = text == ord("\n"), ~is_blank[text]
        if b'"' in part:
            is_quote = text == ord('"')
            is_quoted = np.logical_xor.accumulate(is_quote)
            is_end &= ~is_quoted
            # Between quotes a separator counts, and so does a doubled quote, which reopens them at once.
            is_filled = (is_filled | (is_quoted & (text == ord(separator)))) & ~is_quote
            is_filled[1:] |= is_quote[1:] & is_quote[:-1] & is_quoted[1:]
        starts = np.flatnonzero(np.concatenate([[True], is_end[:-1]]))
        is_kept = np.logical_or.reduceat(is_filled, starts)
        kept.append(text[np.repeat(is_kept, np.diff(starts, append=len(text)))].tobytes())
        places.append(height + np.flatnonzero(is_kept))
        height += len(starts)
    return b"".join(kept), pl.Series(np.concatenate(places), dtype=pl.UInt32), height


def _end_of_row(block: bytes, start: int, place: int) -> int:
    """Return the first end of a row from ``place`` on, given that one begins at ``start``."""
    quotes = 0
    while end := block.find(b"\n", place) + 1:
        quotes += block.count(b'"', start, end)
        if quotes % 2 == 0:
            return end
        start = place = end
    return len(block)
