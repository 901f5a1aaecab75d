"""Fitting a recipe to examples, and finding answers for rows that played no part in the fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noron.kernels.layout import Floats, Integers
from noron.models import inputs
from noron.models.calibration import calibrated
from noron.models.committee import DEALS, Committee, Trial, train_committee
from noron.models.folds import Folds, deal_folds
from noron.models.inputs import Cells, Input
from noron.models.members import KINDS
from noron.models.plain import OutputMap, train_plain
from noron.models.scores import Scores, further_gain, score_target
from noron.models.targets import Classes, Target, by_target

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Examples:
    """Rows to learn from. ``truth`` has a column for each target, and rows of the same ``kin`` are never parted."""

    inputs: list[Input]
    targets: list[Target]
    cells: Cells
    positions: Floats
    truth: Floats
    kin: Integers

    def only(self, rows: NDArray[np.bool_]) -> "Examples":
        cells = [vector[rows] for vector in self.cells]
        return Examples(self.inputs, self.targets, cells, self.positions[rows], self.truth[rows], self.kin[rows])

    @cached_property
    def encoded(self) -> Floats:
        return np.hstack([target.encode(truth) for target, truth in zip(self.targets, self.truth.T, strict=True)])


@dataclass(frozen=True)
class HeldOut:
    """One target, calibrated, with its true values and answers for the held-out rows, and their scores."""

    target: Target
    truth: Floats
    answers: Floats
    scores: Scores


@dataclass(frozen=True)
class Fit:
    examples: Examples
    folds: Folds
    trial: Trial
    linear: Trial
    output_map: OutputMap | None

    def held_out(self) -> list[HeldOut]:
        """Judge the fit by its folds. Each fold's probabilities are calibrated on the others."""
        rows, targets = np.concatenate(self.folds), self.examples.targets
        fold_of = np.repeat(np.arange(len(self.folds)), [len(fold) for fold in self.folds])
        results = []
        for index, target in enumerate(targets):
            truth, outputs = self.examples.truth[rows, index], by_target(targets, self.trial.outputs)[index]
            voices = [(say, target.decode(by_target(targets, voice)[index])) for say, voice in self.trial.voices]
            answers = target.decode(outputs)
            gain = further_gain(target, truth, answers, voices)
            if isinstance(target, Classes):  # Calibrating a quantity sets only its intervals.
                for fold in range(len(self.folds)):
                    own = fold_of == fold
                    answers[own] = calibrated(target, truth[~own], outputs[~own]).decode(outputs[own])
            linear = target.decode(by_target(targets, self.linear.outputs)[index])
            scores = score_target(target, truth, answers, linear, kin=self.examples.kin[rows], gain=gain)
            results.append(
                HeldOut(calibrated(target, truth, outputs, narrowing=math.sqrt(1 - gain)), truth, answers, scores)
            )
        return results

    def tried_on(self, later: Examples) -> list[HeldOut]:
        """Judge the fit by other rows altogether. They also calibrate the targets, but only after being scored."""
        targets = later.targets
        outputs = by_target(
            targets, outputs_for(later.inputs, targets, self.trial.committee, self.output_map, later.cells)
        )
        linear = by_target(targets, self.linear.committee.predict(later.positions))
        results = []
        for index, (target, earlier) in enumerate(zip(targets, self.held_out(), strict=True)):
            truth, answers = later.truth[:, index], earlier.target.decode(outputs[index])
            guess = target.guess(self.examples.truth[:, index])
            scores = score_target(target, truth, answers, target.decode(linear[index]), guess=guess, kin=later.kin)
            results.append(HeldOut(calibrated(target, truth, outputs[index]), truth, answers, scores))
        return results


def fit(examples: Examples, by_hand: dict[str, Any], seed: int, progress: Progress) -> Fit:
    """Train the default committee, or the plain network that ``by_hand`` describes; and the linear baseline."""
    deals = deal_folds(examples.kin, examples.truth, seed, 1 if by_hand else DEALS)
    sources, targets, encoded = examples.inputs, examples.targets, examples.encoded
    plain = None
    if by_hand:
        plain = train_plain(sources, targets, examples.cells, encoded, deals[0], by_hand, seed=seed, progress=progress)
    committee, linear = train_committee(
        sources,
        tuple(target.head for target in targets),
        examples.positions,
        encoded,
        deals,
        seed=seed,
        progress=(lambda share: progress(1.0)) if plain else progress,
        hidden_kinds=() if plain else KINDS,
    )
    trial, output_map = plain or (committee, None)
    return Fit(examples, deals[0], trial, linear, output_map)


def outputs_for(
    sources: list[Input], targets: list[Target], committee: Committee, output_map: OutputMap | None, cells: Cells
) -> Floats:
    """Return what the networks make of some cells: probabilities, and quantities in standard deviations."""
    if output_map is None:
        return committee.predict(inputs.positions(sources, cells))
    return output_map.apply(targets, committee.predict(inputs.spelled_out(sources, cells)))
