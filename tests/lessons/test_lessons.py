from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from noron.lessons import run_lesson

LAYERED = ["iris-perceptron", "tile-perceptron", "three-classes", "adaline", "iris-backprop", "xor", "shapes"]
# Each function of the net input, and its slope in terms of the output.
TRANSFERS = {
    "hardlim": (lambda n: 1.0 * (n >= 0), None),
    "hardlims": (lambda n: np.where(n > 0, 1, -1), None),
    "purelin": (lambda n: n, np.ones_like),
    "logsig": (lambda n: 1 / (1 + np.exp(-n)), lambda a: a * (1 - a)),
    "tansig": (np.tanh, lambda a: 1 - a * a),
}


@cache
def run_of(name):
    return run_lesson(name).run


def close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", LAYERED)
def test_every_step_is_the_textbooks_arithmetic(name):
    run = run_of(name)
    for step in run.steps[:60] + run.steps[-10:]:
        signals = np.array(run.inputs[step.sample - 1])
        for layer in step.layers:
            fed = np.array([step.bias, *signals])
            close(layer.inputs, signals)
            close(layer.nets, np.array(layer.weights) @ fed)
            close(layer.outputs, signals := TRANSFERS[layer.transfer][0](np.array(layer.nets)))
            close(layer.new_weights, layer.weights + step.rate * np.outer(layer.deltas, fed))
        close(step.errors, blame := run.targets[step.sample - 1] - signals)
        for layer in reversed(step.layers):
            if slope := TRANSFERS[layer.transfer][1]:
                close(layer.slopes, slope(np.array(layer.outputs)))
            close(layer.deltas, blame * layer.slopes if slope else np.sign(blame))
            blame = layer.deltas @ np.array(layer.weights)[:, 1:]
    for step, following in [*pairwise(run.steps[:130]), *pairwise(run.steps[-12:])]:
        assert step.new_weights == tuple(layer.weights for layer in following.layers)


@pytest.mark.parametrize("name", LAYERED)
def test_the_network_ends_with_every_sample_right(name):
    run = run_of(name)

    assert np.abs(np.subtract(run.answers, run.targets)).max() < (0.1 if name == "xor" else 0.5)
    assert "are separated" in run.ending or "reached the goal" in run.ending


@pytest.mark.parametrize(
    ("name", "weights", "corrections"),
    [("iris-perceptron", [-1.8, -0.3, -0.185, 4.65, -11.56], 2836), ("tile-perceptron", [0, 0.977, -0.425], 3)],
)
def test_the_perceptrons_end_at_the_worked_weights(name, weights, corrections):
    run = run_of(name)

    close(run.steps[-1].layers[0].new_weights, [weights])
    assert sum(epoch.figures[0] for epoch in run.epochs) == corrections


def test_the_first_step_of_back_propagation_is_the_worked_one():
    hidden, output = run_of("iris-backprop").steps[0].layers

    close(hidden.deltas + output.deltas, [-0.006664066989, 0.00326789638, -0.133294668365])
    close(output.new_weights, [[0.086670533163, 0.193268621469, -0.107591747504]])


def test_levenberg_marquardt_fits_the_curve_first_and_every_trainer_improves():
    run = run_of("curve-fit")
    ends = run.steps[:1], (*run.steps[:30], run.steps[-1])
    first, last = ({fit.trainer: fit for step in steps for fit in step.fits} for steps in ends)

    assert "best first: lm " in run.ending
    assert last["lm"].error <= 0.001
    for trainer in run.measures:
        assert last[trainer].error < first[trainer].error / 3
        close(last[trainer].error, np.sqrt(np.mean((last[trainer].outputs - np.sin(3 * np.ravel(run.inputs))) ** 2)))


def test_the_nearest_prototype_wins_and_moves_as_worked():
    steps = run_of("kohonen").steps

    assert [step.winner for step in steps[:6]] == [2, 2, 1, 1, 3, 3]
    assert all(step.winner == np.argmin(step.distances) + 1 for step in steps)
    close(steps[5].new_weights, [[0.912225, -0.2258], [0.12775, 0.912225], [-0.80215, -0.494025]])


def test_each_flip_lowers_the_energy_by_twice_its_net_input_until_the_letter_is_back():
    run = run_of("hopfield")

    assert run.steps[-1].new_state == run.inputs[0]
    for step in run.steps:
        close(step.net, np.dot(step.weights, step.state))
        close(step.energy - step.new_energy, 2 * abs(step.net))
