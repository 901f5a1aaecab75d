"""One synthetic sheet, saved with many habits at once, always gives the values that it was made from."""

import csv
import io
import json
import random
from datetime import date, timedelta
from unicodedata import normalize

import pytest

from noron.tables import read_table

KINDS = {"Mã SV": "identifier", "Ngày sinh": "date", "Ngành": "category", "Điểm": "number", "Thu nhập": "number"}


def make_rows(rng):
    return [
        {
            "Mã SV": 12_001 + row,
            "Ngày sinh": date(2005, 1, 31) + timedelta(rng.randrange(900) if row else 0),
            "Ngành": rng.choice(["Điện", "Cơ khí, ô tô", "Kế toán"]),
            "Điểm": rng.randrange(100) / 10 if row % 9 != 4 else None,
            "Thu nhập": rng.randrange(900, 9000) * 1000,
        }
        for row in range(30)
    ]


def save(rows, rng):
    names = rng.sample(list(KINDS), len(KINDS))
    decimal, thousands = rng.choice([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0")])
    date_form = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", None])
    missing, money, width = rng.choice(["", "NA", "-", "#N/A"]), rng.choice(["", " ₫"]), rng.choice([0, 7])
    case = rng.choice([str, str.upper, lambda text: f"{text} "])
    write = {
        "Mã SV": lambda code: str(code).zfill(width),
        "Ngày sinh": lambda day: day.strftime(date_form) if date_form else (day - date(1899, 12, 30)).days,
        "Ngành": case,
        "Điểm": lambda mark: missing if mark is None else str(mark).replace(".", decimal),
        "Thu nhập": lambda income: f"{income:,}".replace(",", thousands) + money,
    }
    lines = [[write[name](row[name]) for name in names] for row in rows]
    if rng.random() < 0.3 and len(rows) > 1:
        total = write["Thu nhập"](sum(row["Thu nhập"] for row in rows))
        lines.append([{"Mã SV": "Tổng cộng", "Thu nhập": total}.get(name, "") for name in names])
    if rng.random() < 0.3:
        lines.insert(0, [{"Điểm": "(0-10)", "Thu nhập": "đồng"}.get(name, "") for name in names])
    lines.insert(rng.randrange(len(lines) + 1), rng.choice([[], [""] * len(names)]))
    titles = rng.choice([[], [["Bảng điểm, học kỳ 1"], []], [["Lớp:", "10A"], ["Năm:", "2025"]]])
    lines = [*titles, list(map(case, names)), *lines, *rng.choice([[], [[], ["Người lập: văn phòng"]]])]
    if rng.random() < 0.5:
        margin = [""] * rng.randrange(2)
        lines = [margin + line + [""] * (len(names) + 1 - len(line)) for line in lines]

    text = io.StringIO()
    quoting, line_end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    csv.writer(text, delimiter=rng.choice(",;\t|"), quoting=quoting, lineterminator=line_end).writerows(lines)
    return normalize(rng.choice(["NFC", "NFD"]), text.getvalue()).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def save_workbook(rows, rng, workbook):
    """Each column is stored with its type, typed as text, or both by turns."""
    names = rng.sample(list(KINDS), len(KINDS))
    decimal, thousands = rng.choice([(".", ","), (",", ".")])
    date_form, missing = rng.choice(["%d/%m/%Y", "%d %b %Y", None]), rng.choice([None, "NA", "-", "=#N/A"])
    as_text = {
        "Mã SV": lambda code: f"{code:07}",
        "Ngày sinh": lambda day: day.strftime(date_form) if date_form else (day - date(1899, 12, 30)).days,
        "Ngành": lambda major: normalize("NFD", f"{major.upper()} "),
        "Điểm": lambda mark: str(mark).replace(".", decimal),
        "Thu nhập": lambda income: f"{income:,} ₫".replace(",", thousands),
    }
    typed = {name: rng.choice([0, 0.5, 1]) for name in names}

    def cell(name, value):
        return missing if value is None else as_text[name](value) if rng.random() < typed[name] else value

    lines = [[cell(name, row[name]) for name in names] for row in rows]
    if rng.random() < 0.3 and len(rows) > 1:
        total = sum(row["Thu nhập"] for row in rows)
        lines.append([{"Mã SV": "Tổng cộng", "Thu nhập": total}.get(name) for name in names])
    if rng.random() < 0.3:
        lines.insert(0, [{"Điểm": "(0-10)", "Thu nhập": "đồng"}.get(name) for name in names])
    lines.insert(rng.randrange(len(lines) + 1), [])
    titles = rng.choice([[], [["Bảng điểm"], []], [["Lớp:", "10A"], ["Ngày:", date(2025, 1, 2)]]])
    lines = [*titles, names, *lines, *rng.choice([[], [[], ["Người lập: văn phòng"]]])]
    margin = [None] * rng.randrange(3)
    sheets = [("Điểm", [margin + line for line in lines]), ("Ghi chú", [["Xem trang bên"]]), ("Cũ", [names] * 40)]
    formats = {len(margin) + names.index("Mã SV"): rng.choice(["General", "0000000"])}
    return workbook(dict(rng.sample(sheets, 3)), hidden=["Cũ"], formats=formats, date_1904=rng.random() < 0.3)


def true_values(rows, name):
    convert = {"Mã SV": str, "Ngày sinh": lambda day: (day - date(1970, 1, 1)).days, "Ngành": str.lower}
    return [convert[name](row[name]) if name in convert else row[name] for row in rows]


@pytest.mark.parametrize("seed", range(80))
def test_a_sheet_and_one_row_of_it_read_true_however_each_is_saved(read, workbook, seed):
    rng = random.Random(seed)
    rows = make_rows(rng)

    sheet = read(save_workbook(rows, rng, workbook) if seed & 1 else save(rows, rng))
    one_row = read(save_workbook(rows[:1], rng, workbook) if seed & 2 else save(rows[:1], rng), expected=KINDS)

    assert len(sheet.names) == len(one_row.names) == len(KINDS)
    for name, kind in KINDS.items():
        column = sheet.column(name)
        assert (column.kind, column.values.to_list()) == (kind, true_values(rows, name))
        assert one_row.column(name, column.style).values.to_list() == true_values(rows[:1], name)


def test_public_tables_read_as_pandas_reads_them_when_told_how(real_tables):
    pd = pytest.importorskip("pandas")
    for entry in json.loads((real_tables / "index.json").read_text()):
        path = real_tables / entry["file"]
        header, skipped = 0 if entry["header"] else None, entry.get("skip_rows", 0)
        oracle = pd.read_csv(path, sep=entry["separator"], header=header, skiprows=skipped, skipinitialspace=True)

        table = read_table(path)

        assert table.cells.shape == oracle.shape == (entry["rows"], oracle.shape[1])
        for name, (heading, cells) in zip(table.names, oracle.items(), strict=True):
            assert not entry["header"] or name == heading.strip()
            if name in entry["drop"]:
                continue
            column = table.column(name)
            if cells.dtype.kind in "if":
                assert column.values.to_numpy() == pytest.approx(cells.to_numpy(), nan_ok=True), (path.name, name)
            else:
                assert column.kind in ("category", "date"), (path.name, name)
