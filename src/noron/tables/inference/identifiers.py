"""Telling the columns that only name a row from those that say something about it."""

import re
from itertools import pairwise
from typing import cast

import polars as pl

from noron.messages import Message
from noron.tables.inference.conventions import Conventions, drawn
from noron.tables.inference.person_names import holds_names
from noron.tables.inference.vocabulary import Topic, says

_FEWEST_ROWS = 8  # In fewer, all values may differ by chance.
_TOO_MANY_FOR_CHANCE = 40
_SAMPLED_CELLS = 100
_EXACT_DIGITS = 15
_MOST_CLASSES = 20  # A column with no more values than this is a category, unless it holds people's names.
_LONG_DIGITS, _LONGER_THAN_AMOUNTS = 8, 12
_SECONDS_SINCE_1970 = 946_684_800, 2_000_000_000  # The years 2000 to 2033.

_PADDED = r"0[0-9]+|\+[0-9]{9,}"
_PACKED_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[0-2]\d(?:[0-5]\d){0,2})?"


def names_a_code(name: str) -> bool:
    """Say whether a heading calls its whole numbers labels, as "Class ID" does."""
    return says(name, Topic.CODE) or says(name, Topic.PHONE)


def has_code_digits(text: pl.Series) -> bool:
    """Say whether whole numbers are written as no quantity is: padded, like a phone or 10E1, or very long."""
    cells = text.drop_nulls()
    sample = [cell.strip() for cell in drawn(cells, _SAMPLED_CELLS).to_list()]
    if all(re.fullmatch("[0-9]+E[0-9]+", cell) for cell in sample):
        return any(cell.index("E") > 1 for cell in sample)
    digits = [cell for cell in sample if cell.lstrip("+").isdigit()]
    padded = [cell for cell in digits if cell[0] in "0+" and re.fullmatch(_PADDED, cell)]
    # Among long codes of one width, a few odd ones do not matter.
    is_fixed = padded and len(padded[0]) > 3 and sum(len(cell) == len(padded[0]) for cell in digits) > 0.9 * len(digits)
    if len(padded) > len(digits) / (10 if is_fixed else 2):
        return True
    if len(widths := set(map(len, digits))) != 1:
        return False
    if widths.pop() > _EXACT_DIGITS and not _may_be_moments([*map(float, digits)]):
        return True
    suspects = cells.filter((cells < "1") & (cells != "0"))  # A space, a plus and a zero all sort before 1.
    return suspects.str.contains(f"^ *(?:{_PADDED}) *$").any()


def numbers_the_rows(numbers: pl.Series, conventions: Conventions) -> bool:
    """Say whether whole numbers only tell the rows apart.

    Measurements that crowd a range repeat themselves, so numbers that crowd one and never repeat were handed out,
    unless they are years or the steps of an experiment.
    """
    numbers, name = numbers.drop_nulls(), numbers.name
    low, high = cast(float, numbers.min()), cast(float, numbers.max())
    count, span = len(numbers), high - low + 1
    if says(name, Topic.ROW_NUMBER) and _counts_up(numbers):
        return True
    if count < _FEWEST_ROWS:
        return False
    is_crowded = span <= (2 * count if count >= _TOO_MANY_FOR_CHANCE else count)
    is_called_so = span >= count and (says(name, Topic.ROW_NUMBER) or says(name, Topic.SERIAL))
    if is_called_so and numbers.n_unique() == count:
        return True
    is_counter = span <= 2 * count and _counts_up(numbers)
    if not (is_counter or (is_crowded and span >= count)):
        return False
    if len(conventions.rows.names) <= 2 or (low >= 1800 and high <= 2200) or says(name, Topic.MEASURE):
        return False
    distinct = numbers.n_unique()
    return distinct == count or (is_counter and (distinct >= 0.9 * count or _numbers_a_list(name, conventions)))


def _counts_up(numbers: pl.Series) -> bool:
    """Say whether numbers go up by one, apart from a few gaps and slips, and from starting again."""
    first = numbers.head(_SAMPLED_CELLS).to_list()
    if len(first) < 3 or sum(after == before + 1 for before, after in pairwise(first)) < (len(first) - 1) / 2:
        return False
    steps = numbers.diff()
    regular = (steps == 1) | ((steps < 0) & (numbers <= 1))
    return int(regular.sum()) + int(steps.is_between(2, 3).sum()) / 2 >= 0.8 * (len(numbers) - 1)


