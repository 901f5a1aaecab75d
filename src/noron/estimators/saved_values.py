"""An estimator's parameters and attributes as JSON and arrays. Only the types that are named here can be read back."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noron.messages import Message

_SEQUENCES = {kind.__name__: kind for kind in (list, tuple)}
_FROM_TEXT: dict[type, Callable[[str], Any]] = {
    float: float,
    Decimal: Decimal,
    date: date.fromisoformat,
    datetime: datetime.fromisoformat,
    time: time.fromisoformat,
}
_NUMERIC, _FIXED_WIDTH = "biuf", "USMm"  # NumPy's kinds of dtype. The second sort is stored as its bytes.


@dataclass(frozen=True)
class Codec:
    """Writes a value as itself or as ``{tag: content}``. ``records`` are the dataclasses that it may hold."""

    records: Collection[type]
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def encode(self, value: Any) -> Any:
        """Raise a TypeError for a value that could not be read back."""
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind in _FROM_TEXT:
            return {kind.__name__: str(value)}
        if kind in self.records:
            return {kind.__name__: {each.name: self.encode(getattr(value, each.name)) for each in fields(value)}}
        match value:
            case Message():
                return {"message": value}
            case np.generic():
                return {"scalar": self._encoded_array(np.array([value]))}
            case list() | tuple():
                return {"list" if isinstance(value, list) else "tuple": [*map(self.encode, value)]}
            case range():
                return {"range": [value.start, value.stop, value.step]}
            case bytes():
                return {"bytes": value.hex()}
            case dict():
                return {"dict": [[self.encode(key), self.encode(each)] for key, each in value.items()]}
            case np.random.RandomState() if value.get_state(legacy=False)["bit_generator"] == "MT19937":
                return {"random_state": self.encode(value.get_state())}
            case _ if hasattr(value, "__array__"):
                return {"array": self._encoded_array(np.asarray(value))}
        raise TypeError(kind.__name__)

    def decode(self, saved: Any) -> Any:
        if saved is None or isinstance(saved, bool | int | float | str):
            return saved
        ((tag, content),) = saved.items()
        if tag in _SEQUENCES:
            return _SEQUENCES[tag](map(self.decode, content))
        if record := next((kind for kind in self.records if kind.__name__ == tag), None):
            return record(**{name: self.decode(each) for name, each in content.items()})
        readers: dict[str, Callable[[Any], Any]] = {
            **{kind.__name__: read for kind, read in _FROM_TEXT.items()},
            "message": Message.restored,
            "scalar": lambda content: self._decoded_array(content)[0],
            "range": lambda content: range(*content),
            "bytes": bytes.fromhex,
            "dict": lambda pairs: {self.decode(key): self.decode(each) for key, each in pairs},
            "random_state": self._random_state,
            "array": self._decoded_array,
        }
        return readers[tag](content)

    def _encoded_array(self, array: NDArray[Any]) -> dict[str, Any]:
        if array.dtype.kind not in _NUMERIC + _FIXED_WIDTH:
            return {"shape": array.shape, "objects": [*map(self.encode, array.ravel().tolist())]}
        flat = np.ascontiguousarray(array, array.dtype.newbyteorder("=")).ravel()
        self.arrays[name := f"array_{len(self.arrays)}"] = flat if flat.dtype.kind in _NUMERIC else flat.view(np.uint8)
        return {"shape": array.shape, "dtype": flat.dtype.str, "name": name}

    def _decoded_array(self, saved: dict[str, Any]) -> NDArray[Any]:
        if "objects" in saved:
            return np.fromiter(map(self.decode, saved["objects"]), object).reshape(saved["shape"])
        if (dtype := np.dtype(saved["dtype"])).kind not in _NUMERIC + _FIXED_WIDTH:
            raise TypeError(dtype)
        return np.array(self.arrays[saved["name"]].view(dtype).reshape(saved["shape"]))

    def _random_state(self, saved: Any) -> np.random.RandomState:
        _, keys, place, *_ = state = self.decode(saved)
        if not 0 <= place <= len(keys):  # NumPy would read outside its keys.
            raise ValueError("This is not a generator's state.")
        rng = np.random.RandomState(0)
        rng.set_state(state)
        return rng
