"""Finding the table that a user means. A name is only ever looked up or quoted, never run."""

import re
from typing import NamedTuple

import sqlalchemy as sa

from noron.errors import DatabaseError
from noron.messages import Message, listed, suggest
from noron.tables.spelling import QUOTED_NAME, name_key, unquoted
from noron.urls import Address


class QualifiedName(NamedTuple):
    schema: str | None
    name: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


def names_in(catalogue: sa.Inspector, schema: str | None = None) -> list[str]:
    """List a schema's tables and views."""
    names = [*catalogue.get_table_names(schema), *catalogue.get_view_names(schema)]
    if catalogue.dialect.name == "postgresql":
        names += [*catalogue.get_materialized_view_names(schema), *catalogue.get_foreign_table_names(schema)]  # type: ignore[attr-defined]
    return sorted(names)


def all_names(catalogue: sa.Inspector) -> list[str]:
    """List what a user may choose from, which in PostgreSQL includes the other schemas."""
    known = names_in(catalogue)
    if catalogue.dialect.name == "postgresql":
        others = sorted(set(catalogue.get_schema_names()) - {catalogue.default_schema_name, "information_schema"})
        known += [str(QualifiedName(schema, name)) for schema in others for name in names_in(catalogue, schema)]
    return known


def place_of(catalogue: sa.Inspector, text: str) -> QualifiedName:
    """Take text as a table's whole name if there is such a table, or else as SQL would: ``schema."table"``."""
    if text in names_in(catalogue):
        return QualifiedName(None, text)
    parts = re.fullmatch(rf"({QUOTED_NAME}|[^.]+)\.(.+)", text)
    if parts and not re.fullmatch(QUOTED_NAME, text):
        schemas = _matches(unquoted(parts[1]), catalogue.get_schema_names())
        if len(schemas) == 1:
            return QualifiedName(schemas[0], unquoted(parts[2]))
    return QualifiedName(None, unquoted(text))


def find_table(catalogue: sa.Inspector, address: Address, text: str | None) -> QualifiedName:
    """Return the table or view of this name, whatever its letter case, or say which there are."""
    if text is not None:
        schema, name = place_of(catalogue, text)
        if len(found := _matches(name, names_in(catalogue, schema))) == 1:
            return QualifiedName(schema, found[0])
    known = all_names(catalogue)
    choices = Message("databases.its-tables" if known else "databases.no-tables", names=listed(known))
    if text is None:
        raise DatabaseError("databases.which-table", database=address.title, advice=choices)
    raise DatabaseError("databases.no-table", name=text, database=address.title, advice=suggest(text, known) or choices)


def _matches(name: str, known: list[str]) -> list[str]:
    return [name] if name in known else [other for other in known if name_key(other) == name_key(name)]
