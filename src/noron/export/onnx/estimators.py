"""The graph of a fitted ``MLPClassifier`` or ``MLPRegressor``."""

from typing import Any

import numpy as np

from noron.export.estimators import decided
from noron.export.formulas import respond
from noron.export.onnx.graph import Graph, Tensor
from noron.export.plan import layers_of
from noron.networks.architecture import TRANSFERS


def estimator_graph(estimator: Any) -> Graph:
    graph, network = Graph(), estimator._network()
    (head,), dtype, width = network.architecture.heads, network.dtype, network.architecture.columns
    signals = Tensor(graph, graph.input("X", dtype, width), width, dtype)
    if scaling := estimator._scaling("input"):
        signals = signals.to(np.float64) - scaling.centre
        signals = signals.times(scaling.factor) if scaling.factor.ndim == 2 else signals * scaling.factor
        signals += scaling.middle
    outputs = respond(TRANSFERS[head.transfer], signals.through(layers_of(network)))
    if scaling := estimator._scaling("target"):
        outputs = (outputs.to(np.float64) - scaling.middle) * scaling.units + scaling.centre
    if not hasattr(estimator, "predict_proba"):
        graph.output("predicted", outputs.name, dtype, *[head.units] * (head.units > 1))
        return graph

    (chosen, chances), classes = decided(estimator, outputs), np.array(estimator.classes_.tolist())
    if estimator._multilabel:
        graph.output("predicted", chosen.name, np.int64, head.units)
    else:
        graph.output("predicted", graph.label(classes, chosen), classes.dtype)
    graph.output("probabilities", chances.name, dtype, chances.width)
    return graph
