"""The engine's twin in float64: ``networks.reference``, with every transfer function, loss, embedding and update added.

The weights are one vector, as ``Network.parameters`` gives.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit, softmax, xlogy

from noron.networks import reference

# Each transfer function of the net input, and its slope.
TRANSFERS = {
    "purelin": reference.PURELIN,
    "poslin": (lambda n: np.maximum(n, 0), lambda n: 1.0 * (n > 0)),
    "silu": (lambda n: n * expit(n), lambda n: expit(n) * (1 + n * expit(-n))),
    "logsig": (expit, lambda n: expit(n) * expit(-n)),
    "tansig": reference.TANSIG,
    "bipolar": (lambda n: 2 * expit(n) - 1, lambda n: 2 * expit(n) * expit(-n)),
    "satlin": (lambda n: np.clip(n, 0, 1), lambda n: 1.0 * ((n > 0) & (n < 1))),
    "satlins": (lambda n: np.clip(n, -1, 1), lambda n: 1.0 * (abs(n) < 1)),
    "gaussian": (lambda n: np.exp(-(n**2)), lambda n: -2 * n * np.exp(-(n**2))),
    "exp": (np.exp, np.exp),
}


def respond(transfer, nets):
    return softmax(nets, axis=1) if transfer == "softmax" else TRANSFERS[transfer][0](nets)


def _through_transfer(transfer, nets, by_output):
    """The chain rule: turn derivatives by the outputs into derivatives by the net inputs."""
    if transfer != "softmax":
        return by_output * TRANSFERS[transfer][1](nets)
    outputs = softmax(nets, axis=1)
    return outputs * (by_output - (by_output * outputs).sum(axis=1, keepdims=True))


def _cost(head, y, t):
    """Each output's cost and its derivative by that output, with nothing cancelled."""
    if head.loss == "squared_error":
        return (y - t) ** 2 / 2, y - t
    if head.loss == "poisson":
        return xlogy(t, t / y) - t + y, 1 - t / y
    if head.transfer == "softmax":
        return -xlogy(t, y), -t / y
    return -xlogy(t, y) - xlogy(1 - t, 1 - y), (1 - t) / (1 - y) - t / y


def spelled_out(basis):
    """An embedding's basis as a matrix, with a row per knot and a column per shape."""
    count = len(basis.line)
    steps, spikes = basis.step * (np.tri(count) - basis.onwards), basis.spike * np.eye(count)
    shapes = np.column_stack([basis.line, np.zeros(count), *[steps] * bool(basis.step), *[spikes] * bool(basis.spike)])
    return np.vstack([shapes, np.eye(shapes.shape[1])[1]])


