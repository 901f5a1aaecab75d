"""A list to act on: the rows that are likeliest to have an outcome, each with its place in the sheet."""

import math
import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.messages import Message, counted, listed, verbatim
from noron.models import list_record
from noron.models.columns.classes import Classes
from noron.models.columns.inputs import Cells
from noron.models.columns.quantity import DIGITS, Quantity
from noron.models.columns.targets import Prediction
from noron.models.explain.outcomes import ClassOutcome, RangeOutcome, find_outcome, outcomes
from noron.models.explain.subject import Subject
from noron.models.suggestions import likely_risk, names_trouble
from noron.options import COUNT, number
from noron.tables import Rows, Table, fold, read_table

ROW_COLUMN = "noron_row"
MOST_EXPLAINED_UNASKED = 500

_CHANCE = number("options.share", lambda value: 0 <= value <= 1)
_MARK = re.compile(r"(<=|>=|<|>)\s*(\S.*)")
_ENDS = {"lowest": -1, "highest": 1}


@dataclass(frozen=True)
class Watched:
    """The outcome that rows are ranked by: a class's ``number``, a quantity's ``span``, or else one of its ends.

    ``direction`` is -1 where the low predictions come first, 1 where the high ones do, and otherwise 0.
    """

    subject: Subject
    label: str
    number: int | None = None
    span: tuple[float, float] | None = None
    direction: int = 0

    @classmethod
    def of(cls, subject: Subject, named: object) -> Self:
        target = subject.target
        if isinstance(target, Quantity):
            return cls._of_quantity(subject, target, named)
        assert isinstance(target, Classes)
        if named is None and not (names_trouble(named := likely_risk(target)) or len(target.labels) <= 2):
            raise NoronError("lists.which-class", target=target.name, names=listed(target.labels))
        found = find_outcome(subject, named)
        assert isinstance(found, ClassOutcome)
        return cls(subject, found.label, found.number)

    @classmethod
    def _of_quantity(cls, subject: Subject, target: Quantity, named: object) -> Self:
        text = str(named).strip().replace("≤", "<=").replace("≥", ">=")
        if direction := _ENDS.get(text.lower()):
            return cls(subject, text.lower(), direction=direction)
        if (mark := _MARK.fullmatch(text)) and math.isfinite(value := _value(target, mark[2])):
            sign, limit = mark[1], target.boundary(value, above=mark[1] in ("<=", ">"))
            span, direction = ((-math.inf, limit), -1) if "<" in sign else ((limit, math.inf), 1)
            return cls(subject, sign + mark[2], span=span, direction=direction)
        if isinstance(named, tuple | list) or fold(text) in {fold(each.label) for each in outcomes(subject)}:
            found = find_outcome(subject, named)
            assert isinstance(found, RangeOutcome)
            low, high = (target.boundary(end, above=False) for end in (found.low, found.high))
            return cls(subject, found.label, span=(low, high))
        raise NoronError("lists.which-end", target=target.name, mark=target.written(target.mean).replace(",", ""))

    @property
    def has_chance(self) -> bool:
        return self.number is not None or self.span is not None

    def keys(self, prediction: Prediction, cells: Cells) -> Floats:
        """Return what the rows are ranked by, highest first: a line of keys, and for a mark a second to part equals.

        A chance is rounded as it is shown. Far beyond a mark, all chances are alike but the predictions still differ.
        """
        target = self.subject.target
        if self.number is not None:
            return _as_shown(prediction.answers[:, self.number])[None]
        if self.span and isinstance(target, Quantity):
            chances = target.chance_within(*self.span, prediction, self.subject.description.inputs, cells)
            return np.array([_as_shown(chances), self.direction * prediction.answers])
        return self.direction * prediction.answers[None]


def _as_shown(chances: Floats) -> Floats:
    return pl.Series(chances).round_sig_figs(DIGITS).to_numpy()


def _value(target: Quantity, text: str) -> float:
    """Read a mark as a cell of the target would be read."""
    try:
        return float(target.read(read_table(pl.DataFrame({target.name: [text]})))[0])
    except NoronError:
        return math.nan


@dataclass(frozen=True)
class Predictions:
    """The ``rows`` that ``predict`` returns, the ``table`` of just those rows, and ``remarks`` on how to take them."""

    rows: Rows
    table: Table
    remarks: list[Message]


