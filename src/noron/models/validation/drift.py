"""Finding that a whole table is unlike training: a column that matters is blank, on another scale, or much shifted."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from noron.arrays import Floats
from noron.messages import Message, sentences
from noron.models.columns.inputs import FEWEST_ROWS, Cells, places_by_column
from noron.models.schema import Description
from noron.models.validation.row_notes import Check

_MOST_ROWS, _MOST_NAMED = 1000, 3
_LEAST_CHANGE = 0.3  # In a share of the rows. For a normal curve, it is a shift of 0.8 standard deviations.
_LUCK = 1.5  # Over the root of the rows, this is added to it, so that a small table needs a larger change.
_LEAST_IMPORTANCE = 0.1


class Drift:
    """Is given a table of so many ``rows`` batch by batch, and keeps a sample that the batches' sizes do not change."""

    def __init__(self, known: Description, checks: list[Check], rows: int) -> None:
        places, targets = places_by_column(known.inputs), {target.name for target in known.targets}
        self._checks = {places[each.source.name][0]: each for each in checks if each.source.name not in targets}
        self._training_rows, self._passed, self._batches = known.rows, 0, list[list[Floats]]()
        self._sampled, self._growing = np.arange(0), [known.time, *(known.assembly.growing if known.assembly else [])]
        self._past = known.assembly.past if known.assembly else []
        if rows >= FEWEST_ROWS:
            self._sampled = np.sort(np.random.default_rng(0).choice(rows, min(rows, _MOST_ROWS), replace=False))

    def add(self, cells: Cells) -> None:
        rows = self._sampled - self._passed
        rows = rows[(rows >= 0) & (rows < len(cells[0]))]
        self._batches.append([cells[place][rows] for place in self._checks])
        self._passed += len(cells[0])

    def finding(self, importance: Callable[[], Mapping[str, float]]) -> Message | None:
        """Say what is unlike training, if anything. The columns' ``importance`` is asked for only then."""
        if not len(self._sampled):
            return None
        least = _LEAST_CHANGE + _LUCK * math.sqrt(1 / len(self._sampled) + 1 / self._training_rows)
        changes = {}
        for check, parts in zip(self._checks.values(), zip(*self._batches, strict=True), strict=True):
            if change := self._change(check, np.concatenate(parts), least):
                changes[check.source.name] = change
        shares = importance() if changes else {}
        if not changes or sum(shares[name] for name in changes) < min(_LEAST_IMPORTANCE, max(shares.values())):
            return None
        named = sorted(changes, key=lambda name: -shares[name])[:_MOST_NAMED]
        findings = [changes[name] for name in named if shares[name] >= shares[named[0]] / 10]
        return sentences(Message("drift.table"), *findings)

    def _change(self, check: Check, cells: Floats, least: float) -> Message | None:
        source = check.source
        is_too_soon = source.name in self._past and source.missing_share > 0  # A new class has no earlier terms.
        if (share := source.is_blank(cells).mean()) - source.missing_share > least and not is_too_soon:
            return Message("drift.blank", name=source.name, share=share)
        if source.is_continuous and (source.style.kind == "date" or source.name in self._growing):
            return None  # New rows are later than the old by nature.
        return source.drift(cells, check.usual, self._training_rows, least)
