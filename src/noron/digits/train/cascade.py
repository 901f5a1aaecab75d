"""Training the cascade's two networks, from nothing or by fine-tuning another recogniser.

Training goes in rounds. Each draws samples, augments them afresh, and runs one epoch of Adam on each network.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from noron.arrays import Floats, Integers
from noron.digits.recognise.cascade import Recogniser, architecture
from noron.digits.recognise.features import (
    FRAMINGS,
    Framing,
    Inks,
    extract_features,
    image_moments,
    normalise,
    pack,
    select,
)
from noron.digits.recognise.judgement import knows_symbols
from noron.digits.train import synthesis
from noron.digits.train.augmentation import distort
from noron.errors import NoronError
from noron.kernels.layout import Update
from noron.networks.descent import Descent
from noron.networks.initialisers import initialise
from noron.networks.monitor import Monitor, Stops
from noron.networks.network import Network
from noron.networks.threads import check_abandoned, map_threads
from noron.options import Progress

LossCallback = Callable[[float], None]  # Is told the error after each step.
RoundData = tuple[Floats, Floats]  # Features and targets.

NO_SYMBOL = -1  # The class of a negative sample, such as a scribble.

# Rounds.
_AUGMENT_BLOCK = 64  # Samples distorted at a time.
_SAMPLES_PER_ROUND, _MIN_ROUNDS, _MAX_ROUNDS = 100, 20, 300
_MIN_SYMBOL_ROUNDS = 30  # The shipped model must first unlearn that signs are no symbol.
_SEVERITY_DROP = 0.4  # How much gentler the augmentation is by the last round.

# Optimiser.
_BATCH_SIZE, _WEIGHT_DECAY = 192, 0.05
_WARM_UP = 0.04  # The share of training over which the rate rises.
_DROPOUT = 0.1

# From nothing.
_QUICK_LAYERS, _CAREFUL_LAYERS = [128], [256, 128]
_FRESH_RATE = 2e-3
_FRESH_ROUND = 2048  # Samples.
_FRESH_NEGATIVES = 500
_FRESH_NEGATIVE_SHARE = 0.1
_FLAT_VARIANCE = 0.1  # Down, over that across.

# Fine-tuning, with synthetic samples rehearsed so that the old symbols are not forgotten.
_SAME_SYMBOLS_RATE, _NEW_SYMBOLS_RATE = 1.5e-4, 6e-4
_NEW_OUTPUT_PENALTY = 2  # Taken off a new symbol's bias.
_OWN_PER_ROUND, _REHEARSED_PER_ROUND = 512, 1536
_REHEARSED_DIGITS = 3000
_REHEARSED_NEGATIVES = 300
_REHEARSED_LETTERS = 600
_DIGIT_SHARE, _NEGATIVE_SHARE = 0.8, 0.2


@dataclass(frozen=True)
class SamplePool:
    """Inks with blank borders, their symbols' positions or NO_SYMBOL, and their share of what the networks see."""

    inks: Inks
    classes: Integers | int
    share: float


class AugmentedSampler:
    """Draws rounds of augmented samples from several pools, each in proportion to its share."""

    def __init__(
        self, pools: Sequence[SamplePool], symbols: int, framings: Sequence[Framing] = FRAMINGS, *, dotted: bool = False
    ) -> None:
        self.framings, self._dotted = framings, dotted
        pools = [pool for pool in pools if len(pool.inks)]
        self._packed = pack([ink for pool in pools for ink in pool.inks])
        self._classes = np.concatenate([np.broadcast_to(pool.classes, len(pool.inks)) for pool in pools])
        shares = np.concatenate([np.full(len(pool.inks), pool.share / len(pool.inks)) for pool in pools])
        self._probabilities, self._targets = shares / shares.sum(), np.eye(symbols + 1, dtype=np.float32)

    def draw_round(self, size: int, rng: np.random.Generator, done: float) -> RoundData:
        """Draw and distort some samples: more gently as training nears its end, to settle on real handwriting."""
        rows, features = rng.choice(len(self._classes), size, p=self._probabilities), []
        for start in range(0, size, _AUGMENT_BLOCK):
            check_abandoned()
            block = select(self._packed, rows[start : start + _AUGMENT_BLOCK])
            distorted = distort(block, rng, severity=1 - _SEVERITY_DROP * done**2, dotted=self._dotted)
            features.append(extract_features(distorted, self.framings))
        return np.concatenate(features), self._targets[self._classes[rows]]


