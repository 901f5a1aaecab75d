"""What each database allows in a column's name. Writing a table and exporting a query both keep to it."""

from dataclasses import dataclass

from noron.messages import Message


@dataclass(frozen=True)
class NameLimit:
    """A name may take ``most_bytes`` in ``encoding``, and holds no character past ``last_character``."""

    most_bytes: int = 10_000
    encoding: str = "utf-8"
    last_character: int = 0x10FFFF
    may_end_in_space: bool = True

    def fitted(self, name: str, number: int = 0) -> str:
        """Return the name if it is allowed. A long one loses its middle, and gets its number to keep it distinct."""
        short = spelled = "".join(c if ord(c) <= self.last_character else f"U+{ord(c):X}" for c in name)
        if not self.may_end_in_space and spelled[-1:].isspace():
            short = spelled = f"{spelled}~{number}"
        kept = min(len(spelled), self.most_bytes) // 2
        while len(short.encode(self.encoding)) > self.most_bytes:
            kept -= 1
            short = f"{spelled[:kept]}~{number}~{spelled[-kept:]}"
        return short

    def columns(self, names: list[str], system: str) -> tuple[list[str], list[Message]]:
        """Return the names as they must be, and a notice for each that changed."""
        fitted = [self.fitted(name, number) for number, name in enumerate(names, 1)]
        changes = ((name, short) for name, short in zip(names, fitted, strict=True) if name != short)
        return fitted, [Message("databases.renamed", system=system, name=name, to=short) for name, short in changes]


NAME_LIMITS = {
    "SQLite": NameLimit(),
    "PostgreSQL": NameLimit(63),
    "MySQL": NameLimit(2 * 64, "utf-16-le", 0xFFFF, may_end_in_space=False),
    "SQL Server": NameLimit(2 * 128, "utf-16-le"),
}
