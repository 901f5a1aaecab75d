"""Finding people's names, which may be split over neighbouring columns that each repeat like a category.

No one sign is enough: a town and a product also single out rows together, schools are named after people, and
"Name" also heads species. So the heading, the values and the neighbours are weighed together.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import polars as pl

from noron.messages import Message
from noron.tables.inference.common_names import is_common_name
from noron.tables.inference.conventions import Conventions, drawn, remembered
from noron.tables.inference.vocabulary import Topic, says
from noron.tables.spelling import MISSING_AMONG_WORDS, name_key

_NAME_SHAPE = re.compile(r"[^\W\d_](?:[^\W\d_]|[-'.,\u0900-\u0e7f]| (?=\S)){0,40}")  # With Indic and Thai vowel signs.
_ONE_CASE = str.islower, str.isupper
_MOST_WORDS = 5
_SAMPLED_ROWS, _JUDGED_VALUES = 500, 40
_MOST_PARTS = 3
_FEW, _SEVERAL, _MANY = 4, 8, 20  # Different values.
_LEADING_COLUMNS = 4  # Names stand at the front, after a number or two.


@dataclass(frozen=True)
class _Words:
    """A sample of a column of short words, the same rows for every column."""

    heading: str
    cells: list[str | None]
    counts: Counter[str]

    @cached_property
    def keys(self) -> list[str]:
        return [*dict.fromkeys(map(name_key, islice(self.counts, _JUDGED_VALUES)))]

    @cached_property
    def common(self) -> int:
        return sum(map(is_common_name, self.keys))

    @property
    def are_common_names(self) -> bool:
        return self.common >= (max(3, 0.3 * len(self.keys)) if len(self.keys) > _FEW else max(2, len(self.keys) - 1))

    @property
    def are_single(self) -> bool:
        return sum(" " not in key for key in self.keys) > len(self.keys) / 2

    @property
    def is_open_ended(self) -> bool:
        """Whether new values keep turning up, as names do. A category's few values soon all repeat."""
        distinct, lone = len(self.counts), sum(count == 1 for count in self.counts.values())
        is_varied = distinct > 2 * _MANY or distinct >= max(_SEVERAL, self.counts.total() / 2)
        return is_varied and lone >= distinct / 4

    def has_one_to(self, rows: int) -> bool:
        """Whether there are too many values for classes: at least one to so many rows, or more than ``_MANY``."""
        return len(self.counts) > _MANY or len(self.counts) >= max(_SEVERAL, self.counts.total() / rows)


def holds_names(conventions: Conventions, name: str) -> bool:
    """Say whether a column holds people's names, or a part of them."""
    return _is_part(conventions, name, _MOST_PARTS - 1)


def _is_part(conventions: Conventions, name: str, reach: int) -> bool:
    if not (own := _words(conventions, name)):
        return False
    if _is_name_alone(own):
        return True
    if len(own.counts) < _FEW and own.common < 2:  # Middle names are few, but well known.
        return False
    for left, right in (conventions.beside(name, -1), name), (name, conventions.beside(name, 1)):
        if not (other := _words(conventions, left if right == name else right)):
            continue
        pair = (other, own) if right == name else (own, other)
        if _are_name_together(conventions, *pair):
            return True
        continues = (
            says(name, Topic.NAME)
            or (own.are_common_names and (own.are_single or other.are_single))
            or (own.common >= max(2, len(own.keys) / 6) and own.are_single and other.are_single)
            or (_share_heading(*pair) and (own.are_common_names or len(own.counts) > _FEW))
        )
        if continues and reach and _is_part(conventions, other.heading, reach - 1):
            return True
    return False


def _is_name_alone(words: _Words) -> bool:
    if says(words.heading, Topic.PERSON):
        return True
    if says(words.heading, Topic.NAME):
        return words.has_one_to(4) or (len(words.counts) > _FEW and words.are_common_names)
    return words.has_one_to(12) and len(words.counts) >= 10 and words.are_common_names


def _are_name_together(conventions: Conventions, left: _Words, right: _Words) -> bool:
    """Say whether two neighbours, neither of them surely a name, are one's parts."""
    fewer, more = sorted([len(left.counts), len(right.counts)])
    if fewer < _FEW or more < _SEVERAL or not (left.are_single or right.are_single):
        return False
    if left.are_common_names and right.are_common_names:
        return True
    pairs = Counter(pair for pair in zip(left.cells, right.cells, strict=True) if all(pair))
    lone = sum(count == 1 for count in pairs.values()) / max(1, pairs.total())
    is_nested = len(pairs) <= more < 0.8 * pairs.total()  # As a model has one make.
    if is_nested or len(left.counts.keys() & right.counts.keys()) > fewer / 2:  # Or as journeys join the same places.
        return False
    if _share_heading(left, right):
        return lone >= 0.3 or len(pairs) > 4 * more or left.are_common_names or right.are_common_names
    # From here on there is only the structure to go by.
    is_capitalised = not any(all(map(is_cased, words.counts)) for words in (left, right) for is_cased in _ONE_CASE)
    is_news = fewer < 0.9 * pairs.total()  # Two columns that never repeat single out rows whatever they hold.
    if not (is_capitalised and is_news and left.heading in conventions.rows.names[:_LEADING_COLUMNS]):
        return False
    if lone >= 0.9 and left.is_open_ended and right.is_open_ended:
        return True
    if lone >= 0.5 and _SEVERAL <= fewer <= more < pairs.total() / 2 and not any(map(_is_name_alone, (left, right))):
        conventions.guesses.add(Message("kinds.maybe-names", left=left.heading, right=right.heading))
    return False


def _share_heading(left: _Words, right: _Words) -> bool:
    """A heading merged over two columns leaves the second with none, or with the same again."""
    stems = [re.sub(r"_\d+$", "", words.heading) for words in (left, right)]
    is_repeated = stems[0] == stems[1] and not left.heading.endswith("_1")
    return stems[0] != "column" and (stems[1] == "column" or is_repeated)


@remembered
def _words(conventions: Conventions, name: str | None) -> _Words | None:
    """Return a column's sample if its values have the shape of names, and its heading allows them."""
    if name is None or conventions.rows.schema[name] != pl.String:
        return None
    if says(name, Topic.CATEGORY) and not says(name, Topic.PERSON):
        return None
    cells = drawn(conventions.rows.column(name).whole(), _SAMPLED_ROWS).to_list()
    counts = Counter(cells)
    for blank in None, *(counts.keys() & MISSING_AMONG_WORDS):
        del counts[blank]
    words = _Words(name, cells, counts)
    shaped = sum(bool(_NAME_SHAPE.fullmatch(key)) and key.count(" ") < _MOST_WORDS for key in words.keys)
    return words if len(counts) > 1 and shaped >= 0.8 * len(words.keys) else None
