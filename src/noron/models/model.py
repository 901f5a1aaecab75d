"""A trained table model: predicting, scoring, saving and loading."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import msgspec
import numpy as np
import polars as pl

from noron import storage, tables
from noron.errors import ColumnError, NoronError, counted, listed, suggest
from noron.files import PathLike, check_output
from noron.kernels.layout import Floats
from noron.models import inputs
from noron.models.committee import Committee
from noron.models.description import Description, Seat
from noron.models.explaining import effects, favors, outcomes
from noron.models.explaining.contributions import Contributions, reason_columns
from noron.models.explaining.shortcut import Shortcut
from noron.models.explaining.subject import Progress, Subject, target_place
from noron.models.explaining.values import Rows, as_source
from noron.models.explaining.what_if import WhatIf
from noron.models.groupings import Existence
from noron.models.microsoft import heads_of
from noron.models.neurons import neurons_of
from noron.models.predicting import with_predictions
from noron.models.scores import Scores, score_target
from noron.models.summary import bullets, describe_model, score_lines
from noron.models.targets import Classes, Target, by_target, read_all
from noron.models.teams import Team, consult, overall, pick
from noron.networks.network import Network
from noron.tables import ReadOptions, Source, Table, open_table, read_table

NOTES_COLUMN = "noron_notes"
_WIDE = 48  # Inputs, beyond which the first layer is most of a network's work.
_FEWEST_FRESH = 0.05  # A smaller share of unmarked rows may be only training rows that were rounded or corrected.


@dataclass(frozen=True)
class Evaluation:
    """Scores for each target. If they are those from training, ``split`` says how it held rows out."""

    targets: list[Target]
    scores: list[Scores]
    split: str
    notes: list[str]

    @property
    def held_out(self) -> bool:
        return bool(self.split)

    def to_dict(self) -> dict[str, Any]:
        return {"scores": msgspec.to_builtins(self.scores), "held_out": self.held_out, "notes": self.notes}

    def __repr__(self) -> str:
        pairs = zip(self.targets, self.scores, strict=True)
        blocks = [
            *(score_lines(target, scores, self.split) for target, scores in pairs),
            bullets(self.notes),
        ]
        return "\n\n".join("\n".join(lines) for lines in blocks if lines)


@dataclass(frozen=True, eq=False)
class TableModel:
    """Made by ``noron.train`` or ``noron.load``. Print it for its scores and the columns it uses."""

    description: Description
    committee: Committee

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
        with open_table(source, expected=names, batched=batched, progress=progress, **options) as table:
            if missing := [name for name in needed if name not in table]:
                spoken_for = {table.find(name) for name in [*names, *self.description.left_out] if name in table}
                spare = [name for name in table.names if name not in spoken_for]
                advice = f"{suggest(missing[0], spare)} Add or rename what is missing; its cells may be blank.".strip()
                raise ColumnError(f"{table.title} has no column {listed(missing)}, which the model needs. {advice}")
            yield table

    def answer(self, cells: inputs.Cells) -> list[Floats]:
        """Return each target's probabilities or values for cells that have already been read."""
        return [answers for answers, _ in self._consult(cells)]

    def raw_outputs(self, source: Source) -> list[Floats]:
        """Return for each target a column for each state, or one for the value; and last the chance of Missing.

        Any input may be absent from the table, and then counts as blank.
        """
        known, outputs = self.description, []
        found = self._consult(inputs.read(known.inputs, read_table(source)))
        for target, (answers, missing) in zip(known.targets, found, strict=True):
            if not isinstance(target, Classes):
                outputs.append(np.column_stack([answers, missing]))
            elif isinstance(target.grouping, Existence):  # Missing is already the last of its classes.
                outputs.append(answers)
            else:
                outputs.append(np.column_stack([answers * (1 - missing[:, None]), missing]))
        return outputs

    def _consult(self, cells: inputs.Cells) -> list[tuple[Floats, Floats]]:
        """Return each target's answers, and the chance that it is Missing."""
        known, rows = self.description, len(cells[0])
        found: dict[int, tuple[Floats, Floats]] = {}
        for team, committee in self._teams.items():
            sources, targets = pick(known.inputs, team.sees), pick(known.targets, team.answers)
            coding = known.microsoft or known.output_map
            outputs, missing = consult(sources, targets, committee, coding, pick(cells, team.sees))
            found |= dict(zip(team.answers, zip(by_target(targets, outputs), missing.T, strict=True), strict=True))
        answers = []
        for place, (target, support) in enumerate(zip(known.targets, known.supports, strict=True)):
            outputs, missing = found.get(place) or (overall(target, rows), np.full(rows, support.missing_share))
            answers.append((target.decode(outputs), missing))
        return answers

    @cached_property
    def _teams(self) -> dict[Team, Committee]:
        teams: dict[Team, Committee] = {}
        for seat, network in zip(self.description.seats, self.committee.networks, strict=True):
            committee = teams.setdefault(Team(seat.sees, seat.answers), Committee([], []))
            committee.networks.append(network)
            committee.says.append(seat.say)
        return teams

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
        return self.predicted_rows(table, as_text=as_text, reasons=reasons, progress=progress).cells()

    def predicted_rows(
        self, table: Table, *, as_text: bool = False, reasons: bool = False, progress: Progress | None = None
    ) -> tables.Rows:
        """Return what ``predict`` does, to be given to ``write_table`` while the table is open."""
        known = self.description

        def predict(batch: Table, progress: Progress | None) -> dict[str, pl.Series]:
            added = {
                f"{target.name}_{ending}": values
                for target, answers in zip(known.targets, self.answer(inputs.read(known.inputs, batch)), strict=True)
                for ending, values in target.columns(answers, as_text=as_text).items()
            }
            if reasons:
                added |= reason_columns(self._subjects, batch, progress)
            return added | {NOTES_COLUMN: inputs.notes(known.inputs, batch)}

        return with_predictions(table, known.inputs, predict, as_text=as_text, progress=progress)

    def evaluate(self, source: Source, **options: Unpack[ReadOptions]) -> Evaluation:
        """Score the model on a table that has the answers. Rows that it knows from training never count."""
        table, known = self.read(source, **options), self.description
        truth = read_all(known.targets, table)
        for target, column in zip(known.targets, truth.T, strict=True):
            if np.isnan(column).all():
                raise ColumnError(f"Column {target.name!r} has no values to score against. To fill it in, use predict.")
        answered = ~np.isnan(truth).all(axis=1)
        cells, truth = [vector[answered] for vector in inputs.read(known.inputs, table)], truth[answered]
        hashes = known.fingerprint.hashes(inputs.positions(known.inputs, cells))
        if known.fingerprint.is_of(hashes, truth):
            return self._held_out("This is the table that the model was trained on.")
        marked = known.fingerprint.marked(hashes)
        fresh = ~marked if known.fingerprint.overlaps(hashes) else np.ones_like(marked)
        if fresh.mean() < _FEWEST_FRESH or np.isnan(truth[fresh]).all(axis=0).any():
            extent = "Nearly all of these" if fresh.any() else "These"
            return self._held_out(f"{extent} rows have the same inputs as rows that the model was trained on.")

        notes = table.notes
        if skipped := int((~answered).sum()):
            notes.append(f"Skipped {counted(skipped, 'row')} with no answer.")
        if not fresh.all():
            notes.append(
                f"Part of this table was used in training, so the {counted(int(marked.sum()), 'row')} "
                "that may belong to that part do not count."
            )
        elif marked.all():
            notes.append(
                "These rows are too few or too much alike to tell whether they were used in training. "
                "If they were, go by the scores that training printed."
            )
        answers = self.answer([vector[fresh] for vector in cells])
        scores = [score_target(*each) for each in zip(known.targets, truth[fresh].T, answers, strict=True)]
        for target, column in zip(known.targets, truth[fresh].T, strict=True):
            if isinstance(target, Classes) and (strange := int((column < 0).sum())):
                notes.append(
                    f"{target.name} has a class never seen in training in {counted(strange, 'row')}, scored as wrong."
                )
        if flagged := inputs.notes(known.inputs, table).count():
            notes.append(f"Unreadable or unfamiliar cells are in {counted(flagged, 'row')}; predict names them.")
        return Evaluation(known.targets, scores, split="", notes=notes)

    def _held_out(self, finding: str) -> Evaluation:
        why = "Scoring it on rows that it has learned would flatter it, so these are the held-out scores from training."
        return Evaluation(
            self.description.targets, self.scores, split=self.description.split, notes=[f"{finding} {why}"]
        )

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
        rows: Rows,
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
        return self.contributions(table, outcome, target=target, progress=progress).frame()

    def contributions(
        self, rows: Rows, outcome: object = None, *, target: str | None = None, progress: Progress | None = None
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
            target: Shortcut(committee, pick(known.inputs, team.sees), pick(known.targets, team.answers), index)
            for team, committee in self._teams.items()
            if len(committee.networks[0].architecture.lookups) > _WIDE
            for index, target in enumerate(team.answers)
        }
        return [Subject(known, self.answer, index, shortcuts.get(index)) for index in range(len(known.targets))]

    @cached_property
    def _importances(self) -> dict[Subject, pl.DataFrame]:
        """Charts and forms all ask for them, to put their columns in order."""
        return {}

    @cached_property
    def _forms(self) -> list[WhatIf]:
        return list(map(WhatIf, self._subjects))

    def _place(self, target: str | None) -> int:
        return target_place(self.description.targets, target)

    def _subject(self, target: str | None) -> Subject:
        return self._subjects[self._place(target)]

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model to one file, wholly or not at all. It takes ``force`` to replace anything but a model."""
        if not self.scores:
            raise NoronError("This model was trained without scores, so it cannot be saved.")
        check_output(path, force=force, replaceable=storage.is_replaceable)
        weights = {f"network_{index}": network.parameters() for index, network in enumerate(self.committee.networks)}
        storage.save(path, "table", self.description, weights)


def load(path: PathLike) -> TableModel:
    """Open a model that ``TableModel.save`` or ``noron train`` wrote."""
    return storage.load(path, "table", Description, _assemble)


def _assemble(description: Description, arrays: storage.Arrays) -> TableModel:
    networks, plain = [], description.output_map
    if plain and not len(plain.factors) == len(plain.offsets) == sum(each.head.units for each in description.targets):
        raise NoronError("The outputs do not fit the targets.")
    for index, seat in enumerate(description.seats):
        architecture, parameters = seat.architecture, arrays[f"network_{index}"]
        if not _fits(seat, description):
            raise NoronError("A network does not fit the columns.")
        if parameters.shape != (architecture.weight_count,) or not np.isfinite(parameters).all():
            raise NoronError("The weights do not fit their network.")
        networks.append(Network(architecture, np.float32 if architecture.lookups else np.float64))
        networks[-1].set_parameters(parameters)
    if len(networks) != len(arrays) or len(description.supports) != len(description.targets):
        raise NoronError("A part is missing.")
    return TableModel(description, Committee(networks, [seat.say for seat in description.seats]))


def _fits(seat: Seat, known: Description) -> bool:
    if not ({*seat.sees} <= {*range(len(known.inputs))} and {*seat.answers} <= {*range(len(known.targets))}):
        return False
    sources, targets, architecture = pick(known.inputs, seat.sees), pick(known.targets, seat.answers), seat.architecture
    if known.microsoft:
        heads = tuple(head for target in targets for head in heads_of(target))
        return (architecture.inputs, architecture.heads) == (len(neurons_of(sources)), heads)
    knots = [] if known.output_map else [source.rows for source in sources]
    has_units = [head.units for head in architecture.heads] == [target.head.units for target in targets]
    return has_units and [lookup.knots for lookup in architecture.lookups] == knots
