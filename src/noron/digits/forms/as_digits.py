"""A form as ``read_digits`` answers: a line of text to a row."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from noron.digits.forms.reader import read_form
from noron.digits.forms.results import Cell
from noron.digits.preprocess.images import Grey
from noron.digits.readings import Digit, DigitReading
from noron.digits.recognise import AnyRecogniser
from noron.digits.recognise.judgement import UNSURE
from noron.digits.segment.components import Ink
from noron.messages import Message

_NO_NUMBER = "_"
_RULES = 10  # Pixels along the edges of a cell's picture.


def read_as_digits(page: Grey, recogniser: AnyRecogniser) -> DigitReading:
    """A cell is read whole, so each of its digits has the cell's box, confidence and view."""
    form = read_form(page, ocr=False)
    rows = [[*map(_text, cells)] for _, cells in groupby(form.cells, lambda cell: cell.row)]
    text = "\n".join(" ".join(row) for row in rows if set(row) != {_NO_NUMBER})
    found = [(cell, digit) for cell in form.cells for digit in _digits(cell)]
    return DigitReading(
        text,
        lambda: [digit for _, digit in found],
        lambda: [_ink(cell) for cell, _ in found],
        recogniser,
        [Message("formfiles.read-as-table"), *form.notes],
    )


def _text(cell: Cell) -> str:
    if cell.sure:
        return cell.text if cell.text and (cell.text == "-" or any(_digits(cell))) else _NO_NUMBER
    return UNSURE * max(len([*_digits(cell)]), 1)


def _digits(cell: Cell) -> Iterator[Digit]:
    return (Digit(int(each), cell.confidence, cell.box, cell.sure) for each in cell.text or "" if each.isdigit())


def _ink(cell: Cell) -> Ink:
    assert cell.picture
    grey = cell.picture().astype(np.float32)
    inner = grey[_RULES:-_RULES, _RULES:-_RULES] if min(grey.shape) > 3 * _RULES else grey
    paper = np.median(inner)
    return np.asarray(((paper - inner) / max(paper - inner.min(), 1)).clip(0, 1), np.float32)
