"""Rebuild the network that reads a table's cells, from synthetic sheets that are written with real digits.

A small network learns first. It then grows, and goes on in rounds of new sheets, most of whose easy cells are left out.

python scripts/build_cell_model.py DATA FONTS
"""

import argparse
import math
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.progress import track

from noron.digits.forms.cells import Straightened, cut_cells
from noron.digits.forms.mesh import Mesh
from noron.digits.forms.network import (
    LETTERS,
    SHIPPED,
    SYMBOLS,
    TURNS,
    Frames,
    as_input,
    read_frames,
    save_network,
    untrained,
)
from noron.kernels.sequences.ctc import ctc_deltas
from noron.networks.convolution import Convolution, Muon, Pass
from noron.networks.threads import map_threads, one_blas_thread

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from synthetic_forms.glyphs import bank_of
from synthetic_forms.photos import photograph
from synthetic_forms.printing import Fonts
from synthetic_forms.sheets import any_columns, fill_sheet

# Each layer, with its units in the small network, which does without those that have none.
LAYERS = (
    (Convolution(32, (3, 3)), 32),
    (Convolution(64, (4, 4), (2, 2)), 64),
    (Convolution(64, (3, 3)), 0),
    (Convolution(128, (3, 3), (1, 2)), 128),
    (Convolution(128, (3, 3)), 0),
    (Convolution(192, (3, 4), (1, 4)), 128),
    (Convolution(192, (3, 1)), 128),
    (Convolution(192, (3, 1)), 0),
    (Convolution(192, (3, 1)), 128),
    (Convolution(192, (3, 1)), 0),
    (Convolution(192, (3, 1)), 128),
    (Convolution(32), 32),
)
ROUNDS = (7000, 20_000, 0.022), (8000, 10_000, 0.008), (6000, 6000, 0.005)  # Sheets, steps and rate.
BATCH, DECAY, WARM_UP, LEVEL = 160, 0.04, 0.01, 0.1  # The rate stays level for that share of the steps.
EASY, EASY_KEPT = 0.15, 0.2  # A cell with a loss under this is kept less often, and then weighs more.
TURNED_SHEETS, TURN_WEIGHT = 0.08, 0.2
LONG, LONG_KEPT = 100, 0.6  # Wide cells cost the most, and are mostly easy print.


class Sample(NamedTuple):
    picture: np.ndarray
    text: np.ndarray
    turn: int
    weight: float = 1.0


def samples_of_a_sheet(bank, fonts, random) -> list[Sample]:
    """The mesh is a little off, as a found one is."""
    sheet = fill_sheet(any_columns(random, 9), 11, bank, fonts, random)
    photo, mesh = photograph(sheet, random, row=np.exp(random.uniform(np.log(17), np.log(60))), tilt=0.4, desk=0)
    off = random.normal(0, random.uniform(0, 0.035) * np.median(mesh.heights), mesh.nodes.shape)
    turn = random.integers(1, 4) if random.random() < TURNED_SHEETS else 0
    mesh = Mesh(mesh.nodes + off, mesh.spans).turned(-turn)
    pictures = cut_cells(Straightened.of(photo, mesh), mesh.spans[:, 1])
    return [
        Sample(picture, np.array([] if turn else [*map(SYMBOLS.index, sheet.texts[cell])], np.int64), turn)
        for cell, picture in pictures.items()
        if len(picture) < LONG or random.random() < LONG_KEPT
    ]


def loss_of(sample: Sample, said: Frames, deltas: np.ndarray) -> float:
    """Write the derivatives too. Only an upright cell teaches its text."""
    loss = -TURN_WEIGHT * np.log(said.turns[sample.turn] + 1e-9)
    if not sample.turn:
        loss += ctc_deltas(said.chances, sample.text, SYMBOLS.index(LETTERS), np.empty((len(deltas) + 2, 81)), deltas)
    deltas[:, TURNS] = (said.turns - (np.arange(4) == sample.turn)) * (TURN_WEIGHT / len(deltas))
    deltas *= sample.weight
    return loss


