"""A number or a date as a target: standardised for a network, and its output as a value with an interval."""

import math
from statistics import NormalDist
from typing import Any

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.errors import ColumnError
from noron.messages import decimals_for, figure
from noron.models.columns.inputs import Cells, Input, main_place
from noron.models.columns.number import mean_and_spread, moment
from noron.models.columns.targets import Prediction, Target, Task
from noron.models.trend import INTERVAL_REACH, Trend
from noron.models.validation.aggregates import Aggregates, QuantityAggregates, bin_values
from noron.models.validation.calibration import COVERAGE, fit_margins
from noron.models.validation.metrics import Judge, QuantityJudge, row_index
from noron.models.validation.miss_shape import MissShape
from noron.models.validation.noise import Covariates, NoiseFactor, fit_noise
from noron.networks.architecture import Head
from noron.tables import Column, ColumnStyle, Table
from noron.tables.inference.dates import moments_of

DIGITS = 7  # Any more would be float32's noise.
_LARGEST = 1e306  # Beyond it, the difference of two values may overflow.
CALENDAR = -719_162, 2_932_896
_DAYS_APART = 3
_STEPS, _MOST_OFF_STEP = (10, 5, 1, 0.5, 0.25, 0.2, 0.1), 0.01


class Quantity(Target, msgspec.Struct, frozen=True, tag="quantity"):
    """The network learns ``(value - mean) / spread``. Predictions are at least ``floor``, if there is one.

    Where the prediction is at one of the ``levels``, the 90% interval reaches so far ``below`` and ``above`` it,
    times the row's own factors of ``noise``. Past the last time in training, a ``trend`` moves and widens it.
    A date is a number of days since 1970. The ``spread`` is 0 if training saw only one value.
    """

    name: str
    style: ColumnStyle
    mean: float
    spread: float
    floor: float | None = None
    levels: tuple[float, ...] = (0.0,)
    below: tuple[float, ...] = (0.0,)
    above: tuple[float, ...] = (0.0,)
    noise: tuple[NoiseFactor, ...] = ()
    trend: Trend | None = None
    deviation: float = 0.0
    """The held-out misses' root mean square, in widths of their own intervals. Format 1 did not measure it."""
    miss_quantiles: tuple[float, ...] = ()
    """The held-out misses' ``MissShape``. Format 1 did not measure it."""
    step: float = 0.0
    """What the true values are multiples of, if they are as coarse as marks and counts are."""

    task = "regression"
    measure = "RMSE"
    is_continuous = True

    @classmethod
    def takes(cls, column: Column, task: Task | None) -> bool:
        """Unless a task is named, it takes more than two values to make a quantity."""
        is_wanted = task == "regression" or (task is None and column.values.drop_nulls().n_unique() > 2)
        return column.kind in ("number", "date") and is_wanted

    @classmethod
    def of(cls, column: Column, table: Table, people: Integers | None, *, floored: bool, most_states: int) -> Target:
        """If ``floored``, numbers that were never negative, such as prices and counts, are predicted so."""
        known = column.values.drop_nulls().to_numpy()
        if abs(largest := known[np.abs(known).argmax()]) > _LARGEST:
            raise ColumnError("columns.target-too-large", column=column.name, found=largest, most=_LARGEST)
        floor = 0.0 if floored and column.kind == "number" and known.min() >= 0 else None
        return cls(column.name, column.style, *mean_and_spread(known), floor)

    @property
    def head(self) -> Head:
        return Head(1)

    def read(self, table: Table) -> Floats:
        return table.column(self.name, self.style).values.to_numpy()

    def encode(self, truth: Floats) -> Floats:
        return ((truth[:, None] - self.mean) / (self.spread or 1.0)).astype(np.float32)

    def decode(self, outputs: Floats) -> Floats:
        return self.floored(outputs[:, 0].astype(float) * self.spread + self.mean)

    def as_outputs(self, answers: Floats) -> Floats:
        return self.encode(answers)

    def weighted(self, truth: Floats, weights: Floats) -> Target:
        return msgspec.structs.replace(self, mean=float(self.guess(truth, weights)))

    def guess(self, truth: Floats | None = None, weights: Floats | None = None) -> Floats:
        if truth is None:
            return np.array(self.mean)
        known = ~np.isnan(truth)
        if weights is None:
            return np.array(mean_and_spread(truth[known])[0])
        return np.array(truth[known] @ (weights[known] / weights[known].sum()))

    def figures(self, answers: Floats, intervals: tuple[Floats, ...]) -> dict[str, Any]:
        values = np.array([answers, *intervals], float)
        if self.style.kind != "date":
            decimals = max(0, DIGITS - math.floor(math.log10(self.spread or abs(self.mean) or 1.0)))
            with np.errstate(over="ignore", invalid="ignore"):
                rounded = values.round(decimals)
            np.copyto(values, rounded, where=np.isfinite(rounded))
        return {"predicted": values[0], "low": values[1], "high": values[2]}

    def columns(self, answers: Floats, intervals: tuple[Floats, ...], *, as_text: bool) -> dict[str, pl.Series]:
        convert = as_moments if self.style.kind == "date" else pl.Series
        return {name: convert(values) for name, values in self.figures(answers, intervals).items()}

    def written(self, answer: float) -> str:
        return self.as_date(answer) or amount(answer, self.spread)

    def as_date(self, value: float) -> str | None:
        """Write a value of a date target: to the day, unless the dates lie close together. Otherwise return None."""
        if self.style.kind != "date" or not math.isfinite(value):
            return None
        return moment(float(np.clip(round(value) if self.spread > _DAYS_APART else value, *CALENDAR)))

    def noise_scale(self, inputs: list[Input], cells: Cells) -> Floats:
        """Return how many times as wide as usual each row's interval is."""
        logs = np.zeros(len(cells[0]))
        for factor in self.noise:
            place = factor.place(inputs)
            logs += np.interp(inputs[place].positions(cells[place]), range(len(factor.logs)), factor.logs)
        return np.exp(logs)

    def width(self, answers: Floats) -> Floats:
        """Return how wide the interval usually is at these levels of the prediction."""
        return np.interp(answers, self.levels, np.add(self.below, self.above))

    def interval(
        self, answers: Floats, scale: Floats | float = 1.0, variance: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        """Multiply the margins by each row's ``scale``, and add a ``variance``, in squared ``spread``s, to its own."""
        added = INTERVAL_REACH * self.spread * np.sqrt(variance)
        below = np.hypot(scale * np.interp(answers, self.levels, self.below), added)
        above = np.hypot(scale * np.interp(answers, self.levels, self.above), added)
        return self.floored(answers - below), answers + above

    def intervals(self, prediction: Prediction, inputs: list[Input], cells: Cells) -> tuple[Floats, ...]:
        """``export.answers`` has the twin of this."""
        low, high = self.interval(prediction.answers, self.noise_scale(inputs, cells), prediction.variance)
        further = self._trend_margin(inputs, cells)
        return self.floored(low - further), high + further

    def intervals_at(
        self, level: float, prediction: Prediction, inputs: list[Input], cells: Cells
    ) -> tuple[Floats, ...]:
        if level == COVERAGE:
            return self.intervals(prediction, inputs, cells)
        (below, above), (down, up) = (
            self._margins(prediction, inputs, cells),
            MissShape(self.miss_quantiles).reach(level),
        )
        return self.floored(prediction.answers - down * below), prediction.answers + up * above

    def chance_within(
        self, low: float, high: float, prediction: Prediction, inputs: list[Input], cells: Cells
    ) -> Floats:
        """Return each row's chance that its true value lies from ``low`` to below ``high``."""
        margins, shape = self._margins(prediction, inputs, cells), MissShape(self.miss_quantiles)

        def share_below(limit: float) -> Floats:
            misses = (-math.inf if self.floor is not None and limit <= self.floor else limit) - prediction.answers
            return shape.share_below(misses / np.maximum(np.where(misses < 0, *margins), 1e-9 * (self.spread or 1.0)))

        return share_below(high) - share_below(low)

    def boundary(self, mark: float, *, above: bool) -> float:
        """Return where to cut just below or ``above`` a mark. Among whole marks, less than 5 is less than 4.5."""
        if not self.step or math.isinf(steps := round(mark / self.step, 9)):
            return math.nextafter(mark, math.inf) if above else mark
        return self.step * (math.floor(steps) + 0.5 if above else math.ceil(steps) - 0.5)

    def _margins(self, prediction: Prediction, inputs: list[Input], cells: Cells) -> tuple[Floats, Floats]:
        """Return how far the 90% intervals reach below and above, before any floor cuts them short."""
        low, high = msgspec.structs.replace(self, floor=None).intervals(prediction, inputs, cells)
        return prediction.answers - low, high - prediction.answers

    def deviations(self, prediction: Prediction, inputs: list[Input], cells: Cells, residual: float) -> Floats:
        """Return the standard deviation of each row's miss, which follows its interval, or else the ``residual``."""
        own = self.deviation * self.width(prediction.answers) * self.noise_scale(inputs, cells)
        added = self.spread * np.sqrt(prediction.variance)
        return np.hypot(own if self.deviation else residual, added) + self._trend_margin(inputs, cells) / INTERVAL_REACH

    def _trend_margin(self, inputs: list[Input], cells: Cells) -> Floats | float:
        return self.trend.margin(cells[main_place(inputs, self.trend.column)]) if self.trend else 0.0

    def judge(self, truth: Floats, answers: Floats, groups: Integers | None) -> Judge:
        return QuantityJudge(truth, groups, float(np.abs([truth, answers]).max()) or 1.0)

    def calibrated(self, truth: Floats, outputs: Floats, rows: Covariates | None, narrowing: float) -> Target:
        """Fit the margins. Given the ``rows``' inputs, they also follow any that tell how noisy a row is."""
        if not self.spread:
            return self
        answers = self.decode(outputs[known := row_index(~np.isnan(truth))])
        misses = truth[known] - answers
        even = msgspec.structs.replace(
            self, step=_step_of(truth[known]), **fit_margins(misses, answers, self.spread, narrowing)
        )
        if rows is None or not (widths := even.width(answers)).all():
            return even
        noise, scales = fit_noise(rows.only(known), np.abs(misses) / widths)
        if not noise:
            return even
        return msgspec.structs.replace(
            even, noise=noise, **fit_margins(misses / scales, answers, self.spread, narrowing)
        )

    def widened(self, factor: float) -> "Quantity":
        below, above = (tuple(float(factor) * margin for margin in side) for side in (self.below, self.above))
        return msgspec.structs.replace(self, below=below, above=above)

    def without_calibration(self) -> Target:
        """With no held-out misses to go by, the interval is as wide as if the inputs told nothing."""
        margin = (NormalDist().inv_cdf(0.5 + COVERAGE / 2) * self.spread,)
        return msgspec.structs.replace(self, below=margin, above=margin)

    def aggregate(self, truth: Floats, answers: Floats, people: Integers) -> Aggregates:
        known = self.is_known(truth)
        return QuantityAggregates(bin_values(truth[known], answers[known], people[known]))

    def binned_squares(self, truth: Floats, bins: Integers) -> tuple[Floats | Integers, Floats | Integers, float]:
        values = (truth - self.mean) / (self.spread or 1.0)
        return np.bincount(bins, values**2), np.bincount(bins, values) ** 2, float(values.var())

    def floored(self, values: Floats) -> Floats:
        return values if self.floor is None else np.maximum(values, self.floor)


def _step_of(values: Floats) -> float:
    sample = values[:: 1 + len(values) // 2000].clip(-1e12, 1e12)
    off = ((step, np.abs(sample / step - np.rint(sample / step)) > 1e-6) for step in _STEPS)
    return next((float(step) for step, is_off in off if is_off.mean() <= _MOST_OFF_STEP), 0.0) * bool(
        np.ptp(sample) >= 1
    )


def amount(value: float, scale: float) -> str:
    """Write a number to the precision that gives ``scale`` three digits."""
    if not 1e-6 < scale < 1e15:
        return figure(value, ".3g")
    return figure(value, f",.{max(0, decimals_for(scale))}f")


def as_moments(days: Floats) -> pl.Series:
    """Return days since 1970 as moments, to the second, within the years 1 to 9999."""
    return moments_of(pl.Series(days.clip(*CALENDAR)), to_the="second")
