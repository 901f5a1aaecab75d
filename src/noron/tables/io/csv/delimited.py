"""From the bytes of a CSV or TSV file to a grid of cells."""

import codecs
import csv
import os
import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache, partial
from itertools import dropwhile, islice
from statistics import mode
from typing import IO

import chardet

from noron.errors import FileError, NoronError
from noron.messages import Message
from noron.tables.chunks.rows import Rows
from noron.tables.chunks.spill import Spill
from noron.tables.inference.numbers import looks_like_number
from noron.tables.io.csv.splitting import Text, split
from noron.tables.layout.grid import CsvDialect, overlong_cell
from noron.tables.spelling import name_key

# Offered more, chardet garbles short Western and Vietnamese files.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1258")
_SEPARATORS = "\t;|,"  # In a tie the first wins, since text holds it least often.
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_ONE_COLUMN = "\x1f"  # A separator that no text holds.
# Some programs export a web page under the name .xls.
_DOCUMENT = rb"(?:\xef\xbb\xbf)?\s*(?:%PDF-|<(?:!doctype|html|table|\?xml)[\s>])"
_SAMPLE_BYTES = 2**20
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 2**23
# What a wrong separator leaves in a cell. A mark before a space is punctuation, and a comma between digits is decimal.
_LEFT_OVER = re.compile(r'[\t|]|;(?! )|(?<![0-9]),(?! )|,(?![ 0-9])|"$|,[0-9.]+,(?![0-9]{3}\b)')


def read_grid(
    file: IO[bytes], spill: Spill, *, encoding: str | None, separator: str | None, expected: Collection[str]
) -> tuple[Rows, CsvDialect]:
    """Cut a text file into cells. ``expected`` holds the keys of column names that the header may have."""
    try:
        encoding = _encoding(file, encoding)
        text = Text(file, file.seek(0, os.SEEK_END), encoding, spill)
        sample = _sample(text)
        if sample and (declared := re.match(r'"?sep=([ -~\t])"?[,;\t]*(?=[\r\n])', sample[0], re.IGNORECASE)):
            text, separator = replace(text, skipped=declared.end()), separator or declared[1]
            sample[0] = sample[0][declared.end() :]
        separator = _checked(separator) if separator else _find_separator(sample, expected)
        grid = split(text, separator)
    except UnicodeError:
        raise FileError("reading.wrong-encoding" if encoding else "reading.not-text", encoding=encoding) from None
    except csv.Error:  # The csv module has a limit of its own, a little above ours.
        raise overlong_cell() from None
    line_end = "\r\n" if sample and sample[0].endswith("\r\n") else "\n"
    return grid, CsvDialect(encoding, "," if separator == _ONE_COLUMN else separator, line_end)


def describe(dialect: CsvDialect) -> Message:
    name = next((name for name, mark in _SEPARATOR_NAMES.items() if mark == dialect.separator), None)
    between = Message(f"layout.separator.{name}") if name else repr(dialect.separator)
    return Message("layout.read-text", encoding=dialect.encoding.upper().removesuffix("-SIG"), between=between)


def encoding_of(data: bytes) -> str | None:
    """Return the encoding of some text, or None if it is not text."""
    # The first accent may come late, and chardet must see it.
    seen = len(data) if data[:_SAMPLE_BYTES].isascii() and not data.isascii() else _SAMPLE_BYTES
    return chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=seen)["encoding"]


def _encoding(file: IO[bytes], given: str | None) -> str:
    blocks = iter(partial(file.read, _SAMPLE_BYTES), b"")
    start = next(blocks, b"")
    late = islice(dropwhile(bytes.isascii, blocks), 2) if start.isascii() else ()
    encoding = given or encoding_of(b"".join([start, *late]))
    if not encoding or re.match(_DOCUMENT, start, re.IGNORECASE):
        raise FileError("reading.not-a-table")
    try:
        "".encode(encoding)  # Unlike looking it up, this refuses a codec that is not for text.
    except LookupError:
        raise NoronError("reading.bad-encoding", encoding=encoding) from None
    return codecs.lookup(encoding).name.replace("ascii", "utf-8")


def _sample(text: Text) -> list[str]:
    """Return the first lines, or fewer if they are very long. A run of blank ones counts as one."""
    lines: list[str] = []
    for line in islice(source := text.lines(), _SAMPLE_LINES):
        lines.append(line)
        if line.isspace():
            source.skip_blank()
        if sum(map(len, lines)) > _SAMPLE_CHARACTERS:
            break
    return lines


def _checked(separator: str) -> str:
    separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise NoronError("reading.bad-separator", separator=separator)
    return separator


def _find_separator(sample: list[str], expected: Collection[str]) -> str:
    """Take the separator that brings out the expected names, or else the one that cuts most tidily."""
    lines = [line for line in sample if line.strip()]
    rows = {mark: _tried(lines, mark) for mark in _SEPARATORS}
    is_expected = cache(lambda cell: name_key(cell) in expected)  # Most cells repeat.

    def best_header(mark: str) -> tuple[int, int]:
        found = ((sum(map(is_expected, row)), len(row)) for row in rows[mark])
        return max(found, default=(0, 0))

    if expected:
        best = max(_SEPARATORS, key=best_header)
        names, width = best_header(best)
        if names and (width > 1 or len(expected) == 1):
            return best if width > 1 else _ONE_COLUMN
    if len(lines) > 1 and len(rows[","][0]) == 1 and all(map(looks_like_number, lines[1:])):
        return _ONE_COLUMN  # Its commas are decimal marks.
    if splitting := [mark for mark in _SEPARATORS if 3 * sum(len(row) > 1 for row in rows[mark]) >= max(1, len(lines))]:
        return max(splitting, key=lambda mark: _tidiness(rows[mark], mark, lines))
    words = list(csv.reader(map(str.strip, lines), delimiter=" ", skipinitialspace=True))[len(lines) // 2 :]
    is_spaced = len({len(row) for row in words}) == 1 and any(map(looks_like_number, words[-1]))
    return " " if is_spaced and len(words[-1]) > 1 else _ONE_COLUMN


def _tidiness(rows: list[list[str]], mark: str, lines: list[str]) -> tuple[int, int]:
    """Among the rows of the commonest width, say how early one is cut cleanly, as a header is, and count clean cells.

    The count alone would favour the mark of a long list in one column. A line with one mark and a space may be a title.
    """
    width = mode(len(row) for row in rows if len(row) > 1)
    clean = [sum(not _LEFT_OVER.search(cell) for cell in row) * (len(row) == width) for row in rows]
    headers = (at for at, cells in enumerate(clean) if cells == width and (width > 2 or f"{mark} " not in lines[at]))
    return -next(headers, len(lines)), sum(clean)


def _tried(lines: list[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # With the wrong separator, a wide table's line is one overlong cell.
        return [[line] for line in lines]
