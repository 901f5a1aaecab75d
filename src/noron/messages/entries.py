"""Reading the catalogue. Each part is read when one of its codes is first used."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

CATALOGUE = Path(__file__).with_name("catalogue")
_CODE = re.compile(r"([a-z]+)\.[\w.-]+", re.ASCII)


class Entry(NamedTuple):
    """Templates for ``str.format``. English may have another form for a ``count`` of one; Vietnamese never does."""

    one: str
    other: str
    vietnamese: str


@cache
def entries(part: str) -> dict[str, Entry]:
    """Return one file's entries by their codes, which gettext calls their contexts."""
    from babel.messages.pofile import read_po

    if not (path := CATALOGUE / f"{part}.po").is_file():
        return {}
    with path.open("rb") as file:
        listed = [(each.context, _forms(each.id), _forms(each.string)) for each in read_po(file, abort_invalid=True)]
    return {code: Entry(english[0], english[-1], vietnamese[0]) for code, english, vietnamese in listed if code}


def entry_for(code: str) -> Entry | None:
    return entries(found[1]).get(code) if (found := _CODE.fullmatch(code)) else None


def _forms(words: str | tuple[str, ...] | list[str] | None) -> list[str]:
    return [words or ""] if isinstance(words, str | None) else list(words)
