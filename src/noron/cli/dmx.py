"""The command that runs DMX."""


def dmx() -> None:
    raise NotImplementedError
