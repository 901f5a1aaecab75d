"""Trying the networks on the latest periods, which decide their weight, the score and the width of the bands."""

import math
from dataclasses import dataclass

import numpy as np

from noron.arrays import Flags, Floats, Integers
from noron.messages import Message
from noron.models.columns.anchored import Anchored
from noron.models.columns.inputs import spelled_out
from noron.models.dataset import Dataset, TargetGroup
from noron.models.recipes.base import Ensemble, Fit, OutputMap
from noron.models.recipes.mlp import MLP
from noron.models.series.bands import with_bands
from noron.models.series.correction import FARTHEST, MEMBERS, fit_correction, try_correction
from noron.models.validation.metrics import score_target
from noron.models.validation.scoring import HeldOut
from noron.options import Progress, stage

_LATEST_SHARE, _FEWEST_ORIGINS = 0.25, 4
_FEWEST_TO_LEARN = 30  # Periods.
_MANY_SERIES = 30
_WEIGHTS, _USUAL_WEIGHT = np.linspace(0, 1, 11), 0.8
_FOR_HALF_WEIGHT, _ENOUGH_FOR_BANDS = 20, 200  # Independent forecasts.


@dataclass(frozen=True)
class Timeline:
    """For each row of the finished table: its ``series``, the period that it is forecast from, and its step."""

    series: Integers
    origins: Integers
    steps: Integers

    @property
    def periods(self) -> Integers:
        """Those that are forecast."""
        return self.origins + self.steps

    def cut(self) -> int:
        """Return the period from which forecasts are held out: the latest, with several that reach the last step."""
        longest = np.unique(self.origins[self.steps == self.steps.max()])
        return int(min(np.quantile(self.origins, 1 - _LATEST_SHARE), longest[-min(_FEWEST_ORIGINS, len(longest))]))

    def values_among(self, rows: Flags) -> int:
        """Count the different values that some rows forecast."""
        return len(np.unique((self.periods * (self.series.max() + 1) + self.series)[rows]))

    def evidence(self, rows: Flags) -> float:
        """Count the independent forecasts among some rows. Those from nearby origins share most of their luck."""
        return self.values_among(rows) / math.sqrt(self.steps.max())


def backtest(
    data: Dataset, timeline: Timeline, step: str, seed: int, progress: Progress | None
) -> tuple[TargetGroup, Fit, HeldOut]:
    """Return the fit to all the rows, and the answers for the latest ones from networks of the earlier.

    ``step`` names the input that counts the periods ahead.
    """
    (target,), truth, cells = data.targets, data.truth[:, 0], data.cells
    assert isinstance(target, Anchored)
    group = TargetGroup(tuple(at for at, each in enumerate(data.inputs) if each.name not in target.leans_on), (0,))
    own, (anchors, scales) = data.of(group), target.anchor_and_scale(data.inputs, cells)
    features = spelled_out(own.inputs, [cells[at] for at in group.sees]).astype(np.float32)
    wanted, cut = np.divide(truth - anchors, scales, out=np.zeros(len(truth)), where=scales > 0), timeline.cut()
    earlier, later = timeline.periods <= cut, timeline.origins >= cut
    first, second = (stage(progress, turn, 2) or (lambda share: None) for turn in range(2))

    corrections, weight, curves, ensemble = np.zeros(len(truth)), 0.0, [], Ensemble([], [])
    if timeline.values_among(earlier) >= _FEWEST_TO_LEARN:
        tried = try_correction(features[earlier], wanted[earlier], (features[later], wanted[later]), seed, first)
        weight, corrections[later] = _weighed(tried.ensemble.predict(features[later])[:, 0], wanted, timeline, later)
        curves = [tried.curve]
        if weight:
            ensemble = fit_correction(features, wanted, None, tried.most_epochs, seed, second).ensemble
    second(1.0)
    method = Message("series.corrected", count=MEMBERS, weight=weight) if weight else Message("series.classical")
    fit = Fit(MLP(output_map=OutputMap([weight], [0.0])), own, [], ensemble, np.empty((0, 1)), method, curves)

    # The classical forecast never saw what followed it, so where the latest rows are few, all rows can set the bands.
    rows = later if timeline.evidence(later) >= _ENOUGH_FOR_BANDS else np.ones_like(later)
    source = next((each for each in data.inputs if each.name == step), None)
    target = with_bands(target, (wanted - corrections)[rows], timeline.steps[rows], timeline.values_among(rows), source)
    answers, groups = target.floored(anchors + scales * corrections)[later], _alike(timeline, later)
    guess = target.guess(truth[earlier]) if earlier.any() else None
    scores = score_target(target, truth[later], answers, guess=guess, groups=groups)
    return group, fit, HeldOut(target, truth[later], answers, scores, groups, np.flatnonzero(later), None)


def _weighed(outputs: Floats, wanted: Floats, timeline: Timeline, later: Flags) -> tuple[float, Floats]:
    """Return the networks' weight, and their ``outputs`` for each half of the rows as the other half would weigh them.

    With little evidence they get little weight, unless their gain is great. Many series nearly always gain from them,
    and share the luck of the latest periods, so there those periods have only half the say.
    """
    wanted, periods, series = wanted[later], timeline.periods[later], timeline.series[later]
    left = min(np.abs(wanted - outputs).sum() / (np.abs(wanted).sum() + 1e-12), 1)
    trust = float(1 / (1 + _FOR_HALF_WEIGHT * left**2 / timeline.evidence(later)))
    presumed = 0.5 * (others := len(np.unique(timeline.series)) - 1) / (others + _MANY_SERIES)

    def weight(rows: Flags | slice) -> float:
        return round(trust * (presumed * _USUAL_WEIGHT + (1 - presumed) * _best_weight(outputs[rows], wanted[rows])), 2)

    half = (periods > np.median(periods)) ^ (series % 2 == 1)
    whole = weight(slice(None))
    return whole, outputs * np.where(half, weight(~half), weight(half)) * bool(whole)


def _best_weight(outputs: Floats, wanted: Floats) -> float:
    """Absolute and squared misses both count. The first alone would forecast no sales of what seldom sells."""
    if not len(wanted):
        return 0.0
    misses = np.abs(wanted.clip(-FARTHEST, FARTHEST) - _WEIGHTS[:, None] * outputs)
    return float(_WEIGHTS[(misses.mean(axis=1) ** 2 * np.sqrt((misses**2).mean(axis=1))).argmin()])


def _alike(timeline: Timeline, rows: Flags) -> Integers:
    """Group the rows that go wrong together: those of one series, or if series are few, those of nearby periods."""
    series, periods = timeline.series[rows], timeline.periods[rows]
    if len(np.unique(series)) >= _MANY_SERIES:
        return series
    return np.asarray((periods - periods.min()) // math.isqrt(timeline.steps.max()))
