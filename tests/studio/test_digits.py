import base64
import io
import re
import threading

import numpy as np
import pytest
from PIL import Image, ImageDraw
from printed_tables import MARKS, ruled

import noron
from synthetic_pages import STROKES

PLUS, BAR = [[(0, 50), (100, 50)], [(50, 0), (50, 100)]], [[(0, 50), (100, 52)]]


def placed(strokes, left=40, top=60):
    return [np.add(stroke, (left, top)).tolist() for stroke in strokes]


def row_of(digits):
    return [stroke for at, digit in enumerate(digits) for stroke in placed(STROKES[int(digit)], 40 + 85 * at)]


def sideways_photo(digits, format):
    """A picture that is stored on its side, with the tag that sets it upright."""
    page = Image.new("RGB", (640, 300), "ivory")
    for stroke in row_of(digits):
        ImageDraw.Draw(page).line(np.ravel(stroke).tolist(), "navy", 7, "curve")
    tags, file = Image.Exif(), io.BytesIO()
    tags[0x0112] = 6
    page.transpose(Image.Transpose.ROTATE_90).save(file, format, exif=tags)
    return file.getvalue()


def teach(api, label, strokes):
    return api.post("digits/samples", json={"label": label, "strokes": placed(strokes)}).raise_for_status().json()


@pytest.fixture
def own(serve, tmp_path):
    with serve(tmp_path) as server:
        yield server


def test_the_board_gets_the_librarys_own_reading(api):
    answer, reading = (
        api.post("digits/strokes", json={"strokes": row_of("2048")}).json(),
        noron.read_digits(row_of("2048")),
    )

    assert answer["text"] == "2048"
    for digit, view, chances in zip(answer["digits"], reading.views(), reading.probabilities(), strict=True):
        assert dict(digit["chances"]) == chances
        assert list(base64.b64decode(digit["view"])) == pytest.approx(255 * view.ravel(), abs=1)


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_the_boxes_lie_on_the_ink_of_the_picture_that_is_shown(api, format):
    answer = api.post("digits/photo", content=sideways_photo("735", format)).json()
    shown = Image.open(io.BytesIO(base64.b64decode(answer["jpeg"])))

    assert (answer["text"], shown.size) == ("735", (answer["width"], answer["height"]))
    assert (np.asarray(shown) < 128).any()
    for digit in answer["digits"]:
        shown.paste(255, tuple(np.add(digit["box"], (-2, -2, 2, 2))))
    assert not (np.asarray(shown) < 128).any()


