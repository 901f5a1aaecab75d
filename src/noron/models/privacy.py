"""Keeping out of a model whatever could point to one person.

Everything here counts ``people``: a number for each row, the same for all the rows that are about one person.
"""

import sys
from collections.abc import Iterable

import numpy as np
import polars as pl

from noron.arrays import Flags, Floats, Integers
from noron.messages import Message
from noron.tables import Table
from noron.tables.inference.conventions import Quotation

FEWEST_SHARING = 3
"""A value is kept only if so many people have it."""
SMALLEST_GROUP = 5
"""A report or a chart shows no group of fewer people."""

_WITHOUT_NAMES = {
    "layout.read-sheet": "stack.unnamed.sheet",
    "layout.read-one-sheet": "stack.unnamed.sheet",
    "stack.stacked": "stack.unnamed.stacked",
    "stack.row": "stack.unnamed.row",
    "stack.within": "stack.unnamed.within",
    "stack.lacking": "stack.unnamed.lacking",
    "stack.copy": "stack.unnamed.copy",
    "stack.unlike": "stack.unnamed.unlike",
    "stack.empty": "stack.unnamed.empty",
    "stack.hidden": "stack.unnamed.hidden",
    "stack.repeats": "stack.unnamed.repeats",
}
_ROWS_AT_FIRST = 20_000
_FAR = 10  # In widths of the range of everybody else.
_STEPS_IN_A_RANGE = 50
_LARGEST = sys.float_info.max


def headcounts(groups: Integers, people: Integers, size: int) -> Integers:
    """Count the people in each of ``size`` groups, numbered from 0, but no further than ``SMALLEST_GROUP``."""

    def count(rows: slice | Integers) -> Integers:
        pairs = np.unique(people[rows].astype(np.int64) * size + groups[rows])
        return np.minimum(np.bincount(pairs % size, minlength=size), SMALLEST_GROUP)

    stride = 1 + len(groups) // _ROWS_AT_FIRST
    counts = count(slice(None, None, stride))
    if stride > 1 and counts.min() < SMALLEST_GROUP:  # A sample of a long table has settled all but the small groups.
        counts = np.maximum(counts, count(np.flatnonzero((counts < SMALLEST_GROUP)[groups])))
    return counts


def is_large(people: Integers) -> bool:
    """Say whether some rows are about enough people to be shown as a group."""
    return _enough(people) == SMALLEST_GROUP


def are_small(groups: Integers, people: Integers, size: int) -> Flags:
    """Mark the groups that have too few people to be shown. One that has everybody is not among them."""
    return headcounts(groups, people, size) < _enough(people)


def merged(groups: Integers, people: Integers, size: int) -> list[int]:
    """Join each small group to those that follow, or at the end to those before. Return the last of each run."""
    small, enough = are_small(groups, people, size), _enough(people)
    lasts, gathered = [], set[int]()
    for group in range(size):
        if small[group]:
            gathered.update(people[groups == group].tolist())
        if not small[group] or len(gathered) >= enough:
            lasts.append(group)
            gathered = set()
    return [*lasts[:-1], size - 1]


def sharing(values: pl.Series, keys: pl.Series, people: Integers) -> Integers:
    """Count the people who have each of the ``keys`` among some text ``values``, as ``headcounts`` does."""
    places = values.cast(pl.Enum(keys), strict=False).to_physical().cast(pl.Int32).fill_null(len(keys))
    return headcounts(places.to_numpy(), people, len(keys) + 1)[:-1]


def discreet_notes(notes: list[Message], table: Table, people: Integers) -> list[Message]:
    """Put notes on a table into words that quote no cell of only a few people."""

    def is_shared(quotation: Quotation) -> bool:
        if quotation.number is None:
            return False
        rows = table.column(quotation.column).values.eq_missing(quotation.number).to_numpy()
        return len(np.unique(people[rows])) >= FEWEST_SHARING

    others = {note: each.without for note, each in table.quotations.items() if not is_shared(each)}
    return [others.get(note, note) for note in notes]


def without_sources(notes: Iterable[Message]) -> list[Message]:
    """Reword notes so that they name no sheet, and no file of a stack, since there may be one for each person."""
    return [*dict.fromkeys(map(_without_sources, notes))]


def _without_sources(note: Message) -> Message:
    values = {name: _without_sources(each) if isinstance(each, Message) else each for name, each in note.values.items()}
    if note.code in _WITHOUT_NAMES:
        return Message(_WITHOUT_NAMES[note.code], **values)
    return note if values == note.values else note.with_values(values)


