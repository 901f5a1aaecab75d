"""What a table model computes, in the same terms whichever recipe made it.

Each column is read as one number. That gives a position in the table of each of the column's features, and the
tables' rows, side by side, fill the slots from which the members take their inputs. The members' answers are blended.
Besides the model's own networks, the members are its surrogates, and one linear gauge of each row's noise and gaps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from itertools import accumulate, pairwise
from typing import Any, Literal

import msgspec
import numpy as np

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.export.readings import CellParser, reading_of
from noron.forks import check_not_stranded
from noron.kernels.layout import Transfer
from noron.models import TableModel
from noron.models.columns.anchored import Anchored
from noron.models.columns.groupings import Buckets
from noron.models.columns.inputs import Cycle, Input, places_by_column
from noron.models.columns.number import NumberInput
from noron.models.dataset import pick
from noron.models.recipes.surrogate import Brief, Surrogate
from noron.models.schema import Description, MemberSpec
from noron.models.trend import FARTHEST
from noron.networks.architecture import TRANSFERS
from noron.networks.network import Network

Layer = tuple[Floats, Transfer]
"""The weights, with a column for each unit and the biases as row 0, and what follows them."""

Role = Literal["usual", "noise", "harm", "surrogate", "variance", "beyond", "anchor", "scale"]
"""What a blend gives a target: its usual outputs, the log of its noise's scale, a part of ``Surrogate.amended``, or the
periods by which a row lies beyond the end of its trend. An ``Anchored`` quantity's anchor and scale come straight from
the readings, since a network's single precision would blur them."""

_LARGEST = float(np.finfo(float).max)


@dataclass(frozen=True)
class Feature:
    """An embedding table for the reading at place ``column``, or for its place in a ``cycle``.

    Words go straight to their row, and have no ``segments``. For a number, each segment is a row of (low, high, place,
    climbs): from low to below high it takes the table's row at that place, or if it climbs, a line on to the next.
    Training took the row at ``commonest`` most often.
    """

    column: int
    cycle: Cycle | None
    segments: Floats
    blank: int
    commonest: int
    table: Floats


@dataclass(frozen=True)
class ExportedNetwork:
    """A network, up to its last net inputs. One that is ``for_gaps`` need not be run for rows that have none."""

    slots: Integers
    layers: list[Layer]
    for_gaps: bool = False


@dataclass(frozen=True)
class Blend:
    """The responses of a ``span`` of last units, times the blend ``weights`` of the members at some places, summed."""

    span: tuple[int, int]
    transfer: Transfer
    weights: dict[int, float]


@dataclass(frozen=True)
class ExportPlan:
    """``blends`` go by their role and their target's place. Each of the ``gaps`` is a feature's place and a row.

    So do the ``sums`` of readings, which give for each reading's place what a blank counts as.
    """

    description: Description
    readings: list[CellParser]
    features: list[Feature]
    members: list[ExportedNetwork]
    blends: dict[tuple[Role, int], Blend]
    gaps: list[tuple[int, int]]
    sums: dict[tuple[Role, int], dict[int, float]]


def plan_of(model: Any) -> ExportPlan:
    """Describe a table model."""
    if not isinstance(model, TableModel):
        raise NoronError("export.not-a-table-model", name=type(model).__name__)
    check_not_stranded()
    if texts := [source.name for source in model.description.inputs if source.style.kind == "text"]:
        raise NoronError("text.no-export", column=texts[0])
    known, draft = model.description, _Draft(model.description)
    draft.add_ensemble(model.networks)
    for surrogate in model.surrogates:
        draft.add_surrogate(surrogate)
    draft.add_gauge()

    seen, targets = {known.inputs[place].name for place, _ in draft.tables}, {each.name for each in known.targets}
    readings = [
        reading_of(check) for check in model.checks if check.source.name in seen or check.source.name not in targets
    ]
    columns = {reading.name: index for index, reading in enumerate(readings)}
    dtype = np.result_type(*{table.dtype for tables in draft.tables.values() for table in tables})
    features = [
        _feature(known.inputs[place], columns[known.inputs[place].name], list(knots), np.hstack(tables, dtype=dtype))
        for (place, knots), tables in draft.tables.items()
    ]
    firsts = dict(zip(draft.tables, accumulate((each.table.shape[1] for each in features), initial=0), strict=False))
    members = [
        ExportedNetwork(
            np.array([firsts[key] + slot for key, slots in taken for slot in slots], np.int64), layers, for_gaps
        )
        for taken, layers, for_gaps in draft.members
    ]
    gaps = [
        (index, row)
        for index, (place, _) in enumerate(draft.tables)
        for row in _gap_rows(known, place, features[index].blank)
    ]
    return ExportPlan(known, readings, features, members, draft.blends, gaps, dict(_sums(known, columns)))


