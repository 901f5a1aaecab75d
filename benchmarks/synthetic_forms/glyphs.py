"""Single handwritten symbols, from the public collections and from pen paths, ready to be written with any pen."""

import string
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from skimage.morphology import skeletonize

from digit_collections import read_pendigits
from noron.digits.strokes import draw
from noron.digits.train import synthesis
from noron.digits.train.idx import read_idx
from noron.digits.train.templates import DIGITS, NO_DIGITS

SIZE, MARGIN, STEPS = 30, 5, 16  # A glyph's height and border in pixels, and the steps to a pixel of its distances.
WRITERS_ASIDE = 7, 13, 20  # Of the continental collection.
_LIKE_DIGITS = "bgiloqszy"

# Quick forms of the hands taught in France and Vietnam, in the notation of the recogniser's templates.
_HASTY = {
    "1": ("08 35 60, 64 59", "06 44 70, 69", "09 45 60, 69", "07 17 44 60, 55 59 79", "16 50, 59 | 39 79"),
    "2": ("13 31 51 53 37 19 08 27 48 78 97", "22 40 61 54 19, 47 69 98", "31 50 62 45 09, 38 88"),
    "3": ("30 50 42 24, 44 66 58 29 08", "40 60, 24, 54 66 48 19", "20 50, 33, 55 57 39 19", "30 51 33, 64 67 39"),
    "4": ("30 14 07 28 56 63, 58 69 88", "20 04 16 45 62, 59", "40 15 17 37 55 53, 57 69", "50 16 07 46 86 | 64 59"),
    "5": ("31 24, 45 57 39 08 | 31 90", "22 24 55 57 29 08 | 41 91", "90 31, 34 56 48 19 07", "20 13 45 47 19 | 30 70"),
    "6": ("70 42 16 18 39 67 55 26", "60 24 17 29 57 45 27 48", "80 41 15 18 49 77 65 46 49"),
    "7": ("01 30 61, 39 | 05 95", "02 11 41 70, 49 | 16 94", "11 60, 55 39, 25 45 95", "12 21 41 60, 59 | 26 96"),
    "8": (
        "70 41 33 55 57 29 07 35 62 81",
        "61 40 32 46 38 19 17 44 71",
        "50 31 45 48 29 17 53 60",
        "31 50 62 26 19 48 45 31",
    ),
    "9": (
        "61 40 12 14 34 61, 66 58 29 07",
        "60 31 13 24 52 60, 56 49 19 18 46 85",
        "50 21 13 33 51, 65 67 39 08",
        "61 30 02 14 43 61, 66 49 19 17",
        "51 30 12 23 42, 54 57 29 09",
    ),
}
_SIGNS = {
    "✓": ("05 29, 90", "06 18 29, 44 90", "04 15 39, 53 80", "06 19, 91"),
    "x": ("10 89 | 80 19", "01 45 98 | 91 54 08", "11 88, 81, 18"),
    "+": ("04 84 | 40 48", "05 94 | 50 49"),
    "%": ("80 19 | 20 11 23 32 20 | 76 67 79 88 76",),
}


class Glyph(NamedTuple):
    """A symbol's own ``ink``, and each pixel's ``distance`` from the middle of its line, for any other pen."""

    ink: np.ndarray
    distance: np.ndarray


class Bank(NamedTuple):
    """``digits`` has for each collection the glyphs of each digit, and ``shares`` how often each collection writes."""

    digits: list[dict[str, list[Glyph]]]
    shares: np.ndarray
    signs: dict[str, list[Glyph]]
    letters: list[Glyph]
    scribbles: list[Glyph]


