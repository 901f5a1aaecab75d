"""The MLP estimators' options: what each may be, and the trainer and stops that they describe."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from noron.arrays import Floats
from noron.errors import NoronError
from noron.estimators import checks
from noron.estimators.checks import FLAG, NONE, one_of
from noron.networks.architecture import TRANSFERS
from noron.networks.diagnosis import noise_floor
from noron.networks.initialisers import INITIALISERS
from noron.networks.monitor import Stops
from noron.networks.trainers import SOLVERS, Trainer, make_trainer
from noron.options import BELOW_ONE, COUNT, NOT_NEGATIVE, POSITIVE, Allowed, number

STEPWISE_SOLVERS = [name for name, solver in SOLVERS.items() if solver.stepwise]
SCIKIT_LEARN_SOLVERS = "adam", "sgd", "lbfgs"


def _sequence_of(allowed: Allowed) -> Allowed:
    return Allowed("options.sequence", lambda items: np.iterable(items) and all(map(allowed.test, items)))


_ARRAYS = NONE | Allowed("options.arrays", lambda arrays: isinstance(arrays, list | tuple))
_ALLOWED = {
    "hidden_layer_sizes": COUNT | _sequence_of(COUNT),
    "activation": one_of(name for name in TRANSFERS if name != "softmax"),
    "solver": one_of(SOLVERS),
    "alpha": NOT_NEGATIVE,
    "batch_size": one_of(["auto"]) | COUNT,
    "learning_rate": one_of(["constant", "invscaling", "adaptive"]),
    "learning_rate_init": POSITIVE,
    "power_t": NOT_NEGATIVE,
    "max_iter": COUNT,
    "shuffle": FLAG,
    "random_state": checks.SEED,
    "tol": NOT_NEGATIVE,
    "verbose": FLAG | NOT_NEGATIVE,
    "warm_start": FLAG,
    "momentum": checks.SHARE,
    "nesterovs_momentum": FLAG,
    "early_stopping": FLAG,
    "validation_fraction": BELOW_ONE,
    "beta_1": BELOW_ONE,
    "beta_2": BELOW_ONE,
    "epsilon": POSITIVE,
    "n_iter_no_change": COUNT | number("options.infinite", lambda value: value == math.inf),
    "max_fun": COUNT,
    "output_activation": NONE | one_of(TRANSFERS),
    "momentum_form": one_of(["classical", "hagan"]),
    "layer_rates": NONE | one_of(["auto"]) | Allowed("options.rates", _sequence_of(NOT_NEGATIVE).test),
    "init": one_of(["auto", *INITIALISERS]),
    "initial_coefs": _ARRAYS,
    "initial_intercepts": _ARRAYS,
    "scale_inputs": NONE | one_of(["standard", "range", "whiten"]),
    "scale_targets": NONE | one_of(["standard", "range"]),
    "goal": NONE | NOT_NEGATIVE,
    "min_weight_change": NONE | POSITIVE,
    "min_gradient": NONE | NOT_NEGATIVE,
}
# The trainers' names for the options.
_SCIKIT_LEARN_OPTIONS = {
    "penalty": "alpha",
    "batch": "batch_size",
    "schedule": "learning_rate",
    "rate": "learning_rate_init",
    "power": "power_t",
    "momentum": "momentum",
    "nesterov": "nesterovs_momentum",
    "beta_1": "beta_1",
    "beta_2": "beta_2",
    "epsilon": "epsilon",
    "most_evaluations": "max_fun",
}
_OWN_OPTIONS = {"momentum_form": "momentum_form", "layer_rates": "layer_rates", "least_gradient": "min_gradient"}


@dataclass(kw_only=True, eq=False, repr=False)
class MLPOptions:
    """The options that the classifier and the regressor share. Their docstrings inherit these entries.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(100,)
        The units in each hidden layer. ``()`` gives no hidden layer.
    activation : str, default="relu"
        The hidden layers' transfer function: "identity", "relu", "logistic" or "tanh"; the same four by MATLAB's
        names, "purelin", "poslin", "logsig" and "tansig"; or "silu", "bipolar", "satlin", "satlins", "gaussian" or
        "exp". "hardlim", "hardlims" and "compet" have no derivative, so they only predict from assigned weights.
    solver : str, default="adam"
        "adam" and "sgd" update the weights after each batch, and suit many rows. The rest take one step an epoch:
        "lbfgs", "scg" (scaled conjugate gradient), "rprop", "variable_rate" and "delta_bar_delta"; and, for a close
        fit with up to 10,000 weights, "lm" (Levenberg-Marquardt) and "bayes" (the same, with a penalty that it sets
        from the data). Changing an option that the solver cannot honour is an error, except that scikit-learn's three
        solvers pass over scikit-learn's options.
    alpha : float, default=0.0001
        The strength of the L2 penalty on the weights. For "lm" and "bayes" the default counts as 0.
    batch_size : int or "auto", default="auto"
        Samples to each update of "adam" or "sgd". "auto" is 200, or all if there are fewer.
    learning_rate : {"constant", "invscaling", "adaptive"}, default="constant"
        The schedule for "sgd". "invscaling" divides the rate by the samples seen to the power ``power_t``.
        "adaptive" divides it by 5 whenever progress stalls.
    learning_rate_init : float, default=0.001
        The starting rate of "adam", "sgd", "variable_rate" and "delta_bar_delta".
    power_t : float, default=0.5
        The exponent of the "invscaling" schedule.
    max_iter : int, default=200
        The most epochs.
    shuffle : bool, default=True
        Whether "adam" and "sgd" take the samples in a new order for each epoch.
    random_state : int, RandomState or None, default=None
        Fixes the starting weights, the validation rows and the batches. They are scikit-learn's for the same seed.
    tol : float, default=0.0001
        The least gain in the loss, or in the validation score, that counts as progress. For "lbfgs" it bounds the
        gradient instead.
    verbose : bool or int, default=False
        Whether to print each epoch's loss.
    warm_start : bool, default=False
        Whether ``fit`` carries on from the present weights.
    momentum : float, default=0.9
        The share of the last change that "sgd" and "variable_rate" add to the next.
    nesterovs_momentum : bool, default=True
        Whether "sgd" uses Nesterov's form of momentum.
    early_stopping : bool, default=False
        Whether to hold rows out, stop when their score stalls, and keep the best weights. "lbfgs" passes over it.
    validation_fraction : float, default=0.1
        The share of rows that ``early_stopping`` holds out.
    beta_1 : float, default=0.9
        The decay of Adam's running mean of the gradient.
    beta_2 : float, default=0.999
        The decay of Adam's running mean of the gradient's square.
    epsilon : float, default=1e-8
        Keeps Adam from dividing by zero.
    n_iter_no_change : int or inf, default=10
        Stop after more than this many epochs in a row without progress. Unless ``early_stopping`` is on, only "adam"
        and "sgd" do so unasked, and only without a ``goal``. Changing this or ``tol`` asks it of all but "lbfgs".
    max_fun : int, default=15000
        The most evaluations of the loss by "lbfgs".
    output_activation : str or None, default=None
        The output layer's transfer function: any ``activation``, or "softmax". None takes the usual one for the task.
    momentum_form : {"classical", "hagan"}, default="classical"
        For "sgd", classically ``change = momentum * change - rate * gradient``. Hagan's form multiplies the last term
        by ``1 - momentum``, and has no Nesterov step.
    layer_rates : sequence of float, "auto" or None, default=None
        A rate for each layer, for "adam" and "sgd". "auto" divides ``learning_rate_init`` by the root of its inputs.
    init : {"auto", "glorot", "uniform", "nguyen_widrow"}, default="auto"
        How the starting weights are drawn. "auto" is Glorot's way, but for "lm" and "bayes" it is Nguyen and Widrow's,
        spread over the inputs' actual ranges.
    initial_coefs : list of arrays or None, default=None
        Starting weights, in the shapes of ``coefs_``. Give ``initial_intercepts`` with them.
    initial_intercepts : list of arrays or None, default=None
        Starting biases, in the shapes of ``intercepts_``.
    scale_inputs : {"standard", "range", "whiten"} or None, default=None
        Scale the columns, by the training rows: to standard scores, to -1..1, or to uncorrelated standard scores.
    scale_targets : {"standard", "range"} or None, default=None
        Scale the targets to standard scores, or into the outputs' easy reach. Predictions are mapped back.
    goal : float or None, default=None
        Stop when the root-mean-square error on the training rows is this small.
    min_weight_change : float or None, default=None
        Stop when no weight has moved this far in each of ``n_iter_no_change`` epochs.
    min_gradient : float or None, default=None
        For solvers that take one step an epoch: stop when the gradient is this short. None is 1e-7, or ``tol`` for
        "lbfgs".
    """

    solver: str = "adam"
    alpha: float = 0.0001
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 0.001
    power_t: float = 0.5
    max_iter: int = 200
    shuffle: bool = True
    random_state: int | np.random.RandomState | None = None
    tol: float = 1e-4
    verbose: bool | int = False
    warm_start: bool = False
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: float = 10
    max_fun: int = 15000
    # From here on they are noron's own.
    output_activation: str | None = None
    momentum_form: str = "classical"
    layer_rates: Any = None
    init: str = "auto"
    initial_coefs: Any = None
    initial_intercepts: Any = None
    scale_inputs: str | None = None
    scale_targets: str | None = None
    goal: float | None = None
    min_weight_change: float | None = None
    min_gradient: float | None = None

    def _check_options(self) -> None:
        checks.check_options(self, _ALLOWED)
        if (self.initial_coefs is None) != (self.initial_intercepts is None):
            raise NoronError("estimators.half-a-start")
        if self.initial_coefs is not None and self._changed("init"):
            raise NoronError("estimators.two-starts")

    def _changed(self, name: str) -> bool:
        value, default = getattr(self, name), getattr(MLPOptions, name)
        return value is not None if default is None else bool(value != default)

    @property
    def _validates(self) -> bool:
        """scikit-learn's L-BFGS passes over ``early_stopping``."""
        return self.early_stopping and self.solver != "lbfgs"

    def _make_trainer(self) -> Trainer:
        """scikit-learn's solvers pass over its options that are not theirs, as they do there. Nothing else does."""
        heeded = set(SOLVERS[self.solver].options) - ({"schedule"} if self.solver == "adam" else set())
        strict = self.solver not in SCIKIT_LEARN_SOLVERS
        options = {
            option: getattr(self, name)
            for option, name in _SCIKIT_LEARN_OPTIONS.items()
            # Switching off what a solver does not have asks nothing of it.
            if option in heeded or (strict and self._changed(name) and getattr(self, name))
        }
        if SOLVERS[self.solver].least_squares and not self._changed("alpha"):
            del options["penalty"]  # Even the default would spoil the close fits that these solvers are for.
        if self.solver == "lbfgs":
            options["least_gradient"] = self.tol
        options |= {option: getattr(self, name) for option, name in _OWN_OPTIONS.items() if self._changed(name)}
        if self.momentum_form == "hagan" and "nesterov" in options:
            options["nesterov"] = False
        return make_trainer(self.solver, spelling=_SCIKIT_LEARN_OPTIONS | _OWN_OPTIONS, **options)

    def _stops(self, epochs: int, targets: Floats) -> Stops:
        """A batch solver makes slow but sure progress, so patience on its training loss applies only on request."""
        asked = self.solver != "lbfgs" and (self._changed("tol") or self._changed("n_iter_no_change"))
        patient = self.solver in STEPWISE_SOLVERS or self._validates or asked
        if self.goal is not None and not (self._validates or asked):
            patient = False
        unbidden = not patient and self.goal is None and self.min_gradient is None and not self.min_weight_change
        return Stops(
            epochs=epochs,
            goal=self.goal,
            patience=self.n_iter_no_change + 1 if patient else math.inf,
            tolerance=self.tol,
            still_epochs=self.n_iter_no_change if math.isfinite(self.n_iter_no_change) else 1,
            least_change=self.min_weight_change or 0.0,
            noise_floor=noise_floor(targets) if unbidden and SOLVERS[self.solver].least_squares else math.inf,
        )
