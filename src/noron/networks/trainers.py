"""The table of trainers, and which options each can honour."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from numpy.typing import ArrayLike

from noron.errors import NoronError
from noron.kernels.layout import Samples, Transfer, Update
from noron.messages import listed
from noron.networks.architecture import TRANSFERS, Head, choose
from noron.networks.batch import DeltaBarDelta, Lbfgs, Rprop, ScaledConjugateGradient, VariableRate
from noron.networks.descent import Descent
from noron.networks.least_squares import LevenbergMarquardt
from noron.networks.monitor import Monitor
from noron.networks.rng import Rng


class Trainer(Protocol):
    def run(self, monitor: Monitor, samples: Samples, rows: ArrayLike | None, rng: Rng | None) -> None:
        """Train ``monitor.network`` on some ``rows``, or all, until it or the monitor ends the run."""


@dataclass(frozen=True)
class Solver:
    """How to ``make`` a trainer, and the ``options`` that it honours.

    Attributes
    ----------
    least_squares
        Whether it needs the squared error, and a network small enough to solve for all the weights at once.
    """

    make: Callable[..., Trainer]
    options: tuple[str, ...]
    least_squares: bool = False

    @property
    def stepwise(self) -> bool:
        """Whether it updates the weights after each batch, rather than once an epoch."""
        return "batch" in self.options


_STEPWISE = "rate", "batch", "penalty", "layer_rates", "schedule"
_BATCH = "penalty", "least_gradient"

SOLVERS = {
    "adam": Solver(partial(Descent, update=Update.ADAM, rate=0.001), (*_STEPWISE, "beta_1", "beta_2", "epsilon")),
    "sgd": Solver(
        partial(Descent, update=Update.MOMENTUM, rate=0.01),
        (*_STEPWISE, "momentum", "momentum_form", "nesterov", "power"),
    ),
    "variable_rate": Solver(VariableRate, (*_BATCH, "rate", "momentum")),
    "delta_bar_delta": Solver(DeltaBarDelta, (*_BATCH, "rate")),
    "rprop": Solver(Rprop, _BATCH),
    "scg": Solver(ScaledConjugateGradient, _BATCH),
    "lbfgs": Solver(Lbfgs, (*_BATCH, "most_evaluations")),
    "lm": Solver(LevenbergMarquardt, _BATCH, least_squares=True),
    "bayes": Solver(partial(LevenbergMarquardt, bayesian=True), _BATCH, least_squares=True),
}


def make_trainer(name: str, *, spelling: Mapping[str, str] = {}, **options: Any) -> Trainer:
    """Make a trainer, refusing any option that it cannot honour. ``spelling`` gives the user's names for them."""
    solver = choose("solver", name, SOLVERS)
    if unheeded := [option for option in options if option not in solver.options]:
        takers = listed(other for other, entry in SOLVERS.items() if unheeded[0] in entry.options)
        option = spelling.get(unheeded[0], unheeded[0])
        raise NoronError("networks.option-unheeded", name=name, option=option, takers=takers)
    if "beta_1" in options:
        options["momentum"] = options.pop("beta_1")
    return solver.make(**options)


def class_head(units: int, transfer: str, loss: str | None, solver: str) -> Head:
    """Outputs for classes. Unless told, the loss is cross-entropy wherever the outputs and the solver allow it."""
    probable = choose("transfer", transfer, TRANSFERS) in (Transfer.SOFTMAX, Transfer.LOGSIG)
    usual = "cross_entropy" if probable and not choose("solver", solver, SOLVERS).least_squares else "squared_error"
    return Head(units, transfer, loss or usual)
