"""Recording networks that learn from targets."""

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noron.kernels.layout import Floats, Integers, Update
from noron.kernels.loops import predict_rows
from noron.lessons.steps import Epoch, Fit, FitStep, LayerStep, Run, SampleStep, frozen
from noron.networks.adaline import set_bias_input
from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.monitor import Monitor, Stops, rms_error
from noron.networks.network import Network
from noron.networks.perceptron import PerceptronRule, net_inputs
from noron.networks.sweeps import Sweeper
from noron.networks.trainers import make_trainer


def layered(transfers: Sequence[str], weights: Sequence[ArrayLike]) -> Network:
    """Return a network of the given layers, each with a row of weights per neuron, the bias first."""
    matrices = [np.transpose(matrix) for matrix in weights]
    hidden = tuple(Layer(matrix.shape[1], name) for matrix, name in zip(matrices[:-1], transfers, strict=False))
    network = Network(Architecture(len(matrices[0]) - 1, hidden, (Head(matrices[-1].shape[1], transfers[-1]),)), float)
    network.set_matrices(matrices)
    return network


def classes_after(step: SampleStep, points: Floats) -> Integers:
    """Return which output neuron each point excites most, or for a single neuron whether it fires."""
    transfers = [layer.transfer for layer in step.layers[:-1]]
    nets = layered([*transfers, "purelin"], [layer.new_weights for layer in step.layers]).predict(points)
    return nets.argmax(axis=1) if nets.shape[1] > 1 else (nets[:, 0] > 0).astype(np.int64)


def perceptron_run(rule: PerceptronRule, start: ArrayLike, inputs: ArrayLike, targets: ArrayLike, epochs: int) -> Run:
    """Present the samples in order, until an epoch has no mistake. ``targets`` are 1 where a neuron should fire."""
    weights, rows, wanted = np.array(start, float), np.array(inputs, float), np.array(targets, float)
    transfer, off = ("hardlim", 0) if rule.variant == "step" else ("hardlims", -1)
    steps, curve = [], []
    for epoch in range(1, epochs + 1):
        mistakes = 0
        for sample, (row, target) in enumerate(zip(rows, wanted, strict=True), 1):
            (nets,) = net_inputs(weights, [row])
            outputs, outcome = np.where(rule.fires(nets), 1, off), rule.train(weights, [row], [target > 0], epochs=1)
            layer = LayerStep(
                transfer=transfer,
                inputs=frozen(row),
                weights=frozen(weights),
                nets=frozen(nets),
                outputs=frozen(outputs),
                slopes=None,
                deltas=frozen(np.sign(target - outputs)),
                new_weights=frozen(outcome.weights),
            )
            steps.append(_step(epoch, sample, rule.rate, rule.bias, target, (layer,)))
            weights, mistakes = outcome.weights, mistakes + outcome.mistakes[0]
        curve.append(Epoch(epoch, (mistakes,)))
        if not mistakes:
            break
    corrections = sum(any(step.errors) for step in steps)
    return Run(
        inputs=frozen(rows),
        targets=frozen(wanted),
        steps=tuple(steps),
        measures=("mistakes",),
        epochs=tuple(curve),
        answers=frozen(np.where(rule.fires(net_inputs(weights, rows)), 1, off)),
        ending=f"After {corrections:,} corrections, epoch {epoch:,} "
        + (
            "still had mistakes: the classes are not separated."
            if mistakes
            else "had no mistake: the classes are separated."
        ),
    )


def descent_run(
    network: Network, inputs: ArrayLike, targets: ArrayLike, stops: Stops, *, rate: float, bias: bool = True
) -> Run:
    """Back-propagate after each sample, in order. With one linear layer, that is ADALINE's rule."""
    samples, steps = network.samples(inputs, targets), []
    rms: list[float] = []
    with Sweeper(network, samples, batch=1) as sweeper:
        sweeper.rule["update"], sweeper.rule["rate"] = Update.MOMENTUM, rate
        set_bias_input(sweeper, bias)
        monitor, going = Monitor(network, stops, distance=lambda: rms[-1]), True
        learn = _recorder(sweeper)
        while going:
            epoch = monitor.epochs + 1
            steps += [
                _step(epoch, row + 1, rate, bias, samples.targets[row], learn(row)) for row in range(len(sweeper.rows))
            ]
            rms.append(rms_error(network, samples, sweeper.rows))
            going = monitor.record(rms[-1])
    return Run(
        inputs=frozen(inputs),
        targets=frozen(targets),
        steps=tuple(steps),
        measures=("RMS error",),
        epochs=tuple(Epoch(epoch, (error,)) for epoch, error in enumerate(rms, 1)),
        answers=frozen(network.predict(inputs)),
        ending=monitor.history.reason,
    )


