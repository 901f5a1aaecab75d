"""How good some answers are, beside the baselines."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Flags, Floats, Integers
from noron.messages import Message, sentences
from noron.models.validation.ranking_scores import by_class, overall
from noron.models.validation.weighted import effective_rows, normalised, of_rows

if TYPE_CHECKING:
    from noron.models.columns.targets import Target

_Z = 1.96  # For 95% intervals.
_LEAST_PROBABILITY = 1e-7
_TAIL = 0.1  # A value is far if it lies beyond the range between the tails by that range's width.
# Averaging m networks leaves 1/m of their disagreement. From 3 to 18 that gains this much of what 1 to 3 did.
_FURTHER_GAIN = (1 / 3 - 1 / 18) / (1 - 1 / 3)


class ClassScore(msgspec.Struct, frozen=True, tag="classification", tag_field="task"):
    accuracy: float
    accuracy_interval: tuple[float, float]
    log_loss: float
    auc: float | None  # The mean of each class's against the rest; None if the rows are all of one class.
    average_precision: float | None = None  # The rarer of two classes', or the mean of more. Format 1 has none.
    within_one: float | None = None  # Of ordered classes, the share predicted as the true one or its neighbour.


class QuantityScore(msgspec.Struct, frozen=True, tag="regression", tag_field="task"):
    rmse: float
    rmse_interval: tuple[float, float]
    mae: float
    r2: float | None  # None if the true values are all the same.


Score = ClassScore | QuantityScore


class Scores(msgspec.Struct, frozen=True):
    """One target's scores on the same ``rows``. ``trivial`` always answers the commonest class, or the mean.

    For classes, ``confusion`` counts the rows by true class (down) and predicted class (across), and ``recall`` is
    the share of each class that was found. ``precision`` is the share of the rows predicted as a class that were of it,
    and ``average_precision`` the mean of that share down a ranking, at each row of the class.
    """

    target: str
    rows: int
    network: Score
    linear: Score | None
    trivial: Score
    verdict: Message
    recall: dict[str, float | None] | None = None
    confusion: list[list[int]] | None = None
    precision: dict[str, float | None] | None = None
    average_precision: dict[str, float | None] | None = None
    trivial_answer: float | None = None
    """The mean, or the commonest class's place, if it was found from only some of training, such as earlier rows."""

    @property
    def tone(self) -> Literal["good", "fair", "poor"]:
        """The verdict in a word."""
        finding, *reservations = self.verdict.parts
        return "poor" if finding.code.endswith(".useless") else "fair" if reservations else "good"

    def widened(self, low: float = math.inf, high: float = -math.inf) -> "Scores":
        """Stretch the range of the network's accuracy or RMSE so far that it reaches ``low`` and ``high``."""
        name = "accuracy_interval" if isinstance(self.network, ClassScore) else "rmse_interval"
        least, most = getattr(self.network, name)
        network = msgspec.structs.replace(self.network, **{name: (min(least, low), max(most, high))})
        return msgspec.structs.replace(self, network=network)


@dataclass(frozen=True)
class Judge(ABC):
    """Scores answers against one ``truth``. Rows within ``groups`` are not independent evidence."""

    truth: Floats
    groups: Integers | None
    weights: Floats | None = field(default=None, kw_only=True)  # With a mean of 1.
    trivial_answer: ClassVar[str]

    @abstractmethod
    def losses(self, answers: Floats) -> Floats:
        """Each row's part in the headline score."""

    @abstractmethod
    def score(self, answers: Floats, gain: float = 0.0) -> Score:
        """``gain`` is a share of the loss that new answers may be spared. It widens the better end of the interval."""

    def fine_losses(self, answers: Floats) -> Floats:
        """The losses by which two sets of answers are compared."""
        return self.losses(answers)

    def mostly_beats(self, answers: Floats, rivals: Floats | None = None) -> bool:
        """Say whether the answers are clearly better once far values are drawn in."""
        return False

    def reservation(self, answers: Floats, trivial: Floats) -> str:
        """What to add to a verdict that the answers beat the ``trivial`` one."""
        return ""

    def detailed(self, scores: Scores, answers: Floats) -> Scores:
        return scores

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))

    @property
    def effective_rows(self) -> float:
        return len(self.truth) if self.weights is None else effective_rows(self.weights)

    def standard_error(self, values: Floats) -> float:
        """Of the ``mean``. A few heavy rows may lie near it by luck, so it is at least what their weights imply."""
        apart, least = values - self.mean(values), 0.0
        if self.weights is not None:
            apart, least = apart * self.weights, len(values) * math.sqrt(self.mean(apart**2) / self.effective_rows)
        alone = max(float(np.linalg.norm(apart)), least)
        if self.groups is not None and (families := np.count_nonzero(np.bincount(self.groups))) > 1:
            alone = max(
                alone, float(np.linalg.norm(np.bincount(self.groups, apart))) * math.sqrt(families / (families - 1))
            )
        return alone / len(values)

    def is_clearly_less(self, losses: Floats, rivals: Floats) -> bool:
        return bool(self.mean(rivals - losses) > _Z * self.standard_error(rivals - losses) + 1e-12)

    def beats(self, answers: Floats, rivals: Floats) -> bool:
        """Say whether the answers miss by less: clearly so, either in all the rows or with far values drawn in."""
        own, theirs = self.fine_losses(answers), self.fine_losses(rivals)
        return self.is_clearly_less(own, theirs) or (
            self.mean(own) < self.mean(theirs) and self.mostly_beats(answers, rivals)
        )


