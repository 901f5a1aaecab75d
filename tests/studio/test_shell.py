import mimetypes
import os
import signal
import subprocess
import sys
from functools import partial
from urllib.parse import urljoin

import httpx
import polars as pl
import pytest
from playwright.sync_api import expect

from noron.errors import NoronError
from noron.studio import api as routes
from noron.studio.answers import page_of
from noron.studio.server import Server
from noron.studio.state import Studio


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_the_command_prints_its_address_offers_its_files_and_stops_on_ctrl_c(tmp_path):
    (tmp_path / "marks.csv").write_text("mark\n7\n")
    command = [sys.executable, "-m", "noron", "studio", "marks.csv", "--no-browser", "--port", "0", "--folder", "kept"]
    hearing = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job starts with it ignored.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=hearing, **pipes) as process:
        try:
            address = process.stdout.readline().strip()
            uploads = httpx.get(f"{address}api/uploads", timeout=120, trust_env=False).json()
        finally:
            process.send_signal(signal.SIGINT)
        output, remarks = process.communicate()
    assert [(upload["name"], upload["given"]) for upload in uploads] == [("marks.csv", True)]
    assert (output, remarks.splitlines()[-1], process.returncode) == ("", "Stopped.", 130)
    assert "Traceback" not in remarks


def test_a_busy_port_a_missing_file_and_an_unfit_folder_are_each_named(server, tmp_path):
    port = httpx.URL(server.address).port
    with pytest.raises(NoronError, match=f"port {port}: .* Choose another --port"):
        Server(server.studio, port=port)
    (tmp_path / "marks.csv").touch()
    with pytest.raises(NoronError, match=r"Did you mean 'marks\.csv'"):
        Studio(tmp_path / "studio", [tmp_path / "mark.csv"])
    with pytest.raises(NoronError, match="Choose a --folder"):
        Studio(tmp_path / "marks.csv")


def test_the_pages_files_have_their_types_whatever_the_computer_calls_them(serve, tmp_path, monkeypatch):
    kinds = {"shell/layout.css": "text/css", "shell/main.js": "text/javascript", "shell/mark.svg": "image/svg+xml"}
    mimetypes.init()
    for ending in ".css", ".js", ".svg":
        monkeypatch.setitem(mimetypes.types_map, ending, "text/plain")
    with serve(tmp_path) as server:
        sent = {name: server.api.get(server.address + name).headers["content-type"].split(";")[0] for name in kinds}
    assert sent == kinds


def test_uploads_outlive_the_studio_and_a_named_file_is_never_removed(tmp_path):
    (named := tmp_path / "named.csv").touch()
    upload = Studio(tmp_path / "studio").uploads.add("marks.csv", b"mark\n7\n")
    uploads = Studio(tmp_path / "studio", [named]).uploads
    assert uploads.get(upload.id).path.read_bytes() == b"mark\n7\n"
    uploads.remove(upload.id)
    [left] = uploads.all()
    with pytest.raises(NoronError, match="stays where it is"):
        uploads.remove(left.id)
    assert named.exists()


def test_a_page_of_a_table_is_sorted_with_blanks_last_and_keeps_long_ids_exact():
    frame = pl.DataFrame({"id": [1, 2**60 + 1, 3, 4], "mark": [None, 5.0, 9.0, 7.0]})
    paging = type("Paging", (), {"offset": 2, "limit": 5, "sort": "mark", "descending": True})
    assert page_of(frame, paging)["rows"] == [[str(2**60 + 1), 5.0], [1, None]]


def test_warming_up_notes_a_compilation_for_as_long_as_it_lasts(tmp_path, monkeypatch, caplog):
    from noron.kernels.compiler import caching

    studio, seen = Studio(tmp_path), []

    class Part:
        def warm_up():
            caching._say_once.__wrapped__("kernels.compiling")
            seen.append(studio.compiling)

    caplog.set_level("INFO", "noron")
    monkeypatch.setattr(routes, "_PARTS", {"/part": Part})
    routes.warm_up(studio)
    assert [*seen, studio.compiling] == [True, False]


