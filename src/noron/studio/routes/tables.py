"""The routes under ``api/tables``: from a sheet to a model, and from a model to predictions."""

import polars as pl
from fastapi import APIRouter

import noron
from noron.studio.routes import (
    tables_charts,
    tables_downloads,
    tables_groups,
    tables_models,
    tables_parts,
    tables_predictions,
    tables_sources,
)
from noron.tables.school_sheet import make_rows

router = APIRouter()
for part in (
    tables_sources,
    tables_parts,
    tables_models,
    tables_charts,
    tables_groups,
    tables_predictions,
    tables_downloads,
):
    router.include_router(part.router)


def warm_up() -> None:
    noron.charts.importance(noron.train(pl.DataFrame(make_rows(20, seed=0)), "Result"))
