"""Predicting a single row without making a table of it, which would take a hundred times as long as the networks do.

The result is that of ``predict_table``. A row that might be read in any other way is left to that.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from noron.messages import Message
from noron.models.columns import inputs
from noron.models.columns.number import NumberInput
from noron.models.handing_back import Output
from noron.models.predicting import NOTES_COLUMN
from noron.models.predictor import Predictor
from noron.models.validation.row_notes import Check, cell_note, row_notes
from noron.tables import table_of
from noron.tables.inference.dates import plain_days
from noron.tables.inference.per_cent import LARGEST_SHARE
from noron.tables.io.single_row import CELL_TYPES, SingleRow

_MOST_LAYOUTS = 64
_KINDS = "number", "category", "date", "text"


class _Reader:
    """Reads one column's cells. Any number from ``low`` to ``high`` stands for itself, and earns no note."""

    def __init__(self, check: Check, *, has_gaps: bool) -> None:
        self.check, self.source, self.has_gaps = check, check.source, has_gaps
        self.low, self.high, self.codes = math.inf, -math.inf, check.source.style.missing_codes
        self.takes_any_number = False  # As it stands, however far outside those.
        self.is_date = self.source.style.kind == "date"
        if isinstance(self.source, NumberInput) and not self.is_date:
            self.takes_any_number = self.source.scale != "shares" and not self.codes
            most = LARGEST_SHARE if self.source.scale == "shares" else sys.float_info.max
            self.low, self.high = max(check.usual[0], -most), min(check.usual[1], most)
        # How text is read as a number or a date depends on the row's other cells.
        self.takes_text = self.source.style.kind in ("category", "text") and not self.source.style.made_from
        self.known: dict[type, dict[Any, float]] = {}

    @cached_property
    def oddity(self) -> Message:
        return self.source.oddity

    def label(self, cell: Any) -> float | None:
        """Return what a cell is read as, if it is one of the column's own values."""
        if (kind := type(cell)) not in self.known:
            has_labels = self.source.labels and self.source.style.kind != "text"  # Those of free text are its leanings.
            self.known[kind] = self._labels_as(kind) if has_labels else {}
        return self.known[kind].get(cell)

    def _labels_as(self, kind: type) -> dict[Any, float]:
        given = pl.Series([True, False] if kind is bool else self.source.labels)
        cells = given.cast(CELL_TYPES[kind], strict=False).drop_nulls().alias(self.source.name)
        cells = cells.filter(cells.is_finite() & (cells != 0)) if kind is float else cells  # -0.0 would match 0.0.
        values, notes = self.read(cells)
        found = zip(cells, values, notes, strict=True)
        return {cell: value for cell, value, note in found if note is None and value < self.source.blank}

    def read(self, cells: pl.Series) -> tuple[list[float], list[str | None]]:
        """Read cells as a table's are, with their notes."""
        table = table_of([cells.alias(self.source.name)])
        return inputs.read([self.source], table)[0].tolist(), row_notes([self.check], table).to_list()


@dataclass(slots=True)
class _Reading:
    values: list[float]
    notes: list[str]
    may_have_gaps: bool


