"""Writing a linear model's weights as a network of embeddings."""

from copy import copy
from functools import cache
from itertools import accumulate, product

import numpy as np

from noron.arrays import Floats, Integers
from noron.kernels.layout import LANES
from noron.models.recipes.linear.design import SIGNS, Design, lines_of
from noron.models.recipes.linear.objective import Objective
from noron.networks.architecture import Architecture, Embedding, Head, Layer
from noron.networks.network import Network

_CANCELLING = 4.0

Factors = tuple[Floats, Floats]
"""For each fold, a table with a line for each of an input's values, and the weights from there to the outputs."""


def as_networks(
    design: Design, heads: tuple[Head, ...], fits: list[tuple[Objective, Floats]], sample: Integers
) -> list[Network]:
    """Return a network for each fold. ``fits`` has weights for every target, and ``sample`` some typical rows."""
    biases, dense, categories = _side_by_side(design, heads, fits)
    folds, by_place = len(biases), _numbers(design, dense, sample)
    coded: dict[int, Floats] = {}
    for place, (effects, onwards) in categories.items():
        shares = design.counts[place] / len(design.positions)
        mean = (shares @ effects)[:, None]
        biases += mean @ onwards
        # A value that training never met has the average effect.
        table = np.zeros((folds, design.inputs[place].rows, effects.shape[-1]))
        table[:, : len(shares)] = (effects - mean) * (shares > 0)[:, None]
        if table.shape[-1] > LANES and LANES + 1 < len(shares) <= design.most_values:
            coded[place] = table[:, : len(shares)] @ onwards
            table, onwards = np.zeros((*table.shape[:2], LANES)), np.zeros((folds, LANES, biases.shape[-1]))
            table[:, : len(shares)] = _codes()[: len(shares)]
        elif table.shape[-1] > LANES:  # An embedding holds no more, so the principal components are kept.
            axes = np.linalg.svd(table[:, : len(shares)] * np.sqrt(shares)[:, None], full_matrices=False).Vh[:, :LANES]
            table, onwards = table @ axes.mT, axes @ onwards
        by_place[place] = table, onwards
    tables, weights = zip(*(by_place[place] for place in sorted(by_place)), strict=True)
    layers = [np.concatenate([biases, *weights], axis=1)]
    if coded:
        firsts = [*accumulate((table.shape[-1] for table in tables), initial=0)]
        layers = _decoding(layers[0], {firsts[place]: effects for place, effects in coded.items()})
    hidden = tuple(Layer(layer.shape[-1]) for layer in layers[:-1])
    pattern = Network(Architecture(tuple(Embedding(*table.shape[1:]) for table in tables), hidden, heads))
    networks = [copy(pattern) for _ in range(folds)]
    for fold, network in enumerate(networks):
        network.set_parameters(np.concatenate([part[fold] for part in (*layers, *tables)], axis=None))
    return networks


@cache
def _codes() -> Floats:
    codes = np.array([*product((-1.0, 0.0, 1.0), repeat=LANES)])
    return codes.compress(np.count_nonzero(codes, axis=1) == SIGNS, axis=0)


def _decoding(layer: Floats, coded: dict[int, Floats]) -> list[Floats]:
    """Add the effects of categories that outgrow an embedding, by the first of their inputs to the ``layer``.

    Its embedding gives a code of signs, and a ReLU for each value fires at its code alone. The rest of the sum passes
    through pairs of ReLUs, since x is relu(x) - relu(-x). So the two layers returned are still the linear model.
    """
    folds, inputs, outputs = layer.shape
    same = np.eye(min(inputs, outputs))[None].repeat(folds, axis=0)
    before, after = (same, layer) if inputs < outputs else (layer, same)
    first, second = [before, -before], [np.zeros((folds, 1, outputs)), after, -after]
    for start, effects in coded.items():
        first.append(np.zeros((folds, inputs, effects.shape[1])))
        first[-1][:, 0], first[-1][:, 1 + start : 1 + start + LANES] = 1 - SIGNS, _codes()[: effects.shape[1]].T
        second.append(effects)
    return [np.concatenate(first, axis=2), np.concatenate(second, axis=1)]


def _side_by_side(
    design: Design, heads: tuple[Head, ...], fits: list[tuple[Objective, Floats]]
) -> tuple[Floats, Floats, dict[int, Factors]]:
    """Return the biases and the dense features' weights for all the targets' outputs, and each category's factors."""
    folds, ends = len(fits[0][1]), np.array([*accumulate(head.units for head in heads)])
    layer, sparse = np.zeros((folds, 1 + design.width, ends[-1])), [list[Factors]() for _ in design.sparse]
    for objective, weights in fits:
        units = (ends[objective.targets, None] - np.arange(objective.outputs, 0, -1)).ravel()  # Of two, the second.
        intercepts, dense, *tables = (
            part.reshape(folds, part.shape[1] * part.shape[2], part.shape[3]).mT for part in objective.parts(weights)
        )
        layer[..., units] = np.concatenate([intercepts, dense], axis=1)
        for factors, table, basis in zip(sparse, tables, objective.bases, strict=True):
            onwards = np.zeros((folds, table.shape[-1], ends[-1]))
            onwards[..., units] = np.eye(len(units)) if basis is None else basis[:, 0].mT
            factors.append((table, onwards))
    biases, dense, categories = layer[:, :1], layer[:, 1:], dict[int, Factors]()
    for place, span in design.spans.items():
        categories[place] = dense[:, span], np.broadcast_to(np.eye(ends[-1]), (folds, ends[-1], ends[-1]))
    for place, factors in zip(design.sparse, sparse, strict=True):
        effects, onward = zip(*factors, strict=True)
        categories[place] = np.concatenate(effects, axis=2), np.concatenate(onward, axis=1)
    return biases, dense, categories


def _numbers(design: Design, dense: Floats, sample: Integers) -> dict[int, Factors]:
    count = len(design.numbers)
    carried_on = _cancel_out(dense[:, :count].mean(axis=0), design.dense(sample)[1 : 1 + count])
    flags = {place: count + index for index, place in enumerate(design.flagged)}
    by_place = {}
    for index, (place, line) in enumerate(lines_of(design.inputs, carried_on=carried_on).items()):
        table, features = line[:, None], [index]
        if place in flags:
            table, features = np.column_stack([table, np.arange(len(table)) == len(table) - 1]), [index, flags[place]]
        by_place[place] = table[None].repeat(len(dense), axis=0), dense[:, features]
    return by_place


def _cancel_out(weights: Floats, numbers: Floats) -> bool:
    """Say whether the numbers' effects mostly cancel, as those of a spectrum's bands do.

    Holding one of them at the end of its range while the others go on would then be ruinous. Otherwise it is the safe
    thing to do, since a far value is often a slip.
    """
    apart, together = numbers.var(axis=1) @ weights**2, (weights.T @ numbers).var(axis=1)
    return bool((apart > _CANCELLING * together + 1e-9).any())
