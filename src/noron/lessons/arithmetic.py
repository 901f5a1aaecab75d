"""A step written out as arithmetic that can be followed by hand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from noron.lessons.steps import BatchStep, CompetitionStep, FitStep, Layers, RecallStep, SampleStep, Step
from noron.lessons.unsupervised import FEW_PROTOTYPES
from noron.messages import LanguageName, digits, marks, say, speaking
from noron.messages.language import current

_Row = tuple[str, str, str]
"""A line: the last part of its label's code, its neuron and its arithmetic."""


@dataclass(frozen=True)
class WorkedLine:
    """``text`` that begins with an equals sign continues the line before."""

    label: str
    neuron: str
    text: str


@dataclass(frozen=True)
class Working:
    heading: str
    lines: tuple[WorkedLine, ...]


def worked(step: Step, language: LanguageName | None = None) -> Working:
    """Write a step out. Numbers are rounded only here, so a line worked by hand may differ in its last digits."""
    with speaking(language or current()):
        return _working(step)


def _working(step: Step) -> Working:
    heading = say("lessons.step.epoch", epoch=step.epoch)
    match step:
        case SampleStep() | CompetitionStep():
            heading = say("lessons.step.sample", epoch=step.epoch, sample=step.sample)
            rows = _sample(step) if isinstance(step, SampleStep) else _competition(step)
        case BatchStep():
            rows = _batch(step)
        case FitStep():
            rows = (("", fit.trainer, _root_mean_square(fit.error, len(fit.outputs))) for fit in step.fits)
        case RecallStep():
            row, column = divmod(step.unit - 1, round(len(step.state) ** 0.5))
            heading = say("lessons.step.unit", sweep=step.epoch, unit=step.unit, row=row + 1, column=column + 1)
            rows = _recall(step)
    lines = (WorkedLine(label and say(f"lessons.label.{label}"), neuron, text) for label, neuron, text in rows)
    return Working(heading, tuple(lines))


def neuron_names(weights: Layers) -> list[list[str]]:
    """h1, h2, ... for hidden neurons and o1, o2, ... for outputs. A lone neuron needs no name."""
    *hidden, outputs = map(len, weights)
    if not hidden and outputs == 1:
        return [[""]]
    names = [[f"h{sum(hidden[:depth]) + unit + 1}" for unit in range(size)] for depth, size in enumerate(hidden)]
    return [*names, [f"o{unit + 1}" for unit in range(outputs)]]


def number(value: float) -> str:
    if abs(value) >= 1e6:
        return digits(value, ".4g")
    return digits(value, "z.6f" if abs(value) < 0.01 else "z.4f").rstrip("0").rstrip(".,")


def vector(values: Sequence[float]) -> str:
    """A language with a decimal comma parts a list with semicolons."""
    separator = "; " if marks()[0] == "," else ", "
    return number(values[0]) if len(values) == 1 else f"({separator.join(map(number, values))})"


def _sample(step: SampleStep) -> Iterator[_Row]:
    names, skip = neuron_names(step.new_weights), 0 if step.bias else 1
    yield "inputs", "", say("lessons.line.sample", inputs=vector(step.layers[0].inputs), target=vector(step.targets))
    for layer, neurons in zip(step.layers, names, strict=True):
        for name, (bias, *weights), net, output in zip(neurons, layer.weights, layer.nets, layer.outputs, strict=True):
            terms = [number(bias), *map(_product, weights, layer.inputs)]
            yield "net", name, f"{_sum(terms[skip:])} = {number(net)}"
            yield "output", name, f"{layer.transfer}({number(net)}) = {number(output)}"
    for name, target, output, error in zip(names[-1], step.targets, step.layers[-1].outputs, step.errors, strict=True):
        yield "error", name, f"{number(target)} - {_factor(output)} = {number(error)}"
    yield from _deltas(step, names)
    for layer, neurons in zip(step.layers, names, strict=True):
        for unit, (name, delta) in enumerate(zip(neurons, layer.deltas, strict=True)):
            old, new = (vector(weights[unit][skip:]) for weights in (layer.weights, layer.new_weights))
            changes = [f"{_product(step.rate, delta)} × {vector((1, *layer.inputs)[skip:])}"] if delta else []
            if layer.last_changes:
                changes.append(f"{number(step.momentum)} × {vector(layer.last_changes[unit][skip:])}")
            if changes:
                yield from _moved(name, " + ".join([old, *changes]), new)
            else:
                yield "weights", name, say("lessons.line.stay", weights=old)


