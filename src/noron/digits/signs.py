"""The signs on a line, and the hand against which they are measured."""

from dataclasses import dataclass

from noron.digits.blots import Blot


@dataclass(frozen=True)
class Sign:
    """A digit's ink, or a ``mark``: a comma, a point, a dash, or ``?`` for what may be a comma or point."""

    blot: Blot
    mark: str = ""
    cut: bool = False  # It was cut from a digit that it touched.


Numbers = list[list[Sign]]


@dataclass(frozen=True)
class Hand:
    """The size of a line's writing, and its course. If ``pen_lifts`` are known, the blots are whole strokes."""

    height: float
    pen: float
    angle: float
    middles: list[tuple[float, float]]
    pen_lifts: bool

    def levels(self, blot: Blot) -> tuple[float, float]:
        """Return a blot's top and bottom, where the digits beside it run from -0.5 to 0.5."""
        blot = blot.turned(self.angle)
        nearest = sorted(self.middles, key=lambda middle: abs(middle[0] - blot.centre[0]))[:2]
        middle = sum(down for _, down in nearest) / len(nearest)
        return (blot.top - middle) / self.height, (blot.bottom - middle) / self.height

    def separator(self, blot: Blot) -> str:
        """Return the comma or point that a blot has the size and the place of, or else nothing."""
        top, bottom = self.levels(blot)
        height, width = blot.height / self.height, blot.width / self.height
        low = top > -0.02 and bottom > (0.33 if height < 0.35 else 0.5)
        if not low or height >= 0.9 or width >= min(0.55, 1.8 * height):
            return ""
        return "," if height > 0.3 or height > max(0.2, 1.3 * width) else "."
