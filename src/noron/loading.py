"""Opening the file of any model: a table model, or an estimator."""

from typing import Any

import msgspec

from noron import storage
from noron.files import PathLike
from noron.models.loading import table_kind


def load(path: PathLike) -> Any:
    """Open what a model's or an estimator's ``save`` wrote, or ``noron train``. Opening a file runs none of it.

    Parameters
    ----------
    path
        By custom it ends in ``.noron``.

    Returns
    -------
    TableModel or estimator
        Whichever was saved.

    Examples
    --------
    >>> model.save("result.noron")
    >>> noron.load("result.noron").target().name
    'Result'
    """
    kinds: storage.Kinds[Any] = {"table": table_kind(), storage.ESTIMATOR: (msgspec.Raw, _estimator)}
    return storage.load_any(path, kinds)


def _estimator(description: msgspec.Raw, arrays: storage.Arrays) -> Any:
    from noron.estimators.restoring import restored  # Only an estimator's file loads scikit-learn.

    return restored(description, arrays)
