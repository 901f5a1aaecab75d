"""A table model as one SQL query."""

from dataclasses import replace

from noron.errors import NoronError
from noron.export.answers import Answer, answers, weighted
from noron.export.formulas import SECONDS_A_DAY
from noron.export.plan import ExportPlan, Role, plan_of
from noron.export.sql.arithmetic import blends_of, is_small, split
from noron.export.sql.cells import RowSource, find_places, number_rows, read_cells, write_notes
from noron.export.sql.dialects import DIALECTS, Dialect, double
from noron.export.sql.names import fitted_names, quoted_table
from noron.export.sql.networks import run_members
from noron.export.sql.query import Columns, Query, StepScope, choice
from noron.export.sql.side_by_side import needs_parser, notes_in_place, read_in_place
from noron.messages import suggest
from noron.models import TableModel
from noron.models.columns.quantity import CALENDAR
from noron.models.predicting import NOTES_COLUMN

_Names = dict[tuple[Role, int], list[str]]
"""The columns that hold each blend."""


def to_sql(model: TableModel, *, table: str, dialect: str = "sqlite", text_columns: bool = False) -> str:
    """Return one SELECT statement that gives a table's own columns, then those that ``model.predict`` adds.

    Parameters
    ----------
    table
        The table or view to score: ``intake``, or with its schema, ``school.intake``. Put a name that itself has a
        full stop in double quotes.
    dialect
        "sqlite", "postgresql", "mysql" (MariaDB too), "tsql" or "duckdb".
    text_columns
        Say that the table holds numbers or dates as text, such as ``1,234.5`` or ``31/01/2024``. Otherwise a small
        model's query reads such text only in the columns that had it in training, and names it in the notes elsewhere.

    Examples
    --------
    >>> query = noron.to_sql(model, table="intake", dialect="postgresql")
    >>> "Result_predicted" in query
    True
    """
    if dialect not in DIALECTS:
        raise NoronError("export.no-such-dialect", dialect=dialect, advice=suggest(str(dialect), DIALECTS))
    plan, language = plan_of(model), DIALECTS[dialect]
    source, prefix = quoted_table(language, table), "noron_"
    while prefix in table.lower():
        prefix += "_"
    query = Query(language, prefix)
    rows = number_rows(query, source, plan.readings)
    short = replace(query, steps=dict(query.steps))
    if (results := _written_out(short, plan, rows, text_columns=text_columns)) and short.has_room:
        query = short
    else:
        results = _by_joins(query, plan, rows)
    step, columns = results

    names = fitted_names(language, [*columns, NOTES_COLUMN])
    chosen = ",\n  ".join([rows.own, *(f"s.a{place} AS {name}" for place, name in enumerate(names))])
    last = f"SELECT {chosen}\nFROM {rows.source}\nLEFT JOIN {step} s ON s.{rows.tag} = {rows.match}{rows.order}"
    return query.statement(last)


def _written_out(
    query: Query, plan: ExportPlan, rows: RowSource, *, text_columns: bool
) -> tuple[str, list[str]] | None:
    """Return the step of results and the names of its predictions, if the model's own networks are small."""
    usual, for_gaps = split(plan)
    if not is_small(usual):
        return None
    dialect, readings, scope = query.dialect, plan.readings, StepScope(query)
    parsed = {col for col, each in enumerate(readings) if needs_parser(dialect, each, text_columns=text_columns)}
    keys, read = sorted({rows.tag, "id"}), [f"x{col}" for col in range(len(readings))]
    step = read_in_place(query, rows.step, readings, parsed, keys)
    step = query.select("inputs", {"notes": notes_in_place(query, readings)}, step, carrying=", ".join(keys + read))
    blends = blends_of(scope, usual)
    names = {key: [f"{key[0]}{key[1]}_{unit}" for unit in range(blend.width)] for key, blend in blends.items()}
    sums = {name: each for key in blends for name, each in zip(names[key], blends[key].expressions, strict=True)}
    carried = ", ".join([*keys, "notes", *(read if for_gaps else [])])
    step = query.select("outputs", sums, scope.close("network", step, len(read)), carrying=carried)
    if for_gaps:
        step, more = _with_surrogates(query, for_gaps, step, [names[key][0] for key in names if key[0] == "harm"])
        names |= more
    step, columns = _answers(query, plan, step, names)
    return query.select("results", _results(columns), step, carrying=rows.tag), [*columns]


