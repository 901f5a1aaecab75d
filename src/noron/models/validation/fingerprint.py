"""How a model knows the table it was trained on, however it is saved or sorted, without keeping its rows."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noron.arrays import Flags, Floats
from noron.models.columns.inputs import Input

Hashes = NDArray[np.uint64]

# So few that a quarter of all strangers pass for training rows: the marks can recognise a table, but not a person.
_BITS_PER_ROW = 3.5
_SURPRISE = 4.0  # In standard deviations.
_MOST_ROWS, _MOST_MARKS = 0.98, 0.9  # Rounding disguises a few rows, so fewer marks are asked for.
_GRAINS = (2.0**-3, 2.0**-1, 2.0**1, 2.0**3, 2.0**6, 2.0**12)  # Steps from one knot to the next.
_OFF_THE_KNOTS = 0.381966  # Many values lie on a knot or at a simple fraction between two, so no step ends there.
_BLOCK = 1 << 14  # Rows to hash at a time, to stay in the cache.


def hash_rows(matrix: Floats, grains: Floats | None = None) -> Hashes:
    """Return a number for each row that is the same for equal rows, on any computer. Saved models rely on it.

    With ``grains``, each column is first rounded to that many steps a unit.
    """
    hashes = np.zeros(len(matrix), np.uint64)
    for top in range(0, len(matrix), _BLOCK):
        block, rows = hashes[top : top + _BLOCK], matrix[top : top + _BLOCK]
        if grains is not None:
            rows = np.floor(rows * grains + _OFF_THE_KNOTS)
        for column in (rows.astype(np.float32) + np.float32(0)).view(np.uint32).T:  # Adding 0 turns -0 into 0.
            block += column
            block *= np.uint64(0x9E3779B97F4A7C15)
            block ^= block >> np.uint64(29)
            block += np.uint64(1)
    return hashes


@dataclass(frozen=True)
class Fingerprint:
    """``total`` sums the hashes of whole rows. ``marks`` has a bit set for each row's inputs, never its outcome.

    Numbers are hashed as coarsely as still tells the rows apart, so that saving fewer digits seldom disguises a row.
    """

    total: int
    marks: bytes
    grains: list[float]
    repeated: float  # The share of training rows whose inputs another row has too.

    @classmethod
    def of(cls, inputs: list[Input], positions: Floats, truth: Floats, *, distinct: int) -> "Fingerprint":
        """``distinct`` is the number of different rows among the ``positions``."""
        for grain in _GRAINS:
            grains = [grain if _falls_between_knots(each) else 1.0 for each in inputs]
            hashes = hash_rows(positions, np.array(grains))
            counts = np.unique(hashes, return_counts=True)[1]
            if len(counts) >= 0.99 * distinct:
                break
        bits = np.zeros(8 * math.ceil(_BITS_PER_ROW * len(hashes) / 8), bool)
        bits[hashes % np.uint64(len(bits))] = True
        repeated = float(counts[counts > 1].sum() / len(hashes))
        return cls(_total(hashes, truth), np.packbits(bits).tobytes(), grains, repeated)

    def hashes(self, positions: Floats) -> Hashes:
        return hash_rows(positions, np.array(self.grains))

    def is_of(self, hashes: Hashes, truth: Floats) -> bool:
        """Say whether these are exactly the training rows, in any order."""
        return _total(hashes, truth) == self.total

    def marked(self, hashes: Hashes) -> Flags:
        """Every training row is marked, and so are some others."""
        return self._bits()[(hashes % np.uint64(8 * len(self.marks))).astype(np.int64)]

    def overlaps(self, hashes: Hashes) -> bool:
        """Say whether more rows are marked than fresh ones would be by chance."""
        bits, distinct = self._bits(), np.unique(hashes)
        chance = self.repeated + (1 - self.repeated) * bits.mean()
        expected = len(distinct) * chance
        # Both this table's draw and the training table's share of repeats are uncertain, even if it had none.
        rows = len(bits) / _BITS_PER_ROW
        spread = math.sqrt(expected * (1 - chance) * (1 + len(distinct) * (self.repeated + 2 / rows) / rows))
        return bool(self.marked(distinct).sum() > expected + _SURPRISE * spread)

    def is_covered_by(self, hashes: Hashes) -> bool:
        """Say whether these are nearly all of the training rows, rather than a part of them."""
        bits = self._bits()
        hit = np.bincount((hashes % np.uint64(len(bits))).astype(np.int64), minlength=len(bits)) > 0
        return bool(len(hashes) >= _MOST_ROWS * (len(bits) - 8) / _BITS_PER_ROW and hit[bits].mean() >= _MOST_MARKS)

    def _bits(self) -> Flags:
        return np.unpackbits(np.frombuffer(self.marks, np.uint8)).astype(bool)


def _falls_between_knots(source: Input) -> bool:
    return source.is_continuous and (len(source.shares) > 1 / _GRAINS[0] or source.blank < len(source.shares))


def _total(hashes: Hashes, truth: Floats) -> int:
    total = 0
    for top in range(0, len(truth), _BLOCK):
        # Mantissas and exponents go apart, since float32 cannot hold every size.
        answers = hash_rows(np.hstack(np.frexp(np.nan_to_num(truth[top : top + _BLOCK], nan=math.pi))))
        total += int(((hashes[top : top + _BLOCK] + np.uint64(1)) * answers).sum())
    return total % 2**64
