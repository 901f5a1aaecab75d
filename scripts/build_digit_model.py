"""Rebuild the shipped recogniser, in two stages.

The first learns MNIST, pendigits and synthetic strokes. The second adds continental digits, real letters and print.

python scripts/build_digit_model.py DATA FONTS              trains on all of them, and replaces the shipped model
python scripts/build_digit_model.py DATA FONTS --validate   holds some back and scores on those, for choosing settings
"""

import argparse
import gzip
import re
import sys
from functools import partial
from pathlib import Path
from string import ascii_letters, digits

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.progress import Progress
from scipy.ndimage import binary_fill_holes

from noron.digits.recogniser import SHIPPED, load_recogniser
from noron.digits.segment.crops import stretch_contrast
from noron.digits.strokes import draw
from noron.digits.train import synthesis
from noron.digits.train.cascade import NO_SYMBOL, AugmentedSampler, SamplePool, train_rounds, untrained
from noron.digits.train.idx import read_idx

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from digit_collections import CONTINENTAL_TEST_WRITERS, read_archive, read_pendigits

ROUND = 19_200  # Distorted samples.
SYNTHETIC_DIGITS = 40_000
HELD_IMAGES, HELD_WRITERS = 10_000, 8
HELD_CONTINENTAL = 3, 10, 17, 21  # Writers.
FIRST_RATE, SECOND_RATE = 2e-3, 1e-3
KEPT = 0.3  # The first stage's share in the final weights, which limits what the second forgets.
FONT_SIZE = 48  # In pixels.
LETTERS = sorted(set(ascii_letters) - set("bgIiJjlOoqSsyZz"))  # The others cannot be told from digits.


def fragments(inks, count, random):
    """Return the tops, bottoms and left sides of symbols, except those that would pass for a 0 or a 1."""
    made = []
    for index in random.integers(len(inks), size=count):
        ink, share = synthesis.cropped(inks[index]), random.uniform(0.25, 0.45)
        rows, columns = (max(1, int(share * side)) for side in ink.shape)
        piece = synthesis.cropped((ink[:rows], ink[-rows:], ink[:, :columns])[random.integers(3)])
        if piece.shape[1] > max(0.7 * len(piece), 0.4 * len(ink)) and not (_encloses(piece) or _slants(piece)):
            made.append(np.pad(piece, 1))
    return made


def _encloses(ink):
    """Whether a mark is a loop, such as half of an 8, and so a fair 0."""
    return bool(binary_fill_holes(ink > 0.2).sum() > (ink > 0.2).sum())


def _slants(ink):
    """Whether a mark is little more than a slanting line."""
    (yy, xy), (_, xx) = np.cov(np.nonzero(ink >= 0.3 * ink.max()), bias=True)
    return bool(xy * xy > 0.4 * xx * yy)


