"""What there is to see after any step of a lesson, worked out by the engine and ready to draw."""

from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.lessons.arithmetic import Working, neuron_names, worked
from noron.lessons.layers import layered
from noron.lessons.steps import (
    BatchStep,
    CompetitionStep,
    FitStep,
    Layers,
    Lesson,
    Matrix,
    RecallStep,
    Run,
    SampleStep,
    Step,
    Vector,
    frozen,
)
from noron.messages import LanguageName
from noron.networks.perceptron import PerceptronRule

_SIDE = 49  # Places along each side of the window, at which the network is asked.
_THUMBNAIL_STRIDE = 2
_THRESHOLD_RULES = {"hardlim": (PerceptronRule(), 0), "hardlims": (PerceptronRule(variant="sign"), -1)}


@dataclass(frozen=True, kw_only=True)
class Decisions:
    """How a layered network sorts its samples, and the plane if it has two inputs.

    Attributes
    ----------
    signals
        The inputs and each layer's outputs, for the step's sample. Like all else here, they follow from ``weights``,
        which are those after the step.
    nets, answers, wrong
        For each sample: the output layer's net inputs, its outputs, and whether they name another class.
    margins
        For each output, how far it leads at each place in the window, the top row first. The boundary is at 0.
    responses
        For each layer, each neuron's output at fewer such places.
    """

    kind: str = "decisions"
    weights: Layers
    names: list[list[str]]
    signals: Matrix
    nets: Matrix
    answers: Matrix
    wrong: list[bool]
    margins: list[Floats]
    responses: list[list[Floats]]


@dataclass(frozen=True, kw_only=True)
class Curves:
    """Each trainer's curve from one side of the window to the other, and the network of the one in the lead."""

    kind: str = "curves"
    curves: dict[str, Floats]
    leader: str
    weights: Layers
    names: list[list[str]]


@dataclass(frozen=True, kw_only=True)
class Prototypes:
    kind: str = "prototypes"
    weights: Matrix
    winner: int | None
    pulls: Vector


@dataclass(frozen=True, kw_only=True)
class Cells:
    """A Hopfield network's state, and the weights of the ``unit`` that has just flipped, or at first the middle one."""

    kind: str = "cells"
    state: Vector
    unit: int
    weights: Vector


@dataclass(frozen=True, kw_only=True)
class Frame:
    """How things stand after ``step`` steps. At step 0 there is no ``working``, and without points no ``picture``."""

    step: int
    epoch: int
    sample: int | None
    working: Working | None
    picture: Decisions | Curves | Prototypes | Cells | None


def frame_at(lesson: Lesson, number: int, language: LanguageName | None = None) -> Frame:
    """Return the frame after some steps, from 0 to all of them."""
    run = lesson.run
    if not 0 <= number <= len(run.steps):
        raise NoronError("lessons.no-such-step", count=len(run.steps), number=number)
    step = run.steps[number - 1] if number else None
    return Frame(
        step=number,
        epoch=step.epoch if step else 0,
        sample=step.sample if isinstance(step, SampleStep | CompetitionStep) else None,
        working=worked(step, language) if step else None,
        picture=_picture(lesson, step) if run.inputs else None,
    )


def progress(run: Run) -> tuple[list[int], dict[str, list[float | None]]]:
    """Return some steps, and each measure at those: a Hopfield network's energy flip by flip, the rest by epoch."""
    if "energy" in run.measures:
        flips = [step for step in run.steps if isinstance(step, RecallStep)]
        energies = [*(flip.energy for flip in flips), run.epochs[-1].figures[-1]]
        return list(range(len(energies))), {"energy": energies}
    figures = {name: [epoch.figures[index] for epoch in run.epochs] for index, name in enumerate(run.measures)}
    return [epoch.last_step for epoch in run.epochs], figures


def classes_at(run: Run, weights: Layers, points: Floats) -> Integers:
    """Return which output neuron each point excites most, or for a single neuron whether it fires."""
    nets = _signals(run, weights, points)[-1]
    return _classes(run, nets if nets.shape[1] > 1 else _answers(run, nets))


