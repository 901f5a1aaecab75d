"""Training with PyTorch: eager, with the fused Adam, and with batches sliced from tensors in place of a DataLoader."""

import numpy as np
import torch
from torch.nn import functional

from problems import BETA_1, BETA_2, EPSILON, RATE, Layers, Shape, initial_layers

_ACTIVATIONS = {"relu": torch.relu_, "tanh": torch.tanh_, "logistic": torch.sigmoid_}
_LOSSES = {
    "softmax": functional.cross_entropy,
    "binary": functional.binary_cross_entropy_with_logits,
    "squared": functional.mse_loss,  # Adam's steps do not depend on the scale of the loss.
}


def fit(shape: Shape, X: np.ndarray, y: np.ndarray, *, epochs: int, seed: int) -> Layers:
    rng = np.random.RandomState(seed)
    layers = [[torch.tensor(part, requires_grad=True) for part in layer] for layer in initial_layers(shape, rng)]
    parameters = [part for layer in layers for part in layer]
    optimizer = torch.optim.Adam(parameters, lr=RATE, betas=(BETA_1, BETA_2), eps=EPSILON, fused=True)
    activation, loss = _ACTIVATIONS[shape.activation], _LOSSES[shape.loss]
    inputs = torch.from_numpy(X)
    targets = torch.from_numpy(y if shape.loss == "softmax" else y.astype(X.dtype).reshape(len(y), -1))

    def forward(values: torch.Tensor) -> torch.Tensor:
        for weights, biases in layers[:-1]:
            values = activation(torch.addmm(biases, values, weights))
        weights, biases = layers[-1]
        return torch.addmm(biases, values, weights)

    order = np.arange(len(X))
    for _ in range(epochs):
        order = order[rng.permutation(len(X))]
        for rows in torch.from_numpy(order).split(shape.batch):
            optimizer.zero_grad()
            loss(forward(inputs.index_select(0, rows)), targets.index_select(0, rows)).backward()
            optimizer.step()
    return [(weights.detach().numpy(), biases.detach().numpy()) for weights, biases in layers]
