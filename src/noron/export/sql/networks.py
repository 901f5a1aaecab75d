"""All the members at once, with their weights as rows of data, so that the query's logic is as short for 24 as for one.

Layers take two forms in turn. Where the inputs are rows, GROUP BY sums them into a column for each unit. Where they are
columns, a join with a row of weights for each unit makes rows again. The first layer is multiplied into the embedding
tables beforehand, so that a row of the user's table only adds up one or two of their rows for each column. The
commonest row of each table goes into the biases, so that a cell which takes it costs nothing.
"""

from collections import defaultdict
from itertools import accumulate, repeat

import numpy as np

from noron.arrays import Floats
from noron.export.formulas import respond
from noron.export.plan import ExportPlan, Layer
from noron.export.sql.cells import first_places
from noron.export.sql.dialects import chained
from noron.export.sql.query import Query, StepScope
from noron.kernels.layout import Transfer

Level = tuple[Layer, ...]
"""One layer of each member."""

_DIGITS = {4: 7, 8: 14}  # For a weight of so many bytes.


def run_members(query: Query, plan: ExportPlan, places: str) -> str:
    """Return a step of (id, net, z0, z1, ...): each member's last net inputs."""
    depth = max(len(member.layers) for member in plan.members) | 1  # An odd layer ends in columns.
    first, *others = zip(*(_deepened(member.layers, depth) for member in plan.members), strict=True)
    folded = _fold(query, plan, first, places)
    source = f"{places} s {query.dialect.join} {folded} w ON w.place = s.place{_needed(plan, places)} GROUP BY id, net"
    step, earlier = query.select("layer1", _sums("z", "share", first), source, carrying="id, net"), first
    for number, (even, odd) in enumerate(zip(others[::2], others[1::2], strict=True), 1):
        step = _into_rows(query, f"layer{2 * number}", step, earlier, even)
        step, earlier = _into_columns(query, f"layer{2 * number + 1}", step, even, odd), odd
    return step


def _needed(plan: ExportPlan, places: str) -> str:
    """Return a WHERE that runs the members for gaps only on rows that have some."""
    if not (spare := [str(net) for net, member in enumerate(plan.members) if member.for_gaps]):
        return ""
    starts = first_places(plan.features)
    blanks = [str(starts[feature] + row) for feature, row in plan.gaps] or ["-1"]
    gapped = f"SELECT id FROM {places} WHERE place IN ({', '.join(blanks)})"
    return f"\nWHERE net NOT IN ({', '.join(spare)}) OR id IN ({gapped})"


def _deepened(layers: list[Layer], depth: int) -> list[Layer]:
    """Follow a network with layers that change nothing."""
    units, dtype = layers[-1][0].shape[1], layers[-1][0].dtype
    return layers + [(np.eye(units + 1, units, -1, dtype), Transfer.PURELIN)] * (depth - len(layers))


def _width(layers: Level) -> int:
    return max(len(matrix.T) for matrix, _ in layers)


def _sums(letter: str, signal: str, layers: Level) -> dict[str, str]:
    return {f"{letter}{unit}": f"SUM({signal} * w.w{unit})" for unit in range(_width(layers))}


def _fold(query: Query, plan: ExportPlan, first: Level, places: str) -> str:
    """Return a step of (place, net, w0, w1, ...): what each row of the tables adds to each member's first layer."""
    dialect, features = query.dialect, plan.features
    usual = [feature.table[feature.commonest].astype(float) for feature in features]
    head, *rest = (feature.table - row for feature, row in zip(features, usual, strict=True))
    # Every row takes shares of the first table that add up to 1, so a column of ones there feeds the biases.
    changes = [np.insert(head, 0, 1, axis=1), *rest]
    slots = accumulate((table.shape[1] for table in changes), initial=0)
    digits = _DIGITS[first[0][0].itemsize]
    rows = [
        (start + place, slot, len(values), *_packed(values, digits))
        for table, start, slot in zip(changes, first_places(features), slots, strict=False)
        for place, values in enumerate(table)
        if values.any()
    ]
    tables = query.inline("packed", "place slot size scale digits", rows)
    lanes = query.inline("lanes", "lane", ((lane,) for lane in range(max(row[2] for row in rows))))
    columns = {"slot": "slot + lane", "x": _unpacked(query, f"lane * {digits + 1} + 1", digits)}
    used = f"{tables} {dialect.join} {lanes} ON lane < size WHERE place IN (SELECT place FROM {places})"
    entries = query.select("entries", columns, used, carrying="place")

    weights = []
    for net, (member, (matrix, _)) in enumerate(zip(plan.members, first, strict=True)):
        biases = (matrix[0] + np.concatenate(usual)[member.slots] @ matrix[1:]).astype(matrix.dtype)
        weights += [(net, 0, biases), *zip(repeat(net), (member.slots + 1).tolist(), matrix[1:])]
    step = _weights(query, "layer1", weights)
    source = f"{entries} s {dialect.join} {step} w ON w.slot = s.slot GROUP BY place, net"
    return query.select("folded", _sums("w", "x", first), source, carrying="place, net")


