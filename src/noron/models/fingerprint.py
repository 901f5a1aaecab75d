"""How a model knows the table it was trained on, however it is saved or sorted, without keeping its rows."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noron.kernels.layout import Floats

Hashes = NDArray[np.uint64]

# So few that a quarter of all strangers pass for training rows: the marks can recognise a table, but not a person.
_BITS_PER_ROW = 3.5
_SURPRISE = 4.0  # In standard deviations.


def hash_rows(matrix: Floats, start: Hashes | None = None) -> Hashes:
    """Return a number for each row that is the same for equal rows, on any computer. Saved models rely on it."""
    hashes = np.zeros(len(matrix), np.uint64) if start is None else start.copy()
    for top in range(0, len(matrix), 1 << 14):  # A block at a time, to stay in the cache.
        block = hashes[top : top + (1 << 14)]
        for column in (matrix[top : top + len(block)].astype(np.float32) + np.float32(0)).view(np.uint32).T:
            block += column
            block *= np.uint64(0x9E3779B97F4A7C15)
            block ^= block >> np.uint64(29)
            block += np.uint64(1)
    return hashes


@dataclass(frozen=True)
class Fingerprint:
    """``total`` sums the hashes of whole rows. ``marks`` has a bit set for each row's inputs, never its outcome."""

    total: int
    marks: bytes
    repeated: float  # The share of training rows whose inputs another row has too.

    @classmethod
    def of(cls, inputs: Hashes, whole: Hashes) -> "Fingerprint":
        bits = np.zeros(8 * math.ceil(_BITS_PER_ROW * len(inputs) / 8), bool)
        bits[inputs % np.uint64(len(bits))] = True
        counts = np.unique(inputs, return_counts=True)[1]
        return cls(int(whole.sum()), np.packbits(bits).tobytes(), float(counts[counts > 1].sum() / len(inputs)))

    def is_of(self, whole: Hashes) -> bool:
        return int(whole.sum()) == self.total

    def suspects(self, inputs: Hashes) -> NDArray[np.bool_]:
        """Mark the rows that may be training rows; or none, if fresh rows would give as many by chance."""
        bits = np.unpackbits(np.frombuffer(self.marks, np.uint8)).astype(bool)
        distinct, which = np.unique(inputs, return_inverse=True)
        marked = bits[distinct % np.uint64(len(bits))]
        chance = self.repeated + (1 - self.repeated) * bits.mean()
        expected = len(distinct) * chance
        # Both this table's draw and the training table's share of repeats are uncertain.
        spread = math.sqrt(expected * (1 - chance) * (1 + len(distinct) * self.repeated * _BITS_PER_ROW / len(bits)))
        return marked[which] if marked.sum() > expected + _SURPRISE * spread else np.zeros(len(inputs), bool)
