"""What the MLP classifier and regressor share: scikit-learn's interface, on noron's engine."""

import math
import warnings
from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import dataclass
from operator import is_
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state

from noron.errors import DivergenceError, NoronError
from noron.estimators import checks
from noron.estimators.checks import BELOW_ONE, COUNT, FLAG, NOT_NEGATIVE, POSITIVE, Allowed, one_of
from noron.kernels.layout import Floats, Integers, Samples, Update
from noron.networks.architecture import TRANSFERS, Architecture, Head, Layer
from noron.networks.descent import Descent
from noron.networks.monitor import History, Monitor, Stops
from noron.networks.network import Network
from noron.networks.samples import mass
from noron.networks.starts import start_glorot

_OPTIONS = {
    "hidden_layer_sizes": COUNT
    | Allowed("a sequence of them", lambda sizes: np.iterable(sizes) and all(map(COUNT.test, sizes))),
    "activation": one_of(name for name in TRANSFERS if name != "softmax"),
    "solver": one_of(["adam", "sgd"]),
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
    "n_iter_no_change": COUNT | checks.number("that is infinite", lambda value: value == math.inf),
    "max_fun": COUNT,
}
_TRAINING_STATE = "_trainer", "_history", "loss_curve_", "validation_loss_curve_"


@dataclass(kw_only=True, eq=False, repr=False)
class BaseMLP(BaseEstimator, ABC):  # type: ignore[misc]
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

    @abstractmethod
    def _prepare(self, X: Any, y: Any, *, first: bool, incremental: bool) -> tuple[Any, Any]:
        """Check the data, and return the inputs and a matrix of targets."""

    @abstractmethod
    def _head(self, outputs: int) -> Head:
        """The output layer that suits the targets."""

    @abstractmethod
    def _validation_score(self, outputs: Floats, targets: Floats, weights: Floats | None) -> float:
        """What ``score`` would say of these outputs."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on ``X`` (samples x features, dense or sparse) and ``y``. float32 inputs are trained in float32."""
        with checks.undone_if_refused(self):
            return self._fit(X, y, sample_weight, incremental=False)

    def _fit(self, X: Any, y: Any, sample_weight: Any, *, incremental: bool) -> Self:
        checks.check_options(self, _OPTIONS)
        if self.early_stopping and incremental:
            raise NoronError("partial_fit does not support early_stopping=True.")
        first = not (hasattr(self, "coefs_") and (self.warm_start or incremental))
        random = check_random_state(self.random_state)
        with checks.as_noron_errors():
            checks.check_no_blanks(y)
            X, targets = self._prepare(X, y, first=first, incremental=incremental)
        if first:
            self._start(X.shape[1], targets.shape[1], X.dtype, random)
        network = self._network()
        self._check_outputs_suit_loss(network)
        self._adopt(network)
        checks.check_range(X, network.dtype)
        samples = network.samples(X, targets, checks.checked_weights(sample_weight, len(targets), network.dtype))
        rows, held_out = self._split(targets, random)
        if self.early_stopping and not (mass(samples, rows) and mass(samples, held_out)):
            raise NoronError(
                "All the training rows, or all the validation rows, have a weight of zero. Leave such rows out."
            )
        self._renew_state(network, first=first, incremental=incremental)
        self._trainer.batch, self._trainer.penalty = self._batch(len(rows)), self.alpha
        monitor = Monitor(
            network,
            Stops(epochs=1 if incremental else self.max_iter, patience=self.n_iter_no_change + 1, tolerance=self.tol),
            validate=(lambda: self._validate(network, samples, held_out)) if self.early_stopping else None,
            progress=self._print_epoch if self.verbose else None,
            history=self._history,
        )
        self._train(monitor, samples, rows, random if self.shuffle else None)
        if self.verbose and not incremental:
            print(self.stop_reason_)
        if self._history.ending == "limit" and not incremental:
            message = f"Maximum iterations ({self.max_iter}) reached and the optimization hasn't converged yet."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _train(self, monitor: Monitor, samples: Samples, rows: Integers, random: np.random.RandomState | None) -> None:
        """Run the trainer, and publish how far it got however it ends."""
        trainer, history, earlier = self._trainer, self._history, len(self._history.training)
        try:
            trainer.run(monitor, samples, rows, random)
        except KeyboardInterrupt:
            monitor.end("interrupted", "it was interrupted")
            warnings.warn("Training interrupted by user.", stacklevel=4)
        except DivergenceError as error:
            history.reason = str(error)
            del self._trainer  # Its moments are spoiled, and partial_fit must be free to take a lower rate.
            raise
        finally:
            self.n_iter_, self.t_ = len(history.training) - earlier, trainer.seen
            self._publish(history)

    def _start(self, inputs: int, outputs: int, dtype: Any, random: np.random.RandomState) -> None:
        sizes, head = self.hidden_layer_sizes, self._head(outputs)
        hidden = tuple(Layer(int(units), self.activation) for units in (sizes if np.iterable(sizes) else [sizes]))
        network = Network(Architecture(inputs, hidden, (head,)), dtype)
        start_glorot(network, random, gain=2.0 if TRANSFERS[self.activation] == TRANSFERS["logistic"] else 6.0)
        self._adopt(network)
        self.t_ = 0

    def _check_outputs_suit_loss(self, network: Network) -> None:
        (head,) = network.architecture.heads
        if head != (needed := self._head(head.units)):
            raise NoronError(
                f"The network has {head.transfer!r} outputs, but the loss {needed.loss!r} needs {needed.transfer!r}. "
                "Call fit with warm_start=False."
            )

    def _renew_state(self, network: Network, *, first: bool, incremental: bool) -> None:
        """Keep the trainer and the history only while they are of weights of this shape, watched in this way."""
        setting = network.architecture.sizes, network.dtype, self.early_stopping
        afresh = first or setting != getattr(self, "_setting", None)
        self._setting = setting
        if afresh or not incremental or not hasattr(self, "_trainer"):
            self._trainer = self._make_trainer(network)
        if afresh:
            self._history = History()
            self.validation_loss_curve_: list[float] | None = [] if self.early_stopping else None

    def _split(self, targets: Any, random: np.random.RandomState) -> tuple[Integers, Integers]:
        """Return the rows to learn from and those to validate on."""
        rows = np.arange(len(targets))
        if not self.early_stopping:
            return rows, rows[:0]
        stratify = targets if targets.dtype == bool and targets.shape[1] == 1 else None
        with checks.as_noron_errors():
            rows, held_out = train_test_split(
                rows, random_state=random, test_size=self.validation_fraction, stratify=stratify
            )
        if len(held_out) < 2:
            raise NoronError("The validation set is too small. Increase 'validation_fraction' or give more samples.")
        return rows, held_out

    def _batch(self, count: int) -> int:
        if self.batch_size == "auto":
            return 200
        if int(self.batch_size) > count:
            warnings.warn(f"batch_size is larger than the {count} samples. It is going to be clipped.", stacklevel=4)
        return int(self.batch_size)

    def _make_trainer(self, network: Network) -> Descent:
        (head,) = network.architecture.heads
        adam = self.solver == "adam"
        return Descent(
            update=Update.ADAM if adam else Update.MOMENTUM,
            rate=self.learning_rate_init,
            momentum=self.beta_1 if adam else self.momentum,
            nesterov=self.nesterovs_momentum,
            beta_2=self.beta_2,
            epsilon=self.epsilon,
            schedule="constant" if adam else self.learning_rate,  # type: ignore[arg-type]
            power=self.power_t,
            error_scale=1 / head.units if head.loss == "squared_error" else 1.0,
            seen=getattr(self, "t_", 0),
        )

    def _validate(self, network: Network, samples: Samples, rows: Integers) -> float:
        outputs, error = network.answer(samples, rows)
        if self.validation_loss_curve_ is not None:
            self.validation_loss_curve_.append(error * self._trainer.error_scale)
        weights = samples.weights[rows] if len(samples.weights) else None
        with np.errstate(over="ignore", invalid="ignore"):  # Divergence gets its own message an epoch later.
            return -self._validation_score(outputs, samples.targets[rows], weights)

    def _print_epoch(self, epochs: float) -> None:
        if epochs.is_integer():
            print(f"Iteration {int(epochs)}, loss = {self._history.training[-1]:.8f}")
            if self.early_stopping:
                print(f"Validation score: {-self._history.validation[-1]:f}")

    def _publish(self, history: History) -> None:
        validated, self.stop_reason_ = self.early_stopping, history.reason
        self.loss_curve_, self.loss_ = history.training, history.training[-1] if history.training else math.nan
        self.best_loss_ = None if validated else history.best
        self.validation_scores_ = [-error for error in history.validation] if validated else None
        self.best_validation_score_ = -history.best if validated else None

    def _adopt(self, network: Network) -> None:
        """Make ``coefs_`` and ``intercepts_`` views of the network's weights, so that editing them edits it."""
        matrices = network.matrices()
        self.coefs_, self.intercepts_ = [matrix[1:] for matrix in matrices], [matrix[0] for matrix in matrices]
        self.n_layers_, self.n_outputs_ = len(matrices) + 1, network.architecture.sizes[-1]
        self.out_activation_ = network.architecture.heads[0].transfer
        self._adopted = network, [*self.coefs_, *self.intercepts_], (self.activation, self.out_activation_)

    def _network(self) -> Network:
        """Return the network that the public attributes describe, whoever assigned them."""
        checks.check_fitted(self, "coefs_")
        if hasattr(self, "_adopted"):
            (network, views, activations), given = self._adopted, [*self.coefs_, *self.intercepts_]
            same_arrays = len(given) == len(views) and all(map(is_, given, views))
            if same_arrays and activations == (self.activation, self.out_activation_):
                return network
        with checks.as_noron_errors():
            matrices = [np.vstack(pair) for pair in zip(self.intercepts_, self.coefs_, strict=True)]
        hidden = tuple(Layer(matrix.shape[1], self.activation) for matrix in matrices[:-1])
        head = self._head(matrices[-1].shape[1])
        if getattr(self, "out_activation_", head.transfer) != head.transfer:
            head = Head(head.units, self.out_activation_)
        architecture = Architecture(len(matrices[0]) - 1, hidden, (head,))
        network = Network(architecture, np.float32 if matrices[0].dtype == np.float32 else np.float64)
        network.set_matrices(matrices)
        return network

    def _outputs(self, X: Any) -> Floats:
        network = self._network()
        X = checks.checked_inputs(self, X, sparse=True)
        checks.check_range(X, network.dtype)
        return network.predict(X).astype(np.result_type(X.dtype, network.dtype), copy=False)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_adopted"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The kernels write to the trainer's arrays, which may be another copy's or mapped read-only from a file.
        own = deepcopy({name: state[name] for name in _TRAINING_STATE if name in state})
        super().__setstate__(state | own)
        if "coefs_" in state:
            self._adopt(self._network())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