@dataclass(frozen=True)
class Request:
    """Which rows are asked for. With neither ``top`` nor ``threshold``, all are ranked and stay in their order."""

    watched: Watched
    top: int | None
    threshold: float | None
    is_guessed: bool

    @classmethod
    def of(cls, subject: Subject, outcome: object, top: int | None, threshold: float | None) -> Self:
        COUNT.check(**{} if top is None else {"top": top})
        _CHANCE.check(**{} if threshold is None else {"threshold": threshold})
        watched = Watched.of(subject, outcome)
        if threshold is not None and not watched.has_chance:
            raise NoronError("lists.threshold-needs-mark", outcome=watched.label)
        return cls(watched, top, threshold, outcome is None)

    @property
    def is_list(self) -> bool:
        return self.top is not None or self.threshold is not None

    @property
    def rank_column(self) -> str:
        return f"{self.watched.subject.target.name}_rank_{self.watched.label}"

    def columns(self, keys: Floats, numbers: pl.Series | None) -> dict[str, pl.Series]:
        """Return what is added to the rows with these ``numbers``. Their ranks are filled in later."""
        name, label = self.watched.subject.target.name, self.watched.label
        chance = {f"{name}_probability_{label}": pl.Series(keys[0])} if self.watched.span else {}
        rank = {self.rank_column: pl.repeat(None, keys.shape[1], dtype=pl.Int64, eager=True)}
        return chance | rank | ({ROW_COLUMN: numbers.cast(pl.Int64)} if self.is_list and numbers is not None else {})

    def answered(self, rows: Rows, table: Table, keys: Floats) -> Predictions:
        """Rank the predicted ``rows`` of a table, and keep those that were asked for. Equals stay in their order."""
        order, label = np.lexsort(-keys[::-1]), self.watched.label
        remarks = [Message("lists.guessed", outcome=label)] * self.is_guessed
        if not self.is_list:
            return Predictions(with_column(rows, self.rank_column, pl.Series(np.argsort(order) + 1)), table, remarks)
        history = self.watched.subject.description.history
        if history and history.group and history.ahead > 1 and not history.series:
            # A list is of people, so each stands once, with the period in which the outcome is likeliest.
            order = order[table.cells[history.group].gather(order).is_first_distinct().to_numpy()]
            remarks.append(Message("lists.once-each", group=history.group))
        keys = keys[:, order]
        reaching = len(order) if self.threshold is None else int((keys[0] >= keys.dtype.type(self.threshold)).sum())
        chosen = np.arange(reaching)[: self.top]
        places = pl.Series(order[chosen])
        ranked = with_column(rows.take(places), self.rank_column, pl.Series(chosen + 1))
        return Predictions(ranked, table.take(places), [*remarks, *self._remarks(keys, chosen, reaching)])

    def _remarks(self, lines: Floats, chosen: Integers, reaching: int) -> list[Message]:
        watched, size, known = self.watched, len(chosen), self.watched.subject.description
        target, keys, whole = watched.subject.target, lines[0], counted(lines.shape[1], "row")
        if not size:
            best = keys.max(initial=0)
            return [Message("lists.empty", outcome=watched.label, threshold=self.threshold, best=best)]
        if watched.has_chance:
            chances = {"first": keys[chosen[0]], "last": keys[chosen[-1]]}
            remarks = [Message("lists.listed", size=size, whole=whole, outcome=watched.label, **chances)]
            if watched.span:  # The model keeps no count of the held-out rows beyond each possible mark.
                remarks.append(Message("lists.expected", outcome=watched.label, hits=keys[chosen].sum(), size=size))
        else:
            remarks = [Message(f"lists.end.{watched.label}", size=size, whole=whole, target=verbatim(target.name))]
        is_tied = (lines == lines[:, chosen[-1:]]).all(axis=0)
        if tied := int(is_tied.sum() - is_tied[chosen].sum()):
            remarks.append(Message("lists.tied", rows=counted(tied, "row")))
        if not known.aggregates:
            return remarks
        held_out, share = known.aggregates[watched.subject.index], size / len(keys)
        if watched.number is None:
            return remarks + list_record.of_end(target, held_out, watched.direction, share)
        if self.threshold is not None and size == reaching:
            return remarks + list_record.of_threshold(held_out, watched.label, self.threshold, size)
        return remarks + list_record.of_top(held_out, watched.label, share, size)


def with_column(rows: Rows, name: str, values: pl.Series) -> Rows:
    """Fill in a column that the rows already have."""
    tops = np.cumsum([0, *(piece.height for piece in rows.pieces)]).tolist()
    pieces = [
        piece.with_columns({name: partial(values.slice, top, piece.height)})
        for top, piece in zip(tops, rows.pieces, strict=False)
    ]
    return replace(rows, pieces=pieces, held=None)
