"""The cells of a dict, or of a frame of one row, as plain Python values. Making a column of each takes far longer."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
import polars as pl

CELL_TYPES: dict[type, pl.DataType] = {float: pl.Float64(), int: pl.Int64(), str: pl.String(), bool: pl.Boolean()}
_PLAIN = {*CELL_TYPES, type(None), date}
_OF_NUMPY = {type(np.dtype(code)): pl.Series(np.zeros(0, code)).dtype for code in "?bhilqBHIfd"}
_OF_POLARS = {*map(type, _OF_NUMPY.values()), pl.String, pl.Categorical, pl.Enum, pl.Null, pl.Date, pl.Datetime}
_MOMENT = pl.Datetime("us")
_OF_PANDAS: dict[str, pl.DataType] = dict.fromkeys(["object", "str", "string"], pl.String())
_OF_PANDAS["category"] = pl.Categorical()
_OF_PANDAS |= {f"datetime64[{unit}]": _MOMENT for unit in ("s", "ms", "us", "ns")}
_LARGEST_WHOLE = 2**63 - 1


@dataclass(slots=True)
class SingleRow:
    """A frame's row has the Polars ``types`` of its columns, and a Polars frame's has that ``frame`` too."""

    names: tuple[Any, ...]
    cells: Sequence[Any]
    types: Sequence[pl.DataType] | None = None
    frame: pl.DataFrame | None = None

    @property
    def is_dict(self) -> bool:
        return self.types is None

    def column(self, place: int) -> pl.Series:
        return pl.Series([self.cells[place]], dtype=self.types[place] if self.types else None)

    def beside(self, schema: Mapping[str, pl.DataType], cells: list[Any]) -> dict[str, Any] | pl.DataFrame:
        """Return the row with further cells: a dict as a dict, and any frame as a Polars one."""
        added = dict(zip(schema, cells, strict=True))
        if self.frame is not None:
            return self.frame.hstack(pl.DataFrame([added], schema))
        whole = dict(zip(self.names, self.cells, strict=True)) | added
        if self.types is None:
            return whole
        types = zip(whole.items(), [*self.types, *schema.values()], strict=True)
        # Polars is quicker to see that a float is one than to be told.
        told = {name: kind for (name, cell), kind in types if type(cell) is not float or type(kind) is not pl.Float64}
        return pl.DataFrame([whole], schema_overrides=told)


def single_row(source: Any) -> SingleRow | None:
    """Return the only row of a source, if each of its cells is a number, a truth, text, a date or a blank."""
    if isinstance(source, dict):
        return _of_dict(source)
    if isinstance(source, pl.DataFrame):
        if source.height != 1 or not _OF_POLARS.issuperset(map(type, types := source.dtypes)):
            return None
        if any(type(each) is pl.Datetime and each.time_zone for each in types):
            return None
        try:
            return SingleRow(tuple(source.columns), source.row(0), types, source)
        except (ValueError, OverflowError):  # A date beyond Python's calendar.
            return None
    pandas = sys.modules.get("pandas")
    return _of_pandas(source) if pandas and isinstance(source, pandas.DataFrame) and len(source) == 1 else None


def _of_dict(row: dict[Any, Any]) -> SingleRow | None:
    cells = [*row.values()]
    if not (kinds := {*map(type, cells)}) <= _PLAIN:
        cells = [cell if type(cell) in _PLAIN else _unwrapped(cell) for cell in cells]
        if not (kinds := {type(cell) for cell in cells if type(cell) is not datetime or cell.tzinfo}) <= _PLAIN:
            return None
    if int in kinds and any(type(cell) is int and abs(cell) > _LARGEST_WHOLE for cell in cells):
        return None
    return SingleRow(tuple(row), cells)


def _unwrapped(cell: Any) -> Any:
    """Return NumPy's numbers and pandas' moments as Python's."""
    if type(cell).__name__ == "Timestamp" and hasattr(cell, "to_pydatetime"):
        return cell.to_pydatetime() if 1 <= cell.year <= 9999 and not cell.nanosecond else cell
    return cell.item() if isinstance(cell, np.generic) and cell.dtype.kind in "biufU" else cell


def _is_local_moment(cell: Any) -> bool:
    return type(cell) is datetime and cell.tzinfo is None


def _of_pandas(frame: Any) -> SingleRow | None:
    dtypes, types = frame.dtypes.tolist(), []
    # Beside text, a row keeps each number's type, and comes several times as quickly as an array does.
    has_text = sys.modules["pandas"].StringDtype in map(type, dtypes)
    cells = (frame.iloc[0] if has_text else frame.to_numpy(object)[0]).tolist()
    for place, dtype in enumerate(dtypes):
        cell, found = cells[place], _OF_NUMPY.get(type(dtype))
        if found is not None and has_text:
            cell = cells[place] = float(cell) if type(cell) is np.float64 else _unwrapped(cell)
        if found is not None and cell == cell and type(cell) in _PLAIN:
            types.append(found)
            continue
        if cell is None or (type(cell) is float and cell != cell) or type(cell).__name__ == "NAType":
            cell = cells[place] = None
        if found is None and (cell is None or type(cell) is str):
            found = _OF_PANDAS.get(dtype.name)
        elif isinstance(dtype, np.dtypes.DateTime64DType):
            cell = cells[place] = _unwrapped(cell)
            found = _MOMENT
        if found is None or not (type(cell) in _PLAIN or _is_local_moment(cell)):
            return None
        types.append(found)
    return SingleRow(tuple(frame.columns.tolist()), cells, types)
