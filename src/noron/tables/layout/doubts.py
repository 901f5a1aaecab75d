"""The rows that stay in the table for want of evidence, but that the user should look at."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from typing import Literal

from noron.tables.layout.blocks import RowBlock
from noron.tables.layout.evidence import RowEvidence
from noron.tables.layout.excerpt import Line
from noron.tables.layout.footers import closing_words
from noron.tables.layout.pattern import Conformity
from noron.tables.layout.summaries import UNLIKELY

Doubt = Literal["total", "other", "second-table"]

_FEWEST_ROWS = 7  # Of a second table that has no header, or of a first one whose names have a style to break.


def doubts_about(blocks: Sequence[RowBlock], known: RowEvidence, skipped: Mapping[Line, str]) -> dict[Line, Doubt]:
    outlines = Counter(map(known.pattern.outline, known.lines)) if blocks else Counter()
    customs = {outline for outline, count in outlines.items() if outline and count > max(2, len(known.lines) / 10)}
    doubted: dict[Line, Doubt] = {}
    for block in blocks:
        is_at_an_end = block.is_opening or block.is_closing
        totals = {line for line in block.lines if _may_be_a_total(line, known, is_at_an_end=is_at_an_end)}
        is_flanked = (
            bool(totals or block.gaps) or block.has_any(skipped) or any(map(known.pattern.is_bare, block.lines))
        )
        are_rows_below = not block.is_closing or block.lines[-1] not in skipped
        for line in block.lines:
            if line in skipped:
                if are_rows_below and not block.is_opening and skipped[line] != "header" and _is_a_header(line, known):
                    doubted[line] = "second-table"
            elif line in totals:
                doubted[line] = "total"
            elif _may_be_a_remark(line, known, is_flanked=is_flanked, is_custom=known.pattern.outline(line) in customs):
                doubted[line] = "other"
    for line in dropwhile(lambda line: line not in skipped and line not in doubted, closing_words(known)):
        if line not in skipped:  # A name under a remark may be a signature.
            doubted.setdefault(line, "other")
    for at, line in enumerate(known.lines):
        below = known.lines[at + 1 : at + 1 + _FEWEST_ROWS] if line.place in known.gaps else []
        if sum(known.is_narrow(other) and other not in skipped for other in below) == _FEWEST_ROWS:
            doubted[line] = "second-table"
    return doubted


def _may_be_a_total(line: Line, known: RowEvidence, *, is_at_an_end: bool) -> bool:
    if (match := known.matches.get(line)) and (is_at_an_end or match.bits >= UNLIKELY) and not known.shares_label(line):
        return True
    return (is_at_an_end and known.has_odd_numbers(line)) or known.is_outsize(line)


def _may_be_a_remark(line: Line, known: RowEvidence, *, is_flanked: bool, is_custom: bool) -> bool:
    """``is_custom`` says that many rows leave the same id and text columns blank as this one."""
    fit, pattern = known.fits[line], known.pattern
    if fit == Conformity.VOUCHED:
        return False
    if pattern.is_bare(line) or known.is_narrow(line):
        return is_flanked and (fit < Conformity.PLAIN or any(cell.is_word for cell in line.cells))
    if is_flanked:
        return fit < Conformity.PLAIN or bool(pattern.novelties(line))
    has_odd_name = fit == Conformity.DENTED and not pattern.outline(line) and len(pattern.witnesses) > _FEWEST_ROWS
    return fit < Conformity.DENTED - is_custom or (has_odd_name and line.place in (0, known.last))


def _is_a_header(line: Line, known: RowEvidence) -> bool:
    """Say whether a row that is set apart is words alone, and has many or some of the header's."""
    shared = any(text == row[place] for row in known.header for place, text in enumerate(line.texts) if text)
    words = sum(cell.is_word for cell in line.cells)
    is_wordy = words == line.filled > 1 and (shared or words > max(2, known.pattern.usual / 3))
    return is_wordy and line.place in known.gaps
