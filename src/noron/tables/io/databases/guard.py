"""Refusing a query that would do more than read, where the server would not stop it by itself."""

import re
from collections.abc import Iterator

from noron.errors import DatabaseError
from noron.messages import Message

_FLAGS = re.IGNORECASE | re.DOTALL
_LINE_COMMENT = r"--[^\r\n]*"
_COMMENT = rf"{_LINE_COMMENT}|/\*(?!M?!)(?:(?!/\*).)*?\*/"
_READS = rf"(?:[\s(;\ufeff]|{_COMMENT})*+(?:SELECT|WITH|VALUES|TABLE)\b"

_TSQL_NAME = r'"[^"]*+"|\[(?:[^\]]|\]\])*+\]'
# T-SQL needs no semicolon between statements, nor a space after a number: 1e2DROP is two tokens.
_TSQL_TOKEN = re.compile(
    rf"{_LINE_COMMENT}|/\*|'[^']*+'|{_TSQL_NAME}|0x[0-9a-f]*|[0-9]+\.?[0-9]*(?:e(?!xec)[-+]?[0-9]*)?|[\w@#][\w@#$]*|\S",
    _FLAGS,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
# Every statement but SELECT has one of these words or phrases, or must follow a semicolon. No unquoted name has one.
_TSQL_RESERVED = (
    "ADD|ALTER|BACKUP|BEGIN|BREAK|CHECKPOINT|CLOSE|COMMIT|CONTINUE|CREATE|DBCC|DEALLOCATE|DECLARE|DELETE|DENY|DROP|"
    "EXEC|EXECUTE|GOTO|GRANT|IF|INSERT|INTO|KILL|LINENO|MERGE|OPEN|OPENDATASOURCE|OPENQUERY|OPENROWSET|PRINT|"
    "RAISERROR|READTEXT|RECONFIGURE|RESTORE|RETURN|REVERT|REVOKE|ROLLBACK|SAVE|SET|SETUSER|SHUTDOWN|TRIGGER|TRUNCATE|"
    "UPDATE|UPDATETEXT|USE|WAITFOR|WHILE|WRITETEXT"
)
_TSQL_PHRASES = r"NEXT VALUE FOR|(?:END|GET|MOVE|SEND ON) CONVERSATION(?! (?:,|FROM ))|RECEIVE (?:TOP|\* FROM)"
_TSQL_HINTS = r"MERGE (?:JOIN|UNION)|USE (?:PLAN|HINT \( (?:N )?')"
_TSQL_ACTION = re.compile(rf"(?<!\S)(?!(?:{_TSQL_HINTS}) )(?:{_TSQL_RESERVED}|{_TSQL_PHRASES})(?!\S)")
_SET_OPERATORS = "UNION", "ALL", "EXCEPT", "INTERSECT"


def check_query(query: str, system: str) -> None:
    """Refuse what a read-only transaction would let through. SQL Server has none, so there that is everything."""
    action = None
    if system == "MySQL":
        found = re.search(r"\bINTO\b.*\b(OUTFILE|DUMPFILE)\b|/\*M?!", query, _FLAGS)
        action = found and (found[1] or found[0])
    elif system == "SQL Server":
        action = _tsql_action(list(_tsql_tokens(query)))
    if action or not (system == "SQL Server" or re.match(_READS, query, _FLAGS)):
        raise DatabaseError("databases.query-acts" if action else "databases.not-a-query", action=action)


def _tsql_tokens(query: str) -> Iterator[str]:
    """Yield the tokens in capitals, without comments. Of quoted text and names, only the opening quote is left."""
    place = 0
    while token := _TSQL_TOKEN.search(query, place):
        place = token.end()
        if token[0] == "[":
            raise DatabaseError("databases.open-bracket")
        if token[0] == "/*":
            depth = 1  # Comments nest.
            while depth and (mark := _COMMENT_MARK.search(query, place)):
                depth, place = depth + (1 if mark[0] == "/*" else -1), mark.end()
        elif not token[0].startswith(("--", "\ufeff")):
            yield token[0][0] if token[0][0] in "'\"[" else token[0].upper()


def _tsql_action(tokens: list[str]) -> str | None:
    """Return what in a batch is not part of one SELECT that reads, if anything."""
    text = " ".join(tokens).strip("; ")
    if found := _TSQL_ACTION.search(f"{text} "):
        return found[0]
    if not re.match(r"[( ]*(?:SELECT|WITH) ", text):
        return Message("databases.no-select")
    depth = selects = 0
    for before, token in zip(["", *tokens], tokens, strict=False):
        depth += (token == "(") - (token == ")")
        selects += token == "SELECT" and not depth and before not in _SET_OPERATORS
    return Message("databases.second-statement") if selects > 1 or ";" in text else None
