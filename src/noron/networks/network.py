"""A layered network: its weights, and what it answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.kernels.layout import EMBEDDING, LANES, Net, Samples, Workspace, padded
from noron.kernels.matmul.tiles import TILE_ROWS
from noron.kernels.mlp.loops import predict_rows, refresh_tables
from noron.kernels.mlp.slopes import slope_rows
from noron.networks.architecture import TRANSFERS, WITHOUT_SLOPE, Architecture, Head, Layer
from noron.networks.buffers import aligned_zeros, plan, without_input_signals, workspace
from noron.networks.samples import Inputs, count, make_samples, mass, read_only, row_numbers
from noron.networks.threads import CORES, check_abandoned, map_threads

# A kernel returns to Python after about this many multiplications: some tens of milliseconds.
SLICE_WORK = 1_000_000_000
_CHUNK = 96  # So many samples' signals stay in the cache.
_MOST_SIGNALS = 1 << 20
_FIRST_ROW = np.zeros(1, np.int64)


class _Spares(list[Workspace]):
    """Idle workspaces. Networks of one shape share them, or a wide committee's would outweigh its weights."""


_SPARES = WeakValueDictionary[tuple[Architecture, np.dtype[Any]], _Spares]()


@dataclass(frozen=True)
class Basis:
    """The shapes of which a number's embedding table is a sum: a line, and a step and a spike at each knot.

    ``line`` is the line's height at each knot, and ``onwards`` the share of samples at or above it; the last knot,
    which is for blanks, has neither. ``step`` and ``spike`` are gains, and decide how readily those are learned.
    """

    line: Floats
    onwards: Floats
    step: float = 0.0
    spike: float = 0.0

    @property
    def terms(self) -> int:
        return 2 + len(self.line) * (bool(self.step) + bool(self.spike))


