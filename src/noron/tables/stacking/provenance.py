"""What a stacked table knows of its pieces."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from noron.messages import Message
from noron.tables.io.origin import DatabaseOrigin

SOURCE_COLUMN = "noron_source"


@dataclass(frozen=True)
class Provenance:
    """Each series has a cell for every row of the table. It is empty for a table of one piece."""

    labels: pl.Series | None = None
    """The file or sheet that each row came from."""
    restated: Mapping[str, pl.Series] = field(default_factory=dict)
    """The columns that the pieces write in different ways, with decimal points and ISO dates throughout."""
    doubts: Mapping[str, Message] = field(default_factory=dict)
    """For each column that one piece leaves open to two readings, the error to raise if it is needed."""
    texts: Collection[str] = ()
    """The columns that a workbook, frame or database held as text, which must not come back as numbers."""
    decimal: str | None = None
    """The mark of the first text file, whose dialect results are saved in."""
    paths: tuple[Path, ...] = ()
    origins: tuple[DatabaseOrigin, ...] = ()

    def __getitem__(self, rows: slice | pl.Series) -> "Provenance":
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, labels=labels, restated={name: text[rows] for name, text in self.restated.items()})

    def renamed(self, names: Mapping[str, str]) -> "Provenance":
        """Keep some of the columns. ``names`` maps new names to old."""
        return replace(
            self,
            restated={new: self.restated[old].alias(new) for new, old in names.items() if old in self.restated},
            doubts={new: self.doubts[old] for new, old in names.items() if old in self.doubts},
            texts={new for new, old in names.items() if old in self.texts},
        )

    def row_name(self, row: int, number: int) -> Message | int:
        """Say which row this is, given its place in the table and its ``number`` in its own piece."""
        return number if self.labels is None else Message("stack.row", row=number, piece=self.labels[row])
