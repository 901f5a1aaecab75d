"""Time the classical networks and trainers beside FANN, MiniSom, MINPACK and scikit-learn, on synthetic data.

noron and its peer each have a process and take turns. noron's time is that of a whole ``fit``, and a first one, which
compiles, does not count. The exit status is 1 if noron's error exceeds the peer's by more than the section allows.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn import linear_model, neural_network
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning

import fit_fann
import fit_minpack
import noron
from harness import describe_setup, own_process, print_table, timed
from problems import Layers

ONLINE_RATE = 0.1
MAP_EPOCHS = 3
# Each with its number of inputs, all from -1 to 1, and the rows and tanh units with which it is fitted.
SURFACES = {
    "sin 3x": (lambda x: np.sin(3 * x), 1, 200, 10),
    "sin 3x cos 2y": (lambda x, y: np.sin(3 * x) * np.cos(2 * y), 2, 600, 20),
    "exp(-3x² - 3y²)": (lambda x, y: np.exp(-3 * (x**2 + y**2)), 2, 600, 20),
    "xy + sin 2z": (lambda x, y, z: x * y + np.sin(2 * z), 3, 1500, 24),
}


@dataclass(frozen=True, order=True)
class Outcome:
    """``terms`` is what noron needs from the peer's run to do the same work."""

    seconds: float
    error: float
    terms: dict[str, Any] = field(default_factory=dict, compare=False)


def fit_timed(model: Any, *data: np.ndarray, epochs: int | None = None) -> float:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, duration = timed(lambda: model.fit(*data))
    if epochs and model.n_iter_ != epochs:
        raise RuntimeError(f"{type(model).__name__} ran {model.n_iter_} epochs of {epochs}.")
    return duration.wall


def rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def given(start: Layers) -> dict[str, Any]:
    return {"initial_coefs": [weights for weights, _ in start], "initial_intercepts": [biases for _, biases in start]}


