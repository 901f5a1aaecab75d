"""A model as an origin: its predictions for the rows of a source, or for no input at all."""

from functools import cache, partial

from noron.dmx.catalogue import Model, bracketed, finder
from noron.dmx.queries.attributes import MiningAttribute
from noron.dmx.queries.forecasts import Predictions
from noron.dmx.queries.origins import Field, Origin
from noron.dmx.syntax import Join, Reference, key_of
from noron.errors import ColumnError
from noron.models import TableModel
from noron.tables import Table, table_of


def unjoined(model: Model, trained: TableModel, attributes: list[MiningAttribute]) -> Origin:
    fields = _predicted(model, attributes, Predictions(trained, table_of([]), 1))
    return Origin(1, fields, "dmxquery.no-predictable", model.name)


def joined(
    model: Model, trained: TableModel, attributes: list[MiningAttribute], join: Join, source: Table, notes: list[str]
) -> Origin:
    """A bare name is a predictable column if it can be, and otherwise the source's."""
    alias = join.alias.text if join.alias else ""
    if join.alias and join.alias.key == key_of(model.name):
        raise join.alias.error("dmxquery.alias-is-model")
    if join.natural:
        pairs = {column.name: source.find(column.name) for column in model.columns if column.name in source}
    else:
        pairs = _pairs(model, alias, join, source)
    fields = _predicted(model, attributes, Predictions(trained, source.renamed(pairs), source.height, notes))
    fields += [Field(alias, column.name, column.gather) for column in source.cells]
    return Origin(source.height, fields, "dmxquery.no-joined-column")


def _predicted(model: Model, attributes: list[MiningAttribute], predictions: Predictions) -> list[Field]:
    def field(attribute: MiningAttribute) -> Field:
        forecast = cache(partial(predictions.of, attribute))
        values = cache(lambda: forecast().value(forecast().likeliest()))
        return Field(model.name, attribute.name, lambda rows: values().gather(rows), attribute, forecast)

    predictable = {column.name for column in model.predictable}
    return [field(attribute) for attribute in attributes if attribute.name in predictable]


def _pairs(model: Model, alias: str, join: Join, source: Table) -> dict[str, str]:
    """Return the source's column for each of the model's that ON names. Either may be written first."""
    owners = key_of(model.name), key_of(alias)
    find = finder(model.columns, "dmxquery.no-model-column", model=model.name)
    pairs: dict[str, str] = {}
    for ours, theirs in join.pairs:
        if _owner(ours) == owners[1] != "" or _owner(theirs) == owners[0]:
            ours, theirs = theirs, ours
        for side, owner in zip((ours, theirs), owners, strict=True):
            if _owner(side) not in ("", owner):
                raise side.error("dmxquery.on-pairs", example=_example(model, alias))
        name = find(ours.parts[-1]).name
        if name in pairs:
            raise ours.error("dmxquery.paired-twice", name=name, other=pairs[name])
        try:
            pairs[name] = source.find(theirs.parts[-1].text)
        except ColumnError as error:
            raise theirs.error(error.message) from error
    return pairs


def _owner(reference: Reference) -> str:
    return ".".join(part.key for part in reference.parts[:-1])


def _example(model: Model, alias: str) -> str:
    return f"{bracketed(model.name)}.column = {f'{bracketed(alias)}.' * bool(alias)}column"
