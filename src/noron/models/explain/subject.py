"""One target of a model, as something to put questions to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noron.arrays import Floats, Integers
from noron.errors import ColumnError, NoronError
from noron.messages import Message, listed, suggest
from noron.models.columns.inputs import Cells, Input, knows_blanks, main_inputs
from noron.models.columns.targets import Target
from noron.models.explain.population import Population, spread
from noron.models.explain.shortcut import Shortcut
from noron.models.schema import Description
from noron.options import Progress
from noron.tables.spelling import name_key

_CELLS_AT_ONCE = 2**20
_CELLS_ASKED = 2**23  # For one explanation of the whole model, as long as that leaves it the fewest rows.
_ROW_OVERHEAD = 64  # A row costs a network about as much as so many further cells.
_FEWEST_ROWS = 16
_STEPS, _FEWEST_STARTS, _MOST_STARTS, _DRAWS = 512, 8, 64, 16


@dataclass(frozen=True, eq=False)
class Setting:
    """Some ``cells`` to put in the column at ``place``, with the ``shares`` of the training rows that had them."""

    place: int
    cells: Floats
    shares: Floats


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
    def starts(self) -> Floats:
        """A few typical rows: of several draws, the one whose mean answer is nearest to the mean of all."""
        count = min(_MOST_STARTS, max(_FEWEST_STARTS, _STEPS // len(self.columns)))
        draws = [self._draw(count, seed=seed) for seed in range(_DRAWS)]
        means = self.answers(np.hstack(draws)).reshape(_DRAWS, count, -1).mean(axis=1)
        return draws[int(np.abs(means - means.mean(axis=0)).sum(axis=1).argmin())]

    @cached_property
    def turns(self) -> Integers:
        """The step at which each walk takes each column, shaped (columns, walks).

        Each start's random order is also walked backwards, which splits any two columns' joint effect exactly in half.
        """
        forwards = np.random.default_rng(0).random(self.starts.shape).argsort(axis=0)
        return np.hstack([forwards, len(forwards) - 1 - forwards])

    def walks_to(self, own: Floats) -> Floats:
        """Answer as the starts take on a row's ``own`` cells. The result is shaped (steps + 1, walks, classes or 1)."""
        (width, walks), starts = self.turns.shape, np.tile(self.starts, 2)
        if self.shortcut and not self._needs_whole_model(np.column_stack([self.starts, own])):
            return self.shortcut.along(self.starts, own, self.turns[:, : walks // 2]).reshape(width + 1, walks, -1)

        def make(numbers: Integers) -> Floats:
            step, walk = np.divmod(numbers, walks)
            return np.where(self.turns[:, walk] < step, own[:, None], starts[:, walk])

        return self.ask((width + 1) * walks, make).reshape(width + 1, walks, -1)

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
            and not (self._needs_whole_model(rows) or self._needs_whole_model(cells, places))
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

    def _needs_whole_model(self, lines: Floats, places: Integers | None = None) -> bool:
        """The shortcut has no surrogate and no trend. The ``lines`` of cells are for some columns' places, or all."""
        columns = self.columns if places is None else [self.columns[place] for place in places]
        trend = self.target.trend
        return any(
            (source.is_blank(line).any() and not knows_blanks(source, self.description.rows))
            or (trend is not None and source.name == trend.column and (line > trend.end).any())
            for source, line in zip(columns, lines, strict=True)
        )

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
