"""Shapley values of many columns at once, from the networks' gradients.

A column's value is its mean effect on rows that have a random share of the others' cells (Owen, 1972). One gradient at
such a row gives every column's effect, so the rows asked about do not grow in number with the columns. What the credits
then lack of the whole change is shared among them by their squares, so they add up exactly.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.explain.shortcut import Shortcut
from noron.networks.threads import check_abandoned, one_blas_thread

_TINY = 1e-100
_BLUR = 0.2  # A slope at either end of a column's way may miss a rise between them, so cells are taken only in part.
_POINTS_AT_ONCE = 2**11  # Their sums stay in the cache.


@dataclass(frozen=True, eq=False)
class Gradients:
    """Credits the columns with the changes from some ``starts``, shaped (columns, starts).

    The gradient is taken at so many ``pairs`` of points for each.
    """

    shortcut: Shortcut
    starts: Floats
    pairs: int

    def credits(self, rows: Floats, classes: Integers, whole: Floats) -> Floats:
        """Do as ``Subject.credits`` does, given each row's class and its ``whole`` change from each start."""
        with one_blas_thread:
            credits = self._sloped(rows, classes)
        sizes, credits = np.square(credits) + _TINY, credits * self.shortcut.unit
        credits += (whole - credits.sum(axis=1))[:, None] * (sizes / sizes.sum(axis=1, keepdims=True))
        return credits

    @property
    def size(self) -> int:
        """How many terms are held for the starts: one for each of their cells in each network."""
        return self.starts.size * len(self.shortcut.ensemble.networks)

    def _sloped(self, rows: Floats, classes: Integers) -> Floats:
        """Return each column's way from each start, times the mean gradient."""
        credits = np.zeros((len(classes), *self.starts.shape))
        points, count, width = self._shares.shape
        every, size = [*self.shortcut.terms(range(width), rows)], max(1, _POINTS_AT_ONCE // (points * count))
        for top in range(0, len(classes), size):
            check_abandoned()
            block = slice(top, top + size)
            # A product for each row, since one for all would round a row by the company that it keeps.
            own = [np.ascontiguousarray(terms[:, block].swapaxes(0, 1)) for terms in every]
            sums: list[Floats] = [self._shares.reshape(-1, width) @ terms for terms in own]
            for taken, (_, left) in zip(sums, self._of_starts, strict=True):
                taken += left
            slopes = self.shortcut.slopes(sums, classes[block].repeat(points * count))
            for terms, (first, _), slope in zip(own, self._of_starts, slopes, strict=True):
                mean = slope.reshape(len(terms), points, count, -1).mean(axis=1)
                credits[block] += terms @ mean.swapaxes(1, 2) - (mean[:, :, None] @ first)[:, :, 0].swapaxes(1, 2)
        return credits

    @cached_property
    def _shares(self) -> Floats:
        """How much of each of the row's cells a point takes, shaped (points, starts, columns). Pairs are opposite."""
        (width, count), pairs = self.starts.shape, self.pairs
        usual = (np.arange(pairs * count).reshape(pairs, count, 1) + 0.5) / (2 * pairs * count)
        turns = (np.random.default_rng(0).random((pairs, count, width)).argsort(axis=2) + 0.5) / width
        shares = _BLUR * usual + (1 - _BLUR) * (turns < usual)
        return np.concatenate([shares, 1 - shares], dtype=np.float32)

    @cached_property
    def _of_starts(self) -> list[tuple[Floats, Floats]]:
        """For each network: the starts' terms, shaped (starts, units, columns), and what each point keeps of them."""
        every = self.shortcut.terms(range(len(self.starts)), self.starts)
        firsts = [np.ascontiguousarray(terms.transpose(1, 2, 0)) for terms in every]
        kept = 1 - self._shares.transpose(1, 2, 0)
        return [(first, (first @ kept).transpose(2, 0, 1).reshape(-1, first.shape[1])) for first in firsts]
