"""Passing samples through the learning kernel: in slices, so that Python stays in charge, and on several threads."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.kernels.layout import RULE, Epoch, OptimiserState, Samples, Update
from noron.kernels.mlp.loops import learn_online, learn_rows
from noron.kernels.work_sharing import new_board
from noron.networks.buffers import aligned_zeros, weight_rows, workspace
from noron.networks.network import SLICE_WORK, Network
from noron.networks.pacing import Pace
from noron.networks.samples import row_numbers
from noron.networks.threads import CORES, free_threads

_LARGEST_CHUNK = 192  # Samples to pass at a time, so that their signals stay in the cache.
_WORK_PER_TEAM = 4_000_000  # Multiplications in an epoch's forward passes that make it worth waking a thread.
_TRIAL = 8  # A slice that only tries whether threads pay is so many times shorter.
_WORK_PER_SHARE = 70_000  # And those in one share of a batch that make it worth adding up separate gradients.


@dataclass(frozen=True)
class Losses:
    """An epoch's mean error and mean weight penalty, each as it stood when a batch was met."""

    error: float
    penalty: float


class Sweeper:
    """Takes a network through some ``rows`` of the samples, batch by batch, under ``rule``. Use it in a ``with``."""

    def __init__(
        self,
        network: Network,
        samples: Samples,
        rows: ArrayLike | None = None,
        *,
        batch: int | None = None,
        moments: Floats | None = None,
        shared: bool = True,
        even_batches: bool = False,
        muon: bool = False,
    ) -> None:
        network.check_trainable()
        self.network, self.samples, self.rows = network, samples, row_numbers(samples, rows)
        if not len(self.rows) or not len(samples.targets):
            raise NoronError("networks.no-samples")
        self.batch = min(batch or len(self.rows), len(self.rows))
        self.batches = -(-len(self.rows) // self.batch)
        self._counted = samples.weights  # What each sample adds to the mass of its batch.
        if even_batches and len(samples.weights):
            self._counted = np.full(len(samples.weights), samples.weights[self.rows].mean(dtype=np.float64))
        work = network.work_per_sample(samples)
        shares = _shares(self.batch, work, len(network.weights)) if shared else 1
        threads = min(free_threads(), shares) if len(self.rows) * work > _WORK_PER_TEAM else 1
        rounds = -(-self.batch // (shares * _LARGEST_CHUNK))
        net = network.net(samples)
        widest = int(net.layers["width"][:-1].max(initial=0)) if muon else 0
        updating = (20 + 9 * widest) * len(network.weights)
        self._slice = max(1, SLICE_WORK * threads // (3 * work + updating // self.batch))
        can_chain = self.batch > 1 and not len(samples.weights)  # Online losses and batches' masses are for one epoch.
        self.epochs_at_once = max(1, self._slice // len(self.rows)) if can_chain else 1
        self._pace = Pace()
        self._pool = ThreadPoolExecutor(threads, "noron")  # It starts no thread until it is given a job.

        self.net = net._replace(layers=net.layers.copy())  # So rates can be set on them.
        self.workspaces = [workspace(net, -(-self.batch // (shares * rounds))) for _ in range(threads)]
        gradients = weight_rows(network.weights, shares)
        moments = weight_rows(network.weights, 3) if moments is None else moments
        grams = aligned_zeros((shares, 2 * widest**2), network.weights.dtype)
        self._state = OptimiserState(gradients, moments, np.zeros(1, RULE), grams, np.zeros((shares, 16)))
        self.gradient = gradients[0, : len(network.weights)]
        self.rule = self._state.rules[0]
        self.rule["batch"] = self.batch

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def sweep(self, order: Integers, tick: Callable[[float], None] | None = None) -> Losses:
        """Make one epoch over ``order``, a rearrangement of ``rows``. ``tick`` hears how much of it is done.

        A matrix has an order for each of up to ``epochs_at_once``, and the losses are those of the last.
        """
        rows, epochs, order = order.shape[-1], order.size // order.shape[-1], order.ravel()
        weights, sums = self._counted, self._state.sums
        starts = range(0, len(order) if len(weights) else 0, self.batch)
        epoch = Epoch(order, rows, np.add.reduceat(weights[order], starts, dtype=np.float64) if starts else np.empty(0))
        sums[:] = position = 0
        learn = self._learn_online if self._is_plain_and_online() else self._learn_in_batches
        while position < len(order):
            if position and tick:
                tick(position / len(order))
            position = learn(epoch, position, min(position + self._slice, len(order)))
        self.rule["step"] = int(self.rule["step"]) + epochs * self.batches
        error, penalty = map(sum, sums[:, :2].T.tolist())
        return Losses(error / rows, penalty / rows)

    def _learn_online(self, epoch: Epoch, start: int, stop: int) -> int:
        rows, rate = epoch.order[start:stop], float(self.rule["rate"])
        self._state.sums[0, 0] += learn_online(self.net, self.samples, rows, self.workspaces[0], rate)
        return stop

    def _learn_in_batches(self, epoch: Epoch, start: int, stop: int) -> int:
        pace, threads = self._pace, len(self.workspaces)
        if threads == 1:
            return self._learn_together(epoch, start, stop, 1)
        size = self._slice // (_TRIAL * threads if pace.is_trial else 1 if pace.together else threads)
        began = time.perf_counter()
        reached = self._learn_together(epoch, start, min(stop, start + size + 1), threads if pace.together else 1)
        pace.record(reached - start, time.perf_counter() - began)
        return reached

    def _learn_together(self, epoch: Epoch, start: int, stop: int, threads: int) -> int:
        state, shares = self._state, len(self._state.sums)
        given, board = (self.net, self.samples, epoch), new_board(shares)
        for thread in range(1, threads):
            own_share = thread * (shares // threads)
            self._pool.submit(learn_rows, *given, self.workspaces[thread], state, board, start, stop, own_share)
        return learn_rows(*given, self.workspaces[0], state, board, start, stop, 0)

    def _is_plain_and_online(self) -> bool:
        if self.batch > 1 or self.rule["update"] != Update.MOMENTUM or self.net.layers["dropout"].any():
            return False
        extras = (self.rule[name] for name in ("momentum", "penalty", "decay", "averaging", "steps", "muon_rate"))
        return not (any(extras) or len(self.samples.starts) or len(self.samples.weights) or len(self.net.embeddings))


def _shares(batch: int, work: int, weights: int) -> int:
    """How many ways to cut a batch."""
    shares, least = 1, max(_WORK_PER_SHARE, 20 * weights)
    while 2 * shares <= CORES and batch // (2 * shares) * work >= least:
        shares, least = 2 * shares, max(2 * _WORK_PER_SHARE, 32 * weights)
    return shares
