"""Saying where a script goes wrong, what was expected there, and which part of DMX noron lacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import pairwise
from typing import cast

from lark import Token

from noron.errors import DmxError, harmless, without_passwords
from noron.messages import Message, joined

_EXCERPT = 100
_LONGEST_QUOTED = 40

# Words and signs that have a message of their own, under "dmxsyntax.refused.".
_NESTED = "SHAPE", "TABLE", "EXISTS"
_UNSUPPORTED = "OPENROWSET", "RENAME", "UPDATE", "RELATED", "SESSION", "TEMPORARY", "PASSWORD"
_REFUSED = (
    {word: word.lower() for word in (*_NESTED, *_UNSUPPORTED, "IN", "BETWEEN", "LIKE", "GROUP")}
    | {"@": "parameter", "!": "vba", "'": "open-string", "[": "open-name", "/*": "open-comment"}
    | dict.fromkeys('"`‘’“”', "quotes")
)
_REFUSED_IN_CREATE = {"FROM": "pmml", "TIME": "key-time", "SEQUENCE": "key-sequence"} | dict.fromkeys(
    ("PROBABILITY", "PROBABILITY_STDEV", "PROBABILITY_VARIANCE", "STDEV", "SUPPORT", "VARIANCE"), "qualifier"
)

# Where all of a group's tokens could come next, the group is named in their place.
_GROUPS = {
    "statement": {"CREATE", "ALTER", "INSERT", "SELECT", "DELETE", "DROP", "EXPORT", "IMPORT", "CALL"},
    "expression": {"WORD", "BRACKETED", "NUMBER", "STRING", "TRUE", "FALSE", "NULL", "(", "+", "-"},
    "value": {"NUMBER", "STRING", "TRUE", "FALSE", "NULL", "+", "-"},
    "operator": {"AND", "OR"},
    "name": {"WORD", "BRACKETED"},
    "number": {"NUMBER"},
    "quoted": {"STRING"},
}
_OPERATORS = {"=", "<>", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "IS"}
_IMPLIED = {"expression": {"NOT"}, "operator": _OPERATORS | {".", "("}, "number": {"+", "-"}}


def error_at(token: Token, code: str, /, **values: object) -> DmxError:
    return DmxError(Message(code, **values), cast(int, token.line), cast(int, token.column))


def unexpected(before: list[Token], token: Token, expected: set[str]) -> DmxError:
    """Explain a token that cannot follow those ``before`` it."""
    word, verb = token.upper(), before[0].upper() if before else ""
    if refusal := (_REFUSED | _REFUSED_IN_CREATE if verb == "CREATE" else _REFUSED).get(word):
        return error_at(token, f"dmxsyntax.refused.{refusal}", word=word)
    if token == "(" and verb in ("INSERT", "ALTER") and {",", ")"} <= expected and _ends_column(before[-1]):
        column = next(word for mark, word in reversed([*pairwise(before)]) if mark in (",", "("))
        return error_at(column, "dmxsyntax.nested-columns", name=column.value)
    if token == "," and before and ("DESC" in expected or before[-1].type in ("ASC", "DESC")):
        return error_at(token, "dmxsyntax.second-order")

    choices, may_end = expected - {"$END"}, "$END" in expected
    code, nearest = "dmxsyntax.unexpected", []
    if token.isidentifier():
        keywords = choices - {"WORD", "BRACKETED", "NUMBER", "STRING"}
        if "WORD" in choices:
            code = "dmxsyntax.reserved-word"
        elif nearest := get_close_matches(word, keywords, n=1, cutoff=0.7):
            code = "dmxsyntax.misspelt-keyword"
        elif may_end and word in _GROUPS["statement"]:
            code = "dmxsyntax.not-ended"
    meant = nearest[0] if nearest else token
    return error_at(token, code, expected=_in_words(choices, may_end), found=_described(token), meant=meant)


@contextmanager
def shown_in(script: str) -> Iterator[None]:
    """Give an error the line of the script that it points at, with a mark under the spot and with no password."""
    try:
        yield
    except DmxError as error:
        line = without_passwords(script.split("\n", error.line)[error.line - 1]).replace("\t", " ")
        start = max(0, error.column - _EXCERPT * 3 // 4)
        left = "..." * bool(start) + harmless(line[start : error.column - 1])
        right = harmless(line[error.column - 1 : start + _EXCERPT]) + "..." * (len(line) > start + _EXCERPT)
        excerpt = f"  {left}{right}\n  {' ' * len(left)}^".encode(errors="replace").decode()
        raise DmxError(error.reason, error.line, error.column, excerpt) from None


def _ends_column(token: Token) -> bool:
    return token.type in {*_GROUPS["name"], "PREDICT", "PREDICT_ONLY", "REGRESSOR", "MODEL_EXISTENCE_ONLY"}


def _in_words(choices: set[str], may_end: bool) -> str:
    words: list[str] = []
    for group, members in _GROUPS.items():
        if members <= choices:
            words.append(Message(f"dmxsyntax.token.{group}"))
            choices = choices - members - _IMPLIED.get(group, set())
    words += [choice if choice.isidentifier() else repr(choice) for choice in sorted(choices)]
    words += [Message("dmxsyntax.token.end")] * may_end
    *others, last = words
    return Message("dmxsyntax.either", some=joined(", ", others), last=last) if others else last


def _described(token: Token) -> str:
    if token.type in ("$END", "STRING"):
        return Message("dmxsyntax.token.string") if token else Message("dmxsyntax.token.end")
    return repr(token[:_LONGEST_QUOTED] + "..." * (len(token) > _LONGEST_QUOTED))
