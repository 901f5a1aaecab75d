"""Writing terms out, with no more brackets than they need."""

from noron.export.code.terms import Node, Term, lines

_SUM, _PRODUCT, _ATOM = range(3)


class Notation:
    """Infix arithmetic, and calls for the rest. A language overrides what it writes differently."""

    times, brackets = " * ", "({})"

    def number(self, value: float) -> str:
        return repr(value)

    def name(self, name: str) -> str:
        return name

    def call(self, operation: str, operands: tuple[Term, ...]) -> str:
        return f"{operation.lower().removeprefix('reduce')}({', '.join(map(self.text, operands))})"

    def text(self, term: Term, tightness: int = _SUM) -> str:
        """Write a term where it is used, in brackets if it binds more loosely than its place asks."""
        if not isinstance(term, Node):
            text, own = self.number(term), _SUM if term < 0 else _ATOM
        else:
            text, own = (self.name(term.name), _ATOM) if term.name else self._written(term)
        return self.brackets.format(text) if own < tightness else text

    def definition(self, node: Node) -> str:
        return self._written(node)[0]

    def assignments(self, results: list[Term], form: str) -> str:
        """Write the lines that the results need, each in a ``form`` with a place for its name and its value."""
        return "".join(form.format(node.name, self.definition(node)) for node in lines(results) if node.operation)

    def summands(self, operands: tuple[Term, ...]) -> list[str]:
        """Return the parts of a sum, each after the first with its sign."""
        first, *others = map(self.text, operands)
        return [first, *(f"- {text[1:]}" if text.startswith("-") else f"+ {text}" for text in others)]

    def sum(self, operands: tuple[Term, ...]) -> str:
        return " ".join(self.summands(operands))

    def quotient(self, above: Term, below: Term) -> str:
        return f"{self.text(above, _PRODUCT)} / {self.text(below, _ATOM)}"

    def _written(self, node: Node) -> tuple[str, int]:
        match node:
            case Node("Add" | "Sum", operands):
                return self.sum(operands), _SUM
            case Node("Sub", (left, right)):
                return f"{self.text(left)} - {self.text(right, _PRODUCT)}", _SUM
            case Node("Mul", (-1, right)):
                return f"-{self.text(right, _PRODUCT)}", _SUM
            case Node("Mul", (float() as left, right)):
                return self.number(left) + self.times + self.text(right, _ATOM), _SUM if left < 0 else _PRODUCT
            case Node("Mul", (left, right)):
                return self.text(left, _PRODUCT) + self.times + self.text(right, _ATOM), _PRODUCT
            case Node("Div", (left, right)):
                return self.quotient(left, right), _PRODUCT
        return self.call(node.operation, node.operands), _ATOM
