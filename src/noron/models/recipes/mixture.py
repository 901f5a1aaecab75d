"""Several ensembles of embedding networks as one, in shares that were chosen beforehand. A search ends with this."""

from dataclasses import dataclass

import numpy as np

from noron.messages import Message
from noron.models.dataset import Dataset
from noron.models.recipes.base import EmbeddingRecipe, Ensemble, Fit, Recipe, Watch
from noron.models.validation.folds import Folds
from noron.options import Progress, stage


@dataclass(frozen=True)
class Mixture(EmbeddingRecipe):
    """The ``shares`` of the ``parts`` add up to 1. It is saved, and so loaded, as any ensemble of its networks is."""

    parts: tuple[Recipe, ...]
    shares: tuple[float, ...]

    @property
    def n_repeats(self) -> int:  # type: ignore[override]
        return max(part.n_repeats for part in self.parts)

    def fit(self, data: Dataset, repeats: list[Folds], *, seed: int, progress: Progress, watch: Watch | None) -> Fit:
        fits = []
        for place, part in enumerate(self.parts):
            report = stage(progress, place, len(self.parts)) or progress
            fits.append(part.fit(data, repeats[: part.n_repeats], seed=seed + place, progress=report, watch=watch))
        ensemble = self._mixed([fit.ensemble for fit in fits])
        return Fit(
            self,
            data,
            repeats[0],
            ensemble,
            np.tensordot(self.shares, [fit.out_of_fold for fit in fits], 1),
            Message("method.mixture", count=len(ensemble.networks)),
            [curve for fit in fits for curve in fit.curves],
            baseline=fits[0].baseline,
            components=[
                (share * weights, outputs)
                for share, fit in zip(self.shares, fits, strict=True)
                for weights, outputs in fit.components
            ],
            uncalibrated=[target for target in data.targets if all(target in fit.uncalibrated for fit in fits)],
            teacher=self._mixed([fit.teacher or fit.ensemble for fit in fits]),
        )

    def _mixed(self, ensembles: list[Ensemble]) -> Ensemble:
        return Ensemble(
            [network for each in ensembles for network in each.networks],
            [share * own for share, each in zip(self.shares, ensembles, strict=True) for own in each.blend_weights],
        )
