"""The one driver of every recipe: deal the folds, fit, score in each way that the split calls for, and choose one."""

import math
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from noron.errors import ColumnError
from noron.messages import Message, figure
from noron.models.columns.quantity import Quantity, amount
from noron.models.dataset import Dataset, TargetGroup, TrainingSpec
from noron.models.recipes.base import Ensemble, Fit, Recipe, Watch
from noron.models.recipes.ensemble import fit_baseline
from noron.models.records import Roles
from noron.models.texts import cross_fitted
from noron.models.trend import INTERVAL_REACH
from noron.models.validation.backtest import are_later_harder, with_range_for_time
from noron.models.validation.folds import Folds, deal_folds, most_scored
from noron.models.validation.metrics import ClassScore, Scores
from noron.models.validation.scoring import HeldOut, fit_trends, score_holdout, score_out_of_fold
from noron.models.validation.split import Holdout, Split
from noron.options import Progress, stage

_AHEAD = 0.25  # A range is to hold for this share of the time that training spans.
_TO_95 = 1.96 / INTERVAL_REACH


@dataclass(frozen=True)
class CrossValidation:
    """Each target group's fit to all the rows, each target's score by name, and what to say of how it was found."""

    fits: dict[TargetGroup, Fit]
    held_out: dict[str, HeldOut]
    words: Message
    notes: list[Message]
    cautions: list[Message]


@dataclass(frozen=True)
class _Scoring:
    """Every target, scored on the rows of a ``holdout``, or with none, on the folds."""

    holdout: Holdout | None
    held_out: list[HeldOut]

    @property
    def first(self) -> Scores:
        return self.held_out[0].scores

    @property
    def loss(self) -> float:
        score = self.first.network
        return 1 - score.accuracy if isinstance(score, ClassScore) else score.rmse

    def allowing_for(self, other: "_Scoring") -> "_Scoring":
        """Take each range's worse end from the other scoring if that is worse, since it may have trailed by luck."""
        return replace(self, held_out=[*map(_with_worse_end, self.held_out, other.held_out)])


def cross_validate(
    recipe: Recipe, spec: TrainingSpec, data: Dataset, progress: Progress | None, watch: Watch | None, *, scored: bool
) -> CrossValidation:
    """Score on each holdout, and on the folds if they could be the harder test. The worst score leads."""
    roles, seed, groups = spec.roles, spec.seed, recipe.target_groups(spec)
    split = Split.of(spec.table, spec.rows, roles, data.groups, seed)
    data = cross_fitted(replace(data, groups=split.groups), spec, progress)
    holdouts = narrowed(split, data, roles, seed, progress).holdouts if scored else []
    counts_folds = not holdouts or (roles.who is not None and not (roles.when and roles.when.is_told))
    steps = len(groups) * (1 + len(holdouts))
    reports = (stage(progress, step, steps) for step in range(steps))
    scorings = []
    for holdout in holdouts:
        held_out = []
        for own in map(cross_fitted(data, spec, progress, unseen=holdout.rows).of, groups):
            fit = fit_on_folds(recipe, own.only(~holdout.rows), seed, next(reports), watch)
            on_folds = score_out_of_fold(fit)
            judged = score_holdout(fit, on_folds, replace(own, groups=holdout.groups).only(holdout.rows))
            if holdout.kind == "later":
                pairs = zip(judged, on_folds, strict=True)
                judged = [replace(each, scores=with_range_for_time(each.scores, fold.scores)) for each, fold in pairs]
            held_out += [replace(each, rows=np.flatnonzero(holdout.rows)[each.rows]) for each in judged]
        scorings.append(_Scoring(holdout, held_out))
    with_folds = scored and counts_folds
    fits = {each: fit_on_folds(recipe, data.of(each), seed, next(reports), watch, scored=with_folds) for each in groups}
    if counts_folds:
        scorings.append(_Scoring(None, [each for fit in fits.values() for each in score_out_of_fold(fit)]))
    lead = max(scorings, key=lambda scoring: scoring.loss) if scorings[1:] else scorings[0]
    for scoring in scorings:
        if scoring.holdout and scoring.holdout.kind == "new" and scoring is not lead:
            lead = lead.allowing_for(scoring)
    words = lead.holdout.words if lead.holdout else split.words
    by_name = {each.target.name: each for each in _in_table(lead.held_out, spec)}
    for fit in fits.values() if by_name else []:
        own_scores = [by_name[target.name] for target in fit.data.targets]
        has_margins = any(target.is_continuous for target in fit.data.targets)
        if roles.past and lead.holdout and lead.holdout.kind == "later" and fit.folds and has_margins:
            own_scores = [*map(_for_any_history, own_scores, _in_table(score_out_of_fold(fit), spec))]
        by_name |= {each.target.name: each for each in _with_trends(fit, own_scores, lead.holdout)}
    return CrossValidation(fits, by_name, words, _notes(lead, roles), _cautions(scorings, lead, roles))


