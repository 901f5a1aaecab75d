import csv
import json

import numpy as np
import pytest
from PIL import Image

from synthetic_pages import drawn_hand


@pytest.fixture
def scans(folder):
    (folder / "scans").mkdir()
    for name, text in ("p10", "42"), ("p9", "07"):
        ink = np.hstack([drawn_hand(int(digit), np.random.default_rng(0)) for digit in text])
        Image.fromarray((255 - 255 * ink).astype(np.uint8)).save(folder / "scans" / f"{name}.png")
    return folder / "scans"


def test_one_image_prints_only_its_text(run, scans):
    assert run("digits read scans/p10.png") == (0, "42\n", "")


def test_a_bad_file_fails_the_command_but_the_others_are_read(run, scans):
    status, out, err = run("digits read scans/p10.png old.csv scans/p9.png --json")
    first, second = map(json.loads, out.splitlines())
    assert (status, first["file"], first["text"], second["text"]) == (1, "scans/p10.png", "42", "07")
    assert [digit["digit"] for digit in first["digits"]] == [4, 2]
    assert err.startswith("Error: 'old.csv' is not an image")


def test_a_folder_becomes_a_table_in_counting_order(run, scans):
    (scans / "p11.jpg").write_text("no photo")
    assert run("digits read scans -o marks.csv").status == 1
    rows = list(csv.DictReader((scans.parent / "marks.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["text"], bool(row["error"])) for row in rows] == [("07", False), ("42", False), ("", True)]


def test_pictures_with_boxes_are_drawn_and_not_replaced_unasked(run, scans):
    assert run("digits read scans --boxes seen").status == 0
    with Image.open("seen/p9-boxes.png") as picture:
        red, _, blue = np.asarray(picture).astype(int).T
    assert (blue - red > 100).any()
    assert "already exists" in run("digits read scans --boxes seen").err


def test_each_page_of_a_pdf_is_read(run, scans):
    with Image.open(scans / "p10.png") as first, Image.open(scans / "p9.png") as second:
        first.save("scan.pdf", save_all=True, append_images=[second])
    assert run("digits read scan.pdf").out == "scan.pdf, page 1: 42\nscan.pdf, page 2: 07\n"
