"""Explanations as small tables for a terminal."""

from typing import Any

import polars as pl

from noron.errors import harmless
from noron.messages import counted, decimals_for
from noron.models.columns.targets import Target
from noron.models.explain.contributions import Contributions
from noron.models.explain.values import BLANK
from noron.models.summary import bullets, wrapped

_BAR = 24
_CAUTION = "These are patterns that the model found in its training rows. They need not be causes."


def overview(
    target: str, importance: pl.DataFrame, favors: pl.DataFrame, pair: tuple[str, str], given: dict[str, str], top: int
) -> str:
    ranked = [
        [column, f"{share:.1%}", "█" * round(_BAR * share / importance["importance"][0])]
        for column, share in importance.head(top).iter_rows()
    ]
    leanings = [
        [column, value, side, f"{score:.0f}", f"{chance_a:.1%} (x{lift_a:.2f})", f"{chance_b:.1%} (x{lift_b:.2f})"]
        for column, value, side, score, chance_a, chance_b, lift_a, lift_b in favors.head(top).iter_rows()
    ]
    condition = " and ".join(f"{column} = {value or BLANK}" for column, value in given.items())
    lines = [
        wrapped(f"What matters for {target}:"),
        *_aligned(ranked, "<><"),
        *_rest(importance.height - top, "column"),
        "",
        wrapped(f"What favours {pair[0]!r} or {pair[1]!r}{f', given {condition}' if given else ''}:"),
        *_aligned([["Column", "Value", "Favours", "Score", *pair], *leanings], "<<<>>>"),
        *_rest(favors.height - top, "value"),
        "",
        "Under each outcome is its chance with that value, and how many times its usual chance that is.",
        _CAUTION,
    ]
    return "\n".join(lines)


def effect(target: Target, column: str, frame: pl.DataFrame) -> str:
    headings = target.labels or [target.name]
    cells = [
        [_value(value), f"{share:.1%}", *(_in_units(target, mean) for mean in means)]
        for value, share, *means in frame.iter_rows()
    ]
    what = f"chance of each {target.name}" if target.labels else f"predicted {target.name}"
    lines = _aligned([[column, "Share of rows", *headings], *cells], "<>" + ">" * len(headings))
    return "\n".join([wrapped(f"The mean {what}, if every row had this {column}:"), *lines, "", _CAUTION])


def rows(found: Contributions, records: list[dict[str, Any]], top: int) -> str:
    target, columns, blocks = found.subject.target, found.subject.columns, []
    for row, record in enumerate(records):
        order = found.strongest(row)
        lines = [["Baseline", "", _in_units(target, record["baseline"])]]
        for place in order[:top]:
            part = _in_units(target, found.parts[row, place], "+")
            lines.append([columns[place].name, found.written(row, place) or BLANK, part])
        if rest := order[top:]:
            part = _in_units(target, float(found.parts[row, rest].sum()), "+")
            lines.append([counted(len(rest), "other column"), "", part])
        lines.append(["Prediction", "", _in_units(target, record["prediction"])])
        what = f"the chance that {target.name} is {record['outcome']}" if target.labels else target.name
        notes = bullets([record["notes"]] if record["notes"] else [])
        blocks.append(
            "\n".join([wrapped(f"Row {found.table.row_name(row)}, {what}:"), *_aligned(lines, "<<>"), *notes])
        )
    return "\n\n".join(blocks)


def _value(value: object) -> str:
    return BLANK if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _in_units(target: Target, number: float, sign: str = "") -> str:
    if target.labels:
        return f"{number:{sign}z.1%}"
    if not sign and target.style.kind == "date":
        return target.written(number)
    decimals = decimals_for(target.spread)
    return f"{number:{sign}z,.{max(0, decimals)}f}" if abs(decimals) < 12 else f"{number:{sign}.4g}"


def _rest(count: int, noun: str) -> list[str]:
    return [f"  and {counted(count, f'weaker {noun}')}; --top shows more"] if count > 0 else []


def _aligned(cells: list[list[str]], sides: str) -> list[str]:
    safe = [[harmless(cell) for cell in line] for line in cells]
    layouts = [f"{side}{max(map(len, column))}" for side, column in zip(sides, zip(*safe, strict=True), strict=True)]
    return [f"  {'   '.join(map(format, line, layouts))}".rstrip() for line in safe]
