"""What a cell may say: the likely texts behind its frames, each in the form in which it is handed back."""

import re
from collections import defaultdict

import numpy as np

from noron.arrays import Floats
from noron.digits.forms.network import BLANK, LETTERS, SCRAWL, SYMBOLS

Texts = dict[str, float]
"""The chance of each. Any text with a letter is ``LETTERS``, and a decimal comma is a point."""

_BEAM, _LEAST_CHANCE = 8, 3e-4
_POINT, _COMMA = SYMBOLS.index("."), SYMBOLS.index(",")
_NUMBER = r"-?\d+(\.\d+)?"
_SENSIBLE = re.compile(rf"|[-/+✓x]|{_NUMBER}[%+-]?|\d+([-/:.]\d+)+|{_NUMBER}/{_NUMBER}")
_IS_NUMBER = re.compile(_NUMBER).fullmatch


def likely_texts(chances: Floats) -> Texts:
    """Search with a beam of prefixes, each with its chance by the symbol that the last frame said."""
    chances = chances.copy()
    chances[:, _POINT] += chances[:, _COMMA]
    chances[:, _COMMA] = 0
    frames: list[list[tuple[str, float]]] = [[] for _ in chances]
    places = np.nonzero(chances > _LEAST_CHANCE)
    for frame, symbol, chance in zip(*(each.tolist() for each in (*places, chances[places])), strict=True):
        frames[frame].append((SYMBOLS[symbol], chance))
    beam = {("", BLANK): 1.0}
    for said in frames:
        longer: dict[tuple[str, str], float] = defaultdict(float)
        for (text, last), before in beam.items():
            for symbol, chance in said:
                if LETTERS in (text, symbol):
                    longer[LETTERS, BLANK] += before * chance
                else:
                    longer[text if symbol in (BLANK, last) else text + symbol, symbol] += before * chance
        beam = longer if len(longer) <= _BEAM else dict(sorted(longer.items(), key=lambda each: -each[1])[:_BEAM])
    texts: Texts = defaultdict(float)
    for (text, _), chance in beam.items():
        texts[_tidied(text)] += chance
    return dict(texts)


def mean_of(readings: list[Texts]) -> Texts:
    texts = dict.fromkeys(text for each in readings for text in each)
    return {text: sum(each.get(text, 0) for each in readings) / len(readings) for text in texts}


def _tidied(text: str) -> str:
    """A full stop after a number, as in a list, is dropped."""
    text = re.sub(r"^(\d*)½$", lambda half: f"{half[1] or 0}.5", text)
    return re.sub(r"(?<=\d)\.$", "", re.sub(r"^-+$", "-", text)) if text != "." else ""


def has_comma(chances: Floats) -> float:
    """Return how much more a cell shows of a comma than of a point."""
    return float((chances[:, _COMMA] - chances[:, _POINT]).sum())


def is_sensible(text: str) -> bool:
    """Say whether people would write this, as they would not ``7..5`` or ``8/``."""
    return text == LETTERS or (SCRAWL not in text and bool(_SENSIBLE.fullmatch(text)))


def value_of(text: str) -> float | None:
    return float(text) if _IS_NUMBER(text) else None
