"""Training a recogniser on a user's samples, with a score on some that it did not learn from."""

import hashlib
import string
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from noron.digits.classic import ClassicRecogniser
from noron.digits.classic_learning import ClassicSettings, learn_classic
from noron.digits.drawings import pen_for
from noron.digits.labelled import Data, Labelled, read_labelled, sources
from noron.digits.learning import learn
from noron.digits.recogniser import AnyRecogniser, Recogniser, load_recogniser
from noron.digits.scores import DigitScores, score
from noron.digits.strokes import BROAD_PEN, FINE_PEN
from noron.errors import NoronError, counted, harmless, listed
from noron.files import PathLike
from noron.networks.monitor import Ending
from noron.options import SEED, Progress

Run = Literal["trial", "final"]

_HELD_OUT = 1 / 3
_MOST_HELD_OUT = 1_000  # Of each label.
_READING = 0.1  # Its share of the progress bar.


@dataclass(frozen=True)
class DigitTraining:
    """A trained ``recogniser``, and how it was made.

    Attributes
    ----------
    scores
        On samples that were not learned from, as ``scored_on`` says; None if there were too few to hold any out.
    scores_before
        Those of the model that was adapted, on the same samples, if it knew all their labels.
    skipped
        Why each unusable image was left out.
    endings
        Why each weight set of a classic recogniser stopped.
    """

    recogniser: AnyRecogniser
    samples: int
    method: str
    scored_on: str
    scores: DigitScores | None
    scores_before: DigitScores | None
    skipped: list[str]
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
        lines = [self.method, "", self.scored_on]
        if self.scores_before:
            lines.append(f"Right before adapting: {self.scores_before.accuracy:.2%}")
        return harmless("\n".join([*lines, str(self.scores or "")]).rstrip())


def train_digits(
    data: Data,
    *,
    model: PathLike | AnyRecogniser | None = None,
    fresh: bool = False,
    classic: bool | ClassicSettings = False,
    seed: int = 0,
    progress: Progress | None = None,
    curve: Callable[[Run, float], None] = lambda run, error: None,
) -> DigitTraining:
    """Adapt the shipped model to samples of digits, or learn any other symbols from nothing.

    Parameters
    ----------
    data
        An IDX file or the folder holding it, a folder for each label, or a pair of images or drawings and their labels.
    model
        A model to adapt in place of the shipped one. Labels that it does not know are added to it.
    fresh
        Learn from nothing even if the labels are digits.
    classic
        Train the textbook recogniser, with its usual settings or with these.
    progress
        Is told the share of the work done.
    curve
        Is told the run, "trial" or "final", and its training error: the classic recogniser's root-mean-square error
        after each epoch, or else the cross-entropy on each round of distorted samples.
    """
    if sum([model is not None, fresh, bool(classic)]) > 1:
        raise NoronError("Choose one way to train: adapting a model, fresh, or classic.")
    SEED.check(seed=seed)
    start = None if fresh or classic else _opened(model)
    source, test_file = sources(data)
    known = read_labelled(source, _part(progress, 0, _READING), pen=BROAD_PEN if classic else FINE_PEN)
    familiar = start is not None and set(known.labels) <= set(start.symbols)
    start = _adaptable(start if familiar or model is not None else None, known)
    settings = ClassicSettings() if classic is True else classic or None

    def fit(samples: Labelled, report: Progress, run: Run = "final") -> tuple[AnyRecogniser, str, list[Ending | None]]:
        errors = partial(curve, run)
        taught = f"{counted(len(samples), 'sample')} of {counted(len(set(samples.labels)), 'label')}"
        if settings:
            recogniser, runs = learn_classic(
                samples.inks, samples.labels, settings, seed=seed, progress=report, curve=errors
            )
            sets = f"{len(runs)} weight sets" if settings.per_digit else "one weight set"
            shape = f"225-{settings.hidden}-4, {sets}, rate {settings.rate:g}"
            reasons = dict.fromkeys(run.reason for run in runs)
            method = "\n".join([f"Trained the classic recogniser ({shape}) on {taught}.", *reasons])
            return recogniser, method, [run.ending for run in runs]
        learned = learn(samples.inks, samples.labels, start=start, seed=seed, progress=report, curve=errors)
        if start:
            return learned, f"Adapted {'the shipped' if model is None else 'the'} model to {taught}.", []
        return learned, f"Learned from nothing, on {taught}.", []

    if test_file:
        held_out = read_labelled(test_file)
        final, method, endings = fit(known, _part(progress, _READING, 1))
        tried: AnyRecogniser | None = final
        scored_on = f"Scored on {test_file.name}, which played no part in training."
    else:
        rest, held_out = _hold_out(known, seed)
        middle = _READING + (1 - _READING) * bool(held_out) * len(rest) / (len(rest) + len(known))
        tried = fit(rest, _part(progress, _READING, middle), "trial")[0] if held_out else None
        final, method, endings = fit(known, _part(progress, middle, 1))
        scored_on = (
            f"Scored on {len(held_out):,} held out of a trial run. The final model learned from them all."
            if held_out
            else "There is no score: holding samples out takes at least two different ones of a label."
        )
    scores = score(tried, held_out) if tried and held_out else None
    before = score(start, held_out) if start and familiar and held_out else None
    if progress:
        progress(1)
    return DigitTraining(final, len(known), method, scored_on, scores, before, known.skipped, endings)


