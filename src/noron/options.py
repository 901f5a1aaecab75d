"""Options that every layer takes: checking their values in the same words, and the shape of ``progress``."""

import math
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

from noron.errors import NoronError
from noron.messages import Message

Progress = Callable[[float], None]
"""Is told the share of the work that is done, and may raise to stop it."""


class Allowed:
    """The values that an option may take, as a test and in words, which are a code or are made when needed.

    Join several with ``|``.
    """

    def __init__(self, words: str | Callable[[], str], test: Callable[[Any], bool]) -> None:
        self._words, self.test = words, test

    @property
    def words(self) -> str:
        return Message(self._words) if isinstance(self._words, str) else self._words()

    def __or__(self, other: "Allowed") -> "Allowed":
        return Allowed(
            lambda: Message("options.either", one=self.words, other=other.words),
            lambda value: self.test(value) or other.test(value),
        )

    def check(self, **options: object) -> None:
        for name, value in options.items():
            if not self.test(value):
                raise NoronError("options.not-allowed", name=name, allowed=self.words, value=value)


def number(code: str, test: Callable[[Any], bool]) -> Allowed:
    return Allowed(code, lambda value: isinstance(value, Real) and test(value))


def whole_number(least: int, most: float = math.inf) -> Allowed:
    return Allowed(
        lambda: Message("options.whole-from" if math.isinf(most) else "options.whole-within", least=least, most=most),
        lambda value: isinstance(value, Integral) and least <= int(value) <= most,
    )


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
POSITIVE = number("options.positive", lambda value: 0 < value < math.inf)
NOT_NEGATIVE = number("options.not-negative", lambda value: 0 <= value < math.inf)
BELOW_ONE = number("options.below-one", lambda value: 0 <= value < 1)
