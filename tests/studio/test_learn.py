import re

import numpy as np
import pytest
from playwright.sync_api import expect

from noron.cli.lesson_text import describe
from noron.lessons import LESSONS, frame_at, run_lesson


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def click_at(element, across, down):
    box = element.bounding_box()
    element.click(position={"x": across * box["width"], "y": down * box["height"]})


def test_every_lesson_opens_and_steps_with_the_command_lines_arithmetic(page):
    page.goto("#/learn")
    expect(page.locator(".learn-preview:not(:empty)")).to_have_count(len(LESSONS))
    page.locator(".learn-card").first.click()

    for name, title in LESSONS.items():
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        page.keyboard.press("ArrowRight")
        expect(page.locator(".learn-timeline")).to_contain_text("Step 1 of")
        if name != "curve-fit":  # Which is slow to run twice.
            printed = " ".join(" ".join(describe(title, run_lesson(name), 1)).split())
            lines = page.locator(".learn-working dd").all_text_contents()
            assert len(lines) >= 3
            assert all(line in printed for line in lines)
        if name != "hopfield":
            page.get_by_role("link", name="Next lesson").click()


def test_keys_step_through_a_run_and_the_address_brings_it_back(page):
    page.goto("#/learn/xor")
    position, boundary = page.locator(".learn-timeline"), page.locator(".learn-boundary")
    start = boundary.get_attribute("d")

    for key, step in ("ArrowRight", 1), ("e", 4), ("e", 8), ("ArrowLeft", 7):
        page.keyboard.press(key)
        expect(position).to_contain_text(f"Step {step} of 1,320")
    moved = boundary.get_attribute("d")
    expect(page).to_have_url(re.compile(r"xor\?step=7$"))
    page.reload()

    expect(boundary).to_have_attribute("d", moved)
    assert moved != start
    page.keyboard.press("r")
    expect(boundary).to_have_attribute("d", start)


def test_a_diverging_run_plays_to_its_end_and_says_why(page):
    page.goto("#/learn/adaline?step=1")
    page.get_by_label("Rate").select_option("10")
    page.get_by_label("Speed").select_option("fast")
    expect(page).to_have_url(re.compile("rate=10"))
    press(page, "Play")

    expect(page.locator(".learn-sums")).to_contain_text("Training diverged in epoch")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_points_are_added_and_removed_by_pointer_and_keyboard(page):
    page.goto("#/learn/xor")
    plane, points = page.get_by_role("application"), page.locator(".learn-plane .learn-point")
    press(page, "Clear")
    expect(page.get_by_text("No points yet")).to_be_visible()

    click_at(plane, 0.2, 0.2)
    click_at(plane, 0.8, 0.2)
    page.get_by_role("radio", name="0").check()
    plane.press("ArrowDown")
    plane.press("Enter")
    click_at(plane, 0.2, 0.2)

    expect(page).to_have_url(re.compile(r"points=0\.9\d%2C0\.9\d%2C1%3B0\.5%2C0\.44%2C0$"))
    page.reload()
    expect(points).to_have_count(2)


def test_points_that_are_cleared_replaced_or_reset_can_be_brought_back(page):
    page.goto("#/learn/shapes?points=0.5,0.5,1;-0.5,0,0;0,0.7,1")
    points = page.locator(".learn-plane .learn-point")
    for lose in (
        page.get_by_role("button", name="Clear").click,
        lambda: page.get_by_label("Data").select_option("moons"),
        page.locator(".learn-settings > .row .icon-only").click,
    ):
        lose()
        expect(points).not_to_have_count(3)
        press(page, "Undo")
        expect(points).to_have_count(3)
        expect(page).to_have_url(re.compile(r"points=0\.5%2C0\.5%2C1"))
        expect(page.get_by_role("button", name="Undo", exact=True)).to_have_count(0)


def test_layers_shape_and_trainer_change_the_run(page):
    page.goto("#/learn/shapes?step=9999999")
    page.get_by_label("Data").select_option("moons")
    press(page, "Add a layer")
    page.get_by_label("Neurons in hidden layer 2").select_option("3")
    page.get_by_label("Trainer").select_option("lm")

    expect(page.get_by_label("Rate")).to_be_disabled()
    expect(page.locator(".learn-neuron canvas")).to_have_count(4 + 3 + 1)
    expect(page.get_by_text("0 of 120 wrong")).to_be_visible()
    page.get_by_role("button", name="neuron h5").click()
    expect(page.locator(".learn-working dt b")).to_have_text(["h5", "h5", ""])


