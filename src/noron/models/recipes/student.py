"""Distilling an ensemble into one network (Hinton, Vinyals and Dean, 2015), which predicts many times as fast.

One of the members goes on to learn the ensemble's answers, for the training rows and for synthetic rows near them.
"""

import math

import numpy as np

from noron.arrays import Floats
from noron.models.columns.inputs import Input
from noron.models.columns.targets import by_target
from noron.models.dataset import Dataset
from noron.models.recipes.base import Ensemble
from noron.models.recipes.members import Schedule, adam
from noron.networks.monitor import Monitor, Stops
from noron.networks.network import Network
from noron.options import Progress

_EFFORTS = 0.3, 0.5  # Of the members', for each try. A table that they soon stopped learning from is easy to copy.
_EPOCHS, _RATE, _MUON_RATE, _LEAST_BATCH, _DECAY, _SPARSITY = 5, 0.01, 0.4, 128, 0.02, 0.02
_FEWEST_ROWS, _MOST_CELLS, _CHECKS = 2000, 2**22, 1000
_CELLS_AT_ONCE = 2**16
_SWAPPED, _MOVED = 0.07, 0.025  # The usual share of a row's cells, and of a number's quantiles.
_FEWEST_KNOTS_TO_MOVE = 15  # A number with fewer values takes none between them.
_SLIGHT = 0.05  # Of the held-out misses. Straying so far adds about a thousandth to the loss.


def distilled(
    teacher: Ensemble,
    scored: Ensemble,
    student: Network,
    data: Dataset,
    *,
    misses: Floats,
    epochs: float,
    seed: int,
    check: Progress,
) -> Network | None:
    """Train the ``student`` in place, given that the teacher's members took so many ``epochs`` together.

    The model's score was measured on blends like ``scored``, of one member of each kind, which were at ``misses`` from
    the truth. It holds for a student that is about as near to the teacher as such a blend is. For another, return None.
    """
    random = np.random.default_rng(seed)
    others = near(data.inputs, data.positions, _CHECKS, random)
    wanted = teacher.predict(others)
    allowed = np.hypot(distances(data, scored.predict(others), wanted), _SLIGHT * misses)
    for effort in _EFFORTS:
        _teach(teacher, student, data, effort * epochs, random, check)
        if (distances(data, student.predict(others), wanted) <= allowed).all():
            return student.without_bases()
    return None


def _teach(
    teacher: Ensemble, student: Network, data: Dataset, epochs: float, random: np.random.Generator, check: Progress
) -> None:
    """Take about as long as a member does for so many ``epochs``, the teacher's answers included."""
    rows = len(data.positions)
    count = epochs * rows / (_EPOCHS + len(teacher.networks) / 3)
    count = int(min(max(count, _FEWEST_ROWS), max(_MOST_CELLS // (len(data.inputs) + student.outputs), _FEWEST_ROWS)))
    real = data.positions[random.choice(rows, min(rows, count // 2), replace=False)]
    taught = np.vstack([real, near(data.inputs, data.positions, count - len(real), random)])
    batch = max(2 * Schedule.for_rows(rows).batch, _LEAST_BATCH)
    trainer = adam(rate=_RATE, muon_rate=_MUON_RATE, batch=batch, decay=_DECAY, embedding_rate=3.0, sparsity=_SPARSITY)
    monitor = Monitor(student, Stops(epochs=_EPOCHS), progress=lambda _: check(1.0))
    order = np.concatenate([np.arange(len(real) if count > 4 * rows else 0), np.arange(count)])
    trainer.run(monitor, student.samples(taught, teacher.predict(taught)), order, random)


def near(inputs: list[Input], positions: Floats, count: int, random: np.random.Generator) -> Floats:
    """Take some of each row's cells from another row, and move its numbers a little along their quantiles."""
    sources, donors = (random.integers(len(positions), size=count) for _ in range(2))
    rows, strength = positions[sources], 2 * random.random((count, 1), np.float32)
    ends = np.array([each.blank - 1 for each in inputs], np.float32)
    is_moved = np.array([each.is_continuous and each.blank >= _FEWEST_KNOTS_TO_MOVE for each in inputs])
    size, reach = 1 + _CELLS_AT_ONCE // len(inputs), math.sqrt(12) * _MOVED * ends * is_moved
    blocks = [slice(top, top + size) for top in range(0, count, size)]
    for block in blocks:
        is_swapped = random.random(rows[block].shape, np.float32) < _SWAPPED * strength[block]
        np.copyto(rows[block], positions[donors[block]], where=is_swapped)
    for block in blocks:
        steps = (random.random(rows[block].shape, np.float32) - 0.5) * strength[block] * reach
        np.copyto(rows[block], (rows[block] + steps).clip(0, ends), where=rows[block] <= ends)
    return rows


def distances(data: Dataset, outputs: Floats, wanted: Floats) -> Floats:
    """Return each target's mean difference. Squares would heed only the few synthetic rows that no real row is like."""
    pairs = zip(data.targets, by_target(data.targets, outputs), by_target(data.targets, wanted), strict=True)
    return np.array([np.nanmean(np.abs(a - b if each.is_continuous else a**0.5 - b**0.5)) for each, a, b in pairs])
