"""What a user should be told of a fit that ended without an error, and short of what was wanted."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from noron.arrays import Integers
from noron.estimators.mlp_options import SCIKIT_LEARN_SOLVERS, MLPOptions
from noron.kernels.layout import Samples
from noron.messages import Message, counted, sentences
from noron.networks.diagnosis import explained_share
from noron.networks.monitor import Monitor
from noron.networks.trainers import SOLVERS

_LARGE, _HUGE = 100, 10_000  # An input of the first size may saturate the units, and one of the second must.
_ROWS_EXAMINED = 200


def shortfalls(estimator: MLPOptions, monitor: Monitor, X: Any, samples: Samples, rows: Integers) -> Iterator[Message]:
    """``X`` is as the network saw it."""
    history = monitor.history
    missed = estimator.goal is not None and history.ending != "goal"
    explained = cache(lambda: explained_share(monitor.network, samples, rows))
    may_be_done = history.is_level and not missed and estimator.solver not in SCIKIT_LEARN_SOLVERS
    if history.ending == "limit" and not (may_be_done and explained() > 0.5):
        unfinished = Message("estimators.not-converged", max_iter=estimator.max_iter)
        yield sentences(unfinished, history.reason if missed else "")
    elif missed:
        yield history.reason

    losses = getattr(estimator, "validation_loss_curve_", None)
    if history.ending == "patience" and losses:
        kept = losses[history.best_epoch - 1]
        if (
            losses[-1] < kept
            and history.training[-1] < 0.97 * history.training[history.best_epoch - 1]
            and explained() < 0.5
        ):
            yield (
                Message(
                    "estimators.stopped-too-early",
                    epoch=history.best_epoch,
                    epochs=counted(history.stale, "epoch"),
                    kept=kept,
                    last=losses[-1],
                )
            )

    some = X[rows[:: 1 + len(rows) // _ROWS_EXAMINED]]
    place = int(abs(some).argmax()) % X.shape[1]
    size = float(abs(some).max())
    copes = (
        SOLVERS[estimator.solver].least_squares
        and estimator.init == "auto"
        and estimator.alpha in (0, MLPOptions.alpha)
    )
    if size > _LARGE and not copes and explained() < (0.9 if size > _HUGE else 0.1):
        names = getattr(estimator, "feature_names_in_", None)
        column = Message("estimators.column-number", place=place) if names is None else repr(str(names[place]))
        yield (Message("estimators.unscaled", column=column, size=size))
