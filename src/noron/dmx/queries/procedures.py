"""The two procedures that CALL runs, which judge models by a structure's cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from noron.dmx.cases import Cases, people_of
from noron.dmx.catalogue import Model, Structure, find, named
from noron.dmx.filters import passes
from noron.dmx.queries.attributes import attributes_of
from noron.dmx.queries.forecasts import Predictions
from noron.dmx.queries.functions import known_states
from noron.dmx.queries.measures import measure
from noron.dmx.queries.opening import open_cases, open_model
from noron.dmx.syntax import Call, Constant, Name, Reference
from noron.dmx.training import fit, model_rows
from noron.dmx.workspace import DmxWorkspace
from noron.messages import Message, counted
from noron.models import TableModel
from noron.models.validation.split import dealt
from noron.tables import table_of

_MOST_FOLDS = 256
_TRAINING, _TEST, _FILTER = 1, 2, 4
_COLUMNS = {
    "ModelName": pl.String,
    "AttributeName": pl.String,
    "AttributeState": pl.String,
    "PartitionIndex": pl.Int64,
    "PartitionSize": pl.Int64,
    "Test": pl.String,
    "Measure": pl.String,
    "Value": pl.Float64,
}
Row = tuple[object, ...]


@dataclass(frozen=True)
class _Subject:
    """A model to be judged on one of its targets, and the name that called for it."""

    structure: Structure
    model: Model
    name: Name
    target: str
    state: Constant | None
    threshold: float

    def judge(self, trained: TableModel, cases: pl.DataFrame, partition: int) -> Iterator[Row]:
        """Measure a training of the model on those cases whose true value is known."""
        attribute = next(one for one in attributes_of(self.model, self.structure, trained) if one.name == self.target)
        given = table_of(model_rows(self.model, cases))
        forecast = Predictions(trained, given, cases.height).of(attribute)
        truth = forecast.target.read(given)
        if not len(known := np.flatnonzero(~np.isnan(truth))):
            raise self.name.error("dmxquery.no-true-values", model=self.model.name, target=self.target)
        state = label = None
        if self.state:
            state = int(known_states(forecast, pl.Series([self.state.value]), self.state).item())
            label = str(self.state.value)
        for result in measure(forecast.take(known), truth[known], state, self.threshold):
            yield self.model.name, self.target, label, partition, len(known), *result


def _accuracy(subject: _Subject, cases: Cases, workspace: DmxWorkspace, which: Constant) -> Iterator[Row]:
    bits = which.whole_number(Message("dmxquery.case-set"), _TRAINING, _TRAINING + _TEST + _FILTER)
    chosen = (cases.is_test & bool(bits & _TEST)) | (~cases.is_test & bool(bits & _TRAINING))
    if bits & _FILTER:
        chosen &= passes(subject.model, subject.structure, cases.rows)
    if not chosen.any():
        raise which.error("dmxquery.no-such-cases")
    trained, _ = open_model(subject.model, subject.name, workspace)
    yield from subject.judge(trained, cases.rows.filter(chosen), 0)


def _cross_validation(
    subject: _Subject, cases: Cases, workspace: DmxWorkspace, folds: Constant, limit: Constant
) -> Iterator[Row]:
    model, structure = subject.model, subject.structure
    count, most = (
        folds.whole_number(Message("dmxquery.fold-count"), 2, _MOST_FOLDS),
        limit.whole_number(Message("dmxquery.case-limit")),
    )
    rows = cases.rows.filter(~cases.is_test & passes(model, structure, cases.rows))
    people = people_of(rows) if rows.height else np.arange(0)
    order = np.random.default_rng(0).permutation(rows.height)[: most or None]
    # Cases with no true value are not scored. Dealing them last keeps the folds even with them and without.
    order = order[np.argsort(model_rows(model, rows[order])[subject.target].is_null().to_numpy(), kind="stable")]
    if (different := len(np.unique(people[order]))) < count:
        what = counted(different, "case") if different == len(order) else Message("dmxquery.people", count=different)
        raise folds.error("dmxquery.too-few-for-folds", model=model.name, what=what, count=count)
    rows, fold_of = rows[order], dealt(people[order], count)
    for fold in range(count):

        def report(doing: str, share: float, fold: int = fold) -> None:
            workspace.progress(Message("dmxquery.cross-validating", model=model.name), (fold + share) / count)

        is_own = pl.Series(fold_of == fold)
        with subject.name.blamed(Message("dmxquery.without-fold", fold=fold + 1)):
            trained = fit(model, structure, rows.filter(~is_own), report)
        yield from subject.judge(trained, rows.filter(is_own), fold + 1)


class _Procedure(NamedTuple):
    name: str
    numbers: tuple[str, ...]
    results: Callable[..., Iterator[Row]]


_PROCEDURES = (
    _Procedure("SystemGetAccuracyResults", ("set of cases",), _accuracy),
    _Procedure("SystemGetCrossValidationResults", ("folds", "most cases"), _cross_validation),
)


def call(statement: Call, workspace: DmxWorkspace) -> pl.DataFrame:
    procedure = find(statement.procedure, _PROCEDURES, "dmxquery.no-procedure")
    arguments, needed = statement.arguments, len(procedure.numbers)
    names = [node.parts[0] for node in arguments if isinstance(node, Reference) and len(node.parts) == 1]
    constants = [node for node in arguments[len(names) :] if isinstance(node, Constant)]
    if not names or len(names) + len(constants) < len(arguments) or not needed < len(constants) <= needed + 3:
        form = f"structure [, model, ...], {', '.join(procedure.numbers)}, 'target' [, state [, threshold]]"
        raise statement.procedure.error("dmxquery.procedure-form", name=procedure.name, form=form)
    structure = workspace.catalogue.structure(names[0])
    subjects = _subjects(structure, workspace.catalogue.models_of(structure), names, *constants[needed:])
    cases = open_cases(structure, names[0], workspace)
    rows = [row for subject in subjects for row in procedure.results(subject, cases, workspace, *constants[:needed])]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def _subjects(
    structure: Structure,
    models: list[Model],
    names: list[Name],
    target: Constant,
    state: Constant | None = None,
    threshold: Constant | None = None,
) -> list[_Subject]:
    """Return the models that are named after the structure, or else all of its models that predict the target."""
    wanted = Name(str(target.value), place=target.place)
    least = 0 if threshold is None or threshold.value is None else threshold.value
    if isinstance(least, str) or not 0 <= least <= 1:
        raise (threshold or target).error("dmxquery.threshold", value=least)
    chosen = [(find(name, models, "dmxquery.no-model", structure=structure.name), name) for name in names[1:]]
    if not chosen:
        targets = [column for model in models for column in model.predictable]
        find(wanted, targets, "dmxquery.none-predicts", structure=structure.name)
        chosen = [(model, names[0]) for model in models if named(wanted.text, model.predictable)]
    state = None if state is None or state.value is None else state
    return [
        _Subject(
            structure,
            model,
            name,
            find(wanted, model.predictable, "dmxquery.not-predicted", model=model.name).name,
            state,
            least,
        )
        for model, name in chosen
    ]
