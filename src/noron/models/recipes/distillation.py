"""Teaching a surrogate a model's answers, on copies of the training rows with cells hidden at random."""

import math
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from noron.arrays import Floats, Integers
from noron.kernels.layout import Samples
from noron.models.columns.inputs import Input, knows_blanks
from noron.models.columns.targets import Target, by_target, decode_all
from noron.models.dataset import Dataset, TargetGroup, pick
from noron.models.model import TableModel
from noron.models.recipes.base import Ensemble, Fit, Recipe, affordable_values, starting_biases
from noron.models.recipes.members import MemberKind, MemberTemplate, adam
from noron.models.recipes.surrogate import FLAG, Brief, Gaps, Surrogate, with_flags
from noron.models.validation.weighted import of_rows
from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.initialisers import initialise
from noron.networks.monitor import Monitor, Stops
from noron.networks.network import Network
from noron.networks.threads import one_blas_thread
from noron.options import Progress

_KIND = MemberKind(name="surrogate", hidden=(Layer(32), Layer(32)), steps=3.0, start=0.4)
_EPOCHS, _RATE, _BATCH, _DECAY, _SPARSITY = 4, 0.02, 48, 0.05, 0.04
_VARIANCE_UNITS, _VARIANCE_EPOCHS, _VARIANCE_RATE = 16, 8, 0.03
_FOR_ENSEMBLE, _FOR_ONE_NETWORK = 170, 100  # Samples for each root of the rows, in step with the time to train those.
_FEWEST_SAMPLES, _MOST_SAMPLES, _MOST_CELLS = 4000, 32_000, 2**21
_HELD_OUT, _FEWEST_TO_HOLD_OUT = 5, 10  # One group of rows in so many, if there are so many.
_CHECKS, _MOST_MISSES = 1024, 6144  # Samples of the held-out rows; and of all rows, to learn the variance from.
_MATTERING = 0.7, 0.3  # How often a first and a second column are hidden for their influence.
_PROBE_ROWS, _MOST_PROBES = 32, 24
_FEW_ROWS = 200
_REAL_ERROR = 0.25  # Much of what a surrogate fails to copy is its teacher's noise, which is no loss.


def with_surrogates(model: TableModel, fits: dict[TargetGroup, Fit], progress: Progress | None) -> TableModel:
    """Give each target group its surrogate. This is quick, so ``progress`` is only given chances to stop it."""
    known, surrogates, check = model.description, [], lambda share: progress(1.0) if progress else None
    for group, fit in fits.items():
        own = replace(fit.data, targets=pick(known.targets, group.answers))
        names = {source.name for source in own.inputs if knows_blanks(source, known.rows)}
        familiar = [source.name in names for source in own.inputs]
        averaged = [place for place, knows in enumerate(familiar) if not knows]
        flagged = [place for place, knows in enumerate(familiar) if knows and known.marginals]  # Only DMX leaves out.
        if averaged or flagged:
            teacher = _Teacher(own.inputs, own.targets, fit.teacher or fit.ensemble, fit.recipe)
            surrogates.append(_distil(teacher, own, group, averaged, flagged, np.random.default_rng(known.seed), check))
    briefs = [each.brief for each in surrogates]
    return replace(model, description=msgspec.structs.replace(known, surrogates=briefs), surrogates=surrogates)


