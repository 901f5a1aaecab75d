"""One made-up row, to be changed a cell at a time: its prediction at once, and the reasons for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from noron.arrays import Floats
from noron.messages import marks
from noron.models.columns.inputs import Cells
from noron.models.columns.targets import Prediction
from noron.models.explain.contributions import class_number, split
from noron.models.explain.fields import Entry, FormField, field_for, read_entry
from noron.models.explain.subject import Subject

Typed = Mapping[str, str | None]

_REMEMBERED = 4096


@dataclass(frozen=True)
class WhatIfForecast:
    """The ``probabilities`` of the classes, likeliest first; or a quantity's ``value`` and 90% ``interval``."""

    probabilities: dict[str, float] | None
    value: float | None
    interval: tuple[float, float] | None
    entries: dict[str, Entry]


@dataclass(frozen=True)
class Reasons:
    """The ``contributions``, strongest first, lead from the ``baseline`` to the value or the ``outcome``'s chance."""

    outcome: str | None
    baseline: float
    contributions: dict[str, float]


@dataclass(frozen=True, eq=False)
class WhatIf:
    """Made by ``TableModel.what_if``. ``typed`` gives some columns' text; every other column has its typical value."""

    subject: Subject
    predict: Callable[[Cells], list[Prediction]]

    @property
    def extremes(self) -> tuple[float, float]:
        """A quantity's least and greatest value in training."""
        return self.subject.population.extremes[self.subject.index]

    def fields(self) -> list[FormField]:
        return [field_for(source) for source in self.subject.columns]

    def forecast(self, typed: Typed) -> WhatIfForecast:
        cells, entries = self._read(typed)
        subject, target = self.subject, self.subject.target
        prediction = self.predict(fed := subject.cells(cells[:, None]))[subject.index]
        answer = prediction.answers[0]
        if ends := target.intervals(prediction, subject.description.inputs, fed):
            return WhatIfForecast(None, answer.item(), (ends[0].item(), ends[1].item()), entries)
        likeliest = np.argsort(-answer, kind="stable")
        return WhatIfForecast({target.labels[place]: float(answer[place]) for place in likeliest}, None, None, entries)

    def reasons(self, typed: Typed, outcome: object = None) -> Reasons:
        """Explain a quantity, or the probability of the ``outcome``, which by default is the likeliest class."""
        subject, target = self.subject, self.subject.target
        (number,), (baseline,), (parts,) = split(subject, self._read(typed)[0][:, None], class_number(subject, outcome))
        strongest = {subject.names[place]: float(parts[place]) for place in np.argsort(-np.abs(parts), kind="stable")}
        return Reasons(target.labels[number] if target.labels else None, float(baseline), strongest)

    @cached_property
    def _typical(self) -> Floats:
        return np.array([source.typical_cell for source in self.subject.columns])

    @cached_property
    def _entry(self) -> Callable[[int, str | None, str], Entry]:
        """Reading a cell costs more than predicting, and from one call to the next only one is new."""
        return lru_cache(_REMEMBERED)(
            lambda place, text, decimal: read_entry(self.subject.columns[place], text, decimal)
        )

    def _read(self, typed: Typed) -> tuple[Floats, dict[str, Entry]]:
        cells, entries = self._typical.copy(), {}
        for name, text in typed.items():
            place = self.subject.place(name)
            entries[name] = self._entry(place, text, marks()[0])
            cells[place] = entries[name].cell
        return cells, entries
