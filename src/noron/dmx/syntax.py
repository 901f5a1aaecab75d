"""The syntax tree: what a script says, before any name in it is looked up.

Chains of operators and of UNIONs are flat tuples, and the parser limits nesting, so a tree may be walked by recursion.
Nodes compare and hash by what they say, wherever they stand and however their names are capitalised.
"""

import math
import operator
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from noron.errors import DmxError, NoronError
from noron.messages import joined
from noron.options import whole_number

ObjectKind = Literal["structure", "model"]
Algorithm = Literal["Microsoft_Neural_Network", "Microsoft_Logistic_Regression", "Noron"]
Value: TypeAlias = str | int | float | bool | None

LONGEST_NAME = 100
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Place(NamedTuple):
    """A spot in a script. Both numbers count from 1."""

    line: int
    column: int


def key_of(name: str) -> str:
    """Return what two spellings of one name share: DMX ignores letter case, and we ignore how accents are stored."""
    return unicodedata.normalize("NFC", name.casefold())


@dataclass(frozen=True)
class Node:
    place: Place = field(compare=False, repr=False, kw_only=True)

    def error(self, message: str, /, **values: object) -> DmxError:
        """Return an error that points at this part of the script. It takes what ``NoronError`` does."""
        return DmxError(NoronError(message, **values).message, *self.place)

    @contextmanager
    def blamed(self, preface: str = "") -> Iterator[None]:
        """Have any error of the block that has no place yet point here."""
        try:
            yield
        except DmxError:
            raise
        except NoronError as error:
            raise self.error(joined("", [preface, error.message])) from None


@dataclass(frozen=True)
class Name(Node):
    """A name without its brackets. Those of histogram columns keep their ``$``."""

    text: str = field(compare=False)
    key: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "key", key_of(self.text))


@dataclass(frozen=True)
class Constant(Node):
    """A string, number, TRUE, FALSE or NULL. A sign before a number is part of it, and an ``int`` fits in 64 bits."""

    value: Value = field(compare=False)
    spelling: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "spelling", repr(self.value))  # To Python, 1, 1.0 and True are equal.

    @property
    def number(self) -> int | float | None:
        return None if isinstance(self.value, str | bool) else self.value

    def whole_number(self, taker: str, least: int = 0, most: float = math.inf) -> int:
        if not (allowed := whole_number(least, most)).test(self.number):
            raise self.error("dmx.not-allowed", taker=taker, allowed=allowed.words, value=self.spelling)
        return int(self.number or 0)


@dataclass(frozen=True)
class Reference(Node):
    """A dotted name: ``Result``, ``t.name``, ``Term.CONTENT``, ``$PROBABILITY``, or a flag such as ``INCLUDE_NULL``."""

    parts: tuple[Name, ...]

    def __str__(self) -> str:
        return ".".join(part.text for part in self.parts)


@dataclass(frozen=True)
class Function(Node):
    name: Name
    arguments: tuple["Expression", ...]


@dataclass(frozen=True)
class Negative(Node):
    operand: "Expression"


@dataclass(frozen=True)
class Arithmetic(Node):
    """``first``, then each operator with its operand, from left to right: all + and -, or all * and /."""

    first: "Expression"
    rest: tuple[tuple[Literal["+", "-", "*", "/"], "Expression"], ...]


@dataclass(frozen=True)
class Comparison(Node):
    """``!=`` arrives as ``<>``."""

    left: "Expression"
    operator: Literal["=", "<>", "<", "<=", ">", ">="]
    right: "Expression"


@dataclass(frozen=True)
class IsNull(Node):
    """``IS NOT NULL`` arrives inside a ``Not``."""

    operand: "Expression"


@dataclass(frozen=True)
class Not(Node):
    operand: "Expression"


@dataclass(frozen=True)
class Logic(Node):
    operator: Literal["AND", "OR"]
    operands: tuple["Expression", ...]


@dataclass(frozen=True)
class Star(Node):
    """``*``, or ``t.*``."""

    owner: Name | None


