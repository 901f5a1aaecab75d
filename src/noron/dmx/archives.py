"""EXPORT and IMPORT. An archive is an uncompressed zip of a catalogue and the files that it names."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from noron.dmx import syntax
from noron.dmx.catalogue import Catalogue, Model, Structure, named, title
from noron.dmx.cells import DTYPES
from noron.dmx.declarations import declared_columns, recipe_of
from noron.dmx.filters import columns_filtered
from noron.dmx.parser import parse_source
from noron.dmx.store import FORMAT_VERSION, Store
from noron.dmx.workspace import DmxWorkspace
from noron.errors import FileError, NoronError
from noron.files import expanded, reading, replacing
from noron.messages import Message, counted
from noron.messages.migration import decoded

_MANIFEST = "noron-export.json"
_DAMAGE = (zipfile.BadZipFile, msgspec.MsgspecError, KeyError, EOFError, RuntimeError, UnicodeError, OverflowError)


class _Version(msgspec.Struct):
    format_version: int


class _Manifest(_Version):
    catalogue: Catalogue
    sources: dict[str, Message | None] = {}
    """The sources that the structures were filled from, each in words."""


def export(statement: syntax.Export, workspace: DmxWorkspace) -> Message:
    catalogue, chosen = workspace.catalogue, Catalogue()
    for subject in map(catalogue.subject, statement.subjects):
        along = [catalogue.structure_of(subject)] if isinstance(subject, Model) else catalogue.models_of(subject)
        for entry in subject, *along:
            chosen.put(entry)
    names = filter(None, map(_source_of, chosen.structures if statement.dependencies else []))
    manifest = _Manifest(FORMAT_VERSION, chosen, {name: workspace.sources.describe(name) for name in names})
    path = _path(statement.file, workspace)
    if os.path.isfile(path) and not _is_superseded(path, chosen):  # noqa: PTH113  It raises for no name.
        raise FileError("dmx.export-exists", file=statement.file)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_MANIFEST, msgspec.json.encode(manifest, enc_hook=Message.saved_form))
        for name in sorted(chosen.files()):
            archive.writestr(name, workspace.store.contents(name))
    return Message("dmx.exported", counts=_counts(chosen), file=statement.file)


def import_(statement: syntax.Import, workspace: DmxWorkspace) -> Message:
    catalogue, store = workspace.catalogue, workspace.store
    with _opened(_path(statement.file, workspace)) as (manifest, archive):
        copies = {name: store.add(archive.read(name), Path(name).suffix) for name in manifest.catalogue.files()}
    arrivals = Catalogue(
        [replace(each, cases_file=copies.get(each.cases_file or "")) for each in manifest.catalogue.structures],
        [replace(each, file=copies.get(each.file or "")) for each in manifest.catalogue.models],
    )
    if not _is_sound(arrivals, store):
        raise FileError("dmx.archive-inconsistent", file=statement.file)
    for structure in arrivals.structures:
        present = named(structure.name, catalogue.structures)
        if not present or catalogue.is_abandoned(present):
            catalogue.put(structure)
        elif not (arrivals.models_of(structure) and _are_alike(present, structure, store)):
            raise _clash(present)
    for model in arrivals.models:
        if catalogue.holds("model", model.name):
            raise _clash(model)
        catalogue.put(model)
    for name, what in manifest.sources.items():
        workspace.notes.append(Message("dmx.source-was" if what else "dmx.source-unknown", name=name, what=what))
    return Message("dmx.imported", counts=_counts(arrivals), file=statement.file)


def _path(name: str, workspace: DmxWorkspace) -> Path:
    folder = workspace.folder
    path = Path(os.path.realpath(folder / name if folder else expanded(name)))
    if folder and not path.is_relative_to(folder):
        raise FileError("dmx.outside-folder", name=name, folder=str(folder))
    if workspace.store.owns(path):
        raise FileError("dmx.part-of-store", name=name)
    return path


@contextmanager
def _opened(path: Path) -> Iterator[tuple[_Manifest, zipfile.ZipFile]]:
    unfit = FileError("dmx.not-an-archive", name=path.name)
    try:
        with reading(path) as file, zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > path.stat().st_size:
                raise unfit
            text = archive.read(_MANIFEST)
            if (version := msgspec.json.decode(text, type=_Version).format_version) > FORMAT_VERSION:
                raise FileError("dmx.newer-archive", name=path.name, version=version)
            yield msgspec.json.decode(text, type=_Manifest, dec_hook=decoded), archive
    except _DAMAGE:
        raise unfit from None


def _is_superseded(path: Path, chosen: Catalogue) -> bool:
    """Say whether a file is empty, or an export with no object that the new one lacks."""
    if not path.stat().st_size:
        return True
    try:
        with _opened(path) as (manifest, _):
            earlier = manifest.catalogue
    except FileError:
        return False
    return all(chosen.holds("structure", each.name) for each in earlier.structures) and all(
        chosen.holds("model", each.name) for each in earlier.models
    )


def _is_sound(arrivals: Catalogue, store: Store) -> bool:
    """Say whether definitions agree with each other, and with the cases and the trained models."""
    lists: list[Sequence[Any]] = [arrivals.structures, arrivals.models]
    lists += [each.columns for entries in lists for each in entries]
    if any(len({syntax.key_of(each.name) for each in entries}) < len(entries) for entries in lists):
        return False
    if {model.structure for model in arrivals.models} - {structure.name for structure in arrivals.structures}:
        return False
    try:
        return all(_is_sound_structure(structure, store) for structure in arrivals.structures) and all(
            _is_sound_model(model, arrivals.structure_of(model), store) for model in arrivals.models
        )
    except NoronError:
        return False


def _is_sound_structure(structure: Structure, store: Store) -> bool:
    bound = set(structure.binding.columns if structure.binding else ())
    if not structure.keys or bound - {None, *(column.name for column in structure.columns)}:
        return False
    if not structure.cases_file:
        return True
    rows, is_test = store.cases(structure)
    is_typed = all(rows[column.name].dtype in DTYPES[column.type] for column in structure.columns)
    return is_typed and is_test.dtype in DTYPES["BOOLEAN"] and not is_test.has_nulls()


def _is_sound_model(model: Model, structure: Structure, store: Store) -> bool:
    if {column.source for column in model.columns} - {column.name for column in structure.columns}:
        return False
    recipe_of(model)
    columns_filtered(model, structure)
    names = [column.name for column in declared_columns(model, structure)]
    if not model.file:
        return True
    known = store.trained(model).description
    return list(known.marginals) == names and len(known.targets) == len(model.predictable)


def _are_alike(present: Structure, arrival: Structure, store: Store) -> bool:
    """Say whether a model of the one can serve as a model of the other, with the same cases held out."""
    if replace(present, created=arrival.created, binding=arrival.binding, cases_file=arrival.cases_file) != arrival:
        return False
    if not (present.cases_file and arrival.cases_file):
        return True
    ours, theirs = store.cases(present), store.cases(arrival)
    return ours.rows.equals(theirs.rows) and ours.is_test.equals(theirs.is_test)


def _source_of(structure: Structure) -> str | None:
    source = parse_source(structure.binding.source) if structure.binding and structure.binding.source else None
    while isinstance(source, syntax.Select) and source.join:
        source = source.join.source
    return source.source.text if isinstance(source, syntax.OpenQuery) else None


def _clash(entry: Structure | Model) -> NoronError:
    return NoronError("dmx.import-clash", title=title(entry))


def _counts(catalogue: Catalogue) -> Message:
    structures, models = counted(len(catalogue.structures), "structure"), counted(len(catalogue.models), "model")
    return Message("dmx.counts", structures=structures, models=models)
