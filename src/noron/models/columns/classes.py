"""Classes as a target: one-hot for a network, and its outputs as calibrated probabilities."""

from collections.abc import Iterable
from itertools import compress
from typing import Any, Literal, Self, cast

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Flags, Floats, Integers
from noron.errors import ColumnError
from noron.messages import Message, say
from noron.models.columns.category import commonest, states, tells_nothing
from noron.models.columns.groupings import Grouping
from noron.models.columns.quantity import DIGITS
from noron.models.columns.targets import Target, Task
from noron.models.privacy import FEWEST_SHARING, SMALLEST_GROUP, are_small, sharing
from noron.models.validation.aggregates import Aggregates, rank_classes
from noron.models.validation.calibration import fit_sharpness
from noron.models.validation.metrics import ClassJudge, Judge, row_index
from noron.models.validation.noise import Covariates
from noron.models.validation.weighted import of_rows
from noron.networks.architecture import Head
from noron.tables import Column, ColumnStyle, Table, table_of

MOST_CLASSES = 1000
OTHER = "(other)"
_LABEL_TYPES = {str(dtype): dtype for dtype in (pl.String, pl.Boolean, pl.Int64, pl.Float32, pl.Float64)}
_LEAST_CHANCE = 1e-300
_SCALES = np.array([float(10 ** (DIGITS - 1 + zeros)) for zeros in range(301)])

LabelType = Literal["String", "Boolean", "Int64", "Float32", "Float64"]


