"""The lessons, in the order to take them."""

from collections.abc import Callable

import numpy as np

from noron.errors import NoronError, suggest
from noron.lessons.steps import Lesson
from noron.lessons.supervised import descent_run, layered, perceptron_run, race_run
from noron.lessons.unsupervised import competition_run, recall_run
from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.monitor import Stops
from noron.networks.network import Network
from noron.networks.perceptron import PerceptronRule
from noron.networks.starts import start

# Five of Fisher's (1936) flowers: the sepal's length and width, then the petal's, in centimetres.
_IRISES = [[4.7, 3.2, 1.3, 0.2], [6.1, 2.8, 4.7, 1.2], [5.6, 3.0, 4.1, 1.3], [5.8, 2.7, 5.1, 1.9], [6.5, 3.2, 5.1, 2.0]]
_VERSICOLOR = np.array([[0], [1], [1], [0], [0]])


def _iris_perceptron() -> Lesson:
    rule = PerceptronRule(variant="sign", rate=0.05, pocket=False)
    return Lesson(
        story="Five of Fisher's irises, each with the length and width of its sepal and petal. The target is +1 for "
        "Iris versicolor and -1 for the others. The neuron answers +1 if its net input is above 0. After a mistake, "
        "it adds the sample, times the rate and the target, to its weights. A plane can part these five, but only "
        "just, so it takes a long time.",
        run=perceptron_run(rule, [[1, 0, 0, 0, 1]], _IRISES, 2 * _VERSICOLOR - 1, epochs=2000),
        opening=5,
    )


def _tile_perceptron() -> Lesson:
    good = [[0.958, 0.003], [1.043, 0.001], [1.907, 0.003], [0.78, 0.002], [0.579, 0.001]]
    bad = [[0.003, 0.105], [0.001, 1.748], [0.014, 1.839], [0.007, 1.021], [0.004, 0.214]]
    rule = PerceptronRule(rate=0.5, pocket=False)
    return Lesson(
        story="Ten roof tiles, after Jantzen, are each described by an intensity at 475 Hz and at 557 Hz. The target "
        "is 1 for a good tile and 0 for a bad one. The neuron answers 1 if its net input is 0 or more, and each "
        "mistake turns its boundary. The intensities span three powers of ten, so they are drawn on log axes.",
        run=perceptron_run(rule, [[0.5, 0.5, 0.5]], good + bad, [[1]] * 5 + [[0]] * 5, epochs=100),
        opening=11,
        axes=("475 Hz", "557 Hz"),
        log_axes=True,
    )


def _three_classes() -> Lesson:
    points = [[0, 3], [3, -1], [-3, -1], [1, 2], [2, -2], [-2, -2], [-1, 2], [2, 1], [-2, 0]]
    return Lesson(
        story="Nine synthetic points belong to three classes. Each class has a neuron, which should fire for it and "
        "for no other. The neurons share the inputs but learn apart. A new point goes to the one with the largest "
        "net input.",
        run=perceptron_run(PerceptronRule(pocket=False), np.zeros((3, 3)), points, np.tile(np.eye(3), (3, 1)), 100),
        opening=3,
        axes=("x", "y"),
    )


def _adaline() -> Lesson:
    network, stops = layered(["purelin"], [np.zeros((1, 4))]), Stops(epochs=200, goal=0.0001)
    return Lesson(
        story="An orange (target -1) and an apple (+1) are described by shape, texture and weight, after Hagan and "
        "others. One linear neuron, with no bias, learns from the size of its error even when its sign is right. "
        "Only the texture differs, and in the end only the texture has a weight.",
        run=descent_run(network, [[1, -1, -1], [1, 1, -1]], [[-1], [1]], stops, rate=0.4, bias=False),
        opening=3,
    )


def _iris_backprop() -> Lesson:
    network = layered(["logsig"] * 2, [[[0, 0.1, -0.1, -0.1, 0], [0, -0.1, 0.2, 0.1, -0.1]], [[0.1, 0.2, -0.1]]])
    return Lesson(
        story="The same five irises meet two hidden neurons and one output, all logsig. The target is 1 for Iris "
        "versicolor, and an output of 0.5 or more means yes. The output's delta is its error times its slope. A "
        "hidden neuron's is its slope times the deltas it feeds, weighed by the weights from before this step.",
        run=descent_run(network, _IRISES, _VERSICOLOR, Stops(epochs=5000, goal=0.25), rate=0.1),
        opening=2,
    )


