"""DMX's functions. Each gives a whole column."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeGuard

import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.dmx.catalogue import find
from noron.dmx.cells import as_moments, read_date_constant
from noron.dmx.queries.forecasts import Forecast
from noron.dmx.queries.operators import in_words, kind_of
from noron.dmx.queries.scope import Scope
from noron.dmx.syntax import Constant, Expression, Function, Reference, Select, Star, key_of
from noron.messages import Message, suggest
from noron.models.columns.marginals import Moments

_OR_MISSING = {"include_null": True, "exclude_null": False}
_UNSUPPORTED = """
    BottomCount BottomPercent BottomSum Cluster ClusterDistance ClusterProbability IsDescendant IsInNode Lag
    PredictAssociation PredictCaseLikelihood PredictNodeId PredictSequence PredictTimeSeries StructureColumn
    TopPercent TopSum
"""


def apply(call: Function, scope: Scope) -> pl.Series:
    if call.name.key in key_of(_UNSUPPORTED).split():
        raise call.error("dmxquery.function-unsupported", name=call.name.text)
    function = find(call.name, _FUNCTIONS, "dmxquery.no-function")
    if len(call.arguments) not in function.counts:
        raise call.error("dmxquery.function-form", name=function.name, arguments=function.arguments)
    arguments = call.arguments
    if function.name != "Predict" and function.arguments.startswith("column") and _is_predict(inner := arguments[0]):
        # Predict(c) counts as the column c. Its INCLUDE_NULL decides the state, where no other is named.
        scope.values(inner)
        arguments = (inner.arguments[0], *(arguments[1:] or inner.arguments[1:]))[: max(function.counts)]
    return function.compute(scope, call, *arguments)


def _is_predict(node: Expression) -> TypeGuard[Function]:
    return isinstance(node, Function) and node.name.key == "predict"


def known_states(forecast: Forecast, values: pl.Series, node: Expression) -> Integers:
    """Return the states that ``node`` names. An unknown one is Missing, unless it is a constant and so a slip."""
    if kind_of(values.dtype) in ("table", "opaque"):
        raise node.error("dmxquery.state-not-single", kind=in_words(kind_of(values.dtype)))
    if forecast.target.is_continuous:
        if values.count():
            raise node.error("dmxquery.continuous-state", name=forecast.attribute.name)
        return np.full((len(values), 1), forecast.missing)
    is_date = forecast.attribute.states.dtype.is_temporal() and isinstance(node, Constant) and values.dtype == pl.String
    if is_date and (days := read_date_constant(values)).count():
        values = as_moments(days)
    states = forecast.states_of(values)
    if isinstance(node, Constant) and (states < 0).any():
        advice = suggest(str(node.value), forecast.target.labels)
        raise node.error("dmxquery.no-such-state", name=forecast.attribute.name, state=node.value, advice=advice)
    return np.where(states < 0, forecast.missing, states)


def _forecast(scope: Scope, column: Expression) -> Forecast:
    for field, rows in scope.matches(column) if isinstance(column, Reference) else []:
        if field.forecast:
            return field.forecast().take(rows.to_numpy())
    names = [field.name for each in scope.outwards() for field in each.origin.fields if field.forecast]
    advice = suggest(str(column), names) or Message("dmxquery.needs-model")
    raise column.error("dmxquery.needs-predictable", advice=advice)


def _flag(node: Expression) -> bool | None:
    return _OR_MISSING.get(key_of(str(node))) if isinstance(node, Reference) else None


def _predict(scope: Scope, call: Function, column: Expression, flag: Expression | None = None) -> pl.Series:
    or_missing = False if flag is None else _flag(flag)
    if or_missing is None:
        code = "dmxquery.flag-unsupported" if isinstance(flag, Reference) else "dmxquery.not-a-flag"
        raise call.arguments[1].error(code, flag=flag)
    forecast = _forecast(scope, column)
    return forecast.value(forecast.likeliest(or_missing=or_missing))


def _of_state(
    measure: Callable[[Forecast, Integers], Floats],
    scope: Scope,
    call: Function,
    column: Expression,
    state: Expression | None = None,
) -> pl.Series:
    forecast = _forecast(scope, column)
    if state is None or _flag(state) is not None:
        states = forecast.likeliest(or_missing=bool(state and _flag(state)))
    else:
        values = pl.Series([state.value]) if isinstance(state, Constant) else scope.values(state)
        states = known_states(forecast, values, state)
    return pl.Series(measure(forecast, np.broadcast_to(states, (len(scope.rows), 1))))


def _histogram(scope: Scope, call: Function, column: Expression) -> pl.Series:
    return _forecast(scope, column).histograms()


def _range(part: int, scope: Scope, call: Function, column: Expression) -> pl.Series:
    """A bucket is shown as its midpoint, whether predicted, in a histogram or under DISTINCT, and is known by that."""
    for field, _ in scope.matches(column) if isinstance(column, Reference) else []:
        if field.attribute and (ranges := field.attribute.ranges):
            if field.forecast and isinstance(field.attribute.marginal, Moments):
                raise column.error("dmxquery.no-bucket", name=field.name)
            return scope.values(column).replace_strict(ranges[1], ranges[part], default=None)
    raise column.error("dmxquery.needs-discretized", name=call.name.text)


def _top_count(scope: Scope, call: Function, table: Expression, rank: Expression, count: Expression) -> pl.Series:
    if not isinstance(count, Constant) or type(count.value) is not int or count.value < 0:
        raise count.error("dmxquery.row-count")
    everything = (Star(None, place=call.place),)
    return scope.narrow(table, Select(everything, call, top=count.value, order=rank, descending=True, place=call.place))


def _is_case(of_test: bool, scope: Scope, call: Function) -> pl.Series:
    if scope.origin.is_test is None:
        raise call.error("dmxquery.needs-cases", name=call.name.text)
    return scope.origin.is_test.gather(scope.rows) == of_test


class _Function(NamedTuple):
    name: str
    arguments: str
    counts: tuple[int, ...]
    compute: Callable[..., pl.Series]


_FUNCTIONS = (
    _Function("Predict", "column [, EXCLUDE_NULL or INCLUDE_NULL]", (1, 2), _predict),
    _Function("PredictProbability", "column [, state]", (1, 2), partial(_of_state, Forecast.probability)),
    _Function("PredictSupport", "column [, state]", (1, 2), partial(_of_state, Forecast.support)),
    _Function("PredictAdjustedProbability", "column [, state]", (1, 2), partial(_of_state, Forecast.adjusted)),
    _Function("PredictVariance", "column", (1,), partial(_of_state, Forecast.variance)),
    _Function("PredictStdev", "column", (1,), partial(_of_state, Forecast.deviation)),
    _Function("PredictHistogram", "column", (1,), _histogram),
    _Function("RangeMin", "column", (1,), partial(_range, 0)),
    _Function("RangeMid", "column", (1,), partial(_range, 1)),
    _Function("RangeMax", "column", (1,), partial(_range, 2)),
    _Function("TopCount", "table, rank, number of rows", (3,), _top_count),
    _Function("IsTestCase", "", (0,), partial(_is_case, True)),
    _Function("IsTrainingCase", "", (0,), partial(_is_case, False)),
)
