"""What a list of the likeliest rows would have caught among the held-out rows, told from the saved aggregates."""

from collections.abc import Sequence

import numpy as np

from noron.messages import Message, figure, listed, verbatim
from noron.models.columns.classes import Classes
from noron.models.columns.targets import Target
from noron.models.suggestions import likely_risk
from noron.models.validation.aggregates import USUAL_LENGTH, Aggregates, ClassAggregates, QuantityAggregates, Ranking
from noron.models.validation.metrics import Scores, wilson_interval

_USUAL_SHARE = 0.1


def of_model(target: Target, held_out: Aggregates) -> list[Message]:
    """Say how a list of a usual length did. It is cut at a saved step, so its counts are exact."""
    if not isinstance(target, Classes):
        # Of a forecast, the lowest predictions are only the smallest series or the quietest season.
        return [] if target.leans_on else of_end(target, held_out, -1, _USUAL_SHARE)
    if not target.labels[1:] or not (ranking := _ranking(held_out, label := likely_risk(target))):
        return []
    cases, rows = ranking.hits[-1], np.array(ranking.rows)
    lengths = [min(USUAL_LENGTH, rows[-1] // 4), *[cases] * (cases > 3 * USUAL_LENGTH)]
    steps = dict.fromkeys(int(np.abs(rows - length).argmin()) for length in lengths)
    return [
        Message(
            "lists.caught",
            outcome=label,
            size=ranking.rows[step],
            hits=ranking.hits[step],
            cases=cases,
            by_luck=ranking.rows[step] * cases / ranking.rows[-1],
        )
        for step in steps
        if step < len(rows) - 1
    ]


def of_top(held_out: Aggregates, label: str, share: float, size: int) -> list[Message]:
    """A list of ``size`` rows is a ``share`` of its table, and is likened to the same share of the held-out rows."""
    if not (ranking := _ranking(held_out, label)):
        return [Message("lists.no-record", outcome=label)]
    depth = max(share * ranking.rows[-1], ranking.rows[0])
    found = _found(ranking, depth, size)
    return [Message("lists.record.top", outcome=label, share=_percent(depth / ranking.rows[-1]), found=found)]


def of_threshold(held_out: Aggregates, label: str, threshold: float, size: int) -> list[Message]:
    if not (ranking := _ranking(held_out, label)) or threshold > ranking.cutoffs[0]:
        return [Message("lists.no-record", outcome=label)]
    depth = float(np.interp(threshold, ranking.cutoffs[::-1], ranking.rows[::-1]))
    return [Message("lists.record.threshold", outcome=label, threshold=threshold, found=_found(ranking, depth, size))]


def of_end(target: Target, held_out: Aggregates, direction: int, share: float) -> list[Message]:
    """Say what became of the held-out rows with the lowest predictions, or in the other ``direction``, the highest."""
    if not (direction and isinstance(held_out, QuantityAggregates) and held_out.bins[1:]):
        return []
    rows, actual = np.array([(each.rows, each.actual) for each in held_out.bins[::-direction]]).T
    shares = rows / rows.sum()
    count = 1 + int(np.abs(shares.cumsum() - share).argmin())
    if count == len(rows):
        return []
    mean, overall = (target.written(np.average(actual[:end], weights=shares[:end])) for end in (count, None))
    values = {"share": _percent(shares[:count].sum()), "mean": figure(mean), "overall": figure(overall)}
    code = "lists.record.lowest" if direction < 0 else "lists.record.highest"
    return [Message(code, target=verbatim(target.name), **values)]


def never_predicted(scores: Scores) -> list[Message]:
    """Say how to list the classes that some held-out rows had, and that none was predicted as."""
    recall = scores.recall or {}
    return how_to_list(
        [label for label, share in (scores.precision or {}).items() if share is None and recall[label] == 0]
    )


def how_to_list(labels: Sequence[str]) -> list[Message]:
    if not labels:
        return []
    return [Message("lists.never-predicted", names=listed(labels), outcome=verbatim(labels[0]), top=USUAL_LENGTH)]


def _ranking(held_out: Aggregates, label: str) -> Ranking | None:
    ranking = held_out.by_class.get(label) if isinstance(held_out, ClassAggregates) else None
    return ranking if ranking and ranking.hits[-1] else None


def _found(ranking: Ranking, depth: float, size: int) -> Message:
    """The range allows for the luck of both the held-out rows and the list's own."""
    hits = float(np.interp(depth, ranking.rows, ranking.hits))
    low, high = wilson_interval(precision := hits / depth, 1 / (1 / depth + 1 / size))
    counts = {"hits": precision * size, "size": size, "low": low * size, "high": high * size}
    return Message("lists.found", precision=precision, recall=hits / ranking.hits[-1], **counts)


def _percent(share: float) -> Message:
    return figure(share, ".0%" if share >= 0.02 else ".1%" if share >= 0.002 else ".2%")
