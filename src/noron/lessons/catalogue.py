"""The lessons, in the order to take them. Their titles and stories are in the messages' ``lessons.po``."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats
from noron.errors import NoronError
from noron.lessons.batches import batch_run, race_run
from noron.lessons.choices import RACERS, TRAINERS, TRANSFERS, settle, trainer_options
from noron.lessons.layers import layered
from noron.lessons.settings import Settings
from noron.lessons.shapes import CLOUDS, CURVES, PICTURES, TWO_CLASSES
from noron.lessons.steps import Lesson, Run
from noron.lessons.supervised import descent_run, perceptron_run
from noron.lessons.unsupervised import competition_run, recall_run
from noron.messages import Message, suggest
from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.hopfield import RULES
from noron.networks.initialisers import initialise
from noron.networks.kohonen import Lattice, Map
from noron.networks.monitor import Stops
from noron.networks.network import Network
from noron.networks.perceptron import PerceptronRule
from noron.networks.trainers import SOLVERS

# Five of Fisher's (1936) flowers: the sepal's length and width, then the petal's, in centimetres.
_IRISES = [[4.7, 3.2, 1.3, 0.2], [6.1, 2.8, 4.7, 1.2], [5.6, 3.0, 4.1, 1.3], [5.8, 2.7, 5.1, 1.9], [6.5, 3.2, 5.1, 2.0]]
_VERSICOLOR = np.array([[0], [1], [1], [0], [0]])
_TILES = (
    *((0.958, 0.003, 1), (1.043, 0.001, 1), (1.907, 0.003, 1), (0.78, 0.002, 1), (0.579, 0.001, 1)),
    *((0.003, 0.105, 0), (0.001, 1.748, 0), (0.014, 1.839, 0), (0.007, 1.021, 0), (0.004, 0.214, 0)),
)
_NINE = (0, 3, 0), (3, -1, 1), (-3, -1, 2), (1, 2, 0), (2, -2, 1), (-2, -2, 2), (-1, 2, 0), (2, 1, 1), (-2, 0, 2)
_CORNERS = (0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)
_SIX = (0.1961, 0.9806), (-0.1961, 0.9806), (0.9806, 0.1961), (0.9806, -0.1961), (-0.5812, -0.8137), (-0.8137, -0.5812)

_BACKPROP = Settings(hidden=(3,), transfer="tansig", trainer="online", rate=1.0, momentum=0.0, seed=0)
_BACKPROP_CHOICES = {"transfer": TRANSFERS, "trainer": ("online", *TRAINERS)}
_BATCH_EPOCHS, _LEAST_SQUARES_EPOCHS = 1000, 200

Recorder = Callable[..., Run]
_CATALOGUE: dict[str, tuple[Lesson, Recorder]] = {}


def _lesson(name: str, settings: Settings, **presentation: Any) -> Callable[[Recorder], Recorder]:
    """Enter a lesson with its usual settings. Its recorder is called with those that are finally in force."""

    def enter(record: Recorder) -> Recorder:
        _CATALOGUE[name] = Lesson(story=Message(f"lessons.story.{name}"), settings=settings, **presentation), record
        return record

    return enter


@_lesson("iris-perceptron", Settings(rate=0.05), opening=5)
def _iris_perceptron(rate: float) -> Run:
    rule = PerceptronRule(variant="sign", rate=rate, pocket=False)
    return perceptron_run(rule, [[1, 0, 0, 0, 1]], _IRISES, 2 * _VERSICOLOR - 1, epochs=2000)


@_lesson(
    "tile-perceptron",
    Settings(points=_TILES, rate=0.5),
    opening=11,
    axes=("475 Hz", "557 Hz"),
    log_axes=True,
    window=(0.0005, 5),
    classes=("0", "1"),
)
def _tile_perceptron(points: Floats, rate: float) -> Run:
    rule = PerceptronRule(rate=rate, pocket=False)
    return perceptron_run(rule, [[0.5, 0.5, 0.5]], points[:, :2], points[:, 2:], epochs=100)


@_lesson(
    "three-classes",
    Settings(points=_NINE, rate=1.0),
    opening=3,
    axes=("x", "y"),
    window=(-4, 4),
    classes=("o1", "o2", "o3"),
)
def _three_classes(points: Floats, rate: float) -> Run:
    rule, targets = PerceptronRule(rate=rate, pocket=False), points[:, 2:] == np.arange(3)
    return perceptron_run(rule, np.zeros((3, 3)), points[:, :2], targets, epochs=100)


@_lesson("adaline", Settings(rate=0.4, momentum=0.0), opening=3)
def _adaline(rate: float, momentum: float) -> Run:
    network, stops = layered(["purelin"], [np.zeros((1, 4))]), Stops(epochs=200, goal=0.0001)
    return descent_run(network, [[1, -1, -1], [1, 1, -1]], [[-1], [1]], stops, rate=rate, momentum=momentum, bias=False)


@_lesson(
    "iris-backprop", replace(_BACKPROP, hidden=(2,), transfer="logsig", rate=0.1), choices=_BACKPROP_CHOICES, opening=2
)
def _iris_backprop(hidden: tuple[int, ...], transfer: str, seed: int, **training: Any) -> Run:
    network = _started(4, hidden, transfer, "logsig", seed, "uniform")
    if (hidden, seed) == ((2,), 0):
        worked = [[0, 0.1, -0.1, -0.1, 0], [0, -0.1, 0.2, 0.1, -0.1]], [[0.1, 0.2, -0.1]]
        network = layered([transfer, "logsig"], worked)
    return _trained(network, _IRISES, _VERSICOLOR, Stops(epochs=5000, goal=0.25), **training)


@_lesson(
    "xor",
    replace(_BACKPROP, points=_CORNERS),
    choices=_BACKPROP_CHOICES,
    opening=2,
    axes=("x1", "x2"),
    window=(-0.25, 1.25),
    classes=("0", "1"),
)
def _xor(points: Floats, hidden: tuple[int, ...], transfer: str, seed: int, **training: Any) -> Run:
    network = _started(2, hidden, transfer, "logsig", seed)
    return _trained(network, points[:, :2], points[:, 2:], Stops(epochs=2000, goal=0.05), **training)


@_lesson(
    "shapes",
    replace(_BACKPROP, shape="circle", hidden=(4,), rate=0.03),
    choices={"shape": tuple(TWO_CLASSES)} | _BACKPROP_CHOICES,
    opening=1,
    axes=("x", "y"),
    window=(-1.1, 1.1),
    classes=("-1", "+1"),
)
def _shapes(points: Floats, hidden: tuple[int, ...], transfer: str, seed: int, **training: Any) -> Run:
    network = _started(2, hidden, transfer, "tansig", seed)
    return _trained(network, points[:, :2], 2 * points[:, 2:] - 1, Stops(epochs=1000, goal=0.05), **training)


@_lesson(
    "curve-fit",
    Settings(shape="wave", hidden=(10,), transfer="tansig", trainer="all", rate=0.05, momentum=0.9, seed=0),
    choices={"shape": tuple(CURVES), "transfer": TRANSFERS, "trainer": ("all", *TRAINERS)},
    opening=1,
    window=(-1.25, 1.25),
)
def _curve_fit(points: Floats, hidden: tuple[int, ...], transfer: str, seed: int, trainer: str, **options: Any) -> Run:
    trainers = {name: trainer_options(name, options) for name in (RACERS if trainer == "all" else [trainer])}
    network = _started(1, hidden, transfer, "purelin", seed)
    return race_run(network, points[:, :1], points[:, 1:], Stops(epochs=300, goal=0.001), trainers)


@_lesson("kohonen", Settings(points=_SIX, rate=0.5), most_rate=1, opening=6, axes=("x", "y"), window=(-1.25, 1.25))
def _kohonen(points: Floats, rate: float) -> Run:
    prototypes = Map(Lattice(1, 3), np.array([[0.7071, -0.7071], [0.7071, 0.7071], [-1.0, 0.0]]))
    return competition_run(prototypes, points, epochs=4, rate=(rate, rate))


@_lesson(
    "kohonen-map",
    Settings(shape="square", grid=(8, 8), radius=3.0, rate=0.3, seed=0),
    choices={"shape": tuple(CLOUDS)},
    most_rate=1,
    opening=2,
    axes=("x", "y"),
    window=(-1.1, 1.1),
)
def _kohonen_map(points: Floats, grid: tuple[int, int], radius: float, rate: float, seed: int) -> Run:
    tangle = Map(Lattice(*grid), np.random.RandomState(seed).uniform(-0.3, 0.3, (math.prod(grid), 2)))
    radii = (radius, min(radius, 0.5)) if radius >= 0.01 else None  # Any less reaches no neighbour.
    return competition_run(tangle, points, epochs=20, rate=(rate, rate / 10), radius=radii)


@_lesson(
    "hopfield",
    Settings(shape="letters", trainer="hebb"),
    choices={"shape": tuple(PICTURES), "trainer": tuple(RULES)},
    opening=5,
)
def _hopfield(patterns: tuple[str, ...], probe: str, trainer: str) -> Run:
    states = np.array([[2.0 * int(cell) - 1 for cell in picture] for picture in (*patterns, probe)])
    return recall_run(states[:-1], states[-1], rule=trainer)


def _started(
    inputs: int, hidden: tuple[int, ...], transfer: str, output: str, seed: int, scheme: str = "nguyen_widrow"
) -> Network:
    layers = tuple(Layer(units, transfer) for units in hidden)
    network = Network(Architecture(inputs, layers, (Head(1, output),)), np.float64)
    initialise(network, np.random.RandomState(seed), scheme)  # Unlike a Generator's, its draws will never change.
    return network


def _trained(
    network: Network, inputs: ArrayLike, targets: ArrayLike, stops: Stops, trainer: str, **options: Any
) -> Run:
    if trainer == "online":
        return descent_run(network, inputs, targets, stops, **options)
    epochs = _LEAST_SQUARES_EPOCHS if SOLVERS[trainer].least_squares else _BATCH_EPOCHS
    return batch_run(network, inputs, targets, replace(stops, epochs=epochs), trainer, options)


LESSONS = {name: Message(f"lessons.title.{name}") for name in _CATALOGUE}


def run_lesson(name: str, changes: Settings | None = None) -> Lesson:
    """Compute one of the ``LESSONS``, which maps their names to their titles. The same changes give the same run."""
    if name not in _CATALOGUE:
        raise NoronError("lessons.absent", name=name[:40], advice=suggest(name, LESSONS))
    usual, record = _CATALOGUE[name]
    settings = settle(usual, changes or Settings())
    lesson = replace(usual, settings=settings, width=math.isqrt(len(settings.probe)) if settings.probe else None)
    if settings.points == ():
        return lesson
    arguments = replace(settings, shape=None).given()
    if settings.points:
        arguments["points"] = np.array(settings.points, float)
    return replace(lesson, run=record(**arguments))
