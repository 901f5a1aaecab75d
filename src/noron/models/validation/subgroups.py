"""Scores for each value of a column, and the differences between them that are more than luck."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np
import polars as pl

from noron.arrays import Flags, Floats, Integers
from noron.errors import harmless
from noron.messages import Message, counted, digits, figure, joined, say, verbatim
from noron.models.columns.classes import Classes
from noron.models.columns.number import moment
from noron.models.columns.quantity import amount
from noron.models.columns.targets import Target
from noron.models.privacy import SMALLEST_GROUP, headcounts, is_large, merged, quantiles
from noron.models.suggestions import likely_risk
from noron.models.summary import aligned, wrapped
from noron.models.validation.metrics import ClassScore, Scores, score_target, wilson_interval
from noron.models.validation.weighted import effective_rows, of_rows
from noron.tables import Column

_MOST_GROUPS, _MOST_UNBANDED, _MOST_CODES = 200, 12, 40
_FALSE_ALARMS = 0.05  # The chance that any difference at all is pointed out, where there is none.


@dataclass(frozen=True)
class Subgroup:
    """One target's scores for the rows with a ``value``. ``bias`` is a quantity's mean prediction less its mean."""

    value: str
    scores: Scores
    bias: float | None


@dataclass(frozen=True)
class Breakdown:
    """The ``groups`` of a ``column``, for each target in turn. ``notes`` say which rows were pooled or left out."""

    column: str
    groups: list[Subgroup]
    differences: list[Message]
    notes: list[Message]

    def lines(self, target: Target) -> list[str]:
        if not (own := [each for each in self.groups if each.scores.target == target.name]):
            return []
        cells = [_cells(target, each) for each in own]
        rows = [[harmless(each.value)[:30], *row.values()] for each, row in zip(own, cells, strict=True)]
        heading = Message("subgroups.heading", target=verbatim(target.name), column=verbatim(self.column))
        return [wrapped(heading), *aligned([["", *cells[0]], *rows])]


def break_down(
    column: Column,
    targets: list[Target],
    truth: Floats,
    answers: list[Floats],
    people: Integers,
    weights: Floats | None = None,
) -> Breakdown:
    """All of these are for the same rows, and ``truth`` has a column for each target."""
    labels, numbers, notes = _grouped(column, people)
    groups, differences = [], []
    for target, values, answered in zip(targets, truth.T, answers, strict=True):
        known = ~np.isnan(values)
        values, answered, who, places = values[known], answered[known], people[known], numbers[known]
        large = np.flatnonzero(headcounts(places, who, len(labels)) >= SMALLEST_GROUP)
        members = {labels[place]: places == place for place in large}
        heft = of_rows(weights, known)
        for label, rows in members.items():
            own = of_rows(heft, rows)
            bias = float(np.average(answered[rows] - values[rows], weights=own)) if target.is_continuous else None
            scores = score_target(target, values[rows], answered[rows], groups=who[rows], weights=own)
            groups.append(Subgroup(label, scores, bias))
        if hidden := int((~np.isin(places, large)).sum()):
            notes.append(Message("subgroups.hidden", rows=counted(hidden, "row"), least=SMALLEST_GROUP))
        found = list(_differences(target, values, answered, who, heft, members, column.name))
        differences += found or [Message("subgroups.alike", target=verbatim(target.name))] * (len(members) > 1)
    return Breakdown(column.name, groups, differences, list(dict.fromkeys(notes)))


def _grouped(column: Column, people: Integers) -> tuple[list[str], Integers, list[Message]]:
    """Return the groups' names and each row's group. Blanks are a group, and the small ones are pooled as the last."""
    filled = column.values.is_not_null().to_numpy()
    present = column.filter(pl.Series(filled))
    if _is_banded(present):
        labels, places = _bands(present, people[filled])
    else:
        keys, spellings = present.as_category().values, present.spellings()
        ordered = sorted(spellings, key=float if column.kind == "number" else str)
        labels, places = [spellings[key] for key in ordered], keys.cast(pl.Enum(ordered)).to_physical().to_numpy()
    numbers = np.full(len(filled), len(labels))
    numbers[filled], labels = places, [*labels, say("subgroups.blank")]
    sizes = np.bincount(numbers, minlength=len(labels))
    large = np.flatnonzero(headcounts(numbers, people, len(labels)) >= SMALLEST_GROUP)
    kept = np.sort(large[np.argsort(-sizes[large], kind="stable")[:_MOST_GROUPS]])
    renumbered = np.full(len(labels), len(kept))
    renumbered[kept] = range(len(kept))
    pooled, other = int(np.count_nonzero(sizes)) - len(kept), say("subgroups.others")
    is_shown = len(np.unique(people[renumbered[numbers] == len(kept)])) >= SMALLEST_GROUP
    notes = [Message("subgroups.pooled", count=pooled, other=other)] if is_shown else []
    return [*(labels[place] for place in kept), other], renumbered[numbers], notes


def _is_banded(column: Column) -> bool:
    """A few whole numbers that lie far apart and often repeat are codes, such as those of courses."""
    if column.kind not in ("number", "date") or len(distinct := column.values.unique().to_numpy()) <= _MOST_UNBANDED:
        return False
    are_few = len(distinct) <= min(_MOST_CODES, len(column.values) / 10)
    return not (
        are_few and column.kind == "number" and not (distinct % 1).any() and np.ptp(distinct) > 10 * len(distinct)
    )


def _bands(column: Column, people: Integers) -> tuple[list[str], Integers]:
    """Cut numbers near their quartiles, at figures that are nobody's own, and join any band that is too small."""
    values = column.values.to_numpy()
    cuts = np.unique(quantiles(values, people, [0.25, 0.5, 0.75]))
    cuts = cuts[merged(np.searchsorted(cuts, values), people, len(cuts) + 1)[:-1]]
    ends = [_written(cut, column) for cut in cuts.tolist()]
    if not ends:
        return [say("subgroups.any")], np.zeros(len(values), np.int64)
    inner = [say("subgroups.between", low=low, high=high) for low, high in pairwise(ends)]
    labels = [say("subgroups.up-to", high=ends[0]), *inner, say("subgroups.over", low=ends[-1])]
    return labels, np.searchsorted(cuts, values)


