"""Numbers such as -200 or 9999 that stand for a missing value.

A code has the form of one, lies at an end of its column, and is cut off from the other values by a gap. The wider
the gap, and the more columns share the code, the surer that is.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Literal, TypeAlias, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from noron.errors import NoronError

_Given: TypeAlias = float | Iterable[float] | Literal["none"]
MissingOption: TypeAlias = _Given | Mapping[str, _Given]
Codes: TypeAlias = tuple[float, ...]

EVERY_COLUMN = "*"  # No column keeps this name.

_NINES = r"-?9+(?:\.9+)?|-999\.25"
_MACHINE_LIMITS = r"-?3276[78]|65535|-?214748364[78]|4294967295|-?(?:1|9\.9+\d*|3\.40\d*)e\+[23]\d"
_ROUND = r"-1|-[1-9]00+"
_SIBLINGS = r"-?(?:9*[78]|9+6|77+|88+)"  # Surveys put "refused" and "does not know" just below the nines.
_FIRST_CELLS, _FEWEST_OTHERS = 50, 8
_VARIED = 5  # Different values.
# Gaps, in ranges of the other values.
_WIDE_BELOW, _WIDE_ABOVE, _WIDE_FOR_ONE_CELL, _WIDE_FOR_MONEY, _WIDE_IF_SHARED, _NOTICEABLE = 1.5, 3, 10, 100, 1, 0.5


@dataclass(frozen=True)
class Suspect:
    """The code-like values at one end of a column, outermost first, and the different ``others``, in order."""

    codes: Codes
    cells: int
    others: NDArray[np.float64]

    @property
    def gap(self) -> float:
        low, high = float(self.others[0]), float(self.others[-1])
        return max(low - self.codes[-1], self.codes[-1] - high) / (high - low)

    @property
    def has_wrong_sign(self) -> bool:
        return bool(self.codes[-1] < 0 <= self.others[0])

    @property
    def is_cut_off(self) -> bool:
        return self.has_wrong_sign or self.gap >= _WIDE_IF_SHARED

    def is_code(self, is_shared: Callable[[float], bool], *, is_money: bool) -> bool:
        return self._is_low_code(is_shared) if self.codes[0] < 0 else self._is_high_code(is_shared, is_money)

    def is_doubtful(self) -> bool:
        """Say whether a value that is kept stands out enough for a note."""
        if self.codes[0] < 0 and self.has_wrong_sign and len(self.others) >= _VARIED:
            return self.cells > 1
        return self.gap >= (_NOTICEABLE if self.cells > 2 and abs(self.codes[0]) > 10 else _WIDE_ABOVE)

    def _is_low_code(self, is_shared: Callable[[float], bool]) -> bool:
        code, is_repeated = self.codes[0], self.cells > 1
        if _is(_ROUND, code):  # Among a few set amounts, it may be a fine or a loss.
            if len(self.others) < _VARIED:
                return False
        elif code <= -99 and self.codes[-1] < 5 * min(self.others[0], 0) and (is_repeated or self.gap >= _WIDE_BELOW):
            return True
        if self.gap >= (_WIDE_BELOW if is_repeated else _WIDE_FOR_ONE_CELL):
            return True
        return code != -1 and self.is_cut_off and is_shared(code)

    def _is_high_code(self, is_shared: Callable[[float], bool], is_money: bool) -> bool:
        code, sizes = self.codes[0], self.others[self.others > 0]
        if not self.is_cut_off:
            return False
        if is_money or (len(sizes) > 2 and np.mean(sizes.round(2) % 10 >= 9) > 0.4):  # 199, 249 and 999 are prices.
            return self.gap >= _WIDE_FOR_MONEY
        if len(sizes) and self.codes[-1] / sizes[-1] < min(sizes[-1] / np.median(sizes), 10):
            return False  # It is the next step of a long tail, or the cap on one.
        is_wide = self.gap >= (_WIDE_ABOVE if self.cells > 1 else _WIDE_FOR_ONE_CELL)
        return (is_wide and code > 10) or ((self.cells > 1 or code > 10) and is_shared(code))


def suspects(values: pl.Series) -> list[Suspect]:
    """Return the values at either end that have the form of codes and stand apart."""
    low, high = cast(float, values.min() or 0), cast(float, values.max() or 0)
    ends = [end for end in (min(low, 0), max(high, 0)) if _is(f"{_NINES}|{_MACHINE_LIMITS}|{_ROUND}", end)]
    first = values.head(_FIRST_CELLS).drop_nulls().to_list() if ends else []
    if not (ends := [end for end in ends if end < 0 or not _runs_up_to(end, first)]):
        return []
    distinct = values.unique().drop_nulls().sort().to_numpy()
    runs = {end: _run(distinct if end < 0 else distinct[::-1]) for end in ends}
    found = []
    for end, run in runs.items():
        # A far code at the other end would stretch the range by which this gap is measured.
        rest = distinct[~np.isin(distinct, [other for other in ends if other != end and abs(other) >= 99])]
        splits = [(run[:count], rest[~np.isin(rest, run[:count])]) for count in range(len(run), 0, -1)]
        options = [
            Suspect(codes, int(values.is_in(codes).sum()), others) for codes, others in splits if len(others) > 1
        ]
        apart = [each for each in options if each.gap >= _NOTICEABLE or (each.has_wrong_sign and each.codes[-1] < -1)]
        found += (apart or [each for each in options if each.has_wrong_sign])[:1]
    return [each for each in found if values.count() - each.cells >= _FEWEST_OTHERS]


def _runs_up_to(end: float, some: list[float]) -> bool:
    """Say whether some of a column's values already come too near its top for that to be a code."""
    ordinary = [value for value in set(some) if 0 <= value < end and not _is(f"{_NINES}|{_SIBLINGS}", value)]
    return bool(ordinary) and end - max(ordinary) <= max(3, _NOTICEABLE * (max(ordinary) - min(ordinary)))


def _run(inward: NDArray[np.float64]) -> Codes:
    """Return the outermost value, and those after it for as long as they could be codes of the same family."""
    run = [float(inward[0])]
    for value in map(float, inward[1:8]):
        is_in_family = _is(f"{_NINES}|{_SIBLINGS}", value) and (abs(value) > 10 or abs(run[0]) < 10)
        if not is_in_family or (value < 0) != (run[0] < 0):
            break
        run.append(value)
    return tuple(run)


def _is(pattern: str, value: float) -> bool:
    return re.fullmatch(pattern, f"{value:.15g}") is not None


def given_codes(option: MissingOption | None) -> dict[str, Codes]:
    """Return the codes that the user gave for each column, or for ``EVERY_COLUMN``."""
    by_column = {} if option is None else option if isinstance(option, Mapping) else {EVERY_COLUMN: option}
    given = {}
    for name, codes in by_column.items():
        if isinstance(codes, str) and codes == "none":
            codes = []
        listed = list(codes) if isinstance(codes, Iterable) and not isinstance(codes, str) else [codes]
        if not all(isinstance(code, Real) and not isinstance(code, bool) and math.isfinite(code) for code in listed):
            raise NoronError("reading.bad-missing-codes", codes=codes)
        given[name] = tuple(sorted(set(map(float, listed))))
    return given
