"""Reading new records as a model's own were read."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from noron.errors import NoronError
from noron.models.records.assembly import Assembly
from noron.models.records.sources import Related, matched, open_records
from noron.tables import Source, Table, open_table, sources_in


@contextmanager
def open_finished(
    assembly: Assembly | None,
    source: Source,
    names: list[str],
    *,
    answered: bool,
    related: Related = None,
    **options: Any,
) -> Iterator[Table]:
    """Open a table that should have these column ``names``, once it has been through the ``assembly``."""
    if not assembly:
        if related is not None and sources_in(related):
            raise NoronError("related.none-in-training")
        with open_table(source, expected=names, **options) as table:
            yield table
        return
    expected = assembly.needs if assembly.history else [*names, *assembly.needs]
    remembered = [name for name, _ in assembly.wanted]
    with open_records(source, related, remembered, expected=expected, **options | {"batched": False}) as (main, given):
        if not given and assembly.is_finished(finished := main.also_called(assembly.saved_as)):
            yield finished
        else:
            tables = matched(given, assembly.wanted, source, options)
            yield assembly.finished(main.in_memory(), tables, answered=answered)
