"""Gathering the many units of a map into a few groups."""

from collections.abc import Sequence

import numpy as np

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.networks.kohonen import Lattice, Map, Training

_MOST_POLISHES = 100


def group_units(training: Training, X: Floats, counts: Sequence[int]) -> dict[int, Integers]:
    """For each of ``counts``, return every unit's group when there are that many. Group 0 has the most samples.

    Units are merged by Ward's rule, and then change sides while another group's centre is nearer. Each stands for the
    samples that it won. One that won none joins the group whose centre is nearest to its prototype.
    """
    occupied, hits, means = training.matches.means(X)
    if max(counts) > len(occupied):
        raise NoronError("networks.too-many-groups", units=len(occupied), groups=max(counts))
    groupings = {}
    for count, merged in _ward(means, hits, counts).items():
        groups = _polished(means, hits, merged)
        groups = np.argsort(np.argsort(-np.bincount(groups, hits), kind="stable"))[groups]
        groupings[count] = _nearest(_centres(means, hits, groups), training.map.weights)
        groupings[count][occupied] = groups
    return groupings


def silhouette(distances: Floats, groups: Integers) -> float:
    """Say how well apart groups stand, from 1 down to 0 or less (Rousseeuw, 1987), given all pairs' distances."""
    present, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(present) == 1:
        return 0.0
    own = groups[:, None] == np.arange(len(present))
    sums = distances @ own.astype(distances.dtype)
    within = sums[own] / np.maximum(sizes[groups] - 1, 1)
    beside = np.where(own, np.inf, sums / sizes).min(axis=1)
    wider = np.maximum(within, beside)
    return float(
        np.divide(beside - within, wider, out=np.zeros_like(wider), where=(sizes[groups] > 1) & (wider > 0)).mean()
    )


def _ward(points: Floats, hits: Integers, counts: Sequence[int]) -> dict[int, Integers]:
    """Keep merging the two groups whose union adds least to the squared error (Ward, 1963)."""
    centres, masses, groups = points.astype(np.float64), hits.astype(np.float64), np.arange(len(points))
    partners, costs = np.zeros_like(groups), np.zeros(len(points))
    stale, found = groups.copy(), {}
    for count in range(len(points), min(counts) - 1, -1):
        if count in counts:
            found[count] = np.unique(groups, return_inverse=True)[1]
        for one in stale:
            added = ((centres - centres[one]) ** 2).sum(axis=1) * masses * masses[one] / (masses + masses[one])
            added[masses == 0] = added[one] = np.inf
            partners[one], costs[one] = added.argmin(), added.min()
        if count > min(counts):
            kept = costs.argmin()
            gone = partners[kept]
            masses[kept] += masses[gone]
            centres[kept] += (centres[gone] - centres[kept]) * masses[gone] / masses[kept]
            masses[gone], costs[gone], groups[groups == gone] = 0, np.inf, kept
            # A union is never cheaper to join than the cheaper of its parts, so all other partners stand.
            stale = np.flatnonzero(((partners == kept) | (partners == gone)) & (masses > 0))
    return found


def _polished(points: Floats, hits: Integers, groups: Integers) -> Integers:
    for _ in range(_MOST_POLISHES):
        moved = _nearest(_centres(points, hits, groups), points)
        if (moved == groups).all() or len(np.unique(moved)) <= groups.max():
            break
        groups = moved
    return groups


def _centres(points: Floats, hits: Integers, groups: Integers) -> Floats:
    sums = np.zeros((groups.max() + 1, points.shape[1]))
    np.add.at(sums, groups, points * hits[:, None])
    return np.asarray(sums / np.bincount(groups, hits)[:, None], points.dtype)


def _nearest(centres: Floats, points: Floats) -> Integers:
    return Map(Lattice(1, len(centres)), centres).match(points).winners
