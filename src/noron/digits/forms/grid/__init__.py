"""Finding the ruled tables on a page.

``flattening`` finds where lines cross and lays each such place flat, ``lines`` follows the lines there, ``lattice``
chooses the rules among them, ``gaps`` looks again between those, ``checks`` looks for what is wrong with the picture,
``ends`` for rows that were missed at either end, and ``tables`` runs these steps.
"""

from noron.digits.forms.grid.tables import FoundTables, find_tables, has_table

__all__ = ["FoundTables", "find_tables", "has_table"]
