"""Deciding where to cut a column into buckets, and what to call them."""

import math
from itertools import pairwise
from typing import Literal

import numpy as np

from noron.kernels.layout import Floats, Integers
from noron.models.groupings import Buckets, TextBuckets
from noron.models.inputs import MOST_CATEGORIES, commonest, mean_and_spread, moment
from noron.tables import Column

Method = Literal["automatic", "equal_areas", "clusters"]

_ROWS_CLUSTERED, _EM_STEPS = 1000, 100
_LEAST_VARIANCE = 1e-6  # Of a cluster, as a share of the column's. One on a single value would have none.


def find_buckets(column: Column, method: Method, count: int) -> Buckets | TextBuckets:
    """Cut a column into at most ``count`` buckets, none of them empty."""
    if column.kind == "category":
        return _of_text(column, count)
    known = column.values.drop_nulls().to_numpy()
    values, counts = np.unique(known, return_counts=True)
    if method == "clusters" and len(values) > count:
        cuts = np.sort(_between_clusters(known, count))
        below, first = np.unique(np.searchsorted(values, cuts), return_index=True)
        edges = cuts[first][(below > 0) & (below < len(values))]
    else:
        starts = _equal_areas(counts, count)
        edges = (
            values[starts] if column.kind == "date" else np.array([*map(_short, values[starts - 1], values[starts])])
        )
    return Buckets(edges.tolist(), float(values[0]), float(values[-1]))


def bucket_labels(buckets: Buckets | TextBuckets, *, dates: bool) -> list[str]:
    if isinstance(buckets, TextBuckets):
        return [first if first == last else f"{first} - {last}" for first, _, last in buckets.ranges]
    edges = [moment(edge) if dates else f"{edge:.15g}" for edge in buckets.edges or [buckets.least]]
    lowest = [f"< {edges[0]}"] if buckets.edges else []
    return [*lowest, *(f"{low} - {high}" for low, high in pairwise(edges)), f">= {edges[-1]}"]


def _equal_areas(counts: Integers, buckets: int) -> Integers:
    """Given how often each rising value occurs, return the places of those that start a bucket after the first."""
    if len(counts) <= buckets:
        return np.arange(1, len(counts))
    before = np.cumsum(counts)[:-1]
    wanted = np.arange(1, buckets) * counts.sum() / buckets
    return np.unique(1 + np.searchsorted((before[:-1] + before[1:]) / 2, wanted))  # The nearest to each.


def _short(before: float, first: float) -> float:
    """Return an edge that is easy to read: the bucket's ``first`` value, or if that is long, a number just below it."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(6, 16) for value in (first, before / 2 + first / 2))
    return next((edge for edge in rounded if before < edge <= first), first)


def _of_text(column: Column, count: int) -> TextBuckets:
    keys, counts = commonest(column.values, MOST_CATEGORIES).sort("key")
    runs, spellings = np.split(keys.to_numpy(), _equal_areas(counts.to_numpy(), count)), column.spellings()
    return TextBuckets(
        {key: place for place, run in enumerate(runs) for key in run},
        [(spellings[run[0]], spellings[run[len(run) // 2]], spellings[run[-1]]) for run in runs],
    )


def _between_clusters(values: Floats, count: int) -> Floats:
    """Fit a mixture of normal curves to a sample, and return where each gives way to the next."""
    sample = np.random.default_rng(0).choice(values, min(len(values), _ROWS_CLUSTERED), replace=False)
    mean, spread = mean_and_spread(values)
    points = np.sort(sample / spread - mean / spread)
    # Runs of equal length suit an even spread, and a cut at each of the widest gaps suits clusters of unequal size.
    even, gaps = np.arange(1, count) * len(points) // count, np.sort(np.argsort(np.diff(points))[1 - count :] + 1)
    mixtures = [_mixture(points, starts) for starts in (even, gaps)]
    best = max(mixtures, key=lambda curves: float(np.logaddexp.reduce(_log_densities(points, curves)).sum()))
    best, cuts = best[np.argsort(best[:, 1])], []
    for place in range(len(best) - 1):
        between = np.linspace(best[place, 1], best[place + 1, 1], 1001)
        lower, upper = _log_densities(between, best[place : place + 2])
        cuts.append(between[np.abs(lower - upper).argmin()])
    return np.array([round(float(cut * spread + mean), 3 - math.floor(math.log10(spread))) for cut in cuts])


def _mixture(points: Floats, starts: Integers) -> Floats:
    """Return each curve's weight, mean and variance, by expectation-maximisation (Dempster et al., 1977)."""
    runs = np.searchsorted(starts, np.arange(len(points)), side="right")
    claims = (np.unique(runs)[:, None] == runs).astype(float)
    for _ in range(_EM_STEPS):
        weights = claims.sum(axis=1) + 1e-12
        means = claims @ points / weights
        variances = (claims * (points - means[:, None]) ** 2).sum(axis=1) / weights + _LEAST_VARIANCE
        curves = np.column_stack([weights / len(points), means, variances])
        logs = _log_densities(points, curves)
        claims = np.exp(logs - np.logaddexp.reduce(logs))
    return curves


def _log_densities(points: Floats, curves: Floats) -> Floats:
    weights, means, variances = curves.T[:, :, None]
    return np.log(weights / np.sqrt(variances)) - (points - means) ** 2 / (2 * variances)  # type: ignore[no-any-return]