def add_gradients(network, samples: list[Sample], gradients, random) -> None:
    inputs = [as_input(np.roll(each.picture, random.integers(-1, 2, 2), (0, 1))) for each in samples]
    for strip in network.strips(inputs):
        passed = Pass(network, inputs[strip])
        deltas = np.zeros_like(passed.outputs)
        for sample, frames in zip(samples[strip], passed.frames, strict=True):
            loss_of(sample, Frames.of(passed.outputs[frames]), deltas[frames])
        passed.add_gradients(deltas, gradients)


def train(network, samples: list[Sample], steps: int, rate: float, random) -> None:
    optimiser, epochs = Muon(network.matrices, decay=DECAY), steps * BATCH // len(samples) + 1
    order = np.concatenate([random.permutation(len(samples)) for _ in range(epochs)])

    def half(job):
        gradients = [np.zeros_like(matrix) for matrix in network.matrices]
        add_gradients(network, [samples[at] for at in job[0]], gradients, job[1])
        return gradients

    for step in track(range(steps), "Training"):
        halves = zip(order[step * BATCH :][:BATCH].reshape(2, -1), random.spawn(2), strict=True)
        gradients, done = map_threads(half, [*halves]), (step + 0.5) / steps
        with one_blas_thread:
            optimiser.step([*map(np.add, *gradients)], rate * min(done / WARM_UP, 1, (1 - done) / (1 - LEVEL)))


def thinned(network, samples: list[Sample], random) -> list[Sample]:
    """Leave out most cells that the network reads with ease. The expected gradient stays the same."""
    kept = []
    for sample, said in zip(samples, read_frames(network, [each.picture for each in samples]), strict=True):
        loss = loss_of(sample, said, np.zeros((len(said.chances), TURNS.stop), np.float32))
        if random.random() < (chance := np.clip(loss / EASY, EASY_KEPT, 1)):
            kept.append(sample._replace(weight=float(1 / chance)))
    return kept


def grown(small, random):
    """Return the whole network, which answers as the small one does (Chen et al., 2016).

    A new layer hands its inputs on, and a new unit is not yet listened to.
    """
    network, learnt = untrained([layer for layer, _ in LAYERS]), iter(small.matrices)
    network.initialise(random)
    for (layer, units), matrix in zip(LAYERS, network.matrices, strict=True):
        weights = matrix[1:].reshape(np.prod(layer.size), -1, layer.units)
        if units:
            old = next(learnt)
            known = old[1:].reshape(len(weights), -1, units)
            matrix[0, :units], weights[..., :units] = old[0], 0
            weights[:, : known.shape[1], :units] = known
        else:
            weights[:] = 0
            weights[len(weights) // 2] = np.eye(layer.units)
    return network


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds mnist/, pendigits/, continental/ and letters/")
    parser.add_argument("fonts", type=Path, help="a folder of fonts, such as /usr/share/fonts")
    parser.add_argument("--effort", type=float, default=1, help="the share of the usual sheets and steps")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    options = parser.parse_args()

    bank, fonts, random = bank_of(options.data, paths=4000), Fonts(options.fonts), np.random.default_rng(0)
    network, numbers = untrained([replace(layer, units=units) for layer, units in LAYERS if units]), count()
    network.initialise(random)
    for stage, (sheets, steps, rate) in enumerate(ROUNDS):
        samples = []
        for _ in track(range(math.ceil(options.effort * sheets)), "Writing sheets"):
            own = samples_of_a_sheet(bank, fonts, np.random.default_rng(next(numbers)))
            samples += thinned(network, own, random) if stage else own
        network = grown(network, random) if stage == 1 else network
        train(network, samples, math.ceil(options.effort * steps), rate, random)
    save_network(network, options.output)


if __name__ == "__main__":
    main()
