"""Which rows a model is scored on. Training, tuning and DMX all part their rows here, by who and when they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from noron.arrays import Flags, Integers
from noron.errors import ColumnError
from noron.messages import Message
from noron.models.columns.inputs import FEWEST_ROWS
from noron.models.records import Roles, When
from noron.models.records.when import times_of
from noron.tables import Table

_LATEST_SHARE, _NEW_SHARE = 0.2, 0.25
_FEWEST_GROUPS = 3


@dataclass(frozen=True, eq=False)
class Holdout:
    """Rows that are predicted by a model of the others: the latest, or those with some values of a ``column``.

    Rows that share a number in ``groups`` are not independent evidence of the score.
    """

    kind: Literal["later", "new"]
    column: str
    rows: Flags
    groups: Integers
    start: str = ""
    """The first of the latest periods, as it is written."""

    @property
    def words(self) -> Message:
        """Say how the rows were predicted, after the number of them."""
        if self.kind == "new":
            return _by_group(self.column)
        return Message("split.later", column=self.column, start=self.start)


@dataclass(frozen=True, eq=False)
class Split:
    """The rows' ``groups`` are never parted, and ``words`` say so. The folds are dealt from them.

    Where folds could flatter the model, there are ``holdouts`` as well.
    """

    groups: Integers
    words: Message
    holdouts: Sequence[Holdout] = ()

    @classmethod
    def of(cls, table: Table, rows: pl.Series, roles: Roles, copies: Integers, seed: int) -> "Split":
        """Part the marked ``rows``. ``copies`` gives the copies of a row the same number."""
        groups, words, holdouts = copies, Message("split.folds"), []
        if who := roles.who:
            ids = roles.groups(table)[rows.to_numpy()]
            if (count := len(np.unique(ids))) < _FEWEST_GROUPS and who.is_told:
                raise ColumnError("split.too-few-groups", who=who.name, count=count)
            if count > _FEWEST_GROUPS and who.is_input:
                new = drawn(ids, round(_NEW_SHARE * len(ids)), np.random.default_rng(seed))
                holdouts += [Holdout("new", who.name, new, ids)] * (int(new.sum()) >= FEWEST_ROWS)
            elif count >= _FEWEST_GROUPS:
                groups, words = ids, _by_group(who.name)
        if roles.when and roles.when.is_harder is not False and (later := _latest(table, rows, roles.when, groups)):
            holdouts.append(later)
        return cls(groups, words, holdouts)

    @property
    def later(self) -> Holdout | None:
        return next((holdout for holdout in self.holdouts if holdout.kind == "later"), None)


def drawn(groups: Integers, count: int, random: np.random.Generator) -> Flags:
    """Mark whole groups at random, until they have about ``count`` rows: exactly, if each group is one row."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = random.permutation(len(sizes))
    taken = order[: max(int(np.searchsorted(np.cumsum(sizes[order]), count, "right")), count > 0)]
    return np.isin(group_of, taken)


def dealt(groups: Integers, count: int) -> Integers:
    """Give each row one of ``count`` folds, dealing whole groups in the order in which they first come."""
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[group_of] % count)


def _latest(table: Table, rows: pl.Series, when: When, groups: Integers) -> Holdout | None:
    """Hold out the latest whole periods that make up about a fifth. If that cannot be, only a told time is an error."""
    try:
        times, column = times_of(table, when.name)
        times = times.filter(rows)
        if when.is_told and times.has_nulls():
            row = table.row_name(rows.arg_true().filter(times.is_null())[0])
            raise ColumnError("split.no-time", when=when.name, row=row)
        periods = times.drop_nulls().alias("time").value_counts().sort("time")
        earlier = (periods["count"].cum_sum() - periods["count"]).cast(pl.Float64)
        if not (allowed := earlier >= FEWEST_ROWS).any():
            raise ColumnError("split.too-few-earlier", when=when.name, least=FEWEST_ROWS)
        nearest = (earlier.filter(allowed) - (1 - _LATEST_SHARE) * times.count()).abs().arg_min() or 0
        start = periods["time"].filter(allowed)[nearest]
        later = (times >= start).fill_null(False).to_numpy()
        if len(np.unique(groups[~later])) < _FEWEST_GROUPS:
            raise ColumnError("split.too-few-earlier-groups", when=when.name)
    except ColumnError:
        if when.is_told:
            raise
        return None
    first = str(column.cells.filter(rows).filter(times == start)[0]).strip().removesuffix(" 00:00:00")
    return Holdout("later", when.name, later, groups, first)


def _by_group(column: str) -> Message:
    return Message("split.groups", column=column)
