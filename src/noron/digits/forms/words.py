"""Reading the cells that are words, with RapidOCR's recogniser. Its detector is not needed, nor is a network."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from noron.arrays import Flags
from noron.digits.forms.results import Cell
from noron.digits.preprocess.images import Grey
from noron.errors import NoronError, install
from noron.messages import Message

_MODEL = "models/PP-OCRv6_rec_small.onnx"  # In its wheel. Unless it is given a path, RapidOCR may download one.
_SURE = 0.9  # The least chance of each letter.
# The model has these letters, and lacks 44 of the other Vietnamese ones, which it drops or changes without a doubt.
_VIETNAMESE = re.compile("[ăđơưĩũ]", re.IGNORECASE)
_CODE = re.compile(r"[A-Z\d\W]*\d[A-Z\d\W]*")

_RULE_REACH, _RULE_COVER = 13, 0.7  # Pixels from a picture's edge, and the share of a line of them that is ink.
_LOWEST_LINE, _MARGIN = 7, 4  # Pixels.


def uses_ocr(asked: bool | None) -> bool:
    is_installed = asked is not False and bool(find_spec("rapidocr") and find_spec("onnxruntime"))
    if asked and not is_installed:
        raise NoronError("formfiles.needs-ocr", install=install("ocr"))
    return is_installed


def read_words(cells: Sequence[Cell]) -> tuple[list[Cell], list[Message]]:
    """Return the cells with their words filled in, and notes."""
    read = [_read(cell, cell.picture()) if cell.text is None and cell.picture else cell for cell in cells]
    if not any(cell.is_words and _VIETNAMESE.search(cell.text or "") for cell in read):
        return read, []
    doubted = [
        replace(cell, sure=False) if cell.is_words and cell.text and not _CODE.fullmatch(cell.text) else cell
        for cell in read
    ]
    return doubted, [Message("formfiles.vietnamese")]


def _read(cell: Cell, picture: Grey) -> Cell:
    lines = [*map(recognise, _lines_of(picture))]
    text, chance = " ".join(text for text, _ in lines).strip(), min((chance for _, chance in lines), default=0.0)
    if not text:
        return cell
    # Where one reader sees letters and the other a number, neither is believed.
    sure = cell.sure and chance >= _SURE and any(map(str.isalpha, text))
    return replace(cell, text=text, sure=sure, confidence=round(cell.confidence * chance, 4))


def recognise(line: Grey) -> tuple[str, float]:
    """Return a line's text, and the chance of its least likely letter."""
    found = _engine().recognize_txt([np.dstack([line] * 3)])
    return found.txts[0].strip(), min(found.word_results[0].confs, default=0.0)


@cache
def _engine() -> Any:
    try:
        import rapidocr

        settings = {
            "Rec.model_path": str((Path(rapidocr.__file__).parent / _MODEL).resolve(strict=True)),
            "Rec.rec_img_shape": [3, 48, 96],  # The least width, to which a short word is padded.
            "Global.return_word_box": True,  # For each letter's chance.
            "Global.log_level": "error",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        }
        return rapidocr.RapidOCR(params=settings)
    except (ImportError, OSError) as error:
        raise NoronError("formfiles.ocr-broken", cause=error) from error


def _lines_of(picture: Grey) -> list[Grey]:
    """Cut away a cell's rules, and part its lines of writing."""
    dark, paper = np.percentile(picture, (1, 75))
    ink = picture < (dark + 2 * paper) / 3
    inside = _between_rules(ink.mean(axis=1) > _RULE_COVER), _between_rules(ink.mean(axis=0) > _RULE_COVER)
    picture, ink = picture[inside], ink[inside]
    if not ink.any():
        return []
    by_row = ink.sum(axis=1)
    runs = np.flatnonzero(np.diff(by_row > 0.1 * by_row.max(), prepend=False, append=False)).reshape(-1, 2)
    heights = runs[:, 1] - runs[:, 0]
    runs = runs[heights >= min(max(_LOWEST_LINE, 0.6 * heights.max()), heights.max())]  # Accents are no line.
    cuts = (runs[:-1, 1] + runs[1:, 0]) // 2
    lines = []
    for line, marked in zip(np.split(picture, cuts), np.split(ink, cuts), strict=True):
        rows, columns = (np.flatnonzero(marked.any(axis=axis)) for axis in (1, 0))
        top, left = max(rows[0] - _MARGIN, 0), max(columns[0] - _MARGIN, 0)
        lines.append(np.pad(line[top : rows[-1] + _MARGIN, left : columns[-1] + _MARGIN], 2, constant_values=paper))
    return lines


def _between_rules(is_rule: Flags) -> slice:
    first, last = (np.flatnonzero(end[:_RULE_REACH]).max(initial=3) + 2 for end in (is_rule, is_rule[::-1]))
    return slice(first, len(is_rule) - last)
