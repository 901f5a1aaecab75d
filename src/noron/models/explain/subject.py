"""One target of a model, as something to put questions to."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noron.arrays import Flags, Floats, Integers
from noron.errors import ColumnError, NoronError
from noron.messages import Message, listed, suggest
from noron.models.columns.anchored import Anchored
from noron.models.columns.inputs import Cells, Input, knows_blanks, main_inputs
from noron.models.columns.targets import Target
from noron.models.explain.gradients import Gradients
from noron.models.explain.population import Population, spread
from noron.models.explain.shortcut import Shortcut
from noron.models.schema import Description
from noron.options import Progress
from noron.tables.spelling import name_key

_CELLS_AT_ONCE = 2**20
_CELLS_ASKED = 2**23  # For one explanation of the whole model, as long as that leaves it the fewest rows.
_ROW_OVERHEAD = 64  # A row costs a network about as much as so many further cells.
_FEWEST_ROWS = 16
_WIDE = 48  # From so many inputs on, the shortcut pays even for replacing one cell.
_MANY_FOR_QUANTITY, _MANY_FOR_CLASSES = 25, 12  # From so many columns on, gradients do better than walks.
_FEWEST_STARTS, _MOST_STARTS = 8, 64
_STEPS_FOR_QUANTITY, _STEPS_FOR_CLASSES = 200, 320  # A chance levels off at 0 and 1, so its walks differ more.
_FEW_PAIRS, _PAIRS_FOR_CLASSES = 48, 160  # Of gradients, for a row.
_DRAWS, _PROBES, _PROBE_STEPS, _PROBE_TERMS = 16, 12, 2**17, 2**18


@dataclass(frozen=True, eq=False)
class Setting:
    """Some ``cells`` to put in the column at ``place``, with the ``shares`` of the training rows that had them."""

    place: int
    cells: Floats
    shares: Floats


@dataclass(frozen=True, eq=False)
class Walks:
    """Typical rows to start from, their ``answers``, and the ``order`` in which each takes on another row's cells.

    Each order is also walked backwards, which splits any two columns' joint effect exactly in half.
    """

    starts: Floats  # Shaped (columns, walks), as the order is.
    order: Integers
    answers: Floats
    gradients: Gradients | None = None  # If it has them, they stand in for the steps wherever they can.


@dataclass(frozen=True, eq=False)
class Subject:
    """Here rows are matrices of cells, shaped (columns, rows), and answers are shaped (rows, classes or 1)."""

    description: Description
    answer: Callable[[Cells], list[Floats]]
    index: int
    shortcut: Shortcut | None = None

    @property
    def target(self) -> Target:
        return self.description.targets[self.index]

    @cached_property
    def columns(self) -> list[Input]:
        """A target that is an input for the others is none for itself, and is listed only if there is no other."""
        every = main_inputs(self.description.inputs)
        return [source for source in every if source.name != self.target.name] or every

    @cached_property
    def names(self) -> list[str]:
        return [source.name for source in self.columns]

    @cached_property
    def population(self) -> Population:
        known = self.description
        habits = dict(zip(known.columns, known.population.habits, strict=True))
        return Population([habits[name] for name in self.names], known.population.extremes)

    def cells(self, rows: Floats) -> Cells:
        """Give each input its column's cells. A date feeds several, and the target's own cells are never heeded."""
        by_name, unheeded = dict(zip(self.names, rows, strict=True)), np.zeros(rows.shape[1])
        return [by_name.get(source.name, unheeded) for source in self.description.inputs]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name_key(name): place for place, name in enumerate(self.names)}

    def place(self, column: str) -> int:
        """Find a column by its name, however that is capitalised or spaced."""
        known, key = self.description, name_key(name := str(column))
        if key in self._places:
            return self._places[key]
        unused = known.left_out | {target.name: Message("explain.is-the-target") for target in known.targets}
        for other, reason in unused.items():
            if name_key(other) == key:
                raise ColumnError("explain.column-unused", other=other, reason=reason, names=listed(self.names))
        raise ColumnError("explain.no-such-column", name=name, advice=suggest(name, self.names))

    def ask(self, count: int, make: Callable[[Integers], Floats], progress: Progress | None = None) -> Floats:
        """Answer for ``count`` rows, which ``make`` builds from their numbers a block at a time."""
        answers = np.empty((count, self.target.head.units))
        size = max(_FEWEST_ROWS, _CELLS_AT_ONCE // (len(self.columns) + _ROW_OVERHEAD))
        for start in range(0, count, size):
            rows = make(numbers := np.arange(start, min(start + size, count)))
            answers[numbers] = self.answer(self.cells(rows))[self.index].reshape(len(numbers), -1)
            if progress:
                progress((start + len(numbers)) / count)
        return answers

    def answers(self, rows: Floats) -> Floats:
        return self.ask(rows.shape[1], lambda numbers: rows[:, numbers])

    def typical_rows(self, *, uses: int, most: int) -> Floats:
        """Draw synthetic rows, as many as there is time for if each is to be answered ``uses`` times."""
        affordable = _CELLS_ASKED // (max(1, uses) * (len(self.columns) + self.target.head.units + _ROW_OVERHEAD))
        return self._draw(min(most, max(_FEWEST_ROWS, affordable)), seed=0)

    @cached_property
    def walks(self) -> Walks:
        """A few walks: of several draws, the one that explains some typical rows most nearly as all together do."""
        width, random = len(self.columns), np.random.default_rng(0)
        steps = _STEPS_FOR_CLASSES if self.target.labels else _STEPS_FOR_QUANTITY
        count = min(_MOST_STARTS, max(_FEWEST_STARTS, steps // width))
        starts = np.hstack([self._draw(count, seed=seed) for seed in range(_DRAWS)])
        every = self._walks(starts, random.random(starts.shape).argsort(axis=0), _FEW_PAIRS // count or 1)
        found = every.answers.T
        probes = min(_PROBES, _PROBE_STEPS // (2 * starts.size * (1 + self.target.head.units // _ROW_OVERHEAD)))
        if probes and not (every.gradients and every.gradients.size > _PROBE_TERMS):
            credits = self.credits(every, self._draw(_PROBES, seed=_DRAWS)[:, :probes], None)[1]
            found = np.vstack([found, credits.reshape(-1, starts.shape[1]) / np.sqrt(probes)])
        means = found.reshape(-1, _DRAWS, count).mean(axis=2)
        best = np.square(means - means.mean(axis=1, keepdims=True)).sum(axis=0).argmin()
        kept = np.arange(count) + best * count
        pairs = _PAIRS_FOR_CLASSES if self.target.labels else _FEW_PAIRS
        return self._walks(starts[:, kept], every.order[:, kept], pairs // count or 1)

    def _walks(self, starts: Floats, order: Integers, pairs: int) -> Walks:
        many = _MANY_FOR_CLASSES if self.target.labels else _MANY_FOR_QUANTITY
        # Each class adds to the cost of a gradient, as each column does to that of a walk.
        is_wide = len(starts) >= max(many, self.target.head.units)
        shortcut = self.shortcut if is_wide and not self._needs_whole_model(starts).any() else None
        return Walks(starts, order, self.answers(starts), Gradients(shortcut, starts, pairs) if shortcut else None)

    def credits(self, walks: Walks, rows: Floats, asked: int | None) -> tuple[Integers, Floats]:
        """Return each row's class (the one ``asked`` for, or its likeliest), and what each column's step adds to it.

        That is the mean of a walk's two directions, shaped (rows, columns, walks).
        """
        ends, each = self.answers(rows), np.arange(rows.shape[1])
        classes = ends.argmax(axis=1) if asked is None else np.full(len(ends), asked)
        whole, credits = ends[each, classes, None] - walks.answers.T[classes], np.empty((len(ends), *walks.order.shape))
        walked = np.ones(len(ends), bool)
        if walks.gradients and (quick := ~(walked := self._needs_whole_model(rows))).any():
            credits[quick] = walks.gradients.credits(rows[:, quick], classes[quick], whole[quick])
        if walked.any():
            heights = self.between(walks, rows[:, walked])[each[: walked.sum()], ..., classes[walked]]
            length = whole[walked, None]
            steps = np.diff(heights[:, 0] - heights[:, 1], axis=1, prepend=-length, append=length) / 2
            credits[walked] = np.take_along_axis(steps, walks.order.argsort(axis=0)[None], axis=1)
        return classes, credits

    def between(self, walks: Walks, rows: Floats) -> Floats:
        """Answer between the ends of the walks to some rows, shaped (rows, 2, columns - 1, walks, classes or 1).

        After each step, first a start has the row's cells in the columns passed so far, and then in all the others.
        """
        (width, count), turns = walks.order.shape, walks.order.argsort(axis=0)
        answers = np.empty((rows.shape[1], 2, width - 1, count, self.target.head.units))
        slow = np.ones(len(answers), bool)
        if self.shortcut and width > 1 and not self._needs_whole_model(walks.starts).any():
            slow = self._needs_whole_model(rows)
            if not slow.all():
                answers[~slow] = self.shortcut.along(walks.starts, walks.order, rows[:, ~slow])
        rest, shape = rows[:, slow], (int(slow.sum()), *answers.shape[1:])

        def make(numbers: Integers) -> Floats:
            row, backwards, step, walk = np.unravel_index(numbers, shape[:-1])
            is_own = (turns.take(walk, axis=1) <= step) != backwards
            return np.where(is_own, rest.take(row, axis=1), walks.starts.take(walk, axis=1))

        answers[slow] = self.ask(math.prod(shape[:-1]), make).reshape(shape)
        return answers

    def with_each(self, rows: Floats, settings: Sequence[Setting], progress: Progress | None = None) -> Floats:
        """Answer for the rows under each setting in turn. The result is shaped (settings, rows, classes or 1)."""
        count = rows.shape[1]
        cells = np.array([spread(setting.cells, setting.shares, count) for setting in settings]).reshape(-1, count)
        return self.with_replaced(rows, np.array([setting.place for setting in settings], np.int64), cells, progress)

    def with_replaced(self, rows: Floats, places: Integers, cells: Floats, progress: Progress | None = None) -> Floats:
        """Answer for the rows again and again, each time with one line of ``cells`` in the column at its place."""
        count, shape = rows.shape[1], (*cells.shape, self.target.head.units)
        if (
            self.shortcut
            and len(places)
            and len(self.shortcut.inputs) > _WIDE
            and not (self._needs_whole_model(rows) | self._needs_whole_model(cells, places)).any()
        ):
            blocks = []
            for block in self.shortcut.replacing(rows, places, cells):
                blocks.append(block)
                if progress:
                    progress(sum(map(len, blocks)) / cells.size)
            return np.concatenate(blocks).reshape(shape)

        def make(numbers: Integers) -> Floats:
            turn, row = np.divmod(numbers, count)
            changed = rows[:, row]
            changed[places[turn], np.arange(len(numbers))] = cells[turn, row]
            return changed

        return self.ask(cells.size, make, progress).reshape(shape)

    def _needs_whole_model(self, lines: Floats, places: Integers | None = None) -> Flags:
        """Mark the rows that need a surrogate, a trend or an anchor, which the shortcut lacks.

        The ``lines`` of cells are for some columns' places, or all.
        """
        columns = self.columns if places is None else [self.columns[place] for place in places]
        trend, marks = self.target.trend, np.full(lines.shape[1], isinstance(self.target, Anchored))
        for source, line in zip(columns, lines, strict=True):
            if not knows_blanks(source, self.description.rows):
                marks |= source.is_blank(line)
            if trend is not None and source.name == trend.column:
                marks |= line > trend.end
        return marks

    def _draw(self, count: int, *, seed: int) -> Floats:
        return self.population.draw(self.columns, count, np.random.default_rng(seed))


def target_place(targets: Sequence[Target], target: str | None) -> int:
    names = [each.name for each in targets]
    if target is None and len(names) > 1:
        raise NoronError("explain.which-target", names=listed(names))
    for place, name in enumerate(names):
        if target is None or name_key(str(target)) == name_key(name):
            return place
    raise ColumnError("explain.no-such-target", target=target, advice=suggest(str(target), names))
