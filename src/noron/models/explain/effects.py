"""Which columns matter, and what each does to the prediction."""

import numpy as np
import polars as pl

from noron.models.explain.subject import Subject
from noron.models.explain.values import settings_of, value_names
from noron.options import Progress


def importance(subject: Subject, progress: Progress | None) -> pl.DataFrame:
    """Measure how far the answers move when one column's cells are shuffled among the rows (Breiman, 2001)."""
    places = np.arange(len(subject.columns))
    rows = subject.typical_rows(uses=len(places), most=2048)
    shuffled = subject.with_replaced(rows, places, np.random.default_rng(1).permuted(rows, axis=1), progress)
    moves = np.abs(shuffled - subject.answers(rows)).mean(axis=(1, 2))
    shares = moves / moves.sum() if moves.any() else np.full(len(moves), 1 / len(moves))
    frame = pl.DataFrame({"column": subject.names, "importance": shares})
    return frame.sort("importance", descending=True, maintain_order=True)


def effect(subject: Subject, column: str) -> pl.DataFrame:
    """Give every row each value in turn, and average the answers: partial dependence (Friedman, 2001)."""
    place, target = subject.place(column), subject.target
    names = value_names(subject.columns[place])
    values, settings = zip(*settings_of(subject, place, names.to_physical().to_list(), None), strict=True)
    means = subject.with_each(subject.typical_rows(uses=len(settings), most=512), settings).mean(axis=1)
    return pl.DataFrame(
        {"value": pl.Series(values).cast(names.dtype), "share": [float(setting.shares.sum()) for setting in settings]}
        | {f"{target.name}_{ending}": mean for ending, mean in zip(target.endings, means.T, strict=True)}
    )
