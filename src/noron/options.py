"""Options that every layer takes: checking their values in the same words, and the shape of ``progress``."""

import math
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

from noron.errors import NoronError

Progress = Callable[[float], None]
"""Is told the share of the work that is done, and may raise to stop it."""


class Allowed:
    """The values that an option may take, in words and as a test. Join several with ``|``."""

    def __init__(self, words: str, test: Callable[[Any], bool]) -> None:
        self.words, self.test = words, test

    def __or__(self, other: "Allowed") -> "Allowed":
        return Allowed(f"{self.words}, or {other.words}", lambda value: self.test(value) or other.test(value))

    def check(self, **options: object) -> None:
        for name, value in options.items():
            if not self.test(value):
                raise NoronError(f"The option {name} must be {self.words}, not {value!r}.")


def number(words: str, test: Callable[[Any], bool]) -> Allowed:
    return Allowed(f"a number {words}", lambda value: isinstance(value, Real) and test(value))


def whole_number(least: int, most: float = math.inf) -> Allowed:
    words = f"a whole number from {least} {'up' if math.isinf(most) else f'to {most:,}'}"
    return Allowed(words, lambda value: isinstance(value, Integral) and least <= int(value) <= most)


def column_names(given: str | Iterable[str] | None) -> list[str]:
    """A pandas frame may have numbers for names."""
    if given is None:
        return []
    return [str(name) for name in (given if isinstance(given, Iterable) and not isinstance(given, str) else [given])]


def stage(progress: Progress | None, index: int, stages: int) -> Progress | None:
    """Report the share done of one of several equal stages as a share of the whole."""
    return progress and (lambda share: progress((index + share) / stages))


SEED = whole_number(0)
COUNT = whole_number(1)
POSITIVE = number("above 0", lambda value: 0 < value < math.inf)
NOT_NEGATIVE = number("from 0 up", lambda value: 0 <= value < math.inf)
BELOW_ONE = number("from 0 to below 1", lambda value: 0 <= value < 1)
