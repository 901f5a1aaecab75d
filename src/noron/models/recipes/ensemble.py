"""The default recipe: an ensemble of embedding networks, which users know as the committee.

Each network begins with an embedding of every column. Three kinds of them (``members``) and a linear model are each
trained once for every fold, and blended (``blending``). The folds serve twice. Their errors choose how long each kind
trains and its weight in the blend; and they give the score, for which each fold is predicted with the choices that the
other folds alone would have made. Last, one network learns to copy the blend (``student``), and stands in for it.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import msgspec
import numpy as np

from noron.kernels.layout import Samples
from noron.messages import Message, sentences
from noron.models.columns.targets import encode_all, numbered
from noron.models.dataset import Dataset
from noron.models.recipes.base import (
    Curve,
    EmbeddingRecipe,
    Ensemble,
    Fit,
    Watch,
    affordable_values,
)
from noron.models.recipes.blending import blend, scaled
from noron.models.recipes.linear import fit_linear
from noron.models.recipes.members import KINDS, Member, MemberKind, MemberTemplate, Schedule, fold_of, train_member
from noron.models.recipes.student import distances, distilled
from noron.models.validation.folds import Folds
from noron.models.validation.weighted import of_rows
from noron.networks.network import Network
from noron.networks.threads import map_threads
from noron.options import Progress

# Checkpoints past the best for one network. An ensemble averages away some overfitting, so it gains by going on.
_LATER = 2
_ROWS_TO_DISTIL = 200  # Fewer say too little of which rows are like them.
_WEIGHTS_TO_DISTIL = 2_000_000  # A very wide table's committee would make a file far larger than the table.
_MOSTLY, _MUCH = 0.75, 0.5  # Of the blend.


@dataclass(frozen=True)
class EmbeddingEnsemble(EmbeddingRecipe):
    """``length`` multiplies the usual epochs. If it ``distils``, the model is one network that copies the blend."""

    kinds: tuple[MemberKind, ...] = KINDS
    length: float = 1.0
    distils: bool = True

    @property
    def n_repeats(self) -> int:  # type: ignore[override]
        """Each kind has folds of its own, so that a row's out-of-fold outputs come from different training rows."""
        return len(self.kinds)

    def fit(self, data: Dataset, repeats: list[Folds], *, seed: int, progress: Progress, watch: Watch | None) -> Fit:
        targets, folds, schedule = data.targets, repeats[0], Schedule.for_rows(len(data.truth), self.length)
        components, widest = _train_components(self.kinds, data, repeats, schedule, seed, progress, watch)
        *kinds, linear = components
        outputs = [component.out_of_fold for component in components]
        rows = np.concatenate(folds)
        wanted = encode_all(targets, data.truth[rows])
        weights, blended = blend(targets, outputs, wanted, folds, of_rows(data.weights, rows))
        ensemble = Ensemble([], [])
        for component, own in zip(components, weights.T, strict=True):
            if own.any():
                weight, networks = scaled(targets, own, component.ensemble.networks)
                ensemble.networks.extend(networks)
                ensemble.blend_weights.extend([weight / len(folds)] * len(folds))
        used = [kind.curves[0] for kind, own in zip(kinds, weights.T, strict=False) if own.any()]
        method = _method(len(ensemble.networks), used, schedule) if used else linear.method
        is_bulky = sum(network.architecture.weight_count for network in ensemble.networks) >= _WEIGHTS_TO_DISTIL
        if (
            self.distils
            and (len(data.truth) >= _ROWS_TO_DISTIL or is_bulky)
            and len(folds) > 1
            # The linear model carries its lines past the numbers that it has seen, which no student would learn.
            and weights[:, -1].max() < _MUCH
        ):
            epochs = len(folds) * sum(curve.kept for curve in used)
            scored = _of_each_kind(ensemble, len(folds), 1)
            misses = distances(data, blended, wanted)
            if student := distilled(
                ensemble, scored, widest, data, misses=misses, epochs=epochs, seed=seed, check=progress
            ):
                ensemble, method = Ensemble([student], [1.0]), sentences(method, Message("method.distilled"))
        return Fit(
            self,
            data,
            folds,
            ensemble,
            blended,
            method,
            [kind.curves[0] for kind in kinds],
            baseline=linear,
            components=list(zip(weights.T, outputs, strict=True)),
            # The linear model's penalty was chosen by the log loss, so a temperature would only add noise.
            uncalibrated=[target for target, own in zip(targets, weights, strict=True) if own[-1] > _MOSTLY],
            teacher=_of_each_kind(ensemble, len(folds), 2) if ensemble.networks[1:] else ensemble,
        )


def fit_baseline(data: Dataset, folds: Folds, progress: Progress) -> Fit:
    """Fit the linear model, as an ensemble of embedding networks that have no hidden layer."""
    heads = tuple(target.head for target in data.targets)
    truth = numbered(data.targets, data.truth)
    networks = fit_linear(data.inputs, heads, data.positions, truth, folds, progress, data.weights)
    outputs = np.vstack([network.predict(data.positions[rows]) for network, rows in zip(networks, folds, strict=True)])
    method = Message("method.linear")
    return Fit(EmbeddingEnsemble(), data, folds, Ensemble.mean_of(networks), outputs, method)


