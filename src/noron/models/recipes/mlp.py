"""One multilayer perceptron on one-hot and standardised inputs, set by hand. Users know it as a plain network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

import numpy as np

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.kernels.layout import Loss
from noron.messages import Message, joined, sentences
from noron.models.columns.inputs import FEWEST_ROWS, Cells, Input, spelled_out
from noron.models.columns.targets import Target, by_target, encode_all
from noron.models.dataset import Dataset
from noron.models.recipes.base import Fit, OutputMap, Recipe, Watch
from noron.models.recipes.single_network import check_size, fit_single_network
from noron.models.validation.folds import Folds
from noron.networks.architecture import LOSSES, Architecture, Head, Layer, choose
from noron.networks.descent import Descent
from noron.networks.diagnosis import check_no_runaway, noise_floor
from noron.networks.initialisers import initialise, initialise_over_ranges
from noron.networks.monitor import History, Monitor, Stops, rms_error
from noron.networks.network import Network
from noron.networks.scaling import easy_reach, reach
from noron.networks.trainers import SOLVERS, class_head, make_trainer
from noron.options import BELOW_ONE, COUNT, NOT_NEGATIVE, POSITIVE, Allowed, Progress

_EPOCHS, _PATIENCE, _VALIDATION_SHARE = 1000, 20, 0.15
_RULES = {"rate": POSITIVE, "momentum": BELOW_ONE, "batch": COUNT, "epochs": COUNT, "goal": NOT_NEGATIVE}
_DEFAULTS: dict[str, dict[str, Any]] = {"adam": {"rate": 0.003, "batch": 32}, "sgd": {"batch": 32}}


class NetworkOptions(TypedDict, total=False):
    """Give any of these to ``train``, and it trains one plain network. None stands for the default."""

    hidden: int | Sequence[int] | None
    activation: str | None
    output_activation: str | None
    loss: str | None
    solver: str | None
    rate: float | None
    momentum: float | None
    batch: int | None
    epochs: int | None
    goal: float | None


@dataclass(frozen=True)
class MLP(Recipe):
    """The ``options`` are those of ``NetworkOptions``. Fitting finds the ``output_map``, which is all that is saved."""

    options: dict[str, Any] = field(default_factory=dict)
    output_map: OutputMap | None = None

    fits_tiny_tables = True

    def __post_init__(self) -> None:
        sizes = Allowed("options.layers", lambda value: all(map(COUNT.test, _sizes(value))))
        rules = _RULES | {"hidden": sizes}
        for name, value in self.options.items():
            if name in rules:
                rules[name].check(**{name: value})

    def fit(self, data: Dataset, repeats: list[Folds], *, seed: int, progress: Progress, watch: Watch | None) -> Fit:
        given, targets, folds = self.options, data.targets, repeats[0] if len(data.truth) >= FEWEST_ROWS else []
        solver = given.get("solver", "sgd" if "momentum" in given else "adam")
        least_squares, matrix = choose("solver", solver, SOLVERS).least_squares, self.encode(data.inputs, data.cells)
        wanted = encode_all(targets, data.truth)
        heads, output_map = _outputs(targets, wanted, given, solver)
        activation = given.get("activation", "tansig")
        hidden = tuple(Layer(int(units), activation) for units in _sizes(given.get("hidden", 10)))
        architecture = Architecture(matrix.shape[1], hidden, heads)
        check_size(architecture, Message("models.shrink-layers"))
        settings = _DEFAULTS.get(solver, {}) | {
            name: given[name] for name in ("rate", "momentum", "batch") if name in given
        }
        in_reach = (wanted - output_map.offsets) / output_map.factors
        samples = Network(architecture, np.float64).samples(matrix, in_reach, data.weights)
        # The goal is in the targets' own units.
        units = np.repeat([target.unit for target in targets], [head.units for head in heads]) * output_map.factors
        unbidden = not given.keys() & {"epochs", "goal"}
        validates = unbidden and solver != "bayes" and len(matrix) >= FEWEST_ROWS
        stops = Stops(
            epochs=int(given.get("epochs", _EPOCHS)),
            goal=given.get("goal"),
            patience=_PATIENCE if validates else math.inf,
            noise_floor=noise_floor(samples.targets) if unbidden and solver == "bayes" else math.inf,
        )

        def train(rows: Integers, random: np.random.Generator, report: Progress, history: History) -> Monitor:
            network = Network(architecture, np.float64)
            held_out, rows = np.split(rows, [math.ceil(_VALIDATION_SHARE * len(rows)) * validates])
            if least_squares:
                initialise_over_ranges(network, random, matrix.min(axis=0), matrix.max(axis=0))
            else:
                initialise(network, random)
            monitor = Monitor(
                network,
                stops,
                validate=(lambda: network.answer(samples, held_out)[1]) if validates else None,
                distance=lambda: rms_error(network, samples, rows, units),
                progress=report,
                history=history,
            )
            trainer = make_trainer(
                solver, spelling={name: Message("models.the-option", name=name) for name in settings}, **settings
            )
            if isinstance(trainer, Descent):
                trainer.even_batches = True
            trainer.run(monitor, samples, rows, random)
            check_no_runaway(monitor, samples, rows)
            return monitor

        def outputs(network: Network, rows: Integers) -> Floats:
            return output_map.apply(targets, network.answer(samples, rows)[0])

        final, fit = fit_single_network(self, data, folds, train, outputs, stops, seed, progress, watch)
        final.explain_missed_goal()
        shape = "-".join(map(str, architecture.sizes))
        transfers = joined(Message("common.and"), dict.fromkeys(head.transfer for head in heads))
        code = "method.plain" if hidden else "method.flat"
        made = Message(code, shape=shape, hidden=activation, outputs=transfers, solver=solver)
        method = sentences(made, final.history.reason)
        if len(matrix) < FEWEST_ROWS and "goal" not in given:
            error = rms_error(final.network, samples, np.arange(len(matrix)), units)
            method = sentences(method, Message("method.training-error", error=error))
        return replace(fit, recipe=replace(self, output_map=output_map), method=method)

    def encode(self, sources: list[Input], cells: Cells) -> Floats:
        return spelled_out(sources, cells)

    def features(self, sources: list[Input]) -> list[tuple[int, int | None]]:
        found: list[tuple[int, int | None]] = []
        for place, source in enumerate(sources):
            count = len(source.spelled_out(np.zeros(1))) - source.had_blanks
            found += [(place, row if count > 1 else None) for row in range(count)]
            found += [(place, source.blank)] * source.had_blanks
        return found

    def saved_form(self) -> dict[str, Any]:
        return {"output_map": self.output_map}

    def accepts(self, architecture: Architecture, sources: list[Input], targets: list[Target]) -> bool:
        sizes = {len(self.output_map.factors), len(self.output_map.offsets)} if self.output_map else set()
        return sizes == {architecture.sizes[-1]} and super().accepts(architecture, sources, targets)


def _sizes(hidden: Any) -> list[Any]:
    sizes = list(hidden) if np.iterable(hidden) else [hidden]
    return [] if sizes == [0] else sizes


def _outputs(
    targets: list[Target], wanted: Floats, given: dict[str, Any], solver: str
) -> tuple[tuple[Head, ...], OutputMap]:
    """Return a head for each target, and the map that puts its values within reach of that head."""
    heads, factors, offsets = [], [], []
    transfer, loss = given.get("output_activation"), given.get("loss")
    kind = choose("loss", loss, LOSSES) if loss else None
    for target, values in zip(targets, by_target(targets, wanted), strict=True):
        if target.head.transfer == "softmax":
            head = class_head(target.head.units, transfer or "softmax", loss, solver)
            factor, offset = (0.5, 0.5) if reach(head.transfer) == (-1, 1) else (1.0, 0.0)
        elif kind == Loss.CROSS_ENTROPY or transfer == "softmax":
            raise NoronError("models.softmax-of-quantity", target=target.name)
        elif kind == Loss.POISSON:
            head = Head(1, transfer or "exp", "poisson")
            factor = float(target.guess()) / target.spread
            offset = -factor
            if np.nanmin(values) - offset < -1e-6 * abs(offset):
                raise NoronError("models.negative-counts", target=target.name)
        else:
            head = Head(1, transfer or "purelin")
            # The map is saved, so the extremes are rounded outwards, to a tenth of the spread, and are nobody's own.
            least, greatest = math.floor(10 * np.nanmin(values)) / 10, math.ceil(10 * np.nanmax(values)) / 10
            low, high = easy_reach(head.transfer)
            factor = (greatest - least) / (high - low)
            offset = least - low * factor
        heads.append(head)
        factors += [factor] * head.units
        offsets += [offset] * head.units
    return tuple(heads), OutputMap(factors, offsets)
