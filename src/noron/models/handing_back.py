"""Predictions in the form that the caller works in: a Polars frame, a pandas frame, or a dict."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import polars as pl

from noron.errors import NoronError
from noron.models.explain.values import RowsOrDict, is_one_row
from noron.tables import SOURCE_COLUMN, Rows, Table, sources_in
from noron.tables.io.frames import PandasFrame, as_pandas

Output = Literal["polars", "pandas"]


def check_output_form(output: Output | None) -> None:
    if output not in (None, *get_args(Output)):
        raise NoronError("saving.bad-output", output=output)


def handed_back(rows: Rows, source: RowsOrDict, table: Table, output: Output | None) -> Any:
    """Return the ``rows`` that were predicted for a ``table``, which was read from the ``source``."""
    cells = rows.cells()
    if output is None and is_one_row(source) and cells.height == 1:
        return cells.row(0, named=True)
    if output != "pandas":
        return cells
    frame = as_pandas(cells)
    given: list[Any] = [] if isinstance(source, Mapping) else sources_in(source)
    if not given or not all(isinstance(each, PandasFrame) for each in given):
        return frame
    index = given[0].index.append([each.index for each in given[1:]]) if given[1:] else given[0].index
    own = table.names[: given[0].shape[1]]  # Any later ones were derived, and do not come back.
    if len(index) != table.height or (places := _places(cells, rows.numbers.whole(), table, own)) is None:
        return frame
    frame.index = index if places == [*range(len(index))] else index.take(places)
    if not given[1:]:  # Its own columns come back as they were, with types that Polars does not have.
        for place in range(given[0].shape[1]):
            frame.isetitem(place, given[0].iloc[:, place].take(places))
    return frame


def _places(cells: pl.DataFrame, numbers: pl.Series, table: Table, own: list[str]) -> list[int] | None:
    """Return where in the table each row stood. A list has only some of them, and a forecast has rows of its own."""
    keys = [pl.DataFrame({"number": each}).cast(pl.Int64) for each in (numbers, table.row_numbers)]
    if SOURCE_COLUMN in cells.columns and SOURCE_COLUMN in table.names:
        keys = [each.with_columns(of[SOURCE_COLUMN]) for each, of in zip(keys, (cells, table.cells), strict=True)]
    ours, theirs = keys
    places = ours.join(theirs.with_row_index(), on=ours.columns, how="left", maintain_order="left")["index"]
    if len(places) != cells.height or places.has_nulls() or cells.width <= len(own):
        return None
    pairs = zip(table.cells[own][places], cells, strict=False)
    return places.to_list() if all(given.dtype == pl.Object or given.equals(back) for given, back in pairs) else None
