"""Fitting a student's changes to a lesson: what it offers, what it refuses, and what follows from each choice."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from noron.errors import NoronError
from noron.lessons.settings import Settings
from noron.lessons.shapes import CLOUDS, CURVES, PICTURES, TWO_CLASSES
from noron.lessons.steps import Lesson, Vector
from noron.messages import listed
from noron.networks.trainers import SOLVERS

TRANSFERS = "tansig", "logsig", "poslin", "silu", "gaussian", "purelin"
RACERS = "sgd", "adam", "variable_rate", "rprop", "scg", "lbfgs", "lm"
TRAINERS = (*RACERS, *sorted(SOLVERS.keys() - set(RACERS)))

_SHAPES = TWO_CLASSES | CLOUDS | CURVES
_WHOLE_SET = {"rate": 0.05, "momentum": 0.9}  # A rate that suits one sample at a time need not suit a mean over all.
_DAMAGED_CELLS = 1, 9, 12, 15, 23  # Of every 25.


def trainer_options(trainer: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the options that a trainer can honour."""
    return {name: value for name, value in options.items() if name in SOLVERS[trainer].options}


def settle(lesson: Lesson, changes: Settings) -> Settings:
    """Return a lesson's settings with the changes made, and with the points or patterns of its shape filled in."""
    for name, choices in lesson.choices.items():
        if (choice := getattr(changes, name)) not in (None, *choices):
            raise NoronError("lessons.no-such-choice", name=name, choice=choice[:40], choices=listed(choices))
    usual = lesson.settings.given()
    if shape := usual.get("shape") and (changes.shape or usual["shape"]):
        if shape in PICTURES:
            patterns = changes.patterns or PICTURES[shape]
            usual |= {"patterns": patterns, "probe": _damaged(patterns[0])}
        else:
            usual["points"] = _SHAPES[shape]
    if "trainer" in usual and changes.trainer in SOLVERS:
        usual = {name: value for name, value in usual.items() if name not in _WHOLE_SET}
        usual |= trainer_options(changes.trainer, _WHOLE_SET)
    if unheeded := changes.given().keys() - usual.keys():
        raise NoronError("lessons.unheeded", names=listed(sorted(unheeded)), usual=listed(usual))
    settings = replace(Settings(**usual), **changes.given())
    _check_points(lesson, settings)
    if (settings.rate or 0) > lesson.most_rate:
        raise NoronError("lessons.rate-too-high", most=lesson.most_rate, rate=settings.rate)
    return settings


def _damaged(pattern: str) -> str:
    return "".join(str(int(cell) ^ (place % 25 in _DAMAGED_CELLS)) for place, cell in enumerate(pattern))


def _check_points(lesson: Lesson, settings: Settings) -> None:
    least, most = lesson.window or (0, 0)
    labels: list[Vector] = [(label,) for label in range(len(lesson.classes))] or [()]
    for number, point in enumerate(settings.points or (), 1):
        if len(point) < 2 or point[2:] not in labels or not all(least <= value <= most for value in point[:2]):
            found = ", ".join(f"{value:g}" for value in point[:5])
            code = "lessons.bad-labelled-point" if lesson.classes else "lessons.bad-point"
            raise NoronError(code, number=number, found=found, least=least, most=most, last=len(labels) - 1)
