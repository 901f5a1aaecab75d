"""The language that messages are worded in, which belongs to a block of code and its thread."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

from noron.messages.entries import Entry

LanguageName = Literal["en", "vi"]


class Language(NamedTuple):
    """``marks`` are those for decimals and for thousands. ``on_page`` words messages for the studio's page."""

    marks: str
    template: Callable[[Entry], str]
    on_page: bool = False


ENGLISH = Language(".,", lambda entry: entry.other)
_LANGUAGES = {"en": ENGLISH, "vi": Language(",.", lambda entry: entry.vietnamese)}
_current = ContextVar("language", default=ENGLISH)
current = _current.get


@contextmanager
def speaking(language: LanguageName | Language) -> Iterator[None]:
    """Within this block, and on this thread alone, word messages in a language."""
    token = _current.set(_LANGUAGES[language] if isinstance(language, str) else language)
    try:
        yield
    finally:
        _current.reset(token)


def on_page(name: LanguageName) -> Language:
    """Return a language whose advice names the page's controls, and neither options nor folders."""
    return _LANGUAGES[name]._replace(on_page=True)


def worded(phrases: Mapping[str, str], *, decimal: str = ".") -> AbstractContextManager[None]:
    """Within this block, and on this thread alone, use each English phrase's translation, and this decimal mark.

    Examples
    --------
    >>> with noron.charts.worded({"Predicted": "Vorhergesagt"}, decimal=","):
    ...     figure = noron.charts.confusion_matrix(model)
    >>> figure.layout.xaxis.title.text
    'Vorhergesagt'
    """
    return speaking(Language(".," if decimal == "." else ",.", lambda entry: phrases.get(entry.other, entry.other)))


def marks() -> str:
    """Return the mark for decimals, then that for thousands."""
    return current().marks
