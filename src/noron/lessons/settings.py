"""What can be changed in a lesson, within which limits, and how that is written in an address."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from noron.errors import NoronError
from noron.messages import suggest

MOST_POINTS = 300
MOST_LAYERS = 3
MOST_UNITS = 10
MOST_MAP_UNITS = 225
MOST_PATTERNS = 6
LONGEST_ADDRESS = 12_000
RANGES = {"rate": (0.0001, 10), "momentum": (0, 0.99), "radius": (0, 10), "seed": (0, 999_999)}
_PATTERN_SIDES = range(3, 13)

Points = tuple[tuple[float, ...], ...]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Changes to a lesson. What is None stays as the lesson has it.

    Attributes
    ----------
    shape
        A ready-made set of synthetic points or patterns.
    points
        Replace the lesson's own. Each is ``(x, y)``, followed in a lesson with classes by its class, from 0.
    hidden, transfer
        The units of each hidden layer, and their transfer function.
    grid, radius
        A map's rows and columns, and how far its neighbourhood reaches at first. At 0, only the winner moves.
    seed
        Draws the starting weights.
    patterns, probe
        Square pictures to store, and one to recall. Each is written row by row, 1 for ink and 0 for paper.
    """

    shape: str | None = None
    points: Points | None = None
    hidden: tuple[int, ...] | None = None
    transfer: str | None = None
    trainer: str | None = None
    rate: float | None = None
    momentum: float | None = None
    grid: tuple[int, ...] | None = None
    radius: float | None = None
    seed: int | None = None
    patterns: tuple[str, ...] | None = None
    probe: str | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _typed(field.name, getattr(self, field.name), field.type))
        for name, (least, most) in RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise NoronError(
                    "lessons.out-of-range", name=name, least=least, most=most, found=_shortened(str(value))
                )
        if self.points and len(self.points) > MOST_POINTS:
            raise NoronError("lessons.too-many-points", most=MOST_POINTS, count=len(self.points))
        if self.hidden and (len(self.hidden) > MOST_LAYERS or not all(1 <= n <= MOST_UNITS for n in self.hidden)):
            raise NoronError(
                "lessons.bad-layers", layers=MOST_LAYERS, units=MOST_UNITS, found=_shortened(str(list(self.hidden)))
            )
        if (grid := self.grid) is not None and not (
            len(grid) == 2 and min(grid) >= 1 and 2 <= math.prod(grid) <= MOST_MAP_UNITS
        ):
            raise NoronError("lessons.bad-grid", most=MOST_MAP_UNITS, found=_shortened(str(list(grid))))
        self._check_pictures()

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def _check_pictures(self) -> None:
        if self.patterns is not None and not 1 <= len(self.patterns) <= MOST_PATTERNS:
            raise NoronError("lessons.pattern-count", most=MOST_PATTERNS, count=len(self.patterns))
        pictures = [*(self.patterns or ()), *([] if self.probe is None else [self.probe])]
        for picture in pictures:
            if picture.strip("01") or len(picture) not in (side * side for side in _PATTERN_SIDES):
                raise NoronError(
                    "lessons.bad-pattern", least=_PATTERN_SIDES[0], most=_PATTERN_SIDES[-1], found=_shortened(picture)
                )
            if len(picture) != len(pictures[0]):
                raise NoronError("lessons.unequal-patterns", first=len(pictures[0]), other=len(picture))


def _typed(name: str, value: Any, kind: Any) -> Any:
    """Lists and arrays become tuples, so that settings can be compared and remembered."""
    try:
        return msgspec.convert(msgspec.to_builtins(value, enc_hook=lambda array: array.tolist()), kind)
    except (msgspec.ValidationError, AttributeError) as error:
        raise NoronError("lessons.wrong-type", name=name, found=_shortened(repr(value)), reason=error) from None


def _each(read: Callable[[str], Any], separator: str = ",") -> Callable[[str], tuple[Any, ...]]:
    return lambda text: tuple(map(read, text.split(separator))) if text else ()


# How to read each part of an address, and an example of it.
_PARTS: dict[str, tuple[Callable[[str], Any], str]] = {
    "shape": (str, "circle"),
    "points": (_each(_each(float), ";"), "0,0.5,1;1,0.5,0"),
    "hidden": (_each(int), "4,2"),
    "transfer": (str, "tansig"),
    "trainer": (str, "adam"),
    "rate": (float, "0.1"),
    "momentum": (float, "0.9"),
    "grid": (_each(int), "8,8"),
    "radius": (float, "3"),
    "seed": (int, "1"),
    "patterns": (_each(str), "010111010,101010101"),
    "probe": (str, "010111011"),
    "step": (int, "12"),
}


def read_address(query: str) -> tuple[Settings, int]:
    """Return the settings and the step that a query such as ``hidden=4,2&rate=0.1&step=12`` names."""
    if len(query) > LONGEST_ADDRESS:
        raise NoronError("lessons.long-address", most=LONGEST_ADDRESS, count=len(query))
    values = {}
    for name, text in parse_qsl(query, keep_blank_values=True):
        if name not in _PARTS:
            raise NoronError("lessons.no-such-setting", name=_shortened(name), advice=suggest(name, _PARTS))
        read, example = _PARTS[name]
        try:
            values[name] = read(text)
        except ValueError:
            raise NoronError("lessons.unreadable-setting", name=name, found=_shortened(text), example=example) from None
    if (step := values.pop("step", 0)) < 0:
        raise NoronError("lessons.negative-step", step=_shortened(str(step)))
    return Settings(**values), step


def _shortened(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:20]}…{text[-19:]}"
