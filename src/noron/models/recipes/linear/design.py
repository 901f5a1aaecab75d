"""The design matrix of a linear model, made from embedding positions a block of rows at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from noron.arrays import Floats, Integers
from noron.kernels.layout import LANES
from noron.models.columns.inputs import Input
from noron.models.validation.folds import Folds
from noron.models.validation.weighted import of_rows
from noron.networks.threads import check_abandoned

MOST_CELLS_KEPT = 1 << 24
SIGNS = 5  # A value's code in an embedding has so many of -1 or 1, among zeros.
MOST_CODES = math.comb(LANES, SIGNS) * 2**SIGNS
_MOST_ONE_HOT, _MOST_VALUES_SPELLED_OUT = 160, 48
_MOST_WEIGHTS = 1 << 16
_BLOCK_CELLS, _FEWEST_IN_BLOCK = 1 << 18, 64


def lines_of(inputs: list[Input], *, carried_on: bool = True) -> dict[int, Floats]:
    """Return the ``line`` of each input that has one, by its place."""
    return {place: line for place, each in enumerate(inputs) if (line := each.line(carried_on=carried_on)) is not None}


class Design:
    """Numbers, flags for their blanks, and one-hot small categories make up a dense matrix, in that order.

    The other categories are ``sparse``: they stay as their values' numbers.
    Each of these lists holds places among the inputs, and ``counts`` has the rows of each category's values.
    A category of up to ``most_values`` has a weight for each value and output. A larger one has a rank of ``LANES``.
    """

    def __init__(self, inputs: list[Input], positions: Floats, outputs: int) -> None:
        self.inputs, self.positions = inputs, positions
        lines = lines_of(inputs)
        self.numbers, self.flagged = [*lines], [place for place in lines if inputs[place].had_blanks]
        categories = [place for place in range(len(inputs)) if place not in lines]
        self.counts = {place: np.bincount(positions[:, place].astype(np.intp)) for place in categories}
        sizes = {place: len(counts) for place, counts in self.counts.items()}
        smallest_first = sorted(sizes, key=sizes.__getitem__)
        totals = [*zip(sorted(sizes.values()), accumulate(sorted(sizes.values())), strict=True)]
        affordable = [size for size, total in totals if size <= MOST_CODES and total * outputs <= _MOST_WEIGHTS]
        self.most_values = max([LANES + 1, *affordable])
        most = min(self.most_values, _MOST_VALUES_SPELLED_OUT)
        self.one_hot = smallest_first[: sum(size <= most and total <= _MOST_ONE_HOT for size, total in totals)]
        self.sparse = smallest_first[len(self.one_hot) :]
        ends = [*accumulate((sizes[place] for place in self.one_hot), initial=len(lines) + len(self.flagged))]
        self.spans = {place: slice(*span) for place, span in zip(self.one_hot, pairwise(ends), strict=True)}
        self.width = ends[-1]
        self._heights = np.concatenate([*lines.values(), [0]], dtype=np.float32)
        self._rises = np.diff(self._heights)
        self._firsts = np.cumsum([0, *map(len, lines.values())])[:-1, None]
        self._blanks = np.array([inputs[place].rows - 1 for place in self.flagged])[:, None]

    def dense(self, rows: Integers) -> Floats:
        """Return the dense matrix for some rows: a line for each feature, after a line of ones for the intercept."""
        cells, whole = self.positions.take(rows, axis=0).T, np.empty((1 + self.width, len(rows)), np.float32)
        whole[0], matrix = 1, whole[1:]
        numbers, count = cells[self.numbers], len(self.numbers)
        below = np.floor(numbers)
        knots = below.astype(np.intp) + self._firsts
        np.add(self._heights.take(knots), (numbers - below) * self._rises.take(knots), out=matrix[:count])
        matrix[count : count + len(self.flagged)] = cells[self.flagged] == self._blanks
        for place, span in self.spans.items():
            matrix[span] = cells[place].copy() == np.arange(span.stop - span.start, dtype=np.float32)[:, None]
        return whole

    def sparse_values(self, rows: Integers) -> Integers:
        return np.ascontiguousarray(self.positions[rows[:, None], self.sparse].T, np.intp)


@dataclass(frozen=True)
class Block:
    """Some rows, which run along the last axis of each array. ``folds`` is -1 for a row that is never held out."""

    dense: Floats
    sparse: Integers
    truth: Floats
    folds: NDArray[np.int8]
    row_weights: Floats | None


class Blocks:
    """Rows that can be gone through again and again. A design matrix too large to keep is made afresh each time."""

    def __init__(
        self, design: Design, truth: Floats, folds: Folds, rows: Integers, outputs: int, row_weights: Floats | None
    ) -> None:
        self._row_weights = None if row_weights is None else row_weights.astype(np.float32)
        self.design, self.rows, self.fold_count, self._truth = design, rows, len(folds), truth
        self.fold_of = np.full(len(truth), -1, np.int8)
        for fold, held_out in enumerate(folds):
            self.fold_of[held_out] = fold
        size = max(_BLOCK_CELLS // (design.width + outputs * len(folds)), _FEWEST_IN_BLOCK)
        # Each block adds to the gradient of whole tables, so it should have about as many rows as they have values.
        size = max([size, *(min(len(design.counts[place]), 16 * size) for place in design.sparse)])
        self._parts = np.array_split(rows, -(-len(rows) // size))
        is_small = len(rows) * (design.width + 2 * len(design.sparse)) <= MOST_CELLS_KEPT
        self._kept = [*map(self._block, self._parts)] if is_small else []

    def __iter__(self) -> Iterator[Block]:
        for block in self._kept or map(self._block, self._parts):
            check_abandoned()
            yield block

    def _block(self, rows: Integers) -> Block:
        truth = self._truth.take(rows, axis=0).T.copy()
        folds, row_weights = self.fold_of.take(rows), of_rows(self._row_weights, rows)
        return Block(self.design.dense(rows), self.design.sparse_values(rows), truth, folds, row_weights)
