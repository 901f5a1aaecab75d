"""The forecast chart in a report, which shows a history's own values and so must not be of people."""

from typing import Any

import plotly.graph_objects as go

from noron import charts
from noron.charts.forecasts import MOST_SERIES
from noron.models import TableModel
from noron.models.records.history import STEP
from noron.models.records.sources import open_records
from noron.tables import Source
from noron.tables.inference.vocabulary import Topic, says

_OF_PEOPLE = Topic.SOMEONE, Topic.PERSON, Topic.NAME, Topic.CODE


def forecast_of(model: TableModel, data: Source, options: dict[str, Any]) -> go.Figure | None:
    """Draw one long series, or a few whose groups are plain categories: not names, ids or anything headed as such."""
    assembly = model.description.assembly
    if not (assembly and (history := assembly.history) and history.series) or assembly.base:
        return None
    reading = {name: value for name, value in options.items() if name != "related"}
    remembered = [name for name, _ in assembly.wanted]
    with open_records(data, options.get("related"), remembered, expected=assembly.needs, **reading) as (table, _):
        if STEP in table:
            return None
        if history.group:
            groups = table.column(history.group)
            is_of_people = groups.kind != "category" or any(says(groups.name, topic) for topic in _OF_PEOPLE)
            if is_of_people or groups.values.n_unique() > MOST_SERIES:
                return None
    return charts.forecast(model, data, **options)
