"""The kinds of embedding network in the default ensemble, and training one of them."""

import math
import mmap
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noron.arrays import Floats, Integers
from noron.kernels.layout import LANES, Samples, Update
from noron.models.columns.inputs import Input
from noron.models.columns.targets import encode_all
from noron.models.dataset import Dataset
from noron.models.recipes.base import starting_biases
from noron.models.validation.folds import most_scored
from noron.models.validation.weighted import of_rows
from noron.networks.architecture import Architecture, Embedding, Head, Layer
from noron.networks.descent import Descent
from noron.networks.monitor import Monitor, Stops
from noron.networks.network import Network
from noron.options import Progress

_CHECKPOINTS = 24
_PATIENCE, _LEAST_EPOCHS, _LEAST_UPDATES = 0.6, 5, 60
_LEAST_GAIN = 1e-9
_MANY_WEIGHTS = 2**17  # With more, the snapshots would take most of the memory, so they are kept in half precision.

adam = partial(
    Descent, update=Update.ADAM, beta_2=0.95, schedule="cosine", warm_up=0.02, shared=False, even_batches=True
)
"""The trainer of every embedding network."""


@dataclass(frozen=True, kw_only=True)
class MemberKind:
    """A network's shape and how it is trained.

    A number's embedding has so many ``values``.
    ``steps`` and ``spikes`` say how readily it learns a threshold in a number, and an effect of one value alone.
    ``sparsity`` is how many standard errors of evidence an embedding's weight needs in order to grow.
    With a ``muon_rate``, the hidden layers follow Muon. ``batch`` multiplies the schedule's.
    """

    name: str
    hidden: tuple[Layer, ...]
    values: int = 6
    steps: float = 0.0
    spikes: float = 0.0
    sparsity: float = 0.0
    start: float = 0.3
    rate: float = 0.011
    embedding_rate: float = 3.6
    decay: float = 0.1
    muon_rate: float = 0.0
    batch: float = 1.0


_SMOOTH = MemberKind(name="smooth", hidden=(Layer(32, "silu"),) * 2, values=4, steps=3.0, sparsity=0.45, start=0.8)
SHARP = MemberKind(
    name="sharp", hidden=(Layer(32),) * 3, values=5, steps=3.6, sparsity=0.55, embedding_rate=7.0, muon_rate=0.24
)
_FINE = MemberKind(
    name="fine", hidden=(Layer(64),) * 2, steps=2.4, spikes=0.5, sparsity=0.2, start=0.4, muon_rate=0.4, batch=2
)
KINDS = _SMOOTH, SHARP, _FINE  # The quickest first.


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int

    @classmethod
    def for_rows(cls, rows: int, length: float = 1.0) -> "Schedule":
        epochs = max(1, round(length * float(np.clip(36 * (3000 / rows) ** 0.4, 3, 90))))
        return cls(epochs, int(np.clip(6 * round(math.sqrt(rows) / 4), 18, 384)))

    @cached_property
    def checkpoints(self) -> list[int]:
        """The epochs after which weights are kept: close together at first, when they change fastest."""
        return sorted({*np.geomspace(1, self.epochs, _CHECKPOINTS).round().astype(int).tolist()})


@dataclass
class Member:
    """A trained network, with its weights and its held-out error at each checkpoint that it reached."""

    kind: MemberKind
    network: Network
    snapshots: list[Floats] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    training_errors: list[float] = field(default_factory=list)

    def at(self, checkpoint: int) -> Network:
        self.network.set_parameters(self.snapshots[min(checkpoint, len(self.snapshots) - 1)])
        return self.network


class _Checkpointer(Monitor):
    """Looks at the network only at checkpoints, since other members wait while one runs Python.

    ``check`` is given the epoch, its loss and the weights, and returns the last epoch that is worth reaching.
    """

    def __init__(
        self,
        network: Network,
        schedule: Schedule,
        check: Callable[[int, float, Floats], int],
        progress: Progress,
    ) -> None:
        super().__init__(network, Stops(epochs=schedule.epochs), progress=lambda done: progress(done / schedule.epochs))
        self._ahead, self._check = list(schedule.checkpoints), check

    def skip(self, most: int) -> int:
        skipped = min(most, self._ahead[0] - self.epochs - 1)
        self.epochs += skipped
        return skipped

    def passes_over(self, loss: float, weights: Floats) -> bool:
        if self.epochs + 1 == self._ahead[0]:
            last_chance = self._check(self._ahead.pop(0), loss, weights)
            if not self._ahead or self._ahead[0] > last_chance:
                return False
        self.epochs += 1
        self.tick()
        return True

    def record(self, loss: float, **_: Any) -> bool:
        """Only the last epoch is recorded, which shows whether training has diverged."""
        super().record(loss)
        return False