def _train_components(
    kinds: tuple[MemberKind, ...],
    data: Dataset,
    repeats: list[Folds],
    schedule: Schedule,
    seed: int,
    progress: Progress,
    watch: Watch | None,
) -> tuple[list[Fit], Network]:
    """Train each kind of network, and the linear model, for every fold, on threads. The linear model comes last.

    Also return one of the last kind in the form in which it can go on learning.
    """
    targets, truth, count = data.targets, data.truth, len(repeats[0])
    heads = tuple(target.head for target in targets)
    kinds = tuple(replace(kind, values=affordable_values(kind.values, data)) for kind in kinds)
    template = cache(lambda kind: MemberTemplate.of(kinds[kind], data.inputs, heads))
    # The longest jobs go first, so that all threads end together.
    jobs = [linear := (len(kinds), 0), *product(reversed(range(len(kinds))), range(count))]
    samples = template(jobs[1][0]).network.numbered_samples(data.positions, numbered(targets, truth), data.weights)
    done = dict.fromkeys(jobs, 0.0)
    members: list[dict[int, Member]] = [{} for _ in kinds]
    components: dict[int, Fit] = {}
    firsts: dict[int, Network] = {}
    arrivals = [iter(range(1, count + 1)) for _ in kinds]

    def train(job: tuple[int, int]) -> None:
        """Train one member. The last of a kind to finish sums it up, while other threads still have work."""
        kind, fold = job

        def report(share: float) -> None:
            done[job] = share
            progress(sum(done.values()) / len(done))

        def show(member: Member) -> None:
            if watch:
                curve = _curve([member], schedule, int(np.argmin(member.errors)))
                watch(msgspec.structs.replace(curve, name=f"{curve.name} {fold + 1}"))

        if job == linear:
            components[kind] = fit_baseline(data, repeats[0], report)
            return
        held_out = repeats[kind][fold]
        (rows, biases), random = fold_of(data, held_out), np.random.default_rng([seed, *job])
        members[kind][fold] = train_member(
            template(kind),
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
            components[kind] = _stop_early(trained, schedule, samples, data, repeats[kind], repeats[0])
            firsts[kind] = trained[0].network

    map_threads(train, jobs)
    return [components[kind] for kind in sorted(components)], firsts[len(kinds) - 1]


def _of_each_kind(ensemble: Ensemble, folds: int, count: int) -> Ensemble:
    """Each kind has a network for each of the ``folds``. Keep so many, or one if they do not divide."""
    every = folds // count if folds % count == 0 else folds
    return Ensemble(ensemble.networks[::every], [weight * every for weight in ensemble.blend_weights[::every]])


def _method(count: int, curves: list[Curve], schedule: Schedule) -> Message:
    least, most = min(curve.kept for curve in curves), max(curve.kept for curve in curves)
    epochs = Message("common.range", low=least, high=most) if least < most else least
    why = "capped" if least == schedule.epochs else "partly-capped" if most == schedule.epochs else "stopped"
    return Message(f"method.committee.{why}", count=count, epochs=epochs)


def _stop_early(
    members: list[Member], schedule: Schedule, samples: Samples, data: Dataset, folds: Folds, scored: Folds
) -> Fit:
    """Choose when one kind's members stop. Their outputs for their own ``folds`` are put in the order of ``scored``."""
    errors = np.array([_to_the_end(member.errors, schedule) for member in members])
    # For each fold, the checkpoint that the other folds like best.
    fair = (errors.sum(axis=0) - errors).argmin(axis=1) + _LATER
    best = min(int(errors.sum(axis=0).argmin()) + _LATER, max(len(member.errors) for member in members) - 1)
    answers = [member.at(own).answer(samples, rows)[0] for member, own, rows in zip(members, fair, folds, strict=True)]
    outputs = np.vstack(answers)
    outputs[np.argsort(np.concatenate(scored))] = outputs[np.argsort(np.concatenate(folds))]
    ensemble = Ensemble.mean_of([member.at(best).without_bases() for member in members])
    return Fit(EmbeddingEnsemble(), data, scored, ensemble, outputs, curves=[_curve(members, schedule, best)])


def _curve(members: list[Member], schedule: Schedule, best: int) -> Curve:
    reached = max(len(member.errors) for member in members)
    training = np.mean([_to_the_end(member.training_errors, schedule) for member in members], axis=0)
    validation = np.mean([_to_the_end(member.errors, schedule) for member in members], axis=0)
    epochs = schedule.checkpoints
    return Curve(
        members[0].kind.name, epochs[:reached], training[:reached].tolist(), validation[:reached].tolist(), epochs[best]
    )


def _to_the_end(errors: list[float], schedule: Schedule) -> list[float]:
    """A member that gave up early stays as it was."""
    return errors + errors[-1:] * (len(schedule.checkpoints) - len(errors))
