"""What a store knows of its structures and models. It is saved as JSON, so a field's name and meaning never change."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Any, Literal, Protocol, TypeVar

import msgspec

from noron.dmx.syntax import Algorithm, MiningObject, Name, ObjectKind, key_of
from noron.messages import Message, sentences, suggest

DataType = Literal["LONG", "DOUBLE", "TEXT", "BOOLEAN", "DATE"]
Content = Literal["KEY", "DISCRETE", "CONTINUOUS", "DISCRETIZED"]
Method = Literal["AUTOMATIC", "EQUAL_AREAS", "CLUSTERS"]
Usage = Literal["INPUT", "PREDICT", "PREDICT_ONLY"]
FILE_NAME = r"\A[0-9a-f]{32}\.(?:noron|parquet)\Z"
FileName = Annotated[str, msgspec.Meta(pattern=FILE_NAME)]


class StructureColumn(msgspec.Struct, frozen=True):
    """ORDERED and CYCLICAL are kept as DISCRETE. ``method`` and ``buckets`` matter only if it is DISCRETIZED."""

    name: str
    type: DataType
    content: Content
    not_null: bool = False
    method: Method = "AUTOMATIC"
    buckets: int = 5


class Binding(msgspec.Struct, frozen=True):
    """The INSERT that last filled a structure: the columns (None for SKIP), and the source as the script wrote it.

    A source that may hold a password is not kept.
    """

    columns: tuple[str | None, ...]
    source: str | None


class Structure(msgspec.Struct, frozen=True, dict=True):
    """It is ``implicit`` if CREATE MINING MODEL made it. ``cases_file`` is None while it holds no cases."""

    name: str
    columns: tuple[StructureColumn, ...]
    created: datetime
    implicit: bool = False
    holdout_percent: Annotated[float, msgspec.Meta(ge=0, lt=100)] | None = None
    holdout_cases: Annotated[int, msgspec.Meta(ge=0)] | None = None
    holdout_seed: int = 0
    binding: Binding | None = None
    cases_file: FileName | None = None

    @property
    def keys(self) -> list[StructureColumn]:
        return [column for column in self.columns if column.content == "KEY"]

    @cached_property
    def by_name(self) -> dict[str, StructureColumn]:
        """The columns, as a ``ModelColumn.source`` or a binding names them."""
        return {column.name: column for column in self.columns}

    @cached_property
    def find_column(self) -> Callable[[Name], StructureColumn]:
        return finder(self.columns, "dmx.no-column", title=title(self))


class ModelColumn(msgspec.Struct, frozen=True):
    """``name`` is the column's name in the model and in its ``TableModel``, and ``source`` that in the structure."""

    name: str
    source: str
    usage: Usage = "INPUT"
    existence_only: bool = False


class Model(msgspec.Struct, frozen=True):
    """``columns`` include the keys, ``parameters`` include the defaults, and ``file`` is None until it is trained."""

    name: str
    structure: str
    columns: tuple[ModelColumn, ...]
    algorithm: Algorithm
    parameters: dict[str, int | float]
    created: datetime
    filter: str | None = None
    drillthrough: bool = False
    processed: datetime | None = None
    file: FileName | None = None

    @property
    def predictable(self) -> list[ModelColumn]:
        return [column for column in self.columns if column.usage != "INPUT"]


class Catalogue(msgspec.Struct):
    """Structures and models in the order of their making. A structure and a model may share a name."""

    structures: list[Structure] = []
    models: list[Model] = []

    def structure(self, name: Name) -> Structure:
        return find(name, self.structures, "dmx.no-structure")

    def model(self, name: Name) -> Model:
        return find(name, self.models, "dmx.no-model")

    def structure_of(self, model: Model) -> Structure:
        return next(structure for structure in self.structures if structure.name == model.structure)

    def models_of(self, structure: Structure) -> list[Model]:
        return [model for model in self.models if model.structure == structure.name]

    def is_abandoned(self, structure: Structure) -> bool:
        """Say whether a structure was made for a model that is gone, so that the model may be made again."""
        return structure.implicit and not self.models_of(structure)

    def holds(self, kind: ObjectKind, name: str) -> bool:
        return (named(name, self.models) if kind == "model" else named(name, self.structures)) is not None

    def subject(self, subject: MiningObject) -> Structure | Model:
        name = subject.name
        if subject.kind:
            return self.model(name) if subject.kind == "model" else self.structure(name)
        if self.holds("model", name.text) and self.holds("structure", name.text):
            raise name.error("dmx.ambiguous-name", name=name.text)
        either: list[Structure | Model] = [*self.structures, *self.models]
        return find(name, either, "dmx.no-object")

    def put(self, entry: Structure | Model) -> None:
        """Add an entry, or replace the one of its kind and name."""
        entries: list[Any] = self.models if isinstance(entry, Model) else self.structures
        if earlier := named(entry.name, entries):
            entries[entries.index(earlier)] = entry
        else:
            entries.append(entry)

    def files(self) -> set[str]:
        names = [structure.cases_file for structure in self.structures] + [model.file for model in self.models]
        return set(filter(None, names))


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def title(entry: Structure | Model) -> Message:
    """Return what to call an entry in a sentence."""
    return Message("dmx.model" if isinstance(entry, Model) else "dmx.structure", name=entry.name)


def bracketed(name: str) -> str:
    """Write a name as a statement would."""
    return f"[{name.replace(']', ']]')}]"


class _HasName(Protocol):
    @property
    def name(self) -> str: ...


_Named = TypeVar("_Named", bound=_HasName)


def named(name: str, among: Iterable[_Named]) -> _Named | None:
    key = key_of(name)
    return next((one for one in among if key_of(one.name) == key), None)


def finder(among: Iterable[_Named], lack: str, **values: object) -> Callable[[Name], _Named]:
    """Return what looks a name up, or fails with the message whose code is ``lack``, and offers the nearest name."""
    known: dict[str, _Named] = {}
    for one in among:
        known.setdefault(key_of(one.name), one)

    def look_up(name: Name) -> _Named:
        if name.key not in known:
            nearest = suggest(name.text, [one.name for one in known.values()])
            raise name.error(sentences(Message(lack, name=name.text, **values), nearest))
        return known[name.key]

    return look_up


def find(name: Name, among: Iterable[_Named], lack: str, **values: object) -> _Named:
    return finder(among, lack, **values)(name)
