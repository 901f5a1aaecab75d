"""Which rows are held out, in turn, from training."""

import numpy as np

from noron.kernels.layout import Floats, Integers
from noron.models.fingerprint import Hashes

_MOST_HELD_OUT = 50_000  # In one fold. More would not make the score noticeably surer.


def make_folds(groups: Hashes, strata: Floats, seed: int) -> list[Integers]:
    """Deal the rows into folds, each with a fair spread of ``strata``. Rows of one group stay together.

    Of a large table only the first few folds are returned, since a few suffice for it.
    """
    rows = len(groups)
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    count = min(len(first), 5 if rows < 20_000 else max(10, rows // _MOST_HELD_OUT))
    shuffled = np.random.default_rng(seed).permutation(len(first))
    dealt = shuffled[np.argsort(strata[first][shuffled], kind="stable")]
    fold_of = np.empty(len(first), np.int32)
    fold_of[dealt] = np.arange(len(first)) % count
    fold_of = fold_of[group_of]
    return [np.flatnonzero(fold_of == fold) for fold in range(min(count, 5 if rows < 100_000 else 2))]
