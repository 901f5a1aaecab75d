"""From Lark's tree to ours. Each method bears the name of a rule in ``dmx.lark``."""

import math
from dataclasses import replace
from typing import Any, NamedTuple, cast, get_args

from lark import Token, Tree

from noron.dmx import syntax
from noron.dmx.syntax import (
    LONGEST_NAME,
    Constant,
    Expression,
    Item,
    Name,
    Place,
    Reference,
    Select,
    Star,
    Word,
    key_of,
)
from noron.errors import DmxError
from noron.messages import Message, suggest

DEEPEST_TREE = 128


class _Span(NamedTuple):
    place: Place
    start: int
    end: int


class _Head(NamedTuple):
    """A SELECT up to its last item."""

    place: Place
    flattened: Word | None
    distinct: Word | None
    top: Constant | None
    items: tuple[Item | Star, ...]


class _Written(NamedTuple):
    """A node, and the text by which the catalogue keeps it."""

    node: Any
    text: str


class Builder:
    def __init__(self, script: str) -> None:
        self._script = script

    def build(self, tree: Tree[Token], depth: int = 1) -> Any:
        meta = tree.meta
        at = None if meta.empty else _Span(Place(meta.line, meta.column), meta.start_pos, meta.end_pos)
        if at and depth > DEEPEST_TREE:
            raise DmxError(Message("dmxsyntax.deep-expression", most=DEEPEST_TREE), *at.place)
        children = [self.build(child, depth + 1) if isinstance(child, Tree) else child for child in tree.children]
        return getattr(self, tree.data)(at, *children)

    def many(self, _: _Span | None, *children: Any) -> tuple[Any, ...]:
        return children

    def word(self, at: _Span, *parts: Any) -> Word:
        if isinstance(parts[-1], tuple):
            return Word("DISCRETIZED", *parts[-1], place=at.place)
        return Word(" ".join(part.type if part.isidentifier() else part for part in parts), place=at.place)

    def name(self, at: _Span, token: Token) -> Name:
        name = Name(token[1:-1].replace("]]", "]") if token.type == "BRACKETED" else str(token), place=at.place)
        if not name.text.strip() or len(name.text) > LONGEST_NAME:
            raise name.error("dmxsyntax.name-length", most=LONGEST_NAME)
        return name

    # Definitions

    def create_structure(self, at: _Span, *parts: Any) -> syntax.CreateStructure:
        return syntax.CreateStructure(*parts, place=at.place)

    def create_model(self, at: _Span, *parts: Any) -> syntax.CreateModel:
        return syntax.CreateModel(*parts, place=at.place)

    def add_model(self, at: _Span, *parts: Any) -> syntax.AddModel:
        return syntax.AddModel(*parts, place=at.place)

    def select_into(self, at: _Span, head: _Head, *parts: Any) -> syntax.SelectInto:
        if head[1:] != (None, None, None, (Star(None, place=at.place),)):
            raise DmxError(Message("dmxsyntax.select-into"), *at.place)
        return self.copy(at, *parts)

    def copy(self, at: _Span, *parts: Any) -> syntax.SelectInto:
        return syntax.SelectInto(*parts, place=at.place)

    def structure_column(self, at: _Span, name: Name, *words: Word) -> syntax.ColumnDefinition:
        return syntax.ColumnDefinition(name, None, words, place=at.place)

    def model_column(self, at: _Span, name: Name, alias: Name | None, *words: Word) -> syntax.ColumnDefinition:
        return syntax.ColumnDefinition(name, alias, words, place=at.place)

    def bucketing(self, _: _Span, method: Word | None = None, buckets: Constant | None = None) -> tuple[Any, ...]:
        return method and method.text, buckets

    def limit(self, at: _Span, amount: Constant, unit: Token) -> syntax.Limit:
        return syntax.Limit(amount, "CASES" if unit.type == "CASES" else "PERCENT", place=at.place)

    def using(self, at: _Span, name: Name, parameters: Any, options: tuple[Word | _Written, ...]) -> syntax.Using:
        algorithms = {key_of(algorithm): algorithm for algorithm in get_args(syntax.Algorithm)}
        if name.key not in algorithms:
            raise name.error("dmxsyntax.algorithm", name=name.text, known=", ".join(algorithms.values()))
        condition, text = next((option for option in options if isinstance(option, _Written)), (None, None))
        drillthrough = any(isinstance(option, Word) for option in options)
        return syntax.Using(algorithms[name.key], parameters, drillthrough, condition, text, place=at.place)

    def filter(self, at: _Span, condition: Expression) -> _Written:
        return _Written(condition, self._script[at.start + len("FILTER") : at.end].strip())

    # Training and upkeep

    def insert(self, at: _Span, subject: Any, part: Name | None, columns: Any, source: _Written | None) -> Any:
        if part:
            raise part.error("dmxsyntax.insert-part", part=part.text)
        return syntax.Insert(subject, columns or (), *(source or (None, "")), place=at.place)

    def skip(self, _: _Span) -> None:
        return None

    def delete(self, at: _Span, subject: syntax.MiningObject, part: Name | None) -> syntax.Delete:
        if part and part.key not in ("content", "cases"):
            raise part.error("dmxsyntax.delete-part", part=part.text, advice=suggest(part.text, ["CONTENT", "CASES"]))
        return syntax.Delete(subject, part, place=at.place)

    def drop(self, at: _Span, kind: syntax.ObjectKind, name: Name) -> syntax.Drop:
        return syntax.Drop(syntax.MiningObject(kind, name, place=name.place), place=at.place)

    def export(self, at: _Span, first: syntax.MiningObject, *rest: Any) -> syntax.Export:
        *others, file, dependencies = rest
        subjects = [first]
        for other in others:
            subjects.append(replace(other, kind=other.kind or subjects[-1].kind))
        return syntax.Export(tuple(subjects), file.value, dependencies is not None, place=at.place)

    def import_(self, at: _Span, file: Constant) -> syntax.Import:
        return syntax.Import(str(file.value), place=at.place)

    def subject(self, at: _Span, kind: syntax.ObjectKind | None, name: Name) -> syntax.MiningObject:
        return syntax.MiningObject(kind, name, place=at.place)

    def kind(self, _: _Span, _mining: Token, kind: Token) -> str:
        return kind.type.lower()

    # Queries

    def select(self, at: _Span, head: _Head, origin: Any, join: Any, where: Any, order: Any) -> Select:
        top = head.top.whole_number("TOP") if head.top else None
        key, direction = order or (None, None)
        descending = direction is not None and direction.text == "DESC"
        flags = head.flattened is not None, head.distinct is not None
        return Select(head.items, origin, *flags, top, join, where, key, descending, place=at.place)

    def head(self, at: _Span, flattened: Any, distinct: Any, top: Any, *items: Item | Star) -> _Head:
        return _Head(at.place, flattened, distinct, top, items)

    def item(self, at: _Span, expression: Expression, alias: Name | None) -> Item:
        return Item(expression, alias, place=at.place)

    def star(self, at: _Span, owner: Name | None) -> Star:
        return Star(owner, place=at.place)

    def join(self, at: _Span, natural: Word | None, source: _Written, alias: Name | None, on: Any) -> syntax.Join:
        if natural and on:
            raise on.error("dmxsyntax.natural-with-on")
        return syntax.Join(natural is not None, source.node, alias, tuple(_pairs(on)) if on else (), place=at.place)

    def source(self, at: _Span, source: syntax.SourceQuery) -> _Written:
        return _Written(source, self._script[at.start : at.end])

    def open_query(self, at: _Span, source: Name, sql: Constant) -> syntax.OpenQuery:
        return syntax.OpenQuery(source, str(sql.value), place=at.place)

    def singleton(self, at: _Span, *heads: _Head) -> syntax.Singleton:
        for head in heads:
            stars = [item for item in head.items if isinstance(item, Star)]
            if needs_from := head.flattened or head.distinct or head.top or next(iter(stars), None):
                raise needs_from.error("dmxsyntax.select-without-from")
        return syntax.Singleton(tuple(cast(tuple[Item, ...], head.items) for head in heads), place=at.place)

    def nested_rows(self, at: _Span, _: syntax.Singleton) -> None:
        raise DmxError(Message("dmxsyntax.nested-select"), *at.place)

    def call(self, at: _Span, procedure: Reference, arguments: tuple[Expression, ...]) -> syntax.Call:
        return syntax.Call(procedure.parts[-1], arguments, place=at.place)

    # Expressions

    def expression(self, at: _Span, *operands: Expression) -> syntax.Logic:
        return syntax.Logic("OR", operands, place=at.place)

    def conjunction(self, at: _Span, *operands: Expression) -> syntax.Logic:
        return syntax.Logic("AND", operands, place=at.place)

    def not_(self, at: _Span, operand: Expression) -> syntax.Not:
        return syntax.Not(operand, place=at.place)

    def comparison(self, at: _Span, left: Expression, operator: Any, right: Expression) -> syntax.Comparison:
        return syntax.Comparison(left, operator.text.replace("!=", "<>"), right, place=at.place)

    def is_null(self, at: _Span, operand: Expression) -> syntax.IsNull:
        return syntax.IsNull(operand, place=at.place)

    def is_not_null(self, at: _Span, operand: Expression) -> syntax.Not:
        return syntax.Not(syntax.IsNull(operand, place=at.place), place=at.place)

    def sum(self, at: _Span, first: Expression, *rest: Any) -> syntax.Arithmetic:
        operators = (word.text for word in rest[::2])
        return syntax.Arithmetic(first, tuple(zip(operators, rest[1::2], strict=True)), place=at.place)

    product = sum

    def with_sign(self, at: _Span, sign: Word, operand: Expression) -> Expression:
        if sign.text == "+":
            return operand
        if isinstance(operand, Constant) and (number := operand.number) is not None:
            return Constant(-number, place=at.place)
        return syntax.Negative(operand, place=at.place)

    def function(self, at: _Span, name: Name, arguments: tuple[Expression, ...]) -> syntax.Function:
        return syntax.Function(name, arguments, place=at.place)

    def reference(self, at: _Span, *parts: Name) -> Reference:
        return Reference(parts, place=at.place)

    def literal_number(self, at: _Span, token: Token) -> Constant:
        if math.isinf(number := float(token)):
            raise DmxError(Message("dmxsyntax.huge-number"), *at.place)
        whole = int(token.lstrip("0") or "0") if token.isdigit() else None
        return Constant(whole if whole is not None and whole < 2**63 else number, place=at.place)

    def literal_word(self, at: _Span, token: Token) -> Constant:
        return Constant({"TRUE": True, "FALSE": False, "NULL": None}[token.type], place=at.place)

    def string(self, at: _Span, token: Token) -> Constant:
        return Constant(token[1:-1].replace("''", "'"), place=at.place)


def _pairs(condition: Expression) -> list[tuple[Reference, Reference]]:
    match condition:
        case syntax.Logic("AND", operands):
            return [pair for operand in operands for pair in _pairs(operand)]
        case syntax.Comparison(Reference() as left, "=", Reference() as right):
            return [(left, right)]
    raise condition.error("dmxsyntax.on-pairs")
