"""Making an estimator from its file."""

import msgspec

from noron import storage
from noron.estimators.adaline import Adaline
from noron.estimators.hopfield import Hopfield
from noron.estimators.kohonen import Kohonen
from noron.estimators.mlp_classifier import MLPClassifier
from noron.estimators.mlp_regressor import MLPRegressor
from noron.estimators.perceptron import Perceptron
from noron.estimators.saved_values import Codec
from noron.estimators.saving import FAULTS, Savable, Saved
from noron.estimators.table import TableClassifier, TableRegressor

_ESTIMATORS: dict[str, type[Savable]] = {
    kind.__name__: kind
    for kind in (Adaline, Hopfield, Kohonen, MLPClassifier, MLPRegressor, Perceptron, TableClassifier, TableRegressor)
}


def restored(description: msgspec.Raw, arrays: storage.Arrays) -> Savable:
    """Raise a ValueError if the file's parts do not make an estimator."""
    try:
        saved = msgspec.json.decode(description, type=Saved)
        kind = _ESTIMATORS[saved.estimator]
        codec = Codec(kind._RECORDS, dict(arrays))
        estimator = kind(**{name: codec.decode(value) for name, value in saved.parameters.items()})
        estimator._restore({name: codec.decode(value) for name, value in saved.state.items()})
    except FAULTS as error:
        raise ValueError("This is not an estimator.") from error
    return estimator
