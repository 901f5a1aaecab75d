"""A model's equations, as plain text or as LaTeX."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from noron.export.answers import Answer
from noron.export.code.equations import Equations, is_line, quoted, shortened
from noron.export.code.notation import Notation
from noron.export.code.program import Program, program_of
from noron.export.code.terms import Node, Term, Terms, lines
from noron.messages import say
from noron.models.columns.category import CategoryInput
from noron.models.wording import result_headings

MOST_WEIGHTS = 3_000
_WIDTH, _TERMS_A_LINE = 100, 3
_SPECIALS = {letter: f"\\{letter}" for letter in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': r"\texttt{\char34}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "-": "{-}",
}


def to_formula(model: Any, *, latex: bool = False, gaps: bool = False) -> str:
    """Return a small model's equations, on the columns' own values: the scaling is folded into the weights.

    Parameters
    ----------
    model
        A table model, such as one trained with ``compact=True``, or a fitted ``MLPClassifier`` or ``MLPRegressor``.
    latex
        Write LaTeX, for a document that uses ``amsmath``, in place of plain text.
    gaps
        Also write the network that answers rows with a blank that training never had, however long it is. Otherwise
        it is written only if it is short, and the formula says which rows it leaves out.

    Examples
    --------
    >>> network = noron.MLPRegressor(hidden_layer_sizes=(2,), activation="tanh", solver="lm")
    >>> network = network.fit([[0], [1], [2]], [0, 1, 4])
    >>> "h1 = tanh(" in noron.to_formula(network)
    True
    """
    program = program_of(model)
    size = _size(program, gaps=False)
    program.check_count(size, MOST_WEIGHTS, "formula")
    gaps = gaps or _size(program, gaps=True) <= 2 * size
    inputs, targets = (model.description.inputs, model.description.targets) if program.features else ([], [])
    headings = {str(each): each.worded() for each in result_headings(targets)}
    labels = {each.name: list(each.labels) for each in inputs if isinstance(each, CategoryInput)}
    equations, page = Equations(program, labels, gaps=gaps), _Latex() if latex else _Text()

    results = {f"y{number}": answer for number, answer in enumerate(equations.answers, 1)}
    nodes = [_result(name, answer.value.terms[0]) for name, answer in results.items()]
    steps = lines(nodes)
    used = [node for node in equations.legend if node in steps]
    meanings = [(node.name or "", equations.legend[node]) for node in sorted(used, key=_column_first)]
    sections = [
        page.legend(say("formula.inputs"), meanings),
        page.equations(say("formula.equations"), [node for node in steps if node.operation]),
        page.legend(say("formula.results"), [(name, _meaning(each, headings)) for name, each in results.items()]),
        *map(page.remark, _remarks(program, steps, gaps=gaps)),
    ]
    return "\n".join(filter(None, sections))


def _size(program: Program, *, gaps: bool) -> int:
    """Count the weights. A first layer has one for a plain number, and for any other column one a row of its table."""
    owners = [place for place, each in enumerate(program.features) for _ in range(each.table.shape[1])]
    size = 0
    for member in program.members:
        if gaps or not member.for_gaps:
            (first, _), *others = member.layers
            taken = [program.features[at] for at in {owners[slot] for slot in member.slots}] if owners else []
            terms = sum(1 if is_line(each) else len(each.table) - 1 for each in taken) or len(first)
            size += terms * first.shape[1] + sum(weights.size for weights, _ in others)
    return size


def _result(name: str, value: Term) -> Node:
    if isinstance(value, Node) and not value.name:
        value.name = name
        return value
    return Node("Sum", (value,), name)


def _column_first(node: Node) -> tuple[int, bool]:
    name = node.name or ""
    return int(name[1:].partition("_")[0]), name[0] == "b"


def _meaning(answer: Answer[Terms], headings: dict[str, str]) -> str:
    name = quoted(headings.get(answer.name, answer.name))
    if labels := answer.labels:
        classes = (say("formula.class", place=str(place), label=quoted(label)) for place, label in enumerate(labels))
        return f"{name}: {', '.join(classes)}"
    return say("formula.days", name=name) if answer.is_date else name


def _remarks(program: Program, steps: list[Node], *, gaps: bool) -> Iterator[str]:
    if any(node.operation == "ArgMax" for node in steps):
        yield say("formula.argmax")
    if not gaps:
        for blank, code in (True, "formula.not-for-blanks"), (False, "formula.not-for-unseen"):
            columns = program.gap_columns(blank=blank)
            if names := ", ".join(quoted(program.readings[column].name) for column in sorted(columns)):
                yield say(code, names=names)
        yield say("formula.longer-network")


class _Text(Notation):
    """Each equation is also a line of Python, given the functions of ``math``."""

    times = "*"

    def number(self, value: float) -> str:
        return repr(shortened(value)).removesuffix(".0")

    def call(self, operation: str, operands: tuple[Term, ...]) -> str:
        if operation == "Less":
            return "(1 if {} < {} else 0)".format(*self._exactly(operands))
        return super().call(operation, operands)

    def _exactly(self, operands: tuple[Term, ...]) -> list[str]:
        """A rounded threshold could put a value on its other side."""
        return [self.text(each) if isinstance(each, Node) else repr(each).removesuffix(".0") for each in operands]

    def legend(self, title: str, meanings: list[tuple[str, str]]) -> str:
        return f"{title}\n" + "".join(f"  {name}: {meaning}\n" for name, meaning in meanings)

    def equations(self, title: str, nodes: list[Node]) -> str:
        written = (f"{node.name} = {self.definition(node)}" for node in nodes)
        # Lines break only before a sign or after a comma, where the spaces are left as they are.
        tied = (re.sub(r"(?<!,) (?![-+] )", "\xa0", equation) for equation in written)
        options: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False, "subsequent_indent": " " * 7}
        wrapped = (textwrap.fill(equation, _WIDTH, initial_indent="  ", **options) for equation in tied)
        return f"{title}\n" + "\n".join(wrapped).replace("\xa0", " ") + "\n"

    def remark(self, text: str) -> str:
        return f"{text}\n"


class _Latex(_Text):
    """Brackets are plain, since ``\\left`` and ``\\right`` cannot span the lines of a long sum."""

    times = r" \cdot "

    def number(self, value: float) -> str:
        return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", super().number(value))

    def name(self, name: str) -> str:
        return f"{name[0]}_{{{name[1:].replace('_', ',')}}}"

    def call(self, operation: str, operands: tuple[Term, ...]) -> str:
        if operation == "Less":
            return r"\mathbf{{1}}[{} < {}]".format(*self._exactly(operands))
        texts = [*map(self.text, operands)]
        forms = {"Sqrt": r"\sqrt{{{}}}", "Floor": r"\lfloor {} \rfloor", "Pow": "({})^{{{}}}"}
        if operation in forms:
            return forms[operation].format(*texts)
        word = operation.lower().removeprefix("reduce")
        return (rf"\operatorname{{{word}}}" if word in ("argmax", "round") else f"\\{word}") + f"({', '.join(texts)})"

    def quotient(self, above: Term, below: Term) -> str:
        over, under = self.text(above), self.text(below)
        return super().quotient(above, below) if len(over + under) > _WIDTH else rf"\frac{{{over}}}{{{under}}}"

    def legend(self, title: str, meanings: list[tuple[str, str]]) -> str:
        items = "".join(f"  \\item[${self.name(name)}$] {_escaped(meaning)}\n" for name, meaning in meanings)
        return items and f"\\paragraph{{{title}}}\n\\begin{{itemize}}\n{items}\\end{{itemize}}\n"

    def equations(self, title: str, nodes: list[Node]) -> str:
        rows = " \\\\\n".join(f"  {self.text(node)} &= {_broken(self.definition(node))}" for node in nodes)
        return f"\\paragraph{{{title}}}\n{{\\allowdisplaybreaks\n\\begin{{align*}}\n{rows}\n\\end{{align*}}}}\n"

    def remark(self, text: str) -> str:
        return f"{_escaped(text)}\n"


def _broken(equation: str) -> str:
    """Start a new line after every few terms, though never within braces."""
    text, terms = "", 0
    for piece in re.split(r"(?= [-+] )", equation):
        if terms >= _TERMS_A_LINE and text.count("{") == text.count("}"):
            text, terms = text + " \\\\\n    &\\quad", 0
        text, terms = text + piece, terms + 1 + piece.count("\\min")
    return text


def _escaped(text: str) -> str:
    """Names come quoted as in JSON, whose escapes a printed page does not need."""

    def typeset(name: re.Match[str]) -> str:
        plain = re.sub(r'\\(["\\])', r"\1", name[1])
        return "``{" + "".join(_SPECIALS.get(letter, letter) for letter in plain) + "}''"

    return re.sub(r'"((?:[^"\\]|\\.)*)"', typeset, text).replace("--gaps", "-{}-gaps")
