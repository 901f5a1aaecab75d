"""Which rows are held out, in turn, from training."""

import math
import operator
from itertools import accumulate

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.columns.targets import Target
from noron.models.validation.fingerprint import hash_rows

FOLDS = 6
Folds = list[Integers]

_MOST_SCORED = 100_000  # Rows. More would not make the score noticeably surer.
_MOST_OUTPUTS_SCORED, _FEWEST_SCORED = 5_000_000, 10_000  # The latter still gives an accuracy to within a point.
_MOST_DISAGREEING = 0.1  # Of the repeats of a row, if they are to count as copies.


def most_scored(targets: list[Target]) -> int:
    """Return about how many rows of a long table to score on. Each has an answer for every class, all in memory."""
    outputs = sum(target.head.units for target in targets)
    return min(_MOST_SCORED, max(_FEWEST_SCORED, _MOST_OUTPUTS_SCORED // outputs))


def deal_folds(groups: Integers, truth: Floats, seed: int, n_repeats: int, most: int = _MOST_SCORED) -> list[Folds]:
    """Deal the rows into folds several times over, each fold with a fair spread of the first target and of blanks.

    The rows' ``groups`` stay whole. Of a large table, the same ``most`` or so are held out each time.
    """
    rows, random = len(truth), np.random.default_rng(seed)
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)

    strata, blanks = _strata(truth[first, 0]), np.isnan(truth)[first]

    def in_strata(chosen: Integers) -> Integers:
        """Shuffle, then sort by stratum and by blanks. Sorting places along with strata is far quicker than argsort."""
        chosen, size = random.permutation(chosen), len(chosen)
        chosen = chosen[np.sort(strata[chosen] * size + np.arange(size)) % size]
        return np.asarray(chosen[np.lexsort(blanks[chosen].T)])

    used = min(len(first), FOLDS if rows < 4000 else 4 if rows < 10_000 else 3 if rows < 20_000 else 2)
    count = min(len(first), FOLDS if rows < 20_000 else max(8 if rows < 100_000 else 12, used * rows // most))
    held_out = in_strata(np.arange(len(first)))[np.arange(len(first)) % count < used]
    dealt = []
    for _ in range(n_repeats):
        fold_of = np.full(len(first), -1, np.int8)
        fold_of[in_strata(held_out)] = np.arange(len(held_out)) % used
        fold_of = fold_of[group_of]
        dealt.append([np.flatnonzero(fold_of == fold) for fold in range(used)])
    return dealt


def _strata(values: Floats) -> Integers:
    """Number the values by rank. If they are too many to shuffle within, band them."""
    order, strata = np.argsort(values), np.empty(len(values), np.int64)
    rising = values[order]
    band = 20 if np.count_nonzero(np.diff(rising)) > max(20, len(values) / 10) else 1
    strata[order] = np.searchsorted(rising, rising) // band
    return strata


def find_copies(positions: Floats, truth: Floats) -> tuple[Integers, int]:
    """Return a number for each row, the same for its copies, and how many distinct rows of inputs there are."""
    _, first, same = np.unique(hash_rows(positions), return_index=True, return_inverse=True)
    return _originals(positions, truth, first[same]), len(first)


def _originals(positions: Floats, truth: Floats, twins: Integers) -> Integers:
    """Give each row the row that it is a copy of, or else itself. A copy in another fold would give its answer away.

    Inputs also repeat by nature, as the four cases of XOR do. New rows will then repeat them too, and holding out all
    of a case would leave it unlearnt. Such repeats are known by differing answers, by columns with too few values to
    avoid them, or by their sheer number.
    """
    rows = np.arange(len(twins))
    repeats = rows[twins != rows]
    if not len(repeats):
        return rows
    answers = np.nan_to_num(truth)
    disagreeing = (answers[repeats] != answers[twins[repeats]]).any(axis=1).mean()
    if disagreeing > _MOST_DISAGREEING or not _has_room(positions):
        return rows
    return np.where(np.bincount(twins)[twins] > math.sqrt(len(rows)) / 2, rows, twins)


def _has_room(positions: Floats) -> bool:
    """Say whether the columns' values can be combined in more ways than there are rows."""
    ways = accumulate((len(np.unique(column)) for column in positions.T), operator.mul)
    return any(so_far > len(positions) for so_far in ways)
