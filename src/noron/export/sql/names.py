"""The names of the table to score and of the columns that the query adds."""

import logging
import re

from noron.errors import NoronError
from noron.export.sql.dialects import Dialect
from noron.tables.spelling import QUOTED_NAME, unquoted
from noron.urls import check_not_a_url

_PART = f"{QUOTED_NAME}|[^.]+"


def quoted_table(dialect: Dialect, table: str) -> str:
    """Quote a table's name, and any schema before it. A name is only ever quoted, never taken as SQL."""
    if not isinstance(table, str) or not table.strip() or re.search("[\0\ud800-\udfff]", table):
        raise NoronError("export.bad-table-name", table=table)
    check_not_a_url(table, "--table (in Python, table=)")
    parts = re.fullmatch(rf"(?:({_PART})\.)??(?:({_PART})\.)??({_PART})", table)
    return ".".join(dialect.name(unquoted(part)) for part in (parts.groups() if parts else [table]) if part)


def fitted_names(dialect: Dialect, names: list[str]) -> list[str]:
    """Quote the names of columns, as a table that is made from the query may have them."""
    fitted, notices = dialect.name_limit.columns(names, dialect.title)
    for notice in notices:
        logging.getLogger("noron").warning(notice)
    return [*map(dialect.name, fitted)]
