"""Explanations as small tables for a terminal."""

from typing import Any

import polars as pl

from noron.errors import harmless
from noron.messages import counted, decimals_for, digits, say, spoken
from noron.models.columns.targets import Target
from noron.models.explain.contributions import Contributions
from noron.models.summary import bullets, wrapped

_BAR = 24


def overview(
    target: str, importance: pl.DataFrame, favors: pl.DataFrame, pair: tuple[str, str], given: dict[str, str], top: int
) -> str:
    ranked = [
        [column, digits(share, ".1%"), "█" * round(_BAR * share / importance["importance"][0])]
        for column, share in importance.head(top).iter_rows()
    ]
    leanings = [
        [column, value, side, f"{score:.0f}", _chance(chance_a, lift_a), _chance(chance_b, lift_b)]
        for column, value, side, score, chance_a, chance_b, lift_a, lift_b in favors.head(top).iter_rows()
    ]
    condition = say("common.and").join(f"{column} = {value or say('charts.blank')}" for column, value in given.items())
    headings = [say(f"cli.why.heading.{each}") for each in ("column", "value", "favours", "score")]
    lines = [
        wrapped(say("cli.why.matters", target=target)),
        *_aligned(ranked, "<><"),
        *_rest(importance.height - top, "column"),
        "",
        wrapped(
            say("cli.why.favours-given" if given else "cli.why.favours", a=pair[0], b=pair[1], condition=condition)
        ),
        *_aligned([[*headings, *pair], *leanings], "<<<>>>"),
        *_rest(favors.height - top, "value"),
        "",
        say("cli.why.key"),
        say("cli.why.patterns"),
    ]
    return "\n".join(lines)


def effect(target: Target, column: str, frame: pl.DataFrame) -> str:
    headings = target.labels or [target.name]
    cells = [
        [_value(value), digits(share, ".1%"), *(_in_units(target, mean) for mean in means)]
        for value, share, *means in frame.iter_rows()
    ]
    title = say("cli.why.mean-chance" if target.labels else "cli.why.mean-value", target=target.name, column=column)
    lines = _aligned([[column, say("cli.why.share"), *headings], *cells], "<>" + ">" * len(headings))
    return "\n".join([wrapped(title), *lines, "", say("cli.why.patterns")])


def rows(found: Contributions, records: list[dict[str, Any]], top: int) -> str:
    target, columns, blocks = found.subject.target, found.subject.columns, []
    for row, record in enumerate(records):
        order = found.strongest(row)
        lines = [[say("cli.why.baseline"), "", _in_units(target, record["baseline"])]]
        for place in order[:top]:
            part = _in_units(target, found.parts[row, place], "+")
            lines.append([columns[place].name, found.written(row, place) or say("charts.blank"), part])
        if rest := order[top:]:
            part = _in_units(target, float(found.parts[row, rest].sum()), "+")
            lines.append([counted(len(rest), "other column"), "", part])
        lines.append([say("cli.why.prediction"), "", _in_units(target, record["prediction"])])
        what = say("cli.why.chance", target=target.name, outcome=record["outcome"]) if target.labels else target.name
        notes = bullets([record["notes"]] if record["notes"] else [])
        if history := found.subject.description.history:
            heading = say("cli.why.period", who=history.row_name(found.table, row), what=what)
        else:
            heading = say("cli.why.row", row=found.table.row_name(row), what=what)
        blocks.append("\n".join([wrapped(heading), *_aligned(lines, "<<>"), *notes]))
    return "\n\n".join(blocks)


def _chance(chance: float, lift: float) -> str:
    return f"{digits(chance, '.1%')} (x{digits(lift, '.2f')})"


def _value(value: object) -> str:
    return say("charts.blank") if value is None else digits(value, ".10g") if isinstance(value, float) else str(value)


def _in_units(target: Target, number: float, sign: str = "") -> str:
    if target.labels:
        return digits(number, f"{sign}z.1%")
    if not sign and target.style.kind == "date":
        return target.written(number)
    decimals = decimals_for(target.spread)
    return digits(number, f"{sign}z,.{max(0, decimals)}f" if abs(decimals) < 12 else f"{sign}.4g")


def _rest(count: int, noun: str) -> list[str]:
    return ["  " + say("cli.why.more", others=counted(count, f"weaker {noun}"))] if count > 0 else []


def _aligned(cells: list[list[str]], sides: str) -> list[str]:
    safe = [[harmless(spoken(cell)) for cell in line] for line in cells]
    layouts = [f"{side}{max(map(len, column))}" for side, column in zip(sides, zip(*safe, strict=True), strict=True)]
    return [f"  {'   '.join(map(format, line, layouts))}".rstrip() for line in safe]
