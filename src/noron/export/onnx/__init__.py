"""A table model or an MLP estimator as an ONNX file."""

from typing import Any

from noron.export.estimators import is_mlp
from noron.export.onnx.estimators import estimator_graph
from noron.export.onnx.tables import table_graph
from noron.export.plan import plan_of
from noron.files import PathLike, check_output, replacing


def to_onnx(model: Any, path: PathLike, *, force: bool = False) -> None:
    """Write a table model, or a fitted ``MLPClassifier`` or ``MLPRegressor``, as ONNX.

    A table model has an input for each of its columns, under that name, and an output for each column that
    ``predict`` adds. Numbers are doubles, with NaN for a blank; categories and ISO dates are strings, with "".
    An estimator has the input ``X`` and the output ``predicted``, and a classifier also ``probabilities``.
    It takes ``force`` to replace a file.

    Examples
    --------
    >>> noron.to_onnx(model, "model.onnx")
    """
    check_output(path, force=force)
    graph = estimator_graph(model) if is_mlp(model) else table_graph(plan_of(model))
    with replacing(path) as file:
        file.write(graph.model().SerializeToString())
