"""Choosing between a team and one thread, on a simulated clock."""

import numpy as np
import pytest

from noron.networks.pacing import Pace


def seconds_for(pace, slices, team_cost):
    """The time for so many slices of 800 rows, which take one thread 20 ms."""
    left, spent = 800 * slices, 0.0
    while left > 0:
        rows = 100 if pace.is_trial else 800
        seconds = rows * 25e-6 * (team_cost() if pace.together else 1)
        pace.record(rows, seconds)
        left, spent = left - rows, spent + seconds
    return spent


@pytest.mark.parametrize("cost", [0.55, 0.9, 1.2, 3, 10])
def test_it_is_nearly_as_quick_as_the_better_way(cost):
    assert seconds_for(Pace(), 500, lambda: cost) < 1.08 * 10 * min(cost, 1)  # Trials, and the first slice.


def test_a_team_that_stalls_now_and_then_costs_little():
    rng = np.random.default_rng(0)

    assert seconds_for(Pace(), 500, lambda: rng.choice([0.6, 4])) < 1.1 * 10


def test_the_team_comes_back_when_the_neighbour_has_gone():
    pace = Pace()
    seconds_for(pace, 100, lambda: 5)

    assert seconds_for(pace, 500, lambda: 0.5) < 0.6 * 10
