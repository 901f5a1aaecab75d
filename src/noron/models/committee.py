"""The default recipe: several kinds of small network, each trained once for every fold, and blended.

The folds serve twice. Their errors choose how long each kind trains and how much say it gets; and they give the score,
for which each fold is predicted with the choices that the other folds alone would have made.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from noron.kernels.layout import Floats, Integers
from noron.models.inputs import Input
from noron.models.members import KINDS, LINEAR, Kind, Member, Schedule, new_network, train_member
from noron.networks.architecture import Head
from noron.networks.network import Network
from noron.networks.threads import map_threads

_VOTES = 8  # Shared out among the kinds, one at a time.


@dataclass(frozen=True)
class Committee:
    networks: list[Network]
    says: list[float]  # They add up to 1.

    def predict(self, inputs: Floats) -> Floats:
        samples = self.networks[0].samples(inputs)
        outputs = np.zeros((len(inputs), self.networks[0].architecture.sizes[-1]))
        for network, say in zip(self.networks, self.says, strict=True):
            outputs += network.answer(samples)[0] * np.float64(say)
        return outputs


@dataclass(frozen=True)
class Trial:
    """A committee, and what it and a linear model answered for ``rows`` that played no part in making them."""

    committee: Committee
    rows: Integers
    outputs: Floats
    linear_outputs: Floats
    method: str


def train_committee(
    inputs: list[Input],
    heads: tuple[Head, ...],
    positions: Floats,
    targets: Floats,
    folds: Sequence[Integers],
    *,
    seed: int,
    progress: Callable[[float], None],
    hidden_kinds: Sequence[Kind] = KINDS,
) -> Trial:
    kinds, schedule = (*hidden_kinds, LINEAR), Schedule.for_rows(len(positions))
    samples = new_network(LINEAR, inputs, heads).samples(positions, targets)
    jobs = list(product(range(len(kinds)), range(len(folds))))
    done = np.zeros((len(kinds), len(folds)))
    effort = np.array([1.0 if kind.hidden else 0.25 for kind in kinds])

    def train(job: tuple[int, int]) -> Member:
        def report(share: float) -> None:
            done[job] = share
            progress(float(np.average(done.mean(axis=1), weights=effort)))

        kind, held_out = kinds[job[0]], folds[job[1]]
        rows = np.delete(np.arange(len(positions)), held_out)
        network, random = new_network(kind, inputs, heads), np.random.default_rng([seed, *job])
        biases = _starting_biases(heads, targets[rows[:: 1 + len(rows) // 100_000]])
        return train_member(
            kind, network, samples, rows, held_out, schedule=schedule, biases=biases, random=random, progress=report
        )

    trained = map_threads(train, jobs)
    members = [trained[start : start + len(folds)] for start in range(0, len(jobs), len(folds))]
    errors = np.array([[_to_the_end(member.errors, schedule) for member in row] for row in members])
    # By kind and fold: the checkpoint that the other folds like best, and this fold's answers there.
    fair = (errors.sum(axis=1, keepdims=True) - errors).argmin(axis=2)
    answers = [
        np.array([row[fold].at(fair[kind, fold]).answer(samples, rows)[0] for kind, row in enumerate(members)], float)
        for fold, rows in enumerate(folds)
    ]
    clashes = np.array([_clashes(answer - targets[rows]) for answer, rows in zip(answers, folds, strict=True)])
    outputs = [
        np.tensordot(_says(clashes.sum(axis=0) - own), answer, 1) for own, answer in zip(clashes, answers, strict=True)
    ]

    best, says = errors.sum(axis=1).argmin(axis=1), _says(clashes.sum(axis=0))
    seated = [
        (member.at(best[kind]).without_bases(), float(says[kind]) / len(folds))
        for kind in np.flatnonzero(says)
        for member in members[kind]
    ]
    committee = Committee([network for network, _ in seated], [say for _, say in seated])
    lengths = sorted({schedule.checkpoints[best[kind]] for kind in np.flatnonzero(says)})
    epochs = f"{lengths[0]} to {lengths[-1]}" if lengths[1:] else lengths[0]
    method = f"A committee of {len(seated)} small networks, stopped after {epochs} epochs, when they validated best."
    linear = np.vstack([answer[-1] for answer in answers])
    return Trial(committee, np.concatenate(folds), np.vstack(outputs), linear, method)


def _starting_biases(heads: tuple[Head, ...], targets: Floats) -> Floats:
    """The output biases with which a network answers the targets' means."""
    known = ~np.isnan(targets)
    means = (np.where(known, targets, 0).sum(axis=0) + 0.1) / (known.sum(axis=0) + 0.2)
    softmax = np.repeat([head.transfer == "softmax" for head in heads], [head.units for head in heads])
    return np.log(means, out=means, where=softmax)  # type: ignore[no-any-return]


def _to_the_end(errors: list[float], schedule: Schedule) -> list[float]:
    """A member that gave up early stays as it was."""
    return errors + errors[-1:] * (len(schedule.checkpoints) - len(errors))


def _clashes(misses: Floats) -> Floats:
    """Return the matrix M for which a blend ``w`` of the kinds has the summed squared error ``w @ M @ w``."""
    flat = np.nan_to_num(misses.reshape(len(misses), -1))
    return np.einsum("ik,jk->ij", flat, flat)  # type: ignore[no-any-return]


def _says(clashes: Floats) -> Floats:
    """Give every kind but the linear one vote, and each further vote where it helps most (Caruana et al., 2004)."""
    votes = np.append(np.ones(len(clashes) - 1), 0)
    for _ in range(_VOTES):
        trials = votes + np.eye(len(votes))
        votes = trials[np.einsum("ti,ij,tj->t", trials, clashes, trials).argmin()]
    return votes / votes.sum()  # type: ignore[no-any-return]
