"""Scores and cautions in words that need no training in statistics."""

from dataclasses import dataclass

from noron.messages import Message, digits, say
from noron.models.columns.classes import Classes
from noron.models.columns.quantity import amount
from noron.models.columns.targets import Target
from noron.models.schema import Description
from noron.models.summary import some, usual_answer
from noron.models.validation.metrics import ClassScore, QuantityScore, Scores

_MOST_CLASSES = 20
_POOR_RECALL = 0.495  # Any more is shown as 50%, which is not most.


@dataclass(frozen=True)
class Tile:
    """A headline figure, what it is, and a remark in small print."""

    figure: str
    meaning: str
    remark: str


def tiles(target: Target, scores: Scores) -> list[Tile]:
    network, trivial = scores.network, scores.trivial
    tested = Tile(digits(scores.rows, ","), say("reports.tested"), say("reports.unseen"))
    usual = usual_answer(target, scores)
    if isinstance(network, ClassScore) and isinstance(trivial, ClassScore):
        low, high = network.accuracy_interval
        return [
            Tile(f"{network.accuracy:.0%}", say("reports.correct"), say("reports.expect", low=low, high=high)),
            Tile(f"{trivial.accuracy:.0%}", say("reports.no-model"), say("reports.always", usual=usual)),
            tested,
        ]
    assert isinstance(network, QuantityScore)
    assert isinstance(trivial, QuantityScore)
    units = say("reports.days" if target.style.kind == "date" else "reports.units", target=target.name)
    return [
        Tile(amount(network.mae, network.rmse), say("reports.off"), units),
        Tile(amount(trivial.mae, trivial.rmse), say("reports.off-no-model"), say("reports.always-mean", usual=usual)),
        tested,
    ]


def class_rows(target: Target, scores: Scores) -> list[list[str]]:
    """Return a row of headings, then the recall, precision and average precision of the commonest large classes."""
    if not (isinstance(target, Classes) and scores.recall and scores.precision and scores.average_precision):
        return []
    columns = [list(each.values()) for each in (scores.recall, scores.precision, scores.average_precision)]
    rows = [
        [target.labels[place], *("-" if each[place] is None else f"{each[place]:.0%}" for each in columns)]
        for place in sorted(target.large[:_MOST_CLASSES])
    ]
    headings = ["", *(say(f"lists.title.{name}") for name in ("recall", "precision", "average-precision"))]
    return [headings, *rows] if rows[1:] else []


def cautions(known: Description) -> list[Message]:
    """Return what to beware of in this model in particular."""
    sentences = list(known.cautions)
    if not known.scores:
        return [Message("caution.no-score"), *sentences]
    for target, scores in zip(known.targets, known.scores, strict=True):
        if target.is_continuous:
            sentences.append(Message("caution.range", target=target.name))
            continue
        recalls = [each for place, each in enumerate((scores.recall or {}).items()) if place not in target.small]
        if missed := [
            Message("caution.share-found", label=label, share=share)
            for label, share in recalls
            if share is not None and share < _POOR_RECALL
        ]:
            sentences.append(Message("caution.missed", target=target.name, missed=some(missed)))
    return sentences
