"""Who and when a table's rows are about: as the user says, or else as the table shows."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from noron.arrays import Integers
from noron.errors import NoronError
from noron.messages import Message, listed
from noron.models.records.sample import Sample, codes_of
from noron.models.records.when import When, find_when, shows_a_trend, time_like
from noron.models.records.who import Who, aliases_of, find_who
from noron.tables import Table

NONE = "none"


@dataclass(frozen=True)
class Roles:
    who: Who | None = None
    when: When | None = None
    past: Collection[str] = ()
    """Columns that were derived from earlier periods alone."""

    def groups(self, table: Table) -> Integers:
        """Give each row the number of its value in the who-column. A row with a blank is a group of its own."""
        if not self.who:
            return np.arange(table.height)
        codes = codes_of(table.column(self.who.name))
        return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)

    def people(self, table: Table, *, or_perhaps: bool = False) -> Integers:
        """Give the rows about one person the same number. If there may be no such rows, all the numbers differ.

        What is only shown, and not learned from, loses little by also counting rows that are perhaps about one.
        """
        groups = self.groups(table) if self.who and (self.who.is_sure or or_perhaps) else None
        return (
            np.arange(table.height) if groups is None or groups.max() < 2 else groups
        )  # Two groups are refused later.

    def left_out(self, table: Table, targets: Collection[str]) -> dict[str, Message]:
        """Return the columns that say who or when and are not to be learned from, each with the reason."""
        reasons = {}
        if self.who and self.who.is_sure:
            aliases = dict.fromkeys(self.who.aliases, Message("records.alias", who=self.who.name))
            reasons = {self.who.name: Message("records.splits")} | aliases
        if self.when and self.when.is_told:
            # A date goes on telling the weekday and the season, and a number its trend. A new term would tell nothing.
            time = table.column(self.when.name)
            tells = time.kind == "date" or any(shows_a_trend(time, table.column(target)) for target in targets)
            if not (tells and self.when.is_input):
                reasons[self.when.name] = Message("records.splits")
        return reasons

    def declared(self) -> "Roles":
        """Return the roles for a model whose inputs are declared. They are all learned from, so nothing is said."""
        return Roles(replace(self.who, is_told=True) if self.who and self.who.is_sure else None, self.when)

    def notes(self) -> list[Message]:
        if not self.who or self.who.is_told or not self.who.is_sure:
            return []
        code = "records.who-and-aliases" if self.who.aliases else "records.who"
        return [Message(code, who=self.who.name, aliases=listed(self.who.aliases))]


def find_roles(table: Table, targets: Collection[str], group: str | None = None, time: str | None = None) -> Roles:
    """``group`` and ``time`` each name a column, or are "none", or are None to have the column found."""
    told_who, told_when = (_told(table, name, targets, role) for name, role in [(group, "group"), (time, "time")])
    sample = Sample.of(table)
    others = {*targets, *table.told_kinds, *filter(None, [told_when])}
    who = find_who(sample, time_like(sample), others) if group is None else None
    if (
        group is None
        and not who
        and (texts := {name for name in table.told_kinds if table.column(name).kind == "text"})
    ):
        # Names that are read as text may be all that says who. Otherwise one person would count as several.
        who = find_who(sample, time_like(sample), others - texts)
    if told_who:
        who = Who(told_who, is_sure=True, aliases=aliases_of(sample, told_who, others), is_told=True)
    if time is None:
        return Roles(who, find_when(sample, who.name if who else None, targets))
    return Roles(who, When(told_when, is_told=True, is_harder=True) if told_when else None)


def _told(table: Table, name: str | None, targets: Collection[str], role: str) -> str | None:
    if name is None or (str(name).lower() == NONE and name not in table):
        return None
    if (found := table.find(name)) in targets:
        raise NoronError(f"records.target-is.{role}", name=found)
    return found
