"""Small networks that learn how the classical forecast errs, in usual misses, across all the series at once."""

import math
from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats
from noron.kernels.layout import Update
from noron.models.recipes.base import Curve, Ensemble
from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.descent import Descent
from noron.networks.initialisers import initialise
from noron.networks.monitor import Monitor, Stops
from noron.networks.network import Network
from noron.networks.threads import map_threads
from noron.options import Progress

MEMBERS = 4
_HIDDEN = Layer(32), Layer(32)
_ROUNDS, _UPDATES = 4, 1000
_BRIEFLY, _AT_LENGTH = 8, 100  # The most epochs in a round.
_CLEARLY = 0.85  # Training at length must bring the held-out misses down to this share.
_RATE, _DECAY, _LARGEST_BATCH = 0.004, 0.1, 256
_NEAR = 0.2  # Usual misses, within which the loss is squared.
FARTHEST = 20.0  # Usual misses. After a flat stretch, any change at all is a great many.


@dataclass(frozen=True)
class Correction:
    """The networks, with the mean absolute error after each round, and the limit on a round's length."""

    ensemble: Ensemble
    curve: Curve
    most_epochs: int


def try_correction(
    features: Floats, wanted: Floats, held_out: tuple[Floats, Floats], seed: int, progress: Progress
) -> Correction:
    """A short history is soon learned by heart, unless it follows a sharp rule. So try both lengths of training."""
    brief = fit_correction(features, wanted, held_out, _BRIEFLY, seed, progress)
    if _schedule(len(wanted), _AT_LENGTH) == _schedule(len(wanted), _BRIEFLY):
        return brief
    long = fit_correction(features, wanted, held_out, _AT_LENGTH, seed, lambda share: progress(1.0))
    return long if long.curve.validation[-1] < _CLEARLY * brief.curve.validation[-1] else brief


def _schedule(rows: int, most_epochs: int) -> tuple[int, int]:
    """Return the size of a batch, and the epochs in a round."""
    batch = int(np.clip(math.sqrt(rows), 16, _LARGEST_BATCH))
    return batch, min(math.ceil(_UPDATES * batch / rows), most_epochs)


def fit_correction(
    features: Floats,
    wanted: Floats,
    held_out: tuple[Floats, Floats] | None,
    most_epochs: int,
    seed: int,
    progress: Progress,
) -> Correction:
    """Lower Huber's loss by reweighted least squares: in each round, a row weighs one over its miss in the last.

    A network begins by answering 0, so it leaves the classical forecast only as far as the rows lead it.
    """
    architecture, wanted = Architecture(features.shape[1], _HIDDEN, (Head(1),)), wanted.clip(-FARTHEST, FARTHEST)
    (batch, epochs), done = _schedule(len(wanted), most_epochs), np.zeros(MEMBERS)

    def train(member: int) -> tuple[Network, list[float], list[float]]:
        network, random = Network(architecture), np.random.default_rng([seed, member])
        initialise(network, random)
        *hidden, last = network.layers()
        network.set_matrices([*hidden, 0 * last])
        trainer = Descent(update=Update.ADAM, rate=_RATE, batch=batch, beta_2=0.95, decay=_DECAY, shared=False)
        misses, training, validation = np.abs(wanted), [], []
        for turn in range(_ROUNDS):
            weights, trainer.rate = 1 / np.maximum(misses, _NEAR), _RATE * (1 - turn / _ROUNDS) ** 1.5
            samples = network.samples(features, wanted[:, None], weights / weights.mean())
            monitor = Monitor(network, Stops(epochs=epochs), progress=lambda _: progress(float(done.mean())))
            trainer.run(monitor, samples, None, random)
            misses = np.abs(wanted - network.answer(samples)[0][:, 0])
            training.append(float(misses.mean()))
            if held_out:
                later = held_out[1].clip(-FARTHEST, FARTHEST) - network.predict(held_out[0])[:, 0]
                validation.append(float(np.abs(later).mean()))
            done[member] = (turn + 1) / _ROUNDS
        saved = Network(architecture, np.float64)  # As a network without embeddings is when it is loaded.
        saved.set_parameters(network.parameters())
        return saved, training, validation

    networks, training, validation = zip(*map_threads(train, range(MEMBERS)), strict=True)
    ends = [epochs * (turn + 1) for turn in range(_ROUNDS)]
    curve = Curve("network", ends, np.mean(training, axis=0).tolist(), np.mean(validation, axis=0).tolist(), ends[-1])
    return Correction(Ensemble.mean_of(list(networks)), curve, most_epochs)
