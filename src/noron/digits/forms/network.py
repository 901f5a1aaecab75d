"""The network that reads a cell's picture whole, a symbol or a blank for each frame, and says which way up it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import msgspec
import numpy as np

from noron import storage
from noron.arrays import Floats
from noron.digits.forms.cells import FRAME, FULL_INK, HEIGHT
from noron.digits.preprocess.images import Grey
from noron.files import PathLike
from noron.networks.convolution import Convolution, ConvolutionalNetwork, Pass
from noron.networks.threads import check_abandoned, map_threads

SHIPPED = Path(__file__).with_name("cells.noron")
_KIND = "cells"

BLANK, LETTERS, SCRAWL = "_", "a", "?"  # LETTERS is any run of letters or other signs, and SCRAWL a correction.
SYMBOLS = f"{BLANK}0123456789.,-/+%:½✓x{LETTERS}{SCRAWL}"
TURNS = slice(len(SYMBOLS), len(SYMBOLS) + 4)  # The outputs for the quarter turns that would set the cell upright.
_CHANNELS = 8  # The two of a picture, for two by two pixels.


class _Header(msgspec.Struct):
    layers: list[Convolution]


@dataclass(frozen=True)
class Frames:
    """What the network says of a cell: each frame's ``chances`` of the ``SYMBOLS``, and its own of four ``turns``."""

    chances: Floats
    turns: Floats

    @classmethod
    def of(cls, outputs: Floats) -> "Frames":
        return cls(_softmax(outputs[:, : len(SYMBOLS)]), _softmax(outputs[:, TURNS].mean(axis=0)))


def untrained(layers: Sequence[Convolution]) -> ConvolutionalNetwork:
    return ConvolutionalNetwork(HEIGHT // 2, _CHANNELS, layers)


def as_input(picture: Grey) -> Floats:
    """Make each two by two pixels one, with their channels side by side, so that these fill a vector."""
    squares = picture.reshape(-1, 2, HEIGHT // 2, 4).transpose(0, 2, 1, 3)
    return squares.reshape(-1, HEIGHT // 2, _CHANNELS) * np.float32(1 / FULL_INK)


def other_views(picture: Grey) -> list[Grey]:
    """Return a picture a little larger, and a little smaller, whose mistakes are partly other ones."""
    views = []
    for across, down in (1.1, 1.08), (0.9, 0.9):
        width = max(FRAME * round(len(picture) * across / FRAME), 2 * FRAME)
        scaling = np.array([[down, 0, (1 - down) * (HEIGHT - 1) / 2], [0, width / len(picture), 0]])
        views.append(
            np.asarray(cv2.warpAffine(picture, scaling, (HEIGHT, width), borderMode=cv2.BORDER_REPLICATE), np.uint8)
        )
    return views


def read_frames(network: ConvolutionalNetwork, pictures: Sequence[Grey]) -> list[Frames]:
    inputs = [*map(as_input, pictures)]

    def read(strip: slice) -> list[Frames]:
        check_abandoned()
        passed = Pass(network, inputs[strip])
        return [Frames.of(passed.outputs[frames]) for frames in passed.frames]

    return [each for strip in map_threads(read, [*network.strips(inputs)]) for each in strip]


def save_network(network: ConvolutionalNetwork, path: PathLike) -> None:
    arrays = {str(place): matrix.astype(np.float16) for place, matrix in enumerate(network.matrices)}
    storage.save(path, _KIND, _Header(network.layers), arrays)


@cache
def load_network(path: PathLike = SHIPPED) -> ConvolutionalNetwork:
    def assemble(header: _Header, arrays: storage.Arrays) -> ConvolutionalNetwork:
        network = untrained(header.layers)
        for place, matrix in enumerate(network.matrices):
            matrix[:] = arrays[str(place)]
        return network

    return storage.load(path, _KIND, _Header, assemble)


def _softmax(nets: Floats) -> Floats:
    raised: Floats = np.exp(nets - nets.max(axis=-1, keepdims=True))
    raised /= raised.sum(axis=-1, keepdims=True)
    return raised
