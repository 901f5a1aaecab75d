"""What the first sheet holds for a model: the columns to fill in, and a formula for each prediction column."""

from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from noron.export.answers import Answer, answers, weighted
from noron.export.estimators import decided
from noron.export.excel.cells import read_all
from noron.export.excel.workings import LARGEST, Cells, Workings, literal
from noron.export.formulas import SECONDS_A_DAY, in_cycle, respond
from noron.export.plan import ExportPlan, Feature, layers_of
from noron.export.readings import CellParser
from noron.messages import say
from noron.models.columns.category import CategoryInput
from noron.models.columns.inputs import main_inputs
from noron.models.predicting import NOTES_COLUMN
from noron.networks.architecture import TRANSFERS
from noron.tables import ColumnStyle
from noron.tables.inference.dates import SERIAL_OF_1970

DATE, TEXT, GENERAL = "yyyy-mm-dd", "@", "General"
_CHANCE, _AMOUNT = "0.0%", "#,##0.00##"


@dataclass(frozen=True)
class Field:
    """A column of the first sheet. An input may have ``choices`` and a ``hint``, and a result has a ``formula``."""

    name: str
    number_format: str = GENERAL
    formula: str = ""
    choices: list[str] = field(default_factory=list)
    hint: str = ""


def table_form(workings: Workings, plan: ExportPlan) -> list[Field]:
    values, notes = read_all(workings, plan.readings)
    positions = [_position(workings, feature, values[feature.column]) for feature in plan.features]
    start = workings.width
    for feature, at in zip(plan.features, positions, strict=True):
        table = workings.block(feature.table.tolist())
        row = f"INDEX({table},INT({at})+1,0)"
        if len(feature.segments):
            following = f"INDEX({table},MIN(INT({at})+2,{len(feature.table)}),0)"
            row = f"{row}*(1-{at}+INT({at}))+{following}*({at}-INT({at}))"
        workings.add(row, feature.table.shape[1])
    slots = workings.since(start)
    nets = [slots.taken(member.slots.tolist()).through(member.layers) for member in plan.members]
    blends = {
        key: reduce(add, (weighted(blend, nets[member], weight) for member, weight in blend.weights.items())).kept()
        for key, blend in plan.blends.items()
    }
    for key, blanks in plan.sums.items():
        terms = (f'IF({values[at]}="",{literal(blank)},{values[at]})' for at, blank in blanks.items())
        blends[key] = workings.add("+".join(terms))
    chances = tuple(f"{target.name}_probability" for target in plan.description.targets if target.labels)
    results = [
        Field(each.name, _format(each, is_chance=each.name.startswith(chances)), workings.shown(_written(each)))
        for each in answers(plan, blends)
    ]
    return [*_inputs(plan), *results, Field(NOTES_COLUMN, formula=workings.shown(notes))]


def _inputs(plan: ExportPlan) -> list[Field]:
    sources, fields = {source.name: source for source in main_inputs(plan.description.inputs)}, []
    for reading in plan.readings:
        source, is_date = sources[reading.name], "date" in (reading.kind, reading.style.made_from)
        if isinstance(source, CategoryInput) and reading.spellings:
            choices = (
                []
                if source.grouping
                else sorted(source.labels, key=lambda label: (len(label) * label.isdigit(), label))
            )
            hint = say("excel.a-label" if choices else "excel.any-text")
            fields.append(Field(reading.name, DATE if is_date else TEXT, choices=choices, hint=hint))
        else:
            hint = say("excel.a-date" if is_date else "excel.a-number")
            fields.append(Field(reading.name, DATE if is_date else GENERAL, hint=hint))
    return fields


def _position(workings: Workings, feature: Feature, value: str) -> str:
    """Return the address of a reading's place in a feature's table, which may lie between two rows."""
    if not len(feature.segments):
        return value
    x = value
    if feature.cycle:
        x = str(in_cycle(Cells(workings, f"N({value})", 1), feature.cycle).kept())
    low, high, places, climbs = feature.segments.clip(-LARGEST, LARGEST).T
    slopes = np.divide(0.5, high / 2 - low / 2, out=np.zeros(len(low)), where=(climbs > 0) & (high > low))
    place, origin, slope = (
        f"LOOKUP({x},{workings.listed(low.tolist())},{workings.listed(each.tolist())})"
        for each in (places, low * climbs, slopes)
    )
    return workings.cell(f'IF({value}="",{feature.blank},{place}+({x}-{origin})*{slope})')


def _format(answer: Answer[Cells], *, is_chance: bool) -> str:
    if answer.labels:
        return DATE if hasattr(answer.labels[0], "year") else GENERAL
    return DATE if answer.is_date else _CHANCE if is_chance else _AMOUNT


def _written(answer: Answer[Cells]) -> str:
    if answer.labels:
        return f"INDEX({answer.value.workings.listed(answer.labels)},{answer.value.kept()}+1)"
    if answer.is_date:
        return str((answer.value * SECONDS_A_DAY).rounded() / SECONDS_A_DAY + SERIAL_OF_1970)
    return str(answer.value)


def estimator_form(workings: Workings, estimator: Any) -> list[Field]:
    """An estimator takes no blanks, so a row with one gets a note and no prediction."""
    network = estimator._network()
    (head,), width = network.architecture.heads, network.architecture.columns
    names = list(getattr(estimator, "feature_names_in_", [f"x{place}" for place in range(width)]))
    style, anything = ColumnStyle("number"), (-LARGEST, LARGEST)
    parsers = [CellParser(name, style, anything, "", say("excel.needed", name=name)) for name in names]
    values, notes = read_all(workings, parsers, say("excel.not-a-number"))
    notes, start = workings.cell(notes), workings.width
    for value in values:
        workings.cell(f"N({value})")
    signals = workings.since(start)
    if scaling := estimator._scaling("input"):
        signals = (signals - scaling.centre).kept()
        signals = (
            signals.times(scaling.factor) if scaling.factor.ndim == 2 else signals * scaling.factor
        ) + scaling.middle
    outputs = respond(TRANSFERS[head.transfer], signals.through(layers_of(network)))
    if scaling := estimator._scaling("target"):
        outputs = (outputs - scaling.middle) * scaling.units + scaling.centre
    results = [
        Field(each.name, shape, workings.shown(f'IF({notes}="",{_written(each)},"")'))
        for each, shape in _estimated(estimator, outputs.kept())
    ]
    inputs = [Field(name, hint=say("excel.a-number")) for name in names]
    return [*inputs, *results, Field(NOTES_COLUMN, formula=workings.shown(notes))]


def _estimated(estimator: Any, outputs: Cells) -> list[tuple[Answer[Cells], str]]:
    def numbered(values: Cells, shape: str) -> list[tuple[Answer[Cells], str]]:
        names = [f"predicted_{unit}" for unit in range(values.width)] if values.width > 1 else ["predicted"]
        return [(Answer(name, values.part(unit, unit + 1)), shape) for unit, name in enumerate(names)]

    if not hasattr(estimator, "predict_proba"):
        return numbered(outputs, _AMOUNT)
    classes, (chosen, chances) = estimator.classes_.tolist(), decided(estimator, outputs)
    if estimator._multilabel:
        results = numbered(chosen.kept(), GENERAL)
    else:
        results = [(Answer("predicted", chosen, classes), GENERAL)]
    chances = chances.kept()
    return results + [
        (Answer(f"probability_{label}", chances.part(unit, unit + 1)), _CHANCE) for unit, label in enumerate(classes)
    ]