@dataclass(frozen=True)
class ClassJudge(Judge):
    labels: list[str]
    ranks: tuple[int, ...] = ()  # Of the first classes, if they have an order.
    trivial_answer = "verdict.commonest"

    def losses(self, answers: Floats) -> Floats:
        return np.asarray(answers.argmax(axis=1) != self.truth, float)

    def fine_losses(self, answers: Floats) -> Floats:
        """The Brier score, less a constant."""
        return np.einsum("rc,rc->r", answers, answers) - 2 * self._of_truth(answers)  # type: ignore[no-any-return]

    def score(self, answers: Floats, gain: float = 0.0) -> Score:
        losses = self.losses(answers)
        mean, error = self.mean(losses), self.standard_error(losses)
        low, high = wilson_interval(1 - mean, mean * (1 - mean) / error**2 if error else self.effective_rows)
        log_loss = self.mean(-np.log(np.maximum(self._of_truth(answers), _LEAST_PROBABILITY)))
        return ClassScore(
            1 - mean,
            (low, high + gain * (1 - high)),
            log_loss,
            *overall(self.truth, answers, self.weights),
            self._within_one(answers),
        )

    def reservation(self, answers: Floats, trivial: Floats) -> str:
        if self.is_clearly_less(self.losses(answers), self.losses(trivial)):
            return ""
        return Message("verdict.by-probabilities")

    def detailed(self, scores: Scores, answers: Floats) -> Scores:
        count, familiar = len(self.labels), self.truth >= 0
        pairs = self.truth[familiar].astype(int) * count + answers[familiar].argmax(axis=1)
        confusion = np.bincount(pairs, minlength=count**2).reshape(count, count).tolist()
        masses = np.bincount(pairs, of_rows(self.weights, familiar), count**2).reshape(count, count).tolist()
        recall = {
            label: row[index] / sum(row) if any(row) else None
            for index, (label, row) in enumerate(zip(self.labels, masses, strict=True))
        }
        called = np.bincount(answers.argmax(axis=1), self.weights, count).tolist()
        precision = {
            label: masses[index][index] / called[index] if called[index] else None
            for index, label in enumerate(self.labels)
        }
        found = {
            self.labels[index]: each.average_precision for index, each in by_class(self.truth, answers, self.weights)
        }
        averages = dict.fromkeys(self.labels) | found
        return msgspec.structs.replace(
            scores, recall=recall, confusion=confusion, precision=precision, average_precision=averages
        )

    def _within_one(self, answers: Floats) -> float | None:
        if not self.ranks:
            return None
        ranks = np.array([*self.ranks, math.nan])  # The last is for a pooled class, or one that training never saw.
        truth, predicted = self.truth.astype(int), answers.argmax(axis=1)
        return self.mean(((truth == predicted) | (np.abs(ranks[truth] - ranks[predicted]) <= 1)).astype(float))

    def _of_truth(self, probabilities: Floats) -> Floats:
        classes = self.truth.astype(int)
        return np.where(classes < 0, 0, probabilities[np.arange(len(classes)), classes])


