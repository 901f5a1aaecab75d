"""DELETE empties an object and keeps its definition. DROP removes it."""

from msgspec.structs import replace

from noron.dmx import syntax
from noron.dmx.catalogue import Model, bracketed, title
from noron.dmx.workspace import DmxWorkspace
from noron.messages import Message


def delete(statement: syntax.Delete, workspace: DmxWorkspace) -> Message:
    catalogue = workspace.catalogue
    subject = catalogue.subject(statement.subject)
    only_cases = statement.part is not None and statement.part.key == "cases"
    if isinstance(subject, Model):
        if only_cases:
            raise statement.error("dmx.cases-of-model", structure=bracketed(subject.structure))
        models = [subject]
    else:
        catalogue.put(replace(subject, cases_file=None))
        models = [] if only_cases else catalogue.models_of(subject)
    for model in models:
        catalogue.put(replace(model, file=None, processed=None))
    return Message("dmx.cases-deleted" if only_cases else "dmx.emptied", title=title(subject))


def drop(statement: syntax.Drop, workspace: DmxWorkspace) -> Message:
    catalogue = workspace.catalogue
    subject = catalogue.subject(statement.subject)
    if isinstance(subject, Model):
        catalogue.models.remove(subject)
        return Message("dmx.dropped", title=title(subject))
    models = catalogue.models_of(subject)
    catalogue.structures.remove(subject)
    catalogue.models = [model for model in catalogue.models if model not in models]
    return Message("dmx.dropped-with-models" if models else "dmx.dropped", title=title(subject), count=len(models))
