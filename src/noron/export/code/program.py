"""A table model or an MLP estimator in the one shape that the Python file, the C header and the equations share."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from importlib.resources import files
from itertools import accumulate, pairwise
from operator import add
from string import Template
from typing import Any

import numpy as np

from noron.arrays import Floats
from noron.errors import NoronError
from noron.export.answers import Answer, answers, weighted
from noron.export.code.terms import Node, Term, Terms, variable
from noron.export.estimators import decided, is_mlp
from noron.export.formulas import in_cycle
from noron.export.plan import ExportedNetwork, ExportPlan, Feature, layers_of, plan_of
from noron.export.readings import CellParser
from noron.kernels.layout import Transfer
from noron.networks.architecture import TRANSFERS
from noron.tables import ColumnStyle

MOST_WEIGHTS = 2_000_000  # Beyond this, compiling the source takes gigabytes.

Filled = Callable[[int, float], Term]
"""Gives the reading at a place, with a number to stand for a blank."""


@dataclass(frozen=True)
class Program:
    """``answers`` goes on from the members' last net inputs, of which a member that is left out has None.

    An estimator has no ``features``: its readings are its slots, and none may be blank. Its input scaling is
    folded into its first layer, and had these ``centres``.
    """

    readings: list[CellParser]
    members: list[ExportedNetwork]
    answers: Callable[[list[Terms | None], Filled], Iterator[Answer[Terms]]]
    features: list[Feature] = field(default_factory=list)
    gaps: list[tuple[int, int]] = field(default_factory=list)
    centres: Floats | float = 0.0

    def gap_rows(self, feature: int) -> list[int]:
        return [row for place, row in self.gaps if place == feature]

    def gap_columns(self, *, blank: bool) -> set[int]:
        """Return the readings in which a blank, or else an unseen value, calls on a surrogate."""
        return {self.features[at].column for at, row in self.gaps if (row == self.features[at].blank) == blank}

    def check_size(self, form: str) -> None:
        tables = [each.table for each in self.features] + [w for each in self.members for w, _ in each.layers]
        self.check_count(sum(table.size for table in tables), MOST_WEIGHTS, form)

    def check_count(self, count: int, most: int, form: str) -> None:
        if count > most and self.features:
            raise NoronError("export.too-many-weights", form=form, count=count, most=most)
        if count > most:
            raise NoronError("export.estimator-too-large", form=form, count=count, most=most)

    def endings(self) -> list[Answer[Terms]]:
        """Return the answers, in terms of ``z``, all the last net inputs in a row, and ``x``, the readings."""
        ends = pairwise(accumulate((member.layers[-1][0].shape[1] for member in self.members), initial=0))
        nets: list[Terms | None] = [Terms(variable(f"z[{unit}]") for unit in range(*span)) for span in ends]
        return list(self.answers(nets, lambda column, blank: Node("Filled", (variable(f"x[{column}]"), blank))))

    def functions(self) -> dict[str, Term]:
        """Return the transfer functions and the cycles that are used, by name, in terms of ``x``."""
        transfers = sorted({transfer for member in self.members for _, transfer in member.layers})
        if Transfer.COMPET in transfers:
            raise NoronError("export.hidden-compet")
        x = Terms([variable("x")])
        functions = {function_of(transfer): x.response(transfer) for transfer in transfers}
        functions |= {f"in_{each.cycle}": in_cycle(x, each.cycle) for each in self.features if each.cycle}
        return {name: function.terms[0] for name, function in functions.items()}


def program_of(model: Any) -> Program:
    if is_mlp(model):
        return _estimator_program(model)
    plan = plan_of(model)
    return Program(plan.readings, plan.members, partial(_table_answers, plan), plan.features, plan.gaps)


def function_of(transfer: Transfer) -> str:
    return f"{transfer.name.lower()}_unit"


def filled_in(template: str, **parts: object) -> str:
    """Return one of the templates beside this file, with its parts in place."""
    return Template((files(__package__) / "templates" / template).read_text("utf-8")).substitute(parts)


def _table_answers(plan: ExportPlan, nets: list[Terms | None], filled: Filled) -> Iterator[Answer[Terms]]:
    has_surrogates = all(nets)
    blends = {
        key: reduce(add, parts)
        for key, blend in plan.blends.items()
        if (has_surrogates or key[0] != "harm")
        and (parts := [weighted(blend, net, weight) for at, weight in blend.weights.items() if (net := nets[at])])
    }
    for key, blanks in plan.sums.items():
        blends[key] = Terms(filled(column, float(blank)) for column, blank in blanks.items()).reduce("ReduceSum")
    return answers(plan, blends)


def _estimator_program(estimator: Any) -> Program:
    network = estimator._network()
    (first, transfer), *others = layers_of(network)
    if scaling := estimator._scaling("input"):
        weights = first[1:].astype(float)
        folded = scaling.factor @ weights if scaling.factor.ndim == 2 else scaling.factor[:, None] * weights
        first = np.vstack([first[0] + scaling.middle * weights.sum(axis=0) - scaling.centre @ folded, folded])
    columns = np.arange(network.architecture.columns)
    names = getattr(estimator, "feature_names_in_", [f"x{column}" for column in columns])
    readings = [CellParser(str(name), ColumnStyle("number"), (-math.inf, math.inf), "") for name in names]
    member = ExportedNetwork(columns, [(first, transfer), *others])
    return Program(
        readings, [member], partial(_estimator_answers, estimator), centres=scaling.centre if scaling else 0.0
    )


def _estimator_answers(estimator: Any, nets: list[Terms | None], filled: Filled) -> Iterator[Answer[Terms]]:
    (net,), (head,) = filter(None, nets), estimator._network().architecture.heads
    outputs = net.response(TRANSFERS[head.transfer])
    if scaling := estimator._scaling("target"):
        outputs = (outputs - scaling.middle) * scaling.units + scaling.centre
    classes, chances = [], Terms([])
    if hasattr(estimator, "predict_proba"):
        classes, (outputs, chances) = estimator.classes_.tolist(), decided(estimator, outputs)
    labels = [0, 1] if classes and estimator._multilabel else classes or None
    for place, output in enumerate(outputs.terms):
        yield Answer(f"predicted_{place}" if outputs.width > 1 else "predicted", Terms([output]), labels)
    for label, chance in zip(classes, chances.terms, strict=False):
        yield Answer(f"probability_{label}", Terms([chance]))
