"""The command that searches for a network."""


def tune() -> None:
    raise NotImplementedError
