"""A query as a list of named steps, and formulas as the columns of those steps."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from noron.errors import NoronError
from noron.export.formulas import Constant, Numbers, Operation, Reduction
from noron.export.sql.dialects import Dialect, chained, double
from noron.messages import Message

_SIGNS = {"Add": "+", "Sub": "-", "Mul": "*", "Div": "/"}


@dataclass
class Query:
    """The steps of a WITH clause. Their names start with ``prefix``, so that none hides the user's table."""

    dialect: Dialect
    prefix: str
    steps: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, select: str) -> str:
        """Add a step, and return the name by which later ones read it."""
        self.steps[self.prefix + name] = select
        return self.prefix + name

    def select(self, name: str, columns: Mapping[str, str], rest: str, *, carrying: str = "") -> str:
        """Add a step that has the columns it is ``carrying`` and some new ones. ``rest`` is what follows FROM."""
        self.check_width(len(columns))
        chosen = [carrying] * bool(carrying) + [f"{value} AS {column}" for column, value in columns.items()]
        return self.add(name, "SELECT " + ",\n  ".join(chosen) + f"\nFROM {rest}")

    def extend(self, name: str, step: str, **columns: str) -> str:
        """Add a step that has all the columns of an earlier one, and more."""
        return self.select(name, columns, f"{step} s", carrying="s.*")

    def constants(self, name: str, columns: str, rows: Iterable[tuple[Any, ...]]) -> str:
        return self.add(name, self.dialect.values(columns.split(), list(rows)))

    def inline(self, name: str, columns: str, rows: Iterable[tuple[Any, ...]]) -> str:
        """Return constants for a FROM that needs no index on them. That saves a step, and MariaDB allows few."""
        return f"({self.dialect.values(columns.split(), list(rows))}) {name}"

    @property
    def has_room(self) -> bool:
        return len(self.steps) <= self.dialect.most_steps

    def statement(self, last: str) -> str:
        """Return the whole query, which ends in the SELECT ``last``."""
        dialect = self.dialect
        if not self.has_room:
            need = Message("export.steps", count=len(self.steps), most=dialect.most_steps)
            raise self.too_large(need, Message("export.fewer-layers"))
        steps = ",\n".join(dialect.step.format(name=name, select=select) for name, select in self.steps.items())
        text = f"WITH {steps}\n{last}\n"
        if (size := len(text.encode())) > dialect.most_bytes:
            need = Message("export.megabytes", size=size / 1000000.0, most=dialect.most_bytes / 1000000.0)
            raise self.too_large(need, Message("export.smaller-network"))
        return text

    def check_width(self, columns: int) -> None:
        if columns + 10 > (most := self.dialect.most_columns):
            raise self.too_large(
                Message("export.columns", columns=columns + 10, most=most),
                Message("export.narrower-layers"),
            )

    def too_large(self, need: str, remedy: str) -> NoronError:
        return NoronError("export.too-large", dialect=self.dialect.title, need=need, remedy=remedy)


def choice(subject: str, results: Mapping[Any, str], otherwise: str | None = None) -> str:
    """Return a CASE on the value of ``subject``."""
    if not results:
        return otherwise or "NULL"
    arms = " ".join(f"WHEN {value} THEN {result}" for value, result in results.items())
    return f"CASE {subject} {arms}{f' ELSE {otherwise}' if otherwise else ''} END"


def flag(condition: str) -> str:
    return f"CASE WHEN {condition} THEN 1 ELSE 0 END"


@dataclass
class StepScope:
    """Formulas on the columns of one step. What they keep becomes further steps, as few as their order allows."""

    query: Query
    kept: defaultdict[int, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def of(self, *expressions: str) -> "Columns":
        return Columns(self, list(expressions))

    def close(self, name: str, step: str, width: int) -> str:
        """Return a step that has what was kept, beside the ``width`` columns of the ``step`` that they read."""
        self.query.check_width(width + sum(map(len, self.kept.values())))
        for depth, columns in sorted(self.kept.items()):
            step = self.query.extend(f"{name}_{depth}", step, **columns)
        return step


@dataclass
class Columns(Numbers):
    """Expressions that can be computed once ``depth`` steps of their scope have been."""

    scope: StepScope
    expressions: list[str]
    depth: int = 0

    def __post_init__(self) -> None:
        self.width = len(self.expressions)

    def __str__(self) -> str:
        (expression,) = self.expressions
        return expression

    def apply(self, operation: Operation, *operands: "Columns | Constant") -> "Columns":
        terms = [
            operand.expressions if isinstance(operand, Columns) else [*map(double, np.atleast_1d(operand))]
            for operand in operands
        ]
        width = max(map(len, terms))
        rows = zip(*(each * (width // len(each)) for each in terms), strict=True)
        depth = max(operand.depth for operand in operands if isinstance(operand, Columns))
        return Columns(self.scope, [self._written(operation, *row) for row in rows], depth)

    def _written(self, operation: Operation, *terms: str) -> str:
        dialect = self.scope.query.dialect
        if operation in _SIGNS:
            return chained(_SIGNS[operation], terms)
        if operation in ("Max", "Min"):
            return dialect.extreme(terms, largest=operation == "Max")
        if operation == "Less":
            return flag(" < ".join(terms))
        return f"{dialect.logarithm if operation == 'Log' else operation.upper()}({terms[0]})"

    def reduce(self, reduction: Reduction) -> "Columns":
        if reduction == "ReduceSum":
            result = chained("+", self.expressions)
        else:
            result = self.scope.query.dialect.extreme(self.expressions, largest=True)
        if reduction == "ArgMax":
            largest = Columns(self.scope, [result], self.depth).kept()
            places = {expression: str(place) for place, expression in enumerate(self.expressions)}
            return Columns(self.scope, [choice(str(largest), places)], largest.depth).kept()
        return Columns(self.scope, [result], self.depth)

    def part(self, start: int, stop: int) -> "Columns":
        return Columns(self.scope, self.expressions[start:stop], self.depth)

    def kept(self) -> "Columns":
        depth, kept = self.depth + 1, self.scope.kept
        names = [f"k{depth}_{len(kept[depth]) + place}" for place in range(self.width)]
        kept[depth].update(zip(names, self.expressions, strict=True))
        return Columns(self.scope, names, depth)
