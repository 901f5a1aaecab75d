"""The lessons' words, which ``wording.json`` holds in each language side by side."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Literal

Language = Literal["en", "vi"]

WORDING: dict[str, dict[Language, str]] = json.loads((files(__package__) / "wording.json").read_bytes())
_OTHER_MARK = {".": ",", ",": ".", ", ": "; "}


@dataclass(frozen=True)
class Phrase:
    """Something to say in any language: a key of ``WORDING``, and what goes in its gaps."""

    key: str
    values: Mapping[str, int | str] = field(default_factory=dict)

    def say(self, language: Language = "en") -> str:
        values = {
            name: punctuated(value if isinstance(value, str) else f"{value:,}", language)
            for name, value in self.values.items()
        }
        return WORDING[self.key][language].format_map(values)


def punctuated(numbers: str, language: Language) -> str:
    """Vietnamese has a decimal comma, so it groups thousands with points and parts a list with semicolons."""
    if language == "en":
        return numbers
    return re.sub(r"(?<=\d)(?:, |[.,](?=\d))", lambda mark: _OTHER_MARK[mark[0]], numbers)
