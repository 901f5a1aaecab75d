"""The command that opens the studio."""


def studio() -> None:
    raise NotImplementedError
