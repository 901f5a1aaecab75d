"""ADALINE: one linear layer, moved after every sample by the least-mean-squares rule (Widrow and Hoff, 1960)."""

from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats
from noron.errors import DivergenceError, NoronError
from noron.kernels.layout import Update
from noron.networks.architecture import Architecture, Head
from noron.networks.monitor import History, Monitor, Stops
from noron.networks.network import Network
from noron.networks.rng import Rng
from noron.networks.sweeps import Sweeper

_SETTLING = 4.0, 4.0, 4.0, 4.0  # What an automatic rate is divided by, each time that patience runs out.


def set_bias_input(sweeper: Sweeper, bias: bool) -> None:
    """A bias weighs a constant input of 1. At 0, it neither counts nor learns."""
    for work in sweeper.workspaces:
        work.signals[:, sweeper.net.layers["source"]] = bias


@dataclass(frozen=True, kw_only=True)
class LeastMeanSquares:
    """How a layer learns. Its weights are a matrix with a row per neuron, the bias first.

    Without a ``rate``, it starts at the largest that overshoots no sample, and falls as the error levels off.
    """

    rate: float | None = None
    bias: bool = True

    def train(
        self, start: Floats, inputs: Floats, targets: Floats, stops: Stops, rng: Rng | None = None
    ) -> tuple[Floats, History]:
        """Return the weights, and a history of each epoch's mean of ``error**2 / 2`` as the samples were met."""
        network = Network(Architecture(inputs.shape[1], (), (Head(len(start)),)), np.float64)
        network.set_matrices([start.T])
        samples, monitor = network.samples(inputs, targets), Monitor(network, stops)
        safe = self.safe_rate(inputs)
        ceiling = 2 * max(network.answer(samples)[1], len(start) / 2)
        divisors = [] if self.rate else list(_SETTLING)

        with Sweeper(network, samples, batch=1) as sweeper:
            rule, order, going = sweeper.rule, sweeper.rows, True
            rule["update"], rule["rate"] = Update.MOMENTUM, self.rate or safe
            set_bias_input(sweeper, self.bias)

            def settle() -> bool:
                if not divisors:
                    return False
                rule["rate"] /= divisors.pop()
                return True

            while going:
                error = sweeper.sweep(order if rng is None else rng.permutation(order), monitor.tick).error
                # Patience would take a growing error for the end of learning, long before it overflowed.
                if rule["rate"] > 2 * safe and not error <= ceiling:
                    raise DivergenceError(
                        "stopping.rate-too-high", epoch=monitor.epochs + 1, rate=self.rate, safe=2 * safe
                    )
                going = monitor.record(error, on_plateau=settle)
        return network.matrices()[0].T.copy(), monitor.history

    def train_standardised(
        self, start: Floats, inputs: Floats, targets: Floats, stops: Stops, rng: Rng | None = None
    ) -> tuple[Floats, History]:
        """Train on columns of equal spread, where one rate suits every weight. The weights are for the raw columns."""
        sizes = np.maximum(inputs.max(axis=0), -inputs.min(axis=0))
        sizes[sizes == 0] = 1
        columns = inputs / sizes  # First, so that squares neither overflow nor vanish and a constant is exactly 1.
        centres = columns.mean(axis=0) * self.bias
        columns -= centres
        spreads = np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(columns))
        spreads[spreads == 0] = 1
        columns /= spreads
        centres, spreads = centres * sizes, spreads * sizes

        standard = np.column_stack([start[:, 0] + start[:, 1:] @ centres, start[:, 1:] * spreads])
        weights, history = self.train(standard, columns, targets, stops, rng)
        weights[:, 1:] /= spreads
        weights[:, 0] -= weights[:, 1:] @ centres
        return weights, history

    def safe_rate(self, inputs: Floats) -> float:
        """``1 / |x|**2`` for the longest sample. Below twice this, no step can raise its own sample's error."""
        with np.errstate(over="ignore"):
            longest = float(np.einsum("ij,ij->i", inputs, inputs).max()) + self.bias
        if not np.isfinite(longest):
            raise NoronError("networks.too-large-to-square")
        return 1 / (longest or 1)
