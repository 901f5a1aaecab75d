"""An MLP's ``coefs_`` and ``intercepts_``, which users may read, edit or assign, and the network behind them."""

from abc import ABC, abstractmethod
from copy import deepcopy
from operator import is_
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from noron.estimators import checks
from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.network import Network

_TRAINING_STATE = "_trainer", "_history", "loss_curve_", "validation_loss_curve_"


class MLPWeights(BaseEstimator, ABC):  # type: ignore[misc]
    @abstractmethod
    def _head(self, outputs: int) -> Head:
        """The output layer that suits the targets and the options."""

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
        matrices = stacked(self.intercepts_, self.coefs_)
        hidden = tuple(Layer(matrix.shape[1], self.activation) for matrix in matrices[:-1])
        head = self._head(matrices[-1].shape[1])
        if getattr(self, "out_activation_", head.transfer) != head.transfer:
            head = Head(head.units, self.out_activation_)
        architecture = Architecture(len(matrices[0]) - 1, hidden, (head,))
        network = Network(architecture, np.float32 if matrices[0].dtype == np.float32 else np.float64)
        network.set_matrices(matrices)
        return network

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_adopted"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The kernels write to the trainer's arrays, which may be another copy's or mapped read-only from a file.
        own = deepcopy({name: state[name] for name in _TRAINING_STATE if name in state})
        super().__setstate__(state | own)
        if "coefs_" in state:
            self._adopt(self._network())


def stacked(intercepts: Any, coefs: Any) -> list[Any]:
    """Return each layer's weights under its biases."""
    with checks.as_noron_errors():
        return [np.vstack(pair) for pair in zip(intercepts, coefs, strict=True)]
