import shutil
import threading
from contextlib import contextmanager

import httpx
import pytest

from noron.studio.server import Server
from noron.studio.state import Studio

PATIENCE = 120  # Seconds. A first use may have to compile the kernels.
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def serving(folder, files=(), sources=None, warm=False):
    server = Server(Studio(folder, files, sources), port=0, warm=warm)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        with httpx.Client(base_url=f"{server.address}api/", timeout=PATIENCE, trust_env=False, verify=False) as api:
            server.api = api
            yield server
    finally:
        server.stop()
        thread.join()


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture(scope="session")
def serve():
    """``with serve(folder, files, sources) as server`` runs a studio of the test's own."""
    return serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("studio")) as server:
        yield server


@pytest.fixture(scope="module")  # A module may have a server of its own.
def api(server):
    return server.api


@pytest.fixture(scope="module")
def finish(api):
    """Follow the job that a response started, and return its last state."""

    def follow(response, api=api):
        job = response.raise_for_status().json()
        while (job := api.get(f"jobs/{job['id']}").json())["status"] in ("waiting", "running"):
            pass
        return job

    return follow


@pytest.fixture(scope="module")
def download(api, finish):
    """Return the file that a route makes."""

    def made(path, api=api, **request):
        job = finish(api.post(path, **request), api)
        return api.get(f"jobs/{job['id']}/file").raise_for_status().content

    return made


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    """A new visitor's page: ``page.goto("#/query")``. Any console error or request to another host fails the test.

    Chromium logs each refusal by the server as an error, so a test that provokes one sets ``page.refusals = True``.
    """
    context = browser.new_context(
        base_url=server.address, viewport={"width": 1280, "height": 900}, locale="en-GB", reduced_motion="reduce"
    )
    context.set_default_timeout(PATIENCE * 1000)
    page, errors, requests = context.new_page(), [], []
    page.refusals = False
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    context.close()
    assert [error for error in errors if not (page.refusals and "responded with a status of 4" in error)] == []
    assert [url for url in requests if not url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:"))] == []
