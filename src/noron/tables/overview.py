"""What was made of a table, for a person to check."""

import textwrap
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from noron.errors import ColumnError, harmless
from noron.messages import Message, figure, say, spoken
from noron.tables.column import Column, Kind

_WIDTH = 100
_EXAMPLES = 4


@dataclass(frozen=True)
class ColumnOverview:
    """``kind`` is None for a column that cannot be read as it stands, and ``reason`` then says what would settle it."""

    name: str
    kind: Kind | None
    reason: Message
    blank: int = 0
    unreadable: int = 0
    values: str = ""

    @classmethod
    def of(cls, column: Column) -> "ColumnOverview":
        unreadable = column.unreadable.count()
        blank = column.values.null_count() - unreadable
        return cls(column.name, column.kind, column.reason, blank, unreadable, _values(column))

    @classmethod
    def of_failure(cls, name: str, error: ColumnError) -> "ColumnOverview":
        return cls(name, None, error.message)


@dataclass(frozen=True)
class Overview:
    rows: int
    notes: list[Message]
    columns: list[ColumnOverview]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [say("kinds.size", rows=self.rows, columns=len(self.columns)), *map(spoken, self.notes), ""]
        lines = [textwrap.fill(harmless(line), _WIDTH) for line in lines]
        names = [harmless(column.name) for column in self.columns]
        width = min(max(map(len, names), default=0), 30)
        for name, column in zip(names, self.columns, strict=True):
            counts = {"blank": column.blank, "unreadable": column.unreadable}
            gaps = [say(f"kinds.count.{what}", count=count) for what, count in counts.items() if count]
            words = "; ".join(map(spoken, filter(None, [column.reason, column.values, *gaps])))
            if len(name) > width:
                lines.append(name)
            kind = say(f"kinds.name.{column.kind or 'unsettled'}")
            lead = f"{name if len(name) <= width else '':{width}}  {kind:10}  "
            lines.append(textwrap.fill(harmless(words), _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead)))
        return "\n".join(lines)


def _values(column: Column) -> str:
    known = column.values.drop_nulls()
    if not len(known) or column.kind in ("identifier", "text"):
        return ""
    if column.kind == "category":
        counts, spellings = (
            known.alias("key").value_counts().sort("count", "key", descending=[True, False]),
            column.spellings(),
        )
        shown = ", ".join(textwrap.shorten(spellings[key], 40) for key in counts["key"].head(_EXAMPLES))
        more = len(counts) - _EXAMPLES
        return Message("kinds.and-more", some=shown, more=more) if more > 0 else shown
    low, high = (
        str(np.datetime64(int(np.floor(end)), "D")) if column.kind == "date" else figure(end, ".12g")
        for end in (known.to_numpy().min(), known.to_numpy().max())
    )
    return Message("kinds.range", low=low, high=high)
