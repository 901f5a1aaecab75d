"""Finding out whether later rows are harder to predict than random ones, and allowing for it in a score's range."""

import math

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.columns.targets import encode_all, numbered
from noron.models.dataset import Dataset
from noron.models.recipes.base import starting_biases
from noron.models.recipes.members import SHARP, MemberTemplate, Schedule, train_member
from noron.models.validation.folds import most_scored
from noron.models.validation.metrics import ClassScore, QuantityScore, Scores
from noron.models.validation.split import Holdout, dealt
from noron.networks.threads import map_threads
from noron.options import Progress

_MOST_ROWS = 12_000
_FEWEST_LATER = 5
_STANDARD_ERRORS, _LEAST_EXCESS = 1.65, 0.05
_WORSE_NEXT_TIME = 4.0  # What time added to the loss was one draw. The next may be this many times as much.


def are_later_harder(data: Dataset, later: Holdout, seed: int, progress: Progress) -> bool:
    """Predict the latest rows twice with one quick network: from the earlier rows, and from rows of any time."""
    random = np.random.default_rng(seed)
    rows = np.sort(random.permutation(len(later.rows))[: min(_MOST_ROWS, most_scored(data.targets))])
    data, is_later = data.only(rows), later.rows[rows]
    earlier, latest = np.flatnonzero(~is_later), random.permutation(np.flatnonzero(is_later))
    halves = [latest[dealt(later.groups[rows][latest], 2) == half] for half in (0, 1)]
    if len(latest) < _FEWEST_LATER or not (data.inputs and all(map(len, halves))):
        return False
    if any(np.isnan(data.truth[part]).all(axis=0).any() for part in (earlier, latest)):
        return False
    template = MemberTemplate.of(SHARP, data.inputs, tuple(target.head for target in data.targets))
    samples = template.network.numbered_samples(data.positions, numbered(data.targets, data.truth), data.weights)
    wanted = encode_all(data.targets, data.truth)

    def losses(job: tuple[int, Integers, Integers]) -> Floats:
        place, learned, tested = job
        member = train_member(
            template,
            samples,
            learned.astype(np.int32),
            tested,
            schedule=Schedule.for_rows(len(learned)),
            biases=starting_biases(template.network.architecture.heads, wanted[learned]),
            random=np.random.default_rng([seed, place]),
            progress=lambda share: progress(0.0),
            checked=lambda member: None,
        )
        outputs = member.at(int(np.argmin(member.errors))).answer(samples, tested)[0]
        squares: Floats = np.nansum((outputs - wanted[tested]) ** 2, axis=1, dtype=float)
        return squares if data.weights is None else squares * data.weights[tested]

    # All three learn from about as many rows.
    mixed = [np.append(random.permutation(earlier)[min(len(half), len(earlier) // 2) :], half) for half in halves]
    jobs = [(0, earlier, np.concatenate(halves)), (1, mixed[1], halves[0]), (2, mixed[0], halves[1])]
    from_before, *from_any_time = map_threads(losses, jobs)
    excess = from_before - np.concatenate(from_any_time)
    error = excess.std(ddof=1) / math.sqrt(len(excess))
    return bool(excess.mean() > max(_STANDARD_ERRORS * error, _LEAST_EXCESS * from_before.mean()))


def with_range_for_time(later: Scores, anytime: Scores) -> Scores:
    """Widen the range of a score on later rows. The periods to come may differ from the past more, or not at all."""
    match later.network, anytime.network:
        case ClassScore(accuracy=ours, accuracy_interval=(low, high)), ClassScore(accuracy=theirs) if theirs > ours:
            return later.widened(max(low - (theirs - ours), 0), min(high + (theirs - ours), 1))
        case QuantityScore(rmse=ours, rmse_interval=(_, high)), QuantityScore() as other if ours:
            share = max(1 - (other.rmse / ours) ** 2, 0)
            return later.widened(other.rmse_interval[0], high * math.sqrt(1 + (_WORSE_NEXT_TIME - 1) * share))
    return later
