"""Answering for rows that differ in one cell, without going through all the others again.

Each column adds a term of its own to the sums of a network's first layer, so a new cell changes one term. The time to
explain a wide table then grows with its columns, and not with their square.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.columns.inputs import Input, places_by_column
from noron.models.columns.targets import Target, by_target
from noron.models.recipes.base import Ensemble
from noron.networks.network import Network

_ROWS_AT_ONCE = 2**13


@dataclass(frozen=True, eq=False)
class _Halves:
    """A network cut in two at its first sums."""

    table: Floats  # All the embedding tables, one below another.
    firsts: Integers  # Where each begins.
    weights: Floats  # Shaped (inputs, numbers looked up, units).
    biases: Floats
    rest: Network

    @classmethod
    def of(cls, network: Network) -> "_Halves":
        (first, *later), tables = network.layers(), network.tables()
        knots, sizes = np.array([table.shape for table in tables]).T
        used, units = np.arange(sizes.max()) < sizes[:, None], first.shape[1]
        table = np.zeros((knots.sum() + 1, sizes.max()), np.float32)
        table[:-1][used.repeat(knots, axis=0)] = np.concatenate(tables, axis=None)
        weights = np.zeros((*used.shape, units), np.float32)
        weights[used] = first[1:]
        rest = Network(replace(network.architecture, inputs=units))
        rest.set_matrices([np.eye(units + 1, units, -1), *later])
        return cls(table, np.cumsum(knots) - knots, weights, first[0].copy(), rest)

    def terms(self, inputs: Integers, knots: Integers, fractions: Floats) -> Floats:
        below = self.firsts[inputs, None] + knots
        low, high = self.table.take(below, axis=0), self.table.take(below + 1, axis=0)
        return (low + fractions[..., None] * (high - low)) @ self.weights[inputs]


@dataclass(frozen=True, eq=False)
class Shortcut:
    """For an ``ensemble`` with embeddings, which is fed the ``inputs`` and is asked about the target at ``index``."""

    ensemble: Ensemble
    inputs: list[Input]
    targets: list[Target]
    index: int

    def along(self, starts: Floats, own: Floats, turns: Integers) -> Floats:
        """Answer on the way from each start to ``own``, in the order of its ``turns`` and then in reverse."""
        order, walks = turns.argsort(axis=0), np.arange(starts.shape[1])

        def sums(halves: _Halves, terms: Floats) -> Floats:
            start = halves.biases + terms[:, :-1].sum(axis=0)
            forwards = np.vstack([start[None], (terms[:, -1:] - terms[:, :-1])[order, walks]]).cumsum(axis=0)
            return np.hstack([forwards, start + forwards[-1] - forwards[::-1]])

        return self._answers(map(sums, self._halves, self._terms(range(len(own)), np.column_stack([starts, own]))))

    def replacing(self, rows: Floats, places: Integers, cells: Floats) -> Iterator[Floats]:
        """Answer for the rows with each line of ``cells`` in the column at its place, some lines at a time."""
        sums, size = [halves.biases for halves in self._halves], 1 + _ROWS_AT_ONCE // rows.shape[1]
        for block in np.split(np.arange(len(rows)), range(size, len(rows), size)):
            sums = [
                usual + terms.sum(axis=0) for usual, terms in zip(sums, self._terms(block, rows[block]), strict=True)
            ]
        for block in np.split(np.arange(len(places)), range(size, len(places), size)):
            new, old = (self._terms(places[block], lines) for lines in (cells[block], rows[places[block]]))
            yield self._answers(added - removed + usual for usual, added, removed in zip(sums, new, old, strict=True))

    def _terms(self, places: Iterable[int], cells: Floats) -> Iterator[Floats]:
        """Yield for each network what the lines of ``cells`` add to its sums, shaped (lines, rows, units)."""
        feeds = [self._feeds[place] for place in places]
        further = [(line, each) for line, fed in enumerate(feeds) for each in fed[1:]]
        pairs = [*((line, fed[0]) for line, fed in enumerate(feeds)), *further]
        positions = np.array([self.inputs[each].positions(cells[line]) for line, each in pairs], np.float32)
        (lines, inputs), (fractions, knots), count = np.array(pairs).T, np.modf(positions), len(feeds)
        for halves in self._halves:
            terms = halves.terms(inputs, knots.astype(np.int64), fractions)
            np.add.at(terms[:count], lines[count:], terms[count:].copy())
            yield terms[:count]

    def _answers(self, sums: Iterable[Floats]) -> Floats:
        members = zip(self._halves, self.ensemble.blend_weights, sums, strict=True)
        outputs = sum(net.rest.predict(own.reshape(-1, own.shape[-1])) * np.float64(w) for net, w, own in members)
        return self.targets[self.index].decode(by_target(self.targets, np.asarray(outputs))[self.index])

    @cached_property
    def _halves(self) -> list[_Halves]:
        return list(map(_Halves.of, self.ensemble.networks))

    @cached_property
    def _feeds(self) -> list[list[int]]:
        return list(places_by_column(self.inputs).values())
