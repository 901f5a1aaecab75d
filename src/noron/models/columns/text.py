"""Free text as an input. A ``Lexicon`` reduces it to a few scores, which say what its wording points to.

A cell is one number, so it is written in mixed radix. Its lowest digit is the text's *leaning*: one of a few broad
states, such as the class that it points to. Each higher digit is the level of one score, for a further input to read.
A cell with no higher digits stands for the typical text of its leaning, and those are what explanations try.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Flags, Floats, Integers
from noron.messages import Message
from noron.models.columns.category import CategoryInput
from noron.models.columns.inputs import Input
from noron.models.columns.lexicon import Lexicon
from noron.models.columns.ngrams import Ngrams
from noron.models.columns.number import NumberInput
from noron.tables import Column, Table

MOST_SCORES = 16
_MOST_LEVELS, _EXACT = 256, 2**52
_ROWS_SEARCHED = 20_000


class Scale(msgspec.Struct, frozen=True):
    """One score, as a digit: the ``levels`` from ``low`` to ``high``, worth ``unit`` each in a cell.

    ``typical`` has the level for each leaning.
    """

    low: float
    high: float
    levels: int
    unit: int
    typical: list[int]

    @classmethod
    def of_each(cls, scores: Floats, leanings: Integers, count: int) -> list["Scale"]:
        """Share out a cell's digits among held-out ``scores``, whose rows have one of ``count`` leanings each."""
        radix, scales = count + 2, []
        levels = min(_MOST_LEVELS, int((_EXACT / radix) ** (1 / scores.shape[1])))
        for place, column in enumerate(scores.T):
            low, high = np.quantile(column, [0.002, 0.998]).round(3).tolist()
            scale = cls(low, max(high, low + 0.001), levels, radix * levels**place, [])
            means = np.bincount(leanings, column, count) / np.bincount(leanings, minlength=count).clip(1)
            scales.append(msgspec.structs.replace(scale, typical=scale.level(means).tolist()))
        return scales

    def level(self, scores: Floats) -> Integers:
        steps = (scores - self.low) / (self.high - self.low) * (self.levels - 1)
        return np.rint(steps.clip(0, self.levels - 1)).astype(np.int64)  # type: ignore[no-any-return]

    def read(self, cells: Floats) -> Floats:
        """Return each cell's level, or NaN for a blank."""
        whole, typical = cells.astype(np.int64), np.array([*self.typical, np.nan, np.nan])
        levels = (whole - len(typical)) // self.unit % self.levels
        return np.where(whole < len(typical), typical[whole % len(typical)], levels)


class TextInput(CategoryInput, frozen=True, tag="text"):
    """Its values are the leanings. With ``cuts`` they are ranges of the first score, and otherwise the highest score.

    It is described in two steps, since it learns from the targets: ``models.texts`` takes the second.
    """

    lexicon: Lexicon = msgspec.field(default_factory=Lexicon)
    penalty: float = 0.0  # With which the lexicon was fitted.
    cuts: tuple[float, ...] | None = None
    scales: tuple[Scale, ...] = ()

    @classmethod
    def takes(cls, column: Column) -> bool:
        return column.kind == "text"

    @classmethod
    def of(cls, column: Column, people: Integers, most_states: int) -> Input | None:
        rows = np.flatnonzero(column.values.is_not_null().to_numpy())
        rows = rows[:: 1 + len(rows) // _ROWS_SEARCHED]
        if not Lexicon.of(Ngrams.of(column.values[rows].str.head(200)), people[rows], 1).hashes:
            return None
        return cls(column.name, column.style, [], [], [], column.values.null_count() / len(column.values))

    def leanings(self, scores: Floats) -> Integers:
        if self.cuts is None:
            return scores[:, : len(self.keys)].argmax(axis=1)  # type: ignore[no-any-return]
        return np.searchsorted(self.cuts, scores[:, 0])

    def cells_of(self, scores: Floats, is_blank: Flags) -> Floats:
        digits = sum(scale.unit * scale.level(column) for scale, column in zip(self.scales, scores.T, strict=False))
        return np.where(is_blank, self.blank, self.leanings(scores) + self.rows + digits).astype(float)

    def read(self, column: Column) -> Floats:
        return self.cells_of(self.lexicon.scores(column.values), column.values.is_null().to_numpy())

    def positions(self, cells: Floats) -> Floats:
        return cells % self.rows

    def spelled_out(self, cells: Floats) -> list[Any]:
        return super().spelled_out(self.positions(cells))

    def is_missing(self, cells: Floats) -> Flags:
        return self.is_blank(cells)

    def further_inputs(self, table: Table, rows: pl.Series, people: Integers) -> Iterator[Input]:
        column = table.column(self.name, self.style)
        written = np.flatnonzero((column.values.is_not_null() & rows).to_numpy())
        cells = self.read(replace(column, values=column.values[written[:: 1 + len(written) // _ROWS_SEARCHED]]))
        for view, scale in enumerate(self.scales, start=1):
            if (levels := pl.Series(scale.read(cells))).n_unique() > 1:
                number = NumberInput.of(replace(column, values=levels, cells=levels), np.arange(len(levels)))
                fields = msgspec.structs.asdict(msgspec.structs.replace(number, missing_share=self.blanks))
                yield TextScore(**fields, digit=scale, view=view)

    def is_odd(self, column: Column, usual: tuple[float, float]) -> pl.Series:
        """New wording is to be expected."""
        return pl.repeat(False, len(column.values), eager=True)

    def drift(self, cells: Floats, usual: tuple[float, float], rows: int, least: float) -> Message | None:
        return None


class TextScore(NumberInput, frozen=True, tag="text score", kw_only=True):
    """One of a text's scores: a number that is read from one ``digit`` of the text's cells."""

    digit: Scale
    view: int = 0

    @classmethod
    def takes(cls, column: Column) -> bool:
        return False

    @property
    def blank_cell(self) -> float:  # type: ignore[override]
        return len(self.digit.typical)

    def is_blank(self, cells: Floats) -> Flags:
        return np.equal(cells, self.blank_cell)

    @property
    def ruler(self) -> list[float]:
        return []

    def positions(self, cells: Floats) -> Floats:
        return super().positions(self.digit.read(cells))

    def spelled_out(self, cells: Floats) -> list[Any]:
        return super().spelled_out(self.digit.read(cells))
