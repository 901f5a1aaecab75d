"""First choices to offer a person, who may overrule them: the column to predict, and the outcome to watch for."""

import re

from noron.models.columns.classes import Classes
from noron.tables import SOURCE_COLUMN, fold
from noron.tables.overview import ColumnOverview

_ANSWER = r"\b(?:target|label|result|outcome|verdict|churn|passed|kết quả|ket qua|xếp loại|xep loai|nhãn)\b"
_TROUBLE = (
    r"\b(?:fail|failed|failure|dropout|dropped|churned|fraud|weak|poor|bad|at risk"
    r"|yếu|kém|trượt|rớt|hỏng|bỏ học|thôi học|không đạt|chưa đạt)\b"
)


def likely_target(columns: list[ColumnOverview], rows: int) -> str | None:
    """Return the last column whose heading names an answer, or else the last that is mostly filled in."""
    own = [each for each in columns if each.name != SOURCE_COLUMN]
    usable = [each for each in own if each.kind in ("number", "category") and each.blank < rows / 2]
    named = [each for each in usable if _says(each.name, _ANSWER)]
    return (named or usable)[-1].name if usable else None


def likely_risk(target: Classes) -> str:
    """Return the rarest class whose label names trouble, or else the rarest of all."""
    named = target.labels[: -1 if target.pooled and target.labels[2:] else None]
    rarest_first = [label for _, label in sorted(zip(target.shares, named, strict=False))]
    return next((label for label in rarest_first if names_trouble(label)), rarest_first[0])


def names_trouble(label: str) -> bool:
    return _says(label, _TROUBLE)


def _says(text: str, words: str) -> bool:
    return re.search(words, fold(text).replace("_", " ")) is not None
