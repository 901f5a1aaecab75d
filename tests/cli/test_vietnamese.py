"""With ``--language vi``, what the commands print and write holds no English."""

import html
import logging
import re
import threading

import polars as pl
import pytest

import noron
from noron.charts.style import distinct_labels
from noron.messages import Message
from noron.tables.school_sheet import make_rows

# None is a Vietnamese word, or in the synthetic sheets.
ENGLISH = re.compile(
    r"\b(the|of|and|is|are|it|its|for|with|from|that|this|was|has|not|by|on|rows?|columns?|model|always|wrote|"
    r"predicted|right|loss|mean|recall|error|training|reading|explaining|baseline|prediction|blank|"
    r"trials?|seconds|share|groups?|typically|step|epoch|weights|number|category|last|far|latest)\b(?![-_])",
    re.IGNORECASE,
)


def english_in(text):
    return [line for line in text.splitlines() if ENGLISH.search(line)]


def read_report(path):
    page = re.sub(r"(?s)<(script|style)>.*?</\1>", "", path.read_text("utf-8"))
    return html.unescape("\n".join([re.sub(r"<[^>]*>", "\n", page), *re.findall(r'aria-label="([^"]*)"', page)]))


@pytest.mark.parametrize(
    "line",
    [
        "train old.csv --target Result -o new.noron",
        "predict m.noron new.csv --top 5 -o out.csv",
        "evaluate m.noron new.csv --by Absences",
        "explain m.noron --top 2",
        "explain m.noron --effect Absences",
        "explain m.noron new.csv --top 2",
        "export m.noron --to onnx -o m.onnx",
        "inspect old.csv",
        "cluster old.csv -o nhom.csv",
        "tune old.csv --target Result --trials 2 -o tuned.noron",
        "lesson iris-perceptron --steps 1",
        "lesson hopfield --steps 1",
        "lesson kohonen --steps 1",
    ],
)
def test_a_command_prints_no_english(run, line):
    status, out, err = run(line, "--language", "vi")
    assert status == 0
    assert re.search("[ảếệịộđĐ]", out + err)
    assert english_in(out + err) == []
    assert not re.search(r"\d\.\d+%|\b0\.\d", out + err)


def test_an_error_is_in_the_language_asked_for_and_the_next_is_not(run, monkeypatch):
    line = "train old.csv --target Nope"
    status, _, err = run(line, "--language", "vi")
    assert (status, english_in(err)) == (1, [])
    assert english_in(run(line).err)
    assert run(line, "--language", "fr").status == 2
    monkeypatch.setenv("NORON_LANGUAGE", "vi")
    assert run(line).err == err


def test_compiling_is_announced_in_the_language_from_any_thread(run, monkeypatch):
    def compiling(*given, **options):
        thread = threading.Thread(target=logging.getLogger("noron").info, args=[Message("kernels.compiling")])
        thread.start()
        thread.join()
        raise noron.NoronError("verdict.beware")

    monkeypatch.setattr(noron, "cluster", compiling)
    assert "Đang biên dịch" in run("cluster old.csv --language vi").err


def test_the_report_on_classes_holds_no_english(run, folder):
    assert run("report m.noron new.csv --rows 3 -o r.html --language vi").status == 0
    assert '<html lang="vi">' in (folder / "r.html").read_text("utf-8")
    assert english_in(read_report(folder / "r.html")) == []


def test_the_report_on_a_quantity_has_decimal_commas(tmp_path):
    sheet = pl.DataFrame(make_rows(80, seed=0)).select("Absences", Diem=pl.int_range(80) % 17 / 2)
    model = noron.train(sheet, "Diem")
    with pytest.raises(noron.NoronError, match="'en' or 'vi', not 'fr'"):
        noron.write_report(model, tmp_path / "r.html", language="fr")
    noron.write_report(model, tmp_path / "r.html", sheet.drop("Diem"), rows=3, language="vi")
    text = read_report(tmp_path / "r.html")
    assert english_in(text) == []
    assert f"{model.scores[0].network.mae:.2f}".replace(".", ",") in text
    assert re.findall(r"(?<!noron )(?<![.\d])\d+\.\d+", text) == []


def test_long_names_are_not_cut_until_they_are_alike():
    names = [f"Điểm trung bình các môn học của học kỳ {term} trong năm học vừa rồi" for term in (1, 2, 12)]
    labels = distinct_labels([*names, names[0], "Lớp"], 24)
    assert ["kỳ 1 " in labels[0], "kỳ 2 " in labels[1], "kỳ 12" in labels[2]] == [True] * 3
    assert labels[3:] == [labels[0], "Lớp"]
    assert max(map(len, labels)) <= 24
