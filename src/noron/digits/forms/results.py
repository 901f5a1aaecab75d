"""What the reader of tables hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from noron.digits.preprocess.images import Grey
from noron.digits.segment.components import Box
from noron.messages import Message


@dataclass(frozen=True)
class Cell:
    """One cell of a photographed table.

    Attributes
    ----------
    row, column : int
        Its place, from 0. The rows of several tables are counted on, one table after another.
    box : tuple of int
        Left, top, right and bottom, in the pixels of the upright image.
    text : str or None
        A number as it is written, or a sign such as ``-``, ``/`` or ``✓``. It is ``""`` for an empty cell, and None for
        words that were not read. If the cell is not ``sure``, it is the best guess.
    sure : bool
    confidence : float
        The probability of that text.
    span : tuple of int
        The rows and columns that it covers: more than one where cells are merged.
    table : int
        Which of the file's tables it is in, from 0.
    page : int
        Which page of a PDF or TIFF file it is on, from 0.
    is_words : bool
        Whether it has letters, read or not.

    Examples
    --------
    >>> Cell(row=1, column=2, box=(80, 20, 120, 40), text="7,5", sure=True, confidence=0.99).text
    '7,5'
    """

    row: int
    column: int
    box: Box
    text: str | None
    sure: bool
    confidence: float
    span: tuple[int, int] = (1, 1)
    table: int = 0
    picture: Callable[[], Grey] | None = field(default=None, repr=False, compare=False)
    """Returns the cell, straightened, as grey levels."""
    page: int = 0
    is_words: bool = False


@dataclass(frozen=True)
class Form:
    """The tables in one image, or on all the pages of one file.

    Attributes
    ----------
    cells : list of Cell
        In reading order.
    notes : list of str
        Such as that the table is cut off by the picture's edge.
    name : str
        The file's, if there was one.
    skipped : list of str
        For each page that could not be read, why.

    Examples
    --------
    >>> Form([Cell(0, 1, (40, 0, 80, 20), "8", sure=True, confidence=1.0)], []).rows
    [['', '8']]
    """

    cells: list[Cell]
    notes: list[Message]
    name: str = ""
    skipped: list[Message] = field(default_factory=list)

    @property
    def rows(self) -> list[list[str | None]]:
        """Each cell's text, sure or not. A merged cell's stands in its first row and column."""
        height = max((cell.row + cell.span[0] for cell in self.cells), default=0)
        width = max((cell.column + cell.span[1] for cell in self.cells), default=0)
        rows: list[list[str | None]] = [[""] * width for _ in range(height)]
        for cell in self.cells:
            rows[cell.row][cell.column] = cell.text
        return rows

    def to_dict(self) -> dict[str, Any]:
        """Return the cells and notes as plain values, ready for JSON."""
        cells = [{name: value for name, value in vars(cell).items() if name != "picture"} for cell in self.cells]
        return {"cells": cells, "notes": self.notes, "skipped": self.skipped}
