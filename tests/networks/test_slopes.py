import numpy as np
import pytest

from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.network import Network


@pytest.mark.parametrize("rows", [1, 5, 203])
@pytest.mark.parametrize("hidden", [(), (Layer(9, "silu"),), (Layer(33, "tansig"), Layer(3, "logsig"))])
def test_slopes_match_finite_differences(hidden, rows):
    rng = np.random.default_rng(0)
    heads = Head(3, "softmax", "cross_entropy"), Head(1, "purelin", "squared_error"), Head(9, "logsig", "squared_error")
    network = Network(Architecture(11, hidden, heads), np.float64)
    network.set_parameters(rng.normal(0, 0.5, network.architecture.weight_count))
    X, gains = rng.normal(size=(rows, 11)), rng.normal(size=(rows, 13))
    rises = [(network.predict(X + step) - network.predict(X - step)) * gains for step in 1e-6 * np.eye(11)]
    np.testing.assert_allclose(network.slopes(X, gains), np.sum(rises, axis=2).T / 2e-6, atol=1e-7)
