"""A model's predictions for a table: a page of them with reasons, or all of them as a file."""

from contextvars import copy_context
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Body, Depends

import noron
from noron.errors import NoronError
from noron.messages.language import Language, current
from noron.models import TableModel
from noron.models.explain.contributions import Contributions
from noron.models.predicting import NOTES_COLUMN
from noron.studio.answers import Json, Paging, TheStudio, page_of
from noron.studio.cards import TheModel
from noron.studio.downloads import start_download
from noron.studio.jobs import Job
from noron.studio.sheets import Sheet, TheSheet, describe, named, order_as_read
from noron.tables import Table, keeps_types
from noron.tables.layout import unique_names

MOST_EXPLAINED = 500  # In a file, unless more are asked for. A row's reasons cost hundreds of predictions.
_MOST_NAMING = 3  # Of the leading columns that the model does not use, which mostly say who a row is.

router = APIRouter(prefix="/models/{model}/predictions/{table}")


@dataclass(frozen=True)
class _Question:
    """What the reasons are about. A quantity has no outcome."""

    target: str | None = None
    outcome: str | None = None


Question = Annotated[_Question, Depends()]


@router.get("")
def summary(loaded: TheModel, sheet: TheSheet) -> Json:
    try:
        table, predictions = _predicted(loaded, sheet, current())
    except NoronError as error:
        return Json(describe(sheet) | {"problem": error.message})
    known = loaded.description
    tallies = {
        scores.target: predictions[f"{scores.target}_predicted"].cast(pl.String).value_counts(sort=True).rows()
        for scores in known.scores
        if scores.recall
    }
    own, used = predictions.columns[: len(table.names)], {table.find(name) for name in known.columns if name in table}
    found = {
        "rows": table.height,
        "notes": table.notes,
        "drift": loaded.drift(table),
        "flagged": predictions[NOTES_COLUMN].count(),
        "tallies": tallies,
        "explained": MOST_EXPLAINED,
        "own": own,
        "naming": list(takewhile(lambda name: name not in used, own[:_MOST_NAMING])),
    }
    return Json(describe(sheet) | found)


@router.get("/rows")
def rows(loaded: TheModel, sheet: TheSheet, question: Question, paging: Paging) -> Json:
    table, predictions = _predicted(loaded, sheet, current())
    order = order_as_read(table, predictions, paging)
    shown = table.take(order.slice(paging.offset, paging.limit))
    found = loaded.contributions(shown, question.outcome, target=question.target)
    reasons = [_reasons(found, row) for row in range(shown.height)]
    return Json(page_of(predictions, paging, order) | {"numbers": shown.row_numbers.to_list(), "reasons": reasons})


@router.post("/file/{form}")
def file(
    studio: TheStudio,
    loaded: TheModel,
    sheet: TheSheet,
    form: Literal["xlsx", "csv"],
    question: Question,
    paging: Paging,
    explain_all: Annotated[bool, Body(embed=True)] = False,
) -> Json:
    """Every row, in the page's order, and the first or all of them with reasons."""

    def write(path: Path, job: Job) -> None:
        table, predictions = _predicted(loaded, sheet, current())
        table = table.take(order := order_as_read(table, predictions, paging))
        job.doing = "explaining"
        first = table if explain_all else table.take(pl.int_range(min(table.height, MOST_EXPLAINED), eager=True))
        found = loaded.contributions(first, question.outcome, target=question.target, progress=job.progress)
        job.doing, job.share = "writing", 0
        predictions = predictions[order] if keeps_types(path) else loaded.predicted_rows(table, as_text=True).cells()
        heading = unique_names([*predictions.columns, f"{found.subject.target.name}_reasons"], [])[-1]
        reasons = pl.Series(heading, map(found.reasons, range(first.height)))
        predictions.insert_column(predictions.width - 1, reasons.extend_constant(None, table.height - first.height))
        noron.write_table(predictions, path, like=table, progress=job.progress)

    name, asked = f"{sheet.upload.path.stem}-predictions.{form}", copy_context()  # It holds the page's language.
    return start_download(studio, name, lambda path, job: asked.run(write, path, job))


@lru_cache(maxsize=2)
def _predicted(model: TableModel, sheet: Sheet, language: Language) -> tuple[Table, pl.DataFrame]:
    """The rows' notes are cells, worded as they are made, so the current ``language`` is part of the cache's key."""
    with named(sheet.upload):
        table = model.read(sheet.upload.path, **sheet.reading)
    return table, model.predicted_rows(table).cells()


def _reasons(found: Contributions, row: int) -> list[dict[str, Any]]:
    return [
        {"column": found.subject.names[place], "value": found.written(row, place), "change": found.parts[row, place]}
        for place in found.strongest(row)[:3]
    ]
