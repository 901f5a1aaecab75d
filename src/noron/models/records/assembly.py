"""How a model's table was made from related tables and a history, so that new records can be made into one too."""

from collections.abc import Collection, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from noron.errors import ColumnError
from noron.messages import Message, listed
from noron.models.records.clock import Clock
from noron.models.records.history import STEP, History
from noron.models.records.keys import key_values
from noron.models.records.related import Relation
from noron.tables import Column, ColumnStyle, Table


class Assembly(msgspec.Struct, frozen=True):
    """The ``relations`` are joined to the main table, whose rows are dated by a ``clock``; then comes any ``history``.

    The history may be in a related table, the ``base``. The main table is then a roster of the groups to predict,
    and it is the first of the relations.
    """

    relations: list[Relation]
    clock: Clock | None = None
    history: History | None = None
    base: str | None = None
    saved_as: dict[str, str] = {}  # Only while it is shown in another language: the saved name of each derived column.

    @property
    def words(self) -> list[Message]:
        """The names that noron made up."""
        derived, others = [each for relation in self.relations for each in relation.derived], []
        if history := self.history:
            derived += history.past
            others = history.words + (history.series.words if history.series else [])
        return [*(each.words for each in derived if each.words), *others]

    @property
    def wanted(self) -> list[tuple[str, list[str]]]:
        """The name of each related table, with the columns that it must have."""
        needs = [(relation.name, self._own(relation.needs, place)) for place, relation in enumerate(self.relations)]
        return [(self.base, self._base_needs), *needs[1:]] if self.base else needs

    @property
    def needs(self) -> list[str]:
        """The columns that the main table must have, beside those that the model reads as they are."""
        return self._own(self.relations[0].needs, 0) if self.base else self._base_needs

    @property
    def _base_needs(self) -> list[str]:
        direct = [relation for relation in self.relations if relation.serves is None]
        times = self.clock.columns if self.clock and any(each.is_timed or each.late for each in direct) else []
        return self._own([*times, *(self.history.needs if self.history else [])], None)

    def _own(self, names: list[str], place: int | None) -> list[str]:
        """Add the keys of the tables that serve one, and leave out what those tables bring."""
        serving = [each for each in self.relations if each.serves == place]
        brought = {derived.name for each in serving for derived in each.derived}
        keys = [own for each in serving for own, _ in each.key]
        return [name for name in dict.fromkeys([*keys, *names]) if name not in brought]

    @property
    def past(self) -> list[str]:
        """The derived columns that hold nothing of the period predicted."""
        names = [each.name for relation in self.relations if relation.is_timed for each in relation.derived]
        if history := self.history:
            names += [
                *(each.name for each in history.past if each.name not in each.sources),
                *history.seasonal.values(),
                *(history.series.names if history.series else []),
            ]
        return names

    @property
    def growing(self) -> list[str]:
        """The derived columns that later records take beyond their range in training by nature, as a count does."""
        derived = [each for relation in self.relations if relation.is_timed for each in relation.derived]
        derived += self.history.past if self.history else []
        time = [self.history.clock.column] if self.history else None
        return [
            each.name for each in derived if each.statistic in ("periods", "total", "since") or each.sources == time
        ]

    def is_finished(self, table: Table) -> bool:
        """Say whether a table has been through this already."""
        made = [each.name for relation in self.relations if relation.serves is None for each in relation.derived]
        return STEP in table if self.history else all(name in table for name in made)

    def as_it_was(self) -> "Assembly":
        """Return the assembly that finishes a history with each of its periods as itself, at step 0."""
        return replace(self, history=self.history and replace(self.history, ahead=0, series=None))

    def reasons(self, left_out: Mapping[str, Message]) -> dict[str, Message]:
        """Of the columns that a model left out, return those that the user knows, with reasons that make sense."""
        derived = [each for relation in self.relations for each in relation.derived]
        derived += self.history.past if self.history else []
        ids = {each.name: Message("related.identifier") for each in derived if each.kind == "identifier"}
        made = {STEP, *(each.name for each in derived if each.name not in each.sources)}
        return {name: ids.get(name, reason) for name, reason in left_out.items() if name not in made}

    def finished(self, main: Table, related: Sequence[Table], *, answered: bool) -> Table:
        """Make the table that the model reads, from ``related`` tables in the order in which they are ``wanted``.

        A history gives the periods to come, or else all those whose answers it holds.
        """
        tables, base = [main, *related[1:]] if self.base else [*related], related[0] if self.base else main
        for table, needs in zip([main, *related], [self.needs, *(needs for _, needs in self.wanted)], strict=True):
            if missing := [name for name in needs if name not in table]:
                raise ColumnError("related.needs-column", table=table.title, missing=listed(missing))
        for place, relation in reversed([*enumerate(self.relations)]):
            if relation.serves is not None:
                tables[relation.serves] = extended(tables[relation.serves], relation, tables[place], None)
        direct = [pair for pair in zip(self.relations, tables, strict=True) if pair[0].serves is None]
        history, clock = self.history, self.clock
        for relation, table in direct:
            if not (history and is_by_group(relation, history.group)):
                is_timed = clock and (relation.is_timed or relation.late)
                base = extended(base, relation, table, clock.read(base) if clock and is_timed else None, bool(history))
        if not history:
            return base
        roster = None if answered or not self.base else _roster(main, self.relations[0])
        made, origins = history.answered(base) if answered else history.to_come(base, roster)
        shown = [*filter(None, [history.group]), STEP, history.clock.column]
        for relation, table in direct:
            if is_by_group(relation, history.group):
                is_roster = bool(self.base) and relation is self.relations[0]
                made += relation.additions([origins.key], origins.time, table, up_to=True, is_main=is_roster)
                made.notes += relation.matches(
                    [key_values(base, relation.key[0][0])], table, up_to=True, is_main=is_roster
                )
                shown[-2:-2] = [each.name for each in relation.derived if is_roster and each.statistic == "last"]
        shown[-2:-2] = [name for name, kind in made.kinds.items() if kind == "identifier" and name not in shown]
        shown += history.targets if answered else []
        columns = sorted(
            made.columns, key=lambda column: shown.index(column.name) if column.name in shown else len(shown)
        )
        return main.made_into(columns, made.kinds, made.notes, hidden=made.kinds.keys() - {*shown})

    def only(self, used: Collection[str]) -> "Assembly":
        """Keep what a model uses, and the names that tell its predictions apart."""
        needed, history, relations = {*used}, self.history, [*self.relations]
        if history:
            needed |= {*map(history.last_of, history.targets)}
            past = [each for each in history.past if each.name in needed or each.kind == "identifier"]
            later = [each for each in history.later if each.name in needed or each.name in history.targets]
            history = replace(history, past=past, later=later)
            needed |= {*history.needs}
        for place, relation in enumerate(relations):
            is_shown = history and relation.serves is None and is_by_group(relation, history.group)
            is_roster = self.base and not place
            kept = [
                each
                for each in relation.derived
                if each.name in needed or (is_shown and (each.kind == "identifier" or is_roster))
            ]
            optional = tuple(each.name for each in kept if each.name not in needed)
            relations[place] = replace(relation, derived=kept, optional=optional)
            needed |= {*relations[place].needs}
            needed |= {own for each in relations if each.serves == place for own, _ in each.key}
        return replace(self, relations=relations, history=history)


def is_by_group(relation: Relation, group: str | None) -> bool:
    """Say whether a table is about the groups themselves, so that it can wait until their periods are few."""
    return [own for own, _ in relation.key] == [group]


def extended(table: Table, relation: Relation, other: Table, time: Column | None, up_to: bool = False) -> Table:
    keys = [key_values(table, own) for own, _ in relation.key]
    added = relation.additions(keys, time, other, up_to=up_to)
    return table.with_columns(added.columns, added.kinds, relation.matches(keys, other, up_to=up_to) + added.notes)


def _roster(main: Table, relation: Relation) -> Column:
    """Return the main table's groups, each once, in its own order."""
    name = relation.key[0][1]
    column = main.column(name, ColumnStyle("category"))
    values = key_values(main, name)
    return Column(name, column.style, column.reason, values, column.unreadable, column.cells).filter(
        values.is_first_distinct() | values.is_null()
    )
