"""How the MLP classifier and regressor are fitted: scikit-learn's interface, on noron's engine."""

import math
import warnings
from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state

from noron.arrays import Floats, Integers
from noron.errors import DivergenceError, NoronError
from noron.estimators import checks
from noron.estimators.mlp_options import STEPWISE_SOLVERS, MLPOptions
from noron.estimators.mlp_saving import SavableMLP
from noron.estimators.mlp_warnings import shortfalls
from noron.estimators.mlp_weights import stacked
from noron.kernels.layout import Loss, Samples
from noron.messages import Message
from noron.networks.architecture import LOSSES, Architecture, Layer
from noron.networks.descent import Descent
from noron.networks.diagnosis import check_no_runaway
from noron.networks.initialisers import initialise, initialise_over_ranges
from noron.networks.least_squares import LevenbergMarquardt
from noron.networks.monitor import History, Monitor, rms_meter
from noron.networks.network import Network
from noron.networks.samples import mass
from noron.networks.scaling import Scaling, easy_reach, reach
from noron.networks.trainers import SOLVERS

_INPUT_SCALINGS = {"standard": Scaling.standard, "range": Scaling.to_range, "whiten": Scaling.whitening}


def is_stepwise(estimator: MLPOptions) -> bool:
    if estimator.solver not in STEPWISE_SOLVERS:
        raise AttributeError(Message("estimators.not-stochastic", solver=estimator.solver))
    return True


