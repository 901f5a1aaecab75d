"""A picture of a reading: the page with a box and an answer at each digit, and under it what the network saw."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from noron.digits.images import Grey
from noron.digits.readings import Digit, Reading

_SIDE = 1000
_TILE, _GAP, _CAPTION = 64, 12, 22
_MOST_TILES = 260
_SURE, _UNSURE = "#0b6bcb", "#d9480f"


def draw_proof(grey: Grey, reading: Reading) -> Image.Image:
    """Return the picture. Sure answers are blue, and doubtful ones orange with a question mark."""
    scale = min(_SIDE / grey.shape[1], _SIDE / grey.shape[0], 16)
    size = max(round(grey.shape[1] * scale), 1), max(round(grey.shape[0] * scale), 1)
    views = reading.views()[:_MOST_TILES]
    across = max(size[0], 400) // (_TILE + _GAP)
    top = 2 * _GAP + _CAPTION + size[1]
    height = top + math.ceil(len(views) / across) * (_TILE + _CAPTION + _GAP)
    proof = Image.new("RGB", (max(size[0], 400) + 2 * _GAP, height), "white")
    proof.paste(Image.fromarray(grey).resize(size, reducing_gap=2), (_GAP, _GAP + _CAPTION))
    pen = ImageDraw.Draw(proof)
    for digit in reading.digits:
        _frame(pen, digit, np.multiply(digit.box, scale) + np.tile([_GAP, _GAP + _CAPTION], 2) + (-2, -2, 2, 2))
    font = ImageFont.load_default(14)
    for index, (digit, view) in enumerate(zip(reading.digits, views, strict=False)):
        row, column = divmod(index, across)
        x, y = _GAP + column * (_TILE + _GAP), top + row * (_TILE + _CAPTION + _GAP)
        tile = Image.fromarray((np.clip(view, 0, 1) * 255).astype(np.uint8))
        proof.paste(tile.resize((_TILE, _TILE), Image.Resampling.NEAREST), (x, y))
        caption = f"{_label(digit)}  {int(digit.confidence * 100)}%"
        pen.text((x + _TILE / 2, y + _TILE + 4), caption, _colour(digit), font, "mt")
    return proof


def _frame(pen: ImageDraw.ImageDraw, digit: Digit, box: np.ndarray) -> None:
    left, top, _, bottom = box.tolist()
    pen.rectangle(box.tolist(), outline=_colour(digit), width=2)
    font = ImageFont.load_default(int(np.clip((bottom - top) / 3, 12, 24)))
    _, upper, right, _ = pen.textbbox((left + 4, top - 3), _label(digit), font, "ls")
    pen.rectangle((left, upper - 3, right + 4, top), _colour(digit))
    pen.text((left + 4, top - 3), _label(digit), "white", font, "ls")


def _label(digit: Digit) -> str:
    return f"{digit.digit}{'' if digit.sure else '?'}"


def _colour(digit: Digit) -> str:
    return _SURE if digit.sure else _UNSURE
