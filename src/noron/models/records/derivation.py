"""Choosing the columns to derive from many rows for each key, and naming them in the user's terms."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import msgspec
import polars as pl

from noron.messages import Message, joined
from noron.models.privacy import SMALLEST_GROUP
from noron.models.records.period_cells import Measure
from noron.models.records.summaries import KEY, PERIOD, Derived, Statistic
from noron.tables import SOURCE_COLUMN, Column
from noron.tables.inference.vocabulary import Topic, says
from noron.tables.spelling import name_key

_MOST_ROWS = 200_000  # Whose structure is looked at.
_SLIPS = 0.01  # The share of keys or periods in which a column that is the same throughout may differ.
_COMMON, _MOST_LABELS, _MOST_LABEL_COLUMNS, _MOST_BY_LABEL = 0.05, 24, 3, 3
_MANY_NUMBERS = 20
_OF_A_NUMBER: list[Statistic] = ["last", "mean", "change"]
_OF_A_TARGET: list[Statistic] = ["last", "second", "third", "change", "mean", "least", "most", "smoothed", "spread"]


@dataclass(frozen=True, eq=False)
class Events:
    """Typed ``columns`` of rows that each have a key, numbered from 0, and a period, which is called a ``word``."""

    columns: Mapping[str, Column]
    keys: pl.Series
    periods: pl.Series
    word: str | None

    def for_a_relation(self, title: str, *, is_ordered: bool, so_far: bool, since: bool) -> list[Derived]:
        """Plan the count, means, extremes and latest values of a related table, and a column for each common label."""
        ending = "" if so_far else ".whole"
        latest: list[Statistic] = ["last"] if is_ordered else []
        derived = [*self.facts()]
        if not self.has_several(KEY):
            return derived
        derived.append(Derived.called(Message(f"derived.count{ending}", name=title), Measure(None), "total"))
        if since:
            derived.append(Derived.called(Message("derived.since", name=title), Measure(None), "since"))
        for name in self._changing("number"):
            derived += self._each(name, Measure(name), ["mean", "total", "least", "most", *latest], ending)
        for name in self._changing("category") if is_ordered else []:
            derived += self._each(name, Measure(name), [] if self._varies(name, KEY, PERIOD) else ["last"])
        for name in self._changing("text"):
            derived += self._each(name, Measure(name), latest)
        for name, measure in self._by_label(self._changing("category")):
            derived += self._each(name, measure, ["mean", *(latest if measure.column else [])], ending)
        return derived

    def for_a_history(self, targets: Collection[str]) -> list[Derived]:
        """Plan what each period shows of a group's past: most of all the ``targets``', then that of the others."""
        derived = [each for each in self.facts() if each.name not in targets]
        numbers = [name for name in self._changing("number") if name not in targets]
        words = [name for name in self._changing("category") if name not in targets]
        for name in targets:
            is_number = self.columns[name].kind == "number"
            derived += self._each(name, Measure(name), _OF_A_TARGET if is_number else _OF_A_TARGET[:3])
            for label, spelling in {} if is_number else self._labels(name).items():
                share = Message("derived.label", column=name, label=spelling)
                derived += self._each(share, Measure(None, name, label), ["mean", "smoothed"])
        for name in numbers:
            derived += self._each(name, Measure(name), _OF_A_NUMBER[: 2 if numbers[_MANY_NUMBERS:] else 3])
        within = [name for name in words if self._varies(name, KEY, PERIOD)]
        derived += [each for name in words if name not in within for each in self._each(name, Measure(name), ["last"])]
        derived += [each for name in self._changing("text") for each in self._each(name, Measure(name), ["last"])]
        for name, measure in self._by_label(within, targets):
            derived += self._each(name, measure, ["last", "mean"])
        if self.has_several(KEY, PERIOD):
            derived.append(Derived.called(Message("derived.rows"), Measure(None), "total"))
        return derived + [self._named("", Measure(None), statistic) for statistic in ("periods", "gap")]

    def latest_time(self, name: str) -> Derived:
        return Derived.called(Message("derived.latest", name=name), Measure(name), "last", self.columns[name].kind)

    def facts(self) -> Iterator[Derived]:
        """The columns that are the same in all of a key's rows keep their names."""
        for name, column in self.columns.items():
            if column.kind != "empty" and not self._varies(name, KEY):
                # Next year's sheets have other names, so a row's own sheet is only shown.
                yield Derived(name, Measure(name), "last", "identifier" if name == SOURCE_COLUMN else column.kind)

    def has_several(self, *within: str) -> bool:
        """Say whether more than a stray few of the keys, or of their periods, have several rows."""
        sizes = self.sample.group_by(within).len()["len"]
        return int((sizes > 1).sum()) > _SLIPS * len(sizes)

    @cached_property
    def sample(self) -> pl.DataFrame:
        """All the rows of some keys."""
        frame = pl.DataFrame([self.keys.alias(KEY), self.periods.alias(PERIOD)])
        frame = frame.with_columns(column.values.alias(name) for name, column in self.columns.items())
        return frame.filter(self._sampled)

    @cached_property
    def _sampled(self) -> pl.Series:
        return (self.keys % (1 + len(self.keys) // _MOST_ROWS) == 0).fill_null(False)

    def _varies(self, name: str, *within: str) -> bool:
        return name in self._varying(within)

    def _varying(self, within: tuple[str, ...]) -> set[str]:
        if within not in self._found:
            counts = self.sample.group_by(within).agg(pl.col(name).drop_nulls().n_unique() for name in self.columns)
            self._found[within] = {name for name in self.columns if (counts[name] > 1).sum() > _SLIPS * len(counts)}
        return self._found[within]

    @cached_property
    def _found(self) -> dict[tuple[str, ...], set[str]]:
        return {}

    def _changing(self, kind: str) -> list[str]:
        names = (name for name, column in self.columns.items() if column.kind == kind and name != SOURCE_COLUMN)
        return [name for name in names if self._varies(name, KEY)]

    def _labels(self, name: str) -> dict[str, str]:
        """Return the values that many keys have, each with its spelling. A rare one could point to a person."""
        keys = self.sample[KEY].n_unique()
        least = max(_COMMON * keys, SMALLEST_GROUP if keys > 1 else 1)
        counts = self.sample.drop_nulls(name).group_by(name).agg(pl.col(KEY).n_unique()).filter(pl.col(KEY) >= least)
        common = counts.sort(KEY, name, descending=[True, False])[name].head(_MOST_LABELS)
        spellings = self.columns[name].filter(self._sampled).spellings()
        return {label: spellings[label] for label in common.sort()}

    def _by_label(self, names: list[str], targets: Collection[str] = ()) -> Iterator[tuple[str, Measure]]:
        """Give each common label its own numbers, as each subject has its mark; and its share, if that can differ."""
        labels = {name: self._labels(name) for name in names}
        covered = {name: self.sample[name].is_in(list(labels[name])).sum() for name in names if labels[name]}
        covered = {name: rows for name, rows in covered.items() if 2 * rows >= self.sample[name].count()}
        numbers = [name for name in self._changing("number") if self._is_a_measurement(name)][:_MOST_BY_LABEL]
        for name in sorted(covered, key=lambda name: -covered[name])[:_MOST_LABEL_COLUMNS]:
            for label, spelling in labels[name].items():
                for number in numbers:
                    is_plain = (
                        number == numbers[0] and (number in targets or not numbers[1:]) and not spelling.isdigit()
                    )
                    called = spelling if is_plain else Message("derived.by-label", column=number, label=spelling)
                    yield called, Measure(number, name, label)
                if not numbers or self.has_several(KEY, PERIOD, name) or not self.has_several(KEY, PERIOD):
                    yield Message("derived.label", column=name, label=spelling), Measure(None, name, label)

    def _is_a_measurement(self, name: str) -> bool:
        is_time = says(name, Topic.DATE)
        return not is_time and self.sample[name].n_unique() > 2 and self._varies(name, *self._finest)

    @property
    def _finest(self) -> tuple[str, ...]:
        return (KEY, PERIOD) if self.word and self.has_several(KEY, PERIOD) else (KEY,)

    def _each(self, name: str, measure: Measure, statistics: list[Statistic], ending: str = "") -> list[Derived]:
        return [self._named(name, measure, statistic, ending) for statistic in statistics]

    def _named(self, name: str, measure: Measure, statistic: Statistic, ending: str = "") -> Derived:
        is_share = measure.column is None and measure.label is not None
        code: str = "share" if is_share and statistic == "mean" else statistic
        if statistic == "last":
            code = "last" if self.word else "latest"
        elif statistic in ("mean", "total", "least", "most"):
            code += ending
        kind = self.columns[measure.column].kind if measure.column else "number"
        words = Message(f"derived.{code}", name=name, period=self.word or Message("derived.period"))
        return Derived.called(words, measure, statistic, kind)


def word_for(time: str) -> str | None:
    """Return what a period is called, if its column's heading is a word for one, such as "Term"."""
    is_one_word = len(time.replace("_", " ").split()) == 1 or says(time, Topic.TERM)
    return name_key(time) if is_one_word and says(time, Topic.PERIOD) and "time" not in name_key(time) else None


def apart_from(derived: Iterable[Derived], taken: Iterable[str], title: str) -> list[Derived]:
    """Rename each column whose name is taken, after the table that it comes from."""
    keys, renamed = {*map(name_key, taken)}, []
    for each in derived:
        ending, number = "", 1
        while name_key(each.name + ending) in keys:
            ending, number = f" ({title}{f' {number}' * (number > 1)})", number + 1
        keys.add(name_key(each.name + ending))
        words = joined("", [each.words, ending]) if each.words and ending else each.words
        renamed.append(msgspec.structs.replace(each, name=each.name + ending, words=words))
    return renamed
