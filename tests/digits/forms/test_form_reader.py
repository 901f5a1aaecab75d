import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from printed_tables import MARKS, form_of, ruled

import noron
from noron.digits.forms import words
from noron.digits.preprocess import images

NUMBERS = [[None if any(map(str.isalpha, text)) else text for text in row] for row in MARKS]


def test_an_image_gives_a_form_and_a_list_gives_a_list():
    assert noron.read_form(ruled(MARKS), ocr=False).rows == NUMBERS
    assert [form.rows for form in noron.read_form([ruled(MARKS), ruled(MARKS[:4])], ocr=False)] == [
        NUMBERS,
        NUMBERS[:4],
    ]


@pytest.mark.parametrize("suffix", [".pdf", ".tif"])
def test_the_pages_of_a_file_make_one_form_and_a_bad_one_is_named(tmp_path, suffix):
    page = ruled(MARKS)
    page.save(path := tmp_path / f"scan{suffix}", save_all=True, append_images=[Image.new("L", page.size, 245), page])
    form = noron.read_form(path, ocr=False)
    assert form.rows == NUMBERS * 2
    assert {(cell.page, cell.table) for cell in form.cells} == {(0, 0), (2, 1)}
    assert [reason[:20] for reason in form.skipped] == ["Page 2 was not read."]


def test_two_tables_on_a_page_are_named():
    form = noron.read_form(np.vstack([ruled(MARKS)] * 2), ocr=False)
    assert (form.rows, form.notes) == (NUMBERS * 2, ["The page has 2 tables."])


def test_heic_without_its_decoder_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    with pytest.raises(noron.FileError, match=r"stripe\.heic' is a HEIC photo.* Save it as JPEG"):
        noron.read_form(Path(__file__).with_name("stripe.heic"))


def test_heic_is_decoded():
    pytest.importorskip("pi_heif", reason="pi-heif has no wheel for this Python")
    grey = images.open_image(Path(__file__).with_name("stripe.heic"))
    assert (grey.shape, grey[:, :12].max() < 40, grey[:, 20:].min() > 215) == ((32, 64), True, True)


def test_a_pdf_is_bounded_and_a_damaged_one_is_named(tmp_path, monkeypatch):
    page = Image.new("L", (40, 30))
    page.save(path := tmp_path / "scan.pdf", save_all=True, append_images=[page] * 2, resolution=0.3)
    assert max(images.pages_of(path)[0]().shape) in (3000, 3001)
    with pytest.raises(noron.FileError, match="has 3 pages"):
        noron.read_digits(path)
    for damaged in path.read_bytes()[:200], Path(__file__).with_name("stripe.heic").read_bytes()[:100]:
        with pytest.raises(noron.FileError, match="The upload"):
            noron.read_form(damaged)
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    with pytest.raises(noron.FileError, match="40"):
        noron.read_form(path)
    monkeypatch.setattr(images, "MAX_PAGES", 2)
    with pytest.raises(noron.FileError, match="more than 2 pages"):
        noron.read_form(path)


@pytest.mark.parametrize(
    ("answers", "sure"),
    [
        ([("Anna", 0.99), ("Bob", 0.5), ("85", 0.99)], [True, False, False]),
        ([("Nguyn Văn", 0.99), ("Hi", 0.99), ("HS01", 0.99)], [False, False, True]),
    ],
)
def test_words_that_may_be_wrong_are_unsure(monkeypatch, answers, sure):
    waiting = iter(answers)
    monkeypatch.setattr(words, "_lines_of", lambda picture: [picture])
    monkeypatch.setattr(words, "recognise", lambda line: next(waiting))
    cells, _ = words.read_words(form_of([["7", None, None, None]]).cells)
    assert [cell.text for cell in cells] == ["7", *(text for text, _ in answers)]
    assert [cell.sure for cell in cells] == [True, *sure]


def test_asking_for_ocr_without_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(words, "find_spec", lambda name: None)
    with pytest.raises(noron.NoronError, match=r"\[ocr\]"):
        noron.read_form(ruled(MARKS), ocr=True)


def test_rapidocr_reads_headings_and_names_with_no_network(monkeypatch):
    pytest.importorskip("rapidocr")
    monkeypatch.setattr(socket, "socket", None)
    monkeypatch.setattr(socket, "getaddrinfo", None)
    assert noron.read_form(ruled(MARKS)).rows == MARKS