def evaluate_digits(
    data: Data, *, model: PathLike | AnyRecogniser | None = None, progress: Progress | None = None
) -> DigitScores:
    """Score the shipped model, or another, on labelled samples. Of a folder of IDX files, the test set is used."""
    recogniser = _opened(model)
    source, test_file = sources(data)
    known = read_labelled(test_file or source, _part(progress, 0, 0.5), pen=pen_for(recogniser))
    return score(recogniser, known, _part(progress, 0.5, 1))


def _opened(model: PathLike | AnyRecogniser | None) -> AnyRecogniser:
    return model if isinstance(model, AnyRecogniser) else load_recogniser(model)


def _adaptable(start: AnyRecogniser | None, known: Labelled) -> Recogniser | None:
    """Return ``start``, having checked that these samples can adapt it, or can teach a model that has no start."""
    labels = set(known.labels)
    if isinstance(start, ClassicRecogniser):
        raise NoronError("A classic recogniser cannot be adapted. Train a new one on all the samples.")
    # Digits are rehearsed from synthetic strokes. Other symbols can be kept only by showing them again.
    if start and (absent := [symbol for symbol in start.symbols if symbol not in {*labels, *string.digits}]):
        raise NoronError(f"The model would forget {listed(absent)}. Add some samples of those as well.")
    if not start and len(labels) < 2:
        raise NoronError(f"All the samples have the label {listed(labels)}. Learning from nothing takes at least two.")
    return start


def _hold_out(known: Labelled, seed: int) -> tuple[Labelled, Labelled]:
    """Set aside a third of each label. Copies of one picture stay together, or they would flatter the score."""
    pictures = [hashlib.sha256(ink.tobytes()).digest() for ink in known.inks]
    by_label: dict[str, list[bytes]] = defaultdict(list)
    for picture, label in dict(zip(pictures, known.labels, strict=True)).items():
        by_label[label].append(picture)
    random, chosen = np.random.default_rng(seed), set[bytes]()
    for group in by_label.values():
        count = min(round(_HELD_OUT * len(group)), _MOST_HELD_OUT)
        chosen.update(group[index] for index in random.choice(len(group), count, replace=False))
    held = np.array([picture in chosen for picture in pictures])
    return known.take(np.flatnonzero(~held).tolist()), known.take(np.flatnonzero(held).tolist())


def _part(progress: Progress | None, begin: float, end: float) -> Progress:
    return lambda share: progress(begin + share * (end - begin)) if progress else None
