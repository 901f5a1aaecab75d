"""Reading the drawing board and photos."""

import io
from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np
from fastapi import APIRouter
from PIL import Image

from noron.digits.preprocess.images import open_image
from noron.digits.reader import read_digits
from noron.digits.readings import DigitReading
from noron.studio.answers import Content, Json, TheStudio
from noron.studio.routes import digits_marks, digits_teaching
from noron.studio.routes.digits_shelf import recogniser
from noron.studio.routes.digits_teaching import Drawing

_LONGEST_SHOWN = 1600  # Pixels.

router = APIRouter()
router.include_router(digits_marks.router)
router.include_router(digits_teaching.router)


def warm_up() -> None:
    _told(read_digits([[(0, 0), (60, 0), (20, 100)]]))


@router.post("/strokes")
def read_strokes(studio: TheStudio, drawing: Drawing, model: str | None = None) -> Json:
    return Json(_told(read_digits(drawing.strokes, model=recogniser(studio, model))))


@router.post("/photo")
def read_photo(studio: TheStudio, content: Content, model: str | None = None) -> Json:
    """The page shows the picture that was read, so the boxes fit whatever the file's format and rotation."""
    grey = open_image(content)
    reading = read_digits(grey, model=recogniser(studio, model))
    shown, jpeg = Image.fromarray(grey), io.BytesIO()
    shown.thumbnail((_LONGEST_SHOWN, _LONGEST_SHOWN))
    shown.save(jpeg, "JPEG", quality=85)
    return Json(_told(reading) | {"height": grey.shape[0], "width": grey.shape[1], "jpeg": jpeg.getvalue()})


def _told(reading: DigitReading) -> dict[str, Any]:
    """A view is a square of grey levels. Chances are pairs, since JavaScript would reorder an object's keys."""
    sharing = Counter(tuple(digit.box) for digit in reading.digits)
    likely = [  # Digits that share a box were read together, as a cell. No one digit looks like its picture.
        chances if sharing[tuple(digit.box)] == 1 else {str(digit.digit): digit.confidence}
        for digit, chances in zip(reading.digits, reading.probabilities(), strict=True)
    ]
    details = zip(reading.digits, reading.views(), likely, reading.bits(), strict=True)
    digits = [
        asdict(digit) | {"view": (255 * view).astype(np.uint8).tobytes(), "chances": [*chances.items()], "bits": bits}
        for digit, view, chances, bits in details
    ]
    return {"text": reading.text, "digits": digits}
