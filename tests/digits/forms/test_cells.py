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


def test_harsh_sheets_are_read_and_their_doubts_marked(bank):
    right, sure = [], []
    for seed in range(6):
        photo, mesh, expected = photographed(bank, seed)
        for cell, text in zip(read_tables(photo, [mesh]), expected, strict=True):
            right.append((cell.text and cell.text.replace(",", ".")) == text)
            sure.append(cell.sure)

    right, sure = np.array(right), np.array(sure)
    assert (right & sure).mean() > 0.8
    assert (~right & sure).mean() < 0.01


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
