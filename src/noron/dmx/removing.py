"""DELETE empties an object and keeps its definition. DROP removes it."""

from msgspec.structs import replace

from noron.dmx import syntax
from noron.dmx.catalogue import Model, bracketed, title
from noron.dmx.workspace import DmxWorkspace
from noron.messages import counted


def delete(statement: syntax.Delete, workspace: DmxWorkspace) -> str:
    catalogue = workspace.catalogue
    subject = catalogue.subject(statement.subject)
    only_cases = statement.part is not None and statement.part.key == "cases"
    if isinstance(subject, Model):
        if only_cases:
            raise statement.error(f"Cases belong to a structure. DELETE FROM {bracketed(subject.structure)}.CASES.")
        models = [subject]
    else:
        catalogue.put(replace(subject, cases_file=None))
        models = [] if only_cases else catalogue.models_of(subject)
    for model in models:
        catalogue.put(replace(model, file=None, processed=None))
    return f"{'Deleted the cases of' if only_cases else 'Emptied'} the {title(subject)}."


def drop(statement: syntax.Drop, workspace: DmxWorkspace) -> str:
    catalogue = workspace.catalogue
    subject = catalogue.subject(statement.subject)
    if isinstance(subject, Model):
        catalogue.models.remove(subject)
        return f"Dropped the {title(subject)}."
    models = catalogue.models_of(subject)
    catalogue.structures.remove(subject)
    catalogue.models = [model for model in catalogue.models if model not in models]
    along = f" and its {counted(len(models), 'model')}" * bool(models)
    return f"Dropped the {title(subject)}{along}."
