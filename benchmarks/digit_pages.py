"""Reading whole pages: synthetic ones of each kind, the real photos, and the time for 12 megapixels.

NORON_DATA names the folder of real data. The synthetic pages are made of MNIST's and pendigits' test digits.
"""

import argparse
import io
import json
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import noron
from harness import describe_setup, print_table, timed
from noron.digits.collections import read_idx, read_pendigits
from noron.digits.strokes import draw
from synthetic_pages import STYLES, Hand, make_page


def real_hands(folder: Path) -> list[Hand]:
    images, labels = (read_idx(folder / f"mnist/t10k-{name}-ubyte.gz") for name in ("images-idx3", "labels-idx1"))
    strokes, digits = read_pendigits(folder / "pendigits/pendigits-orig.tes.gz")

    def scanned(digit, rng):
        return images[rng.choice(np.flatnonzero(labels == digit))] / 255

    def penned(width):
        return lambda digit, rng: draw(strokes[rng.choice(np.flatnonzero(digits == digit))], size=128, pen=width)

    return [scanned, penned(0.05), scanned, penned(0.1)]


def tally(kind: str, pages) -> list[str]:
    """Count the pages read exactly, those right but for a ``?``, and those with no sign of their mistake."""
    answers = [(noron.read_digits(image).text, text) for image, text in pages]
    exact = sum(found == text for found, text in answers)
    doubted = sum(
        "?" in found and bool(re.fullmatch(re.escape(found).replace(r"\?", r"[\d.,]"), text)) for found, text in answers
    )
    silent = sum(found != text and "?" not in found for found, text in answers)
    return [kind, *map(str, (len(answers), exact, doubted, len(answers) - exact - doubted - silent, silent))]


def time_large(kind: str, photo: Image.Image) -> list[str]:
    photo.resize((4000, 3000)).save(file := io.BytesIO(), "JPEG", quality=92)
    works = lambda: Image.open(io.BytesIO(file.getvalue())).load(), lambda: noron.read_digits(file.getvalue())
    decoding, reading = (min(timed(work)[1].wall for _ in range(5)) for work in works)
    return [kind, f"{decoding * 1000:.0f}", f"{reading * 1000:.0f}", f"{reading / decoding:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=30, help="synthetic pages of each kind")
    seeds = range(parser.parse_args().pages)
    if "NORON_DATA" not in os.environ:
        parser.error("NORON_DATA is not set.")
    folder = Path(os.environ["NORON_DATA"], "digits")
    hands = real_hands(folder)
    print(describe_setup(["noron", "pillow", "scipy"]), end="\n\n")

    rows = [
        tally(kind, (make_page(style, hands[seed % len(hands)], 10_000 * place + seed) for seed in seeds))
        for place, (kind, style) in enumerate(STYLES.items(), 1)
    ]
    rows.append(["all synthetic", *map(str, np.array(rows)[:, 1:].astype(int).sum(axis=0))])
    photos = json.loads((folder / "photos/labels.json").read_text())
    pages = [(folder / "photos" / photo["file"], "\n".join(map(" ".join, photo["lines"]))) for photo in photos]
    header = ["pages", "count", "exact", "right but for ?", "wrong, with a ?", "wrong, with no ?"]
    print_table(header, [*rows, tally("real photos", pages)])

    large = {
        kind: make_page(replace(STYLES[kind], size=(2000, 1500)), hands[1], 0)[0] for kind in ("plain", "everything")
    }
    large["real photo, enlarged"] = Image.open(pages[-1][0])
    print()
    print_table(
        ["12 megapixels", "decoding, ms", "reading, ms", "ratio"], [time_large(*item) for item in large.items()]
    )


if __name__ == "__main__":
    main()