def bank_of(data: Path | None, *, aside: bool = False, paths: int = 400) -> Bank:
    """Gather the writers to learn from, or those kept ``aside``. With no ``data`` there are only synthetic ones."""
    random = np.random.default_rng(int(aside))
    forms = {digit: DIGITS[digit] + _HASTY.get(digit, ()) * 2 for digit in DIGITS}
    letters = _drawn({name: each for name, each in NO_DIGITS.items() if name not in ("X", "signs")}, paths, random)[0]
    collections = [] if data and aside else [(*_drawn(forms, 3 * paths, random), 0.17)]
    if data:
        collections += _real(data, aside)
        for name in ("bhmsds", "omniglot") * (not aside):
            archive = np.load(data / f"letters/letters-{name}.npz")
            letters += [*_scanned(archive["images"][~np.isin(archive["labels"], [*_LIKE_DIGITS, "x"])][:400])]
    shares = np.array([share for *_, share in collections])
    return Bank(
        [_by_label(inks, labels) for inks, labels, _ in collections],
        shares / shares.sum(),
        _by_label(*_drawn(_SIGNS, paths // 2, random)),
        [*map(_glyph, letters)],
        [*map(_glyph, synthesis.scribbles(paths // 4, random))],
    )


def _real(data: Path, aside: bool) -> list[tuple]:
    part, images = ("t10k", 10_000) if aside else ("train", 60_000)
    mnist = [read_idx(data / f"mnist/{part}-{name}-ubyte.gz")[:images] for name in ("images-idx3", "labels-idx1")]
    strokes, labels = read_pendigits(data / f"pendigits/pendigits-orig.{'tes' if aside else 'tra'}.gz")
    swiss, polish = (np.load(data / f"continental/{name}.npz") for name in ("continental-train", "bhmsds-digits"))
    chosen = np.isin(swiss["writer"], WRITERS_ASIDE) == aside
    found = [
        (mnist[0] / np.float32(255), mnist[1], 0.27),
        ([draw(each, size=48, pen=0.08) for each in strokes], labels, 0.1),
        (_scanned(swiss["images"][chosen]), swiss["labels"][chosen], 0.5 if aside else 0.24),
    ]
    return found if aside else [*found, (_scanned(polish["images"]), polish["labels"], 0.22)]


def _drawn(forms: dict, count: int, random: np.random.Generator) -> tuple[list, list[str]]:
    return synthesis.write(forms, count, random, widest=0.09)


def _scanned(images: np.ndarray) -> np.ndarray:
    inks = np.median(images, axis=(1, 2), keepdims=True).astype(np.float32) - images
    return (inks / (0.75 * inks.max(axis=(1, 2), keepdims=True) + 1)).clip(0, 1)


def _by_label(inks, labels) -> dict[str, list[Glyph]]:
    found = defaultdict(list)
    for ink, label in zip(inks, labels, strict=True):
        found[str(label)].append(_glyph(ink))
    assert set(found) >= set(string.digits) or set(found) == set(_SIGNS)
    return dict(found)


def _glyph(ink: np.ndarray) -> Glyph:
    """Drop a scan's specks, and bring the symbol to one height."""
    _, parts, sizes, _ = cv2.connectedComponentsWithStats(cv2.dilate((ink > 0.25).astype(np.uint8), np.ones((2, 2))))
    areas = sizes[:, cv2.CC_STAT_AREA] * (np.arange(len(sizes)) > 0)
    ink = synthesis.cropped(ink * (areas > 0.1 * areas.max())[parts])
    width = int(np.clip(round(ink.shape[1] * SIZE / len(ink)), 2, 1.6 * SIZE))
    ink = cv2.resize(ink, (width, SIZE), interpolation=cv2.INTER_AREA if len(ink) > SIZE else cv2.INTER_LINEAR)
    ink = np.pad(ink / ink.max(), MARGIN)
    line = skeletonize(ink > np.clip(0.5 * np.median(ink[ink > 0.15]), 0.2, 0.5))
    distance = cv2.distanceTransform((~line).astype(np.uint8), cv2.DIST_L2, 5)
    return Glyph((255 * ink).astype(np.uint8), (STEPS * distance).clip(0, 255).astype(np.uint8))
