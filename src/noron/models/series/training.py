"""What takes the place of cross-validation when the finished table is that of a long history."""

from dataclasses import replace

import msgspec
import numpy as np

from noron.messages import Message
from noron.models.columns.anchored import Anchored, ForecastInput
from noron.models.dataset import Dataset, TrainingSpec
from noron.models.records.history import STEP, History
from noron.models.records.sample import codes_of
from noron.models.records.when import times_of
from noron.models.series.backtest import Timeline, backtest
from noron.models.validation.cross_validation import CrossValidation
from noron.options import Progress

_MOST_LABELS = 30  # Of a category that the networks see. One of more would let them learn each series by heart.


def anchored(spec: TrainingSpec, history: History) -> TrainingSpec:
    """Let the target lean on the classical forecast. The naive forecasts' columns serve only as rivals."""
    assert history.series
    series, (target,) = history.series, spec.targets
    rivals = {history.last_of(series.target), *history.seasonal.values()}
    too_varied = (each.name for each in spec.inputs if each.labels[_MOST_LABELS:] or each.style.kind == "text")
    wide = dict.fromkeys(too_varied, Message("series.too-many-values"))
    others = [each for each in spec.inputs if each.name not in {*rivals, *wide, *series.names}]
    varying = {each.name for each in spec.inputs} | {series.expected, series.miss}
    columns = (spec.table.column(name).filter(spec.rows) for name in series.names if name in varying)
    own = [ForecastInput.of(column, spec.people) for column in columns]
    anchors = tuple(name for name in series.anchors if name in varying)
    leaning = Anchored(*msgspec.structs.astuple(target), anchors, series.miss)  # type: ignore[arg-type, call-arg]
    left_out = {name: why for name, why in (spec.left_out | wide).items() if name not in {*series.names, *rivals}}
    return replace(spec, inputs=[*others, *own], targets=[leaning], left_out=left_out)


def validate_series(history: History, spec: TrainingSpec, data: Dataset, progress: Progress | None) -> CrossValidation:
    table, rows = spec.table, spec.rows.to_numpy()
    times, column = times_of(table, history.clock.column)
    steps = table.column(STEP).values.to_numpy().astype(np.int64)[rows]
    # Periods that no row forecasts are not counted, which can only make an origin seem earlier than it was.
    periods = times.rank("dense").to_numpy().astype(np.int64)[rows]
    series = codes_of(table.column(history.group))[rows].astype(np.int64) if history.group else np.zeros_like(steps)
    group, fit, held_out = backtest(data, Timeline(series, periods - steps, steps), STEP, spec.seed, progress)
    places = np.flatnonzero(rows)[held_out.rows]
    start = str(column.cells[int(places[periods[held_out.rows].argmin()])]).removesuffix(" 00:00:00")
    words = Message("split.later", column=history.clock.column, start=start)
    return CrossValidation({group: fit}, {held_out.target.name: replace(held_out, rows=places)}, words, [], [])
