"""A table model's graph: an input for each column, and an output for each column that ``predict`` adds."""

from functools import reduce
from operator import add

import numpy as np

from noron.export.answers import answers, voices
from noron.export.formulas import days_since_1970, in_cycle
from noron.export.onnx.graph import Graph, Name, Tensor
from noron.export.plan import Feature, Plan
from noron.export.readings import MISSING_MARKS, Reading
from noron.models.inputs import UNREADABLE
from noron.models.model import NOTES_COLUMN

_ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,9})?)?Z?)?"


def table_graph(plan: Plan) -> Graph:
    graph = Graph()
    while any(graph.prefix in each.name for each in (*plan.readings, *plan.description.targets)):
        graph.prefix += "/"
    values, notes = zip(*(_read(graph, reading) for reading in plan.readings), strict=True)
    first, *others = (_look_up(feature, values[feature.column]) for feature in plan.features)
    slots = first.beside(*others)
    parts = [voices(plan, slots.columns(member.slots).through(member.layers), member.says) for member in plan.members]
    for answer in answers(plan, [reduce(add, by_member) for by_member in zip(*parts, strict=True)]):
        if answer.labels:
            graph.output(answer.name, graph.label(answer.labels, answer.value), np.array(answer.labels).dtype)
        else:
            graph.output(answer.name, answer.value.name, np.float64)
    graph.output(NOTES_COLUMN, reduce(lambda said, note: _continued(graph, said, note), notes), object)
    return graph


def _read(graph: Graph, reading: Reading) -> tuple[Tensor, Name]:
    """Return a column's readings, NaN where there is none, and its notes, empty where there is none."""
    remark: str = ""
    if reading.kind == "number":
        cells = graph.input(reading.name, np.float64)
        value, text = graph.doubles(cells), graph.cast(cells, object)
    else:
        cells = graph.input(reading.name, object)
        text = _piece(graph, graph.node("StringSplit", cells, maxsplit=0, results=2), 0)
        if known := reading.spellings:
            value = graph.doubles(_encoded(graph, text, known.places, known.other))
        else:
            value = _dates(graph, text)
            is_said = graph.node("Equal", _encoded(graph, text, _missing_marks(), 0), 0)
            remark = graph.node("Where", graph.node("And", is_said, graph.node("IsNaN", _flat(value))), UNREADABLE, "")
    low, high = map(float, reading.usual)
    is_odd = graph.node("Or", graph.node("Less", _flat(value), low), graph.node("Greater", _flat(value), high))
    remark = graph.node("Where", is_odd, reading.oddity, remark)
    note = _joined(graph, f"{reading.name}: '", text, "' ", remark)
    return value, graph.node("Where", graph.node("Equal", remark, ""), "", note)


def _missing_marks() -> dict[str, int]:
    return {form: 1 for mark in (*MISSING_MARKS, "NaN", "NaT") for form in (mark, mark.upper(), mark.title())}


def _dates(graph: Graph, text: Name) -> Tensor:
    def split(whole: Name, gap: str, count: int) -> list[Name]:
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
        return graph.doubles(graph.node("Gather", array, graph.cast(places.name, np.int64)), array[0].size)

    if not len(feature.segments):
        return pick(feature.table, value)
    is_blank = graph.node("IsNaN", value.name)
    value = graph.doubles(graph.node("Where", is_blank, 0.0, value.name))
    value = in_cycle(value, feature.cycle) if feature.cycle else value
    low, high, places, climbs = feature.segments.T
    found = (1 - value.below(np.append(low[1:], np.nan))).reduce("ReduceSum") - 1
    low, high = low * climbs, np.where(climbs, high, 1)
    climb = (value.clip(low.min(), high.max()) - pick(low, found)) * pick(climbs, found) / pick(high - low, found)
    place = graph.doubles(graph.node("Where", is_blank, float(feature.blank), pick(places, found).name))
    climb = graph.doubles(graph.node("Where", is_blank, 0.0, climb.name))
    rises = np.diff(feature.table, axis=0, append=feature.table[-1:])
    return pick(feature.table, place) + pick(rises, place) * climb


def _flat(value: Tensor) -> Name:
    return value.graph.node("Reshape", value.name, [-1])


def _piece(graph: Graph, pieces: Name, place: int) -> Name:
    """Return one piece of each text that was split, or nothing where all of them had fewer."""
    padding = graph.node("Expand", "", graph.node("Concat", graph.node("Shape", pieces, end=1), [place + 1], axis=0))
    return graph.node("Gather", graph.node("Concat", pieces, padding, axis=1), place, axis=1)


def _encoded(graph: Graph, text: Name, codes: dict[str, int], other: int) -> Name:
    keys, values = zip(*codes.items(), strict=True)
    return graph.node(
        "LabelEncoder", text, domain="ai.onnx.ml", keys_strings=keys, values_int64s=values, default_int64=other
    )


def _joined(graph: Graph, *texts: str) -> Name:
    return Name(reduce(lambda left, right: graph.node("StringConcat", left, right), texts))


def _continued(graph: Graph, said: Name, note: Name) -> Name:
    is_alone = graph.node("Or", graph.node("Equal", said, ""), graph.node("Equal", note, ""))
    return _joined(graph, said, graph.node("Where", is_alone, "", "; "), note)
