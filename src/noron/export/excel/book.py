"""Laying out the workbook: the sheet to fill in, a sheet of help, and the two hidden ones that compute."""

from typing import Any

from xlsxwriter.utility import xl_col_to_name

from noron.export.excel.form import DATE, GENERAL, Field
from noron.export.excel.workings import ROW, Workings
from noron.messages import say

_HEADING = {"bold": True, "text_wrap": True, "valign": "vcenter", "align": "center", "font_color": "white"}
_INPUT, _RESULT, _RESULT_TINT, _ODD, _RULE = "#1F4E79", "#375623", "#EEF5E9", "#FFE699", "#D0D0D0"
_WIDEST, _NOTES_WIDTH, _GUIDE_WIDTH, _LINE_HEIGHT = 30, 90, 80, 17


def write(book: Any, workings: Workings, fields: list[Field], rows: int, words: dict[str, str]) -> None:
    """Write each sheet from the top down, as constant memory requires. ``words`` has the results' headings."""
    front, guide = book.add_worksheet(workings.front), book.add_worksheet(say("excel.help"))
    _write_front(book, front, workings, fields, rows, words)
    _write_guide(book, guide, fields, rows)
    steps, store = book.add_worksheet(workings.name), book.add_worksheet(workings.store)
    for row in range(1, rows + 1):
        for step in workings.steps:
            formula = step.formula.replace(ROW, str(row + 1))
            if step.is_array:
                steps.write_array_formula(row, step.column, row, step.column + step.width - 1, formula)
            else:  # The saved value is that of an empty row, for a program that does not recalculate on opening.
                steps.write_formula(row, step.column, formula, None, "" if formula.startswith("IFERROR") else 0)
    for row, values in enumerate(workings.constants):
        for column, value in enumerate(values):
            (store.write_string if isinstance(value, str) else store.write)(row, column, value)
    steps.hide()
    store.hide()


def _write_front(
    book: Any, sheet: Any, workings: Workings, fields: list[Field], rows: int, words: dict[str, str]
) -> None:
    notes, results = len(fields) - 1, {}
    sheet.set_row(0, 34)
    for column, each in enumerate(fields):
        look = {"num_format": each.number_format, "align": "center"}
        title = words.get(each.name, each.name) if each.formula else each.name
        width = min(max(11, *(len(text) + 3 for text in [title, *each.choices])), _WIDEST)
        sheet.set_column(column, column, _NOTES_WIDTH if column == notes else width, book.add_format(look))
        heading = _HEADING | {"bg_color": _RESULT if each.formula else _INPUT, "border": 1, "border_color": _RULE}
        sheet.write_string(0, column, title, book.add_format(heading))
        if each.formula:
            align = "left" if column == notes else "center" if each.number_format in (GENERAL, DATE) else "right"
            tint = {"bg_color": _RESULT_TINT, "border": 1, "border_color": _RULE}
            tint |= {"align": align, "indent": int(align != "center")}
            results[column] = book.add_format(look | tint | {"bold": each.name.endswith("predicted")})
        elif each.choices:
            choices = {"validate": "list", "source": f"={workings.listed(each.choices)}", "show_error": False}
            sheet.data_validation(1, column, rows, column, choices)
    for row in range(1, rows + 1):
        for column, style in results.items():
            sheet.write_formula(row, column, fields[column].formula, style, "")
    sheet.write_string(rows + 1, min(results), say("excel.end"), book.add_format({"bold": True}))
    is_noted = f"""=ISNUMBER(FIND("; "&A$1&": '","; "&${xl_col_to_name(notes)}2))"""
    flag = {"type": "formula", "criteria": is_noted, "format": book.add_format({"bg_color": _ODD})}
    sheet.conditional_format(1, 0, rows, min(results) - 1, flag)
    sheet.freeze_panes(1, 0)
    sheet.set_selection(1, 0, 1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def _write_guide(book: Any, sheet: Any, fields: list[Field], rows: int) -> None:
    wrapped, bold = book.add_format({"text_wrap": True, "valign": "top"}), book.add_format({"bold": True})
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, _GUIDE_WIDTH)
    sheet.fit_to_pages(1, 0)
    advice = [say("excel.how", rows=rows), say("excel.pasting"), say("excel.flags"), say("excel.reading")]
    inputs = [f"{each.name}: {each.hint}" for each in fields if each.hint]
    row = 0
    for title, lines in (say("excel.how-title"), advice), (say("excel.columns-title"), inputs):
        sheet.write_string(row, 0, title, bold)
        for place, line in enumerate(lines, row + 1):
            sheet.set_row(place, _LINE_HEIGHT * (1 + len(line) // _GUIDE_WIDTH))
            sheet.write_string(place, 0, line, wrapped)
        row += len(lines) + 2