def test_a_drawn_pattern_comes_back_after_damage(page):
    page.goto("#/learn/hopfield?patterns=1111100000000000000000000")
    press(page, "Add a pattern")
    board, cells = page.get_by_role("application"), page.locator(".learn-board .learn-cells > span")
    box = board.bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + 10, box["y"] + box["height"] - 10, steps=10)
    page.mouse.up()
    expect(page).to_have_url(re.compile(f"%2C{'10000' * 5}&"))
    page.get_by_role("button", name="Stored pattern 1").click()
    press(page, "Remove")
    expect(page).to_have_url(re.compile(f"patterns={'10000' * 5}&"))
    page.get_by_role("radio", name="Recall").check()
    page.get_by_label("Speed").select_option("fast")
    expect(page.locator(".learn-timeline")).to_contain_text("Step 0 of 4")
    press(page, "Play")

    expect(page.locator(".learn-sums")).to_contain_text("come to rest at stored pattern 1")
    assert cells.evaluate_all("cells => cells.map(cell => +cell.matches('.ink')).join('')") == "10000" * 5


def test_a_damaged_link_says_what_is_wrong_and_offers_a_way_on_in_either_language(page):
    page.refusals = True
    page.goto("#/learn/kohonen-map?grid=99,99")
    expect(page.get_by_role("alert")).to_contain_text("making 2 to 225 units, not [99, 99]")

    page.get_by_role("link", name="Open the lesson afresh").click()
    expect(page.locator(".learn-knot")).to_have_count(64)
    press(page, "Step")
    expect(page).to_have_url(re.compile("step=1$"))
    page.get_by_role("radio", name="VI").check()

    expect(page.get_by_role("heading", level=1)).to_have_text("Bản đồ Kohonen trải ra phủ kín một hình")
    expect(page.locator(".learn-working")).to_contain_text("lực kéo")


@pytest.mark.parametrize("name", [*(name for name in LESSONS if "perceptron" in name), "adaline", "xor"])
def test_a_diagrams_outputs_follow_from_the_weights_beside_them(name):
    lesson = run_lesson(name)
    transfers = {
        "hardlim": lambda net: 1.0 * (net >= 0),
        "hardlims": lambda net: np.where(net >= 0, 1, -1),
        "purelin": lambda net: net,
        "logsig": lambda net: 1 / (1 + np.exp(-net)),
        "tansig": np.tanh,
    }
    for step in range(1, 5):
        picture = frame_at(lesson, step).picture
        assert picture.signals[0] == lesson.run.inputs[lesson.run.steps[step - 1].sample - 1]
        for depth, transfer in enumerate(lesson.run.transfers):
            nets = np.array(picture.weights[depth]) @ [1, *picture.signals[depth]]
            assert picture.signals[depth + 1] == pytest.approx(transfers[transfer](nets))


def test_a_setting_keeps_the_keys_only_if_it_was_reached_by_keyboard(page):
    page.goto("#/learn/adaline")
    rate, position = page.get_by_label("Rate"), page.locator(".learn-timeline")
    rate.dispatch_event("pointerdown")
    rate.focus()
    rate.select_option("0.03")
    expect(page.get_by_role("button", name="Undo all changes")).to_be_enabled()
    page.keyboard.press("ArrowRight")
    expect(position).to_contain_text("Step 1 of")
    expect(rate).to_have_value("0.03")

    page.keyboard.press("Tab")
    rate.press("ArrowRight")
    expect(page).to_have_url(re.compile(r"rate=0\.05"))
    expect(position).to_contain_text("Step 1 of")


def test_on_a_phone_the_header_holds_its_switch_and_step_is_beside_its_arithmetic(page):
    page.set_viewport_size({"width": 390, "height": 740})
    page.add_init_script("localStorage.language = 'vi'")
    page.goto("#/learn/xor?step=1")
    page.locator(".learn-sums").evaluate("card => card.scrollIntoView({ block: 'end' })")

    for part in ".learn-transport", ".learn-working", "#header .segmented", "#header nav a:last-child":
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.locator("#header .segmented").bounding_box()["height"] < 57
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_frames_come_in_modest_batches_from_within_the_run(api):
    def ask(steps):
        return api.post("learn/frames", json={"name": "xor", "address": "rate=1", "steps": steps})

    assert [frame["step"] for frame in ask([0, 700, 1320]).json()] == [0, 700, 1320]
    assert "no step 1,321" in ask([1321]).json()["error"]
    assert ask(list(range(17))).is_client_error


def test_on_a_projectors_whole_screen_every_panel_is_in_sight(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto("#/learn/xor?step=3")
    press(page, "Full screen")

    expect(page.get_by_role("button", name="Leave full screen")).to_be_visible()
    for card in page.locator(".learn .card").all():
        expect(card).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("Space")
    press(page, "Pause")
    click_at(page.locator(".learn-plane"), 0.5, 0.5)
    expect(page).to_have_url(re.compile(r"0\.5%2C0\.5%2C1"))
