"""The contract that every recipe fulfils: how it fits networks, predicts with them, and is saved."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from noron.arrays import Floats
from noron.messages import Message, verbatim
from noron.models.columns import inputs
from noron.models.columns.inputs import MOST_CATEGORIES, Cells, Input
from noron.models.columns.marginals import Support
from noron.models.columns.targets import Target, by_target
from noron.models.dataset import Dataset, TargetGroup, TrainingSpec
from noron.models.validation.folds import Folds
from noron.networks.architecture import Architecture, Head
from noron.networks.network import Network
from noron.networks.scaling import as_probabilities
from noron.options import Progress

_UNSAID = verbatim("")
_FEWEST_VALUES, _MANY_VALUES = 2, 1024


class Curve(msgspec.Struct, frozen=True):
    """The mean errors of one kind of network after some ``epochs``, and the epoch whose weights were ``kept``."""

    name: str
    epochs: list[int]
    training: list[float]
    validation: list[float]
    kept: int


Watch = Callable[[Curve], None]


class OutputMap(msgspec.Struct, frozen=True):
    """Each output times its factor plus its offset is a class's share of 1, or a quantity in standard deviations."""

    factors: list[float]
    offsets: list[float]

    def apply(self, targets: list[Target], outputs: Floats) -> Floats:
        parts = zip(targets, by_target(targets, outputs * self.factors + self.offsets), strict=True)
        return np.hstack([own if each.is_continuous else as_probabilities(own, exclusive=True) for each, own in parts])


@dataclass(frozen=True)
class Ensemble:
    """Networks whose outputs are averaged, with ``blend_weights`` that add up to 1. There may be just one."""

    networks: list[Network]
    blend_weights: list[float]

    @classmethod
    def mean_of(cls, networks: list[Network]) -> "Ensemble":
        return cls(networks, [1 / len(networks)] * len(networks))

    def predict(self, features: Floats) -> Floats:
        samples = self.networks[0].samples(features)
        if self.blend_weights == [1]:
            return self.networks[0].answer(samples)[0].astype(np.float64)
        outputs = np.zeros((len(features), self.networks[0].outputs))
        for network, weight in zip(self.networks, self.blend_weights, strict=True):
            outputs += network.answer(samples)[0] * np.float64(weight)
        return outputs


@dataclass(frozen=True)
class Fit:
    """What a recipe made of some ``data``.

    ``out_of_fold`` has the outputs for the rows of the ``folds``, in their order, from networks that had not seen them.
    ``method`` tells the user how the networks were trained.
    """

    recipe: "Recipe"
    data: Dataset
    folds: Folds
    ensemble: Ensemble
    out_of_fold: Floats
    method: Message = _UNSAID
    curves: Sequence[Curve] = ()
    baseline: "Fit | None" = None
    """The linear model on the same folds. Cross-validation adds it, unless the recipe has done so."""
    components: Sequence[tuple[Floats, Floats]] = ()
    """If ``out_of_fold`` is a blend: each part's weight in every target, and that part's own outputs."""
    uncalibrated: Collection[Target] = ()
    """The targets whose probabilities are to stand as they are."""
    supports: Sequence[Support] = ()
    """Each target's, if the recipe does not take them from the held-out rows."""
    teacher: Ensemble | None = None
    """A few of the networks, if they can teach a surrogate as well as all do."""


