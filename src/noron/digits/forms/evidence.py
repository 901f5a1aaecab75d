"""Choosing each cell's text with the help of its column, whose cells tend to be of one *shape* and on one scale.

The network has learned from columns of every kind. Its chance of a text is therefore multiplied by how much commoner
such a text is in this column, as the other cells show it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noron.arrays import Floats
from noron.digits.forms.network import LETTERS, SCRAWL
from noron.digits.forms.scales import SHARES, lifts_by_scale, usual_chance
from noron.digits.forms.texts import Texts, is_sensible

SURE = 0.9  # The least chance of a sure answer.
_NUMBER = "number"  # The shape of all that is on some scale.
_SIGNS = "", "-", "/"
_UNSEEN, _UNSEEN_SIGN = 0.4, 2.0  # Imagined cells with any new shape, and with a blank, a dash or a correction.
_SENSELESS = 0.1
_DOUBT = 0.002  # That the text is none of those found.
_LEAST_SHOWN = 0.1
_SURE_WORDS, _SURE_OUT_OF_PLACE = 0.9, 0.99  # Blurred figures look like words, all down their column.

_LOST_POINT = 0.25  # The chance that a point is there and cannot be seen. A tenth of that in a mark out of 20.
# Where so many marks show a point, the others may have lost theirs.
_POINTS_SHOWN, _FEWEST_POINTS = 1 / 3, 1.5
_HIGHEST_MARK = 20
_HAS_POINT = re.compile(r"\d\.\d\d?").fullmatch


class Choice(NamedTuple):
    text: str
    chance: float
    sure: bool


def choose(column: Sequence[Texts]) -> list[Choice]:
    """Return the likeliest text of each of a column's cells."""
    shown, missed = [*map(_with_lost_points, column)], [_missed(texts) + _DOUBT for texts in column]
    scales = _scales(shown, missed)
    lifted = [
        {text: chance * _lift(text, scale) for text, chance in texts.items()}
        for texts, scale in zip(shown, scales, strict=True)
    ]
    beliefs = [*column]
    for _ in range(2):
        own = [*map(_by_shape, beliefs)]
        counts: Counter[str] = Counter()
        for each in own:
            counts.update(each)
        beliefs = [*map(_weighed, lifted, missed, (counts - mine for mine in own))]
    are_words_odd, has_points = 2 * counts[LETTERS] < counts.total() - counts[""], _has_points(column)
    choices = []
    for seen, texts, scale in zip(shown, beliefs, scales, strict=True):
        text = max(texts, key=lambda each: texts[each], default=SCRAWL)
        # A column may settle a doubt, but not overrule what the cell shows.
        least = _LEAST_SHOWN if text != LETTERS else _SURE_OUT_OF_PLACE if are_words_odd else _SURE_WORDS
        is_plain = is_sensible(text) and seen[text] >= least and not _may_lack_a_point(text, scale, has_points)
        choices.append(Choice(text, texts.get(text, 0.0), is_plain and texts[text] >= SURE))
    return choices


def _missed(texts: Texts) -> float:
    """Return the chance of all the texts that were too unlikely to list. None of them has letters."""
    return max(1 - sum(texts.values()), 0)


def _scales(column: Sequence[Texts], missed: Sequence[float]) -> Floats:
    """Return, for each cell, the chance of each scale by the other cells."""
    fits = np.outer(missed, np.ones(len(SHARES)))
    for fit, texts in zip(fits, column, strict=True):
        for text, chance in texts.items():
            fit += chance * lifts_by_scale(text) * (1 if is_sensible(text) else _SENSELESS)
    others = np.log(fits).sum(axis=0) - np.log(fits)
    scales: Floats = np.exp(others - others.max(axis=1, keepdims=True)) * SHARES
    scales /= scales.sum(axis=1, keepdims=True)
    return scales


def _lift(text: str, scale: Floats) -> float:
    return float(lifts_by_scale(text) @ scale)


def _shape(text: str) -> str:
    return _NUMBER if usual_chance(text) else re.sub(r"\d", "9", text)


def _by_shape(texts: Texts) -> Counter[str]:
    found: Counter[str] = Counter({_NUMBER: _missed(texts)})
    for text, chance in texts.items():
        found[_shape(text)] += chance  # type: ignore[assignment]
    return found


def _weighed(texts: Texts, missed: float, others: Counter[str]) -> Texts:
    def weight(text: str) -> float:
        if SCRAWL in text:  # Any column has corrections.
            return max(_UNSEEN_SIGN, 2 * usual)
        if text in _SIGNS:  # An empty column does not make a mark in it less likely.
            return max(_UNSEEN_SIGN, min(others[text], usual))
        return (others[_shape(text)] + _UNSEEN) * (1 if is_sensible(text) else _SENSELESS)

    usual = max((count for shape, count in others.items() if shape not in ("", LETTERS)), default=0) / 2
    weights = {text: chance * weight(text) for text, chance in texts.items()}
    total = sum(weights.values()) + missed * (_UNSEEN + usual / 2)
    return {text: each / total for text, each in weights.items()}


def _with_point(text: str) -> str | None:
    """Return the mark that a whole number would be if it had lost its point."""
    if not text.isdigit() or len(text) not in (2, 3) or text == "10":
        return None
    return "10.0" if text == "100" else f"{text[0]}.{text[1:]}"


def _with_lost_points(texts: Texts) -> Texts:
    found = dict(texts)
    for text, chance in texts.items():
        if mark := _with_point(text):
            lost = _LOST_POINT / (10 if int(text) <= _HIGHEST_MARK else 1)
            found[mark] = found.get(mark, 0) + chance * lost * usual_chance(mark) / usual_chance(text)
    return found


def _has_points(column: Sequence[Texts]) -> bool:
    """A faint pen or a small photo loses points all down a column, so the few that show count for more."""
    shown, lacking = (
        sum(chance for texts in column for text, chance in texts.items() if is_so(text))
        for is_so in (_HAS_POINT, _with_point)
    )
    return shown >= max(_POINTS_SHOWN * (shown + lacking), _FEWEST_POINTS)


def _may_lack_a_point(text: str, scale: Floats, has_points: bool) -> bool:
    if not (mark := _with_point(text)):
        return False
    return (has_points and not 10 < int(text) <= _HIGHEST_MARK) or 2 * _lift(text, scale) < _lift(mark, scale)
