"""What sets a group of rows apart from the whole table, in the table's own columns and units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats, Integers
from noron.clustering.points import Axes, CategoryAxes, NumberAxis
from noron.messages import Message, figure, joined
from noron.models.columns.number import mean_and_spread
from noron.models.privacy import Ends, is_large, quantiles
from noron.tables import Column

_NOTABLE = 0.35  # Standard deviations from the whole table.
_MOST_TOLD = 5


@dataclass(frozen=True)
class Trait:
    """One column within a group, beside all the rows.

    ``measure`` says what ``value`` and ``overall`` are: the "median" or "mean" of numbers (of dates, in days since
    1970), or the "share" of the rows that are ``label`` (None for blank). ``strength`` is the gap in standard
    deviations.
    """

    column: str
    measure: str
    label: str | None
    value: float
    overall: float
    strength: float
    words: Message


@dataclass(frozen=True)
class Group:
    """``traits`` go from the most distinctive column down. A column gives none if too few people here have a value."""

    number: int
    rows: int
    share: float
    traits: list[Trait]

    @property
    def notable(self) -> list[Trait]:
        return [trait for trait in self.traits[:_MOST_TOLD] if trait.strength >= _NOTABLE]

    @property
    def highlights(self) -> list[str]:
        return [f"{trait.column}: {trait.words.worded()}" for trait in self.notable]


def portray(axes: list[Axes], members: list[Integers], people: Integers) -> list[Group]:
    """Describe the groups whose rows are ``members``."""
    by_column = [
        (_number_traits(each, members, people) if isinstance(each, NumberAxis) else _category_traits(each, members))
        for each in axes
    ]
    traits = [
        [trait for trait in own if trait] if is_large(people[rows]) else []
        for rows, own in zip(members, zip(*by_column, strict=True), strict=True)
    ]
    total = sum(map(len, members))
    return [
        Group(number, len(rows), len(rows) / total, sorted(own, key=lambda trait: -trait.strength))
        for number, (rows, own) in enumerate(zip(members, traits, strict=True), start=1)
    ]


def percent(share: float) -> str:
    """Never round some to none, nor most to all."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _number_traits(axis: NumberAxis, groups: list[Integers], people: Integers) -> Iterator[Trait | None]:
    column, every = axis.column, axis.values[axis.known]
    ends = Ends(every, people[axis.known])
    (median,), (mean, _) = quantiles(every, people[axis.known], [0.5]), mean_and_spread(ends.tamed(every))
    for rows in groups:
        # Blanks count as average in the gap, so a few filled cells cannot speak for a whole group.
        known, gap = rows[~np.isnan(axis.values[rows])], float(axis.scores[rows].mean(dtype=np.float64))
        if not is_large(people[known]):
            yield None
            continue
        values = ends.tamed(axis.values[known])
        low, value, high = quantiles(values, people[known], [0.25, 0.5, 0.75])
        if (value - median) * gap > 0 or abs(gap) < _NOTABLE:
            measure, overall = "median", median
            code, digits = "clustering.typically-between" if low < high else "clustering.typically", 7
        else:  # Where most values are the same, such as 0, the median hides the difference.
            measure, value, overall = "mean", mean_and_spread(values)[0], mean
            code, digits = "clustering.on-average", 3
        numbers = {"value": value, "overall": overall, "low": low, "high": high}
        figures = Message(code, **{name: _shown(each, column, digits) for name, each in numbers.items()})
        side = (("lower", "higher"), ("earlier", "later"))[column.kind == "date"][value > overall]
        words = Message(f"clustering.side.{side}", figures=figures) if abs(gap) >= _NOTABLE else figures
        yield Trait(column.name, measure, None, value, overall, abs(gap), words)


def _category_traits(axes: CategoryAxes, groups: list[Integers]) -> Iterator[Trait | None]:
    labels = [*axes.labels, None]

    def shares(codes: Integers) -> Floats:
        return np.bincount(codes, minlength=len(labels))[: len(labels)] / len(codes)

    overall = shares(axes.codes)
    for rows in groups:
        own = shares(axes.codes[rows])
        most = int((own - overall + 1e-9 * own).argmax())  # The one that gains most; of equals, the commonest.
        value, usual = float(own[most]), float(overall[most])
        label = labels[most] or Message("clustering.blank")
        words = Message("clustering.share", share=percent(value), label=label, overall=percent(usual))
        # In the spread of a fair coin, or a rare category would outshine all else for the sake of a few rows.
        yield Trait(axes.column.name, "share", labels[most], value, usual, (value - usual) / 0.5, words)


def _shown(value: float, column: Column, digits: int) -> str:
    if column.kind == "date":
        return str(np.datetime64(math.floor(value), "D"))
    unit = column.style.unit
    value *= 100 if unit == "%" else 1
    text = f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:,.{digits}g}"
    if abs(value) < 10_000:  # A year has no comma.
        text = text.replace(",", "")
    return joined("" if unit == "%" else " ", [figure(text), *filter(None, [unit])])
