"""Each kind of network's weight in the ensemble, by its out-of-fold outputs. The last kind is the linear model."""

from copy import copy
from itertools import accumulate, pairwise

import numpy as np

from noron.arrays import Floats
from noron.models.columns.targets import Target, by_target
from noron.models.validation.folds import Folds
from noron.models.validation.weighted import of_rows
from noron.networks.network import Network

_VOTES = 8  # Shared out among the kinds, one at a time.
_STANDARD_ERRORS = 1.0  # By which a blend may trail the linear model. A verdict takes two for a difference.
_FAINT = 1e-6  # The weight in classes of a kind that only the quantities want.


def blend(
    targets: list[Target], components: list[Floats], wanted: Floats, folds: Folds, row_weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return the weights, as (targets, kinds), and the out-of-fold outputs, each fold's blended as the others choose.

    Each quantity has weights of its own. Probabilities cannot be scaled inside a network, so classes share theirs.
    Where the held-out blend does worse than the linear model, choosing weights is only noise, and that answers alone.
    """
    spans = [slice(*ends) for ends in pairwise(accumulate(map(len, folds), initial=0))]
    outputs = np.zeros_like(components[0])
    by_kind = [by_target(targets, component) for component in components]
    grams = np.array(
        [
            [
                _error_gram([component[span] for component in own], truth[span], of_rows(row_weights, span))
                for span in spans
            ]
            for truth, *own in zip(by_target(targets, wanted), *by_kind, strict=True)
        ]
    )
    # Among classes each counts by its least error, or a hard target would drown an easy one.
    shared = [not _is_scalable(target) for target in targets]
    emphases = 1 / (grams[shared].sum(axis=1).diagonal(axis1=1, axis2=2).min(axis=1) + 1)
    grams[shared] = np.tensordot(emphases, grams[shared], 1)
    for blended, gram, *own in zip(by_target(targets, outputs), grams, *by_kind, strict=True):
        for span, others in zip(spans, gram.sum(axis=0) - gram, strict=True):
            for weight, component in zip(_blend_weights(others).tolist(), own, strict=True):
                blended[span] += weight * component[span]
    weights = np.array([_blend_weights(gram.sum(axis=0)) for gram in grams])
    blends, lines = by_target(targets, outputs), by_kind[-1]
    excesses = np.array([*map(_excess_errors, blends, lines, by_target(targets, wanted))])
    excesses *= 1 if row_weights is None else row_weights
    excesses[shared] = emphases @ excesses[shared]
    for place, excess in enumerate(excesses):
        if excess.sum() > _STANDARD_ERRORS * excess.std() * np.sqrt(len(excess)):
            weights[place], blends[place][:] = np.eye(len(components))[-1], lines[place]
    return weights, outputs


def scaled(targets: list[Target], weights: Floats, networks: list[Network]) -> tuple[float, list[Network]]:
    """Return one weight for a kind, and networks with each quantity's output scaled to its own of the ``weights``."""
    of_classes = [weight for target, weight in zip(targets, weights, strict=True) if not _is_scalable(target)]
    common = max(float(of_classes[0]), _FAINT) if of_classes else float(weights.mean())
    factors = [own / common if _is_scalable(target) else 1 for target, own in zip(targets, weights, strict=True)]
    if all(factor == 1 for factor in factors):
        return common, networks
    networks = [*map(copy, networks)]
    for network in networks:
        *hidden, last = network.layers()
        network.set_matrices([*hidden, last * np.repeat(factors, [target.head.units for target in targets])])
    return common, networks


def _is_scalable(target: Target) -> bool:
    return target.head.transfer == "purelin"


def _excess_errors(outputs: Floats, rivals: Floats, wanted: Floats) -> Floats:
    """Return by how much each row's squared error exceeds the rivals'."""
    excess: Floats = np.einsum("ro,ro->r", outputs - rivals, outputs + rivals - 2 * wanted, dtype=float)
    return np.nan_to_num(excess)


def _error_gram(components: list[Floats], wanted: Floats, row_weights: Floats | None) -> Floats:
    """Return the matrix M for which a blend ``w`` of the kinds has the summed squared error ``w @ M @ w``."""
    misses = np.array(components)
    misses -= wanted
    misses[:, np.isnan(wanted)] = 0
    if row_weights is not None:
        misses *= np.sqrt(row_weights)[:, None]
    return np.einsum("iro,jro->ij", misses, misses, dtype=float)  # type: ignore[no-any-return]


def _blend_weights(gram: Floats) -> Floats:
    """Every kind with hidden layers begins with a vote, unless the linear model alone beats the blend that results."""
    linear = np.eye(len(gram))[-1]
    weights = _voted(gram, 1 - linear)
    if gram[-1, -1] < weights @ gram @ weights:
        return _voted(gram, _VOTES * linear)
    return weights


def _voted(gram: Floats, votes: Floats) -> Floats:
    """Give each further vote where it helps most (Caruana et al., 2004)."""
    for _ in range(_VOTES):
        trials = votes + np.eye(len(votes))
        votes = trials[np.einsum("ti,ij,tj->t", trials, gram, trials).argmin()]
    return votes / votes.sum()  # type: ignore[no-any-return]
