"""The training problems: their shapes, their synthetic data, and the one judge of every contender's weights."""

import gzip
import os
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.special import expit, log_softmax

# Adam, at the defaults of its paper and of every contender. There is no weight penalty.
RATE, BETA_1, BETA_2, EPSILON = 1e-3, 0.9, 0.999, 1e-8

Layers = list[tuple[np.ndarray, np.ndarray]]
"""Each layer's weights, of shape (inputs, units), and its biases."""

_ACTIVATIONS = {"relu": lambda sums: np.maximum(sums, 0), "tanh": np.tanh, "logistic": expit}


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A network and the size of its data. The last width counts the classes, or the quantities of a regression."""

    widths: tuple[int, ...]
    batch: int
    rows: int
    activation: str = "relu"
    regression: bool = False
    dtype: str = "float32"
    epochs: int = 10
    mnist: bool = False

    @property
    def name(self) -> str:
        return "MNIST-" * self.mnist + "-".join(map(str, self.widths))

    @property
    def loss(self) -> str:
        if self.regression:
            return "squared"
        return "binary" if self.widths[-1] == 2 else "softmax"

    def __str__(self) -> str:
        return f"{self.name}, {self.batch}, {self.rows:,}, {self.epochs}, {self.activation}, {self.loss}, {self.dtype}"


SHAPES = [
    Shape(widths=(8, 16, 3), batch=16, rows=16_384),
    Shape(widths=(32, 64, 64, 2), batch=32, rows=16_384),
    Shape(widths=(20, 100, 2), batch=200, rows=40_000),
    Shape(widths=(784, 128, 10), batch=128, rows=16_384),
    Shape(widths=(64, 256, 256, 256, 2), batch=256, rows=16_384),
    # Sizes that fit no vector register, and rows that leave a short last batch.
    Shape(widths=(13, 27, 5), batch=23, rows=10_007, activation="tanh"),
    Shape(widths=(37, 51, 19, 3), batch=45, rows=15_013, activation="logistic"),
    Shape(widths=(11, 75, 33, 1), batch=67, rows=20_011, regression=True),
    Shape(widths=(29, 93, 3), batch=101, rows=12_007, activation="tanh", regression=True, dtype="float64"),
    Shape(widths=(301, 173, 87, 7), batch=211, rows=14_009),
    # With no zeros to skip, a wide network is bound by the same multiplications as its peers.
    Shape(widths=(128, 384, 384, 10), batch=256, rows=8192, activation="tanh", epochs=5),
    Shape(widths=(45, 130, 70, 4), batch=150, rows=9001, dtype="float64"),
    Shape(widths=(500, 150, 7), batch=100, rows=10_000),
    # Long runs, in which the moments behind dead units fade to nothing.
    Shape(widths=(30, 100, 3), batch=200, rows=1500, dtype="float64", epochs=400),
    Shape(widths=(10, 48, 24, 1), batch=50, rows=2000, regression=True, epochs=300),
]
MNIST = Shape(widths=(784, 256, 10), batch=200, rows=60_000, epochs=2, mnist=True)


def make_data(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """Return inputs that mix a few hidden causes, and targets that are a smooth, noisy function of those causes."""
    if shape.mnist:
        return _mnist()
    rng = np.random.default_rng(0)
    inputs, outputs = shape.widths[0], shape.widths[-1]

    def mixed(columns: np.ndarray, width: int) -> np.ndarray:
        return columns @ rng.standard_normal((columns.shape[1], width)) / np.sqrt(columns.shape[1])

    causes = rng.standard_normal((shape.rows, 6))
    X = mixed(causes, inputs).astype(shape.dtype)
    scores = mixed(np.tanh(mixed(causes, 16)), outputs)
    scores = scores / scores.std(axis=0) + 0.5 * rng.standard_normal(scores.shape)
    if not shape.regression:
        return X, scores.argmax(axis=1)
    return X, scores.squeeze().astype(shape.dtype)


def _mnist() -> tuple[np.ndarray, np.ndarray]:
    def read(part: str, header: int) -> np.ndarray:
        packed = Path(os.environ["NORON_DATA"], f"digits/mnist/train-{part}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 784) / np.float32(255), read("labels-idx1", 8).astype(np.int64)


def initial_layers(shape: Shape, rng: np.random.RandomState) -> Layers:
    """Draw starting weights by scikit-learn's scheme (Glorot's), in which two classes share one output."""
    widths = (*shape.widths[:-1], 1) if shape.loss == "binary" else shape.widths
    gain = 2 if shape.activation == "logistic" else 6
    layers = []
    for inputs, units in pairwise(widths):
        bound = np.sqrt(gain / (inputs + units))
        drawn = rng.uniform(-bound, bound, (inputs + 1, units)).astype(shape.dtype)
        layers.append((drawn[:-1], drawn[-1]))
    return layers


def loss_of(layers: Layers, shape: Shape, X: np.ndarray, y: np.ndarray) -> float:
    """Return the mean cross-entropy, or half the mean squared error, that these weights leave."""
    for weights, biases in layers[:-1]:
        X = _ACTIVATIONS[shape.activation](X @ weights + biases)
    weights, biases = layers[-1]
    sums = (X @ weights + biases).astype(np.float64)
    if shape.loss == "squared":
        return float(np.mean((sums - y.reshape(sums.shape)) ** 2) / 2)
    if shape.loss == "binary":
        sums = np.hstack([np.zeros_like(sums), sums])
    return float(-log_softmax(sums, axis=1)[np.arange(len(y)), y].mean())
