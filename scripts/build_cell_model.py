"""Rebuild the network that reads a table's cells, from synthetic sheets that are written with real digits.

python scripts/build_cell_model.py DATA FONTS
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.progress import track

from noron.digits.forms.cells import Straightened, cut_cells
from noron.digits.forms.mesh import Mesh
from noron.digits.forms.network import LETTERS, SHIPPED, SYMBOLS, TURNS, Frames, as_input, save_network, untrained
from noron.kernels.sequences.ctc import ctc_deltas
from noron.networks.convolution import Muon, Pass
from noron.networks.threads import map_threads, one_blas_thread

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from synthetic_forms.glyphs import bank_of
from synthetic_forms.photos import photograph
from synthetic_forms.printing import Fonts
from synthetic_forms.sheets import any_columns, fill_sheet

BATCH, RATE, DECAY, WARM_UP, LEVEL = 160, 0.022, 0.04, 0.01, 0.1  # The rate stays level for that share of the steps.
TURNED_SHEETS, TURN_WEIGHT = 0.08, 0.2
LONG, LONG_KEPT = 100, 0.6  # Wide cells cost the most, and are mostly easy print.


class Sample(NamedTuple):
    picture: np.ndarray
    text: np.ndarray
    turn: int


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


def add_gradients(network, samples: list[Sample], gradients, random) -> float:
    """Return the summed loss. Only an upright cell teaches its text."""
    inputs = [as_input(np.roll(each.picture, random.integers(-1, 2, 2), (0, 1))) for each in samples]
    loss, paths = 0.0, np.empty((400, 81))
    for strip in network.strips(inputs):
        passed = Pass(network, inputs[strip])
        deltas = np.zeros_like(passed.outputs)
        for (_, text, turn), frames in zip(samples[strip], passed.frames, strict=True):
            said = Frames.of(passed.outputs[frames])
            if not turn:
                loss += ctc_deltas(said.chances, text, SYMBOLS.index(LETTERS), paths, deltas[frames])
            said.turns[turn] -= 1
            deltas[frames, TURNS] = said.turns * (TURN_WEIGHT / len(said.chances))
        passed.add_gradients(deltas, gradients)
    return loss


def train(network, samples: list[Sample], steps: int, random, report=lambda step, loss: None) -> None:
    optimiser, epochs = Muon(network.matrices, decay=DECAY), steps * BATCH // len(samples) + 1
    order = np.concatenate([random.permutation(len(samples)) for _ in range(epochs)])

    def half(job):
        gradients = [np.zeros_like(matrix) for matrix in network.matrices]
        return add_gradients(network, [samples[at] for at in job[0]], gradients, job[1]), gradients

    for step in track(range(steps), "Training"):
        halves = zip(order[step * BATCH :][:BATCH].reshape(2, -1), random.spawn(2), strict=True)
        losses, gradients = zip(*map_threads(half, [*halves]), strict=True)
        done = (step + 0.5) / steps
        with one_blas_thread:
            optimiser.step([*map(np.add, *gradients)], RATE * min(done / WARM_UP, 1, (1 - done) / (1 - LEVEL)))
        report(step, sum(losses) / BATCH)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds mnist/, pendigits/, continental/ and letters/")
    parser.add_argument("fonts", type=Path, help="a folder of fonts, such as /usr/share/fonts")
    parser.add_argument("--sheets", type=int, default=7000)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    options = parser.parse_args()

    bank, fonts, samples = bank_of(options.data, paths=4000), Fonts(options.fonts), []
    for number in track(range(options.sheets), "Writing sheets"):
        samples += samples_of_a_sheet(bank, fonts, np.random.default_rng(number))
    network, random = untrained(), np.random.default_rng(0)
    network.initialise(random)
    train(network, samples, options.steps, random)
    save_network(network, options.output)


if __name__ == "__main__":
    main()