class Classes(Target, msgspec.Struct, frozen=True, tag="classes"):
    """``keys`` match cells, ``labels`` are the user's spellings and ``shares`` the frequencies in training.

    With a ``grouping``, that decides a cell's class. The two classes of ``Existence`` are Existing and Missing.
    If ``pooled``, the last class stands for every value that is not listed. ``small`` has the places of the classes
    that too few people are in for a report to show them.
    """

    name: str
    style: ColumnStyle
    keys: list[str]
    labels: list[str]
    label_type: LabelType
    shares: list[float]
    sharpness: float = 1.0  # The networks' probabilities are raised to this power, which calibrates them.
    grouping: Grouping | None = None
    pooled: bool = False
    small: tuple[int, ...] = ()
    weighted_shares: tuple[float, ...] = ()  # If the rows had weights.

    task = "classification"
    measure = "log loss"

    @classmethod
    def takes(cls, column: Column, task: Task | None) -> bool:
        return True

    @classmethod
    def of(cls, column: Column, table: Table, people: Integers | None, *, floored: bool, most_states: int) -> Self:
        """Take a column's commonest values. Given the rows' ``people``, pool those that too few share."""
        if (different := column.values.drop_nulls().n_unique()) > MOST_CLASSES and most_states > MOST_CLASSES:
            raise ColumnError("columns.too-many-classes", column=column.name, count=different, most=MOST_CLASSES)
        (keys, labels, counts), category, rare = tally(column, most_states), column.as_category(), 0
        if people is not None and not tells_nothing(pl.Series(keys)):
            if not (shared := sharing(category.values, pl.Series(keys), people) >= FEWEST_SHARING).any():
                raise ColumnError("columns.no-shared-class", column=column.name, least=FEWEST_SHARING)
            rare = sum(compress(counts, ~shared)) * (different <= most_states)  # Otherwise they are Missing.
            keys, labels, counts = [*compress(keys, shared)], [*compress(labels, shared)], [*compress(counts, shared)]
        label_type = _label_type(labels, column.name, table)
        if rare:
            other = OTHER
            while other in keys:
                other = f"({other})"
            keys, labels, counts = [*keys, other], [*labels, other], [*counts, rare]
        shares = [count / sum(counts) for count in counts]
        return cls(column.name, category.style, keys, labels, label_type, shares, pooled=bool(rare))

    @property
    def choices(self) -> int:
        """How many of the classes can be the prediction. A column of numbers has no way to say "other"."""
        return len(self.keys) - (self.pooled and self.label_type != "String")

    @property
    def large(self) -> list[int]:
        """The places of the other classes, commonest first."""
        return sorted({*range(len(self.labels))} - {*self.small}, key=lambda place: (-self.shares[place], place))

    @property
    def head(self) -> Head:
        return Head(len(self.keys), "softmax", "cross_entropy")

    def place_of(self, label: object) -> int | None:
        """Find a class that the user names, however it is capitalised or spaced."""
        key = keys_of([label], self.style)[0]
        return self.keys.index(key) if key in self.keys else None

    def is_known(self, truth: Floats) -> Flags:
        return truth >= 0

    def with_small_groups(self, table: Table, people: Integers) -> "Classes":
        """Also mark the classes that are small among a table's rows. A class that none of them has shows nobody."""
        known, count = self.is_known(classes := self.read(table)), len(self.keys)
        numbers = classes[known].astype(np.int64)
        small = are_small(numbers, people[known], count) & (np.bincount(numbers, minlength=count) > 0)
        return msgspec.structs.replace(self, small=tuple(sorted({*self.small, *np.flatnonzero(small).tolist()})))

    def discreet(self) -> Target:
        names = {place: say("columns.rare-class", number=number) for number, place in enumerate(self.small, start=1)}
        labels = [names.get(place, label) for place, label in enumerate(self.labels)]
        return msgspec.structs.replace(self, labels=labels)

    def cautions(self) -> list[Message]:
        if not {*self.small} - {len(self.keys) - 1 if self.pooled else None}:
            return []
        return [Message("caution.rare-class", least=SMALLEST_GROUP, target=self.name)]

    def notes(self, table: Table) -> list[Message]:
        if not self.pooled:
            return []
        rows = np.flatnonzero(self.read(table) == len(self.keys) - 1)
        values = {"target": self.name, "least": FEWEST_SHARING, "other": self.labels[-1]}
        return [Message("columns.pooled", rows=table.row_names(rows.tolist()), count=len(rows), **values)]

    def read(self, table: Table) -> Floats:
        """Return each row's class number: NaN if blank, and -1 for a class that training never saw."""
        column = table.column(self.name, self.style)
        numbers = (
            states(column, self.keys, self.grouping).fill_null(len(self.keys) - 1 if self.pooled else -1).to_numpy()
        )
        blank = 1.0 if self.is_existence else np.nan
        return np.where(column.values.is_null().to_numpy(), blank, numbers)

    def encode(self, truth: Floats) -> Floats:
        one_hot: Floats = (truth[:, None] == np.arange(len(self.keys))).astype(np.float32)
        one_hot[np.isnan(truth)] = np.nan
        return one_hot

    def decode(self, outputs: Floats) -> Floats:
        raised: Floats = np.maximum(outputs, 1e-30) ** self.sharpness
        raised /= raised.sum(axis=1, keepdims=True)
        return raised

    def weighted(self, truth: Floats, weights: Floats) -> Target:
        totals = np.bincount(truth[truth >= 0].astype(int), weights[truth >= 0], len(self.keys))
        return msgspec.structs.replace(self, weighted_shares=tuple((totals / totals.sum()).tolist()))

    def guess(self, truth: Floats | None = None, weights: Floats | None = None) -> Floats:
        if truth is None:
            return np.array(self.weighted_shares or self.shares)
        counts = np.bincount(truth[truth >= 0].astype(int), of_rows(weights, truth >= 0), len(self.keys)) + 0.5
        return counts / counts.sum()  # type: ignore[no-any-return]

    def typed_labels(self, *, as_text: bool) -> pl.Series:
        labels = pl.Series(self.labels[: self.choices])
        if as_text:
            return labels
        return labels == "true" if self.label_type == "Boolean" else labels.cast(_LABEL_TYPES[self.label_type])

    def figures(self, answers: Floats, intervals: tuple[Floats, ...]) -> dict[str, Any]:
        chosen, chances = answers[:, : self.choices].argmax(axis=1), _significant(answers)
        best = {"predicted": chosen, "probability": chances[np.arange(len(chosen)), chosen]}
        return best | dict(zip(self.endings, chances.T, strict=True))

    def columns(self, answers: Floats, intervals: tuple[Floats, ...], *, as_text: bool) -> dict[str, pl.Series]:
        columns = {name: pl.Series(values) for name, values in self.figures(answers, intervals).items()}
        return columns | {"predicted": self.typed_labels(as_text=as_text).gather(columns["predicted"])}

    def written(self, answer: float) -> str:
        return f"{answer:.0%}"

    def judge(self, truth: Floats, answers: Floats, groups: Integers | None) -> Judge:
        return ClassJudge(truth, groups, self.labels)

    def calibrated(self, truth: Floats, outputs: Floats, rows: Covariates | None, narrowing: float) -> Target:
        known = row_index(~np.isnan(truth))
        return msgspec.structs.replace(self, sharpness=fit_sharpness(truth[known].astype(int), outputs[known]))

    def aggregate(self, truth: Floats, answers: Floats, people: Integers) -> Aggregates:
        return rank_classes(self.labels, self.shares, truth, answers, people)

    def binned_squares(self, truth: Floats, bins: Integers) -> tuple[Floats | Integers, Floats | Integers, float]:
        pairs, tallies = np.unique(bins * len(self.keys) + truth.astype(int), return_counts=True)
        variance = 1 - ((np.bincount(truth.astype(int)) / len(truth)) ** 2).sum()
        return np.bincount(bins), np.bincount(pairs // len(self.keys), tallies**2.0), variance


def _significant(chances: Floats) -> Floats:
    """Round to ``DIGITS`` significant figures."""
    zeros = np.ceil(-np.log10(np.fmax(chances, _LEAST_CHANCE), dtype=float))
    scales = _SCALES.take(zeros.astype(np.intp), mode="clip")
    rounded: Floats = np.rint(chances * scales) / scales
    return rounded


def keys_of(labels: Iterable[object], style: ColumnStyle) -> list[str | None]:
    """Return the keys that the user's labels would have as cells of a column of this style."""
    cells = pl.Series("label", [*map(str, labels)], pl.String)
    return table_of([cells]).column("label", style).values.to_list()


def tally(column: Column, most: int) -> tuple[list[str], list[str], list[int]]:
    """Return the keys, labels and counts of a column's commonest values, in rising order of the values."""
    category = column.as_category()
    counts, spellings = dict(commonest(category.values, most).iter_rows()), category.spellings()
    keys = sorted(counts, key=float if column.kind == "number" else str)
    return keys, [spellings[key] for key in keys], [counts[key] for key in keys]


def _label_type(labels: list[str], name: str, table: Table) -> LabelType:
    """A frame's labels keep their type. A text file's are numbers if that changes no label."""
    text = pl.Series(labels)
    dtype = table.plain_numbers(text).dtype if table.dialect else table.rows.schema[name]
    if dtype.is_integer():
        return "String" if text.cast(pl.Int64, strict=False).has_nulls() else "Int64"
    return cast(LabelType, str(dtype)) if str(dtype) in _LABEL_TYPES else "String"
