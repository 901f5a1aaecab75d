"""Time whole fits of noron's estimators beside scikit-learn, PyTorch and JAX.

All train the same networks on the same rows, with the same kind of starting weights, the same Adam
and a fresh shuffle each epoch. Each has a process of its own and every core, and they take turns. A first fit of
one epoch, which compiles, is not timed. The exit status is 1 if a target is missed, or unless all reach the same loss.
"""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from itertools import pairwise, product
from statistics import geometric_mean

import numpy as np

from harness import describe_setup, own_process, print_table, timed
from problems import MNIST, SHAPES, Layers, Shape, loss_of, make_data

CONTENDERS = ("noron", "scikit-learn", "torch", "jax")
# The highest final loss may exceed the lowest by this share. Contenders need not draw the same random numbers,
# and a change of seed alone moves these losses by up to 3%.
LOSS_TOLERANCE = 0.05
LEAST_MEAN = {"vs scikit-learn": 12, "vs fastest peer": 2.5}
LEAST_ON_ANY_SHAPE = 1.3
WIDE, LEAST_OF_SGEMM = 256, 0.8  # Two hidden layers of so many units make a network wide.

_data = cache(make_data)


@dataclass(frozen=True, order=True)
class Outcome:
    seconds: float
    loss: float


Results = dict[Shape, dict[str, Outcome]]


def trainer(contender: str) -> Callable[..., Layers]:
    """Return a contender's ``fit``, importing no other contender."""
    if contender in ("torch", "jax"):
        return import_module(f"fit_{contender}").fit
    library = import_module("noron" if contender == "noron" else "sklearn.neural_network")
    return partial(import_module("fit_estimator").fit, library)


def measure(contender: str, shape: Shape, epochs: int) -> Outcome:
    """Time one fit, from arrays to weights, and judge those weights."""
    X, y = _data(shape)
    layers, duration = timed(partial(trainer(contender), shape, X, y, epochs=epochs, seed=0))
    return Outcome(duration.wall, loss_of(layers, shape, X, y))


def race(shapes: list[Shape], contenders: list[str], *, repeats: int) -> Results:
    """Return each contender's quickest fit of each shape. Repeats lie far apart, as a busy spell can last a minute."""
    outcomes = {shape: {name: [] for name in contenders} for shape in shapes}
    with ExitStack() as stack:
        processes = {name: stack.enter_context(own_process()) for name in contenders}
        for number, (_, shape) in enumerate(product(range(repeats), shapes), start=1):
            print(f"{number}/{repeats * len(shapes)}  {shape}", file=sys.stderr)
            for name, call in processes.items():
                if not outcomes[shape][name]:
                    call(measure, name, shape, 1)
                outcomes[shape][name].append(call(measure, name, shape, shape.epochs))
    return {shape: {name: min(fits) for name, fits in outcomes[shape].items()} for shape in shapes}


def loss_gap(outcomes: dict[str, Outcome]) -> float:
    """Return the share by which the highest loss exceeds the lowest; NaN if any contender's is NaN."""
    losses = np.array([outcome.loss for outcome in outcomes.values()])
    return float(losses.max() / losses.min() - 1)


def speed_ups(outcomes: dict[str, Outcome]) -> dict[str, float]:
    """Return how many times as fast noron is as scikit-learn and as the fastest peer, where those ran."""
    peers = {name: outcome.seconds for name, outcome in outcomes.items() if name != "noron"}
    if "noron" not in outcomes or not peers:
        return {}
    rivals = peers | {"fastest peer": min(peers.values())}
    own = outcomes["noron"].seconds
    return {f"vs {name}": rivals[name] / own for name in ("scikit-learn", "fastest peer") if name in rivals}


