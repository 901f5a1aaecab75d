"""A model as equations on its columns' own values: scalings and embeddings are folded into the first layers."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, count

import numpy as np

from noron.arrays import Floats
from noron.export.answers import Answer
from noron.export.code.program import Program
from noron.export.code.terms import Node, Term, Terms, term, total, variable
from noron.export.formulas import in_cycle
from noron.export.plan import ExportedNetwork, Feature
from noron.export.readings import CellParser
from noron.kernels.layout import Transfer
from noron.messages import say
from noron.models.trend import FARTHEST
from noron.tables.inference.per_cent import LARGEST_SHARE

_DIGITS = 8
_NEGLIGIBLE = 1e-9  # What folding leaves of a term that cancels.

_Basis = list[tuple[Term, float, Floats]]
"""Terms, each with the value from which it is measured, and what one more of it adds to a feature's slots."""


def shortened(value: float) -> float:
    """Keep eight significant digits, and the decimals of a large number too, since it may be taken from another."""
    return round(value, _DIGITS - 1 - min(0, math.floor(math.log10(abs(value))))) if value else 0.0


def quoted(text: object) -> str:
    escaped = json.dumps(str(text), ensure_ascii=False)
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in escaped)


class Equations:
    """The ``answers``, and in ``legend`` what each variable is. Without ``gaps``, the surrogates are left out."""

    def __init__(self, program: Program, labels: dict[str, list[str]], *, gaps: bool) -> None:
        self.program, self.labels = program, labels
        self._never_blank = set() if gaps else program.gap_columns(blank=True)
        self.legend: dict[Node, str] = {}
        self._variables: dict[str, Node] = {}
        self._hidden, self._last = count(1), count(1)
        plain = [each for each in program.features if not each.cycle]
        lines = {each.column: float(each.segments[1, 1]) for each in plain if is_line(each)}
        self._fills = {each.column: _typical(each) for each in plain} | lines
        self._bases = [self._basis(feature) for feature in program.features]
        nets = [self._net(member) if gaps or not member.for_gaps else None for member in program.members]
        self.answers: list[Answer[Terms]] = list(program.answers(nets, self._filled))

    def _variable(self, name: str, meaning: str) -> Node:
        if name not in self._variables:
            self._variables[name] = variable(name)
            self.legend[self._variables[name]] = meaning
        return self._variables[name]

    def _fill(self, column: int) -> float:
        return shortened(self._fills.get(column, 0.0))

    def _number(self, column: int) -> Node:
        reading = self.program.readings[column]
        meaning = say("formula.days", name=quoted(reading.name)) if reading.kind == "date" else quoted(reading.name)
        if reading.scale == "shares":
            meaning = say("formula.share", name=meaning, most=f"{LARGEST_SHARE:g}")
        if self.program.features and column not in self._never_blank:
            meaning = say("formula.filled", name=meaning, fill=repr(self._fill(column)), values=_blank(reading))
        return self._variable(f"x{column + 1}", meaning)

    def _is_blank(self, column: int) -> Term:
        if column in self._never_blank:
            return 0.0
        reading = self.program.readings[column]
        return self._variable(f"b{column + 1}", _flag(reading, _blank(reading)))

    def _filled(self, column: int, blank: float) -> Term:
        return total([self._number(column), term("Mul", blank - self._fill(column), self._is_blank(column))])

    def _basis(self, feature: Feature) -> tuple[Floats, _Basis]:
        """Return a feature's slots where every term is at the value from which it is measured, and the terms."""
        table, column = feature.table.astype(float), feature.column
        if not len(feature.segments):
            return self._category_basis(column, table)
        x, fill = Terms([self._number(column)]), Terms([self._fill(column)])
        if feature.cycle:
            x, fill = in_cycle(x, feature.cycle), in_cycle(fill, feature.cycle)
        segments, basis = feature.segments.tolist(), []
        start = at_fill = table[int(segments[0][2])]
        if is_line(feature):
            middle, end = segments[2][:2]
            start = at_fill = table[1]
            pieces = [(x, fill, middle, (table[2] - table[1]) / (end - middle))]
        else:
            pieces = list(_pieces(x, fill, segments, table))
        for value, filled, origin, slope in pieces:
            basis.append((value.terms[0], origin, slope))
            at_fill = at_fill + (np.array(filled.terms, float) - origin) * slope
        change = table[feature.blank] - at_fill
        return start, [*basis, (self._is_blank(column), 0.0, change * (np.abs(change) > 10.0**-_DIGITS * 10))]

    def _category_basis(self, column: int, table: Floats) -> tuple[Floats, _Basis]:
        """A value that training never had is the one for which every flag is 0."""
        reading = self.program.readings[column]
        assert reading.spellings
        known, start = reading.spellings, table[reading.spellings.other]
        basis: _Basis = [(self._is_blank(column), 0.0, table[known.blank] - start)]
        for place in sorted(set(known.places.values()) - {known.blank, known.other}):
            values = _either(map(quoted, self._values(reading, place)))
            flag = self._variable(f"c{column + 1}_{place + 1}", _flag(reading, values))
            basis.insert(-1, (flag, 0.0, table[place] - start))
        return start, basis

    def _values(self, reading: CellParser, place: int) -> list[str]:
        """Return a category's label, or where the place stands for several values, a spelling of each."""
        assert reading.spellings
        texts = sorted(text for text, at in reading.spellings.places.items() if at == place)
        own = [label for label in self.labels[reading.name] if label in texts]
        return own or list({text.casefold(): text for text in texts}.values())

    def _first_layer(self, member: ExportedNetwork) -> tuple[list[Term], Floats]:
        """Return the terms that a network starts from, and their weights below the biases.

        The biases make up for the weights' rounding, which a far origin such as a date's would otherwise magnify.
        """
        weights = member.layers[0][0].astype(float)
        if not self.program.features:
            short = np.vectorize(shortened)(weights[1:])
            lost = np.broadcast_to(self.program.centres, len(short)) @ (weights[1:] - short)
            return [*map(self._number, member.slots.tolist())], np.vstack([weights[0] + lost, short])
        starts = list(accumulate((each.table.shape[1] for each in self.program.features), initial=0))
        by_slot = np.zeros((starts[-1], weights.shape[1]))
        np.add.at(by_slot, member.slots, weights[1:])
        bias = weights[0].copy()
        rows: dict[Term, Floats] = {}
        for (start, basis), first in zip(self._bases, starts, strict=False):
            own = by_slot[first : first + len(start)]
            bias += start @ own
            for value, origin, slope in basis if own.any() else ():
                row = slope @ own
                row = np.vectorize(shortened)(row * (np.abs(row) > _NEGLIGIBLE * (np.abs(slope) @ np.abs(own))))
                rows[value] = rows.get(value, np.zeros_like(row)) + row
                bias -= origin * row
        return list(rows), np.vstack([bias, *rows.values()])

    def _net(self, member: ExportedNetwork) -> Terms:
        signals, first = self._first_layer(member)
        layers = [(first, member.layers[0][1]), *member.layers[1:]]
        for depth, (weights, transfer) in enumerate(layers, 1):
            sums = Terms(
                total([bias, *(term("Mul", weight, signal) for weight, signal in zip(own, signals, strict=True))])
                for bias, *own in weights.T.astype(float).tolist()
            )
            letter, numbers = ("z", self._last) if depth == len(layers) else ("h", self._hidden)
            signals = [
                _named(unit, f"{letter}{next(numbers)}")
                for unit in (sums if transfer == Transfer.PURELIN else sums.response(transfer)).terms
            ]
        return Terms(signals)


