"""Trying the networks on the latest periods, which decide their weight, the score and the width of the bands."""

import math
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from noron.arrays import Flags, Floats, Integers
from noron.messages import Message
from noron.models.columns.anchored import Anchored
from noron.models.columns.inputs import Input, places_by_column, spelled_out
from noron.models.dataset import Dataset, TargetGroup
from noron.models.recipes.base import Ensemble, Fit, OutputMap
from noron.models.recipes.mlp import MLP
from noron.models.series.correction import FARTHEST, MEMBERS, fit_correction
from noron.models.validation.calibration import COVERAGE, fit_margins
from noron.models.validation.metrics import score_target
from noron.models.validation.noise import NoiseFactor
from noron.models.validation.scoring import HeldOut
from noron.options import Progress, stage

_LATEST_SHARE, _FEWEST_ORIGINS = 0.25, 4
_FEWEST_TO_LEARN = 30  # Different periods' values.
_WEIGHTS = np.linspace(0, 1, 11)
_FOR_HALF_WEIGHT, _FOR_HALF_SLOPE, _ENOUGH_FOR_BANDS = 20, 30, 100  # Independent forecasts.
_ALLOWANCE = 2.0  # With n independent forecasts to go by, a band is wider by this over n.


@dataclass(frozen=True)
class Timeline:
    """For each row of the finished table: its ``series``, the period that it is forecast from, and its step."""

    series: Integers
    origins: Integers
    steps: Integers

    def cut(self) -> int:
        """Return the period from which forecasts are held out: the latest, with several that reach the last step."""
        longest = np.unique(self.origins[self.steps == self.steps.max()])
        return int(min(np.quantile(self.origins, 1 - _LATEST_SHARE), longest[-min(_FEWEST_ORIGINS, len(longest))]))

    def evidence(self, rows: Flags) -> float:
        """Count the independent forecasts among some rows. Those from nearby origins share most of their luck."""
        periods = np.unique(np.stack([self.series, self.origins + self.steps])[:, rows], axis=1).shape[1]
        return periods / math.sqrt(self.steps.max())


def backtest(
    data: Dataset, timeline: Timeline, step: str, seed: int, progress: Progress | None
) -> tuple[TargetGroup, Fit, HeldOut, Flags]:
    """Return the fit to all the rows, and the answers for the marked latest ones from networks of the earlier.

    ``step`` names the input that counts the periods ahead.
    """
    (target,), truth, cells, places = data.targets, data.truth[:, 0], data.cells, places_by_column(data.inputs)
    assert isinstance(target, Anchored)
    group = TargetGroup(tuple(at for at, each in enumerate(data.inputs) if each.name not in target.leans_on), (0,))
    own, (anchors, scales) = data.of(group), target.anchor_and_scale(data.inputs, cells)
    features = spelled_out(own.inputs, [cells[at] for at in group.sees]).astype(np.float32)
    wanted, cut = (truth - anchors) / scales, timeline.cut()
    earlier, later = timeline.origins + timeline.steps <= cut, timeline.origins >= cut
    reports = [stage(progress, turn, 2) or (lambda share: None) for turn in range(2)]

    corrections, weight, curves = np.zeros(len(truth)), 0.0, []
    if timeline.evidence(earlier) * math.sqrt(timeline.steps.max()) >= _FEWEST_TO_LEARN:
        tried = fit_correction(features[earlier], wanted[earlier], (features[later], wanted[later]), seed, reports[0])
        outputs, curves = tried.ensemble.predict(features[later])[:, 0], [tried.curve]
        trust = 1 / (1 + _FOR_HALF_WEIGHT / timeline.evidence(later))
        weight = trust * _best_weight(outputs, wanted[later])
        # Each half of the held-out forecasts is scored with the weight that the other half would choose.
        half = _halves(timeline, later)
        fair = [_best_weight(outputs[rows], wanted[later][rows]) for rows in (half, ~half)]
        corrections[later] = outputs * trust * np.where(half, fair[1], fair[0])
    ensemble = fit_correction(features, wanted, None, seed, reports[1]).ensemble if weight else Ensemble([], [])
    reports[1](1.0)

    answers = target.floored(anchors + scales * corrections)
    # The classical forecast never saw what followed it, so where the latest rows are few, all rows can set the bands.
    rows = later if timeline.evidence(later) >= _ENOUGH_FOR_BANDS else np.ones_like(later)
    misses = ((truth - answers) / scales)[rows]
    target = _with_bands(target, misses, timeline.steps[rows], timeline.evidence(rows), data.inputs[places[step][0]])
    # One series' forecasts go wrong together, and so do all those for one period.
    is_few = len(np.unique(timeline.series)) < _FEWEST_TO_LEARN
    groups = ((timeline.origins + timeline.steps - cut) // math.isqrt(timeline.steps.max()) if is_few else timeline.series)[later]
    scores = score_target(target, truth[later], answers[later], guess=target.guess(truth[~later]) if (~later).any() else None, groups=groups)
    method = Message("series.method.corrected", count=MEMBERS, weight=weight) if weight else Message("series.method.classical")
    fit = Fit(MLP(output_map=OutputMap([weight], [0.0])), own, [], ensemble, np.empty((0, 1)), method, curves)
    return group, fit, HeldOut(target, truth[later], answers[later], scores, groups), later


def _halves(timeline: Timeline, rows: Flags) -> Flags:
    periods = (timeline.origins + timeline.steps)[rows]
    return np.asarray((periods > np.median(periods)) ^ (timeline.series[rows] % 2 == 1))


def _best_weight(outputs: Floats, wanted: Floats) -> float:
    """Absolute and squared misses both count. The first alone would forecast no sales of what seldom sells."""
    if not len(wanted):
        return 0.0
    misses = np.abs(wanted.clip(-FARTHEST, FARTHEST) - _WEIGHTS[:, None] * outputs)
    return float(_WEIGHTS[(misses.mean(axis=1) ** 2 * np.sqrt((misses**2).mean(axis=1))).argmin()])


def _with_bands(target: Anchored, misses: Floats, steps: Integers, evidence: float, step: Input) -> Anchored:
    """Let the margins follow a smooth curve through each step's own, as far as there is ``evidence`` for one."""
    counts = np.bincount(steps)
    tried = np.flatnonzero(counts)
    reaches = np.log([np.quantile(np.abs(misses[steps == each]), COVERAGE) + 1e-3 for each in tried])
    curve = np.polynomial.Polynomial.fit(np.log(tried), reaches, min(2, len(tried) - 1), [0, 1], w=counts[tried] ** 0.5)
    curve = (curve - curve(np.log(tried)).mean()) * (evidence / (evidence + _FOR_HALF_SLOPE))
    logs = curve(np.log(np.clip([*step.table_knots, step.typical_cell], 1, tried[-1])))
    evened = np.random.default_rng(0).permutation(misses / np.exp(curve(np.log(steps))))
    margins = fit_margins(evened, np.zeros(len(misses)), 1.0, 1 + _ALLOWANCE / evidence)
    return msgspec.structs.replace(target, noise=(NoiseFactor(step.name, None, logs.round(3).tolist()),), **margins)