def _with_surrogates(query: Query, plan: ExportPlan, step: str, harms: list[str]) -> tuple[str, _Names]:
    """Add their blends to a step. They run by joins, and only on the rows where a gap does harm."""
    columns = {feature.column: f"x{feature.column}" for feature in plan.features}
    listed = query.inline("columns_read", "col", ((col,) for col in columns))
    gapped = f"{step} CROSS JOIN {listed} WHERE {' OR '.join(f'{harm} <> 0' for harm in harms)}"
    cells = query.select("gapped", {"x": query.dialect.to_double(choice("col", columns))}, gapped, carrying="id, col")
    blend, names = _blend(query, plan, cells)
    found = {name: f"COALESCE(b.{name}, 0)" for own in names.values() for name in own}
    return query.select("amended", found, f"{step} s LEFT JOIN {blend} b ON b.id = s.id", carrying="s.*"), names


def _by_joins(query: Query, plan: ExportPlan, rows: RowSource) -> tuple[str, list[str]]:
    """The same for a large model. Beside its weights, the code that reads any cell is short, so all columns get it."""
    cells = read_cells(query, rows.step, plan.readings)
    notes = write_notes(query, cells, plan.readings)
    step, columns = _predictions(query, plan, cells)
    joined = f"{rows.step} r {query.dialect.join} {step} s ON s.id = r.id LEFT JOIN {notes} n ON n.id = r.id"
    return query.select("results", _results(columns), joined, carrying=f"r.{rows.tag}"), [*columns]


def _results(columns: dict[str, str]) -> dict[str, str]:
    return {f"a{place}": value for place, value in enumerate([*columns.values(), "notes"])}


def _blend(query: Query, plan: ExportPlan, cells: str) -> tuple[str, _Names]:
    """Run the members by joins. Return a step with a row for each id, and the names of its blends."""
    nets = run_members(query, plan, find_places(query, cells, plan.features))
    scope, units = StepScope(query), max(blend.span[1] for blend in plan.blends.values())
    last, terms = scope.of(*(f"z{unit}" for unit in range(units))), {}
    for key, blend in plan.blends.items():
        weight = choice("net", {member: double(each) for member, each in blend.weights.items()}, double(0))
        parts = weighted(blend, last, scope.of(weight).kept()).expressions
        terms[key] = {f"{key[0]}{key[1]}_{unit}": f"SUM({part})" for unit, part in enumerate(parts)}
    sums = {name: total for own in terms.values() for name, total in own.items()}
    step = query.select("blend", sums, f"{scope.close('heads', nets, units)} GROUP BY id", carrying="id")
    return step, {key: [*own] for key, own in terms.items()}


def _predictions(query: Query, plan: ExportPlan, cells: str) -> tuple[str, dict[str, str]]:
    """Return a step with a row for each id, and each prediction column as an expression on it."""
    step, terms = _blend(query, plan, cells)
    if plan.sums:
        read = {f"{role}{place}": _sum_of_readings(blanks) for (role, place), blanks in plan.sums.items()}
        totals = query.select("sums", read, f"{cells} GROUP BY id", carrying="id")
        joined = f"{step} s {query.dialect.join} {totals} t ON t.id = s.id"
        step = query.select("anchored", {name: f"t.{name}" for name in read}, joined, carrying="s.*")
        terms |= {key: [name] for key, name in zip(plan.sums, read, strict=True)}
    return _answers(query, plan, step, terms)


def _answers(query: Query, plan: ExportPlan, step: str, terms: _Names) -> tuple[str, dict[str, str]]:
    """Go on from a ``step`` in which ``terms`` names each blend's columns."""
    scope = StepScope(query)
    blends = {key: scope.of(*own) for key, own in terms.items()}
    columns = {answer.name: _shown(query.dialect, answer) for answer in answers(plan, blends)}
    return scope.close("answers", step, sum(map(len, terms.values()))), columns


def _sum_of_readings(blanks: dict[int, float]) -> str:
    return f"SUM({choice('col', {col: f'COALESCE(x, {double(blank)})' for col, blank in blanks.items()})})"


def _shown(dialect: Dialect, answer: Answer[Columns]) -> str:
    if answer.labels:
        return choice(str(answer.value), dict(enumerate(map(dialect.literal, answer.labels))))
    if answer.is_date:
        return dialect.moment.format((answer.value.clip(*CALENDAR) * SECONDS_A_DAY).rounded().kept())
    return str(answer.value)
