"""The graph of a fitted ``MLPClassifier`` or ``MLPRegressor``, which are known here only by their attributes."""

from typing import Any

import numpy as np

from noron.export.formulas import as_probabilities, respond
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

    is_on, classes = (0.5 - outputs).below(0), np.array(estimator.classes_.tolist())
    if estimator._multilabel:
        graph.output("predicted", is_on.name, np.int64, head.units)
    else:
        chosen = outputs.reduce("ArgMax") if head.units > 1 else is_on
        graph.output("predicted", graph.label(classes, chosen.clip(0, len(classes) - 1)), classes.dtype)
    if estimator.output_activation not in (None, "softmax"):
        outputs = as_probabilities(outputs, exclusive=head.units > 1 and not estimator._multilabel)
    chances = outputs if head.units > 1 else (1 - outputs).beside(outputs)
    graph.output("probabilities", chances.name, dtype, chances.width)
    return graph
