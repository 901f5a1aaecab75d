"""A model and its scores in words that a school office can read."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import singledispatch

from noron.errors import harmless
from noron.messages import Message, counted, digits, figure, joined, say, sentences, spoken
from noron.models import list_record
from noron.models.columns.classes import Classes
from noron.models.columns.quantity import amount
from noron.models.columns.targets import Target
from noron.models.schema import Description
from noron.models.validation.metrics import ClassScore, QuantityScore, Score, Scores

_WIDTH = 100
_MOST_LISTED, _MOST_STEPS = 40, 18
_MOST_CONFUSED = 8  # Classes, beyond which the confusion matrix is too wide to print.


def describe_model(model: Description) -> str:
    lines = []
    if not model.scores:
        lines += [
            *(wrapped(introduce(target, model.rows)) for target in model.targets),
            "",
            wrapped(Message("caution.no-score")),
            "",
        ]
    for target, scores, held_out in zip(model.targets, model.scores, model.aggregates, strict=False):
        lines += [wrapped(introduce(target, model.rows)), "", *score_lines(target, scores, model.split), ""]
        if rows := step_rows(model, target):
            lines += [wrapped(step_heading(target)), *aligned(rows), ""]
        if about_lists := sentences(*list_record.of_model(target, held_out), *list_record.never_predicted(scores)):
            lines += [wrapped(about_lists), ""]
    if model.cautions:
        lines += [say("summary.careful"), *bullets(model.cautions), ""]
    return "\n".join([*lines, wrapped(model.method), *column_lines(model.columns, model.left_out, model.notes)])


def column_lines(used: list[str], left_out: Mapping[str, str], notes: Sequence[str]) -> list[str]:
    """Return the paragraphs on how a table served, each after an empty line."""
    lines = ["", wrapped(say("summary.used", number=len(used), names=some(used)))]
    if reasons := [f"{name}: {spoken(reason)}" for name, reason in left_out.items()]:
        lines += ["", say("summary.left-out", number=len(reasons)), *bullets(reasons)]
    if notes:
        lines += ["", say("summary.about"), *bullets(notes)]
    return lines


def score_rows(target: Target, scores: Scores) -> list[list[str]]:
    """Return a row of headings, then the network's scores and each baseline's."""
    usual = usual_answer(target, scores)
    trivial = say("summary.always" if target.labels else "summary.always-mean", usual=usual)
    ours = say("summary.forecast" if target.leans_on else "summary.network")  # A series may have no network.
    rivals = {ours: scores.network, say("summary.linear"): scores.linear, trivial: scores.trivial}
    return [["", *_cells(scores.network)], *([name, *_cells(each).values()] for name, each in rivals.items() if each)]


def step_heading(target: Target) -> str:
    return say("history.steps.quantity" if target.is_continuous else "history.steps.classes")


def step_rows(model: Description, target: Target) -> list[list[str]]:
    """Return a row of headings, then each step's scores beside the naive forecasts'; or nothing, with no history."""
    if not (steps := [each for each in model.steps if each.target == target.name]):
        return []
    rivals = ["network", "last", *["seasonal"] * (steps[0].seasonal is not None)]

    def written(score: float) -> str:
        return amount(score, steps[0].network) if target.is_continuous else figure(score, ".1%")

    shown = steps if len(steps) <= _MOST_STEPS else [*steps[: -1 : len(steps) // _MOST_STEPS + 1], steps[-1]]
    titles = "step", "rows", "forecast" if target.leans_on else "network", *rivals[1:]
    headings = [say(f"history.heading.{each}") for each in titles]
    return [
        headings,
        *([f"{s.step}", figure(s.rows, ","), *(written(getattr(s, each)) for each in rivals)] for s in shown),
    ]


def usual_value(target: Target, scores: Scores) -> float:
    """Return the answer that ignores the inputs, as it was scored: a mean, or the place of a class."""
    if scores.trivial_answer is not None:
        return scores.trivial_answer
    return float(target.guess().argmax() if target.labels else target.guess())


def usual_answer(target: Target, scores: Scores) -> str:
    value = usual_value(target, scores)
    return target.labels[int(value)] if target.labels else target.written(value)


def score_lines(target: Target, scores: Scores, split: str) -> list[str]:
    """Return a heading, a small table of the network beside the baselines, and the range the true score may have."""
    network, rows = scores.network, score_rows(target, scores)
    if isinstance(network, ClassScore):
        low, high = network.accuracy_interval
        outlook = say("summary.expect-right", low=low, high=high)
    else:
        least, most = (amount(end, network.rmse) for end in network.rmse_interval)
        outlook = say("summary.expect-miss", low=least, high=most)
    heading = say(
        "summary.scores", target=target.name, rows=joined(", ", filter(None, [counted(scores.rows, "row"), split]))
    )
    return [wrapped(heading), *aligned(rows), wrapped(f"{outlook} {spoken(scores.verdict)}"), *_class_lines(scores)]


def _class_lines(scores: Scores) -> list[str]:
    """Return each class's recall and precision, beside the confusion matrix if that fits."""
    if scores.recall is None or scores.confusion is None:
        return []
    found, right = (
        {label: "-" if share is None else f"{share:.0%}" for label, share in shares.items()}
        for shares in (scores.recall, scores.precision or {})
    )
    if len(found) > _MOST_CONFUSED:
        recalls, precisions = (some(f"{label} {share}" for label, share in each.items()) for each in (found, right))
        lines = ["", wrapped(say("summary.recalls", shares=recalls))]
        return lines + [wrapped(Message("lists.precisions", shares=precisions))] * bool(right)
    labels = [harmless(label)[:20] for label in found]
    rows = [
        [label, *(digits(count, ",") for count in counts), share]
        for label, counts, share in zip(labels, scores.confusion, found.values(), strict=True)
    ]
    rows += [[say("lists.title.precision"), *right.values(), ""]] * bool(right)
    return [
        "",
        say("summary.confusion"),
        *map(str.rstrip, aligned([["", *labels, say("lists.title.recall")], *rows])),
    ]