def _sums(known: Description, columns: dict[str, int]) -> Iterator[tuple[tuple[Role, int], dict[int, float]]]:
    typical = {source.name: source.typical_cell for source in known.inputs}
    for place, target in enumerate(known.targets):
        if isinstance(target, Anchored):
            yield ("anchor", place), {columns[name]: typical[name] for name in target.anchors}
            yield ("scale", place), {columns[target.scale]: typical[target.scale]}


def _gap_rows(known: Description, place: int, blank: int) -> range:
    """Return the rows of an input's table that are gaps: none, its ``blank``, or the next one for unseen values too."""
    briefs = [(brief, brief.sees.index(place)) for brief in known.surrogates if place in brief.sees]
    return range(blank, blank + max(((at in brief.averaged) + (at in brief.unseen) for brief, at in briefs), default=0))


_Key = tuple[int, tuple[float, ...]]
"""A feature, by its input's place and its knots."""
_Slots = tuple[_Key, range]


@dataclass
class _Draft:
    """A plan whose features still grow by ``tables``, so that the members' slots are counted within each feature."""

    known: Description
    tables: dict[_Key, list[Floats]] = field(default_factory=dict)
    members: list[tuple[list[_Slots], list[Layer], bool]] = field(default_factory=list)
    blends: dict[tuple[Role, int], Blend] = field(default_factory=dict)

    def slots(self, place: int, table: Floats, knots: list[float] | None = None) -> _Slots:
        """Add a table for an input, by default with the input's own knots, unless it is there already."""
        key = place, tuple(self.known.inputs[place].table_knots if knots is None else knots)
        tables, start = self.tables.setdefault(key, []), 0
        for other in tables:
            if np.array_equal(other, table):
                break
            start += other.shape[1]
        else:
            tables.append(table)
        return key, range(start, start + table.shape[1])

    def member(self, slots: list[_Slots], layers: list[Layer], *, for_gaps: bool = False) -> int:
        self.members.append((slots, layers, for_gaps))
        return len(self.members) - 1

    def add_ensemble(self, networks: list[Network]) -> None:
        """A target that none of them answers has a blend of 0, so a model with no networks gets a silent one."""
        known, spans = self.known, _spans([target.head.units for target in self.known.targets])
        for spec, network in zip(known.members, networks, strict=True):
            if network.architecture.embeddings:
                slots = [*map(self.slots, spec.sees, network.tables())]
            else:
                slots = [self.slots(place, *_encoding(known.inputs[place], known)) for place in spec.sees]
            member = self.member(slots, _aligned_layers(known, spec, network))
            for place, _, transfer in _heads(known, spec):
                blend = self.blends.setdefault(("usual", place), Blend(spans[place], transfer, {}))
                blend.weights[member] = spec.blend_weight
        if not networks:
            nothing = self.slots(0, np.zeros((known.inputs[0].rows, 1)))
            self.member([nothing], [(np.zeros((2, spans[-1][1])), Transfer.PURELIN)])
        for place, span in enumerate(spans):
            self.blends.setdefault(("usual", place), Blend(span, Transfer.PURELIN, {0: 0.0}))

    def add_surrogate(self, surrogate: Surrogate) -> None:
        """No input is ever left out of an export, so the flags that would say so stay at 0."""
        brief, tables = surrogate.brief, surrogate.network.tables()
        slots = [*map(self.slots, brief.sees, tables)]
        for place, table in zip(pick(brief.sees, brief.flagged), tables[len(brief.sees) :], strict=True):
            slots.append(self.slots(place, table[:1].repeat(self.known.inputs[place].rows, axis=0)))
        member, heads = self.member(slots, layers_of(surrogate.network), for_gaps=True), brief.architecture.heads
        for place, head, span in zip(brief.answers, heads, _spans([head.units for head in heads]), strict=True):
            self.blends["surrogate", place] = Blend(span, TRANSFERS[head.transfer], {member: 1.0})
        if surrogate.variance:
            member = self.member(self._gaps(brief), layers_of(surrogate.variance), for_gaps=True)
            quantities = [place for place in brief.answers if self.known.targets[place].is_continuous]
            for unit, place in enumerate(quantities):
                self.blends["variance", place] = Blend((unit, unit + 1), Transfer.EXP, {member: 1.0})

    def add_gauge(self) -> None:
        """Add a unit for each sum over a row's cells: a surrogate's harms, a quantity's noise, and the time gone by."""
        known = self.known
        sums: list[tuple[Role, Sequence[int], list[_Slots], list[float]]] = [
            ("harm", brief.answers, self._gaps(brief), brief.harms) for brief in known.surrogates
        ]
        for place, target in enumerate(known.targets):
            if target.noise:
                logs = [
                    self.slots(each.place(known.inputs), np.array(each.logs, np.float32)[:, None])
                    for each in target.noise
                ]
                sums.append(("noise", [place], logs, [1.0] * len(logs)))
            if trend := target.trend:
                knots = [trend.end, trend.end + FARTHEST * trend.period]
                periods = np.array([[0], [FARTHEST], [0]], np.float32)
                time = places_by_column(known.inputs)[trend.column][0]
                sums.append(("beyond", [place], [self.slots(time, periods, knots)], [1.0]))
        if not sums:
            return
        units = np.repeat(np.eye(len(sums)), [len(weights) for *_, weights in sums], axis=0)
        matrix = np.insert(units * np.concatenate([weights for *_, weights in sums])[:, None], 0, 0, axis=0)
        member = self.member([each for _, _, slots, _ in sums for each in slots], [(matrix, Transfer.PURELIN)])
        for unit, (role, places, *_) in enumerate(sums):
            self.blends |= {(role, place): Blend((unit, unit + 1), Transfer.PURELIN, {member: 1.0}) for place in places}

    def _gaps(self, brief: Brief) -> list[_Slots]:
        """Return a slot for each input that a surrogate sees, which is 1 for a gap and otherwise 0."""
        slots = []
        for place in brief.sees:
            source = self.known.inputs[place]
            is_gap = np.isin(range(source.rows), _gap_rows(self.known, place, source.blank))
            slots.append(self.slots(place, is_gap.astype(np.float32)[:, None]))
        return slots


