"""One kind of embedding network, trained to the end of its schedule for every fold.

Alone, such a network overfits. But it learns what close neighbours have in common, and its noise averages away, so it
can add much to a blend with networks that stopped early.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noron.arrays import Floats
from noron.models.columns.targets import numbered
from noron.models.dataset import Dataset
from noron.models.recipes.base import EmbeddingRecipe, Ensemble, Fit, Watch
from noron.models.recipes.members import MemberKind, MemberTemplate, Schedule, fold_of, train_member
from noron.models.validation.folds import Folds
from noron.networks.network import Network
from noron.networks.threads import map_threads
from noron.options import Progress


class _ToTheEnd(Schedule):
    @cached_property
    def checkpoints(self) -> list[int]:
        return [self.epochs]


@dataclass(frozen=True)
class Unstopped(EmbeddingRecipe):
    """``length`` multiplies the usual epochs."""

    kind: MemberKind
    length: float

    def fit(self, data: Dataset, repeats: list[Folds], *, seed: int, progress: Progress, watch: Watch | None) -> Fit:
        targets, truth, folds = data.targets, data.truth, repeats[0]
        usual, heads = Schedule.for_rows(len(truth), self.length), tuple(target.head for target in targets)
        template, done = MemberTemplate.of(self.kind, data.inputs, heads), np.zeros(len(folds))
        samples = template.network.numbered_samples(data.positions, numbered(targets, truth), data.weights)

        def train(fold: int) -> tuple[Network, Floats]:
            def report(share: float) -> None:
                done[fold] = share
                progress(float(done.mean()))

            rows, biases = fold_of(data, folds[fold])
            network = train_member(
                template,
                samples,
                rows,
                folds[fold],
                schedule=_ToTheEnd(usual.epochs, usual.batch),
                biases=biases,
                random=np.random.default_rng([seed, fold]),
                progress=report,
                checked=lambda member: None,
            ).at(0)
            outputs = network.answer(samples, folds[fold])[0]
            return network.without_bases(), outputs

        networks, by_fold = zip(*map_threads(train, range(len(folds))), strict=True)
        outputs = np.vstack(by_fold)
        return Fit(
            self,
            data,
            folds,
            Ensemble.mean_of([*networks]),
            outputs,
            components=[(np.ones(len(targets)), outputs)],
            teacher=Ensemble.mean_of([*networks[:2]]),
        )
