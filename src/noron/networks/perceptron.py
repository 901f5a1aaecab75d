"""A single layer of threshold neurons, trained by the perceptron rule."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Flags, Floats
from noron.errors import DivergenceError, NoronError
from noron.kernels.classical.perceptron import SEEDS, TRAINING, Versions, count_wrong, present_rows, weigh_rows
from noron.messages import Message, counted, sentences
from noron.networks.network import SLICE_WORK
from noron.networks.rng import Rng
from noron.networks.samples import read_only
from noron.networks.threads import check_abandoned

# The textbooks' two rules make the same correction, and differ only in whether a net input of exactly 0 fires.
THRESHOLDS = {"step": 0.0, "sign": math.ulp(0.0)}
_EPOCHS_PER_SLICE = 4096


@dataclass(frozen=True)
class Outcome:
    """``mistakes`` counts the samples that moved the weights in each epoch; ``wrong``, those that ``weights`` miss."""

    weights: Floats
    mistakes: list[int]
    wrong: int
    reason: Message

    @property
    def separated(self) -> bool:
        return self.mistakes[-1] == 0


@dataclass(frozen=True, kw_only=True)
class PerceptronRule:
    """How a layer learns. Its weights are a matrix with a row per neuron, the bias first.

    Attributes
    ----------
    variant
        A "step" neuron fires when its net input is 0 or more, a "sign" neuron when it is above 0.
    rate, power
        The k-th sample presented moves the weights at ``rate / k**power``.
    compete
        Whether each neuron stands for a class, so that the answer is the one with the largest net input.
    pocket
        If the samples are not separated, end with the best weights met, not the last.
    """

    variant: str = "step"
    rate: float = 1.0
    power: float = 0.0
    bias: bool = True
    compete: bool = False
    pocket: bool = True

    def fires(self, nets: Floats) -> Flags:
        return nets >= THRESHOLDS[self.variant]

    def train(
        self,
        start: ArrayLike,
        inputs: ArrayLike,
        targets: ArrayLike,
        *,
        epochs: int,
        rng: Rng | None = None,
        seen: int = 0,
    ) -> Outcome:
        """Learn until an epoch passes without a mistake. ``targets`` says which neurons should fire for each sample.

        With ``rng`` the samples are shuffled for each epoch. ``seen`` samples count as presented already.
        """
        layer = Versions(*(np.array(start, np.float64, order="C") for _ in Versions._fields))
        rows, wanted = _fitting(layer.current, inputs), read_only(targets, np.bool_)
        if not len(rows) or wanted.shape != (len(rows), len(layer.current)):
            raise NoronError(
                "networks.perceptron-targets", rows=len(rows), units=len(layer.current), shape=wanted.shape
            )
        states = np.zeros(1, TRAINING)
        state = states[0]
        state["rate"], state["power"], state["bias_input"] = self.rate, self.power, self.bias
        state["threshold"], state["compete"], state["pocket"] = THRESHOLDS[self.variant], self.compete, self.pocket
        state["step"], state["pocket_wrong"] = seen, len(rows) + 1
        if rng is not None:
            state["shuffle"], state["seed"] = True, int(rng.uniform(0, SEEDS))

        order, curve = np.arange(len(rows), dtype=np.int64), np.zeros(_EPOCHS_PER_SLICE, np.int64)
        mistakes: list[int] = []
        while len(mistakes) < epochs and mistakes[-1:] != [0]:
            check_abandoned()
            room = curve[: epochs - len(mistakes)]
            finished = present_rows(layer, rows, wanted, order, states, _rows_per_slice(layer.current), room)
            mistakes += curve[:finished].tolist()
            if state["overflowed"] or not np.isfinite(layer.current).all():
                raise DivergenceError("stopping.overflow")

        taken = counted(len(mistakes), "epoch")
        if mistakes[-1] == 0:
            return Outcome(layer.current, mistakes, 0, Message("stopping.separated", epochs=taken))
        counts = [count_wrong(layer, rows[block], wanted[block], states) for block in _slices(layer.current, rows)]
        current_wrong, candidate_wrong = map(sum, zip(*counts, strict=True))
        finalists = [(current_wrong, layer.current)]
        if self.pocket:
            finalists += [(candidate_wrong, layer.candidate), (int(state["pocket_wrong"]), layer.pocket)]
        wrong, weights = min(finalists, key=lambda finalist: finalist[0])
        reason = sentences(
            Message("stopping.inseparable" if wrong else "stopping.no-clean-epoch", epochs=taken),
            Message("stopping.pocket-wrong" if self.pocket else "stopping.last-wrong", wrong=wrong, count=len(rows)),
        )
        return Outcome(weights, mistakes, wrong, reason)


def net_inputs(weights: ArrayLike, inputs: ArrayLike) -> Floats:
    """Return each neuron's bias plus its weighted inputs, a row per sample."""
    layer = np.array(weights, np.float64, order="C")
    rows = _fitting(layer, inputs)
    nets = np.empty((len(rows), len(layer)))
    for block in _slices(layer, rows):
        weigh_rows(layer, rows[block], nets[block])
    return nets


def _fitting(weights: Floats, inputs: ArrayLike) -> Floats:
    rows: Floats = read_only(inputs, np.float32 if np.asarray(inputs).dtype == np.float32 else np.float64)
    if rows.ndim != 2 or not len(weights) or weights.shape[1:] != (1 + rows.shape[1],):
        raise NoronError("networks.perceptron-weights", weights=weights.shape, inputs=rows.shape)
    return rows


def _rows_per_slice(weights: Floats) -> int:
    return max(1, SLICE_WORK // (20 * weights.size + 200 * len(weights) + 500))


def _slices(weights: Floats, rows: Floats) -> Iterator[slice]:
    size = _rows_per_slice(weights)
    return (slice(start, start + size) for start in range(0, len(rows), size))
