"""Really running a model's Python file, its C header and its equations. Each returns the columns by name."""

import json
import math
import pickle
import re
import shutil
import subprocess
import sys
import unicodedata
from datetime import date, datetime

import pytest
from engines import worst_difference

import noron
from noron.export.code.program import program_of

_RUNNER = """
import pickle, runpy, sys
predict = runpy.run_path(sys.argv[1])["predict"]
pickle.dump([predict(row) for row in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
"""
_QUOTED = r'"(?:[^"\\]|\\.)*"'
GCC = ["gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
CODE = ["python", pytest.param("c", marks=needs_gcc)]
FORMS = [*CODE, "formula"]


def run(form, model, rows, folder, names, *flags):
    if form == "formula":
        return run_formula(noron.to_formula(model, gaps=True), rows)
    return run_python(model, rows, folder) if form == "python" else run_c(model, rows, folder, names, *flags)


def check_table(form, model, frame, folder, *flags):
    expected = model.predict(frame)[:, frame.width :]
    rows = frame.select(each.name for each in program_of(model).readings).to_dicts()
    return check_columns(model, frame, run(form, model, rows, folder, expected.columns, *flags))


def check_columns(model, frame, found):
    """Return the notes that were found, and those expected."""
    expected = model.predict(frame)[:, frame.width :]
    found.setdefault("noron_notes", [])
    for column in expected:
        if column.name.endswith("_predicted") and isinstance(found[column.name][0], str):
            labels = {str(label): label for label in column}
            found[column.name] = [labels.get(cell, cell) for cell in found[column.name]]
    assert worst_difference(model, frame, found) < 1e-5
    return found["noron_notes"], expected["noron_notes"].to_list()


def _columns(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def _number(cell):
    if isinstance(cell, date):
        return (datetime.fromisoformat(str(cell)) - datetime(1970, 1, 1)).total_seconds() / 86_400
    return float(cell)


def run_python(model, rows, folder):
    (folder / "model.py").write_text(noron.to_python(model), encoding="utf-8")
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-W", "error", "-c", _RUNNER, folder / "model.py"]
    done = subprocess.run(command, input=pickle.dumps(rows), capture_output=True)
    assert not done.stderr, done.stderr.decode()
    return _columns(pickle.loads(done.stdout))


def run_c(model, rows, folder, names, *flags):
    """The structs' fields are taken in order: the rows' keys for the one, and ``names`` for the other."""
    header = noron.to_c(model, name="net")
    (folder / "model.h").write_text(header, encoding="utf-8")
    inputs, outputs = (
        re.findall(r"^    (double |const char \*)(\w+)(\[\w+\])?;", body, re.M)
        for body in re.findall(r"typedef struct \{\n(.*?)\n\} net_", header, re.S)[:2]
    )
    if inputs[0][2]:
        inputs = [("double ", f"x[{place}]", "") for place in range(len(rows[0]))]
    shows = [
        f'for (int i = 0; i < NET_COLUMNS; i++) printf("%d", !!a.{field}[i]);\nputs("");'
        if is_array
        else f'printf("{"%.17g" if kind == "double " else "%s"}\\n", a.{field});'
        for kind, field, is_array in outputs
    ]
    body = []
    for row in rows:
        cells = [
            f"row.{field} = {_c_value(kind, cell)};"
            for (kind, field, _), cell in zip(inputs, row.values(), strict=True)
            if cell is not None
        ]
        body += ["row = net_blank_row();", *cells, "show(net_predict(&row));"]
    start = ['#include "model.h"', "#include <stdio.h>", "static void show(net_prediction a) {", *shows, "}"]
    (folder / "main.c").write_text("\n".join([*start, "int main(void) {", "net_row row;", *body, "}", ""]))
    built = subprocess.run([*GCC, *flags, "main.c", "-o", "main", "-lm"], cwd=folder, capture_output=True)
    assert not built.stderr, built.stderr.decode()[:3000]
    printed = subprocess.run([folder / "main"], capture_output=True, check=True).stdout.decode().split("\n")[:-1]
    return {
        name: [float(cell) if kind == "double " else cell for cell in printed[place :: len(outputs)]]
        for place, (name, (kind, *_)) in enumerate(zip(names, outputs, strict=True))
    }


def _c_value(kind, cell):
    if kind != "double ":
        return '"' + "".join(f"\\{byte:03o}" for byte in str(cell).encode()) + '"'
    if isinstance(cell, date):
        return f"net_days({cell.year}, {cell.month}, {cell.day}) + {_number(cell) % 1!r}"
    return repr(float(cell))


def run_formula(text, rows):
    """Follow the text as its reader would. Labels come back as text."""
    inputs, equations, results = (part.split("\n", 1)[1] for part in text.split("\n\n")[:3])
    code = compile(re.sub(r"^  ", "", equations.replace("\n       ", " "), flags=re.M), "formula", "exec")
    found = []
    for row in rows:
        known = {name: getattr(math, name) for name in ("log", "sqrt", "tanh", "floor")}
        known |= {"exp": lambda x: math.exp(min(x, 700)), "argmax": lambda *values: values.index(max(values))}
        for name, meaning in re.findall(r"  (\w+): (.*)", inputs):
            known[name] = _input(meaning, row)
        exec(code, known)
        found.append({})
        for name, meaning in re.findall(r"  (\w+): (.*)", results):
            column, *labels = map(json.loads, re.findall(_QUOTED, meaning))
            found[-1][column] = labels[int(known[name])] if labels else known[name]
    return _columns(found)


def _input(meaning, row):
    column, *values = map(json.loads, re.findall(_QUOTED, meaning))
    cell, words = row[column], re.sub(_QUOTED, "", meaning)
    is_blank = cell is None or cell in ("", "N/A", *map(float, re.findall(r"blank or (-?\d+)", words)))
    if values:
        return _folded(cell) in map(_folded, values)
    if words.startswith("1 if"):
        return is_blank
    if is_blank:
        return float(re.search(r"or (\S+) if it is blank", words)[1])
    return cell / 100 if "as a share" in words and cell > 2 else _number(cell)


def _folded(cell):
    return unicodedata.normalize("NFC", str(cell)).strip().lower()
