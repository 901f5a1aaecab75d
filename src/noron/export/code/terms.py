"""``Numbers`` as trees of arithmetic on single numbers, from which any notation can be written."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from noron.export.formulas import Constant, Numbers, Operation, Reduction, respond
from noron.kernels.layout import Transfer

_ON_CONSTANTS: dict[str, Callable[..., float]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": operator.truediv,
    "Max": max,
    "Min": min,
    "Less": operator.lt,
    "Floor": np.floor,
    "Round": np.round,
}


@dataclass(eq=False)
class Node:
    """An operation, or with none a variable. One that has a ``name`` gets a line of its own."""

    operation: str
    operands: "tuple[Term, ...]" = ()
    name: str | None = None


Term = Node | float


def variable(name: str) -> Node:
    return Node("", (), name)


def term(operation: str, *operands: Term) -> Term:
    """Apply an operation, leaving out whatever changes nothing."""
    if operation in _ON_CONSTANTS and not any(isinstance(each, Node) for each in operands):
        return float(_ON_CONSTANTS[operation](*operands))
    match operation, *operands:
        case ("Mul", 0, _) | ("Mul", _, 0):
            return 0.0
        case ("Add", 0, Node() as same) | ("Mul", 1, Node() as same):
            return same
        case ("Add" | "Sub", Node() as same, 0) | ("Mul" | "Div" | "Pow", Node() as same, 1):
            return same
        case "Mul", Node() as other, float() as factor:
            return Node("Mul", (factor, other))
        case "Sub", 0, Node() as other:
            return term("Mul", -1.0, other)
        case "Add" | "Sub", Node() as other, float() as amount if amount < 0:
            return Node("Sub" if operation == "Add" else "Add", (other, -amount))
        case "Exp", Node("Log", (base,)):
            return base
        case "Exp", Node("Mul", (float() as power, Node("Log", (base,)))):
            return Node("Pow", (base, power))
    return Node(operation, operands)


def total(terms: Iterable[Term]) -> Term:
    parts = [each for each in terms if each != 0]
    constants = [each for each in parts if not isinstance(each, Node)]
    if len(constants) == len(parts):
        return float(sum(constants))
    return Node("Sum", tuple(parts)) if len(parts) > 1 else parts[0]


class Terms(Numbers):
    """A term for each number. One that is used twice is found by ``lines``, so ``kept`` has nothing to do."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = list(terms)
        self.width = len(self.terms)

    def apply(self, operation: Operation, *operands: "Terms | Constant") -> "Terms":
        lists = [each.terms if isinstance(each, Terms) else np.ravel(each).astype(float).tolist() for each in operands]
        width = max(map(len, lists))
        return Terms(term(operation, *(each[place % len(each)] for each in lists)) for place in range(width))

    def reduce(self, reduction: Reduction) -> "Terms":
        if self.width == 1:
            return Terms([0.0]) if reduction == "ArgMax" else self
        return Terms([total(self.terms) if reduction == "ReduceSum" else Node(reduction, tuple(self.terms))])

    def part(self, start: int, stop: int) -> "Terms":
        return Terms(self.terms[start:stop])

    def each(self, operation: str) -> "Terms":
        return Terms(term(operation, each) for each in self.terms)

    def exp(self) -> "Terms":
        """The languages' own ``exp`` keeps it from overflowing."""
        return self.each("Exp")

    def rounded(self) -> "Terms":
        return self.each("Round")

    def response(self, transfer: Transfer) -> "Terms":
        return self.each("Tanh") if transfer == Transfer.TANSIG else respond(transfer, self)


def lines(results: Sequence[Term]) -> list[Node]:
    """Return the named nodes that the results need, each after those it uses. Any that is used twice gets a name."""
    uses: Counter[Node] = Counter()
    order: list[Node] = []

    def visit(node: Term) -> None:
        if isinstance(node, Node):
            uses[node] += 1
            if uses[node] == 1:
                for operand in node.operands:
                    visit(operand)
                order.append(node)

    for result in results:
        visit(result)
    for number, node in enumerate((node for node in order if uses[node] > 1 and not node.name), 1):
        node.name = f"t{number}"
    return [node for node in order if node.name]
