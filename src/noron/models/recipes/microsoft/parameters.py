"""The seven parameters of Microsoft's neural network."""

import math
from collections.abc import Callable, Mapping
from numbers import Real

import msgspec

from noron.errors import NoronError
from noron.messages import Message, suggest

_COUNT = "models.limit"
_RULES: dict[str, tuple[str, Callable[[float], bool]]] = {
    "HIDDEN_NODE_RATIO": ("options.not-negative", lambda value: value >= 0),
    "HOLDOUT_PERCENTAGE": ("models.percentage", lambda value: 0 <= value < 100),
    "HOLDOUT_SEED": ("models.whole", float.is_integer),
    "MAXIMUM_INPUT_ATTRIBUTES": (_COUNT, lambda value: value.is_integer() and value >= 0),
    "MAXIMUM_OUTPUT_ATTRIBUTES": (_COUNT, lambda value: value.is_integer() and value >= 0),
    "MAXIMUM_STATES": ("models.limit-from-two", lambda value: value.is_integer() and (value == 0 or value >= 2)),
    "SAMPLE_SIZE": (_COUNT, lambda value: value.is_integer() and value >= 0),
}
_LARGEST = 2**53


class Parameters(msgspec.Struct, frozen=True, kw_only=True):
    """Logistic regression is a ``hidden_node_ratio`` of 0. A ``holdout_seed`` of 0 leaves it to the model's seed."""

    hidden_node_ratio: float = 4.0
    holdout_percentage: float = 30
    holdout_seed: int = 0
    maximum_input_attributes: int = 255
    maximum_output_attributes: int = 255
    maximum_states: int = 100
    sample_size: int = 10_000

    @classmethod
    def of(cls, given: Mapping[str, object]) -> "Parameters":
        """Check values that are named as in DMX, in any letter case. Text that holds a number will do."""
        values: dict[str, float] = {}
        for written, value in given.items():
            if (name := str(written).upper()) not in _RULES:
                raise NoronError("models.no-such-parameter", written=written, advice=suggest(name, _RULES))
            (words, test), number = _RULES[name], _number(value)
            if not (abs(number) <= _LARGEST and test(number)):
                raise NoronError("models.bad-parameter", name=name, allowed=Message(words), value=value)
            values[name.lower()] = number
        return msgspec.convert(values, cls, strict=False)

    def to_dict(self) -> dict[str, float]:
        """Return all seven by their names in DMX."""
        return {name.upper(): value for name, value in msgspec.structs.asdict(self).items()}


def _number(value: object) -> float:
    try:
        return float(value) if isinstance(value, Real | str) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        return math.nan
