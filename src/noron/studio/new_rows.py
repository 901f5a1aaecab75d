"""A table as one model reads it to predict. Its choices are kept apart, so that they never change a training table."""

from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any

import msgspec
from fastapi import Depends

from noron.errors import NoronError
from noron.models import TableModel
from noron.studio.answers import TheStudio
from noron.studio.cards import Card, TheCard, TheModel
from noron.studio.sheets import Sheet, TheSheet, describe, kept_sheet

_PART_OPTIONS = "sheet", "table"


def open_new_rows(studio: TheStudio, card: TheCard, loaded: TheModel, own: TheSheet) -> Sheet:
    """At first the file's habits are those chosen for it on Tables. A history goes on from the whole training table."""
    record = own.record.with_suffix(f".{card.id}.json")
    if loaded.description.history and _taught(card, own):
        return kept_sheet(studio, own.upload, record, own.choices, own.parts)
    of_one_part = {"kinds", *_PART_OPTIONS, *["header_row"] * ("sheet" in own.reading)}
    habits = {option: value for option, value in own.reading.items() if option not in of_one_part}
    related = tuple(part for part in own.parts if part.role == "related" and _taught(card, own))
    return kept_sheet(studio, own.upload, record, msgspec.json.encode(habits), related)


TheNewRows = Annotated[Sheet, Depends(open_new_rows)]


def unsettled(card: Card, model: TableModel, sheet: Sheet) -> str | None:
    """Name the option to ask about, if the rows could be in several parts of the file or it taught the model."""
    choices = describe(sheet)["choices"]
    option = next((each for each in _PART_OPTIONS if len(choices.get(each, [])) > 1), None)
    if not option or option in sheet.reading or sheet.stacked:
        return None
    return option if _taught(card, sheet) or _several_fit(model, sheet, option, tuple(choices[option])) else None


def _taught(card: Card, sheet: Sheet) -> bool:
    return bool(card.table and card.table.id == sheet.upload.id)


@lru_cache(maxsize=8)
def _several_fit(model: TableModel, sheet: Sheet, option: str, names: tuple[str, ...]) -> bool:
    def fits(name: str) -> bool:
        options: dict[str, Any] = sheet.options | {option: name}
        with suppress(NoronError):
            return model.read(sheet.source, **options).height > 0
        return False

    return len([*islice(filter(fits, names), 2)]) > 1
