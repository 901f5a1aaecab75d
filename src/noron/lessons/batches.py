"""Recording trainers that see all the samples before each step."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats
from noron.errors import DivergenceError
from noron.kernels.layout import Samples
from noron.lessons.endings import error_of, ran_away, stopping
from noron.lessons.layers import layered, layers_of, transfers_of
from noron.lessons.steps import BatchStep, Epoch, FitStep, Outcome, Replay, Run, TrainerFit, frozen
from noron.messages import figure, joined
from noron.networks.monitor import Monitor, Stops
from noron.networks.network import Network
from noron.networks.sweeps import Sweeper
from noron.networks.trainers import make_trainer

Options = Mapping[str, Any]


@dataclass(frozen=True)
class _Lane:
    """One trainer's way: the weights at the start and after each epoch, and the error after each epoch."""

    trainer: str
    weights: list[Floats]
    errors: list[float]
    diverged: bool


def _follow(start: Network, samples: Samples, stops: Stops, trainer: str, options: Options) -> _Lane:
    network, weights, errors = Network(start.architecture, float), [start.weights], list[float]()
    network.restore(start.weights)

    def distance() -> float:
        weights.append(network.weights.copy())
        errors.append(error_of(network, samples))
        if ran_away(network.weights):
            raise DivergenceError
        return errors[-1]

    try:
        make_trainer(trainer, **options).run(Monitor(network, stops, distance=distance), samples, None, None)
    except DivergenceError:
        return _Lane(trainer, weights, errors, diverged=True)
    return _Lane(trainer, weights, errors, diverged=False)


def batch_run(
    network: Network, inputs: ArrayLike, targets: ArrayLike, stops: Stops, name: str, options: Options
) -> Run:
    """Follow one trainer, with its options. ``stops`` must have a goal."""
    samples, transfers = network.samples(inputs, targets), transfers_of(network)
    lane = _follow(network, samples, stops, name, options)

    def step_at(index: int) -> BatchStep:
        weights = layers_of(network, lane.weights[index])
        with Sweeper(layered(transfers, weights), samples) as sweeper:
            sweeper.sweep(sweeper.rows)
        return BatchStep(
            epoch=index + 1,
            trainer=name,
            samples=len(sweeper.rows),
            weights=weights,
            downhill=layers_of(network, -sweeper.gradient),
            new_weights=layers_of(network, lane.weights[index + 1]),
            new_error=lane.errors[index],
        )

    return Run(
        inputs=frozen(inputs),
        targets=frozen(targets),
        transfers=transfers,
        start=layers_of(network),
        steps=Replay(len(lane.errors), step_at),
        measures=("RMS error",),
        epochs=tuple(Epoch(epoch, epoch, (error,)) for epoch, error in enumerate(lane.errors, 1)),
        answers=frozen(layered(transfers, layers_of(network, lane.weights[-1])).predict(inputs)),
        outcome=stopping(lane.errors, stops, diverged_in=len(lane.errors) if lane.diverged else None),
    )


def race_run(network: Network, inputs: Floats, targets: Floats, stops: Stops, trainers: Mapping[str, Options]) -> Run:
    """Give each trainer, with its options, the same start and the same samples. ``stops`` must have a goal."""
    samples, transfers = network.samples(inputs, targets), transfers_of(network)
    lanes = [_follow(network, samples, stops, *entry) for entry in trainers.items()]

    def fit(lane: _Lane, index: int) -> TrainerFit:
        weights = layers_of(network, lane.weights[1:][index])
        outputs = frozen(np.ravel(layered(transfers, weights).predict(inputs)))
        return TrainerFit(trainer=lane.trainer, weights=weights, outputs=outputs, error=lane.errors[index])

    def step_at(index: int) -> FitStep:
        return FitStep(epoch=index + 1, fits=tuple(fit(lane, index) for lane in lanes if index < len(lane.errors)))

    by_epoch = list(zip_longest(*(lane.errors for lane in lanes)))
    ranking = sorted(lanes, key=lambda lane: (max(lane.errors[-1], stops.goal or 0), len(lane.errors)))
    lines = ([lane.trainer, figure(lane.errors[-1], ".2g"), f"({len(lane.errors)})"] for lane in ranking)
    results: dict[str, str] = {"results": joined("; ", (joined(" ", line) for line in lines))}
    if lost := ", ".join(lane.trainer for lane in lanes if lane.diverged):
        results["lost"] = lost
    return Run(
        inputs=frozen(inputs),
        targets=frozen(targets),
        transfers=transfers,
        start=layers_of(network),
        steps=Replay(len(by_epoch), step_at),
        measures=tuple(trainers),
        epochs=tuple(Epoch(epoch, epoch, errors) for epoch, errors in enumerate(by_epoch, 1)),
        answers=frozen(np.reshape(fit(ranking[0], -1).outputs, targets.shape)),
        outcome=Outcome("ending.race_diverged" if lost else "ending.race", results),
    )
