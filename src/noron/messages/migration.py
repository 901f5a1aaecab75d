"""Format 1 saved its notes and verdicts as English sentences. Opening such a file finds their codes again."""

import re
from functools import cache
from string import Formatter

from noron.messages.entries import CATALOGUE, entries
from noron.messages.message import Message, figure, joined, verbatim

QUOTING = "common.quoting"
"""The code of a note that ends by quoting a cell, as none does now. Its value ``note`` says the same without."""

_LONGEST, _MOST_SENTENCES = 2000, 4  # Of one entry, with its values.
_LEAST_WORDING = 4  # Letters. A template with fewer, such as "{low} to {high}", would fit all kinds of text.
_PHRASES = {"guess", "reason", "rows", "cells", "inputs"}  # Values that are themselves messages.


def decoded(_: type, saved: object) -> Message:
    """The ``dec_hook`` with which msgspec reads a message of any format."""
    return recognised(saved) if isinstance(saved, str) else Message.restored(saved)


def recognised(text: str) -> Message:
    """Return the same English as a message. What the catalogue does not know stays English in every language."""
    if quoting := re.search(r", (?:such as|which has) ", text):
        return Message.of(text, QUOTING, {"note": recognised(f"{text[: quoting.start()]}.")})
    sentences, found = re.split(r"(?<=\.) ", text), []
    while sentences:
        runs = ((count, _entry(" ".join(sentences[:count]))) for count in range(1, _MOST_SENTENCES + 1))
        count, message = next((run for run in runs if run[1]), (1, None))
        found.append(message or verbatim(sentences[0]))
        sentences = sentences[count:]
    return joined(" ", found) if found[1:] else found[0]


def _entry(text: str) -> Message | None:
    for literals, fields, code in _templates() if len(text) < _LONGEST else []:
        if (values := _between(literals, text)) is not None:
            named = zip(fields, values, strict=True)
            return Message.of(text, code, {name: _value(name, spec, each) for (name, spec), each in named})
    return None


def _between(literals: list[str], text: str) -> list[str] | None:
    """Return what stands between the ``literals``, if the text is made of them in that order."""
    first, *others = literals
    if not (text.startswith(first) and text.endswith(literals[-1])) or not others:
        return [] if [text] == literals else None
    rest, values = text[len(first) : len(text) - len(others[-1])], []
    for literal in others[:-1]:
        value, found, rest = rest.partition(literal) if literal else ("", "", "")
        if not found:
            return None
        values.append(value)
    return [*values, rest]


def _value(name: str, spec: str | None, text: str) -> str:
    return figure(text) if spec else (name in _PHRASES and _entry(text)) or text


@cache
def _templates() -> list[tuple[list[str], list[tuple[str, str | None]], str]]:
    """Return each English template as its literals, fields and code, the wordiest first."""
    found = []
    for path in sorted(CATALOGUE.glob("*.po")):
        for code, entry in entries(path.stem).items():
            for form in entry.one, entry.other:
                literals, fields = [""], []
                for literal, name, spec, _ in Formatter().parse(form):
                    literals[-1] += literal
                    if name:
                        literals.append("")
                        fields.append((name, spec))
                if sum(map(str.isalpha, "".join(literals))) >= _LEAST_WORDING:
                    found.append((literals, fields, code))
    return sorted(found, key=lambda template: -len("".join(template[0])))
