"""Rebuild the shipped recogniser from MNIST's training set, pendigits' training strokes and synthetic strokes.

python scripts/build_digit_model.py DATA              trains on all of them, and replaces the shipped model
python scripts/build_digit_model.py DATA --validate   holds some back and scores on those, for choosing settings
"""

import argparse
import gzip
import re
from functools import partial
from pathlib import Path

import numpy as np
from rich.progress import Progress

from noron.digits import synthesis
from noron.digits.collections import read_idx, read_pendigits
from noron.digits.learning import NO_SYMBOL, Course, Source, train, untrained
from noron.digits.recogniser import SHIPPED
from noron.digits.strokes import draw

LESSON = 19_200  # Distorted samples.
SYNTHETIC_DIGITS = 40_000
HELD_IMAGES, HELD_WRITERS = 10_000, 8


def course(images, image_labels, strokes, stroke_labels, random):
    written = [synthesis.with_any_pen(digit, random) for digit in strokes * 2]
    made, made_labels = synthesis.digits(SYNTHETIC_DIGITS, random)
    few = SYNTHETIC_DIGITS // 4
    sources = [
        Source(images, image_labels, 0.56),
        Source(written, np.tile(stroke_labels, 2), 0.17),
        Source(made, np.array(made_labels, int), 0.14),
        Source(synthesis.letters(2 * few, random), NO_SYMBOL, 0.055),
        Source(synthesis.scribbles(few, random), NO_SYMBOL, 0.025),
    ]
    for inks in images, written + made:
        sources.append(Source(synthesis.pairs(inks, few, random), NO_SYMBOL, 0.02))
        sources.append(Source(synthesis.fragments(inks, few // 2, random), NO_SYMBOL, 0.005))
    return Course(sources, 10)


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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds mnist/ and pendigits/")
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--lessons", type=int, default=1200)
    parser.add_argument("--output", type=Path)
    options = parser.parse_args()

    images = np.pad(read_idx(options.data / "mnist/train-images-idx3-ubyte.gz"), ((0, 0), (1, 1), (1, 1)))
    images, image_labels = images / np.float32(255), read_idx(options.data / "mnist/train-labels-idx1-ubyte.gz")
    strokes, stroke_labels, writers = by_writer(options.data / "pendigits/pendigits-orig.tra.gz")
    i, s = (-HELD_IMAGES, -np.sum(writers > writers.max() - HELD_WRITERS)) if options.validate else (None, None)
    random = np.random.default_rng(0)
    lessons = course(images[:i], image_labels[:i], strokes[:s], stroke_labels[:s], random)
    recogniser = untrained(list("0123456789"), [192, 128], [512, 256], random)
    with Progress() as bar:
        task = bar.add_task("Training", total=1)
        train(
            recogniser,
            partial(lessons.lesson, LESSON, random),
            lessons=options.lessons,
            rate=2e-3,
            random=random,
            progress=lambda done: bar.update(task, completed=done),
        )
    if options.output or not options.validate:
        recogniser.save(options.output or SHIPPED)
    if options.validate:
        report("MNIST, held back", recogniser.judge(images[i:]), image_labels[i:])
        report("pendigits, held back", recogniser.judge([draw(digit) for digit in strokes[s:]]), stroke_labels[s:])


if __name__ == "__main__":
    main()
