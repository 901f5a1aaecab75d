"""What the training rows were like as a whole, and synthetic rows to match.

This is a Gaussian copula. Each column keeps its own shares of values, and behind it stands a normal variable that says
how high a value a row gets. These variables go together through a few common factors.
"""

from statistics import NormalDist

import msgspec
import numpy as np

from noron.arrays import Floats, Integers
from noron.models.columns.inputs import Input, places_by_column
from noron.models.privacy import Ends, are_small, crowded

_ROWS_MEASURED = 2000
_MOST_FACTORS = 16
_ROWS_PER_FACTOR = 10  # With more factors, a small table's rows could be worked out from them.
_POWER_STEPS = 4
_DEVIATIONS = np.linspace(-6, 6, 241)
_NORMAL_SHARES = np.array([NormalDist().cdf(deviation) for deviation in _DEVIATIONS])


def normal_share(deviations: Floats) -> Floats:
    """Return the share of a normal curve that lies below so many standard deviations."""
    lower_tail = np.exp(np.interp(-np.abs(deviations), _DEVIATIONS, np.log(_NORMAL_SHARES), left=-np.inf))
    shares: Floats = np.where(deviations > 0, 1 - lower_tail, lower_tail)
    return shares


class Habit(msgspec.Struct, frozen=True):
    """One column's share of ``blanks``, its ``loadings`` on the factors, and for a category its values' ``order``.

    ``small`` has the rows of its embedding table whose value, or range of numbers, too few people had to be shown.
    For a number, ``crowded`` has the first and last rows that enough people reach.
    """

    blanks: float
    loadings: list[float]
    order: list[int]
    small: list[int] | None = None  # Format 1 did not count people.
    crowded: tuple[int, int] | None = None


class Population(msgspec.Struct, frozen=True):
    """A habit for each column, and the ends of each target's range."""

    habits: list[Habit]
    extremes: list[tuple[float, float]]

    @classmethod
    def of(
        cls, inputs: list[Input], positions: Floats, truth: Floats, people: Integers, doubted: str | None = None
    ) -> "Population":
        """If the ``people`` come from a ``doubted`` column, which may be a category, its own values go by rows."""
        rows = np.random.default_rng(0).choice(len(positions), min(len(positions), _ROWS_MEASURED), replace=False)
        lean = np.nan_to_num(truth[rows, 0] / (np.nanmax(np.abs(truth[:, 0])) or 1.0))
        blanks, orders, scores, smalls, crowds = [], [], [], [], []
        for place, *_ in places_by_column(inputs).values():
            source, column, blank = inputs[place], positions[:, place], inputs[place].blank
            levels = np.rint(column[rows]).astype(np.intp)
            counts, order = np.bincount(levels, minlength=blank + 2), np.arange(blank)
            if not source.is_continuous:  # It has no order of its own, so it borrows the target's.
                leans = np.bincount(levels, lean - lean.mean(), blank + 2) / (counts + 1)
                order = np.argsort(leans[: blank + 1], kind="stable")
            blanks.append(float((column == blank).mean()) if source.had_blanks else 0.0)
            orders.append([] if source.is_continuous else order.tolist())
            own = np.arange(len(people)) if source.name == doubted else people
            smalls.append(_small_rows(source, column, own))
            crowds.append(_crowded_rows(source, levels[levels != blank], own[rows][levels != blank]))
            scores.append(_normal_scores(counts, order)[levels])
        loadings = _loadings(np.array(scores)).round(3).tolist()
        habits = [Habit(*each) for each in zip(blanks, loadings, orders, smalls, crowds, strict=True)]
        ends = [Ends(values[~np.isnan(values)], people[~np.isnan(values)]) for values in truth.T]
        return cls(habits, [(each.low, each.high) for each in ends])

    def draw(self, columns: list[Input], count: int, random: np.random.Generator) -> Floats:
        """Return the cells of synthetic rows, shaped (columns, count). Each column's values get their true shares."""
        loadings = np.array([habit.loadings for habit in self.habits])
        own = np.sqrt(np.maximum(0, 1 - (loadings**2).sum(axis=1, keepdims=True)))
        heights = np.einsum("cf,fr->cr", loadings, random.standard_normal((loadings.shape[1], count)))
        heights += own * random.standard_normal(heights.shape)
        cells = np.full(heights.shape, np.nan)
        for row, source, habit, height in zip(cells, columns, self.habits, heights, strict=True):
            if habit.order:
                order = [*habit.order, source.blank + 1]
                shares = np.array([*source.shares, habit.blanks, source.trimmed])[order]
                row[height.argsort()] = spread(np.array(order, float), shares, count)
            else:
                known = random.permutation(count)[round(habit.blanks * count) :]
                row[known[height[known].argsort()]] = spread(source.grid, np.array(source.shares), len(known))
        return cells


def spread(values: Floats, shares: Floats, count: int) -> Floats:
    """Repeat the values, in their order and as often as their shares say, to make ``count`` in all."""
    levels = np.cumsum(shares + 1e-12)
    chosen: Floats = values[np.searchsorted(levels, (np.arange(count) + 0.5) / count * levels[-1])]
    return chosen


def _small_rows(source: Input, positions: Floats, people: Integers) -> list[int]:
    rows = np.arange(source.rows)
    if edges := source.range_edges:
        starts = np.append(source.positions(np.array(edges[1:-1])), rows[-1]).astype(positions.dtype)
        groups, rows = (np.searchsorted(starts, each, side="right") for each in (positions, rows))
    else:
        groups = np.rint(positions).astype(np.int32)
    return list(np.flatnonzero(are_small(groups, people, rows[-1] + 1)[rows]).tolist())


def _crowded_rows(source: Input, rows: Integers, people: Integers) -> tuple[int, int] | None:
    if not (source.range_edges and len(rows)):
        return None
    low, high = crowded(rows.astype(float), people)
    return int(low), int(high)


def _normal_scores(counts: Integers, order: Integers) -> Floats:
    """Cut a normal curve into slices as large as the counts, in this order, and return each slice's mean."""
    shares = counts[order] / max(1, int(counts[order].sum()))
    edges = np.interp(np.append(0, np.cumsum(shares)), _NORMAL_SHARES, _DEVIATIONS)
    scores = np.zeros(len(counts))
    scores[order] = -np.diff(np.exp(-(edges**2) / 2)) / np.sqrt(2 * np.pi) / np.maximum(shares, 1e-9)
    return scores


def _loadings(scores: Floats) -> Floats:
    """Return the leading factors of the columns' correlations (Tipping and Bishop, 1999), by power iteration."""
    columns, rows = scores.shape
    # Few slices hide part of a correlation. This restores it, short of magnifying a rare value's accidents.
    scores = scores / np.maximum(scores.var(axis=1, keepdims=True), 0.5) / np.sqrt(rows)
    to_one = 1 - (scores**2).sum(axis=1, keepdims=True)
    factors = min(columns, 1 + min(_MOST_FACTORS, rows // _ROWS_PER_FACTOR))
    image = np.random.default_rng(0).standard_normal((columns, factors))
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(image).Q
        image = np.einsum("cr,fr->cf", scores, np.einsum("cr,cf->fr", scores, basis)) + to_one * basis
    strengths, turns = np.linalg.eigh(np.einsum("cf,cg->fg", basis, image))
    above_noise = np.maximum(0, strengths[1:] - max(0, strengths[0]))
    return np.einsum("cf,fg->cg", basis, turns[:, 1:] * np.sqrt(above_noise))  # type: ignore[no-any-return]
