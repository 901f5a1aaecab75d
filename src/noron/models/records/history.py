"""Turning each group's past into rows to learn from: one for each period that it is seen from, and each step ahead."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import msgspec
import polars as pl

from noron.errors import ColumnError
from noron.messages import Message, counted, joined, listed
from noron.models.records.calendar import Calendar
from noron.models.records.clock import Clock
from noron.models.records.derivation import Events, apart_from, word_for
from noron.models.records.keys import key_codes, key_values
from noron.models.records.period_cells import Measure
from noron.models.records.related import Additions, notes_on
from noron.models.records.summaries import KEY, PERIOD, ROW, Derived, as_cells, summarise
from noron.models.series.columns import LongSeries, Periods
from noron.tables import SOURCE_COLUMN, Column, ColumnStyle, Table

STEP = "noron_step"
MOST_AHEAD = 1000
_PLACE, _LATER_ROW = "noron place", "noron later row"
_STEADY = 0.8  # The share of a group's moves that must be to the very next period.
_MOST_ROWS = 3_000_000  # To learn from. A longer history is seen from fewer of its periods.


@dataclass(frozen=True)
class Origins:
    """For each finished row, its group's ``key`` and the ``time`` from which it looks ahead."""

    key: pl.Series
    time: Column


class History(msgspec.Struct, frozen=True):
    """How the rows of a ``group``, or with none of one series, are made into rows that predict ``ahead``.

    If it ``is_steady``, the next period is the calendar's. Otherwise it is the next one for which the group has a row,
    as with students who skip the summer term. ``later`` are the targets and the columns that are known ahead, as of the
    period predicted, and ``past`` is as of the last period seen. ``seasonal`` names each target's value a
    season before. A long history of a quantity is forecast as a ``series``, for which the ``drivers`` are summed up.
    """

    ahead: int
    group: str | None
    clock: Clock
    calendar: Calendar
    is_steady: bool
    targets: list[str]
    later: list[Derived]
    past: list[Derived]
    styles: dict[str, ColumnStyle]
    season: str | None = None
    seasonal: dict[str, str] = {}
    title: str | None = None  # Of its table, unless that is the main one.
    series: LongSeries | None = None
    drivers: list[Derived] = []
    words: list[Message] = []  # The names in ``season`` and ``seasonal``, in any language.

    @property
    def needs(self) -> list[str]:
        sources = (name for each in self._derived if each.kind != "identifier" for name in each.sources)
        return list(dict.fromkeys([*filter(None, [self.group]), *self.clock.columns, *sources]))

    def last_of(self, target: str) -> str:
        """Return the name of the column that has a target's last known value."""
        return next(each.name for each in self.past if (each.measure, each.statistic) == (Measure(target), "last"))

    def row_name(self, table: Table, row: int) -> Message:
        """Say who and when a finished row is about: its group, any names that go with it, and its period."""
        shown = [name for name in table.names if name not in table.hidden and table.column(name).kind == "identifier"]
        who = dict.fromkeys(name for name in [self.group, *shown] if name and name != SOURCE_COLUMN)
        cells = [table.cells[table.find(name)][row] for name in who if name in table]
        time = table.cells[table.find(self.clock.column)][row] if self.clock.column in table else None
        step = Message("history.row.ahead", count=int(table.column(STEP).values[row]))
        when = step if time is None else str(time).removesuffix(" 00:00:00")
        return joined(", ", [*(str(cell) for cell in cells if cell is not None), when])

    def periods_of(self, table: Table) -> Periods:
        return _as_periods(self._periods(table)[0])

    def answered(self, table: Table) -> tuple[Additions, Origins]:
        """Return a row for every period and step whose answer the history holds."""
        periods, time, notes = self._periods(table)
        seen = periods.filter(self._has_answer, self.series.teaching(_as_periods(periods)) if self.series else True)
        if (excess := seen.height * self.ahead / _MOST_ROWS) > 1:
            seen = seen.sample(fraction=1 / excess, seed=0)
        rows = self._ahead_of(seen, periods).filter(self._has_answer)
        if not rows.height:
            raise ColumnError("history.too-short", table=table.title, time=self.clock.column)
        rows = self._with_outlook(rows, periods)
        times = time.values if time.kind in ("number", "date") else time.cells
        times = as_cells(times.gather(rows[_LATER_ROW]), time.kind)
        return self._finished(table, rows, time, _whole(times), notes, None)

    def to_come(self, table: Table, roster: Column | None) -> tuple[Additions, Origins]:
        """Return the rows after each group's last answer. Given a ``roster``, its groups stand in for the history's."""
        periods, time, notes = self._periods(table)
        answered = periods.filter(self._has_answer).unique(KEY, keep="last")
        if not answered.height:
            raise ColumnError("history.no-answers", table=table.title, targets=listed(self.targets))
        firsts = periods.group_by(KEY).agg(pl.col(ROW).min().alias("first"), pl.col(_PLACE).min().alias("start") - 1)
        groups = firsts.sort("first")
        if roster and self.group:
            own = key_codes([key_values(table, self.group)], [roster.values])[1].alias(KEY)
            groups = own.to_frame().join(firsts, on=KEY, how="left", maintain_order="left")
        seen = groups.join(answered, on=KEY, how="left", maintain_order="left")
        if new := seen[ROW].null_count():
            notes.append(Message("history.new-groups", group=self.group, count=new))
        if self.group and (ended := int((seen[PERIOD] < seen[PERIOD].max()).sum())):
            notes.append(Message("history.ended", group=self.group, count=ended))
        # One with no past is predicted for its own first period, or else for the period after everybody's last.
        start = pl.col("start").fill_null(pl.col(_PLACE).max()) if self.is_steady else pl.col("start")
        rows = self._ahead_of(seen.with_columns(pl.col(_PLACE).fill_null(start)), periods)
        if unknown := [
            each.name for each in self.later if each.name not in self.targets and not rows[each.name].count()
        ]:
            raise ColumnError("history.known-absent", columns=listed(unknown), targets=listed(self.targets))
        times = self.calendar.times(rows[_PLACE], time) if self.is_steady else None
        return self._finished(table, self._with_outlook(rows, periods).drop(self.targets), time, times, notes, roster)

    @property
    def _derived(self) -> list[Derived]:
        return self.later + self.past + self.drivers

    @property
    def _has_answer(self) -> pl.Expr:
        return pl.any_horizontal(pl.col(self.targets).is_not_null())

    def _periods(self, table: Table) -> tuple[pl.DataFrame, Column, list[Message]]:
        """Return a row for each group and period, the table's times, and notes on rows that were merged or skipped."""
        time, keys = self.clock.read(table), _keys(table, self.group)
        derived = [each for each in self._derived if all(name in table for name in each.sources)]
        columns = {name: table.column(name, self.styles[name]) for each in derived for name in each.sources}
        counts = self.calendar.count(time)
        periods = summarise(columns, keys, counts, derived)
        notes, placed = (
            notes_on(table, columns.values(), self.title),
            int((keys.is_not_null() & counts.is_not_null()).sum()),
        )
        if placed < table.height:
            names = listed(filter(None, [self.group, self.clock.column]))
            notes.append(Message("history.unplaced", rows=counted(table.height - placed, "row"), names=names))
        if periods.height < placed:
            notes.append(Message("history.summarised", rows=placed, periods=periods.height, time=self.clock.column))
        place = pl.col(PERIOD) if self.is_steady else pl.int_range(pl.len()).over(KEY).cast(pl.Float64)
        return periods.with_columns(place.alias(_PLACE)), time, notes

    def _ahead_of(self, seen: pl.DataFrame, periods: pl.DataFrame) -> pl.DataFrame:
        """Repeat each row for every step, with what the history holds of the period that the step reaches."""
        later = [each.name for each in self.later]
        steps = pl.int_range(min(1, self.ahead), self.ahead + 1, eager=True).to_frame(STEP)
        rows = seen.drop(later).with_row_index("noron origin").join(steps, how="cross", maintain_order="left_right")
        rows = rows.with_columns(pl.col(_PLACE) + pl.col(STEP))
        reached = periods.select(KEY, _PLACE, *later, pl.col(ROW).alias(_LATER_ROW))
        rows = rows.join(reached, on=[KEY, _PLACE], how="left", maintain_order="left")
        if not self.seasonal:
            return rows
        season = self.calendar.season
        before = periods.select(KEY, _PLACE, *(periods[name].alias(new) for name, new in self.seasonal.items()))
        back = pl.col(_PLACE) - season * ((pl.col(STEP) + season - 1) // season)
        before = before.rename({_PLACE: "noron back"})
        return rows.with_columns(back.alias("noron back")).join(
            before, on=[KEY, "noron back"], how="left", maintain_order="left"
        )

    def _with_outlook(self, rows: pl.DataFrame, periods: pl.DataFrame) -> pl.DataFrame:
        if not self.series:
            return rows
        origins = rows[ROW].replace_strict(periods[ROW], pl.int_range(periods.height, eager=True), default=None)
        return rows.with_columns(self.series.columns(_as_periods(periods), origins, rows[STEP]))

    def _finished(
        self,
        table: Table,
        rows: pl.DataFrame,
        time: Column,
        times: pl.Series | None,
        notes: list[Message],
        roster: Column | None,
    ) -> tuple[Additions, Origins]:
        made, origin = Additions(notes=notes), rows[ROW]
        key = pl.repeat("", rows.height, eager=True)
        if self.group:
            row = rows.get_column("first", default=origin)
            key, cells = key_values(table, self.group).gather(row), table.cells[table.find(self.group)].gather(row)
            if roster:
                key, cells = roster.values.gather(rows["noron origin"]), roster.cells.gather(rows["noron origin"])
            made.add(cells.alias(self.group), "identifier")
        made.add(rows[STEP], "number")
        if times is not None:
            made.columns.append(times.alias(self.clock.column))
            made.kinds[self.clock.column] = time.kind
        if self.season:
            counts = rows[_PLACE] if self.is_steady else rows[PERIOD]
            made.add(self.calendar.within_season(counts, time).alias(self.season), "category")
        for each in self.later + self.past:
            if each.name in rows.columns:
                made.add(rows[each.name], each.kind)
        for name, new in self.seasonal.items():
            made.add(rows[new], next(each.kind for each in self.later if each.name == name))
        for name in self.series.names if self.series else []:
            made.add(rows[name], "number")
        return made, Origins(key, time.take(origin))


def plan_history(
    table: Table,
    targets: Sequence[Column],
    *,
    ahead: int,
    group: str | None,
    clock: Clock,
    known: Sequence[str],
    ignored: Collection[str],
) -> History:
    """Find the table's calendar, and choose what to derive from the past. A target of classes comes as a category."""
    time, keys, names = clock.read(table), _keys(table, group), [target.name for target in targets]
    calendar = Calendar.of(time)
    counts = calendar.count(time)
    skipped = {group, *clock.columns, *ignored}
    table.prepare(others := [name for name in table.names if name not in skipped and name not in names])
    columns = {target.name: target for target in targets} | {name: table.column(name) for name in others}
    if unusable := [name for name in known if name not in others or columns[name].kind in ("identifier", "empty")]:
        raise ColumnError("history.bad-known", name=unusable[0])
    events = Events(
        columns, keys, counts, word_for(clock.column) or (calendar.word and Message(f"period.{calendar.word}"))
    )
    moves = events.sample.select(KEY, PERIOD).unique().sort(KEY, PERIOD).select(pl.col(PERIOD).diff().over(KEY))
    is_steady = (
        calendar.unit != "none" and (moves.to_series().drop_nulls() == 1).sum() >= _STEADY * moves.count().item()
    )
    known = [name for name in known if name not in {each.name for each in events.facts()}]  # A fact needs no new rows.
    later = [Derived(name, Measure(name), "now", columns[name].kind) for name in [*names, *known]]
    own = [*filter(None, [group]), STEP, clock.column, *names, *known]
    past = apart_from((each for each in events.for_a_history(names) if each.name not in known), own, clock.column)
    if time.kind in ("number", "date") and not clock.year:
        columns[clock.column] = time
        past += apart_from([events.latest_time(clock.column)], own, clock.column)
    has_season, span = calendar.season > 1, calendar.span
    season = Message(f"derived.{'in' if is_steady else 'latest-in'}.{span}", name=clock.column) if has_season else None
    seasonal = {name: Message(f"derived.before.{span}", name=name) for name in names if has_season and is_steady}
    styles = {name: column.style for name, column in columns.items()}
    plain = season and str(season), {name: str(words) for name, words in seasonal.items()}
    made = [*filter(None, [season]), *seasonal.values()]
    return History(ahead, group, clock, calendar, is_steady, names, later, past, styles, *plain, words=made)


def _as_periods(periods: pl.DataFrame) -> Periods:
    return Periods(periods, periods[KEY], periods[_PLACE])


def _keys(table: Table, group: str | None) -> pl.Series:
    if not group:
        return pl.zeros(table.height, pl.Int64, eager=True)
    return key_values(table, group).to_physical().cast(pl.Int64)


def _whole(times: pl.Series) -> pl.Series:
    return times.cast(pl.Int64) if times.dtype == pl.Float64 and (times == times.floor()).all() else times
