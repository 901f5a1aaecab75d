"""The names of the table to score and of the columns that the query adds."""

import logging
import re

from noron.errors import NoronError
from noron.export.sql.dialects import Dialect
from noron.tables.spelling import QUOTED_NAME, unquoted

_PART = f"{QUOTED_NAME}|[^.]+"


def quoted_table(dialect: Dialect, table: str) -> str:
    """Quote a table's name, and any schema before it. A name is only ever quoted, never taken as SQL."""
    if not isinstance(table, str) or not table.strip() or "\0" in table:
        raise NoronError(f"Give the name of the table or view to score, not {table!r}.")
    parts = re.fullmatch(rf"(?:({_PART})\.)??(?:({_PART})\.)??({_PART})", table)
    return ".".join(dialect.name(unquoted(part)) for part in (parts.groups() if parts else [table]) if part)


def fitted_names(dialect: Dialect, names: list[str]) -> list[str]:
    """Quote the names of columns. One that is too long loses its middle, and gets its number to keep it distinct."""
    fitted = []
    for number, name in enumerate(names, 1):
        short = spelled = "".join(c if ord(c) <= dialect.last_character else f"U+{ord(c):X}" for c in name)
        kept = len(spelled) // 2
        while len(short.encode(dialect.name_encoding)) > dialect.longest_name:
            kept -= 1
            short = f"{spelled[:kept]}~{number}~{spelled[-kept:]}"
        if short != name:
            logging.getLogger("noron").warning(f"In {dialect.title} the column {name!r} must be called {short!r}.")
        fitted.append(dialect.name(short))
    return fitted
