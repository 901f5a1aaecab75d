"""What a model is to learn from: first as columns of a table, then as arrays."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import polars as pl

from noron.arrays import Flags, Floats, Integers
from noron.messages import Message, counted, joined
from noron.models.columns import inputs
from noron.models.columns.inputs import Cells, Input
from noron.models.columns.marginals import Marginal
from noron.models.columns.targets import Target, read_all
from noron.models.records import Roles
from noron.models.validation.folds import find_copies
from noron.models.validation.metrics import row_index
from noron.models.validation.weighted import of_rows
from noron.models.weighting import Weighting
from noron.tables import Table

Item = TypeVar("Item")


def pick(items: Sequence[Item], places: Sequence[int]) -> list[Item]:
    return [items[place] for place in places]


@dataclass(frozen=True)
class TargetGroup:
    """Targets that share their networks. It ``sees`` the inputs at some places, and ``answers`` for those targets."""

    sees: tuple[int, ...]
    answers: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class TrainingSpec:
    """The ``inputs`` and ``targets`` to learn from the marked ``rows`` of a table, whether inferred or declared.

    ``people`` has a number for each marked row, the same for all rows that are about one person.
    Targets that are ``apart`` may be inputs for the others, and those that are ``dropped`` get no network.
    """

    table: Table
    rows: pl.Series
    people: Integers
    inputs: list[Input]
    targets: list[Target]
    roles: Roles
    seed: int
    notes: list[Message]
    left_out: dict[str, Message] = field(default_factory=dict)
    apart: Collection[str] = ()
    dropped: Collection[str] = ()
    marginals: dict[str, Marginal] = field(default_factory=dict)
    weighting: Weighting | None = None
    weights: Floats | None = None  # Of the marked rows, with a mean of 1.


def rows_to_learn(table: Table, targets: list[Target], *, keep_blank: bool) -> tuple[pl.Series, list[Message]]:
    """Mark the rows that have a value for some target, or all of them, and note any that are skipped."""
    rows = pl.Series(np.asarray(~np.isnan(read_all(targets, table)).all(axis=1))) | keep_blank
    skipped, names = int((~rows).sum()), joined(Message("common.or"), (target.name for target in targets))
    return rows, [Message("models.skipped-blank", rows=counted(skipped, "row"), names=names)] * bool(skipped)


@dataclass(frozen=True)
class Dataset:
    """Rows as arrays. ``truth`` has a column for each target, and the rows' ``groups`` are never parted.

    ``positions`` are the cells' places in their embedding tables. Those are all that the default recipe needs, so an
    input's cells are ``read``, by its place, only when asked for. ``time`` names the column that dates each row.
    """

    inputs: list[Input]
    targets: list[Target]
    read: Callable[[int], Floats]
    positions: Floats
    truth: Floats
    groups: Integers
    time: str | None = None
    weights: Floats | None = None  # None if all rows count alike.

    @property
    def time_place(self) -> int | None:
        """The place among the inputs of the time, if it is one, as a number."""
        return next((at for at, each in enumerate(self.inputs) if each.is_continuous and each.name == self.time), None)

    @property
    def cells(self) -> Cells:
        return [*map(self.read, range(len(self.inputs)))]

    def unthinned(self) -> "Dataset":
        whole = [each.unthinned for each in self.inputs]
        if whole == self.inputs:
            return self
        return replace(self, inputs=whole, positions=inputs.positions(whole, map(self.read, range(len(whole)))))

    def only(self, rows: Flags | Integers) -> "Dataset":
        arrays = self.positions[rows], self.truth[rows], self.groups[rows]
        weights = of_rows(self.weights, rows)
        return Dataset(self.inputs, self.targets, lambda place: self.read(place)[rows], *arrays, self.time, weights)

    def of(self, group: TargetGroup) -> "Dataset":
        sees, answers = list(group.sees), list(group.answers)
        positions = self.positions if len(sees) == len(self.inputs) else self.positions.take(sees, axis=1)
        truth = self.truth if len(answers) == len(self.targets) else self.truth[:, answers]
        sources, targets = pick(self.inputs, sees), pick(self.targets, answers)
        return replace(
            self, inputs=sources, targets=targets, read=lambda at: self.read(sees[at]), positions=positions, truth=truth
        )


def read_dataset(spec: TrainingSpec) -> tuple[Dataset, int]:
    """Return the marked rows, with the copies of a row as one group, and the number of distinct rows of inputs."""
    rows = row_index(spec.rows.to_numpy())

    def read(place: int) -> Floats:
        """A column's further inputs share the cells that its first one reads."""
        first = next(each for each in spec.inputs if each.name == spec.inputs[place].name)
        return inputs.read([first], spec.table)[0][rows]

    truth = read_all(spec.targets, spec.table)[rows]
    positions = inputs.positions(spec.inputs, (cells[rows] for cells in inputs.read_in_turn(spec.inputs, spec.table)))
    # With its answer among its inputs, every row that repeats by nature would pass for a copy.
    pure = [place for place, source in enumerate(spec.inputs) if source.name not in spec.apart]
    copies, distinct = find_copies(positions[:, pure] if 0 < len(pure) < len(spec.inputs) else positions, truth)
    time = spec.roles.when.name if spec.roles.when else None
    return Dataset(spec.inputs, spec.targets, read, positions, truth, copies, time, spec.weights), distinct
