"""In Vietnamese, no page, error or download of the studio holds English, an option or an internal path.

A word is known for foreign by its shape, so English is found whether or not it came from the catalogue.
"""

import html
import io
import re

import openpyxl
import pytest
from studio_tour import PARTS, Tour

import noron

# A syllable with no marks: it cannot end in c, ch, p or t, which need a tone.
SYLLABLE = re.compile(
    r"(ngh?|nh|ch|gh|gi|kh|ph|qu|th|tr|[bcdghklmnprstvx])?(a[iouy]?|eo?|i[au]?|o(a[iy]?|[eio])?|u(ya?|[aiy])?|y)(ng|nh|[mn])?"
)
NAMES = """
    noron studio excel macro parquet python server runtime utf euc kr tab ctrl enter esc thg hz postgresql xlsx
    adam bayes fisher hagan hebb hopfield jantzen kohonen levenberg marquardt iris versicolor
    perceptron gradient delta bar rprop sgd scg lbfgs lm
    argmax max min floor round pow exp sqrt sign
    gaussian sigmoid hardlim hardlims logsig tansig poslin purelin silu relu log
"""
# Those of Query's example, a trainer's and an encoding's.
IDENTIFIERS = re.compile(r"\b(Outcome\w*|variable_rate|shift_jis)|^(Id|Name|Absences|Midterm mark|Shift|Result|Risk)$")
INTERNAL = re.compile(r"(?<![\w-])--[a-z]+|noron_\w+|\buploads\b|/tmp/|\bundefined\b|\bNaN\b|\{\w+\}")
# Also what a screen reader or a tooltip says. The editor holds DMX, whose words are English.
TEXTS = """() => {
    const page = document.body.cloneNode(true), texts = [document.title];
    for (const each of page.querySelectorAll("style, script, noscript, textarea, .query-copy")) each.remove();
    for (const each of page.querySelectorAll("*")) {
        texts.push(...["aria-label", "title", "placeholder", "alt"].map((name) => each.getAttribute(name)));
        texts.push(...[...each.childNodes].filter((node) => node instanceof Text).map((node) => node.data));
    }
    return texts.filter(Boolean);
}"""


def faults_in(text):
    """Symbols, such as x or RMSE, and a file's ending are not words."""
    words = re.findall(r"(?<![^\W_])(?<!\.)[A-Za-z][a-z]+(?![^\W_])", IDENTIFIERS.sub("", text))
    foreign = [word for word in map(str.lower, words) if not SYLLABLE.fullmatch(word) and word not in NAMES.split()]
    return [*foreign, *INTERNAL.findall(text)]


def texts_of(name, content):
    """What a person reads of a download. The others are for programs."""
    if name.endswith(".xlsx"):
        sheets = [each for each in openpyxl.load_workbook(io.BytesIO(content)) if each.sheet_state == "visible"]
        cells = (cell for sheet in sheets for row in sheet.iter_rows() for cell in row)
        return [*(sheet.title for sheet in sheets), *(cell.value for cell in cells if cell.data_type == "s")]
    if name.endswith(".html"):
        page = re.sub(r"(?s)<(script|style)>.*?</\1>", "", content.decode())
        return [*map(html.unescape, re.split(r"<[^>]*>", page) + re.findall(r'aria-label="([^"]*)"', page))]
    return content.decode().splitlines() if name.endswith((".csv", ".txt")) else []


def faults_on_tour(page, address, legs):
    found = {}

    def check(place, texts):
        for text in texts:
            for fault in faults_in(text):
                found.setdefault(fault, f"{place}: {text[:120]}")

    page.refusals = True
    tour = Tour(
        page,
        address,
        "vi",
        on_page=lambda name: check(name, page.evaluate(TEXTS)),
        on_file=lambda name, content: check(name, [name, *texts_of(name, content)]),
    )
    for leg in legs:
        leg(tour)
    page.close()  # Before its studio does.
    return found


@pytest.mark.parametrize("legs", PARTS.values(), ids=PARTS)
def test_no_english_is_met(legs, page, serve, tmp_path):
    with serve(tmp_path) as own:
        found = faults_on_tour(page, own.address, legs)
    assert not found, "\n".join(f"{word!r} in {place}" for word, place in found.items())


def test_english_that_bypasses_the_catalogue_is_found(page, serve, tmp_path, monkeypatch):
    def unworded(*given, **options):
        raise noron.NoronError("Try again with --force")

    monkeypatch.setattr(noron, "train", unworded)
    with serve(tmp_path) as own:
        assert {"again", "with", "--force"} <= faults_on_tour(page, own.address, [Tour.a_failed_training]).keys()
