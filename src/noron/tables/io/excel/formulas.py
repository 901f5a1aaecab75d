"""Telling a formula that was never calculated from one that was.

Programs that write workbooks seldom calculate. Some store no result, and others store 0 for every one.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, reduce
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

from noron.errors import FileError

CellAt = Callable[[int, int], Any]

_TRIED_FORMULAS, _LONGEST_FORMULA, _LARGEST_RANGE = 50, 200, 1000
_ROUNDING = 1e-3  # A spreadsheet may rightly make 0 of a difference this small between large numbers.
_ADDRESS = "([A-Z]{1,3})([0-9]+)"
_PLAIN = r"(?:[A-Z0-9+\-*/(),. ]|_(?=[A-Z]))+"  # To Python, the rows 1_2 would be the number 12.
_FUNCTIONS: dict[str, Callable[[list[float]], float]] = {"SUM": sum, "AVERAGE": fmean, "MIN": min, "MAX": max}


class Formula(NamedTuple):
    row: int
    column: int
    text: str

    def error(self) -> FileError:
        return FileError("workbooks.no-result", column=letters_of(self.column), row=self.row + 1)

    def spans_rows(self) -> bool:
        """Say whether it takes a range of several rows, as a total does."""
        return any(top != end for _, top, _, end in re.findall(f"{_ADDRESS}_{_ADDRESS}", _as_python(self.text)))


@dataclass
class Formulas:
    """A sheet's formulas, by what is stored as their results."""

    lacking: list[Formula] = field(default_factory=list)
    zeros: list[Formula] = field(default_factory=list)
    """Those with 0 or empty text."""
    calculated: set[int] = field(default_factory=set)
    """The columns in which one has some other number or text."""
    is_doubted: bool = False
    """Whether the file shows that no spreadsheet program calculated it last."""

    def uncalculated(self, cell_at: CellAt) -> list[Formula]:
        """Return those with no result, and each column of zeros that its formulas belie or nothing vouches for."""
        columns = defaultdict(list)
        for formula in self.zeros:
            if formula.column not in self.calculated:
                columns[formula.column].append(formula)
        found = [*self.lacking]
        for column in columns.values():
            results = [_result(formula.text, cell_at) for formula in column[:: 1 + len(column) // _TRIED_FORMULAS]]
            if any(results) or (None in results and self.is_doubted and not self.calculated):
                found += column
        return sorted(found)


@cache
def place_of(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0) - 1


@cache
def letters_of(place: int) -> str:
    return (letters_of(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _as_python(formula: str) -> str:
    """Turn xlsx's ``SUM($A2:B2)`` or ods's ``of:=SUM([.$A2:.B2])`` into ``SUM(A2_B2)``."""
    return re.sub(r"^(?:\w+:)?=|\$|\[\.|\]|(?<=:)\.", "", formula).replace(":", "_").replace(";", ",").strip().upper()


def _result(formula: str, cell_at: CellAt) -> float | None:
    """Work out plain arithmetic on the sheet's own numbers. Any other formula gives None."""

    def numbers(node: ast.expr) -> list[float]:
        if not isinstance(node, ast.Name):
            return [value(node)]
        corners = [re.fullmatch(_ADDRESS, corner) for corner in node.id.split("_")]
        if not (first := corners[0]) or not (last := corners[-1]):
            raise ValueError(node.id)
        rows, columns = range(int(first[2]) - 1, int(last[2])), range(place_of(first[1]), place_of(last[1]) + 1)
        if not 0 < len(rows) * len(columns) <= _LARGEST_RANGE:
            raise ValueError(node.id)
        cells = [cell for at in product(rows, columns) if (cell := cell_at(*at)) is not None]
        if not {*map(type, cells)} <= {int, float}:
            raise ValueError(node.id)
        return cells

    def value(node: ast.expr) -> float:
        match node:
            case ast.Constant(int(number) | float(number)):
                return number
            case ast.Name(address) if "_" not in address:
                return sum(numbers(node))
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                return value(left) + (1 if isinstance(sign, ast.Add) else -1) * value(right)
            case ast.BinOp(left, ast.Mult(), right):
                return value(left) * value(right)
            case ast.BinOp(left, ast.Div(), right):
                return value(left) / value(right)
            case ast.Call(ast.Name(name), arguments) if name in _FUNCTIONS:
                return _FUNCTIONS[name]([number for argument in arguments for number in numbers(argument)])
        raise ValueError(formula)

    if len(formula) > _LONGEST_FORMULA or not re.fullmatch(_PLAIN, text := _as_python(formula)):
        return None
    try:
        result = value(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError):
        return None
    return None if 0 < abs(result) < _ROUNDING else result
