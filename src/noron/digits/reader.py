"""The public reader, which tells one image from many and from pen strokes."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from noron.digits.drawings import read_drawing
from noron.digits.forms.as_digits import read_as_digits
from noron.digits.forms.grid import has_table
from noron.digits.pages import read_page
from noron.digits.preprocess.images import MAX_CHANNELS, Grey, ImageSource, as_levels, as_numbers, open_image
from noron.digits.readings import DigitReading
from noron.digits.recognise import AnyRecogniser
from noron.digits.recogniser import load_recogniser
from noron.digits.singles import read_singles
from noron.digits.strokes import Strokes, is_drawing, is_list
from noron.files import PathLike


def read_digits(
    source: ImageSource | Strokes | Sequence[ImageSource | Strokes],
    *,
    single: bool = False,
    model: PathLike | AnyRecogniser | None = None,
) -> Any:
    """Read the handwritten numbers in an image or a drawing.

    Parameters
    ----------
    source : image, drawing, or a list or stack of either
        An image is a path, a file's bytes, a Pillow image, or an array of rows and columns, grey or in colour.
        A drawing is a list of pen strokes, each a list of (x, y) with y down.
    single : bool, default False
        Whether each image holds exactly one digit. A stack of these is read in one quick batch.
    model : path or recogniser, optional
        A model of your own, from ``train_digits``, in place of the shipped one.

    Returns
    -------
    DigitReading
        With its ``text`` and ``digits``. For many images, a sequence of them. A ruled table gives a line a row.

    Raises
    ------
    FileError
        If a file is no image, is damaged or is too large.
    NoronError
        If the writing is too small to read, or has too many separate marks.

    Examples
    --------
    >>> read_digits([[(0, 0), (60, 0), (20, 100)]]).text
    '7'
    """
    recogniser = load_recogniser(model) if model is None or isinstance(model, str | os.PathLike) else model
    if is_drawing(source):
        return read_drawing(source, recogniser, single=single)  # type: ignore[arg-type]
    if not _is_many(source):
        return _read_image(open_image(source), recogniser, single)  # type: ignore[arg-type]
    many: Any = source
    if single and not is_drawing(many[0] if len(many) else None):
        return read_singles(_opened(many), recogniser)
    return [read_digits(one, single=single, model=recogniser) for one in many]


def _read_image(grey: Grey, recogniser: AnyRecogniser, single: bool) -> DigitReading:
    if single:
        return read_singles([grey], recogniser)[0]
    # Cells are read by a network of their own, so a user's model must see the page as plain paper.
    is_form = recogniser is load_recogniser() and has_table(grey)
    return read_as_digits(grey, recogniser) if is_form else read_page(grey, recogniser)


def _opened(images: Sequence[ImageSource]) -> Sequence[Grey] | Grey:
    if all(isinstance(image, np.ndarray) for image in images[:1]) and not isinstance(images, np.ndarray):
        kinds = {(getattr(image, "shape", None), getattr(image, "dtype", None)) for image in images}
        if len(kinds) == 1:
            return _opened(np.array(images))  # type: ignore[arg-type]
    if isinstance(images, np.ndarray) and images.ndim == 3 and len(images):
        return as_levels(as_numbers(images))
    return [open_image(image) for image in images]


def _is_many(source: Any) -> bool:
    if isinstance(source, np.ndarray):
        return source.ndim == 4 or (source.ndim == 3 and source.shape[2] > MAX_CHANNELS)
    if not isinstance(source, list | tuple):
        return False
    first = source[0]
    return isinstance(first, str | bytes | os.PathLike | Image.Image) or (is_list(first) and is_list(first[0]))
