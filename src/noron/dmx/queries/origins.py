"""What FROM gives a query: some rows, and the columns that it may name."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from noron.dmx.queries.attributes import MiningAttribute
from noron.dmx.queries.forecasts import Forecast
from noron.dmx.syntax import Name, Reference, key_of
from noron.tables.spelling import name_key


@dataclass(frozen=True)
class Field:
    """A column, whose values for some rows are ``read`` only if it is used. ``owner`` may stand before its name.

    A model's column has an ``attribute``, and if it is being predicted, a ``forecast`` for all the rows.
    """

    owner: str
    name: str
    read: Callable[[pl.Series], pl.Series]
    attribute: MiningAttribute | None = None
    forecast: Callable[[], Forecast] | None = None

    def belongs_to(self, owner: Name | None) -> bool:
        return owner is None or owner.key == key_of(self.owner)


@dataclass(frozen=True)
class Origin:
    """``lack`` is the code of the message for an unknown name. Only a structure's cases have ``is_test``."""

    height: int
    fields: list[Field]
    lack: str
    title: str = ""
    is_test: pl.Series | None = None

    @classmethod
    def of(cls, frame: pl.DataFrame, owner: str, title: str = "", *, is_test: pl.Series | None = None) -> "Origin":
        """A nested table has no ``title``."""
        fields = [Field(owner, column.name, column.gather) for column in frame]
        return cls(frame.height, fields, "dmxquery.no-column" if title else "dmxquery.no-nested-column", title, is_test)

    def matches(self, reference: Reference) -> list[Field]:
        *owners, name = reference.parts
        return [field for field in self._by_name[name_key(name.text)] if all(map(field.belongs_to, owners))]

    @cached_property
    def _by_name(self) -> defaultdict[str, list[Field]]:
        fields = defaultdict(list)
        for field in self.fields:
            fields[name_key(field.name)].append(field)
        return fields
