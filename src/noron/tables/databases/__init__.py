"""Tables in databases. Importing this package loads SQLAlchemy, so that is put off until a database is named."""

from noron.tables.databases.fetching import fetch, table_names
from noron.tables.databases.storing import check_target, store

__all__ = ["check_target", "fetch", "store", "table_names"]
