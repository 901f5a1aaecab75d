"""A workbook to check by eye: each doubtful cell is yellow, and holds its picture beside the guess.

Pictures float over the cells, and there is no sheet of remarks, so a program that reads the file finds only the table.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from io import BytesIO
from typing import Any, BinaryIO

import xlsxwriter
from PIL import Image, ImageOps
from xlsxwriter.utility import xl_rowcol_to_cell

from noron.digits.forms.sheets import DOUBT, Entry, Sheet
from noron.tables.io.excel.xlsx import write_cell

_UNSURE, _UNSURE_WORDS, _CHECKED = "#FFE066", "#FFF6D0", "#D9F0D3"

# In pixels.
_ROW, _PICTURE_HEIGHT, _WIDEST_PICTURE = 36, 32, 260
_HEADING_TEXT = 22
_LETTER, _GAP, _NARROWEST, _WIDEST_TEXT = 8, 10, 56, 320


def write_workbook(sheets: Sequence[Sheet], file: BinaryIO) -> None:
    with xlsxwriter.Workbook(packed := BytesIO(), {"in_memory": True}) as book:
        style = cache(lambda **look: book.add_format({"valign": "vcenter", "indent": 1, **look}))
        for sheet in sheets:
            _write_sheet(sheet, book.add_worksheet(), style)
    file.write(packed.getbuffer())


def _write_sheet(sheet: Sheet, page: Any, style: Callable[..., Any]) -> None:
    page.freeze_panes(1, 0)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    page.set_row_pixels(0, _ROW + _HEADING_TEXT)
    for row in range(len(sheet.rows)):
        page.set_row_pixels(row + 1, _ROW)
    checked = style(bg_color=_CHECKED)
    for at, (heading, column) in enumerate(zip(sheet.headings, sheet.columns, strict=True)):
        title = (
            picture_of(heading)
            if not heading.sure or any(cell.text != heading.value for cell in heading.cells)
            else None
        )
        pictures = [picture_of(entry) if entry.is_unread or not entry.sure else None for entry in column]
        needs = [*map(_width, column, pictures), _width(heading, None), _width(Entry(), title)]
        page.set_column_pixels(at, at, max(_NARROWEST, *needs))
        # A guess stands clear of its picture, and the rest of the column in line with it.
        side = "right" if any(pictures) or not any(isinstance(entry.value, str) for entry in column) else "left"
        fill = {} if heading.sure else {"bg_color": _UNSURE_WORDS}
        page.write_string(0, at, heading.value, style(bold=True, bottom=1, valign="bottom", align=side, **fill))
        _place(page, 0, at, title)
        is_codes = any(entry.sure and isinstance(entry.value, str) and entry.value.startswith("0") for entry in column)
        for row, (entry, picture) in enumerate(zip(column, pictures, strict=True), 1):
            look = {"align": side} | ({"num_format": "@"} if is_codes else {})  # So that a typed 007 keeps its zeros.
            if not entry.sure:
                look["bg_color"] = _UNSURE_WORDS if _is_a_name(entry) else _UNSURE
                is_retyped = f'=RIGHT({xl_rowcol_to_cell(row, at)},1)<>"{DOUBT}"'
                page.conditional_format(
                    row, at, row, at, {"type": "formula", "criteria": is_retyped, "format": checked}
                )
            _write(page, (row, at), entry.value, style, look)
            _place(page, row, at, picture)


def _write(page: Any, at: tuple[int, int], value: Any, style: Callable[..., Any], look: dict[str, str]) -> None:
    if isinstance(value, str):
        page.write_string(*at, value, style(**look))
    elif value is not None:
        shown_as = None
        if isinstance(value, Decimal | int):  # With the decimals that were written, and never as 1.2E+11.
            shown_as = f"0.{'0' * len(str(value).partition('.')[2])}".rstrip(".")
        write_cell(page, at, value, shown_as, lambda shown: style(**look | {"num_format": shown or "General"}))


def _is_a_name(entry: Entry) -> bool:
    return any(cell.is_words and any(map(str.isalpha, cell.text or "")) for cell in entry.cells)


def _width(entry: Entry, picture: Image.Image | None) -> int:
    text = 0 if entry.value is None else min(_LETTER * len(str(entry.value)) + _GAP, _WIDEST_TEXT)
    return text + _GAP + (round(picture.width * _scale(picture)) + _GAP if picture else 0)


def picture_of(entry: Entry) -> Image.Image | None:
    """Of a heading in several rows, the lowest cell."""
    opened = entry.cells[-1].picture if entry.cells else None
    return ImageOps.autocontrast(Image.fromarray(opened()), cutoff=(0, 20)) if opened else None


def _scale(picture: Image.Image) -> float:
    return min(_PICTURE_HEIGHT / picture.height, _WIDEST_PICTURE / picture.width)


def _place(page: Any, row: int, column: int, picture: Image.Image | None) -> None:
    """A picture that lies within its cell moves with it when rows are sorted."""
    if picture:
        picture.save(data := BytesIO(), "PNG")
        size = dict.fromkeys(("x_scale", "y_scale"), _scale(picture))
        options = {"image_data": data, "x_offset": 2, "y_offset": 2, "object_position": 1, **size}
        page.insert_image(row, column, "cell.png", options)
