"""Finding the facts about a group that were filled in afterwards, such as a final average or "graduated".

A fact that was known from the start tells less and less as the history grows, since the history shows the same. One
that was written down at the end tells most about the last period.
"""

import math

import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.models.records.history import STEP, History
from noron.models.records.keys import key_values
from noron.models.records.sample import codes_of
from noron.tables import Column, Table

_FEWEST_GROUPS, _MOST_GROUPS, _MOST_LABELS = 30, 5000, 12
_LEAST_SHARE = 0.05  # Of the variance that the past leaves.
_FEWEST_CHANGES, _COPIED = 20, 0.95


def with_hindsight(finished: Table, history: History, facts: list[str]) -> list[str]:
    """Return those of the ``facts`` that tell far more of a group's last period than of an earlier one."""
    if not (history.group and facts):
        return []
    rows = pl.DataFrame({"group": key_values(finished, history.group), "step": finished.cells[STEP]}).with_row_index()
    row = pl.col("index")
    ends = (
        rows.filter(step=1)
        .group_by("group", maintain_order=True)
        .agg(first=row.min(), before=row.shift().last(), last=row.max())
    )
    ends = ends.filter(pl.col("first") < pl.col("last")).head(_MOST_GROUPS)
    if ends.height < _FEWEST_GROUPS:
        return []
    target = history.targets[0]
    past = [finished.column(each.name) for each in history.past if target in each.sources]

    def shares(rows: Integers) -> dict[str, tuple[float, int]]:
        base = np.hstack([np.ones((len(rows), 1)), *(_regressors(column, rows) for column in past)])
        left = _residuals(base, truth := _regressors(finished.column(target), rows))
        extras = {name: _regressors(finished.column(name), rows) for name in facts}
        return {
            name: (1 - _residuals(np.hstack([base, extra]), truth) / left if left > 1e-9 else 0.0, extra.shape[1])
            for name, extra in extras.items()
        }

    at_first, before, at_last = (shares(ends[end].to_numpy()) for end in ("first", "before", "last"))
    return [
        name
        for name, (share, size) in at_last.items()
        if share - min(at_first[name][0], before[name][0]) > _LEAST_SHARE + _by_luck(size) / (ends.height - len(past))
    ]


def copies_of_the_next(finished: Table, history: History) -> list[str]:
    """Return the columns that hold a target's next value, as "next term's mark" does when it was made by hand."""
    is_next, found = finished.cells[STEP] == 1, []
    for target in history.targets:
        truth = finished.column(target).values
        changed = is_next & (truth != finished.column(history.last_of(target)).values).fill_null(False)
        if (changes := int(changed.sum())) < _FEWEST_CHANGES:
            continue
        for each in history.past:
            if each.statistic == "last" and each.sources[:1] not in ([], [target]) and each.name in finished:
                values = finished.column(each.name).values
                if values.dtype == truth.dtype and (values == truth).filter(changed).sum() > _COPIED * changes:
                    found.append(each.sources[0])
    return found


def _by_luck(regressors: int) -> float:
    """Return about the chi-squared that useless regressors reach once in 500 times."""
    return regressors + 3 * math.sqrt(2 * regressors) + 4


def _regressors(column: Column, rows: Integers) -> Floats:
    """A number in standard deviations, with a flag for any blanks; or a flag for each of the commonest labels."""
    if column.values.dtype == pl.String:
        codes = codes_of(column.take(pl.Series(rows))) + 1
        counts = np.bincount(codes)
        commonest = np.argsort(-counts)[: min(_MOST_LABELS, np.count_nonzero(counts))]
        return np.asarray(codes[:, None] == commonest, float)
    values = column.values.gather(rows)
    scaled = ((values - (values.mean() or 0)) / (values.std() or 1)).fill_null(0).to_numpy()
    return np.column_stack([scaled, values.is_null()] if values.has_nulls() else [scaled])


def _residuals(regressors: Floats, truth: Floats) -> float:
    return float(((truth - regressors @ np.linalg.lstsq(regressors, truth)[0]) ** 2).sum())
