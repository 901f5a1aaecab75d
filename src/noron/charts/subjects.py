"""Finding the target, outcome and held-out figures that a chart is about."""

from collections.abc import Iterable

from noron.charts.style import PALETTE, number
from noron.errors import NoronError
from noron.messages import Message, listed
from noron.models import TableModel
from noron.models.columns.classes import Classes
from noron.models.columns.number import moment
from noron.models.columns.targets import Target
from noron.models.explain.subject import target_place
from noron.models.validation.aggregates import MOST_RANKED, ClassAggregates, Ranking
from noron.models.validation.evaluation import Evaluation


def check_table_model(model: object) -> None:
    if not isinstance(model, TableModel):
        raise NoronError("charts.needs-model", name=type(model).__name__)


def find_target(model: TableModel, name: str | None) -> tuple[int, Target]:
    check_table_model(model)
    place = target_place(model.description.targets, name)
    return place, model.description.targets[place]


def as_classes(target: Target) -> Classes:
    if not isinstance(target, Classes):
        raise NoronError("charts.needs-classes", target=target.name)
    return target


def check_scored(judged: TableModel | Evaluation) -> None:
    if not judged.scores:
        why = judged.notes[0] if isinstance(judged, Evaluation) else Message("caution.no-score")
        raise NoronError("charts.needs-scores", why=why)


def find_classes(model: TableModel, name: str | None) -> tuple[Classes, ClassAggregates]:
    place, target = find_target(model, name)
    check_scored(model)
    classes, aggregates = as_classes(target), model.description.aggregates[place]
    assert isinstance(aggregates, ClassAggregates)
    return classes, aggregates


def commonest(target: Classes, most: int) -> list[int]:
    """Return the places of the commonest classes, in the order of the labels. Small ones serve only if they must."""
    places = target.large if target.large[1:] else range(len(target.labels))
    return sorted(sorted(places, key=lambda place: -target.shares[place])[:most])


def outcomes(model: TableModel, target: Classes, outcome: object) -> list[str]:
    """Return the class asked for. Failing that, the rarer of two, or as many as there are colours."""
    if outcome is not None:
        return [model.outcome_pair(outcome, target=target.name)[0]]
    if len(target.labels) == 2:
        return [target.labels[target.shares[1] <= target.shares[0]]]
    return [target.labels[place] for place in commonest(target, len(PALETTE))]


def colour_of(target: Classes, outcome: str) -> str:
    """A class has the same colour in every chart."""
    coloured = [target.labels[place] for place in commonest(target, len(PALETTE))]
    return PALETTE[coloured.index(outcome) if outcome in coloured else 0]


def ranking_of(aggregates: ClassAggregates, outcome: str) -> Ranking:
    if outcome not in aggregates.by_class:
        raise NoronError("charts.outcome-not-kept", most=MOST_RANKED, outcome=outcome, kept=listed(aggregates.by_class))
    return aggregates.by_class[outcome]


def plotted(target: Target, values: Iterable[float | None]) -> list[float | str | None]:
    """Return a quantity's values as an axis takes them, which for a date is not as a number of days."""
    if target.style.kind != "date":
        return list(values)
    return [None if value is None else moment(value) for value in values]


def shown(target: Target, value: float) -> str:
    return target.written(value) if target.style.kind == "date" else number(value)


def in_words(target: Target, outcome: str) -> str:
    """A label such as 1 or true means little without its column's name."""
    return f"{target.name} = {outcome}" if isinstance(target, Classes) and target.label_type != "String" else outcome
