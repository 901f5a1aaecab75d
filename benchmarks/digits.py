"""The digit reader on four test sets; adapting it to other writing; and its speed beside LeNet-5 in PyTorch.

Everything goes through the public functions with the shipped model. It fails if a target is missed.
"""

import argparse
import os
import sys
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

from harness import describe_setup, own_process, print_table, timed

LEAST_RIGHT = {"MNIST test": 0.996, "pendigits test": 0.99, "continental": 0.993, "Semeion": 0.97}
MOST_MARKED = {"MNIST test": 0.02, "pendigits test": 0.02, "continental": 0.03}  # Semeion's digits are stretched.
MOST_WRONG_AMONG_SURE = 0.003
LEAST_SPEED_UP = 2
BATCHES = (64, 256, 1024, 10_000)  # LeNet-5 is given whichever suits it best.
OWN_SAMPLES = 5  # Of each digit, for adapting.


@cache
def collections(folder: Path) -> dict[str, tuple]:
    """Each test set as its makers give it, with its labels: grey levels, pen strokes, and black and white."""
    from digit_collections import CONTINENTAL_TEST_WRITERS, read_archive, read_pendigits, read_semeion
    from noron.digits.train.idx import read_idx

    mnist = (read_idx(folder / f"mnist/t10k-{part}-ubyte.gz") for part in ("images-idx3", "labels-idx1"))
    cells, labels, writers = read_archive(folder / "continental/continental-train.npz")
    aside = np.isin(writers, CONTINENTAL_TEST_WRITERS)
    return {
        "MNIST test": tuple(mnist),
        "pendigits test": read_pendigits(folder / "pendigits/pendigits-orig.tes.gz"),
        "continental": (cells[aside], labels[aside]),
        "Semeion": read_semeion(folder / "semeion/semeion.data.gz"),
    }


def shares(samples, labels: np.ndarray, model=None) -> tuple[float, float, float]:
    """Return the shares that are right, marked, and wrong among the sure. Finding no digit is wrong, and marked."""
    import noron

    readings = list(noron.read_digits(samples, single=True, model=model))
    right = np.array([reading.digits[0].digit if reading.digits else -1 for reading in readings]) == labels
    sure = np.array([reading.text.isdigit() for reading in readings])
    return right.mean(), 1 - sure.mean(), (sure & ~right).sum() / max(sure.sum(), 1)


def accuracy(folder: Path) -> list[str]:
    """Print the table, and return the targets missed."""
    rows, missed = [], []
    for name, (samples, labels) in collections(folder).items():
        right, marked, wrong = figures = shares(samples, labels)
        rows.append([name, f"{len(labels):,}", *(f"{share:.2%}" for share in figures)])
        if right < LEAST_RIGHT[name]:
            missed.append(f"{LEAST_RIGHT[name]:.1%} right on {name}")
        if name in MOST_MARKED and (marked > MOST_MARKED[name] or wrong > MOST_WRONG_AMONG_SURE):
            missed.append(f"{MOST_MARKED[name]:.0%} marked and {MOST_WRONG_AMONG_SURE:.1%} sure mistakes on {name}")
    print_table(["collection", "digits", "right", "marked", "wrong among the sure"], rows)
    return missed


def strays(folder: Path) -> None:
    """Marks that are no digit, which should get a question mark."""
    from noron.digits.recogniser import load_recogniser
    from noron.digits.train import synthesis

    random, images = np.random.default_rng(1), collections(folder)["MNIST test"][0] / np.float32(255)
    marks = {
        "synthetic letters and signs": synthesis.letters(2000, random),
        "synthetic scribbles": synthesis.scribbles(2000, random),
        "pairs of MNIST test digits": synthesis.pairs(images, 2000, random),
    }
    rows = [[name, f"{1 - load_recogniser().judge(inks).sure.mean():.1%}"] for name, inks in marks.items()]
    print_table(["no digit", "marked"], rows)


