"""A model's layers as named units and the weights between them, ready to draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from noron.arrays import Floats
from noron.errors import NoronError
from noron.messages import say
from noron.models import TableModel
from noron.models.columns.inputs import Input
from noron.models.columns.targets import Target
from noron.models.dataset import pick
from noron.models.recipes.base import Recipe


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
        raise NoronError("charts.no-network", name=type(model).__name__)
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
        raise NoronError("charts.nothing-to-draw")
    members = zip(known.members, model.networks, strict=True)
    member, network = max(members, key=lambda each: (bool(each[0].architecture.hidden), each[0].blend_weight))
    sources = pick(known.inputs, member.sees)
    matrices = network.layers()
    weights, biases = [matrix[1:] for matrix in matrices], [matrix[0] for matrix in matrices]
    outputs = [name for target in pick(known.targets, member.answers) for name in _outputs(target, known.recipe)]
    count = len(known.members)
    title = say("charts.one-network", count=count) if count > 1 else say("charts.network")
    names = [_name(sources[at], row, rare[sources[at].name]) for at, row in known.recipe.features(sources)]
    if not (tables := network.tables()):
        return Wiring(title, names, outputs, weights, biases)
    blocks = np.split(weights[0], np.cumsum([table.shape[1] for table in tables])[:-1])
    weights[0] = np.array([_pull(*each) for each in zip(sources, tables, blocks, strict=True)])
    unsigned = (place for place, each in enumerate(sources) if each.labels[2:])
    return Wiring(title, names, outputs, weights, biases, frozenset(unsigned))


def _outputs(target: Target, recipe: Recipe) -> list[str]:
    names = [f"{target.name}: {each}" for each in target.labels] or [target.name]
    return [*names, f"{target.name}: {say('charts.blank')}"][: recipe.output_count(target)]


def _pull(source: Input, table: Floats, weights: Floats) -> Floats:
    """Return the spread of what a column adds to each unit through its embedding, negative if that falls as it rises.

    For an embedding that is a straight line, this is the weight that the standardised column would have.
    """
    shares = np.divide(source.shares, sum(source.shares) or 1.0)
    if source.unthinned is not source:
        places = np.interp(source.grid, source.table_knots, range(source.blank))
        table = np.column_stack([np.interp(places, range(len(table)), values) for values in table.T])
    added = table[: len(shares)] @ weights
    added = added - shares @ added
    rising = (shares * np.arange(len(shares))) @ added >= 0
    return np.where(rising, 1, -1) * np.sqrt(shares @ added**2)


def _name(source: Input, row: int | None, rare: set[int]) -> str:
    """Name the feature that flags a ``row`` of an input's embedding, or with none, the input itself."""
    if row is None and len(source.labels) != 2:
        cycle = source.cycle and say(f"charts.cycle.{source.cycle}")
        return f"{source.name} ({cycle})" if cycle else source.name
    if row == source.blank:
        return f"{source.name}: {say('charts.blank')}"
    row = 1 if row is None else row  # One feature for two values rises with the second.
    return f"{source.name}: " + (say("charts.rare") if row in rare else source.labels[row])
