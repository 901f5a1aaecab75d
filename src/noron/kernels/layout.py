"""How a network, its data and its working memory are handed to the kernels.

Every layer is padded to a multiple of ``LANES`` units, so no loop has a ragged end. Padding has zero weights and
gets zero gradients. A layer's weights are a matrix with a column per unit and a row per input, the bias first.

While a chunk of samples passes through, each sample has a row of ``signals``, with the layers side by side::

    | 1 inputs | 1 first layer | ... | 1 output layer | targets |

Each constant 1 is the input that a bias weighs. ``deltas`` has the same columns, and holds in turn each unit's net
input, the slope of its transfer function there, and the error's derivative by that net input.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noron.arrays import Floats, Integers

LANES = 8
CACHE_LINE = 64  # In bytes.
BLOCK = 64  # The bits of an integer, each of which marks whether a number is zero.

Records = NDArray[np.void]
Record = Any  # One element of Records; compiled code reads its fields as attributes.


def padded(count: int) -> int:
    return count + -count % LANES


class Transfer(IntEnum):
    PURELIN = 0
    POSLIN = 1
    SILU = 2
    LOGSIG = 3
    TANSIG = 4
    BIPOLAR = 5
    SATLIN = 6
    SATLINS = 7
    GAUSSIAN = 8
    EXP = 9
    SOFTMAX = 10
    HARDLIM = 11
    HARDLIMS = 12
    COMPET = 13


class Loss(IntEnum):
    SQUARED_ERROR = 0
    CROSS_ENTROPY = 1
    POISSON = 2


class Update(IntEnum):
    NONE = 0  # Only find the gradient.
    MOMENTUM = 1
    ADAM = 2


class Product(IntEnum):
    SET = 0  # result = a @ b
    ADD = 1  # result += a @ b
    BACK = 2  # result *= a @ b.T


def _record(integers: str, floats: str = "") -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in integers.split()] + [(name, np.float64) for name in floats.split()])


# start: where its weights begin. source: the column of its constant 1. column: that of its first unit.
LAYER = _record("inputs units width start source column transfer", "rate dropout")
# A group of outputs with its own transfer function and loss. first: its first column in the caller's arrays.
HEAD = _record("units width column first transfer loss")
# A table column's embedding: `knots` rows of `Net.tables` from row `first`, feeding `size` inputs from `column` on.
# It is made from `terms` rows of weights at `start`, which are the table itself if it is `plain`.
EMBEDDING = _record("knots first terms start plain column size", "step spike")
# `step` counts the updates made so far. With `steps` above 0 the rate warms up and then falls along a cosine.
RULE = _record(
    "update batch nesterov step steps",
    "rate momentum beta_2 epsilon penalty decay warm_up embedding_rate sparsity averaging muon_rate",
)


class Net(NamedTuple):
    weights: Floats
    layers: Records
    heads: Records
    embeddings: Records
    bases: Floats  # Beside each row of the tables: its place on the line, and the share of samples from there up.
    tables: Floats  # With a spare row at the end, so that every knot has a next.


class Samples(NamedTuple):
    """The inputs are either ``dense`` or, when ``starts`` is not empty, compressed sparse rows."""

    dense: Floats
    starts: Integers
    indices: Integers
    values: Floats
    targets: Floats  # A column for each output; or for each head, where one of several units has its class's number.
    weights: Floats  # Empty when all samples count the same.


class Workspace(NamedTuple):
    """One thread's own memory."""

    signals: Floats
    deltas: Floats
    room: Floats  # In which to lay out a product's right-hand side.
    marks: Integers  # Where its left-hand side is not zero.
    knots: Floats  # The gradient of the embeddings' tables. It is left at zero.
    noise: Floats  # One row of uniform draws, from which dropout reads at random places.


class OptimiserState(NamedTuple):
    """What training keeps between calls."""

    gradients: Floats  # A row for each share of a batch, in the shape of the weights.
    moments: Floats  # Three such rows, of running means: the gradient, its square and the weights.
    rules: Records  # One RULE.
    grams: Floats  # For Muon: a row for each share, with room for two squares of the widest layer.
    sums: NDArray[np.float64]  # A row for each share: the error and the penalty met so far, times the samples.


class Epoch(NamedTuple):
    order: Integers  # Short epochs may follow one another here, each of so many rows.
    rows: int
    masses: NDArray[np.float64]  # The summed sample weights of each batch, if there are weights.
