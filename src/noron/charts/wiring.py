"""A model's layers as named units and the weights between them, ready to draw."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from noron.arrays import Floats
from noron.errors import NoronError
from noron.messages import say
from noron.models import TableModel
from noron.models.columns.category import CategoryInput
from noron.models.columns.classes import Classes
from noron.models.columns.inputs import Input
from noron.models.columns.targets import Target
from noron.models.dataset import pick
from noron.models.recipes.base import Recipe
from noron.models.recipes.microsoft.neurons import Neuron, neurons_of


@dataclass(frozen=True)
class Wiring:
    """``weights`` has a matrix for each layer, inputs by units. ``unsigned`` inputs have strengths with no sign."""

    title: str
    inputs: list[str]
    outputs: list[str]
    weights: list[Floats]
    biases: list[Floats]
    unsigned: frozenset[int] = frozenset()


def wiring_of(model: Any) -> Wiring:
    if isinstance(model, TableModel):
        return _of_table_model(model)
    if not hasattr(model, "coefs_"):
        raise NoronError(
            f"Drawing a network needs a table model or a fitted MLP, and this {type(model).__name__} is not."
        )
    weights = [np.asarray(matrix) for matrix in model.coefs_]
    inputs = getattr(model, "feature_names_in_", [f"x{place}" for place in range(len(weights[0]))])
    count = weights[-1].shape[1]
    outputs = getattr(model, "classes_", [f"y{place}" for place in range(count)] if count > 1 else ["y"])[-count:]
    return Wiring(
        say("charts.network"), list(map(str, inputs)), list(map(str, outputs)), weights, list(model.intercepts_)
    )


def _of_table_model(model: TableModel) -> Wiring:
    """Of an ensemble, take the network with the greatest weight among those with hidden layers."""
    known, rare = model.description, model.description.small_groups()
    if not known.members:
        raise NoronError("This model has no network to draw.")
    members = zip(known.members, model.networks, strict=True)
    member, network = max(members, key=lambda each: (bool(each[0].architecture.hidden), each[0].blend_weight))
    sources = [_discreet(source, rare[source.name]) for source in pick(known.inputs, member.sees)]
    matrices = network.layers()
    weights, biases = [matrix[1:] for matrix in matrices], [matrix[0] for matrix in matrices]
    outputs = [name for target in pick(known.targets, member.answers) for name in _outputs(target, known.recipe)]
    count = len(known.members)
    title = say("charts.one-network", count=count) if count > 1 else say("charts.network")
    if known.microsoft:
        return Wiring(
            title, [_meaning(each, sources[each.place]) for each in neurons_of(sources)], outputs, weights, biases
        )
    if not (tables := network.tables()):
        return Wiring(title, [name for source in sources for name in _spelled_out(source)], outputs, weights, biases)
    blocks = np.split(weights[0], np.cumsum([table.shape[1] for table in tables])[:-1])
    weights[0] = np.array([_pull(*each) for each in zip(sources, tables, blocks, strict=True)])
    unsigned = (place for place, each in enumerate(sources) if isinstance(each, CategoryInput) and each.keys[2:])
    return Wiring(title, list(map(_name, sources)), outputs, weights, biases, frozenset(unsigned))


def _discreet(source: Input, rare: set[int]) -> Input:
    if not isinstance(source, CategoryInput):
        return source
    labels = [say("charts.rare") if place in rare else each for place, each in enumerate(source.labels)]
    return msgspec.structs.replace(source, labels=labels)


def _outputs(target: Target, recipe: Recipe) -> list[str]:
    names = [f"{target.name}: {each}" for each in target.labels] if isinstance(target, Classes) else [target.name]
    return [*names, f"{target.name}: {say('charts.blank')}"][: recipe.output_count(target)]


def _meaning(neuron: Neuron, source: Input) -> str:
    if neuron.state is not None and isinstance(source, CategoryInput):
        return f"{source.name}: {source.labels[neuron.state]}"
    return source.name if neuron.role == "value" else f"{source.name}: {say('charts.blank')}"


def _pull(source: Input, table: Floats, weights: Floats) -> Floats:
    """Return the spread of what a column adds to each unit through its look-up, negative if that falls as it rises.

    For a look-up that is a straight line, this is the weight that the standardised column would have.
    """
    shares = np.divide(source.shares, sum(source.shares) or 1.0)
    added = table[: len(shares)] @ weights
    added = added - shares @ added
    rising = (shares * np.arange(len(shares))) @ added >= 0
    return np.where(rising, 1, -1) * np.sqrt(shares @ added**2)


def _name(source: Input) -> str:
    if isinstance(source, CategoryInput):
        return f"{source.name}: {source.labels[1]}" if len(source.labels) == 2 else source.name
    return f"{source.name} ({say('charts.cycle.' + source.cycle)})" if source.cycle else source.name


def _spelled_out(source: Input) -> list[str]:
    """Name each input that a plain network has for a column."""
    values = len(source.spelled_out(np.zeros(1))) - source.had_blanks
    blank = [f"{source.name}: {say('charts.blank')}"] * source.had_blanks
    if isinstance(source, CategoryInput) and values > 1:
        return [*(f"{source.name}: {each}" for each in source.labels[:values]), *blank]
    return [_name(source), *blank]
