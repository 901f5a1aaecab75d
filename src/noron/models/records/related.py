"""Bringing another table's columns to each row, by a key. No row is ever added or lost."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np
import polars as pl

from noron.errors import ColumnError
from noron.messages import Message, counted, listed
from noron.models.columns.inputs import unreadable_note
from noron.models.records.clock import Clock, are_comparable, clocks_of
from noron.models.records.derivation import Events, apart_from, word_for
from noron.models.records.keys import Pair, Pairing, key_codes, key_values
from noron.models.records.period_cells import Measure
from noron.models.records.school_years import with_years
from noron.models.records.summaries import KEY, PERIOD, Derived, as_cells, summarise
from noron.models.records.when import in_time_order
from noron.tables import Column, ColumnStyle, Kind, Table

_NEARLY_ALL = 0.9  # Of our keys. A table with one row for that many holds facts about them, and not events.
_HARDLY_ANY = 0.1
_TOO_MANY_TO_MISS = 10  # Fewer keys may all be newcomers.
_PLAIN_READING = "layout.read-"  # Such a note for every table would bury the others.


@dataclass
class Additions:
    """Columns for a table, with their kinds, and what to say of how they were made."""

    columns: list[pl.Series] = field(default_factory=list)
    kinds: dict[str, Kind] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)

    def add(self, values: pl.Series, kind: Kind) -> None:
        self.columns.append(as_cells(values, kind))
        self.kinds[values.name] = kind

    def __iadd__(self, other: "Additions") -> "Additions":
        self.columns += other.columns
        self.kinds |= other.kinds
        self.notes += other.notes
        return self


def notes_on(table: Table, columns: Iterable[Column], title: str | None = None) -> list[Message]:
    """Return what reading a table found, with no cell quoted, and under its ``title`` unless it is the main one."""
    strays = [note for column in columns for note in unreadable_note(column, table)]
    notes = [table.quotations[note].without if note in table.quotations else note for note in table.notes] + strays
    if not title:
        return notes
    return [
        Message("related.note", table=title, note=note) for note in notes if not note.code.startswith(_PLAIN_READING)
    ]


class Relation(msgspec.Struct, frozen=True):
    """How the table that was given as ``name`` yields the ``derived`` columns, read in the ``styles`` of training.

    Its ``clock`` puts a key's rows in order. If it ``is_timed``, each of our rows sees only those before its own time.
    In a table of facts, only the ``late`` columns are hidden so, such as the date of leaving.
    It is related to the main table, or if it is a look-up, to the related table at the place ``serves``.
    """

    name: str
    key: list[Pair]
    derived: list[Derived]
    styles: dict[str, ColumnStyle]
    clock: Clock | None = None
    is_timed: bool = False
    late: tuple[str, ...] = ()
    serves: int | None = None
    optional: tuple[str, ...] = ()
    """Derived columns that are only shown beside the predictions, such as names."""

    @property
    def title(self) -> str:
        return title_of(self.name)

    @property
    def needs(self) -> list[str]:
        """Its columns without which the model cannot predict."""
        sources = (name for each in self.derived if each.name not in self.optional for name in each.sources)
        return list(
            dict.fromkeys([*(name for _, name in self.key), *(self.clock.columns if self.clock else []), *sources])
        )

    def serving(self, place: int) -> "Relation":
        return msgspec.structs.replace(self, serves=place)

    def apart_from(self, taken: Collection[str]) -> "Relation":
        return msgspec.structs.replace(self, derived=apart_from(self.derived, taken, self.title))

    def additions(
        self, keys: Sequence[pl.Series], time: Column | None, other: Table, *, up_to: bool, is_main: bool = False
    ) -> Additions:
        """Return the columns for rows with these ``keys``, which see what came before a ``time``, or ``up_to`` it."""
        ours, theirs = key_codes(keys, [key_values(other, name) for _, name in self.key])
        derived = [each for each in self.derived if all(name in other for name in each.sources)]
        columns = {name: other.column(name, self.styles[name]) for each in derived for name in each.sources}
        now, periods = self._times(time, other, len(ours))
        summary = summarise(columns, theirs, periods, derived)
        rows = pl.DataFrame({KEY: ours, PERIOD: now}).with_row_index("noron place").drop_nulls()
        found = rows.sort(PERIOD).join_asof(
            summary.sort(PERIOD),
            on=PERIOD,
            by=KEY,
            allow_exact_matches=up_to or not self.is_timed,
            check_sortedness=False,
        )
        places = pl.int_range(len(ours), dtype=pl.UInt32, eager=True).to_frame("noron place")
        found = places.join(found, on="noron place", how="left", maintain_order="left")
        additions = Additions(notes=notes_on(other, columns.values(), None if is_main else self.title))
        for each in derived:
            values = found[each.name]
            if each.statistic == "since":
                values = (now - values).alias(each.name)
            elif each.measure == Measure(None):
                values = values.fill_null(0)
            elif time and each.measure.column in self.late:
                values = values.set((values > time.values) if up_to else (values >= time.values), None)
            additions.add(values, each.kind)
        return additions

    def _times(self, time: Column | None, other: Table, rows: int) -> tuple[pl.Series, pl.Series]:
        """Return our rows' times and theirs, on one scale. Where time hides nothing, ours come after all of theirs."""
        if self.is_timed:
            assert self.clock
            if not time or not are_comparable(time, theirs := self.clock.read(other)):
                raise ColumnError("related.times-differ", table=self.title, column=self.clock.column)
            now, periods = in_time_order(time, theirs)
            return now, periods
        periods = in_time_order(self.clock.read(other))[0] if self.clock else pl.zeros(other.height, eager=True)
        return pl.repeat(float("inf"), rows, eager=True), periods.fill_null(float("-inf"))

    def matches(self, own: Sequence[pl.Series], other: Table, *, up_to: bool, is_main: bool = False) -> list[Message]:
        """Say how many of our keys the other table has, and what of it goes unseen."""
        ours, theirs = key_codes(own, [key_values(other, name) for _, name in self.key])
        matched, keys = (int(np.count_nonzero(np.bincount(each.drop_nulls()))) for each in (theirs, ours))
        if is_main:
            return [Message("related.roster", key=self.key[0][1], matched=matched, rows=counted(other.height, "row"))]
        if not matched and keys >= _TOO_MANY_TO_MISS:
            raise ColumnError(
                "related.none-shared", table=self.title, key=listed(own for own, _ in self.key), keys=keys
            )
        is_summary = any(each.statistic != "last" for each in self.derived)
        how = "related.summarised" if is_summary else "related.joined"
        notes = [Message(how, table=self.title, key=listed(own for own, _ in self.key), matched=matched, keys=keys)]
        if strangers := theirs.null_count():
            notes.append(Message("related.unused", table=self.title, count=strangers))
        if not is_summary and (repeats := theirs.count() - matched):
            notes.append(Message("related.repeats", table=self.title, rows=counted(repeats, "row")))
        if self.is_timed and self.clock:
            code = "related.up-to" if up_to else "related.before"
            notes.append(Message(code, table=self.title, column=self.clock.column))
            if undated := self.clock.read(other).values.filter(theirs.is_not_null()).null_count():
                notes.append(Message("related.undated", table=self.title, rows=counted(undated, "row")))
        if self.late:
            notes.append(Message("related.late", table=self.title, columns=listed(self.late)))
        return notes


