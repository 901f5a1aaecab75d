"""Connectionist temporal classification (Graves et al., 2006): the chance of a text, over all ways to place it.

Each frame says a symbol or the blank, number 0. Repeats are merged and blanks dropped. A path's states are the text's
symbols, with a blank before, between and after them.
"""

import math

from noron.arrays import Floats, Integers
from noron.kernels.compiler.decorators import inline, kernel


@kernel
def ctc_deltas(chances: Floats, text: Integers, endless: int, paths: Floats, deltas: Floats) -> float:
    """Return minus the log chance of ``text``, and write its derivative by the net inputs behind the ``chances``.

    The ``endless`` symbol may be said again and again for one in the text. ``paths`` is room for two more than the
    frames by the states, in double precision. A text that does not fit the frames costs and teaches nothing.
    """
    frames, states, loss = len(chances), 2 * len(text) + 1, 0.0
    for frame in range(frames):
        total = 0.0
        for state in range(states):
            arriving = 1.0 if state < 2 else 0.0
            if frame:
                arriving = paths[frame - 1, state] * _may_stay(text, state, endless)
                for back in range(1, 1 + _reach(text, state)):
                    arriving += paths[frame - 1, state - back]
            paths[frame, state] = arriving * _said(chances, frame, text, state, endless)
            total += paths[frame, state]
        loss -= math.log(total)
        for state in range(states):
            paths[frame, state] /= total
    ending = paths[frames - 1, states - 1] + (paths[frames - 1, states - 2] if len(text) else 0.0)
    if ending < 1e-200:
        return 0.0
    for frame in range(frames - 1, -1, -1):
        onwards, later, total = frames + frame % 2, frames + 1 - frame % 2, 0.0
        for state in range(states):
            leaving = 1.0 if state >= states - 2 else 0.0
            if frame < frames - 1:
                leaving = 0.0
                for ahead in range(state + 1 - _may_stay(text, state, endless), min(state + 3, states)):
                    if ahead - state <= _reach(text, ahead):
                        leaving += paths[later, ahead] * _said(chances, frame + 1, text, ahead, endless)
            paths[onwards, state] = leaving
            total += leaving * paths[frame, state]
        for symbol in range(chances.shape[1]):
            deltas[frame, symbol] = chances[frame, symbol]
        for state in range(states):
            paths[onwards, state] /= total
            share, symbol = paths[onwards, state] * paths[frame, state], text[state // 2] if state % 2 else 0
            if _follows(text, state, endless):
                again = share * chances[frame, endless] / _said(chances, frame, text, state, endless)
                deltas[frame, endless] -= again
                share -= again
            deltas[frame, symbol] -= share
    return loss - math.log(ending)


@inline
def _may_stay(text: Integers, state: int, endless: int) -> bool:
    """The endless symbol's repeats belong to the blank after it, so that no path is counted twice."""
    return bool(state % 2 == 0 or text[state // 2] != endless)


@inline
def _follows(text: Integers, state: int, endless: int) -> bool:
    return bool(state > 0 and state % 2 == 0 and text[state // 2 - 1] == endless)


@inline
def _reach(text: Integers, state: int) -> int:
    """From how many states back a path may come. It skips a blank only between different symbols."""
    return 2 if state > 1 and state % 2 and text[state // 2] != text[state // 2 - 1] else min(state, 1)


@inline
def _said(chances: Floats, frame: int, text: Integers, state: int, endless: int) -> float:
    """The chance that a frame says what a state needs."""
    chance = float(chances[frame, text[state // 2] if state % 2 else 0]) + 1e-30
    return chance + float(chances[frame, endless]) if _follows(text, state, endless) else chance