@dataclass(frozen=True)
class _Teacher:
    """A target group's networks. They are asked about a matrix of positions if they have embeddings, or of cells."""

    inputs: list[Input]
    targets: list[Target]
    ensemble: Ensemble
    recipe: Recipe

    def matrix(self, data: Dataset) -> Floats:
        return data.positions if self.recipe.has_embeddings else np.column_stack(data.cells)

    def ask(self, matrix: Floats) -> tuple[Floats, Floats]:
        """Return calibrated probabilities and quantities in standard deviations; and the chances of Missing."""
        if not self.recipe.has_embeddings:
            outputs, missing = self.recipe.predict(self.ensemble, self.inputs, self.targets, list(matrix.T))
        else:
            outputs, missing = self.ensemble.predict(matrix), np.zeros((1, len(self.targets)))
        found = zip(self.targets, decode_all(self.targets, outputs), strict=True)
        return np.hstack([each.as_outputs(own) for each, own in found]), missing

    def shifts(self, matrix: Floats, inputs_of: Gaps) -> Floats:
        """Return each target's mean squared change when a column is blanked, given the marks of each one's inputs.

        Of many columns, several share a probe and are blamed alike.
        """
        hidden = [inputs_of[first::_MOST_PROBES].any(axis=0) for first in range(min(len(inputs_of), _MOST_PROBES))]
        of_cells = not self.recipe.has_embeddings
        blanks = [each.blank_cell if of_cells else each.blank for each in self.inputs]
        blanked = np.vstack([matrix, *(np.where(row, blanks, matrix) for row in hidden)])
        usual, *changed = np.split(self.ask(blanked)[0], 1 + len(hidden))
        shifts = np.array([_squares(self.targets, each - usual).mean(axis=0) for each in changed])
        return shifts[np.arange(len(inputs_of)) % _MOST_PROBES]


