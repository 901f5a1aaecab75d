"""A model as one C99 header, with no allocation."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

import numpy as np

from noron.arrays import Floats
from noron.errors import NoronError
from noron.export.answers import Answer
from noron.export.code.c_text import comment, double, identifiers, string
from noron.export.code.notation import Notation
from noron.export.code.program import Program, filled_in, function_of, program_of
from noron.export.code.terms import Term, Terms, variable
from noron.export.formulas import days_since_1970
from noron.export.readings import CellParser
from noron.models.predicting import NOTES_COLUMN
from noron.tables.inference.per_cent import LARGEST_SHARE

_STEP = "    const double {} = {};\n"
_PER_LINE = 6


def to_c(model: Any, *, name: str = "noron") -> str:
    """Return a C99 header whose ``noron_predict`` answers as the model does, and allocates nothing.

    Parameters
    ----------
    model
        A table model, or a fitted ``MLPClassifier`` or ``MLPRegressor``.
    name
        What every name in the header starts with, so that one program can hold several models.

    Examples
    --------
    >>> header = noron.to_c(model, name="result")
    >>> "result_predict(const result_row *row)" in header
    True
    """
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise NoronError("export.bad-c-name", name=name)
    program = program_of(model)
    program.check_size("C")
    return _Header(program, name).source()


class _C(Notation):
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    def call(self, operation: str, operands: tuple[Term, ...]) -> str:
        texts = [*map(self.text, operands)]
        if operation == "Less":
            return "({} < {} ? 1.0 : 0.0)".format(*texts)
        if operation in ("ArgMax", "ReduceMax"):
            return f"{self.prefix}_{operation.lower()}({len(texts)}, (const double[]){{{', '.join(texts)}}})"
        if operation in ("Max", "Min", "Exp", "Filled"):
            return f"{self.prefix}_{super().call(operation, operands)}"
        return super().call("rint" if operation == "Round" else operation, operands)


class _Header:
    """The parts of a header. Those that need constants add them to ``data``."""

    def __init__(self, program: Program, prefix: str) -> None:
        self.program, self.prefix, self.notation = program, prefix, _C(prefix)
        self.data: list[str] = []
        self.fields = identifiers(each.name for each in program.readings)
        self.endings = program.endings()
        self.results = identifiers(each.name for each in self.endings)
        self.weight = program.members[0].layers[0][0].dtype
        self.starts = list(accumulate((each.table.shape[1] for each in program.features), initial=0))
        self.index = "unsigned short" if max(self.starts[-1], len(program.readings)) < 2**16 else "size_t"

    def source(self) -> str:
        program, notation = self.program, self.notation
        parts = self._table_parts() if program.features else self._estimator_parts()
        parts["body"] += _indented(self._runs())
        parts["body"] += notation.assignments([each.value.terms[0] for each in self.endings], _STEP)
        parts["body"] += _indented(map(self._result, self.results, self.endings))
        parts["outputs"] = _indented(map(_output, self.results, self.endings)) + parts["outputs"]
        return filled_in(
            "model.h.in",
            p=self.prefix,
            P=self.prefix.upper(),
            count=len(program.readings),
            weight=_type(self.weight),
            index=self.index,
            widest=max(len(weights) - 1 for member in program.members for weights, _ in member.layers),
            nets=sum(member.layers[-1][0].shape[1] for member in program.members),
            functions="".join(
                f"static inline double {self.prefix}_{name}(double x)\n{{\n"
                f"{notation.assignments([body], _STEP)}    return {notation.text(body)};\n}}\n\n"
                for name, body in program.functions().items()
            ),
            data="\n".join(self.data),
            **parts,
        )

    def _estimator_parts(self) -> dict[str, str]:
        count, readings = f"{self.prefix.upper()}_COLUMNS", self.program.readings
        every = f"for (size_t i = 0; i < {count}; i++)"
        names = [comment(f"x[{at}]: {each.name}") for at, each in enumerate(readings) if each.name != f"x{at}"]
        nothing = ", ".join("NULL" if _is_text(each) else "NAN" for each in self.endings)
        check = f"    if (!isfinite(slots[i])) return ({self.prefix}_prediction){{{nothing}}};"
        return {
            "takes": "If any of these is not a finite number, the answers are NAN or NULL.",
            "example": "x[0]",
            "inputs": _indented([*names, f"double x[{count}];"]),
            "outputs": "",
            "columns": "",
            "blanks": _indented([f"{every} row.x[i] = NAN;"]),
            "body": _indented(["const double *slots = row->x;", every, check]),
        }

    def _table_parts(self) -> dict[str, str]:
        program, count = self.program, f"{self.prefix.upper()}_COLUMNS"
        columns = list(zip(self.fields, program.readings, strict=True))
        year, month, day = (Terms([variable(f"(double){name}")]) for name in ("year", "month", "day"))
        days, is_real = (each.terms[0] for each in days_since_1970(year, month, day, Terms([0.0])))
        dating = self.notation.assignments([days, is_real], _STEP)
        dating += f"    return {self.notation.text(is_real)} > 0 ? {self.notation.text(days)} : NAN;\n"
        body = [f"double x[{count}], slots[{self.starts[-1]}];", *["int gaps = 0;"] * self._has_gaps]
        body += [line for at, column in enumerate(columns) for line in self._reading(at, *column)]
        return {
            "takes": "A blank is NAN, or NULL for a category. Text is UTF-8.",
            "example": self.fields[0],
            "inputs": _indented(self._input(*column) for column in columns),
            "outputs": f"    const char *{NOTES_COLUMN}[{count}]; /* For each column: NULL, or what is odd in it. */\n",
            "columns": filled_in(
                "columns.h.in", p=self.prefix, entry=_type(program.features[0].table.dtype), days=dating
            ),
            "blanks": _indented(f"row.{field} = {'NULL' if each.spellings else 'NAN'};" for field, each in columns),
            "body": _indented([*body, *self._embeddings()]),
        }

    @property
    def _has_gaps(self) -> bool:
        return any(member.for_gaps for member in self.program.members)

    def _input(self, field: str, reading: CellParser) -> str:
        said = f"{reading.name}, as {self.prefix}_days gives it" if reading.kind == "date" else reading.name
        return f"{'const char *' if reading.spellings else 'double '}{field}; {comment(said)}"

    def _array(self, kind: str, name: str, items: Iterable[str], per_line: int = _PER_LINE) -> str:
        name, listed = f"{self.prefix}_{name}", list(items)
        rows = (", ".join(listed[start : start + per_line]) + "," for start in range(0, len(listed), per_line))
        self.data.append(f"static const {kind} {name}[] = {{\n{_indented(rows)}}};\n")
        return name

    def _reading(self, at: int, field: str, reading: CellParser) -> Iterator[str]:
        x, cell = f"x[{at}]", f"row->{field}"
        if known := reading.spellings:
            pairs = (f"{{{string(text)}, {place}}}" for text, place in sorted(known.places.items()))
            listed = self._array(f"{self.prefix}_spelling", f"spellings{at}", pairs, 1) if known.places else "NULL"
            yield f"{x} = {self.prefix}_place({cell}, {listed}, {len(known.places)}, {known.blank}, {known.other});"
        else:
            tests = [f"isfinite({cell})", *(f"{cell} != {double(code)}" for code in reading.style.missing_codes)]
            yield f"{x} = {' && '.join(tests)} ? {cell} : NAN;"
        if reading.scale == "shares":
            yield f"if (fabs({x}) > {LARGEST_SHARE}) {x} /= 100;"
        is_blank, (low, high) = f"{x} == {known.blank}" if known else f"isnan({x})", map(double, reading.usual)
        yield f"answer.{NOTES_COLUMN}[{at}] = " + (f"{is_blank} ? {string(reading.gap)}" if reading.gap else "")
        yield f"    {': ' * bool(reading.gap)}{x} < {low} || {x} > {high} ? {_oddity(reading)} : NULL;"

    def _embeddings(self) -> Iterator[str]:
        for at, (each, start) in enumerate(zip(self.program.features, self.starts, strict=False)):
            table = self._array(f"{self.prefix}_entry", f"table{at}", _literals(each.table))
            rows = [f"{{{low!r}, {high!r}, {on:.0f}, {up:.0f}}}" for low, high, on, up in each.segments.tolist()]
            segments = self._array(f"{self.prefix}_segment", f"segments{at}", rows, 1) if rows else "NULL"
            x = f"{self.prefix}_in_{each.cycle}(x[{each.column}])" if each.cycle else f"x[{each.column}]"
            given = f"{x}, {segments}, {len(rows)}, {each.blank}, {table}, {each.table.shape[1]}, slots + {start}"
            call, gaps = f"{self.prefix}_embed({given})", self.program.gap_rows(at) * self._has_gaps
            # Rows after the blank's are for unseen values, and a surrogate has no weight where they are no gap.
            yield f"gaps |= {call} >= {gaps[0]};" if gaps else f"{call};"

    def _runs(self) -> Iterator[str]:
        start = 0
        for at, member in enumerate(self.program.members):
            layers = []
            for depth, (weights, transfer) in enumerate(member.layers):
                literals = _literals(weights.T.astype(self.weight))
                name = self._array(f"{self.prefix}_weight", f"weights{at}_{depth}", literals)
                function = f"{self.prefix}_{function_of(transfer)}"
                layers.append(f"{{{len(weights) - 1}, {weights.shape[1]}, {function}, {name}}}")
            taken = self._array(self.index, f"taken{at}", map(str, member.slots), 3 * _PER_LINE)
            listed = self._array(f"{self.prefix}_layer", f"layers{at}", layers, 1)
            call = f"{self.prefix}_run(slots, {taken}, {listed}, {len(layers)}, z + {start});"
            yield f"if (gaps) {call}" if member.for_gaps else call
            start += member.layers[-1][0].shape[1]

    def _result(self, field: str, answer: Answer[Terms]) -> str:
        value = self.notation.text(answer.value.terms[0])
        if answer.labels:
            labels = (string(str(label)) if _is_text(answer) else double(label) for label in answer.labels)
            listed = self._array("char *const" if _is_text(answer) else "double", f"labels_{field}", labels, 1)
            value = f"{listed}[(size_t)({value})]"
        return f"answer.{field} = {value};"


def _is_text(answer: Answer[Terms]) -> bool:
    """A whole number that a double would round, such as a long code, is text too."""
    return any(not isinstance(label, int | float) or float(label) != label for label in answer.labels or ())


def _output(field: str, answer: Answer[Terms]) -> str:
    said = f"{answer.name}, in days since 1970" if answer.is_date else answer.name
    return f"{'const char *' if _is_text(answer) else 'double '}{field}; {comment(said)}"


def _oddity(reading: CellParser) -> str:
    return string(f"{reading.name} {reading.oddity}")


def _type(dtype: np.dtype[Any]) -> str:
    return "float" if dtype == np.float32 else "double"


def _literals(values: Floats) -> Iterator[str]:
    return (str(value) + "f" * (values.dtype == np.float32) for value in values.ravel())


def _indented(lines: Iterable[str]) -> str:
    return "".join(f"    {line.rstrip()}\n" for line in lines)
