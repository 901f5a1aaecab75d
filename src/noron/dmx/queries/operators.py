"""Constants and operators as Polars expressions, with SQL's rules for NULL and a check of every operand's type."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from noron.dmx.cells import as_moments
from noron.dmx.syntax import (
    COMPARISONS,
    Arithmetic,
    Comparison,
    Constant,
    Expression,
    Function,
    IsNull,
    Logic,
    Negative,
    Node,
    Not,
    Reference,
    Select,
)
from noron.tables.dates import read_iso_dates

Kind = Literal["NULL", "a number", "text", "a truth value", "a date", "a table", "an opaque value"]

_OPERATORS: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "AND": operator.and_,
    "OR": operator.or_,
    **COMPARISONS,
}
_LONGEST_CHAIN = 32  # Polars walks an expression by recursion, so a longer chain is run in parts.
_MOMENT = pl.Datetime("us")


def kind_of(dtype: pl.DataType) -> Kind:
    if dtype == pl.Null:
        return "NULL"
    if dtype.is_numeric():
        return "a number"
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return "text"
    if dtype == pl.Boolean:
        return "a truth value"
    if dtype in (pl.Date, pl.Datetime):
        return "a date"
    return "a table" if isinstance(dtype, pl.List) and dtype.inner == pl.Struct else "an opaque value"


class Term(NamedTuple):
    """A Polars expression, and the type of its values."""

    expr: pl.Expr
    dtype: pl.DataType

    @classmethod
    def of(cls, column: pl.Series) -> "Term":
        """A database's column that has no values arrives as text, whatever it is meant to hold."""
        return cls(pl.lit(column), pl.Null() if column.dtype == pl.String and not column.count() else column.dtype)

    @property
    def kind(self) -> Kind:
        return kind_of(self.dtype)


@dataclass(frozen=True)
class Compiler:
    """Works out expressions for ``height`` rows. Names, functions and sub-selects are left to ``look_up``."""

    height: int
    look_up: Callable[[Reference | Function | Select], pl.Series]

    def values(self, node: Expression) -> pl.Series:
        return self._run(self._compile(node).expr)

    def holds(self, condition: Expression) -> pl.Series:
        """Return true, false or null for each row."""
        return self._run(self._condition(condition).expr)

    def sort_keys(self, node: Expression) -> pl.Series:
        return self._run(_comparable(self._compile(node), node))

    def _run(self, expr: pl.Expr) -> pl.Series:
        column = pl.select(expr).to_series()
        return column if len(column) == self.height else column.new_from_index(0, self.height)

    def _compile(self, node: Expression) -> Term:
        match node:
            case Constant():
                dtype = pl.Series([node.value]).dtype
                return Term(pl.lit(node.value, dtype), dtype)
            case Negative():
                return self._chain(node, Term(pl.lit(0, pl.Int64), pl.Int64()), [("-", node.operand)])
            case Arithmetic():
                return self._chain(node, self._compile(node.first), node.rest)
            case Logic():
                first, *rest = node.operands
                return self._chain(node, self._condition(first), [(node.operator, operand) for operand in rest])
            case Not():
                return Term(~self._condition(node.operand).expr, pl.Boolean())
            case IsNull():
                return Term(self._compile(node.operand).expr.is_null(), pl.Boolean())
            case Comparison():
                return Term(self._compare(node), pl.Boolean())
        return Term.of(self.look_up(node))

    def _condition(self, node: Expression) -> Term:
        term = self._compile(node)
        if term.kind not in ("a truth value", "NULL"):
            raise node.error(f"A condition is needed here, and this is {term.kind}. Compare it with something.")
        return Term(term.expr.cast(pl.Boolean), pl.Boolean())

    def _chain(self, node: Node, result: Term, steps: Iterable[tuple[str, Expression]]) -> Term:
        try:
            for count, (sign, operand) in enumerate(steps, 1):
                if sign in ("AND", "OR"):
                    result = Term(_OPERATORS[sign](result.expr, self._condition(operand).expr), pl.Boolean())
                else:
                    result = _calculate(result, sign, self._compile(operand), operand)
                if count % _LONGEST_CHAIN == 0:
                    result = Term.of(self._run(result.expr))
            return Term.of(self._run(result.expr))
        except pl.exceptions.InvalidOperationError as error:
            raise node.error("The result is too large for a whole number. Multiply by 1.0 first.") from error

    def _compare(self, node: Comparison) -> pl.Expr:
        left, right = self._compile(node.left), self._compile(node.right)
        left, right = _adapted(left, node.left, right.kind), _adapted(right, node.right, left.kind)
        if "NULL" in (left.kind, right.kind):
            return pl.lit(None, pl.Boolean)
        if left.kind != right.kind:
            raise node.error(f"Cannot compare {left.kind} with {right.kind}. Text is in quotes, and a number is not.")
        return _OPERATORS[node.operator](_comparable(left, node.left), _comparable(right, node.right))


def _calculate(left: Term, sign: str, right: Term, node: Node) -> Term:
    kinds, apply = {left.kind, right.kind} - {"NULL"}, _OPERATORS[sign]
    if kinds == {"text"} and sign == "+":
        return Term(left.expr.cast(pl.String) + right.expr.cast(pl.String), pl.String())
    if kinds - {"a number"}:
        takes = "two numbers or two texts" if sign == "+" else "numbers"
        raise node.error(f"{sign!r} takes {takes}, not {left.kind} and {right.kind}.")
    if sign != "/" and left.dtype.is_integer() and right.dtype.is_integer():
        # In 64 bits, an overflow would wrap round unnoticed.
        return Term(apply(left.expr.cast(pl.Int128), right.expr.cast(pl.Int128)).cast(pl.Int64), pl.Int64())
    result = apply(left.expr.cast(pl.Float64), right.expr.cast(pl.Float64))
    return Term(
        result.replace([float("inf"), -float("inf")], None).fill_nan(None) if sign == "/" else result, pl.Float64()
    )


def _adapted(term: Term, node: Expression, other: Kind) -> Term:
    """DMX writes a date as text, and databases keep a truth value as 1 or 0."""
    if term.kind == "a truth value" and other == "a number":
        return Term(term.expr.cast(pl.Int64), pl.Int64())
    if term.kind == "text" and other == "a date":
        text = pl.select(term.expr.cast(pl.String)).to_series()
        days = read_iso_dates(text)
        if len(strays := text.filter(days.is_null()).drop_nulls()):
            raise node.error(f"Cannot compare {strays[0]!r} with a date. Write a date as '2024-01-31'.")
        moments = pl.lit(as_moments(days).cast(_MOMENT))
        return Term(moments.first() if len(text) == 1 else moments, _MOMENT)
    return term


def _comparable(term: Term, node: Node) -> pl.Expr:
    """Text compares whatever its letter case, the spaces at its end and the way in which its accents are stored."""
    if term.kind in ("a table", "an opaque value"):
        raise node.error(f"This is {term.kind}, which cannot be compared or sorted.")
    if term.kind == "text":
        return term.expr.cast(pl.String).str.strip_chars_end(" ").str.to_lowercase().str.normalize("NFC")
    return term.expr.cast(_MOMENT) if term.kind == "a date" else term.expr
