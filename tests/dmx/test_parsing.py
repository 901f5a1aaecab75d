import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from noron.dmx import parser, syntax
from noron.dmx.grammar import grammar
from noron.dmx.parser import LONGEST_STATEMENT, is_complete, parse
from noron.errors import DmxError


def item(text):
    (statement,) = parse(f"SELECT {text} FROM m")
    return statement.items[0].expression


def failure(script):
    with pytest.raises(DmxError) as caught:
        parse(script)
    return caught.value


def test_letter_case_brackets_comments_and_line_ends_change_nothing():
    messy = "\ufeff// one\r\nselect/* two; */[A]from[m]-- three\r\n  go \r\n;;Drop Mining Model x"
    assert parse(messy) == parse("SELECT a FROM M; DROP MINING MODEL X;")


@pytest.mark.parametrize(
    ("written", "name"),
    [("[a--b]", "a--b"), ("[a]]b;]", "a]b;"), ("Điểm_1", "Điểm_1"), ("Model", "Model"), ("t.Order", "t.Order")],
)
def test_names_are_read_as_written(written, name):
    assert str(item(written)) == name


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r")))
def test_any_text_survives_as_a_string(text):
    assert item("'" + text.replace("'", "''") + "'").value == text


def test_operators_bind_as_in_sql():
    assert item("NOT a + b * -c < 1 AND d IS NULL OR e") == item("((NOT ((a + (b * (-c))) < 1)) AND (d IS NULL)) OR e")
    assert item("a + b * c") != item("(a + b) * c")


def test_cases_may_be_selected_from_a_structure_that_is_called_one():
    assert parse("SELECT * FROM MINING STRUCTURE s.CASES") == parse("SELECT * FROM s.CASES")


def test_a_syntax_error_shows_its_place_and_what_was_expected():
    assert str(failure("SELECT a FROM m;\nCREATE MINING STRUCTURE s (a LNG KEY)")) == (
        "Line 2, column 30: Expected BOOLEAN, DATE, DOUBLE, LONG or TEXT, but found 'LNG'. Did you mean LONG?\n"
        "  CREATE MINING STRUCTURE s (a LNG KEY)\n"
        "                               ^"
    )


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("CREATE MINING STRUCTURE s (a LONG KEY, b ^TABLE (c TEXT KEY))", "nested tables"),
        ("CREATE MINING STRUCTURE s (a LONG KEY ^TIME)", "KEY TIME"),
        ("CREATE MINING STRUCTURE s (a TEXT DISCRETE ^RELATED TO b)", "RELATED TO"),
        ("CREATE ^SESSION MINING MODEL m", "SESSION"),
        ("CREATE MINING MODEL m ^FROM PMML 'x'", "PMML"),
        ("CREATE MINING MODEL m (a LONG KEY) USING ^Microsoft_Decision_Trees", "Microsoft_Decision_Trees"),
        ("ALTER MINING STRUCTURE s ADD MINING MODEL m (a) USING Noron WITH FILTER(^EXISTS (SELECT", "EXISTS"),
        ("INSERT INTO m (a, ^Marks (SKIP, b)) SHAPE {", "nested tables"),
        ("INSERT INTO m (a) ^SHAPE {OPENQUERY(", "SHAPE"),
        ("INSERT INTO m (a) ^OPENROWSET('x', 'Server=s;Pwd=hunter2', 'y')", "OPENROWSET"),
        ("INSERT INTO m.^COLUMN_VALUES (a) (SELECT 1)", "COLUMN_VALUES"),
        ("SELECT a FROM m NATURAL PREDICTION JOIN (SELECT ^(SELECT 1 AS b) AS c) AS t", "nested table"),
        ("^RENAME MINING MODEL a TO b", "RENAME"),
        ("^UPDATE m.CONTENT SET a = 1", "UPDATE"),
        ("ALTER MINING STRUCTURE s ADD MINING MODEL m USING ^Microsoft_Clustering", "Microsoft_Clustering"),
        ("SELECT a FROM m WHERE a ^IN (1, 2)", "a = 1 OR a = 2"),
        ("SELECT a FROM m ORDER BY a^, b", "one expression"),
        ("SELECT a FROM m ORDER BY a DESC^, b", "one expression"),
        ("SELECT ^'a FROM m", "never closed"),
        ("SELECT a FROM m ^/* b", "never closed"),
        ('SELECT ^"a" FROM m', "single quotes"),
        ("SELECT ^Order FROM m", "[Order]"),
        ("SELECT a FROM m ^SELECT b FROM m", "End each statement"),
        ("SELECT a FROM m WHERE (b^", "an operator or ')'"),
        (f"SELECT ^{'a' * 101} FROM m", "100 characters"),
        ("SELECT ^1e999 FROM m", "too large"),
    ],
    ids=lambda text: text[:40],
)
def test_what_cannot_run_is_refused_by_name_at_its_place(script, words):
    error = failure("\n" + script.replace("^", ""))
    assert (error.line, error.column) == (2, script.index("^") + 1)
    assert words in error.reason
    assert "hunter2" not in str(error)


def test_long_chains_are_flat():
    assert len(item(" OR ".join(["a"] * 5000)).operands) == 5000
    (insert,) = parse(f"INSERT INTO m (a) ({' UNION '.join(['SELECT 1'] * 5000)})")
    assert isinstance(insert.source, syntax.Singleton)
    assert len(insert.source.rows) == 5000


@pytest.mark.parametrize(
    "text", ["(" * 100_000, "NOT " * 2000 + "a", "- " * 2000 + "a", f"'{'x' * LONGEST_STATEMENT}'"], ids=range(4)
)
def test_what_passes_a_limit_is_refused(text):
    assert re.search(r"\d (deep|characters) at most", failure(f"SELECT {text} FROM m").reason)


def test_too_many_tokens_are_refused_before_any_is_parsed(monkeypatch):
    monkeypatch.setattr(parser, "MOST_TOKENS", 6)

    assert len(parse("SELECT 1 + 1 FROM m; SELECT 2 + 2 FROM m")) == 2
    assert "may have 6 words" in failure("FROM 1 + 1 + 1 SELECT").reason


def test_a_kept_grammar_parses_alike_and_a_damaged_one_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("NORON_CACHE", str(tmp_path))
    script = "SELECT a FROM m WHERE b < 1"
    made = grammar.__wrapped__()
    (path,) = tmp_path.iterdir()
    kept, whole = grammar.__wrapped__(), path.read_bytes()
    path.write_bytes(whole[:999])

    assert kept.source_path != made.source_path
    assert kept.parse(script, "statement") == made.parse(script, "statement")
    assert grammar.__wrapped__().parse(script, "statement") == made.parse(script, "statement")
    assert path.stat().st_size > 999


def test_a_prompt_waits_for_the_end_of_a_statement():
    assert all(map(is_complete, ["", "-- x", "SELECT a; -- x", "SELECT a\ngo"]))
    assert not any(map(is_complete, ["SELECT a", "SELECT ';", "SELECT a; /* ;", "SELECT a -- ;"]))


@given(st.text(st.characters() | st.sampled_from("'[]()/*-;\n$.")))
def test_any_text_parses_or_is_refused(text):
    with suppress(DmxError):
        parse(f"SELECT {text}")
