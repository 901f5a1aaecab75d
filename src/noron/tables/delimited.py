"""From the bytes of a CSV or TSV file to a grid of cells."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import chain, islice, zip_longest

import chardet
import polars as pl

from noron.errors import FileError, NoronError
from noron.tables.grid import Dialect, Grid, check_cell_lengths, check_width, overlong_cell
from noron.tables.numbers import looks_like_number
from noron.tables.spelling import name_key

# Offered more, chardet garbles short Western and Vietnamese files.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1258")
_SEPARATORS = ",;\t|"
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_ONE_COLUMN = "\x1f"  # A separator that no text holds.
# Some programs export a web page under the name .xls.
_DOCUMENT = rb"(?:\xef\xbb\xbf)?\s*(?:%PDF-|<(?:!doctype|html|table|\?xml)[\s>])"
_SAMPLE_BYTES = 2**20
_SAMPLE_LINES = 60
_DETECTOR_CHARACTERS = 65_536
_BATCH_ROWS = 2_000
_NARROW = 32


def read_grid(
    data: bytes, *, encoding: str | None, separator: str | None, expected: Collection[str]
) -> tuple[Grid, Dialect]:
    """Cut a text file into cells. ``expected`` holds the keys of column names that the header may have."""
    try:
        data, encoding = _as_utf8(data, encoding)
        if declared := re.match(rb'"?sep=([ -~\t])"?[,;\t]*(?=[\r\n])', data, re.IGNORECASE):
            data, separator = data[declared.end() :], separator or declared[1].decode()
        sample = list(islice(_lines(data), _SAMPLE_LINES))
        separator = _checked(separator) if separator else _find_separator(sample, expected)
        grid = _split_rectangle(data, separator) or _split_any(data, separator)
    except UnicodeError:
        raise FileError(f"It is not all {encoding or 'readable'} text. Give its encoding with --encoding.") from None
    except csv.Error:  # The csv module has a limit of its own, a little above ours.
        raise overlong_cell() from None
    check_cell_lengths(grid.cells)
    line_end = "\r\n" if sample and sample[0].endswith("\r\n") else "\n"
    return grid, Dialect(encoding, "," if separator == _ONE_COLUMN else separator, line_end)


def describe(dialect: Dialect) -> str:
    names = {separator: f"{name}s" for name, separator in _SEPARATOR_NAMES.items() if name.isalpha()}
    between = names.get(dialect.separator, repr(dialect.separator))
    return f"Read as {dialect.encoding.upper().removesuffix('-SIG')} text with {between} between cells."


def encoding_of(data: bytes) -> str | None:
    """Return the encoding of some text, or None if it is not text."""
    # The first accent may come late, and chardet must see it.
    seen = len(data) if data[:_SAMPLE_BYTES].isascii() and not data.isascii() else _SAMPLE_BYTES
    return chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=seen)["encoding"]


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    encoding = encoding or encoding_of(data)
    if not encoding or re.match(_DOCUMENT, data, re.IGNORECASE):
        raise FileError("It is not a table in CSV, workbook or Parquet form. Save or export the table as CSV or xlsx.")
    try:
        encoding = codecs.lookup(encoding).name.replace("ascii", "utf-8")
        text = data if encoding.startswith("utf-8") else data.decode(encoding).encode()
    except LookupError:
        raise NoronError(f"There is no encoding {encoding!r}. Usual ones are utf-8, cp1252 and utf-16.") from None
    return text.removeprefix(codecs.BOM_UTF8), encoding


def _lines(data: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _checked(separator: str) -> str:
    separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise NoronError(f"The separator must be one character, such as ';', or 'tab', not {separator!r}.")
    return separator


def _find_separator(sample: list[str], expected: Collection[str]) -> str:
    """Take the separator that brings out the expected names or alone makes a rectangle, or else ask CleverCSV."""
    lines = [line for line in sample if line.strip()]
    rows = {mark: list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in _SEPARATORS}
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
    widths = {mark: [len(row) for row in rows[mark]] for mark in _SEPARATORS}
    splitting = [mark for mark in _SEPARATORS if sum(width > 1 for width in widths[mark]) >= max(1, len(lines) / 3)]
    candidates = [mark for mark in splitting if len(set(widths[mark])) == 1] or splitting
    if len(candidates) > 1:
        import clevercsv  # Importing it takes longer than reading most files.

        dialect = clevercsv.Detector().detect("".join(lines)[:_DETECTOR_CHARACTERS], delimiters=candidates)
        if not dialect or not dialect.delimiter:
            raise FileError(f"Its cells could be separated by any of {candidates}. Say which with --separator.")
        return str(dialect.delimiter)
    if candidates:
        return candidates[0]
    words = list(csv.reader(map(str.strip, lines), delimiter=" ", skipinitialspace=True))[len(lines) // 2 :]
    is_spaced = len({len(row) for row in words}) == 1 and any(map(looks_like_number, words[-1]))
    return " " if is_spaced and len(words[-1]) > 1 else _ONE_COLUMN


def _split_rectangle(data: bytes, separator: str) -> Grid | None:
    """Split a regular file with Polars, ten times as fast. Return None for any that it might split differently."""
    if (
        separator == " "
        or (b"\r" in data and re.search(rb"\r(?!\n)", data))
        or not _quotes_are_regular(data, separator)
    ):
        return None
    width = len(next(csv.reader(_lines(data), delimiter=separator), []))
    check_width(width)
    # Polars pads short rows, which under a wide first row could take far more memory than the file.
    if not width or (width > _NARROW and data.count(b"\n") * width > 2 * len(data)):
        return None
    schema = {str(place): pl.String for place in range(width)}
    try:
        cells = pl.read_csv(data, has_header=False, separator=separator, schema=schema, null_values="")
    except pl.exceptions.PolarsError:
        return None
    return None if _was_padded(cells, data, separator) else Grid(cells, pl.repeat(width, cells.height, eager=True))


def _was_padded(cells: pl.DataFrame, data: bytes, separator: str) -> bool:
    """Say whether any row, empty lines apart, had too few separators."""
    if not cells[:, -1].has_nulls():
        return False
    between = _count(data, separator)
    if b'"' in data:
        between -= sum(cells.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0))
    empty = cells.select(pl.all_horizontal(pl.all().is_null()).sum()).item()
    return between not in (rows * (cells.width - 1) for rows in (cells.height, cells.height - empty))


def _count(data: bytes, character: str) -> int:
    """Count a frequent character, five times as fast as ``bytes.count``."""
    import numpy as np

    text = np.frombuffer(data, np.uint8)
    blocks = np.split(text, range(_SAMPLE_BYTES, len(text), _SAMPLE_BYTES))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _quotes_are_regular(data: bytes, separator: str) -> bool:
    """Say whether every quote opens a cell, closes one, or is doubled inside one."""
    if b'"' not in data:
        return True
    import numpy as np

    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == ord('"'))
    neighbours = text.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    return len(quotes) % 2 == 0 and not neighbours.tobytes().translate(None, f'{separator}"\r\n'.encode())


def _split_any(data: bytes, separator: str) -> Grid:
    """Split a file with ragged rows, stray quotes or mixed line ends."""
    padded = separator == " " or f'{separator} "'.encode() in data
    records = _records(_lines(data), separator, skip_spaces=padded)
    batches: list[pl.DataFrame] = []
    widths: list[int] = []
    widest = 0
    while rows := list(islice(records, _BATCH_ROWS)):
        widths += map(len, rows)
        check_width(widest := max(widest, *map(len, rows)))
        if widest * len(widths) > 10 * len(data) + 10**6:
            raise FileError(f"Row {widths.index(widest) + 1} has {widest:,} cells, far more than the other rows.")
        columns = list(zip_longest(*rows)) or [(None,) * len(rows)]
        batch = pl.DataFrame([pl.Series(str(place), column, pl.String) for place, column in enumerate(columns)])
        batches.append(batch.select(pl.all().replace("", None)))
    return Grid(pl.concat(batches, how="diagonal"), pl.Series(widths))


def _records(lines: Iterable[str], separator: str, *, skip_spaces: bool) -> Iterator[list[str]]:
    """Yield rows. Quotes may be loose within a line, but must be exact to join lines, or rows would be swallowed."""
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
            yield row
            number += 1
    except csv.Error:
        if len(held) == 1:
            raise
        raise FileError(f'A quote (") opens in row {number} and is not closed. Close it or remove it.') from None