def test_the_theme_follows_the_system_until_chosen_and_both_choices_outlast_a_reload(page, server, monkeypatch):
    monkeypatch.setattr(server.studio, "warming", True)
    monkeypatch.setattr(server.studio, "compiling", True)
    page.emulate_media(color_scheme="dark")
    page.goto("#/query")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.locator("#toasts")).to_contain_text("This happens once")
    server.studio.warming = False
    expect(page.locator("#toasts")).to_be_empty()

    page.get_by_label("Light theme").press("Enter")
    page.get_by_role("radio", name="EN").press("ArrowRight")
    expect(page.get_by_role("heading", level=1)).to_have_text("Truy vấn")
    page.reload()

    expect(page.get_by_role("heading", level=1)).to_have_text("Truy vấn")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    words = "import('./shell/words.js').then(({ t, number }) => [t('shell.rows', { count: 12345 }), number(0.5)])"
    assert page.evaluate(words) == ["12.345 dòng", "0,5"]


def test_a_view_that_is_being_left_does_not_change_the_next_address(page):
    page.goto("#/learn/xor")
    expect(page.locator(".learn-timeline")).to_be_visible()

    page.evaluate("""async () => {
        const { go, remember } = await import("./shell/router.js");
        go("learn/adaline", { step: 2 });
        remember({ step: null });
    }""")

    expect(page.locator(".learn-timeline")).to_contain_text("Step 2 of")


def test_a_link_or_tab_of_an_earlier_start_is_offered_in_a_live_tab(page, server):
    page.goto("#/learn/xor")
    old = page.context.new_page()
    old.goto("/earlier/#/learn/adaline?step=2")
    expect(old.get_by_text("from another start of the studio")).to_be_visible()
    page.get_by_role("button", name="Open it").click()
    expect(page.locator(".learn-timeline")).to_contain_text("Step 2 of")

    old.goto("#/learn/xor")
    expect(old.locator(".learn-timeline")).to_be_visible()
    old.route("**/*", lambda route: route.continue_(url=urljoin(server.address, "/earlier/api/status")))
    old.get_by_role("link", name="Query").click()
    expect(old.get_by_role("alert")).to_contain_text("from another start of the studio")
    expect(page.get_by_role("button", name="Open it")).to_be_visible()


def test_each_tab_has_a_working_language_switch(page):
    other = page.context.new_page()
    for tab in page, other:
        tab.goto("#/learn/none")
    page.refusals = True
    other.get_by_role("radio", name="VI").check()
    page.get_by_role("link", name="All lessons").click()
    expect(page).to_have_title("Learn · noron")
    page.get_by_role("radio", name="VI").check()
    expect(page).to_have_title("Học · noron")


def test_a_job_is_followed_past_dropped_requests(page, server):
    job = server.studio.jobs.start("sum", lambda job: 42)
    page.goto("#/learn/xor")
    follow = """async (job) => {
        const { progress } = await import("./shell/jobs.js");
        let [real, drops] = [fetch, 2];
        window.fetch = (url, how) => (url.includes(job.id) && drops-- > 0 ? Promise.reject(Error()) : real(url, how));
        return (await progress(job, { label: "" }).ended).result;
    }"""
    assert page.evaluate(follow, {"id": job.id}) == 42


def test_of_many_quick_calls_only_the_first_and_last_are_made_and_only_the_last_is_heard(page):
    page.goto("#/query")
    made, heard = page.evaluate("""async () => {
        const { latest } = await import("./shell/api.js");
        const [made, heard] = [[], []];
        const ask = latest((n) => new Promise((done) => (made.push(n), setTimeout(done, 0, n))));
        const call = (n) => ask(n).then((answer) => heard.push(answer));
        call(1);
        await null;
        await [2, 3, 4].map(call).at(-1);
        return [made, heard];
    }""")
    assert (made, heard) == ([1, 4], [4])


@pytest.mark.parametrize(("language", "advice"), [("en", "Drop the file on Tables"), ("vi", "thả tệp vào trang Bảng")])
def test_the_servers_advice_is_for_the_page(api, finish, language, advice):
    script = "INSERT INTO M (Id) OPENROWSET('a', 'b', 'c')"
    job = finish(api.post("query/runs", json={"script": script}))
    error = api.get(f"jobs/{job['id']}", headers={"Accept-Language": language}).json()["failure"]["error"]
    assert advice in error
    assert "--" not in error
