"""A table model's graph: an input for each column, and an output for each column that ``predict`` adds."""

from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from noron.export.answers import answers, weighted
from noron.export.formulas import days_since_1970, in_cycle
from noron.export.onnx.graph import Graph, Tensor, TensorName
from noron.export.plan import ExportPlan, Feature
from noron.export.readings import MISSING_MARKS, CellParser
from noron.messages import Message
from noron.models.predicting import NOTES_COLUMN
from noron.tables.inference.per_cent import LARGEST_SHARE

_ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,9})?)?Z?)?"


class _Cells(NamedTuple):
    """A column's readings, NaN where there is none; its cells as a note shows them; and which could not be read."""

    value: Tensor
    shown: TensorName
    is_unread: TensorName | bool = False


def table_graph(plan: ExportPlan) -> Graph:
    graph = Graph()
    names = [each.name for each in plan.readings] + [each.name for each in plan.description.targets]
    while any(graph.prefix in name for name in names):
        graph.prefix += "/"
    cells = [_read(graph, reading) for reading in plan.readings]
    first, *others = (_look_up(feature, cells[feature.column].value) for feature in plan.features)
    by_slot = graph.node("Transpose", first.beside(*others).name)  # Whole rows are gathered far faster than columns.
    nets = []
    for member in plan.members:
        taken = graph.node("Transpose", graph.node("Gather", by_slot, member.slots))
        nets.append(Tensor(graph, taken, len(member.slots), first.dtype).through(member.layers).to(np.float64))
    blends = {
        key: reduce(add, (weighted(blend, nets[member], weight) for member, weight in blend.weights.items()))
        for key, blend in plan.blends.items()
    }
    for key, terms in plan.sums.items():
        blends[key] = reduce(add, (_filled(cells[column].value, blank) for column, blank in terms.items()))
    for answer in answers(plan, blends):
        if answer.labels:
            graph.output(answer.name, graph.label(answer.labels, answer.value), np.array(answer.labels).dtype)
        else:
            graph.output(answer.name, answer.value.name, np.float64)
    notes = graph.node("Expand", "", graph.node("Shape", cells[0].shown))
    for reading, column in zip(plan.readings, cells, strict=True):
        notes = _noted(graph, notes, reading, column)
    graph.output(NOTES_COLUMN, notes, object)
    return graph


def _read(graph: Graph, reading: CellParser) -> _Cells:
    if reading.kind == "number":
        values = numbers = graph.input(reading.name, np.float64)
        for code in reading.style.missing_codes:
            values = graph.node("Where", graph.node("Equal", numbers, code), np.nan, values)
        if reading.scale == "shares":
            is_large = graph.node("Greater", graph.node("Abs", values), LARGEST_SHARE)
            values = graph.node("Where", is_large, graph.node("Div", values, 100.0), values)
        return _Cells(graph.doubles(values), numbers)
    text = _trimmed(graph, graph.input(reading.name, object))
    if known := reading.spellings:
        return _Cells(graph.doubles(_encoded(graph, text, known.places, known.other)), text)
    days, is_said = _dates(graph, text), graph.node("Equal", _encoded(graph, text, _missing_marks(), 0), 0)
    return _Cells(days, text, graph.node("And", is_said, graph.node("IsNaN", _flat(days))))


def _trimmed(graph: Graph, text: TensorName) -> TensorName:
    """ONNX has no trim. A split into one piece trims both ends in onnxruntime, but only the start in ONNX's reference.

    So a text that still ends in a space is cut there: at its first two spaces, once it has been given another.
    """
    text = _piece(graph, graph.node("StringSplit", text, maxsplit=0, results=2), 0)
    rows = _rows_where(graph, graph.node("RegexFullMatch", text, pattern="(?:[^ ]+ )+ *"))
    padded = _joined(graph, graph.node("Gather", text, rows), " ")
    cut = _piece(graph, graph.node("StringSplit", padded, delimiter="  ", maxsplit=1, results=2), 0)
    return graph.node("ScatterElements", text, rows, cut)


def _rows_where(graph: Graph, condition: TensorName) -> TensorName:
    return graph.node("Squeeze", graph.node("NonZero", condition), [0])


