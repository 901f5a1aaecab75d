"""Writing a text by hand: crowded, slanted and hasty, with points that sit anywhere and touch their digits."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from noron.digits.strokes import trace
from synthetic_forms.glyphs import MARGIN, SIZE, STEPS, Bank, Glyph

_CORNERS = np.stack(np.meshgrid(*[np.linspace(-0.375, 0.375, 4)] * 2), axis=2).astype(np.float32)


@dataclass(frozen=True)
class Hand:
    """One writer's habits. Lengths are shares of the digits' height. With no ``pen``, glyphs keep their own line."""

    bank: Bank
    digits: dict[str, list[Glyph]]
    pen: float
    keeps_ink: bool
    slant: float
    stretch: float
    gap: float
    point_height: float
    point_length: float
    point_gap: float
    haste: float

    @classmethod
    def of(cls, bank: Bank, random: np.random.Generator) -> "Hand":
        uniform = random.uniform
        return cls(
            bank,
            bank.digits[random.choice(len(bank.digits), p=bank.shares)],
            pen=math.exp(uniform(math.log(0.045), math.log(0.16))),
            keeps_ink=random.random() < 0.3,
            slant=random.normal(0.06, 0.13),
            stretch=math.exp(random.normal(-0.05, 0.15)),
            gap=uniform(-0.06, 0.25),
            point_height=uniform(0.15, 0.55) if random.random() < 0.45 else uniform(-0.02, 0.12),
            point_length=uniform(0.08, 0.3) if random.random() < 0.35 else uniform(0, 0.07),
            point_gap=uniform(-0.04, 0.24),
            haste=uniform(0, 1),
        )

    def write(self, text: str, height: float, random: np.random.Generator) -> np.ndarray:
        """Return the ink of a text, in which "a" is any letter. The digits lie about its middle line."""
        ink = np.zeros((round(2.2 * height), round((2.6 * len(text) + 2) * height)), np.float32)
        x, base, climb = 0.7 * height, 1.6 * height, random.normal(0.01, 0.04) * min(1, 3 / len(text))
        for place, symbol in enumerate(text):
            before, after = text[place - 1 : place], text[place + 1 : place + 2]
            gap = self.point_gap if {symbol, after} & {".", ","} else max(self.gap, 0.06 if symbol == "1" else -1)
            start, x = x, self._symbol(symbol, ink, x, base, height, len(text) == 1, random)
            if before.isdigit() and symbol.isdigit() and random.random() < 0.12 * self.haste**2:  # The pen stayed down.
                ends = start + height * np.array([-0.25, 0.2]), base - height * random.uniform(0.1, 0.95, 2)
                trace(np.column_stack(ends), 0.6 * self.pen * height, ink)
            x += height * (gap + random.normal(0, 0.045) - 0.1 * (symbol == after == "a"))
            base -= climb * (x - start)
        return ink[:, round(0.3 * height) : round(x + height * (0.4 - gap))]

    def _symbol(self, symbol, ink, x, base, height, is_alone, random) -> float:
        """Write a symbol from ``x`` on, and return where it ends."""
        uniform, normal = random.uniform, random.normal

        def line(*points, pen=1.0):
            trace(np.array(points) * (height, -height) + (x, base), pen * self.pen * height, ink)
            return x + height * max(point[0] for point in points)

        if symbol == " ":
            return x + 0.4 * height
        if symbol == ".":
            level, length = self.point_height + normal(0, 0.06), self.point_length * uniform(0.5, 1.4)
            ends = (0.04, level), (0.04 + length, level + length * normal(-0.1, 0.35))
            return (
                line(*ends, pen=max(uniform(1, 1.6), uniform(0.1, 0.17) / self.pen) if length < 0.1 else 1.15)
                + 0.04 * height
            )
        if symbol == ",":
            top, length, lean = 0.1 + self.point_height / 2 + normal(0, 0.05), uniform(0.27, 0.6), uniform(-0.02, 0.25)
            return line((0.1, top), (0.11 - 0.3 * lean, top - length / 2), (0.1 - lean, top - length))
        if symbol == ":":
            return max(line((0.08, level), pen=0.15 / self.pen) for level in (0.2, 0.7)) + 0.08 * height
        if symbol == "-":
            length = uniform(0.45, 1.8) if is_alone else uniform(0.4, 0.7)
            return line((0, 0.5), (length / 2, 0.5 + normal(0, 0.025)), (length, 0.5 + length * normal(0.03, 0.09)))
        if symbol == "/":
            run, rise = (uniform(0.8, 2.2), uniform(0.8, 1.15)) if is_alone else (uniform(0.35, 0.7), uniform(1.1, 1.4))
            low, high = (0.5 - rise / 2, 0.5 + rise / 2)[:: -1 if is_alone and random.random() < 0.12 else 1]
            return line((0, low), (run / 2, 0.5 + normal(0, 0.05)), (run, high))
        if symbol == "½":
            lean = uniform(0.45, 0.75) if random.random() < 0.7 else 0
            one = self._glyph(_any(self.digits["1"], random), ink, x, base - 0.6 * height, 0.5 * height, random)
            two = self._glyph(
                _any(self.digits["2"], random), ink, x + 0.7 * lean * height, base + 0.1 * height, height / 2, random
            )
            return max(one, two, line((0.05, -0.05), (lean, 1)) if lean else line((-0.05, 0.5), (0.5, 0.52)))
        if symbol == "?":
            return self._correction(ink, x, base, height, random)
        glyphs = self.bank.letters if symbol == "a" else self.digits.get(symbol) or self.bank.signs[symbol]
        size = height * math.exp(normal(0, 0.09)) * (uniform(0.55, 1) if symbol in "a+x" and not is_alone else 1)
        size *= uniform(0.7, 1) if symbol == "0" and random.random() < 0.3 else 1
        drop = uniform(0, 0.25) if symbol in "3479" and random.random() < 0.3 else normal(0, 0.05)
        return self._glyph(_any(glyphs, random), ink, x, base + drop * height, size, random)

    def _correction(self, ink, x, base, height, random) -> float:
        """Write one digit over another, or scribble one out."""
        first, second = (self.digits[digit] for digit in random.choice([*"023456789"], 2, replace=False))
        over = self.bank.scribbles if random.random() < 0.6 else second
        return max(self._glyph(_any(each, random), ink, x, base, height, random) for each in (first, over, over))

    def _glyph(self, glyph: Glyph, ink, x, base, size, random) -> float:
        scale, (rows, columns) = size / SIZE, glyph.ink.shape
        stretch = min(self.stretch * math.exp(random.normal(0, 0.08)), 1.25 * SIZE / (columns - 2 * MARGIN))
        slant, turn = self.slant + random.normal(0, 0.05), random.normal(0, 0.06)
        width, height = round((columns * stretch + abs(slant) * SIZE) * scale) + 2, round(rows * scale) + 2
        back = np.array([[1 / stretch, turn], [slant / stretch, 1]], np.float32) / scale
        mesh = (_CORNERS * (width, height)) @ back + ((columns - 1) / 2, (rows - 1) / 2)
        mesh += random.normal(0, 1.3 * self.haste, mesh.shape) * (min(1, (columns - 2 * MARGIN) / 18), 1)
        # Enlarging repeats a mesh's edge, so it is given a ring that carries its slope on.
        mesh = _RING @ (_RING @ mesh.astype(np.float32).transpose(1, 0, 2).reshape(4, 8)).reshape(6, 4, 2).transpose(
            1, 0, 2
        ).reshape(4, 12)
        shrink = np.array([[4 / width, 0, 0.5 + 2 / width], [0, 4 / height, 0.5 + 2 / height]])
        sources = cv2.warpAffine(
            mesh.reshape(6, 6, 2), shrink, (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        if self.keeps_ink:
            drawn = cv2.remap(glyph.ink, sources, None, cv2.INTER_LINEAR) * np.float32(1.2 / 255)
        else:
            distance = cv2.remap(glyph.distance, sources, None, cv2.INTER_LINEAR, borderValue=255)
            drawn = np.float32(self.pen * len(ink) / 4.4 + 0.8) - distance * np.float32(scale / STEPS)
        marked = np.flatnonzero(drawn.max(axis=0) > 0.3)
        if not len(marked):
            return x + size / 2
        paste(ink, drawn.clip(0, 1), round(x - marked[0]), round(base - size / 2 - height / 2))
        return x + marked[-1] - marked[0] + 1


_RING = np.array([[2, -1, 0, 0], *np.eye(4), [0, 0, -1, 2]], np.float32)


def paste(canvas: np.ndarray, ink: np.ndarray, left: int, top: int) -> None:
    place = canvas[max(top, 0) : max(top + len(ink), 0), max(left, 0) : max(left + ink.shape[1], 0)]
    np.maximum(place, ink[max(-top, 0) :, max(-left, 0) :][: len(place), : place.shape[1]], out=place)


def _any(glyphs: list[Glyph], random: np.random.Generator) -> Glyph:
    return glyphs[int(random.random() * len(glyphs))]