def _distil(
    teacher: _Teacher,
    data: Dataset,
    group: TargetGroup,
    averaged: list[int],
    flagged: list[int],
    random: np.random.Generator,
    check: Progress,
) -> Surrogate:
    sources, targets = data.inputs, data.targets
    heads = tuple(target.head for target in targets)
    room = max(2 * _CHECKS, _MOST_CELLS // (len(sources) + 4 * sum(head.units for head in heads)))
    effort = _FOR_ENSEMBLE if teacher.recipe.has_embeddings else _FOR_ONE_NETWORK
    count = min(int(np.clip(effort * math.sqrt(len(data.truth)), _FEWEST_SAMPLES, _MOST_SAMPLES)), room)
    kind = replace(_KIND, values=affordable_values(_KIND.values, data))
    data = data.only(np.sort(random.choice(len(data.truth), min(len(data.truth), count // 2), False)))
    taught, held_out = _parted(data.groups, random)
    matrix = teacher.matrix(data)
    wanted, missing = teacher.ask(matrix)

    # A date's several inputs are hidden together.
    names = list(dict.fromkeys(sources[place].name for place in sorted(averaged + flagged)))
    inputs_of = np.array(names)[:, None] == np.array([source.name for source in sources])
    shifts = teacher.shifts(matrix[random.permutation(len(matrix))[:_PROBE_ROWS]], inputs_of)

    rows = np.concatenate([np.resize(taught, count), np.resize(held_out, _CHECKS)])
    with one_blas_thread:
        gaps = _hide(len(rows), np.sqrt(shifts.max(axis=1)), random).astype(np.float32) @ inputs_of > 0
    blanks = np.array([source.blank for source in sources], np.float32)
    fed = with_flags(np.where(gaps, blanks, data.positions[rows]), gaps, flagged)
    template = MemberTemplate.of(kind, [*(each.with_blanks() for each in sources), *[FLAG] * len(flagged)], heads)
    network = template.started(starting_biases(heads, wanted), random)
    samples = network.samples(fed[:count], wanted[rows[:count]], of_rows(data.weights, rows[:count]))
    _train(network, samples, _EPOCHS, _RATE, random, check)
    network = network.without_bases()
    # To Microsoft's network an unseen value is Missing too, and is as strange unless rare values taught it that state.
    alike = [at for at, each in enumerate(sources) if not (each.is_continuous or each.trimmed)]
    alike = alike if teacher.recipe.models_missing else []
    for table in pick(network.embedding_weights(), alike):
        table[-1] = table[-2]
    network.refresh()

    whole = with_flags(data.positions[held_out], np.zeros((len(held_out), len(sources)), bool), flagged)
    own_error = _squares(targets, network.predict(whole) - wanted[held_out]).mean(axis=0)
    harms = np.sqrt(shifts / np.maximum(_REAL_ERROR * own_error, 1e-8)).max(axis=1) @ (
        inputs_of / inputs_of.sum(1, keepdims=True)
    )
    variance = None
    if any(are_quantities := [target.is_continuous for target in targets]):
        last = slice(-_MOST_MISSES, None)
        squares = _squares(targets, network.predict(fed[last]) - wanted[rows[last]])[:, are_quantities]
        # The rows that it was taught are many and show the pattern of its misses. Those held out show their true size.
        seen, unseen = squares[:-_CHECKS], squares[-_CHECKS:]
        seen *= np.maximum(1, unseen.mean(axis=0) / (seen.mean(axis=0) + 1e-12))
        # A model of few rows shrinks towards the mean, so the truth varies more with a hidden cell than its answers do.
        squares *= 1 + min(1, _FEW_ROWS / len(matrix))
        variance = _fit_variance(gaps[last], squares, random)
    brief = Brief(
        group.sees,
        group.answers,
        averaged,
        sorted({*alike} & {*averaged}),
        flagged,
        harms.round(4).tolist(),
        missing.mean(axis=0).tolist(),
        network.architecture,
        variance.architecture if variance else None,
    )
    return Surrogate(brief, network, variance)


def _parted(groups: Integers, random: np.random.Generator) -> tuple[Integers, Integers]:
    """Return rows to teach and rows to check by. Those of a tiny table serve for both."""
    distinct, rows = np.unique(groups), np.arange(len(groups))
    if len(distinct) < _FEWEST_TO_HOLD_OUT:
        return rows, rows
    held_out = np.isin(groups, random.permutation(distinct)[::_HELD_OUT])
    return rows[~held_out], rows[held_out]


def _hide(count: int, influence: Floats, random: np.random.Generator) -> Gaps:
    """Choose columns to hide in each of ``count`` rows: mostly few, now and then nearly all, and some that matter."""
    columns = len(influence)
    few = np.exp(random.uniform(math.log(0.1 / columns), 0, count))
    is_sparse = random.random(count) < 0.25
    rates = np.where(is_sparse, 1 - few, few)
    hidden = random.random((count, columns), np.float32) < rates[:, None]
    chances = influence + 0.3 * influence.mean() + 1e-12
    for often in _MATTERING:
        chosen = random.choice(columns, count, p=chances / chances.sum())
        hidden[np.arange(count), chosen] |= random.random(count) < often
    hidden[np.arange(count), random.integers(columns, size=count)] &= ~is_sparse | (random.random(count) < 0.2)
    return hidden


def _squares(targets: list[Target], misses: Floats) -> Floats:
    """Return each row's squared miss of each target."""
    return np.column_stack([np.square(own, dtype=float).sum(axis=1) for own in by_target(targets, misses)])


def _train(
    network: Network,
    samples: Samples,
    epochs: int,
    rate: float,
    random: np.random.Generator,
    progress: Progress | None,
) -> None:
    """The teacher's answers have little noise to overfit, so a short fixed schedule needs no early stopping."""
    trainer = adam(rate=rate, batch=_BATCH, decay=_DECAY, embedding_rate=3.0, sparsity=_SPARSITY)
    monitor = Monitor(network, Stops(epochs=epochs), progress=progress)
    trainer.run(monitor, samples, None, random)


def _fit_variance(gaps: Gaps, squares: Floats, random: np.random.Generator) -> Network:
    """Learn the mean squared miss for each pattern of gaps. Poisson's loss aims at a mean, and keeps it positive."""
    heads = (Head(1, "exp", "poisson"),) * squares.shape[1]
    network, means = (
        Network(Architecture(gaps.shape[1], (Layer(_VARIANCE_UNITS),), heads)),
        squares.mean(axis=0) + 1e-12,
    )
    initialise(network, random)
    first, last = network.layers()
    network.set_matrices([first * 0.5, last * 0.5])
    centre = gaps.mean(axis=0, dtype=np.float32)
    _train(network, network.samples(gaps - centre, squares / means), _VARIANCE_EPOCHS, _VARIANCE_RATE, random, None)
    first, last = network.layers()
    first[0] -= centre @ first[1:]
    last[0] += np.log(means)
    network.set_matrices([first, last])
    return network
