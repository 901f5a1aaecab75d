"""The fixed words of charts and of the ranges that explanations name, in English unless a caller gives others."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from string import Formatter
from typing import Any


class _Wording(Formatter):
    def __init__(self, phrases: Mapping[str, str], decimal: str) -> None:
        self.phrases, self.marks = phrases, ".," if decimal == "." else ",."

    def format_field(self, value: Any, format_spec: str) -> str:
        text = format(value, format_spec)
        return text if isinstance(value, str) else text.translate(str.maketrans(".,", self.marks))


_ENGLISH = _Wording({}, ".")
_current = ContextVar("wording", default=_ENGLISH)


@contextmanager
def worded(phrases: Mapping[str, str], *, decimal: str = ".") -> Iterator[None]:
    """Within this block, and on this thread alone, use each English phrase's translation, and this decimal mark."""
    token = _current.set(_Wording(phrases, decimal))
    try:
        yield
    finally:
        _current.reset(token)


def say(phrase: str, /, **values: object) -> str:
    """Translate a phrase, and fill in any values as ``str.format`` does."""
    wording = _current.get()
    phrase = wording.phrases.get(phrase, phrase)
    return wording.format(phrase, **values) if values else phrase


def digits(value: float, form: str) -> str:
    """Like ``format``, with the current marks for decimals and thousands."""
    return _current.get().format_field(value, form)


def decimals_for(scale: float) -> int:
    """Return the decimals that give ``scale`` three digits. They are negative from a thousand up."""
    return 2 - math.floor(math.log10(scale or 1))


def marks() -> str:
    """Return the mark for decimals, then that for thousands."""
    return _current.get().marks
