"""Training from columns whose kinds and roles are declared, as in DMX, and not inferred."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from noron.models.model import TableModel
from noron.models.parameters import Parameters
from noron.tables import Source

Method = Literal["automatic", "equal_areas", "clusters"]


@dataclass(frozen=True)
class Declared:
    """A column of a model. ``method`` and ``buckets`` matter only if it is discretized.

    To ``predict`` a column also makes it an input for the other targets, and optional when predicting.
    """

    name: str
    holds: Literal["number", "date", "text", "boolean"]
    content: Literal["discrete", "continuous", "discretized"]
    _: KW_ONLY
    usage: Literal["input", "predict", "predict_only"] = "input"
    existence_only: bool = False
    method: Method = "automatic"
    buckets: int = 5


def train_declared(
    source: Source,
    columns: Sequence[Declared],
    parameters: Parameters | None,
    *,
    seed: int = 0,
    scored: bool = True,
    progress: Callable[[float], None] | None = None,
) -> TableModel:
    """Train Microsoft's network with these ``parameters``, or without any, the default committee.

    Every row of the source is a training case, and only a null is missing. Unless ``scored``, Microsoft's network
    is fitted once and not again for each fold. Such a model has no scores, and serves only for its ``raw_outputs``.
    """
    raise NotImplementedError
