"""The rows for which expressions are being worked out, and the clauses of SELECT, which choose and show them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from noron.dmx.queries.nesting import frame_of, nest, unnest
from noron.dmx.queries.operators import Calculator, in_words, kind_of
from noron.dmx.queries.origins import Field, Origin
from noron.dmx.syntax import Constant, Expression, Function, Item, Reference, Select, Star
from noron.errors import DmxError
from noron.messages import Message, sentences, suggest


@dataclass(frozen=True)
class Scope:
    """Some ``rows`` of an origin. In a sub-select, ``outer`` has for each of them the row whose table it came from.

    ``apply`` works out a call of a function, which may in turn ask the scope for its arguments.
    """

    origin: Origin
    rows: pl.Series
    apply: "Apply"
    outer: "Scope | None" = None

    @classmethod
    def of(cls, origin: Origin, apply: "Apply", outer: "Scope | None" = None) -> "Scope":
        return cls(origin, pl.int_range(origin.height, dtype=pl.UInt32, eager=True), apply, outer)

    def take(self, places: pl.Series) -> "Scope":
        return Scope(self.origin, self.rows.gather(places), self.apply, self.outer and self.outer.take(places))

    def outwards(self) -> Iterator["Scope"]:
        yield self
        if self.outer:
            yield from self.outer.outwards()

    def matches(self, reference: Reference) -> list[tuple[Field, pl.Series]]:
        """Return the columns that a name could mean, the nearest first, each with its rows. There must be one."""
        found = [(field, scope.rows) for scope in self.outwards() for field in scope.origin.matches(reference)]
        if not found:
            raise self._unknown(reference)
        return found

    def values(self, node: Expression) -> pl.Series:
        return self._calculator.values(node)

    def select(self, query: Select) -> list[pl.Series]:
        chosen = self.take(self._chosen(query, None)) if query.where or query.order or query.top is not None else self
        return chosen._columns(query)

    def narrow(self, table: Expression, query: Select) -> pl.Series:
        """Run a query on every row's table at once."""
        if query.flattened or query.distinct or query.join:
            raise query.error("dmxquery.sub-select")
        tables = self.values(table)
        if (kind := kind_of(tables.dtype)) != "table":
            raise table.error("dmxquery.needs-table", kind=in_words(kind))
        rows, owners = unnest(tables)
        inner = Scope.of(Origin.of(rows, tables.name), self.apply, self.take(owners))
        places = inner._chosen(query, owners)
        return nest(frame_of(inner.take(places)._columns(query)), owners.gather(places), len(tables))

    @property
    def _calculator(self) -> Calculator:
        return Calculator(len(self.rows), self._look_up)

    def _look_up(self, node: Reference | Function | Select) -> pl.Series:
        if isinstance(node, Select):
            return self.narrow(node.origin, node)
        if isinstance(node, Function):
            return self.apply(node, self)
        field, rows = self.matches(node)[0]
        return field.read(rows).alias(field.name)

    def _chosen(self, query: Select, owners: pl.Series | None) -> pl.Series:
        """Return the places of the rows that WHERE, ORDER BY and TOP leave. Each owner's rows have their own turn."""
        places = pl.int_range(len(self.rows), dtype=pl.UInt32, eager=True)
        if query.where:
            places = places.filter(self._calculator.holds(query.where))
        rows = pl.DataFrame({"place": places} | ({} if owners is None else {"owner": owners.gather(places)}))
        groups = rows.columns[1:]
        if query.order:
            rows = rows.with_columns(key=self.take(places)._calculator.sort_keys(_sort_key(query, query.order)))
            falling = [False] * len(groups) + [query.descending]
            rows = rows.sort(*groups, "key", descending=falling, nulls_last=query.descending, maintain_order=True)
        if query.top is not None:
            turn = pl.int_range(pl.len())
            first = (turn * (pl.col("owner") != pl.col("owner").shift()).fill_null(True)).cum_max() if groups else 0
            rows = rows.filter(turn - first < query.top)
        return rows["place"]

    def _columns(self, query: Select) -> list[pl.Series]:
        columns = []
        for item in query.items:
            if isinstance(item, Star):
                if not (fields := [field for field in self.origin.fields if field.belongs_to(item.owner)]):
                    raise item.error("dmxquery.no-such-owner")
                columns += [field.read(self.rows).alias(field.name) for field in fields]
            else:
                columns.append(self.values(item.expression).alias(self._name(item)))
        return columns

    def _name(self, item: Item) -> str:
        if item.alias:
            return item.alias.text
        return self.matches(item.expression)[0][0].name if isinstance(item.expression, Reference) else "Expression"

    def _unknown(self, reference: Reference) -> DmxError:
        fields = [field for scope in self.outwards() for field in scope.origin.fields]
        known = [
            f"{field.owner}.{field.name}" if reference.parts[1:] and field.owner else field.name for field in fields
        ]
        lack = Message(self.origin.lack, title=self.origin.title, name=str(reference))
        return reference.error(sentences(lack, suggest(str(reference), known)))


Apply = Callable[[Function, Scope], pl.Series]


def _sort_key(query: Select, order: Expression) -> Expression:
    """As in SQL, ORDER BY may name an item by its alias."""
    if isinstance(order, Constant):
        raise order.error("dmxquery.order-by-constant")
    for item in query.items:
        if isinstance(item, Item) and isinstance(order, Reference) and order.parts == (item.alias,):
            return item.expression
    return order
