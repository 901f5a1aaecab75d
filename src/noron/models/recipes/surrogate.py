"""Answering for rows with gaps: blanks in columns that had next to none in training, and inputs left out of a query.

A model's own networks never learned what a gap means. So beside them stands a surrogate (Frye et al., 2021): a small
network that was taught their answers for whole rows while seeing only some of the cells. Its best guess is their mean
answer over all that the hidden cells could have been, given the others.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from noron.arrays import Flags, Floats
from noron.models.columns import inputs
from noron.models.columns.inputs import Cells, Input
from noron.models.columns.number import NumberInput
from noron.models.columns.targets import Prediction, Target, by_target
from noron.networks.architecture import Architecture
from noron.networks.network import Network
from noron.tables import ColumnStyle

Gaps = Flags
"""A row for each row of cells, and a column for each input."""
FLAG = NumberInput("", ColumnStyle("number"), [0.0, 1.0], [0.5, 0.5], 0.5, 0.5, 0.0)
"""The input that is 1 where another was left out."""


class Brief(msgspec.Struct, frozen=True):
    """A surrogate's saved description. It ``sees`` and ``answers`` as the networks that it stands in for do.

    The other lists follow those two. A blank is a gap in the inputs that are ``averaged``, and in some of them so is an
    ``unseen`` value. Those that are ``flagged`` have blanks with a meaning of their own, so an extra input tells the
    surrogate when one is left out instead.
    ``harms`` say how far a gap in each input throws the model's own networks, in units of the surrogate's own error.
    ``missing`` is each target's mean chance of being Missing.
    """

    sees: tuple[int, ...]
    answers: tuple[int, ...]
    averaged: list[int]
    unseen: list[int]
    flagged: list[int]
    harms: list[float]
    missing: list[float]
    architecture: Architecture
    variance: Architecture | None


@dataclass(frozen=True, eq=False)
class Surrogate:
    """``variance`` is fed only which inputs are gaps, and gives the ``network``'s mean squared misses."""

    brief: Brief
    network: Network
    variance: Network | None

    def gaps(self, sources: list[Input], cells: Cells, left_out: Collection[str] = ()) -> Gaps | None:
        """Mark the gaps among the cells of the inputs that it sees, or return None if there are none."""
        marks = {place: sources[place].is_blank(cells[place]) for place in self.brief.averaged}
        marks |= {place: sources[place].is_missing(cells[place]) for place in self.brief.unseen}
        marks |= {
            place: np.ones(len(cells[0]), bool) for place in self.brief.flagged if sources[place].name in left_out
        }
        if not np.any(list(marks.values())):
            return None
        gaps = np.zeros((len(cells[0]), len(sources)), bool)
        gaps[:, list(marks)] = np.column_stack(list(marks.values()))
        return gaps

    def predict(self, sources: list[Input], targets: list[Target], cells: Cells, gaps: Gaps) -> list[Prediction]:
        """Return the surrogate's own predictions. It was taught probabilities that were calibrated already."""
        fed = with_flags(inputs.positions(sources, cells), gaps, self.brief.flagged)
        squares: Iterator[Floats] = iter(self.variance.predict(gaps.astype(np.float32)).T if self.variance else [])
        found = zip(
            targets, by_target(targets, self.network.predict(fed).astype(float)), self.brief.missing, strict=True
        )
        nothing = np.zeros(len(fed))
        return [
            Prediction(target.decode(outputs), nothing + missing, next(squares))
            if target.is_continuous
            else Prediction(outputs, nothing + missing, nothing)
            for target, outputs, missing in found
        ]

    def amended(
        self, sources: list[Input], targets: list[Target], cells: Cells, gaps: Gaps, usual: list[Prediction]
    ) -> list[Prediction]:
        """Blend the surrogate into the model's ``usual`` predictions, for the rows that have gaps.

        Each counts inversely to its expected squared error, so a gap in a column of no importance changes little.
        """
        rows = np.flatnonzero(gaps.any(axis=1))
        harm = np.square(np.einsum("rc,c", gaps[rows], self.brief.harms))  # A large product would set BLAS spinning.
        weight = harm / (1 + harm)

        def blend(old: Floats, new: Floats) -> Floats:
            mixed = old.astype(float)
            mixed[rows] += ((new - old[rows]).T * weight).T
            return mixed

        own = self.predict(sources, targets, [vector[rows] for vector in cells], gaps[rows])
        return [
            Prediction(blend(a.answers, b.answers), blend(a.missing, b.missing), blend(a.variance, b.variance))
            for a, b in zip(usual, own, strict=True)
        ]


def with_flags(positions: Floats, gaps: Gaps, flagged: list[int]) -> Floats:
    """Return what a surrogate is fed."""
    return np.hstack([positions, gaps[:, flagged]], dtype=np.float32)