def title_of(name: str) -> str:
    """What to call a table in the names of its columns: its sheet, or its file without the ending."""
    return name.rpartition("#")[2] if "#" in name else name.removesuffix(".gz").rsplit(".", 1)[0]


def plan_relation(
    pairing: Pairing,
    key: list[Pair],
    name: str,
    time: Column | None,
    *,
    targets: Collection[str],
    ignored: Collection[str],
    taken: Collection[str],
) -> Relation:
    """Decide what a related table yields, given our ``time``, if rows are to see only the past."""
    ours, other, title = pairing.ours, pairing.theirs, title_of(name)
    own_keys, keys = pairing.codes(key) if key else (pl.Series(), pl.Series())
    if not keys.count():
        raise pairing.refusal(key, title)
    in_key = [theirs for _, theirs in key]
    clocks = [with_years(each, other, in_key[0], targets) for each in clocks_of(other, in_key)]
    matching = _matching(time, clocks, other) if time and time.name not in dict(key) else []
    clock, late = next(iter(matching or clocks), None), list[str]()
    is_unique = pairing.is_unique(key)
    if is_unique and clock:
        has_all = keys.drop_nulls().n_unique() >= _NEARLY_ALL * own_keys.drop_nulls().n_unique()
        holds_target = any(target in other and target not in ours for target in targets)
        if not matching or has_all or holds_target or clock.read(other).values.has_nulls():
            late = [each.column for each in matching if each.style.kind in ("number", "date") and not holds_target]
            clock, matching = None, []
    # A column that we have already says nothing new, and a second copy of the target would give it away.
    copies = [
        each for each in other.names if each in ours and (is_unique or ours.find(each) in targets) and not matching
    ]
    skipped = {*in_key, *copies, *(other.find(each) for each in ignored if each in other)}
    if clock and (matching or clock.year or word_for(clock.column)):
        skipped |= {*clock.columns}
    other.prepare(names := [each for each in other.names if each not in skipped])
    columns = {each: other.column(each) for each in names}
    periods = in_time_order(clock.read(other))[0] if clock else pl.zeros(other.height, eager=True)
    events = Events(columns, keys, periods, word_for(clock.column) if clock else None)
    since = bool(matching) and matching[0].style.kind in ("number", "date") and not events.word
    derived = events.for_a_relation(title, is_ordered=clock is not None, so_far=bool(matching), since=since)
    if not derived:  # Being listed is all that it tells.
        derived = [Derived.called(Message("derived.count.whole", name=title), Measure(None), "total")]
    styles = {each: column.style for each, column in columns.items()}
    late = [each for each in late if each in columns]
    return Relation(name, key, apart_from(derived, taken, title), styles, clock, bool(matching), tuple(late))


def sees_hardly_anything(pairing: Pairing, key: list[Pair], time: Column, clock: Clock) -> bool:
    """Say whether nearly none of our rows has a row of theirs before it."""
    (ours, theirs), (now, periods) = pairing.codes(key), in_time_order(time, clock.read(pairing.theirs))
    firsts = pl.DataFrame({KEY: theirs, "first": periods}).group_by(KEY).min()
    rows = pl.DataFrame({KEY: ours, PERIOD: now}).join(firsts, on=KEY)
    return int((rows["first"] < rows[PERIOD]).sum()) <= _HARDLY_ANY * rows.height


def _matching(time: Column, clocks: list[Clock], other: Table) -> list[Clock]:
    """Return their clocks that tell our time. One of our own name must, and comes first."""
    if time.name in other:
        same = Clock.of(other, time.name)
        same = next((each for each in clocks if each.column == same.column and each.year_form), same)
        if not are_comparable(time, same.read(other)):
            raise ColumnError("related.times-differ", table=other.title, column=same.column)
        clocks = [same, *(each for each in clocks if each != same)]
    return [each for each in clocks if are_comparable(time, each.read(other))]