class OneRow:
    """A model's short way with a dict, or with a frame of one row."""

    def __init__(self, model: Predictor) -> None:
        self._model, known = model, model.description
        self._is_possible = (
            not known.assembly
            and not any(heading[1:] for heading in known.headings.values())
            and all((source.style.made_from or source.style.kind) in _KINDS for source in known.inputs)
            and not any(target.is_continuous and target.style.kind == "date" for target in known.targets)
        )
        briefs = [each.brief for each in model.surrogates]
        gappy = {known.inputs[brief.sees[at]].name for brief in briefs for at in (*brief.averaged, *brief.unseen)}
        self._readers = [_Reader(check, has_gaps=check.source.name in gappy) for check in model.checks]
        places = {check.source.name: place for place, check in enumerate(model.checks)}
        # A date feeds several inputs.
        self._feeds = np.array([places[source.name] for source in known.inputs], np.intp)[:, None]
        self._layouts: dict[tuple[Any, ...], list[int] | None] = {}
        self._labels: list[list[Any]] = []
        self._added: dict[str, pl.DataType] = {}
        if self._is_possible:
            self._learn_columns()

    def _learn_columns(self) -> None:
        """Take the names and types of the added columns from the prediction of a typical row."""
        model = self._model
        cells: inputs.Cells = [np.array([source.typical_cell]) for source in model.description.inputs]
        columns = model.prediction_columns(model.predict_cells(cells), cells, as_text=False)
        self._added = {name: values.dtype for name, values in columns.items()} | {NOTES_COLUMN: pl.String()}
        self._labels = [target.typed_labels(as_text=False).to_list() for target in model.description.targets]

    def predict(self, row: SingleRow, output: Output | None) -> dict[str, Any] | pl.DataFrame | None:
        """Return what ``TableModel.predict`` does, or None if that takes the general way."""
        if not self._is_possible or output == "pandas":
            return None
        if (output and row.is_dict) or not (places := self._places(row.names)):
            return None
        if not (reading := self._read(row, places)):
            return None
        return row.beside(self._added, [*self._answers(reading), "; ".join(reading.notes) or None])

    def _places(self, names: tuple[Any, ...]) -> list[int] | None:
        """Return where each input stands among the names, unless one is absent or a column would be renamed."""
        try:
            return self._layouts[names]
        except KeyError:
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts.clear()
        places = None
        if names and all(type(name) is str and name not in self._added for name in names):
            table, wanted = table_of(map(pl.Series, names, [[]] * len(names))), self._model.description.columns
            if table.names == [*names] and all(name in table for name in wanted):
                where = {name: place for place, name in enumerate(names)}
                places = [where[table.find(name)] for name in wanted]
        self._layouts[names] = places
        return places

    def _read(self, row: SingleRow, places: Sequence[int]) -> _Reading | None:
        values: list[float] = []
        notes, may_have_gaps, cells = [], False, row.cells
        for reader, place in zip(self._readers, places, strict=True):
            kind = type(cell := cells[place])
            if (kind is float or kind is int) and reader.low <= cell <= reader.high and not reader.codes:
                values.append(cell)
            elif cell is None or cell != cell:
                values.append(reader.source.blank_cell)
                may_have_gaps |= reader.has_gaps
                if reader.check.blank:
                    notes.append(reader.check.blank.worded())
            elif reader.is_date:
                if (value := plain_days(cell, reader.source.style.date_order, cells)) is None:
                    return None
                values.append(value)
                if not reader.check.usual[0] <= value <= reader.check.usual[1]:
                    text = cell if kind is str else row.column(place).cast(pl.String)[0]
                    notes.append(cell_note(reader.source, text, reader.oddity))
            elif kind not in CELL_TYPES or (kind is str and not reader.takes_text) or cell in (math.inf, -math.inf):
                return None
            elif (value := reader.label(cell)) is not None:
                values.append(value)
            elif kind in (float, int) and reader.low <= cell <= reader.high and float(cell) not in reader.codes:
                values.append(cell)
            elif kind in (float, int) and reader.takes_any_number:
                values.append(cell)
                notes.append(cell_note(reader.source, row.column(place).cast(pl.String)[0], reader.oddity))
            else:
                (value,), (note,) = reader.read(row.column(place))
                values.append(value)
                notes += [note] if note else []
                may_have_gaps = True
        return _Reading(values, notes, may_have_gaps)

    def _answers(self, reading: _Reading) -> list[Any]:
        known, cells = self._model.description, [*np.array(reading.values, float)[self._feeds]]
        predictions = self._model.predict_cells(cells, may_have_gaps=reading.may_have_gaps)
        found: dict[str, Any] = {}
        for target, labels, prediction in zip(known.targets, self._labels, predictions, strict=True):
            figures = target.figures(prediction.answers, target.intervals(prediction, known.inputs, cells))
            own = {ending: values.item() for ending, values in figures.items()}
            if labels:
                own["predicted"] = labels[own["predicted"]]
            found |= {f"{target.name}_{ending}": value for ending, value in own.items()}
        return [*found.values()]