def race_run(
    network: Network, inputs: Floats, targets: Floats, stops: Stops, trainers: Mapping[str, Mapping[str, Any]]
) -> Run:
    """Give each trainer, with its options, the same start and the same samples. ``stops`` must have a goal."""
    start, samples, rows = network.weights.copy(), network.samples(inputs, targets), np.arange(len(inputs))

    def follow(trainer: str) -> list[Fit]:
        def distance() -> float:
            outputs = frozen(network.answer(samples)[0].ravel())
            fits.append(Fit(trainer=trainer, outputs=outputs, error=rms_error(network, samples, rows)))
            return fits[-1].error

        fits: list[Fit] = []
        network.restore(start)
        make_trainer(trainer, **trainers[trainer]).run(Monitor(network, stops, distance=distance), samples, None, None)
        return fits

    lanes = [follow(trainer) for trainer in trainers]
    by_epoch = list(enumerate(zip_longest(*lanes), 1))
    ranking = sorted(lanes, key=lambda fits: (max(fits[-1].error, stops.goal or 0), len(fits)))
    results = ", ".join(f"{fits[-1].trainer} {fits[-1].error:.2g} after {len(fits)}" for fits in ranking)
    return Run(
        inputs=frozen(inputs),
        targets=frozen(targets),
        steps=tuple(FitStep(epoch=epoch, fits=tuple(filter(None, fits))) for epoch, fits in by_epoch),
        measures=tuple(trainers),
        epochs=tuple(Epoch(epoch, tuple(fit.error if fit else None for fit in fits)) for epoch, fits in by_epoch),
        answers=frozen(np.reshape(ranking[0][-1].outputs, targets.shape)),
        ending=f"The last errors and the epochs they took, best first: {results}.",
    )


def _recorder(sweeper: Sweeper) -> Callable[[int], tuple[LayerStep, ...]]:
    """Return a function that learns from one sample, and reads what happened out of the engine's working memory."""
    network, (work,) = sweeper.network, sweeper.workspaces
    questions, answer = network.samples(sweeper.samples.dense), np.empty((1, network.architecture.sizes[-1]))
    transfers = [layer.transfer for layer in network.architecture.hidden] + [network.architecture.heads[0].transfer]
    places = sweeper.net.layers[["source", "inputs", "column", "units"]].tolist()

    def learn(row: int) -> tuple[LayerStep, ...]:
        order, before = np.array([row], np.int64), network.matrices(network.weights.copy())
        predict_rows(sweeper.net, questions, order, work, answer)  # A forward pass alone leaves the slopes.
        slopes = work.deltas[0].copy()
        sweeper.sweep(order)
        signals, layers = work.signals[0], []
        for transfer, place, old, new in zip(transfers, places, before, network.matrices(), strict=True):
            source, inputs, column, count = place
            fed, units = signals[source : source + 1 + inputs], slice(column, column + count)
            layer = LayerStep(
                transfer=transfer,
                inputs=frozen(fed[1:]),
                weights=frozen(old.T),
                nets=frozen(fed @ old),
                outputs=frozen(signals[units]),
                slopes=frozen(slopes[units]),
                deltas=frozen(-work.deltas[0, units]),  # The engine's deltas point uphill.
                new_weights=frozen(new.T),
            )
            layers.append(layer)
        return tuple(layers)

    return learn


def _step(
    epoch: int, sample: int, rate: float, bias: bool, targets: Floats, layers: tuple[LayerStep, ...]
) -> SampleStep:
    errors = frozen(targets - layers[-1].outputs)
    return SampleStep(
        epoch=epoch, sample=sample, rate=rate, bias=bias, targets=frozen(targets), errors=errors, layers=layers
    )
