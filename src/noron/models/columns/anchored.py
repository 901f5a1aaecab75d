"""A quantity that is predicted as a departure from a forecast in other columns, and the kind of those columns."""

import math

import msgspec
import numpy as np

from noron.arrays import Floats
from noron.messages import Message
from noron.models.columns.inputs import Cells, Input, main_place
from noron.models.columns.number import NumberInput
from noron.models.columns.quantity import Quantity
from noron.models.columns.targets import Task
from noron.tables import Column


class Anchored(Quantity, msgspec.Struct, frozen=True, tag="anchored"):
    """The answer is the sum of the ``anchors``, plus the networks' output times the ``scale``. All are input columns.

    So it can go wherever a trend leads, and large and small series teach the same networks. The margins of its
    interval are multiples of the scale too.
    """

    anchors: tuple[str, ...] = ()
    scale: str = ""

    @classmethod
    def takes(cls, column: Column, task: Task | None) -> bool:
        return False  # Only a history has the columns that it needs.

    @property
    def leans_on(self) -> tuple[str, ...]:
        return *self.anchors, self.scale

    def decode(self, outputs: Floats) -> Floats:
        return outputs[:, 0].astype(float)

    def prior_outputs(self, rows: int) -> Floats:
        return np.zeros((rows, 1))

    def placed(self, answers: Floats, inputs: list[Input], cells: Cells) -> Floats:
        """``export.answers`` has the twin of this."""
        anchor, scale = self.anchor_and_scale(inputs, cells)
        return self.floored(anchor + scale * answers)

    def noise_scale(self, inputs: list[Input], cells: Cells) -> Floats:
        return super().noise_scale(inputs, cells) * self.anchor_and_scale(inputs, cells)[1]

    def anchor_and_scale(self, inputs: list[Input], cells: Cells) -> tuple[Floats, Floats]:
        """A blank counts as its column's typical cell."""
        places = [main_place(inputs, name) for name in self.leans_on]
        *anchors, scale = (np.where(np.isnan(cells[at]), inputs[at].typical_cell, cells[at]) for at in places)
        return np.sum(anchors, axis=0), np.maximum(scale, 0)


class ForecastInput(NumberInput, msgspec.Struct, frozen=True, tag="forecast"):
    """A number that was worked out from a series. Trends carry it beyond all training, and that is not odd."""

    @classmethod
    def takes(cls, column: Column) -> bool:
        return False

    @property
    def scale(self) -> None:
        return None

    def usual_range(self, rows: int, numbers: int) -> tuple[float, float]:
        return -math.inf, math.inf

    def drift(self, cells: Floats, usual: tuple[float, float], rows: int, least: float) -> Message | None:
        return None
