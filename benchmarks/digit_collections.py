"""Readers for public collections of digits: pendigits and Semeion, gzipped or not, and NumPy archives."""

import gzip
import re
from pathlib import Path

import numpy as np

from noron.arrays import Floats, Integers
from noron.files import PathLike

CONTINENTAL_TEST_WRITERS = 7, 13, 20  # No model is trained on them.
_SEMEION_SIDE = 16


def read_pendigits(path: PathLike) -> tuple[list[list[Floats]], Integers]:
    """Read the UNIPEN text of pendigits: each digit's strokes, with y turned to point down, and the labels."""
    _, *parts = re.split(r'\.SEGMENT[^"\n]*"(\d)"', _contents(path).decode("latin-1"))
    if not parts:
        raise ValueError(f"{path} is not a UNIPEN file of digits.")
    digits = [
        [np.array(stroke.split(), float).reshape(-1, 2) * (1, -1) for stroke in re.findall(r"_DOWN([^.]*)", part)]
        for part in parts[1::2]
    ]
    return digits, np.array(parts[::2], np.int64)


def read_semeion(path: PathLike) -> tuple[Floats, Integers]:
    """Read Semeion's table: the inks (n x 16 x 16) and their labels."""
    rows = np.array(_contents(path).split(), np.float32).reshape(-1, _SEMEION_SIDE**2 + 10)
    if not len(rows):
        raise ValueError(f"{path} is not Semeion's table.")
    return rows[:, :-10].reshape(-1, _SEMEION_SIDE, _SEMEION_SIDE), rows[:, -10:].argmax(axis=1)


def read_archive(path: PathLike) -> tuple[np.ndarray, np.ndarray, Integers]:
    """Read an archive of grey pictures, their labels, and their writers' numbers."""
    with np.load(path) as archive:
        return archive["images"], archive["labels"], archive["writer"]


def _contents(path: PathLike) -> bytes:
    data = Path(path).read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
