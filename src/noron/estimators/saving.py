"""What lets every estimator be saved in a model file, without pickle."""

from abc import abstractmethod
from typing import Any, ClassVar

import msgspec
import numpy as np

from noron import storage
from noron.errors import NoronError
from noron.estimators import checks
from noron.estimators.saved_values import Codec
from noron.files import PathLike, check_output


class Saved(msgspec.Struct):
    """The JSON in an estimator's file. Its values are as a ``Codec`` writes them."""

    estimator: str
    parameters: dict[str, Any]
    state: dict[str, Any]


class Savable:
    """The file holds the parameters, every attribute that ends in an underscore, and the ``_PRIVATE_STATE``.

    Their names, and those of the ``_RECORDS`` and their fields, are therefore part of the file's format.
    """

    _FITTED: ClassVar[str]
    """An attribute that only a fitted estimator has."""
    _PRIVATE_STATE: ClassVar[tuple[str, ...]] = ()
    _RECORDS: ClassVar[tuple[type, ...]] = ()

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the fitted estimator to one file, wholly or not at all, for ``noron.load``.

        Parameters
        ----------
        path
            Such as ``"network.noron"``.
        force
            Without it, only an earlier model's file is replaced.

        Examples
        --------
        >>> noron.Perceptron().fit([[0], [1]], ["no", "yes"]).save("gate.noron")
        >>> noron.load("gate.noron").predict([[1]]).tolist()
        ['yes']
        """
        kind, codec = type(self), Codec(self._RECORDS)
        checks.check_fitted(self, self._FITTED)
        if not kind.__module__.startswith(f"{__package__}."):
            raise NoronError("saving.subclass", name=kind.__name__)
        check_output(path, force=force, replaceable=storage.is_replaceable)
        self._check_options()
        try:
            self._check_state()
        except FAULTS as error:
            raise NoronError("saving.inconsistent", name=kind.__name__) from error

        def encoded(values: dict[str, Any]) -> dict[str, Any]:
            found = {}
            for name, value in values.items():
                try:
                    found[name] = codec.encode(value)
                except TypeError as error:
                    raise NoronError("saving.unsavable", name=name, type=str(error)) from error
            return found

        parameters = self.get_params(deep=False)  # type: ignore[attr-defined]
        saved = Saved(kind.__name__, encoded(parameters), encoded(self._state()))
        storage.save(path, storage.ESTIMATOR, saved, codec.arrays)

    def _state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if self._is_state(name)}

    def _restore(self, state: dict[str, Any]) -> None:
        """Take on a file's state, or raise one of the ``FAULTS``."""
        require(all(map(self._is_state, state)))
        vars(self).update(state)
        self._check_options()
        self._check_state()

    def _is_state(self, name: str) -> bool:
        is_fitted = name.endswith("_") and not name.startswith("_")
        return is_fitted or name in (*self._PRIVATE_STATE, "_sklearn_output_config")

    @abstractmethod
    def _check_options(self) -> None: ...

    @abstractmethod
    def _check_state(self) -> None:
        """Raise one of the ``FAULTS`` unless the attributes fit one another, since kernels check no index."""

    def _input_count(self) -> int:
        count: int = vars(self)["n_features_in_"]
        require(count > 0 and len(getattr(self, "feature_names_in_", range(count))) == count)
        return count


FAULTS = ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError


def require(fits: object) -> None:
    if not fits:
        raise ValueError("The estimator's parts do not fit one another.")


def require_numbers(values: Any, *shape: int) -> None:
    """Refuse anything but finite numbers in this shape."""
    require(np.shape(values) == shape and np.isfinite(values).all())
