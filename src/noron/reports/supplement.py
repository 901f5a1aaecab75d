"""What a report adds about a further table: its scores or how its predictions fall, and its rows if asked."""

from dataclasses import dataclass, replace
from functools import singledispatch
from itertools import repeat

import numpy as np
import polars as pl

from noron import charts
from noron.arrays import Floats, Integers
from noron.messages import counted, say, spoken
from noron.models import TableModel
from noron.models.columns import inputs
from noron.models.columns.classes import Classes
from noron.models.columns.targets import Target
from noron.models.predicting import NOTES_COLUMN
from noron.models.privacy import SMALLEST_GROUP, are_small, discreet_notes, is_large, without_sources
from noron.models.records import NONE, find_roles
from noron.models.summary import some
from noron.models.validation.ageing import falls_short
from noron.models.validation.evaluation import odd_cells
from noron.models.validation.row_notes import row_notes
from noron.reports.chapters import Scorecard, is_charted
from noron.reports.discretion import discreet
from noron.tables import Table
from noron.tables.inference.dates import days_since_1970

MOST_ROWS = 1000
_OWN_COLUMNS = 3


@dataclass(frozen=True)
class Supplement:
    """The training table has no ``scorecards``, nor has one without answers. ``listing`` has headings first.

    ``drift`` says how the table is unlike training, and ``failures`` are the scorecards that break the model's promise.
    """

    rows: int
    scorecards: list[Scorecard]
    sentences: list[str]
    listing: list[list[str]]
    drift: str | None
    failures: list[Scorecard]


def supplement(model: TableModel, table: Table, rows: int) -> Supplement:
    listing, model = _listing(model, table, rows) if rows else [], discreet(model)
    known = model.description
    people = find_roles(
        table, [table.find(each.name) for each in known.targets if each.name in table], time=NONE
    ).people(table, or_perhaps=True)
    if not is_large(people):
        return Supplement(table.height, [], [say("reports.few-people", least=SMALLEST_GROUP)], listing, None, [])
    if not any(target.name in table and not np.isnan(target.read(table)).all() for target in known.targets):
        answers = model.answer(inputs.read(known.inputs, table))
        sentences = [say("reports.no-answers")] * (not known.history)
        sentences += map(_spread, known.targets, answers, repeat(people))
        if flagged := row_notes(model.checks, table).count():
            sentences.append(odd_cells(flagged))
        return Supplement(table.height, [], sentences, listing, model.drift(table), [])
    evaluation = model.evaluation_of(table)
    targets = [target.with_small_groups(table, people) for target in evaluation.targets]
    evaluation = replace(evaluation, targets=targets)
    cards = [
        Scorecard.of(
            target,
            scores,
            charts.confusion_matrix(evaluation, target=target.name)
            if scores.confusion and is_charted(target)
            else None,
        )
        for target, scores in zip(evaluation.targets, evaluation.scores, strict=True)
        if not evaluation.held_out
    ]
    failures = [card for card, promised in zip(cards, known.scores, strict=False) if falls_short(card.scores, promised)]
    return Supplement(
        table.height,
        cards,
        [*evaluation.ageing, *without_sources(discreet_notes(evaluation.notes, table, people))],
        listing,
        evaluation.drift,
        failures,
    )


@singledispatch
def _spread(target: Target, answers: Floats, people: Integers) -> str:
    low, middle, high = (target.written(value) for value in np.quantile(answers, [0.25, 0.5, 0.75]))
    return say("reports.middle", target=target.name, middle=middle, low=low, high=high)


@_spread.register
def _likeliest(target: Classes, answers: Floats, people: Integers) -> str:
    likeliest = answers.argmax(axis=1)
    counts = np.bincount(likeliest, minlength=len(target.labels))
    counts[[*target.small]] = 0
    counts[are_small(likeliest, people, len(counts))] = 0
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shares = some(
        say("reports.class-for", label=target.labels[place], rows=counted(int(counts[place]), "row")) for place in order
    )
    return say("reports.likeliest" if shares else "reports.none-likeliest", target=target.name, shares=shares)


def _listing(model: TableModel, table: Table, rows: int) -> list[list[str]]:
    """The first few columns usually say who a row is, and all of them would not fit a page."""
    inputs.read(model.description.inputs, table)  # A column is typed by all its cells, before some are taken.
    predictions = model.predicted_rows(
        table.take(pl.int_range(min(rows, table.height), eager=True)), as_text=True
    ).cells()
    columns = [
        (name, predictions.to_series(place).cast(pl.String)) for place, name in enumerate(table.names[:_OWN_COLUMNS])
    ]
    for target in model.description.targets:
        name, predicted = target.name, predictions[f"{target.name}_predicted"]
        if target.labels:
            chances = pl.Series([target.written(chance) for chance in predictions[f"{name}_probability"]])
            columns += [(say("reports.predicted", target=name), predicted), (say("reports.probability"), chances)]
        else:
            value, low, high = (
                [spoken(target.written(each)) for each in _as_numbers(predictions[f"{name}_{ending}"])]
                for ending in ("predicted", "low", "high")
            )
            ranges = pl.Series(
                [say("common.range", low=least, high=most) for least, most in zip(low, high, strict=True)]
            )
            columns += [(say("reports.predicted", target=name), pl.Series(value)), (say("reports.range"), ranges)]
    if predictions[NOTES_COLUMN].count():
        columns.append((say("reports.notes"), predictions[NOTES_COLUMN]))
    return [list(row) for row in zip(*([name, *cells.fill_null("")] for name, cells in columns), strict=True)]


def _as_numbers(values: pl.Series) -> pl.Series:
    return days_since_1970(values) if values.dtype.is_temporal() else values
