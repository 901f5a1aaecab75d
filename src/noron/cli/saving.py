"""The file in which a command saves the model that it trains."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noron.cli.terminal import print_json
from noron.files import PathLike, check_output, unused_name
from noron.messages import say


@dataclass(frozen=True)
class ModelFile:
    """The file ``chosen`` with ``-o``, or else an unused name with that ``stem``."""

    chosen: Path | None
    stem: str
    force: bool

    @property
    def path(self) -> Path:
        """Found anew each time, since another training may have taken the name meanwhile."""
        return self.chosen or unused_name(self.stem, ".noron")

    def check(self, *inputs: PathLike) -> None:
        """Refuse before the training what could not be saved after it."""
        from noron.storage import is_replaceable

        check_output(self.path, *inputs, force=self.force, replaceable=is_replaceable)

    def save(self, model: Any, result: Any, *, as_json: bool) -> None:
        """Save the ``model``, and print the ``result`` of the work that made it."""
        model.save(path := self.path, force=self.force)
        if as_json:
            print_json({"model": str(path)} | result.to_dict())
        else:
            print(result, say("cli.saved", path=path), sep="\n\n", flush=True)
