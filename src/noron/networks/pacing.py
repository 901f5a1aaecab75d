"""Choosing between a team of threads and one alone, by which has lately been quicker.

A partner that loses its core to another program in the middle of a share holds everyone up. Who does a share changes
no result, so the choice may follow the clock.
"""

import math

_PATIENCE = 20  # The slower way is tried again after this many times what it last lost, so trials cost a twentieth.
_SHORTEST_REST, _LONGEST_REST = 0.05, 2.0  # In seconds.


class Pace:
    """``together`` says how to run the next slice, and ``is_trial`` that it should be a short one."""

    def __init__(self) -> None:
        self.together, self.is_trial = True, True
        self._costs = {True: math.inf, False: math.inf}  # Seconds for a row.
        self._rest = 0.0

    def record(self, rows: int, seconds: float) -> None:
        """Take in how long a slice took."""
        mine, other = seconds / rows, self._costs[not self.together]
        self._costs[self.together] = mine
        self._rest -= seconds
        if mine > other:
            self._rest = min(max(_PATIENCE * (mine - other) * rows, _SHORTEST_REST), _LONGEST_REST)
            self.together, self.is_trial = not self.together, False
        elif self._rest <= 0 and not self.is_trial:
            self.together, self.is_trial = not self.together, True
        elif self.is_trial:
            self._rest, self.is_trial = _SHORTEST_REST * (other < math.inf), False