def print_results(results: Results) -> None:
    rows, figures = [], []
    for shape, outcomes in results.items():
        figures.append({name: 1000 * outcome.seconds for name, outcome in outcomes.items()} | speed_ups(outcomes))
        lowest = min(outcome.loss for outcome in outcomes.values())
        rows.append([str(shape), *_cells(figures[-1]), f"{lowest:.4f}", f"{loss_gap(outcomes):.1%}"])
    means = {column: geometric_mean(row[column] for row in figures) for column in figures[0]}
    rows.append(["geometric mean", *_cells(means), "", ""])
    print_table(["layers, batch, rows, epochs, units, loss, type", *means, "lowest loss", "loss gap"], rows)


def _cells(figures: dict[str, float]) -> list[str]:
    return [f"{value:,.1f}" if column in CONTENDERS else f"{value:.2f}x" for column, value in figures.items()]


def disagreements(results: Results) -> list[str]:
    """Return a line for each shape on which the contenders did not reach the same loss."""
    return [
        f"{shape.name}: " + ", ".join(f"{name} {outcome.loss:.4f}" for name, outcome in outcomes.items())
        for shape, outcomes in results.items()
        if not loss_gap(outcomes) <= LOSS_TOLERANCE
    ]


def missed_targets(results: Results) -> list[str]:
    gains = {shape: speed_ups(outcomes) for shape, outcomes in results.items()}
    missed = [
        f"{LEAST_ON_ANY_SHAPE}x on {shape.name}"
        for shape, gain in gains.items()
        if min(gain.values(), default=LEAST_ON_ANY_SHAPE) < LEAST_ON_ANY_SHAPE
    ]
    for column, least in LEAST_MEAN.items():
        if (figures := [gain[column] for gain in gains.values() if column in gain]) and geometric_mean(figures) < least:
            missed.append(f"a mean of {least}x {column}")
    return missed


def sgemm_rate() -> float:
    """Operations a second in a large product by NumPy's BLAS, on every core."""
    square = np.ones((2048, 2048), np.float32)
    return 2 * len(square) ** 3 / min(timed(lambda: square @ square)[1].wall for _ in range(8))


def operations(shape: Shape) -> int:
    """A layer takes three products, except that no error goes back through the first. Zeros count, skipped or not."""
    widths = (*shape.widths[:-1], 1) if shape.loss == "binary" else shape.widths
    products = [inputs * units for inputs, units in pairwise(widths)]
    return 2 * (3 * sum(products) - products[0]) * shape.rows * shape.epochs


def beside_sgemm(results: Results) -> list[str]:
    """Print how near the wide networks come to BLAS's best, and return the targets missed."""
    with own_process() as call:
        best = call(sgemm_rate)
    shares = {
        shape: operations(shape) / outcomes["noron"].seconds / best
        for shape, outcomes in results.items()
        if "noron" in outcomes and sum(units >= WIDE for units in shape.widths[1:-1]) > 1
    }
    print(f"\nsgemm does {best / 1e9:.0f} GFLOP/s.")
    for shape, share in shares.items():
        print(f"{shape.name} trains at {share:.0%} of that.")
    return [f"{LEAST_OF_SGEMM:.0%} of sgemm on {s.name}" for s, share in shares.items() if share < LEAST_OF_SGEMM]


def main() -> None:
    shapes = {shape.name: shape for shape in SHAPES + [MNIST] * ("NORON_DATA" in os.environ)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=shapes, default=list(shapes), metavar="S", help="%(choices)s")
    parser.add_argument(
        "--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS, metavar="C", help="%(choices)s"
    )
    parser.add_argument("--repeats", type=int, default=3, help="timed fits, of which the quickest counts (%(default)s)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")

    print(describe_setup(options.contenders))
    chosen = [shapes[name] for name in options.shapes]
    results = race(chosen, options.contenders, repeats=options.repeats)
    print(f"\nMilliseconds for a fit, best of {options.repeats}:\n")
    print_results(results)
    missed = missed_targets(results) + beside_sgemm(results)
    if lines := disagreements(results):
        sys.exit("\n".join([f"\nThe losses differ by more than {LOSS_TOLERANCE:.0%}:", *lines]))
    if missed:
        sys.exit(f"Targets missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
