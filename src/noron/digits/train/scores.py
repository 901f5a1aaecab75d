"""How well a recogniser reads labelled symbols."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from noron.digits.reader import read_digits
from noron.digits.recognise import AnyRecogniser
from noron.digits.recognise.judgement import knows_symbols
from noron.digits.train.datasets import LabelledInks
from noron.errors import NoronError, harmless
from noron.messages import Message, digits, listed, say
from noron.options import Progress

_BLOCK = 200  # Samples between reports of progress.
_MAX_SHOWN = 5
_TAIL = 0.025  # On each side of the 95% interval.


@dataclass(frozen=True)
class Mistake:
    """A ``sample``, named by its path or position, whose ``answer`` was not its ``label``."""

    sample: str
    label: str
    answer: str
    sure: bool


@dataclass(frozen=True)
class DigitScores:
    """How well a recogniser read some labelled samples. Shares run from 0 to 1.

    Attributes
    ----------
    samples : int
        How many were scored.
    accuracy, accuracy_interval : float, tuple of float
        The share whose best guess is right, be it sure or not, and its exact 95% interval (Clopper and Pearson).
    marked : float
        The share that is read as ``?``, or as nothing.
    wrong_among_sure : float or None
        The share of the rest that is wrong, or None if all are marked.
    recall : dict
        The share right, by label.
    symbols, confusion : list
        Counts, with true symbols down and answers across. An answer of no symbol, or of several, is in no column.
    mistakes, skipped : list
        Each wrong answer, and why each image that could not be scored was left out.

    Examples
    --------
    >>> seven = [[(0, 0), (6, 0), (2, 9)]]
    >>> noron.evaluate_digits(([seven, seven], [7, 1])).mistakes
    [Mistake(sample='image 1', label='1', answer='7', sure=True)]
    """

    samples: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    marked: float
    wrong_among_sure: float | None
    recall: dict[str, float]
    symbols: list[str]
    confusion: list[list[int]]
    mistakes: list[Mistake]
    skipped: list[Message]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        (low, high), right = self.accuracy_interval, self.samples - len(self.mistakes)
        lines = [
            say("digits.score.right", right=right, samples=self.samples, share=self.accuracy, low=low, high=high),
            say("digits.score.marked", share=self.marked),
        ]
        if self.wrong_among_sure is not None:
            lines.append(say("digits.score.wrong", share=self.wrong_among_sure))
        if self.mistakes:
            weakest = sorted((share, symbol) for symbol, share in self.recall.items() if share < 1)[:_MAX_SHOWN]
            symbols = ", ".join(f"{symbol} ({digits(share, '.1%')})" for share, symbol in weakest)
            heading = "digits.score.first-mistakes" if self.mistakes[_MAX_SHOWN:] else "digits.score.mistakes"
            lines += [say("digits.score.weakest", symbols=symbols), say(heading, number=_MAX_SHOWN)]
            for each in self.mistakes[:_MAX_SHOWN]:
                code = "digits.score.mistake" if each.sure else "digits.score.unsure-mistake"
                answer = each.answer or say("digits.score.nothing")
                lines.append(f"  - {say(code, sample=each.sample, label=each.label, answer=answer)}")
        return harmless("\n".join(lines))


def score(recogniser: AnyRecogniser, known: LabelledInks, progress: Progress = lambda share: None) -> DigitScores:
    symbols = recogniser.symbols
    places = {symbol: place for place, symbol in enumerate(symbols)}
    if strangers := sorted(set(known.labels) - places.keys()):
        raise NoronError("digits.unknown-labels", symbols=listed(symbols), labels=listed(strangers))
    count, answers = len(known), list[tuple[str, bool]]()
    for original in known.originals:
        answers.append(_answer(original, recogniser))
        if len(answers) % _BLOCK == 0 or len(answers) == count:
            progress(len(answers) / count)
    truth = np.array([places[label] for label in known.labels])
    best, sure = np.array([places.get(text, -1) for text, _ in answers]), np.array([sure for _, sure in answers])
    confusion = np.zeros((len(symbols), len(symbols)), np.int64)
    np.add.at(confusion, (truth[best >= 0], best[best >= 0]), 1)
    wrong, right = best != truth, int(confusion.trace())
    return DigitScores(
        samples=count,
        accuracy=right / count,
        accuracy_interval=(_lower_bound(right, count), 1 - _lower_bound(count - right, count)),
        marked=float(np.mean(~sure)),
        wrong_among_sure=float(wrong[sure].mean()) if sure.any() else None,
        recall={symbols[place]: float(np.mean(~wrong[truth == place])) for place in np.unique(truth)},
        symbols=list(symbols),
        confusion=confusion.tolist(),
        mistakes=[Mistake(known.names[row], known.labels[row], *answers[row]) for row in np.flatnonzero(wrong)],
        skipped=known.skipped,
    )


def _answer(original: Any, recogniser: AnyRecogniser) -> tuple[str, bool]:
    """Return the reader's best guess, and whether it is sure. A taught symbol must be found as well as named."""
    try:
        digits = read_digits(original, single=not knows_symbols(recogniser.symbols), model=recogniser).digits
    except NoronError:  # Such as writing too small to read.
        digits = []
    return "".join(str(digit.digit) for digit in digits), bool(digits) and all(digit.sure for digit in digits)


def _lower_bound(hits: int, trials: int) -> float:
    return float(betaincinv(hits, trials - hits + 1, _TAIL)) if hits else 0.0