@dataclass(frozen=True)
class QuantityJudge(Judge):
    scale: float  # Of the misses, taken out first lest their squares overflow.
    trivial_answer = "verdict.mean"

    def losses(self, answers: Floats) -> Floats:
        return np.clip((self.truth - answers) / self.scale, -1e50, 1e50) ** 2

    def mostly_beats(self, answers: Floats, rivals: Floats | None = None) -> bool:
        """Compare squared misses after winsorising, since a few far rows swell a standard error as much as any gain.

        With no ``rivals``, it is against the mean of the winsorised truth. Nothing that is independent of the truth
        can beat that, however heavy or lopsided its tails.
        """
        rising, tail = np.sort(self.truth / self.scale), math.ceil(_TAIL * len(self.truth))
        low, high = rising[min(tail, len(rising) // 2)], rising[max(-1 - tail, -(len(rising) // 2) - 1)]
        if low >= high:
            return False

        def drawn_in(values: Floats) -> Floats:
            return (np.clip(values / self.scale, 2 * low - high, 2 * high - low) - low) / (high - low)  # type: ignore[no-any-return]

        truth = drawn_in(self.truth)
        theirs = self.mean(truth) if rivals is None else drawn_in(rivals)
        return self.is_clearly_less((truth - drawn_in(answers)) ** 2, (truth - theirs) ** 2)

    def score(self, answers: Floats, gain: float = 0.0) -> Score:
        losses = self.losses(answers)
        mean, error = self.mean(losses), self.standard_error(losses)
        # Squared errors are skewed, so the interval is symmetric in their logarithm.
        rmse, stretch = math.sqrt(mean) * self.scale, math.exp(_Z * error / (2 * (mean or 1.0)))
        variance = self.mean((self.truth / self.scale - self.mean(self.truth / self.scale)) ** 2)
        r2 = 1 - mean / variance if variance and np.ptp(self.truth) else None
        interval = rmse / stretch * math.sqrt(1 - gain), rmse * stretch
        return QuantityScore(rmse, interval, self.mean(np.sqrt(losses)) * self.scale, r2)


def score_target(
    target: "Target",
    truth: Floats,
    answers: Floats,
    linear: Floats | None = None,
    *,
    guess: Floats | None = None,
    groups: Integers | None = None,
    gain: float = 0.0,
    weights: Floats | None = None,
) -> Scores:
    """Score the rows whose truth is known. ``guess`` is the trivial answer, if not the one from all of training."""
    known = row_index(~np.isnan(truth))
    answers, linear = answers[known], None if linear is None else linear[known]
    judge = target.judge(
        truth[known], answers, None if groups is None else np.unique(groups[known], return_inverse=True)[1]
    )
    if weights is not None:
        judge = replace(judge, weights=normalised(weights[known]))
    trivial = np.broadcast_to(target.guess() if guess is None else guess, answers.shape)
    scores = Scores(
        target.name,
        len(answers),
        judge.score(answers, gain),
        None if linear is None else judge.score(linear),
        judge.score(trivial),
        _verdict(judge, answers, linear, trivial, "verdict.forecast." if target.leans_on else "verdict."),
        trivial_answer=None if guess is None else float(guess if target.is_continuous else guess.argmax()),
    )
    return judge.detailed(scores, answers)


def further_gain(target: "Target", truth: Floats, blend: Floats, parts: Iterable[tuple[float, Floats]]) -> float:
    """Estimate what share of a held-out blend's loss the whole ensemble, or its student, is spared."""
    known = row_index(~np.isnan(truth))
    judge = target.judge(truth[known], blend[known], None)
    together = judge.losses(blend[known]).mean()
    alone = sum(weight * judge.losses(answers[known]).mean() for weight, answers in parts)
    return float(np.clip(_FURTHER_GAIN * (alone / together - 1), 0, 0.3)) if together else 0.0


def row_index(marked: ArrayLike) -> Flags | slice:
    """Return an index for the marked rows that copies nothing if they are all marked."""
    return slice(None) if np.all(marked) else np.asarray(marked)


def _verdict(judge: Judge, answers: Floats, linear: Floats | None, trivial: Floats, of: str) -> Message:
    """The first sentence is the finding, whose code begins with ``of``. Any others are reservations."""
    guess = Message(judge.trivial_answer)
    own, guessed = judge.fine_losses(answers), judge.fine_losses(trivial)
    if not (judge.is_clearly_less(own, guessed) or judge.mostly_beats(answers)):
        return sentences(Message(f"{of}useless", guess=guess), Message("verdict.beware"))
    if judge.mean(own) >= judge.mean(guessed):
        return sentences(Message(f"{of}mostly", guess=guess), Message("verdict.not-overall"))
    aside = judge.reservation(answers, trivial)
    if linear is None or judge.beats(answers, linear):
        return sentences(Message(f"{of}beats" if linear is None else f"{of}beats-both", guess=guess), aside)
    against_linear = Message("verdict.worse-than-linear" if judge.beats(linear, answers) else "verdict.like-linear")
    return sentences(Message(f"{of}beats", guess=guess), aside, against_linear)


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """An interval for a share that stays sensible for few rows and near 0 or 1."""
    middle, weight = share + _Z**2 / (2 * rows), 1 + _Z**2 / rows
    reach = _Z * math.sqrt(share * (1 - share) / rows + _Z**2 / (4 * rows**2))
    return max(0.0, (middle - reach) / weight), min(1.0, (middle + reach) / weight)