def untrained(symbols: list[str], quick: Sequence[int], careful: Sequence[int], rng: np.random.Generator) -> Recogniser:
    """A recogniser with random weights, and hidden layers of the given sizes."""
    networks = (
        Network(architecture(1, quick, len(symbols))),
        Network(architecture(len(FRAMINGS), careful, len(symbols), dropout=_DROPOUT)),
    )
    for network in networks:
        initialise(network, rng)
        first = network.matrices()[0]
        first[1:] -= first[1:].mean(axis=0)  # Features are all positive, which would switch half of the units off.
    return Recogniser(symbols, *networks)


def train_rounds(
    recogniser: Recogniser,
    next_round: Callable[[float], RoundData],
    *,
    rounds: int,
    rate: float,
    rng: np.random.Generator,
    progress: Progress | None = None,
    curve: LossCallback = lambda error: None,
) -> None:
    """Train both networks in place. The rate rises briefly, then falls along a cosine to zero.

    ``curve`` hears the careful network's cross-entropy in each round.
    """
    networks = recogniser.careful, recogniser.quick
    trainers = [
        Descent(update=Update.ADAM, rate=rate, batch=_BATCH_SIZE, decay=_WEIGHT_DECAY, shared=False) for _ in networks
    ]
    rngs, upcoming = rng.spawn(len(networks)), [next_round(0)]

    # Inputs about zero are learned from faster. The first biases make up for the shift, and are put back afterwards.
    mean = upcoming[0][0].mean(axis=0)

    def shift_biases(by: Floats) -> None:
        for first in (network.matrices()[0] for network in networks):
            first[0] += by[: len(first) - 1] @ first[1:]

    def prepare(done: float) -> None:
        upcoming.append(next_round(done))

    def run_epoch(index: int, features: Floats, targets: Floats) -> float:
        network, columns = networks[index], networks[index].architecture.columns
        samples = network.samples(features[:, :columns] - mean[:columns], targets)
        monitor = Monitor(network, Stops(epochs=1))
        trainers[index].run(monitor, samples, None, rngs[index])
        return monitor.history.training[0]

    shift_biases(mean)
    for number in range(rounds):
        done, data = (number + 0.5) / rounds, upcoming.pop()
        for trainer in trainers:
            trainer.rate = rate * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        jobs: list[Callable[[], Any]] = [partial(run_epoch, index, *data) for index in range(len(networks))]
        if number + 1 < rounds:
            jobs.insert(1, partial(prepare, done))
        curve(map_threads(lambda job: job(), jobs)[0])
        if progress:
            progress((number + 1) / rounds)
    shift_biases(-mean)


