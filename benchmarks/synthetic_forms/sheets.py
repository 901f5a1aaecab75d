"""Ruling a table and filling it in, as a flat sheet in even light."""

import re
from dataclasses import dataclass

import cv2
import numpy as np

from noron.digits.forms.mesh import Mesh
from noron.digits.strokes import trace
from synthetic_forms import contents
from synthetic_forms.contents import pick
from synthetic_forms.glyphs import Bank
from synthetic_forms.hands import Hand, paste
from synthetic_forms.printing import Fonts, printed

ROW = 40  # Pixels.


@dataclass(frozen=True)
class Sheet:
    """How much ``light`` each pixel gives back, and for each of the mesh's cells its text and whether a hand wrote it.

    In a text, each run of letters is one "a", and a correction is "?".
    """

    light: np.ndarray
    mesh: Mesh
    texts: list[str]
    by_hand: list[bool]


@dataclass(frozen=True)
class Column:
    """A kind of ``contents``, written by hand or in print, in a share of the rows."""

    kind: object
    by_hand: bool
    filled: float = 1.0


def any_columns(random: np.random.Generator, count: int) -> list[Column]:
    columns = []
    for by_hand in random.random(count) < 0.76:
        shares = contents.BY_HAND if by_hand else contents.IN_PRINT
        kind = [*shares][random.choice(len(shares), p=[*shares.values()])]
        columns.append(Column(kind, bool(by_hand), pick(random, (1, 0.97, 0.9, 0.6))))
    return columns


def class_list(random: np.random.Generator, filled: float = 0.92) -> list[Column]:
    """A printed number, id and name, and then marks."""
    kinds = [pick(random, (contents.marks, contents.marks, contents.whole)) for _ in range(random.integers(3, 7))]
    known = [Column(kind, by_hand=False) for kind in (contents.whole, contents.ids, contents.words)]
    return known + [Column(kind, by_hand=True, filled=filled) for kind in kinds]


def fill_sheet(
    columns: list[Column], rows: int, bank: Bank, fonts: Fonts, random: np.random.Generator, *, margin: float = 1.0
) -> Sheet:
    """The first row holds headings, some of them merged. The ``margin`` round the table is in rows."""
    uniform, font = random.uniform, pick(random, fonts.print)
    written = [_write_column(column, rows, bank, fonts, font, random) for column in columns]
    widths = [
        max(np.quantile([ink.shape[1] for ink, _ in cells if ink is not None] or [ROW], 0.9) + slack, ROW)
        for column, cells in zip(columns, written, strict=True)
        for slack in [
            ROW * (uniform(-0.5, 0.7) if column.by_hand and column.kind != contents.ids else uniform(0.2, 0.9))
        ]
    ]
    heights = ROW * np.r_[pick(random, (1, 1, 1.6)), np.exp(random.normal(0, pick(random, (0, 0, 0.06)), rows))]
    xs, ys = (np.cumsum([margin * ROW, *sizes]).round() for sizes in (widths, heights))
    is_hand_ruled = random.random() < 0.15
    nodes = np.stack(np.meshgrid(xs, ys), axis=2) + random.normal(0, 1.2 * is_hand_ruled, (len(ys), len(xs), 2))
    mesh = _with_merged_headings(Mesh.plain(nodes), random)
    shape = int(ys[-1] + margin * ROW), int(xs[-1] + margin * ROW)
    pen, press, tint = (np.zeros(shape, np.float32) for _ in range(3))
    strengths = [uniform(0.25, 0.55) if random.random() < 0.25 else uniform(0.55, 0.95) for _ in columns]
    habits = random.normal(0, (0.22, 0.09), (len(columns), 2))
    sides, texts, by_hand = random.choice(3, len(columns), p=(0.35, 0.5, 0.15)) / 2, [], []
    heading = pick(random, (contents.words, contents.codes))(random)
    for top, left, bottom, right in mesh.spans:
        ink, text = written[left][top - 1] if top else _heading(heading, font, xs[right] - xs[left], heights[0], random)
        texts.append(text)
        by_hand.append(bool(top) and columns[left].by_hand and bool(text))
        if ink is None:
            continue
        spare, middle = xs[right] - xs[left] - ink.shape[1], (ys[top] + ys[bottom] - len(ink)) / 2
        if by_hand[-1]:
            across, down = habits[left] + random.normal(0, (0.2, 0.06))
            x = xs[left] + spare / 2 + np.clip(across, -0.55, 0.55) * max(spare + 0.3 * ROW, 0.3 * ROW)
            paste(pen, ink * strengths[left], round(x), round(middle + ROW * np.clip(down + 0.03, -0.2, 0.24)))
        else:
            x = xs[left] + 3 + (spare - 6) * (sides[left] if top else 0.5)
            paste(press, ink, round(x), round(middle + np.clip(habits[0, 1], -0.1, 0.15) * ROW * (top > 0)))
    pen *= 1 - uniform(0, 0.55) * _blotches(shape, uniform(4, 14), random) ** 2
    _shade(tint, mesh, random)
    press *= uniform(0.6, 0.95)
    layers = pen, press, tint, _rules(shape, mesh, is_hand_ruled, random), _blemishes(pen + press, random)
    return Sheet(np.prod([1 - layer for layer in layers], axis=0), mesh, texts, by_hand)


def as_label(text: str) -> str:
    return re.sub(r"[^\d.,/+%:½✓?-]+", "a", "".join(text.split())) if text != "x" else text


