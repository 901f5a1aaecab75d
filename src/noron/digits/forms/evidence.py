"""Choosing each cell's text with the help of its column, whose cells tend to be of one *shape*.

The network has learned from columns of every kind. Its chances are therefore multiplied by how common each text's
shape is among the column's other cells. Nothing is assumed of the digits themselves, since an odd mark may be true.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from noron.digits.forms.network import LETTERS, SCRAWL
from noron.digits.forms.texts import Texts, is_sensible, value_of

SURE = 0.9  # The least chance of a sure answer.
_SCALES = 10, 20, 100  # The usual tops of marks.
_UNSEEN, _UNSEEN_SIGN = 0.4, 2.0  # Imagined cells with any new shape, and with a blank or a dash.
_SENSELESS = 0.1
_LOST_POINT = 0.25  # The chance that a point is there and cannot be seen. A tenth of that if the number is under 21.
_LEAST_SHOWN = 0.02
_SURE_OUT_OF_PLACE = 0.99  # For words among numbers.
_DOUBT = 0.002  # That the text is none of those found.
_FEWEST_MARKS, _MOSTLY = 2, 0.4


class Choice(NamedTuple):
    text: str
    chance: float
    sure: bool


def choose(column: Sequence[Texts]) -> list[Choice]:
    """Return the likeliest text of each of a column's cells."""
    tenths = _is_in_tenths(column)
    column = [_with_lost_points(texts) if tenths else texts for texts in column]
    shapes = {text: _shape(text) for text in {text for texts in column for text in texts}}
    beliefs = [*column]
    for _ in range(2):
        counted = ({text: each[text] for text in each if not (tenths and _may_lack_a_point(text))} for each in beliefs)
        own = [_by_shape(texts, shapes) for texts in counted]
        counts: Counter[str] = Counter()
        for each in own:
            counts.update(each)
        beliefs = [_weighed(texts, shapes, counts, mine) for texts, mine in zip(column, own, strict=True)]
    choices, written = [], counts.total() - counts[""]
    for seen, texts in zip(column, beliefs, strict=True):
        text = max(texts, key=lambda each: texts[each], default=SCRAWL)
        chance, is_plain = texts.get(text, 0.0), is_sensible(text) and not (tenths and _may_lack_a_point(text))
        # A column may settle a doubt, but not overrule what the cell shows.
        least = _SURE_OUT_OF_PLACE if text == LETTERS and 2 * counts[LETTERS] < written else _LEAST_SHOWN
        choices.append(Choice(text, chance, chance >= SURE and is_plain and seen[text] >= least))
    return choices


def _shape(text: str) -> str:
    """A number's is its size and its decimals. Those of other texts are their signs and lengths."""
    if (value := value_of(text)) is None:
        return re.sub(r"\d", "9", text)
    whole, _, decimals = text.partition(".")
    is_padded = len(whole) > 1 and whole.startswith("0")
    size = f"{len(whole)} digits" if is_padded or abs(value) > _SCALES[-1] else bisect_left(_SCALES, abs(value))
    return f"{'-' * (value < 0)}{size} with {len(decimals)}"


def _by_shape(texts: Texts, shapes: dict[str, str]) -> Counter[str]:
    found: Counter[str] = Counter()
    for text, chance in texts.items():
        found[shapes[text]] += chance  # type: ignore[assignment]
    return found


def _weighed(texts: Texts, shapes: dict[str, str], counts: Counter[str], own: Counter[str]) -> Texts:
    def weight(text: str) -> float:
        others = max(counts[shapes[text]] - own[shapes[text]], 0)
        if text in ("", "-", "/", SCRAWL):  # An empty column does not make a mark in it less likely.
            return max(_UNSEEN_SIGN, min(others, usual))
        return (others + _UNSEEN) * (1 if is_sensible(text) else _SENSELESS)

    usual = max((count - own[shape] for shape, count in counts.items() if shape not in ("", LETTERS)), default=0) / 2
    weights = {text: chance * weight(text) for text, chance in texts.items()}
    total = sum(weights.values()) + (_DOUBT + max(1 - sum(texts.values()), 0)) * (_UNSEEN + usual / 2)
    return {text: each / total for text, each in weights.items()}


def _is_in_tenths(column: Sequence[Texts]) -> bool:
    """Say whether a column is of marks up to 10 with decimals, even if many of its points were lost."""
    best = [max(texts, key=lambda each: texts[each], default="") for texts in column]
    numbers = [(text, value) for text in best if (value := value_of(text)) is not None]
    small = [text for text, value in numbers if 0 <= value <= _SCALES[0]]
    large = sum("." in text for text, value in numbers if value > _SCALES[0])
    with_points = sum("." in text for text in small)
    return with_points >= max(_FEWEST_MARKS, 4 * large) and len(small) >= _MOSTLY * len(numbers)


def _may_lack_a_point(text: str) -> bool:
    return text.isdigit() and len(text) in (2, 3) and text != "10"


def _with_lost_points(texts: Texts) -> Texts:
    found = dict(texts)
    for text, chance in texts.items():
        if _may_lack_a_point(text):
            pointed = "10.0" if text == "100" else f"{text[0]}.{text[1:]}"
            found[pointed] = found.get(pointed, 0) + chance * _LOST_POINT / (10 if int(text) <= _SCALES[1] else 1)
    return found
