"""Files and frames to typed columns, and back.

A source becomes a grid of cells (``io``), the table is found in the grid (``layout``), and each column is typed when
it is first asked for (``inference``). All along, the rows are in ``chunks`` that may be on disk. Several
sources are made one in ``stacking``.
"""

from noron.tables.chunks.rows import Rows
from noron.tables.column import Column, ColumnStyle, Kind
from noron.tables.inference.dates import DateOrder
from noron.tables.io.reading import Source, files_in, open_table, read_table, sheets_of, sources_in, table_of
from noron.tables.io.sources import OneSource, ReadOptions
from noron.tables.io.writing import check_destination, keeps_types, write_json_rows, write_table
from noron.tables.spelling import fold
from noron.tables.stacking.families import AllSheets
from noron.tables.stacking.provenance import SOURCE_COLUMN
from noron.tables.table import Table

__all__ = [
    "SOURCE_COLUMN",
    "AllSheets",
    "Column",
    "ColumnStyle",
    "DateOrder",
    "Kind",
    "OneSource",
    "ReadOptions",
    "Rows",
    "Source",
    "Table",
    "check_destination",
    "files_in",
    "fold",
    "keeps_types",
    "open_table",
    "read_table",
    "sheets_of",
    "sources_in",
    "table_of",
    "write_json_rows",
    "write_table",
]
