"""A convolutional network that turns pictures of one height and any widths into a row of outputs for each frame."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.kernels.layout import LANES, Workspace
from noron.kernels.mlp.muon import orthogonalise
from noron.kernels.sequences.convolution import Patching, convolve, convolve_back
from noron.networks.buffers import aligned_zeros, product_room

_FRAMES_AT_ONCE = 96  # So that a layer's patches stay in the cache.
_MUON_ROUNDS = 5
_NOTHING = np.zeros((0, LANES), np.float32)


@dataclass(frozen=True)
class Convolution:
    """A layer of ``units``, a multiple of eight, that sees patches of a ``size``. Pairs are across, then down."""

    units: int
    size: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)


class ConvolutionalNetwork:
    """Rectified ``layers`` and a linear last one, whose strides leave one row. The weights are all zero at first.

    A picture is an array of columns, rows and channels. ``matrices`` has each layer's biases and then its weights.
    """

    def __init__(self, height: int, channels: int, layers: Sequence[Convolution]) -> None:
        self.layers, self.frame = list(layers), math.prod(layer.stride[0] for layer in layers)
        self.matrices, self.patchings = list[Floats](), list[Patching]()
        for layer in layers:
            if channels % LANES or layer.units % LANES or height % layer.stride[1]:
                raise NoronError("networks.convolution-misfit")
            self.patchings.append(Patching(height, *layer.size, *layer.stride))
            self.matrices.append(aligned_zeros((1 + math.prod(layer.size) * channels, layer.units), np.float32))
            height, channels = height // layer.stride[1], layer.units
        if height != 1:
            raise NoronError("networks.convolution-misfit")

    def initialise(self, rng: np.random.Generator) -> None:
        """Draw weights that keep the signals' size from layer to layer (He et al., 2015)."""
        for matrix in self.matrices:
            matrix[1:] = rng.normal(0, math.sqrt(2 / len(matrix)), matrix[1:].shape)

    def strips(self, pictures: Sequence[Floats]) -> Iterator[slice]:
        """Cut a list of pictures into the runs that are best passed together."""
        start = frames = 0
        for place, picture in enumerate(pictures, 1):
            frames += len(picture) // self.frame + 1
            if frames >= _FRAMES_AT_ONCE or place == len(pictures):
                yield slice(start, place)
                start, frames = place, 0


class Pass:
    """Some pictures' way through a network, side by side. Their widths are whole frames.

    A dead frame parts them, so none sees its neighbour. ``outputs`` has a row for each frame, and ``frames`` has each
    picture's slice of them.
    """

    def __init__(self, network: ConvolutionalNetwork, pictures: Sequence[Floats]) -> None:
        ends: Integers = np.cumsum([len(picture) // network.frame + 1 for picture in pictures])
        gap = np.zeros((network.frame, *pictures[0].shape[1:]), np.float32)
        signals = np.concatenate([part for picture in pictures for part in (picture, gap)], dtype=np.float32)
        signals, live = signals.reshape(-1, signals.shape[2]), np.ones(ends[-1], np.float32)
        live[ends - 1] = 0
        longest = max(len(signals), *(len(matrix) for matrix in network.matrices))
        room, marks = product_room(longest, longest, longest, signals.dtype)
        self._network, self._work = network, Workspace(_NOTHING, _NOTHING, room, marks, _NOTHING, _NOTHING)
        self._inputs: list[tuple[Floats, Floats]] = []
        for shape, matrix in zip(network.patchings, network.matrices, strict=True):
            rows = len(signals) // (shape.stride_across * shape.stride_down)
            patches = np.empty((rows, LANES - 1 + len(matrix)), np.float32)
            self._inputs.append((signals if self._inputs else _NOTHING, patches))
            source, signals = signals, np.empty((rows, matrix.shape[1]), np.float32)
            rectified = live[:0] if matrix is network.matrices[-1] else live
            convolve(shape, source, matrix, rectified, patches, signals, self._work)
        self.outputs = signals
        self.frames = [slice(start, end - 1) for start, end in zip([0, *ends[:-1]], ends, strict=True)]

    def add_gradients(self, deltas: Floats, gradients: Sequence[Floats]) -> None:
        """Carry the error's derivatives by the outputs back through the layers. It can be done only once."""
        layers = zip(self._network.patchings, self._network.matrices, self._inputs, gradients, strict=True)
        for shape, matrix, (source, patches), gradient in reversed([*layers]):
            convolve_back(shape, source, matrix, deltas, patches, gradient, self._work)
            deltas = source


class Muon:
    """The steps of ``kernels.mlp.muon``, for matrices whose widths are multiples of eight.

    Rectified signals share a large mean, which slows Adam in a deep network that has no normalisation.
    """

    def __init__(self, matrices: Sequence[Floats], *, momentum: float = 0.95, decay: float = 0.0) -> None:
        self._matrices, self._momentum, self._decay = matrices, momentum, decay
        self._velocities = [np.zeros_like(matrix) for matrix in matrices]

    def step(self, gradients: Sequence[Floats], rate: float) -> None:
        for matrix, velocity, gradient in zip(self._matrices, self._velocities, gradients, strict=True):
            velocity *= self._momentum
            velocity += gradient
            matrix *= 1 - rate * self._decay
            matrix -= rate * _orthogonalised(gradient + self._momentum * velocity)


def _orthogonalised(matrix: Floats) -> Floats:
    spare, grams = (aligned_zeros((size,), matrix.dtype) for size in (matrix.size, 2 * matrix.shape[1] ** 2))
    orthogonalise(matrix, spare, grams, product_room(0, 0, 0, matrix.dtype)[0], _MUON_ROUNDS)
    return matrix
