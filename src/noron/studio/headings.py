"""The headings of the columns that noron adds to a downloaded sheet, in the page's language."""

from collections.abc import Iterable

import polars as pl

from noron.clustering.grouping import ADDED_HEADINGS
from noron.messages import Message
from noron.models.columns.targets import Target
from noron.models.predicting import out_of_the_way
from noron.models.wording import result_headings
from noron.tables import Table


def with_worded_headings(rows: pl.DataFrame, table: Table, targets: Iterable[Target] = ()) -> pl.DataFrame:
    """The ``table``'s own columns come first. The user's keep their names, unless it is an earlier download."""
    headings = [*result_headings(targets), *map(Message, ADDED_HEADINGS)]
    words, own = {str(each): each.worded() for each in headings}, sum(name not in table.hidden for name in table.names)
    added = {name: words.get(name, name) for name in rows.columns[own:]}
    within = Message("studio.heading.source"), Message("studio.heading.step")
    added |= {str(each): each.worded() for each in within if each in rows.columns[:own]}
    return rows.rename(out_of_the_way([name for name in rows.columns if name not in added], added.values()) | added)
