"""Laying an architecture out in memory as ``kernels.layout`` describes."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import DTypeLike

from noron.arrays import Floats, Integers
from noron.kernels.layout import BLOCK, CACHE_LINE, HEAD, LANES, LAYER, Net, Records, Transfer, Workspace, padded
from noron.kernels.matmul.tiles import DEEPEST
from noron.networks.architecture import LOSSES, TRANSFERS, Architecture

_ROOM_BYTES = 192 * 1024  # Small enough to stay in a core's second-level cache beside the other operand.
_WIDEST_PANEL = 32


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Floats:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spacious = np.zeros(size + CACHE_LINE // 4, dtype)
    skip = -spacious.__array_interface__["data"][0] % CACHE_LINE // spacious.itemsize
    return spacious[skip : skip + size].reshape(shape)


def weight_rows(weights: Floats, count: int) -> Floats:
    """Return ``count`` rows of zeros, each at least as long as ``weights`` and starting on a cache line."""
    return aligned_zeros((count, _odd_lines(len(weights), weights.itemsize)), weights.dtype)


def _odd_lines(count: int, itemsize: int) -> int:
    """Round a row up to an odd number of cache lines, or a column's numbers would compete for one cache set."""
    per_line = CACHE_LINE // itemsize
    return (-(-count // per_line) | 1) * per_line


@dataclass(frozen=True)
class Plan:
    """Where each layer's weights and signals lie."""

    layers: Records
    heads: Records
    weights: int  # How many the layers take, padding included.
    output_units: Integers  # Which of the last layer's units belong to a head.


@lru_cache(maxsize=64)
def plan(architecture: Architecture) -> Plan:
    """Lay the layers out. The result is shared, so leave it unchanged."""
    *_, last_head = architecture.heads
    # Each head starts on a whole vector; the units in the gaps between them stay dead.
    outputs = sum(padded(head.units) for head in architecture.heads[:-1]) + last_head.units
    layers = np.zeros(len(architecture.hidden) + 1, LAYER)
    parts = [(layer.units, TRANSFERS[layer.transfer], layer.dropout) for layer in architecture.hidden]
    inputs, start, source = architecture.sizes[0], 0, LANES - 1
    for index, (units, transfer, dropout) in enumerate([*parts, (outputs, Transfer.PURELIN, 0.0)]):
        # An embedding may write a whole vector at the last input, so the next constant 1 keeps clear of it.
        column = source + 1 + padded(inputs) + LANES
        column += column % (2 * LANES)  # A vector that straddles two cache lines takes twice as long.
        layers[index] = inputs, units, padded(units), start, source, column, transfer, 1.0, dropout
        inputs, start, source = units, start + (1 + padded(inputs)) * padded(units), column - 1
    heads, first = np.zeros(len(architecture.heads), HEAD), 0
    for index, head in enumerate(architecture.heads):
        heads[index] = head.units, padded(head.units), column, first, TRANSFERS[head.transfer], LOSSES[head.loss]
        column, first = column + padded(head.units), first + head.units
    used = [head["column"] - heads[0]["column"] + np.arange(head["units"]) for head in heads]
    return Plan(layers, heads, start, np.concatenate(used))


def without_input_signals(layers: Records, heads: Records) -> tuple[Records, Records]:
    """Return the same plan with no columns kept for the inputs, which sparse samples do not need."""
    layers, heads, saved = layers.copy(), heads.copy(), padded(layers[0]["inputs"])
    layers["column"] -= saved
    layers["source"][1:] -= saved
    heads["column"] -= saved
    return layers, heads


def workspace(net: Net, rows: int) -> Workspace:
    """Make the memory for passing ``rows`` samples at a time."""
    layers, dtype = net.layers, net.weights.dtype
    targets = int(layers["column"][-1] + layers["width"][-1])
    signals = aligned_zeros((rows, _odd_lines(targets + int(layers["width"][-1]), dtype.itemsize)), dtype)
    signals[:, layers["source"]] = 1
    signals[:, targets:] = np.nan
    depth = padded(max(int((layers["column"] - layers["source"]).max()), int(layers["width"][-1]), rows))
    longest = max(rows, int(layers["width"].max())) if rows > 1 else 0
    room, marks = product_room(rows, depth, longest, dtype)
    noise = _noise(padded(int(layers["width"].max())), signals.dtype) if layers["dropout"].any() else signals[:0]
    deltas, by_knot = (aligned_zeros(shape, dtype) for shape in (signals.shape, net.tables.shape))
    return Workspace(signals, deltas, room, marks, by_knot, noise)


def product_room(rows: int, depth: int, longest: int, dtype: np.dtype[np.floating]) -> tuple[Floats, Integers]:
    """Make a workspace's room and marks, for sums of ``depth`` terms and results of up to ``longest`` rows."""
    room = max(_ROOM_BYTES // dtype.itemsize, depth * _WIDEST_PANEL, (BLOCK + longest) * 4 * _WIDEST_PANEL)
    return aligned_zeros((room + DEEPEST * LANES,), dtype), np.zeros((depth + BLOCK) * (rows // BLOCK + 1), np.int64)


@cache
def _noise(width: int, dtype: np.dtype[np.floating]) -> Floats:
    return np.random.default_rng(0).random((1, 4096 + 2 * width)).astype(dtype)
