"""The default recipe: several kinds of small network, each trained once for every fold, and blended.

The folds serve twice. Their errors choose how long each kind trains and how much say it gets; and they give the score,
for which each fold is predicted with the choices that the other folds alone would have made.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise, product

import msgspec
import numpy as np

from noron.kernels.layout import Floats, Integers, Samples
from noron.models.folds import Folds, most_scored
from noron.models.inputs import Input
from noron.models.members import KINDS, LINEAR, Kind, Member, Pattern, Schedule, train_member
from noron.models.targets import Target, encode_all, numbered
from noron.networks.architecture import Head
from noron.networks.network import Network
from noron.networks.threads import map_threads
from noron.options import Progress

# Each kind has folds of its own, so that a row's held-out answers come from different training rows.
DEALS = len(KINDS)
# Checkpoints past the best for one network. A committee averages away some overfitting, so it gains by going on.
_LATER = 2
_VOTES = 8  # Shared out among the kinds, one at a time.


class Curve(msgspec.Struct, frozen=True):
    """The mean errors of one kind of network after some ``epochs``, and the epoch whose weights were ``kept``."""

    name: str
    epochs: list[int]
    training: list[float]
    validation: list[float]
    kept: int


Watch = Callable[[Curve], None]


@dataclass(frozen=True)
class Committee:
    networks: list[Network]
    says: list[float]  # They add up to 1.

    def predict(self, inputs: Floats) -> Floats:
        samples = self.networks[0].samples(inputs)
        outputs = np.zeros((len(inputs), self.networks[0].outputs))
        for network, say in zip(self.networks, self.says, strict=True):
            outputs += network.answer(samples)[0] * np.float64(say)
        return outputs


@dataclass(frozen=True)
class Trial:
    """A committee, and the outputs for the held-out rows, fold by fold, from networks that had not seen them.

    ``voices`` are the kinds' own outputs, each with its say, of which ``outputs`` is the blend.
    """

    committee: Committee
    outputs: Floats
    method: str
    curves: list[Curve]
    voices: Sequence[tuple[float, Floats]] = ()


@dataclass(frozen=True)
class _Section:
    """One kind's networks, their curve, and their ``voice``: the outputs for the held-out rows."""

    networks: list[Network]
    curve: Curve
    voice: Floats


