"""Giving every column a name of its own, and knowing it again under another."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from noron.messages import Message
from noron.tables.layout.cells import Row, is_value
from noron.tables.spelling import name_key, tidy

Heading = tuple[str, ...]
"""What stands over a column, from the top: ``("Term 1", "Maths")`` under a merged cell."""

_YEARS = re.compile(r"(?:19|20)[0-9]{2}(?: ?[-/] ?[0-9]{2,4})?")


def stacked(rows: Sequence[Row]) -> list[Heading]:
    """Return each column's heading. A cell of an upper row reaches right, over the blanks that have a lower one."""
    headings: list[Heading] = [(cell,) * bool(cell) for cell in rows[-1]]
    for upper in reversed(rows[:-1]):
        group = ""
        for place, (above, below) in enumerate(zip(upper, headings, strict=True)):
            group = (above or group) if below else ""
            if (top := above or group) and top not in below:
                headings[place] = (top, *below)
    return headings


def shortened(headings: Sequence[Heading]) -> list[str]:
    """Name each column by its lowest heading. One that is repeated, or only a number, gets its group's name too."""
    names = [heading[-1] if heading else "" for heading in headings]
    for depth in range(2, max(map(len, headings)) + 1):
        uses = Counter(map(name_key, names))
        names = [
            " ".join(heading[-depth:]) if uses[name_key(name)] > 1 or is_value(name) else name
            for name, heading in zip(names, headings, strict=True)
        ]
    return names


def aliases(own: Mapping[str, Heading], wanted: Mapping[str, Heading]) -> dict[str, str | None]:
    """Map the names of another sheet's columns to ours, by their whole headings; or to None, if ours only look alike.

    A name depends on its neighbours: "Maths" becomes "Term 1 Maths" in the year when Term 2 has Maths as well.
    """
    found: dict[str, str | None] = {}
    for key in _joined, _undated:
        ours, theirs = Counter(map(key, own.values())), Counter(map(key, wanted.values()))
        free = {key(heading): name for name, heading in own.items() if name not in found.values()}
        for name, heading in wanted.items():
            if ours[key(heading)] == theirs[key(heading)] == 1 and key(heading) in free:
                found.setdefault(name, free[key(heading)])
    groups = {_joined(heading[:-1]) for heading in own.values() if heading[1:]}
    grouped = {name_key(name) for name, heading in own.items() if heading[1:]}
    moved = [name for name, heading in wanted.items() if _joined(heading[:-1]) in groups and name_key(name) in grouped]
    return dict.fromkeys(moved) | found


def _joined(heading: Heading) -> str:
    return name_key(" ".join(heading))


def _undated(heading: Heading) -> str:
    return _joined((*(_YEARS.sub("", group) for group in heading[:-1]), heading[-1]))


def unique_names(headings: Iterable[str], notes: list[Message]) -> list[str]:
    """Tidy the headings. A blank one is named after its place, and a repeated one gets a number."""
    # Polars would take these two forms of name for patterns.
    wanted = [re.sub(r"^(\*|\^.*\$)$", r"\1_", tidy(heading)) for heading in headings]
    written = set(map(name_key, wanted))
    uses: dict[str, int] = {}
    names = []
    for place, heading in enumerate(wanted, 1):
        name = stem = heading or f"column_{place}"
        while name_key(name) in uses or (name != heading and name_key(name) in written):
            uses[name_key(stem)] = uses.get(name_key(stem), 1) + 1
            name = f"{stem}_{uses[name_key(stem)]}"
        if heading and name != heading:
            notes.append(Message("layout.repeated-name", place=place, heading=heading, name=name))
        uses[name_key(name)] = 1
        names.append(name)
    return names
