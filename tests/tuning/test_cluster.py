import ctypes
import subprocess
import sys

import pytest

import noron
from noron.tuning import workers

ON_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture
def distributed():
    if sys.platform == "win32" and sys.version_info < (3, 13) and hasattr(ctypes.cdll.ntdll, "wine_get_version"):
        pytest.skip("Dask waits for Windows' clock to repeat itself, which Wine's finer one never does")
    return pytest.importorskip("distributed", reason="Dask is not installed")


@pytest.fixture
def cluster(distributed, tmp_path):
    """A scheduler on loopback with two workers, and the process of the one named "victim"."""
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp", "silence_logs": 50}
    with distributed.LocalCluster(scheduler_kwargs={"dashboard": False}, **options, **ON_LOOPBACK) as local:
        command = [
            *(sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--name=victim"),
            *("--no-nanny", "--no-dashboard", "--nthreads=1", f"--local-directory={tmp_path}"),
            *(f"--{name.replace('_', '-')}={value}" for name, value in ON_LOOPBACK.items()),
        ]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as victim:
            try:
                local.wait_for_workers(2, timeout=120)
                yield local, victim
            finally:
                victim.kill()


def test_a_cluster_runs_the_same_trials_even_if_a_worker_is_killed_in_one(cluster, plane, search):
    local, victim = cluster
    (worker,) = (worker for worker in local.scheduler.workers.values() if worker.name == "victim")

    def kill_it_in_a_trial(share):
        if any(task.key.startswith("attempt") for task in list(worker.processing)):
            victim.kill()

    remote = noron.tune(plane, "y", trials=7, scheduler=local.scheduler_address, progress=kill_it_in_a_trial)

    assert victim.poll() is not None
    assert remote.table().drop("seconds").equals(search.table().drop("seconds"))
    assert remote.model.scores == search.model.scores


@pytest.mark.usefixtures("distributed")
def test_a_scheduler_that_cannot_be_reached_is_named(plane, closed_port, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECTING_SECONDS", 0.2)

    with pytest.raises(noron.NoronError, match=f"Cannot reach a Dask scheduler at '127.0.0.1:{closed_port}'"):
        noron.tune(plane, "y", scheduler=f"127.0.0.1:{closed_port}")


def test_without_dask_the_message_says_what_to_install(plane, closed_port, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)

    with pytest.raises(noron.NoronError, match=r"pip install .*\[dask\]"):
        noron.tune(plane, "y", scheduler=f"127.0.0.1:{closed_port}")
