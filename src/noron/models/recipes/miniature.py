"""Teaching an ensemble's answers to one very small network, which sees few columns and few knots of each number."""

from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.columns.inputs import Input, knows_blanks, places_by_column
from noron.models.columns.targets import Target, by_target
from noron.models.dataset import Dataset
from noron.models.recipes.base import Ensemble, starting_biases
from noron.models.recipes.bends import find_bends
from noron.models.recipes.members import MemberKind, MemberTemplate, adam
from noron.models.recipes.student import near
from noron.models.validation.weighted import resampled
from noron.networks.architecture import Layer
from noron.networks.monitor import Monitor, Stops
from noron.networks.network import Network
from noron.options import Progress

_SAMPLES_A_ROW, _FEWEST_SAMPLES, _MOST_SAMPLES, _MOST_CELLS = 4, 12_000, 16_000, 2**22
_ROWS_TO_RANK, _ROWS_FOR_BENDS, _MOST_COLUMNS = 400, 16, 40
_EPOCHS, _EPOCHS_A_UNIT, _RATE, _MUON_RATE, _BATCH = 8, 0.25, 0.02, 0.3, 96


@dataclass(frozen=True)
class Shape:
    """The ``units`` in each of the hidden ``layers``, if any, and the most ``values`` in an embedding.

    A bend in a number's line must gain the loss of so many ``rows_a_bend``. By chance alone, one gains a row's or two.
    """

    units: int
    values: int
    rows_a_bend: float
    layers: int = 1


@dataclass(frozen=True)
class Miniature(Ensemble):
    """One network, fed the positions of all the ``sources``. It sees those at ``places``, as thinner ``inputs``."""

    sources: list[Input]
    places: list[int]
    inputs: list[Input]

    def narrowed(self, positions: Floats) -> Floats:
        pairs = zip(self.places, self.inputs, strict=True)
        return np.column_stack([_moved(positions[:, at], self.sources[at], own) for at, own in pairs])

    def predict(self, features: Floats) -> Floats:
        return super().predict(self.narrowed(features))


