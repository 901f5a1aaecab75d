"""A lesson's pictures, drawn in characters."""

from collections.abc import Iterator, Sequence

import numpy as np

from noron.arrays import Floats
from noron.lessons import CompetitionStep, Run, SampleStep
from noron.lessons.frames import classes_at
from noron.lessons.unsupervised import FEW_PROTOTYPES
from noron.messages import digits, say

_COLUMNS, _ROWS = 61, 21
_MARGIN = 8


def pictures(states: Sequence[Sequence[float]], width: int, between: str) -> Iterator[str]:
    """Draw two-valued states side by side."""
    height = len(states[0]) // width
    for row in range(height):
        lines = ["".join("██" if cell > 0 else "· " for cell in state[row * width :][:width]) for state in states]
        yield "  " + (between if row == height // 2 else " " * len(between)).join(lines).rstrip()


def plane(run: Run, axes: tuple[str, str], *, log: bool) -> Iterator[str]:
    """Draw the samples, with the final boundary or prototypes."""
    across, up = (
        _Axis(values, cells, log) for values, cells in zip(np.transpose(run.inputs), (_COLUMNS, _ROWS), strict=True)
    )
    canvas, last = np.full((_ROWS, _COLUMNS), " "), run.steps[-1]
    marks = [(point, "o") for point in run.inputs]
    if isinstance(last, SampleStep):
        corners = np.stack(np.meshgrid(across.edges, up.edges), axis=-1)
        classes = classes_at(run, last.new_weights, corners.reshape(-1, 2)).reshape(corners.shape[:2])
        around = np.stack([classes[1:, 1:], classes[1:, :-1], classes[:-1, 1:], classes[:-1, :-1]])
        canvas[np.ptp(around, axis=0) > 0] = "·"
        labels = [f"{target[0]:g}"[0] if len(target) == 1 else str(np.argmax(target) + 1) for target in run.targets]
        marks = list(zip(run.inputs, labels, strict=True))
        key = say("cli.lesson.key.classes")
    elif isinstance(last, CompetitionStep) and len(last.weights) > FEW_PROTOTYPES:
        marks = [*((point, "·") for point in run.inputs), *((point, "#") for point in last.new_weights)]
        key = say("cli.lesson.key.many")
    elif isinstance(last, CompetitionStep):
        marks += [(point, str(unit)) for unit, point in enumerate(last.new_weights, 1)]
        key = say("cli.lesson.key.few")
    for (x, y), mark in marks:
        canvas[up.cell(y), across.cell(x)] = mark

    yield f"{'':{_MARGIN}}{axes[1]}{' (log)' * log}"
    for row in reversed(range(_ROWS)):
        yield f"{up.ticks.get(row, ''):>{_MARGIN - 1}} {'┤' if row in up.ticks else '│'}{''.join(canvas[row])}".rstrip()
    rule = "".join("┬" if column in across.ticks else "─" for column in range(_COLUMNS))
    yield f"{'':{_MARGIN}}└{rule} {axes[0]}{' (log)' * log}"
    line = ""
    for column, label in across.ticks.items():
        line = line.ljust(_MARGIN + 1 + column - len(label) // 2) + label
    yield from (line, f"{'':{_MARGIN}}{key}")


class _Axis:
    """Runs between whole numbers, or on a log scale between whole powers of ten, with a tick at each."""

    def __init__(self, values: Floats, cells: int, log: bool) -> None:
        self._log = log
        least, most = float(values.min()), float(values.max())
        low, high = int(np.floor(self._scaled(least))), int(np.ceil(self._scaled(most)))
        self._low, self._step = low, (high - low) / (cells - 1)
        edges = low + self._step * (np.arange(cells + 1) - 0.5)
        self.edges = 10**edges if log else edges
        wholes = [10.0**whole if log else whole for whole in range(low, high + 1)]
        self.ticks = {self.cell(value): digits(value, "g") for value in wholes}

    def cell(self, value: float) -> int:
        return round((self._scaled(value) - self._low) / self._step)

    def _scaled(self, value: float) -> float:
        return float(np.log10(value) if self._log else value)