@dataclass(frozen=True)
class Item(Node):
    expression: "Expression"
    alias: Name | None


@dataclass(frozen=True)
class OpenQuery(Node):
    source: Name
    sql: str


@dataclass(frozen=True)
class Singleton(Node):
    """``(SELECT value AS name, ... UNION SELECT ...)``: one or more rows, each a SELECT with no FROM."""

    rows: tuple[tuple[Item, ...], ...]


@dataclass(frozen=True)
class Join(Node):
    """``[NATURAL] PREDICTION JOIN source [AS alias] [ON a = b AND ...]``. A pair's sides are in the order written."""

    natural: bool
    source: "SourceQuery"
    alias: Name | None
    pairs: tuple[tuple[Reference, Reference], ...]


@dataclass(frozen=True)
class Select(Node):
    """A query. As an expression, it narrows the table that ``origin`` gives, such as ``PredictHistogram(Result)``."""

    items: tuple[Item | Star, ...]
    origin: Reference | Function
    flattened: bool = False
    distinct: bool = False
    top: int | None = None
    join: Join | None = None
    where: "Expression | None" = None
    order: "Expression | None" = None
    descending: bool = False


@dataclass(frozen=True)
class Call(Node):
    """``CALL procedure(...)``. Of a dotted name, ``procedure`` is the last part."""

    procedure: Name
    arguments: tuple["Expression", ...]


Expression: TypeAlias = (
    Constant | Reference | Function | Negative | Arithmetic | Comparison | IsNull | Not | Logic | Select
)
SourceQuery: TypeAlias = OpenQuery | Singleton | Select


@dataclass(frozen=True)
class Word(Node):
    """A word after a column's name, in capitals: ``LONG``, ``NOT NULL``, ``DISCRETIZED(EQUAL_AREAS, 4)``."""

    text: str
    method: str | None = None
    buckets: Constant | None = None


@dataclass(frozen=True)
class ColumnDefinition(Node):
    name: Name
    alias: Name | None
    words: tuple[Word, ...]


@dataclass(frozen=True)
class Limit(Node):
    amount: Constant
    unit: Literal["PERCENT", "CASES"]


@dataclass(frozen=True)
class Using(Node):
    """``USING algorithm (parameter = value, ...) WITH DRILLTHROUGH, FILTER(condition)``."""

    algorithm: Algorithm
    parameters: tuple[tuple[Name, Constant], ...]
    drillthrough: bool
    filter: Expression | None
    filter_text: str | None


@dataclass(frozen=True)
class MiningObject(Node):
    """A structure or a model. Without a ``kind``, the name is looked up as both."""

    kind: ObjectKind | None
    name: Name


@dataclass(frozen=True)
class CreateStructure(Node):
    name: Name
    columns: tuple[ColumnDefinition, ...]
    holdout: tuple[Limit, ...]
    seed: Constant | None


@dataclass(frozen=True)
class CreateModel(Node):
    name: Name
    columns: tuple[ColumnDefinition, ...]
    using: Using


@dataclass(frozen=True)
class AddModel(Node):
    structure: Name
    name: Name
    columns: tuple[ColumnDefinition, ...]
    using: Using


@dataclass(frozen=True)
class SelectInto(Node):
    name: Name
    using: Using
    original: Name


@dataclass(frozen=True)
class Insert(Node):
    """``columns`` has None for each SKIP."""

    subject: MiningObject
    columns: tuple[Name | None, ...]
    source: SourceQuery | None
    source_text: str


@dataclass(frozen=True)
class Delete(Node):
    subject: MiningObject
    part: Name | None


@dataclass(frozen=True)
class Drop(Node):
    subject: MiningObject


@dataclass(frozen=True)
class Export(Node):
    subjects: tuple[MiningObject, ...]
    file: str
    dependencies: bool


@dataclass(frozen=True)
class Import(Node):
    file: str


Change: TypeAlias = CreateStructure | CreateModel | AddModel | SelectInto | Insert | Delete | Drop | Import
Statement: TypeAlias = Select | Call | Export | Change
