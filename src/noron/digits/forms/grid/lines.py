"""Following each line that may be a rule across a flattened picture."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np

from noron.arrays import Flags, Floats, Integers
from noron.digits.forms.grid.flattening import FAINTEST, box, ridges_of
from noron.digits.preprocess.images import Grey

# In pixels.
_STRIP = 8
_WANDER = 6  # How far a line may stray from level.
_SHORTEST = 41

_TURN_COST = 0.4  # Of a step up or down, where a strip of the line gains 1.
_PRESENT = 0.36  # Of a line's usual ink.
_SMOOTH = 0.2  # Of roughness.
_PAPER = 0.62  # A notebook's lines have at most this share of the ink of the rules drawn over them.


@dataclass(frozen=True)
class Lines:
    """Nearly level lines, from the top. At each pixel along them: their ``paths``, and the ``ink`` there.

    ``levels`` is each line's usual ink, and ``floor`` the least that counts.
    """

    paths: Floats
    ink: Floats
    levels: Floats
    floor: float = FAINTEST * 0.7

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, which: Flags | Integers | slice) -> Self:
        return type(self)(self.paths[which], self.ink[which], self.levels[which], self.floor)

    @property
    def places(self) -> Floats:
        return np.asarray(self.paths[:, ::_STRIP].mean(axis=1))

    @property
    def present(self) -> Flags:
        return np.asarray(self.ink > np.maximum(_PRESENT * self.levels, self.floor)[:, None])

    @property
    def roughness(self) -> Floats:
        """How much the ink changes along each line, which is little on a rule and much on writing."""
        changes = np.abs(self.ink[:, 4::2] - self.ink[:, :-4:2]).clip(max=255)
        return _medians(changes, self.present[:, 4::2]) / self.levels

    def cover(self, crossings: Floats) -> Floats:
        """Return the share of each line that is drawn, between each of its ``crossings`` and the next."""
        at = crossings.round().astype(int).clip(0, self.ink.shape[1] - 1)
        drawn = np.take_along_axis(self.present.cumsum(axis=1), at, axis=1)
        return np.asarray(np.diff(drawn) / np.maximum(np.diff(at), 1))

    def merged(self, nearest: float) -> Self:
        """Make one line of each double rule, and of a rule that was followed twice."""
        present = self.present
        both = (present[1:] & present[:-1])[:, ::_STRIP]
        near = np.diff(self.paths[:, ::_STRIP], axis=0) < nearest
        apart = ((near & both).sum(axis=1) <= 0.4 * both.sum(axis=1)) & (near.mean(axis=1) < 0.5)
        if apart.all():
            return self
        starts = np.flatnonzero(np.r_[True, apart])
        paths, ink, levels = self.paths[starts], self.ink[starts], self.levels[starts]
        for line, (first, last) in enumerate(pairwise([*starts, len(self)])):
            if last - first > 1:
                nearby = cv2.blur(present[first:last].astype(np.float64), (_SHORTEST, 1))
                nearby = cv2.dilate(
                    nearby, box(1, _SHORTEST)
                )  # Or a rule would lose its weight at the table's corners.
                weights = (nearby**6 + 1e-3) * ((self.levels[first:last] * nearby.mean(axis=1)) ** 2 + 1e-6)[:, None]
                paths[line] = np.average(self.paths[first:last], axis=0, weights=weights)
                levels[line] = np.average(self.levels[first:last], weights=weights.sum(axis=1))
                ink[line] = self.ink[first:last].max(axis=0)
        return type(self)(paths, ink, levels, self.floor)


def follow_lines(ink: Grey) -> Lines:
    """Return every line that is level and unbroken for some way."""
    height, width = ink.shape
    ridges, thick = ridges_of(ink), cv2.dilate(ink, box(3, 1))
    unbroken = cv2.morphologyEx(cv2.blur(thick, (3, 1)), cv2.MORPH_OPEN, box(1, _SHORTEST), borderValue=(0,))
    strips = _strips(cv2.min(ridges, unbroken))
    profile = cv2.GaussianBlur(np.sqrt(np.maximum(strips - FAINTEST / 2, 0)).sum(axis=1, keepdims=True), (1, 5), 0)
    seeds = np.flatnonzero((profile >= cv2.dilate(profile, box(7, 1))) & (profile > 0.08 * profile.max()))
    if not len(seeds):
        return Lines(np.empty((0, width)), np.empty((0, width)), np.empty(0))
    steady = cv2.morphologyEx(thick, cv2.MORPH_OPEN, box(1, 2 * _STRIP + 1))
    strips = _strips(cv2.addWeighted(cv2.min(ridges, steady), 0.75, ridges, 0.25, 0))
    paths = np.asarray(cv2.resize(_centred(strips, _best_paths(strips, seeds)), (width, len(seeds))), np.float64)
    at = paths.round().astype(int).clip(0, height - 1), np.arange(width)
    along, long = thick[at].astype(np.float32), unbroken[at]
    is_long = long >= np.maximum(0.3 * np.quantile(long, 0.9, axis=1, keepdims=True), FAINTEST * 0.7)
    levels, sharp = _medians(along, is_long), _medians(cv2.dilate(ridges, box(3, 1))[at], is_long)
    lines = Lines(paths, along, levels)[(is_long.sum(axis=1) >= _SHORTEST) & (sharp > 0.5 * levels)]
    return lines[np.argsort(lines.places)].merged(2)


def _medians(values: Floats, counted: Flags) -> Floats:
    ordered = np.sort(np.where(counted, values, np.float32(255)), axis=1)
    return np.asarray(ordered[np.arange(len(values)), counted.sum(axis=1) // 2], np.float64)


def _strips(ink: cv2.typing.MatLike) -> Floats:
    return np.asarray(cv2.resize(ink, (ink.shape[1] // _STRIP, len(ink)), interpolation=cv2.INTER_AREA), np.float32)


def _best_paths(strips: Floats, seeds: Integers) -> Integers:
    """Find by dynamic programming, for all seeds at once, the path near each that has most ink and fewest steps."""
    offsets = np.arange(-_WANDER, _WANDER + 1)
    near = np.pad(strips, ((_WANDER, _WANDER), (0, 0)))[seeds[:, None] + offsets + _WANDER].transpose(2, 0, 1)
    usual = np.maximum(np.quantile(near[:, :, _WANDER - 1 : _WANDER + 2].max(axis=2), 0.7, axis=0), FAINTEST)[:, None]
    totals = np.minimum(near / usual, 1 + 0.1 * near / usual) - 0.005 * offsets**2
    steps = _TURN_COST * (offsets[:, None] - offsets) ** 2
    for strip in range(1, len(totals)):
        before = totals[strip - 1]
        best = before.copy()
        np.maximum(best[:, 1:], before[:, :-1] - _TURN_COST, out=best[:, 1:])
        np.maximum(best[:, :-1], before[:, 1:] - _TURN_COST, out=best[:, :-1])
        totals[strip] += best
    chosen = [totals[-1].argmax(axis=1)]
    for before in totals[-2::-1]:
        chosen.append((before - steps[chosen[-1]]).argmax(axis=1))
    return np.asarray(seeds[:, None] + offsets[np.array(chosen[::-1]).T])


def _centred(strips: Floats, paths: Integers) -> Floats:
    """Move the paths to the middle of their ink, to a part of a pixel, and smooth them."""
    offsets = np.arange(-2, 3)[:, None, None]
    ink = strips[(paths + offsets).clip(0, len(strips) - 1), np.arange(strips.shape[1])] ** 2 + 1
    middles = paths + (ink * offsets).sum(axis=0) / ink.sum(axis=0)
    return np.asarray(cv2.blur(middles, (5, 1), borderType=cv2.BORDER_REPLICATE))


def without_notebook(across: Lines, down: Lines) -> tuple[Lines, Lines]:
    """Leave out a notebook's own lines: those that are fainter than the rules and go on past their ends."""
    paper = []
    for lines in (across, down):
        unbroken = cv2.erode(lines.present.view(np.uint8), box(1, 2 * _SHORTEST)).any(axis=1)
        smooth = lines[unbroken & (lines.roughness < _SMOOTH)]
        if len(smooth) < 3:
            continue
        strong = smooth[smooth.levels > (least := _PAPER * np.sort(smooth.levels)[-3])]
        drawn = (strong.ink > _PAPER * strong.levels[:, None]).mean(axis=0) > 0.3
        drawn = cv2.morphologyEx(drawn.view(np.uint8)[None], cv2.MORPH_OPEN, box(1, 2 * _STRIP + 1))  # No crossings.
        if not len(within := np.flatnonzero(drawn)):
            continue
        first, last = within[[0, -1]] + _SHORTEST
        present = np.pad(lines.ink > 0.45 * lines.levels[:, None], ((0, 0), (_SHORTEST, _SHORTEST)))
        beyond = np.maximum(*(present[:, at : at + 3 * _STRIP].mean(axis=1) for at in (first - 3 * _STRIP, last)))
        rules = lines.places[(lines.levels > least) & (beyond <= 0.9)]
        is_outside = (lines.places < rules.min(initial=np.inf)) | (lines.places > rules.max(initial=0))
        goes_on = (lines.levels <= least) & (beyond > 0.9) & (present[:, first:last].mean(axis=1) > 0.8)
        if goes_on.sum() >= 3 and (goes_on & is_outside).sum() >= 2:
            gaps = np.diff(lines.places[goes_on])
            if np.median(gaps) > 0.15 * np.median(np.diff(strong.places)):  # Closer lines are hatching.
                paper.append(float(np.median(lines.levels[goes_on])))
    if not paper:
        return across, down
    rules_across, rules_down = (
        Lines(each.paths, each.ink, each.levels, 1.3 * max(paper))[each.levels > 1.55 * max(paper)]
        for each in (across, down)
    )
    return (rules_across, rules_down) if min(len(rules_across), len(rules_down)) >= 3 else (across, down)
