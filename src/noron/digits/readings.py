"""What the reader hands back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from noron.arrays import Flags
from noron.digits.recognise import AnyRecogniser
from noron.digits.recognise.classic import ClassicRecogniser
from noron.digits.recognise.judgement import UNSURE, Judgement, is_digit
from noron.digits.segment.components import Box, Ink
from noron.messages import Message


@dataclass(frozen=True, slots=True)
class Digit:
    """One digit of a reading.

    Attributes
    ----------
    digit : int or str
        The best guess, even if it is not ``sure``. A symbol of your own that is no digit is given by its name.
    confidence : float
        The probability of that guess.
    box : tuple of int
        Left, top, right and bottom, in the pixels of the upright image or the units of the strokes.
    sure : bool
        If not, the text has ``?`` in its place.

    Examples
    --------
    >>> print(Digit(digit=7, confidence=0.6, box=(0, 0, 60, 100), sure=False))
    ?
    """

    digit: int | str
    confidence: float
    box: Box
    sure: bool

    def __str__(self) -> str:
        return str(self.digit) if self.sure else UNSURE


@dataclass(frozen=True, eq=False)
class DigitReading:
    """What one image or drawing says.

    Attributes
    ----------
    text : str
        A space parts numbers, a newline parts lines, and ``?`` is a doubtful digit.
    digits : list of Digit
        In reading order.
    notes : sequence of str
        Such as that the page was read as a table.

    Examples
    --------
    >>> reading = noron.read_digits([[(0, 0), (60, 0), (20, 100)]])
    >>> reading.text, reading.digits[0].box, reading.views()[0].shape
    ('7', (0, 0, 60, 100), (32, 32))
    """

    text: str
    _digits: Callable[[], list[Digit]] = field(repr=False)
    _inks: Callable[[], Sequence[Ink]] = field(repr=False)
    _recogniser: AnyRecogniser = field(repr=False)
    notes: Sequence[Message] = field(default=(), repr=False)

    def __str__(self) -> str:
        return self.text

    @cached_property
    def digits(self) -> list[Digit]:
        """The digits, in reading order."""
        return self._digits()

    def views(self) -> Sequence[Ink]:
        """Return what the network saw of each digit: small pictures from 0 for paper to 1 for ink."""
        return list(self._recogniser.views(self._inks())) if self.digits else []

    def probabilities(self) -> list[dict[str, float]]:
        """Return each digit's probability of being each symbol. What they lack of 1 is its chance of being none."""
        rows = self._recogniser.judge(self._inks()).probabilities.tolist() if self.digits else []
        return [dict(zip(self._recogniser.symbols, row, strict=True)) for row in rows]

    def bits(self) -> list[list[float]]:
        """Return the classic recogniser's four outputs for each digit, the most significant first. Others have none."""
        if not (self.digits and isinstance(self._recogniser, ClassicRecogniser)):
            return [[] for _ in self.digits]
        return self._recogniser.bits(self._inks()).tolist()  # type: ignore[no-any-return]

    def to_dict(self) -> dict[str, Any]:
        """Return the text and the digits as plain values, ready for JSON."""
        return {"text": self.text, "digits": [asdict(digit) for digit in self.digits]}


def names_of(recogniser: AnyRecogniser) -> list[int | str]:
    """Return a recogniser's symbols, with the digits among them as integers."""
    return [int(symbol) if is_digit(symbol) else symbol for symbol in recogniser.symbols]


def digits_of(judgement: Judgement, boxes: Sequence[Box], recogniser: AnyRecogniser) -> list[Digit]:
    names = names_of(recogniser)
    answers = zip(judgement.best.tolist(), judgement.confidence.tolist(), boxes, judgement.sure.tolist(), strict=True)
    return [Digit(names[best], confidence, box, sure) for best, confidence, box, sure in answers]


@dataclass(frozen=True, eq=False)
class DigitReadings(Sequence[DigitReading]):
    """The readings of many single digits. Each is made when asked for; the arrays hold them all at once.

    Attributes
    ----------
    best : ndarray of shape (n_images,)
        Each image's best guess, as a position among the model's symbols: for digits, the digit. A blank has -1.
    confidence, sure : ndarray of shape (n_images,)
        As in ``Digit``.

    Examples
    --------
    >>> images = np.zeros((2, 28, 28))
    >>> images[0, 4:24, 13:16] = 1
    >>> noron.read_digits(images, single=True).best.tolist()
    [1, -1]
    """

    best: NDArray[np.int64]
    confidence: NDArray[np.float32]
    sure: Flags
    _make: Callable[[slice], list[DigitReading]] = field(repr=False)

    def __len__(self) -> int:
        return len(self.best)

    def __iter__(self) -> Iterator[DigitReading]:
        for start in range(0, len(self), 1024):
            yield from self._make(slice(start, start + 1024))

    @overload
    def __getitem__(self, index: int) -> DigitReading: ...
    @overload
    def __getitem__(self, index: slice) -> list[DigitReading]: ...
    def __getitem__(self, index: int | slice) -> DigitReading | list[DigitReading]:
        if isinstance(index, slice):
            return self._make(index)
        at = range(len(self))[index]
        return self._make(slice(at, at + 1))[0]
