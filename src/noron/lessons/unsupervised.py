"""Recording networks that have no targets."""

from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats
from noron.lessons.steps import CompetitionStep, Epoch, Outcome, RecallStep, Replay, Run, frozen
from noron.messages import figure
from noron.networks.hopfield import Memory
from noron.networks.kohonen import Map, Matches, Span, train_map

FEW_PROTOTYPES = 9  # So many can be listed one by one.


def competition_run(start: Map, inputs: ArrayLike, *, epochs: int, rate: Span, radius: Span | None = None) -> Run:
    """Present the samples in order, while the rate and the radius shrink. Without a radius, only the winner moves."""
    rows, centres = np.array(inputs, float), start.lattice.centres
    spans = rate, radius or (1.0, 1.0)
    rates, radii = (np.geomspace(first, last, epochs * len(rows)).reshape(epochs, -1) for first, last in spans)

    def after(prototypes: Map, epoch: int, first: int, last: int) -> Map:
        """Learn from the rows ``first`` to ``last``."""
        if last < first:
            return prototypes
        return train_map(
            prototypes,
            rows[first : last + 1],
            epochs=1,
            neighbourhood="gaussian" if radius else "winner",
            rate=(rates[epoch, first], rates[epoch, last]),
            radius=(radii[epoch, first], radii[epoch, last]),
        ).map

    def step_at(index: int) -> CompetitionStep:
        epoch, row = divmod(index, len(rows))
        prototypes = after(maps[epoch], epoch, 0, row - 1)
        winner = int(prototypes.match(rows[[row]]).winners[0])
        gaps = np.linalg.norm(centres - centres[winner], axis=1)
        return CompetitionStep(
            epoch=epoch + 1,
            sample=row + 1,
            rate=float(rates[epoch, row]),
            inputs=frozen(rows[row]),
            weights=frozen(prototypes.weights),
            distances=frozen(np.linalg.norm(prototypes.weights - rows[row], axis=1)),
            winner=winner + 1,
            radius=float(radii[epoch, row]) if radius else 0.0,
            gaps=frozen(gaps),
            pulls=frozen(np.exp(-((gaps / radii[epoch, row]) ** 2) / 2) if radius else gaps == 0),
            new_weights=frozen(after(prototypes, epoch, row, row).weights),
        )

    maps = [start]
    for epoch in range(epochs):
        maps.append(after(maps[-1], epoch, 0, len(rows) - 1))
    matches = [prototypes.match(rows) for prototypes in maps[1:]]
    return Run(
        inputs=frozen(rows),
        start=(frozen(start.weights),),
        steps=Replay(epochs * len(rows), step_at),
        measures=("mean distance to the winner",),
        epochs=tuple(Epoch(n, n * len(rows), (found.quantization_error,)) for n, found in enumerate(matches, 1)),
        outcome=_how_mapped(matches[-1], epochs),
    )


def _how_mapped(matches: Matches, epochs: int) -> Outcome:
    if matches.lattice.units <= FEW_PROTOTYPES:
        return Outcome("ending.groups", {"epochs": epochs, "sizes": ", ".join(map(str, matches.hits))})
    distance, ordered = figure(matches.quantization_error, ".2g"), figure(1 - matches.topographic_error, ".0%")
    return Outcome("ending.map", {"epochs": epochs, "distance": distance, "ordered": ordered})


def recall_run(patterns: Floats, probe: Floats, *, rule: str) -> Run:
    """Store the patterns by a rule, and recall the probe unit by unit. Each flip is a step."""
    memory, state, curve = Memory.storing(patterns, rule=rule), probe, []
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
        curve.append(Epoch(sweep, len(steps), (len(steps) - earlier, float(memory.energy(state)))))
        if len(steps) == earlier:
            break
    found = np.flatnonzero((patterns == state).all(axis=1))
    outcome = Outcome("ending.spurious", {"sweep": sweep})
    if len(found):
        outcome = Outcome("ending.recalled", {"sweep": sweep, "pattern": int(found[0]) + 1})
    return Run(
        inputs=frozen(patterns),
        start=(frozen(memory.weights),),
        steps=tuple(steps),
        measures=("flips", "energy"),
        epochs=tuple(curve),
        outcome=outcome,
    )
