"""A model's CONTENT: a row for each layer and neuron, laid out as SQL Server does."""

from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from noron.arrays import Floats
from noron.dmx.queries.attributes import MiningAttribute
from noron.dmx.queries.nesting import nest
from noron.models import TableModel
from noron.models.columns.groupings import MISSING, Existence
from noron.models.columns.marginals import Moments
from noron.models.recipes.microsoft.neurons import neurons_of
from noron.tables.spelling import name_key


class NodeType(IntEnum):
    """In the order of the digit that leads each type's names."""

    MODEL = 1
    STATISTICS = 24
    NETWORK = 17
    INPUT_LAYER = 18
    HIDDEN_LAYER = 19
    OUTPUT_LAYER = 20
    INPUT = 21
    HIDDEN = 22
    OUTPUT = 23

    def node(self, network: int = 0, position: int = 0) -> str:
        return f"{list(NodeType).index(self)}{network:08x}{position:08x}"


class ValueType(IntEnum):
    MISSING = 1
    EXISTING = 2
    CONTINUOUS = 3
    DISCRETE = 4
    DISCRETIZED = 5
    COEFFICIENT = 7


class _Entry(NamedTuple):
    """A row of NODE_DISTRIBUTION. A column has one type, so a value is text even if it is a number."""

    attribute_name: str
    attribute_value: str
    support: float
    probability: float
    variance: float
    valuetype: int


class _Node(NamedTuple):
    type: NodeType
    name: str
    parent: str | None
    entries: tuple[_Entry, ...] = ()
    attribute: str = ""
    description: str = ""


def content(name: str, model: TableModel, attributes: list[MiningAttribute]) -> pl.DataFrame:
    nodes = list(_nodes(model, {name_key(attribute.name): _statistics(attribute) for attribute in attributes}))
    types, names, parents, entries, about, descriptions = zip(*nodes, strict=True)
    schema = {field.upper(): dtype for field, dtype in _Entry.__annotations__.items()}
    rows = pl.DataFrame([entry for table in entries for entry in table], schema, orient="row")
    owners = pl.Series([place for place, table in enumerate(entries) for _ in table])
    children = Counter(parents)
    blank, zero = pl.lit(""), pl.lit(0.0)
    return pl.select(
        MODEL_CATALOG=blank,
        MODEL_SCHEMA=blank,
        MODEL_NAME=pl.lit(name),
        ATTRIBUTE_NAME=pl.Series(about),
        NODE_NAME=pl.Series(names),
        NODE_UNIQUE_NAME=pl.Series(names),
        NODE_TYPE=pl.Series([*map(int, types)]),
        NODE_GUID=blank,
        NODE_CAPTION=blank,
        CHILDREN_CARDINALITY=pl.Series([children[node] for node in names]),
        PARENT_UNIQUE_NAME=pl.Series(parents),
        NODE_DESCRIPTION=pl.Series(descriptions),
        NODE_RULE=blank,
        MARGINAL_RULE=blank,
        NODE_PROBABILITY=zero,
        MARGINAL_PROBABILITY=zero,
        NODE_DISTRIBUTION=nest(rows, owners, len(nodes)),
        NODE_SUPPORT=zero,
        MSOLAP_MODEL_COLUMN=blank,
        MSOLAP_NODE_SCORE=zero,
        MSOLAP_NODE_SHORT_CAPTION=blank,
    )


def _statistics(attribute: MiningAttribute) -> list[_Entry]:
    """Describe each state, and last Missing."""
    marginal = attribute.marginal
    if isinstance(marginal, Moments):
        mean = attribute.typed(np.array([marginal.mean])).item()
        states = [(str(mean), marginal.spread * marginal.spread, ValueType.CONTINUOUS)]
    else:
        grouped = ValueType.EXISTING if isinstance(marginal.grouping, Existence) else ValueType.DISCRETIZED
        states = [(label, 0.0, grouped if marginal.grouping else ValueType.DISCRETE) for label in marginal.labels]
    states.append((MISSING, 0.0, ValueType.MISSING))
    return [
        _Entry(attribute.name, value, float(cases), float(share), variance, int(kind))
        for (value, variance, kind), cases, share in zip(states, attribute.counts, attribute.shares, strict=True)
    ]


def _nodes(model: TableModel, statistics: dict[str, list[_Entry]]) -> Iterator[_Node]:
    known, root = model.description, NodeType.MODEL.node()
    yield _Node(NodeType.MODEL, root, None)
    marginals = tuple(entry for *states, missing in statistics.values() for entry in (missing, *states))
    yield _Node(NodeType.STATISTICS, NodeType.STATISTICS.node(), root, marginals)
    yield _Node(NodeType.INPUT_LAYER, layer := NodeType.INPUT_LAYER.node(), root)
    inputs = {NodeType.INPUT.node(0, position): neuron for position, neuron in enumerate(neurons_of(known.inputs))}
    for name, neuron in inputs.items():
        source = known.inputs[neuron.place]
        entry = statistics[name_key(source.name)][-1 if neuron.role == "missing" else 0]
        if neuron.state is not None:
            label, cases = source.labels[neuron.state], float(round(neuron.mean * known.rows))
            entry = entry._replace(attribute_value=label, support=cases, probability=neuron.mean)
        yield _neuron(NodeType.INPUT, name, layer, (), entry)

    for number, (member, network) in enumerate(zip(known.members, model.networks, strict=True)):
        *hidden, weights = network.layers()
        feeders = [name for name, neuron in inputs.items() if neuron.place in member.sees]
        yield _Node(NodeType.NETWORK, parent := NodeType.NETWORK.node(number), root)
        yield _Node(NodeType.HIDDEN_LAYER, layer := NodeType.HIDDEN_LAYER.node(number), parent)
        for matrix in hidden:
            names = [NodeType.HIDDEN.node(number, position) for position in range(matrix.shape[1])]
            for name, column in zip(names, matrix.T, strict=True):
                yield _Node(NodeType.HIDDEN, name, layer, _coefficients(feeders, column))
            feeders = names
        yield _Node(NodeType.OUTPUT_LAYER, layer := NodeType.OUTPUT_LAYER.node(number), parent)
        targets = [name_key(known.targets[place].name) for place in member.answers]
        entries = [entry for target in targets for entry in _outputs(statistics[target])]
        listed = [(entry, column) for entry, column in zip(entries, weights.T, strict=True) if entry]
        for position, (entry, column) in enumerate(listed):
            name = NodeType.OUTPUT.node(number, position)
            yield _neuron(NodeType.OUTPUT, name, layer, _coefficients(feeders, column), entry)


def _outputs(states: list[_Entry]) -> list[_Entry | None]:
    """Say what each of a target's neurons stands for. A continuous target's Missing neuron is not listed."""
    return [states[0], None] if states[0].valuetype == ValueType.CONTINUOUS else [*states]


def _neuron(kind: NodeType, name: str, layer: str, weights: tuple[_Entry, ...], state: _Entry) -> _Node:
    attribute = state.attribute_name
    description = attribute if state.valuetype == ValueType.CONTINUOUS else f"{attribute}={state.attribute_value}"
    return _Node(kind, name, layer, (*weights, state), attribute, description)


def _coefficients(feeders: list[str], column: Floats) -> tuple[_Entry, ...]:
    bias, *weights = column.tolist()
    pairs = zip([*feeders, ""], [*weights, bias], strict=True)
    return tuple(_Entry(name, repr(weight), 0.0, 0.0, 0.0, int(ValueType.COEFFICIENT)) for name, weight in pairs)
