"""The compact recipe: the smallest network, on the fewest columns, that does about as well as the default ensemble.

Each fold has a teacher that never saw it, which ranks the columns and teaches small networks (``miniature``). Their
held-out losses choose a size. For the score, each fold is predicted at the size that the other folds would choose.
The network that is saved learns from the default model itself.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count

import numpy as np

from noron.arrays import Floats, Integers
from noron.messages import Message
from noron.models.columns.targets import encode_all
from noron.models.dataset import Dataset
from noron.models.recipes.base import EmbeddingRecipe, Ensemble, Fit, Watch
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.recipes.miniature import Lesson, Shape, row_losses
from noron.models.validation.folds import Folds
from noron.networks.threads import map_threads
from noron.options import Progress, stage

TOLERANCE = 0.02
_AIM = TOLERANCE / 2  # The smallest size to pass has often passed by luck, and loses more on new rows.
_SHAPES = (
    Shape(0, 2, math.inf),
    Shape(0, 2, 4),
    Shape(4, 2, 3),
    Shape(10, 2, 1.5),
    Shape(16, 3, 0.5, layers=2),
    Shape(24, 4, 0, layers=2),
)  # The smallest first.
_FAR_FEWER, _BY_DISTANCE = 0.6, 0.3
_POLISH = 4  # The saved network has so many times the samples, and the epochs, of those that are tried.
_USUAL_TRIALS, _TINY = 6, 1e-6


@dataclass(frozen=True)
class Compact(EmbeddingRecipe):
    """Its ensemble is a ``Miniature``. Once the model has only that one's inputs, it is saved as the default is."""

    models_noise = False
    n_repeats = EmbeddingEnsemble().n_repeats

    def fit(self, data: Dataset, repeats: list[Folds], *, seed: int, progress: Progress, watch: Watch | None) -> Fit:
        folds, first_part = repeats[0], stage(progress, 0, 4) or progress
        default = EmbeddingEnsemble().fit(data, repeats, seed=seed, progress=first_part, watch=watch)
        # With the same folds for every kind of member, each fold has a whole blend that never saw it.
        alike, second_part = [folds] * len(repeats), stage(progress, 1, 4) or progress
        whole = EmbeddingEnsemble(distils=False).fit(data, alike, seed=seed, progress=second_part, watch=None)
        every, trials = range(len(folds)), count()
        truths = [encode_all(data.targets, data.truth[rows]) for rows in folds]
        answers = np.split(whole.out_of_fold, np.cumsum([*map(len, folds)])[:-1])

        def sums(outputs: list[Floats], wanted: list[Floats]) -> Floats:
            return np.array([_summed_losses(data, *each) for each in zip(folds, outputs, wanted, strict=True)])

        taught, entropy = sums(answers, truths), sums(answers, answers)
        usual = taught.sum(axis=0) / sum(map(len, folds)) + _TINY

        def lesson(teacher: Ensemble, held_out: Integers, effort: int = 1) -> Lesson:
            progress(0.5)
            return Lesson.of(teacher, data, np.delete(np.arange(len(data.truth)), held_out), usual, seed, effort)

        lessons = [lesson(_blind_to(fold, whole), folds[fold]) for fold in every]
        last = lesson(default.ensemble, folds[0][:0], _POLISH)

        @cache
        def outputs(shape: Shape, columns: int) -> list[Floats]:
            share = 1 - _USUAL_TRIALS / (next(trials) + _USUAL_TRIALS) / 2

            def answer(fold: int) -> Floats:
                student = lessons[fold].teach(shape, columns, lambda _: progress(share))
                return student.predict(data.positions[folds[fold]])

            return list(map_threads(answer, every))

        @cache
        def excesses(shape: Shape, columns: int) -> Floats:
            """Each fold's loss beyond its teacher's: against the truth, and against the teacher's answers."""
            own = outputs(shape, columns)
            return np.array([sums(own, truths) - taught, sums(own, answers) - entropy])

        def ratio(judges: list[int], shape: Shape, columns: int) -> float:
            """The worst target's log loss or RMSE on some folds, over the teachers'."""
            by_truth, by_teacher = excesses(shape, columns)[:, judges] / (taught[judges].sum(axis=0) + _TINY)
            # Few rows measure a loss roughly, so luck is allowed for. The distance is steadier, but overstates it.
            measured = by_truth.sum(axis=0) + math.sqrt(len(judges)) * by_truth.std(axis=0)
            ratios = 1 + (1 - _BY_DISTANCE) * measured.clip(-TOLERANCE) + _BY_DISTANCE * by_teacher.sum(axis=0)
            return float((ratios.clip(0) ** [0.5 if each.is_continuous else 1 for each in data.targets]).max())

        # A linear teacher of few outputs is best copied as it is.
        is_linear = not any(each.architecture.hidden for each in default.ensemble.networks)
        is_narrow = whole.out_of_fold.shape[1] <= _SHAPES[0].values + 1
        shapes, most = _SHAPES[:1] if is_linear and is_narrow else _SHAPES, len(last.ranking)
        fair = [_smallest(partial(ratio, [other for other in every if other != fold]), shapes, most) for fold in every]
        shape, columns = _smallest(partial(ratio, [*every]), shapes, most)
        student = last.teach(shape, columns, lambda _: progress(1.0), _POLISH)
        form = "network" if shape.units else "additive" if any(each.is_bent for each in student.inputs) else "linear"
        return replace(
            whole,
            recipe=self,
            ensemble=student,
            out_of_fold=np.vstack([outputs(*size)[fold] for fold, size in enumerate(fair)]),
            method=Message(f"compact.method.{form}", **({"units": shape.units * shape.layers} if shape.units else {})),
            components=(),
            teacher=None,
        )


