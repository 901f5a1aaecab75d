"""CREATE, ALTER and SELECT INTO: definitions are checked as they are made, so that a mistake shows at its place."""

from collections.abc import Iterable, Sequence
from typing import Any, get_args

from msgspec.structs import replace

from noron.dmx import syntax
from noron.dmx.catalogue import (
    Catalogue,
    Content,
    Model,
    ModelColumn,
    Structure,
    StructureColumn,
    bracketed,
    named,
    now,
    title,
)
from noron.dmx.declarations import declared
from noron.dmx.filters import check_filter
from noron.dmx.syntax import LONGEST_NAME, ColumnDefinition, Name, Word
from noron.dmx.training import train
from noron.dmx.workspace import DmxWorkspace
from noron.messages import Message, sentences
from noron.models.recipes.microsoft import Parameters
from noron.tables.spelling import name_key

MOST_COLUMNS = 5_000
_CONTENTS = {*get_args(Content), "ORDERED", "CYCLICAL"}
_USAGES = {"PREDICT", "PREDICT_ONLY"}


def create_structure(statement: syntax.CreateStructure, workspace: DmxWorkspace) -> Message:
    _check_unused("structure", statement.name, workspace.catalogue)
    for definition in statement.columns:
        if word := _one_of(_USAGES | {"MODEL_EXISTENCE_ONLY"}, definition):
            raise word.error("dmx.model-word", word=word.text)
    structure = _structure(statement.name, statement.columns)
    for limit in statement.holdout:
        if limit is not statement.holdout[0] and limit.unit == statement.holdout[0].unit:
            raise limit.error("dmx.holdout-units")
        if limit.unit == "CASES":
            structure = replace(structure, holdout_cases=limit.amount.whole_number("CASES"))
        elif 0 <= (percent := limit.amount.number or 0) < 100:
            structure = replace(structure, holdout_percent=percent)
        else:
            raise limit.error("dmx.holdout-percent", percent=percent)
    if statement.seed:
        structure = replace(structure, holdout_seed=statement.seed.whole_number("REPEATABLE"))
    workspace.catalogue.put(structure)
    return Message("dmx.created", title=title(structure))


def create_model(statement: syntax.CreateModel, workspace: DmxWorkspace) -> Message:
    catalogue = workspace.catalogue
    _check_unused("model", statement.name, catalogue)
    name = Name(f"{statement.name.text}_structure", place=statement.name.place)
    if len(name.text) > LONGEST_NAME:
        raise name.error("dmx.structure-name-too-long", most=LONGEST_NAME)
    earlier = named(name.text, catalogue.structures)
    if not (earlier and catalogue.is_abandoned(earlier)):
        _check_unused("structure", name, catalogue)
    catalogue.put(structure := replace(_structure(name, statement.columns), implicit=True))
    columns = _model_columns(statement.name, statement.columns, structure)
    catalogue.put(model := _model(statement.name, structure, columns, statement.using))
    return Message("dmx.created-both", title=title(model), structure=structure.name)


def add_model(statement: syntax.AddModel, workspace: DmxWorkspace) -> Message:
    structure = workspace.catalogue.structure(statement.structure)
    _check_unused("model", statement.name, workspace.catalogue)
    columns = _model_columns(statement.name, statement.columns, structure)
    workspace.catalogue.put(model := _model(statement.name, structure, columns, statement.using))
    return Message("dmx.added", title=title(model), structure=structure.name)


def select_into(statement: syntax.SelectInto, workspace: DmxWorkspace) -> Message:
    catalogue = workspace.catalogue
    original = catalogue.model(statement.original)
    structure = catalogue.structure_of(original)
    _check_unused("model", statement.name, catalogue)
    model = _model(statement.name, structure, original.columns, statement.using)
    catalogue.put(model := replace(model, filter=model.filter or original.filter))
    done = Message("dmx.copied", original=original.name, title=title(model))
    return sentences(
        done, train(model, structure, workspace.store.cases(structure), workspace) if original.file else ""
    )


def _check_unused(kind: syntax.ObjectKind, name: Name, catalogue: Catalogue) -> None:
    if catalogue.holds(kind, name.text):
        raise name.error(f"dmx.taken.{kind}", name=name.text, bracketed=bracketed(name.text))


