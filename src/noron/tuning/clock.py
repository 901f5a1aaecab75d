"""Sharing out the time, so that the work after the last trial also ends within the budget."""

import math
from dataclasses import dataclass
from statistics import median
from time import monotonic

from noron.tuning.trials import Trial, ranked

_USUAL_BUDGET, _COMMITTEES_IN_A_BUDGET = 60.0, 15
# The winner is trained twice more: to score it, and on all the rows. That takes so many times as long as its trial.
_AFTERWARDS = 2.5
_GRACE = 5.0  # Seconds. To be this late with a model is better than to be punctual with none.


@dataclass(frozen=True)
class Clock:
    """``asked`` is the budget in seconds, or None for the usual one. Any ``trials`` start with the committee's."""

    start: float
    asked: float | None

    @property
    def spent(self) -> float:
        return monotonic() - self.start

    def budget(self, trials: list[Trial]) -> float:
        return self.asked or max(_USUAL_BUDGET, _COMMITTEES_IN_A_BUDGET * trials[0].seconds if trials else 0)

    def first_limit(self) -> float:
        """Return how long the committee's trial may take."""
        return ((self.asked or math.inf) + _GRACE - self.spent) / (1 + _AFTERWARDS)

    def limit(self, trials: list[Trial]) -> float:
        """Return how long a new trial may take, or 0 if a typical one would no longer finish."""
        budget, committee = self.budget(trials), trials[0].seconds
        should_it_win = (budget - self.spent - committee) / (1 + _AFTERWARDS)
        if (room := min(self.left(trials), should_it_win)) < median(trial.seconds for trial in trials):
            return 0.0
        return min(room, max(budget / 10, 2 * committee))

    def affords(self, trials: list[Trial]) -> bool:
        """Say whether the last of the trials is in time to count. A cluster may have begun it late, or twice."""
        return ranked(trials)[0] is not trials[-1] or self.left(trials) > -_GRACE

    def left(self, trials: list[Trial]) -> float:
        """Return the seconds left for trials. A winner other than the committee has that scored beside it."""
        leader = ranked(trials)[0]
        afterwards = _AFTERWARDS * leader.seconds + (trials[0].seconds if leader.settings else 0)
        return self.budget(trials) - self.spent - afterwards