class Network:
    """The weights of an ``architecture``, all zero at first, in one flat array.

    ``bases`` has an entry for each embedding; where it is None, the embedding's weights are its table.
    """

    def __init__(
        self, architecture: Architecture, dtype: DTypeLike = np.float32, bases: Sequence[Basis | None] = ()
    ) -> None:
        self.architecture = architecture
        self.dtype = np.dtype(dtype)
        self.bases = list(bases) or [None] * len(architecture.embeddings)
        self._plan, self.outputs = plan(architecture), architecture.sizes[-1]
        knots = sum(embedding.knots for embedding in architecture.embeddings)
        embeddings, shapes = np.zeros(len(self.bases), EMBEDDING), np.zeros((knots, 2), dtype)
        first, start, column = 0, self._plan.weights, LANES
        for index, (embedding, basis) in enumerate(zip(architecture.embeddings, self.bases, strict=True)):
            terms, gains = (basis.terms, (basis.step, basis.spike)) if basis else (embedding.knots, (0.0, 0.0))
            if basis:
                if len(basis.line) != embedding.knots - 1:
                    raise NoronError("networks.embedding-line", knots=embedding.knots, count=len(basis.line))
                shapes[first : first + len(basis.line)] = np.column_stack([basis.line, basis.onwards])
            embeddings[index] = embedding.knots, first, terms, start, not basis, column, embedding.size, *gains
            first, start, column = first + embedding.knots, start + terms * LANES, column + embedding.size
        self.weights = aligned_zeros((start,), dtype)
        tables = aligned_zeros((knots + 1, LANES), dtype)
        self._net = Net(self.weights, self._plan.layers, self._plan.heads, embeddings, shapes, tables)
        self._spare_workspaces = _SPARES.setdefault((architecture, self.dtype), _Spares())

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.architecture, self.dtype, self.bases), self.weights

    def __setstate__(self, weights: Floats) -> None:
        self.restore(weights)

    def __copy__(self) -> "Network":
        """Share the layout, which takes far longer to make than the weights do to copy."""
        twin = object.__new__(Network)
        weights, tables = (aligned_zeros(array.shape, self.dtype) for array in (self.weights, self._net.tables))
        weights[:], tables[:] = self.weights, self._net.tables
        net = self._net._replace(weights=weights, tables=tables)
        vars(twin).update(vars(self), weights=weights, _net=net)
        return twin

    def restore(self, weights: Floats) -> None:
        """Take the values of an earlier copy of ``weights``."""
        self.weights[:] = weights
        self.refresh()

    def matrices(self, flat: Any = None) -> list[Floats]:
        """Return views of each layer's weights: a column per unit, the biases in row 0 and then a row per input.

        ``flat`` may be another array of the weights' shape, such as a gradient.
        """
        flat = self.weights if flat is None else flat
        return [
            flat[start : start + (inputs + 1) * width].reshape(-1, width)[:, :units]
            for inputs, units, width, start, *_ in self._plan.layers.tolist()
        ]

    def embedding_weights(self, flat: Any = None) -> list[Floats]:
        """Return views of each embedding's weights (terms x size). After changing them, call ``refresh``."""
        flat = self.weights if flat is None else flat
        places = self._net.embeddings[["start", "terms", "size"]].tolist()
        return [flat[start : start + terms * LANES].reshape(-1, LANES)[:, :size] for start, terms, size in places]

    def tables(self) -> list[Floats]:
        """Return views of each embedding's table (knots x size)."""
        places = self._net.embeddings[["first", "knots", "size"]].tolist()
        return [self._net.tables[first : first + knots, :size] for first, knots, size in places]

    def refresh(self) -> None:
        """Work out the embedding tables from their weights."""
        if self.bases:
            refresh_tables(self._net)

    def set_matrices(self, matrices: Sequence[ArrayLike]) -> None:
        """Set every layer's biases and weights, each given as (1 + inputs) x units."""
        shapes = [(inputs + 1, units) for inputs, units in pairwise(self.architecture.sizes)]
        if (given := [np.shape(matrix) for matrix in matrices]) != shapes:
            raise NoronError("networks.weight-shapes", shapes=shapes, given=given)
        *hidden, output = self.matrices()
        for matrix, values in zip(hidden, matrices, strict=False):
            matrix[:] = values
        output[:, self._plan.output_units] = matrices[-1]

    @cached_property
    def live(self) -> Integers:
        """Where in ``weights`` the real ones are, as opposed to padding: layer by layer, then the embeddings."""
        places = np.arange(len(self.weights))
        *hidden, output = self.matrices(places)
        blocks = [*hidden, output[:, self._plan.output_units], *self.embedding_weights(places)]
        return np.concatenate([block.ravel() for block in blocks], dtype=np.int64)

    def parameters(self) -> Floats:
        """Return a copy of all the weights and biases, as one vector with no padding."""
        return self.weights[self.live]

    def layers(self) -> list[Floats]:
        """Return copies of each layer's weights, as ``set_matrices`` takes them: with the outputs in their order."""
        *hidden, output = self.matrices()
        return [*(matrix.copy() for matrix in hidden), output[:, self._plan.output_units]]

    def set_parameters(self, parameters: ArrayLike) -> None:
        if (parameters := np.asarray(parameters)).shape != self.live.shape:
            raise NoronError("networks.weight-count", count=len(self.live), given=parameters.size)
        self.weights[self.live] = parameters
        self.refresh()

    def without_bases(self) -> "Network":
        """Return a network with the same answers, whose embedding weights are the tables themselves."""
        plain = Network(self.architecture, self.dtype)
        plain.restore(np.concatenate([self.weights[: self._plan.weights], self._net.tables[:-1]], axis=None))
        return plain

    def check_trainable(self) -> None:
        groups: tuple[Layer | Head, ...] = (*self.architecture.hidden, *self.architecture.heads)
        if jumping := [group.transfer for group in groups if TRANSFERS[group.transfer] in WITHOUT_SLOPE]:
            raise NoronError("networks.no-derivative", transfer=jumping[0])

    def samples(self, inputs: Inputs, targets: ArrayLike | None = None, weights: ArrayLike | None = None) -> Samples:
        return make_samples(self.architecture, self.dtype, inputs, targets, weights)

    def numbered_samples(self, inputs: Inputs, targets: ArrayLike, weights: ArrayLike | None = None) -> Samples:
        """Take a column of targets for each head, with classes by their numbers. Least squares cannot use these."""
        samples = self.samples(inputs, weights=weights)
        if np.shape(targets) != (needed := (count(samples), len(self.architecture.heads))):
            raise NoronError("networks.target-shape", shape=np.shape(targets), needed=needed)
        return samples._replace(targets=read_only(targets, self.dtype))

    def net(self, samples: Samples) -> Net:
        """The network as the kernels see it, when given these samples."""
        inputs_fit = len(samples.starts) or samples.dense.shape[1] == self.architecture.columns
        if not inputs_fit or samples.targets.shape[1] not in (0, self.outputs, len(self.architecture.heads)):
            raise NoronError("networks.foreign-samples")
        if not len(samples.starts):
            return self._net
        layers, heads = without_input_signals(self._plan.layers, self._plan.heads)
        return self._net._replace(layers=layers, heads=heads)

    def work_per_sample(self, samples: Samples) -> int:
        """Roughly how many multiplications a forward pass takes, counting fixed costs as some hundreds."""
        work = self._plan.weights + 32 * len(self.bases) + 500
        if len(samples.starts) > 1:
            inputs, _, width, *_ = self._plan.layers[0].tolist()
            work += (4 * len(samples.values) // (len(samples.starts) - 1) - padded(inputs)) * width
        return work

    def predict(self, inputs: Inputs) -> Floats:
        """Return the outputs, a row per sample."""
        return self.answer(self.samples(inputs))[0]

    def answer(self, samples: Samples, rows: ArrayLike | None = None) -> tuple[Floats, float]:
        """Return the outputs for some rows of the samples, and their mean error.

        With no targets the error is 0, or NaN if an input is not finite or overflows a sum.
        """
        if rows is None and len(samples.dense) == 1:  # Sharing one row out would take longer than answering it.
            outputs = np.empty((1, self.outputs), self.dtype)
            error = self._answer_rows(self.net(samples), samples, _FIRST_ROW, outputs)
            return outputs, error and error / mass(samples, _FIRST_ROW)
        return self.answering(samples, rows)()

    def answering(self, samples: Samples, rows: ArrayLike | None) -> Callable[[], tuple[Floats, float]]:
        """Check some rows once, to ``answer`` for them as the weights change. Each call overwrites the outputs."""
        order = row_numbers(samples, rows)
        outputs, weight = np.empty((len(order), self.outputs), self.dtype), mass(samples, order)
        net, size = self.net(samples), self._block(len(order), self.work_per_sample(samples))
        blocks = [(order[top : top + size], outputs[top : top + size]) for top in range(0, len(order), size)]

        def answer_block(block: tuple[Integers, Floats]) -> float:
            check_abandoned()
            return self._answer_rows(net, samples, *block)

        def answer() -> tuple[Floats, float]:
            error = answer_block(blocks[0]) if len(blocks) == 1 else sum(map_threads(answer_block, blocks))
            return outputs, error and error / weight

        return answer

    def slopes(self, inputs: Floats, gains: Floats) -> Floats:
        """For each dense sample, return the gradient of ``outputs @ gains`` by the first layer's inputs."""
        marked, rows = self.samples(inputs, gains), np.arange(len(inputs))
        slopes = np.empty((len(rows), self.architecture.sizes[0]), self.dtype)
        work = self._borrow_workspace(self._net, max(2, len(rows)))
        slope_rows(self._net, marked._replace(targets=marked.targets[:0]), rows, work, marked.targets, slopes)
        self._spare_workspaces.append(work)
        return slopes

    def _answer_rows(self, net: Net, samples: Samples, rows: Integers, outputs: Floats) -> float:
        work = self._borrow_workspace(net, len(rows))
        error = predict_rows(net, samples, rows, work, outputs)
        if net is self._net:
            self._spare_workspaces.append(work)
        return error

    def _block(self, rows: int, work: int) -> int:
        """Samples to give a thread at a time: a few blocks for each core, each worth handing over, none too long."""
        even = rows // (8 * CORES)
        return (min(max(even, SLICE_WORK // 100 // work), SLICE_WORK // work) // self._chunk + 1) * self._chunk

    @cached_property
    def _chunk(self) -> int:
        """Samples to predict at a time. Once the weights outgrow the cache, each fetch of them should serve more."""
        wanted = max(_CHUNK, math.isqrt(self._plan.weights) // 2)
        fitting = max(_CHUNK // 4, _MOST_SIGNALS // sum(self.architecture.sizes))
        return min(wanted, fitting) // TILE_ROWS * TILE_ROWS

    def _borrow_workspace(self, net: Net, rows: int) -> Workspace:
        """Making one costs more than a small prediction, so they are kept; each thread takes its own."""
        rows = max(1, min(rows, self._chunk))
        try:
            if net is self._net and len((spare := self._spare_workspaces.pop()).signals) >= rows:
                return spare
        except IndexError:
            pass
        return workspace(net, rows)
