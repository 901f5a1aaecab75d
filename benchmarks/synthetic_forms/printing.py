"""Printed text, in the fonts of a folder or in Pillow's own."""

import re
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

_EM, _LINE, _BASE = 40, 64, 46  # In pixels.
_SCRIPT = re.compile("Dancing|Kaushan|reip|dkg|Rufs|Ecolier|Kristi|Leckerli|Z003|BecauseWeConnect|Humor|Yusei|Klee")
_COMMON = re.compile("Liberation(Serif|Sans)-|Carlito|NimbusRoman|NimbusSans-|DejaVuSans(Condensed)?(-Bold)?\\.")
_NO_TEXT = re.compile("Symbol|D050|Math|opens|Thin|Hairline|Light|Because")


class Fonts:
    """A folder's fonts: those for ``print``, with those of office software most often, and ``script`` like a hand."""

    def __init__(self, folder: Path | None) -> None:
        paths = sorted(str(path) for path in folder.rglob("*.[ot]tf")) if folder else []
        self.script = [*filter(_SCRIPT.search, paths)] or [""]
        plain = [path for path in paths if not (_SCRIPT.search(path) or _NO_TEXT.search(path))]
        upright = [path for path in plain if not re.search("Italic|Oblique", path)]
        self.print = plain + upright + 8 * [*filter(_COMMON.search, upright)] or [""]
        self.pictures = next((path for path in paths if path.endswith("DejaVuSans.ttf")), "")


def printed(text: str, font: str, height: float, stretch: float = 1.0) -> np.ndarray:
    """Return the ink of a text whose digits have about this ``height``, and lie about its middle line."""
    lines = [np.hstack([_letter(font, letter) for letter in line]) for line in text.split("\n")]
    ink = np.zeros((_LINE + _BASE * (len(lines) - 1), max(line.shape[1] for line in lines)), np.float32)
    for place, line in enumerate(lines):
        ink[place * _BASE :, (ink.shape[1] - line.shape[1]) // 2 :][:_LINE, : line.shape[1]] += line
    scale = height / (0.7 * _EM)
    size = max(round(ink.shape[1] * scale * stretch), 1), round(len(ink) * scale)
    return cv2.resize(ink, size, interpolation=cv2.INTER_AREA).clip(0, 1)


@cache
def _letter(path: str, letter: str) -> np.ndarray:
    font = _font(path)
    image = Image.new("L", (max(round(font.getlength(letter)), 1), _LINE))
    ImageDraw.Draw(image).text((0, _BASE), letter, 255, font, "ls")
    return np.asarray(image, np.float32) / 255


@cache
def _font(path: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, _EM) if path else ImageFont.load_default(_EM)
