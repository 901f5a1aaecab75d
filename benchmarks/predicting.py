"""Time an MLP's predictions: one row beside scikit-learn, and a large batch beside onnxruntime too.

All three have the same weights, and each a process of its own and every core. The exit status is 1 if a target is
missed, or if their answers differ.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache

import numpy as np

from harness import describe_setup, own_process, print_table, timed
from problems import SHAPES, Shape, make_data

CONTENDERS = ("noron", "scikit-learn", "onnxruntime")
LEAST_FOR_A_ROW, LEAST_FOR_A_BATCH = 5, 1  # Times scikit-learn's speed, and times onnxruntime's.
ROWS, CALLS, REPEATS = 100_000, 300, 3
OPERATORS = {"relu": "Relu", "tanh": "Tanh", "logistic": "Sigmoid"}
OPERATORS |= {"binary": "Sigmoid", "softmax": "Softmax", "squared": "Identity"}


@lru_cache(maxsize=1)
def prepare(contender: str, shape: Shape) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray]:
    """Return a contender's way from rows to probabilities or quantities, and the rows."""
    from sklearn import neural_network

    import noron

    X, y = make_data(replace(shape, rows=ROWS))
    kind, classes = ("MLPRegressor", {}) if shape.regression else ("MLPClassifier", {"classes": np.unique(y)})
    ours, theirs = (
        getattr(library, kind)(hidden_layer_sizes=shape.widths[1:-1], activation=shape.activation, random_state=0)
        for library in (noron, neural_network)
    )
    ours.partial_fit(X[:5000], y[:5000], **classes)
    theirs.partial_fit(X[:200], y[:200], **classes)
    theirs.coefs_, theirs.intercepts_ = ([*map(np.copy, arrays)] for arrays in (ours.coefs_, ours.intercepts_))
    if contender != "onnxruntime":
        model = ours if contender == "noron" else theirs
        return model.predict if shape.regression else model.predict_proba, X
    from onnxruntime import InferenceSession

    session = InferenceSession(plain_graph(shape, ours.coefs_, ours.intercepts_))
    return lambda rows: session.run(None, {"0": rows})[0], X


def plain_graph(shape: Shape, coefs: list[np.ndarray], intercepts: list[np.ndarray]) -> bytes:
    """The form that suits onnxruntime best. noron's own export works in float64, which would flatter noron here."""
    from onnx import helper, numpy_helper

    operators = [OPERATORS[shape.activation]] * (len(coefs) - 1) + [OPERATORS[shape.loss]]
    nodes, weights = [], []
    for layer, operator in enumerate(operators):
        names = f"weights {layer}", f"biases {layer}"
        weights += map(numpy_helper.from_array, (coefs[layer], intercepts[layer]), names)
        nodes.append(helper.make_node("Gemm", [str(layer), *names], [f"nets {layer}"]))
        nodes.append(helper.make_node(operator, [f"nets {layer}"], [str(layer + 1)]))
    kind = helper.np_dtype_to_tensor_dtype(coefs[0].dtype)
    first, last = ([helper.make_tensor_value_info(str(end), kind, [None, None])] for end in (0, len(coefs)))
    graph = helper.make_graph(nodes, "network", first, last, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9).SerializeToString()


def measure(contender: str, shape: Shape) -> tuple[float, float, np.ndarray]:
    """Return the seconds for one row and for all, and some of the answers."""
    predict, X = prepare(contender, shape)
    single = timed(lambda: [predict(X[row : row + 1]) for row in range(CALLS)])[1].wall / CALLS
    answers, duration = timed(lambda: predict(X))
    return single, duration.wall, answers.reshape(ROWS, -1)[::1000, -1]


def main() -> None:
    print(describe_setup(CONTENDERS), end="\n\n")
    lines, missed = [], []
    with ExitStack() as stack:
        processes = {name: stack.enter_context(own_process()) for name in CONTENDERS}
        for shape in SHAPES[:11]:
            turns = [[call(measure, name, shape) for name, call in processes.items()] for _ in range(REPEATS)]
            if not all(np.allclose(answers, turns[0][0][2], atol=1e-4) for *_, answers in turns[0]):
                sys.exit(f"The answers differ for {shape.name}.")
            single, batch = np.min([[outcome[:2] for outcome in turn] for turn in turns], axis=0).T
            gains = single[1] / single[0], batch[2] / batch[0]
            figures = *(1e6 * single), gains[0], *(1e3 * batch), gains[1]
            lines.append([f"{shape.name}, {shape.activation}, {shape.dtype}", *(f"{each:,.1f}" for each in figures)])
            missed += [shape.name] * int(gains[0] < LEAST_FOR_A_ROW or gains[1] < LEAST_FOR_A_BATCH)
    one, many = ["a row, µs: noron", *CONTENDERS[1:]], [f"{ROWS:,} rows, ms: noron", *CONTENDERS[1:]]
    print_table(["layers, units, type", *one, "vs scikit-learn", *many, "vs onnxruntime"], lines)
    if missed:
        sys.exit(f"Targets missed on {', '.join(missed)}.")


if __name__ == "__main__":
    main()
