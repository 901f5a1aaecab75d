"""SQL over files and frames, which Polars runs on whole columns.

Polars tells capitals from small letters and knows no T-SQL, so the query is spelled anew first. That also keeps it to
the tables it is handed: left alone, Polars would open any file that a FROM names.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import polars as pl

from noron.dmx.file_columns import clean_column
from noron.errors import NoronError
from noron.messages import suggest
from noron.tables import Table
from noron.tables.spelling import name_key

MOST_TOKENS = 100_000
# Polars plans a query by recursion, in time that grows as a power of these, and some way past them it crashes.
MOST_OPERATORS = 1_000
MOST_TABLES = 200

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|N?'(?:[^']|'')*+'|"(?:[^"]|"")*+"|\[(?:[^\]\[]|\]\])*+\]|`[^`]*+`"""
    r"|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|\w[\w$\u0300-\u036f]*|<>|[<>!]=|\|\||::|\S",
    re.DOTALL,
)
_AFTER_TABLES = {"WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION", "EXCEPT", "INTERSECT", "SELECT"}
_KEYWORDS = _AFTER_TABLES | {"ALL", "AND", "AS", "ASC", "BETWEEN", "BY", "CASE", "DESC", "DISTINCT", "ELSE", "END"}
_KEYWORDS |= {"FROM", "IN", "IS", "JOIN", "LIKE", "NOT", "NULL", "ON", "OR", "THEN", "WHEN", "WITH"}
_OPERATOR = re.compile(r"AND|OR|XOR|NOT|IS|IN|[IR]?LIKE|REGEXP|DIV|WHEN|[^\w(),.]|[<>!]=|<>|\|\||::", re.IGNORECASE)
_FUNCTIONS_WITH_FROM = {"EXTRACT", "OVERLAY", "SUBSTRING", "TRIM"}
_TSQL_FUNCTIONS = {"ISNULL": "COALESCE", "LEN": "LENGTH"}


@dataclass
class _Level:
    """A query or a pair of parentheses, as far as it has been read."""

    opener: str = ""
    in_from: bool = False
    limit: list[str] = field(default_factory=list)


def query_tables(sql: str, read: Callable[[str, set[str]], Table]) -> list[pl.Series]:
    """Run one SELECT. ``read`` takes a table's name and the names that its columns may have."""
    tokens, table_names = _in_plain_sql(_tokens(sql))
    keys = {name_key(name) for token in tokens if (name := _name(token))}
    tables = [read(name, keys - set(map(name_key, table_names))) for name in table_names]
    spellings = {name_key(name): name for table in reversed(tables) for name in table.names}
    takes_all = any(token == "*" and before != "(" for before, token in pairwise(tokens))
    frames, used = {}, _computed_from(tokens)
    for number, table in enumerate(tables):
        names = [name for name in table.names if takes_all or name_key(name) in keys] or table.names[:1]
        frames[f"table {number}"] = pl.DataFrame(
            [
                clean_column(table, name, is_carried=key not in used).alias(spellings[key])
                for name, key in zip(names, map(name_key, names), strict=True)
            ]
        )
    try:
        text = " ".join(_respelled(tokens, spellings, table_names))
        return pl.SQLContext(frames).execute(text, eager=True).get_columns()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0].partition(" at Line:")[0]
    if lacking := re.search(r"""(?:find column|no column named) ["'](.*?)["'](?:;| found|$)""", cause):
        raise NoronError("dmxsource.no-column", name=lacking[1], advice=suggest(lacking[1], spellings.values()))
    code = "dmxsource.text-as-number" if "string with numeric" in cause else "dmxsource.cause"
    raise NoronError(code, cause=cause[:1].upper() + cause[1:].rstrip("."))


def _tokens(sql: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(sql) if not token.startswith(("--", "/*"))]
    while tokens[-1:] == [";"]:
        tokens.pop()
    if ";" in tokens or next((token for token in tokens if token != "("), "").upper() not in ("SELECT", "WITH"):
        raise NoronError("dmxsource.not-a-select")
    if unclosed := next((token for token in tokens if token in "'\"`["), None):
        raise NoronError("dmxsource.unclosed", mark=unclosed)
    if len(tokens) > MOST_TOKENS or len([*filter(_OPERATOR.fullmatch, tokens)]) > MOST_OPERATORS:
        raise NoronError("dmxsource.too-long", words=MOST_TOKENS, operators=MOST_OPERATORS)
    return [token.removeprefix("N") if token.endswith("'") else token for token in tokens]


