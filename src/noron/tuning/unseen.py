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
from noron.models.recipes.base import Recipe
from noron.models.recipes.ensemble import EmbeddingEnsemble
from noron.models.records.planning import Records
from noron.models.texts import cross_fitted
from noron.models.train import train_and_validate, with_records
from noron.models.validation.cross_validation import fit_on_folds, narrowed
from noron.models.validation.folds import deal_folds, most_scored
from noron.models.validation.scoring import HeldOut, score_holdout, score_out_of_fold
from noron.models.validation.split import Split
from noron.models.validation.weighted import normalised
from noron.options import Progress
from noron.tables import Table
from noron.tuning.trials import Problem, grouped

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
        table, spec = problem.table, problem.prepared(EmbeddingEnsemble())
        data, (target,) = read_dataset(spec)[0], spec.targets
        if (rows := len(data.truth)) < _FEWEST_ROWS:
            raise NoronError("tuning.too-few-rows", rows=rows, target=target.name, least=_FEWEST_ROWS)
        copies, roles = data.groups, problem.roles
        split = narrowed(Split.of(table, spec.rows, roles, copies, problem.seed), data, roles, problem.seed, None)
        # Every trial is to be scored alike, so what may be a category is taken for who, and time is tried only here.
        roles = replace(
            roles,
            who=roles.who and replace(roles.who, is_input=False),
            when=roles.when and replace(roles.when, is_harder=bool(split.later)),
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

    def dataset(self, recipe: Recipe) -> Dataset:
        """Return the searched rows, with every column described by those rows alone."""
        return self._prepared(recipe)[1]

    def score(self, recipe: Recipe, progress: Progress) -> HeldOut:
        """Train on the searched rows, and score on the unseen ones."""
        spec, data = self._prepared(recipe)
        every_row = pl.repeat(True, self.unseen.height, eager=True)
        weights = normalised(spec.weighting.read(self.unseen, spec.targets)) if spec.weighting else None
        unseen = read_dataset(replace(spec, table=self.unseen, rows=every_row, weights=weights))[0]
        fit = fit_on_folds(recipe, data, self.searched.seed, progress, None)
        return score_holdout(fit, score_out_of_fold(fit), replace(unseen, groups=self.groups))[0]

    def model(self, recipe: Recipe, judged: HeldOut, records: Records, progress: Progress) -> TableModel:
        """Train on all the rows. Its own folds helped to choose it, so its scores give way to the ``judged`` ones."""
        model, result = train_and_validate(self.whole.spec(recipe), recipe, progress=progress)
        honest = msgspec.structs.replace(
            with_records(model.description, records, result),
            scores=[judged.scores],
            aggregates=[judged.target.aggregate(judged.truth, judged.answers, judged.groups)],
            split=self.words,
        )
        return replace(model, description=honest)

    def refusal(self, cause: object) -> NoronError:
        rest = counted(self.searched.table.height, "row")
        return NoronError("tuning.cannot-search", rest=rest, cause=cause)

    def _prepared(self, recipe: Recipe) -> tuple[TrainingSpec, Dataset]:
        try:
            # The classes are passed for their names alone, so that the scores list the model's own.
            spec = self.searched.prepared(recipe, [self.target] if self.target.labels else None)
            return spec, cross_fitted(grouped(spec)[0], spec, None)
        except NoronError as error:
            raise self.refusal(error) from error


def _digest(problem: Problem, spec: TrainingSpec) -> str:
    roles = [
        problem.target,
        problem.weights,
        *(role.name if role else None for role in (problem.roles.who, problem.roles.when)),
    ]
    digest = hashlib.sha256(msgspec.json.encode([roles, str(problem.seed), spec.targets, spec.inputs]))
    for name in [*filter(None, roles), *(source.name for source in spec.inputs)]:
        digest.update(problem.table.column(name).values.hash().to_numpy().tobytes())
    return digest.hexdigest()
