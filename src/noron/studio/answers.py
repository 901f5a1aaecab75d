"""What routes share: the studio they serve, and their answers as JSON or a page of a table."""

from typing import Annotated, Any

import msgspec
import polars as pl
from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, Field

from noron.messages import Message
from noron.studio.state import Studio

_LARGEST_EXACT = 2**53  # In JavaScript.
# A, Ă, Â, D, Đ and so on are letters of their own. Their marks sort after z, and case and tones only part equals.
_ALPHABETICAL = (
    pl.col("cell")
    .str.to_lowercase()
    .str.normalize("NFD")
    .str.replace_all(r"[\p{Mn}--[\u0302\u0306\u031b]]", "")
    .str.replace_many({"\u0306": "\u0301", "đ": "d\u0301"})
)


async def _studio(request: Request) -> Any:
    return request.app.state.studio


async def _content(request: Request) -> bytes:
    return await request.body()


class _Paging(BaseModel):
    offset: int = Field(0, ge=0, le=_LARGEST_EXACT)
    limit: int = Field(25, ge=1, le=200)
    sort: str | None = None
    descending: bool = False


TheStudio = Annotated[Studio, Depends(_studio)]
Content = Annotated[bytes, Depends(_content)]
Paging = Annotated[_Paging, Query()]


class Json(Response):
    """Takes messages, dataclasses, arrays and Plotly figures too. A number that is not finite becomes null."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return msgspec.json.encode(content, enc_hook=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, Message):
        return value.worded()
    return value.to_plotly_json() if hasattr(value, "to_plotly_json") else value.tolist()


def order_of(frame: pl.DataFrame, paging: Paging) -> pl.Series:
    """Return the places of all the rows, in the order that is asked for."""
    if paging.sort in frame.columns and not frame[paging.sort].dtype.is_nested():
        cells = frame[paging.sort].to_frame("cell")
        keys = [_ALPHABETICAL, pl.col("cell")] if cells.dtypes == [pl.String] else [pl.col("cell")]
        order = pl.arg_sort_by(keys, descending=paging.descending, nulls_last=True, maintain_order=True)
        return cells.select(order).to_series()
    return pl.int_range(frame.height, eager=True)


def page_of(frame: pl.DataFrame, paging: Paging, order: pl.Series | None = None) -> dict[str, Any]:
    """Return the rows that the page's data table asks for. The caller may have found their ``order`` already."""
    order = order_of(frame, paging) if order is None else order
    rows = frame[order.slice(paging.offset, paging.limit)].rows()
    return {
        "columns": [{"name": name, "numeric": dtype.is_numeric()} for name, dtype in frame.schema.items()],
        "rows": [
            [str(cell) if type(cell) is int and abs(cell) > _LARGEST_EXACT else cell for cell in row] for row in rows
        ],
        "total": frame.height,
    }