def _noted(graph: Graph, notes: TensorName, reading: CellParser, cells: _Cells) -> TensorName:
    """Add a column's notes to those so far. Text is slow, so it is made only for the rows that need any."""
    value, (low, high) = _flat(cells.value), map(float, reading.usual)
    is_odd = graph.node("Or", graph.node("Less", value, low), graph.node("Greater", value, high))
    is_quoted = is_noted = graph.node("Or", is_odd, cells.is_unread)
    if reading.gap:
        is_blank = (
            graph.node("Equal", value, float(reading.spellings.blank))
            if reading.spellings
            else graph.node("IsNaN", value)
        )
        is_noted = graph.node("Or", is_quoted, is_blank)
    rows = _rows_where(graph, is_noted)
    said, cell, is_odd, is_quoted = (
        graph.node("Gather", each, rows) for each in (notes, cells.shown, is_odd, is_quoted)
    )
    remark = graph.node("Where", is_odd, f"' {reading.oddity}", f"' {Message('cells.unreadable')}")
    note = graph.node(
        "Where", is_quoted, _joined(graph, f"{reading.name}: '", graph.cast(cell, object), remark), reading.gap or ""
    )
    parting = graph.node("Where", graph.node("Equal", said, ""), "", "; ")
    return graph.node("ScatterElements", notes, rows, _joined(graph, said, parting, note))


def _missing_marks() -> dict[str, int]:
    return {form: 1 for mark in (*MISSING_MARKS, "NaN", "NaT") for form in (mark, mark.upper(), mark.title())}


def _dates(graph: Graph, text: TensorName) -> Tensor:
    def split(whole: TensorName, gap: str, count: int) -> list[TensorName]:
        pieces = graph.node("StringSplit", _joined(graph, whole, gap * count), delimiter=gap, results=2)
        return [_piece(graph, pieces, place) for place in range(count)]

    is_iso = graph.node("RegexFullMatch", text, pattern=_ISO_DATE)
    (moment,) = split(graph.node("Where", is_iso, text, ""), "Z", 1)
    before, after = split(moment, "T", 2)
    date, clock = split(before, " ", 2)
    fields = [*split(date, "-", 3), *split(_joined(graph, clock, after), ":", 3)]
    year, month, day, hour, minute, second = (graph.doubles(_joined(graph, "0", field)) for field in fields)
    days, is_real = days_since_1970(year, month, day, (hour * 60 + minute) * 60 + (second * 1000 + 1e-6).floor() / 1000)
    return graph.doubles(graph.node("Where", graph.cast(is_real.name, bool), days.name, np.nan))


def _look_up(feature: Feature, value: Tensor) -> Tensor:
    graph = value.graph

    def pick(array: np.ndarray, places: Tensor) -> Tensor:
        rows = graph.node("Gather", array.reshape(len(array), -1), graph.cast(_flat(places), np.int64))
        return Tensor(graph, rows, array[0].size, array.dtype)

    if not len(feature.segments):
        return pick(feature.table, value)
    is_blank = graph.node("IsNaN", value.name)
    value = graph.doubles(graph.node("Where", is_blank, 0.0, value.name))
    value = in_cycle(value, feature.cycle) if feature.cycle else value
    low, high, places, climbs = feature.segments.T
    found = len(low) - 1 - value.below(np.append(low[1:], np.nan)).reduce("ReduceSum")
    low, high = low * climbs, np.where(climbs, high, 1)
    climb = (value.clip(low.min(), high.max()) - pick(low, found)) * pick(climbs, found) / pick(high - low, found)
    place = graph.doubles(graph.node("Where", is_blank, float(feature.blank), pick(places, found).name))
    climb = graph.doubles(graph.node("Where", is_blank, 0.0, climb.name))
    rises = np.diff(feature.table, axis=0, append=feature.table[-1:])
    return pick(feature.table, place) + pick(rises, place) * climb.to(rises.dtype)


def _filled(value: Tensor, blank: float) -> Tensor:
    graph = value.graph
    return graph.doubles(graph.node("Where", graph.node("IsNaN", value.name), blank, value.name))


def _flat(value: Tensor) -> TensorName:
    return value.graph.node("Reshape", value.name, [-1])


def _piece(graph: Graph, pieces: TensorName, place: int) -> TensorName:
    """Return one piece of each text that was split, or nothing where all of them had fewer."""
    padding = graph.node("Expand", "", graph.node("Concat", graph.node("Shape", pieces, end=1), [place + 1], axis=0))
    return graph.node("Gather", graph.node("Concat", pieces, padding, axis=1), place, axis=1)


def _encoded(graph: Graph, text: TensorName, codes: dict[str, int], other: int) -> TensorName:
    keys, values = zip(*codes.items(), strict=True)
    return graph.node(
        "LabelEncoder", text, domain="ai.onnx.ml", keys_strings=keys, values_int64s=values, default_int64=other
    )


def _joined(graph: Graph, *texts: str) -> TensorName:
    return TensorName(reduce(lambda left, right: graph.node("StringConcat", left, right), texts))