class Ends:
    """Figures below and above a column's values that are nobody's own.

    An extreme that enough people share stands as it is. Any other is rounded outwards, in steps at least as long as the
    way to the third person. One person far beyond all the others is first drawn in, or even that would tell too much.
    """

    def __init__(self, values: Floats, people: Integers) -> None:
        lowest, highest = [-value for value in _highest(-values, people)], _highest(values, people)
        self.low = -_beyond([-value for value in lowest], -highest[1]) + 0.0
        self.high = _beyond(highest, lowest[1]) + 0.0
        self.inner = min(lowest[-1], highest[-1]), max(lowest[-1], highest[-1])

    def tamed(self, values: Floats) -> Floats:
        """Move far values to the ends, since a mean and a spread that they ruled would give them away."""
        low, high = self.inner
        reach = _FAR * (high - low)
        if low - reach <= values.min() and values.max() <= high + reach:
            return values
        return np.where(values < low - reach, self.low, np.where(values > high + reach, self.high, values))


def crowded(values: Floats, people: Integers) -> tuple[float, float]:
    """Return the range beyond each end of which are too few people to be shown."""
    low, high = -_highest(-values, people, SMALLEST_GROUP)[-1], _highest(values, people, SMALLEST_GROUP)[-1]
    return min(low, high), max(low, high)


def blurred(figures: Floats, values: Floats, people: Integers, least_steps: Floats | float = 0.0) -> Floats:
    """Round those ``figures`` that too few people have, in steps long enough to span that many.

    The figures are among the ``values``, which are in rising order. One with too few people on either side is NaN.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        spans = np.minimum(_spans(figures, values, people), _spans(-figures, -values[::-1], people[::-1]))
        steps = _round_step(np.maximum(spans, least_steps))
        rounded = np.rint(figures / steps) * steps
    return np.array(
        [_tidy(*each) for each in zip(np.where(spans, rounded, figures), np.where(spans, steps, 1), strict=True)]
    )


def quantiles(values: Floats, people: Integers, shares: list[float]) -> list[float]:
    """Return quantiles that are nobody's own value."""
    order = np.argsort(values)
    figures, ends = np.quantile(values, shares, method="inverted_cdf"), Ends(values, people)
    found = np.nan_to_num(blurred(figures, values[order], people[order]), nan=ends.low / 2 + ends.high / 2)
    return list(np.maximum.accumulate(found.clip(ends.low, ends.high)).tolist())


def _enough(people: Integers) -> int:
    return int(headcounts(np.zeros(len(people), np.int8), people, 1)[0])


def _highest(values: Floats, people: Integers, count: int = FEWEST_SHARING) -> list[float]:
    """Return the greatest value of each of the highest people. If there are fewer, the least value fills in."""
    found, least = [], float(values.min())
    for _ in range(count):
        found.append(max(float(values[top := values.argmax()]), least))
        values = np.where(people == people[top], -np.inf, values)
    return found


def _beyond(highest: list[float], low: float) -> float:
    first, second, third = highest
    if first == third:
        return first
    if second > low:
        first = min(first, second + _FAR * (second - low))
    step = float(_round_step(np.array(max(first - third, (first - low) / _STEPS_IN_A_RANGE))))
    with np.errstate(over="ignore", invalid="ignore"):
        end = _tidy(np.ceil(np.float64(first) / step - 1e-9) * step, step)
    return max(end, first) if np.isfinite(end) else _LARGEST


def _spans(figures: Floats, values: Floats, people: Integers) -> Floats:
    """Return how far it is from each figure up to the third person who has it or more."""
    # Among runs of one person's values, a third person comes with the first run that differs from the last but one.
    runs = np.flatnonzero(np.append(True, people[1:] != people[:-1]))
    thirds = 2 + np.flatnonzero(people[runs[2:]] != people[runs[:-2]])
    own = np.searchsorted(runs, np.searchsorted(values, figures), side="right") - 1
    reached: Floats = np.append(values[runs[thirds]], np.inf)[np.searchsorted(thirds, own + 2)]
    return reached - figures


def _round_step(least: Floats) -> Floats:
    """Return the next of 1, 2, 5, 10, 20 and so on."""
    with np.errstate(over="ignore", invalid="ignore"):
        least = np.maximum(least, sys.float_info.min) * (1 - 1e-9)
        power = 10.0 ** np.floor(np.log10(least))
        return power * np.array([1, 2, 5, 10, 10])[np.searchsorted([1, 2, 5, 10], least / power)]  # type: ignore[no-any-return]


def _tidy(figure: float, step: float) -> float:
    """Three tenths are 0.3, and not 0.30000000000000004."""
    return (float(f"{figure:.15g}") if step < 1 else float(figure)) + 0.0
