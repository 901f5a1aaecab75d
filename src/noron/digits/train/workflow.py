"""The public ``train_digits`` and ``evaluate_digits``: read the samples, hold some out, fit, and score."""

import hashlib
import string
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from noron.digits.drawings import pen_for
from noron.digits.recognise import AnyRecogniser
from noron.digits.recognise.cascade import Recogniser
from noron.digits.recognise.classic import ClassicRecogniser
from noron.digits.recognise.judgement import is_digit
from noron.digits.recogniser import load_recogniser
from noron.digits.strokes import BROAD_PEN, FINE_PEN
from noron.digits.train.cascade import fit_cascade
from noron.digits.train.classic import ClassicSettings, fit_classic
from noron.digits.train.datasets import LabelledInks, LabelledSource, read_labelled, sources
from noron.digits.train.scores import DigitScores, score
from noron.errors import NoronError, harmless
from noron.files import PathLike
from noron.messages import Message, counted, joined, listed, say, spoken
from noron.networks.monitor import Ending
from noron.options import SEED, Progress

TrainingRun = Literal["trial", "final"]

_READING_SHARE = 0.1  # Of the progress bar.

# The holdout, of each label.
_HOLDOUT_SHARE = 1 / 3
_MAX_HOLDOUT = 1_000


@dataclass(frozen=True)
class DigitTraining:
    """A trained recogniser, and how it was made.

    Attributes
    ----------
    recogniser : Recogniser or ClassicRecogniser
        To pass as ``model=``.
    samples : int
        How many it learned from.
    method, scored_on : str
        Sentences that say how it was trained and scored.
    scores : DigitScores or None
        On samples that were not learned from. None if there were too few to hold any out.
    scores_before : DigitScores or None
        Those of the model that was adapted, on the same samples, if it knew all their labels.
    skipped, endings : list
        Why each unusable image was left out, and why each weight set of a classic recogniser stopped.

    Examples
    --------
    >>> drawings = [[(0, 0), (0, 9)]], [[(0, 0), (6, 0), (2, 9)]]
    >>> trained = noron.train_digits((drawings, [1, 7]), classic=True)
    >>> trained.samples, trained.scores
    (2, None)
    """

    recogniser: AnyRecogniser
    samples: int
    method: Message
    scored_on: Message
    scores: DigitScores | None
    scores_before: DigitScores | None
    skipped: list[Message]
    endings: list[Ending | None]

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the recogniser to one file. It takes ``force`` to replace anything but a model."""
        self.recogniser.save(path, force=force)

    def to_dict(self) -> dict[str, Any]:
        return {
            "samples": self.samples,
            "symbols": self.recogniser.symbols,
            "method": self.method,
            "scored_on": self.scored_on,
            "scores": self.scores and self.scores.to_dict(),
            "scores_before": self.scores_before and self.scores_before.to_dict(),
            "skipped": self.skipped,
        }

    def __str__(self) -> str:
        lines = [spoken(self.method), "", spoken(self.scored_on)]
        if self.scores_before:
            lines.append(say("digits.score.before", share=self.scores_before.accuracy))
        return harmless("\n".join([*lines, str(self.scores or "")]).rstrip())


def train_digits(
    data: LabelledSource,
    *,
    model: PathLike | AnyRecogniser | None = None,
    fresh: bool = False,
    classic: bool | ClassicSettings = False,
    seed: int = 0,
    progress: Progress | None = None,
    curve: Callable[[TrainingRun, float], None] = lambda run, error: None,
) -> DigitTraining:
    """Adapt the shipped model to samples of digits and signs such as + and ÷, or learn other symbols from nothing.

    Parameters
    ----------
    data : path or tuple
        An IDX file or the folder holding it, a folder for each label, or a pair of images or drawings and their labels.
    model : path or recogniser, optional
        A model to adapt in place of the shipped one. Labels that it does not know are added to it.
    fresh : bool, default False
        Learn from nothing even if the labels are digits and signs.
    classic : bool or ClassicSettings, default False
        Train the textbook recogniser, with its usual settings or with these.
    seed : int, default 0
        Fixes the held-out samples, the starting weights and the distortions.
    progress : callable, optional
        Is told the share of the work done.
    curve : callable, optional
        Is told the run, "trial" or "final", and its training error: the classic recogniser's root-mean-square error
        after each epoch, or else the cross-entropy on each round of distorted samples.

    Returns
    -------
    DigitTraining
        The ``recogniser`` and its ``scores``. Its ``save`` writes the model.

    Examples
    --------
    >>> tick, cross = [[(0, 5), (3, 9), (9, 0)]], [[(0, 0), (9, 9)], [(9, 0), (0, 9)]]
    >>> trained = train_digits(([tick, cross], ["yes", "no"]))
    >>> noron.read_digits(tick, single=True, model=trained.recogniser).text
    'yes'
    """
    if sum([model is not None, fresh, bool(classic)]) > 1:
        raise NoronError("digits.one-way")
    SEED.check(seed=seed)
    start = None if fresh or classic else _opened(model)
    source, test_file = sources(data)
    dataset = read_labelled(source, _part(progress, 0, _READING_SHARE), pen=BROAD_PEN if classic else FINE_PEN)
    familiar = start is not None and set(dataset.labels) <= set(start.symbols)
    start = _adaptable(start if model is not None or all(map(_goes_with_digits, dataset.labels)) else None, dataset)
    settings = ClassicSettings() if classic is True else classic or None

    def fit_on(
        samples: LabelledInks, report: Progress, run: TrainingRun = "final"
    ) -> tuple[AnyRecogniser, Message, list[Ending | None]]:
        errors = partial(curve, run)
        taught = Message(
            "digits.taught", samples=counted(len(samples), "sample"), labels=counted(len(set(samples.labels)), "label")
        )
        if settings:
            recogniser, runs = fit_classic(
                samples.inks, samples.labels, settings, seed=seed, progress=report, curve=errors
            )
            sets = Message("digits.weight-sets", count=len(runs)) if settings.per_digit else Message("digits.one-set")
            done = Message("digits.classic", hidden=settings.hidden, sets=sets, rate=settings.rate, taught=taught)
            method = joined("\n", [done, *dict.fromkeys(run.reason for run in runs)])
            return recogniser, method, [run.ending for run in runs]
        learned = fit_cascade(samples.inks, samples.labels, start=start, seed=seed, progress=report, curve=errors)
        if start:
            return learned, Message("digits.adapted-shipped" if model is None else "digits.adapted", taught=taught), []
        return learned, Message("digits.learned", taught=taught), []

    if test_file:
        held_out = read_labelled(test_file)
        final, method, endings = fit_on(dataset, _part(progress, _READING_SHARE, 1))
        tried: AnyRecogniser | None = final
        scored_on = Message("digits.scored-on-file", name=test_file.name)
    else:
        rest, held_out = _hold_out(dataset, seed)
        middle = _READING_SHARE + (1 - _READING_SHARE) * bool(held_out) * len(rest) / (len(rest) + len(dataset))
        tried = fit_on(rest, _part(progress, _READING_SHARE, middle), "trial")[0] if held_out else None
        final, method, endings = fit_on(dataset, _part(progress, middle, 1))
        scored_on = Message("digits.scored-on-holdout", count=len(held_out)) if held_out else Message("digits.no-score")
    scores = score(tried, held_out) if tried and held_out else None
    before = score(start, held_out) if start and familiar and held_out else None
    if progress:
        progress(1)
    return DigitTraining(final, len(dataset), method, scored_on, scores, before, dataset.skipped, endings)


def evaluate_digits(
    data: LabelledSource, *, model: PathLike | AnyRecogniser | None = None, progress: Progress | None = None
) -> DigitScores:
    """Score the shipped model, or another, on labelled samples.

    Parameters
    ----------
    data : path or tuple
        As for ``train_digits``. Of a folder of IDX files, the test set is used.
    model : path or recogniser, optional
        A model to score in place of the shipped one.
    progress : callable, optional
        Is told the share of the work done.

    Returns
    -------
    DigitScores

    Examples
    --------
    >>> evaluate_digits(([[[(0, 0), (6, 0), (2, 9)]]], [7])).accuracy
    1.0
    """
    recogniser = _opened(model)
    source, test_file = sources(data)
    dataset = read_labelled(test_file or source, _part(progress, 0, 0.5), pen=pen_for(recogniser))
    return score(recogniser, dataset, _part(progress, 0.5, 1))


def _opened(model: PathLike | AnyRecogniser | None) -> AnyRecogniser:
    return model if isinstance(model, AnyRecogniser) else load_recogniser(model)


def _goes_with_digits(label: str) -> bool:
    """Say whether a label is a digit, or a sign that is written among digits: of arithmetic, money or punctuation."""
    return is_digit(label) or (len(label) == 1 and unicodedata.category(label).startswith(("Sm", "Sc", "P")))


def _adaptable(start: AnyRecogniser | None, dataset: LabelledInks) -> Recogniser | None:
    """Return ``start``, having checked that these samples can adapt it, or can teach a model that has no start."""
    labels = set(dataset.labels)
    if isinstance(start, ClassicRecogniser):
        raise NoronError("digits.classic-not-adaptable")
    # Digits are rehearsed from synthetic strokes. Other symbols can be kept only by showing them again.
    if start and (absent := [symbol for symbol in start.symbols if symbol not in {*labels, *string.digits}]):
        raise NoronError("digits.would-forget", symbols=listed(absent))
    if not start and len(labels) < 2:
        raise NoronError("digits.one-label", label=listed(labels))
    return start


def _hold_out(dataset: LabelledInks, seed: int) -> tuple[LabelledInks, LabelledInks]:
    """Set aside a third of each label. Copies of one picture stay together, or they would flatter the score."""
    pictures = [hashlib.sha256(ink.tobytes()).digest() for ink in dataset.inks]
    by_label: dict[str, list[bytes]] = defaultdict(list)
    for picture, label in dict(zip(pictures, dataset.labels, strict=True)).items():
        by_label[label].append(picture)
    rng, chosen = np.random.default_rng(seed), set[bytes]()
    for group in by_label.values():
        count = min(round(_HOLDOUT_SHARE * len(group)), _MAX_HOLDOUT)
        chosen.update(group[index] for index in rng.choice(len(group), count, replace=False))
    held = np.array([picture in chosen for picture in pictures])
    return dataset.take(np.flatnonzero(~held).tolist()), dataset.take(np.flatnonzero(held).tolist())


def _part(progress: Progress | None, begin: float, end: float) -> Progress:
    return lambda share: progress(begin + share * (end - begin)) if progress else None