def test_the_chances_of_digits_that_were_read_as_one_cell_agree_with_their_answers(api):
    ruled(MARKS).save(file := io.BytesIO(), "PNG")
    digits = api.post("digits/photo", content=file.getvalue()).json()["digits"][:5]

    assert [max(digit["chances"], key=lambda pair: pair[1])[0] for digit in digits] == list(MARKS[1][0])


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("strokes", {"strokes": [[[0, 1e300]]]}, "10000"),
        ("strokes", {"strokes": [[[0, 0]]] * 501}, "^The board is read up to 500 strokes"),
        ("strokes?model=../uploads/x", {"strokes": BAR}, "no longer has that recogniser"),
        ("photo", {}, "not an image"),
        ("samples", {"label": " ", "strokes": BAR}, "label"),
        ("train", {"kind": "adapted"}, "no drawings"),
        ("train", {"kind": "classic", "settings": {"rate": 0}}, "^The option rate must be a number above 0, not 0.0.$"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(api, path, body, words):
    answer = api.post(f"digits/{path}", json=body)

    assert answer.is_client_error
    assert re.search(words, answer.json()["error"])


def test_own_symbols_and_their_recogniser_outlast_a_restart(serve, finish, download, tmp_path):
    with serve(tmp_path) as first:
        kept = [teach(first.api, "<b>", PLUS), teach(first.api, "−", BAR)]
        first.api.delete(f"digits/samples/{teach(first.api, '7', STROKES[7])['id']}")
        job = finish(first.api.post("digits/train", json={"kind": "symbols"}), first.api)

    assert job["points"][-1]["error"] < job["points"][0]["error"]
    with serve(tmp_path) as second:
        api, id = second.api, job["result"]["id"]
        assert api.get("digits/teaching").json()["samples"] == kept
        assert api.get("digits/models").json() == [job["result"]]
        assert api.post(f"digits/strokes?model={id}", json={"strokes": BAR}).json()["text"] == "−"
        (tmp_path / "mine.noron").write_bytes(download(f"digits/models/{id}/download", api))
        assert noron.read_digits(PLUS, model=tmp_path / "mine.noron").text == "<b>"
        api.delete(f"digits/models/{id}")
        assert not any((tmp_path / "recognisers").iterdir())


def test_taught_signs_are_read_among_the_built_in_digits(own, finish):
    minus = [[(5, 50), (55, 51)]]
    divide = [*minus, [(30, 28)], [(30, 72)]]
    teach(own.api, "−", minus)
    teach(own.api, "÷", divide)
    id = finish(own.api.post("digits/train", json={"kind": "symbols"}), own.api)["result"]["id"]

    strokes = placed(STROKES[8]) + placed(divide, 125) + placed(STROKES[2], 210)
    assert own.api.post(f"digits/strokes?model={id}", json={"strokes": strokes}).json()["text"] == "8÷2"


def test_a_stopped_adaptation_keeps_the_drawings_and_makes_no_recogniser(own, finish):
    teach(own.api, "7", STROKES[7])
    started = own.api.post("digits/train", json={"kind": "adapted"})
    own.api.post(f"jobs/{started.json()['id']}/stop")

    assert finish(started, own.api)["status"] == "stopped"
    assert (len(own.api.get("digits/teaching").json()["samples"]), own.api.get("digits/models").json()) == (1, [])


def on_the_screen(page, strokes):
    board = page.locator(".digits-board")
    board.scroll_into_view_if_needed()
    corner = board.bounding_box()
    return placed([[*stroke[:: 1 + len(stroke) // 14], stroke[-1]] for stroke in strokes], corner["x"], corner["y"])


def with_the_mouse(page, strokes):
    for first, *rest in on_the_screen(page, strokes):
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point, steps=1 if len(rest) > 4 else 4)
        page.mouse.up()


def with_a_finger(page, strokes):
    screen = page.context.new_cdp_session(page)
    for stroke in on_the_screen(page, strokes):
        for at, (x, y) in enumerate(stroke):
            touch = {"type": "touchMove" if at else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            screen.send("Input.dispatchTouchEvent", touch)
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_number_is_read_as_it_is_drawn_by_mouse_finger_and_keyboard(page, own):
    from playwright.sync_api import expect

    page.goto(f"{own.address}#/digits")
    answer = page.get_by_label("What was read")
    with_the_mouse(page, [*row_of("7"), [(112, 158)]])
    with_a_finger(page, placed(STROKES[2], 135))
    expect(answer).to_have_text("7.2")
    page.get_by_role("button", name="Clear").click()
    expect(answer).to_be_hidden()
    page.keyboard.press("Control+z")
    expect(answer).to_have_text("7.2")
    page.reload()
    page.get_by_role("button", name="Undo").click()
    expect(answer).to_have_text("7")

    page.get_by_role("button", name="Clear").click()
    page.get_by_label("Read as I draw").uncheck()
    page.get_by_label("Drawing board").focus()
    for key in ["Space", *["ArrowDown"] * 6, "Space"]:
        page.keyboard.press(key)
    expect(page.get_by_text("then press Recognise")).to_be_visible()
    page.get_by_role("button", name="Recognise", exact=True).click()
    expect(answer).to_have_text("1")

    page.get_by_role("button", name="Try the classic").click()
    expect(page.locator(".digits-bits strong")).to_have_text(list("0001"))
    expect(page.locator("option:checked")).to_contain_text("synthetic")
    expect(page.locator(".digits-view canvas")).to_have_attribute("width", "15")


def test_a_photos_text_can_be_copied(page):
    from playwright.sync_api import expect

    page.refusals = True
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("#/digits/photo")
    page.set_input_files("[type=file]", {"name": "notes.png", "mimeType": "image/png", "buffer": b"words"})
    expect(page.get_by_role("alert")).to_contain_text("not an image")
    photo = {"name": "marks.tif", "mimeType": "image/tiff", "buffer": sideways_photo("735", "TIFF")}
    page.set_input_files("[type=file]", photo)
    page.locator(".digits-box").nth(1).click()

    expect(page.locator(".digits-bars .best span").first).to_have_text("3")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "735"


def test_each_of_several_photos_is_read_or_refused_by_name(page):
    from playwright.sync_api import expect

    page.refusals = True
    page.goto("#/digits/photo")
    files = {"a.png": sideways_photo("735", "PNG"), "b.png": b"words", "c.png": sideways_photo("20", "PNG")}
    page.set_input_files("[type=file]", [{"name": name, "mimeType": "", "buffer": files[name]} for name in files])

    expect(page.get_by_label("What was read")).to_have_text(["735", "20"])
    expect(page.locator("h2:has(+ [role=alert])")).to_have_text("b.png")


def test_a_training_that_ends_leaves_the_chosen_recogniser(page, own):
    from playwright.sync_api import expect

    teach(own.api, "+", PLUS)
    teach(own.api, "−", BAR)
    release = threading.Event()
    own.studio.jobs.start("digits", lambda job: release.wait(), plan={})  # It holds the training in the queue.
    try:
        own.api.post("digits/train", json={"kind": "symbols"})
        page.goto(f"{own.address}#/digits")
        expect(page.get_by_role("progressbar")).to_be_visible()
    finally:
        release.set()

    expect(page.locator("option")).to_have_count(2)
    expect(page.get_by_role("combobox")).to_have_value("")


def test_a_pen_takes_over_from_a_palm_and_a_second_finger_draws_nothing(page):
    from playwright.sync_api import expect

    page.goto("#/digits")
    screen = page.context.new_cdp_session(page)
    palm, finger = (
        {"x": x, "y": y, "id": x} for x, y in np.int_(on_the_screen(page, [[(300, 200), (400, 99)]])[0][:2]).tolist()
    )
    for touches in [palm], [palm, finger]:
        screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": touches})
    expect(page.locator(".digits-ink path")).to_have_count(1)
    for stroke in on_the_screen(page, strokes := row_of("7")):
        moves = [("mousePressed", stroke[0]), *(("mouseMoved", at) for at in stroke), ("mouseReleased", stroke[-1])]
        for kind, (x, y) in moves:
            pen = {"pointerType": "pen", "button": "left", "buttons": int(kind != "mouseReleased"), "force": 0.5}
            screen.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **pen})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    expect(page.locator(".digits-ink path")).to_have_count(len(strokes))
    expect(page.get_by_label("What was read")).to_have_text("7")
    with_a_finger(page, placed(STROKES[2], 125))
    expect(page.get_by_label("What was read")).to_have_text("72")


def test_removed_drawings_are_brought_back_one_removal_at_a_time(page, own):
    from playwright.sync_api import expect

    taught = [teach(own.api, "−", BAR), teach(own.api, "−", BAR), teach(own.api, "+", PLUS)]
    page.goto(f"{own.address}#/digits/teach")
    page.get_by_label("Remove every drawing of −").click()
    expect(page.locator(".digits-sample")).to_have_count(1)
    page.get_by_label("Remove this drawing of +").click()
    for words in "Removed 1 drawing of +.", "Removed 2 drawings of −.":
        page.locator(".notice", has_text=words).get_by_role("button", name="Undo").click()

    expect(page.locator(".digits-sample")).to_have_count(3)
    kept = own.api.get("digits/teaching").json()["samples"]
    assert sorted(each["strokes"] for each in kept) == sorted(each["strokes"] for each in taught)


def test_labelled_drawings_train_a_classic_recogniser_that_reads_them(page, own):
    from playwright.sync_api import expect

    teach(own.api, "<i>", PLUS)
    page.goto(f"{own.address}#/digits/teach")
    page.get_by_label("Symbols to draw").fill("7 4")
    for digit in "74":
        expect(page.get_by_role("heading", name=f"Draw the digit {digit}")).to_be_visible()
        with_the_mouse(page, row_of(digit))
        page.keyboard.press("Enter")
    expect(page.locator(".digits-label")).to_have_text(["7", "4", "<i>"])
    expect(page.locator(".digits-sample")).to_have_count(3)
    page.get_by_label("Remove this drawing of <i>").click()
    expect(page.locator(".digits-sample")).to_have_count(2)

    page.get_by_role("radio", name="Classic").check()
    for setting, value in {"Hidden units": "12", "Learning rate": "0.5", "Error goal": "0.05"}.items():
        page.get_by_label(setting).fill(value)
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_text("It reached the goal")).to_be_visible()
    expect(page.locator(".chart[data-drawn] .scatterlayer .js-line")).to_have_count(1)
    expect(page.locator(".digits-kept")).to_contain_text("225–12–4, rate 0.5")
    with page.expect_download() as download:
        page.get_by_label("Download Classic 1").click()
    assert noron.read_digits(STROKES[4], model=download.value.path()).text == "4"

    page.get_by_label("Delete Classic 1").click()
    page.get_by_role("dialog", name="Delete “Classic 1”?").get_by_text("Cancel").click()

    page.get_by_role("button", name="Read with it").first.click()
    expect(page.locator("option:checked")).to_have_text("Classic 1")
    with_the_mouse(page, row_of("7"))
    expect(page.locator(".digits-bits strong")).to_have_text(list("0111"))