def fit_cascade(
    inks: Inks,
    labels: Sequence[object] | Integers,
    *,
    start: Recogniser | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    curve: LossCallback = lambda error: None,
) -> Recogniser:
    """Return a recogniser of the labelled inks: a new one, or a copy of ``start`` that has learned them as well."""
    names, rng = [str(label) for label in labels], np.random.default_rng(seed)
    known = start.symbols if start else []
    symbols = known + sorted(set(names) - set(known))
    if len(names) != len(inks) or not names:
        raise NoronError("digits.sample-count", samples=len(inks), labels=len(names))
    if len(symbols) < 2:
        raise NoronError("digits.one-symbol", label=symbols[0])
    samples, positions = _standardised(inks), {symbol: position for position, symbol in enumerate(symbols)}
    own = SamplePool(samples, np.array([positions[name] for name in names]), 1.0)
    signs = knows_symbols(symbols)
    rounds = int(np.clip(len(names) / _SAMPLES_PER_ROUND, _MIN_SYMBOL_ROUNDS if signs else _MIN_ROUNDS, _MAX_ROUNDS))
    next_round: Callable[[float], RoundData]
    if start is None:
        recogniser, rate = replace(untrained(symbols, _QUICK_LAYERS, _CAREFUL_LAYERS, rng), signs=signs), _FRESH_RATE
        moments = image_moments(pack(samples))
        tall = samples[moments.yy > _FLAT_VARIANCE * moments.xx]  # Two flat symbols side by side look like one.
        negatives = synthesis.scribbles(_FRESH_NEGATIVES, rng)
        negatives += synthesis.pairs(tall, _FRESH_NEGATIVES if len(tall) else 0, rng)
        pools = [own, SamplePool(negatives, NO_SYMBOL, _FRESH_NEGATIVE_SHARE)]
        sampler = AugmentedSampler(pools, len(symbols), recogniser.framings, dotted=signs)
        next_round = partial(sampler.draw_round, _FRESH_ROUND, rng)
    else:
        recogniser = Recogniser(
            symbols, _widened(start.quick, len(symbols)), _widened(start.careful, len(symbols)), signs
        )
        rate = _SAME_SYMBOLS_RATE if symbols == known else _NEW_SYMBOLS_RATE
        sampler = AugmentedSampler([own], len(symbols), recogniser.framings, dotted=signs)
        next_round = _rehearsing(start, sampler, len(symbols), rng)
    train_rounds(recogniser, next_round, rounds=rounds, rate=rate, rng=rng, progress=progress, curve=curve)
    return recogniser


def _standardised(inks: Inks) -> Floats:
    """Bring inks to one size with blank borders, keeping their proportions."""
    packed = pack(inks)
    moments = image_moments(packed)
    if len(blank := np.flatnonzero(moments.mass == 0)):
        raise NoronError("digits.blank-sample", number=blank[0] + 1)
    return np.pad(normalise(packed, moments, Framing(aspect=1, upright=False)), ((0, 0), (1, 1), (1, 1)))


def _widened(network: Network, symbols: int) -> Network:
    """A copy with outputs for more symbols, which start as copies of "no symbol", though less likely."""
    *hidden, output = network.matrices()
    known = network.outputs - 1
    wider = output[:, [*range(known), *[known] * (symbols + 1 - known)]]
    wider[0, known:symbols] -= _NEW_OUTPUT_PENALTY
    copy = Network(replace(network.architecture, heads=(replace(network.architecture.heads[0], units=symbols + 1),)))
    copy.set_matrices([*hidden, wider])
    return copy


def _rehearsing(
    teacher: Recogniser, new: AugmentedSampler, symbols: int, rng: np.random.Generator
) -> Callable[[float], RoundData]:
    """Mix the new samples with synthetic ones, on which the teacher's answers are distilled (Li and Hoiem, 2016)."""
    digits = synthesis.digits(_REHEARSED_DIGITS, rng)[0]
    negatives = synthesis.scribbles(_REHEARSED_NEGATIVES, rng) + synthesis.pairs(digits, _REHEARSED_NEGATIVES, rng)
    known = len(teacher.symbols)
    if symbols == known:  # New symbols may well be letters.
        negatives += synthesis.letters(_REHEARSED_LETTERS, rng)
    synthetic = [SamplePool(digits, NO_SYMBOL, _DIGIT_SHARE), SamplePool(negatives, NO_SYMBOL, _NEGATIVE_SHARE)]
    old = AugmentedSampler(synthetic, symbols, new.framings)

    def next_round(done: float) -> RoundData:
        features, targets = new.draw_round(_OWN_PER_ROUND, rng, done)
        rehearsed, answers = old.draw_round(_REHEARSED_PER_ROUND, rng, done)
        answers[:, [*range(known), NO_SYMBOL]] = teacher.careful.predict(rehearsed)
        return np.vstack([features, rehearsed]), np.vstack([targets, answers])

    return next_round
