"""Where a teacher's answers bend along a number: the few knots that a small network needs, if any."""

import numpy as np

from noron.arrays import Floats
from noron.models.columns.targets import by_target
from noron.models.dataset import Dataset
from noron.models.recipes.base import Ensemble

_MOST_BENDS = 24
_LEAST_GAIN = 0.0003  # Of a target's held-out loss.


def find_bends(teacher: Ensemble, data: Dataset, place: int, rows: Floats, losses: Floats) -> dict[int, float]:
    """Move an input through its ``grid`` in some ``rows``, and return the places where it bends, each with its gain.

    Hinges are added to a line one at a time, as in MARS (Friedman, 1991), while they gain a share of the ``losses``.
    """
    source = data.inputs[place]
    if not source.is_bent:
        return {}
    grid, roots = source.grid, np.sqrt(source.shares)[:, None]
    moved = np.repeat(rows[None], len(grid), axis=0)
    moved[:, :, place] = (np.arange(len(grid)) + (source.blank - len(grid)) // 2)[:, None]
    outputs = by_target(data.targets, teacher.predict(moved.reshape(-1, rows.shape[1])))
    parts = [
        _straightened(own.reshape(len(grid), len(rows), -1), target.is_continuous) / np.sqrt(len(rows) * loss)
        for target, own, loss in zip(data.targets, outputs, losses, strict=True)
    ]
    curves = roots * np.hstack([part.reshape(len(grid), -1) for part in parts])
    along = (grid / 2 - grid[0] / 2) / (grid[-1] / 2 - grid[0] / 2)
    hinges = roots * np.maximum(along[:, None] - along, 0)  # The first is the line.
    bends: dict[int, float] = {}
    while len(bends) < _MOST_BENDS:
        taken = np.linalg.qr(np.hstack([roots, hinges[:, [0, *bends]]])).Q
        rest = hinges - taken @ (taken.T @ hinges)
        gains = np.square(rest.T @ curves).sum(axis=1) / (np.square(rest).sum(axis=0) + 1e-14)
        if gains.max() < _LEAST_GAIN:
            break
        bends[int(gains.argmax())] = float(gains.max())
    return bends


def _straightened(outputs: Floats, is_continuous: bool) -> Floats:
    """Return (knots, rows, outputs) as a last layer sums them, scaled so that a squared miss is about the loss."""
    if is_continuous:
        return outputs
    shares = np.concatenate([outputs, 1 - outputs], axis=2) if outputs.shape[2] == 1 else outputs
    logs = np.log(shares.clip(1e-30))
    usual = shares.mean(axis=0)
    # A row that passes from one sure class to another is in less doubt than its usual shares suggest.
    doubt = (1 - np.square(shares).sum(axis=2).mean(axis=0)).clip(0) / (1 - np.square(usual).sum(axis=1)).clip(1e-6)
    return np.asarray((logs - (usual * logs).sum(axis=2, keepdims=True)) * np.sqrt(usual * doubt[:, None] / 2))
