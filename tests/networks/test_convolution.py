from itertools import groupby, product

import numpy as np
import pytest
from scipy.signal import correlate
from scipy.special import softmax

from noron.kernels.sequences.ctc import ctc_deltas
from noron.networks.convolution import Convolution, ConvolutionalNetwork, Muon, Pass

LAYERS = [
    Convolution(16, (3, 3)),
    Convolution(128, (4, 4), (2, 2)),
    Convolution(128, (3, 2), (1, 2)),
    Convolution(8),
]


def made(seed):
    random, network = np.random.default_rng(seed), ConvolutionalNetwork(4, 8, LAYERS)
    network.initialise(random)
    for matrix in network.matrices:
        matrix[0] = random.normal(0, 0.1, matrix.shape[1])
    return network, [random.normal(size=(2 * width, 4, 8)).astype(np.float32) for width in random.integers(1, 60, 4)]


def by_scipy(matrices, picture):
    for layer, matrix in zip(LAYERS, matrices, strict=True):
        margins = [((size - step) // 2, size) for size, step in zip(layer.size, layer.stride, strict=True)]
        wide, shape = np.pad(picture, [*margins, (0, 0)]), picture.shape
        filters = matrix[1:].T.reshape(layer.units, *layer.size, -1)
        sums = np.dstack([correlate(wide, each, "valid", "direct") for each in filters]) + matrix[0]
        sums = sums[: shape[0] : layer.stride[0], : shape[1] : layer.stride[1]]
        picture = sums.clip(0)
    return sums[:, 0]


@pytest.mark.parametrize("seed", range(2))
def test_pictures_side_by_side_get_what_each_would_alone(seed):
    network, pictures = made(seed)

    passed = Pass(network, pictures)

    for picture, frames in zip(pictures, passed.frames, strict=True):
        np.testing.assert_allclose(passed.outputs[frames], by_scipy(network.matrices, picture), atol=1e-4)


def test_the_gradient_is_that_of_finite_differences():
    (network, pictures), random = made(0), np.random.default_rng(1)
    passed, gradients = Pass(network, pictures[:2]), [np.zeros_like(matrix) for matrix in network.matrices]
    deltas = np.zeros_like(passed.outputs)
    deltas[passed.frames[1]] = wanted = random.normal(size=deltas[passed.frames[1]].shape)

    passed.add_gradients(deltas, gradients)

    for place, gradient in enumerate(gradients):
        way, errors = random.normal(size=gradient.shape), []
        for step in 1e-7, -1e-7:
            moved = [matrix.astype(float) for matrix in network.matrices]
            moved[place] += step * way
            errors.append((by_scipy(moved, pictures[1].astype(float)) * wanted).sum())
        assert (gradient * way).sum() == pytest.approx((errors[0] - errors[1]) / 2e-7, rel=1e-3)


def test_muon_steps_as_far_along_weak_directions_as_strong():
    matrix = np.zeros((20, 8), np.float32)
    gradient = np.zeros_like(matrix)
    gradient[[0, 1], [0, 1]] = 50, -1

    Muon([matrix]).step([gradient], 0.1)

    np.testing.assert_allclose(matrix, -0.1 * np.sign(gradient), rtol=0.35)


def by_every_path(nets, text, endless):
    chances, total = softmax(nets, axis=1), 0
    for path in product(range(4), repeat=len(nets)):
        said = [symbol for symbol, _ in groupby(path) if symbol]
        said = [symbol for at, symbol in enumerate(said) if not (at and symbol == said[at - 1] == endless)]
        total += (said == text) * chances[range(len(nets)), path].prod()
    return -np.log(total)


@pytest.mark.parametrize("text", [[], [1], [1, 1], [2, 1, 2], [3], [3, 1, 3], [1, 3]])
def test_ctc_sums_every_path(text):
    nets, way = np.random.default_rng(len(text)).normal(size=(2, 5, 4))
    chances, deltas = softmax(nets, axis=1).astype(np.float32), np.zeros((5, 4), np.float32)

    loss = ctc_deltas(chances, np.array(text, np.int64), 3, np.zeros((7, 7)), deltas)

    assert loss == pytest.approx(by_every_path(nets, text, 3), rel=1e-5)
    slope = (by_every_path(nets + 1e-6 * way, text, 3) - by_every_path(nets - 1e-6 * way, text, 3)) / 2e-6
    assert (deltas * way).sum() == pytest.approx(slope, abs=1e-4)
