"""Telling the columns that only name a row from those that say something about it."""

import re

import polars as pl

from noron.tables.spelling import name_key, tidy

_FEWEST_ROWS = 8  # In fewer, all values may differ by chance.
_MOST_CLASSES = 20  # A column with no more values than this is a category, whatever its heading says.

_CODE = r"^(?:id|mã)\b|\b(?:id|uuid|key|code|zip|zipcode|postcode)$"
_COUNTER = r"^(?:|#|unnamed 0|stt|tt|số thứ tự|row|sbd|số báo danh|mssv|msv|cccd|cmnd|ssn)$|\b(?:no|nr|number|index)$"
_PHONE = r"\b(?:phone|telephone|mobile|tel|fax|sđt|sdt|điện thoại)(?: number| no)?$"
_PERSON = (
    r"^(?:(?:first|middle|last|full|given|family|sur|nick|user|student|customer|patient|employee) ?)?name$"
    r"|^(?:họ|tên|họ (?:và )?(?:tên|đệm|lót)\b.*|tên (?:đệm|học sinh|sinh viên|khách hàng)|ho (?:va )?ten)$"
)
_MEASURE = r"^[a-z]\d?$|\b(?:time|step|epoch|second|minute|hour|day|week|month|year|age|ngày|tuần|tháng|năm|tuổi)s?\b"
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
    cells = text.str.strip_chars()
    cells = cells.filter(cells.str.contains("[0-9]"))
    same_width = cells.str.len_bytes().n_unique() == 1
    padded = cells.str.contains(r"^(?:0[0-9]+|\+[0-9]{9,})$").sum()
    return padded > (0 if same_width else len(cells) / 2)


def why_numbers_identify(numbers: pl.Series, *, is_sole_input: bool) -> str | None:
    """Return the reason why a column of whole numbers only numbers its rows, or None if it may measure something."""
    numbers, name = numbers.drop_nulls(), numbers.name
    if len(numbers) < _FEWEST_ROWS:
        return None
    counts_up = numbers[-1] - numbers[0] == len(numbers) - 1 and (numbers.diff() == 1).all()
    are_years = numbers[0] >= 1800 and numbers[-1] <= 2200
    if _says(name, _COUNTER):
        if counts_up or (numbers.n_unique() == len(numbers) and not _says(name, "index$")):
            return "it only numbers the rows"
    elif counts_up and not (are_years or is_sole_input or _says(name, _MEASURE)):
        return "it only numbers the rows"
    return None


def why_keys_identify(keys: pl.Series) -> str | None:
    """Return the reason why nothing learnt from a column would carry over to new rows, or None for a category."""
    keys, name = keys.drop_nulls(), keys.name
    distinct = keys.n_unique()
    # The share of rows with a value of their own estimates the chance that a new row brings an unseen one (Good).
    mostly_new = len(keys) >= _FEWEST_ROWS and distinct > len(keys) / 2 and keys.is_unique().sum() > len(keys) / 2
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
    if not mostly_new:
        return None
    if mostly(r"(?:\S+ ){5}.*"):
        return "it holds free text"
    what = "code" if mostly(r"[^ 0-9]*[0-9]\S*") else "value"
    return f"every row has a different {what}" if distinct == len(keys) else f"most rows have a different {what}"