def train_committee(
    inputs: list[Input],
    targets: list[Target],
    positions: Floats,
    truth: Floats,
    deals: list[Folds],
    hidden_kinds: Sequence[Kind],
    *,
    seed: int,
    progress: Progress,
    watch: Watch | None,
) -> tuple[Trial, Trial]:
    """Return the committee, and the linear model alone. Outputs are in the order of the first deal's folds."""
    kinds, schedule, count = (*hidden_kinds, LINEAR), Schedule.for_rows(len(positions)), len(deals[0])
    deals = [deals[kind % len(deals)] for kind in range(len(kinds))]
    heads, scored = tuple(target.head for target in targets), np.concatenate(deals[0])
    pattern = cache(lambda place: Pattern.of(kinds[place], inputs, heads))
    # The slowest kind goes first, and the linear models fill the time left, so that all threads end together.
    jobs = list(product([*reversed(range(len(hidden_kinds))), len(hidden_kinds)], range(count)))
    samples = pattern(jobs[0][0]).network.numbered_samples(positions, numbered(targets, truth))
    efforts = [1.0 if kind.hidden else 0.25 for kind in kinds]
    done, whole = dict.fromkeys(jobs, 0.0), count * sum(efforts)
    members: list[dict[int, Member]] = [{} for _ in kinds]
    sections: dict[int, _Section] = {}
    arrivals = [iter(range(1, count + 1)) for _ in kinds]

    def train(job: tuple[int, int]) -> None:
        """Train one member. The last of a kind to finish sums it up, while other threads still have work."""
        kind, fold = job

        def report(share: float) -> None:
            done[job] = share * efforts[kind]
            progress(sum(done.values()) / whole)

        def show(member: Member) -> None:
            if watch:
                curve = _curve([member], schedule, int(np.argmin(member.errors)))
                watch(msgspec.structs.replace(curve, name=f"{curve.name} {fold + 1}"))

        held_out = deals[kind][fold]
        rows = np.delete(np.arange(len(positions), dtype=np.int32), held_out)
        random = np.random.default_rng([seed, *job])
        biases = starting_biases(heads, encode_all(targets, truth[rows[:: 1 + len(rows) // most_scored(targets)]]))
        members[kind][fold] = train_member(
            pattern(kind),
            samples,
            rows,
            held_out,
            schedule=schedule,
            biases=biases,
            random=random,
            progress=report,
            checked=show,
        )
        if next(arrivals[kind]) == count:
            trained = [members[kind].pop(each) for each in range(count)]
            sections[kind] = _section(trained, schedule, samples, deals[kind], scored)

    map_threads(train, jobs)
    voices = [sections[kind].voice for kind in range(len(kinds))]
    all_says, blend = _blend(voices, encode_all(targets, truth[scored]), deals[0])

    def trial(says: Floats, outputs: Floats) -> Trial:
        heard = np.flatnonzero(says).tolist()
        networks = [network for kind in heard for network in sections[kind].networks]
        curves = [sections[kind].curve for kind in heard]
        lengths = sorted({curve.kept for curve in curves})
        epochs = f"{lengths[0]} to {lengths[-1]}" if lengths[1:] else lengths[0]
        return Trial(
            Committee(networks, np.repeat(says[heard] / count, count).tolist()),
            outputs,
            f"A committee of {len(networks)} small networks, stopped after {epochs} epochs, as they ceased to improve.",
            curves,
            [(float(says[kind]), voices[kind]) for kind in heard],
        )

    return trial(all_says, blend), trial(np.eye(len(kinds))[-1], voices[-1])


def _section(members: list[Member], schedule: Schedule, samples: Samples, folds: Folds, scored: Integers) -> _Section:
    """Choose when one kind's members stop. Their voice is in the order of ``scored``, the rows of all the folds."""
    errors = np.array([_to_the_end(member.errors, schedule) for member in members])
    # For each fold, the checkpoint that the other folds like best.
    fair = (errors.sum(axis=0) - errors).argmin(axis=1) + _LATER
    best = min(int(errors.sum(axis=0).argmin()) + _LATER, max(len(member.errors) for member in members) - 1)
    answers = [member.at(own).answer(samples, rows)[0] for member, own, rows in zip(members, fair, folds, strict=True)]
    voice = np.vstack(answers)
    voice[np.argsort(scored)] = voice[np.argsort(np.concatenate(folds))]
    return _Section([member.at(best).without_bases() for member in members], _curve(members, schedule, best), voice)


def _curve(members: list[Member], schedule: Schedule, best: int) -> Curve:
    reached = max(len(member.errors) for member in members)
    training = np.mean([_to_the_end(member.training_errors, schedule) for member in members], axis=0)
    validation = np.mean([_to_the_end(member.errors, schedule) for member in members], axis=0)
    epochs = schedule.checkpoints
    return Curve(
        members[0].kind.name, epochs[:reached], training[:reached].tolist(), validation[:reached].tolist(), epochs[best]
    )


def starting_biases(heads: tuple[Head, ...], targets: Floats) -> Floats:
    """The output biases with which a network answers the targets' means."""
    known = ~np.isnan(targets)
    means = (np.where(known, targets, 0).sum(axis=0) + 0.1) / (known.sum(axis=0) + 0.2)
    transfers = np.repeat([head.transfer for head in heads], [head.units for head in heads])
    np.divide(means, 1 - means, out=means, where=transfers == "logsig")
    return np.log(means, out=means, where=transfers != "purelin")  # type: ignore[no-any-return]


def _to_the_end(errors: list[float], schedule: Schedule) -> list[float]:
    """A member that gave up early stays as it was."""
    return errors + errors[-1:] * (len(schedule.checkpoints) - len(errors))


def _blend(voices: list[Floats], wanted: Floats, folds: Folds) -> tuple[Floats, Floats]:
    """Return each kind's say, and the held-out outputs: each fold's blended as the other folds would have it."""
    spans = [slice(*ends) for ends in pairwise(accumulate(map(len, folds), initial=0))]
    clashes = np.array([_clashes([voice[span] for voice in voices], wanted[span]) for span in spans])
    blend = np.zeros_like(voices[0])
    for span, own in zip(spans, clashes, strict=True):
        for say, voice in zip(_says(clashes.sum(axis=0) - own).tolist(), voices, strict=True):
            blend[span] += say * voice[span]
    return _says(clashes.sum(axis=0)), blend


def _clashes(voices: list[Floats], wanted: Floats) -> Floats:
    """Return the matrix M for which a blend ``w`` of the kinds has the summed squared error ``w @ M @ w``."""
    misses = np.array(voices)
    misses -= wanted
    misses[:, np.isnan(wanted)] = 0
    return np.einsum("iro,jro->ij", misses, misses, dtype=float)  # type: ignore[no-any-return]


def _says(clashes: Floats) -> Floats:
    """Give every kind but the linear one vote, and each further vote where it helps most (Caruana et al., 2004)."""
    votes = np.append(np.ones(len(clashes) - 1), 0)
    for _ in range(_VOTES):
        trials = votes + np.eye(len(votes))
        votes = trials[np.einsum("ti,ij,tj->t", trials, clashes, trials).argmin()]
    return votes / votes.sum()  # type: ignore[no-any-return]
