"""A table's rows as pieces that are fetched when they are needed, so that a long table is never all in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import polars as pl

from noron.forks import check_not_stranded
from noron.tables.chunks.parts import Parts
from noron.tables.chunks.spill import Spill


@dataclass(frozen=True)
class Piece:
    """Rows that are fetched together. ``fetch`` gives some of their columns, and ``numbers`` their numbers."""

    height: int
    fetch: Callable[[list[str]], pl.DataFrame]
    numbers: Callable[[], pl.Series]

    @classmethod
    def after(cls, earlier: int, height: int, fetch: Callable[[list[str]], pl.DataFrame]) -> "Piece":
        """Make a piece whose rows are numbered on from so many ``earlier`` ones."""
        return cls(height, fetch, lambda: pl.int_range(earlier + 1, earlier + height + 1, dtype=pl.UInt32, eager=True))

    def column(self, name: str) -> pl.Series:
        return self.fetch([name]).to_series()

    def slice(self, start: int, stop: int) -> "Piece":
        return Piece(stop - start, lambda names: self.fetch(names)[start:stop], lambda: self.numbers()[start:stop])

    def where(self, marks: Callable[[], pl.Series], height: int) -> "Piece":
        return Piece(height, lambda names: self.fetch(names).filter(marks()), lambda: self.numbers().filter(marks()))

    def with_columns(self, columns: Mapping[str, Callable[[], pl.Series]]) -> "Piece":
        """Add some columns, or put them in the place of others."""

        def fetch(names: list[str]) -> pl.DataFrame:
            own = [name for name in names if name not in columns]
            found = dict(zip(own, self.fetch(own), strict=True)) if own else {}
            return pl.DataFrame([found[name] if name in found else columns[name]().alias(name) for name in names])

        return replace(self, fetch=fetch)


@dataclass(frozen=True)
class Rows:
    """There is always a piece, if only an empty one. ``held`` has all the cells if they are one frame in memory."""

    schema: Mapping[str, pl.DataType]
    pieces: Sequence[Piece]
    spill: Spill = field(default_factory=Spill)
    held: pl.DataFrame | None = None

    @classmethod
    def of(cls, cells: pl.DataFrame, numbers: pl.Series | None = None) -> "Rows":
        def fetch(names: list[str]) -> pl.DataFrame:
            return cells if names == cells.columns else pl.DataFrame([*map(cells.get_column, names)])

        piece = Piece.after(0, cells.height, fetch) if numbers is None else Piece(cells.height, fetch, lambda: numbers)
        return cls(cells.schema, [piece], held=cells)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows.of, (self.cells(), self.numbers.whole())

    @cached_property
    def names(self) -> list[str]:
        return list(self.schema)

    @cached_property
    def height(self) -> int:
        return sum(piece.height for piece in self.pieces)

    @property
    def numbers(self) -> Parts:
        return Parts([piece.numbers for piece in self.pieces])

    def column(self, name: str) -> Parts:
        check_not_stranded()
        if self.held is not None:
            return Parts.of(self.held[name])
        return Parts([partial(piece.column, name) for piece in self.pieces])

    def frames(self) -> Iterator[pl.DataFrame]:
        check_not_stranded()
        return (piece.fetch(self.names) for piece in self.pieces)

    def cells(self) -> pl.DataFrame:
        first, *rest = self.frames()
        return pl.concat([first, *rest]) if rest else first

    def in_memory(self) -> "Rows":
        return self if self.held is not None else Rows.of(self.cells(), self.numbers.whole())

    def count_before(self, number: int) -> int:
        return sum(int((numbers < number).sum()) for numbers in self.numbers)

    def __getitem__(self, span: slice) -> "Rows":
        start, stop, _ = span.indices(self.height)
        pieces = []
        for piece in self.pieces:
            if max(start, 0) < min(stop, piece.height):
                pieces.append(piece.slice(max(start, 0), min(stop, piece.height)))
            start, stop = start - piece.height, stop - piece.height
        return self._of_pieces(pieces)

    def take(self, places: pl.Series) -> "Rows":
        """Return the rows at some places, in that order and in memory. A piece with none of them is not fetched."""
        order, top = places.arg_sort(), 0
        rising, cells, numbers = places.gather(order), list[pl.DataFrame](), list[pl.Series]()
        for piece in self.pieces:
            own = rising.filter(rising.is_between(top, top + piece.height, closed="left")) - top
            if len(own) or not cells:
                cells.append(piece.fetch(self.names)[own])
                numbers.append(piece.numbers().gather(own))
            top += piece.height
        back = order.arg_sort()
        return Rows.of(pl.concat(cells)[back], pl.concat(numbers).gather(back))

    def parted(self, mark: Callable[[Piece], pl.Series]) -> tuple["Rows", "Rows"]:
        """Return the rows that are marked as true, and the rest."""
        marked, rest = [], []
        for piece in self.pieces:
            if count := int((marks := mark(piece)).sum()):
                marked.append(piece.where(self.spill.keep(marks), count))
                piece = piece.where(self.spill.keep(~marks), piece.height - count)
            rest.append(piece)
        return self._of_pieces(marked), self._of_pieces(rest)

    def renamed(self, names: Mapping[str, str]) -> "Rows":
        """Return some of the columns. ``names`` maps new names to old."""

        def fetch(piece: Piece, wanted: list[str]) -> pl.DataFrame:
            return pl.DataFrame([*map(pl.Series.alias, piece.fetch([names[name] for name in wanted]), wanted)])

        pieces = [replace(piece, fetch=partial(fetch, piece)) for piece in self.pieces]
        return Rows({new: self.schema[old] for new, old in names.items()}, pieces, self.spill)

    def watched(self, progress: Callable[[float], None]) -> "Rows":
        """Return the same rows. If they are in several pieces, ``progress`` hears how far on each fetch is."""

        def fetch(index: int, names: list[str]) -> pl.DataFrame:
            progress(index / len(self.pieces))
            return self.pieces[index].fetch(names)

        pieces = [replace(piece, fetch=partial(fetch, index)) for index, piece in enumerate(self.pieces)]
        return replace(self, pieces=pieces) if pieces[1:] else self

    def _of_pieces(self, pieces: list[Piece]) -> "Rows":
        filled = [piece for piece in pieces if piece.height]
        return Rows(self.schema, filled or [self.pieces[0].slice(0, 0)], self.spill)


def fetching(columns: Mapping[str, Callable[[], pl.Series]]) -> Callable[[list[str]], pl.DataFrame]:
    """Return a piece's ``fetch`` for columns that are kept one by one."""
    return lambda names: pl.DataFrame([columns[name]().alias(name) for name in names])
