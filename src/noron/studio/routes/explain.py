"""The routes under ``api/explain``: what favours an outcome, what if, and a table's map."""

from fastapi import APIRouter
from pydantic import BaseModel

from noron.studio.answers import Json
from noron.studio.cards import TheModel
from noron.studio.routes import explain_map

router = APIRouter()
router.include_router(explain_map.router, prefix="/maps/{table}")


class _Comparison(BaseModel):
    a: str
    b: str
    given: dict[str, str] = {}


class _Row(BaseModel):
    typed: dict[str, str | None] = {}
    outcome: str | None = None


@router.get("/models/{model}/favours")
def comparisons(loaded: TheModel, target: str | None = None) -> Json:
    """What may be compared, and what may be fixed."""
    return Json(
        {
            "outcomes": loaded.outcomes(target=target),
            "pair": loaded.outcome_pair(target=target),
            "conditions": list(loaded.conditions(target=target).items()),
        }
    )


@router.post("/models/{model}/favours")
def favours(loaded: TheModel, asked: _Comparison, target: str | None = None) -> Json:
    return Json(loaded.favors(asked.a, asked.b, asked.given, target=target).to_dicts())


@router.get("/models/{model}/form")
def form(loaded: TheModel, target: str | None = None) -> Json:
    """The fields, most important first, and what the page needs in order to show the target."""
    what_if, predicted = loaded.what_if(target=target), loaded.target(target)
    fields = {field.name: field for field in what_if.fields()}
    about: dict[str, object] = {"name": predicted.name}
    if predicted.labels:
        about["classes"] = predicted.labels
    else:
        style = predicted.style
        about |= {"kind": style.kind, "unit": style.unit, "spread": predicted.spread, "extremes": what_if.extremes}
    return Json({"target": about, "fields": [fields[name] for name in loaded.importance(target=target)["column"]]})


@router.post("/models/{model}/forecast")
def forecast(loaded: TheModel, row: _Row, target: str | None = None) -> Json:
    return Json(loaded.what_if(target=target).forecast(row.typed))


@router.post("/models/{model}/reasons")
def reasons(loaded: TheModel, row: _Row, target: str | None = None) -> Json:
    return Json(loaded.what_if(target=target).reasons(row.typed, row.outcome))
