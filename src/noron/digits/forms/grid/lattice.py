"""Choosing which lines are rules, by how they meet, and making tables of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from noron.arrays import Flags, Floats, Integers
from noron.digits.forms.grid.flattening import box
from noron.digits.forms.grid.gaps import with_faint_rules
from noron.digits.forms.grid.lines import Lines, follow_lines, without_notebook
from noron.digits.preprocess.images import Grey

# Shares of a cell's side that are drawn.
_SOLID, _DRAWN, _ABSENT = 0.93, 0.8, 0.15

_DOUBLE = 0.33  # Of a row. Rules that are nearer are one.
_FADED = 0.55  # Of a rule's ink. A side is missing only if it would be so for a rule that faint.
_GAP = 0.3  # Of the least ink that its other sides have.
_OBLONG = 1.12  # A grid of squares has no headings.
_HEADING_ROWS = 2
_ROUGH = 0.12


@dataclass(frozen=True)
class Lattice:
    """The rules that run ``across`` and ``down`` a flattened picture."""

    across: Lines
    down: Lines
    is_doubtful: bool = False
    """Whether a line in it may or may not be a rule."""

    @property
    def transposed(self) -> "Lattice":
        return Lattice(self.down, self.across, self.is_doubtful)

    @property
    def is_empty(self) -> bool:
        return min(len(self.across), len(self.down)) < 2

    @property
    def is_table(self) -> bool:
        """Whether most sides of cells are drawn, which is not so where a keyboard or a desk's grain makes lines."""
        return not self.is_empty and all((cover > _SOLID).mean() > 0.5 and cover.mean() > 0.7 for cover in self.covers)

    @cached_property
    def nodes(self) -> Floats:
        x = np.tile(self.down.places, (len(self.across), 1))
        for _ in range(2):
            y = np.take_along_axis(self.across.paths, _pixels(x, self.across), axis=1)
            x = np.take_along_axis(self.down.paths, _pixels(y.T, self.down), axis=1).T
        return np.stack([x, y], axis=2)

    @cached_property
    def covers(self) -> tuple[Floats, Floats]:
        """For each rule across, and each down, how much is drawn of each cell's side along it."""
        return self.across.cover(self.nodes[..., 0]), self.down.cover(self.nodes[..., 1].T)

    @property
    def row(self) -> float:
        """The usual cell's shorter side."""
        return min(_usual(np.diff(lines.places)) for lines in (self.across, self.down))

    @property
    def bend(self) -> float:
        """How far the least level rule strays, in pixels."""
        return float(max(np.ptp(self.nodes[..., 1], axis=1).max(), np.ptp(self.nodes[..., 0], axis=0).max()))

    def points(self) -> Integers:
        """Return (along, across, line) for points that are drawn on the rules across."""
        lines, x = self.across, np.arange(self.across.paths.shape[1])
        is_within = (x >= self.nodes[:, :1, 0]) & (x <= self.nodes[:, -1:, 0])
        line, along = np.nonzero(lines.present & is_within & (x % 2 == 0))
        return np.column_stack([along, lines.paths[line, along].round().astype(int), line])

    def _missing(self) -> Flags:
        """Which sides of cells are not drawn on the inner rules across. A heading's words may stand in their middle."""
        lines, x = self.across, self.nodes[..., 0]
        stops = (x[:, :-1, None] + np.diff(x)[..., None] * (0.12, 0.3, 0.7, 0.88)).reshape(len(x), -1)
        faded = np.pad(replace(lines, levels=_FADED * lines.levels).cover(stops), ((0, 0), (0, 1)))
        faded = faded.reshape(len(x), -1, 4)[..., :3]
        # Headings are at one end of the way in which cells are short, whichever way up the table is.
        line, place = np.minimum(np.indices(faded.shape[:2]), np.indices(faded.shape[:2])[:, ::-1, ::-1])
        shape = float((np.median(np.abs(np.diff(lines.places))) + 1) / (np.median(np.abs(np.diff(x))) + 1))
        is_heading = ((line if shape < 1 else place) < _HEADING_ROWS) & (max(shape, 1 / shape) > _OBLONG)
        is_absent, is_broken = faded.mean(axis=2) < _ABSENT, self._broken()
        if shape >= 1 and is_broken.shape[1] > 3:  # A merged heading in the second row stands under another.
            is_broken[:, [1, -2]] &= (is_absent | is_broken)[:, [0, -1]]
        return np.asarray(is_absent | (is_heading & is_broken))[1:-1]

    def _broken(self) -> Flags:
        """Which sides have a gap in each half, on a rule that elsewhere has none. Words stop short of corners."""
        x = self.nodes[..., 0]
        at = _pixels(x[:, :-1, None] + np.diff(x)[..., None] * np.linspace(0.05, 0.95, 24), self.across)
        ink = np.take_along_axis(self.across.ink, at.reshape(len(x), -1), axis=1)
        halves = ink.reshape(len(x), -1, 2, 12)
        least, words = halves.min(axis=3), halves.reshape(len(x), -1, 24)[..., 5:-5].max(axis=2)
        usual = np.median(least.min(axis=2), axis=1, keepdims=True)
        return np.asarray((least.max(axis=2) < _GAP * np.minimum(usual, words)) & (usual > 2 * self.across.floor))

    def spans(self) -> Integers:
        """Return the cells. In the body a faded rule is likelier than a merged cell, so it takes more to make one."""
        rows, columns = len(self.across) - 1, len(self.down) - 1
        joined = np.zeros((2 * rows - 1, 2 * columns - 1), np.uint8)
        joined[::2, ::2] = 1
        joined[1::2, ::2], joined[::2, 1::2] = self._missing(), self.transposed._missing().T
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined, connectivity=4)
        left, top, width, height = boxes[:, :4].T
        whole = np.column_stack([top, left, top + height + 1, left + width + 1]) // 2
        cells, firsts = labels[::2, ::2].ravel(), np.indices((rows, columns)).reshape(2, -1).T
        is_block = np.bincount(cells, minlength=len(whole)) == np.prod(whole[:, 2:] - whole[:, :2], axis=1)
        return np.unique(np.where(is_block[cells, None], whole[cells], np.hstack([firsts, firsts + 1])), axis=0)


