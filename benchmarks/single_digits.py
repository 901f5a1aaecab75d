"""Score the shipped recogniser on collections that it never saw, and time it beside a LeNet-5 in PyTorch.

python benchmarks/single_digits.py DATA, where DATA holds mnist/, pendigits/ and semeion/.
"""

import sys
import timeit
from pathlib import Path

import numpy as np

from noron.digits import synthesis
from noron.digits.collections import read_idx, read_pendigits, read_semeion
from noron.digits.recogniser import load_recogniser
from noron.digits.strokes import draw
from noron.networks.threads import free_threads


def microseconds(read, images):
    return min(timeit.repeat(lambda: read(images), number=1, repeat=5)) / len(images) * 1e6


def lenet_microseconds(images):
    """At its best batch size and memory layout. Its speed does not depend on its weights, so it is not trained."""
    import torch
    from torch import nn

    torch.set_num_threads(free_threads())
    lenet = nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )
    times = {}
    for name, layout in ("default", torch.contiguous_format), ("channels last", torch.channels_last):
        lenet.to(memory_format=layout)
        with torch.inference_mode():
            batches = (torch.from_numpy(images)[:, None].split(size) for size in (128, 1000))
            runs = (microseconds(lambda _, parts=parts: [lenet(part) for part in parts], images) for parts in batches)
            times[name] = min(runs)
    return times


def main(data):
    recogniser, random = load_recogniser(), np.random.default_rng(1)
    images = read_idx(data / "mnist/t10k-images-idx3-ubyte.gz") / np.float32(255)
    strokes, stroke_labels = read_pendigits(data / "pendigits/pendigits-orig.tes.gz")
    collections = {
        "MNIST test": (images, read_idx(data / "mnist/t10k-labels-idx1-ubyte.gz")),
        "pendigits test": ([draw(digit) for digit in strokes], stroke_labels),
        "Semeion": read_semeion(data / "semeion/semeion.data.gz"),
    }
    for name, (inks, labels) in collections.items():
        judged = recogniser.judge(inks)
        right, sure = judged.best == labels, judged.sure
        marked, wrong = 1 - sure.mean(), 1 - right[sure].mean()
        print(f"{name}: {right.mean():.2%} right; {marked:.2%} marked, and {wrong:.2%} of the rest wrong")
    strays = {
        "synthetic letters and signs": synthesis.letters(2000, random),
        "synthetic scribbles": synthesis.scribbles(2000, random),
        "pairs of MNIST test digits": synthesis.pairs(images, 2000, random),
    }
    for name, inks in strays.items():
        print(f"{name}: {1 - recogniser.judge(inks).sure.mean():.1%} marked")
    ours = microseconds(recogniser.judge, images)
    print(f"noron, features included: {ours:.1f} µs a digit, with {free_threads()} thread(s)")
    for layout, theirs in lenet_microseconds(images).items():
        print(f"LeNet-5, {layout} layout: {theirs:.1f} µs, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
