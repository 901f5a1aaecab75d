"""The command that exports a model."""


def export() -> None:
    raise NotImplementedError
