"""Glyphs, which are the digits and marks of a line, and the line metrics against which they are measured."""

from dataclasses import dataclass

from noron.digits.segment.components import Component

# The place and size of a comma or point, in digit heights. Levels run down from the middle of the line.
_MIN_TOP, _MIN_BOTTOM_IF_SMALL, _SMALL = -0.02, 0.33, 0.35
_MIN_BOTTOM = 0.5
MAX_MARK_HEIGHT, _MAX_WIDTH, _MAX_FLATNESS = 0.9, 0.55, 1.8
_COMMA_HEIGHT, _SLIM_COMMA_HEIGHT, COMMA_ASPECT = 0.3, 0.2, 1.3


@dataclass(frozen=True)
class Glyph:
    """A digit's ink, or a ``mark``: a comma, a point, a dash, or ``?`` for what may be a comma or point."""

    component: Component
    mark: str = ""
    cut: bool = False  # It was cut from a digit that it touched.
    tangled: bool = False  # They overlapped, so that either may have been left with strokes of the other.


LineGlyphs = list[list[Glyph]]


@dataclass(frozen=True)
class LineMetrics:
    """A line's digit height, stroke width, skew, and the centres of its full-height digits.

    ``pen_lifts`` is true for a drawing, whose components are whole pen strokes.
    """

    height: float
    stroke_width: float
    angle: float
    middles: list[tuple[float, float]]
    pen_lifts: bool

    def levels(self, component: Component) -> tuple[float, float]:
        """Return a component's top and bottom, where the digits beside it run from -0.5 to 0.5."""
        component = component.rotated(self.angle)
        nearest = sorted(self.middles, key=lambda middle: abs(middle[0] - component.centre[0]))[:2]
        middle = sum(down for _, down in nearest) / len(nearest)
        return (component.top - middle) / self.height, (component.bottom - middle) / self.height

    def separator(self, component: Component) -> str:
        """Return the comma or point that a component has the size and the place of, or else nothing."""
        top, bottom = self.levels(component)
        height, width = component.height / self.height, component.width / self.height
        low = top > _MIN_TOP and bottom > (_MIN_BOTTOM_IF_SMALL if height < _SMALL else _MIN_BOTTOM)
        if not low or height >= MAX_MARK_HEIGHT or width >= min(_MAX_WIDTH, _MAX_FLATNESS * height):
            return ""
        return "," if height > _COMMA_HEIGHT or height > max(_SLIM_COMMA_HEIGHT, COMMA_ASPECT * width) else "."
