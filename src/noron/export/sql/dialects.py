"""All that differs between the databases: quoting, a few functions, and limits."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from noron.tables.io.sql_names import NAME_LIMITS, NameLimit

_BATCH = 50  # Terms side by side. Parsers count each as a level of nesting, and allow some hundreds.
_UNSAFE = re.compile(r"([\x00-\x1f\\])")  # What a server's settings, or an editor, might change inside quotes.
_NUMERAL = "'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[01]?[0-9]?[0-9])?$'"


def gathered(terms: Sequence[str], join: Callable[[Sequence[str]], str]) -> str:
    """Join any number of terms, a few at a time."""
    while len(terms) > 1:
        batches = [terms[start : start + _BATCH] for start in range(0, len(terms), _BATCH)]
        terms = [join(batch) if len(batch) > 1 else batch[0] for batch in batches]
    return terms[0]


def chained(operator: str, terms: Sequence[str]) -> str:
    return gathered(terms, lambda batch: f"({f' {operator} '.join(batch)})")


def double(value: float) -> str:
    """An exponent keeps a number from being taken as an integer or a decimal."""
    text = repr(float(value))
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


class Dialect:
    """Standard SQL, more or less. The attributes with braces are templates."""

    title: str
    most_columns = 1600
    most_steps = 1000
    most_bytes = 250_000_000
    name_limit = NameLimit()

    quotes = '"', '"'
    double_type = "DOUBLE PRECISION"
    integer_type = "INTEGER"
    cast = "CAST"
    character = "CHR({})"
    substring = "SUBSTR"
    logarithm = "LN"
    extremes = "LEAST", "GREATEST"
    last_three = "RIGHT({}, 3)"
    trim = "TRIM({mark} FROM {text})"
    step = "{name} AS MATERIALIZED (\n{select}\n)"
    """A step that is computed once, rather than pasted into each use of its columns."""
    join = "JOIN"
    """A join that runs through its left side, and looks rows up in its right."""
    truths = "FALSE", "TRUE"

    as_text: str
    """The first {length} characters of a cell of any type, to be compared exactly."""
    is_typed: str
    """Whether a cell is stored as something other than text."""
    tells_types = True
    is_numeral: str
    """Whether text is a number with no marks but a sign, a point and an exponent, and fits in a double."""
    plain_date = ""
    """The days since 1970 of an ISO date or time, and null for other text, if the database has a safe way to tell."""
    long_text = "''"
    """Empty text, to which any amount can be added."""
    has_decimal_literals = False
    """Whether a number with an exponent is still an exact decimal."""
    moment: str
    """From seconds since 1970."""
    notes = "STRING_AGG(note, '; ' ORDER BY col)"
    notes_order = ""
    """What puts the notes in order beforehand, if joining them cannot."""
    unpack: str | None = None
    """Spreads a whole row that travelled as one value. Without it, rows find their answers by a key of their cells."""
    key_part: str
    key = "{}"

    def name(self, name: str) -> str:
        opening, closing = self.quotes
        return opening + name.replace(closing, closing * 2) + closing

    def text(self, text: str) -> str:
        parts = [part for part in _UNSAFE.split(text) if part] or [""]
        return self.concat([self.character.format(ord(p)) if _UNSAFE.match(p) else self._quoted(p) for p in parts])

    def _quoted(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def literal(self, value: Any) -> str:
        if isinstance(value, bool):
            return self.truths[value]
        return self.text(value) if isinstance(value, str) else double(value) if isinstance(value, float) else str(value)

    def concat(self, texts: Sequence[str]) -> str:
        return chained("||", texts)

    def float_forms(self, number: float) -> list[str]:
        """Return what ``as_text`` makes of a floating-point cell, if that is not the number as people write it."""
        return []

    def to_double(self, value: str) -> str:
        return f"{self.cast}({value} AS {self.double_type})"

    def extreme(self, values: Sequence[str], *, largest: bool) -> str:
        return gathered(values, lambda batch: f"{self.extremes[largest]}({', '.join(batch)})")

    def values(self, columns: list[str], rows: list[tuple[Any, ...]]) -> str:
        """Return a SELECT of constants: integers, floats and text."""
        chosen = [
            f"{self.to_double(column)} AS {column}" if isinstance(cell, float) else column
            for column, cell in zip(columns, rows[0], strict=True)
        ]
        return f"SELECT {', '.join(chosen)} FROM ({self._values(rows)}) AS v ({', '.join(columns)})"

    def _values(self, rows: list[tuple[Any, ...]]) -> str:
        return "VALUES\n" + ",\n".join(f"({', '.join(map(self.literal, row))})" for row in rows)


class PostgreSQL(Dialect):
    title = "PostgreSQL"
    name_limit = NAME_LIMITS["PostgreSQL"]
    as_text = 'LEFT(CAST({cell} AS TEXT), {length}) COLLATE "C"'
    is_typed = "CAST(pg_typeof({}) AS TEXT) IN ('numeric', 'real', 'double precision', 'smallint', 'integer', 'bigint')"
    is_numeral = "{} ~ " + _NUMERAL
    has_decimal_literals = True
    moment = "TIMESTAMP '1970-01-01' + {} * INTERVAL '1 second'"
    unpack = "({}).*"


class DuckDB(Dialect):
    title = "DuckDB"
    most_columns = 4096
    as_text = 'LEFT(CAST({cell} AS TEXT), {length}) COLLATE "binary"'
    is_typed = "typeof({}) <> 'VARCHAR'"
    is_numeral = "{} ~ " + _NUMERAL
    moment = "make_timestamp(CAST({} AS BIGINT) * 1000000)"
    unpack = "UNNEST({})"


class SQLite(Dialect):
    title = "SQLite"
    most_columns = 2000
    double_type = "REAL"
    character = "CHAR({})"
    extremes = "MIN", "MAX"
    last_three = "SUBSTR({}, -3)"
    trim = "TRIM({text}, {mark})"
    # The planner guesses wildly at a step's size, and if it guesses low, scans where it should build an index.
    # It takes any recursion for huge, so each step is joined to one that gives a single row.
    step = (
        "{name} AS MATERIALIZED (SELECT s.* FROM (\n{select}\nLIMIT -1) s CROSS JOIN "
        "(WITH RECURSIVE once (n) AS (SELECT 1 UNION ALL SELECT n FROM once WHERE n = 0) SELECT n FROM once))"
    )
    join = "CROSS JOIN"
    as_text = "SUBSTR(CAST({cell} AS TEXT), 1, {length})"
    is_typed = "typeof({}) <> 'text'"
    # CAST reads as much as it can, so '7 kg' is 7. A comparison converts text only if all of it is a number.
    is_numeral = "CAST({0} AS NUMERIC) = {0} AND {0} GLOB '*[0-9.]' AND ABS(CAST({0} AS REAL)) < 1e308"
    plain_date = (
        "CASE WHEN date(SUBSTR({0}, 1, 10), '+0 days') = SUBSTR({0}, 1, 10) AND {0} >= '0001' "
        "THEN ROUND((julianday({0}) - 2440587.5) * 864e5) / 864e5 END"
    )
    moment = "datetime({}, 'unixepoch')"
    notes = "GROUP_CONCAT(note, '; ')"
    notes_order = "\nORDER BY id, s.col"
    key_part = "quote({cell})"

    def values(self, columns: list[str], rows: list[tuple[Any, ...]]) -> str:
        chosen = ", ".join(f"column{place} AS {column}" for place, column in enumerate(columns, 1))
        return f"SELECT {chosen} FROM ({self._values(rows)})"


class MySQL(Dialect):
    """The limits are those of MariaDB as it is installed."""

    title = "MySQL and MariaDB"
    most_columns = 2000
    most_steps = 64
    most_bytes = 16 * 2**20 - 1024
    name_limit = NAME_LIMITS["MySQL"]
    quotes = "`", "`"
    double_type = "DOUBLE"
    integer_type = "SIGNED"
    character = "CHAR({} USING utf8mb4)"
    step = "{name} AS (\n{select}\nLIMIT 18446744073709551615\n)"
    join = "STRAIGHT_JOIN"
    as_text = "LEFT(CONVERT({cell} USING utf8mb4), {length}) COLLATE utf8mb4_bin"
    is_typed = "CHARSET({}) = 'binary'"
    is_numeral = "{0} REGEXP " + _NUMERAL + " AND {0} NOT REGEXP '[[:space:]]'"
    moment = "CAST('1970-01-01' AS DATETIME) + INTERVAL CAST({} AS SIGNED) SECOND"
    notes = "GROUP_CONCAT(note ORDER BY col SEPARATOR '; ')"
    key_part = "QUOTE({text})"
    key = "CAST(UNHEX(SHA2({}, 256)) AS BINARY(32))"

    def _quoted(self, text: str) -> str:
        return "_utf8mb4" * (not text.isascii()) + super()._quoted(text)

    def concat(self, texts: Sequence[str]) -> str:
        return f"CONCAT({', '.join(texts)})" if len(texts) > 1 else texts[0]

    def values(self, columns: list[str], rows: list[tuple[Any, ...]]) -> str:
        """The two write VALUES differently, but agree on JSON."""
        declared = []
        for place, (column, cells) in enumerate(zip(columns, zip(*rows, strict=True), strict=True)):
            kind = "DOUBLE" if isinstance(cells[0], float) else "INT"
            if isinstance(cells[0], str):
                longest = max(1, *map(len, cells))
                # The digits are a row of weights. In UTF-8, SUBSTR would count from its start for each of them.
                charset = "ascii" if column == "digits" else "utf8mb4"
                kind = f"VARCHAR({longest})" if longest < 4000 else "LONGTEXT"
                kind += f" CHARSET {charset} COLLATE {charset}_bin"
            declared.append(f"{column} {kind} PATH '$[{place}]'")
        lines = ",\n".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in rows)
        document = f", {self.character.format(92)}, ".join(map(self._quoted, f"[{lines}]".split("\\")))
        return f"SELECT * FROM JSON_TABLE(CONCAT({document}), '$[*]' COLUMNS ({', '.join(declared)})) AS v"


class TSQL(Dialect):
    """For SQL Server 2017 and later."""

    title = "SQL Server"
    most_columns = 4096
    name_limit = NAME_LIMITS["SQL Server"]
    quotes = "[", "]"
    double_type = "FLOAT"
    cast = "TRY_CAST"  # The server may try a conversion before the test that guards it.
    character = "NCHAR({})"
    substring = "SUBSTRING"
    logarithm = "LOG"
    step = "{name} AS (\n{select}\n)"
    truths = "CAST(0 AS BIT)", "CAST(1 AS BIT)"
    as_text = "CONVERT(NVARCHAR({length}), {cell}, 126) COLLATE Latin1_General_100_BIN2"
    is_typed = "NULL = 0"  # It has no safe way to ask.
    tells_types = False
    is_numeral = "{0} LIKE '%[0-9]%' AND {0} NOT LIKE '%[^-+.0-9eE]%'"  # TRY_CAST refuses the rest.
    long_text = "CAST('' AS NVARCHAR(MAX))"
    moment = (
        "DATEADD(SECOND, CAST({0} - FLOOR({0} / 86400) * 86400 AS INT), "
        "DATEADD(DAY, CAST(FLOOR({0} / 86400) AS INT), CAST('1970-01-01' AS DATETIME2(0))))"
    )
    notes = "STRING_AGG(CAST(note AS NVARCHAR(MAX)), '; ') WITHIN GROUP (ORDER BY col)"
    key_part = """COALESCE('"' + STRING_ESCAPE({text}, 'json') + '"', '-')"""
    key = "HASHBYTES('SHA2_256', {})"

    def _quoted(self, text: str) -> str:
        return "N" * (not text.isascii()) + super()._quoted(text)

    def concat(self, texts: Sequence[str]) -> str:
        return chained("+", texts)

    def float_forms(self, number: float) -> list[str]:
        """Style 126 writes 101 as 1.010000000000000e+002 from a FLOAT, and with 8 digits from a REAL."""
        forms = (f"{number:.{decimals}e}".partition("e") for decimals in (15, 7))
        return [f"{digits}e{int(exponent):+04}" for digits, _, exponent in forms]

    def extreme(self, values: Sequence[str], *, largest: bool) -> str:
        if len(values) != 2:
            return f"(SELECT {'MAX' if largest else 'MIN'}(v) FROM (VALUES ({'), ('.join(values)})) AS e (v))"
        first, second = values
        return f"CASE WHEN {first} {'>' if largest else '<'} {second} THEN {first} ELSE {second} END"


DIALECTS = {"sqlite": SQLite(), "postgresql": PostgreSQL(), "mysql": MySQL(), "tsql": TSQL(), "duckdb": DuckDB()}