class Twin:
    """A network of the same shape as ``network``. It takes nothing else from it."""

    def __init__(self, network):
        self.architecture = architecture = network.architecture
        self.bases = [
            np.eye(embedding.knots) if basis is None else spelled_out(basis)
            for embedding, basis in zip(architecture.embeddings, network.bases, strict=True)
        ]
        self.hidden = [reference.Transfer(*TRANSFERS[layer.transfer]) for layer in architecture.hidden]
        self.depth = len(architecture.hidden) + 1
        self.shapes = [(1 + inputs, units) for inputs, units in pairwise(architecture.sizes)]
        self.shapes += [
            (basis.shape[1], embedding.size)
            for basis, embedding in zip(self.bases, architecture.embeddings, strict=True)
        ]
        edges = np.cumsum([0, *(head.units for head in architecture.heads)])
        self.heads = [(head, slice(*ends)) for head, ends in zip(architecture.heads, pairwise(edges), strict=True)]

    def blocks(self, parameters):
        """Views of the layers' matrices, then of the embeddings'."""
        parts = np.split(parameters, np.cumsum([rows * columns for rows, columns in self.shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def by_role(self, *, bias, weight, embedding):
        """A vector that holds one of three numbers for each parameter."""
        values = np.full(sum(rows * columns for rows, columns in self.shapes), float(embedding))
        for matrix in self.blocks(values)[: self.depth]:
            matrix[0], matrix[1:] = bias, weight
        return values

    def predict(self, parameters, inputs):
        nets = self._forward(self.blocks(parameters.astype(float)), inputs)[1][-1]
        return np.hstack([respond(head.transfer, nets[:, units]) for head, units in self.heads])

    def error_and_gradient(self, parameters, inputs, targets, weights=None):
        """The weighted mean of the rows' errors, and its derivative by each parameter."""
        blocks = self.blocks(parameters.astype(float))
        signals, nets = self._forward(blocks, inputs)
        shares = np.ones(len(inputs)) if weights is None else weights
        shares = shares[:, None] / shares.sum()
        error, deltas = 0.0, np.zeros_like(nets[-1])
        for head, units in self.heads:
            known = ~np.isnan(targets[:, units])
            cost, by_output = _cost(head, respond(head.transfer, nets[-1][:, units]), targets[:, units])
            error += (shares * np.where(known, cost, 0)).sum()
            deltas[:, units] = _through_transfer(head.transfer, nets[-1][:, units], np.where(known, by_output, 0))
        layer_deltas = reference.backward(blocks[: self.depth], self.hidden, nets, shares * deltas)
        gradients = [x.T @ delta for x, delta in zip(signals, layer_deltas, strict=True)]
        deltas = layer_deltas[0] @ blocks[0][1:].T
        for code, embedding in zip(self._codes(inputs), self.architecture.embeddings, strict=True):
            gradients.append(code.T @ deltas[:, : embedding.size])
            deltas = deltas[:, embedding.size :]
        return error, np.concatenate([gradient.ravel() for gradient in gradients])

    def _codes(self, positions):
        """Each embedding's piecewise-linear code, spelled out and carried through its basis."""
        return [
            np.maximum(0, 1 - abs(positions[:, [index]] - np.arange(len(basis)))) @ basis
            for index, basis in enumerate(self.bases)
        ]

    def _forward(self, blocks, inputs):
        """Each layer's inputs, with a leading 1, and its net inputs."""
        if self.bases:
            inputs = np.hstack([code @ w for code, w in zip(self._codes(inputs), blocks[self.depth :], strict=True)])
        return reference.forward(blocks[: self.depth], self.hidden, inputs)


@dataclass(kw_only=True)
class Rule:
    """The settings of ``Descent`` that a single update depends on."""

    adam: bool = False
    rate: float
    batch: int | None = None
    momentum: float = 0.9
    nesterov: bool = False
    beta_2: float = 0.999
    epsilon: float = 1e-8
    penalty: float = 0.0
    decay: float = 0.0
    schedule: str = "constant"
    power: float = 0.5
    warm_up: float = 0.1
    embedding_rate: float = 1.0
    sparsity: float = 0.0
    averaging: float = 0.0
    muon_rate: float = 0.0

    def rate_at(self, progress, samples_in_past_epochs):
        if self.schedule == "invscaling":
            return self.rate / (samples_in_past_epochs + 1) ** self.power
        if self.schedule == "cosine" and progress < self.warm_up:
            return self.rate * progress / self.warm_up
        if self.schedule == "cosine":
            return self.rate * np.cos(np.pi / 2 * (progress - self.warm_up) / (1 - self.warm_up)) ** 2
        return self.rate


def descend(twin, parameters, inputs, targets, weights, rule, epochs):
    """Train on the rows in their given order. Return the final parameters and each epoch's loss."""
    w, count = parameters.astype(float), len(inputs)
    weights = np.ones(count) if weights is None else weights
    batches = [slice(start, start + (rule.batch or count)) for start in range(0, count, rule.batch or count)]
    penalised = twin.by_role(bias=0, weight=1, embedding=0)
    shrunk, average = twin.by_role(bias=0, weight=0, embedding=rule.embedding_rate * rule.sparsity), w
    pace = twin.by_role(bias=1, weight=1, embedding=rule.embedding_rate)
    velocity, energy, unbias, step, curve = 0.0, 0.0, 1.0, 0, np.zeros(epochs)
    drift = 0.0
    for epoch in range(epochs):
        for rows in batches:
            step += 1
            if not weights[rows].any():
                continue
            error, gradient = twin.error_and_gradient(w, inputs[rows], targets[rows], weights[rows])
            penalty = rule.penalty / weights[rows].sum() * penalised
            gradient += penalty * w
            curve[epoch] += (error + penalty @ w**2 / 2) * len(inputs[rows]) / count
            rate = rule.rate_at((step - 0.5) / (epochs * len(batches)), epoch * count)
            if rule.adam:
                velocity = rule.momentum * velocity + (1 - rule.momentum) * gradient
                energy = rule.beta_2 * energy + (1 - rule.beta_2) * gradient**2
                unbias = np.sqrt(1 - rule.beta_2**step) / (1 - rule.momentum**step)
                change = -rate * pace * unbias * velocity / (np.sqrt(energy) + rule.epsilon)
            else:
                velocity = rule.momentum * velocity - rate * pace * gradient
                change = rule.momentum * velocity - rate * pace * gradient if rule.nesterov else velocity
            if rule.muon_rate:
                drift = rule.momentum * drift + gradient
                ahead = twin.blocks(gradient + rule.momentum * drift)[: twin.depth - 1]
                for own, direction in zip(twin.blocks(change), ahead, strict=False):
                    own[1:] = -rate * unbias * rule.muon_rate * evened(direction[1:])
            w = w * (1 - rate * rule.decay * penalised) + change
            w = np.sign(w) * np.maximum(abs(w) - rate * unbias * shrunk, 0)
            average = average + rule.averaging * (w - average)
    return (average if rule.averaging else w), curve


def evened(matrix):
    """Muon's direction, with a root mean square of 1: its polynomial is applied thrice to each singular value."""
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    values /= np.linalg.norm(values) + 1e-12
    for _ in range(3):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    return left * values @ right * np.sqrt(matrix.size) / (np.linalg.norm(values) + 1e-12)


def finite_differences(function, point, step):
    """The gradient of ``function`` by central differences."""
    return np.array([function(point + nudge) - function(point - nudge) for nudge in step * np.eye(len(point))]) / (
        2 * step
    )
