"""Time whole fits of noron's estimators beside scikit-learn, PyTorch and JAX.

All train the same networks on the same synthetic rows, with the same kind of starting weights, the same Adam
and a fresh shuffle each epoch. Each has a process of its own and every core, and they take turns. A first fit of
one epoch, which compiles, is not timed. The exit status is 1 unless all reach the same loss.
"""

import argparse
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib import import_module
from statistics import geometric_mean

import numpy as np

from harness import describe_setup, own_process, print_table, timed
from problems import SHAPES, Layers, Shape, loss_of, make_data

CONTENDERS = ("noron", "scikit-learn", "torch", "jax")
# The highest final loss may exceed the lowest by this share. Contenders need not draw the same random numbers,
# and a change of seed alone moves these losses by up to 3%.
LOSS_TOLERANCE = 0.05

_data = lru_cache(maxsize=1)(make_data)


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


def race(shapes: list[Shape], contenders: list[str], *, epochs: int, repeats: int) -> Results:
    """Return each contender's quickest fit of each shape."""
    results = {}
    with ExitStack() as stack:
        processes = {name: stack.enter_context(own_process()) for name in contenders}
        for number, shape in enumerate(shapes, start=1):
            print(f"{number}/{len(shapes)}  {shape}", file=sys.stderr)
            warm_up, *rounds = (
                {name: call(measure, name, shape, length) for name, call in processes.items()}
                for length in [1, *[epochs] * repeats]
            )
            results[shape] = {name: min(outcomes[name] for outcomes in rounds) for name in warm_up}
    return results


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
    print_table(["layers, batch, rows, units, loss, type", *means, "lowest loss", "loss gap"], rows)


def _cells(figures: dict[str, float]) -> list[str]:
    return [f"{value:,.1f}" if column in CONTENDERS else f"{value:.2f}x" for column, value in figures.items()]


def disagreements(results: Results) -> list[str]:
    """Return a line for each shape on which the contenders did not reach the same loss."""
    return [
        f"{shape.name}: " + ", ".join(f"{name} {outcome.loss:.4f}" for name, outcome in outcomes.items())
        for shape, outcomes in results.items()
        if not loss_gap(outcomes) <= LOSS_TOLERANCE
    ]


def main() -> None:
    shapes = {shape.name: shape for shape in SHAPES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=shapes, default=list(shapes), metavar="S", help="%(choices)s")
    parser.add_argument(
        "--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS, metavar="C", help="%(choices)s"
    )
    parser.add_argument("--epochs", type=int, default=10, help="of each fit (%(default)s)")
    parser.add_argument("--repeats", type=int, default=3, help="timed fits, of which the quickest counts (%(default)s)")
    options = parser.parse_args()
    if min(options.epochs, options.repeats) < 1:
        parser.error("--epochs and --repeats must be at least 1")

    print(describe_setup(options.contenders))
    chosen = [shapes[name] for name in options.shapes]
    results = race(chosen, options.contenders, epochs=options.epochs, repeats=options.repeats)
    print(f"\nMilliseconds for a fit of {options.epochs} epochs, best of {options.repeats}:\n")
    print_results(results)
    if lines := disagreements(results):
        sys.exit("\n".join([f"\nThe losses differ by more than {LOSS_TOLERANCE:.0%}:", *lines]))


if __name__ == "__main__":
    main()
