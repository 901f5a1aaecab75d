"""Putting a model's columns beside a table's own, a batch of rows at a time."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

import polars as pl

from noron.errors import ColumnError
from noron.models.columns.inputs import Input, column_for
from noron.models.columns.targets import Target
from noron.options import Progress, stage
from noron.tables import Rows, Table

EARLIER = "_earlier"
NOTES_COLUMN = "noron_notes"
SCORED_COLUMN = "noron_scored"  # Among held-out predictions, marks the rows that the model's score was measured on.
_OUTPUTS_AT_ONCE = 2**22  # With many classes, a batch's answers would be far larger than its cells.

BatchPredictor = Callable[[Table, Progress | None], Iterable[dict[str, pl.Series]]]
"""Gives the columns to add to a batch, for one run of its rows after another."""


def with_predictions(
    table: Table, inputs: list[Input], predict: BatchPredictor, *, as_text: bool, progress: Progress | None
) -> Rows:
    """Every batch is predicted before any is returned, so a fault in the last row leaves nothing half written."""
    spill, batches, kept = table.rows.spill, len(table.rows.pieces), []
    try:
        for index, batch in enumerate(table.batches()):
            top = 0
            for added in predict(batch, stage(progress, index, batches)):
                bottom = top + max(map(len, added.values()))
                kept.append((index, top, bottom, {name: spill.keep(values) for name, values in added.items()}))
                top = bottom
            if progress and batches > 1:
                progress((index + 1) / batches)
    except ColumnError:
        _raise_first_fault(table, inputs)
        raise
    own = table.rows if as_text else table.typed_rows()
    shown = [name for name in own.names if name not in table.hidden]
    own = own.renamed({new: old for old, new in out_of_the_way(shown, added).items()})
    pieces = [own.pieces[index].slice(top, bottom).with_columns(columns) for index, top, bottom, columns in kept]
    return replace(own, schema={**own.schema, **{name: values.dtype for name, values in added.items()}}, pieces=pieces)


def runs(batch: Table, targets: list[Target]) -> Iterator[slice]:
    """Cut a batch into runs of rows that are answered together. Even an empty one has a run."""
    size = _OUTPUTS_AT_ONCE // sum(target.head.units for target in targets)
    return (slice(top, top + size) for top in range(0, batch.height or 1, size))


def _raise_first_fault(table: Table, inputs: list[Input]) -> None:
    """Of several faults, report that of the first column, wherever the batches fall."""
    for source in inputs:
        for batch in table.batches():
            column_for(source, batch)


def out_of_the_way(names: list[str], added: Collection[str]) -> dict[str, str]:
    """Map each old name to its new one. If the table is an earlier result, each generation moves one name on."""
    renamed, taken = dict(zip(names, names, strict=True)), set(added)
    for name in sorted(names, key=len):
        while renamed[name] in taken:
            renamed[name] += EARLIER
        taken.add(renamed[name])
    return renamed
