"""Text as hashed n-grams: words, pairs of words, and runs of characters.

Saved models hold these hashes, so nothing here may ever change what a text hashes to. They are plain arithmetic on code
points, modulo 2**64, and the same on every machine.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from noron.arrays import Integers

Wide = NDArray[np.uint64]

_LENGTHS = 3, 4, 5
_BASE, _MIXER = np.uint64(0x100000001B3), np.uint64(0xBF58476D1CE4E5B9)
_SPACE, _HALF = ord(" "), np.uint64(32)
_UNDOTTED = {"đ": "d", "ð": "d", "ł": "l", "ø": "o", "ı": "i"}  # Their marks are no separate characters.


@dataclass(frozen=True)
class Ngrams:
    """Each row's different ``hashes``, in rising order, with their ``counts``. A hash of whole words is odd."""

    rows: Integers
    hashes: NDArray[np.uint32]
    counts: Integers

    @classmethod
    def of(cls, texts: pl.Series) -> "Ngrams":
        """All n-grams are taken without accents, as people often type. A word that has any also counts with them."""
        accented = _tokens(texts)
        plain = accented.str.replace_all(r"[\u0300-\u036f]", "").str.replace_many(_UNDOTTED)
        codes, rows = _code_points(plain)
        words, word_rows = _words(codes, rows)
        marked, _ = _words(*_code_points(accented))
        keys = [
            _keys(word_rows, words, of_words=True),
            _keys(word_rows, marked, of_words=True)[marked != words],
            _keys(word_rows[1:], _mixed(words[:-1]) + words[1:], of_words=True)[word_rows[1:] == word_rows[:-1]],
        ]
        runs = codes
        for length in range(2, max(_LENGTHS) + 1):
            runs = runs[:-1] * _BASE + codes[length - 1 :]
            if length in _LENGTHS:
                starts = rows[: len(runs)]
                keys.append(_keys(starts, runs, of_words=False)[starts == rows[length - 1 :]])
        found, counts = np.unique(np.concatenate(keys), return_counts=True)
        return cls((found >> _HALF).astype(np.int64), found.astype(np.uint32), counts)


def _tokens(texts: pl.Series) -> pl.Series:
    """Leave a space on each side of every word. Symbols, and the characters of Chinese, are words of their own."""
    folded = texts.fill_null("").str.normalize("NFKD").str.to_lowercase()
    parted = folded.str.replace_all(r"[\p{Han}\p{S}!?]", " $0 ")
    return (" " + parted + " ").str.replace_all(r"(?:[^\p{L}\p{N}\p{M}\p{S}!?]+\p{M}*)+", " ")


def _code_points(texts: pl.Series) -> tuple[Wide, Wide]:
    """Return all the texts' characters end to end, and the row of each."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4").astype(np.uint64)
    return codes, np.repeat(np.arange(len(texts), dtype=np.uint64), texts.str.len_chars().to_numpy())


def _words(codes: Wide, rows: Wide) -> tuple[Wide, Wide]:
    """Return each word's polynomial hash, and its row."""
    is_space = codes == _SPACE
    starts = np.flatnonzero(is_space[:-1] & ~is_space[1:])
    places = np.arange(len(codes))
    within = places - np.maximum.accumulate(places * is_space)
    powers = np.cumprod(np.full(within.max(initial=0) + 1, _BASE))
    return np.add.reduceat(codes * powers[within] * ~is_space, starts), rows[starts]


def _mixed(values: Wide) -> Wide:
    """Let every bit affect the high ones."""
    values = (values ^ (values >> _HALF)) * _MIXER
    return (values ^ (values >> _HALF)) * _MIXER


def _keys(rows: Wide, values: Wide, *, of_words: bool) -> Wide:
    """Put each row above a hash of 32 bits, so that one sort counts the n-grams of all rows."""
    hashes: Wide = _mixed(values) >> np.uint64(33) << np.uint64(1) | np.uint64(of_words)
    return rows << _HALF | hashes
