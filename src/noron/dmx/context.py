"""What a running statement can reach."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import polars as pl

from noron.dmx.catalogue import Catalogue, Model, Structure
from noron.dmx.syntax import OpenQuery
from noron.models import TableModel
from noron.tables import Table

Progress = Callable[[str, float], None]
"""Hears what is being done and the share of it that is done. It may raise to stop the statement."""


class Cases(NamedTuple):
    """A structure's cached cases.

    ``rows`` has the structure's columns: Int64, Float64, String, Boolean, or for a DATE, Date or (if any has a time of
    day) Datetime.
    """

    rows: pl.DataFrame
    is_test: pl.Series


class Context(Protocol):
    """One state of the store, and the sources. Its errors have no place, and the session gives them the statement's."""

    @property
    def catalogue(self) -> Catalogue: ...

    @property
    def progress(self) -> Progress: ...

    @property
    def notes(self) -> list[str]:
        """Remarks for the user, to which a statement may add."""

    def trained(self, model: Model) -> TableModel:
        """Open a model, or say that it has not been trained."""

    def cases(self, structure: Structure) -> Cases:
        """Read a structure's cases, or say that it has none."""

    def open_query(self, query: OpenQuery) -> Table:
        """Run a query on a named source. Its result may have no rows."""
