"""One row's prediction as a baseline plus a contribution from each column.

A walk starts at a typical row and takes on the explained row's cells one by one, in a random order. Each column is
credited with the change that its step makes. The mean over many walks estimates its Shapley value (Štrumbelj and
Kononenko, 2010), and since a walk's steps add up to its length, the contributions add up exactly. On a wide
table, ``gradients`` estimates the same values.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.forks import check_not_stranded
from noron.messages import say
from noron.models.columns import inputs
from noron.models.explain.outcomes import ClassOutcome, find_outcome
from noron.models.explain.subject import Subject
from noron.models.explain.values import rounded
from noron.models.validation.row_notes import row_notes
from noron.networks.threads import check_abandoned, map_threads
from noron.options import Progress, stage
from noron.tables import Table
from noron.tables.spelling import tidy

_STEPS_PER_JOB = 2**14
_TERMS_PER_JOB = 2**17
_REASONS = 3


@dataclass(frozen=True, eq=False)
class Contributions:
    """For each row of the table: the class that is explained (0 for a quantity), its baseline and its ``parts``."""

    subject: Subject
    table: Table
    classes: Integers
    baselines: Floats
    parts: Floats
    _cells: dict[int, list[Any]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, subject: Subject, table: Table, outcome: object, progress: Progress | None) -> "Contributions":
        asked, cells = class_number(subject, outcome), np.array(inputs.read(subject.columns, table))
        classes, baselines = np.zeros(table.height, np.int64), np.zeros(table.height)
        parts, finished = np.zeros((table.height, len(cells))), []
        size = max(1, _STEPS_PER_JOB // (subject.walks.order.size * (1 + subject.target.head.units // 8)))
        if gradients := subject.walks.gradients:  # With so few rows, Python's work on each column would be most of it.
            size = max(size, _TERMS_PER_JOB // (gradients.size * (1 + subject.target.head.units // 8)))

        def explain_rows(first: int) -> None:
            check_abandoned()
            rows = slice(first, first + size)
            classes[rows], baselines[rows], parts[rows] = split(subject, cells[:, rows], asked)
            finished.append(len(classes[rows]))
            if progress:
                progress(sum(finished) / table.height)

        map_threads(explain_rows, range(0, table.height, size))
        return cls(subject, table, classes, baselines, parts)

    def frame(self) -> pl.DataFrame:
        names, target = self.subject.names, self.subject.target

        def own(name: str, values: pl.Series) -> pl.Series:
            while name in names:
                name = f"noron_{name}"
            return values.alias(name)

        outcome = [own("outcome", pl.Series(target.labels).gather(self.classes))] if target.labels else []
        prediction = own("prediction", pl.Series(self.baselines + self.parts.sum(axis=1)))
        parts = map(pl.Series, names, self.parts.T)
        return pl.DataFrame([*outcome, own("baseline", pl.Series(self.baselines)), *parts, prediction])

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return plain data for each row, with the number by which the user knows it and any notes on its cells."""
        check_not_stranded()
        names, target = self.subject.names, self.subject.target
        checks = [check for check in self.subject.description.checks() if check.source.name in names]
        notes, sources = row_notes(checks, self.table), self.table.conventions.provenance.labels
        return [
            {
                "row": int(self.table.row_numbers[row]),
                **({} if sources is None else {"source": sources[row]}),
                "outcome": target.labels[self.classes[row]] if target.labels else None,
                "baseline": float(self.baselines[row]),
                "contributions": {names[place]: float(parts[place]) for place in self.strongest(row)},
                "prediction": float(self.baselines[row] + parts.sum()),
                "notes": notes[row],
            }
            for row, parts in enumerate(self.parts)
        ]

    def strongest(self, row: int) -> list[int]:
        """Return the columns' places, the largest contribution first."""
        return list(self._ranks[row].tolist())

    @cached_property
    def _ranks(self) -> Integers:
        return np.argsort(-np.abs(self.parts), axis=1, kind="stable")

    def written(self, row: int, place: int) -> str | None:
        """Return a cell as the user wrote it, or None if it counts as blank."""
        if place not in self._cells:
            column = inputs.column_for(self.subject.columns[place], self.table)
            self._cells[place] = [
                None if blank else cell for cell, blank in zip(column.cells, column.values.is_null(), strict=True)
            ]
        if (cell := self._cells[place][row]) is None:
            return None
        return f"{cell:.7g}" if isinstance(cell, float) and abs(cell) < 1e6 else tidy(str(cell))

    def reasons(self, row: int) -> str:
        """Put a row's three largest contributions into words, leaving out any that round to nothing."""
        clauses: list[str] = []
        for place in self.strongest(row)[:_REASONS]:
            if change := self._change(row, place, first=not clauses):
                cell = f"= {value}" if (value := self.written(row, place)) else say("charts.left-blank")
                clauses.append(f"{self.subject.columns[place].name} {cell} {change}")
        return "; ".join(clauses) or say("charts.no-reason")

    def _change(self, row: int, place: int, *, first: bool) -> str | None:
        part, target = float(self.parts[row, place]), self.subject.target
        if target.labels:
            size = rounded(abs(part) * 100, 10)
            what = say("charts.chance-of", outcome=target.labels[self.classes[row]])
            by = say("charts.one-point") if size == "1" else say("charts.points", size=size)
        else:
            size, what = rounded(abs(part), target.spread), target.name
            by = say("charts.days", size=size) if target.style.kind == "date" else size
        if size == "0":
            return None
        if part > 0:
            return say("charts.raises", what=what, size=by) if first else say("charts.raises-it", size=by)
        return say("charts.lowers", what=what, size=by) if first else say("charts.lowers-it", size=by)


def split(subject: Subject, rows: Floats, asked: int | None) -> tuple[Integers, Floats, Floats]:
    """Return each row's class that is explained (the one ``asked`` for, or the likeliest), baseline and parts."""
    classes, credits = subject.credits(subject.walks, rows, asked)
    return classes, subject.walks.answers.mean(axis=0)[classes], np.ascontiguousarray(credits).mean(axis=2)


def reason_columns(
    subjects: list[Subject], table: Table, progress: Progress | None, outcomes: Mapping[Subject, str]
) -> dict[str, pl.Series]:
    """Return a column of reasons for each target: for its class among the ``outcomes``, or each row's likeliest."""
    columns = {}
    for index, subject in enumerate(subjects):
        found = Contributions.of(subject, table, outcomes.get(subject), stage(progress, index, len(subjects)))
        columns[f"{subject.target.name}_reasons"] = pl.Series([found.reasons(row) for row in range(table.height)])
    return columns


def class_number(subject: Subject, outcome: object) -> int | None:
    if outcome is None:
        return None
    if subject.target.labels and isinstance(found := find_outcome(subject, outcome), ClassOutcome):
        return found.number
    raise NoronError("explain.quantity-has-no-outcome", target=subject.target.name)
