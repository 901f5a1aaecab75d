"""A message: English text that keeps the code and the values that it was made from."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from numbers import Number
from string import Formatter
from typing import Any, Self

from noron.messages.entries import entry_for
from noron.messages.language import ENGLISH, current

_FORMATTER = Formatter()
_FOLDERS = re.compile(r"""(?:^|(?<=^['"]))(?:[A-Za-z]:)?[\\/].*[\\/]""")  # All but the last step of an absolute path.
_FIGURE, _JOINED, _VERBATIM = "figure", "joined", "verbatim"  # Codes that need no entry.


class Message(str):
    """The English of the catalogue's ``code``, with the ``values`` filled in. A ``count`` of 1 chooses the singular.

    ``values`` keeps each as the English writes it, so a message that is saved holds no more than it says.
    """

    code: str
    values: Mapping[str, str]

    def __new__(cls, code: str, /, **values: object) -> Self:
        if not (entry := entry_for(code)):
            raise LookupError(f"The catalogue has no entry {code!r}.")
        template = entry.one if values.get("count") == 1 else entry.other
        fields = (field for form in (entry.other, template) for field in _parsed(form))
        written = {name: _written(values[name], spec, conversion) for _, name, spec, conversion in fields if name}
        return cls.of(_filled(template, written), code, written)

    @classmethod
    def of(cls, english: str, code: str, values: Mapping[str, str]) -> Self:
        message = str.__new__(cls, english)
        message.code, message.values = code, values
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (str(self), self.code, self.values)

    @property
    def parts(self) -> list["Message"]:
        """The messages that were ``joined`` to make this one, or else itself."""
        joins = [each for name, each in self.values.items() if name != "separator"] if self.code == _JOINED else [self]
        return [each if isinstance(each, Message) else verbatim(each) for each in joins]

    def worded(self) -> str:
        """Return the message in the current language. One saved under a code that is gone stays English."""
        if (language := current()) is ENGLISH:
            return str(self)
        if self.code == _FIGURE:
            return self.translate(str.maketrans(".,", language.marks))
        values = {name: spoken(each) for name, each in self.values.items()}
        if self.code == _JOINED:
            return values.pop("separator", "").join(values.values())
        entry = entry_for(self.code)
        if language.on_page:
            values |= {name: _FOLDERS.sub("", values[name]) for name in values.keys() & {"path", "folder"}}
            if advice := entry_for(f"advice.{self.code}"):
                entry = advice
            elif (
                entry and language.template is ENGLISH.template
            ):  # Which alone has a singular, and may have been saved.
                is_same = values == self.values or not _fields(entry.other) <= values.keys()
                return str(self if is_same else self.with_values(values))
        if entry and _fields(template := language.template(entry)) <= values.keys():
            return _filled(template, values)
        return str(self)

    def with_values(self, values: Mapping[str, str]) -> "Message":
        """Return the same message about other ``values``, which are already written."""
        if self.code == _JOINED:
            return joined(values["separator"], (each for name, each in values.items() if name != "separator"))
        entry = entry_for(self.code)
        assert entry
        is_singular = _fields(entry.one) <= self.values.keys() and _filled(entry.one, self.values) == self
        return self.of(_filled(entry.one if is_singular else entry.other, values), self.code, values)

    def saved_form(self) -> dict[str, Any]:
        """The English is saved too, so that it never depends on a later catalogue."""
        return {"english": str(self), "code": self.code, "values": dict(self.values)}

    @classmethod
    def restored(cls, saved: object) -> "Message":
        """Undo ``saved_form``."""
        match saved:
            case {"english": str(english), "code": str(code), "values": dict(values)}:
                nested = {name: each if isinstance(each, str) else cls.restored(each) for name, each in values.items()}
                return cls.of(english, code, nested)
        raise ValueError("This is not a saved message.")


def say(code: str, /, **values: object) -> str:
    """Word a message at once, for text that is made where it is shown, such as a chart's."""
    return Message(code, **values).worded()


def spoken(text: str) -> str:
    """Word text that may be a message. Any other stays as it is."""
    return text.worded() if isinstance(text, Message) else text


def plain(data: dict[str, Any]) -> dict[str, Any]:
    """Return data as dicts, lists, numbers and text, with its messages worded."""
    import msgspec

    return dict(msgspec.to_builtins(data, enc_hook=Message.worded))


def verbatim(text: str) -> Message:
    """Text that is the same in every language, such as a name or another program's words."""
    return Message.of(text, _VERBATIM, {})


def figure(value: object, spec: str = "") -> Message:
    """A number as ``format`` writes it. Each language gives it its own marks for decimals and thousands."""
    return Message.of(format(value, spec), _FIGURE, {})


def joined(separator: str, parts: Iterable[str]) -> Message:
    """Like ``separator.join(parts)``, where any of them may be a message."""
    values = {str(place): part for place, part in enumerate(parts)}
    return Message.of(separator.join(values.values()), _JOINED, {"separator": separator, **values})


def _written(value: object, spec: str | None, conversion: str | None) -> str:
    if conversion:
        return format(_FORMATTER.convert_field(value, conversion), spec or "")
    if isinstance(value, BaseException):
        value = getattr(value, "message", value)
    if isinstance(value, Message) and not spec:
        return value
    return figure(value, spec or "") if isinstance(value, Number) else format(value, spec or "")


@lru_cache(maxsize=4096)
def _parsed(template: str) -> list[tuple[str, str | None, str | None, str | None]]:
    return list(_FORMATTER.parse(template))


def _fields(template: str) -> set[str]:
    return {name for _, name, _, _ in _parsed(template) if name}


def _filled(template: str, values: Mapping[str, str]) -> str:
    return "".join(literal + (values[name] if name else "") for literal, name, _, _ in _parsed(template))
