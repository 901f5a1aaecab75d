"""Terms that name no year, such as HK1 and HK2, and come round again: finding what tells one year's from the next's.

Otherwise each person's first terms would be averaged into one, and a later year would help to predict an earlier.
"""

from collections.abc import Collection, Iterator
from typing import get_args

import polars as pl
from msgspec.structs import replace

from noron.errors import ColumnError
from noron.models.records.clock import MOST_PARTS, Clock, YearForm, years_in
from noron.models.records.keys import key_values
from noron.models.records.sample import Sample
from noron.models.records.when import in_time_order, moment_of
from noron.tables import SOURCE_COLUMN, Table
from noron.tables.inference.vocabulary import Topic, says

_HIGHEST_LEVEL, _PARTS_OF_A_YEAR, _ENOUGH_PEOPLE = 13, (2, 3, 4, 12), 1000
_SOME, _MOST, _NEARLY_ALL = 0.1, 0.6, 0.8
_WHO, _YEAR, _TERM = map(pl.col, ("who", "year", "term"))


def with_years(clock: Clock, table: Table, who: str | None, others: Collection[str] = ()) -> Clock:
    """Add the column in whose labels the year is, or the year at school, if the same people pass through several."""
    if (terms := _terms(clock, table, who)) is not None:
        for name, form in _candidates(table, [clock.column, *filter(None, [who]), *others]):
            years = years_in(table.column(name), form)
            if years.count() == table.column(name).values.count() and _are_years(terms, years, form):
                return replace(clock, year=name, year_form=form)
    return clock


def check_once_each(clock: Clock, table: Table, who: str | None, targets: Collection[str]) -> None:
    """Refuse terms that start again, evenly, where no column such as the subject starts again with them."""
    if (terms := _terms(clock, table, who)) is None or terms["term"].n_unique() not in _PARTS_OF_A_YEAR:
        return
    step = _TERM.diff().over(_WHO).fill_null(0)
    rows = terms.with_columns(restart=step < 0, run=(step != 0).cum_sum().over(_WHO))
    rows = rows.with_columns(round=pl.col("restart").cum_sum().over(_WHO))
    people = rows["who"].n_unique()
    runs = rows.group_by(_WHO, "run", maintain_order=True).len()
    is_even = runs.select((pl.col("len") == pl.col("len").shift().over(_WHO)).mean()).item() or 0
    if rows.filter("restart")["who"].n_unique() < _SOME * people or is_even < _NEARLY_ALL:
        return
    rounds = rows.n_unique(["who", "round"])
    for name in set(Sample.of(table).columns) - {clock.column, who, *targets}:
        labelled = rows.with_columns(label=table.column(name).values.gather(rows["row"]))
        stays = _NEARLY_ALL * labelled.n_unique(["who", "round", "label"]) <= rounds
        is_new = labelled.n_unique(["who", "label"]) - people >= _NEARLY_ALL * (rounds - people)
        if stays and is_new and not _says_level(table, name):
            return
    row = table.row_numbers[rows.filter("restart")["row"][0]]
    raise ColumnError("history.terms-restart", table=table.title, time=clock.column, row=row)


def _terms(clock: Clock, table: Table, who: str | None) -> pl.DataFrame | None:
    """Return some people's rows with their terms, if the times could be terms and somebody has one of them twice."""
    if clock.year or clock.style.kind == "date":
        return None
    time = clock.read(table)
    if not 2 <= len(labels := time.values.unique().drop_nulls()) <= MOST_PARTS:
        return None
    if any(moment_of(label)[0] if isinstance(label, str) else label > MOST_PARTS or label % 1 for label in labels):
        return None
    people = key_values(table, who).to_physical() if who else pl.zeros(table.height, pl.Int64, eager=True)
    terms = in_time_order(time)[0].to_frame("term").with_columns(who=people).with_row_index("row").drop_nulls()
    terms = terms.filter(_WHO % (1 + people.n_unique() // _ENOUGH_PEOPLE) == 0)
    return terms if terms.n_unique(["who", "term"]) < terms.height else None


def _candidates(table: Table, others: Collection[str]) -> Iterator[tuple[str, YearForm]]:
    """A year is known by its four digits. A small number could be anything, so it needs a word such as "class"."""
    columns = [each for name, each in Sample.of(table).columns.items() if name not in others and each.kind != "date"]
    for form in get_args(YearForm):
        for column in columns:
            is_named = form == "year" or _says_level(table, column.name)
            if is_named and years_in(column, form).count() == column.values.count() > 0:
                yield column.name, form


def _says_level(table: Table, name: str) -> bool:
    headings = table.cells[name].unique().drop_nulls() if name == SOURCE_COLUMN else [name]
    return all(says(heading, Topic.LEVEL) for heading in headings)


def _are_years(terms: pl.DataFrame, years: pl.Series, form: YearForm) -> bool:
    """People go through years one by one, have several terms in most, and about as many rows in each term."""
    numbers = years.str.head(4).cast(pl.Int32).gather(terms["row"])
    cells = terms.with_columns(year=numbers).drop_nulls().group_by(_WHO, _YEAR, _TERM).len()
    if not cells.height or (form == "level" and cells.select(_YEAR.max()).item() > _HIGHEST_LEVEL):
        return False
    returning = cells.filter(pl.struct(_WHO, _TERM).is_duplicated().any().over(_WHO))
    if returning["who"].n_unique() < _SOME * cells["who"].n_unique():
        return False
    in_turn, with_terms, even = returning.select(
        in_turn=(_YEAR.max() - _YEAR.min() + 1 == _YEAR.n_unique()).over(_WHO).mean(),
        with_terms=(pl.len().over(_WHO, _YEAR) > 1).mean(),
        even=(pl.col("len") / pl.col("len").mean().over(_WHO)).is_between(0.6, 1.4).mean(),
    ).row(0)
    return bool(in_turn >= _NEARLY_ALL and with_terms >= _MOST and even >= _NEARLY_ALL)