def _structure(name: Name, definitions: Sequence[ColumnDefinition]) -> Structure:
    _check_distinct(definition.name for definition in definitions)
    structure = Structure(name.text, tuple(map(_structure_column, definitions)), now())
    if not structure.keys:
        raise name.error("dmx.no-key")
    return structure


def _structure_column(definition: ColumnDefinition) -> StructureColumn:
    name = definition.name.text
    if not (word := _one_of(_CONTENTS, definition)):
        raise definition.error("dmx.no-content-type", name=name)
    content = word.text if word.text in get_args(Content) else "DISCRETE"
    words: tuple[Any, ...] = (
        definition.words[0].text,
        content,
        _says("NOT NULL", definition),
        word.method or "AUTOMATIC",
    )
    column = StructureColumn(name, *words)
    if word.buckets:
        column = replace(column, buckets=word.buckets.whole_number("DISCRETIZED"))
    if content != "KEY":
        with word.blamed():
            declared(column)
    return column


def _model_columns(
    name: Name, definitions: Sequence[ColumnDefinition], structure: Structure
) -> tuple[ModelColumn, ...]:
    _check_distinct(definition.alias or definition.name for definition in definitions)
    columns, keys = [], {key.name for key in structure.keys}
    for definition in definitions:
        source = structure.find_column(definition.name)
        usage: Any = _one_of(_USAGES, definition)
        if usage and source.name in keys:
            raise definition.error("dmx.key-predicted", name=source.name)
        if _says("NOT NULL", definition) and not source.not_null:
            raise definition.error("dmx.structure-word")
        alias, flag = definition.alias, _says("MODEL_EXISTENCE_ONLY", definition)
        columns.append(
            ModelColumn(alias.text if alias else source.name, source.name, usage.text if usage else "INPUT", flag)
        )
    if lacking := sorted(keys - {column.source for column in columns}):
        raise name.error("dmx.keys-unlisted", keys=", ".join(map(bracketed, lacking)))
    usages = [column.usage for column in columns if column.source not in keys]
    if not _USAGES.intersection(usages):
        raise name.error("dmx.no-target")
    if len(usages) == 1 or set(usages) == {"PREDICT_ONLY"}:
        raise name.error("dmx.no-input")
    return tuple(columns)


def _model(name: Name, structure: Structure, columns: tuple[ModelColumn, ...], using: syntax.Using) -> Model:
    if using.filter:
        check_filter(using.filter, structure)
    parameters = _parameters(using)
    return Model(
        name.text, structure.name, columns, using.algorithm, parameters, now(), using.filter_text, using.drillthrough
    )


def _parameters(using: syntax.Using) -> dict[str, int | float]:
    if using.algorithm == "Noron":
        if using.parameters:
            raise using.parameters[0][0].error("dmx.no-parameters")
        return {}
    lacks = {"HIDDEN_NODE_RATIO"} if using.algorithm == "Microsoft_Logistic_Regression" else set()
    _check_distinct(name for name, _ in using.parameters)
    for name, constant in using.parameters:
        if name.text.upper() in lacks:
            raise name.error("dmx.no-hidden-layer", algorithm=using.algorithm, name=name.text.upper())
        with name.blamed():
            Parameters.of({name.text: constant.value})
    every = Parameters.of({name.text: constant.value for name, constant in using.parameters}).to_dict()
    return {name: int(value) if value == int(value) else value for name, value in every.items() if name not in lacks}


def _says(text: str, definition: ColumnDefinition) -> bool:
    return any(word.text == text for word in definition.words)


def _one_of(rivals: set[str], definition: ColumnDefinition) -> Word | None:
    words = [word for word in definition.words if word.text in rivals]
    if len(words) > 1:
        raise words[1].error("dmx.conflicting-words", name=definition.name.text, one=words[0].text, other=words[1].text)
    return words[0] if words else None


def _check_distinct(names: Iterable[Name]) -> None:
    """Names that a table's reader would take for one another count as the same."""
    seen: set[str] = set()
    for name in names:
        if (key := name_key(name.text)) in seen:
            raise name.error("dmx.defined-twice", name=name.text)
        if len(seen) == MOST_COLUMNS:
            raise name.error("dmx.too-many-columns", most=MOST_COLUMNS)
        seen.add(key)
