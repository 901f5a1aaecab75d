"""The headings of the columns that noron adds to a downloaded sheet, in the page's language."""

from collections.abc import Iterable

import polars as pl

from noron.messages import Message
from noron.models.columns.targets import Target
from noron.models.predicting import out_of_the_way
from noron.tables import Table

_KINDS = "predicted", "probability", "low", "high", "lowest", "highest", "reasons"


def with_worded_headings(predictions: pl.DataFrame, table: Table, targets: Iterable[Target]) -> pl.DataFrame:
    """The ``table``'s own columns come first and keep their names, unless it is an earlier download."""
    headings = [Message("studio.heading.row"), Message("studio.heading.notes")]
    for target in targets:
        headings += [Message(f"studio.heading.{kind}", target=target.name) for kind in _KINDS]
        for label in target.labels:
            headings.append(Message("studio.heading.class-probability", target=target.name, label=label))
            headings.append(Message("studio.heading.class-rank", target=target.name, label=label))
    words, own = {str(each): each.worded() for each in headings}, sum(name not in table.hidden for name in table.names)
    added = {name: words.get(name, name) for name in predictions.columns[own:]}
    return predictions.rename(out_of_the_way(predictions.columns[:own], added.values()) | added)
