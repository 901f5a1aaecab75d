"""A model's predictions for a table: a page of them with reasons, or all of them as a file."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
import polars.selectors as cs
from fastapi import APIRouter, Body, Depends, Query

import noron
from noron.errors import NoronError
from noron.messages import Message, listed, say
from noron.messages.language import Language, current
from noron.models import TableModel
from noron.models.explain.contributions import Contributions
from noron.models.lists import ROW_COLUMN
from noron.models.predicting import NOTES_COLUMN
from noron.studio.answers import Json, Paging, TheStudio, page_of
from noron.studio.cards import TheCard, TheModel
from noron.studio.downloads import start_download
from noron.studio.headings import with_worded_headings
from noron.studio.jobs import Job
from noron.studio.new_rows import TheNewRows, unsettled
from noron.studio.routes.tables_sources import ReadingChoices
from noron.studio.sheets import Sheet, describe, option_that_settles, order_as_read
from noron.tables import Table, keeps_types
from noron.tables.layout import unique_names

MOST_EXPLAINED = 500  # In a file, unless more are asked for. A row's reasons cost hundreds of predictions.
_MOST_NAMING = 3  # Of the leading columns that the model does not use, which mostly say who a row is.

router = APIRouter(prefix="/models/{model}/predictions/{table}")


@dataclass(frozen=True)
class _Question:
    """What the reasons are about. A quantity has no outcome, but an ``end``. With ``top``, only a list is wanted."""

    target: str | None = None
    outcome: str | None = None
    end: Literal["lowest", "highest"] | None = None
    top: Annotated[int | None, Query(ge=1)] = None


Question = Annotated[_Question, Depends()]
_Predicted = tuple[Table, pl.DataFrame, list[Message]]


@router.get("")
def summary(card: TheCard, loaded: TheModel, sheet: TheNewRows) -> Json:
    if option := unsettled(card, loaded, sheet):
        return Json(describe(sheet) | {"problem": Message("studio.which-part"), "ask": option})
    try:
        table, predictions, _ = _predicted(loaded, sheet, current())
    except NoronError as error:
        if error.message.code in ("related.absent", "related.absent-because") and loaded.description.assembly:
            names = listed(name.removeprefix("#") for name, _ in loaded.description.assembly.wanted)
            return Json(describe(sheet) | {"problem": Message("studio.needs-related", names=names)})
        return Json(describe(sheet) | {"problem": error.message, "ask": option_that_settles(sheet, error.message)})
    known = loaded.description
    tallies = {
        scores.target: predictions[f"{scores.target}_predicted"].cast(pl.String).value_counts(sort=True).rows()
        for scores in known.scores
        if scores.recall
    }
    own = predictions.columns[: len(table.names) - len(table.hidden)]
    used = {table.find(name) for name in known.columns if name in table}
    found = {
        "rows": table.height,
        "notes": table.notes,
        "drift": loaded.drift(table),
        "flagged": predictions[NOTES_COLUMN].count(),
        "tallies": tallies,
        "explained": MOST_EXPLAINED,
        "own": own,
        "numbered": not known.history,
        "naming": list(takewhile(lambda name: name not in used, own[:_MOST_NAMING])),
    }
    return Json(describe(sheet) | found)


@router.post("/reading")
def choose_reading(sheet: TheNewRows, choices: ReadingChoices) -> None:
    sheet.choose(choices.model_dump(exclude_none=True))


@router.get("/rows")
def rows(loaded: TheModel, sheet: TheNewRows, question: Question, paging: Paging) -> Json:
    table, predictions, remarks = _asked(loaded, sheet, question)
    order = order_as_read(table, predictions, paging)
    shown = table.take(order.slice(paging.offset, paging.limit))
    found = loaded.contributions(shown, question.outcome, target=question.target)
    derived = shown.cells.select(cs.by_name(table.hidden) & cs.float())
    reasons = [_reasons(found, row, derived) for row in range(shown.height)]
    beside = {"numbers": shown.row_numbers.to_list(), "reasons": reasons, "remarks": remarks}
    return Json(page_of(predictions, paging, order) | beside)


@router.post("/file/{form}")
def file(
    studio: TheStudio,
    loaded: TheModel,
    sheet: TheNewRows,
    form: Literal["xlsx", "csv"],
    question: Question,
    paging: Paging,
    explain_all: Annotated[bool, Body(embed=True)] = False,
) -> Json:
    """Every row or a list, in the order asked for and with its place in the sheet. The first or all have reasons."""

    def write(path: Path, job: Job) -> None:
        table, predictions, _ = _asked(loaded, sheet, question)
        table = table.take(order := order_as_read(table, predictions, paging))
        job.doing = "explaining"
        first = table if explain_all else table.take(pl.int_range(min(table.height, MOST_EXPLAINED), eager=True))
        found = loaded.contributions(first, question.outcome, target=question.target, progress=job.progress)
        job.doing, job.share = "writing", 0
        predictions = (predictions if keeps_types(path) else _asked(loaded, sheet, question, as_text=True)[1])[order]
        if not (question.top or loaded.description.history):  # A list has its rows already, and a history has none.
            heading = unique_names([*predictions.columns, ROW_COLUMN], [])[-1]
            predictions.insert_column(predictions.width - 1, table.row_numbers.cast(pl.Int64).alias(heading))
        heading = unique_names([*predictions.columns, f"{found.subject.target.name}_reasons"], [])[-1]
        reasons = pl.Series(heading, map(found.reasons, range(first.height)))
        predictions.insert_column(predictions.width - 1, reasons.extend_constant(None, table.height - first.height))
        predictions = with_worded_headings(predictions, table, loaded.description.targets)
        noron.write_table(predictions, path, like=table, progress=job.progress)

    name = say("studio.predictions-name", sheet=sheet.upload.path.stem)
    return start_download(studio, f"{name}.{form}", write)


def _asked(model: TableModel, sheet: Sheet, question: _Question, *, as_text: bool = False) -> _Predicted:
    if question.top or as_text:
        return _predicted(model, sheet, current(), question if question.top else None, as_text)
    return _predicted(model, sheet, current())


@lru_cache(maxsize=2)
def _read(model: TableModel, sheet: Sheet) -> Table:
    with sheet.named():
        return model.read(sheet.source, **sheet.options)


@lru_cache(maxsize=3)
def _predicted(
    model: TableModel, sheet: Sheet, language: Language, only: _Question | None = None, as_text: bool = False
) -> _Predicted:
    """The rows' notes are cells, worded as they are made, so the current ``language`` is part of the cache's key."""
    asked, table = only or _Question(), _read(model, sheet)
    found = model.predictions(
        table, as_text=as_text, reasons=False, outcome=asked.end or asked.outcome, top=asked.top, target=asked.target
    )
    return found.table, found.rows.cells(), found.remarks if only else []


def _reasons(found: Contributions, row: int, derived: pl.DataFrame) -> list[dict[str, Any]]:
    """A cell is given as it was written. A ``derived`` number never was, so the page writes it."""
    strongest = [(place, found.subject.names[place]) for place in found.strongest(row)[:3]]
    return [
        {
            "column": name,
            "value": derived[name][row] if name in derived else found.written(row, place),
            "change": found.parts[row, place],
        }
        for place, name in strongest
    ]
