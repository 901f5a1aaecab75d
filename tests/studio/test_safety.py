import http.client
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from noron.errors import NoronError
from noron.studio.api import create_api
from noron.studio.guard import LARGEST_MESSAGE, LARGEST_UPLOAD
from noron.studio.state import Studio
from noron.studio.uploads import plain_name


@pytest.fixture
def ask(server):
    """Send a path and headers exactly as they are written. ``{}`` stands for the token, or in a header the port."""
    address = urlsplit(server.address)

    def ask(path, method="GET", **headers):
        with closing(http.client.HTTPConnection(address.hostname, address.port)) as connection:
            headers = {name.replace("_", "-"): str(value).format(address.port) for name, value in headers.items()}
            connection.request(method, path.replace("{}", address.path.strip("/")), headers=headers)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    return ask


def make_database(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE marks (mark); INSERT INTO marks VALUES (7)")
    return path


def test_the_studio_listens_on_loopback_alone(server):
    assert server._socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize("path", ["", "index.html", "shell/main.js", "strings.json", "plotly.js", "api/status"])
def test_everything_needs_the_token(ask, path):
    assert ask("/{}/" + path).status == 200
    for start in "/", "//", "/{}x/", "/x/{}/", "/x/../{}/", "/%C3%A9/":
        assert ask(start + path).status == 403


def test_every_route_needs_the_token(ask, server):
    paths = create_api(server.studio).openapi()["paths"]
    assert len(paths) > 10
    assert {ask(f"/api{path}", method.upper()).status for path in paths for method in paths[path]} == {403}


@pytest.mark.parametrize(
    "headers",
    [{"Host": host} for host in ("other.test:{}", "127.0.0.1.other.test:{}", "127.0.0.1", "")]
    + [{"Origin": origin} for origin in ("http://other.test", "http://127.0.0.1:1", "https://127.0.0.1:{}", "null")],
)
def test_another_host_or_origin_is_refused_even_with_the_token(ask, headers):
    assert ask("/{}/api/status", Host="localhost:{}", Origin="http://localhost:{}").status == 200
    assert ask("/{}/api/status", **headers).status == 403


@pytest.mark.parametrize("path", ["/{}/", "/{}/api/status", "/{}/api/jobs/none", "/{}/none.js", "/"])
def test_no_answer_lets_the_token_out_or_foreign_code_in(ask, path):
    headers = ask(path).headers
    policy = dict(rule.split(maxsplit=1) for rule in headers["Content-Security-Policy"].split("; "))
    assert (policy["default-src"], policy["script-src"], policy["frame-ancestors"]) == ("'none'", "'self'", "'none'")
    assert headers["Referrer-Policy"] == "no-referrer"
    assert "Set-Cookie" not in headers
    assert "Access-Control-Allow-Origin" not in headers


@pytest.mark.parametrize("path", ["../guard.py", "%2e%2e/guard.py", "shell/..%2f..%2fguard.py", "..\\guard.py", "a%00"])
def test_only_the_static_folder_is_served(ask, path):
    assert ask("/{}/" + path).status == 404


def test_a_body_past_its_limit_is_refused_before_it_is_sent(ask):
    path = "/{}/api/uploads?name=big.csv"
    file = ask(path, "POST", Content_Type="application/octet-stream", Content_Length=LARGEST_UPLOAD + 1)
    assert (file.status, "200 MB" in file.text) == (413, True)
    assert ask("/{}/api/query/runs", "POST", Content_Length=LARGEST_MESSAGE + 1).status == 413
    assert ask(path, "POST", Transfer_Encoding="chunked").status == 411


def test_an_upload_stays_in_its_folder_whatever_its_name(tmp_path):
    uploads = Studio(tmp_path / "studio").uploads
    names = ["../../../up.csv", str(tmp_path / "full.csv"), "..\\..\\back.csv", "..", "", ".hidden", "a\0b", "é" * 300]
    kept = [uploads.add(name, b"a,b") for name in names]
    assert {upload.path.parent.parent for upload in kept} == {tmp_path / "studio" / "uploads"}
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {upload.path for upload in uploads.all()}


@given(st.text(st.sampled_from("./\\: \0~aé\ud800") | st.characters()))
@example("NUL.csv")
def test_a_plain_name_is_one_ordinary_file(name):
    plain = plain_name(name)
    assert Path(plain).name == plain
    assert 0 < len(plain.encode()) < 255
    assert not set(plain) & set("\\:\0")
    assert not plain.startswith((".", "NUL."))


def test_an_ordinary_name_is_kept():
    assert plain_name("Điểm học kỳ 1 (2026).xlsx") == "Điểm học kỳ 1 (2026).xlsx"


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_link_leads_no_sqlite_url_out_of_the_folder(tmp_path):
    studio = Studio(tmp_path / "studio")
    (studio.folder / "link.db").symlink_to(make_database(tmp_path / "studio.db"))

    with pytest.raises(NoronError, match="outside its own folder"):
        studio.database("sqlite:///link.db")


def test_a_sqlite_url_reaches_only_the_folder_and_what_was_named_at_the_start(tmp_path):
    outside, file, source = (make_database(tmp_path / name) for name in ("studio.db", "file.db", "source.db"))
    studio = Studio(tmp_path / "studio", [file], {"School": f"sqlite:///{source}"})
    inside = make_database(studio.folder / "own.db")

    assert studio.database("sqlite:///own.db") == str(inside)
    assert studio.database("School") == f"sqlite:///{source}"
    for path in inside, file, source:
        assert studio.database(f"sqlite:///{path}") == str(path)
    for name in outside, "../studio.db", "%2e%2e%2fstudio.db", "~/a.db", f"{studio.folder}/../studio.db":
        with pytest.raises(NoronError, match="outside its own folder"):
            studio.database(f"sqlite:///{name}")
    with pytest.raises(NoronError, match="URL looks like"):
        studio.database(str(outside))


@pytest.mark.parametrize(
    "url",
    [f"postgresql://me:hunter2@127.0.0.1/db?{name}=x" for name in ("passfile", "sslkey", "sslrootcert", "service")]
    + [f"postgresql://me:hunter2@127.0.0.1/db?{name}=x" for name in ("host", "options", "pass%66ile", "password")]
    + [f"mysql://me:hunter2@127.0.0.1/db?{name}=1" for name in ("read_default_file", "local_infile", "unix_socket")]
    + ["postgresql://me:hunter2@%2Ffolder/db", "postgresql:///db", "postgresql://me:hunter2@127.0.0.1/service=x"],
)
def test_a_server_url_can_name_no_file_or_socket(server, url):
    with pytest.raises(NoronError, match="--source") as caught:
        server.studio.database(url)
    assert "hunter2" not in str(caught.value)


def test_an_ordinary_server_url_is_let_through(server):
    url = "postgresql://me:p%40ss@127.0.0.1:5432/school?sslmode=require"
    assert server.studio.database(url) == url


def test_a_malformed_request_is_not_quoted_back(api):
    response = api.post("query/runs", json={"script": ["hunter2"]})
    assert response.status_code == 400
    assert "hunter2" not in response.text


def test_dmx_names_no_file_outside_the_folder(serve, finish, tmp_path):
    (tmp_path / "private.csv").write_text("mark\n7\n")
    private = make_database(tmp_path / "private.db")
    with serve(tmp_path / "studio") as own:
        own.studio.uploads.add("own.db", private.read_bytes())

        def failure(script):
            return finish(own.api.post("query/runs", json={"script": script}), own.api)["failure"]

        assert not failure("CREATE MINING STRUCTURE S (Id LONG KEY); EXPORT MINING STRUCTURE S TO 's.abf'")
        for name in tmp_path / "s.abf", "../../s.abf", "../models/s.noron":
            assert "outside the folder" in failure(f"EXPORT MINING STRUCTURE S TO '{name}'")["error"]
            assert "outside the folder" in failure(f"IMPORT FROM '{name}'")["error"]
        for source, sql, cause in [
            (f"[{tmp_path}/private.csv]", "SELECT * FROM private", "There is no source"),
            (f"[sqlite:///{private}]", "SELECT * FROM marks", "There is no source"),
            ("LastYear", f"SELECT mark FROM read_csv(''{tmp_path}/private.csv'')", "FROM must name a table"),
            ("[own.db]", f"ATTACH ''{private}'' AS other", "only reads"),
            ("[own.db]", f"VACUUM INTO ''{tmp_path}/copy.db''", "only reads"),
        ]:
            assert cause in failure(f"INSERT INTO S (Id) OPENQUERY({source}, '{sql}')")["error"]
    assert {path.name for path in tmp_path.iterdir()} == {"private.csv", "private.db", "studio"}


def test_a_bookmark_from_an_earlier_start_is_told_what_to_do(ask, server):
    answer = ask("/earlier/", Accept="text/html")
    assert (answer.status, "Go to the tab that the studio opened last" in answer.text) == (403, True)
    assert urlsplit(server.address).path.strip("/") not in answer.text
