"""Training from columns whose kinds and roles are declared, as in DMX, and not inferred."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
import polars as pl

from noron.errors import ColumnError, NoronError
from noron.messages import counted
from noron.models.columns.bucketing import Method, bucket_labels, find_buckets
from noron.models.columns.category import CategoryInput, category_input, spelled
from noron.models.columns.classes import MOST_CLASSES, Classes, tally
from noron.models.columns.groupings import EXISTING, MISSING, Existence, Grouping, TextBuckets
from noron.models.columns.inputs import Input
from noron.models.columns.marginals import Marginal, Moments, States
from noron.models.columns.number import NumberInput, mean_and_spread
from noron.models.columns.quantity import Quantity
from noron.models.columns.targets import Target
from noron.models.dataset import TrainingSpec, rows_to_learn
from noron.models.model import TableModel
from noron.models.recipes.base import Recipe
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.records import NONE, find_roles
from noron.models.train import train_model
from noron.options import Progress
from noron.tables import Column, ColumnStyle, Source, Table, read_table

STYLES = {
    "number": ColumnStyle("number"),
    "date": ColumnStyle("date"),
    "text": ColumnStyle("category", verbatim=True),
    "boolean": ColumnStyle("category", yes="true", no="false"),
}


@dataclass(frozen=True)
class Declared:
    """A column of a model. ``method`` and ``buckets`` matter only if it is discretized.

    To ``predict`` a column also makes it an input for the other targets, and optional when predicting.
    """

    name: str
    holds: Literal["number", "date", "text", "boolean"]
    content: Literal["discrete", "continuous", "discretized"]
    _: KW_ONLY
    usage: Literal["input", "predict", "predict_only"] = "input"
    existence_only: bool = False
    method: Method = "automatic"
    buckets: int = 5

    def __post_init__(self) -> None:
        if self.holds in ("text", "boolean"):
            if self.content == "continuous":
                raise ColumnError("models.not-continuous", name=self.name)
            if self.content == "discretized" and self.method == "clusters":
                raise ColumnError("models.clusters-need-numbers", name=self.name)
        if not 2 <= self.buckets <= MOST_CLASSES:
            raise ColumnError("models.bucket-count", name=self.name, most=MOST_CLASSES, buckets=self.buckets)


def train_declared(
    source: Source,
    columns: Sequence[Declared],
    recipe: Recipe,
    *,
    seed: int = 0,
    scored: bool = True,
    progress: Progress | None = None,
) -> TableModel:
    """Train a recipe on these columns.

    Every row of the source is a training case, and only a null is missing. Unless ``scored``, Microsoft's network
    is fitted once and not again for each fold. Such a model has no scores, and serves only for its ``raw_outputs``.
    """
    table = read_table(source)
    readings = [_Reading.of(table, declared, recipe) for declared in columns]
    predicted = [reading for reading in readings if reading.declared.usage != "input"]
    fed = [each for each in readings if each.declared.usage != "predict_only" and predicted != [each]]
    if not predicted:
        raise NoronError("models.nothing-to-predict")
    if not fed:
        raise NoronError("models.no-declared-input")
    wanted = [reading.as_target() for reading in predicted]
    rows, notes = rows_to_learn(table, wanted, keep_blank=recipe.models_missing)
    if rows.sum() < 2:
        raise NoronError("models.too-few-cases", cases=counted(int(rows.sum()), "case"))
    # What is declared is learned from, so who the rows are about decides only which are held out together.
    roles = find_roles(table, [target.name for target in wanted], time=None if scored else NONE).declared()
    spec = TrainingSpec(
        table,
        rows,
        roles.people(table)[rows.to_numpy()],
        [reading.as_input(rows) for reading in fed],
        wanted,
        roles,
        seed,
        notes,
        apart={reading.column.name for reading in predicted if reading.declared.usage == "predict"},
        marginals={reading.declared.name: reading.marginal() for reading in readings},
    )
    return train_model(spec, recipe, progress=progress, scored=scored)


def grouping_for(source: Source, declared: Declared) -> Grouping | None:
    """Return how training on this source would gather a column's cells into states, if at all."""
    return _Reading.of(read_table(source), declared, EmbeddingEnsemble()).grouping


@dataclass(frozen=True, eq=False)
class _Reading:
    """A declared column's cells, to be described as an input, as a target, or by their statistics."""

    declared: Declared
    table: Table
    column: Column
    grouping: Grouping | None
    recipe: Recipe

    @classmethod
    def of(cls, table: Table, declared: Declared, recipe: Recipe) -> "_Reading":
        column = table.column(declared.name, STYLES[declared.holds])
        grouping: Grouping | None = None
        if declared.existence_only:
            grouping = Existence()
        elif declared.content == "discretized" and column.values.count():
            grouping = find_buckets(column, declared.method, declared.buckets)
        return cls(declared, table, column, grouping, recipe)

    @property
    def is_continuous(self) -> bool:
        return self.declared.content == "continuous" and not self.grouping

    def as_input(self, rows: pl.Series) -> Input:
        column, values = self.column, self.column.values.filter(rows)
        if not (grouping := self.grouping if values.count() else Existence()):  # Nothing else is known of it.
            if self.is_continuous:
                return NumberInput.of(column.filter(rows), np.arange(len(values)))
            return category_input(column.as_category().filter(rows), self.recipe.most_states)
        labels, counts = self._states(grouping, values)
        return CategoryInput(
            column.name,
            column.style,
            labels,
            labels,
            [count / len(values) for count in counts],
            values.null_count() / len(values),
            spelled(column, grouping.members) if isinstance(grouping, TextBuckets) else {},
            (values.count() - sum(counts)) / len(values),
            grouping,
        )

    def as_target(self) -> Target:
        column = self.column
        if self.grouping:
            labels, counts = self._states(self.grouping, column.values)
            if isinstance(self.grouping, Existence):
                labels, counts = [*labels, MISSING], [*counts, column.values.null_count()]
            shares = [count / sum(counts) for count in counts]
            return Classes(column.name, column.style, labels, labels, "String", shares, grouping=self.grouping)
        if not column.values.count():
            raise ColumnError("models.always-null", column=column.name)
        kind, recipe = Quantity if self.is_continuous else Classes, self.recipe
        return kind.of(column, self.table, None, floored=recipe.floors_quantities, most_states=recipe.most_states)

    def marginal(self) -> Marginal:
        values = self.column.values
        if self.is_continuous:
            known = values.drop_nulls().to_numpy() if values.count() else np.zeros(1)
            extremes = float(known.min()), float(known.max())
            return Moments(values.null_count(), values.count(), *mean_and_spread(known), *extremes)
        if self.grouping:
            labels, counts = self._states(self.grouping, values)
        else:
            _, labels, counts = tally(self.column, self.recipe.most_states)
        return States(len(values) - sum(counts), labels, counts, self.grouping)

    def _states(self, grouping: Grouping, values: pl.Series) -> tuple[list[str], list[int]]:
        """Return the labels of a grouping's states, and how many of the values each has."""
        is_date = self.column.kind == "date"
        labels = [EXISTING] if isinstance(grouping, Existence) else bucket_labels(grouping, dates=is_date)
        return labels, np.bincount(grouping.places(values).drop_nulls(), minlength=len(labels)).tolist()
