"""Microsoft's neural network: its outputs, its size, and its training by conjugate gradient."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from noron.arrays import Floats, Integers
from noron.messages import Message, sentences
from noron.models.columns.inputs import MOST_CATEGORIES, Cells, Input
from noron.models.columns.marginals import Support
from noron.models.columns.targets import Target, by_target, encode_all
from noron.models.dataset import Dataset, TrainingSpec
from noron.models.recipes.base import Ensemble, Fit, Recipe, Watch, starting_biases
from noron.models.recipes.microsoft.neurons import feed, neurons_of
from noron.models.recipes.microsoft.parameters import Parameters
from noron.models.recipes.microsoft.selection import select_features
from noron.models.recipes.single_network import check_size, fit_single_network
from noron.models.validation.folds import Folds
from noron.models.validation.weighted import of_rows
from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.initialisers import initialise
from noron.networks.monitor import History, Monitor, Stops
from noron.networks.network import Network
from noron.networks.trainers import make_trainer
from noron.options import Progress

_STOPS = Stops(epochs=1000, patience=20, tolerance=1e-5)
_MOST_WATCHED = 50_000  # Of the holdout. More would not make the moment to stop noticeably surer.
_SIGNALS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Microsoft(Recipe):
    parameters: Parameters = field(default_factory=Parameters)

    most_outputs = 500
    models_missing = predicts_dates = True
    always_cross_validates = False

    @classmethod
    def of(cls, given: Mapping[str, object]) -> "Microsoft":
        """Check parameters that are named as in DMX."""
        return cls(Parameters.of(given))

    @property
    def most_states(self) -> int:
        return min(MOST_CATEGORIES, self.parameters.maximum_states or MOST_CATEGORIES)

    def prepare(self, spec: TrainingSpec) -> TrainingSpec:
        return replace(select_features(spec, self.parameters), seed=self.parameters.holdout_seed % 2**63 or spec.seed)

    def fit(self, data: Dataset, repeats: list[Folds], *, seed: int, progress: Progress, watch: Watch | None) -> Fit:
        inputs, targets, cells, truth = data.inputs, data.targets, data.cells, data.truth
        parameters, architecture = self.parameters, self._architecture(inputs, targets)
        last_outputs = np.cumsum([*map(self.output_count, targets)]) - 1
        never_missing = last_outputs[[*map(_is_never_missing, targets, truth.T)]]

        def train(rows: Integers, random: np.random.Generator, report: Progress, history: History) -> Monitor:
            network, (held_out, fitted) = Network(architecture, np.float64), _split(len(rows), parameters)
            rows = np.concatenate([rows[held_out:][:fitted], rows[: min(held_out, _MOST_WATCHED)]])
            wanted = np.hstack([*map(_with_missing, targets, truth[rows].T)])
            samples = network.samples(
                feed(inputs, [vector[rows] for vector in cells]), wanted, of_rows(data.weights, rows)
            )
            learned, watched = np.split(np.arange(len(rows)), [fitted])
            _start(network, inputs, wanted[:fitted], never_missing, random)
            validate = (lambda: network.answer(samples, watched)[1]) if held_out else None
            monitor = Monitor(network, _STOPS, validate=validate, progress=report, history=history)
            make_trainer("scg").run(monitor, samples, learned, random)
            return monitor

        def outputs(network: Network, rows: Integers) -> Floats:
            return self.predict(Ensemble.mean_of([network]), inputs, targets, [vector[rows] for vector in cells])[0]

        final, fit = fit_single_network(self, data, repeats[0], train, outputs, _STOPS, seed, progress, watch)
        (held_out, fitted), shape = _split(len(truth), parameters), "-".join(map(str, architecture.sizes))
        code = "method.microsoft" if architecture.hidden else "method.logistic"
        method = sentences(Message(code, shape=shape, fitted=fitted, held_out=held_out), final.history.reason)
        supports = [Support(fitted)] * len(targets)
        if any(target.spread for target in targets):  # Only a quantity has a residual.
            misses = by_target(targets, outputs(final.network, np.arange(len(truth))) - encode_all(targets, truth))
            supports = [
                Support(fitted, target.spread and target.spread * math.sqrt(np.nanmean(own**2)))
                for target, own in zip(targets, misses, strict=True)
            ]
        return replace(fit, method=method, uncalibrated=targets, supports=supports)

    def encode(self, sources: list[Input], cells: Cells) -> Floats:
        return feed(sources, cells)

    def predict(
        self, ensemble: Ensemble, sources: list[Input], targets: list[Target], cells: Cells
    ) -> tuple[Floats, Floats]:
        """The outputs are those for a target that is not missing."""
        network = ensemble.networks[0]
        rows, size = len(cells[0]), 1 + _SIGNALS_AT_ONCE // network.architecture.columns
        blocks = ([vector[top : top + size] for vector in cells] for top in range(0, rows, size))
        raw = np.vstack([network.predict(feed(sources, block)) for block in blocks])
        outputs, missing, ends = [], [], np.cumsum([*map(self.output_count, targets)])
        for target, own in zip(targets, np.split(raw, ends[:-1], axis=1), strict=True):
            known, rest = np.split(own, [target.head.units], axis=1)
            missing.append(rest.sum(axis=1))
            if not target.is_continuous:
                known = known + 1e-300
                known /= known.sum(axis=1, keepdims=True)
            outputs.append(known)
        return np.hstack(outputs), np.column_stack(missing)

    def features(self, sources: list[Input]) -> list[tuple[int, int | None]]:
        return [(n.place, sources[n.place].blank if n.role == "missing" else n.state) for n in neurons_of(sources)]

    def saved_form(self) -> dict[str, Any]:
        return {"microsoft": self.parameters}

    def accepts(self, architecture: Architecture, sources: list[Input], targets: list[Target]) -> bool:
        heads = tuple(head for target in targets for head in self.heads(target))
        return (architecture.inputs, architecture.heads) == (len(neurons_of(sources)), heads)

    def heads(self, target: Target) -> tuple[Head, ...]:
        """Missing is one more state of a discrete target, and a neuron of its own beside a continuous one."""
        if not target.is_continuous:
            return (Head(target.head.units + (not target.is_existence), "softmax", "cross_entropy"),)
        return target.head, Head(1, "logsig", "cross_entropy")

    def _architecture(self, inputs: list[Input], targets: list[Target]) -> Architecture:
        ratio = self.parameters.hidden_node_ratio
        neurons, outputs = len(neurons_of(inputs)), sum(map(self.output_count, targets))
        hidden = (Layer(max(1, math.floor(ratio * math.sqrt(neurons * outputs) + 0.5)), "tansig"),) if ratio else ()
        architecture = Architecture(neurons, hidden, tuple(head for target in targets for head in self.heads(target)))
        check_size(architecture, Message("models.shrink-microsoft"))
        return architecture


def _start(
    network: Network, inputs: list[Input], wanted: Floats, silent: Integers, random: np.random.Generator
) -> None:
    """Begin by answering about the targets' means. A neuron that never varies gets no weights.

    The ``silent`` outputs are never wanted. They start so near 0 that they have no gradient, and stay there.
    """
    initialise(network, random)
    layers = network.layers()
    layers[0][1:][[not neuron.spread for neuron in neurons_of(inputs)]] = 0
    layers[-1] *= 0.1
    layers[-1][0] = starting_biases(network.architecture.heads, wanted)
    layers[-1][:, silent], layers[-1][0, silent] = 0, -40
    network.set_matrices(layers)


def _split(rows: int, parameters: Parameters) -> tuple[int, int]:
    """Return how many of the rows are held out, and how many are fitted."""
    held_out = min(math.floor(rows * parameters.holdout_percentage / 100 + 0.5), rows - 1)
    return held_out, min(rows - held_out, parameters.sample_size or rows)


def _is_never_missing(target: Target, truth: Floats) -> bool:
    """Say whether a target's last output, which stands for Missing, is never wanted."""
    return not _with_missing(target, np.unique(truth))[:, -1].any()


def _with_missing(target: Target, truth: Floats) -> Floats:
    encoded = target.encode(truth)
    if target.is_continuous:
        return np.hstack([encoded, np.isnan(encoded)])
    states = np.nan_to_num(encoded)
    return states if target.is_existence else np.column_stack([states, 1 - states.sum(axis=1)])
