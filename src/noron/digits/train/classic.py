"""Training the classic recogniser: online back-propagation of the squared error, with no momentum."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from noron.digits.recognise.classic import CODES, GRID, ClassicRecogniser, classic_network, grids
from noron.digits.recognise.features import Inks
from noron.errors import NoronError
from noron.messages import listed
from noron.networks.initialisers import initialise
from noron.networks.monitor import History, Monitor, Stops, rms_error
from noron.networks.trainers import make_trainer
from noron.options import COUNT, NOT_NEGATIVE, POSITIVE, Progress, whole_number

_MAX_EPOCHS = 10_000
_MAX_UPDATES = 3_000_000  # The usual limit in full for 300 samples; on MNIST's 60,000 it would take over an hour.
_MAX_HIDDEN = 10_000


@dataclass(frozen=True, kw_only=True)
class ClassicSettings:
    """How to train the classic recogniser. The defaults are the best of its three usual settings.

    Parameters
    ----------
    hidden : int, default 124
        Hidden units, up to 10,000.
    rate : float, default 0.12
        The learning rate.
    goal : float, default 0.0001
        Stop when the outputs' root-mean-square error on the training samples is at most this.
    least_change : float, default 0.0001
        Stop after an epoch that moves no weight by this much.
    epochs : int, optional
        The limit. Without it, 10,000, or as many as make three million updates if that is fewer.
    per_digit : bool, default False
        Train a weight set for each digit, on that digit alone. The set that comes nearest to its own code answers.

    Examples
    --------
    >>> drawings = [[(0, 0), (0, 9)]], [[(0, 0), (6, 0), (2, 9)]]
    >>> noron.train_digits((drawings, [1, 7]), classic=ClassicSettings(hidden=20, epochs=50)).recogniser.symbols
    ['1', '7']
    """

    hidden: int = 124
    rate: float = 0.12
    goal: float = 0.0001
    least_change: float = 0.0001
    epochs: int | None = None
    per_digit: bool = False

    def __post_init__(self) -> None:
        whole_number(1, _MAX_HIDDEN).check(hidden=self.hidden)
        POSITIVE.check(rate=self.rate)
        NOT_NEGATIVE.check(goal=self.goal, least_change=self.least_change)
        if self.epochs is not None:
            COUNT.check(epochs=self.epochs)

    def epoch_limit(self, samples: int) -> int:
        return self.epochs or min(_MAX_EPOCHS, math.ceil(_MAX_UPDATES / samples))


def fit_classic(
    inks: Inks,
    labels: Sequence[str],
    settings: ClassicSettings,
    *,
    seed: int = 0,
    progress: Progress = lambda share: None,
    curve: Callable[[float], None] = lambda error: None,
) -> tuple[ClassicRecogniser, list[History]]:
    """Return the recogniser, and the history of each of its weight sets.

    ``progress`` hears the share of the limit that is used, and ``curve`` each epoch's root-mean-square error.
    """
    symbols = sorted(set(labels))
    if others := [symbol for symbol in symbols if symbol not in CODES]:
        raise NoronError("digits.classic-digits-only", others=listed(others))
    inputs, codes = grids(inks).reshape(-1, GRID * GRID), np.array([CODES[label] for label in labels])
    answers = np.asarray(labels)
    groups = [answers == symbol for symbol in symbols] if settings.per_digit else [slice(None)]
    stops = Stops(epochs=settings.epoch_limit(len(labels)), goal=settings.goal, least_change=settings.least_change)

    def train(index: int) -> Monitor:
        # Every set starts from the same weights, or luck would swamp the tiny residuals that tell them apart.
        network, rng = classic_network(settings.hidden), np.random.default_rng(seed)
        initialise(network, rng, "uniform")
        samples = network.samples(inputs[groups[index]], codes[groups[index]])
        rows = np.arange(len(samples.targets))

        def distance() -> float:
            curve(error := rms_error(network, samples, rows))
            return error

        def report(epochs: float) -> None:
            progress((index + epochs / stops.epochs) / len(groups))

        monitor = Monitor(network, stops, distance=distance, progress=report)
        make_trainer("sgd", rate=settings.rate, batch=1, momentum=0).run(monitor, samples, rows, rng)
        return monitor

    runs = [train(index) for index in range(len(groups))]
    return ClassicRecogniser(symbols, [run.network for run in runs], settings.per_digit), [run.history for run in runs]
