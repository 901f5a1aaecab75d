"""The headings of the columns that noron adds to a downloaded sheet, in the page's language."""

from collections.abc import Iterable

import polars as pl

from noron.clustering.grouping import ADDED_HEADINGS
from noron.messages import Message
from noron.models.columns.targets import Target
from noron.models.predicting import out_of_the_way
from noron.tables import Table

_KINDS = "predicted", "probability", "low", "high", "lowest", "highest", "reasons"


def with_worded_headings(rows: pl.DataFrame, table: Table, targets: Iterable[Target] = ()) -> pl.DataFrame:
    """The ``table``'s own columns come first. The user's keep their names, unless it is an earlier download."""
    headings = [Message("studio.heading.row"), Message("studio.heading.notes"), *map(Message, ADDED_HEADINGS)]
    for target in targets:
        headings += [Message(f"studio.heading.{kind}", target=target.name) for kind in _KINDS]
        for label in target.labels:
            headings.append(Message("studio.heading.class-probability", target=target.name, label=label))
            headings.append(Message("studio.heading.class-rank", target=target.name, label=label))
    words, own = {str(each): each.worded() for each in headings}, sum(name not in table.hidden for name in table.names)
    added = {name: words.get(name, name) for name in rows.columns[own:]}
    within = Message("studio.heading.source"), Message("studio.heading.step")
    added |= {str(each): each.worded() for each in within if each in rows.columns[:own]}
    return rows.rename(out_of_the_way([name for name in rows.columns if name not in added], added.values()) | added)