def labelled(rows: int, inputs: int, outputs: int) -> tuple[np.ndarray, np.ndarray]:
    """Return rows with noisy yes-or-no answers, which no line separates."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, inputs))
    nets = X @ rng.normal(size=(inputs, outputs)) / inputs**0.5
    return X, (nets + 0.3 * rng.normal(size=nets.shape) > 0).astype(int)


def logistic_error(layers: Layers, X: np.ndarray, Y: np.ndarray) -> float:
    for weights, biases in layers:
        X = expit(X @ weights + biases)
    return rms(X - Y)


def online_peer(widths: tuple[int, ...], rows: int, epochs: int) -> Outcome:
    X, Y = labelled(rows, widths[0], widths[-1])
    start, trained, seconds = fit_fann.fit(widths, X, Y, rate=ONLINE_RATE, epochs=epochs)
    return Outcome(seconds, logistic_error(trained, X, Y), {"start": start})


def online_noron(widths: tuple[int, ...], rows: int, epochs: int, *, start: Layers) -> Outcome:
    X, Y = labelled(rows, widths[0], widths[-1])
    model = noron.MLPClassifier(
        hidden_layer_sizes=widths[1:-1],
        activation="logistic",
        loss="squared_error",
        solver="sgd",
        batch_size=1,
        learning_rate_init=ONLINE_RATE,
        momentum=0,
        alpha=0,
        shuffle=False,
        max_iter=epochs,
        n_iter_no_change=epochs,
        **given(start),
    )
    seconds = fit_timed(model, X.astype(np.float32), Y.squeeze(), epochs=epochs)
    return Outcome(seconds, logistic_error(list(zip(model.coefs_, model.intercepts_, strict=True)), X, Y))


def blobs(inputs: int) -> np.ndarray:
    X, _ = make_blobs(4000, inputs, centers=12, cluster_std=2, random_state=0)
    return (X - X.mean(axis=0)) / X.std(axis=0)


def map_peer(side: int, inputs: int, radius: tuple[float, float], dtype: str) -> Outcome:
    """MiniSom shrinks its radius and its rate in its own way, and computes in float64 whatever it is given."""
    from minisom import MiniSom

    X, som = blobs(inputs).astype(dtype), MiniSom(side, side, inputs, sigma=radius[0], random_seed=0)
    som.random_weights_init(X)
    _, duration = timed(lambda: som.train(X, MAP_EPOCHS * len(X), random_order=True))
    return Outcome(duration.wall, som.quantization_error(X))


def map_noron(side: int, inputs: int, radius: tuple[float, float], dtype: str) -> Outcome:
    X, som = (
        blobs(inputs).astype(dtype),
        noron.Kohonen((side, side), radius=radius, max_iter=MAP_EPOCHS, random_state=0),
    )
    return Outcome(fit_timed(som, X), float(som.transform(X).min(axis=1).mean()))


def surface(name: str, seed: int = 0) -> tuple[np.ndarray, np.ndarray, int]:
    function, inputs, rows, units = SURFACES[name]
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, inputs))
    return X, function(*X.T), units


def lm_peer(name: str) -> Outcome:
    X, y, units = surface(name)
    draw = partial(np.random.default_rng(1).uniform, -1, 1)
    start = [(draw((X.shape[1], units)), draw(units)), (draw((units, 1)) / units**0.5, np.zeros(1))]
    (errors, steps), duration = timed(lambda: fit_minpack.fit(start, X, y, evaluations=200))
    return Outcome(duration.wall, rms(errors), {"start": start, "steps": steps, "goal": rms(errors)})


def lm_noron(name: str, *, start: Layers, steps: int, goal: float | None, to_goal: bool = False) -> Outcome:
    X, y, units = surface(name)
    options = {"activation": "tanh", "alpha": 0, "max_iter": steps, "min_gradient": 0}
    goal = goal if to_goal else None
    model = noron.MLPRegressor(hidden_layer_sizes=(units,), solver="lm", goal=goal, **options, **given(start))
    return Outcome(fit_timed(model, X, y, epochs=None if to_goal else steps), rms(model.predict(X) - y))


def perceptron(rows: int, inputs: int, epochs: int, *, peer: bool = False) -> Outcome:
    X, Y = labelled(rows, inputs, 1)
    kind = partial(linear_model.Perceptron, tol=None) if peer else noron.Perceptron
    model = kind(max_iter=epochs, shuffle=True, random_state=0)
    return Outcome(fit_timed(model, X, Y[:, 0], epochs=epochs), 1 - model.score(X, Y[:, 0]))


@dataclass(frozen=True)
class Race:
    """``cases`` maps a label to the arguments of both contenders. noron's error may be ``slack`` times the peer's."""

    title: str
    rival: str
    peer: Callable[..., Outcome]
    own: Callable[..., Outcome]
    slack: float
    cases: dict[str, tuple[Any, ...]]


LM_CASES = {f"{name}, {rows:,} rows, {units} units": (name,) for name, (*_, rows, units) in SURFACES.items()}
RACES = {
    "online": Race(
        "Online back-propagation from the same weights, in float32. The error is RMS.",
        "FANN",
        online_peer,
        online_noron,
        1.05,
        {
            f"{'-'.join(map(str, widths))}, {rows:,} rows, {epochs} epochs": (widths, rows, epochs)
            for widths, rows, epochs in [((225, 114, 4), 2000, 10), ((32, 32, 2), 5000, 40), ((4, 2, 1), 10_000, 100)]
        },
    ),
    "kohonen": Race(
        f"Online maps of 4,000 rows, {MAP_EPOCHS} epochs, from the same radius. The error is that of quantisation.",
        "MiniSom",
        map_peer,
        map_noron,
        1.0,
        {
            f"{side}x{side}, {inputs} inputs, radius {radius[0]:g}, {dtype}": (side, inputs, radius, dtype)
            # Half the side is noron's default radius, and 1 is MiniSom's.
            for side, inputs, radius, dtype in [
                (10, 4, (5, 0.5), "float64"),
                (15, 8, (7.5, 0.5), "float64"),
                (20, 16, (10, 0.5), "float64"),
                (20, 16, (1, 0.1), "float64"),
                (30, 64, (15, 0.5), "float64"),
                (30, 64, (15, 0.5), "float32"),
            ]
        },
    ),
    "lm": Race(
        "Levenberg-Marquardt from the same weights, for as many steps as MINPACK takes in 200 tries. The error is RMS.",
        "MINPACK",
        lm_peer,
        lm_noron,
        3.0,
        LM_CASES,
    ),
    "lm-goal": Race(
        "The same, but noron stops once it has reached MINPACK's error.",
        "MINPACK",
        lm_peer,
        partial(lm_noron, to_goal=True),
        1.0,
        LM_CASES,
    ),
    "perceptron": Race(
        "The perceptron, shuffled, on classes that overlap. The error is the share of rows misclassified.",
        "scikit-learn",
        partial(perceptron, peer=True),
        perceptron,
        1.1,
        {
            f"{rows:,} rows, {inputs} inputs, {epochs} epochs": (rows, inputs, epochs)
            for rows, inputs, epochs in [(150, 4, 1000), (20_000, 20, 20), (5000, 500, 20)]
        },
    ),
}


def run(race: Race, repeats: int, call_own: Callable[..., Any], call_peer: Callable[..., Any]) -> list[str]:
    """Print a race's table, and return the cases in which noron's error is too high."""
    rows, failures = [], []
    for label, case in race.cases.items():
        theirs = min(call_peer(race.peer, *case) for _ in range(repeats))
        ours = min(call_own(partial(race.own, **theirs.terms), *case) for _ in range(1 + repeats))
        times = [f"{1000 * outcome.seconds:,.1f}" for outcome in (ours, theirs)]
        rows.append(
            [label, *times, f"{theirs.seconds / ours.seconds:.1f}x", f"{ours.error:.3g}", f"{theirs.error:.3g}"]
        )
        if not ours.error <= race.slack * theirs.error:
            failures.append(f"{label}: noron {ours.error:.3g}, {race.rival} {theirs.error:.3g}")
    print(f"\n{race.title}\n")
    print_table(["", "noron, ms", f"{race.rival}, ms", "speed-up", "noron's error", f"{race.rival}'s error"], rows)
    return failures


def precision(name: str) -> list[str]:
    (X, y, units), (fresh, truth, _) = surface(name), surface(name, seed=1)
    options = {"hidden_layer_sizes": (units,), "activation": "tanh", "alpha": 0, "max_iter": 1000, "random_state": 0}
    models = [noron.MLPRegressor(solver=solver, **options) for solver in ("lm", "bayes")]
    models.append(neural_network.MLPRegressor(solver="lbfgs", **options))
    for model in models:
        fit_timed(model, X, y)
    return [name, *(f"{rms(model.predict(fresh) - truth):.2g}" for model in models)]


def main() -> None:
    sections = [*RACES, "precision"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=sections, default=sections, metavar="S", help="%(choices)s")
    parser.add_argument("--repeats", type=int, default=2, help="timed fits, of which the quickest counts (%(default)s)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if "online" in options.sections and not fit_fann.LIBRARY:
        parser.error("the section 'online' needs FANN: apt-get install libfann-dev, or name the other --sections")

    print(describe_setup(["noron", "scikit-learn", "scipy", *["minisom"] * ("kohonen" in options.sections)]))
    failures = []
    with own_process() as call_own, own_process() as call_peer:
        for name in options.sections:
            if name in RACES:
                failures += run(RACES[name], options.repeats, call_own, call_peer)
            else:
                print("\nRMS error on fresh rows, at the default tolerance and at most 1,000 steps.\n")
                print_table(["", "lm", "bayes", "scikit-learn's L-BFGS"], [call_own(precision, s) for s in SURFACES])
    if failures:
        sys.exit("\n".join(["\nnoron's error is too far above the peer's:", *failures]))


if __name__ == "__main__":
    main()
