"""Telling the columns that only name a row from those that say something about it."""

import re
from typing import cast

import polars as pl

from noron.tables.spelling import name_key, tidy

_FEWEST_ROWS = 8  # In fewer, all values may differ by chance.
_TOO_MANY_FOR_CHANCE = 40
_SAMPLED_CELLS = 100
_EXACT_DIGITS = 15
_MOST_CLASSES = 20  # A column with no more values than this is a category, whatever its heading says.

_PADDED = r"0[0-9]+|\+[0-9]{9,}"
_CODE = r"^(?:id|mã)\b|\b(?:id|uuid|key|code|zip|zipcode|postcode)$"
_COUNTER = r"^(?:|#|unnamed 0|stt|tt|số thứ tự|row|sbd|số báo danh|mssv|msv|cccd|cmnd|ssn)$|^index$|\b(?:no|nr|number)$"
_PHONE = r"\b(?:phone|telephone|mobile|tel|fax|sđt|sdt|điện thoại)(?: number| no)?$"
_PERSON = (
    r"^(?:(?:first|middle|last|full|given|family|sur|nick|user|student|customer|patient|employee) ?)?name$"
    r"|^(?:họ|tên|họ (?:và )?(?:tên|đệm|lót)\b.*|tên (?:đệm|học sinh|sinh viên|khách hàng)|ho (?:va )?ten)$"
)
_MEASURE = (
    r"^[a-z]\d?$|\b(?:time|step|epoch|second|minute|hour|day|week|month|year|age|rank|size|count|dose|temperature"
    r"|length|distance|depth|angle|speed|score|ngày|tuần|tháng|năm|tuổi|hạng|điểm)s?\b"
)
_ADDRESS = r"\b(?:address|street|địa chỉ)\b"
_DATE = r"\b(?:date|dob|birth|birthday|birthdate|born|ngày|ngay|datum|fecha)\b"


def _says(name: str, pattern: str) -> bool:
    """Match a pattern against the words of a heading, however they are joined."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_.:/-]", " ", tidy(name))
    return re.search(pattern, name_key(spaced)) is not None


def names_a_code(name: str) -> bool:
    """Say whether a heading calls its whole numbers labels, as "Class ID" does."""
    return _says(name, f"{_CODE}|{_PHONE}")


def names_a_date(name: str) -> bool:
    return _says(name, _DATE)


def has_code_digits(text: pl.Series) -> bool:
    """Say whether whole numbers are written as no quantity is: padded with zeros, like phones, or too long to hold."""
    cells = text.drop_nulls()
    sample = [cell.strip() for cell in cells.sample(_SAMPLED_CELLS, seed=0, with_replacement=True).to_list()]
    digits = [cell for cell in sample if cell.lstrip("+").isdigit()]
    if sum(re.fullmatch(_PADDED, cell) is not None for cell in digits) > len(digits) / 2:
        return True
    widths = set(map(len, digits))
    return len(widths) == 1 and (widths.pop() > _EXACT_DIGITS or cells.str.contains(f"^ *(?:{_PADDED}) *$").any())


def numbers_the_rows(numbers: pl.Series, *, is_sole_input: bool) -> bool:
    """Say whether whole numbers only tell the rows apart.

    Measurements that crowd a range repeat themselves, so numbers that crowd one and never repeat were handed out,
    unless they are years or the steps of an experiment.
    """
    numbers, name = numbers.drop_nulls(), numbers.name
    low, high = cast(float, numbers.min()), cast(float, numbers.max())
    count, span = len(numbers), high - low + 1
    if count < _FEWEST_ROWS or span < count:
        return False
    is_crowded = span <= (2 * count if count >= _TOO_MANY_FOR_CHANCE else count)
    may_measure = is_sole_input or (low >= 1800 and high <= 2200) or _says(name, _MEASURE)
    is_suspect = _says(name, _COUNTER) or (is_crowded and not may_measure)
    return is_suspect and numbers.n_unique() == count


def _most_stand_alone(keys: pl.Series, distinct: int) -> bool:
    """Say whether most rows have a value of their own. That share is the chance that a new row has an unseen one."""
    half = len(keys) / 2
    at_least = 2 * distinct - len(keys)
    return at_least > half or (distinct > half and keys.is_unique().sum() > half)


def why_keys_identify(keys: pl.Series, distinct: int) -> str | None:
    """Return the reason why nothing learnt from a column would carry over to new rows, or None for a category."""
    keys, name = keys.drop_nulls(), keys.name
    mostly_new = len(keys) >= _FEWEST_ROWS and _most_stand_alone(keys, distinct)
    if not mostly_new and distinct <= _MOST_CLASSES:
        return None
    sample = keys.head(100).to_list()

    def mostly(pattern: str) -> bool:
        return sum(re.fullmatch(pattern, key) is not None for key in sample) > len(sample) / 2

    if _says(name, _PERSON):
        return "it holds names"
    if mostly(r"[^@ ]+@[^@ ]+"):
        return "it holds e-mail addresses"
    if _says(name, _PHONE):
        return "it holds phone numbers"
    if _says(name, _ADDRESS) and distinct > len(keys) / 2:
        return "it holds addresses"
    if not mostly_new:
        return None
    if mostly(r"(?:\S+ ){5}.*"):
        return "it holds free text"
    what = "code" if mostly(r"[^ 0-9]*[0-9]\S*") else "value"
    return f"every row has a different {what}" if distinct == len(keys) else f"most rows have a different {what}"
