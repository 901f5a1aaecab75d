"""The catalogue and the source agree: every code has its words, and all the words are used."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest

import noron
from noron.messages.entries import CATALOGUE, entries, entry_for

SOURCE = Path(noron.__file__).parent
PARTS = sorted(path.relative_to(CATALOGUE).with_suffix("").as_posix() for path in CATALOGUE.rglob("*.po"))
LIBRARY = [part for part in PARTS if "/" not in part]
NODES = [(path, node) for path in SOURCE.rglob("*.py") for node in ast.walk(ast.parse(path.read_text("utf-8")))]
TAKES_A_CODE = re.compile(r"Message|say|error|(Noron|File|Column|Database|Divergence|NotFound|NotFitted)Error")


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def calls():
    for path, node in NODES:
        if isinstance(node, ast.Call) and node.args:
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            if TAKES_A_CODE.fullmatch(name):
                yield f"{path.relative_to(SOURCE)}:{node.lineno}", node


def choices(node):
    return [*choices(node.body), *choices(node.orelse)] if isinstance(node, ast.IfExp) else [node]


@pytest.mark.parametrize("part", PARTS)
def test_every_entry_has_both_languages_with_the_same_gaps(part):
    assert len(entries(part)) == (CATALOGUE / f"{part}.po").read_text("utf-8").count("\nmsgctxt ")
    for code, entry in entries(part).items():
        assert code.startswith(f"{part.rpartition('/')[2]}.")
        assert all(entry), code
        assert fields(entry.one) <= fields(entry.other) == fields(entry.vietnamese), code


def test_every_code_that_is_used_exists_and_is_given_its_values():
    wrong = []
    for place, call in calls():
        given = {keyword.arg for keyword in call.keywords}
        for code in (each.value for each in choices(call.args[0]) if isinstance(each, ast.Constant)):
            entry = entry_for(code)
            needed = entry and fields(entry.other) | ({"count"} if entry.one != entry.other else set())
            if not entry or not (None in given or needed <= given):
                wrong.append(f"{place} {code}")
    assert wrong == []


def test_every_entry_is_used():
    strings = {node.value for _, node in NODES if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    starts = tuple(each for each in strings if re.fullmatch(r"[a-z]+\.([\w.-]+[.-])?", each))
    codes = [code for part in LIBRARY if part != "advice" for code in entries(part)]
    assert [code for code in codes if code not in strings and not code.startswith(starts)] == []


def test_no_error_is_worded_in_the_source():
    def is_wording(node):
        literals = [each.value for each in getattr(node, "values", []) if isinstance(each, ast.Constant)]
        return isinstance(node, ast.BinOp) or any(" " in literal for literal in literals)

    assert [place for place, call in calls() if any(map(is_wording, choices(call.args[0])))] == []
