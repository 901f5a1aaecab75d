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
from noron.messages import counted, listed


def insert(statement: syntax.Insert, workspace: DmxWorkspace) -> str:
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
        held = f", and held out {cases.is_test.sum():,} of them for testing" * cases.is_test.any()
        said = [f"Read {counted(cases.rows.height, 'case')} into {structure.name!r}{held}."]
    said += [train(model, structure, cases, workspace) for model in models]
    return " ".join(said) or f"The {title(structure)} has no model that is not trained."


def _check_untrained(subject: Structure | Model, structure: Structure, family: list[Model]) -> None:
    if isinstance(subject, Model) and subject.file:
        raise NoronError(f"The {title(subject)} is already trained. First DELETE FROM {bracketed(subject.name)}.")
    emptying = f"DELETE FROM MINING STRUCTURE {bracketed(structure.name)}"
    if isinstance(subject, Structure) and (structure.cases_file or any(model.file for model in family)):
        raise NoronError(f"The {title(structure)} is already trained. First {emptying}.")
    if any(model.file for model in family):
        raise NoronError(
            f"Other models of {structure.name!r} are already trained on its cases. To train on the same cases, give "
            f"no source: INSERT INTO MINING MODEL {bracketed(subject.name)}. For new cases, first {emptying}."
        )


def _bound(statement: syntax.Insert, subject: Structure | Model, structure: Structure) -> tuple[str | None, ...]:
    """Return the structure's name for each listed column. A model's columns may go by their aliases."""
    own = subject.columns if isinstance(subject, Model) else ()
    known = [*own, *(ModelColumn(column.name, column.name) for column in structure.columns)]
    find = finder(known, f"The {title(subject)} has no column")
    bound, seen = tuple(find(name).source if name else None for name in statement.columns), set()
    for name, source in zip(statement.columns, bound, strict=True):
        if name and source in seen:
            raise name.error(f"The column {source!r} is listed twice. Write SKIP to discard a column of the source.")
        seen.add(source)
    needed = dict.fromkeys(column.source for column in own or known)
    if lacking := [name for name in needed if name not in seen]:
        raise statement.subject.error(f"The INSERT must list every column, and it lacks {listed(lacking)}.")
    return bound


def _read(source: syntax.SourceQuery, binding: Binding, structure: Structure, workspace: DmxWorkspace) -> Cases:
    table = read_source(source, workspace)
    if len(table.names) != len(binding.columns):
        raise source.error(
            f"The INSERT lists {counted(len(binding.columns), 'column')}, but the source has {len(table.names):,}: "
            f"{listed(table.names)}. Columns are bound by position; write SKIP for one that is not wanted."
        )
    return cases_from(table, {name: place for place, name in enumerate(binding.columns) if name}, structure)


def _read_again(structure: Structure, workspace: DmxWorkspace) -> Cases:
    binding = structure.binding
    if not (binding and binding.source):
        raise NoronError(
            f"The {title(structure)} has no cases and no earlier source to read them from. List the columns and give "
            "a source: INSERT INTO ... (columns) OPENQUERY(name, 'SELECT ...')."
        )
    try:
        return _read(parse_source(binding.source), binding, structure, workspace)
    except DmxError as error:  # Its place is in a script that is gone.
        raise NoronError(f"The earlier source of {structure.name!r} cannot be read again. {error.reason}") from None