def adapting(folder: Path) -> None:
    """Semeion's digits stand in for a user's. Lying on their side, its sevens stand in for a form never seen."""
    import noron

    *others, _, (images, labels) = collections(folder).values()
    sevens = np.rot90(images[labels == 7], axes=(1, 2)), labels[labels == 7]
    rows, random, kept = [], np.random.default_rng(0), [shares(*other) for other in others]
    for name, (pictures, truth) in {"each digit of Semeion": (images, labels), "sevens on their side": sevens}.items():
        own = np.concatenate([random.permutation(np.flatnonzero(truth == d))[:OWN_SAMPLES] for d in np.unique(truth)])
        rest = np.delete(pictures, own, axis=0), np.delete(truth, own)
        model = noron.train_digits((pictures[own], truth[own])).recogniser
        changes = list(zip([shares(*rest), *kept], [shares(*test, model) for test in (rest, *others)], strict=True))
        rows += [
            [f"{name}: {figure}", *(f"{before[index]:.2%} to {after[index]:.2%}" for before, after in changes)]
            for index, figure in enumerate(["right", "marked"])
        ]
    print_table([f"adapted to {OWN_SAMPLES} of", "the rest of those", "MNIST test", "pendigits test"], rows)


def time_noron(images: np.ndarray, as_text: bool) -> float:
    import noron

    def read():
        readings = noron.read_digits(images, single=True)
        return [reading.text for reading in readings] if as_text else readings.best

    return timed(read)[1].wall


def time_lenet(images: np.ndarray, batch: int, channels_last: bool) -> float:
    """LeNet-5 as it is run today, with ReLU and max pooling. Its weights are random, which does not alter its speed."""
    import torch
    from torch import nn

    layout = torch.channels_last if channels_last else torch.contiguous_format
    network = nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.ReLU(inplace=True), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Linear(400, 120), nn.ReLU(inplace=True), nn.Linear(120, 84), nn.ReLU(inplace=True), nn.Linear(84, 10)),
    ).to(memory_format=layout)
    parts = torch.tensor(images)[:, None].split(batch)
    with torch.inference_mode():
        return timed(lambda: [network((part / 255).to(memory_format=layout)).argmax(dim=1) for part in parts])[1].wall


def speed(images: np.ndarray, repeats: int) -> list[str]:
    """The contenders take turns, after a run that warms each up."""
    with own_process() as ours, own_process() as theirs:
        ours(time_noron, images, True)
        contenders = {
            "noron, answers as arrays": (ours, time_noron, False),
            "noron, a reading for each": (ours, time_noron, True),
        }
        for last in False, True:
            batch = min(BATCHES, key=lambda size: min(theirs(time_lenet, images, size, last) for _ in range(2)))
            contenders[f"LeNet-5, batches of {batch:,}{', channels last' * last}"] = theirs, time_lenet, batch, last
        turns = [[call(work, images, *how) for call, work, *how in contenders.values()] for _ in range(repeats)]
    seconds = [median(runs) for runs in zip(*turns, strict=True)]
    rows = [[name, f"{1000 * s:.0f}", f"{len(images) / s:,.0f}"] for name, s in zip(contenders, seconds, strict=True)]
    print_table([f"{len(images):,} digits of 28 x 28", "ms", "digits a second"], rows)
    speed_up = min(seconds[2:]) / max(seconds[:2])
    print(f"\nnoron ran at {speed_up:.2f} times the quicker LeNet-5's speed, its features and readings included.")
    return [f"{LEAST_SPEED_UP} times LeNet-5's speed"] * (speed_up < LEAST_SPEED_UP)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=5, help="timed turns, of which the median is shown")
    repeats = parser.parse_args().repeats
    if "NORON_DATA" not in os.environ:
        sys.exit("Set NORON_DATA to the folder that holds digits/, with mnist, pendigits, continental and semeion.")
    folder = Path(os.environ["NORON_DATA"], "digits")
    print(describe_setup(["noron", "torch"]), end="\n\n")
    missed = accuracy(folder)
    print()
    strays(folder)
    print()
    adapting(folder)
    print()
    missed += speed(collections(folder)["MNIST test"][0], repeats)
    if missed:
        sys.exit(f"Targets missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
