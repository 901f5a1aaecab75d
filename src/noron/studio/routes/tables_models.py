"""Training models, and keeping, describing and comparing them."""

import hashlib
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter
from pydantic import BaseModel, StringConstraints

import noron
from noron.models import TableModel, load
from noron.models.columns.classes import Classes
from noron.models.columns.targets import Target, Task
from noron.models.recipes.base import Curve
from noron.models.schema import Description
from noron.models.suggestions import likely_risk
from noron.models.summary import step_heading, step_rows, usual_answer, usual_value
from noron.models.validation.metrics import ClassScore, Scores
from noron.reports.wording import cautions
from noron.studio.answers import Json, TheStudio
from noron.studio.cards import Card, Lineage, TheCard, TheModel, TheShelf, keep, model_of
from noron.studio.jobs import Job
from noron.studio.sheets import SAMPLES, Sheet, TheSheet, forget_choices, named

router = APIRouter()


class ModelChoices(BaseModel):
    """The options of ``noron.train``."""

    target: str
    ignore: list[str] | None = None
    task: Task | None = None
    group: str | None = None
    time: str | None = None
    ahead: int | None = None
    compact: bool | None = None
    seed: int | None = None
    recipe: Literal["noron", "microsoft"] | None = None
    parameters: dict[str, float] | None = None
    hidden: list[int] | None = None
    activation: str | None = None
    solver: str | None = None
    rate: float | None = None
    momentum: float | None = None
    batch: int | None = None
    epochs: int | None = None
    goal: float | None = None


class Naming(BaseModel):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


@router.post("/sheets/{table}/train")
def train(studio: TheStudio, shelf: TheShelf, sheet: TheSheet, settings: ModelChoices) -> Json:
    options, upload = settings.model_dump(exclude_none=True), sheet.upload

    def work(job: Job) -> Card:
        def watch(curve: Curve) -> None:
            job.points.append([curve.name, curve.epochs[-1], curve.training[-1], *curve.validation[-1:]])

        model = train_on(sheet, **options, progress=job.progress, watch=watch)
        lineage = Lineage(upload.id, upload.name, digest_of(sheet, settings.target), options)
        return keep(shelf, model, f"{model.target().name} – {upload.path.stem}", lineage)

    return Json(
        studio.jobs.start("tables.train", work, table=upload.id, name=upload.name, target=settings.target).state()
    )


@router.post("/sheets/{table}/as-model")
def open_model(studio: TheStudio, shelf: TheShelf, sheet: TheSheet) -> Json:
    """Move an uploaded model file to the shelf."""
    upload = sheet.upload
    try:
        with named(upload):
            return Json(keep(shelf, load(upload.path), upload.path.stem))
    finally:
        if not upload.given:
            studio.uploads.remove(upload.id)


@router.get("/models")
def models(shelf: TheShelf) -> Json:
    return Json(shelf.all()[::-1])


@router.get("/models/{model}")
def model(card: TheCard, loaded: TheModel) -> Json:
    return Json(_described(card, loaded))


@router.post("/models/{model}/name")
def rename(shelf: TheShelf, card: TheCard, naming: Naming) -> None:
    shelf.put(card.id, msgspec.structs.replace(card, name=naming.name))


@router.delete("/models/{model}")
def remove(studio: TheStudio, shelf: TheShelf, card: TheCard) -> None:
    shelf.remove(card.id)
    forget_choices(studio, card.id)


@router.get("/comparison")
def compare(shelf: TheShelf, ids: str) -> Json:
    cards = [shelf.get(id) for id in ids.split(",")]
    loaded = [model_of(shelf, card) for card in cards]
    finding = _difference(cards, loaded) or ("close" if _overlap([each.scores[0] for each in loaded]) else "clear")
    best = min(range(len(cards)), key=lambda place: _error_range(loaded[place].scores[0])[1])
    described = [_described(*each) for each in zip(cards, loaded, strict=True)]
    return Json({"models": described, "finding": finding, "best": cards[best].id if finding == "clear" else None})


def _described(card: Card, model: TableModel) -> dict[str, Any]:
    known = model.description
    return model.to_dict() | {
        "id": card.id,
        "name": card.name,
        "table": card.table,
        "synthetic": bool(card.table and card.table.name in SAMPLES.values()),
        "targets": [_target(known, *each) for each in zip(known.targets, known.scores, strict=True)],
        "cautions": [{"text": each, "mild": each.code == "caution.range"} for each in cautions(known)],
        "split": known.split,
        "ahead": known.history and known.history.ahead,
        "is_series": bool(known.history and known.history.series),
        "assembled": bool(known.assembly),
        "has_network": bool(known.members),
    }


def _target(known: Description, target: Target, scores: Scores) -> dict[str, Any]:
    """``usual`` is the answer that ignores the inputs. Only a history has ``steps``."""
    steps = {"heading": step_heading(target), "rows": rows} if (rows := step_rows(known, target)) else None
    shared = {"name": target.name, "scores": scores, "tone": scores.tone, "steps": steps}
    if isinstance(target, Classes):
        return shared | {"usual": usual_answer(target, scores), "outcomes": target.labels, "risk": likely_risk(target)}
    return shared | {"usual": (usual_answer if target.style.kind == "date" else usual_value)(target, scores)}


def train_on(sheet: Sheet, **options: Any) -> TableModel:
    """With related tables the files are named, so that the model knows which were sheets of the main workbook."""
    with sheet.named():
        return (
            noron.train(sheet.source, **sheet.options, **options)
            if sheet.related
            else noron.train(sheet.table(), **options)
        )


def digest_of(sheet: Sheet, target: str) -> str:
    """The same for two models only if they had the same rows, with the same answers."""
    tables = sheet.table(), *sheet.related_tables()
    frames = (each.cells.with_columns(each.column(target).values) if target in each else each.cells for each in tables)
    return hashlib.sha256(b"".join(frame.hash_rows().to_numpy().tobytes() for frame in frames)).hexdigest()


def _difference(cards: list[Card], models: list[TableModel]) -> str | None:
    """Name what keeps some models' scores from being compared."""
    pairs = zip(cards, models, strict=True)
    if len({tuple((name, type(score)) for name, score in card.scores.items()) for card in cards}) > 1:
        return "targets"
    if not all(card.table for card in cards):
        return "unknown"
    if len({card.table and card.table.digest for card in cards}) > 1:
        return "tables"
    if len({(model.description.split, model.scores[0].rows) for model in models}) > 1:
        return "tests"
    # Where only a sample is scored, it is drawn by the seed, from rows that are told apart by the columns in use.
    draws = {(card.table and card.table.settings.get("seed", 0), *model.description.columns) for card, model in pairs}
    is_latest = getattr(models[0].description.split, "code", None) == "split.later"
    if len(draws) > 1 and not is_latest and any(model.scores[0].rows < model.description.rows for model in models):
        return "samples"
    return None


def _overlap(scores: list[Scores]) -> bool:
    """Say whether chance could account for the best model's lead."""
    best, *others = sorted(map(_error_range, scores), key=lambda ends: ends[1])
    return any(low <= best[1] for low, _ in others)


def _error_range(scores: Scores) -> tuple[float, float]:
    if isinstance(score := scores.network, ClassScore):
        return 1 - score.accuracy_interval[1], 1 - score.accuracy_interval[0]
    return score.rmse_interval
