import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_tables():
    """The folder of public tables, for the tests that need real data."""
    if "NORON_DATA" not in os.environ:
        pytest.skip("NORON_DATA does not name the folder of real data")
    return Path(os.environ["NORON_DATA"]).resolve() / "tables"


@pytest.fixture
def closed_port():
    """A loopback port that is held, so that nothing can listen on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def postgresql_server():
    """The URL of a PostgreSQL server of this process's own, on loopback."""
    pytest.importorskip("psycopg", reason="the PostgreSQL driver is not installed")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb or os.name != "posix":
        pytest.skip("PostgreSQL's server programs are not installed")
    user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text("hunter2")
        for path in [folder, Path(folder, "password")] if user else []:
            shutil.chown(path, user)
        run("initdb", "-U", "noron", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync")
        port = _free_port()
        run("pg_ctl", "-o", f"-p {port} -k '' -h 127.0.0.1 -F", "-l", "log", "-w", "start")
        try:
            yield f"postgresql://noron:hunter2@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "-w", "stop")


@pytest.fixture(scope="session")
def mariadb_server():
    """The URL of a MariaDB server of this process's own, on loopback, with its built-in limits."""
    yield from _mariadb()


@pytest.fixture(scope="session")
def guarded_mariadb_server():
    """The same with a password, which takes longer to set up."""
    yield from _mariadb("hunter2")


def _mariadb(password=None):
    pytest.importorskip("pymysql", reason="the MySQL driver is not installed")
    server = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
    if not server:
        pytest.skip("MariaDB's server is not installed")
    with tempfile.TemporaryDirectory() as folder:
        port, log = _free_port(), Path(folder, "log")
        Path(folder, "data").mkdir()
        grant = f"GRANT ALL ON noron.* TO noron@'127.0.0.1' IDENTIFIED BY '{password}';\n" * bool(password)
        Path(folder, "start.sql").write_text(f"CREATE DATABASE noron CHARACTER SET utf8mb4;\n{grant}")
        user = ["--user=root"] * (os.geteuid() == 0)
        if password:  # Accounts need the system's tables. The installer needs the client's programs.
            script = next(Path(server).resolve().parents[1].glob("share/m*/m*_system_tables.sql"), None)
            if not script:
                pytest.skip("MariaDB's system tables are not installed")
            bootstrap = [
                server,
                "--no-defaults",
                "--bootstrap",
                f"--datadir={folder}/data",
                f"--tmpdir={folder}",
                *user,
            ]
            sql = b"CREATE DATABASE mysql;\nUSE mysql;\n" + script.read_bytes()
            subprocess.run(bootstrap, input=sql, check=True, capture_output=True)
        options = [
            *("--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", f"--init-file={folder}/start.sql"),
            *("--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"),
            "--skip-name-resolve" if password else "--skip-grant-tables",
            *user,
        ]
        with log.open("w") as output, subprocess.Popen([server, *options], stderr=output) as process:
            try:
                while "ready for connections" not in log.read_text():
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.05)
                yield f"mysql://{f'noron:{password}' if password else 'root'}@127.0.0.1:{port}/noron"
            finally:
                process.kill()
