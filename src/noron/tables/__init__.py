"""Files and frames to typed columns, and back.

A source becomes a grid of cells (``delimited``, ``workbooks``, ``frames``), the table is found in the grid
(``layout``), and each column is typed when it is first asked for (``kinds``). All along, the rows are in pieces
(``rows``) that may be on disk (``shelf``), so a long table takes the same path as a short one.
"""

from noron.tables.column import Column, ColumnStyle, Kind
from noron.tables.dates import DateOrder
from noron.tables.reading import ReadOptions, Source, open_table, read_table, table_of
from noron.tables.rows import Rows
from noron.tables.spelling import fold
from noron.tables.table import Table
from noron.tables.writing import check_destination, keeps_types, write_json_rows, write_table

__all__ = [
    "Column",
    "ColumnStyle",
    "DateOrder",
    "Kind",
    "ReadOptions",
    "Rows",
    "Source",
    "Table",
    "check_destination",
    "fold",
    "keeps_types",
    "open_table",
    "read_table",
    "table_of",
    "write_json_rows",
    "write_table",
]
