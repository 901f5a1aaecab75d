"""Trainers that step after every batch: gradient descent with momentum, and Adam."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.kernels.layout import RULE, Samples, Update
from noron.networks.buffers import weight_rows
from noron.networks.monitor import Monitor
from noron.networks.rng import Rng, shuffler
from noron.networks.sweeps import Sweeper

_SMALLEST_ADAPTIVE_RATE = 1e-6
_KERNEL_SETTINGS = [name for name in RULE.names or () if name not in ("batch", "step", "steps", "rate")]


@dataclass(kw_only=True)
class Descent:
    """The settings of a trainer, and the state that lets a later run carry on where the last one ended.

    Attributes
    ----------
    batch
        Samples to each update: 1 is online, None is the whole set.
    momentum
        For Adam, the memory of its mean gradient (beta 1).
    momentum_form
        Classically ``change = momentum * change - rate * gradient``; Hagan's form has ``(1 - momentum) * rate``.
    layer_rates
        A rate for each layer in place of ``rate``; or "auto", to divide ``rate`` by the root of each layer's inputs.
    penalty
        ``penalty / 2`` times the squared weights is added to each batch's summed error, as in scikit-learn.
    decay
        Each update takes ``decay`` times the rate off every layer's weights, apart from the gradient.
    embedding_rate, sparsity
        Embeddings learn at ``embedding_rate`` times the rate, and each update moves their weights ``sparsity`` times
        that towards zero. Under Adam, a weight then grows only if its mean gradient exceeds that share of its noise.
    averaging
        If above zero, the result is a running mean of the weights, which each update moves by this share (Polyak).
    muon_rate
        If above zero, the hidden layers' weights follow Muon instead, with no ``penalty``. The root mean square of
        their steps is this many times the rate.
    shared
        Whether a batch may be cut up for several threads. If not, even the rounding is the same on any number of cores.
    even_batches
        Whether sample weights are taken against the mean of all, and not, as in scikit-learn, of their own batch.
        In a small batch, that would let the light samples count for more whenever no heavy one is among them.
    schedule
        "cosine" warms up and then falls to zero at the epoch limit. "invscaling" divides the rate by the samples seen
        to the ``power``. "adaptive" divides it by 5 whenever patience runs out.
    error_scale
        Multiplies the error where it is reported and watched, but not the gradient.
    """

    update: Update
    rate: float
    batch: int | None = None
    momentum: float = 0.9
    momentum_form: Literal["classical", "hagan"] = "classical"
    nesterov: bool = False
    layer_rates: Sequence[float] | Literal["auto"] | None = None
    beta_2: float = 0.999
    epsilon: float = 1e-8
    penalty: float = 0.0
    decay: float = 0.0
    schedule: Literal["constant", "cosine", "invscaling", "adaptive"] = "constant"
    power: float = 0.5
    warm_up: float = 0.1
    embedding_rate: float = 1.0
    sparsity: float = 0.0
    averaging: float = 0.0
    muon_rate: float = 0.0
    shared: bool = True
    even_batches: bool = False
    error_scale: float = 1.0

    seen: int = 0
    _steps: int = field(default=0, init=False)
    _slowing: float = field(default=1.0, init=False)
    _moments: Floats | None = field(default=None, init=False, repr=False)

    def run(self, monitor: Monitor, samples: Samples, rows: ArrayLike | None, rng: Rng | None) -> None:
        """Train until the monitor says stop. With ``rng`` the samples are shuffled for each epoch."""
        network = monitor.network
        moments = weight_rows(network.weights, 3)  # Fresh, since unpickled ones may be read-only or unaligned.
        average = moments[2, : len(network.weights)]
        average[:] = network.weights
        if self._moments is not None:
            if self._moments.shape != moments.shape:
                raise NoronError("networks.trainer-reused")
            moments[:] = self._moments
        self._moments = moments
        with Sweeper(
            network,
            samples,
            rows,
            batch=self.batch,
            moments=moments,
            shared=self.shared,
            even_batches=self.even_batches,
            muon=self.muon_rate > 0,
        ) as sweeper:
            rule, order, going = sweeper.rule, sweeper.rows, True
            for name in _KERNEL_SETTINGS:
                rule[name] = getattr(self, name)
            rule["step"] = self._steps
            sweeper.net.layers["rate"] = self._layer_factors(network.architecture.sizes[:-1])
            rule["steps"] = self._steps + monitor.stops.epochs * sweeper.batches if self.schedule == "cosine" else 0
            shuffle = None if rng is None else shuffler(rng)
            while going:
                epochs = 1 + monitor.skip(sweeper.epochs_at_once - 1)
                rule["rate"] = self.rate / self._slowing
                losses = sweeper.sweep(_orders(order, epochs, shuffle), monitor.tick)
                self._steps, self.seen = self._steps + epochs * sweeper.batches, self.seen + epochs * len(order)
                if self.schedule == "invscaling":
                    self._slowing = (self.seen + 1) ** self.power
                loss = losses.error * self.error_scale + losses.penalty
                if monitor.passes_over(loss, average if self.averaging else network.weights):
                    continue
                if self.averaging:
                    latest = network.weights.copy()
                    network.restore(average)
                going = monitor.record(loss, on_plateau=self._slow_down)
                if going and self.averaging:
                    network.restore(latest)

    def _layer_factors(self, inputs: tuple[int, ...]) -> Floats:
        """What each layer's rate is, as a multiple of ``rate``."""
        factors = np.full(len(inputs), 1 - self.momentum if self.momentum_form == "hagan" else 1.0)
        if self.layer_rates is None:
            return factors
        if isinstance(self.layer_rates, str):
            return factors / np.sqrt(inputs)  # type: ignore[no-any-return]
        if len(self.layer_rates) != len(inputs):
            raise NoronError("networks.layer-rates", layers=len(inputs), rates=len(self.layer_rates))
        return factors * np.divide(self.layer_rates, self.rate)  # type: ignore[no-any-return]

    def _slow_down(self) -> bool:
        if self.schedule != "adaptive" or self.rate / self._slowing <= _SMALLEST_ADAPTIVE_RATE:
            return False
        self._slowing *= 5
        return True


def _orders(order: Integers, epochs: int, shuffle: Callable[[Integers], None] | None) -> Integers:
    """Shuffle ``order`` in place for each epoch. Several epochs get a row each."""
    if epochs > 1:
        return np.array([_orders(order, 1, shuffle).copy() for _ in range(epochs)])
    if shuffle:
        shuffle(order)
    return order
