"""Small neural networks for the tables people already have.

Each name is imported on first use, so that ``import noron`` costs nothing.
"""

from importlib import import_module

TYPE_CHECKING = False  # Even importing typing would lengthen the moment before the command can handle Ctrl-C.
if TYPE_CHECKING:
    from typing import Any

    from noron import charts
    from noron.clustering.grouping import Clustering, cluster
    from noron.digits.forms.reader import read_form
    from noron.digits.forms.writing import write_forms
    from noron.digits.reader import read_digits
    from noron.digits.train.classic import ClassicSettings
    from noron.digits.train.workflow import evaluate_digits, train_digits
    from noron.dmx import DmxSession
    from noron.errors import (
        ColumnError,
        DatabaseError,
        DivergenceError,
        DmxError,
        DriftWarning,
        FileError,
        NoronError,
        SkippedRowsWarning,
    )
    from noron.estimators.adaline import Adaline
    from noron.estimators.hopfield import Hopfield
    from noron.estimators.kohonen import Kohonen
    from noron.estimators.mlp_classifier import MLPClassifier
    from noron.estimators.mlp_regressor import MLPRegressor
    from noron.estimators.perceptron import Perceptron
    from noron.estimators.table import TableClassifier, TableRegressor
    from noron.export.code.c import to_c
    from noron.export.code.formula import to_formula
    from noron.export.code.python import to_python
    from noron.export.excel import to_excel
    from noron.export.onnx import to_onnx
    from noron.export.sql import to_sql
    from noron.loading import load
    from noron.models import TableModel
    from noron.models.train import train
    from noron.reports import write_report
    from noron.tables import read_table, write_table
    from noron.tuning import tune

__version__ = "0.2.0"
__all__ = [
    "Adaline",
    "ClassicSettings",
    "Clustering",
    "ColumnError",
    "DatabaseError",
    "DivergenceError",
    "DmxError",
    "DmxSession",
    "DriftWarning",
    "FileError",
    "Hopfield",
    "Kohonen",
    "MLPClassifier",
    "MLPRegressor",
    "NoronError",
    "Perceptron",
    "SkippedRowsWarning",
    "TableClassifier",
    "TableModel",
    "TableRegressor",
    "charts",
    "cluster",
    "evaluate_digits",
    "load",
    "read_digits",
    "read_form",
    "read_table",
    "to_c",
    "to_excel",
    "to_formula",
    "to_onnx",
    "to_python",
    "to_sql",
    "train",
    "train_digits",
    "tune",
    "write_forms",
    "write_report",
    "write_table",
]

_HOMES = {
    "Adaline": "estimators.adaline",
    "ClassicSettings": "digits.train.classic",
    "Clustering": "clustering.grouping",
    "ColumnError": "errors",
    "DatabaseError": "errors",
    "DivergenceError": "errors",
    "DmxError": "errors",
    "DmxSession": "dmx",
    "FileError": "errors",
    "Hopfield": "estimators.hopfield",
    "Kohonen": "estimators.kohonen",
    "MLPClassifier": "estimators.mlp_classifier",
    "MLPRegressor": "estimators.mlp_regressor",
    "NoronError": "errors",
    "Perceptron": "estimators.perceptron",
    "SkippedRowsWarning": "errors",
    "DriftWarning": "errors",
    "TableClassifier": "estimators.table",
    "TableModel": "models",
    "TableRegressor": "estimators.table",
    "cluster": "clustering.grouping",
    "evaluate_digits": "digits.train.workflow",
    "load": "loading",
    "read_digits": "digits.reader",
    "read_form": "digits.forms.reader",
    "read_table": "tables",
    "to_excel": "export.excel",
    "to_c": "export.code.c",
    "to_formula": "export.code.formula",
    "to_onnx": "export.onnx",
    "to_python": "export.code.python",
    "to_sql": "export.sql",
    "train": "models.train",
    "train_digits": "digits.train.workflow",
    "tune": "tuning",
    "write_forms": "digits.forms.writing",
    "write_report": "reports",
    "write_table": "tables",
}


def __getattr__(name: str) -> "Any":
    if name == "charts":
        return import_module("noron.charts")
    if name not in _HOMES:
        raise AttributeError(f"module 'noron' has no attribute {name!r}")
    return getattr(import_module(f"noron.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