def _written(value: float, column: Column) -> str:
    if column.kind == "date":
        return moment(value)
    return f"{digits(100 * value, '.10g')}%" if column.style.unit == "%" else digits(value, ".10g")


def _differences(
    target: Target,
    truth: Floats,
    answers: Floats,
    people: Integers,
    weights: Floats | None,
    members: dict[str, Flags],
    column: str,
) -> Iterator[Message]:
    """Set each group against all the other rows. The more groups there are, the clearer a difference must be."""
    judge, every = target.judge(truth, answers, None), np.ones(len(truth), bool)
    if isinstance(target, Classes):
        risk = target.labels.index(likely_risk(target))
        right = 1 - judge.losses(answers)
        measures = [("right", right, every), ("found", right, truth == risk)]
    else:
        scale = float(np.abs(answers - truth).max()) or 1.0
        measures = [("miss", np.abs(answers - truth) / scale, every), ("bias", (answers - truth) / scale, every)]
    compared = list(members.items())[: 1 if len(members) == 2 else None] if len(members) > 1 else []
    for name, values, counts in measures:
        for label, rows in compared:
            own, others = (
                _Mean.of(values[side], people[side], of_rows(weights, side)) for side in (rows & counts, ~rows & counts)
            )
            if not (own and others and own.differs_from(others, _FALSE_ALARMS / (len(measures) * len(compared)))):
                continue
            ours, theirs = (
                figure(side.mean, ".0%") if target.labels else figure(amount(side.mean * scale, target.spread))
                for side in (own, others)
            )
            about = {"target": verbatim(target.name), "column": verbatim(column), "value": verbatim(label)}
            outcome = target.labels[risk] if target.labels else ""
            yield Message(f"subgroups.differs.{name}", own=ours, others=theirs, outcome=outcome, **about)


@dataclass(frozen=True)
class _Mean:
    """Some rows' mean and ``variance``, how many ``rows`` they are worth, and the mean's own ``squared_error``."""

    mean: float
    variance: float
    rows: float
    squared_error: float

    @classmethod
    def of(cls, values: Floats, people: Integers, weights: Floats | None) -> "_Mean | None":
        """Each person is one piece of evidence. Too few of them have no mean that may be told."""
        if not len(values) or not is_large(people):
            return None
        shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
        apart, count = values - shares @ values, np.count_nonzero(np.bincount(people))
        totals = np.bincount(people, shares * apart)
        squared_error = float(totals @ totals * count / (count - 1))
        return cls(shares @ values, shares @ apart**2, effective_rows(shares), squared_error)

    def differs_from(self, other: "_Mean", chance: float) -> bool:
        """A small group's own spread is often too small by luck, so it is taken as no less than that of both."""
        share, gap = self.rows / (self.rows + other.rows), abs(self.mean - other.mean)
        together = share * self.variance + (1 - share) * other.variance + share * (1 - share) * gap**2
        error = math.sqrt(sum(max(each.squared_error, together / each.rows) for each in (self, other)))
        return gap > NormalDist().inv_cdf(1 - chance / 2) * error + 1e-12


def _cells(target: Target, group: Subgroup) -> dict[str, str]:
    scores, score = group.scores, group.scores.network
    cells = {say("subgroups.title.rows"): digits(scores.rows, ",")}
    if not isinstance(score, ClassScore):
        rmse, best, worst, bias = (
            amount(value, target.spread) for value in (score.rmse, *score.rmse_interval, group.bias or 0.0)
        )
        return cells | {
            "RMSE": rmse,
            say("subgroups.title.range"): joined("-", [best, worst]),
            say("subgroups.title.bias"): bias,
        }
    assert isinstance(target, Classes)
    place, (low, high) = target.labels.index(risk := likely_risk(target)), score.accuracy_interval
    counts = (scores.confusion or [])[place]
    found = "-"
    if (cases := sum(counts)) >= SMALLEST_GROUP:
        least, most = wilson_interval(counts[place] / cases, cases)
        found = f"{counts[place] / cases:.0%} ({least:.0%}-{most:.0%})"
    return cells | {
        say("subgroups.title.right"): digits(score.accuracy, ".1%"),
        say("subgroups.title.range"): f"{low:.0%}-{high:.0%}",
        "AUC": "-" if score.auc is None else digits(score.auc, ".3f"),
        say("subgroups.title.found", outcome=harmless(risk)[:20]): found,
    }
