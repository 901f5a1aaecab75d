"""Reading the user's cells with the functions of Excel 2010, alike under every country's settings."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from xlsxwriter.utility import xl_col_to_name

from noron.export.excel.workings import Workings, literal
from noron.export.readings import MISSING_MARKS, OTHER_SPACES, PLAIN_NUMBER, CellParser, Spellings, decimal_habit
from noron.messages import say, spoken
from noron.tables.inference.dates import SERIAL_OF_1970, SERIALS
from noron.tables.inference.numbers import OTHER_MARK, spellings_of_unit
from noron.tables.inference.per_cent import LARGEST_SHARE
from noron.tables.spelling import fold, tidy

_TIDYING = {**dict.fromkeys(OTHER_SPACES, " "), "\u200b": "", "\ufeff": ""}
_AUTOCORRECTED = dict(zip("‘’“”–—", "''\"\"--", strict=True))
_PUNCTUATION = {"", *" .,:/-%t"}
_MOST_QUOTED = 100
_FIELD = 60  # Spaces that part a date's fields, so that each is found at a known place.


@dataclass(frozen=True)
class Reading:
    """The addresses of a cell's tidy ``text``, its ``value``, which is "" if it has none, and its ``note``.

    A note begins with "; ".
    """

    text: str
    value: str
    note: str


def read(workings: Workings, column: int, parser: CellParser, unreadable: str) -> Reading:
    """Add the steps that read one column. ``unreadable`` is the remark on a cell that cannot be."""
    cell = workings.typed(column)
    as_text = f'IF(ISLOGICAL({cell}),IF({cell},"true","false"),TRIM({_replaced(workings, cell, _TIDYING)}))'
    text = str(workings.add(f'IFERROR({as_text},"")', is_array=False, always=True))
    if parser.spellings:
        value = _place(workings, cell, text, parser, parser.spellings)
        is_blank, is_unread = f"{value}={parser.spellings.blank}", "FALSE"
    else:
        value = (_days if parser.kind == "date" else _number)(workings, cell, text, parser)
        is_blank, is_unread = f'{value}=""', f"NOT(OR(EXACT(LOWER({text}),{workings.listed(MISSING_MARKS)})))"
        if codes := parser.style.missing_codes:
            is_unread = f"AND({is_blank},{is_unread})"
            value = workings.cell(f'IF(ISNUMBER(MATCH({value},{workings.listed(codes)},0)),"",{value})')
            is_blank = f'{value}=""'

    shown = f"LEFT({text},{_MOST_QUOTED})"
    if "date" in (parser.kind, parser.style.made_from):  # The letters of TEXT's date formats differ by country.
        serial = workings.cell(f"IF(ISNUMBER({cell}),{cell},0)")
        day = f'YEAR({serial})&TEXT(MONTH({serial}),"-00")&TEXT(DAY({serial}),"-00")'
        shown = f"IF(AND({serial}>={SERIALS[0]},{serial}<={SERIALS[1]}),{day},{shown})"

    def quoted(remark: str) -> str:
        opening, ending = f"; {parser.name}: '", f"' {spoken(remark)}"
        return f"{workings.listed([opening])}&{shown}&{workings.listed([ending])}"

    gap = workings.listed([f"; {spoken(parser.gap)}"]) if parser.gap else '""'
    is_odd = f"OR({value}<{literal(parser.usual[0])},{value}>{literal(parser.usual[1])})"
    note = f'IF({is_blank},IF({is_unread},{quoted(unreadable)},{gap}),IF({is_odd},{quoted(parser.oddity)},""))'
    # A table that is pasted with its headings may have its columns in another order.
    names = (f"LOWER(TRIM({name}))" for name in (workings.heading(column), workings.listed([parser.name])))
    moved = workings.listed([f"; {say('excel.moved', name=parser.name, column=xl_col_to_name(column))}"])
    return Reading(text, value, str(workings.add(f"IF(IFERROR(EXACT({','.join(names)}),FALSE),{note},{moved})")))


def read_all(workings: Workings, parsers: list[CellParser], unreadable: str = "") -> tuple[list[str], str]:
    """Return the address of each column's value, and a formula for the row's notes."""
    remark = unreadable or say("cells.unreadable")
    readings = [read(workings, column, parser, remark) for column, parser in enumerate(parsers)]
    workings.use_rows_with([reading.text for reading in readings])
    return [reading.value for reading in readings], f"MID({'&'.join(reading.note for reading in readings)},3,30000)"


def _replaced(workings: Workings, text: str, changes: Mapping[str, str]) -> str:
    def term(part: str) -> str:
        return f'"{part}"' if part in _PUNCTUATION else workings.listed([part]) if part >= " " else f"CHAR({ord(part)})"

    for old, new in changes.items():
        text = f"SUBSTITUTE({text},{term(old)},{term(new)})"
    return text


def _place(workings: Workings, cell: str, text: str, parser: CellParser, spellings: Spellings) -> str:
    """Try the text as it is, then in any case, then as a number. EXACT knows no wildcards, where MATCH would."""
    exact = {"": spellings.blank} | {tidy(each): place for each, place in spellings.places.items()}
    labels = {each: place for each, place in exact.items() if place != spellings.blank}
    loose = {each: place for each, place in spellings.places.items() if place != spellings.blank}
    loose = {" ".join(each.lower().split()).translate(str.maketrans(_AUTOCORRECTED)): at for each, at in loose.items()}
    loose = {f"{each}.": place for each, place in loose.items() if fold(f"{each}.") == fold(each)} | loose
    found = str(spellings.other)
    if numbers := _as_numbers(labels, parser):
        value = _days(workings, cell, text, parser) if parser.style.made_from == "date" else None
        value = value or workings.cell(f"IF(ISNUMBER({cell}),{cell},{_size(workings, text, parser)})")
        match = f"MATCH({value},{workings.listed([*numbers])},0)"
        found = f"IFERROR(INDEX({workings.listed([*numbers.values()])},{match}),{found})"
    for places, key in (loose, f"LOWER({_replaced(workings, text, _AUTOCORRECTED)})"), (exact, text):
        if places:
            match = f"MATCH(1,1*EXACT({workings.listed([*places])},{key}),0)"
            found = f"IFERROR(INDEX({workings.listed([*places.values()])},{match}),{found})"
    return str(workings.add(found))


def _as_numbers(places: dict[str, int], parser: CellParser) -> dict[float, int]:
    """Return the labels that a spreadsheet may hold as numbers or dates. It keeps 15 digits of a number."""
    numbers = {}
    for text, place in places.items():
        if parser.style.made_from == "date":
            with suppress(ValueError, TypeError):
                numbers[(datetime.fromisoformat(text) - datetime(1970, 1, 1)) / timedelta(1)] = place
        elif PLAIN_NUMBER.fullmatch(key := fold(text)) and len(key) <= 15:
            numbers[float(key)] = place
    return numbers


def _size(workings: Workings, text: str, parser: CellParser) -> str:
    """Return a formula for the number in some text, by whichever decimal mark fits, or else "".

    VALUE is given digits and an exponent alone, so it neither asks the computer's decimal mark nor sees a date.
    """
    sizes = []
    for mark, other in OTHER_MARK.items():
        at = f'FIND("{mark}",{text}&"{mark}")'
        whole, fraction = f"LEFT({text},{at}-1)", f"MID({text},{at}+1,99)"
        bare = f'SUBSTITUTE({whole},"{other}","")'
        in_threes = f'LEN({whole})-LEN({bare})=INT((LEN(SUBSTITUTE({bare},"-",""))-1)/3)'
        is_grouped = f'AND(LEFT(RIGHT({whole},4))="{other}",{in_threes},LEFT(SUBSTITUTE({text},"-",""))<>"0")'
        is_plain = f'ISERROR(FIND("{mark}",{fraction})),ISERROR(FIND("{other}",{fraction}))'
        fits = f'AND({is_plain},OR(ISERROR(FIND("{other}",{whole})),{is_grouped}))'
        size = f'VALUE({bare}&{fraction}&"E-"&LEN({fraction}))'
        sizes.append(workings.cell(f'IF({fits},IFERROR({size},""),"")'))
    by_mark = dict(zip([*OTHER_MARK, None], [*sizes, '""'], strict=True))
    point, comma = by_mark["."], by_mark[","]
    habits = ",".join(by_mark[decimal_habit(parser.style, written)] for written in ",.")
    return f'IF({point}="",{comma},IF(OR({comma}="",{comma}={point}),{point},IF(ISERROR(FIND(".",{text})),{habits})))'


def _number(workings: Workings, cell: str, text: str, parser: CellParser) -> str:
    unit = parser.style.unit
    signs = dict.fromkeys(spellings_of_unit(unit) if unit else ["%"], "") | {"−": "-"}
    body = workings.cell(f"TRIM({_replaced(workings, f'LOWER({text})', signs)})")
    size = workings.cell(f"IF(ISLOGICAL({cell}),1*{cell},IF(ISNUMBER({cell}),{cell},{_size(workings, body, parser)}))")
    if parser.scale == "points" or unit not in (None, "%"):
        return size
    bare = size
    if parser.scale == "shares":
        bare = f"IF(ABS({size})>{LARGEST_SHARE},{size}/100,{size})"
    elif unit:  # Beside 450%, a bare 0.5 is a half, but a bare 50 could be that or 5000%.
        bare = f'IF(OR(ISNUMBER({cell}),ABS({size})<=1),{size},"")'
    return workings.cell(f'IF({size}="","",IF(ISNUMBER(FIND("%",{text})),{size}/100,{bare}))')


def _days(workings: Workings, cell: str, text: str, parser: CellParser) -> str:
    """Text may have the year first or last, and then a time."""
    spaced = f"TRIM({_replaced(workings, f'LOWER({text})', dict.fromkeys('/-.:t', ' '))})"
    starts = workings.block([[place * _FIELD + 1 for place in range(7)]])
    fields = f'"0"&TRIM(MID(SUBSTITUTE({spaced}," ",REPT(" ",{_FIELD})),{starts},{_FIELD}))'
    parts = workings.add(f'IFERROR(VALUE({fields}&"E0"),-1)', 7)
    a, b, c, hour, minute, second, rest = (parts.part(place, place + 1) for place in range(7))
    habit = {"dmy": "TRUE", "mdy": "FALSE"}.get(parser.style.date_order or "", "NA()")
    day_first = f'IF({b}>12,FALSE,IF(OR({a}>12,{a}={b},ISNUMBER(FIND(".",{text}))),TRUE,{habit}))'
    year = f"IF({a}>999,{a},{c}+IF({c}<50,2000,IF({c}<100,1900,0)))"
    month = workings.cell(f"IFERROR(IF({a}>999,{b},IF({day_first},{b},{a})),0)")
    day = workings.cell(f"IF({a}>999,{c},{a}+{b}-{month})")
    date, has_three = f"DATE({year},{month},{day})", f'LEN({spaced})-LEN(SUBSTITUTE({spaced}," ",""))>1'
    fits = f"AND({has_three},MIN({parts})>=0,{rest}=0,{hour}<24,{minute}<60,{second}<60,MONTH({date})={month})"
    written = f"IF({fits},{date}+(({hour}*60+{minute})*60+{second})/86400,0)"
    serial = workings.cell(f"IF(ISNUMBER({cell}),{cell},IFERROR({written},0))")
    return workings.cell(f'IF(AND({serial}>={SERIALS[0]},{serial}<={SERIALS[1]}),{serial}-{SERIAL_OF_1970},"")')