def _picture(lesson: Lesson, step: Step | None) -> Decisions | Curves | Prototypes | Cells:
    run = lesson.run
    if isinstance(step, RecallStep):
        return Cells(state=step.new_state, unit=step.unit, weights=step.weights)
    if probe := lesson.settings.probe:
        middle = len(probe) // 2
        return Cells(state=tuple(2.0 * int(cell) - 1 for cell in probe), unit=middle + 1, weights=run.start[0][middle])
    if isinstance(step, CompetitionStep):
        return Prototypes(weights=step.new_weights, winner=step.winner, pulls=step.pulls)
    if not run.targets:
        return Prototypes(weights=run.start[0], winner=None, pulls=())
    if lesson.window and not lesson.classes:
        return _curves(run, step.epoch if step else 0, np.linspace(*lesson.window, 2 * _SIDE))
    return _decisions(lesson, step if isinstance(step, SampleStep | BatchStep) else None)


def _curves(run: Run, epoch: int, across: Floats) -> Curves:
    """A trainer that has stopped stays where it was last seen."""
    weights, errors = dict.fromkeys(run.measures, run.start), dict.fromkeys(run.measures, 0.0)
    last_seen = {min(epoch, sum(figure is not None for figure in lane)) for lane in progress(run)[1].values()}
    for step in (run.steps[seen - 1] for seen in sorted(last_seen - {0})):
        for fit in step.fits if isinstance(step, FitStep) else ():
            weights[fit.trainer], errors[fit.trainer] = fit.weights, fit.error
    curves = {name: layered(run.transfers, layers).predict(across[:, None])[:, 0] for name, layers in weights.items()}
    leader = min(errors, key=errors.__getitem__)
    return Curves(curves=curves, leader=leader, weights=weights[leader], names=neuron_names(run.start))


def _decisions(lesson: Lesson, step: SampleStep | BatchStep | None) -> Decisions:
    run, weights = lesson.run, step.new_weights if step else lesson.run.start
    inputs, targets = np.array(run.inputs), np.array(run.targets)
    *hidden, nets = _signals(run, weights, inputs)
    answers = _answers(run, nets)
    layers = (inputs, *hidden, answers)
    margins, responses = _plane(run, weights, lesson.window, log=lesson.log_axes) if lesson.window else ([], [])
    return Decisions(
        weights=weights,
        names=neuron_names(weights),
        signals=tuple(frozen(layer[step.sample - 1]) for layer in layers) if isinstance(step, SampleStep) else (),
        nets=frozen(nets),
        answers=frozen(answers),
        wrong=(classes_at(run, weights, inputs) != _classes(run, targets)).tolist(),
        margins=margins,
        responses=responses,
    )


def _plane(
    run: Run, weights: Layers, window: tuple[float, float], *, log: bool
) -> tuple[list[Floats], list[list[Floats]]]:
    side = np.geomspace(*window, _SIDE) if log else np.linspace(*window, _SIDE)
    *hidden, nets = _signals(run, weights, np.stack(np.meshgrid(side, side[::-1]), axis=-1).reshape(-1, 2))
    margins = nets
    if nets.shape[1] > 1:
        ranked = np.sort(nets, axis=1)
        margins = nets - np.where(nets == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
    if run.transfers[-1] in _THRESHOLD_RULES:  # Only the sign counts, so the size of the weights should not show.
        margins = 3 * margins / (np.median(np.abs(margins)) or 1)
    responses = [
        list(outputs.T.reshape(-1, _SIDE, _SIDE)[:, ::_THUMBNAIL_STRIDE, ::_THUMBNAIL_STRIDE].round(2))
        for outputs in (*hidden, _answers(run, nets))
    ]
    return list(margins.T.reshape(-1, _SIDE, _SIDE).round(4)), responses


def _signals(run: Run, weights: Layers, points: Floats) -> list[Floats]:
    """Return each hidden layer's outputs, and then the last layer's net inputs."""
    signals = [points]
    for transfer, layer in zip([*run.transfers[:-1], "purelin"], weights, strict=True):
        signals.append(layered([transfer], [layer]).predict(signals[-1]))
    return signals[1:]


def _answers(run: Run, nets: Floats) -> Floats:
    if run.transfers[-1] in _THRESHOLD_RULES:
        rule, off = _THRESHOLD_RULES[run.transfers[-1]]
        return np.where(rule.fires(nets), 1.0, off)
    return layered(run.transfers[-1:], [[[0, 1]]]).predict(nets)


def _classes(run: Run, outputs: Floats) -> Integers:
    midway = 0.5 if run.transfers[-1] in ("hardlim", "logsig") else 0.0
    return outputs.argmax(axis=1) if outputs.shape[1] > 1 else (outputs[:, 0] > midway).astype(np.int64)