@dataclass(frozen=True)
class MemberTemplate:
    """What a kind's members share, worked out once: their network, and the spreads of its embeddings' first weights."""

    kind: MemberKind
    network: Network
    places: Integers
    spreads: Floats

    @classmethod
    def of(
        cls, kind: MemberKind, inputs: list[Input], heads: tuple[Head, ...], most_values: Sequence[int] = ()
    ) -> "MemberTemplate":
        """A number begins with a small line and no steps, and a category with nothing for blanks or unseen values."""
        limits = zip(inputs, most_values or [LANES] * len(inputs), strict=True)
        embeddings = tuple(Embedding(each.rows, min(most, _size(each, kind))) for each, most in limits)
        network = Network(
            Architecture(embeddings, kind.hidden, heads), bases=[each.basis(kind.steps, kind.spikes) for each in inputs]
        )
        by_embedding = zip(network.embedding_weights(np.arange(len(network.weights))), network.bases, strict=True)
        places = [own[0] if basis else own[:-2].ravel() for own, basis in by_embedding]
        spreads = np.repeat([kind.start if basis else kind.start / 2 for basis in network.bases], [*map(len, places)])
        return cls(kind, network, np.concatenate(places), spreads)

    def started(self, biases: Floats, random: np.random.Generator) -> Network:
        """Return a new network, which answers about what the inputs' absence would."""
        network = copy(self.network)
        matrices = [np.zeros((1 + inputs, units)) for inputs, units in pairwise(network.architecture.sizes)]
        for matrix in matrices:
            matrix[1:] = random.normal(0, len(matrix[1:]) ** -0.5, matrix[1:].shape)
        matrices[-1][0] = biases
        network.set_matrices(matrices)
        network.weights[self.places] = self.spreads * random.standard_normal(len(self.places))
        network.refresh()
        return network


def train_member(
    template: MemberTemplate,
    samples: Samples,
    rows: NDArray[np.int32],
    held_out: Integers,
    *,
    schedule: Schedule,
    biases: Floats,
    random: np.random.Generator,
    progress: Progress,
    checked: Callable[[Member], None],
) -> Member:
    """Train on ``rows`` until the schedule ends, or the error on ``held_out`` has long stopped falling.

    ``checked`` is given the member after each checkpoint.
    """
    live = template.network.live  # Found before the copies are made, so that they share it.
    kind, network = template.kind, template.started(biases, random)
    member, last_chance = Member(kind, copy(network)), schedule.epochs
    answer = member.network.answering(samples, held_out)
    batch = round(kind.batch * schedule.batch)
    least_patience = max(_LEAST_EPOCHS, _LEAST_UPDATES // math.ceil(len(rows) / batch))

    def check(epoch: int, loss: float, weights: Floats) -> int:
        nonlocal last_chance
        member.snapshots.append(_snapshot(weights[live]))
        member.network.set_parameters(member.snapshots[-1])
        error = answer()[1]
        if error <= min(member.errors, default=math.inf) - _LEAST_GAIN:
            # The longer it took to get here, the longer it may pause.
            last_chance = epoch + max(least_patience, round(_PATIENCE * epoch))
        member.errors.append(error)
        member.training_errors.append(loss)
        checked(member)
        return last_chance

    share = min(1.0, batch / len(rows))
    trainer = adam(
        rate=kind.rate,
        batch=batch,
        decay=kind.decay,
        embedding_rate=kind.embedding_rate,
        sparsity=kind.sparsity * math.sqrt(share),  # A batch's gradient is this much noisier than the whole table's.
        averaging=max(0.8 * share, 0.001),
        muon_rate=kind.muon_rate,
    )
    trainer.run(_Checkpointer(network, schedule, check, progress), samples, rows, random)
    progress(1.0)
    return member


def fold_of(data: Dataset, held_out: Integers) -> tuple[NDArray[np.int32], Floats]:
    """Return the other rows, and the output biases to start from on them."""
    rows = np.delete(np.arange(len(data.truth), dtype=np.int32), held_out)
    some, heads = rows[:: 1 + len(rows) // most_scored(data.targets)], tuple(target.head for target in data.targets)
    return rows, starting_biases(heads, encode_all(data.targets, data.truth[some]), of_rows(data.weights, some))


def _snapshot(weights: Floats) -> Floats:
    """Many weights get pages of their own. The allocator would keep a thread's freed memory from all other work."""
    if len(weights) <= _MANY_WEIGHTS:
        return weights
    halves = np.frombuffer(mmap.mmap(-1, 2 * len(weights)), np.float16)
    halves[:] = weights
    return halves


def _size(source: Input, kind: MemberKind) -> int:
    """A column of n values needs no more than n - 1 numbers to tell them apart."""
    most = kind.values if source.is_continuous else LANES
    return min(most, max(1, len(source.shares) - 1 + (source.missing_share > 0)))