@dataclass(frozen=True)
class Lesson:
    """A teacher's answers for real rows and synthetic ones, and what it shows to matter.

    The ``ranking`` has the places of each column's inputs, the most useful first, and ``bends`` each input's.
    """

    data: Dataset
    positions: Floats
    wanted: Floats
    ranking: list[list[int]]
    bends: dict[int, dict[int, float]]
    seed: int

    @classmethod
    def of(cls, teacher: Ensemble, data: Dataset, rows: Integers, losses: Floats, seed: int, effort: int) -> "Lesson":
        """Teach from some ``rows``. The teacher's mean ``losses`` on held-out ones say what detail is worth."""
        random = np.random.default_rng(seed)
        room = max(2 * _ROWS_TO_RANK, _MOST_CELLS // (len(data.inputs) + teacher.networks[0].outputs))
        count = min(effort * int(np.clip(_SAMPLES_A_ROW * len(rows), _FEWEST_SAMPLES, _MOST_SAMPLES)), room)
        rows = rows if data.weights is None else rows[resampled(data.weights[rows])]
        real = data.positions[np.resize(random.permutation(rows), count // 2)]
        positions = np.vstack([real, near(data.inputs, real, count // 2, random)])
        wanted = teacher.predict(positions)
        some, usual = real[:_ROWS_TO_RANK], wanted[:_ROWS_TO_RANK]
        others, least = random.permutation(some), row_losses(data.targets, usual, usual)

        def influence(places: list[int]) -> float:
            """How far the answers move when a column is shuffled. A quantity's trend needs the time regardless."""
            if data.time_place in places and any(target.is_continuous for target in data.targets):
                return np.inf
            shuffled = some.copy()
            shuffled[:, places] = others[:, places]
            return float((row_losses(data.targets, teacher.predict(shuffled), usual) - least).mean())

        ranking = sorted(places_by_column(data.inputs).values(), key=influence, reverse=True)[:_MOST_COLUMNS]
        bends = {at: find_bends(teacher, data, at, real[:_ROWS_FOR_BENDS], losses) for each in ranking for at in each}
        return cls(data, positions, wanted, ranking, bends, seed)

    def teach(self, shape: Shape, columns: int, check: Progress, length: int = 1) -> Miniature:
        sources, random = self.data.inputs, np.random.default_rng(self.seed)
        places = sorted(place for column in self.ranking[:columns] for place in column)
        least = shape.rows_a_bend / len(self.data.truth)
        inputs = [sources[at].thinned(_worthwhile(self.bends[at], least)) for at in places]
        student = Miniature([], [1.0], sources, places, inputs)
        heads = tuple(target.head for target in self.data.targets)
        freedom = sum(head.units - (head.transfer == "softmax") for head in heads)
        values = shape.values if shape.units else min(max(freedom, 1), shape.values)
        kind = MemberKind(
            name="compact",
            hidden=(Layer(shape.units, "poslin"),) * shape.layers if shape.units else (),
            steps=3.0,
            start=0.5,
        )
        # A line needs only one value, whatever follows it.
        sizes = [
            1 if each.is_continuous and not (each.is_bent or each.had_blanks) else values for each in student.inputs
        ]
        template = MemberTemplate.of(kind, student.inputs, heads, sizes)
        network = template.started(starting_biases(heads, self.wanted), random)
        positions = student.narrowed(self.positions)
        epochs = length * (_EPOCHS + round(_EPOCHS_A_UNIT * shape.units))
        monitor = Monitor(network, Stops(epochs=epochs), progress=check)
        trainer = adam(
            rate=_RATE if shape.units else 4 * _RATE, batch=_BATCH, decay=0.0, embedding_rate=2.0, muon_rate=_MUON_RATE
        )
        trainer.run(monitor, network.samples(positions, self.wanted), None, random)
        student.networks.append(
            _with_usual_gaps(network.without_bases(), student.inputs, positions, len(self.data.truth))
        )
        return student


def row_losses(targets: list[Target], outputs: Floats, wanted: Floats) -> Floats:
    """Return each row's squared error or log loss, for each target."""
    losses = []
    for target, own, right in zip(targets, by_target(targets, outputs), by_target(targets, wanted), strict=True):
        if target.head.transfer == "logsig":
            own, right = np.hstack([own, 1 - own]), np.hstack([right, 1 - right])
        terms = np.square(own - right) if target.is_continuous else -right * np.log(own.clip(1e-7))
        losses.append(terms.sum(axis=1))
    return np.column_stack(losses)


def _worthwhile(bends: dict[int, float], least: float) -> list[int]:
    """Keep the bends up to the last that gains enough, since those before it may have prepared for it."""
    count = max((rank for rank, gain in enumerate(bends.values(), start=1) if gain >= least), default=0)
    return [*bends][:count]


def _moved(positions: Floats, source: Input, thinner: Input) -> Floats:
    if thinner is source:
        return positions
    values = np.interp(positions, np.arange(source.blank), source.table_knots)
    moved = np.interp(values, thinner.table_knots, np.arange(thinner.blank))
    return np.where(positions == source.blank, thinner.blank, moved).astype(np.float32)


def _with_usual_gaps(network: Network, inputs: list[Input], positions: Floats, count: int) -> Network:
    """With no surrogate to answer for it, a blank or unseen value that too few of ``count`` rows had is the average."""
    for source, table, own in zip(inputs, network.embedding_weights(), positions.T, strict=True):
        rows = np.arange(source.rows)
        mean = [np.interp(own, rows, values).mean() for values in table.T]
        table[np.setdiff1d(rows[source.blank :], own[own >= source.blank])] = mean
        if not knows_blanks(source, count):
            table[source.blank] = mean
    network.refresh()
    return network
