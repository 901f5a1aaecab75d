"""The textbook digit recogniser: a 15 x 15 grid of black and white cells in, the digit's four bits out."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from PIL import Image

from noron import storage
from noron.arrays import Flags, Floats
from noron.digits.recognise.features import Inks
from noron.digits.recognise.judgement import Judgement
from noron.errors import NoronError
from noron.files import PathLike, check_output
from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.network import Network

KIND = "classic digits"
BOARD, GRID, BITS = 50, 15, 4
BLACK, WHITE = 1, -1
BLOCK_EDGES = np.arange(GRID + 1) * BOARD // GRID  # A whole step of 3 would lose five rows and five columns.
CODES = {str(digit): [int(bit) for bit in f"{digit:0{BITS}b}"] for digit in range(10)}

_CLOSE_CROP = 0.8  # Ink that spans this share of a picture was cut out.
_USUAL_SIZE, _USUAL_CENTRE = 20 / 28, 14.5 / 28  # Of MNIST's digits, as shares of the board.


def on_board(ink: Floats) -> Flags:
    """Draw an ink in black and white at 50 x 50. A whole board is taken as it is, neither cropped nor centred."""
    picture = Image.fromarray(np.asarray(ink, np.float32))
    if picture.size != (BOARD, BOARD):
        picture = _framed(picture, ink >= 0.5).resize((BOARD, BOARD), Image.Resampling.BILINEAR)
    return np.asarray(picture) >= 0.5


def _framed(picture: Image.Image, black: Flags) -> Image.Image:
    """A square with margins is a board already. A cut-out from a page or a drawing is laid on one as MNIST's are."""
    left, top, right, bottom = Image.fromarray(black).getbbox() or (0, 0, 0, 0)
    extent = max(right - left, bottom - top)
    if not extent or (picture.width == picture.height and extent < _CLOSE_CROP * picture.width):
        return picture
    side = round(extent / _USUAL_SIZE)
    y, x = (round(places.mean() + 0.5 - side * _USUAL_CENTRE) for places in black.nonzero())
    return picture.crop((x, y, x + side, y + side))


def grids(inks: Inks) -> Floats:
    """Reduce each ink to 15 x 15 cells: +1 where a block's black pixels outnumber its white ones, else -1."""
    boards = np.array([on_board(ink) for ink in inks], np.uint8).reshape(-1, BOARD, BOARD)
    starts, sides = BLOCK_EDGES[:-1], np.diff(BLOCK_EDGES)
    black = np.add.reduceat(np.add.reduceat(boards, starts, axis=1, dtype=np.uint8), starts, axis=2, dtype=np.uint8)
    return np.where(2 * black > np.outer(sides, sides), np.float32(BLACK), np.float32(WHITE))


def classic_network(hidden: int) -> Network:
    return Network(Architecture(GRID * GRID, (Layer(hidden, "logsig"),), (Head(BITS, "logsig"),)))


class ClassicHeader(msgspec.Struct, frozen=True):
    symbols: list[str]
    hidden: int
    per_digit: bool


@dataclass(frozen=True)
class ClassicRecogniser:
    """The textbook recogniser, as ``train_digits(..., classic=True)`` makes it.

    Attributes
    ----------
    symbols : list of str
        The digits that it has learned.
    networks : sequence of Network
        One for all the symbols, or one for each if ``per_digit``.

    Examples
    --------
    >>> drawings = [[(0, 0), (0, 9)]], [[(0, 0), (6, 0), (2, 9)]]
    >>> recogniser = noron.train_digits((drawings, [1, 7]), classic=True).recogniser
    >>> noron.read_digits(drawings[1], model=recogniser).text, recogniser.bits([np.eye(50)]).shape
    ('7', (1, 4))
    """

    symbols: list[str]
    networks: Sequence[Network]
    per_digit: bool = False

    def views(self, inks: Inks) -> Floats:
        """Return the 15 x 15 grids that the network saw, as inks."""
        return np.maximum(grids(inks), 0)

    def judge(self, inks: Inks) -> Judgement:
        """Answer the digit whose code is nearest to the outputs.

        The outputs are no probabilities, so each digit's share is in inverse proportion to its squared distance.
        """
        nearness = 1 / np.maximum(self._distances(self._outputs(inks)), np.finfo(np.float32).tiny)
        shares = (nearness / nearness.sum(axis=1, keepdims=True)).astype(np.float32)
        confidence = shares.max(axis=1)
        return Judgement(shares, shares.argmax(axis=1), confidence, confidence > 0.5)

    def bits(self, inks: Inks) -> Floats:
        """Return the four outputs behind each answer, from 0 to 1, the most significant first."""
        outputs = self._outputs(inks)
        nearest: Floats = outputs[np.arange(len(outputs)), self._distances(outputs).argmin(axis=1)]
        return nearest

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model to one file, wholly or not at all. It takes ``force`` to replace anything but a model."""
        check_output(path, force=force, replaceable=storage.is_replaceable)
        description = ClassicHeader(self.symbols, self.networks[0].architecture.hidden[0].units, self.per_digit)
        storage.save(path, KIND, description, {"weights": np.stack([each.parameters() for each in self.networks])})

    def _outputs(self, inks: Inks) -> Floats:
        """Inks x symbols x bits: the outputs to hold against each symbol's code."""
        inputs = grids(inks).reshape(-1, GRID * GRID)
        outputs = np.stack([network.predict(inputs) for network in self.networks], axis=1)
        return np.broadcast_to(outputs, (len(inputs), len(self.symbols), BITS))

    def _distances(self, outputs: Floats) -> Floats:
        distances: Floats = np.square(outputs - np.array([CODES[symbol] for symbol in self.symbols])).sum(axis=2)
        return distances


def assemble(description: ClassicHeader, arrays: storage.Arrays) -> ClassicRecogniser:
    """Rebuild a recogniser from the contents of its file."""
    symbols, weights = description.symbols, arrays["weights"]
    sets = len(symbols) if description.per_digit else 1
    size = (GRID * GRID + 1) * description.hidden + (description.hidden + 1) * BITS
    if not symbols or not CODES.keys() >= set(symbols) or weights.shape != (sets, size):
        raise NoronError("digits.weights-misfit")
    networks = [classic_network(description.hidden) for _ in weights]
    for network, parameters in zip(networks, weights, strict=True):
        network.set_parameters(parameters)
    return ClassicRecogniser(symbols, networks, description.per_digit)