def _xor() -> Lesson:
    network = _started(2, Layer(3, "tansig"), Head(1, "logsig"))
    corners, stops = [[0, 0], [0, 1], [1, 0], [1, 1]], Stops(epochs=5000, goal=0.05)
    return Lesson(
        story="The target is 1 when exactly one input is 1. No straight line parts those two corners from the other "
        "two, so no perceptron can learn it. Hidden neurons draw a line each, and the output combines them. Two "
        "would be enough, but can get stuck; here there are three.",
        run=descent_run(network, corners, [[0], [1], [1], [0]], stops, rate=1.0),
        opening=2,
        axes=("first input", "second input"),
    )


def _curve_fit() -> Lesson:
    network, x = _started(1, Layer(10, "tansig"), Head(1)), np.linspace(-1, 1, 41)[:, None]
    trainers = {"sgd": {"rate": 0.05}, "adam": {"rate": 0.05}}
    trainers |= {name: {} for name in ("variable_rate", "rprop", "scg", "lbfgs", "lm")}
    return Lesson(
        story="Ten tansig neurons and a linear output fit sin 3x at 41 points. Every trainer starts from the same "
        "weights, sees all the points for each step, and stops at a root-mean-square error of 0.001. The first four "
        "follow the slope of the error. The last three also use its curvature, so an epoch of theirs costs more.",
        run=race_run(network, x, np.sin(3 * x), Stops(epochs=300, goal=0.001), trainers),
        opening=1,
    )


def _kohonen() -> Lesson:
    points = [[0.1961, 0.9806], [-0.1961, 0.9806], [0.9806, 0.1961], [0.9806, -0.1961]]
    points += [[-0.5812, -0.8137], [-0.8137, -0.5812]]
    return Lesson(
        story="Three prototypes compete for six points, after Hagan and others. There are no targets: the nearest "
        "prototype wins, and moves half way to the point. Each ends up standing for a group.",
        run=competition_run([[0.7071, -0.7071], [0.7071, 0.7071], [-1.0, 0.0]], points, rate=0.5, epochs=4),
        opening=6,
        axes=("x", "y"),
    )


def _hopfield() -> Lesson:
    pictures = ["##### ..#.. ..#.. ..#.. ..#..", "#.... #.... #.... #.... #####", "#...# .#.#. ..#.. .#.#. #...#"]
    letters = np.array([[1.0 if cell == "#" else -1.0 for cell in picture if cell != " "] for picture in pictures])
    probe = letters[0].copy()
    probe[[1, 9, 12, 15, 23]] *= -1
    return Lesson(
        story="Three letters are stored in 25 units, +1 for ink and -1 for paper. By Hebb's rule, two units excite "
        "each other if they agree in most of the letters. The probe is the first letter with five cells wrong. One "
        "at a time, each unit takes the sign of its net input, and every flip lowers the energy.",
        run=recall_run(letters, probe),
        opening=5,
        width=5,
    )


def _started(inputs: int, hidden: Layer, output: Head) -> Network:
    network = Network(Architecture(inputs, (hidden,), (output,)), np.float64)
    start(network, np.random.RandomState(0), "nguyen_widrow")  # Unlike a Generator's, its draws will never change.
    return network


_CATALOGUE: dict[str, tuple[str, Callable[[], Lesson]]] = {
    "iris-perceptron": ("A perceptron learns one species of iris", _iris_perceptron),
    "tile-perceptron": ("A perceptron sorts good roof tiles from bad", _tile_perceptron),
    "three-classes": ("One layer of perceptrons tells three classes apart", _three_classes),
    "adaline": ("ADALINE tells an apple from an orange", _adaline),
    "iris-backprop": ("Back-propagation through a 4-2-1 network", _iris_backprop),
    "xor": ("A hidden layer learns XOR", _xor),
    "curve-fit": ("Seven trainers fit the same curve", _curve_fit),
    "kohonen": ("Kohonen's prototypes find groups by themselves", _kohonen),
    "hopfield": ("A Hopfield network mends a damaged letter", _hopfield),
}
LESSONS = {name: title for name, (title, _) in _CATALOGUE.items()}


def run_lesson(name: str) -> Lesson:
    """Compute one of the ``LESSONS``, which maps their names to their titles."""
    if name not in _CATALOGUE:
        raise NoronError(f"There is no lesson {name!r}. {suggest(name, LESSONS)}")
    return _CATALOGUE[name][1]()
