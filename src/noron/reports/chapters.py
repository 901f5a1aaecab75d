"""What a report says and shows about one target."""

from dataclasses import dataclass
from functools import singledispatch

import plotly.graph_objects as go

from noron import charts
from noron.charts.subjects import colour_of, outcomes
from noron.messages import Message
from noron.models import TableModel, list_record
from noron.models.columns.classes import Classes
from noron.models.columns.targets import Target
from noron.models.summary import introduce, score_rows, step_heading, step_rows
from noron.models.validation.metrics import Scores
from noron.options import Progress, stage
from noron.reports.wording import Tile, class_rows, tiles

_MOST_EFFECTS, _MOST_BARS = 4, 10
_LEAST_IMPORTANCE = 0.04
_EFFECT_HEIGHT = 300


@dataclass(frozen=True)
class Scorecard:
    """``table`` has a row of headings, then the network and each baseline. Only classes have a ``confusion``."""

    scores: Scores
    tiles: list[Tile]
    table: list[list[str]]
    confusion: go.Figure | None
    by_class: list[list[str]]

    @classmethod
    def of(cls, target: Target, scores: Scores, confusion: go.Figure | None) -> "Scorecard":
        return cls(scores, tiles(target, scores), score_rows(target, scores), confusion, class_rows(target, scores))


@dataclass(frozen=True)
class Chapter:
    """``key`` gives the colour of each class in the ``effects``, which are by column.

    ``lists`` say what a list of the likeliest rows caught, and ``steps`` is a history's table of scores.
    """

    name: str
    introduction: str
    scorecard: Scorecard | None
    columns: int
    leading: list[str]
    figures: dict[str, go.Figure]
    effects: dict[str, go.Figure]
    key: dict[str, str]
    lists: list[Message]
    step_heading: str
    steps: list[list[str]]


def chapter(model: TableModel, place: int, progress: Progress | None) -> Chapter:
    target = model.description.targets[place]
    name = target.name
    importance = model.importance(target=name, progress=stage(progress, 0, 2))
    ranked = importance.head(_MOST_EFFECTS).iter_rows()
    leading = [column for rank, (column, share) in enumerate(ranked) if share >= _LEAST_IMPORTANCE or not rank]
    own, key = _figures(target, model)
    confusion = own.pop("confusion", None)
    # A series' forecast may rest on one column alone. That the prediction follows its anchors needs no chart.
    most = max(1, int((importance.to_series(1).head(_MOST_BARS) > 0).sum())) if target.leans_on else _MOST_BARS
    figures = {"importance": charts.importance(model, most=most, target=name)} | own
    uncharted = model.description.who, *target.leans_on
    charted = [column for column in leading if is_charted(target) and column not in uncharted]
    drawn = {column: charts.effect(model, column, target=name) for column in charted}
    effects = {column: figure for column, figure in drawn.items() if len(figure.data[0].x) > 1}
    for figure in effects.values():
        figure.update_layout(showlegend=False, height=_EFFECT_HEIGHT)
        if figure.layout.yaxis.title.text:  # The column runs along the bottom, and its name is already the heading.
            figure.update_xaxes(title=None)
    card = Scorecard.of(target, model.scores[place], confusion) if model.scores else None
    if progress:
        progress(1.0)
    introduction = introduce(target, model.description.rows, with_small=False)
    lists = list_record.of_model(target, model.description.aggregates[place]) if card and not target.small else []
    named = [f"“{column}”" for column in leading] if any(", " in column for column in leading) else leading
    steps = step_heading(target), step_rows(model.description, target)
    return Chapter(name, introduction, card, len(importance), named, figures, effects, key, lists, *steps)


@singledispatch
def _figures(target: Target, model: TableModel) -> tuple[dict[str, go.Figure], dict[str, str]]:
    """Return the charts that suit a kind of target, and the colours of any classes."""
    name, figures = target.name, {}
    if model.outcomes(target=name)[1:] and not target.leans_on:
        figures["favors"] = charts.favors(model, most=12, target=name)
    if model.scores:
        predicted = charts.predicted_against_actual(model, target=name)
        if not target.leans_on or len(predicted.data[-1].x) > 1:  # One series' rows may make a single group.
            figures["predicted"] = predicted
    return figures, {}


@_figures.register
def _class_figures(target: Classes, model: TableModel) -> tuple[dict[str, go.Figure], dict[str, str]]:
    if not is_charted(target):
        return {}, {}
    name, figures = target.name, {}
    if target.large[1:]:
        first, second, *_ = (target.labels[index] for index in target.large)
        figures["favors"] = charts.favors(model, first, second, most=12, target=name)
    if model.scores:
        figures["confusion"] = charts.confusion_matrix(model, target=name)
        figures |= {"lift": charts.lift(model, target=name), "calibration": charts.calibration(model, target=name)}
    return figures, {outcome: colour_of(target, outcome) for outcome in outcomes(model, target, None)}


def is_charted(target: Target) -> bool:
    """Without two large classes, a chart of the outcomes would be about a small one."""
    return not target.small or len(target.labels) - len(target.small) > 1
