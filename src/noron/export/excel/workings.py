"""One row of formulas, which the workbook repeats for each row of inputs, and the constants that they read.

Users' text is never put in a formula. It is a constant, in a cell of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_col_to_name, xl_range_abs

from noron.export.formulas import Constant, Numbers, Operation, Reduction, respond
from noron.export.plan import Layer
from noron.kernels.layout import Transfer
from noron.messages import say

ROW = "§"
"""Stands in a formula for the number of its row."""
IN_USE = f"$A{ROW}"
"""The first step, which is 0 for an empty row."""
LARGEST = 9.9e307

_LONGEST_UNKEPT = 300
_SIGNS = {"Add": "+", "Sub": "-", "Mul": "*", "Div": "/"}
_FUNCTIONS = {"Exp": "EXP", "Log": "LN", "Sqrt": "SQRT", "Floor": "INT"}


@dataclass(frozen=True)
class Step:
    """A formula that fills ``width`` cells from a ``column`` on."""

    column: int
    width: int
    formula: str
    is_array: bool


class Workings:
    """The ``steps`` of the sheet of workings, and the rows of the sheet of ``constants``."""

    def __init__(self) -> None:
        self.front, self.name, self.store = say("excel.predict"), say("excel.workings"), say("excel.model")
        self.steps = [Step(0, 1, "0", is_array=False)]
        self.constants: list[Sequence[Any]] = []
        self._blocks: dict[str, str] = {}

    @property
    def width(self) -> int:
        return self.steps[-1].column + self.steps[-1].width

    def typed(self, column: int) -> str:
        """Return the user's cell."""
        return _in_this_row(self.front, column)

    def heading(self, column: int) -> str:
        return f"{quote_sheetname(self.front)}!${xl_col_to_name(column)}$1"

    def shown(self, formula: str) -> str:
        """Return the way by which the first sheet shows a result."""
        result = _in_this_row(self.name, self.add(formula).start)
        return f'IF({_in_this_row(self.name, 0)}=0,"",{result})'

    def use_rows_with(self, texts: list[str]) -> None:
        """Run the steps only for a row in which any of these says something."""
        self.steps[0] = Step(0, 1, f"LEN({'&'.join(texts)})", is_array=False)

    def add(self, formula: str, width: int = 1, *, is_array: bool = True, always: bool = False) -> "Cells":
        """Add a step, and return its cells."""
        start = self.width
        self.steps.append(Step(start, width, formula if always else f"IF({IN_USE}=0,0,{formula})", is_array))
        return self.cells(start, width)

    def cell(self, formula: str) -> str:
        """Add a step of one value that needs no arrays, and return its address."""
        return str(self.add(formula, is_array=False))

    def cells(self, start: int, width: int) -> "Cells":
        ends = dict.fromkeys(f"{xl_col_to_name(column)}{ROW}" for column in (start, start + width - 1))
        return Cells(self, ":".join(ends), width, start)

    def since(self, start: int) -> "Cells":
        """Return, side by side, all the steps from a column on."""
        return self.cells(start, self.width - start)

    def block(self, rows: Sequence[Sequence[Any]]) -> str:
        """Store some rows of constants, unless they are there already, and return their address."""
        if (key := repr(rows)) not in self._blocks:
            top = len(self.constants)
            self.constants += rows
            area = xl_range_abs(top, 0, top + len(rows) - 1, len(rows[0]) - 1)
            self._blocks[key] = f"{quote_sheetname(self.store)}!{area}"
        return self._blocks[key]

    def listed(self, values: Sequence[Any]) -> str:
        return self.block([[value] for value in values])

    def term(self, constant: Constant) -> "Cells":
        values = np.atleast_1d(np.asarray(constant, float)).clip(-LARGEST, LARGEST).tolist()
        return Cells(self, self.block([values]) if len(values) > 1 else literal(values[0]), len(values))


def _in_this_row(sheet: str, column: int) -> str:
    """A plain reference would follow a cell that is cut or sorted, and pair one row's inputs with another's answer."""
    letters = xl_col_to_name(column)
    return f"INDEX({quote_sheetname(sheet)}!${letters}:${letters},ROW())"


def literal(value: float) -> str:
    text = repr(float(np.clip(value, -LARGEST, LARGEST)) if abs(value) > 1e-300 else 0.0).removesuffix(".0").upper()
    return f"({text})" if text.startswith("-") else text


@dataclass
class Cells(Numbers):
    """A formula for a row of values. It is their address if it has a ``start``, which is otherwise 0."""

    workings: Workings = field(repr=False)
    formula: str
    width: int
    start: int = 0

    def __str__(self) -> str:
        return self.formula

    def _made(self, formula: str, width: int) -> "Cells":
        made = Cells(self.workings, formula, width)
        return made.kept() if len(formula) > _LONGEST_UNKEPT else made

    def apply(self, operation: Operation, *operands: "Cells | Constant") -> "Cells":
        terms = [each if isinstance(each, Cells) else self.workings.term(each) for each in operands]
        a, b, width = terms[0], terms[-1], max(term.width for term in terms)
        if operation in _SIGNS:
            return self._made(f"({a}{_SIGNS[operation]}{b})", width)
        if operation in _FUNCTIONS:
            return self._made(f"{_FUNCTIONS[operation]}({a})", width)
        if operation == "Less":
            return self._made(f"(1*({a}<{b}))", width)
        if width == 1:
            return self._made(f"{operation.upper()}({a},{b})", 1)
        return self._made(f"IF({a}{'>' if operation == 'Max' else '<'}{b},{a},{b})", width)

    def reduce(self, reduction: Reduction) -> "Cells":
        if reduction == "ArgMax":
            kept = self.kept()
            return self._made(f"(MATCH(MAX({kept}),{kept},0)-1)" if self.width > 1 else "0", 1)
        return self._made(f"{'SUM' if reduction == 'ReduceSum' else 'MAX'}({self})", 1)

    def part(self, start: int, stop: int) -> "Cells":
        return self.workings.cells(self.kept().start + start, stop - start)

    def kept(self) -> "Cells":
        return self if self.start else self.workings.add(self.formula, self.width)

    def rounded(self) -> "Cells":
        """Spreadsheets round off a difference of nearly equal numbers, which spoils the usual way."""
        return self._made(f"ROUND({self},0)", self.width)

    def taken(self, places: list[int]) -> "Cells":
        if places == list(range(places[0], places[0] + len(places))):
            return self.part(places[0], places[-1] + 1)
        wanted, every = self.workings.block([places]), self.workings.block([list(range(self.width))])
        return self.workings.add(f"LOOKUP({wanted},{every},{self.kept()})", len(places))

    def times(self, matrix: Any) -> "Cells":
        return self._made(f"MMULT({self},{self.workings.block(matrix.tolist())})", matrix.shape[1])

    def through(self, layers: list[Layer]) -> "Cells":
        signals = self.kept()
        for matrix, transfer in layers:
            signals = (signals.times(matrix[1:]) + matrix[0]).kept()
            if transfer == Transfer.SILU:  # A spreadsheet has TANH, which needs no guard against overflow.
                signals = signals * self._made(f"(1+TANH({signals}/2))", signals.width) / 2
            else:
                signals = respond(transfer, signals)
        return signals.kept()
