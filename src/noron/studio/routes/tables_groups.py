"""A model's held-out scores for each value of a column."""

from contextvars import copy_context
from typing import Any

from fastapi import APIRouter

from noron.errors import NoronError
from noron.files import scratch_folder
from noron.models import TableModel
from noron.studio.answers import Json, TheStudio
from noron.studio.cards import TheCard, TheSavedModel
from noron.studio.jobs import Job
from noron.studio.routes.tables_models import digest_of, train_on
from noron.studio.sheets import Sheet, open_sheet
from noron.tables import Table

router = APIRouter()

# A model keeps no row's prediction, so its training is repeated for them. Only the latest are kept, in memory.
_held_out: dict[str, tuple[TableModel, Table]] = {}


@router.post("/models/{model}/groups")
def groups(studio: TheStudio, card: TheCard, loaded: TheSavedModel, by: str) -> Json:
    lineage, asked = card.table, copy_context()  # It holds the page's language, in which bands are named.
    if not lineage:
        raise NoronError("studio.table-changed")
    sheet = open_sheet(studio, lineage.id)

    def work(job: Job) -> dict[str, Any]:
        if not (repeated := _held_out.get(card.id)):
            if digest_of(sheet, lineage.settings["target"]) != lineage.digest:
                raise NoronError("studio.table-changed")
            repeated = _repeat(sheet, lineage.settings, job)
            if repeated[0].description.columns != loaded.description.columns:
                raise NoronError("studio.table-changed")
            _held_out.clear()
            _held_out[card.id] = repeated
        model, table = repeated
        if not (found := asked.run(model.evaluation_of, table, by=by).by):
            raise NoronError("studio.table-changed")
        return {"groups": found.groups, "differences": found.differences, "notes": found.notes}

    return Json(studio.jobs.start("tables.groups", work, model=card.id).state())


def _repeat(sheet: Sheet, settings: dict[str, Any], job: Job) -> tuple[TableModel, Table]:
    with scratch_folder() as folder:
        model = train_on(sheet, **settings, held_out=(path := folder / "held-out.parquet"), progress=job.progress)
        return model, model.read(path, answered=True)
