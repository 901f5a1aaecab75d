"""A model's FILTER, which compares its structure's columns with constants.

Unlike a WHERE, it sees cells as a model does: text by the model's own keys, and a DISCRETIZED column by its buckets.
"""

import operator
from dataclasses import dataclass, field
from functools import reduce

import polars as pl

from noron.dmx import syntax
from noron.dmx.cases import no_rows
from noron.dmx.catalogue import Model, Structure, StructureColumn
from noron.dmx.cells import UnfitCellError, as_moments, read_date_constant, typed
from noron.dmx.declarations import HOLDS, declared
from noron.dmx.parser import parse_condition
from noron.errors import ColumnError
from noron.models.columns.groupings import Grouping
from noron.models.declared import STYLES, grouping_for
from noron.tables import table_of
from noron.tables.spelling import fold


def passes(model: Model, structure: Structure, rows: pl.DataFrame) -> pl.Series:
    """Mark those of a structure's cases that are the model's. As in SQL, a comparison with a NULL cell fails."""
    if model.filter is None:
        return pl.repeat(True, rows.height, eager=True)
    return _Filter(structure, rows).test(parse_condition(model.filter)).fill_null(False)


def check_filter(condition: syntax.Expression, structure: Structure) -> set[str]:
    """Refuse a condition that a FILTER cannot hold, and return the columns that it names."""
    trial = _Filter(structure, no_rows(structure))
    trial.test(condition)
    return trial.named


def columns_filtered(model: Model, structure: Structure) -> set[str]:
    return set() if model.filter is None else check_filter(parse_condition(model.filter), structure)


@dataclass
class _Filter:
    structure: Structure
    rows: pl.DataFrame
    named: set[str] = field(default_factory=set)
    _known: dict[str, tuple[pl.Series, Grouping | None]] = field(default_factory=dict)

    def test(self, condition: syntax.Expression) -> pl.Series:
        match condition:
            case syntax.Logic(word, operands):
                return reduce(operator.and_ if word == "AND" else operator.or_, map(self.test, operands))
            case syntax.Not(operand):
                return ~self.test(operand)
            case syntax.Reference() if (column := self._column(condition)).type in ("BOOLEAN", "LONG", "DOUBLE"):
                return self.rows[column.name].cast(pl.Boolean)
            case syntax.IsNull(syntax.Reference() as reference):
                return self.rows[self._column(reference).name].is_null()
            case syntax.Comparison(syntax.Reference() as reference, sign, syntax.Constant() as constant):
                return self._compare(self._column(reference), sign, constant)
            case syntax.Comparison(syntax.Constant() as constant, sign, syntax.Reference() as reference):
                mirrored = sign if sign == "<>" else sign.translate(str.maketrans("<>", "><"))
                return self._compare(self._column(reference), mirrored, constant)
        raise condition.error("dmx.filter-form")

    def _column(self, reference: syntax.Reference) -> StructureColumn:
        column = self.structure.find_column(syntax.Name(str(reference), place=reference.place))
        self.named.add(column.name)
        return column

    def _compare(self, column: StructureColumn, sign: str, constant: syntax.Constant) -> pl.Series:
        is_ordered = column.content == "CONTINUOUS" or (column.content == "KEY" and column.type != "TEXT")
        if sign not in ("=", "<>") and not is_ordered:
            raise constant.error("dmx.filter-order", sign=sign, column=column.name, content=column.content)
        if constant.value is None:
            raise constant.error("dmx.filter-null")
        values, grouping = self._values(column)
        if column.type == "TEXT" and isinstance(constant.value, str):  # A FILTER may list thousands.
            wanted = pl.Series([fold(constant.value)])
        else:
            wanted = _comparable(_as_cell(constant, column), column)
        if grouping:
            wanted = grouping.places(wanted).fill_null(-1)
        return pl.Series(syntax.COMPARISONS[sign](values, wanted))

    def _values(self, column: StructureColumn) -> tuple[pl.Series, Grouping | None]:
        """Return what a column's cells are compared by: their buckets, if it has any."""
        if column.name not in self._known:
            cells = self.rows[column.name]
            has_buckets = column.content == "DISCRETIZED" and cells.count()
            grouping = grouping_for(cells.to_frame(), declared(column)) if has_buckets else None
            values = _comparable(cells, column)
            self._known[column.name] = grouping.places(values) if grouping else values, grouping
        return self._known[column.name]


def _as_cell(constant: syntax.Constant, column: StructureColumn) -> pl.Series:
    cell = pl.Series("value", [constant.value])
    if constant.number is not None and column.type in ("LONG", "DOUBLE"):
        return cell
    if column.type == "DATE" and isinstance(constant.value, str) and (days := read_date_constant(cell)).count():
        return as_moments(days)
    try:
        return typed(table_of([cell]), "value", column.type)
    except UnfitCellError as error:
        raise constant.error(
            "dmx.filter-type", column=column.name, type=column.type, value=constant.spelling, wanted=error.wanted
        ) from None
    except ColumnError:
        raise constant.error("dmx.filter-ambiguous", value=constant.spelling) from None


def _comparable(cells: pl.Series, column: StructureColumn) -> pl.Series:
    """Return dates as days and text and truths as the keys by which a model matches them."""
    if HOLDS[column.type] == "number":
        return cells
    return table_of([cells.alias("value")]).column("value", STYLES[HOLDS[column.type]]).values
