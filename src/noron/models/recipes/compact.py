"""The compact recipe: the smallest network, on the fewest columns, that does about as well as the default ensemble.

Each fold has a teacher that never saw it, which ranks the columns and teaches small networks (``miniature``). Their
held-out losses choose a size. For the score, each fold is predicted at the size that the other folds would choose.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count

import numpy as np

from noron.arrays import Floats, Integers
from noron.messages import Message
from noron.models.columns import inputs
from noron.models.columns.inputs import Cells, Input
from noron.models.columns.targets import encode_all
from noron.models.dataset import Dataset
from noron.models.recipes.base import Ensemble, Fit, Recipe, Watch
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.recipes.miniature import Lesson, Shape, row_losses
from noron.models.validation.folds import Folds
from noron.networks.threads import map_threads
from noron.options import Progress

TOLERANCE = 0.02
_AIM = TOLERANCE / 2  # The smallest size to pass has often passed by luck, and loses more on new rows.
_SHAPES = (Shape(0, 1, 2), Shape(0, 1, 6), Shape(4, 1, 6), Shape(8, 2, 8), Shape(16, 2, 12))  # The smallest first.
_USUAL_TRIALS = 6


@dataclass(frozen=True)
class Compact(Recipe):
    """Its ensemble is a ``Miniature``. Once the model has only that one's inputs, it is saved as the default is."""

    has_embeddings = floors_quantities = True
    models_noise = False

    def fit(self, data: Dataset, repeats: list[Folds], *, seed: int, progress: Progress, watch: Watch | None) -> Fit:
        folds, default = repeats[0], EmbeddingEnsemble(distils=False)
        # With the same folds for every kind of member, each fold has a whole blend that never saw it.
        repeats = [folds] * default.n_repeats
        whole = default.fit(data, repeats, seed=seed, progress=lambda share: progress(share / 2), watch=watch)
        every, trials = range(len(folds)), count()
        lessons = [
            Lesson.of(_blind_to(fold, whole), data, np.delete(np.arange(len(data.truth)), folds[fold]), seed)
            for fold in every
        ]

        @cache
        def outputs(shape: Shape, columns: int) -> list[Floats]:
            share = 1 - _USUAL_TRIALS / (next(trials) + _USUAL_TRIALS) / 2

            def answer(fold: int) -> Floats:
                student = lessons[fold].teach(shape, columns, lambda _: progress(share))
                return student.predict(data.positions[folds[fold]])

            return list(map_threads(answer, every))

        def sums(by_fold: list[Floats]) -> Floats:
            return np.array([_summed_losses(data, rows, own) for rows, own in zip(folds, by_fold, strict=True)])

        taught = sums(np.split(whole.out_of_fold, np.cumsum([*map(len, folds)])[:-1]))
        losses = cache(lambda shape, columns: sums(outputs(shape, columns)))
        powers = np.array([0.5 if target.is_continuous else 1 for target in data.targets])

        def ratio(judges: list[int], shape: Shape, columns: int) -> float:
            """The worst target's log loss or RMSE on some folds, over the teachers'."""
            own, theirs = (each[judges].sum(axis=0) + 1e-9 for each in (losses(shape, columns), taught))
            return float(((own / theirs) ** powers).max())

        most = len(lessons[0].ranking)
        fair = [_smallest(partial(ratio, [other for other in every if other != fold]), most) for fold in every]
        shape, columns = _smallest(partial(ratio, [*every]), most)
        last = Lesson.of(whole.ensemble, data, np.arange(len(data.truth)), seed)
        student = last.teach(shape, columns, lambda _: progress(1.0))
        form = "network" if shape.units else "additive" if any(each.is_bent for each in student.inputs) else "linear"
        return replace(
            whole,
            recipe=self,
            ensemble=student,
            out_of_fold=np.vstack([outputs(*size)[fold] for fold, size in enumerate(fair)]),
            method=Message(f"compact.method.{form}", **({"units": shape.units} if shape.units else {})),
            components=(),
            teacher=None,
        )

    def encode(self, sources: list[Input], cells: Cells) -> Floats:
        return inputs.positions(sources, cells)


def _smallest(ratio: Callable[[Shape, int], float], most: int) -> tuple[Shape, int]:
    """Return the first shape that is good enough on all the columns, and the fewest with which it still is.

    If no shape is, good enough means near the best of them.
    """
    allowed = 1 + _AIM
    if not any(ratio(shape, most) <= allowed for shape in _SHAPES):
        allowed = min(ratio(shape, most) for shape in _SHAPES) + _AIM / 2
    shape = next((shape for shape in _SHAPES if ratio(shape, most) <= allowed), _SHAPES[0])
    # Of many columns, only some counts are tried, each about a fifth more than the last.
    counts = sorted({*np.geomspace(1, most, 4 * most.bit_length()).round().astype(int).tolist()})
    return shape, counts[bisect_left(counts, True, hi=len(counts) - 1, key=lambda each: ratio(shape, each) <= allowed)]


def _blind_to(fold: int, whole: Fit) -> Ensemble:
    folds, ensemble = len(whole.folds), whole.ensemble
    return Ensemble(ensemble.networks[fold::folds], [folds * each for each in ensemble.blend_weights[fold::folds]])


def _summed_losses(data: Dataset, rows: Integers, outputs: Floats) -> Floats:
    losses = row_losses(data.targets, outputs, encode_all(data.targets, data.truth[rows]))
    return np.asarray(np.nansum(losses if data.weights is None else losses * data.weights[rows, None], axis=0))
