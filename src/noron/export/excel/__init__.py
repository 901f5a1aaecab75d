"""A table model or an MLP estimator as a workbook, whose formulas predict the rows that are typed into it."""

from io import BytesIO
from pathlib import Path
from typing import Any

import xlsxwriter

from noron.errors import NoronError
from noron.export.excel import book
from noron.export.excel.form import estimator_form, table_form
from noron.export.excel.workings import ROW, Workings
from noron.export.plan import layers_of, plan_of
from noron.files import PathLike, check_output, replacing, scratch_errors, scratch_folder
from noron.models.wording import result_headings

_MOST_COLUMNS, _MOST_ROWS, _LONGEST_FORMULA = 16_384, 1_048_576, 8_192  # Excel's own limits.
_MOST_WEIGHTS = 1_000_000
# What a full sheet may have, so that it opens and recalculates in seconds.
_MOST_FORMULAS, _MOST_CELLS, _MOST_PRODUCTS = 150_000, 2_000_000, 100_000_000
_USUAL_ROWS, _FEWEST_ROWS = 500, 50
_ROOM_TO_ASK = 10  # Times as many rows as that may be asked for.


def to_excel(model: Any, path: PathLike, *, rows: int | None = None, force: bool = False) -> None:
    """Write a table model, or a fitted ``MLPClassifier`` or ``MLPRegressor``, as an Excel workbook with no macros.

    Its first sheet has the model's columns, and beside them formulas for the columns that ``predict`` adds.

    Parameters
    ----------
    rows
        How many rows have formulas. By default 500, or fewer for a large model.
    force
        Whether to replace a file.

    Examples
    --------
    >>> noron.to_excel(model, "model.xlsx", rows=20)
    """
    if Path(path).suffix.lower() != ".xlsx":
        raise NoronError("excel.ending", path=str(path))
    check_output(path, force=force)
    workings = Workings()
    if hasattr(model, "_network"):
        weights = _counted([matrix for matrix, _ in layers_of(model._network())])
        fields, headings = estimator_form(workings, model), []
    else:
        plan = plan_of(model)
        matrices = [matrix for member in plan.members for matrix, _ in member.layers]
        weights = _counted(matrices, [feature.table for feature in plan.features])
        fields, headings = table_form(workings, plan), result_headings(model.description.targets)
    rows = _rows_for(workings, weights, rows)
    with scratch_folder() as scratch, scratch_errors():
        options = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True}
        with xlsxwriter.Workbook(packed := BytesIO(), options) as workbook:
            book.write(workbook, workings, fields, rows, {str(each): each.worded() for each in headings})
    with replacing(path) as file:
        file.write(packed.getvalue())


def _counted(matrices: list[Any], tables: list[Any] | None = None) -> int:
    """Return the products that a row takes, or refuse the model before any work is done."""
    if (weights := sum(each.size for each in [*matrices, *(tables or [])])) > _MOST_WEIGHTS:
        raise NoronError("excel.too-many-weights", weights=weights, most=_MOST_WEIGHTS)
    return sum(each.size for each in matrices)


def _rows_for(workings: Workings, weights: int, asked: int | None) -> int:
    room = min(_MOST_FORMULAS // len(workings.steps), _MOST_CELLS // workings.width, _MOST_PRODUCTS // weights)
    longest = max(len(step.formula) + 5 * step.formula.count(ROW) for step in workings.steps)
    is_long = len(workings.constants) > _MOST_ROWS or longest > _LONGEST_FORMULA
    if room < _FEWEST_ROWS or workings.width > _MOST_COLUMNS or is_long:
        raise NoronError("excel.too-large")
    if asked is None:
        return min(_USUAL_ROWS, room - room % _FEWEST_ROWS)
    if not isinstance(asked, int) or not 1 <= asked <= room * _ROOM_TO_ASK:
        raise NoronError("excel.rows", rows=asked, most=room * _ROOM_TO_ASK)
    return asked