def bullets(items: Sequence[str]) -> list[str]:
    return [wrapped(item, "  - ", "    ") for item in items]


def introduce(target: Target, rows: int, *, with_small: bool = True) -> str:
    return say("summary.introduce", target=target.name, kind=_kind(target, with_small), rows=rows)


@singledispatch
def _kind(target: Target, with_small: bool) -> str:
    return say("summary.date" if target.style.kind == "date" else "summary.quantity")


@_kind.register
def _classes(target: Classes, with_small: bool) -> str:
    listed = range(len(target.labels)) if with_small else sorted(target.large)
    shares = some(f"{target.labels[place]} {_percent(target.shares[place])}" for place in listed)
    kind = say("summary.classes", number=len(target.labels)) + f" ({spoken(shares)})" * bool(shares)
    return kind if target.labels[1:] else say("summary.one-class", label=target.labels[0])


def _percent(share: float) -> str:
    return "<1%" if share < 0.01 else ">99%" if share > 0.99 else f"{share:.0%}"


def _cells(score: Score) -> dict[str, str]:
    if isinstance(score, QuantityScore):
        r2 = "-" if score.r2 is None else figure(round(score.r2, 3) + 0, ".3f")
        return {
            "RMSE": amount(score.rmse, score.rmse),
            say("summary.mean-miss"): amount(score.mae, score.rmse),
            "R²": r2,
        }
    auc = "-" if score.auc is None else figure(score.auc, ".3f")
    near = {} if score.within_one is None else {say("order.within-one"): figure(score.within_one, ".1%")}
    cells: dict[str, str] = {
        say("summary.right"): figure(score.accuracy, ".1%"),
        **near,
        say("summary.log-loss"): figure(score.log_loss, ".3f"),
        "AUC": auc,
    }
    if score.average_precision is not None:
        cells[say("lists.title.average-precision")] = figure(score.average_precision, ".3f")
    return cells


def aligned(rows: list[list[str]]) -> list[str]:
    rows = [[*map(spoken, row)] for row in rows]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  " + name.ljust(first) + "".join(cell.rjust(width + 3) for cell, width in zip(cells, others, strict=True))
        for name, *cells in rows
    ]


def some(items: Iterable[str]) -> Message:
    every = list(items)
    first, rest = (
        joined("; " if any(", " in each for each in every) else ", ", every[:_MOST_LISTED]),
        len(every) - _MOST_LISTED,
    )
    return Message("common.and-more", some=first, more=rest) if rest > 0 else first


def wrapped(text: str, first_indent: str = "", indent: str = "") -> str:
    return textwrap.fill(
        harmless(spoken(text)), _WIDTH, initial_indent=first_indent, subsequent_indent=indent, break_on_hyphens=False
    )
