import cv2
import numpy as np
import pytest

from noron.digits.forms.grid import find_tables, has_table, tables
from noron.errors import NoronError

ROW = 30
XS, YS = np.array([100, 150, 330, 400, 470, 540, 610]), 100 + ROW * np.arange(11)


def paper(height=520, width=720):
    return np.full((height, width), 235, np.uint8)


def ruled(page=None, xs=XS, ys=YS, ink=40, thickness=1, text="7.5"):
    page = paper() if page is None else page
    for y in ys:
        cv2.line(page, (xs[0], y), (xs[-1], y), ink, thickness)
    for x in xs:
        cv2.line(page, (x, ys[0]), (x, ys[-1]), ink, thickness)
    for y in ys[1:]:
        for x in xs[:-1]:
            cv2.putText(page, text, (x + 10, y - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 30, 1, cv2.LINE_AA)
    return page


def notebook(squared):
    page = paper()
    page[10::22] = 200
    page[:, slice(10, None, 22) if squared else 60] = 200
    return page


def shapes(page):
    return [(len(mesh.heights), len(mesh.widths)) for mesh in find_tables(page).meshes]


def notes(page):
    return [note.code for note in find_tables(page).notes]


@pytest.mark.parametrize("seed", range(12))
def test_nodes_are_found_at_any_angle_on_curled_paper(seed):
    random = np.random.default_rng(seed)
    phase, (y, x) = random.uniform(0, 6), np.indices((520, 720), np.float32)
    page = cv2.remap(ruled(thickness=2), x, y + 6 * np.sin(x / 130 + phase), cv2.INTER_LINEAR, borderValue=70)
    nodes = np.stack(np.meshgrid(XS, YS), axis=2).astype(float)
    nodes[..., 1] -= 6 * np.sin(nodes[..., 0] / 130 + phase)
    corners = np.float32([[0, 0], [720, 0], [720, 520], [0, 520]])
    placed = (corners - (360, 260) + random.normal(0, 15, (4, 2))) @ cv2.getRotationMatrix2D((0, 0), 31 * seed, 1)[
        :, :2
    ]
    view = cv2.getPerspectiveTransform(corners, np.float32(placed + 480))
    photo = cv2.warpPerspective(page, view, (960, 960), borderValue=70) * np.linspace(0.55, 1, 960)
    (mesh,) = find_tables((photo + random.normal(0, 3, photo.shape)).clip(0, 255).astype(np.uint8)).meshes

    true = cv2.perspectiveTransform(nodes, view)
    turns = [turned.nodes for turned in map(mesh.turned, range(4)) if turned.nodes.shape == true.shape]
    assert min(np.linalg.norm(each - true, axis=2).mean() for each in turns) < 0.03 * ROW
    assert len(mesh.spans) == 60
    assert mesh.nodes[0, :, 1].mean() < mesh.nodes[-1, :, 1].mean()


@pytest.mark.parametrize("scale", [0.7, 1, 5])
@pytest.mark.parametrize(("ink", "thickness"), [(190, 1), (20, 4)])
def test_faint_and_thick_rules_at_any_size(scale, ink, thickness):
    page = cv2.resize(ruled(ink=ink, thickness=thickness), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    assert shapes(page) == [(10, 6)]


def test_a_double_rule_is_one_and_a_broken_rule_is_whole():
    page = ruled()
    page[YS[1] + 4, XS[0] : XS[-1]] = 40
    page[YS[5], XS[0] + 20 :: 25] = page[YS[4] + 10 : YS[4] + 22, XS[3]] = 235
    (mesh,) = find_tables(page).meshes
    assert (mesh.nodes.shape, len(mesh.spans)) == ((11, 7, 2), 60)


def test_a_faded_rule_merges_no_cells():
    page = ruled()
    page[YS[1:-1], XS[0] + 1 : XS[1]] = 185
    assert len(find_tables(page).meshes[0].spans) == 60


def test_ones_frames_and_underlines_are_no_rules():
    page = ruled(text="")
    for y in YS[:-1]:
        page[y + 4 : y + ROW - 3, 430:432] = 30
    cv2.rectangle(page, (60, 40), (650, 460), 40, 2)
    page[75, 100:610] = 40
    assert shapes(page) == [(10, 6)]


def test_merged_headings_are_spans_and_a_missing_corner_is_a_cell():
    page = ruled(text="")
    page[YS[0] + 1 : YS[1], XS[3:5]] = page[YS[1], XS[1] + 1 : XS[2]] = 235
    page[YS[0], : XS[1]] = page[: YS[1], XS[0]] = 235
    (mesh,) = find_tables(page).meshes
    assert mesh.spans[:4].tolist() == [[0, 0, 1, 1], [0, 1, 2, 2], [0, 2, 1, 5], [0, 5, 1, 6]]
    assert len(mesh.spans) == 57


def test_columns_without_an_outer_border_are_kept():
    page = ruled()
    page[:, XS[[0, -1]]] = 235
    assert find_tables(page).meshes[0].nodes[5, :, 0] == pytest.approx(XS, abs=2)


@pytest.mark.parametrize("inset", [0, 2])
def test_a_table_cropped_at_its_border_keeps_its_cells(inset):
    page = ruled()[YS[0] + inset : YS[-1] + 1 - inset, XS[0] + inset : XS[-1] + 1 - inset]
    assert (shapes(page), notes(page)) == ([(10, 6)], [])


@pytest.mark.parametrize(("quarters", "side"), list(enumerate(["right", "top", "left", "bottom"])))
def test_cut_cells_are_left_out_with_a_note(quarters, side):
    page = np.rot90(ruled()[:, :562], quarters)
    assert (sorted(*shapes(page)), notes(page)) == ([5, 10], [f"forms.cut-{side}"])


@pytest.mark.parametrize("left", [8, 16])
def test_a_sliver_of_a_row_is_noted_too(left):
    page = ruled()[: YS[-2] + left]
    assert (shapes(page), notes(page)) == ([(9, 6)], ["forms.cut-bottom"])


def test_two_blocks_are_two_tables_and_a_signature_box_is_none():
    page = ruled(ruled(paper(620), ys=YS[:5]), ys=YS[4:] + 14)
    ruled(page, xs=[400, 500, 600], ys=[500, 530, 560])
    assert shapes(page) == [(4, 6), (6, 6)]


def test_tables_side_by_side_are_read_from_the_left():
    assert shapes(ruled(ruled(xs=[40, 110, 180, 250]), xs=[330, 400, 470, 540, 610], ys=YS - 9)) == [(10, 3), (10, 4)]


@pytest.mark.parametrize("squared", [False, True])
def test_a_notebook_is_a_form_only_with_a_table_drawn_on_it(squared):
    page = notebook(squared)
    assert not has_table(cv2.putText(page.copy(), "1 17 141", (90, 200), cv2.FONT_HERSHEY_SIMPLEX, 3, 30, 4))
    assert has_table(ruled(page))
    assert shapes(page) == [(10, 6)]


@pytest.mark.parametrize(
    ("page", "words"),
    [
        (paper(), "No ruled table"),
        (paper(1, 1), "No ruled table"),
        (paper(30, 5000), "No ruled table"),
        (np.random.default_rng(0).integers(256, size=(300, 300), dtype=np.uint8), "No ruled table"),
        (cv2.GaussianBlur(ruled(thickness=2), (0, 0), 3.5), "too blurred"),
        (cv2.GaussianBlur(ruled(thickness=2), (0, 0), 8), "too blurred"),
        (cv2.putText(paper(), "1 17 141", (90, 200), cv2.FONT_HERSHEY_SIMPLEX, 3, 30, 4), "No ruled table"),
        (cv2.resize(ruled(thickness=2, text=""), None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA), "9 pixels high"),
    ],
)
def test_bad_pages_say_what_is_wrong(page, words):
    with pytest.raises(NoronError, match=words):
        find_tables(page)


def test_too_many_cells_are_refused(monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 59)
    with pytest.raises(NoronError, match="60 cells"):
        find_tables(ruled())


@pytest.mark.parametrize("turned", [False, True])
def test_a_rule_too_faint_to_follow_loses_no_row(turned):
    page = ruled(ruled(ink=205), ys=np.delete(YS, [3, 7, 8]), text="")
    page = cv2.GaussianBlur(np.ascontiguousarray(page.T) if turned else page, (0, 0), 0.8)
    assert sorted(*shapes(page)) == [6, 10]


def test_a_rule_that_is_not_there_is_noted_unless_the_row_is_only_tall():
    page = ruled()
    page[YS[4], :] = page[YS[4] - 1, :]
    assert (shapes(page), notes(page)) == ([(9, 6)], ["forms.faint-rules"])
    assert notes(ruled(ys=np.delete(YS, 4))) == []


def test_two_lines_of_a_merged_heading_are_no_rule():
    page = ruled(text="")
    page[YS[0] + 1 : YS[1], XS[3]] = 235
    for y in 13, 26:
        cv2.putText(page, "HIHIHIH", (XS[3] - 26, YS[0] + y), cv2.FONT_HERSHEY_SIMPLEX, 0.42, 30, 1, cv2.LINE_AA)
    assert find_tables(page).meshes[0].spans[2].tolist() == [0, 2, 1, 4]


@pytest.mark.parametrize("quarters", range(4))
def test_a_heading_as_dark_as_its_rule_does_not_swallow_the_first_row(quarters):
    page = ruled(ruled(ys=np.delete(YS, 1)), ys=YS[1:3], ink=140)
    heading = page[YS[0] : YS[1] + 1, XS[0] : XS[-1]]
    np.minimum(heading, 140, out=heading)

    mesh = find_tables(np.ascontiguousarray(np.rot90(page, quarters))).meshes[0].turned(-quarters)

    assert mesh.heights == pytest.approx([ROW] * 10, abs=2)
    assert len(mesh.spans) == 60


@pytest.mark.parametrize("quarters", range(4))
def test_rows_whose_rules_are_lost_in_glare_are_noted_and_a_paragraph_is_not(quarters):
    glaring, titled = ruled(ruled(ink=235), ys=YS[4:]), ruled(ys=YS[4:])
    for y in YS[1:5]:
        cv2.putText(titled, "Mark sheet of the class " * 3, (XS[0], y - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 30, 1)

    found = [notes(np.ascontiguousarray(np.rot90(page, quarters))) for page in (glaring, titled)]

    assert found == [["forms.goes-on"], []]
