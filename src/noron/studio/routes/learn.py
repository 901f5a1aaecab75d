"""The routes under ``api/learn``. They keep no session: a lesson's name and address say everything."""

from functools import lru_cache

from fastapi import APIRouter
from pydantic import BaseModel, Field

from noron.lessons import LESSONS, Lesson, Settings, frame_at, progress, read_address, run_lesson
from noron.lessons.settings import MOST_LAYERS, MOST_PATTERNS, MOST_POINTS, MOST_UNITS
from noron.studio.answers import Json

_MOST_FRAMES = 16
_LIMITS = {"points": MOST_POINTS, "layers": MOST_LAYERS, "units": MOST_UNITS, "patterns": MOST_PATTERNS}

router = APIRouter()


class _Asked(BaseModel):
    name: str
    address: str = ""


class _AskedFrames(_Asked):
    steps: list[int] = Field(max_length=_MOST_FRAMES)


@lru_cache(maxsize=2 * len(LESSONS))
def _lesson(name: str, settings: Settings) -> Lesson:
    return run_lesson(name, settings)


def warm_up() -> None:
    for name in "xor", "three-classes", "curve-fit", "kohonen", "hopfield":
        frame_at(_lesson(name, Settings()), 1)


@router.get("/lessons")
def lessons() -> Json:
    return Json([{"name": name, "title": title} for name, title in LESSONS.items()])


@router.post("/lesson")
def lesson(asked: _Asked) -> Json:
    """Describe the run, with the frame that the address names or else the last."""
    settings, step = read_address(asked.address)
    whole = _lesson(asked.name, settings)
    run, (steps, figures) = whole.run, progress(whole.run)
    hints = "settings", "choices", "most_rate", "axes", "log_axes", "window", "classes", "width"
    return Json(
        {name: getattr(whole, name) for name in hints}
        | {
            "story": whole.story,
            "ending": run.ending,
            "outcome": run.outcome.key.removeprefix("ending."),
            "limits": _LIMITS,
            "inputs": run.inputs,
            "targets": run.targets,
            "transfers": run.transfers,
            "steps": len(run.steps),
            "epoch_ends": [epoch.last_step for epoch in run.epochs],
            "progress": {"steps": steps, "figures": figures},
            "frame": frame_at(whole, min(step, len(run.steps))),
        }
    )


@router.post("/frames")
def frames(asked: _AskedFrames) -> Json:
    whole = _lesson(asked.name, read_address(asked.address)[0])
    return Json([frame_at(whole, step) for step in asked.steps])
