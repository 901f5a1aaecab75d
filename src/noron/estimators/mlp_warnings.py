"""What a user should be told of a fit that ended without an error, and short of what was wanted."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from noron.arrays import Integers
from noron.estimators.mlp_options import SCIKIT_LEARN_SOLVERS, MLPOptions
from noron.kernels.layout import Samples
from noron.messages import counted
from noron.networks.diagnosis import explained_share
from noron.networks.monitor import Monitor
from noron.networks.trainers import SOLVERS

_LARGE, _HUGE = 100, 10_000  # An input of the first size may saturate the units, and one of the second must.
_ROWS_EXAMINED = 200


def shortfalls(estimator: MLPOptions, monitor: Monitor, X: Any, samples: Samples, rows: Integers) -> Iterator[str]:
    """``X`` is as the network saw it."""
    history = monitor.history
    missed = estimator.goal is not None and history.ending != "goal"
    explained = cache(lambda: explained_share(monitor.network, samples, rows))
    may_be_done = history.is_level and not missed and estimator.solver not in SCIKIT_LEARN_SOLVERS
    if history.ending == "limit" and not (may_be_done and explained() > 0.5):
        unfinished = f"Maximum iterations ({estimator.max_iter}) reached and the optimization hasn't converged yet."
        yield f"{unfinished} {history.reason}" if missed else unfinished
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
                f"Early stopping kept the weights of epoch {history.best_epoch:,}, which had learned little. The score "
                f"on the validation rows then stood still for {counted(history.stale, 'epoch')}, though their loss "
                f"fell from {kept:.3g} to {losses[-1]:.3g}. Raise n_iter_no_change or learning_rate_init, or set "
                "early_stopping=False."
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
        column = f"{place} (counting from 0)" if names is None else repr(str(names[place]))
        yield (
            f"The network fits poorly, perhaps because column {column} has values as large as "
            f"{size:.3g}. Scale the inputs, as scale_inputs='standard' does."
        )