def _numbers_a_list(name: str, conventions: Conventions) -> bool:
    """Say whether a counter that starts again stands before a new item in each row.

    The terms of a panel start again too, but beside one student, who stays the same while they count.
    """
    after = conventions.beside(name, 1)
    if after is None or conventions.rows.schema[after] != pl.String:
        return False
    items = [cell for cell in conventions.rows.column(after).head(_SAMPLED_CELLS) if cell]
    if sum(item != last and item[0].isalpha() for last, item in pairwise(items)) < 0.85 * (len(items) - 1):
        return False
    is_first = conventions.beside(name, -1) is None
    return (is_first and len(set(items)) > len(items) / 2) or holds_names(conventions, after)


def are_long_ids(numbers: pl.Series, conventions: Conventions) -> bool:
    """Say whether long whole numbers were handed out, going by their digits and by what they stand beside.

    Amounts differ from the first digit on, and are often round. Ids are all as long, and tend to begin alike.
    """
    name, low, high = numbers.name, cast(float, numbers.min()), cast(float, numbers.max())
    if low < 10**5 or (digits := len(f"{low:.0f}")) != len(f"{high:.0f}") or says(name, Topic.MEASURE):
        return False
    sample = drawn(numbers.drop_nulls(), _SAMPLED_CELLS).unique().to_list()
    if len(sample) < _FEWEST_ROWS or sum(number % 10 == 0 for number in sample) > len(sample) / 2:
        return False
    if all(re.fullmatch(_PACKED_DATE, f"{number:.0f}") for number in sample):
        return False
    after = conventions.beside(name, 1)
    if name in conventions.rows.names[:2] and after and holds_names(conventions, after):
        return not (_may_be_moments(sample) and numbers.is_sorted() and high - low > 10**5)
    if digits < _LONG_DIGITS or _may_be_moments(sample) or numbers.n_unique() < 0.95 * numbers.count():
        return False
    # Ids of several intakes huddle in blocks, so the usual step from one to the next is far below the mean step.
    usual_step = cast(float, pl.Series(sample).sort().diff().median())
    begin_alike = min(high - low, 2 * usual_step * len(sample)) < low / 500
    # Of many amounts that were spread so widely, some would have a digit more or less.
    fill_their_length = digits > 10 and len(sample) >= _TOO_MANY_FOR_CHANCE / 2 and high > 6 * low
    return begin_alike or (fill_their_length and not numbers.is_sorted()) or digits >= _LONGER_THAN_AMOUNTS


def _may_be_moments(numbers: list[float]) -> bool:
    """Say whether numbers could count the seconds since 1970, or thousandths of them, and so on."""
    start, end = _SECONDS_SINCE_1970
    return any(start * unit <= min(numbers) and max(numbers) <= end * unit for unit in (1, 10**3, 10**6, 10**9))


def _most_stand_alone(keys: pl.Series, distinct: int) -> bool:
    """Say whether most rows have a value of their own. That share is the chance that a new row has an unseen one."""
    half = len(keys) / 2
    at_least = 2 * distinct - len(keys)
    return at_least > half or (distinct > half and keys.is_unique().sum() > half)


def why_keys_identify(keys: pl.Series, distinct: int, conventions: Conventions) -> Message | None:
    """Return the reason why nothing learnt from a column would carry over to new rows, or None for a category."""
    keys, name = keys.drop_nulls(), keys.name
    if holds_names(conventions, name):
        return Message("kinds.names")
    mostly_new = len(keys) >= _FEWEST_ROWS and _most_stand_alone(keys, distinct)
    if not mostly_new and distinct <= _MOST_CLASSES:
        return None
    sample = keys.head(100).to_list()

    def mostly(pattern: str) -> bool:
        return sum(re.fullmatch(pattern, key) is not None for key in sample) > len(sample) / 2

    if says(name, Topic.PERSON) or says(name, Topic.NAME):
        return Message("kinds.names")
    if mostly(r"[^@ ]+@[^@ ]+"):
        return Message("kinds.mail")
    if says(name, Topic.PHONE):
        return Message("kinds.phones")
    if says(name, Topic.ADDRESS) and distinct > len(keys) / 2:
        return Message("kinds.addresses")
    if not mostly_new:
        return None
    if mostly(r"(?:\S+ ){5}.*"):
        return Message("kinds.text")
    are_codes = mostly(r"[^ 0-9]*[0-9]\S*")
    if distinct == len(keys):
        return Message("kinds.every-code" if are_codes else "kinds.every-value")
    return Message("kinds.most-codes" if are_codes else "kinds.most-values")
