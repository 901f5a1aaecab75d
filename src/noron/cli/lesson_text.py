"""A lesson as lines of text: its first steps as arithmetic, and then how the run went."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from noron.cli.lesson_pictures import pictures, plane
from noron.lessons import Lesson, RecallStep, Run, SampleStep, worked
from noron.lessons.arithmetic import WorkedLine, neuron_names, number, vector
from noron.messages import digits, say, spoken, term

_WIDTH = 100
_MOST_ROWS = 12


def describe(title: str, lesson: Lesson, count: int) -> Iterator[str]:
    run = lesson.run
    yield from (title, "=" * len(title), textwrap.fill(spoken(lesson.story), _WIDTH))
    if lesson.width:
        yield from ("", *pictures(run.inputs, lesson.width, "   "))
    shown = run.steps[:count]
    for position, step in enumerate(shown, 1):
        working = worked(step)
        yield from ("", say("cli.lesson.step", number=position, heading=working.heading), *_aligned(working.lines))
        if isinstance(step, RecallStep) and lesson.width:
            yield from (f"  {line}" for line in pictures([step.state, step.new_state], lesson.width, " -> "))
    if len(shown) < len(run.steps):
        yield from ("", say("cli.lesson.more", shown=len(shown), steps=len(run.steps)))
    yield from ("", *_epochs(run, "sweep" if lesson.width else "epoch"))
    if isinstance(last := run.steps[-1], SampleStep):
        yield from ("", *_result(run, last))
    if lesson.axes:
        yield from ("", *plane(run, lesson.axes, log=lesson.log_axes))
    yield from ("", textwrap.fill(spoken(run.ending), _WIDTH))


def _aligned(lines: Sequence[WorkedLine]) -> Iterator[str]:
    """Put the arithmetic in a column, and carry over the terms that do not fit."""
    labels = ["" if line.text[0] == "=" else f"{line.label and line.label.ljust(7)} {line.neuron}" for line in lines]
    margin = max(10, *(len(label.strip()) for label in labels)) + 2
    for label, line in zip(labels, lines, strict=True):
        first, *pieces = re.split(r" (?=[-+=] )", line.text)
        row = f"  {label.strip():{margin}}{first}"
        for piece in pieces:
            if len(row) + len(piece) >= _WIDTH:
                yield row
                row = " " * (margin + 1)
            row += f" {piece}"
        yield row


def _epochs(run: Run, word: str) -> Iterator[str]:
    """Long runs change fastest at first, so they are sampled at 1, 2, 5, 10 and so on."""
    count = len(run.epochs)
    rounds = {step * 10**power for power in range(len(str(count))) for step in (1, 2, 5)} | {count}
    rows = [
        [digits(epoch.number, ","), *("" if figure is None else number(figure) for figure in epoch.figures)]
        for epoch in run.epochs
        if count <= _MOST_ROWS or epoch.number in rounds
    ]
    return _table(
        [say(f"cli.lesson.title.{word}"), *(spoken(term("lessons.measure.", each)) for each in run.measures)], rows
    )


def _result(run: Run, last: SampleStep) -> Iterator[str]:
    yield say("cli.lesson.weights-and-bias" if last.bias else "cli.lesson.weights")
    for layer, neurons in zip(last.layers, neuron_names(last.new_weights), strict=True):
        for name, weights in zip(neurons, layer.new_weights, strict=True):
            yield "  " + f"{name}  {vector(weights[0 if last.bias else 1 :])}".lstrip()
    if len(run.inputs) <= _MOST_ROWS:
        rows = [list(map(vector, row)) for row in zip(run.inputs, run.targets, run.answers, strict=True)]
        yield from ("", *_table([say(f"cli.lesson.title.{each}") for each in ("inputs", "target", "output")], rows))


def _table(headings: list[str], rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    return (("  " + "  ".join(map(str.rjust, row, widths))).rstrip() for row in (headings, *rows))
