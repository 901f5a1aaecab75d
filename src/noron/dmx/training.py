"""Training a mining model on its structure's cases."""

import polars as pl
from msgspec.structs import replace

from noron.dmx.cases import Cases, seed_of
from noron.dmx.catalogue import Model, Structure, now, title
from noron.dmx.declarations import declared_columns, recipe_of
from noron.dmx.filters import columns_filtered, passes
from noron.dmx.workspace import DmxWorkspace, Progress
from noron.errors import NoronError
from noron.messages import Message, counted, listed
from noron.models import TableModel
from noron.models.declared import train_declared


def model_rows(model: Model, rows: pl.DataFrame) -> pl.DataFrame:
    """Return a structure's rows as a model sees them."""
    return pl.DataFrame([rows[column.source].alias(column.name) for column in model.columns])


def fit(
    model: Model, structure: Structure, rows: pl.DataFrame, progress: Progress, *, scored: bool = False
) -> TableModel:
    """Train on all of these rows of the structure. Unless ``scored``, the result serves only for its outputs."""
    progress(doing := Message("dmx.training", model=model.name), 0)
    return train_declared(
        model_rows(model, rows),
        declared_columns(model, structure),
        recipe_of(model),
        seed=seed_of(model.name),
        scored=scored,
        progress=lambda share: progress(doing, share),
    )


def train(model: Model, structure: Structure, cases: Cases, workspace: DmxWorkspace) -> Message:
    """Train a model on the training cases that pass its filter, put it in the catalogue, and say so."""
    needed = {column.source for column in model.columns} | columns_filtered(model, structure)
    if structure.binding and (unbound := sorted(needed - set(structure.binding.columns))):
        raise NoronError("dmx.columns-unbound", title=title(model), names=listed(unbound))
    rows = cases.rows.filter(~cases.is_test & passes(model, structure, cases.rows))
    if not rows.height:
        raise NoronError("dmx.filter-passes-none", title=title(model))
    try:
        trained = fit(model, structure, rows, workspace.progress, scored=True)
    except NoronError as error:
        raise NoronError("dmx.untrainable", title=title(model), error=error) from None
    workspace.catalogue.put(replace(model, file=workspace.store.add_model(trained), processed=now()))
    return Message("dmx.trained", title=title(model), cases=counted(rows.height, "case"))
