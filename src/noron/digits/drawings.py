"""Reading pen strokes, as a drawing board or a tablet records them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from noron.digits.blots import Box, find_blots
from noron.digits.pages import read_blots
from noron.digits.paper import Sheet
from noron.digits.readings import Reading, digits_of
from noron.digits.recogniser import AnyRecogniser
from noron.digits.strokes import draw, points_of

Strokes = Sequence[ArrayLike]

_DIGIT_HEIGHT = 56  # In pixels, as are the next three.
_PEN = 4
_MARGIN = 8
_LONGEST_SIDE = 2000


def read_drawing(strokes: Strokes, recogniser: AnyRecogniser, *, single: bool) -> Reading:
    """Read strokes, each a sequence of (x, y) with y down. Boxes come in the strokes' own units."""
    lines = [line for line in map(points_of, strokes) if len(line)]
    if not lines:
        return Reading("", list, list, recogniser)
    points = np.concatenate(lines)
    least, most = points.min(axis=0), points.max(axis=0)
    inks = [draw(lines)]
    digits = digits_of(recogniser.judge(inks), [_around(least, most)], recogniser)
    whole = Reading(str(digits[0]), lambda: digits, lambda: inks, recogniser)
    if single:
        return whole
    size = float(np.percentile([np.ptp(line, axis=0).max() for line in lines], 80, method="higher"))
    if not size:
        return Reading("", list, list, recogniser)
    scale = min(_DIGIT_HEIGHT / size, _LONGEST_SIDE / float((most - least).max()))
    board = Image.new("L", tuple(((most - least) * scale + 2 * _MARGIN).astype(int).tolist()))
    pen = ImageDraw.Draw(board)
    for line in lines:
        path = (line - least) * scale + _MARGIN
        pen.line(path.ravel().tolist() * (1 + (len(path) == 1)), 255, _PEN, "curve")
        for end in path[[0, -1]].tolist():
            pen.circle(end, _PEN / 2, 255)
    contrast = np.asarray(board)
    blots = find_blots(Sheet(contrast, np.full_like(contrast, 255)))

    def placed(box: Box) -> Box:
        return _around(*((np.reshape(box, (2, 2)) - _MARGIN) / scale + least))

    page = read_blots(blots, recogniser, placed)
    # One digit is drawn more finely on its own, and its strokes may lie far enough apart to pass for several.
    apart = all(left.box[2] <= right.box[0] or left.box[3] <= right.box[1] for left, right in pairwise(page.digits))
    convincing = apart and all(digit.sure for digit in page.digits)
    return whole if page.text in map(str, page.digits) or (digits[0].sure and not convincing) else page


def _around(least: np.ndarray, most: np.ndarray) -> Box:
    (left, top), (right, bottom) = np.floor(least).tolist(), np.ceil(most).tolist()
    return int(left), int(top), int(right), int(bottom)
