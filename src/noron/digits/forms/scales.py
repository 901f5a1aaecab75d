"""The scales that a column of numbers may be on, such as halves from 0 to 10, and how well a text fits each.

Within a scale all values are alike: a mark of 1.5 among 7s may be true, and matters most when it is.
"""

import re
from functools import lru_cache

import numpy as np

from noron.arrays import Floats

_TENTHS = [f".{digit}" for digit in range(1, 10)]
_HUNDREDTHS = [f".{digits:02}" for digits in range(100)]
_STEPS = [".5"], [".25", ".5", ".75"], _TENTHS
_WHOLE_WRITTEN = [""], [".0"], ["", ".0"]  # Some teachers write 7, some 7.0, and some either.

# How a scale's numbers may end, and the tops of scales. Each has about its share of columns.
_ENDINGS = {
    ("",): 0.42,
    **{(*whole, *step): 0.06 for step in _STEPS for whole in _WHOLE_WRITTEN},
    (".00", ".25", ".50", ".75"): 0.01,
    (*_HUNDREDTHS,): 0.02,
    ("", ".0", *_TENTHS, *_HUNDREDTHS): 0.01,
}
_TOPS = {10: 0.66, 20: 0.14, 100: 0.12, 1000: 0.05, 10_000: 0.03}
_LENGTHS, _OF_ONE_LENGTH = np.arange(2, 17), 0.08  # Ids, and numbers that are padded with zeros.
_OFF_SCALE = 0.03  # The share of a column's numbers that do not keep to its scale.
_REMEMBERED = 1 << 13
_NUMBER = re.compile(r"(\d{1,16})(\.\d\d?)?")

SHARES: Floats = np.r_[
    np.outer([*_TOPS.values()], [*_ENDINGS.values()]).ravel() * (1 - _OF_ONE_LENGTH),
    np.full(len(_LENGTHS), _OF_ONE_LENGTH / len(_LENGTHS)),
]


@lru_cache(maxsize=_REMEMBERED)
def usual_chance(text: str) -> float:
    """Return the chance of a text among the numbers of all scales, which is 0 if it is on none."""
    return float(_chances_by_scale(text) @ SHARES)


@lru_cache(maxsize=_REMEMBERED)
def lifts_by_scale(text: str) -> Floats:
    """Return how many times commoner than usual a text is in a column on each scale."""
    if not (usual := usual_chance(text)):
        return np.ones(len(SHARES))
    return _OFF_SCALE + (1 - _OFF_SCALE) * _chances_by_scale(text) / usual


def _chances_by_scale(text: str) -> Floats:
    if not (found := _NUMBER.fullmatch(text)):
        return np.zeros(len(SHARES))
    whole, ending = found[1], found[2] or ""
    by_top = [(float(text) <= top and whole == str(int(whole))) / (top + 1) for top in _TOPS]
    by_ending = [(ending in endings) / len(endings) for endings in _ENDINGS]
    by_length = (len(whole) == _LENGTHS) * (not ending) / 10.0**_LENGTHS
    return np.concatenate([np.outer(by_top, by_ending).ravel(), by_length])