def layers_of(network: Network) -> list[Layer]:
    """Return a network's layers, without the transfer functions of its heads."""
    transfers = [TRANSFERS[layer.transfer] for layer in network.architecture.hidden]
    return list(zip(network.layers(), [*transfers, Transfer.PURELIN], strict=True))


def _spans(sizes: list[int]) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(sizes, initial=0)))


@singledispatch
def _encoding(source: Input, known: Description) -> tuple[Floats, list[float]]:
    """Tabulate what a network without embeddings is fed for an input. Also return the table's knots."""
    return known.recipe.encode([source], [np.arange(source.rows, dtype=float)]), []


@_encoding.register
def _number_encoding(source: NumberInput, known: Description) -> tuple[Floats, list[float]]:
    """That is a line between the ends where the number is cut."""
    reach = FARTHEST * (source.spread or 1.0)
    knots = np.clip([source.mean - reach, source.mean, source.mean + reach], -_LARGEST, _LARGEST).tolist()
    return known.recipe.encode([msgspec.structs.replace(source, cycle=None)], [np.array([*knots, np.nan])]), knots


@singledispatch
def _feature(source: Input, column: int, knots: list[float], table: Floats) -> Feature:
    segments = np.empty((0, 4))
    if source.style.kind in ("number", "date"):
        edges = source.grouping.edges if isinstance(source.grouping, Buckets) else []
        segments = np.array([(*ends, place, 0) for place, ends in enumerate(pairwise([-_LARGEST, *edges, _LARGEST]))])
    return Feature(column, None, segments, source.blank, int(np.argmax([*source.shares, source.blanks])), table)


@_feature.register
def _number_feature(source: NumberInput, column: int, knots: list[float], table: Floats) -> Feature:
    places, climbs = [0, *range(len(knots))], [0, *[1] * (len(knots) - 1), 0]
    segments = np.column_stack([[-_LARGEST, *knots], [*knots, _LARGEST], places, climbs])
    shares = [*np.pad(source.shares, int(source.reach > 0)), source.missing_share]
    commonest = np.argmax(shares) if knots == source.table_knots and not source.bends else (len(knots) - 1) // 2
    return Feature(column, source.cycle, segments, len(knots), int(commonest), table)


def _aligned_layers(known: Description, spec: MemberSpec, network: Network) -> list[Layer]:
    """Return a network's layers, the last with a unit for each of all the targets' outputs, in their order."""
    *hidden, (last, transfer) = layers_of(network)
    blocks = [np.zeros((len(last), target.head.units), last.dtype) for target in known.targets]
    for place, start, _ in _heads(known, spec):
        blocks[place] = last[:, start : start + blocks[place].shape[1]]
    return [*hidden, (np.hstack(blocks), transfer)]


def _heads(known: Description, spec: MemberSpec) -> Iterator[tuple[int, int, Transfer]]:
    """Yield each answered target's place, first unit and transfer function. Microsoft's Missing is passed over."""
    start, remaining = 0, iter(spec.architecture.heads)
    for place in spec.answers:
        heads = [next(remaining) for _ in known.recipe.heads(known.targets[place])]
        yield place, start, TRANSFERS[heads[0].transfer]
        start += sum(head.units for head in heads)
