"""Data frames, whose columns already have names and types."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
import polars as pl

from noron.errors import NoronError


@runtime_checkable
class PandasFrame(Protocol):
    """As much of a pandas frame as is needed to know one without importing pandas."""

    @property
    def iloc(self) -> Any: ...
    @property
    def columns(self) -> Any: ...
    def items(self) -> Any: ...


def is_simple(dtype: pl.DataType) -> bool:
    """Say whether a type's cells are single values that can be written as text."""
    return not dtype.is_nested() and dtype not in (pl.Binary, pl.Object)


def simplified(cells: pl.Series) -> pl.Series:
    """Reduce every native type to numbers, moments or text."""
    if cells.dtype == pl.Duration:
        return cells.dt.total_seconds(fractional=True)
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    if cells.dtype.is_numeric() or cells.dtype in (pl.Date, pl.Datetime):
        return cells
    if not is_simple(cells.dtype):
        return pl.Series(cells.name, [None if cell is None else str(cell) for cell in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def pandas_columns(frame: PandasFrame) -> list[pl.Series]:
    """Convert each column, without pyarrow. The index is not a column."""
    return [_from_pandas(column).alias(_heading(name)) for name, column in frame.items()]


def pandas_categories(frame: PandasFrame) -> list[bool]:
    """Mark the categorical columns. Polars has categories of text only, so those of numbers arrive as numbers."""
    return [column.dtype.name == "category" and column.count() > 0 for _, column in frame.items()]


def pandas_orders(frame: PandasFrame) -> dict[str, list[Any]]:
    """Return the categories of each ordered categorical column, the lowest first."""
    types = {_heading(name): column.dtype for name, column in frame.items()}
    return {name: dtype.categories.tolist() for name, dtype in types.items() if getattr(dtype, "ordered", False)}


def _heading(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _from_pandas(column: Any) -> pl.Series:
    if zone := getattr(column.dtype, "tz", None):
        moments = _from_pandas(column.dt.tz_convert(None)).dt.replace_time_zone("UTC")
        return moments.dt.convert_time_zone(getattr(zone, "key", "UTC"))
    if column.dtype.kind in "biufmM" and (array := column.to_numpy()).dtype == column.dtype:
        return pl.Series(
            array.astype(f"{array.dtype.kind}8[us]") if array.dtype.kind in "mM" else array, nan_to_null=True
        )
    if column.dtype.name == "category" and {*map(type, labels := column.cat.categories.tolist())} == {str}:
        codes = pl.Series(column.cat.codes.to_numpy()).cast(pl.Int64)  # A blank's is -1, which is the last.
        return pl.Series([*labels, None], dtype=pl.Categorical).gather(codes)
    if column.dtype.name in ("str", "string"):
        words = np.asarray(column).tolist()  # Asking pandas for the blanks takes longer than converting does.
        return pl.Series([word if isinstance(word, str) else None for word in words], dtype=pl.String)
    cells = column.astype(object).where(is_filled := column.notna(), None).tolist()
    types = set(map(type, cells)) - {type(None)}
    is_category = column.dtype.name == "category"
    is_native = len(types) == 1 and (not is_category or types <= {bool, int, float})
    if is_native and (series := pl.Series(cells, strict=False)).count() == is_filled.sum():
        return series
    text = pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return text.cast(pl.Categorical) if is_category else text


def as_pandas(cells: pl.DataFrame) -> Any:
    """Convert a frame without pyarrow. Whole numbers and truths that have blanks get pandas' nullable types."""
    try:
        import pandas as pd
    except ImportError:
        raise NoronError("saving.no-pandas") from None

    def converted(column: pl.Series) -> Any:
        dtype = column.dtype
        if isinstance(dtype, pl.Enum):
            return pd.Categorical(column.to_list(), dtype.categories.to_list(), ordered=True)
        if dtype in (pl.String, pl.Categorical):
            return pd.Series(column.to_numpy(), dtype=pd.Series([""]).dtype if dtype == pl.String else "category")
        if zone := getattr(dtype, "time_zone", None):
            return (
                converted(column.dt.convert_time_zone("UTC").dt.replace_time_zone(None))
                .dt.tz_localize("UTC")
                .dt.tz_convert(zone)
            )
        if dtype == pl.Boolean and column.has_nulls():
            return pd.array(column.to_list(), dtype="boolean")
        is_whole = dtype.is_integer() and "128" not in str(dtype)
        if is_whole and column.has_nulls():
            return pd.arrays.IntegerArray(
                column.fill_null(0).to_numpy(writable=True), column.is_null().to_numpy(writable=True)
            )
        if is_whole or dtype.is_float() or dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Duration):
            return pd.Series(column.to_numpy(writable=True))
        return pd.Series(column.to_list(), dtype=object)

    return pd.DataFrame({column.name: converted(column) for column in cells})
