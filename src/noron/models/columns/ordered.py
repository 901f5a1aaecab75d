"""Classes that have an order, such as grades: as a target, and as an input."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import msgspec
import numpy as np

from noron.arrays import Floats, Integers
from noron.errors import ColumnError
from noron.messages import Message, listed, sentences, suggest
from noron.models.columns.category import CategoryInput
from noron.models.columns.classes import Classes, keys_of
from noron.models.columns.targets import Target, Task
from noron.models.dataset import pick
from noron.models.validation import ordinal
from noron.models.validation.metrics import ClassJudge, Judge
from noron.models.validation.noise import Covariates
from noron.networks.network import Basis
from noron.tables import Column, Table

_LEAST_SPIKES = 0.5  # So that a value which breaks the order can still be learned.


class OrderedClasses(Classes, frozen=True, tag="ordered"):
    """The classes stand in their order, each with its place in the user's list as its rank.

    A ``pooled`` class comes last, has no rank, and keeps the network's own probability.
    The ``coefficients`` take the place of the sharpness: ``validation.ordinal`` says what they mean.
    """

    ranks: tuple[int, ...] = ()
    coefficients: tuple[float, ...] = ordinal.UNCHANGED

    def __post_init__(self) -> None:
        if (len(self.ranks) + self.pooled, len(self.coefficients)) != (len(self.keys), len(ordinal.UNCHANGED)):
            raise ValueError("The order does not fit the classes.")

    @classmethod
    def takes(cls, column: Column, task: Task | None) -> bool:
        """Cells do not show an order, so it is always given."""
        return False

    @classmethod
    def following(cls, order: Sequence[object], classes: Classes, table: Table) -> Self:
        """Put ``classes`` in an ``order`` that names each of them once."""
        rank_of = _ranks(order, classes, table)
        places = sorted(range(len(classes.keys) - classes.pooled), key=lambda place: rank_of[classes.keys[place]])
        ranks = tuple(rank_of[classes.keys[place]] for place in places)
        places += [len(places)] * classes.pooled
        moved: dict[str, Any] = {name: pick(getattr(classes, name), places) for name in ("keys", "labels", "shares")}
        moved["small"] = tuple(sorted(map(places.index, classes.small)))
        return cls(**msgspec.structs.asdict(classes) | moved, ranks=ranks)

    @property
    def uses_order(self) -> bool:
        return len(self.ranks) > 2

    @property
    def scale(self) -> tuple[Floats, Floats]:
        """The heights of the classes that have a rank, and their shares among themselves."""
        shares = self.guess()[: len(self.ranks)]
        return ordinal.standardised(np.array(self.ranks, float), shares := shares / shares.sum()), shares

    def decode(self, outputs: Floats) -> Floats:
        chances = super().decode(outputs.astype(float))
        if self.coefficients != ordinal.UNCHANGED:
            ranked = chances[:, : len(self.ranks)]
            total = ranked.sum(axis=1, keepdims=True)
            ranked[:] = total * ordinal.smoothed(ordinal.cues(ranked / total, *self.scale), self.coefficients)
        return chances

    def calibrated(self, truth: Floats, outputs: Floats, rows: Covariates | None, narrowing: float) -> Target:
        if not self.uses_order:
            return super().calibrated(truth, outputs, rows, narrowing)
        ranked = (truth >= 0) & (truth < len(self.ranks))
        chances = super().decode(outputs[ranked, : len(self.ranks)].astype(float))
        coefficients = ordinal.fit_coefficients(truth[ranked].astype(int), chances, *self.scale)
        return msgspec.structs.replace(self, coefficients=coefficients)

    def judge(self, truth: Floats, answers: Floats, groups: Integers | None) -> Judge:
        return ClassJudge(truth, groups, self.labels, self.ranks if self.uses_order else ())


class OrderedInput(CategoryInput, frozen=True, tag="ordered"):
    """The ``keys`` stand in their order, along which the embedding is learned as a number's is."""

    @classmethod
    def takes(cls, column: Column) -> bool:
        return False

    @classmethod
    def following(cls, order: Sequence[object], source: CategoryInput) -> CategoryInput:
        """Put a category in its ``order``, unless it has too few values for that to tell anything."""
        keys = keys_of(order, source.style)
        if len(source.keys) <= 2 or not {*source.keys} <= {*keys}:
            return source
        places = sorted(range(len(source.keys)), key=lambda place: keys.index(source.keys[place]))
        moved: dict[str, Any] = {name: pick(getattr(source, name), places) for name in ("keys", "labels", "shares")}
        moved["variants"] = {text: places.index(place) for text, place in source.variants.items()}
        return cls(**msgspec.structs.asdict(source) | moved)

    def basis(self, steps: float, spikes: float) -> Basis | None:
        """The row for blanks follows the values' rows. It lies at the middle of the line, and has a step of its own."""
        shares = np.array([*self.shares, self.blanks])
        line = ordinal.standardised(np.arange(len(self.keys), dtype=float), shares[:-1] / shares[:-1].sum())
        return Basis(np.append(line, 0), np.cumsum(shares[::-1])[::-1], steps / 4, max(spikes, _LEAST_SPIKES))


def absent_from(order: Sequence[object], target: Classes, table: Table) -> list[str]:
    """Return the classes of an order that no row has."""
    met = {*table.column(target.name, target.style).values.unique()}
    return [str(label) for label, key in zip(order, keys_of(order, target.style), strict=True) if key not in met]


def _ranks(order: Sequence[object], classes: Classes, table: Table) -> dict[str | None, int]:
    """Return each key's place in the order. Classes too rare to have a key of their own need not be in it."""
    keys, own = keys_of(order, classes.style), len(classes.keys) - classes.pooled
    counts = Counter(keys)
    if twice := [str(label) for label, key in zip(order, keys, strict=True) if key is not None and counts[key] > 1]:
        raise ColumnError("order.repeated", target=classes.name, label=twice[-1])
    if missing := [label for key, label in zip(classes.keys[:own], classes.labels, strict=False) if key not in counts]:
        if absent := absent_from(order, classes, table):
            stranger = Message("order.misspelt", target=classes.name, label=absent[0])
            lacking = Message("order.lacks", target=classes.name, labels=listed(missing))
            raise ColumnError(sentences(stranger, suggest(absent[0], missing), lacking))
        raise ColumnError("order.lacks", target=classes.name, labels=listed(missing))
    return {key: rank for rank, key in enumerate(keys)}
