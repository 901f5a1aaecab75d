"""Telling whether a run that ended quietly has in fact failed."""

import copy

import numpy as np

from noron.arrays import Floats, Integers
from noron.errors import DivergenceError
from noron.kernels.layout import Samples
from noron.networks.monitor import Monitor, rms_error
from noron.networks.network import Network

_RUNAWAY = 100  # Times the loss that training began with.
_EXACT = 1e-5  # Of the targets' variance. Measurements are seldom so free of noise.


def noise_floor(targets: Floats) -> float:
    """The least half squared error that can be put down to noise in these targets."""
    return _EXACT * float(np.nanvar(targets, axis=0, dtype=float).sum()) / 2


def explained_share(network: Network, samples: Samples, rows: Integers) -> float:
    """The share of the targets' variance that the outputs account for, be they quantities or probabilities."""
    variance = float(samples.targets[rows].var(axis=0, dtype=float).mean())
    with np.errstate(over="ignore"):
        return float(1 - np.square(rms_error(network, samples, rows)) / variance) if variance else 1.0


def check_no_runaway(monitor: Monitor, samples: Samples, rows: Integers) -> None:
    """Refuse a run whose loss exploded without overflowing, and put its first weights back.

    It may have come down again, but only as far as answering the mean, since the explosion left its units dead.
    """
    network, peak = monitor.network, max(monitor.history.training[-monitor.epochs :], default=0.0)
    if peak <= _RUNAWAY or peak <= _RUNAWAY * np.nanmean(np.square(samples.targets, dtype=float)):
        return  # So a sound run is spared the passes below.
    untrained = copy.copy(network)
    untrained.restore(monitor.first_weights)
    first, last = (each.answer(samples, rows)[1] for each in (untrained, network))
    if last <= _RUNAWAY * first and (peak <= _RUNAWAY**2 * first or explained_share(network, samples, rows) > 0.01):
        return
    network.restore(monitor.first_weights)
    raise DivergenceError("stopping.loss-rose", first=first, peak=max(peak, last))
