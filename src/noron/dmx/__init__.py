"""SQL Server's DMX: statements that create, train and query table models, which live in a store.

A script is parsed (``parser``, ``syntax``), and a ``session`` runs each statement against one state of the ``store``.
"""

from noron.dmx.session import DmxSession
from noron.dmx.store import load_model

__all__ = ["DmxSession", "load_model"]
