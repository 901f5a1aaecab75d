"""From a script's text to its statements, in time that grows with its length."""

import re
from collections.abc import Iterator
from typing import Any, cast

from lark import Token, UnexpectedToken

from noron.dmx.building import Builder
from noron.dmx.grammar import grammar
from noron.dmx.syntax import Expression, SourceQuery, Statement
from noron.dmx.syntax_errors import error_at, shown_in, unexpected
from noron.errors import DmxError
from noron.messages import Message

LONGEST_SCRIPT = 20_000_000
LONGEST_STATEMENT = 1_000_000
MOST_TOKENS = 200_000
DEEPEST_PARENTHESES = 64

RESERVED = frozenset(
    {"ALTER", "AND", "AS", "CREATE", "DELETE", "DISTINCT", "DROP", "EXISTS", "FALSE", "FLATTENED", "FROM", "INSERT"}
    | {"INTO", "IS", "JOIN", "MINING", "NATURAL", "NOT", "NULL", "ON", "OR", "ORDER", "SELECT", "SKIP", "TOP", "TRUE"}
    | {"UNION", "USING", "WHERE", "WITH"}
)


def parse(script: str) -> list[Statement]:
    """Return every statement of a script, or raise a DmxError for the first that is not sound."""
    script = normalised(script)
    with shown_in(script):
        if len(script) > LONGEST_SCRIPT:
            raise DmxError(Message("dmxsyntax.long-script", most=LONGEST_SCRIPT), 1, 1)
        if unfit := re.search("[\0\ud800-\udfff]", script):
            line = script.count("\n", 0, unfit.start()) + 1
            column = unfit.start() - script.rfind("\n", 0, unfit.start())
            raise DmxError(Message("dmxsyntax.not-text", character=unfit[0]), line, column)
        return [_build(tokens, "statement", script) for tokens in _statements(script)]


def parse_condition(text: str) -> Expression:
    """Read a FILTER that the catalogue kept as text."""
    return cast(Expression, _build(_only_statement(text), "expression", text))


def parse_source(text: str) -> SourceQuery:
    """Read the source of an earlier INSERT."""
    return cast(SourceQuery, _build(_only_statement(text), "source", text).node)


def is_complete(text: str) -> bool:
    """Say whether what has been typed holds nothing but ended statements, so that a prompt can stop asking for more."""
    last = None
    for last in grammar().lex(normalised(text)):
        if last.type == "OPEN_COMMENT" or last == "'":
            return False
    return last is None or last.type == "END"


def normalised(script: str) -> str:
    return script.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _parser(start: str) -> Any:
    return grammar().parse_interactive(start=start)


def _statements(script: str) -> Iterator[list[Token]]:
    """Cut a script at each semicolon and GO, and refuse what is too large before any of it is parsed."""
    tokens: list[Token] = []
    depth = 0
    for token in grammar().lex(script):
        if token.type != "END":
            tokens.append(token)
            depth += (token.type == "LPAR") - (token.type == "RPAR")
            if depth > DEEPEST_PARENTHESES:
                raise error_at(token, "dmxsyntax.deep-parentheses", most=DEEPEST_PARENTHESES)
            length = cast(int, token.end_pos) - cast(int, tokens[0].start_pos)
            if length > LONGEST_STATEMENT or len(tokens) > MOST_TOKENS:
                raise error_at(tokens[0], "dmxsyntax.long-statement", words=MOST_TOKENS, characters=LONGEST_STATEMENT)
        if tokens and token.type in ("END", "STRAY", "OPEN_COMMENT"):  # Nothing after a stray can be trusted.
            yield tokens
            tokens, depth = [], 0
    if tokens:
        yield tokens


def _only_statement(text: str) -> list[Token]:
    statements = list(_statements(text))
    if len(statements) != 1:
        raise DmxError(Message("dmxsyntax.stored-text"), 1, 1)
    return statements[0]


def _build(tokens: list[Token], start: str, script: str) -> Any:
    parser, last = _parser(start), tokens[-1]
    end = Token("$END", "", last.end_pos, last.end_line, last.end_column)
    for index, token in enumerate([*tokens, end]):
        if token.isidentifier():
            _settle_word(token, tokens[index - 1], parser.choices())
        try:
            tree = parser.feed_token(token)
        except UnexpectedToken:
            raise unexpected(tokens[:index], token, _expected_after(tokens[:index], start)) from None
    return Builder(script).build(tree)


def _settle_word(token: Token, previous: Token, choices: dict[str, Any]) -> None:
    """Decide whether a word is a keyword or a name. After a dot, even a reserved word is a name."""
    if previous.type != "DOT" and token.upper() in RESERVED:
        token.type = token.upper()
    elif token.type not in choices:
        token.type = "WORD"


def _expected_after(tokens: list[Token], start: str) -> set[str]:
    """Return the keywords, signs and kinds of token that may follow. A parser that has failed has forgotten some."""
    parser = _parser(start)
    for token in tokens:
        parser.feed_token(token)
    spelled = {each.name: each.pattern.value for each in grammar().terminals if each.pattern.type == "str"}
    return {spelled.get(name, name) for name in parser.accepts()}
