"""Which rows are held out, in turn, from training."""

import math
import operator
from itertools import accumulate

import numpy as np

from noron.kernels.layout import Floats, Integers

_MOST_HELD_OUT = 50_000  # In one fold. More would not make the score noticeably surer.
_MOST_DISAGREEING = 0.1  # Of the repeats of a row, if they are to count as copies.


def make_folds(positions: Floats, truth: Floats, twins: Integers, seed: int) -> list[Integers]:
    """Deal the rows into folds, each with a fair spread of the first target and of blank answers.

    ``twins`` gives each row the first row with the same inputs. Of a large table only the first few folds are
    returned, since a few suffice for it.
    """
    rows = len(truth)
    first, group_of = np.unique(_originals(positions, truth, twins), return_inverse=True)
    count = min(len(first), 5 if rows < 20_000 else max(10, rows // _MOST_HELD_OUT))
    shuffled = np.random.default_rng(seed).permutation(len(first))
    strata = truth[first[shuffled]]
    dealt = shuffled[np.lexsort([strata[:, 0], *np.isnan(strata).T])]
    fold_of = np.empty(len(first), np.int32)
    fold_of[dealt] = np.arange(len(first)) % count
    fold_of = fold_of[group_of]
    return [np.flatnonzero(fold_of == fold) for fold in range(min(count, 5 if rows < 100_000 else 2))]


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