def _into_rows(query: Query, name: str, step: str, earlier: Level, layers: Level) -> str:
    """From columns of net inputs to the next layer's, as (id, net, slot, z). Slot 0 is for the biases after it."""
    signals = {f"x{unit}": _response(query, earlier, f"z{unit}") for unit in range(_width(earlier))}
    step = query.select(f"{name}_inputs", signals, step, carrying="id, net")
    rows = [
        (net, slot, values)
        for net, (matrix, _) in enumerate(layers)
        for slot, values in enumerate(np.insert(matrix.T, 0, 0, axis=0))
    ]
    total = chained("+", ["w0", *(f"{signal} * w{place}" for place, signal in enumerate(signals, 1))])
    source = f"{step} s {query.dialect.join} {_weights(query, name, rows)} w ON w.net = s.net"
    return query.select(name, {"z": total}, source, carrying="id, s.net, slot")


def _into_columns(query: Query, name: str, step: str, earlier: Level, layers: Level) -> str:
    """From rows of net inputs to the next layer's, as (id, net, z0, z1, ...)."""
    signal = f"CASE WHEN slot = 0 THEN 1 ELSE {_response(query, earlier, 'z')} END"
    step = query.select(f"{name}_inputs", {"x": signal}, step, carrying="id, net, slot")
    rows = [(net, slot, values) for net, (matrix, _) in enumerate(layers) for slot, values in enumerate(matrix)]
    source = f"{step} s {query.dialect.join} {_weights(query, name, rows)} w ON w.net = s.net AND w.slot = s.slot"
    return query.select(name, _sums("z", "x", layers), f"{source} GROUP BY id, s.net", carrying="id, s.net")


def _response(query: Query, layers: Level, column: str) -> str:
    """Return a unit's output by the transfer function of whichever member the row belongs to."""
    nets = defaultdict(list)
    for net, (_, transfer) in enumerate(layers):
        nets[str(respond(transfer, StepScope(query).of(column)))].append(str(net))
    *others, last = nets
    arms = [f"WHEN net IN ({', '.join(nets[output])}) THEN {output}" for output in others]
    return f"CASE {' '.join(arms)} ELSE {last} END" if others else last


def _weights(query: Query, layer: str, rows: list[tuple[int, int, Floats]]) -> str:
    """Return a step of (net, slot, w0, w1, ...), in which the shorter rows end in zeros."""
    width, digits = max(len(values) for *_, values in rows), _DIGITS[rows[0][2].itemsize]
    packed = [(net, slot, *_packed(np.pad(values, (0, width - len(values))), digits)) for net, slot, values in rows]
    source = query.inline("packed", "net slot scale digits", packed)
    columns = {f"w{unit}": _unpacked(query, str(unit * (digits + 1) + 1), digits) for unit in range(width)}
    return query.select(f"{layer}_weights", columns, source, carrying="net, slot")


def _packed(values: Floats, digits: int) -> tuple[float, str]:
    """Return a scale, and the values as its whole multiples in one text, which parses far faster than literals."""
    scale = float(np.abs(values).max()) / (10**digits - 1)
    scale = scale if scale > 1e-100 else 1.0
    multiples = np.rint(values.astype(float) / scale).astype(np.int64).tolist()
    return scale, f"%{digits + 1}d" * len(multiples) % tuple(multiples)


def _unpacked(query: Query, start: str, digits: int) -> str:
    dialect = query.dialect
    return f"scale * {dialect.to_double(f'{dialect.substring}(digits, {start}, {digits + 1})')}"
