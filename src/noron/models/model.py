"""A trained table model: all that users ask of one."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import polars as pl

from noron import storage, tables
from noron.errors import ColumnError, DriftWarning, NoronError
from noron.files import PathLike, check_output
from noron.forks import check_not_stranded
from noron.messages import Message, listed, plain, sentences, suggest
from noron.models.columns import inputs
from noron.models.columns.targets import Target
from noron.models.dataset import pick
from noron.models.explain import effects, favors, outcomes
from noron.models.explain.contributions import Contributions
from noron.models.explain.shortcut import Shortcut
from noron.models.explain.subject import Subject, target_place
from noron.models.explain.values import RowsOrDict, as_source
from noron.models.explain.what_if import WhatIf
from noron.models.handing_back import Output, check_output_form, handed_back
from noron.models.lists import Predictions, Request
from noron.models.one_row import OneRow
from noron.models.predictor import Predictor
from noron.models.records.opening import open_finished
from noron.models.records.sources import RecordOptions
from noron.models.summary import describe_model
from noron.models.table_prediction import predict_table
from noron.models.validation.calibration import COVERAGE
from noron.models.validation.drift import Drift
from noron.models.validation.evaluation import Evaluation, evaluate
from noron.models.validation.metrics import Scores
from noron.options import Progress
from noron.tables import Source, Table
from noron.tables.io.single_row import single_row


def _warn(finding: str | None = None) -> None:
    if finding:
        warnings.warn(finding, DriftWarning, stacklevel=3)


@dataclass(frozen=True, eq=False, repr=False)
class TableModel(Predictor):
    """Made by ``noron.train`` or ``noron.load``. Print it for its scores and the columns it uses.

    Examples
    --------
    >>> model = noron.train("students.csv", "Result")
    >>> model.predict("students.csv").select("Name", "Result_predicted", "Result_probability").shape
    (120, 3)
    >>> model.importance()["column"][0]
    'Midterm mark'
    """

    @property
    def scores(self) -> list[Scores]:
        """For each target, the scores on held-out rows."""
        return self.description.scores

    def __repr__(self) -> str:
        return describe_model(self.description)

    def to_dict(self) -> dict[str, Any]:
        """Return what printing the model says, as plain data.

        Returns
        -------
        dict
            With ``rows``, ``scores``, ``cautions``, ``method``, ``used``, ``left_out`` and ``notes``.

        Examples
        --------
        >>> model.to_dict()["rows"]
        120
        """
        known = self.description
        steps = {"steps": known.steps} if known.steps else {}
        said = {"cautions": known.cautions, "method": known.method, "used": known.columns, "left_out": known.left_out}
        return plain({"rows": known.rows, "scores": known.scores, **said, "notes": known.notes, **steps})

    def read(self, source: Source, *, answered: bool = False, **options: Unpack[RecordOptions]) -> Table:
        """Read a table that has the columns this model needs, in any order and among any others.

        Parameters
        ----------
        source
            A file's path, a database URL, or a Polars or pandas frame.
        answered
            Of a history, take the periods whose answers it holds, and not those to come.
        options
            Those of ``read_table``; and ``related``, if the model was trained with related tables.

        Returns
        -------
        Table
            Wholly in memory.

        Examples
        --------
        >>> model.read("students.csv").height
        120
        """
        with self.open(source, batched=False, answered=answered, **options) as table:
            return table.in_memory()

    @contextmanager
    def open(
        self,
        source: Source,
        *,
        batched: bool = True,
        answered: bool = False,
        progress: Progress | None = None,
        **options: Unpack[RecordOptions],
    ) -> Iterator[Table]:
        """Open the table that ``read`` would give, for ``predicted_rows``. If it is long, it stays on disk.

        Parameters
        ----------
        source
            A file's path, a database URL, or a Polars or pandas frame.
        batched
            Whether a long table may be read in pieces.
        answered
            Of a history, take the periods whose answers it holds, and not those to come.
        progress
            Is called with the share of the work done.
        options
            Those of ``read_table``; and ``related``, if the model was trained with related tables.

        Returns
        -------
        context manager of Table

        Examples
        --------
        >>> with model.open("students.csv") as table:
        ...     table.height
        120
        """
        predicted = [target.name for target in self.description.targets]
        needed = [name for name in self.description.columns if name not in predicted]
        names = [*needed, *predicted]
        how: dict[str, Any] = {"batched": batched, "progress": progress, **options}
        with open_finished(self.description.assembly, source, names, answered=answered, **how) as opened:
            table = opened.known_as({name: self.description.headings.get(name, (name,)) for name in names})
            if missing := [name for name in needed if name not in table]:
                spoken_for = {table.find(name) for name in [*names, *self.description.left_out] if name in table}
                spare = [name for name in table.names if name not in spoken_for]
                advice = sentences(suggest(missing[0], spare), Message("models.add-missing"))
                raise ColumnError("models.needs-column", table=table.title, missing=listed(missing), advice=advice)
            yield table

    def assemble(self, source: Source, *, answered: bool = False, **options: Unpack[RecordOptions]) -> pl.DataFrame:
        """Return the finished table that the model reads, with all that it derives from related tables and a history.

        Parameters
        ----------
        source, answered, options
            As for ``read``.

        Returns
        -------
        DataFrame
            What an export takes. ``predict`` takes it too.

        Examples
        --------
        >>> model.assemble("students.csv").height
        120
        """
        table = self.read(source, answered=answered, **options)
        table.warn_of_skips()
        return table.typed_cells()

    def predict(
        self,
        source: RowsOrDict,
        *,
        output: Output | None = None,
        as_text: bool = False,
        reasons: bool | None = None,
        outcome: object = None,
        top: int | None = None,
        threshold: float | None = None,
        target: str | None = None,
        level: float = COVERAGE,
        progress: Progress | None = None,
        **options: Unpack[RecordOptions],
    ) -> Any:
        """Predict every row of a table, or list those that are likeliest to have an outcome.

        Parameters
        ----------
        source
            A file's path, a database URL, or a Polars or pandas frame; or one row, as a dict.
        output : "polars" or "pandas"
            The kind of frame to return. A pandas frame keeps the index of the one that was given.
        as_text
            Return a text file's columns exactly as they were written. Otherwise plain numbers come back as numbers.
        reasons
            Also give each row its three strongest reasons in words, which is slower. A list of up to 500 rows has
            them unless this is False.
        outcome
            Whose chance to rank and explain: a class; or for a quantity "lowest", "highest" or a mark such as "<5".
            A list needs none if there are two classes, or one that plainly means trouble.
        top, threshold
            List only so many of the likeliest rows, or those with at least this chance, likeliest first.
        target
            The target whose outcome it is, if the model has several.
        level
            The share of the true values that a quantity's intervals are to hold.
        progress
            Is called with the share of the work done.
        options
            Those of ``read_table``; and ``related``, if the model was trained with related tables.

        Returns
        -------
        DataFrame or dict
            The table's own columns, then the predictions and ``noron_notes``, row for row. With an outcome there
            is each row's rank too, and in a list, its row in the sheet as ``noron_row``. A dict that gives one row
            gets a dict, unless an ``output`` is named.

        Examples
        --------
        >>> model.predict("students.csv").select("Result_predicted", "Result_probability").shape
        (120, 2)
        >>> model.predict("students.csv", outcome="Yếu", top=3)["Result_rank_Yếu"].to_list()
        [1, 2, 3]
        """
        check_output_form(output)
        is_ranked = not (outcome is None and top is None and threshold is None and target is None)
        if not (is_ranked or as_text or reasons or progress or options) and level == COVERAGE:
            check_not_stranded()
            if (row := single_row(source)) and (answered := self._one_row.predict(row, output)) is not None:
                return answered
        table = self.read(as_source(source), **options)
        table.warn_of_skips()
        alerts: list[str] = []
        asked: dict[str, Any] = {
            "outcome": outcome,
            "top": top,
            "threshold": threshold,
            "target": target,
            "level": level,
        }
        found = self.predictions(
            table, as_text=as_text, reasons=reasons, progress=progress, alert=alerts.append, **asked
        )
        _warn(*alerts)
        return handed_back(found.rows, source, table, output)

    def predictions(
        self,
        table: Table,
        *,
        as_text: bool = False,
        reasons: bool | None = None,
        outcome: object = None,
        top: int | None = None,
        threshold: float | None = None,
        target: str | None = None,
        level: float = COVERAGE,
        progress: Progress | None = None,
        alert: Callable[[str], None] | None = None,
    ) -> Predictions:
        """Predict a table of any length, and say how such a list did on the held-out rows.

        Parameters
        ----------
        table, alert
            As for ``predicted_rows``.
        as_text, reasons, outcome, top, threshold, target, level, progress
            As for ``predict``.

        Returns
        -------
        Predictions
            With the ``rows`` that ``predict`` returns, and the ``remarks`` that ``noron predict`` prints.

        Examples
        --------
        >>> model.predictions(model.read("students.csv"), top=10).remarks[0]
        "No outcome was named, so the rows are ranked by their chance of 'Yếu'. To choose another, give --outcome."
        """
        is_ranked = any(each is not None for each in (outcome, top, threshold, target))
        request = Request.of(self._subject(target), outcome, top, threshold) if is_ranked else None
        drift = Drift(self.description, self.checks, table.height)
        found = predict_table(
            self,
            self._subjects,
            table,
            request,
            drift,
            level=level,
            as_text=as_text,
            reasons=reasons,
            progress=progress,
        )
        if alert and (finding := drift.finding(self._top_importance)):
            alert(finding)
        return found

    def predicted_rows(
        self,
        table: Table,
        *,
        as_text: bool = False,
        reasons: bool = False,
        progress: Progress | None = None,
        alert: Callable[[str], None] | None = None,
    ) -> tables.Rows:
        """Predict a table that may be too long for memory.

        Parameters
        ----------
        table
            From ``read`` or ``open``.
        as_text, reasons, progress
            As for ``predict``.
        alert
            Is told what ``drift`` would find, which saves reading a long table twice.

        Returns
        -------
        Rows
            What ``predict`` returns, to be given to ``write_table`` while the table is open.

        Examples
        --------
        >>> with model.open("students.csv") as table:
        ...     notes = noron.write_table(model.predicted_rows(table), "predicted.csv")
        """
        return self.predictions(table, as_text=as_text, reasons=reasons, progress=progress, alert=alert).rows

    def drift(self, table: Table) -> Message | None:
        """Say how a table as a whole is unlike the training rows.

        Parameters
        ----------
        table
            From ``read`` or ``open``.

        Returns
        -------
        str or None
            None if it is like them.

        Examples
        --------
        >>> model.drift(model.read("students.csv")) is None
        True
        """
        drift = Drift(self.description, self.checks, table.height)
        for batch in table.batches():
            drift.add(inputs.read(self.description.inputs, batch))
        return drift.finding(self._top_importance)

    def _top_importance(self) -> dict[str, float]:
        """Return each column's importance to the target that needs it most."""
        frames = [self.importance(target=target.name) for target in self.description.targets]
        return dict.fromkeys(self.description.columns, 0.0) | dict(pl.concat(frames).sort("importance").iter_rows())

    def evaluate(self, source: Source, *, by: str | None = None, **options: Unpack[RecordOptions]) -> Evaluation:
        """Score the model on a table that has the answers. Rows that it knows from training never count.

        Parameters
        ----------
        source
            A file's path, a database URL, or a Polars or pandas frame.
        by
            Also score the rows with each value of this column, which the model need not use.
        options
            Those of ``read_table``; and ``related``, if the model was trained with related tables.

        Returns
        -------
        Evaluation
            Print it, or read its ``scores``.

        Examples
        --------
        >>> model.evaluate("students.csv").scores_of
        'training table'
        """
        evaluation = self.evaluation_of(self.read(source, answered=True, **options), by=by)
        _warn(evaluation.drift)
        return evaluation

    def evaluation_of(self, table: Table, *, by: str | None = None) -> Evaluation:
        """Return what ``evaluate`` does, without a warning.

        Parameters
        ----------
        table
            From ``read`` or ``open``.
        by
            As for ``evaluate``.

        Returns
        -------
        Evaluation

        Examples
        --------
        >>> model.evaluation_of(model.read("students.csv")).held_out
        True
        """
        return replace(evaluate(self.description, self.answer, table, by), drift=self.drift(table))

    def importance(self, *, target: str | None = None, progress: Progress | None = None) -> pl.DataFrame:
        """Measure how much the predictions depend on each column.

        Parameters
        ----------
        target
            The target to ask about, if the model has several.
        progress
            Is called with the share of the work done.

        Returns
        -------
        DataFrame
            Each ``column`` with its ``importance``, a share of 1, strongest first.

        Examples
        --------
        >>> model.importance()["column"][0]
        'Midterm mark'
        """
        subject = self._subject(target)
        if progress or subject not in self._importances:
            self._importances[subject] = effects.importance(subject, progress)
        return self._importances[subject].clone()

    def effect(self, column: str, *, target: str | None = None) -> pl.DataFrame:
        """Show how the prediction changes with one column.

        Parameters
        ----------
        column
            Its name.
        target
            The target to ask about, if the model has several.

        Returns
        -------
        DataFrame
            Each ``value``, its ``share`` of the training rows, and the mean prediction with it.

        Examples
        --------
        >>> model.effect("Absences").columns[:2]
        ['value', 'share']
        """
        return effects.effect(self._subject(target), column)

    def explain(
        self,
        rows: RowsOrDict,
        outcome: object = None,
        *,
        target: str | None = None,
        progress: Progress | None = None,
        **options: Unpack[RecordOptions],
    ) -> pl.DataFrame:
        """Split each row's prediction into a baseline and a contribution from each column.

        Parameters
        ----------
        rows
            A table, or a dict for one row.
        outcome
            The class whose probability is explained. By default, each row's likeliest.
        target
            The target to ask about, if the model has several.
        progress
            Is called with the share of the work done.
        options
            Those of ``read_table``; and ``related``, if the model was trained with related tables.

        Returns
        -------
        DataFrame
            Any ``outcome``, the ``baseline``, a column for each contribution, and their sum, the ``prediction``.

        Examples
        --------
        >>> model.explain(pl.read_csv("students.csv").head(2))["prediction"].len()
        2
        """
        table = self.read(as_source(rows), **options)
        table.warn_of_skips()
        _warn(self.drift(table))
        return self.contributions(table, outcome, target=target, progress=progress).frame()

    def contributions(
        self, rows: RowsOrDict, outcome: object = None, *, target: str | None = None, progress: Progress | None = None
    ) -> Contributions:
        """Return what ``explain`` finds, in a form that can also be put into words.

        Parameters
        ----------
        rows, outcome, target, progress
            As for ``explain``.

        Returns
        -------
        Contributions
            With ``frame()``, ``to_dicts()`` and each row's ``reasons(row)``.

        Examples
        --------
        >>> words = model.contributions(pl.read_csv("students.csv").head(2)).reasons(0)
        """
        return Contributions.of(self._subject(target), self.read(as_source(rows)), outcome, progress)

    def what_if(self, *, target: str | None = None) -> WhatIf:
        """Return a form for one made-up row.

        Parameters
        ----------
        target
            The target to ask about, if the model has several.

        Returns
        -------
        WhatIf
            With its ``fields()``, and for typed values a ``forecast`` and ``reasons``.

        Examples
        --------
        >>> chances = model.what_if().forecast({"Absences": "12"}).probabilities
        """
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
        """Rank the columns' values by how far they favour one outcome or another.

        Parameters
        ----------
        a, b
            Classes, or ranges of a quantity. One that is not named is the commonest other class, or the farthest range.
        given
            Values to hold fixed, by column.
        target
            The target to ask about, if the model has several.
        progress
            Is called with the share of the work done.

        Returns
        -------
        DataFrame
            Each ``column`` and ``value``, the outcome that it ``favors``, its ``score`` out of 100, and each
            outcome's probability and lift.

        Examples
        --------
        >>> model.favors(given={"Shift": "Tối"})["score"][0]
        100.0
        """
        return favors.favors(self._subject(target), a, b, given, progress)

    def conditions(self, *, target: str | None = None) -> dict[str, list[str]]:
        """List what may be ``given`` to ``favors``.

        Parameters
        ----------
        target
            The target to ask about, if the model has several.

        Returns
        -------
        dict
            Each column's values and ranges, as ``favors`` names them.

        Examples
        --------
        >>> "Tối" in model.conditions()["Shift"]
        True
        """
        return favors.conditions(self._subject(target))

    def outcomes(self, *, target: str | None = None) -> list[str]:
        """List what ``favors`` can compare.

        Parameters
        ----------
        target
            The target to ask about, if the model has several.

        Returns
        -------
        list of str
            The classes, in their order or else commonest first; or a quantity's ranges, highest first.

        Examples
        --------
        >>> sorted(model.outcomes()) == sorted(model.target().labels)
        True
        """
        return [outcome.label for outcome in outcomes.outcomes(self._subject(target))]

    def outcome_pair(self, a: object = None, b: object = None, *, target: str | None = None) -> tuple[str, str]:
        """Return the names of the two outcomes that ``favors(a, b)`` compares.

        Parameters
        ----------
        a, b, target
            As for ``favors``.

        Returns
        -------
        tuple of str

        Examples
        --------
        >>> model.outcome_pair() == tuple(model.outcomes()[:2])
        True
        """
        first, second = outcomes.outcome_pair(self._subject(target), a, b)
        return first.label, second.label

    def target(self, name: str | None = None) -> Target:
        """Return one of the columns that the model predicts.

        Parameters
        ----------
        name
            Needed only if it has several.

        Returns
        -------
        Target
            With its ``name``, its ``task`` and any ``labels``.

        Examples
        --------
        >>> model.target().task
        'classification'
        """
        return self._subject(name).target

    @cached_property
    def _subjects(self) -> list[Subject]:
        known = self.description
        shortcuts = {
            target: Shortcut(ensemble, pick(known.inputs, group.sees), pick(known.targets, group.answers), index)
            for group, ensemble in self.ensembles.items()
            if ensemble.networks[0].architecture.embeddings
            for index, target in enumerate(group.answers)
        }
        return [Subject(known, self.answer, index, shortcuts.get(index)) for index in range(len(known.targets))]

    @cached_property
    def _one_row(self) -> OneRow:
        return OneRow(self)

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
        """Write the model to one file, wholly or not at all.

        Parameters
        ----------
        path
            By custom it ends in ``.noron``.
        force
            Replace a file even if it is not a model.

        Examples
        --------
        >>> model.save("result.noron")
        """
        if not self.scores and not self.description.recipe.always_cross_validates:
            raise NoronError("models.unscored")
        check_output(path, force=force, replaceable=storage.is_replaceable)
        weights = {name: network.parameters() for name, network in self.named_networks.items()}
        storage.save(path, "table", self.description.to_share(), weights)
