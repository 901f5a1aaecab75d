"""Labelling drawings, training recognisers on them, and handing those out."""

import time
import unicodedata
from collections import Counter
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel, Field, StringConstraints

from noron.digits.recognise.classic import CODES
from noron.digits.recognise.judgement import knows_symbols
from noron.digits.train import synthesis
from noron.digits.train.classic import ClassicSettings
from noron.digits.train.workflow import DigitTraining, TrainingRun, train_digits
from noron.errors import NoronError
from noron.studio.answers import Json, TheStudio
from noron.studio.downloads import start_download
from noron.studio.jobs import Job
from noron.studio.routes.digits_shelf import drawings, recogniser, recognisers

_MOST_STROKES = 500
_SYNTHETIC_DIGITS, _SYNTHETIC_EPOCHS = 3_000, 15
_POINTS_APART = 0.01  # As a share of the steps so far, so that the longest curve has about a thousand points.

Coordinate = Annotated[float, Field(ge=0, le=10_000)]
Stroke = Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=1)]

router = APIRouter()


class Drawing(BaseModel):
    strokes: Annotated[list[Stroke], Field(min_length=1)]

    def model_post_init(self, context: object) -> None:
        if len(self.strokes) > _MOST_STROKES:
            raise NoronError("studio.too-many-strokes", most=_MOST_STROKES)


class LabelledDrawing(Drawing):
    label: Annotated[str, StringConstraints(pattern=r"^\S+$", max_length=20)]


class TrainingChoices(BaseModel):
    """Only own symbols are learned from drawings that are no digits. ``synthetic`` digits replace the drawings."""

    kind: Literal["adapted", "symbols", "classic"]
    synthetic: bool = False
    settings: ClassicSettings = ClassicSettings()


@router.get("/teaching")
def teaching(studio: TheStudio) -> Json:
    """Return the drawings, and the classic recogniser's usual settings."""
    return Json({"samples": drawings(studio).all(), "settings": ClassicSettings()})


@router.post("/samples")
def add_sample(studio: TheStudio, sample: LabelledDrawing) -> Json:
    shelf, label = drawings(studio), unicodedata.normalize("NFC", sample.label)
    id = shelf.new_id()
    return Json(shelf.put(id, {"id": id, "label": label, "strokes": sample.strokes}))


@router.delete("/samples/{id}")
def remove_sample(studio: TheStudio, id: str) -> None:
    drawings(studio).remove(id)


@router.post("/train")
def train(studio: TheStudio, plan: TrainingChoices) -> Json:
    shelf, samples = recognisers(studio), _samples(studio, plan)
    id, fresh = shelf.new_id(), plan.kind == "symbols" and not knows_symbols(samples[1])
    settings = replace(plan.settings, epochs=plan.settings.epochs or (_SYNTHETIC_EPOCHS if plan.synthetic else None))

    def work(job: Job) -> dict[str, Any]:
        steps, drawn = Counter[TrainingRun](), Counter[TrainingRun]()

        def curve(run: TrainingRun, error: float) -> None:
            steps[run] += 1
            if steps[run] >= drawn[run] * (1 + _POINTS_APART):
                drawn[run] = steps[run]
                job.points.append({"run": run, "step": steps[run], "error": error})

        classic = plan.kind == "classic" and settings
        trained = train_digits(samples, fresh=fresh, classic=classic, progress=job.progress, curve=curve)
        trained.save(shelf.model_file(id))
        number = 1 + max((kept["number"] for kept in shelf.all() if kept["kind"] == plan.kind), default=0)
        made = {"id": id, "number": number, "made": time.time(), "steps": steps["final"]}
        return shelf.put(id, plan.model_dump() | made | _summary(trained))

    return Json(studio.jobs.start("digits", work, plan=plan.model_dump()).state())


@router.get("/models")
def models(studio: TheStudio) -> Json:
    return Json(recognisers(studio).all())


@router.post("/models/{id}/download")
def download_model(studio: TheStudio, id: str) -> Json:
    name = "{kind}-{number}.noron".format_map(recognisers(studio).get(id))
    return start_download(studio, name, lambda path, job: recogniser(studio, id).save(path))


@router.delete("/models/{id}")
def remove_model(studio: TheStudio, id: str) -> None:
    recognisers(studio).remove(id)


def _samples(studio: TheStudio, plan: TrainingChoices) -> tuple[list[Any], list[str]]:
    if plan.synthetic:
        return synthesis.drawings(_SYNTHETIC_DIGITS, np.random.default_rng(0))
    samples = [sample for sample in drawings(studio).all() if plan.kind == "symbols" or sample["label"] in CODES]
    if not samples:
        raise NoronError("studio.no-drawings")
    return [sample["strokes"] for sample in samples], [sample["label"] for sample in samples]


def _summary(trained: DigitTraining) -> dict[str, Any]:
    scores, before = trained.scores, trained.scores_before
    return {
        "samples": trained.samples,
        "symbols": trained.recogniser.symbols,
        "ending": next(iter(trained.endings), None),
        "held_out": scores and scores.samples,
        "accuracy": scores and scores.accuracy,
        "accuracy_before": before and before.accuracy,
    }
