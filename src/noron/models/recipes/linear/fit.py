"""Fitting a linear model to each fold's training rows."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.columns.inputs import Input
from noron.models.recipes.linear.design import MOST_CELLS_KEPT, Blocks, Design
from noron.models.recipes.linear.lookups import as_networks
from noron.models.recipes.linear.objective import Objective
from noron.models.recipes.linear.preconditioner import Preconditioner
from noron.models.recipes.linear.solver import LinearSolver
from noron.models.recipes.members import Schedule
from noron.models.validation.folds import Folds
from noron.networks.architecture import Head
from noron.networks.network import Network
from noron.networks.threads import one_blas_thread
from noron.options import Progress

_ROWS_AT_FIRST, _OUTPUTS_AT_FIRST, _FEWEST_AT_FIRST = 40_000, 2_000_000, 5000
_USUAL_PASSES = 40


def fit_linear(
    inputs: list[Input],
    heads: tuple[Head, ...],
    positions: Floats,
    truth: Floats,
    folds: Folds,
    progress: Progress,
    row_weights: Floats | None = None,
) -> list[Network]:
    """Return a network for each fold, which has seen none of its rows. ``truth`` is as ``numbered`` gives it.

    A long table's optimum is first found on a sample, from where a few passes through all the rows reach it.
    """
    units, random, passes = sum(head.units for head in heads), np.random.default_rng(0), count(1)
    design = Design(inputs, positions, units)
    groups = [([place], head.units) for place, head in enumerate(heads) if head.transfer == "softmax"]
    if quantities := [place for place, head in enumerate(heads) if head.transfer != "softmax"]:
        groups.append((quantities, 0))

    def tick() -> None:
        done = next(passes)
        progress(done / (done + _USUAL_PASSES * len(groups)))

    with one_blas_thread, np.errstate(over="ignore", invalid="ignore"):  # A wild trial step is simply refused.
        stages = [
            Blocks(design, truth, folds, rows, units, row_weights) for rows in _stages(design, folds, units, random)
        ]
        preconditioner, fits = Preconditioner(stages[0]), []
        for targets, classes in groups:
            objective = Objective(stages[-1], targets, classes, random)
            weights, penalty = _intercepts(objective, truth), None
            for blocks in stages:
                most = _most_passes(objective, len(positions)) * len(positions) // (len(blocks.rows) * len(stages))
                solver = LinearSolver(objective, preconditioner, blocks, weights, passes=most, tick=tick)
                weights, penalties = solver.path(penalty)
                penalty = float(penalties.max())
            fits.append((objective, weights))
        networks = as_networks(design, heads, fits, stages[0].rows[:: 1 + len(stages[0].rows) // 1000])
    progress(1.0)
    return networks


def _most_passes(objective: Objective, rows: int) -> int:
    """Allow about the time of one more kind of network. Only classes that part perfectly tend to need it all."""
    return round(Schedule.for_rows(rows).epochs * (1 + 32 / (8 + objective.outputs)))


def _stages(design: Design, folds: Folds, units: int, random: np.random.Generator) -> Iterator[Integers]:
    """Yield a sample of a long table's rows, which favours held-out ones, and then all the rows."""
    rows = len(design.positions)
    size = min(_ROWS_AT_FIRST, _OUTPUTS_AT_FIRST // units, MOST_CELLS_KEPT // (design.width + 2 * len(design.sparse)))
    if rows > 2 * (size := max(size, _FEWEST_AT_FIRST)):
        held_out = np.concatenate(folds)
        parts = random.permutation(held_out)[: size // 3], random.choice(rows, size - size // 3, replace=False)
        yield np.unique(np.concatenate(parts))
    yield np.arange(rows)


def _intercepts(objective: Objective, truth: Floats) -> Floats:
    """Start from the classes' shares."""
    weights = np.zeros(objective.shape)
    if objective.classes:
        labels = truth[:, objective.targets[0]]
        logs = np.log(np.bincount(labels[labels >= 0].astype(np.intp), minlength=max(objective.classes, 2)) + 0.5)
        weights[..., : objective.outputs] = logs - logs.mean() if objective.classes > 2 else logs[1] - logs[0]
    return weights
