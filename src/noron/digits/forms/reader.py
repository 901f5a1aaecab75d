"""The public reader of photographed tables."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, overload

from noron.digits.forms.grid import find_tables
from noron.digits.forms.reading import read_tables
from noron.digits.forms.results import Cell, Form
from noron.digits.forms.words import read_words, uses_ocr
from noron.digits.preprocess.images import Grey, ImageSource, pages_of
from noron.errors import NoronError
from noron.messages import Message


@overload
def read_form(image: ImageSource, *, ocr: bool | None = None) -> Form: ...
@overload
def read_form(image: list[Any] | tuple[Any, ...], *, ocr: bool | None = None) -> list[Form]: ...
def read_form(image: ImageSource | Sequence[ImageSource], *, ocr: bool | None = None) -> Form | list[Form]:
    """Read each cell of the ruled tables in a photo or scan.

    Parameters
    ----------
    image : image, or a list of them
        A path, a file's bytes, a Pillow image or an array. The pages of a PDF or TIFF file make one form.
    ocr : bool, optional
        Whether RapidOCR reads the cells that are words. By default it does if it is installed.

    Returns
    -------
    Form
        With its ``cells``, ``rows`` and ``notes``. For a list of images, a list of forms. ``write_forms`` saves either.

    Raises
    ------
    FileError
        If a file is no image, is damaged or is too large.
    NoronError
        If no page has a grid that is sharp and large enough to read.

    Examples
    --------
    >>> page = np.full((260, 400), 255, np.uint8)
    >>> page[40:222, 50:352:100] = page[40:222:60, 50:352] = 0
    >>> noron.read_form(page).rows
    [['', '', ''], ['', '', ''], ['', '', '']]
    """
    with_words = uses_ocr(ocr)
    if isinstance(image, list | tuple):
        return [read_file(one, with_words) for one in image]
    return read_file(image, with_words)  # type: ignore[arg-type]


def read_file(image: ImageSource, with_words: bool, progress: Callable[[float], object] | None = None) -> Form:
    pages, errors = pages_of(image), {}
    cells: list[Cell] = []
    notes: list[Message] = []
    for page, opened in enumerate(pages):
        if progress:
            progress(page / len(pages))
        try:
            found, remarks = _read_page(opened())
        except NoronError as error:
            errors[page + 1] = error
            continue
        row, table = max((cell.row + cell.span[0] for cell in cells), default=0), cells[-1].table + 1 if cells else 0
        cells += [replace(cell, row=row + cell.row, table=table + cell.table, page=page) for cell in found]
        place = Message("formfiles.page", number=page + 1)
        notes += [Message("formfiles.about", place=place, note=note) for note in remarks] if pages[1:] else remarks
    if not cells:
        raise errors[1]
    if with_words:
        cells, remarks = read_words(cells)
        notes += remarks
    skipped = [Message("formfiles.page-skipped", number=number, reason=error) for number, error in errors.items()]
    return Form(cells, notes, os.fspath(image) if isinstance(image, str | os.PathLike) else "", skipped)


def _read_page(page: Grey) -> tuple[list[Cell], list[Message]]:
    found = find_tables(page)
    several = [Message("formfiles.several-tables", count=len(found.meshes))] if found.meshes[1:] else []
    return [*map(_detached, read_tables(page, found.meshes))], several + found.notes


def _detached(cell: Cell) -> Cell:
    """Keep a cell's own pixels and no more, or a long file would hold several copies of each page."""
    return replace(cell, is_words=cell.text is None, picture=cell.picture and cell.picture().copy().view)
