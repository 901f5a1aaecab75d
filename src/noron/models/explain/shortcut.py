"""Answering for rows that differ in one cell, without going through all the others again.

Each column adds a term of its own to the sums of a network's first layer, so a new cell changes one term. The time to
explain a wide table then grows with its columns, and not with their square.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.columns.inputs import Input, places_by_column
from noron.models.columns.targets import Target, by_target
from noron.models.recipes.base import Ensemble
from noron.networks.architecture import TRANSFERS
from noron.networks.network import Network

_ROWS_AT_ONCE = 2**13
_NUDGE = 1e-4
_STEPS_AT_ONCE = 2**11  # Their sums stay in the cache.


@dataclass(frozen=True, eq=False)
class _Halves:
    """A network cut in two at its first sums."""

    table: Floats  # All the embedding tables, one below another.
    firsts: Integers  # Where each begins.
    weights: Floats  # Shaped (inputs, numbers looked up, units).
    biases: Floats
    rest: Network
    rectifies: bool  # If so, ``rest`` begins at the second layer, which saves it a product.

    @classmethod
    def of(cls, network: Network) -> "_Halves":
        (first, *later), tables = network.layers(), network.tables()
        knots, sizes = np.array([table.shape for table in tables]).T
        used, units = np.arange(sizes.max()) < sizes[:, None], first.shape[1]
        table = np.zeros((knots.sum() + 1, sizes.max()), np.float32)
        table[:-1][used.repeat(knots, axis=0)] = np.concatenate(tables, axis=None)
        weights = np.zeros((*used.shape, units), np.float32)
        weights[used] = first[1:]
        hidden = network.architecture.hidden
        rectifies = bool(hidden) and TRANSFERS[hidden[0].transfer] == TRANSFERS["relu"]
        rest = Network(replace(network.architecture, inputs=units, hidden=hidden[rectifies:]))
        rest.set_matrices(later if rectifies else [np.eye(units + 1, units, -1), *later])
        return cls(table, np.cumsum(knots) - knots, weights, first[0].copy(), rest, rectifies)

    def finish(self, sums: Floats) -> Floats:
        """Return the network's outputs, a row for each set of first ``sums``. Those are overwritten."""
        sums = sums.reshape(-1, sums.shape[-1])
        return self.rest.predict(np.maximum(sums, np.zeros_like(sums[0]), out=sums) if self.rectifies else sums)

    def slopes(self, finished: Floats, gains: Floats) -> Floats:
        """Return the gradient of the outputs times their ``gains``, at sums that ``finish`` has been given."""
        sums = finished.reshape(-1, finished.shape[-1])
        slopes = self.rest.slopes(sums, gains)
        return np.multiply(slopes, sums > 0, out=slopes) if self.rectifies else slopes

    def terms(self, inputs: Integers, knots: Integers, fractions: Floats) -> Floats:
        below = self.firsts[inputs, None] + knots
        low, high = self.table.take(below, axis=0), self.table.take(below + 1, axis=0)
        # A product for each cell, since one for all would round a row by the company that it keeps.
        return ((low + fractions[..., None] * (high - low))[:, :, None] @ self.weights[inputs, None])[:, :, 0]


