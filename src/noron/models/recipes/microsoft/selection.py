"""Microsoft's feature selection: which columns stay when there are more than a limit. Higher scores are better."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from noron.arrays import Floats, Integers
from noron.messages import Message, counted
from noron.models.columns import inputs
from noron.models.dataset import TrainingSpec
from noron.models.recipes.microsoft.parameters import Parameters

_WIDTHS = 5  # Equal-width buckets for a continuous column. Equal counts would make all entropies alike.
_log_gamma = np.vectorize(math.lgamma, otypes=[float])


@dataclass(frozen=True, eq=False)
class Attribute:
    """A column with each row's state numbered from 0, Missing among them. ``continuous`` means over two numbers."""

    name: str
    states: Integers
    continuous: bool

    @classmethod
    def of(cls, name: str, cells: Floats, *, discrete: bool) -> "Attribute":
        continuous = not discrete and len(np.unique(cells[~np.isnan(cells)])) > 2
        if continuous:
            least, greatest = np.nanmin(cells) / 2, np.nanmax(cells) / 2
            cells = np.minimum((cells / 2 - least) / (greatest - least) * _WIDTHS // 1, _WIDTHS - 1)
        return cls(name, np.unique(cells, return_inverse=True)[1], continuous)


def select_features(spec: TrainingSpec, parameters: Parameters) -> TrainingSpec:
    """Keep the best inputs, and drop the worst targets, if there are too many of either."""
    most_inputs = parameters.maximum_input_attributes or len(spec.inputs)
    most_targets = parameters.maximum_output_attributes or len(spec.targets)
    if len(spec.inputs) <= most_inputs and len(spec.targets) <= most_targets:
        return spec
    sources = [
        Attribute.of(source.name, cells, discrete=not source.is_continuous)
        for source, cells in zip(spec.inputs, inputs.read(spec.inputs, spec.table), strict=True)
    ]
    targets = [
        Attribute.of(target.name, target.read(spec.table), discrete=not target.is_continuous) for target in spec.targets
    ]
    unused = rejects(sources, targets, most_inputs, as_inputs=True)
    dropped = rejects(targets, sources, most_targets, as_inputs=False)
    reason = Message("columns.not-selected", inputs=counted(most_inputs, "input"))
    left_out = {source.name: reason for source in spec.inputs if source.name in unused - set(spec.apart)}
    kept = [source for source in spec.inputs if source.name not in unused]
    return replace(spec, inputs=kept, left_out=spec.left_out | left_out, dropped=dropped)


def entropy(counts: Integers) -> float:
    """Shannon's, in bits."""
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log2(shares))


def interestingness(attributes: Sequence[Attribute]) -> Floats:
    """An attribute is the more interesting, the nearer its entropy is to the mean of all."""
    entropies = np.array([entropy(np.bincount(attribute.states)) for attribute in attributes])
    return -((entropies.mean() - entropies) ** 2)  # type: ignore[no-any-return]


def bayesian_score(counts: Integers, prior: float) -> float:
    """The log-likelihood of a table of input states (down) by target states, with ``prior`` more cases in each cell.

    A prior of 1 gives K2 (Cooper and Herskovits, 1992), and one case shared among all cells BDeu (Buntine, 1991).
    """
    across = prior * counts.shape[1]
    rows = math.lgamma(across) - _log_gamma(across + counts.sum(axis=1))
    return float(rows.sum() + (_log_gamma(prior + counts[counts > 0]) - math.lgamma(prior)).sum())


def rejects(candidates: Sequence[Attribute], others: Sequence[Attribute], most: int, *, as_inputs: bool) -> set[str]:
    """Name the candidates that are not among the best ``most``, whether as inputs for the others or as targets."""
    if any(attribute.continuous for attribute in (*candidates, *others)):
        scores = interestingness(candidates)
    else:
        scores = np.array([_best_link(each, others, as_input=as_inputs) for each in candidates])
    return {candidates[place].name for place in np.argsort(-scores, kind="stable")[most:]}


def _best_link(attribute: Attribute, others: Sequence[Attribute], *, as_input: bool) -> float:
    pairs = [(attribute, other) if as_input else (other, attribute) for other in others if other.name != attribute.name]
    return max((_evidence(source.states, target.states) for source, target in pairs), default=-math.inf)


def _evidence(source: Integers, target: Integers) -> float:
    """How far BDeu with an input exceeds that with none."""
    down, across = source.max() + 1, target.max() + 1
    counts = np.bincount(source * across + target, minlength=down * across).reshape(down, across)
    return bayesian_score(counts, 1 / counts.size) - bayesian_score(counts.sum(axis=0, keepdims=True), 1 / across)