def _pixels(places: Floats, lines: Lines) -> Integers:
    return np.asarray(places.round().astype(int).clip(0, lines.paths.shape[1] - 1))


def _usual(gaps: Floats) -> float:
    """The median, leaving out the gaps within double rules."""
    return float(np.median(gaps[gaps >= _DOUBLE * np.median(gaps)]))


def find_lattices(ink: Grey) -> Iterator[Lattice]:
    """Yield each table in a flattened picture."""
    turned = np.asarray(cv2.transpose(ink), np.uint8)
    lattice = Lattice(follow_lines(ink), follow_lines(turned))
    if lattice.is_empty:
        return
    lattice = _pruned(Lattice(*without_notebook(lattice.across, lattice.down)))
    for rows in _blocks(lattice):
        for columns in _blocks(rows.transposed):
            if (table := _pruned(columns.transposed)).is_table and _has_bare_paper(table, ink):
                table = _filled(_filled(table, ink).transposed, turned).transposed
                yield _with_open_sides(_with_open_sides(table).transposed).transposed


def _filled(lattice: Lattice, ink: Grey) -> Lattice:
    across, is_doubtful = with_faint_rules(lattice.across, ink, lattice.down.places[[0, -1]], lattice.row)
    return Lattice(across, lattice.down, is_doubtful or lattice.is_doubtful)


def _has_bare_paper(lattice: Lattice, ink: Grey) -> bool:
    """In a rough texture there is ink along any line."""
    (left, top), (right, bottom) = lattice.nodes[[0, -1], [0, -1]].astype(int).clip(0)
    within = ink[top : bottom + 1 : 3, left : right + 1 : 3]
    return bool(within.size and np.quantile(within, 0.4) < 0.3 * np.median(lattice.across.levels))


def _pruned(lattice: Lattice) -> Lattice:
    """Drop the lines that are writing. Each one dropped makes cells longer, and so the test of the others harder."""
    for nearest in (0, 0.6 * _DOUBLE, _DOUBLE, _DOUBLE):
        if lattice.is_empty:
            break
        (across, down), row = lattice.covers, lattice.row
        rules_across, rules_down = (
            _without_rough(lines[_are_rules(lines, cover, np.diff(others.places), row)], nearest * row, row)
            for lines, cover, others in ((lattice.across, across, lattice.down), (lattice.down, down, lattice.across))
        )
        lattice = Lattice(rules_across, rules_down)
    return lattice


