"""Everything a user can get wrong is one of these, with the same words in Python and on the command line."""

import re

from noron.messages import Message, joined, verbatim
from noron.messages.entries import entry_for

PASSWORD_OPTION = r"(?:password|passwd|pwd)\s*="
_NOT_OUR_EXAMPLE = r"(?!password@host)"
_AFTER_SLASHES = rf"(?:[:/]/|:\\+)[^\s/\\:]{{0,200}}:{_NOT_OUR_EXAMPLE}(.{{1,2000}})@"
_BEFORE_A_HOST = rf"\w:(?!/){_NOT_OUR_EXAMPLE}([^\s:]{{1,200}})@[\w.-]+[/:]\w"
LOGIN = f"{_AFTER_SLASHES}|{_BEFORE_A_HOST}"
"""Finds ``user:password@`` in a URL, even a mistyped one."""
_IN_PLACE_OF_A_PORT = rf"(?<=:)//[\w.%-]*:(?![0-9]+\b){_NOT_OUR_EXAMPLE}([^\s'/]+)"
_UP_TO_A_CLOSING_QUOTE = r"""(.+?)(?=(?<!['"])['"][.,:]?(?:\s|$)|$)"""
_PASSWORD = f"{LOGIN}|{_IN_PLACE_OF_A_PORT}|{PASSWORD_OPTION}{_UP_TO_A_CLOSING_QUOTE}"
_EXTRAS = {
    "dask": "dask[distributed]",
    "mysql": "pymysql",
    "ocr": "onnxruntime rapidocr",
    "postgresql": "psycopg[binary]",
    "sqlserver": "pymssql",
}


class NoronError(ValueError):
    """A mistake in the input or the options. Its ``message`` says what was found and what to do next.

    It is given a message, or a code of the catalogue with its values, or else any text.
    """

    def __init__(self, message: str = "", /, **values: object) -> None:
        if not isinstance(message, Message):
            message = Message(message, **values) if values or entry_for(message) else verbatim(message)
        # Messages quote what the user gave, and any argument may have been given a URL by mistake.
        self.message = message if (hidden := without_passwords(message)) == message else verbatim(hidden)
        super().__init__(str(self.message))


class FileError(NoronError):
    """A file cannot be read or written."""


class DatabaseError(NoronError):
    """A database cannot be reached, read or written."""


class ColumnError(NoronError):
    """A column is absent, or its cells cannot serve."""


class DivergenceError(NoronError):
    """Training ran away to infinity."""


class SkippedRowsWarning(UserWarning):
    """Some rows of a file, such as titles or totals, were not taken for data."""


class DriftWarning(UserWarning):
    """A whole table is unlike the rows that a model was trained on."""


class DmxError(NoronError):
    """A DMX statement cannot run. ``line`` and ``column`` count from 1, and ``excerpt`` shows that spot."""

    def __init__(self, reason: str, line: int, column: int, excerpt: str = "") -> None:
        self.reason, self.line, self.column, self.excerpt = NoronError(reason).message, line, column, excerpt
        place = Message("common.at-line", line=line, column=column, reason=self.reason)
        super().__init__(joined("\n", [place, excerpt.rstrip()]) if excerpt.strip() else place)
        self.args = self.reason, line, column, excerpt

    def __str__(self) -> str:
        return str(self.message)


def install(extra: str) -> Message:
    """Return a sentence on getting one of noron's extras, for those who have a clone and those who do not."""
    return Message("common.install", package=" ".join(f'"{each}"' for each in _EXTRAS[extra].split()), extra=extra)


def harmless(text: str) -> str:
    """Spell out the control characters in users' text, which a terminal would obey. Tabs and line ends stay."""
    return re.sub(r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def without_passwords(text: str) -> str:
    """Star out the password of any URL or connection string in some text, which keeps its length."""

    def starred(found: re.Match[str]) -> str:
        start, end = found.span(found.lastindex or 0)
        return text[found.start() : start] + "*" * (end - start) + text[end : found.end()]

    return re.sub(_PASSWORD, starred, text, flags=re.IGNORECASE | re.MULTILINE)
