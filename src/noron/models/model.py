"""A trained table model: all that users ask of one."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import msgspec
import numpy as np
import polars as pl

from noron import storage, tables
from noron.arrays import Floats
from noron.errors import ColumnError, DriftWarning, NoronError
from noron.files import PathLike, check_output
from noron.forks import check_not_stranded
from noron.messages import listed, suggest
from noron.models.columns import inputs
from noron.models.columns.targets import Prediction, Target, by_target
from noron.models.dataset import TargetGroup, pick
from noron.models.explain import effects, favors, outcomes
from noron.models.explain.contributions import Contributions, reason_columns
from noron.models.explain.shortcut import Shortcut
from noron.models.explain.subject import Subject, target_place
from noron.models.explain.values import RowsOrDict, as_source
from noron.models.explain.what_if import WhatIf
from noron.models.predicting import with_predictions
from noron.models.recipes.base import Ensemble
from noron.models.recipes.surrogate import Surrogate
from noron.models.schema import Description
from noron.models.summary import describe_model
from noron.models.validation.drift import Drift
from noron.models.validation.evaluation import Evaluation, evaluate
from noron.models.validation.metrics import Scores
from noron.models.validation.row_notes import Check, row_notes
from noron.networks.network import Network
from noron.options import Progress
from noron.tables import ReadOptions, Source, Table, open_table, read_table

NOTES_COLUMN = "noron_notes"
_OUTPUTS_AT_ONCE = 2**22  # With many classes, a batch's answers would be far larger than its cells.
_WIDE = 48  # Inputs, beyond which the first layer is most of a network's work.


def with_missing(target: Target, prediction: Prediction) -> Floats:
    """Return a column for each state, or one for the value; and last the chance of Missing."""
    answers, missing = prediction.answers, prediction.missing
    if target.is_existence:  # Missing is already the last of its classes.
        return answers
    return np.column_stack([answers if target.is_continuous else answers * (1 - missing[:, None]), missing])


def _warn(finding: str | None = None) -> None:
    if finding:
        warnings.warn(finding, DriftWarning, stacklevel=3)


@dataclass(frozen=True, eq=False)
class TableModel:
    """Made by ``noron.train`` or ``noron.load``. Print it for its scores and the columns it uses.

    Examples
    --------
    >>> model = noron.train("students.csv", "Result")
    >>> model.predict("students.csv").select("Name", "Result_predicted", "Result_probability").shape
    (120, 3)
    >>> model.importance()["column"][0]
    'Midterm mark'
    """

    description: Description
    networks: list[Network]  # One for each of the description's members.
    surrogates: Sequence[Surrogate] = ()

    @property
    def scores(self) -> list[Scores]:
        """For each target, the scores on held-out rows."""
        return self.description.scores

    def __repr__(self) -> str:
        return describe_model(self.description)

    def to_dict(self) -> dict[str, Any]:
        """Return what printing the model says, as plain data."""
        known = self.description
        return {
            "rows": known.rows,
            "scores": msgspec.to_builtins(known.scores),
            "cautions": known.cautions,
            "method": known.method,
            "used": known.columns,
            "left_out": known.left_out,
            "notes": known.notes,
        }

    def read(self, source: Source, **options: Unpack[ReadOptions]) -> Table:
        """Read a table that has the columns this model needs, in any order and among any others."""
        with self.open(source, batched=False, **options) as table:
            return table.in_memory()

    @contextmanager
    def open(
        self, source: Source, *, batched: bool = True, progress: Progress | None = None, **options: Unpack[ReadOptions]
    ) -> Iterator[Table]:
        """Open the table that ``read`` would give, for ``predicted_rows``. If it is long, it stays on disk."""
        predicted = [target.name for target in self.description.targets]
        needed = [name for name in self.description.columns if name not in predicted]
        names = [*needed, *predicted]
        with open_table(source, expected=names, batched=batched, progress=progress, **options) as opened:
            table = opened.known_as({name: self.description.headings.get(name, (name,)) for name in names})
            if missing := [name for name in needed if name not in table]:
                spoken_for = {table.find(name) for name in [*names, *self.description.left_out] if name in table}
                spare = [name for name in table.names if name not in spoken_for]
                advice = f"{suggest(missing[0], spare)} Add or rename what is missing; its cells may be blank.".strip()
                raise ColumnError(f"{table.title} has no column {listed(missing)}, which the model needs. {advice}")
            yield table

    def answer(self, cells: inputs.Cells) -> list[Floats]:
        """Return each target's probabilities or values for cells that have already been read."""
        return [each.answers for each in self.predict_cells(cells)]

    def raw_outputs(self, source: Source) -> list[Floats]:
        """Return for each target a column for each state, or one for the value; and last the chance of Missing.

        Any input may be absent from the table, and is then averaged over.
        """
        found = zip(self.description.targets, self.predict_partial(read_table(source)), strict=True)
        return [with_missing(target, each) for target, each in found]

    def predict_partial(self, table: Table) -> list[Prediction]:
        """Return each target's prediction from whichever inputs the table has."""
        known = self.description
        return self.predict_cells(
            inputs.read(known.inputs, table), {name for name in known.columns if name not in table}
        )

    def predict_cells(self, cells: inputs.Cells, left_out: Collection[str] = ()) -> list[Prediction]:
        """Return each target's prediction. Every answer that the model gives comes from here."""
        known, rows = self.description, len(cells[0])
        found: dict[int, tuple[Floats, Floats]] = {}
        for group, ensemble in self.ensembles.items():
            sources, targets = pick(known.inputs, group.sees), pick(known.targets, group.answers)
            outputs, missing = known.recipe.predict(ensemble, sources, targets, pick(cells, group.sees))
            found |= dict(zip(group.answers, zip(by_target(targets, outputs), missing.T, strict=True), strict=True))
        predictions = []
        for place, (target, support) in enumerate(zip(known.targets, known.supports, strict=True)):
            outputs, missing = found.get(place) or (target.prior_outputs(rows), np.full(rows, support.missing_share))
            predictions.append(Prediction(target.decode(outputs), missing, np.zeros(rows)))
        for surrogate in self.surrogates:
            sees, answers = surrogate.brief.sees, surrogate.brief.answers
            sources, seen = pick(known.inputs, sees), pick(cells, sees)
            if (gaps := surrogate.gaps(sources, seen, left_out)) is not None:
                amended = surrogate.amended(
                    sources, pick(known.targets, answers), seen, gaps, pick(predictions, answers)
                )
                for place, prediction in zip(answers, amended, strict=True):
                    predictions[place] = prediction
        for place, target in enumerate(known.targets):
            if trend := target.trend:
                carried = trend.carried(predictions[place].answers, cells[known.place_of(trend.column)])
                predictions[place] = replace(predictions[place], answers=target.floored(carried))
        return predictions

    def _columns(self, cells: inputs.Cells, *, as_text: bool) -> dict[str, pl.Series]:
        columns: dict[str, pl.Series] = {}
        for target, prediction in zip(self.description.targets, self.predict_cells(cells), strict=True):
            intervals = target.intervals(prediction, self.description.inputs, cells)
            own = target.columns(prediction.answers, intervals, as_text=as_text)
            columns |= {f"{target.name}_{ending}": values for ending, values in own.items()}
        return columns

    @cached_property
    def checks(self) -> list[Check]:
        return self.description.checks()

    @property
    def named_networks(self) -> dict[str, Network]:
        """The members' and the surrogates', by their names in the file."""
        named = {f"network_{index}": network for index, network in enumerate(self.networks)}
        named |= {f"surrogate_{index}": each.network for index, each in enumerate(self.surrogates)}
        return named | {f"variance_{at}": each.variance for at, each in enumerate(self.surrogates) if each.variance}

    @cached_property
    def ensembles(self) -> dict[TargetGroup, Ensemble]:
        ensembles: dict[TargetGroup, Ensemble] = {}
        for member, network in zip(self.description.members, self.networks, strict=True):
            ensemble = ensembles.setdefault(TargetGroup(member.sees, member.answers), Ensemble([], []))
            ensemble.networks.append(network)
            ensemble.blend_weights.append(member.blend_weight)
        return ensembles

    def predict(
        self,
        source: Source,
        *,
        as_text: bool = False,
        reasons: bool = False,
        progress: Progress | None = None,
        **options: Unpack[ReadOptions],
    ) -> pl.DataFrame:
        """Return the table's own columns, then the predictions and ``noron_notes``, row for row.

        A text file's columns of plain numbers come back as numbers; with ``as_text``, exactly as they were written.
        With ``reasons``, each row also gets its three strongest in words; ``progress`` follows that slower work.
        """
        table = self.read(source, **options)
        table.warn_of_skips()
        alerts: list[str] = []
        rows = self.predicted_rows(table, as_text=as_text, reasons=reasons, progress=progress, alert=alerts.append)
        _warn(*alerts)
        return rows.cells()

    def predicted_rows(
        self,
        table: Table,
        *,
        as_text: bool = False,
        reasons: bool = False,
        progress: Progress | None = None,
        alert: Callable[[str], None] | None = None,
    ) -> tables.Rows:
        """Return what ``predict`` does, to be given to ``write_table`` while the table is open.

        ``alert`` is told what ``drift`` would find, which saves reading a long table twice.
        """
        known = self.description
        drift = Drift(known, self.checks, table.height)
        size = _OUTPUTS_AT_ONCE // sum(target.head.units for target in known.targets)

        def predict(batch: Table, progress: Progress | None) -> Iterator[dict[str, pl.Series]]:
            cells = inputs.read(known.inputs, batch)
            drift.add(cells)
            words = reason_columns(self._subjects, batch, progress) if reasons else {}
            words[NOTES_COLUMN] = row_notes(self.checks, batch)
            for rows in (slice(top, top + size) for top in range(0, batch.height or 1, size)):
                columns = self._columns([vector[rows] for vector in cells], as_text=as_text)
                yield columns | {name: values[rows] for name, values in words.items()}

        predicted = with_predictions(table, known.inputs, predict, as_text=as_text, progress=progress)
        if alert and (finding := drift.finding(self._top_importance)):
            alert(finding)
        return predicted

    def drift(self, table: Table) -> str | None:
        """Say how a table as a whole is unlike the training rows, or return None if it is not."""
        drift = Drift(self.description, self.checks, table.height)
        for batch in table.batches():
            drift.add(inputs.read(self.description.inputs, batch))
        return drift.finding(self._top_importance)

    def _top_importance(self) -> dict[str, float]:
        """Return each column's importance to the target that needs it most."""
        frames = [self.importance(target=target.name) for target in self.description.targets]
        return dict.fromkeys(self.description.columns, 0.0) | dict(pl.concat(frames).sort("importance").iter_rows())

    def evaluate(self, source: Source, **options: Unpack[ReadOptions]) -> Evaluation:
        """Score the model on a table that has the answers. Rows that it knows from training never count."""
        evaluation = self.evaluation_of(self.read(source, **options))
        _warn(evaluation.drift)
        return evaluation

    def evaluation_of(self, table: Table) -> Evaluation:
        """Return what ``evaluate`` does, without a warning."""
        return replace(evaluate(self.description, self.answer, table), drift=self.drift(table))

    def importance(self, *, target: str | None = None, progress: Progress | None = None) -> pl.DataFrame:
        """Return each ``column`` with its ``importance``, a share of 1, strongest first."""
        subject = self._subject(target)
        if progress or subject not in self._importances:
            self._importances[subject] = effects.importance(subject, progress)
        return self._importances[subject].clone()

    def effect(self, column: str, *, target: str | None = None) -> pl.DataFrame:
        """Return each ``value`` of a column, its ``share`` of the training rows, and the mean prediction with it."""
        return effects.effect(self._subject(target), column)

    def explain(
        self,
        rows: RowsOrDict,
        outcome: object = None,
        *,
        target: str | None = None,
        progress: Progress | None = None,
        **options: Unpack[ReadOptions],
    ) -> pl.DataFrame:
        """Split each row's ``prediction`` into a ``baseline`` and a contribution from each column.

        ``rows`` is a table, or a dict for one row. For classes, the prediction is the probability of ``outcome``,
        which by default is the row's likeliest class.
        """
        table = self.read(as_source(rows), **options)
        table.warn_of_skips()
        _warn(self.drift(table))
        return self.contributions(table, outcome, target=target, progress=progress).frame()

    def contributions(
        self, rows: RowsOrDict, outcome: object = None, *, target: str | None = None, progress: Progress | None = None
    ) -> Contributions:
        """Return what ``explain`` finds, to be had as a ``frame()``, ``to_dicts()`` or each row's ``reasons(row)``."""
        return Contributions.of(self._subject(target), self.read(as_source(rows)), outcome, progress)

    def what_if(self, *, target: str | None = None) -> WhatIf:
        """Return a form for one made-up row: its ``fields()``, and for typed values a ``forecast`` and ``reasons``."""
        return self._forms[self._place(target)]

    def favors(
        self,
        a: object = None,
        b: object = None,
        given: Mapping[str, Any] | None = None,
        *,
        target: str | None = None,
        progress: Progress | None = None,
    ) -> pl.DataFrame:
        """Rank the columns' values by how far they favour outcome ``a`` or ``b``, with the ``given`` values fixed."""
        return favors.favors(self._subject(target), a, b, given, progress)

    def conditions(self, *, target: str | None = None) -> dict[str, list[str]]:
        """Return each column's values and ranges as ``favors`` names them. Any of them may be ``given``."""
        return favors.conditions(self._subject(target))

    def outcomes(self, *, target: str | None = None) -> list[str]:
        """Return what ``favors`` can compare: the classes, commonest first, or a quantity's ranges, highest first."""
        return [outcome.label for outcome in outcomes.outcomes(self._subject(target))]

    def outcome_pair(self, a: object = None, b: object = None, *, target: str | None = None) -> tuple[str, str]:
        """Return the names of the two outcomes that ``favors(a, b)`` compares."""
        first, second = outcomes.outcome_pair(self._subject(target), a, b)
        return first.label, second.label

    def target(self, name: str | None = None) -> Target:
        """Return the target of that name, or the only one."""
        return self._subject(name).target

    @cached_property
    def _subjects(self) -> list[Subject]:
        known = self.description
        shortcuts = {
            target: Shortcut(ensemble, pick(known.inputs, group.sees), pick(known.targets, group.answers), index)
            for group, ensemble in self.ensembles.items()
            if len(ensemble.networks[0].architecture.embeddings) > _WIDE
            for index, target in enumerate(group.answers)
        }
        return [Subject(known, self.answer, index, shortcuts.get(index)) for index in range(len(known.targets))]

    @cached_property
    def _importances(self) -> dict[Subject, pl.DataFrame]:
        """Charts and forms all ask for them, to put their columns in order."""
        return {}

    @cached_property
    def _forms(self) -> list[WhatIf]:
        return [WhatIf(subject, self.predict_cells) for subject in self._subjects]

    def _place(self, target: str | None) -> int:
        return target_place(self.description.targets, target)

    def _subject(self, target: str | None) -> Subject:
        check_not_stranded()
        return self._subjects[self._place(target)]

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model to one file, wholly or not at all. It takes ``force`` to replace anything but a model."""
        if not self.scores and not self.description.recipe.always_cross_validates:
            raise NoronError("This model was trained without scores, so it cannot be saved.")
        check_output(path, force=force, replaceable=storage.is_replaceable)
        weights = {name: network.parameters() for name, network in self.named_networks.items()}
        storage.save(path, "table", self.description, weights)
