"""The manual's examples run as they are written, in order, on small synthetic files, and its links lead somewhere."""

import logging
import os
import re
import runpy
import shlex
import shutil
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import polars as pl
import pytest
from markdown_it import MarkdownIt
from PIL import Image
from printed import printed, write_folders, write_idx
from printed_tables import MARKS, ruled

import noron
from noron.cli import main
from noron.digits.train import workflow
from noron.tables.school_sheet import make_rows, write_sheet

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("src/**/*.md")])

# The start of each example that needs an install, a server or a cluster, the file that runs it or its like,
# and some words by which to know that it still does.
ELSEWHERE = {
    "make demo": (".ci/check-installs", "noron train last-year.csv"),
    "make test": (".ci/run", "make test"),
    "pip install .": (".ci/check-installs", "pip install"),
    "noron studio": ("tests/studio/test_shell.py", '"studio"'),
    "noron tune last-year.csv --target Result --scheduler": ("tests/tuning/test_cluster.py", "scheduler="),
    'url = "postgresql://': ("tests/tables/io/test_databases.py", "postgresql_server"),
}
# These take minutes and the public data, and are run by hand or by make bench. Here they are only asked for --help.
BY_HAND = "scripts/build_digit_model.py", "benchmarks/digits.py"


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page):
    return [(token.info, token.content) for token in tokens(page) if token.type in ("fence", "code_block")]


def examples(page):
    """Yield each block of Python and each line of shell."""
    for language, text in blocks(page):
        if language == "python":
            yield language, text
        elif language == "sh":
            yield from ((language, line) for line in text.replace("\\\n", "").splitlines())


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """What the manual takes its reader to have."""
    folder = tmp_path_factory.mktemp("reader")
    write_sheet(folder / "last-year.csv", rows := make_rows(30, seed=0))
    write_sheet(folder / "last-term.csv", make_rows(12, seed=1, first_id=31))
    write_sheet(folder / "next-term.csv", make_rows(3, seed=2, first_id=43), without="Result")
    noron.train(folder / "last-year.csv", "Result").save(folder / "result.noron")

    names = {"Student ID": "id", "Name": "name", "Shift": "shift", "Absences": "absences", "Midterm mark": "entry"}
    students = pl.DataFrame(rows).select(pl.col(old).alias(new) for old, new in names.items())
    noron.write_table(pl.read_csv(folder / "last-term.csv").with_columns(Mark=7.5), folder / "students.csv")
    noron.write_table(students, folder / "school.db", into="intake")
    result = pl.when(pl.col("absences").cast(int) > 5).then(pl.lit("Fail")).otherwise(pl.lit("Pass"))
    noron.write_table(students.with_columns(result=result), folder / "school.db", into="students")
    (folder / "risk.dmx").write_text(dict(blocks(ROOT / "docs/dmx.md"))["sql"])

    for name in "my-hand", "more-of-my-hand":
        write_folders(folder / name, *printed("17", 1))
    write_idx(folder / "mnist", "train", *printed("017", 2))
    (folder / "sheets").mkdir()
    for name in "sheet.jpg", "sheets/1.jpg":
        ruled(MARKS).save(folder / name)
    noron.write_table(pl.DataFrame([row[:2] for row in MARKS[1:]], ["Id", "Name"], orient="row"), folder / "class.xlsx")
    (folder / "scans").mkdir()
    for name in "photo.jpg", "marks.jpg", "scans/1.jpg":
        Image.fromarray(255 - printed("7", 1)[0][0]).save(folder / name)
    return folder


@pytest.fixture(scope="module", autouse=True)
def adapting_once():
    """Adapting the digit model takes seconds, and several examples do it to the same samples."""
    learn, learned = workflow.fit_cascade, {}

    def learn_once(inks, labels, **options):
        if (key := (*labels, options["start"] is None)) not in learned:
            learned[key] = learn(inks, labels, **options)
        return learned[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workflow, "fit_cascade", learn_once)
        yield


def run_in_shell(line, monkeypatch):
    program, *arguments = shlex.split(line, comments=True)
    if program == "cd":
        os.chdir(*arguments)
    elif arguments[0] in BY_HAND:
        monkeypatch.setattr(sys, "argv", [*arguments, "--help"])
        with pytest.raises(SystemExit, match="0"):
            runpy.run_path(ROOT / arguments[0], run_name="__main__")
    elif program == "python":
        monkeypatch.setattr(sys, "argv", arguments)
        runpy.run_path(ROOT / arguments[0], run_name="__main__")
    else:
        assert program == "noron"
        monkeypatch.setattr(sys, "argv", [program, *arguments])
        with pytest.raises(SystemExit) as leaving:
            main()
        assert leaving.value.code == 0, line


@each([page for page in PAGES if any(examples(page))])
def test_a_pages_examples_run(page, originals, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "reader"))
    monkeypatch.setattr(logging.getLogger("noron"), "handlers", [])
    names = {"noron": noron}
    for language, text in examples(page):
        if text.startswith(tuple(ELSEWHERE)):
            continue
        assert not re.search(r"(?<!sqlite)://|scheduler", text), "An example that names a server belongs in ELSEWHERE."
        if language == "sh":
            run_in_shell(text, monkeypatch)
        else:
            exec(compile(text, page.name, "exec"), names)


@each(PAGES)
def test_no_example_hides_in_a_block_of_another_kind(page):
    others = [text for language, text in blocks(page) if language not in ("python", "sh")]
    assert [text for text in others if re.search(r"(?m)^(noron|python|pip|make|import|from) ", text)] == []


@pytest.mark.parametrize("start", ELSEWHERE)
def test_an_example_that_is_passed_over_is_tested_elsewhere(start):
    file, witness = ELSEWHERE[start]
    assert any(text.startswith(start) for page in PAGES for _, text in examples(page))
    assert witness in (ROOT / file).read_text("utf-8")


def anchors(page):
    """Spell the headings as GitHub does."""
    pairs = zip(tokens(page), tokens(page)[1:], strict=False)
    headings = [text.content for opening, text in pairs if opening.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yield the file and the anchor of each link or picture within the project."""
    for part in (part for token in tokens(page) for part in token.children or []):
        if (link := part.attrs.get("href") or part.attrs.get("src")) and "://" not in link:
            name, _, anchor = unquote(link).partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


@each(PAGES)
def test_every_link_leads_somewhere(page):
    assert [(to, at) for to, at in links(page) if not to.exists() or (at and at not in anchors(to))] == []


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {page for page, _ in links(ROOT / "README.md")}
