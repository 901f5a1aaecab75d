"""Pieces that many messages are built from."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

from noron.messages.entries import entry_for
from noron.messages.message import Message, figure, joined, verbatim

_MOST_NAMES_LISTED = 12


def sentences(*parts: str) -> Message:
    """Join sentences, leaving out the empty ones."""
    return joined(" ", filter(None, parts))


def in_each_language(code: str) -> tuple[str, ...]:
    """Return the wordings of an entry that has no values, by which to know it when it comes back."""
    return tuple(entry_for(code) or ())


def digits(value: float, spec: str) -> str:
    """Like ``format``, with the current marks for decimals and thousands."""
    return figure(value, spec).worded()


def decimals_for(scale: float) -> int:
    """Return the decimals that give ``scale`` three digits. They are negative from a thousand up."""
    return 2 - math.floor(math.log10(scale or 1))


def counted(count: int, noun: str) -> Message:
    """Such as "1 row" or "1,200 rows". The ``noun`` has an entry in ``count.po``."""
    return Message(f"count.{noun.replace(' ', '-')}", count=count)


def term(part: str, english: str) -> str:
    """Word one of a ``part``'s terms that programs know by its English, such as a status. Any other stays as it is."""
    return Message(code) if entry_for(code := f"{part}{english.replace(' ', '-')}") else english


def listed(names: Iterable[object]) -> Message:
    """Quote the first few names and count the rest."""
    rest = iter(names)
    quoted = ", ".join(map(repr, islice(rest, _MOST_NAMES_LISTED)))
    return Message("common.and-more", some=quoted, more=more) if (more := sum(1 for _ in rest)) else verbatim(quoted)


def suggest(name: str, known: Iterable[str]) -> Message:
    """Return a sentence that offers the known name nearest to ``name``, or else lists the choices."""
    spellings = {option.casefold(): option for option in known}
    if nearest := get_close_matches(name.casefold(), spellings, n=1):
        return Message("common.did-you-mean", name=spellings[nearest[0]])
    return Message("common.choices", names=listed(spellings.values())) if spellings else verbatim("")