def reading_of(label: str) -> str | None:
    """Return what a reader should say of a cell, with a point for a comma."""
    return None if "a" in label else "0.5" if label == "½" else label.replace(",", ".").replace("½", ".5")


def _write_column(column: Column, rows: int, bank: Bank, fonts: Fonts, font: str, random) -> list[tuple]:
    source, hand, script = column.kind(random), Hand.of(bank, random), pick(random, fonts.script)
    is_long = column.kind in (contents.ids, contents.words, contents.figures, contents.codes)
    height = ROW * (random.uniform(0.36, 0.6 if is_long else 0.9) if column.by_hand else random.uniform(0.26, 0.56))
    is_cursive, stretch = random.random() < 0.6, random.uniform(0.85, 1.08)
    font = (
        fonts.pictures
        if column.kind == contents.pictures
        else font
        if random.random() < 0.5
        else pick(random, fonts.print)
    )
    cells = []
    for _ in range(rows):
        text, luck, size = source(), random.random(), height * np.exp(random.normal(0, 0.07))
        if luck > column.filled:
            cells.append((None, ""))
        elif not column.by_hand:
            text = "-" if luck < 0.015 else text
            cells.append((printed(text, font, height, stretch), as_label(text)))
        elif column.kind == contents.words and is_cursive:
            cells.append((np.pad(printed(text, script, size, stretch), ((0, 0), (8, 8))), "a"))
        else:
            if luck < 0.06 * column.filled and not is_long:
                text = pick(random, ("-", "-", "-", "/", "/", "x", "✓", "a", "aa", "?", f"?{text}"))
            spelled = text if text == "x" else re.sub(r"[^\d .,/+%:½✓?-]", "a", text)
            cells.append((hand.write(spelled, size, random), as_label(text)))
    return cells


def _heading(source, font: str, width: float, height: float, random) -> tuple:
    text = source() + (f"\n{source()}" if height > 1.3 * ROW and random.random() < 0.6 else "")
    ink = printed(text, font, 0.36 * ROW)
    if ink.shape[1] > width - 8:
        text = "".join(random.choice([*"ACDEHKMNT"], 2))
        ink = printed(text, font, 0.3 * ROW)
    return ink, "a" if "\n" in text else as_label(text)


def _with_merged_headings(mesh: Mesh, random) -> Mesh:
    if (columns := mesh.nodes.shape[1] - 1) < 4 or random.random() < 0.6:
        return mesh
    spans, first = mesh.spans.copy(), random.integers(columns - 2)
    spans[first, 3] += (more := random.integers(1, 3))
    return Mesh(mesh.nodes, np.delete(spans, range(first + 1, first + 1 + more), axis=0))


def _rules(shape, mesh: Mesh, is_hand_ruled: bool, random) -> np.ndarray:
    rules, width = np.zeros(shape, np.float32), np.exp(random.uniform(np.log(0.9), np.log(3)))
    thick, every = width * pick(random, (1, 1, 2, 2.5)), pick(random, (3, 5, 100))
    for row, line in enumerate(mesh.nodes):
        trace(line, min(thick if row % every == 0 else width, 6), rules)
        if row % every == 0 and thick == 2 * width < 3:  # A double rule.
            trace(line + np.array([0, 4]), width, rules)
    for column in range(mesh.nodes.shape[1]):
        is_merged = ((mesh.spans[:, 1] < column) & (column < mesh.spans[:, 3])).any()
        line = mesh.nodes[int(is_merged) :, column].copy()
        line[-1, 1] += is_hand_ruled * random.uniform(-2, 10)
        trace(line, min(thick if column % every == 0 else width, 6), rules)
    return rules * random.uniform(0.35, 0.95) * (1 - random.uniform(0, 0.5) * _blotches(shape, 25, random))


def _shade(tint: np.ndarray, mesh: Mesh, random) -> None:
    """Colour the headings, every other row or odd cells; or give the paper a notebook's faint lines."""
    style, (top, left, *_) = random.integers(10), mesh.spans.T
    shaded = (top == 0, top % 2 == 0, random.random(len(top)) < 0.1, left == left[-1])[style] if style < 4 else top < 0
    cv2.fillPoly(tint, [*mesh.corners()[shaded].round().astype(np.int32)], random.uniform(0.08, 0.4))
    if style == 4:
        step, strength = random.integers(12, 45), random.uniform(0.05, 0.2)
        tint[random.integers(step) :: step] = strength
        tint[:, :: step if random.random() < 0.5 else tint.shape[1]] = strength


def _blemishes(writing: np.ndarray, random) -> np.ndarray:
    """Writing that shows through from the back, specks, and a pen's slips."""
    found = np.zeros_like(writing)
    if random.random() < 0.25:
        behind = np.roll(writing[:, ::-1], random.integers(ROW), axis=0)
        found += cv2.blur(behind, (3, 3)).clip(0, 1) * random.uniform(0.04, 0.16)
    specks = np.zeros_like(writing)
    for start in random.uniform(
        0, writing.shape[::-1], (round(writing.size / ROW**2 * random.uniform(0, 0.35) ** 2), 2)
    ):
        trace(np.array([start, start + random.normal(0, 1.2, 2)]), random.uniform(0.6, 2.2), specks)
    return np.maximum(found, specks * random.uniform(0.2, 0.7))


def _blotches(shape, size: float, random) -> np.ndarray:
    coarse = random.random((int(shape[0] / size) + 2, int(shape[1] / size) + 2), np.float32)
    return cv2.resize(coarse, shape[::-1])