@dataclass(frozen=True, eq=False)
class Shortcut:
    """For an ``ensemble`` with embeddings, which is fed the ``inputs`` and is asked about the target at ``index``."""

    ensemble: Ensemble
    inputs: list[Input]
    targets: list[Target]
    index: int

    def along(self, starts: Floats, order: Integers, rows: Floats) -> Floats:
        """Answer between the ends of the walks, as ``Subject.between`` does."""
        (width, walks), count = order.shape, rows.shape[1]
        outputs = np.zeros((count, 2, width - 1, walks, self.ensemble.networks[0].outputs))
        size, every = max(1, _STEPS_AT_ONCE // (2 * order.size)), self.terms(range(width), np.hstack([starts, rows]))
        for halves, weight, terms in zip(self._halves, self.ensemble.blend_weights, every, strict=True):
            first, last = np.split(halves.biases + terms.sum(axis=0), [walks])
            bases = first - terms[order[:-1], np.arange(walks)].cumsum(axis=0)
            own = np.ascontiguousarray(terms[:, walks:].swapaxes(0, 1))
            for top in range(0, count, size):
                block = slice(top, top + size)
                taken = own[block].take(order[:-1], axis=1)
                for before, after in pairwise(taken.swapaxes(0, 1)):  # Several times quicker than cumsum.
                    after += before
                sums = np.empty((len(taken), 2, *bases.shape), np.float32)
                np.add(taken, bases, out=sums[:, 0])
                np.subtract(first + last[block, None, None], sums[:, 0], out=sums[:, 1])
                outputs[block] += halves.finish(sums).reshape(outputs[block].shape) * np.float64(weight)
        return self._decoded(outputs.reshape(-1, outputs.shape[-1])).reshape(*outputs.shape[:-1], -1)

    def replacing(self, rows: Floats, places: Integers, cells: Floats) -> Iterator[Floats]:
        """Answer for the rows with each line of ``cells`` in the column at its place, some lines at a time."""
        sums, size = [halves.biases for halves in self._halves], 1 + _ROWS_AT_ONCE // rows.shape[1]
        for block in np.split(np.arange(len(rows)), range(size, len(rows), size)):
            sums = [
                usual + terms.sum(axis=0) for usual, terms in zip(sums, self.terms(block, rows[block]), strict=True)
            ]
        for block in np.split(np.arange(len(places)), range(size, len(places), size)):
            new, old = (self.terms(places[block], lines) for lines in (cells[block], rows[places[block]]))
            yield self._answers(added - removed + usual for usual, added, removed in zip(sums, new, old, strict=True))

    @property
    def unit(self) -> float:
        """The usual size of a change in the answers, which may itself be beyond single precision."""
        target = self.targets[self.index]
        return 1.0 if target.labels else target.spread or 1.0

    def slopes(self, terms: list[Floats], classes: Integers) -> list[Floats]:
        """Return the gradient of the answers for some ``classes``, in ``unit``s, by each network's summed ``terms``.

        Those are overwritten.
        """
        members, each = [*zip(self._halves, self.ensemble.blend_weights, terms, strict=True)], np.arange(len(classes))
        outputs = np.asarray(
            sum(halves.finish(np.add(own, halves.biases, out=own)) * np.float64(w) for halves, w, own in members)
        )
        target, gains = self.targets[self.index], np.zeros_like(outputs)
        own, own_gains = (by_target(self.targets, both)[self.index] for both in (outputs, gains))
        answers = target.decode(own).reshape(len(each), -1)[each, classes]
        for place in range(own.shape[1]):  # Each kind of target calibrates in its own way, so its slope is measured.
            nudged, nudge = own.copy(), _NUDGE * (own[:, place] + _NUDGE if target.labels else 1)
            nudged[:, place] += nudge
            rise = target.decode(nudged).reshape(len(each), -1)[each, classes] - answers
            own_gains[:, place] = rise / self.unit / nudge
        return [halves.slopes(sums, gains * weight) for halves, weight, sums in members]

    def terms(self, places: Iterable[int], cells: Floats) -> Iterator[Floats]:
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
        return self._decoded(np.asarray(sum(halves.finish(own) * np.float64(w) for halves, w, own in members)))

    def _decoded(self, outputs: Floats) -> Floats:
        return self.targets[self.index].decode(by_target(self.targets, outputs)[self.index])

    @cached_property
    def _halves(self) -> list[_Halves]:
        return list(map(_Halves.of, self.ensemble.networks))

    @cached_property
    def _feeds(self) -> list[list[int]]:
        return list(places_by_column(self.inputs).values())
