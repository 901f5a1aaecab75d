"""Photographed tables through ``read_form``: how many cells are right and sure, and the time beside RapidOCR's.

NORON_DATA=... python benchmarks/forms.py FONTS
"""

import argparse
import json
import os
import sys
from pathlib import Path

import cv2
import numpy as np

import noron
from harness import describe_setup, own_process, print_table, timed
from synthetic_forms.glyphs import bank_of
from synthetic_forms.photos import photograph
from synthetic_forms.printing import Fonts
from synthetic_forms.sheets import class_list, fill_sheet, reading_of

SHEETS, ROWS = 30, 25


def outcomes(image, expected: dict[tuple[int, int], str | None]) -> np.ndarray:
    """For each cell, say whether it is right and whether it is sure. One that was not found is neither."""
    try:
        found = {(cell.row, cell.column): cell for cell in noron.read_form(image, ocr=False).cells}
    except noron.NoronError:
        found = {}
    return np.array(
        [
            (cell is not None and (cell.text and cell.text.replace(",", ".")) == text, cell is not None and cell.sure)
            for place, text in expected.items()
            for cell in [found.get(place)]
        ]
    )


def synthetic(bank, fonts, row: float, filled: float = 0.92):
    """Yield each photo, what its cells say, and which of them a hand wrote."""
    for number in range(SHEETS):
        random = np.random.default_rng([9, number])
        sheet = fill_sheet(class_list(random, filled), ROWS, bank, fonts, random, margin=3)
        expected = dict(zip(map(tuple, sheet.mesh.spans[:, :2].tolist()), map(reading_of, sheet.texts), strict=True))
        yield photograph(sheet, random, row=row)[0], expected, sheet.by_hand


def real(folder: Path):
    for name, labels in json.loads((folder / "labels.json").read_text()).items():
        cells = {(row, column): text for row, texts in enumerate(labels["rows"]) for column, text in enumerate(texts)}
        yield folder / name, cells


def shares(found: np.ndarray) -> list:
    right, sure = found.T
    return [len(right), right.mean(), (right & sure).mean(), (~right & sure).mean()]


def by_rapidocr(images: list[bytes]) -> float:
    from rapidocr import RapidOCR

    engine = RapidOCR()
    engine(images[0])
    return timed(lambda: [*map(engine, images)])[1].cpu / len(images)


def by_noron(images: list[bytes]) -> float:
    noron.read_form(images[0], ocr=False)
    return timed(lambda: [noron.read_form(each, ocr=False) for each in images])[1].cpu / len(images)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", nargs="?", type=Path, default=Path("/usr/share/fonts"))
    print(describe_setup(["noron", "rapidocr"]))
    data = Path(os.environ["NORON_DATA"], "digits")
    bank, fonts, rows, timings, is_met = bank_of(data, aside=True), Fonts(parser.parse_args().fonts), {}, {}, True
    for name, row, (least, most) in ("synthetic", 60, (0.97, 0.003)), ("synthetic, 800 pixels", 21, (0.85, 0.01)):
        photos, expected, by_hand = zip(*synthetic(bank, fonts, row), strict=True)
        found = np.vstack([*map(outcomes, photos, expected)])
        rows |= {name: shares(found), f"{name}, handwritten cells alone": shares(found[np.hstack(by_hand)])}
        timings[name] = [cv2.imencode(".jpg", photo)[1].tobytes() for photo in photos[:3]]
        is_met &= rows[name][2] >= least and rows[name][3] <= most
    rows["real forms"] = shares(np.vstack([outcomes(*each) for each in real(data / "forms")]))
    is_met &= rows["real forms"][2] >= 0.97 and rows["real forms"][3] <= 0.003
    print_table(
        ["", "cells", "right", "right and sure", "wrong, with no mark"],
        [[name, f"{cells:,}", *(f"{each:.2%}" for each in rest)] for name, (cells, *rest) in rows.items()],
    )
    blank = [noron.read_form(photo, ocr=False).cells for photo, *_ in synthetic(bank, fonts, 40, filled=0)]
    marks = [cell for cells in blank for cell in cells if cell.row and cell.column > 2]
    invented = [cell.sure for cell in marks if any(map(str.isdigit, cell.text or ""))]
    print(f"Of {len(marks):,} cells on blank forms, {len(invented)} got a number, {sum(invented)} of them a sure one.")

    timings["real forms"] = [path.read_bytes() for path, _ in real(data / "forms")]
    with own_process() as ours, own_process() as theirs:
        seconds = {name: (ours(by_noron, each), theirs(by_rapidocr, each)) for name, each in timings.items()}
    print_table(
        ["CPU seconds a photo", "noron", "RapidOCR", "times"],
        [[name, f"{own:.2f}", f"{peer:.2f}", f"{peer / own:.1f}"] for name, (own, peer) in seconds.items()],
    )
    return int(not (is_met and not any(invented) and all(peer >= 5 * own for own, peer in seconds.values())))


if __name__ == "__main__":
    sys.exit(main())
