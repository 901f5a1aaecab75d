"""SELECT in all its forms, which differ in what follows FROM."""

import polars as pl

from noron.dmx.catalogue import Catalogue, Model, bracketed, find, named
from noron.dmx.cells import written_order
from noron.dmx.queries.attributes import MiningAttribute
from noron.dmx.queries.content import content
from noron.dmx.queries.functions import apply
from noron.dmx.queries.joins import joined, unjoined
from noron.dmx.queries.nesting import flatten, frame_of
from noron.dmx.queries.opening import open_cases, open_model
from noron.dmx.queries.origins import Field, Origin
from noron.dmx.queries.scope import Scope
from noron.dmx.syntax import (
    Constant,
    Function,
    Item,
    Name,
    OpenQuery,
    Reference,
    Select,
    Singleton,
    SourceQuery,
)
from noron.dmx.workspace import DmxWorkspace
from noron.messages import counted
from noron.tables import Table, table_of


def select(query: Select, workspace: DmxWorkspace) -> pl.DataFrame:
    columns = Scope.of(_origin(query, workspace), apply).select(query)
    return frame_of(flatten(columns) if query.flattened else columns)


def read_source(source: SourceQuery, workspace: DmxWorkspace) -> Table:
    """Return the rows that PREDICTION JOIN or INSERT INTO is given."""
    if isinstance(source, OpenQuery):
        return workspace.sources.run(source, workspace.notes)
    if isinstance(source, Singleton):
        rows = _singleton(source)
        return table_of(rows, date_order=written_order(cell for row in rows.rows() for cell in row))
    return table_of(select(source, workspace))


def _origin(query: Select, workspace: DmxWorkspace) -> Origin:
    if isinstance(query.origin, Function) or len(query.origin.parts) > 2:
        raise query.origin.error("dmxquery.from")
    name, *parts = query.origin.parts
    if query.distinct and (parts or query.join):
        raise query.error("dmxquery.distinct-form")
    if parts:
        if query.join:
            raise query.join.error("dmxquery.join-needs-model", origin=query.origin)
        return _part(name, parts[0], workspace)
    catalogue = workspace.catalogue
    if named(name.text, catalogue.structures) and not named(name.text, catalogue.models):
        raise name.error("dmxquery.is-a-structure", name=name.text)
    model = catalogue.model(name)
    trained, attributes = open_model(model, name, workspace)
    if query.distinct:
        return _states(query, model, attributes)
    if query.join:
        return joined(
            model, trained, attributes, query.join, read_source(query.join.source, workspace), workspace.notes
        )
    return unjoined(model, trained, attributes)


def _part(name: Name, part: Name, workspace: DmxWorkspace) -> Origin:
    catalogue, title = workspace.catalogue, f"{name.text}.{part.text}"
    if name.key == "$system":
        if part.key != "dmschema_mining_models":
            raise part.error("dmxquery.system-table", title=title)
        return Origin.of(_models(catalogue), part.text, title)
    if part.key == "content":
        model = catalogue.model(name)
        if model.algorithm == "Noron":
            raise part.error("dmxquery.no-content", title=title)
        return Origin.of(content(model.name, *open_model(model, name, workspace)), model.name, title)
    if part.key == "cases":
        if not named(name.text, catalogue.structures) and (owner := named(name.text, catalogue.models)):
            raise part.error("dmxquery.model-cases", structure=bracketed(owner.structure))
        structure = catalogue.structure(name)
        cases = open_cases(structure, name, workspace)
        return Origin.of(cases.rows, structure.name, title, is_test=cases.is_test)
    raise part.error("dmxquery.no-such-part", title=title)


def _states(query: Select, model: Model, attributes: list[MiningAttribute]) -> Origin:
    """Return Missing and then each state of the column that the first item names. No other column is in reach."""
    column = query.items[0].expression if isinstance(query.items[0], Item) else None
    while isinstance(column, Function) and column.arguments:
        column = column.arguments[0]
    if not isinstance(column, Reference):
        raise query.items[0].error("dmxquery.distinct-item")
    attribute = find(column.parts[-1], attributes, "dmxquery.no-attribute", model=model.name)
    states = attribute.states.shift().head(len(attribute.counts) if any(attribute.counts[:-1]) else 1)
    fields = [Field(model.name, attribute.name, states.gather, attribute)]
    return Origin(len(states), fields, "dmxquery.distinct-other")


def _models(catalogue: Catalogue) -> pl.DataFrame:
    schema = {
        "MODEL_NAME": pl.String(),
        "SERVICE_NAME": pl.String(),
        "DATE_CREATED": pl.Datetime(),
        "LAST_PROCESSED": pl.Datetime(),
        "PREDICTION_ENTITY": pl.String(),
        "MINING_PARAMETERS": pl.String(),
    }
    rows = [
        (
            model.name,
            model.algorithm,
            model.created,
            model.processed,
            ", ".join(column.name for column in model.predictable),
            ", ".join(f"{name}={value:.15g}" for name, value in model.parameters.items()),
        )
        for model in catalogue.models
    ]
    return pl.DataFrame(rows, schema, orient="row")


def _singleton(source: Singleton) -> pl.DataFrame:
    """As in SQL, the first row names the columns and the others follow its order. Equal rows are all kept."""
    scope, first = Scope.of(Origin(1, [], "dmxquery.column-in-constants"), apply), source.rows[0]
    aliases = {item.alias for item in first if item.alias}
    for row in source.rows:
        if len(row) != len(first):
            raise row[0].error("dmxquery.row-length", values=counted(len(row), "value"), count=len(first))
        for item, heading in zip(row, first, strict=True):
            if item.alias in aliases and item.alias != heading.alias:
                raise item.error("dmxquery.row-order")

    def value(item: Item) -> object:
        node = item.expression
        return node.value if isinstance(node, Constant) else scope.values(node).item()

    return frame_of(
        [
            pl.Series(items[0].alias.text if items[0].alias else "Expression", [*map(value, items)], strict=False)
            for items in zip(*source.rows, strict=True)
        ]
    )
