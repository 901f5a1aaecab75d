"""Reading pen strokes, as a drawing board or a tablet records them."""

from itertools import pairwise

import numpy as np

from noron.arrays import Floats
from noron.digits.pages import read_components
from noron.digits.readings import DigitReading, digits_of
from noron.digits.recognise import AnyRecogniser
from noron.digits.recognise.classic import ClassicRecogniser
from noron.digits.recognise.judgement import knows_symbols
from noron.digits.segment.components import MAX_COMPONENTS, Box, Component
from noron.digits.segment.symbols import find_symbols
from noron.digits.strokes import BROAD_PEN, FINE_PEN, Strokes, draw, lines_of, trace
from noron.errors import NoronError

# The canvas that strokes are drawn on, in pixels.
_DIGIT_HEIGHT = 56
_MAX_STROKE_SIZE = 2000
_MAX_AREA = 200_000_000
_MARGIN = 8
_INK_LEVEL = 0.4  # From 0 to 1: fainter pixels are not part of a stroke.

# Telling digits from their strokes.
_SIZE_PERCENTILE = 80  # The stroke whose size is taken for a digit's.
_MAX_DIGIT_ASPECT = 1.4
_SIMILAR_HEIGHT = 0.45


def pen_for(recogniser: AnyRecogniser) -> float:
    """Return the width of line that suits a recogniser, as a share of a digit's height."""
    return BROAD_PEN if isinstance(recogniser, ClassicRecogniser) else FINE_PEN


def read_drawing(strokes: Strokes, recogniser: AnyRecogniser, *, single: bool) -> DigitReading:
    """Read strokes, each a sequence of (x, y) with y down. Boxes come in the strokes' own units."""
    lines = lines_of(strokes)
    if not lines:
        return DigitReading("", list, list, recogniser)
    points, pen = np.concatenate(lines), pen_for(recogniser)
    least, most = points.min(axis=0), points.max(axis=0)
    inks = [draw(lines, pen=pen)]
    digits = digits_of(recogniser.judge(inks), [_around(least, most)], recogniser)
    whole = DigitReading(str(digits[0]), lambda: digits, lambda: inks, recogniser)
    if single:
        return whole
    if len(lines) > MAX_COMPONENTS:
        raise NoronError("digits.too-many-strokes", most=MAX_COMPONENTS)
    sizes = [float(np.ptp(line, axis=0).max()) for line in lines]
    size = float(np.percentile(sizes, _SIZE_PERCENTILE, method="higher"))
    taught = knows_symbols(recogniser.symbols)
    if not size:
        return whole if taught else DigitReading("", list, list, recogniser)
    scale = min(_DIGIT_HEIGHT / size, _MAX_STROKE_SIZE / max(sizes))
    if np.prod((most - least) * scale + _DIGIT_HEIGHT) > _MAX_AREA:
        raise NoronError("digits.strokes-far-apart")
    components = [
        _stroke_component((line - least) * scale + _MARGIN, pen * (_DIGIT_HEIGHT + _MARGIN)) for line in lines
    ]

    def placed(box: Box) -> Box:
        return _around(*((np.reshape(box, (2, 2)) - _MARGIN) / scale + least))

    page = read_components(find_symbols(_crossings_joined(components), recogniser), recogniser, placed, pen_lifts=True)
    if taught and not page.digits:
        return whole
    # One digit is drawn more finely on its own, and its strokes may lie far enough apart to pass for several.
    apart = all(left.box[2] <= right.box[0] or left.box[3] <= right.box[1] for left, right in pairwise(page.digits))
    in_a_row = len(page.digits) > 1 and most[0] - least[0] > _MAX_DIGIT_ASPECT * (most[1] - least[1])
    # The parts of a taught symbol may well be symbols themselves, as those of = and % are.
    plain = isinstance(digits[0].digit, int)
    convincing = in_a_row or (plain and page.digits and apart and all(digit.sure for digit in page.digits))
    return whole if page.text in map(str, page.digits) or (digits[0].sure and not convincing) else page


def _stroke_component(path: Floats, width: float) -> Component:
    """Each stroke is a component of its own, so digits and marks that touch need no cutting."""
    corner = (path.min(axis=0) - _MARGIN).astype(int)
    ink = np.zeros((path.max(axis=0) + _MARGIN - corner).astype(int)[::-1], np.float32)
    trace(path - corner, width, ink)
    y, x = np.nonzero(ink > _INK_LEVEL)
    return Component(x + corner[0], y + corner[1], np.ones(len(x), np.float32))


def _crossings_joined(strokes: list[Component]) -> list[Component]:
    """Join a tall stroke to the one before if it goes through it, as in a 4 or an X, rather than brushing its side."""
    joined = strokes[:1]
    for stroke in strokes[1:]:
        last, width = joined[-1], joined[-1].stroke_width
        tall = min(stroke.height, last.height) > _SIMILAR_HEIGHT * max(stroke.height, last.height)
        if tall and last.left + width < stroke.centre[0] < last.right - width and stroke.gap(last) < width:
            joined[-1] = Component.union([last, stroke])
        else:
            joined.append(stroke)
    return joined


def _around(least: np.ndarray, most: np.ndarray) -> Box:
    (left, top), (right, bottom) = np.floor(least).tolist(), np.ceil(most).tolist()
    return int(left), int(top), int(right), int(bottom)
