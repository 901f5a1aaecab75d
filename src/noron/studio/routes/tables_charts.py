"""A model's charts, in the page's language."""

from collections.abc import Callable
from typing import Literal

from fastapi import APIRouter

from noron import charts
from noron.studio.answers import Json
from noron.studio.cards import TheModel

_OF_A_TARGET: dict[str, Callable[..., object]] = {
    "importance": charts.importance,
    "confusion": charts.confusion_matrix,
    "calibration": charts.calibration,
    "actual": charts.predicted_against_actual,
}

router = APIRouter(prefix="/models/{model}/charts")


@router.get("/columns")
def columns(loaded: TheModel, target: str) -> Json:
    """Those whose effect can be drawn, the most important first."""
    return Json(loaded.importance(target=target)["column"].to_list())


@router.get("/effect")
def effect(loaded: TheModel, target: str, column: str) -> Json:
    return Json(charts.effect(loaded, column, target=target))


@router.get("/lift")
def lift(loaded: TheModel, target: str, outcome: str) -> Json:
    return Json(charts.lift(loaded, outcome, target=target))


@router.get("/profit")
def profit(
    loaded: TheModel,
    target: str,
    outcome: str,
    revenue: float = 0,
    cost: float = 0,
    fixed_cost: float = 0,
    population: float | None = None,
) -> Json:
    money = {"revenue": revenue, "cost": cost, "fixed_cost": fixed_cost}
    return Json(charts.profit(loaded, outcome, **money, population=population, target=target))


@router.get("/curves")
def curves(loaded: TheModel) -> Json:
    return Json(charts.learning_curves(loaded))


@router.get("/network")
def network(loaded: TheModel) -> Json:
    return Json(charts.network(loaded))


@router.get("/{name}")
def of_target(loaded: TheModel, name: Literal["importance", "confusion", "calibration", "actual"], target: str) -> Json:
    return Json(_OF_A_TARGET[name](loaded, target=target))
