"""Telling words from numbers on a plain page. Letter by letter, ``SOS`` is 505; the cell network sees it whole."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median

import numpy as np
from PIL import Image

from noron.digits.forms.cells import FRAME, FULL_INK, HEIGHT
from noron.digits.forms.network import LETTERS, load_network, read_frames
from noron.digits.forms.texts import likely_texts
from noron.digits.preprocess.images import Grey
from noron.digits.segment.components import Component, Ink

_WINDOW, _SIDE_MARGIN = 1.4, 0.5  # In the writing's heights, as a cell's picture has them.
_SPACE = 0.4
_LONGEST = 1200  # Pixels.

# Chances of a letter: the least for a word, the least if all of it looks like digits, and the most for a number in it.
_WORDS, _AGAINST_SURE, _NUMBER = 0.5, 0.98, 0.02


def letters_among(runs: Sequence[list[Component]], sure: Collection[Component]) -> list[Component]:
    """Return the components of those runs of writing that are words. The ``sure`` ones look like digits."""
    chances = _chances_of_words(runs)
    worded = [
        run
        for run, chance in zip(runs, chances, strict=True)
        if chance > (_AGAINST_SURE if all(each in sure for each in run) else _WORDS)
    ]
    # A number may follow its label closely enough to be in one run with it. Any other lone sign there is a letter.
    parts = [
        part
        for run in worded
        for part in _parted(run)
        if len(part) < len(run) and all(each in sure for each in part) and (part[1:] or part[0] is run[-1])
    ]
    numbers = [part for part, chance in zip(parts, _chances_of_words(parts), strict=True) if chance < _NUMBER]
    return [each for run in worded for each in run if not any(each in part for part in numbers)]


def _parted(run: list[Component]) -> list[list[Component]]:
    parts, space = [run[:1]], _SPACE * median(each.height for each in run)
    for before, after in pairwise(run):
        if after.left - before.right > space:
            parts.append([])
        parts[-1].append(after)
    return parts


def _chances_of_words(runs: Sequence[list[Component]]) -> list[float]:
    wholes = map(Component.union, runs)
    pictures = [_picture(whole.ink(max(round(whole.width / whole.height), 1))) for whole in wholes]
    frames = read_frames(load_network(), pictures) if pictures else []
    return [likely_texts(each.chances).get(LETTERS, 0.0) for each in frames]


def _picture(ink: Ink) -> Grey:
    image = Image.fromarray((ink * (FULL_INK / max(ink.max(), 1e-3))).astype(np.uint8))
    image = image.crop(image.getbbox())
    height = round(HEIGHT / _WINDOW)
    width, margin = min(max(round(image.width * height / image.height), 1), _LONGEST), round(_SIDE_MARGIN * height)
    picture = np.zeros((-(-(width + 2 * margin) // FRAME) * FRAME, HEIGHT, 2), np.uint8)
    scaled = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
    picture[margin : margin + width, (HEIGHT - height) // 2 :, 0][:, :height] = scaled.T
    return picture