def _named(unit: Term, name: str) -> Term:
    return replace(unit, name=name) if isinstance(unit, Node) and not unit.name else unit


def _pieces(
    x: Terms, fill: Terms, segments: list[list[float]], table: Floats
) -> Iterator[tuple[Terms, Terms, float, Floats]]:
    """Yield a ramp for each segment that climbs, and a step for each that starts on a new row of the table."""
    reached = int(segments[0][2])
    for low, high, at, climbs in segments:
        place = int(at)
        if place != reached:
            yield x.below(low), fill.below(low), 1.0, table[reached] - table[place]
        if climbs and high > low:
            yield x.clip(low, high), fill.clip(low, high), low, (table[place + 1] - table[place]) / (high - low)
        reached = place + int(climbs)


def is_line(feature: Feature) -> bool:
    """Whether a number is only standardised. It is then cut a million deviations out, which no equation shows."""
    table = feature.table
    if feature.segments.shape != (4, 4) or not feature.segments[1:3, 3].all():
        return False
    return bool(np.abs(table).max() > FARTHEST / 2 and np.allclose(table[2] - table[1], table[1] - table[0]))


def _typical(feature: Feature) -> float:
    return float(feature.segments[len(feature.segments) // 2, 0]) if len(feature.segments) > 1 else 0.0


def _blank(reading: CellParser) -> str:
    return _either([say("formula.blank"), *(f"{code:g}" for code in reading.style.missing_codes)])


def _either(values: Iterable[str]) -> str:
    return f" {say('formula.or')} ".join(values)


def _flag(reading: CellParser, values: str) -> str:
    return say("formula.flag", name=quoted(reading.name), values=values)
