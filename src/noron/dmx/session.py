"""Running a script, one statement at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from noron.dmx import archives, defining, inserting, queries, removing, syntax
from noron.dmx.catalogue import Catalogue
from noron.dmx.parser import normalised, parse
from noron.dmx.sources import Sources
from noron.dmx.store import Store
from noron.dmx.syntax_errors import shown_in
from noron.dmx.workspace import DmxWorkspace, Progress
from noron.errors import NoronError
from noron.files import PathLike, expanded
from noron.forks import check_not_stranded
from noron.messages import Message
from noron.tables import DateOrder, ReadOptions, Source

_CHANGES: dict[type, Callable[[Any, DmxWorkspace], Message]] = {
    syntax.CreateStructure: defining.create_structure,
    syntax.CreateModel: defining.create_model,
    syntax.AddModel: defining.add_model,
    syntax.SelectInto: defining.select_into,
    syntax.Insert: inserting.insert,
    syntax.Delete: removing.delete,
    syntax.Drop: removing.drop,
    syntax.Import: archives.import_,
}


@dataclass(frozen=True)
class StatementResult:
    """What a statement gave: ``rows`` if it was a query, and sentences on what it read and did."""

    rows: pl.DataFrame | None
    notes: list[str]
    statement: syntax.Statement


class DmxSession:
    """Runs DMX against a store.

    Parameters
    ----------
    store
        The folder that keeps the structures and models. It is made when first needed.
    sources
        What each name in an OPENQUERY stands for: a database URL, a file or a frame. None of them is stored.
    folder
        If given, EXPORT and IMPORT find their files in this folder, and can name none outside it.
    encoding, decimal, date_order
        As for ``read_table``, for sources that are ambiguous without them.
    readings
        Options of ``read_table`` for single sources, by name. They overrule those for all.

    Examples
    --------
    >>> session = noron.DmxSession("store", {"School": "students.csv"})
    >>> session.execute('''
    ...     CREATE MINING MODEL Outcome (Id TEXT KEY, Absences LONG CONTINUOUS, Result TEXT DISCRETE PREDICT)
    ...     USING Microsoft_Neural_Network
    ... ''')
    []
    >>> [each.name for each in session.catalogue().models]
    ['Outcome']
    """

    def __init__(
        self,
        store: PathLike,
        sources: Mapping[str, Source] | None = None,
        *,
        folder: PathLike | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
        date_order: DateOrder | None = None,
        readings: Mapping[str, ReadOptions] | None = None,
    ) -> None:
        self._store = Store(store)
        common = ReadOptions(encoding=encoding, decimal=decimal, date_order=date_order)
        self._sources = Sources(sources or {}, common, readings or {})
        self._folder = None if folder is None else expanded(folder).resolve()

    def catalogue(self) -> Catalogue:
        """Return the structures and models as they are now."""
        return self._store.read(lambda catalogue: catalogue)

    def execute(self, script: str, *, progress: Progress | None = None) -> list[pl.DataFrame]:
        """Run a script, and return a frame for each statement that returns rows.

        Nothing runs unless the whole script parses. A statement that fails changes nothing and ends the script, with
        a ``DmxError`` that has its ``line`` and ``column``. ``progress`` hears what is being done and the share of it
        that is done, and may raise to stop.
        """
        return [outcome.rows for outcome in self.steps(script, progress=progress) if outcome.rows is not None]

    def steps(self, script: str, *, progress: Progress | None = None) -> Iterator[StatementResult]:
        """Run a script as ``execute`` does, and yield each statement's outcome as it ends."""
        if not isinstance(script, str):
            raise NoronError("dmx.script-not-text", type=type(script).__name__)
        check_not_stranded()
        script = normalised(script)
        for statement in parse(script):
            with shown_in(script), statement.blamed():
                outcome = self._run(statement, progress or (lambda doing, share: None))
            yield outcome

    def _run(self, statement: syntax.Statement, progress: Progress) -> StatementResult:
        def run_on(catalogue: Catalogue) -> StatementResult:
            workspace = DmxWorkspace(self._store, catalogue, self._sources, progress, self._folder)
            if isinstance(statement, syntax.Select | syntax.Call):
                return StatementResult(queries.run(statement, workspace), workspace.notes, statement)
            done = _CHANGES.get(type(statement), archives.export)(statement, workspace)
            return StatementResult(None, [*workspace.notes, done], statement)

        if type(statement) not in _CHANGES:
            return self._store.read(run_on)
        with self._store.changing(lambda: progress(Message("dmx.waiting"), 0)) as catalogue:
            return run_on(catalogue)
