"""The parser for ``dmx.lark``. Working out its tables takes longer than most statements, so they are kept."""

import hashlib
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any

import lark

from noron.errors import FileError
from noron.files import cache_folder, replacing

_OPTIONS: dict[str, Any] = {
    "parser": "lalr",
    "lexer": "basic",
    "start": ["statement", "expression", "source", "boundary"],
    "propagate_positions": True,
}


@cache
def grammar() -> lark.Lark:
    """Lark's own cache does not serve, since two processes may write its file at once."""
    text = files(__package__).joinpath("dmx.lark").read_text("utf-8")
    name = f"dmx-{hashlib.sha256(f'{lark.__version__} {_OPTIONS} {text}'.encode()).hexdigest()[:16]}"
    with suppress(Exception), (cache_folder() / name).open("rb") as file:  # A damaged pickle may raise anything.
        return lark.Lark.load(file)
    parser = lark.Lark(text, **_OPTIONS)
    with suppress(OSError, FileError, RuntimeError):
        cache_folder().mkdir(parents=True, exist_ok=True)
        with replacing(cache_folder() / name) as draft:
            parser.save(draft)
    return parser
