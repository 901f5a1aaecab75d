"""Finding the columns by which two tables' rows belong together."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from noron.errors import ColumnError
from noron.messages import listed
from noron.models.records.sample import Sample
from noron.tables import Column, ColumnStyle, Table, table_of
from noron.tables.inference.vocabulary import Topic, says
from noron.tables.io.frames import simplified

Pair = tuple[str, str]
"""Our column, and theirs."""

_MANY = 20  # Different values, with which a column that repeats in both tables may still say who.
_KNOWN = WeakKeyDictionary[Table, dict[str, pl.Series]]()
_CONTAINED, _KEPT, _KEPT_OF_THEIRS = 0.8, 0.9, 0.8


def key_values(table: Table, name: str) -> pl.Series:
    """Return cells so that 7, 7.0, "007" and " 7" match, as do letters of either case, and dates however written.

    They come as an Enum, since a long table has few keys.
    """
    known = _KNOWN.setdefault(table, {})
    if name not in known:
        is_date = table.head(200).column(name).kind == "date"
        cells = table.column(name).as_category().values if is_date else simplified(table.cells[table.find(name)])
        distinct = cells.unique().drop_nulls()
        folded = table_of([distinct.alias(name)]).column(name, ColumnStyle("category")).values
        if cells.dtype == pl.String:
            places = cells.cast(pl.Enum(distinct)).to_physical()
        else:
            places = cells.replace_strict(distinct, range(len(distinct)), default=None, return_dtype=pl.UInt32)
        known[name] = folded.cast(pl.Enum(folded.unique().drop_nulls().sort())).gather(places)
    return known[name]


def key_codes(ours: Sequence[pl.Series], theirs: Sequence[pl.Series]) -> tuple[pl.Series, pl.Series]:
    """Number our different keys from 0. A key with a blank, or one of theirs that we lack, gets null."""
    if ours[1:]:
        own, other = (pl.select(pl.concat_str(each, separator="\x1f")).to_series() for each in (ours, theirs))
        known = pl.Enum(own.unique().drop_nulls().sort())
        return _codes(own.cast(known)), _codes(other.cast(known, strict=False))
    own, labels = _codes(ours[0]), cast(pl.Enum, theirs[0].dtype).categories
    is_ours = pl.Series(np.bincount(own.drop_nulls(), minlength=len(cast(pl.Enum, ours[0].dtype).categories)) > 0)
    matching = _codes(labels.cast(ours[0].dtype, strict=False))
    return own, matching.set(~is_ours.gather(matching).fill_null(False), None).gather(theirs[0].to_physical())


def _codes(keys: pl.Series) -> pl.Series:
    return keys.to_physical().cast(pl.Int64)


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two tables. The ``reserved`` columns, such as the target and the time, are no part of a key unless told."""

    ours: Table
    theirs: Table
    reserved: Collection[str] = ()
    time: Sequence[str] = ()

    def told(self, on: Sequence[str]) -> list[Pair]:
        """Return those of the user's keys, each "COL" or "OURS=THEIRS", that both tables have."""
        pairs = []
        for key in on:
            one, other = (
                (key, key) if key in self.ours or key in self.theirs else map(str.strip, key.partition("=")[::2])
            )
            for own, theirs in (one, other), (other, one):
                if own in self.ours and theirs in self.theirs:
                    pairs.append((self.ours.find(own), self.theirs.find(theirs)))
                    break
        return pairs

    def found(self) -> list[Pair]:
        """Return the pair that best says what a row is about, and any others that it takes to tell rows apart."""
        ranked = sorted(((self._matches(pair), pair) for pair in self._candidates), key=self._rank, reverse=True)
        if not ranked:
            return []
        unmatched = [pair for count, pair in ranked if not count and pair in self._shared and self._is_an_id(pair)]
        usable = [pair for count, pair in ranked if count and (self._is_an_id(pair) or not unmatched)]
        if not usable:
            return unmatched[:1]
        key = usable[:1]
        for pair in self._shared:
            key += [pair] * (pair not in key and self._sharpens(key, pair))
        is_telling = self._is_an_id(key[0]) or (self._matches(key[0]) >= _MANY and not says(key[0][0], Topic.MEASURE))
        return key if is_telling or self.is_unique(key) or _is_unique(self.codes(key)[0]) else []

    def codes(self, key: Sequence[Pair]) -> tuple[pl.Series, pl.Series]:
        if (known := tuple(key)) not in self._codes:
            ours = [key_values(self.ours, own) for own, _ in key]
            self._codes[known] = key_codes(ours, [key_values(self.theirs, other) for _, other in key])
        return self._codes[known]

    def is_unique(self, key: Sequence[Pair]) -> bool:
        """Say whether they have one row for each key."""
        return _is_unique(self.codes(key)[1])

    def refusal(self, key: Sequence[Pair], title: str) -> ColumnError:
        """Say why no rows match."""
        if not key:
            shared = [own for own, _ in self._shared]
            return ColumnError("related.weak-key" if shared else "related.no-key", table=title, shared=listed(shared))
        ours, theirs = (
            listed(table.cells[name].drop_nulls().cast(pl.String).unique(maintain_order=True).head(2))
            for table, name in zip((self.ours, self.theirs), key[0], strict=True)
        )
        return ColumnError("related.no-match", table=title, key=listed(own for own, _ in key), ours=ours, theirs=theirs)

    @cached_property
    def _codes(self) -> dict[tuple[Pair, ...], tuple[pl.Series, pl.Series]]:
        return {}

    @cached_property
    def _columns(self) -> tuple[dict[str, Column], dict[str, Column]]:
        """Each table's columns that could be a key: no row number, and no fraction."""
        ours, theirs = Sample.of(self.ours), Sample.of(self.theirs)
        own, other = (
            {
                name: column
                for name, column in sample.columns.items()
                if column.kind != "empty" and (column.kind != "number" or sample.is_whole(name))
                if not says(name, Topic.ROW_NUMBER) and name not in self.reserved and name not in self.time
            }
            for sample in (ours, theirs)
        )
        return own, other

    @cached_property
    def _shared(self) -> list[Pair]:
        ours, theirs = self._columns
        return [(name, other) for name in ours if name in self.theirs and (other := self.theirs.find(name)) in theirs]

    @cached_property
    def _candidates(self) -> list[Pair]:
        """Ids under two headings count if most of their values match, and those are no mere 1, 2, 3 in both."""
        ours, theirs = ([name for name, column in each.items() if _looks_like_an_id(column)] for each in self._columns)
        pairs = [(own, other) for own in ours for other in theirs if (own, other) not in self._shared]
        telling = [pair for pair in pairs if _refers(*pair) or _refers(*pair[::-1]) or self._has_codes(pair[0])]
        return self._shared + [pair for pair in telling if self._is_contained(pair)]

    def _has_codes(self, name: str) -> bool:
        values = cast(pl.Enum, key_values(self.ours, name).dtype).categories
        return len(values) >= _MANY / 2 and not values.str.contains("^[0-9]{1,4}$").all()

    def _is_contained(self, pair: Pair) -> bool:
        fewer = min(
            key_values(table, name).n_unique() for table, name in zip((self.ours, self.theirs), pair, strict=True)
        )
        return self._matches(pair) >= _CONTAINED * fewer

    def _matches(self, pair: Pair) -> int:
        return self.codes([pair])[1].drop_nulls().n_unique()

    def _is_an_id(self, pair: Pair) -> bool:
        return any(_looks_like_an_id(columns[name]) for columns, name in zip(self._columns, pair, strict=True))

    def _rank(self, entry: tuple[int, Pair]) -> tuple[int, bool, int]:
        """In a database, each table numbers its own rows as "id", and refers to another's as "student_id"."""
        count, (own, other) = entry
        is_own_numbering = _is_bare(own) and _is_bare(other)
        standing = (
            0
            if not self._is_an_id((own, other))
            else 1
            if is_own_numbering
            else 3
            if (own, other) in self._shared
            else 2
        )
        is_a_name = says(own, Topic.PERSON) or says(own, Topic.NAME)
        return min(standing, 1) if is_a_name else standing, not is_a_name, count

    def _sharpens(self, key: list[Pair], pair: Pair) -> bool:
        """Say whether a further column tells apart rows that share the key, and leaves nearly all of them matched."""
        if self.is_unique(key):
            return False
        (ours, theirs), (finer, their_finer) = self.codes(key), self.codes([*key, pair])
        if finer.is_in(their_finer.unique().implode()).sum() < _KEPT * int(ours.is_in(theirs.unique().implode()).sum()):
            return False
        if not _is_unique(ours, *(key_values(self.ours, name) for name in self.time)):
            return finer.n_unique() > ours.n_unique() or their_finer.count() < theirs.count()
        # Our rows are told apart already, so only a few strays of theirs are to be shed, and not earlier years' rows.
        return not self._is_an_id(pair) and _KEPT_OF_THEIRS <= their_finer.count() / theirs.count() < 1


def _is_unique(*columns: pl.Series) -> bool:
    rows = pl.DataFrame([column.alias(str(place)) for place, column in enumerate(columns)]).drop_nulls()
    return rows.n_unique() >= 0.99 * rows.height


def _looks_like_an_id(column: Column) -> bool:
    return column.kind == "identifier" or says(column.name, Topic.SOMEONE) or _ends_in_id(column.name)


def _ends_in_id(name: str) -> bool:
    return (says(name, Topic.CODE) and not re.search("code|zip", name, re.IGNORECASE)) or says(name, Topic.SERIAL)


def _is_bare(name: str) -> bool:
    return name.casefold() == "id"


def _refers(own: str, other: str) -> bool:
    return (_is_bare(own) or says(own, Topic.SOMEONE)) and (says(other, Topic.SOMEONE) or _is_bare(own))
