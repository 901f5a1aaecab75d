"""Setting rows aside before the search, and scoring on them after it."""

import hashlib
from dataclasses import dataclass, replace

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Integers
from noron.errors import NoronError
from noron.messages import Message, counted
from noron.models import TableModel
from noron.models.columns.inputs import FEWEST_ROWS
from noron.models.columns.targets import Target
from noron.models.dataset import Dataset, TrainingSpec, read_dataset
from noron.models.records import Roles
from noron.models.texts import cross_fitted, with_texts
from noron.models.validation.cross_validation import fit_on_folds, narrowed
from noron.models.validation.folds import deal_folds, most_scored
from noron.models.validation.scoring import HeldOut, score_holdout, score_out_of_fold
from noron.models.validation.split import Split
from noron.options import Progress
from noron.tables import Table
from noron.tuning.trials import Hyperparameters, Problem, recipe_of

_FEWEST_ROWS = 3 * FEWEST_ROWS


@dataclass(frozen=True)
class SetAside:
    """The ``whole`` problem, the part of it that is ``searched``, and the ``unseen`` rows with their ``groups``.

    ``words`` say which rows those are, and ``digest`` differs if any value or choice that matters to a trial does.
    """

    whole: Problem
    searched: Problem
    unseen: Table
    groups: Integers
    target: Target
    words: Message
    digest: str

    @classmethod
    def of(cls, problem: Problem) -> "SetAside":
        """Set aside the latest rows, or else one fold, as training would deal it."""
        table, spec = problem.table, _spec(problem, {})
        data, (target,) = read_dataset(spec)[0], spec.targets
        if (rows := len(data.truth)) < _FEWEST_ROWS:
            raise NoronError("tuning.too-few-rows", rows=rows, target=target.name, least=_FEWEST_ROWS)
        copies, roles = data.groups, problem.roles
        split = narrowed(Split.of(table, spec.rows, roles, copies, problem.seed), data, roles, problem.seed, None)
        # Every trial is to be scored alike, so what may be a category is taken for who, and time is tried only here.
        roles = Roles(
            roles.who and replace(roles.who, is_input=False),
            roles.when and replace(roles.when, is_harder=bool(split.later)),
        )
        problem, groups = replace(problem, roles=roles), Split.of(table, spec.rows, roles, copies, problem.seed).groups
        if later := split.later:
            aside, words = later.rows, Message("split.search-later", column=later.column, start=later.start)
        else:
            folds = deal_folds(groups, data.truth, problem.seed, 1, most_scored([target]))[0]
            aside = np.isin(np.arange(rows), folds[0])
            words = Message("split.search-groups", who=roles.who.name) if roles.who else Message("split.search")
        unseen = aside & ~np.isin(copies, copies[~aside])  # A copy may be in another group or term.
        if not unseen.any():
            raise NoronError("tuning.only-copies")
        places = spec.rows.arg_true()
        searched = replace(
            problem,
            table=table.take(places.filter(~aside)),
            task=target.task,  # Fewer rows might show another.
        ).narrowed_to([source.name for source in spec.inputs])
        return cls(
            problem, searched, table.take(places.filter(unseen)), groups[unseen], target, words, _digest(problem, spec)
        )

    def dataset(self, settings: Hyperparameters) -> Dataset:
        """Return the searched rows, with every column described by those rows alone."""
        return self._prepared(settings)[1]

    def score(self, settings: Hyperparameters, progress: Progress) -> HeldOut:
        """Train on the searched rows, and score on the unseen ones."""
        spec, data = self._prepared(settings)
        every_row = pl.repeat(True, self.unseen.height, eager=True)
        unseen = replace(read_dataset(replace(spec, table=self.unseen, rows=every_row))[0], groups=self.groups)
        fit = fit_on_folds(recipe_of(settings), data, self.searched.seed, progress, None)
        return score_holdout(fit, score_out_of_fold(fit), unseen)[0]

    def model(self, settings: Hyperparameters, judged: HeldOut, progress: Progress) -> TableModel:
        """Train on all the rows. Its own folds helped to choose it, so its scores give way to the ``judged`` ones."""
        model = self.whole.train(settings, progress)
        honest = msgspec.structs.replace(
            model.description,
            scores=[judged.scores],
            aggregates=[judged.target.aggregate(judged.truth, judged.answers, judged.groups)],
            split=self.words,
        )
        return replace(model, description=honest)

    def refusal(self, cause: object) -> NoronError:
        rest = counted(self.searched.table.height, "row")
        return NoronError("tuning.cannot-search", rest=rest, cause=cause)

    def _prepared(self, settings: Hyperparameters) -> tuple[TrainingSpec, Dataset]:
        try:
            # The classes are passed for their names alone, so that the scores list the model's own.
            spec = _spec(self.searched, settings, [self.target] if self.target.labels else None)
            data = read_dataset(spec)[0]
            groups = Split.of(spec.table, spec.rows, spec.roles, data.groups, 0).groups
            return spec, cross_fitted(replace(data, groups=groups), spec, None)
        except NoronError as error:
            raise self.refusal(error) from error


def _spec(problem: Problem, settings: Hyperparameters, targets: list[Target] | None = None) -> TrainingSpec:
    spec = problem.spec(recipe := recipe_of(settings))
    return recipe.prepare(with_texts(replace(spec, targets=targets or spec.targets), None))


def _digest(problem: Problem, spec: TrainingSpec) -> str:
    roles = [problem.target, *(role.name if role else None for role in (problem.roles.who, problem.roles.when))]
    digest = hashlib.sha256(msgspec.json.encode([roles, str(problem.seed), spec.targets, spec.inputs]))
    for name in [*filter(None, roles), *(source.name for source in spec.inputs)]:
        digest.update(problem.table.column(name).values.hash().to_numpy().tobytes())
    return digest.hexdigest()
