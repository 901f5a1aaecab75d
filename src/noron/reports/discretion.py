"""A report is mailed to strangers, so it names no class, and counts no group, of only a few people."""

from dataclasses import replace

import msgspec

from noron.messages.migration import QUOTING
from noron.models import TableModel
from noron.models.columns.inputs import main_inputs
from noron.models.schema import Description


def discreet(model: TableModel) -> TableModel:
    """Return the model with its small classes unnamed, and nothing to show of a column that may say who."""
    known = model.description.to_share()
    habits = [
        msgspec.structs.replace(habit, small=[*range(source.rows)]) if source.name == known.who else habit
        for source, habit in zip(main_inputs(known.inputs), known.population.habits, strict=True)
    ]
    targets = [each.discreet() for each in known.targets]
    population = msgspec.structs.replace(known.population, habits=habits)
    known = msgspec.structs.replace(known, targets=targets, population=population)
    return model if known == model.description else replace(model, description=known)


def notes_of(known: Description) -> list[str]:
    """The notes in a file of format 1 may end by quoting a cell. No later ones do."""
    return [note.values["note"] if note.code == QUOTING else note for note in known.notes]
