"""Telling words from numbers on a plain page. Letter by letter, ``SOS`` is 505; the cell network sees it whole."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import compress, pairwise
from statistics import median

import numpy as np
from PIL import Image

from noron.digits.forms.cells import FRAME, FULL_INK, HEIGHT
from noron.digits.forms.network import LETTERS, load_network, read_frames
from noron.digits.forms.texts import Texts, likely_texts
from noron.digits.preprocess.images import Grey
from noron.digits.segment.components import Component, Ink

_WINDOW, _SIDE_MARGIN = 1.4, 0.5  # In the writing's heights, as a cell's picture has them.
_SPACE = 0.4
_LONGEST = 1200  # Pixels.

# Chances of a letter: the least for a word, the least if all of it looks like digits, and the most for a number in it.
_WORDS, _AGAINST_SURE, _NUMBER = 0.5, 0.98, 0.02
_PROSE = 0.6  # The share of a line's runs that are no numbers. There, a run is a number only beyond doubt.


Run = list[Component]


def doubted_among(lines: Sequence[Sequence[Run]], sure: Mapping[Component, str]) -> list[Component]:
    """Return the components of runs of writing that are words, and the points that are not seen in a whole number.

    The ``sure`` ones look like those digits or marks.
    """
    runs: list[Run] = []
    are_in_prose = []
    for line in lines:
        has_digits = [any(sure.get(each, "").isdigit() for each in run) for run in line]
        unread = sum(not all(each in sure for each in run) for run in line)
        runs += compress(line, has_digits)
        are_in_prose += [unread >= max(_PROSE * len(line), 3)] * sum(has_digits)
    worded, disputed = [], []
    for run, texts, is_in_prose in zip(runs, _texts_of(runs), are_in_prose, strict=True):
        is_sure = all(each in sure for each in run)
        least = _NUMBER if is_in_prose else _AGAINST_SURE if is_sure else _WORDS
        if texts.get(LETTERS, 0) > least or (is_in_prose and len(run) == 1):
            worded.append(run)
        elif is_sure:
            disputed += _disputed_marks(run, sure, texts)
    return _without_numbers(worded, sure) + disputed


def _disputed_marks(run: Run, sure: Mapping[Component, str], texts: Texts) -> Run:
    """Return a number's comma or point, if the cell network sees none there: it is likelier a broken stroke."""
    marks = [each for each in run if sure[each] in ",."]
    shape = re.compile("".join(r"\." if each in marks else "." for each in run))
    return marks if sum(chance for text, chance in texts.items() if shape.fullmatch(text)) < _NUMBER else []


def _without_numbers(worded: Sequence[Run], sure: Collection[Component]) -> Run:
    # A number may follow its label closely enough to be in one run with it. Any other lone sign there is a letter.
    parts = [
        part
        for run in worded
        for part in _parted(run)
        if len(part) < len(run) and all(each in sure for each in part) and (part[1:] or part[0] is run[-1])
    ]
    numbers = [part for part, texts in zip(parts, _texts_of(parts), strict=True) if texts.get(LETTERS, 0) < _NUMBER]
    return [each for run in worded for each in run if not any(each in part for part in numbers)]


def _parted(run: Run) -> list[Run]:
    parts, space = [run[:1]], _SPACE * median(each.height for each in run)
    for before, after in pairwise(run):
        if after.left - before.right > space:
            parts.append([])
        parts[-1].append(after)
    return parts


def _texts_of(runs: Sequence[Run]) -> list[Texts]:
    wholes = map(Component.union, runs)
    pictures = [_picture(whole.ink(max(round(whole.width / whole.height), 1))) for whole in wholes]
    frames = read_frames(load_network(), pictures) if pictures else []
    return [likely_texts(each.chances) for each in frames]


def _picture(ink: Ink) -> Grey:
    image = Image.fromarray((ink * (FULL_INK / max(ink.max(), 1e-3))).astype(np.uint8))
    image = image.crop(image.getbbox())
    height = round(HEIGHT / _WINDOW)
    width, margin = min(max(round(image.width * height / image.height), 1), _LONGEST), round(_SIDE_MARGIN * height)
    picture = np.zeros((-(-(width + 2 * margin) // FRAME) * FRAME, HEIGHT, 2), np.uint8)
    scaled = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
    picture[margin : margin + width, (HEIGHT - height) // 2 :, 0][:, :height] = scaled.T
    return picture
