"""Recording networks that learn from targets, a sample at a time."""

from bisect import bisect_left

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats
from noron.kernels.layout import Update
from noron.kernels.mlp.loops import predict_rows
from noron.lessons.endings import error_of, ran_away, stopping
from noron.lessons.layers import layered, layers_of, transfers_of
from noron.lessons.steps import Epoch, LayerStep, Outcome, Replay, Run, SampleStep, frozen
from noron.networks.adaline import set_bias_input
from noron.networks.buffers import weight_rows
from noron.networks.monitor import Stops
from noron.networks.network import Network
from noron.networks.perceptron import PerceptronRule, net_inputs
from noron.networks.sweeps import Sweeper


def perceptron_run(rule: PerceptronRule, start: ArrayLike, inputs: ArrayLike, targets: ArrayLike, epochs: int) -> Run:
    """Present the samples in order, until an epoch has no mistake. ``targets`` are 1 where a neuron should fire."""
    first, rows, wanted = np.array(start, float), np.array(inputs, float), np.array(targets, float)
    transfer, off = ("hardlim", 0) if rule.variant == "step" else ("hardlims", -1)

    def after(weights: Floats, part: slice, epochs: int = 1) -> Floats:
        if not epochs or not len(rows[part]):
            return weights
        return rule.train(weights, rows[part], wanted[part] > 0, epochs=epochs).weights

    def step_at(index: int) -> SampleStep:
        epoch, row = divmod(index, len(rows))
        weights = after(after(first, slice(None), epoch), slice(row))
        (nets,) = net_inputs(weights, rows[[row]])
        outputs = np.where(rule.fires(nets), 1, off)
        layer = LayerStep(
            transfer=transfer,
            inputs=frozen(rows[row]),
            weights=frozen(weights),
            nets=frozen(nets),
            outputs=frozen(outputs),
            slopes=None,
            deltas=frozen(np.sign(wanted[row] - outputs)),
            new_weights=frozen(after(weights, slice(row, row + 1))),
        )
        return SampleStep(
            epoch=epoch + 1,
            sample=row + 1,
            rate=rule.rate,
            bias=rule.bias,
            targets=frozen(wanted[row]),
            errors=frozen(wanted[row] - outputs),
            layers=(layer,),
        )

    whole = rule.train(first, rows, wanted > 0, epochs=epochs)
    totals = {"corrections": sum(whole.mistakes), "epoch": len(whole.mistakes)}
    return Run(
        inputs=frozen(rows),
        targets=frozen(wanted),
        transfers=(transfer,),
        start=(frozen(first),),
        steps=Replay(len(whole.mistakes) * len(rows), step_at),
        measures=("mistakes",),
        epochs=tuple(Epoch(epoch, epoch * len(rows), (count,)) for epoch, count in enumerate(whole.mistakes, 1)),
        answers=frozen(np.where(rule.fires(net_inputs(whole.weights, rows)), 1, off)),
        outcome=Outcome("ending.separated" if whole.separated else "ending.not_separated", totals),
    )


def descent_run(
    network: Network,
    inputs: ArrayLike,
    targets: ArrayLike,
    stops: Stops,
    *,
    rate: float,
    momentum: float = 0.0,
    bias: bool = True,
) -> Run:
    """Back-propagate after each sample, in order. With one linear layer, that is ADALINE's rule."""
    samples, start, transfers = network.samples(inputs, targets), layers_of(network), transfers_of(network)
    count, weights = len(samples.dense), len(network.weights)
    marks = [(network.weights.copy(), np.zeros_like(network.weights))]  # As each epoch began, with the last changes.

    def resumed(epoch: int, row: int) -> tuple[Sweeper, Floats]:
        """Return a fresh learner that is about to meet a row, and a view of its last changes."""
        twin, moments = Network(network.architecture, float), weight_rows(network.weights, 3)
        changes = moments[0, :weights]
        twin.weights[:], changes[:] = marks[epoch]
        sweeper = Sweeper(twin, samples, batch=1, moments=moments)
        sweeper.rule["update"], sweeper.rule["rate"], sweeper.rule["momentum"] = Update.MOMENTUM, rate, momentum
        set_bias_input(sweeper, bias)
        if row:
            sweeper.sweep(sweeper.rows[:row])
        return sweeper, changes

    def step_at(index: int) -> SampleStep:
        epoch, row = divmod(index, count)
        sweeper, changes = resumed(epoch, row)
        layers = _learn_from(row, sweeper, changes.copy() if momentum else None)
        return SampleStep(
            epoch=epoch + 1,
            sample=row + 1,
            rate=rate,
            momentum=momentum,
            bias=bias,
            targets=frozen(samples.targets[row]),
            errors=frozen(samples.targets[row] - layers[-1].outputs),
            layers=layers,
        )

    (sweeper, changes), errors, last_steps = resumed(0, 0), list[float](), 0
    while len(errors) < stops.epochs and not (errors and errors[-1] <= (stops.goal or 0)):
        sweeper.sweep(sweeper.rows)
        if ran_away(sweeper.network.weights):
            last_steps = bisect_left(range(count), True, key=lambda row: ran_away(resumed(-1, row)[0].network.weights))
            break
        errors.append(error_of(sweeper.network, samples))
        marks.append((sweeper.network.weights.copy(), changes.copy()))
    length = len(errors) * count + last_steps
    return Run(
        inputs=frozen(inputs),
        targets=frozen(targets),
        transfers=transfers,
        start=start,
        steps=Replay(length, step_at),
        measures=("RMS error",),
        epochs=tuple(Epoch(epoch, epoch * count, (error,)) for epoch, error in enumerate(errors, 1)),
        answers=frozen(layered(transfers, step_at(length - 1).new_weights).predict(inputs)),
        outcome=stopping(errors, stops, diverged_in=len(errors) + 1 if last_steps else None),
    )


def _learn_from(row: int, sweeper: Sweeper, last_changes: Floats | None) -> tuple[LayerStep, ...]:
    """Learn from one sample, and read what happened out of the engine's working memory."""
    network, (work,), order = sweeper.network, sweeper.workspaces, np.array([row], np.int64)
    before = network.matrices(network.weights.copy())
    # A forward pass alone leaves the slopes.
    predict_rows(sweeper.net, network.samples(sweeper.samples.dense), order, work, np.empty((1, network.outputs)))
    slopes = work.deltas[0].copy()
    sweeper.sweep(order)
    signals, layers = work.signals[0], []
    places = sweeper.net.layers[["source", "inputs", "column", "units"]].tolist()
    for depth, (source, inputs, column, count) in enumerate(places):
        fed, units = signals[source : source + 1 + inputs], slice(column, column + count)
        layer = LayerStep(
            transfer=transfers_of(network)[depth],
            inputs=frozen(fed[1:]),
            weights=frozen(before[depth].T),
            nets=frozen(fed @ before[depth]),
            outputs=frozen(signals[units]),
            slopes=frozen(slopes[units]),
            deltas=frozen(-work.deltas[0, units]),  # The engine's deltas point uphill.
            last_changes=None if last_changes is None else frozen(network.matrices(last_changes)[depth].T),
            new_weights=frozen(network.matrices()[depth].T),
        )
        layers.append(layer)
    return tuple(layers)
