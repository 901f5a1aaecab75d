"""A model's score on new rows, beside the one that it had in training."""

import math

from noron.messages import Message, figure, sentences, verbatim
from noron.models.columns.quantity import amount
from noron.models.validation.metrics import ClassScore, QuantityScore, Score, Scores


def falls_short(new: Scores, promised: Scores) -> bool:
    """Say whether scores on new rows are worse than those from training, by more than the luck of both."""
    fall, *reaches = _fall(new.network, promised.network)
    return fall > math.hypot(*reaches) or _has_lost_its_skill(new, promised)


def compared(new: Scores, promised: Scores) -> Message:
    now, then = new.network, promised.network
    both = Message("ageing.both", target=verbatim(new.target), now=_figures(now), then=_figures(then))
    fall, own_reach, reach = _fall(now, then)
    if falls_short(new, promised):
        return sentences(both, Message("ageing.fallen"))
    return sentences(both, Message("ageing.perhaps" if fall > max(reach, own_reach / 2) else "ageing.holds"))


def _has_lost_its_skill(new: Scores, promised: Scores) -> bool:
    """Where a class is rare, the share that is right stays high even once the model tells nothing.

    Fewer rows than training had might fail to show a skill that is still there.
    """
    return new.tone == "poor" and promised.tone != "poor" and new.rows >= promised.rows


def _fall(now: Score, then: Score) -> tuple[float, float, float]:
    """Return by how much a score is worse, and how far the new range and the old each reach towards the other."""
    if isinstance(now, ClassScore) and isinstance(then, ClassScore):
        reaches = now.accuracy_interval[1] - now.accuracy, then.accuracy - then.accuracy_interval[0]
        return then.accuracy - now.accuracy, *reaches
    assert isinstance(now, QuantityScore)
    assert isinstance(then, QuantityScore)
    return now.rmse - then.rmse, now.rmse - now.rmse_interval[0], then.rmse_interval[1] - then.rmse


def _figures(score: Score) -> Message:
    if isinstance(score, QuantityScore):
        return figure(f"RMSE {amount(score.rmse, score.rmse)}")
    code = "ageing.right" if score.auc is None else "ageing.right-and-auc"
    return Message(code, accuracy=score.accuracy, auc=score.auc)
