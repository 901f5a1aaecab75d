"""Reading pictures that each hold one digit, many at a time."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from noron.digits.blots import Box, Ink
from noron.digits.images import Grey
from noron.digits.ink import boxes_of, located_ink, plain_inks, single_ink
from noron.digits.paper import SMALL
from noron.digits.readings import UNSURE, Digit, Reading, Readings, names_of
from noron.digits.recogniser import Recogniser
from noron.networks.threads import map_threads

_BLOCK = 512  # Few enough for their inks to stay in the processor's cache.
_HALF_INK = 0.12  # A crop whose lightness is this near to a half could have either paper.


def read_singles(greys: Sequence[Grey] | Grey, recogniser: Recogniser) -> Readings:
    """Read one digit from each picture. A stack of small clean pictures takes a few whole-array steps."""
    if not isinstance(greys, np.ndarray) and len({grey.shape for grey in greys}) == 1 and _is_crop(greys[0]):
        greys = np.array(greys)
    count = len(greys)
    best, confidence, sure = np.empty(count, np.int64), np.empty(count, np.float32), np.empty(count, bool)
    special: dict[int, tuple[Ink, Box]] = {}  # What is not simply its stretched picture.

    def judge(rows: slice | list[int], inks: Sequence[Ink] | Ink) -> None:
        judgement = recogniser.judge(inks)
        best[rows] = np.where(judgement.confidence > 0, judgement.best, -1)
        confidence[rows], sure[rows] = judgement.confidence, judgement.sure

    def read_block(start: int) -> None:
        rows = slice(start, start + _BLOCK)
        uneven, block = range(count)[rows], greys[rows]
        others = list(uneven)
        if isinstance(block, np.ndarray) and _is_crop(block[0]):
            inks, clean, lightness = plain_inks(block)
            judge(rows, inks)
            others = (start + np.flatnonzero(~clean)).tolist()
            if len(either := np.flatnonzero(clean & (abs(lightness - 0.5) < _HALF_INK))):
                try_negatives(start + either, 1 - inks[either])
        if others:
            special.update((row, located_ink(greys[row])) for row in others)
            judge(others, [special[row][0] for row in others])

    def try_negatives(rows: np.ndarray, negatives: Ink) -> None:
        better = recogniser.judge(negatives).confidence > confidence[rows]
        if better.any():
            chosen = rows[better].tolist()
            special.update(zip(chosen, zip(negatives[better], _boxes(negatives[better]), strict=True), strict=True))
            judge(chosen, negatives[better])

    def inks_of(row: int) -> list[Ink]:
        return [special[row][0] if row in special else single_ink(greys[row])]

    def make(rows: slice) -> list[Reading]:
        chosen, names = range(count)[rows], names_of(recogniser)
        plain = [row for row in chosen if row not in special]
        boxes = iter(_boxes(plain_inks(np.asarray(greys)[plain])[0]) if plain else [])
        readings = []
        answers = zip(chosen, best[rows].tolist(), confidence[rows].tolist(), sure[rows].tolist(), strict=True)
        for row, guess, chance, certain in answers:
            box = special[row][1] if row in special else next(boxes)
            digits = [Digit(names[guess], chance, box, certain)] if guess >= 0 else []
            text = recogniser.symbols[guess] if certain else UNSURE * len(digits)
            readings.append(Reading(text, digits, partial(inks_of, row), recogniser))
        return readings

    map_threads(read_block, range(0, count, _BLOCK))
    return Readings(best, confidence, sure, make)


def _is_crop(grey: Grey) -> bool:
    return min(grey.shape) <= SMALL and grey.size <= 4 * SMALL**2


def _boxes(inks: Ink) -> list[Box]:
    return list(map(tuple, boxes_of(inks).tolist()))
