"""The one ``Context``: a state of the store, with the session's sources."""

from dataclasses import dataclass, field
from pathlib import Path

from noron.dmx.catalogue import Catalogue, Model, Structure
from noron.dmx.context import Cases, Progress
from noron.dmx.sources import Sources
from noron.dmx.store import Store
from noron.dmx.syntax import OpenQuery
from noron.models import TableModel
from noron.tables import Table


@dataclass(frozen=True)
class Workspace:
    """EXPORT and IMPORT stay inside ``folder``, if there is one. ``notes`` gathers remarks for the user."""

    store: Store
    catalogue: Catalogue
    sources: Sources
    progress: Progress
    folder: Path | None
    notes: list[str] = field(default_factory=list)

    def trained(self, model: Model) -> TableModel:
        return self.store.trained(model)

    def cases(self, structure: Structure) -> Cases:
        return self.store.cases(structure)

    def open_query(self, query: OpenQuery) -> Table:
        return self.sources.run(query, self.notes)
