"""The studio's models. Each is an ordinary model file, with a card beside it that names it and its table."""

import secrets
import time
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Annotated, Any

import msgspec
from fastapi import Depends

import noron
from noron.files import replacing
from noron.models import TableModel
from noron.models.scores import Score
from noron.studio.answers import TheStudio
from noron.studio.failures import NotFoundError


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


@dataclass(frozen=True)
class Shelf:
    folder: Path

    def cards(self) -> list[Card]:
        """The newest comes first."""
        cards = (msgspec.json.decode(path.read_bytes(), type=Card) for path in self.folder.glob("*.json"))
        return sorted(cards, key=lambda card: -card.made)

    def card(self, id: str) -> Card:
        if path := next((path for path in self.folder.glob("*.json") if path.stem == id), None):
            return msgspec.json.decode(path.read_bytes(), type=Card)
        raise NotFoundError("The studio no longer has that model. Open its file, or train it again.")

    def file(self, card: Card) -> Path:
        return self.folder / f"{card.id}.noron"

    def model(self, card: Card) -> TableModel:
        return _load(self.file(card))

    def add(self, model: TableModel, name: str, table: Lineage | None = None) -> Card:
        """The card is written last, so that only whole models are ever listed."""
        taken = {card.name for card in self.cards()}
        name = next(each for each in chain([name], (f"{name} ({number})" for number in count(2))) if each not in taken)
        scores = {each.target: each.network for each in model.scores}
        card = Card(secrets.token_hex(6), name, time.time(), scores, table)
        model.save(self.file(card))
        self.write(card)
        return card

    def write(self, card: Card) -> None:
        with replacing(self.file(card).with_suffix(".json")) as file:
            file.write(msgspec.json.encode(card))

    def remove(self, card: Card) -> None:
        for suffix in ".json", ".noron":
            self.file(card).with_suffix(suffix).unlink(missing_ok=True)


@lru_cache(maxsize=8)
def _load(path: Path) -> TableModel:
    return noron.load(path)


def _shelf(studio: TheStudio) -> Shelf:
    return Shelf(studio.place("models"))


TheShelf = Annotated[Shelf, Depends(_shelf)]


def _card(shelf: TheShelf, model: str) -> Card:
    return shelf.card(model)


TheCard = Annotated[Card, Depends(_card)]


def _model(shelf: TheShelf, card: TheCard) -> TableModel:
    return shelf.model(card)


TheModel = Annotated[TableModel, Depends(_model)]
