"""Files and frames to typed columns, and back.

A source becomes a grid of cells (``delimited``, ``workbooks``, ``frames``), the table is found in the grid
(``layout``), and each column is typed when it is first asked for (``kinds``).
"""

from noron.tables.column import Column, ColumnStyle, Kind
from noron.tables.dates import DateOrder
from noron.tables.reading import ReadOptions, Source, read_table, table_of
from noron.tables.spelling import fold
from noron.tables.table import Table
from noron.tables.writing import check_destination, keeps_types, write_json_rows, write_table

__all__ = [
    "Column",
    "ColumnStyle",
    "DateOrder",
    "Kind",
    "ReadOptions",
    "Source",
    "Table",
    "check_destination",
    "fold",
    "keeps_types",
    "read_table",
    "table_of",
    "write_json_rows",
    "write_table",
]