def _in_plain_sql(tokens: list[str]) -> tuple[list[str], list[str]]:
    """Turn TOP into LIMIT, and give each table a name of our own. Return the tokens, and the names they had."""
    own_queries = {name_key(name) for name, *rest in zip(tokens, tokens[1:], tokens[2:], strict=False) if _is_cte(rest)}
    ahead, done, levels, reads = tokens[::-1], [""], [_Level()], 0
    tables: dict[str, str] = {}
    while ahead:
        token, level, before = ahead.pop(), levels[-1], done[-1].upper()
        word = token.upper()
        wants_table = level.in_from and before in ("FROM", "JOIN", "APPLY", ",", "(")
        reads += word == "SELECT" or (level.in_from and word in ("JOIN", ","))
        if reads > MOST_TABLES:
            raise NoronError("dmxsource.too-many-tables", most=MOST_TABLES)
        if word == "TOP" and before in ("SELECT", "DISTINCT") and (count := _take_count(ahead)):
            level.limit = ["LIMIT", count]
            continue
        if token == "(":
            levels.append(_Level(before, in_from=wants_table))
        elif token == ")" and len(levels) > 1:
            done += levels.pop().limit
        elif word in _AFTER_TABLES or word in ("WITH", "VALUES"):
            level.in_from = False
            if level.limit and word in ("UNION", "EXCEPT", "INTERSECT"):
                raise NoronError("dmxsource.top-in-union", word=word)
        elif wants_table and not (token.isidentifier() and name_key(token) in own_queries and ahead[-1:] != ["("]):
            while ahead[-1:] == ["."] and len(ahead) > 1:  # As in School.dbo.Students, or School..Students.
                del ahead[-1 - (ahead[-2] == ".") :]
                token = ahead.pop() if ahead else token
            if ahead[-1:] == ["("] or not (name := _name(token)):
                raise NoronError("dmxsource.not-a-table", token=token)
            tables.setdefault(name_key(name), name)
            token = f'"table {list(tables).index(name_key(name))}"'
        elif word == "JOIN" or (word == "FROM" and level.opener not in _FUNCTIONS_WITH_FROM):
            level.in_from |= before != "DISTINCT" or done[-2].upper() not in ("IS", "NOT")
        done.append(token)
    return done[1:] + levels[0].limit, list(tables.values())


def _computed_from(tokens: list[str]) -> set[str]:
    """Return the keys of all names, but for those that the outermost SELECT only lists."""
    words = [token.upper() for token in tokens]
    is_plain = words.count("SELECT") == 1 and not {"ORDER", "GROUP"}.intersection(words)
    end = words.index("FROM") if is_plain and "FROM" in words else 0
    is_list = all(_name(token) or token.upper() in ("SELECT", "AS", ",", ".") for token in tokens[:end])
    return {name_key(name) for token in tokens[end if is_list else 0 :] if (name := _name(token))}


def _is_cte(following: list[str]) -> bool:
    return [token.upper() for token in following] == ["AS", "("]


def _take_count(ahead: list[str]) -> str | None:
    """Remove the ``5`` or ``(5)`` after a TOP."""
    length = 3 if ahead[-1:] == ["("] else 1
    if not (count := re.fullmatch(r"\(?([0-9]+)\)?", "".join(reversed(ahead[-length:])))):
        return None
    del ahead[-length:]
    return count[1]


def _respelled(tokens: list[str], columns: dict[str, str], table_names: list[str]) -> list[str]:
    """Quote every known name as its table spells it, and every alias as it was first written."""
    tables = {name_key(name): f"table {number}" for number, name in enumerate(table_names)}
    aliases: dict[str, str] = {}
    declared = {name_key(name) for pair in pairwise(tokens) if _declares(pair[0]) and (name := _name(pair[1]))}
    spelled = []
    for token, following in pairwise([*tokens, ""]):
        name = _name(token)
        if following == "(" or name is None:
            spelled.append(_TSQL_FUNCTIONS.get(token.upper(), token))
            continue
        key = name_key(name)
        if following == "." and key in tables and key not in declared:
            known = tables[key]
        else:
            known = columns.get(key) or aliases.setdefault(key, name)
        is_bare = token == name and key not in columns and known not in tables.values()
        spelled.append(known if is_bare and known.isidentifier() else '"' + known.replace('"', '""') + '"')
    return spelled


def _declares(token: str) -> bool:
    return token.upper() == "AS" or token.startswith('"table ')


def _name(token: str) -> str | None:
    """Return the name that a token may be."""
    if token[0] in '["`':
        return token[1:-1].replace(token[-1] * 2, token[-1])
    return token if re.match(r"[^\W\d]", token) and token.upper() not in _KEYWORDS else None
