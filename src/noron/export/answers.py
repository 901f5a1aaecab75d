"""From the members' last net inputs to the columns that ``predict`` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import singledispatch
from typing import Any, Generic

import numpy as np

from noron.export.formulas import N, as_probabilities, as_shares, interpolated, respond
from noron.export.plan import Blend, ExportPlan, Role
from noron.kernels.layout import Transfer
from noron.models.columns.classes import Classes
from noron.models.columns.ordered import OrderedClasses
from noron.models.columns.quantity import Quantity
from noron.models.columns.targets import Target
from noron.models.trend import INTERVAL_REACH, Trend
from noron.models.validation import ordinal


@dataclass(frozen=True)
class Answer(Generic[N]):
    """One prediction column. ``value`` is a place among the ``labels`` if there are any, and days if it ``is_date``."""

    name: str
    value: N
    labels: list[Any] | None = None
    is_date: bool = False


def weighted(blend: Blend, nets: N, weight: N | float) -> N:
    """Return one member's part in a blend, given its last net inputs."""
    return respond(blend.transfer, nets.part(*blend.span)) * weight


def answers(plan: ExportPlan, blends: Mapping[tuple[Role, int], N]) -> Iterator[Answer[N]]:
    """The twin of ``TableModel.predict_cells`` and ``Target.intervals``."""
    known = plan.description
    for place, target in enumerate(known.targets):
        own = {role: blend for (role, at), blend in blends.items() if at == place}
        usual, outputs = plan.blends["usual", place], own["usual"]
        if mapping := known.recipe.output_map:
            outputs = (outputs * mapping.factors[slice(*usual.span)] + mapping.offsets[slice(*usual.span)]).kept()
        weight = (1 - 1 / (own["harm"] * own["harm"] + 1)).kept() if "harm" in own else None
        if target.labels and not any(usual.weights.values()):
            outputs = outputs + target.guess().tolist()
        elif target.labels and mapping:
            outputs = as_probabilities(outputs, exclusive=True)
        yield from target_answers(target, outputs, own, weight)


@singledispatch
def target_answers(target: Target, outputs: N, blends: Mapping[Role, N], weight: N | None) -> Iterator[Answer[N]]:
    """The twin of ``Target.decode`` and ``Target.columns``. ``weight`` is the surrogate's, if there is one."""
    raise NotImplementedError(type(target))


@target_answers.register
def _classes(target: Classes, outputs: N, blends: Mapping[Role, N], weight: N | None) -> Iterator[Answer[N]]:
    chances = as_shares((outputs.at_least(1e-30).log() * target.sharpness).exp())
    if isinstance(target, OrderedClasses) and target.coefficients != ordinal.UNCHANGED:
        chances = _smoothed(target, chances.kept())
    chances = (chances if weight is None else chances * (1 - weight) + blends["surrogate"] * weight).kept()
    columns = target.columns(np.eye(chances.width), (), as_text=False)
    predicted, *others = (f"{target.name}_{ending}" for ending in columns)
    chosen = chances.part(0, target.choices) if target.choices < chances.width else chances
    yield Answer(predicted, chosen.reduce("ArgMax"), columns["predicted"].to_list())
    values = [chosen.reduce("ReduceMax"), *(chances.part(place, place + 1) for place in range(chances.width))]
    yield from map(Answer, others, values)


def _smoothed(target: OrderedClasses, chances: N) -> N:
    """The twin of ``OrderedClasses.decode`` and ``ordinal.cues``. ``ranked`` is 0 for a pooled class."""
    padded: Iterator[list[float]] = (
        np.pad(each, (0, int(target.pooled))).tolist()
        for each in (*target.scale, np.log(target.scale[1]), np.ones(len(target.ranks)))
    )
    heights, shares, usual, ranked = padded
    total = (chances * ranked).reduce("ReduceSum").kept()
    logs = (chances / total).at_least(ordinal.FLOOR).log().kept()
    slope = ((logs - usual) * shares * heights).reduce("ReduceSum").kept()
    expected = ((chances * heights).reduce("ReduceSum") / total).kept()
    squares = ((expected - heights) * (expected - heights)).kept()
    of_logs, of_usual, of_slope, of_expected, of_square, of_distance = target.coefficients
    logits = (
        logs * of_logs + [of_usual * each for each in usual] + (slope * of_slope + expected * of_expected) * heights
    )
    logits = logits - squares * (of_square / 2) - (squares + ordinal.ROUNDING).sqrt() * of_distance
    logits = (logits - [1e6 * (1 - each) for each in ranked]).kept()
    return respond(Transfer.SOFTMAX, logits) * total + chances * [1 - each for each in ranked]


@target_answers.register
def _quantity(target: Quantity, outputs: N, blends: Mapping[Role, N], weight: N | None) -> Iterator[Answer[N]]:
    def floored(values: N) -> N:
        return values if target.floor is None else values.at_least(target.floor)

    scale = blends["scale"].at_least(0).kept() if "scale" in blends else None
    value = floored(outputs * target.spread + target.mean if scale is None else outputs * scale + blends["anchor"])
    unit = target.spread or 1.0
    if weight is not None:
        value = value * (1 - weight) + floored(blends["surrogate"] * target.spread + target.mean) * weight
    further: N | float = 0.0
    if trend := target.trend:
        value, further = _carried(trend, value.kept(), blends["beyond"].at_least(0).kept())
        value = floored(value)
    value = value.kept()

    def margin(side: tuple[float, ...]) -> N:
        width = interpolated(value, target.levels, side)
        if "noise" in blends:
            width = width * blends["noise"].exp()
        if weight is None:
            return width if scale is None else width * scale
        width = (width / unit).kept()  # Or its square could overflow.
        return (
            width * width + blends["variance"] * weight * (INTERVAL_REACH * target.spread / unit) ** 2
        ).sqrt() * unit

    low, high = value - margin(target.below), value + margin(target.above)
    low, high = (floored(low - further), high + further) if trend else (floored(low), high)
    for ending, values in ("predicted", value), ("low", low), ("high", high):
        yield Answer(f"{target.name}_{ending}", values, is_date=target.style.kind == "date")


def _carried(trend: Trend, value: N, periods: N) -> tuple[N, N]:
    """The twin of ``Trend.carried`` and ``Trend.margin``, for rows so many ``periods`` past its end."""
    beyond, begun = periods * trend.period, periods.clip(0, 1)
    rise, gain = (beyond * slope + begun * offset for offset, slope in zip(trend.offset, trend.slope, strict=True))
    margin = (beyond * trend.wander + beyond * beyond * trend.slope_error**2).sqrt() * INTERVAL_REACH
    return value + rise + gain.at_least(-1) * (value - trend.centre), margin.kept()
