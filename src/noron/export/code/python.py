"""A model as one Python file that needs only the standard library."""

from collections.abc import Iterable
from typing import Any

from noron.arrays import Floats
from noron.export.answers import Answer
from noron.export.code.notation import Notation
from noron.export.code.program import Program, filled_in, function_of, program_of
from noron.export.code.terms import Term, Terms
from noron.export.plan import ExportedNetwork
from noron.export.readings import MISSING_MARKS, CellParser, decimal_habit
from noron.messages import Message
from noron.models.columns.quantity import CALENDAR
from noron.models.predicting import NOTES_COLUMN
from noron.tables.inference.per_cent import LARGEST_SHARE

_LONGEST_CHAIN = 50  # Python's compiler recurses once for each plus sign.
_KINDS = {"number": "a number", "date": "a date, or text such as 2024-01-31", "words": "a category"}
_STEP = "    {} = {}\n"


def to_python(model: Any) -> str:
    """Return the source of a Python module whose ``predict(row: dict) -> dict`` answers as the model does.

    It imports only the standard library. A row has a key for each column, with None for a blank.

    Parameters
    ----------
    model
        A table model, or a fitted ``MLPClassifier`` or ``MLPRegressor``.

    Examples
    --------
    >>> source = noron.to_python(model)
    >>> "def predict(row: dict) -> dict:" in source
    True
    """
    program, notation = program_of(model), _Python()
    program.check_size("Python")
    endings = program.endings()
    steps = notation.assignments([each.value.terms[0] for each in endings], _STEP)  # First: it names what is shared.
    results = [f"{each.name!r}: {_result(notation, each)}" for each in endings]
    return filled_in(
        "model.py.in",
        example="".join(f"#         {each.name!r}: ...,  # {_KINDS[each.kind]}\n" for each in program.readings),
        takes="A blank is None." if program.features else "Each needs a number.",
        notes=f"""{{**_answers(z, x), "{NOTES_COLUMN}": notes or None}}""" if program.features else "_answers(z, x)",
        steps=steps,
        results=_listed(results, "{}", 1),
        functions="".join(
            f"def _{name}(x):\n{notation.assignments([body], _STEP)}    return {notation.text(body)}\n\n\n"
            for name, body in program.functions().items()
        ),
        missing=sorted(MISSING_MARKS),
        unreadable=repr(str(Message("cells.unreadable"))),
        largest_share=LARGEST_SHARE,
        calendar=CALENDAR,
        columns=_listed(map(_column, program.readings)),
        features=_listed(_features(program)),
        networks=_listed(map(_network, program.members)),
    )


class _Python(Notation):
    def call(self, operation: str, operands: tuple[Term, ...]) -> str:
        if operation == "Less":
            return "({} < {})".format(*map(self.text, operands))
        own = {"Exp": "_", "ArgMax": "_", "Filled": "_"} | dict.fromkeys(["Log", "Sqrt", "Floor", "Tanh"], "math.")
        return own.get(operation, "") + super().call(operation, operands)

    def sum(self, operands: tuple[Term, ...]) -> str:
        is_long = len(operands) > _LONGEST_CHAIN
        return f"sum([{', '.join(map(self.text, operands))}])" if is_long else super().sum(operands)


def _result(notation: Notation, answer: Answer[Terms]) -> str:
    value = notation.text(answer.value.terms[0])
    if answer.labels:
        return f"{answer.labels!r}[int({value})]"
    return f"_moment({value})" if answer.is_date else f"float({value})"


def _listed(items: Iterable[str], brackets: str = "[]", depth: int = 0) -> str:
    margin = "    " * depth
    return brackets[0] + "".join(f"\n{margin}    {item}," for item in items) + f"\n{margin}{brackets[1]}"


def _rows(matrix: Floats, depth: int) -> str:
    return _listed((f"({', '.join(map(str, row))},)" for row in matrix), depth=depth)


def _column(reading: CellParser) -> str:
    style, known = reading.style, reading.spellings
    fields: dict[str, object] = {"name": reading.name, "kind": reading.kind, "oddity": str(reading.oddity)}
    fields |= {"gap": reading.gap and str(reading.gap), "scale": reading.scale, "unit": style.unit}
    if reading.kind == "number":
        fields["grouping"] = "".join(mark for mark in ".," if decimal_habit(style, mark) != mark)
    fields |= {"order": style.date_order, "codes": style.missing_codes}
    fields = {name: value for name, value in fields.items() if value}
    fields |= (
        {"blank": known.blank, "other": known.other, "places": dict(sorted(known.places.items()))} if known else {}
    )
    low, high = (f"{end!r}".replace("inf", "math.inf") for end in map(float, reading.usual))
    return f"_Column({', '.join(f'{name}={value!r}' for name, value in fields.items())}, low={low}, high={high})"


def _features(program: Program) -> Iterable[str]:
    for place, each in enumerate(program.features):
        cycle, segments = each.cycle and f"_in_{each.cycle}", [tuple(row) for row in each.segments.tolist()]
        yield f"({each.column}, {cycle}, {each.blank}, {program.gap_rows(place)}, {segments}, {_rows(each.table, 1)})"


def _network(member: ExportedNetwork) -> str:
    layers = (f"(_{function_of(transfer)}, {_rows(weights.T, 2)})" for weights, transfer in member.layers)
    return f"({member.for_gaps}, {member.slots.tolist()}, {_listed(layers, depth=1)})"
