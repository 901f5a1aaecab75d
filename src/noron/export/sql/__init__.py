"""A table model as one SQL query."""

from noron.errors import NoronError
from noron.export.answers import Answer, answers, weighted
from noron.export.formulas import SECONDS_A_DAY
from noron.export.plan import ExportPlan, plan_of
from noron.export.sql.cells import find_places, number_rows, read_cells, write_notes
from noron.export.sql.dialects import DIALECTS, Dialect, double
from noron.export.sql.names import fitted_names, quoted_table
from noron.export.sql.networks import run_members
from noron.export.sql.query import Columns, Query, StepScope, choice
from noron.messages import suggest
from noron.models import TableModel
from noron.models.columns.quantity import CALENDAR
from noron.models.predicting import NOTES_COLUMN


def to_sql(model: TableModel, *, table: str, dialect: str = "sqlite") -> str:
    """Return one SELECT statement that gives a table's own columns, then those that ``model.predict`` adds.

    Parameters
    ----------
    table
        The table or view to score: ``intake``, or with its schema, ``school.intake``. Put a name that itself has a
        full stop in double quotes.
    dialect
        "sqlite", "postgresql", "mysql" (MariaDB too), "tsql" or "duckdb".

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
    cells = read_cells(query, rows.step, plan.readings)
    notes = write_notes(query, cells, plan.readings)
    nets = run_members(query, plan, find_places(query, cells, plan.features))
    step, columns = _predictions(query, plan, nets, cells)
    results = {f"a{place}": value for place, value in enumerate([*columns.values(), "notes"])}
    joined = f"{rows.step} r {language.join} {step} s ON s.id = r.id LEFT JOIN {notes} n ON n.id = r.id"
    step = query.select("results", results, joined, carrying=f"r.{rows.tag}")

    names = fitted_names(language, [*columns, NOTES_COLUMN])
    chosen = ",\n  ".join([rows.own, *(f"s.{column} AS {name}" for column, name in zip(results, names, strict=True))])
    last = f"SELECT {chosen}\nFROM {rows.source}\nLEFT JOIN {step} s ON s.{rows.tag} = {rows.match}{rows.order}"
    return query.statement(last)


def _predictions(query: Query, plan: ExportPlan, nets: str, cells: str) -> tuple[str, dict[str, str]]:
    """Return a step with a row for each id, and each prediction column as an expression on it."""
    scope, units = StepScope(query), max(blend.span[1] for blend in plan.blends.values())
    last, terms = scope.of(*(f"z{unit}" for unit in range(units))), {}
    for key, blend in plan.blends.items():
        weight = choice("net", {member: double(each) for member, each in blend.weights.items()}, double(0))
        parts = weighted(blend, last, scope.of(weight).kept()).expressions
        terms[key] = {f"{key[0]}{key[1]}_{unit}": f"SUM({part})" for unit, part in enumerate(parts)}
    sums = {name: total for own in terms.values() for name, total in own.items()}
    step = query.select("blend", sums, f"{scope.close('heads', nets, units)} GROUP BY id", carrying="id")
    if plan.sums:
        read = {f"{role}{place}": _sum_of_readings(blanks) for (role, place), blanks in plan.sums.items()}
        totals = query.select("sums", read, f"{cells} GROUP BY id", carrying="id")
        joined = f"{step} s {query.dialect.join} {totals} t ON t.id = s.id"
        step = query.select("anchored", {name: f"t.{name}" for name in read}, joined, carrying="s.*")
        terms |= {key: {name: name} for key, name in zip(plan.sums, read, strict=True)}

    scope = StepScope(query)
    blends = {key: scope.of(*own) for key, own in terms.items()}
    columns = {answer.name: _shown(query.dialect, answer) for answer in answers(plan, blends)}
    return scope.close("answers", step, len(sums)), columns


def _sum_of_readings(blanks: dict[int, float]) -> str:
    return f"SUM({choice('col', {col: f'COALESCE(x, {double(blank)})' for col, blank in blanks.items()})})"


def _shown(dialect: Dialect, answer: Answer[Columns]) -> str:
    if answer.labels:
        return choice(str(answer.value), dict(enumerate(map(dialect.literal, answer.labels))))
    if answer.is_date:
        return dialect.moment.format((answer.value.clip(*CALENDAR) * SECONDS_A_DAY).rounded().kept())
    return str(answer.value)
