"""The favours viewer, the what-if form and the map, on synthetic rows."""

import datetime as dt
import threading

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import noron
from noron.studio.cards import card_shelf, keep

HOURS = "<b>Hours</b>"


@pytest.fixture(scope="module")
def sheet():
    """The mark rises with the hours and is lower at night. The rest is noise."""
    random = np.random.default_rng(0)
    hours, shift = random.uniform(0, 10, 240).round(1), random.choice(["Day", "Night"], 240, p=[0.6, 0.4])
    mark = 40 + 4 * hours - 10 * (shift == "Night") + random.normal(size=240)
    noise = {f"Noise {number}": random.integers(0, 5, 240) for number in range(10)}
    noise["Town"] = [f"Town {number % 40}" for number in range(240)]
    noise["Ngày vào"] = [dt.date(2024, 1, 1) + dt.timedelta(int(days)) for days in random.integers(0, 300, 240)]
    return pl.DataFrame(
        noise | {HOURS: hours, "Shift": shift, "Mark": mark, "Result": np.where(mark > 52, "Pass", "Fail")}
    )


@pytest.fixture(scope="module")
def model(sheet):
    return noron.train(sheet, ["Result", "Mark"], recipe="microsoft")


@pytest.fixture(scope="module")
def address(server, model):
    return f"#/tables/model?id={keep(card_shelf(server.studio), model, 'explained').id}"


@pytest.fixture
def table(api, sheet, request):
    name = {"name": f"{request.node.name}.csv"}
    return api.post("uploads", params=name, content=sheet.select(HOURS, "Shift", "Ngày vào").write_csv()).json()["id"]


def test_favours_are_the_librarys_and_can_be_fixed_sorted_and_swapped(page, address, model):
    page.goto(f"{address}&tab=favours")
    rows = page.locator(".favours tbody tr")
    page.get_by_label("Hold an input fixed").select_option(label="Shift")
    page.get_by_role("button", name="Fix", exact=True).click()
    page.get_by_label("Shift", exact=True).select_option(label="Night")
    first = model.favors("Pass", "Fail", {"Shift": "Night"}, target="Result").row(0, named=True)
    expect(page.locator(".explain-answer:not([aria-busy])")).to_be_visible()
    rows.first.focus()
    tip = page.get_by_role("tooltip")
    expect(tip).to_contain_text(f"{HOURS}: {first['value']}")
    expect(tip).to_contain_text(f"Pass{first['probability_a']:.1%}{first['lift_a']:.2f}")

    page.get_by_role("button", name="Swap the outcomes").click()
    page.reload()
    expect(page.get_by_label("Shift", exact=True).locator("option:checked")).to_have_text("Night")
    page.get_by_role("button", name="Favours Fail").click()
    expect(rows.first.locator("td").nth(1)).to_contain_text("0 to ")
    expect(rows.first.locator("td").nth(2).get_by_role("img")).to_have_accessible_name("Fail")


def test_the_form_answers_as_it_is_typed_in_and_remarks_on_odd_values(page, address, model):
    page.goto(f"{address}&tab=what-if")
    hours, prediction = page.get_by_label(HOURS, exact=True), page.locator(".forecast strong")
    expect(page.locator(".what-if-fields label").first).to_have_text(HOURS)
    hours.fill("9,5")
    expect(hours).to_have_accessible_description("Read as 9.5")
    expect(prediction).to_have_text("Pass")
    page.get_by_label(f"Slider for {HOURS}").press("Home")
    expect(prediction).to_have_text("Fail")
    expect(page.locator(".reasons-step").first).to_contain_text(f"{HOURS}: 0+")
    hours.fill("95")
    expect(hours).to_have_accessible_description("Outside 0 to 10")

    page.get_by_label("Find a column").fill("town")
    page.get_by_label("Town", exact=True).fill("Atlantis")
    expect(page.get_by_label("Town", exact=True)).to_have_accessible_description("Never seen in training")
    page.get_by_label("Find a column").fill("ngay vao")
    page.get_by_label("Ngày vào", exact=True).fill("2024-05-06")
    page.get_by_label("Find a column").clear()
    hours.clear()
    typed = {HOURS: None, "Town": "Atlantis", "Ngày vào": "2024-05-06"}
    chance = model.what_if(target="Result").forecast(typed).probabilities["Pass"]
    expect(page.locator(".forecast-class", has_text="Pass")).to_contain_text(f"{chance:.1%}")

    page.goto(f"{address}&tab=what-if&target=Mark")
    expect(prediction).to_have_text(f"{model.what_if(target='Mark').forecast(typed).value:.1f}")
    page.get_by_role("button", name="Typical values").click()
    expect(page.locator(".reasons-end").last).to_contain_text(f"{model.what_if(target='Mark').forecast({}).value:.1f}")


def test_a_quantitys_ranges_are_named_and_understood_in_the_pages_language(api, address):
    path, scores = f"explain/models/{address.partition('=')[2]}/favours?target=Mark", {}
    for language in "en", "vi":
        choices = api.get(path, headers={"Accept-Language": language}).json()
        a, b = choices["pair"]
        asked = {"a": a, "b": b, "given": {HOURS: dict(choices["conditions"])[HOURS][0]}}
        scores[b.split()[0]] = [
            row["score"] for row in api.post(path, json=asked, headers={"Accept-Language": language}).json()
        ]
    assert scores["below"] == scores["dưới"]


def test_a_map_outlasts_a_reload_and_is_coloured_by_any_column(page, table):
    page.goto(f"#/tables/table?id={table}&tab=map")
    page.locator(".map summary").click()
    page.get_by_label("Number of groups").select_option("4")
    page.get_by_role("button", name="Draw the map").click()
    expect(page.locator(".portrait")).to_have_count(4)
    page.get_by_label("Colour by").select_option(label="Ngày vào")
    expect(page.locator(".colorbar")).to_contain_text("2024-")
    page.get_by_label("Colour by").select_option(label="Shift")
    page.evaluate("localStorage.language = 'vi'; localStorage.theme = 'dark'")
    page.reload()
    expect(page.locator(".legend")).to_contain_text("Night")
    page.get_by_label("Tô màu theo").select_option(label="Nhóm")
    expect(page.locator(".legend")).to_contain_text("Nhóm 4")
    tile = page.locator(".scatterlayer .js-fill").first.evaluate("tile => tile.style.fill")
    assert tile == page.locator(".portrait h3").first.evaluate(
        "name => getComputedStyle(name, '::before').backgroundColor"
    )


def test_a_stopped_or_failed_map_leaves_the_earlier_one(api, finish, table, monkeypatch):
    path, stopped = f"explain/maps/{table}", threading.Event()
    finish(api.post(path, json={"groups": 3}))
    failed = finish(api.post(path, json={"ignore": [HOURS, "Shift", "Ngày vào"]}))
    assert "no column to learn from" in failed["failure"]["error"]

    cluster = noron.cluster
    monkeypatch.setattr(noron, "cluster", lambda *table, **options: stopped.wait() and cluster(*table, **options))
    job = api.post(path, json={"groups": 5})
    api.post(f"jobs/{job.json()['id']}/stop")
    stopped.set()
    assert finish(job)["status"] == "stopped"
    assert len(api.get(path).json()["map"]["groups"]) == 3
