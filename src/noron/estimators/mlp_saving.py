"""Saving a multilayer perceptron, with what its next ``partial_fit`` or warm start carries on from."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from noron.arrays import Floats
from noron.estimators.mlp_options import MLPOptions
from noron.estimators.mlp_weights import MLPWeights
from noron.estimators.saving import Savable, require, require_numbers
from noron.networks.buffers import weight_rows
from noron.networks.descent import Descent
from noron.networks.monitor import History
from noron.networks.network import Network
from noron.networks.scaling import Scaling


@dataclass(frozen=True)
class Training:
    """How far training had come. Its arrays leave out the weights' padding, which is the kernels' own affair."""

    validates: bool
    solver: str
    history: History
    moments: Floats | None = None
    steps: int = 0
    slowing: float = 1.0


class SavableMLP(MLPOptions, MLPWeights, Savable):
    _FITTED = "coefs_"
    _RECORDS = Scaling, History, Training

    def _state(self) -> dict[str, Any]:
        network, state = self._network(), super()._state()
        sizes, dtype, validates, solver = getattr(self, "_setting", [None] * 4)
        if (sizes, dtype) != (network.architecture.sizes, network.dtype):  # The weights were set by hand.
            return state
        best = self._history.best_weights
        history = replace(self._history, best_weights=None if best is None else best[network.live])
        training, trainer = Training(validates, solver, history), getattr(self, "_trainer", None)
        if isinstance(trainer, Descent) and trainer._moments is not None and solver == self.solver:
            moments = trainer._moments[:, network.live]
            training = replace(training, moments=moments, steps=trainer._steps, slowing=trainer._slowing)
        return state | {"training": training}

    def _restore(self, state: dict[str, Any]) -> None:
        training = state.pop("training", None)
        super()._restore(state)
        self._adopt(network := self._network())
        if training:
            self._resume(training, network)

    def _resume(self, training: Training, network: Network) -> None:
        history = training.history
        figures = [*history.training, *history.validation, history.best, history.best_epoch, history.stale]
        require(all(isinstance(each, Real) for each in [*figures, vars(self)["t_"]]))
        if (best := history.best_weights) is not None:
            require_numbers(best, len(network.live))
            history.best_weights = np.zeros_like(network.weights)
            history.best_weights[network.live] = best
        self._history: History = history
        self._setting = network.architecture.sizes, network.dtype, training.validates, training.solver
        if training.moments is not None:
            trainer = self._make_trainer()
            if not isinstance(trainer, Descent):
                raise ValueError("This solver has no moments.")
            trainer._moments = weight_rows(network.weights, 3)
            require(training.moments.shape == (3, len(network.live)))
            require(0 <= training.steps < 2**63 and training.slowing > 0)
            trainer._moments[:, network.live] = training.moments
            trainer._steps, trainer._slowing = int(training.steps), training.slowing
            self._trainer: Any = trainer

    def _check_state(self) -> None:
        network = self._network()
        inputs, *_, outputs = network.architecture.sizes
        require(np.isfinite(network.weights).all())
        require(not hasattr(self, "n_features_in_") or self._input_count() == inputs)
        for name, count in ("input_scaling_", inputs), ("target_scaling_", outputs):
            if (scaling := getattr(self, name, None)) is not None:
                width = count if name == "input_scaling_" or len(scaling.centre) > 1 else 1
                require_numbers(scaling.centre, width)
                require_numbers(scaling.factor, *[width] * (2 if scaling.factor.ndim == 2 else 1))
                require_numbers(scaling.middle)
