"""Sharing out the time, so that the work after the last trial also ends within the budget."""

import math
from dataclasses import dataclass
from time import monotonic

from noron.tuning.choice import Choice
from noron.tuning.trials import Trial

_USUAL_BUDGET, _COMMITTEES_IN_A_BUDGET = 60.0, 15
# What is chosen is trained twice more: to score it, and on all the rows. That is so many times as long as its trials.
_AFTERWARDS = 2.4
_RESERVED = 0.5  # The most of the budget that is kept for that. A blend that needs more gives up its costliest trials.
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

    def room(self, trials: list[Trial]) -> float:
        """Return how long the trials that are chosen may have taken. The committee is scored beside them."""
        return (self.budget(trials) - self.spent - _AFTERWARDS * trials[0].seconds) / _AFTERWARDS

    def left(self, trials: list[Trial], choice: Choice) -> float:
        """Return the seconds left for trials."""
        return _AFTERWARDS * self.room(trials) - min(_AFTERWARDS * choice.seconds, _RESERVED * self.budget(trials))

    def limit(self, trials: list[Trial], choice: Choice) -> float:
        """Return how long a new trial may take, or 0 if not even a quick one would finish."""
        committee = trials[0].seconds
        should_it_win = (self.room(trials) - committee) * _AFTERWARDS / (1 + _AFTERWARDS)
        most = min(self.left(trials, choice), should_it_win, max(self.budget(trials) / 6, 2 * committee))
        return most if most >= committee else 0.0
