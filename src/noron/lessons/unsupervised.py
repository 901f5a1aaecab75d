"""Recording networks that have no targets."""

from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from noron.kernels.layout import Floats
from noron.lessons.steps import CompetitionStep, Epoch, RecallStep, Run, frozen
from noron.networks.hopfield import Memory
from noron.networks.kohonen import Lattice, Map, train_map


def competition_run(start: ArrayLike, inputs: ArrayLike, *, rate: float, epochs: int) -> Run:
    """Present the samples in order, and move only the winner."""
    weights, rows = np.array(start, float), np.array(inputs, float)
    prototypes, steps, curve = Map(Lattice(1, len(weights)), weights), [], []
    for epoch in range(1, epochs + 1):
        for sample, row in enumerate(rows, 1):
            moved = train_map(prototypes, row[None], epochs=1, neighbourhood="winner", rate=(rate, rate)).map
            step = CompetitionStep(
                epoch=epoch,
                sample=sample,
                rate=rate,
                inputs=frozen(row),
                weights=frozen(prototypes.weights),
                distances=frozen(np.linalg.norm(prototypes.weights - row, axis=1)),
                winner=int(prototypes.match(row[None]).winners[0]) + 1,
                new_weights=frozen(moved.weights),
            )
            steps.append(step)
            prototypes = moved
        curve.append(Epoch(epoch, (prototypes.match(rows).quantization_error,)))
    winners = ", ".join(map(str, prototypes.match(rows).winners + 1))
    return Run(
        inputs=frozen(rows),
        steps=tuple(steps),
        measures=("mean distance to the winner",),
        epochs=tuple(curve),
        ending=f"After {epochs} epochs the samples belong, in order, to the prototypes {winners}.",
    )


def recall_run(patterns: Floats, probe: Floats) -> Run:
    """Store the patterns by Hebb's rule, and recall the probe unit by unit. Each flip is a step."""
    memory, state, curve = Memory.storing(patterns), probe, []
    steps: list[RecallStep] = []
    for sweep in count(1):
        earlier = len(steps)
        for unit in range(len(probe)):
            (after,) = memory.update(state[None], [unit])
            if after[unit] != state[unit]:
                step = RecallStep(
                    epoch=sweep,
                    unit=unit + 1,
                    weights=frozen(memory.weights[unit]),
                    net=float(memory.nets(state)[unit]),
                    state=frozen(state),
                    new_state=frozen(after),
                    energy=float(memory.energy(state)),
                    new_energy=float(memory.energy(after)),
                )
                steps.append(step)
            state = after
        curve.append(Epoch(sweep, (len(steps) - earlier, float(memory.energy(state)))))
        if len(steps) == earlier:
            break
    found = np.flatnonzero((patterns == state).all(axis=1))
    place = f"stored pattern {found[0] + 1}" if len(found) else "a state that was never stored"
    return Run(
        inputs=frozen(patterns),
        steps=tuple(steps),
        measures=("flips", "energy"),
        epochs=tuple(curve),
        ending=f"No unit flipped in sweep {sweep}: the network has come to rest at {place}.",
    )
