"""Small networks as plain arithmetic, with the weights written where they are used.

The embedding tables are multiplied into the first layer. Each feature becomes a few terms, such as a ramp between two
knots or a flag for a category, so that a first-layer unit is a weighted sum of terms like any other unit.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
from scipy.linalg import block_diag

from noron.arrays import Floats
from noron.export.answers import weighted
from noron.export.formulas import in_cycle, respond
from noron.export.plan import ExportPlan, Feature, Role
from noron.export.sql.dialects import chained, double
from noron.export.sql.query import Columns, StepScope, flag

_MOST_PRODUCTS, _MOST_TERMS, _MOST_LAYERS = 3000, 600, 4  # Beyond these, weights are shorter as rows of data.


def split(plan: ExportPlan) -> tuple[ExportPlan, ExportPlan | None]:
    """Return the part of a plan that every row needs, and any part for rows with gaps that is too large to join it."""
    if is_small(plan) or not any(member.for_gaps for member in plan.members):
        return plan, None

    def part(*, for_gaps: bool) -> ExportPlan:
        places = [place for place, member in enumerate(plan.members) if member.for_gaps == for_gaps]
        blends = {
            key: replace(blend, weights={places.index(place): each for place, each in blend.weights.items()})
            for key, blend in plan.blends.items()
            if blend.weights.keys() <= {*places}
        }
        members = [replace(plan.members[place], for_gaps=False) for place in places]
        return replace(plan, members=members, blends=blends)

    return part(for_gaps=False), part(for_gaps=True)


def is_small(plan: ExportPlan) -> bool:
    """Say whether a model is better written out than stored as rows."""
    rows = np.array([len(feature.table) - 1 for feature in plan.features])
    owners = np.repeat(np.arange(len(rows)), [feature.table.shape[1] for feature in plan.features])
    products, units = 0, 0
    seen = np.unique(owners[np.concatenate([member.slots for member in plan.members])])
    for member in plan.members:
        first, *later = (matrix for matrix, _ in member.layers)
        products += rows[np.unique(owners[member.slots])].sum() * first.shape[1] + sum(each.size for each in later)
        units += sum(matrix.shape[1] for matrix, _ in member.layers)
    depth = max(len(member.layers) for member in plan.members)
    return bool(products <= _MOST_PRODUCTS and rows[seen].sum() + 2 * units <= _MOST_TERMS and depth <= _MOST_LAYERS)


def blends_of(scope: StepScope, plan: ExportPlan) -> dict[tuple[Role, int], Columns]:
    """Return the blends and sums, as formulas on a step whose columns x0, x1, ... are the readings."""
    terms, changes, origins = [], [], []
    for feature in plan.features:
        x = scope.of(f"x{feature.column}")
        x = in_cycle(x, feature.cycle).kept() if feature.cycle else x
        origin, own = _terms(feature, str(x))
        terms += [Columns(scope, [term], x.depth) for term, _ in own]
        changes.append(np.reshape([change for _, change in own], (len(own), len(origin))))
        origins.append(origin)
    spread, usual = block_diag(*changes), np.concatenate(origins)
    firsts = []
    for member in plan.members:
        matrix = member.layers[0][0]
        firsts.append(np.vstack([matrix[0] + usual[member.slots] @ matrix[1:], spread[:, member.slots] @ matrix[1:]]))
    used = np.flatnonzero(np.hstack(firsts)[1:].any(axis=1))
    kept = [terms[place].kept() for place in used]
    inputs = Columns(scope, [*map(str, kept)], max((term.depth for term in kept), default=0))

    nets = []
    for member, first in zip(plan.members, firsts, strict=True):
        precision = member.layers[0][0].dtype
        net = _layer(inputs, first[[0, *used + 1]].astype(precision))
        for (_, transfer), (matrix, _) in zip(member.layers, member.layers[1:], strict=False):
            net = _layer(respond(transfer, net).kept(), matrix)
        nets.append(net)
    blends = {
        key: reduce(add, (weighted(blend, nets[member], weight) for member, weight in blend.weights.items()))
        for key, blend in plan.blends.items()
    }
    for key, blanks in plan.sums.items():
        blends[key] = scope.of(chained("+", [f"COALESCE(x{col}, {double(blank)})" for col, blank in blanks.items()]))
    return blends


def _layer(inputs: Columns, matrix: Floats) -> Columns:
    """Return the net inputs. A weight has the fewest digits that give it back in its own precision."""
    sums = []
    for bias, *weights in matrix.T:
        pairs = zip(weights, inputs.expressions, strict=True)
        products = [f"{double(float(str(weight)))} * {signal}" for weight, signal in pairs if weight]
        sums.append(chained("+", [double(float(str(bias))), *products]).replace("+ -", "- "))
    if (dialect := inputs.scope.query.dialect).has_decimal_literals:
        sums = [*map(dialect.to_double, sums)]
    return Columns(inputs.scope, sums, inputs.depth).kept()


def _terms(feature: Feature, x: str) -> tuple[Floats, list[tuple[str, Floats]]]:
    """Return a row of the feature's table, and the terms that lead from it to any other, each with what it adds."""
    table = feature.table.astype(float)
    if not len(feature.segments):
        origin = table[feature.commonest]
        return origin, [(flag(f"{x} = {place}"), row - origin) for place, row in enumerate(table)]
    knots = feature.segments[1:, 0].tolist()
    if feature.segments[:, 3].any():
        origin, terms = table[len(knots) // 2], [*_ramps(x, knots, table)]
    else:
        rows = table[feature.segments[:, 2].astype(int)]
        origin, terms = (
            rows[0],
            [*zip((flag(f"{x} >= {double(k)}") for k in knots), np.diff(rows, axis=0), strict=True)],
        )
    return origin, [*terms, (flag(f"{x} IS NULL"), table[feature.blank] - origin)]


def _ramps(x: str, knots: list[float], table: Floats) -> Iterator[tuple[str, Floats]]:
    """They lead away from the middle knot, since the outer ones may be so far off that sums from there would cancel."""

    def climb(start: float, width: float) -> str:
        return f"({x} - {double(start)}) / {double(width or 1)}"

    widths, rises = np.diff(knots), np.diff(table[: len(knots)], axis=0)
    if len(knots) == 3 and np.allclose(widths[0], widths[1], 1e-9, 0) and np.allclose(rises[0], rises[1], 1e-7, 0):
        low, middle, high = knots
        line = f"COALESCE({climb(middle, high - middle)}, 0)"
        yield f"CASE WHEN {x} < {double(low)} THEN -1 WHEN {x} > {double(high)} THEN 1 ELSE {line} END", rises[1]
        return
    for place, (low, high, rise) in enumerate(zip(knots, knots[1:], rises, strict=False)):
        if place < len(knots) // 2:
            arms = f"{x} < {double(low)} THEN -1 WHEN {x} < {double(high)} THEN {climb(high, high - low)}"
        else:
            arms = f"{x} >= {double(high)} THEN 1 WHEN {x} > {double(low)} THEN {climb(low, high - low)}"
        yield f"CASE WHEN {arms} ELSE 0 END", rise