def first_pools(images, image_labels, strokes, stroke_labels, random):
    written = [synthesis.with_any_pen(digit, random) for digit in strokes * 2]
    made, made_labels = synthesis.digits(SYNTHETIC_DIGITS, random)
    few = SYNTHETIC_DIGITS // 4
    pools = [
        SamplePool(images, image_labels, 0.56),
        SamplePool(written, np.tile(stroke_labels, 2), 0.17),
        SamplePool(made, np.array(made_labels, int), 0.14),
        SamplePool(synthesis.letters(2 * few, random), NO_SYMBOL, 0.055),
        SamplePool(synthesis.scribbles(few, random), NO_SYMBOL, 0.025),
    ]
    for inks in images, written + made:
        pools.append(SamplePool(synthesis.pairs(inks, few, random), NO_SYMBOL, 0.02))
        pools.append(SamplePool(fragments(inks, few // 2, random), NO_SYMBOL, 0.005))
    return pools


def further_pools(cells, cell_labels, data, fonts, random):
    """What the second stage adds. The shares are beside those of the first stage's pools, which come to 1."""
    photos, photo_labels, _ = read_archive(data / "continental/bhmsds-digits.npz")
    pools = [
        SamplePool(cells, cell_labels, 0.17),
        SamplePool(as_inks(photos), photo_labels, 0.05),
        SamplePool(printed(digits, fonts), np.tile(np.arange(len(digits)), len(fonts)), 0.035),
        SamplePool(printed(LETTERS, fonts), NO_SYMBOL, 0.02),
        SamplePool(synthesis.pairs(cells, len(cells), random), NO_SYMBOL, 0.01),
    ]
    for name in "bhmsds", "omniglot":
        letters, labels, _ = read_archive(data / f"letters/letters-{name}.npz")
        pools.append(SamplePool(as_inks(letters[np.isin(labels, list(LETTERS))]), NO_SYMBOL, 0.006))
    return pools


def as_inks(greys):
    """Find the ink in a stack of pictures as the reader does, and give it the blank border that distortion needs."""
    return np.pad(stretch_contrast(greys)[0], ((0, 0), (1, 1), (1, 1)))


def printed(characters, fonts):
    """Return the ink of each character in each font."""
    inks = []
    for font in (ImageFont.truetype(path, FONT_SIZE) for path in fonts):
        for character in characters:
            picture = Image.new("L", (3 * FONT_SIZE, 3 * FONT_SIZE))
            ImageDraw.Draw(picture).text((FONT_SIZE, FONT_SIZE), character, 255, font)
            inks.append(np.pad(np.asarray(picture.crop(picture.getbbox())) / np.float32(255), 1))
    return inks


def by_writer(path):
    """Read pendigits in the order of the writers, whose numbers stand second in each digit's comment."""
    strokes, labels = read_pendigits(path)
    writers = np.array(re.findall(r"\.COMMENT +\d+ +(\d+)", gzip.decompress(path.read_bytes()).decode()), int)
    order = np.argsort(writers, kind="stable")
    return [strokes[index] for index in order], labels[order], writers[order]


def report(name, judgement, labels):
    right = judgement.best == labels
    print(f"{name}: {right.mean():.2%} right")
    for threshold in 0.5, 0.7, 0.8, 0.9, 0.95:
        sure = judgement.confidence >= threshold
        print(f"  sure from {threshold}: {1 - sure.mean():.2%} marked, {1 - right[sure].mean():.2%} of the rest wrong")


def train(recogniser, pools, rounds, rate, random):
    with Progress() as bar:
        task = bar.add_task("Training", total=1)
        train_rounds(
            recogniser,
            partial(AugmentedSampler(pools, len(digits)).draw_round, ROUND, random),
            rounds=rounds,
            rate=rate,
            rng=random,
            progress=lambda done: bar.update(task, completed=done),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds mnist/, pendigits/, continental/ and letters/")
    parser.add_argument("fonts", type=Path, help="a folder of text fonts (.ttf, .otf), at any depth")
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--start", type=Path, help="a model that has been through the first stage, which is skipped")
    parser.add_argument("--rounds", type=int, nargs=2, default=(1200, 800), help="of each stage")
    parser.add_argument("--output", type=Path)
    options = parser.parse_args()
    if not (fonts := sorted(options.fonts.rglob("*.[ot]tf"))):
        parser.error(f"{options.fonts} holds no fonts")

    images = as_inks(read_idx(options.data / "mnist/train-images-idx3-ubyte.gz"))
    image_labels = read_idx(options.data / "mnist/train-labels-idx1-ubyte.gz")
    strokes, stroke_labels, writers = by_writer(options.data / "pendigits/pendigits-orig.tra.gz")
    cells, cell_labels, cell_writers = read_archive(options.data / "continental/continental-train.npz")
    held = np.isin(cell_writers, HELD_CONTINENTAL) & options.validate
    used = ~held & ~np.isin(cell_writers, CONTINENTAL_TEST_WRITERS)
    i, s = (-HELD_IMAGES, -np.sum(writers > writers.max() - HELD_WRITERS)) if options.validate else (None, None)

    random = np.random.default_rng(0)
    pools = first_pools(images[:i], image_labels[:i], strokes[:s], stroke_labels[:s], random)
    if options.start:
        recogniser = load_recogniser(options.start)
    else:
        recogniser = untrained(list(digits), [192, 128], [512, 256], random)
        train(recogniser, pools, options.rounds[0], FIRST_RATE, random)
    pools += further_pools(as_inks(cells[used]), cell_labels[used], options.data, fonts, random)
    first = [(network, network.parameters().copy()) for network in (recogniser.quick, recogniser.careful)]
    train(recogniser, pools, options.rounds[1], SECOND_RATE, random)
    for network, weights in first:
        network.set_parameters(KEPT * weights + (1 - KEPT) * network.parameters())
    if options.output or not options.validate:
        recogniser.save(options.output or SHIPPED)
    if options.validate:
        report("MNIST, held back", recogniser.judge(images[i:]), image_labels[i:])
        report("pendigits, held back", recogniser.judge([draw(digit) for digit in strokes[s:]]), stroke_labels[s:])
        report("continental, held back", recogniser.judge(as_inks(cells[held])), cell_labels[held])


if __name__ == "__main__":
    main()