def _without_rough(lines: Lines, nearest: float, row: float) -> Lines:
    """Merge double rules, and drop rough lines too near a neighbour: writing that is unbroken down a narrow column."""
    if len(lines := lines.merged(nearest)) < 3:
        return lines
    gaps = np.diff(lines.places)
    is_near = np.minimum(np.r_[gaps, np.inf], np.r_[np.inf, gaps]) < 0.7 * row
    return lines[~(is_near & _are_rough(lines))]


def _are_rules(lines: Lines, cover: Floats, lengths: Floats, row: float) -> Flags:
    """A rule runs from one crossing to the next, as far as most others do, or without a flaw under a heading."""
    drawn = ((cover - _DRAWN) / (_SOLID - _DRAWN)).clip(0, 1) @ lengths
    flawless = (cover > 0.98).view(np.uint8)
    runs = cv2.morphologyEx(flawless, cv2.MORPH_OPEN, box(1, 2), anchor=(0, 0), borderValue=(0,)).sum(axis=1) > 0
    is_clean = (cover * (cover < _SOLID)) @ lengths < 0.2 * ((cover < _SOLID) @ lengths) + 1
    is_part = runs & is_clean & (flawless @ lengths > 2.5 * row)
    is_rough = _are_rough(lines)
    return np.asarray((drawn > np.where(is_rough, 0.8, 0.55) * np.quantile(drawn, 0.85)) | (is_part & ~is_rough))


def _are_rough(lines: Lines) -> Flags:
    roughness = lines.roughness
    return np.asarray(roughness > max(2 * float(np.median(roughness)), _ROUGH))


def _blocks(lattice: Lattice) -> Iterator[Lattice]:
    """Part the rows wherever no rule runs down between two: a gap, or the way to an underline or the paper's edge."""
    if lattice.is_empty:
        return
    across, down = (cover > _DRAWN for cover in lattice.covers)
    is_column = _are_ruled(across)
    own = np.r_[is_column, False] | np.r_[False, is_column]  # Not the sides of a frame round the table.
    if not own.any():
        return
    is_row = _are_ruled(down[own]) | down[own][[0, -1]].all(axis=0) | (np.median(lattice.covers[1][own], axis=0) > 0.65)
    for first, last in pairwise([0, *(np.flatnonzero(~is_row) + 1), len(lattice.across)]):
        if last - first > 1:
            yield Lattice(lattice.across[first:last], lattice.down)


def _are_ruled(is_drawn: Flags) -> Flags:
    """Which rows have more rules down them than a frame would give."""
    drawn = is_drawn.sum(axis=0)
    return np.asarray((drawn > max(2, 0.3 * drawn.max())) | (drawn >= max(0.65 * drawn.max(), 1)))


def _with_open_sides(lattice: Lattice) -> Lattice:
    """Add a rule where the rules across end, if they go on past the last rule down."""
    down, row, present = lattice.down, lattice.row, lattice.across.present
    bridged = cv2.morphologyEx(present.view(np.uint8), cv2.MORPH_CLOSE, box(1, 3)).view(bool)
    paths, every = list(down.paths), np.arange(down.paths.shape[1])
    for side, way in ((0, -1), (-1, 1)):
        starts = _pixels(lattice.nodes[:, side, 0], lattice.across)
        reach = np.array([np.r_[line[at::way], False].argmin() for line, at in zip(bridged, starts, strict=True)])
        usual = np.quantile(reach, 0.4)
        if usual > max(0.2 * row, 5):
            agree = np.abs(reach - usual) <= max(0.25 * usual, np.abs(reach - usual).min())
            y, x = lattice.nodes[agree, side, 1], (starts + way * (reach - 1))[agree]
            path = np.polyval(np.polyfit(y, x, min(1, len(y) - 1)), every)
            paths.insert(len(paths) * (way > 0), path)
    before = int(paths[0][0] != down.paths[0, 0])
    added = before, len(paths) - len(down) - before
    lines = Lines(np.array(paths), np.pad(down.ink, (added, (0, 0))), np.pad(down.levels, added), down.floor)
    return replace(lattice, down=lines)
