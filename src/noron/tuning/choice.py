"""What the model is to be made of: a blend of the best trials, or one plain network."""

import math
from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats
from noron.models.recipes.base import Recipe
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.recipes.mixture import Mixture
from noron.tuning.trials import Answers, Trial, is_plain, ranked, recipe_of

_SHORTLIST, _MOST_BLENDED, _VOTES = 10, 8, 16
# A held-out row is answered by a sixth of a blend's networks, so a plain network must lead by what the rest would add.
_CLEARLY = 0.97


@dataclass(frozen=True)
class Choice:
    """Some ``trials``, their ``shares``, which add up to 1, and their ``score`` together on the searched rows."""

    trials: list[Trial]
    shares: list[float]
    score: float

    @property
    def is_default(self) -> bool:
        return not any(trial.settings for trial in self.trials)

    @property
    def seconds(self) -> float:
        return sum(trial.seconds for trial in self.trials)

    @property
    def recipe(self) -> Recipe:
        if self.is_default:
            return EmbeddingEnsemble()
        if is_plain(self.trials[0].settings):
            return recipe_of(self.trials[0].settings)
        return Mixture(tuple(recipe_of(trial.settings) for trial in self.trials), tuple(self.shares))


def shortlist(trials: list[Trial]) -> list[Trial]:
    """Return those that may be blended: the default committee, and the few that add most to it."""
    rivals = [trial for trial in trials[1:] if trial.paired is not None]
    rivals.sort(key=lambda trial: (trial.paired, trial.number))
    return [*trials[:1], *rivals[:_SHORTLIST]]


def choose(trials: list[Trial], answers: dict[int, Answers], seconds: float = math.inf) -> Choice:
    """Choose among the ``trials``, of which the default is first, some that took at most so many ``seconds`` in all."""
    best = _blend(shortlist(trials), answers, seconds)
    for trial in ranked(trials):
        is_affordable = is_plain(trial.settings) and trial.seconds <= seconds
        if is_affordable and trial.score is not None and trial.score < _CLEARLY * best.score:
            return Choice([trial], [1.0], trial.score)
    return best


def _blend(trials: list[Trial], answers: dict[int, Answers], seconds: float) -> Choice:
    """The default has the first vote, and each further one goes where it helps most (Caruana et al., 2004)."""
    default, costs = answers[trials[0].number], np.array([trial.seconds for trial in trials])
    values, single = np.array([answers[trial.number].values for trial in trials]), np.eye(len(trials))

    def score(votes: Floats) -> float:
        used = votes > 0
        if used[1:].any() and (used.sum() > _MOST_BLENDED or costs[used].sum() > seconds):
            return math.inf
        return default.loss(np.einsum("t,tr->r", votes / votes.sum(), values))

    votes = single[0]
    for _ in range(_VOTES - 1):
        votes = min(votes + single, key=score)
    votes = min(single[0], votes, key=score)
    places = sorted(np.flatnonzero(votes), key=lambda place: trials[place].number)
    return Choice([trials[place] for place in places], (votes[places] / votes.sum()).tolist(), score(votes))
