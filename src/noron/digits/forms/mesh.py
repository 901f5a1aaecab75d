"""Where a table's cells lie in a picture."""

from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Mesh:
    """A table, as the places where its rules meet, or would if no cells were merged.

    ``nodes`` is rows + 1 by columns + 1 by (x, y), with pixel centres at whole numbers. ``spans`` has a row for each
    cell, in reading order: its first row and column, and the row and column just past it.
    """

    nodes: Floats
    spans: Integers

    @classmethod
    def plain(cls, nodes: Floats) -> "Mesh":
        """Return the mesh in which no cells are merged."""
        firsts = np.indices((nodes.shape[0] - 1, nodes.shape[1] - 1)).reshape(2, -1).T
        return cls(nodes, np.hstack([firsts, firsts + 1]))

    @property
    def heights(self) -> Floats:
        """Of each row, in pixels."""
        return np.asarray(np.linalg.norm(np.diff(self.nodes, axis=0), axis=2).mean(axis=1))

    @property
    def widths(self) -> Floats:
        return np.asarray(np.linalg.norm(np.diff(self.nodes, axis=1), axis=2).mean(axis=0))

    def corners(self) -> Floats:
        """Return each cell's four corners, clockwise from its top left."""
        top, left, bottom, right = self.spans.T
        return np.stack([self.nodes[at] for at in ((top, left), (top, right), (bottom, right), (bottom, left))], axis=1)

    def turned(self, quarters: int) -> "Mesh":
        """Return the same table as it would be read if the picture were turned so many quarters anticlockwise."""
        if not quarters % 4:
            return self
        (top, left, bottom, right), columns = self.spans.T, self.nodes.shape[1] - 1
        spans = np.column_stack([columns - right, top, columns - left, bottom])
        return Mesh(np.rot90(self.nodes), spans[np.lexsort((spans[:, 1], spans[:, 0]))]).turned(quarters - 1)