class Recipe(ABC):
    """A way of making networks for a table. Its settings are its fields, and it is never changed.

    Outputs have a column for each class, with its probability, and one for each quantity, in standard deviations.
    """

    n_repeats = 1  # How many times over the rows are dealt into folds.
    always_cross_validates = True  # If not, it is given no folds when no score is wanted.
    most_outputs = math.inf  # Of a network that several targets share.
    has_embeddings = False  # Whether its features are a dataset's ``positions``.
    models_missing = False  # Whether Missing is a state: of a blank target, and of a category's unseen values.
    floors_quantities = False  # Whether a quantity that was never negative is never predicted so.
    models_noise = True  # Whether a quantity's interval may be wider for some rows than for others.
    predicts_dates = False
    fits_tiny_tables = False  # Whether it will fit, with no score, a table that is too small for one.
    output_map: OutputMap | None = None  # Follows the networks, in ``predict`` and in exports alike.

    @property
    def most_states(self) -> int:
        """How many of a category's values are kept."""
        return MOST_CATEGORIES

    def prepare(self, spec: TrainingSpec) -> TrainingSpec:
        """Add or remove columns before any are read. Unless overridden, dates gain inputs for their cycles."""
        return replace(spec, inputs=inputs.with_further_inputs(spec.inputs, spec.table, spec.rows, spec.people))

    @abstractmethod
    def fit(self, data: Dataset, repeats: list[Folds], *, seed: int, progress: Progress, watch: Watch | None) -> Fit:
        """Train the model's networks, and predict each fold of the first repeat with some that have not seen it."""

    @abstractmethod
    def encode(self, sources: list[Input], cells: Cells) -> Floats:
        """Return the features that the networks are fed, a row for each row of cells."""

    def features(self, sources: list[Input]) -> list[tuple[int, int | None]]:
        """For each feature, return its input's place, and the row of that input's embedding which it flags, if any."""
        return [(place, None) for place in range(len(sources))]

    def predict(
        self, ensemble: Ensemble, sources: list[Input], targets: list[Target], cells: Cells
    ) -> tuple[Floats, Floats]:
        """Return the outputs, and each target's chance of being Missing."""
        outputs = ensemble.predict(self.encode(sources, cells))
        return self.output_map.apply(targets, outputs) if self.output_map else outputs, np.zeros(
            (len(outputs), len(targets))
        )

    def saved_form(self) -> dict[str, Any]:
        """Return the fields of the model's description from which ``Description.recipe`` makes this recipe again."""
        return {}

    def accepts(self, architecture: Architecture, sources: list[Input], targets: list[Target]) -> bool:
        """Say whether a network from a file could be this recipe's, for these columns."""
        knots = [source.rows for source in sources] if self.has_embeddings else []
        has_units = [head.units for head in architecture.heads] == [*map(self.output_count, targets)]
        return has_units and [embedding.knots for embedding in architecture.embeddings] == knots

    def heads(self, target: Target) -> tuple[Head, ...]:
        """Return the output units that a target has. A network may give them other transfer functions."""
        return (target.head,)

    def output_count(self, target: Target) -> int:
        return sum(head.units for head in self.heads(target))

    def target_groups(self, spec: TrainingSpec) -> list[TargetGroup]:
        """Let targets share networks while there is room. One that is ``apart`` has its own, which is blind to it."""
        shared: list[list[int]] = []
        groups, every, room = [], range(len(spec.inputs)), self.most_outputs
        for place, target in enumerate(spec.targets):
            if target.name in spec.dropped:
                groups.append(TargetGroup((), (place,)))
            elif target.name in spec.apart:
                groups.append(TargetGroup(tuple(at for at in every if spec.inputs[at].name != target.name), (place,)))
            else:
                if not shared or self.output_count(target) > room:
                    shared.append([])
                    room = self.most_outputs
                shared[-1].append(place)
                room -= self.output_count(target)
        groups += [TargetGroup(tuple(every), tuple(places)) for places in shared]
        return sorted(groups, key=lambda group: group.answers)


class EmbeddingRecipe(Recipe):
    """A recipe whose networks begin with an embedding of every column."""

    has_embeddings = floors_quantities = True

    def encode(self, sources: list[Input], cells: Cells) -> Floats:
        return inputs.positions(sources, cells)


def affordable_values(wanted: int, data: Dataset) -> int:
    """Return how many values a number's embedding gets. A table with many columns for its rows gets fewer."""
    return min(wanted, max(_FEWEST_VALUES, max(_MANY_VALUES, len(data.truth)) // len(data.inputs)))


def starting_biases(heads: tuple[Head, ...], targets: Floats, weights: Floats | None = None) -> Floats:
    """The output biases with which a network answers the targets' means."""
    known = ~np.isnan(targets)
    sums, masses = np.where(known, targets, 0), known.astype(float)
    if weights is not None:
        sums, masses = sums * weights[:, None], masses * weights[:, None]
    means = (sums.sum(axis=0) + 0.1) / (masses.sum(axis=0) + 0.2)
    transfers = np.repeat([head.transfer for head in heads], [head.units for head in heads])
    np.divide(means, 1 - means, out=means, where=transfers == "logsig")
    return np.log(means, out=means, where=transfers != "purelin")  # type: ignore[no-any-return]