def _smallest(ratio: Callable[[Shape, int], float], shapes: Sequence[Shape], most: int) -> tuple[Shape, int]:
    """Return the first shape that is good enough, or the next if that needs far fewer columns, and how many it needs.

    If no shape is, good enough means near the best of them. The largest counts only if it does clearly better.
    """
    allowed = 1 + _AIM
    *smaller, largest = shapes
    if any(ratio(each, most) <= allowed or ratio(each, most) <= ratio(largest, most) + _AIM for each in smaller):
        shapes = smaller
    if not any(ratio(shape, most) <= allowed for shape in shapes):
        allowed = min(ratio(shape, most) for shape in shapes) + _AIM / 2
    first = next((at for at, shape in enumerate(shapes) if ratio(shape, most) <= allowed), 0)
    # Of many columns, only some counts are tried, each about a fifth more than the last.
    counts = sorted({*np.geomspace(1, most, 4 * most.bit_length()).round().astype(int).tolist()})

    def fewest(shape: Shape, limit: int) -> int:
        return bisect_left(counts, True, hi=limit, key=lambda columns: ratio(shape, columns) <= allowed)

    shape = shapes[first]
    at = fewest(shape, len(counts) - 1)
    far_fewer = bisect_right(counts, _FAR_FEWER * counts[at]) - 1
    for larger in shapes[first + 1 : first + 2] if far_fewer >= 0 else ():
        if ratio(larger, counts[far_fewer]) <= allowed:
            shape, at = larger, fewest(larger, far_fewer)
    return shape, counts[at]


def _blind_to(fold: int, whole: Fit) -> Ensemble:
    folds, ensemble = len(whole.folds), whole.ensemble
    return Ensemble(ensemble.networks[fold::folds], [folds * each for each in ensemble.blend_weights[fold::folds]])


def _summed_losses(data: Dataset, rows: Integers, outputs: Floats, wanted: Floats) -> Floats:
    losses = row_losses(data.targets, outputs, wanted)
    return np.asarray(np.nansum(losses if data.weights is None else losses * data.weights[rows, None], axis=0))