def fit_on_folds(
    recipe: Recipe, data: Dataset, seed: int, progress: Progress | None, watch: Watch | None, *, scored: bool = True
) -> Fit:
    """Deal the rows into folds, and fit the recipe and the linear baseline on them."""
    report = progress or (lambda share: None)
    repeats: list[Folds] = [[]]
    if scored or recipe.always_cross_validates:
        repeats = deal_folds(data.groups, data.truth, seed, recipe.n_repeats, most_scored(data.targets))
    if not data.inputs:
        outputs = np.hstack([target.prior_outputs(sum(map(len, repeats[0]))) for target in data.targets])
        method = Message("method.no-network")
        return Fit(recipe, data, repeats[0], Ensemble([], []), outputs, method, uncalibrated=data.targets)
    fit = recipe.fit(data, repeats, seed=seed, progress=report, watch=watch)
    if fit.baseline or not fit.folds:
        return fit
    return replace(fit, baseline=fit_baseline(data, fit.folds, lambda share: report(1.0)))


def narrowed(split: Split, data: Dataset, roles: Roles, seed: int, progress: Progress | None) -> Split:
    """Keep only the holdouts that can be scored, and the latest rows only if they are harder to predict."""

    def is_needed(holdout: Holdout) -> bool:
        is_told = holdout.kind == "later" and roles.when is not None and roles.when.is_told
        for rows, when in (~holdout.rows, "earlier"), (holdout.rows, "latest"):
            for target, values in zip(data.targets, data.truth[rows].T, strict=True):
                if np.isnan(values).all() and is_told:
                    raise ColumnError(f"split.unanswered.{when}", column=holdout.column, target=target.name)
                if np.isnan(values).all():
                    return False
        if holdout.kind == "later" and roles.when and roles.when.is_harder is None:
            return are_later_harder(data, holdout, seed, progress or (lambda share: None))
        return True

    return replace(split, holdouts=[*filter(is_needed, split.holdouts)])


def _in_table(held_out: list[HeldOut], spec: TrainingSpec) -> list[HeldOut]:
    places = np.flatnonzero(spec.rows.to_numpy())
    return [replace(each, rows=places[each.rows]) for each in held_out]


def _for_any_history(later: HeldOut, anytime: HeldOut) -> HeldOut:
    """Take a quantity's margins from the folds, widened by what the same rows lost by being predicted from before.

    The latest rows have the longest histories, so their own margins would be too narrow for a newcomer.
    """
    _, ours, theirs = np.intersect1d(later.rows, anytime.rows, return_indices=True)
    if not (isinstance(target := anytime.target, Quantity) and len(ours)):
        return later
    ahead, within = (
        np.nansum(np.abs(each.truth - each.answers)[at]) for each, at in ((later, ours), (anytime, theirs))
    )
    return replace(later, target=target.widened(max(1.0, ahead / within) if within else 1.0))


def _with_trends(whole: Fit, judged: list[HeldOut], holdout: Holdout | None) -> list[HeldOut]:
    """Give each quantity the trend of all the rows. What time adds to its misses goes into that, not its margins."""
    if not any(trends := fit_trends(whole)):
        return judged
    is_later = holdout is not None and holdout.kind == "later"
    carried = []
    for each, anytime, trend in zip(judged, score_out_of_fold(whole) if is_later else judged, trends, strict=True):
        if trend and isinstance(anytime.target, Quantity):
            trend = msgspec.structs.replace(trend, wander=max(trend.wander, each.wander))
            each = replace(each, target=msgspec.structs.replace(anytime.target, trend=trend))
            if (place := whole.data.time_place) is not None and (is_later or trend.wander):
                ahead = _AHEAD * (trend.end - np.nanmin(whole.data.read(place)))
                margins = trend.margin(trend.end + ahead * np.linspace(0, 1, 9)) * _TO_95
                worst = math.sqrt(anytime.residual**2 + (margins**2).mean())
                each = replace(each, scores=each.scores.widened(high=worst))
        carried.append(each)
    return carried


def _with_worse_end(own: HeldOut, other: HeldOut) -> HeldOut:
    if isinstance(score := other.scores.network, ClassScore):
        return replace(own, scores=own.scores.widened(low=score.accuracy_interval[0]))
    return replace(own, scores=own.scores.widened(high=score.rmse_interval[1]))


def _notes(lead: _Scoring, roles: Roles) -> list[Message]:
    if not (lead.holdout and lead.holdout.kind == "later") or (roles.when and roles.when.is_told):
        return []
    return [Message("records.runs-in-time", column=lead.holdout.column)]


def _cautions(scorings: list[_Scoring], lead: _Scoring, roles: Roles) -> list[Message]:
    """Give the scores that do not lead."""
    if len(scorings) == 1:
        return []
    figures = {scoring.holdout and scoring.holdout.kind: _figure(scoring.first) for scoring in scorings}
    cautions = []
    if roles.who and "new" in figures and None in figures:
        cautions.append(Message("caution.perhaps-who", who=roles.who.name, new=figures["new"], known=figures[None]))
    if roles.when and "later" in figures and not (lead.holdout and lead.holdout.kind == "later"):
        cautions.append(Message("caution.latest", column=roles.when.name, score=figures["later"]))
    return cautions


def _figure(scores: Scores) -> str:
    score = scores.network
    return (
        figure(score.accuracy, ".1%")
        if isinstance(score, ClassScore)
        else figure(f"RMSE {amount(score.rmse, score.rmse)}")
    )
