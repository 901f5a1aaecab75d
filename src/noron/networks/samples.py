"""Checking arrays once, and putting them in the one form that the kernels are compiled for."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from noron.arrays import Integers
from noron.errors import NoronError
from noron.kernels.layout import Samples
from noron.networks.architecture import Architecture

Inputs = Any  # A matrix with a row per sample: an array, or any of SciPy's sparse ones.


def read_only(array: ArrayLike, dtype: DTypeLike) -> Any:
    """Numba compiles afresh for each layout and write flag. Any array can be made read-only without a copy."""
    view = np.ascontiguousarray(array, dtype).view()
    view.setflags(write=False)
    return view


_NO_INTEGERS = read_only([], np.int64)
_NO_VECTOR = {np.dtype(dtype): read_only([], dtype) for dtype in (np.float32, np.float64)}
_NO_MATRIX = {dtype: empty.reshape(0, 0) for dtype, empty in _NO_VECTOR.items()}


def make_samples(
    architecture: Architecture,
    dtype: np.dtype[Any],
    inputs: Inputs,
    targets: ArrayLike | None = None,
    weights: ArrayLike | None = None,
) -> Samples:
    """Bundle inputs, targets (a column per output, NaN where unknown) and sample weights for a network."""
    shape, no_vector, no_matrix = np.shape(inputs), _NO_VECTOR[dtype], _NO_MATRIX[dtype]
    if len(shape) != 2 or shape[1] != architecture.columns:
        raise NoronError("networks.input-shape", columns=architecture.columns, shape=shape)
    if targets is not None and np.shape(targets) != (needed := (shape[0], architecture.sizes[-1])):
        raise NoronError("networks.target-shape", shape=np.shape(targets), needed=needed)
    if weights is not None and np.shape(weights) != shape[:1]:
        raise NoronError("networks.sample-weights", shape=np.shape(weights), count=shape[0])
    answers = no_matrix if targets is None else read_only(targets, dtype)
    masses = no_vector if weights is None else read_only(weights, dtype)
    if hasattr(inputs, "tocsr") and not architecture.embeddings:
        rows = inputs.tocsr()
        rows.check_format(full_check=True)
        starts, indices = read_only(rows.indptr, np.int64), read_only(rows.indices, np.int64)
        return Samples(no_matrix, starts, indices, read_only(rows.data, dtype), answers, masses)
    dense = read_only(inputs, dtype)
    if architecture.embeddings and len(dense):
        highest = dense[0] if len(dense) == 1 else dense.max(axis=0)
        if not dense.min() >= 0 or np.count_nonzero(highest > architecture.last_knots):
            raise NoronError("networks.outside-embedding")
    return Samples(dense, _NO_INTEGERS, _NO_INTEGERS, no_vector, answers, masses)


def densified(architecture: Architecture, samples: Samples, rows: Integers) -> tuple[Samples, Integers]:
    """Return dense samples, and the rows in them that stand for ``rows``."""
    if not len(samples.starts):
        return samples, rows
    inputs = np.zeros((len(rows), architecture.columns), samples.values.dtype)
    for cells, row in zip(inputs, rows, strict=True):
        entries = slice(samples.starts[row], samples.starts[row + 1])
        np.add.at(cells, samples.indices[entries], samples.values[entries])
    weights = samples.weights[rows] if len(samples.weights) else None
    return make_samples(architecture, inputs.dtype, inputs, samples.targets[rows], weights), np.arange(len(rows))


def count(samples: Samples) -> int:
    return len(samples.starts) - 1 if len(samples.starts) else len(samples.dense)


def row_numbers(samples: Samples, rows: ArrayLike | None) -> Integers:
    """Return the chosen rows, or all of them, as the kernels want them."""
    if rows is None:
        return np.arange(count(samples), dtype=np.int64)
    chosen = np.asarray(rows)
    if chosen.ndim != 1 or (len(chosen) and chosen.dtype.kind not in "iu"):
        raise NoronError("networks.row-numbers", dtype=chosen.dtype, shape=chosen.shape)
    if len(chosen) and not 0 <= chosen.min() <= chosen.max() < count(samples):
        raise NoronError("networks.no-such-row", count=count(samples))
    return chosen.astype(np.int64)


def mass(samples: Samples, rows: Integers) -> float:
    """The rows' summed weights."""
    return float(samples.weights[rows].sum(dtype=np.float64)) if len(samples.weights) else len(rows)
