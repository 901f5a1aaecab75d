"""Constants and operators on whole columns, with SQL's rules for NULL and a check of every operand's type."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal

import polars as pl

from noron.dmx.cells import as_moments, read_date_constant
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
from noron.messages import Message
from noron.tables.inference.dates import read_iso_dates

Kind = Literal["null", "number", "text", "boolean", "date", "table", "opaque"]

_OPERATORS: dict[str, Callable[[pl.Series, pl.Series], pl.Series]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "AND": operator.and_,
    "OR": operator.or_,
    **COMPARISONS,
}
_MOMENT = pl.Datetime("us")
_FOLDED = pl.first().str.strip_chars_end(" ").str.to_lowercase().str.normalize("NFC")
# In Vietnamese ă, â, đ, ê, ô, ơ and ư are letters of their own, each after all the words with its plain one.
_LETTERS = {"\u0306": "\uf8f0", "\u0302": "\uf8f1", "\u031b": "\uf8f2", "đ": "d\uf8f0", "ł": "l", "ø": "o", "ß": "ss"}
_ALPHABETICAL = (
    pl.first().str.normalize("NFD").str.replace_many(_LETTERS).str.replace_all(r"\p{M}", "") + "\0" + pl.first()
)


def kind_of(dtype: pl.DataType) -> Kind:
    if dtype == pl.Null:
        return "null"
    if dtype.is_numeric():
        return "number"
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return "text"
    if dtype == pl.Boolean:
        return "boolean"
    if dtype in (pl.Date, pl.Datetime):
        return "date"
    return "table" if isinstance(dtype, pl.List) and dtype.inner == pl.Struct else "opaque"


def in_words(kind: Kind) -> Message:
    return Message(f"dmxquery.kind.{kind}")


@dataclass(frozen=True)
class Calculator:
    """Works out expressions for ``height`` rows. Names, functions and sub-selects are left to ``look_up``.

    Along the way a constant is a column of one cell, which Polars spreads. DMX has no IN, so a chain of ORs may name
    one column thousands of times: it is fetched, and made ready for comparing, only once.
    """

    height: int
    look_up: Callable[[Reference | Function | Select], pl.Series]
    _fetched: dict[Expression, pl.Series] = field(default_factory=dict)
    _folded: dict[Expression, pl.Series] = field(default_factory=dict)

    def values(self, node: Expression) -> pl.Series:
        return self._spread(self._value(node))

    def holds(self, condition: Expression) -> pl.Series:
        """Return true, false or null for each row."""
        return self._spread(self._condition(condition))

    def sort_keys(self, node: Expression) -> pl.Series:
        return self._spread(_collated(self._comparable(self._value(node), node)))

    def _spread(self, column: pl.Series) -> pl.Series:
        return column if len(column) == self.height else column.new_from_index(0, self.height)

    def _value(self, node: Expression) -> pl.Series:
        match node:
            case Constant():
                return pl.Series([node.value])
            case Negative():
                return self._chain(node, pl.Series([0]), [("-", node.operand)])
            case Arithmetic():
                return self._chain(node, self._value(node.first), node.rest)
            case Logic():
                return reduce(_OPERATORS[node.operator], map(self._condition, node.operands))
            case Not():
                return ~self._condition(node.operand)
            case IsNull():
                return self._value(node.operand).is_null()
            case Comparison():
                return self._compare(node)
        if node not in self._fetched:
            self._fetched[node] = self.look_up(node)
        return self._fetched[node]

    def _condition(self, node: Expression) -> pl.Series:
        column = self._value(node)
        if (kind := _kind(column)) not in ("boolean", "number", "null"):  # Any number but 0 is true.
            raise node.error("dmxquery.not-a-condition", kind=in_words(kind))
        return column.cast(pl.Boolean) if kind != "null" else pl.Series([None], dtype=pl.Boolean)

    def _chain(self, node: Node, result: pl.Series, steps: Iterable[tuple[str, Expression]]) -> pl.Series:
        try:
            for sign, operand in steps:
                result = _calculate(result, sign, self._value(operand), operand)
        except pl.exceptions.InvalidOperationError as error:
            raise node.error("dmxquery.overflow") from error
        return result

    def _compare(self, node: Comparison) -> pl.Series:
        left, right = self._value(node.left), self._value(node.right)
        left, right = _adapted(left, node.left, _kind(right)), _adapted(right, node.right, _kind(left))
        if "null" in (kinds := (_kind(left), _kind(right))):
            return pl.Series([None], dtype=pl.Boolean)
        if kinds[0] != kinds[1]:
            raise node.error("dmxquery.incomparable", left=in_words(kinds[0]), right=in_words(kinds[1]))
        sides = self._comparable(left, node.left), self._comparable(right, node.right)
        return _OPERATORS[node.operator](*(sides if node.operator in ("=", "<>") else map(_collated, sides)))

    def _comparable(self, column: pl.Series, node: Expression) -> pl.Series:
        """Text compares whatever its letter case, the spaces at its end and the way in which its accents are stored."""
        if (kind := _kind(column)) in ("table", "opaque"):
            raise node.error("dmxquery.unordered", kind=in_words(kind))
        if kind != "text":
            return column.cast(_MOMENT) if kind == "date" else column
        if (folded := self._folded.get(node)) is None:
            folded = column.cast(pl.String).to_frame().select(_FOLDED).to_series()
            if node in self._fetched:
                self._folded[node] = folded
        return folded


def _collated(column: pl.Series) -> pl.Series:
    """Return keys that put folded text in the alphabet's order, with accents only breaking ties."""
    return column.to_frame().select(_ALPHABETICAL).to_series() if column.dtype == pl.String else column


def _kind(column: pl.Series) -> Kind:
    """A database's column that has no values arrives as text, whatever it is meant to hold."""
    return "null" if column.dtype == pl.String and not column.count() else kind_of(column.dtype)


def _calculate(left: pl.Series, sign: str, right: pl.Series, node: Node) -> pl.Series:
    kinds, apply = {_kind(left), _kind(right)} - {"null"}, _OPERATORS[sign]
    if kinds == {"text"} and sign == "+":
        return left.cast(pl.String) + right.cast(pl.String)
    if kinds - {"number"}:
        code = "dmxquery.cannot-add" if sign == "+" else "dmxquery.not-numbers"
        raise node.error(code, sign=sign, left=in_words(_kind(left)), right=in_words(_kind(right)))
    if sign != "/" and left.dtype.is_integer() and right.dtype.is_integer():
        # In 64 bits, an overflow would wrap round unnoticed.
        return apply(left.cast(pl.Int128), right.cast(pl.Int128)).cast(pl.Int64)
    result = apply(left.cast(pl.Float64), right.cast(pl.Float64))
    return result.set(~result.is_finite(), None) if sign == "/" else result


def _adapted(column: pl.Series, node: Expression, other: Kind) -> pl.Series:
    """DMX writes a date as text, and databases keep a truth value as 1 or 0."""
    if other == "number" and _kind(column) == "boolean":
        return column.cast(pl.Int64)
    if other == "date" and _kind(column) == "text":
        text = column.cast(pl.String)
        days = read_date_constant(text) if isinstance(node, Constant) else read_iso_dates(text)
        if len(strays := text.filter(days.is_null()).drop_nulls()):
            raise node.error("dmxquery.not-a-date", value=strays[0])
        return as_moments(days)
    return column
