"""Looking at text with the few functions that every database has, which do not include regular expressions.

A text's shape is the text with 9 for every digit. Capitals serve as markers, since the text is in lower case.
"""

from collections.abc import Iterable, Mapping

from noron.export.readings import MISSING_MARKS
from noron.export.sql.dialects import Dialect

DIGITS = "LR"  # What a run of digits becomes in an outline.


def replaced(dialect: Dialect, text: str, changes: Mapping[str, str]) -> str:
    for old, new in changes.items():
        text = f"REPLACE({text}, {dialect.text(old)}, {dialect.text(new)})"
    return text


def shape(dialect: Dialect, text: str) -> str:
    return replaced(dialect, text, dict.fromkeys("012345678", "9"))


def outline(dialect: Dialect, shaped: str) -> str:
    """Return a shape in which all runs of digits look alike."""
    return replaced(dialect, shaped, {"9": DIGITS, DIGITS[::-1]: ""})


def among(dialect: Dialect, text: str, choices: Iterable[str]) -> str:
    return f"{text} IN ({', '.join(map(dialect.text, choices))})"


def lacks(dialect: Dialect, text: str, *parts: str) -> str:
    return f"{replaced(dialect, text, dict.fromkeys(parts, 'X'))} = {text}"


def is_unread(dialect: Dialect) -> str:
    """Whether a ``cell`` that gave no number ``x`` said anything."""
    return f"x IS NULL AND NOT {among(dialect, 'LOWER(cell)', MISSING_MARKS)}"
