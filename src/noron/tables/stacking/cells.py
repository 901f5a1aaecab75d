"""One column from the cells of several pieces, which may store them as different types."""

from collections.abc import Sequence

import polars as pl

from noron.tables.inference.numbers import EXACT_WHOLE
from noron.tables.io.frames import simplified


def as_text(cells: pl.Series) -> pl.Series:
    """Write cells as a text file would have them."""
    cells = simplified(cells)
    if cells.dtype == pl.Datetime:
        zone = "%:z" if getattr(cells.dtype, "time_zone", None) else ""
        return cells.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}")
    text = cells.cast(pl.String)
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text


def concatenated(parts: Sequence[pl.Series]) -> pl.Series:
    """Join parts under the type that holds them all exactly, which at worst is text. Blank parts have no say."""
    filled = [part for part in parts if part.count()] or parts[:1]
    dtype = _common_type(filled)
    if dtype == pl.String:
        return pl.concat([as_text(part) for part in parts], rechunk=True)
    blank = pl.Series(parts[0].name, dtype=dtype).clear
    return pl.concat([part.cast(dtype) if part.count() else blank(len(part)) for part in parts], rechunk=True)


def _common_type(parts: Sequence[pl.Series]) -> pl.DataType:
    types = [part.dtype for part in parts]
    if all(dtype == types[0] for dtype in types):
        return types[0]
    if all(dtype.is_integer() for dtype in types):
        fits = all(part.cast(pl.Int64, strict=False).count() == part.count() for part in parts)
        return pl.Int64() if fits else pl.String()
    if all(dtype.is_integer() or dtype == pl.Float64 for dtype in types):
        wholes = (part.cast(pl.Float64).abs() for part in parts if part.dtype.is_integer())
        return pl.Float64() if all((sizes < EXACT_WHOLE).all() for sizes in wholes) else pl.String()
    if all(dtype in (pl.Date(), pl.Datetime("ms"), pl.Datetime("us")) for dtype in types):
        return pl.Datetime("us")
    return pl.String()
