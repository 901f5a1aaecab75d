"""INSERT: bind a source's columns to a structure's, keep the cases, and train."""

from msgspec.structs import replace

from noron.dmx import syntax
from noron.dmx.cases import Cases, cases_from
from noron.dmx.catalogue import Binding, Model, ModelColumn, Structure, bracketed, finder, title
from noron.dmx.parser import parse_source
from noron.dmx.queries import read_source
from noron.dmx.training import train
from noron.dmx.workspace import DmxWorkspace
from noron.errors import DmxError, NoronError, without_passwords
from noron.messages import Message, counted, listed, sentences


def insert(statement: syntax.Insert, workspace: DmxWorkspace) -> Message:
    catalogue = workspace.catalogue
    subject = catalogue.subject(statement.subject)
    structure = catalogue.structure_of(subject) if isinstance(subject, Model) else subject
    family = catalogue.models_of(structure)
    models = [subject] if isinstance(subject, Model) else family
    others = [model for model in family if model.file and model not in models]
    if statement.source is None and structure.cases_file:
        cases, said = workspace.store.cases(structure), []
        models = [model for model in models if model is subject or not model.file]
    else:
        if statement.source is None:
            cases = _read_again(structure, workspace)
        else:
            _check_untrained(subject, structure, family)
            text = statement.source_text
            binding = Binding(_bound(statement, subject, structure), text if text == without_passwords(text) else None)
            structure = replace(structure, binding=binding)
            cases = _read(statement.source, binding, structure, workspace)
        if not others:  # They may have been trained on what are now test cases.
            catalogue.put(replace(structure, cases_file=workspace.store.add_cases(cases)))
        held, read = cases.is_test.sum(), counted(cases.rows.height, "case")
        said = [Message("dmx.read-and-held" if held else "dmx.read", cases=read, name=structure.name, held=held)]
    said += [train(model, structure, cases, workspace) for model in models]
    return sentences(*said) or Message("dmx.nothing-to-train", title=title(structure))


def _check_untrained(subject: Structure | Model, structure: Structure, family: list[Model]) -> None:
    if isinstance(subject, Model) and subject.file:
        raise NoronError("dmx.model-trained", title=title(subject), name=bracketed(subject.name))
    emptying = f"DELETE FROM MINING STRUCTURE {bracketed(structure.name)}"
    if isinstance(subject, Structure) and (structure.cases_file or any(model.file for model in family)):
        raise NoronError("dmx.structure-trained", title=title(structure), emptying=emptying)
    if any(model.file for model in family):
        raise NoronError(
            "dmx.others-trained", structure=structure.name, name=bracketed(subject.name), emptying=emptying
        )


def _bound(statement: syntax.Insert, subject: Structure | Model, structure: Structure) -> tuple[str | None, ...]:
    """Return the structure's name for each listed column. A model's columns may go by their aliases."""
    own = subject.columns if isinstance(subject, Model) else ()
    known = [*own, *(ModelColumn(column.name, column.name) for column in structure.columns)]
    find = finder(known, "dmx.no-column", title=title(subject))
    bound, seen = tuple(find(name).source if name else None for name in statement.columns), set()
    for name, source in zip(statement.columns, bound, strict=True):
        if name and source in seen:
            raise name.error("dmx.bound-twice", name=source)
        seen.add(source)
    needed = dict.fromkeys(column.source for column in own or known)
    if lacking := [name for name in needed if name not in seen]:
        raise statement.subject.error("dmx.columns-unlisted", names=listed(lacking))
    return bound


def _read(source: syntax.SourceQuery, binding: Binding, structure: Structure, workspace: DmxWorkspace) -> Cases:
    table = read_source(source, workspace)
    if len(table.names) != len(binding.columns):
        raise source.error(
            "dmx.column-count",
            columns=counted(len(binding.columns), "column"),
            count=len(table.names),
            names=listed(table.names),
        )
    return cases_from(table, {name: place for place, name in enumerate(binding.columns) if name}, structure)


def _read_again(structure: Structure, workspace: DmxWorkspace) -> Cases:
    binding = structure.binding
    if not (binding and binding.source):
        raise NoronError("dmx.no-earlier-source", title=title(structure))
    try:
        return _read(parse_source(binding.source), binding, structure, workspace)
    except DmxError as error:  # Its place is in a script that is gone.
        raise NoronError("dmx.earlier-source-failed", name=structure.name, reason=error.reason) from None
