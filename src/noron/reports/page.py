"""Putting a report's parts into the page, and the page into its file."""

from contextlib import nullcontext
from importlib.metadata import version
from numbers import Integral
from typing import Any, Unpack, get_args

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from noron import charts
from noron.charts.subjects import check_table_model
from noron.errors import NoronError, harmless
from noron.files import PathLike, check_output, replacing
from noron.messages import LanguageName, Message, counted, say, sentences, speaking, spoken
from noron.models import TableModel
from noron.models.records.sources import RecordOptions
from noron.models.summary import some
from noron.models.wording import in_current_language
from noron.options import Progress, stage
from noron.reports.chapters import chapter
from noron.reports.discretion import discreet, notes_of
from noron.reports.forecasts import forecast_of
from noron.reports.supplement import MOST_ROWS, supplement
from noron.reports.wording import cautions
from noron.tables import SOURCE_COLUMN, Source, files_in

_TITLE_HEIGHT = 36


def write_report(
    model: TableModel,
    path: PathLike,
    data: Source | None = None,
    *,
    rows: int = 0,
    force: bool = False,
    progress: Progress | None = None,
    language: LanguageName | None = None,
    **options: Unpack[RecordOptions],
) -> None:
    """Write one HTML file, which works offline: what the model predicts, how well, what matters, what to beware of.

    Parameters
    ----------
    data
        A table to report on as well: its scores, as ``evaluate`` gives them, or if it has no answers, how its
        predictions fall. ``options`` are those of ``read_table``.
    rows
        List this many of its first rows, with their predictions. Otherwise the report holds no rows.
    force
        Replace a file that is already there.
    progress
        Is called with the share of the explaining done. It may raise to stop it.
    language
        ``"en"`` or ``"vi"``, for its words, decimal marks and months. By default it is the current one, English.

    Examples
    --------
    >>> noron.write_report(model, "report.html")
    """
    if language not in (None, *get_args(LanguageName)):
        raise NoronError("reports.unknown-language", language=language)
    check_table_model(model)
    if not (isinstance(rows, Integral) and 0 <= rows <= MOST_ROWS):
        raise NoronError("reports.row-count", most=MOST_ROWS, rows=rows)
    if data is None and (rows or options):
        raise NoronError("reports.option-needs-table", option=next(iter(options), "rows"))
    check_output(path, *([] if data is None else files_in(data)), force=force)
    with speaking(language) if language else nullcontext():
        page = _page(model, data, rows, progress, options)
    with replacing(path) as file:
        file.write(page.encode())


def _page(model: TableModel, data: Source | None, rows: int, progress: Progress | None, options: RecordOptions) -> str:
    model = in_current_language(model)
    extra = None if data is None else supplement(model, model.read(data, **options), rows)
    model = discreet(model)
    known, count = model.description, len(model.description.targets)
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: harmless(spoken(value)) if type(value) in (str, Message) else value,
    )
    pages.filters |= {"counted": counted, "some": some, "untitled": _untitled, "column_name": _column_name}
    pages.globals |= {"t": _words, "also": say("common.and"), "sentences": sentences}
    return pages.get_template("report.html").render(
        known=known,
        chapters=[chapter(model, place, stage(progress, place, count)) for place in range(count)],
        cautions=cautions(known),
        notes=notes_of(known),
        extra=extra,
        forecast=None if data is None else forecast_of(model, data, {**options}),
        forecast_words=[say("series.chart-title", target=known.targets[0].name), say("series.chart-caption")],
        curves=charts.learning_curves(model),
        network=charts.network(model) if known.members else None,
        config=charts.CONFIG | _calendar(),
        plotly=get_plotlyjs(),
        version=version("noron"),
    )


def _words(name: str, /, **values: object) -> str:
    return say(f"reports.{name}", **values)


def _calendar() -> dict[str, Any]:
    """Plotly names the months on an axis of dates, and knows only English."""
    tag, months = _words("language-tag"), _words("months").split(",")
    dates = {"shortMonths": months, "dayMonth": _words("day-month"), "dayMonthYear": _words("day-month-year")}
    return {"locale": tag, "locales": {tag: {"format": dates}}}


def _column_name(name: str) -> str:
    return say("studio.heading.source") if name == SOURCE_COLUMN else name


def _untitled(figure: go.Figure) -> str:
    """Return a figure's JSON without its title, since the page has headings of its own."""
    top = figure.layout.template.layout.margin.t - _TITLE_HEIGHT
    figure.update_layout(title=None, margin_t=top, height=figure.layout.height - _TITLE_HEIGHT, dragmode=False)
    return str(figure.to_json())
