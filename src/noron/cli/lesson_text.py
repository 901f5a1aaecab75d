"""A lesson as lines of text: its first steps as arithmetic, and then how the run went."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from noron.cli.lesson_pictures import pictures, plane
from noron.lessons import CompetitionStep, FitStep, Lesson, RecallStep, Run, SampleStep

_WIDTH = 100
_MOST_ROWS = 12


def describe(title: str, lesson: Lesson, count: int) -> Iterator[str]:
    run = lesson.run
    yield from (title, "=" * len(title), textwrap.fill(lesson.story, _WIDTH))
    if lesson.width:
        yield from ("", *pictures(run.inputs, lesson.width, "   "))
    shown = run.steps[:count]
    for number, step in enumerate(shown, 1):
        yield ""
        match step:
            case SampleStep():
                heading, *lines = _sample(step)
            case FitStep():
                heading, *lines = _fit(step)
            case CompetitionStep():
                heading, *lines = _competition(step)
            case RecallStep():
                heading, *lines = _recall(step, lesson.width or len(step.state))
        yield from (f"Step {number:,}: {heading}", *map(_fitted, lines))
    if len(shown) < len(run.steps):
        yield from ("", f"That was {len(shown):,} of {len(run.steps):,} steps. Show more with --steps N.")
    yield from ("", *_epochs(run, "sweep" if lesson.width else "epoch"))
    if isinstance(last := run.steps[-1], SampleStep):
        yield from ("", *_result(run, last))
    if lesson.axes:
        yield from ("", *plane(run, lesson.axes, log=lesson.log_axes))
    yield from ("", textwrap.fill(run.ending, _WIDTH))


def _sample(step: SampleStep) -> Iterator[str]:
    names, skip = _neuron_names(step), 0 if step.bias else 1
    yield f"epoch {step.epoch:,}, sample {step.sample}"
    yield _line("inputs", "", f"{_vector(step.layers[0].inputs)}, target {_vector(step.targets)}")
    for layer, neurons in zip(step.layers, names, strict=True):
        for name, (bias, *weights), net, output in zip(neurons, layer.weights, layer.nets, layer.outputs, strict=True):
            terms = [_number(bias), *map(_product, weights, layer.inputs)]
            yield _line("net", name, f"{_sum(terms[skip:])} = {_number(net)}")
            yield _line("output", name, f"{layer.transfer}({_number(net)}) = {_number(output)}")
    for name, target, output, error in zip(names[-1], step.targets, step.layers[-1].outputs, step.errors, strict=True):
        yield _line("error", name, f"{_number(target)} - {_factor(output)} = {_number(error)}")
    yield from _deltas(step, names)
    for layer, neurons in zip(step.layers, names, strict=True):
        for name, old, delta, new in zip(neurons, layer.weights, layer.deltas, layer.new_weights, strict=True):
            if delta:
                change = f"{_product(step.rate, delta)} × {_vector((1, *layer.inputs)[skip:])}"
                yield _line("weights", name, f"{_vector(old[skip:])} + {change}")
                yield _line("", " " * len(name), f"= {_vector(new[skip:])}")
            else:
                yield _line("weights", name, f"stay {_vector(old[skip:])}")


def _deltas(step: SampleStep, names: list[list[str]]) -> Iterator[str]:
    """From the outputs backwards: the blame that reaches a neuron, times its slope."""
    blames = [_factor(error) for error in step.errors]
    for layer, neurons in zip(step.layers[::-1], names[::-1], strict=True):
        for unit, (name, delta) in enumerate(zip(neurons, layer.deltas, strict=True)):
            if layer.slopes:
                yield _line("delta", name, f"{blames[unit]} × slope {_factor(layer.slopes[unit])} = {_number(delta)}")
            elif delta != step.errors[unit]:
                yield _line("delta", name, f"the target, {_number(delta)}")
        _, *by_input = zip(*layer.weights, strict=True)
        blames = [f"({_sum(map(_product, weights, layer.deltas))})" for weights in by_input]


def _fit(step: FitStep) -> Iterator[str]:
    yield f"epoch {step.epoch:,}"
    for fit in step.fits:
        count = len(fit.outputs)
        squares = _number(fit.error**2 * count)
        yield f"{fit.trainer:15}error = sqrt(squared errors {squares} / {count} points) = {_number(fit.error)}"


def _competition(step: CompetitionStep) -> Iterator[str]:
    old, new = (_vector(weights[step.winner - 1]) for weights in (step.weights, step.new_weights))
    yield f"epoch {step.epoch:,}, sample {step.sample}"
    yield f"inputs       {_vector(step.inputs)}"
    for unit, (weights, distance) in enumerate(zip(step.weights, step.distances, strict=True), 1):
        yield f"prototype {unit}  {_vector(weights)} is {_number(distance)} away{', and wins' * (unit == step.winner)}"
    yield f"weights {step.winner}    {old} + {_number(step.rate)} × ({_vector(step.inputs)} - {old})"
    yield f"             = {new}"


def _recall(step: RecallStep, width: int) -> Iterator[str]:
    pulls = [weight * cell for weight, cell in zip(step.weights, step.state, strict=True)]
    on, off = sum(pull for pull in pulls if pull > 0), -sum(pull for pull in pulls if pull < 0)
    row, column = divmod(step.unit - 1, width)
    yield f"sweep {step.epoch}, unit {step.unit} (row {row + 1}, column {column + 1})"
    yield _line("net", "", f"{_number(on)} towards ink - {_number(off)} towards paper = {_number(step.net)}")
    yield _line("output", "", f"sign({_number(step.net)}) = {_number(step.new_state[step.unit - 1])}")
    fall = f"{_number(step.energy)} - 2 × {_number(abs(step.net))}"
    yield _line("energy", "", f"{fall} = {_number(step.new_energy)}")
    yield from pictures([step.state, step.new_state], width, " -> ")


def _epochs(run: Run, word: str) -> Iterator[str]:
    """Long runs change fastest at first, so they are sampled at 1, 2, 5, 10 and so on."""
    count = len(run.epochs)
    rounds = {step * 10**power for power in range(len(str(count))) for step in (1, 2, 5)} | {count}
    rows = [
        [f"{epoch.number:,}", *("" if figure is None else _number(figure) for figure in epoch.figures)]
        for epoch in run.epochs
        if count <= _MOST_ROWS or epoch.number in rounds
    ]
    return _table([word, *run.measures], rows)


def _result(run: Run, last: SampleStep) -> Iterator[str]:
    yield "Final weights, the bias first" if last.bias else "Final weights"
    for layer, neurons in zip(last.layers, _neuron_names(last), strict=True):
        for name, weights in zip(neurons, layer.new_weights, strict=True):
            yield "  " + f"{name}  {_vector(weights[0 if last.bias else 1 :])}".lstrip()
    yield ""
    rows = [list(map(_vector, row)) for row in zip(run.inputs, run.targets, run.answers, strict=True)]
    yield from _table(["inputs", "target", "output"], rows)


def _neuron_names(step: SampleStep) -> list[list[str]]:
    """h1, h2, ... for hidden neurons and o1, o2, ... for outputs. A lone neuron needs no name."""
    *hidden, outputs = (len(layer.nets) for layer in step.layers)
    if not hidden and outputs == 1:
        return [[""]]
    names = [[f"h{sum(hidden[:depth]) + unit + 1}" for unit in range(size)] for depth, size in enumerate(hidden)]
    return [*names, [f"o{unit + 1}" for unit in range(outputs)]]


def _table(headings: list[str], rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    return (("  " + "  ".join(map(str.rjust, row, widths))).rstrip() for row in (headings, *rows))


def _fitted(line: str) -> str:
    """Indent a line, and if it is too long, put its last term underneath."""
    most, plus, last = line.rpartition(" + ")
    return f"  {most}\n{' ' * 14}+ {last}" if plus and len(line) + 2 > _WIDTH else f"  {line}"


def _line(label: str, neuron: str, arithmetic: str) -> str:
    return f"{label:8}{neuron:3} {arithmetic}"


def _number(value: float) -> str:
    return f"{value:z.{6 if abs(value) < 0.01 else 4}f}".rstrip("0").rstrip(".")


def _factor(value: float) -> str:
    return f"({text})" if (text := _number(value)).startswith("-") else text


def _product(first: float, second: float) -> str:
    return f"{_number(first)} × {_factor(second)}"


def _sum(terms: Iterable[str]) -> str:
    return " + ".join(terms).replace("+ -", "- ")


def _vector(values: Sequence[float]) -> str:
    return _number(values[0]) if len(values) == 1 else f"({', '.join(map(_number, values))})"
