"""What the reader hands back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from noron.digits.blots import Box, Ink
from noron.digits.classic import ClassicRecogniser
from noron.digits.judgement import Judgement
from noron.digits.recogniser import AnyRecogniser

UNSURE = "?"


@dataclass(frozen=True, slots=True)
class Digit:
    """One digit of a reading.

    Attributes
    ----------
    digit
        The best guess, even if it is not ``sure``. A symbol of your own that is no digit is given by its name.
    confidence
        The probability of that guess.
    box
        Left, top, right and bottom, in the pixels of the upright image or the units of the strokes.
    """

    digit: int | str
    confidence: float
    box: Box
    sure: bool

    def __str__(self) -> str:
        return str(self.digit) if self.sure else UNSURE


@dataclass(frozen=True, eq=False)
class Reading:
    """What one image says. In ``text``, a space parts numbers, a newline parts lines, and ``?`` is a doubtful digit."""

    text: str
    _digits: Callable[[], list[Digit]] = field(repr=False)
    _inks: Callable[[], Sequence[Ink]] = field(repr=False)
    _recogniser: AnyRecogniser = field(repr=False)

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
        return {"text": self.text, "digits": [asdict(digit) for digit in self.digits]}


def names_of(recogniser: AnyRecogniser) -> list[int | str]:
    return [int(symbol) if len(symbol) == 1 and symbol in "0123456789" else symbol for symbol in recogniser.symbols]


def digits_of(judgement: Judgement, boxes: Sequence[Box], recogniser: AnyRecogniser) -> list[Digit]:
    names = names_of(recogniser)
    answers = zip(judgement.best.tolist(), judgement.confidence.tolist(), boxes, judgement.sure.tolist(), strict=True)
    return [Digit(names[best], confidence, box, sure) for best, confidence, box, sure in answers]


@dataclass(frozen=True, eq=False)
class Readings(Sequence[Reading]):
    """The readings of many single digits. Each is made when asked for; the arrays hold them all at once.

    Attributes
    ----------
    best
        Each image's best guess, as a position among the model's symbols: for digits, the digit. A blank has -1.
    confidence, sure
        As in ``Digit``.
    """

    best: NDArray[np.int64]
    confidence: NDArray[np.float32]
    sure: NDArray[np.bool_]
    _make: Callable[[slice], list[Reading]] = field(repr=False)

    def __len__(self) -> int:
        return len(self.best)

    def __iter__(self) -> Iterator[Reading]:
        for start in range(0, len(self), 1024):
            yield from self._make(slice(start, start + 1024))

    @overload
    def __getitem__(self, index: int) -> Reading: ...
    @overload
    def __getitem__(self, index: slice) -> list[Reading]: ...
    def __getitem__(self, index: int | slice) -> Reading | list[Reading]:
        if isinstance(index, slice):
            return self._make(index)
        at = range(len(self))[index]
        return self._make(slice(at, at + 1))[0]
