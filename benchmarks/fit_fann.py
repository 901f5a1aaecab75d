"""Online back-propagation by FANN's single-precision C library (Debian: libfann-dev), through ctypes."""

import ctypes
import ctypes.util
import tempfile
from ctypes import POINTER, c_char_p, c_float, c_int, c_uint, c_void_p
from itertools import pairwise
from pathlib import Path

import numpy as np

from harness import timed
from problems import Layers

LIBRARY = ctypes.util.find_library("floatfann")
# Steepness 0.5, FANN's default, makes its sigmoid the logistic function. Its default error function is not linear.
_SETTINGS = {
    "training_algorithm": 0,  # Incremental.
    "train_error_function": 0,  # Linear.
    "activation_function_hidden": 3,  # The exact sigmoid.
    "activation_function_output": 3,
}
_CONNECTION = np.dtype([("source", np.uint32), ("neuron", np.uint32), ("weight", np.float32)])
_SIGNATURES = {
    "create_standard_array": (c_void_p, c_uint, POINTER(c_uint)),
    "randomize_weights": (None, c_void_p, c_float, c_float),
    "set_learning_rate": (None, c_void_p, c_float),
    "get_total_connections": (c_uint, c_void_p),
    "get_connection_array": (None, c_void_p, c_void_p),
    "read_train_from_file": (c_void_p, c_char_p),
    "train_epoch": (c_float, c_void_p, c_void_p),
    "destroy_train": (None, c_void_p),
    "destroy": (None, c_void_p),
} | {f"set_{name}": (None, c_void_p, c_int) for name in _SETTINGS}


def fit(
    widths: tuple[int, ...], X: np.ndarray, Y: np.ndarray, *, rate: float, epochs: int
) -> tuple[Layers, Layers, float]:
    """Return the starting weights, the trained ones, and the seconds that the epochs alone took."""
    fann = ctypes.CDLL(LIBRARY)
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(fann, f"fann_{name}")
        function.restype, function.argtypes = result, arguments
    network = fann.fann_create_standard_array(len(widths), (c_uint * len(widths))(*widths))
    for name, value in _SETTINGS.items():
        getattr(fann, f"fann_set_{name}")(network, value)
    fann.fann_set_learning_rate(network, rate)
    ctypes.CDLL(None).srand(0)
    fann.fann_randomize_weights(network, -(widths[0] ** -0.5), widths[0] ** -0.5)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "samples")
        np.savetxt(path, np.hstack([X, Y]), "%.9g", header=f"{len(X)} {widths[0]} {widths[-1]}", comments="")
        samples = fann.fann_read_train_from_file(bytes(path))

    start = _layers(fann, network, widths)
    _, duration = timed(lambda: [fann.fann_train_epoch(network, samples) for _ in range(epochs)])
    trained = _layers(fann, network, widths)
    fann.fann_destroy_train(samples)
    fann.fann_destroy(network)
    return start, trained, duration.wall


def _layers(fann: ctypes.CDLL, network: int, widths: tuple[int, ...]) -> Layers:
    """FANN lists the weights neuron by neuron, each one's bias last."""
    connections = np.empty(fann.fann_get_total_connections(network), _CONNECTION)
    fann.fann_get_connection_array(network, connections.ctypes.data)
    rest, layers = connections["weight"], []
    for inputs, units in pairwise(widths):
        own, rest = np.split(rest, [(inputs + 1) * units])
        matrix = own.reshape(units, inputs + 1).T.copy()
        layers.append((matrix[:-1], matrix[-1]))
    return layers
