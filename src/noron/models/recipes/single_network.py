"""For recipes whose model is one network: it is fitted to all the rows, and again without each fold for the score."""

from collections.abc import Callable

import numpy as np

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.models.columns.targets import encode_all
from noron.models.dataset import Dataset
from noron.models.recipes.base import Curve, Ensemble, Fit, Recipe, Watch
from noron.models.validation.folds import Folds
from noron.networks.architecture import Architecture
from noron.networks.monitor import History, Monitor, Stops
from noron.networks.network import Network
from noron.networks.threads import map_threads
from noron.options import Progress

_MOST_WEIGHTS = 50_000_000
_NOTICEABLE = 1.05  # A curve is shown again when it is so many times as long, since an epoch may take microseconds.


def check_size(architecture: Architecture, advice: str) -> None:
    if (weights := architecture.weight_count) > _MOST_WEIGHTS:
        raise NoronError("models.too-many-weights", weights=weights, most=_MOST_WEIGHTS, advice=advice)


def fit_single_network(
    recipe: Recipe,
    data: Dataset,
    folds: Folds,
    train: Callable[[Integers, np.random.Generator, Progress, History], Monitor],
    outputs: Callable[[Network, Integers], Floats],
    stops: Stops,
    seed: int,
    progress: Progress,
    watch: Watch | None,
) -> tuple[Monitor, Fit]:
    """Give ``train`` all the rows, shuffled, and then all but each fold, for whose rows ``outputs`` is asked.

    ``train`` reports the epochs that it has done. The monitor that is returned is that of all the rows.
    """
    rows, left_out = len(data.truth), [np.empty(0, np.int64), *folds]
    done = np.zeros(len(left_out))

    def run(job: int) -> Monitor:
        history, shown = History(), 0

        def report(epochs: float) -> None:
            nonlocal shown
            done[job] = epochs / stops.epochs
            progress(float(done.mean()))
            if watch and len(history.training) > _NOTICEABLE * shown:
                shown = len(history.training)
                watch(_curve(history, f"network {job + 1}"))

        random = np.random.default_rng([seed, job])
        monitor = train(random.permutation(np.delete(np.arange(rows), left_out[job])), random, report, history)
        report(stops.epochs)
        return monitor

    final, *refits = map_threads(run, range(len(left_out)))
    by_fold = [outputs(refit.network, fold) for refit, fold in zip(refits, folds, strict=True)]
    out_of_fold = np.vstack([encode_all(data.targets, data.truth[:0]), *by_fold])
    ensemble = Ensemble.mean_of([final.network])
    return final, Fit(recipe, data, folds, ensemble, out_of_fold, curves=[_curve(final.history)])


def _curve(history: History, name: str = "network") -> Curve:
    epochs = np.unique(np.geomspace(1, len(history.training), 200).round().astype(int)).tolist()
    training, validation = (
        [errors[epoch - 1] for epoch in epochs if errors] for errors in (history.training, history.validation)
    )
    return Curve(name, epochs, training, validation, history.best_epoch if validation else epochs[-1])
