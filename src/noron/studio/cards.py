"""The studio's table models. Each is an ordinary model file, with a card beside it that names it and its table."""

import time
from functools import lru_cache
from itertools import chain, count
from typing import Annotated, Any

import msgspec
from fastapi import Depends

from noron.errors import NoronError
from noron.messages.language import Language, current
from noron.models import TableModel, load
from noron.models.validation.metrics import Score
from noron.models.wording import in_current_language
from noron.studio.answers import TheStudio
from noron.studio.shelf import Shelf


class Lineage(msgspec.Struct, frozen=True):
    """The upload that a model learned from, a ``digest`` of its cells, and the options given to ``train``."""

    id: str
    name: str
    digest: str
    settings: dict[str, Any]


class Card(msgspec.Struct, frozen=True):
    """What a list shows of a model. One that was opened from a file has no ``table``."""

    id: str
    name: str
    made: float
    scores: dict[str, Score]
    table: Lineage | None


def card_shelf(studio: TheStudio) -> Shelf[Card]:
    return Shelf(studio.place("models"), "model", Card)


def keep(shelf: Shelf[Card], model: TableModel, name: str, table: Lineage | None = None) -> Card:
    """Save a model under a name that no other has."""
    if not model.scores:
        raise NoronError("studio.unscored")
    taken = {card.name for card in shelf.all()}
    name = next(each for each in chain([name], (f"{name} ({number})" for number in count(2))) if each not in taken)
    card = Card(shelf.new_id(), name, time.time(), {each.target: each.network for each in model.scores}, table)
    model.save(shelf.model_file(card.id))
    return shelf.put(card.id, card)


TheShelf = Annotated[Shelf[Card], Depends(card_shelf)]


def _card(shelf: TheShelf, model: str) -> Card:
    return shelf.get(model)


TheCard = Annotated[Card, Depends(_card)]


@lru_cache(maxsize=8)
def _loaded(shelf: Shelf[Card], card_id: str) -> TableModel:
    return load(shelf.model_file(card_id))


@lru_cache(maxsize=8)
def _worded(model: TableModel, language: Language) -> TableModel:
    return in_current_language(model)


def _saved(shelf: TheShelf, card: TheCard) -> TableModel:
    return _loaded(shelf, card.id)


def model_of(shelf: TheShelf, card: TheCard) -> TableModel:
    """Return the model with its derived columns named in the page's language."""
    return _worded(_saved(shelf, card), current())


TheModel = Annotated[TableModel, Depends(model_of)]
TheSavedModel = Annotated[TableModel, Depends(_saved)]