def _deltas(step: SampleStep, names: list[list[str]]) -> Iterator[_Row]:
    """From the outputs backwards: the blame that reaches a neuron, times its slope."""
    blames = [_factor(error) for error in step.errors]
    for layer, neurons in zip(step.layers[::-1], names[::-1], strict=True):
        for unit, (name, delta) in enumerate(zip(neurons, layer.deltas, strict=True)):
            if layer.slopes:
                values = {"blame": blames[unit], "slope": _factor(layer.slopes[unit]), "delta": number(delta)}
                yield "delta", name, say("lessons.line.delta", **values)
            elif delta != step.errors[unit]:
                yield "delta", name, say("lessons.line.target", delta=number(delta))
        _, *by_input = zip(*layer.weights, strict=True)
        blames = [f"({_sum(map(_product, weights, layer.deltas))})" for weights in by_input]


def _batch(step: BatchStep) -> Iterator[_Row]:
    for layer in zip(neuron_names(step.weights), step.weights, step.downhill, step.new_weights, strict=True):
        for name, old, downhill, new in zip(*layer, strict=True):
            change = vector([after - before for before, after in zip(old, new, strict=True)])
            yield "downhill", name, say("lessons.line.downhill", downhill=vector(downhill))
            values = {"old": vector(old), "trainer": step.trainer, "change": change}
            yield from _moved(name, say("lessons.line.change", **values), vector(new))
    yield "", "", _root_mean_square(step.new_error, step.samples)


def _root_mean_square(error: float, count: int) -> str:
    return say("lessons.line.error", squares=number(error * error * count), count=count, error=number(error))


def _competition(step: CompetitionStep) -> Iterator[_Row]:
    """Of a large map, only the winner, a neighbour and the unit farthest from it on the grid are written out."""
    winner, units = step.winner - 1, range(len(step.weights))
    yield "inputs", "", vector(step.inputs)
    for unit in units if len(units) <= FEW_PROTOTYPES else [winner]:
        values = {"weights": vector(step.weights[unit]), "distance": number(step.distances[unit])}
        yield "prototype", str(unit + 1), say("lessons.line.wins" if unit == winner else "lessons.line.away", **values)
    by_gap = sorted(units, key=step.gaps.__getitem__)
    for unit in dict.fromkeys([winner, by_gap[1], by_gap[-1]] if step.radius else [winner]):
        name, old, share = str(unit + 1), vector(step.weights[unit]), number(step.rate)
        if unit != winner:
            values = {"gap": number(step.gaps[unit]), "radius": number(step.radius), "pull": number(step.pulls[unit])}
            yield "pull", name, say("lessons.line.pull", **values)
            share = _product(step.rate, step.pulls[unit])
        yield from _moved(name, f"{old} + {share} × ({vector(step.inputs)} - {old})", vector(step.new_weights[unit]))


def _recall(step: RecallStep) -> Iterator[_Row]:
    pulls = [weight * cell for weight, cell in zip(step.weights, step.state, strict=True)]
    ink, paper = sum(pull for pull in pulls if pull > 0), -sum(pull for pull in pulls if pull < 0)
    yield "net", "", say("lessons.line.recall", ink=number(ink), paper=number(paper), net=number(step.net))
    yield "output", "", f"sign({number(step.net)}) = {number(step.new_state[step.unit - 1])}"
    yield "energy", "", f"{number(step.energy)} - 2 × {number(abs(step.net))} = {number(step.new_energy)}"


def _moved(neuron: str, change: str, new: str) -> tuple[_Row, _Row]:
    return ("weights", neuron, change), ("", neuron, f"= {new}")


def _factor(value: float) -> str:
    return f"({text})" if (text := number(value)).startswith("-") else text


def _product(first: float, second: float) -> str:
    return f"{number(first)} × {_factor(second)}"


def _sum(terms: Iterable[str]) -> str:
    return " + ".join(terms).replace("+ -", "- ")
