"""What a reader of the scores should be careful of."""

from collections.abc import Collection

import numpy as np

from noron.arrays import Floats, Integers
from noron.messages import Message
from noron.models.columns.inputs import FEWEST_ROWS, Input
from noron.models.columns.targets import Target

_GIVING_AWAY = 0.75  # The share of the target's variation that one column must account for.
_ROWS_EXAMINED = 20_000
_FEW_ROWS = 100


def cautions(
    target: Target, truth: Floats, inputs: list[Input], positions: Floats, groups: Integers, past: Collection[str]
) -> list[Message]:
    """The ``past`` are the columns that are surely known beforehand, so that they cannot be leaks."""
    rows = np.flatnonzero(target.is_known(truth))
    sentences: list[Message] = []
    if len(truth) < FEWEST_ROWS:  # There are no scores to be careful of.
        return sentences
    if len(rows) < _FEW_ROWS:
        sentences.append(Message("caution.few-rows", count=len(rows)))
    sentences += target.cautions()
    rows = rows[:: 1 + len(rows) // _ROWS_EXAMINED]
    rows = rows[np.unique(groups[rows], return_index=True)[1]]  # A row's copies would vouch for it.
    telling = {
        source.name: share
        for source, places in zip(inputs, positions[rows].T, strict=True)
        if source.name not in past
        and (share := _accounted_for(target, truth[rows], np.rint(2 * places).astype(int))) >= _GIVING_AWAY
    }
    for name in sorted(telling, key=lambda name: -telling[name])[:3]:
        sentences.append(Message("caution.leak", name=name, target=target.name, share=telling[name]))
    return sentences


def _accounted_for(target: Target, truth: Floats, bins: Integers) -> float:
    """The share of the target's variance that goes when each row is predicted by the other rows in its bin."""
    counts = np.bincount(bins)
    squares, summed, variance = target.binned_squares(truth, bins)
    shared = counts > 1
    within = (squares[shared] - summed[shared] / counts[shared]) * (counts[shared] / (counts[shared] - 1)) ** 2
    return float(1 - (within.sum() / variance + (counts == 1).sum()) / len(truth)) if variance else 0.0
