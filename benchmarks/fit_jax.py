"""Training with JAX: each epoch is one jitted scan over the batches."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from problems import BETA_1, BETA_2, EPSILON, RATE, Layers, Shape, initial_layers

_ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh, "logistic": jax.nn.sigmoid}
# Narrow rows are quicker shuffled all at once, before the scan; wide ones a batch at a time, inside it.
_WIDEST_GATHERED_AHEAD = 64

Batch = tuple[jax.Array, jax.Array]
State = tuple[Layers, Layers, Layers, jax.Array]
"""The weights, Adam's two moments, and the count of steps taken."""


def fit(shape: Shape, X: np.ndarray, y: np.ndarray, *, epochs: int, seed: int) -> Layers:
    rng = np.random.RandomState(seed)
    layers = initial_layers(shape, rng)
    with jax.enable_x64(shape.dtype == "float64"):
        moments = (jax.tree.map(np.zeros_like, layers) for _ in range(2))
        state, inputs, targets = jax.device_put(((layers, *moments, np.zeros((), X.dtype)), X, y))
        order = np.arange(len(X), dtype=np.int32)
        for _ in range(epochs):
            order = order[rng.permutation(len(X))]  # On a CPU, NumPy shuffles much faster than JAX, which sorts.
            state = _epoch(shape, state, inputs, targets, order)
        return jax.device_get(state[0])


@partial(jax.jit, static_argnames="shape", donate_argnames="state")
def _epoch(shape: Shape, state: State, X: jax.Array, y: jax.Array, order: jax.Array) -> State:
    def step(state: State, batch: Batch) -> tuple[State, None]:
        return _adam(state, jax.grad(_loss)(state[0], shape, *batch)), None

    def gather(rows: jax.Array) -> Batch:
        return X[rows], y[rows]

    in_full_batches = len(order) - len(order) % shape.batch
    batches = order[:in_full_batches].reshape(-1, shape.batch)
    if X.shape[1] <= _WIDEST_GATHERED_AHEAD:
        state, _ = jax.lax.scan(step, state, gather(batches))
    else:
        state, _ = jax.lax.scan(lambda state, rows: step(state, gather(rows)), state, batches)
    if in_full_batches < len(order):
        state, _ = step(state, gather(order[in_full_batches:]))
    return state


def _loss(layers: Layers, shape: Shape, X: jax.Array, y: jax.Array) -> jax.Array:
    for weights, biases in layers[:-1]:
        X = _ACTIVATIONS[shape.activation](X @ weights + biases)
    weights, biases = layers[-1]
    sums = X @ weights + biases
    if shape.loss == "squared":
        return jnp.mean((sums - y.reshape(sums.shape)) ** 2) / 2
    if shape.loss == "binary":
        return jnp.mean(jax.nn.softplus(sums[:, 0]) - y * sums[:, 0])
    return -jnp.sum(jax.nn.one_hot(y, sums.shape[1], dtype=sums.dtype) * jax.nn.log_softmax(sums)) / len(y)


def _adam(state: State, gradient: Layers) -> State:
    layers, means, squares, steps = state
    steps += 1
    means = jax.tree.map(lambda mean, slope: BETA_1 * mean + (1 - BETA_1) * slope, means, gradient)
    squares = jax.tree.map(lambda square, slope: BETA_2 * square + (1 - BETA_2) * slope**2, squares, gradient)
    rate = RATE * jnp.sqrt(1 - BETA_2**steps) / (1 - BETA_1**steps)
    layers = jax.tree.map(
        lambda w, mean, square: w - rate * mean / (jnp.sqrt(square) + EPSILON), layers, means, squares
    )
    return layers, means, squares, steps