class BaseMLP(SavableMLP):
    """The fitting that the classifier and the regressor share. Their docstrings inherit these entries.

    Attributes
    ----------
    coefs_ : list of ndarray of shape (n_inputs, n_units)
        Each layer's weights. They may be edited in place or assigned.
    intercepts_ : list of ndarray of shape (n_units,)
        Each layer's biases, likewise.
    stop_reason_ : str
        Why training ended, in words.
    loss_curve_ : list of float
        Each epoch's training loss.
    loss_, best_loss_ : float
        The last of those and the least. With ``early_stopping``, ``best_loss_`` is None.
    validation_scores_, validation_loss_curve_ : list of float or None
        With ``early_stopping``, the held-out rows' score and loss after each epoch.
    best_validation_score_ : float or None
        With ``early_stopping``, the score of the weights that were kept.
    n_iter_, t_ : int
        The epochs of the last call, and the samples seen in all.
    n_layers_, n_outputs_ : int
        The layers, counting the inputs as one, and the output units.
    out_activation_ : str
        The output layer's transfer function.
    input_scaling_, target_scaling_ : Scaling or None
        The fitted scalings, with ``apply`` and ``undo``. ``coefs_`` work on scaled values.
    effective_weights_ : float or None
        After "bayes", how many weights the data really determined.
    n_features_in_ : int
        How many columns ``X`` had.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if ``X`` was a frame.
    """

    @abstractmethod
    def _prepare(self, X: Any, y: Any, sample_weight: Any, *, first: bool, incremental: bool) -> tuple[Any, Any, Any]:
        """Check the data, and return the inputs, a matrix of targets and the samples' weights."""

    @abstractmethod
    def _validation_score(self, outputs: Floats, targets: Floats, weights: Floats | None) -> float:
        """What ``score`` would say of these outputs."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on ``X`` (samples x features, dense or sparse) and ``y``. float32 inputs are trained in float32."""
        with checks.undone_if_refused(self):
            return self._fit(X, y, sample_weight, incremental=False)

    def _fit(self, X: Any, y: Any, sample_weight: Any, *, incremental: bool) -> Self:
        self._check_options()
        if self.early_stopping and incremental:
            raise NoronError("estimators.partial-early-stopping")
        first = not (hasattr(self, "coefs_") and (self.warm_start or incremental))
        rng = check_random_state(self.random_state)
        with checks.as_noron_errors():
            checks.check_no_blanks(y)
            X, targets, weights = self._prepare(X, y, sample_weight, first=first, incremental=incremental)
        network = self._start(X.shape[1], targets.shape[1], X.dtype, rng) if first else self._network()
        self._check_outputs_suit_loss(network)
        self._adopt(network)
        rows, held_out = self._split(targets, rng)
        counted = rows if weights is None else rows[weights[rows] > 0]
        if first and len(counted):
            self._fit_scalings(X, targets, counted)
        X = self._scaled_inputs(X, network)
        samples = network.samples(X, self._scaled_targets(targets), weights)
        if self._validates and not (mass(samples, rows) and mass(samples, held_out)):
            raise NoronError("estimators.weightless-rows")
        if first and self.initial_coefs is None and self.init == "auto" and SOLVERS[self.solver].least_squares:
            ends = X[counted].min(axis=0), X[counted].max(axis=0)
            least, most = (end.toarray().ravel() if hasattr(end, "toarray") else end for end in ends)
            initialise_over_ranges(network, rng, least, most, samples.targets[counted])
        self._renew_state(network, len(rows), first=first, incremental=incremental)
        units = 1.0 if (scaling := self._scaling("target")) is None else scaling.units
        stops = self._stops(1 if incremental else self.max_iter, samples.targets)
        monitor = Monitor(
            network,
            stops,
            validate=(lambda: self._validate(network, samples, held_out)) if self._validates else None,
            distance=None if stops.goal is None else rms_meter(network, samples, rows, units),
            progress=self._print_epochs if self.verbose else None,
            history=self._history,
        )
        self._train(monitor, samples, rows, rng if self.shuffle else None)
        if self.verbose and not incremental:
            print(self.stop_reason_)
        if not incremental and self._history.ending != "interrupted":
            for message in shortfalls(self, monitor, X, samples, rows):
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _train(self, monitor: Monitor, samples: Samples, rows: Integers, rng: np.random.RandomState | None) -> None:
        """Run the trainer, and publish how far it got however it ends."""
        trainer, history, earlier = self._trainer, self._history, len(self._history.training)
        self._printed = earlier
        try:
            trainer.run(monitor, samples, rows, rng)
            check_no_runaway(monitor, samples, rows)
            monitor.explain_missed_goal()
        except KeyboardInterrupt:
            monitor.interrupt()
            warnings.warn(Message("estimators.interrupted"), stacklevel=4)
        except DivergenceError as error:
            history.reason = error.message
            del self._trainer  # Its moments are spoiled, and partial_fit must be free to take a lower rate.
            raise
        finally:
            self.n_iter_ = len(history.training) - earlier
            self.t_ = getattr(self, "t_", 0) + self.n_iter_ * len(rows)
            self._publish(history)
        self.effective_weights_ = trainer.effective_weights if isinstance(trainer, LevenbergMarquardt) else None

    def _start(self, inputs: int, outputs: int, dtype: Any, rng: np.random.RandomState) -> Network:
        sizes, head = self.hidden_layer_sizes, self._head(outputs)
        hidden = tuple(Layer(int(units), self.activation) for units in (sizes if np.iterable(sizes) else [sizes]))
        network = Network(Architecture(inputs, hidden, (head,)), dtype)
        if self.initial_coefs is None:
            initialise(network, rng, "glorot" if self.init == "auto" else self.init)
        else:
            network.set_matrices(stacked(self.initial_intercepts, self.initial_coefs))
            if not np.isfinite(network.weights).all():
                raise NoronError("estimators.start-not-finite")
        self.t_ = 0
        return network

    def _check_outputs_suit_loss(self, network: Network) -> None:
        (head,) = network.architecture.heads
        if head != (needed := self._head(head.units)):
            raise NoronError(
                "estimators.warm-start-differs",
                transfer=head.transfer,
                loss=head.loss,
                new_transfer=needed.transfer,
                new_loss=needed.loss,
            )

    def _fit_scalings(self, X: Any, targets: Any, rows: Integers) -> None:
        if self.scale_inputs and hasattr(X, "tocsr"):
            raise NoronError("estimators.scaling-sparse")
        self.input_scaling_ = _INPUT_SCALINGS[self.scale_inputs](X[rows]) if self.scale_inputs else None
        self.target_scaling_ = None
        head = self._head(targets.shape[1])
        labelled = np.array([[0.0], [1.0]]) if targets.dtype == bool else None
        if self.scale_targets and (LOSSES[head.loss] != Loss.SQUARED_ERROR or head.transfer == "softmax"):
            raise NoronError("estimators.scaling-targets", transfer=head.transfer, loss=head.loss)
        if self.scale_targets == "standard":
            self.target_scaling_ = Scaling.standard(targets[rows].astype(float))
        elif self.scale_targets == "range":
            values = targets[rows] if labelled is None else labelled
            self.target_scaling_ = Scaling.to_range(values, *easy_reach(head.transfer))
        elif labelled is not None and reach(head.transfer) == (-1, 1):
            self.target_scaling_ = Scaling.to_range(labelled)

    def _scaling(self, of: str) -> Scaling | None:
        """Weights that were assigned, rather than fitted, have none."""
        return getattr(self, f"{of}_scaling_", None)

    def _scaled_inputs(self, X: Any, network: Network) -> Any:
        if scaling := self._scaling("input"):
            X = scaling.apply(X.toarray() if hasattr(X, "toarray") else X)
        checks.check_range(X, network.dtype)
        return X

    def _scaled_targets(self, targets: Any) -> Any:
        scaling, (low, high) = self._scaling("target"), reach(self.out_activation_)
        if scaling:
            targets = scaling.apply(targets)
        if self.scale_targets != "range" and not low <= targets.min() <= targets.max() <= high:
            raise NoronError(
                "estimators.out-of-reach",
                least=targets.min(),
                most=targets.max(),
                transfer=self.out_activation_,
                low=low,
                high=high,
            )
        return targets

    def _renew_state(self, network: Network, count: int, *, first: bool, incremental: bool) -> None:
        """Keep the trainer and the history only while they are of weights of this shape, watched in this way."""
        setting = network.architecture.sizes, network.dtype, self._validates, self.solver
        afresh = first or setting != getattr(self, "_setting", None)
        self._setting = setting
        if afresh or not incremental or not hasattr(self, "_trainer"):
            self._trainer = self._make_trainer()
        if afresh:
            self._history = History()
            self.validation_loss_curve_: list[float] | None = [] if self._validates else None
        if isinstance(trainer := self._trainer, Descent):
            (head,) = network.architecture.heads
            trainer.batch, trainer.penalty, trainer.seen = self._batch(count), self.alpha, getattr(self, "t_", 0)
            trainer.error_scale = 1 / head.units if head.loss == "squared_error" else 1.0

    def _split(self, targets: Any, rng: np.random.RandomState) -> tuple[Integers, Integers]:
        """Return the rows to learn from and those to validate on."""
        rows = np.arange(len(targets))
        if not self._validates:
            return rows, rows[:0]
        stratify = targets if targets.dtype == bool and targets.shape[1] == 1 else None
        with checks.as_noron_errors():
            rows, held_out = train_test_split(
                rows, random_state=rng, test_size=self.validation_fraction, stratify=stratify
            )
        if len(held_out) < 2:
            raise NoronError("estimators.small-validation")
        return rows, held_out

    def _batch(self, count: int) -> int:
        if self.batch_size == "auto":
            return 200
        if int(self.batch_size) > count:
            warnings.warn(Message("estimators.batch-clipped", count=count), stacklevel=5)
        return int(self.batch_size)

    def _validate(self, network: Network, samples: Samples, rows: Integers) -> float:
        outputs, error = network.answer(samples, rows)
        if self.validation_loss_curve_ is not None:
            self.validation_loss_curve_.append(error * getattr(self._trainer, "error_scale", 1.0))
        weights = samples.weights[rows] if len(samples.weights) else None
        with np.errstate(over="ignore", invalid="ignore"):  # Divergence gets its own message an epoch later.
            return -self._validation_score(self._unscaled(outputs), self._unscaled(samples.targets[rows]), weights)

    def _print_epochs(self, epochs: float) -> None:
        if len(curve := self._history.training) > self._printed:
            self._printed = len(curve)
            print(f"Iteration {int(epochs)}, loss = {curve[-1]:.8f}")
            if self._validates:
                print(f"Validation score: {-self._history.validation[-1]:f}")

    def _publish(self, history: History) -> None:
        validated, self.stop_reason_ = self._validates, history.reason
        self.loss_curve_, self.loss_ = history.training, history.training[-1] if history.training else math.nan
        self.best_loss_ = None if validated else history.best
        self.validation_scores_ = [-error for error in history.validation] if validated else None
        self.best_validation_score_ = -history.best if validated else None

    def _unscaled(self, outputs: Floats) -> Floats:
        return scaling.undo(outputs) if (scaling := self._scaling("target")) else outputs

    def _outputs(self, X: Any) -> Floats:
        network = self._network()
        if checks.is_plain(self, X) and X.dtype == network.dtype and not self._scaling("input"):
            outputs, error = network.answer(network.samples(X))
            if error == 0:  # The engine found every number finite, which spares a pass over them.
                return self._unscaled(outputs)
        X = checks.checked_inputs(self, X, sparse=True)
        outputs = network.predict(self._scaled_inputs(X, network))
        return self._unscaled(outputs.astype(X.dtype) if X.dtype.itemsize > outputs.itemsize else outputs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
