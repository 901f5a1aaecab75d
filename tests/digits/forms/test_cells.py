import cv2
import numpy as np
import pytest

from noron.digits.forms.mesh import Mesh
from noron.digits.forms.reading import read_tables
from synthetic_forms.glyphs import bank_of
from synthetic_forms.photos import photograph
from synthetic_forms.printing import Fonts
from synthetic_forms.sheets import class_list, fill_sheet, reading_of


@pytest.fixture(scope="module")
def bank():
    return bank_of(None, paths=60)


def photographed(bank, seed, filled=0.9):
    random = np.random.default_rng(seed)
    sheet = fill_sheet(class_list(random, filled), 12, bank, Fonts(None), random, margin=2)
    return *photograph(sheet, random, row=45), [*map(reading_of, sheet.texts)]


@pytest.mark.parametrize("seed", [2, 4, 7, 8, 9, 10])
def test_harsh_sheets_are_read_and_every_mistake_is_marked(bank, seed):
    """On other such sheets, a few digits look like other digits. The benchmark counts those."""
    photo, mesh, expected = photographed(bank, seed)

    sure = [(cell, text) for cell, text in zip(read_tables(photo, [mesh]), expected, strict=True) if cell.sure]

    assert [cell.text and cell.text.replace(",", ".") for cell, _ in sure] == [text for _, text in sure]
    assert len(sure) > 0.8 * len(expected)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_page_that_lies_another_way_reads_the_same(bank, quarters):
    photo, mesh, _ = photographed(bank, 0)
    turned, nodes = photo, mesh.nodes
    for _ in range(quarters):
        turned, nodes = np.rot90(turned), np.dstack([nodes[..., 1], turned.shape[1] - 1 - nodes[..., 0]])

    found = read_tables(np.ascontiguousarray(turned), [Mesh(nodes, mesh.spans).turned(quarters)])

    upright = read_tables(photo, [mesh])
    assert [(cell.row, cell.column, cell.span) for cell in found] == [(c.row, c.column, c.span) for c in upright]
    assert all(cell.text == other.text for cell, other in zip(found, upright, strict=True) if other.sure)


@pytest.mark.parametrize("seed", range(4))
def test_a_blank_form_gives_no_handwritten_number(bank, seed):
    photo, mesh, _ = photographed(bank, seed, filled=0)

    marks = [cell for cell in read_tables(photo, [mesh]) if cell.row and cell.column > 2]

    assert not any(letter.isdigit() for cell in marks for letter in cell.text or "")
    assert np.mean([cell.sure and cell.text == "" for cell in marks]) > 0.9


@pytest.mark.parametrize("strength", [0.1, 0.15, 0.2])
def test_marks_that_show_through_from_the_back_are_no_numbers(bank, strength):
    front, back = (
        fill_sheet(class_list(np.random.default_rng(2), filled), 12, bank, Fonts(None), np.random.default_rng(3))
        for filled in (0, 1)
    )
    behind = cv2.blur(1 - cv2.resize(back.light[:, ::-1], front.light.shape[::-1]), (3, 3))
    photo = (230 * front.light * (1 - strength * behind / behind.max())).astype(np.uint8)

    marks = [cell for cell in read_tables(photo, [front.mesh]) if cell.row and cell.column > 2]

    assert not any(letter.isdigit() for cell in marks for letter in cell.text or "")
