"""A category as an input: an embedding with a row for each value, one for blanks and one for unseen values."""

from itertools import compress
from typing import Any

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.messages import Message
from noron.models.columns.groupings import EXISTING, Existence, Grouping
from noron.models.columns.inputs import Input
from noron.models.privacy import FEWEST_SHARING, sharing
from noron.networks.network import Basis
from noron.tables import Column, ColumnStyle
from noron.tables.spelling import NO, YES

_MOST_FLAGS = 100


class CategoryInput(Input, msgspec.Struct, frozen=True, tag="category"):
    """``keys`` match cells, commonest first, and ``labels`` are the user's spellings of them.

    ``variants`` are the other ways in which training wrote a key, each with its place, for exports that cannot fold.
    With a ``grouping``, that decides a cell's place, and the keys and labels only name its states.
    ``trimmed`` is the share of training rows whose values were too rare to be kept. They are learned as one
    value, which any that was never seen then counts as.
    """

    name: str
    style: ColumnStyle
    keys: list[str]
    labels: list[str]
    shares: list[float]
    blanks: float
    variants: dict[str, int] = {}
    trimmed: float = 0.0
    grouping: Grouping | None = None

    @classmethod
    def takes(cls, column: Column) -> bool:
        return column.kind == "category"

    @classmethod
    def of(cls, column: Column, people: Integers, most_states: int) -> Input | None:
        source = category_input(column, most_states, people)
        if source.keys or not source.had_blanks:
            return cls(*msgspec.structs.astuple(source)) if source.keys else None
        # A remark of one's own is not kept, but that there is one may tell something.
        return cls(
            column.name, column.style, [EXISTING], [EXISTING], [source.trimmed], source.blanks, grouping=Existence()
        )

    @property
    def is_binary(self) -> bool:
        """Whether every training row had one of two values."""
        return len(self.keys) == 2 and not self.missing_share

    def spelled_out(self, cells: Floats) -> list[Any]:
        """One input of -1 or 1 for two values; otherwise a flag for each of the commonest, and for blanks."""
        if self.is_binary:
            return [1.0 * (cells == 1) - (cells == 0)]
        return [cells == place for place in [*range(len(self.keys))[:_MOST_FLAGS], *[len(self.keys)] * self.had_blanks]]

    def read(self, column: Column) -> Floats:
        blank = len(self.keys)
        places = states(column, self.keys, self.grouping).fill_null(blank + 1).cast(pl.Float32)
        return np.where(column.values.is_null().to_numpy(), np.float32(blank), places.to_numpy())

    @property
    def oddity(self) -> Message:
        return Message("cells.rarely-seen" if self.trimmed else "cells.never-seen")

    def is_odd(self, column: Column, usual: tuple[float, float]) -> pl.Series:
        unknown = (
            states(column, self.keys, self.grouping).is_null() if self.grouping else ~column.values.is_in(self.keys)
        )
        return unknown & column.values.is_not_null()

    def drift(self, cells: Floats, usual: tuple[float, float], rows: int, least: float) -> Message | None:
        # New rows bring unseen values about as often as training had values that came only once (Good, 1953).
        share, shares = (cells > len(self.keys)).mean(), np.array(self.shares)
        expected = self.trimmed + shares[shares < 1.5 / rows].sum()
        return Message("drift.unfamiliar", name=self.name, share=share) if share - expected > least else None

    def with_blanks(self) -> Input:
        return msgspec.structs.replace(self, blanks=0.5)

    def basis(self, steps: float, spikes: float) -> Basis | None:
        return Basis(np.array([2 * self.shares[1], -2 * self.shares[0], 0]), np.zeros(3)) if self.is_binary else None


def states(column: Column, keys: list[str], grouping: Grouping | None) -> pl.Series:
    """Return each cell's place among the keys, or null if it has none."""
    if grouping:
        return grouping.places(column.values)
    return column.values.cast(pl.Enum(keys), strict=False).to_physical().cast(pl.Int32)


def category_input(column: Column, most: int, people: Integers | None = None) -> CategoryInput:
    """Given the rows' ``people``, keep only the values and spellings that enough of them share."""
    values, tallies = column.values, commonest(column.values, most)
    if people is not None and not tells_nothing(tallies["key"]):
        tallies = tallies.filter(sharing(values, tallies["key"], people) >= FEWEST_SHARING)
    keys, counts = tallies
    spellings, shares = column.spellings(), (counts / len(values)).to_list()
    labels = [spellings[key] for key in keys]
    written = spelled(column, {key: place for place, key in enumerate(keys)})
    variants = {text: place for text, place in written.items() if text != labels[place]}
    if people is not None and variants:
        cells = column.cells.cast(pl.String).str.strip_chars(" ")
        variants = dict(compress(variants.items(), sharing(cells, pl.Series(list(variants)), people) >= FEWEST_SHARING))
    blanks, trimmed = values.null_count() / len(values), (values.count() - int(counts.sum())) / len(values)
    return CategoryInput(column.name, column.style, keys.to_list(), labels, shares, blanks, variants, trimmed)


def tells_nothing(keys: pl.Series) -> bool:
    """Say whether a column has only yes and no, or the like. Whichever is rare, the other one gives it away."""
    return len(keys) == 2 and {*keys} <= {*YES, *NO, "-1", "0", "1", "2"}


def commonest(keys: pl.Series, most: int) -> pl.DataFrame:
    """Return each of the commonest ``key`` with its ``count``."""
    return keys.drop_nulls().alias("key").value_counts().sort("count", "key", descending=[True, False]).head(most)


def spelled(column: Column, places: dict[str, int]) -> dict[str, int]:
    """Return every way in which the column writes some keys, each with its key's place."""
    written = pl.DataFrame({"key": column.values, "text": column.cells.cast(pl.String)}).unique().drop_nulls()
    return {text.strip(" "): places[key] for key, text in written.sort("text").iter_rows() if key in places}
