"""What a network is made of, by name and size. Nothing here holds weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from noron.arrays import Floats
from noron.errors import NoronError
from noron.kernels.layout import LANES, Loss, Transfer
from noron.messages import listed

Choice = TypeVar("Choice")

# The textbook's names (Hagan et al., Neural Network Design), then scikit-learn's.
TRANSFERS = {transfer.name.lower(): transfer for transfer in Transfer} | {
    "identity": Transfer.PURELIN,
    "logistic": Transfer.LOGSIG,
    "tanh": Transfer.TANSIG,
    "relu": Transfer.POSLIN,
}
LOSSES = {loss.name.lower(): loss for loss in Loss} | {"log_loss": Loss.CROSS_ENTROPY}
WITHOUT_SLOPE = Transfer.HARDLIM, Transfer.HARDLIMS, Transfer.COMPET
_OUTPUTS_FOR = {Loss.CROSS_ENTROPY: (Transfer.SOFTMAX, Transfer.LOGSIG), Loss.POISSON: (Transfer.EXP,)}


def choose(what: str, name: str, choices: Mapping[str, Choice]) -> Choice:
    """Look a name up, and list the valid ones if it is not there."""
    if name not in choices:
        raise NoronError(f"networks.no-such-{what}", name=name, names=", ".join(map(repr, choices)))
    return choices[name]


@dataclass(frozen=True)
class Layer:
    """A hidden layer. ``dropout`` is the share of its units silenced for each training sample."""

    units: int
    transfer: str = "poslin"
    dropout: float = 0.0

    def __post_init__(self) -> None:
        if self.units < 1:
            raise NoronError("networks.no-units", units=self.units)
        if not 0 <= self.dropout < 1:
            raise NoronError("networks.dropout", dropout=self.dropout)
        if choose("transfer", self.transfer, TRANSFERS) == Transfer.SOFTMAX:
            raise NoronError("networks.hidden-softmax")


@dataclass(frozen=True)
class Head:
    """A group of output units, with the loss that compares them with their targets."""

    units: int
    transfer: str = "purelin"
    loss: str = "squared_error"

    def __post_init__(self) -> None:
        if self.units < 1:
            raise NoronError("networks.no-outputs", units=self.units)
        transfer = choose("transfer", self.transfer, TRANSFERS)
        fitting = _OUTPUTS_FOR.get(choose("loss", self.loss, LOSSES), (transfer,))
        if transfer not in fitting:
            names = listed(option.name.lower() for option in fitting)
            raise NoronError("networks.loss-needs-output", loss=self.loss, names=names, transfer=self.transfer)


@dataclass(frozen=True)
class Embedding:
    """A learned table of ``knots`` rows, which turns one column's position in it into ``size`` inputs."""

    knots: int
    size: int

    def __post_init__(self) -> None:
        if self.knots < 1 or not 1 <= self.size <= LANES:
            raise NoronError("networks.embedding-size", most=LANES, knots=self.knots, size=self.size)


@dataclass(frozen=True)
class Architecture:
    """``inputs`` is their number, or an embedding for each."""

    inputs: int | tuple[Embedding, ...]
    hidden: tuple[Layer, ...]
    heads: tuple[Head, ...]

    def __post_init__(self) -> None:
        if self.columns < 1 or not self.heads:
            raise NoronError("networks.empty")

    @property
    def embeddings(self) -> tuple[Embedding, ...]:
        return self.inputs if isinstance(self.inputs, tuple) else ()

    @property
    def columns(self) -> int:
        """How many numbers a sample has."""
        return len(self.inputs) if isinstance(self.inputs, tuple) else self.inputs

    @cached_property
    def last_knots(self) -> Floats:
        """The greatest position in each embedding."""
        return np.array([embedding.knots - 1 for embedding in self.embeddings], np.float32)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The first layer's inputs, then every layer's units, as in "4-2-1"."""
        inputs = sum(embedding.size for embedding in self.embeddings) or self.columns
        return inputs, *(layer.units for layer in self.hidden), sum(head.units for head in self.heads)

    @property
    def weight_count(self) -> int:
        """Biases and embedding tables included."""
        layers = sum((inputs + 1) * units for inputs, units in pairwise(self.sizes))
        return layers + sum(embedding.knots * embedding.size for embedding in self.embeddings)
