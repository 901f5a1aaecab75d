import subprocess
import sys
from contextlib import ExitStack

import pytest

import noron
from noron.tuning import workers

ON_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on loopback, and its two workers' processes by name."""
    distributed = pytest.importorskip("distributed", reason="Dask is not installed")
    with ExitStack() as stack:
        local = distributed.LocalCluster(
            n_workers=0, protocol="tcp", scheduler_kwargs={"dashboard": False}, silence_logs=50, **ON_LOOPBACK
        )
        stack.enter_context(local)
        command = [
            *(sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address),
            *("--no-nanny", "--no-dashboard", "--nthreads=1", f"--local-directory={tmp_path}"),
            *(f"--{name.replace('_', '-')}={value}" for name, value in ON_LOOPBACK.items()),
        ]
        processes = {}
        for name in "first", "second":
            processes[name] = stack.enter_context(
                subprocess.Popen([*command, f"--name={name}"], stderr=subprocess.DEVNULL)
            )
            stack.callback(processes[name].kill)
        local.wait_for_workers(2, timeout=120)
        yield local, processes


def test_a_cluster_runs_the_same_trials_even_if_a_busy_worker_is_killed(cluster, waves, search):
    local, processes = cluster
    lines, killed = [], []

    def kill_a_busy_worker(share):
        busy = [worker.name for worker in list(local.scheduler.workers.values()) if worker.processing]
        if len(lines) >= 5 and busy and not killed:
            killed.append(busy[0])
            processes[busy[0]].kill()

    remote = noron.tune(
        waves, "y", trials=17, scheduler=local.scheduler_address, watch=lines.append, progress=kill_a_busy_worker
    )

    assert killed
    assert [(each.settings, each.score) for each in remote.trials] == [
        (each.settings, each.score) for each in search.trials
    ]
    assert remote.model.scores == search.model.scores


def test_a_scheduler_that_cannot_be_reached_is_named(waves, closed_port, monkeypatch):
    pytest.importorskip("distributed", reason="Dask is not installed")
    monkeypatch.setattr(workers, "_CONNECTING_SECONDS", 0.2)

    with pytest.raises(noron.NoronError, match=f"Cannot reach a Dask scheduler at '127.0.0.1:{closed_port}'"):
        noron.tune(waves, "y", scheduler=f"127.0.0.1:{closed_port}")


def test_without_dask_the_message_says_what_to_install(waves, closed_port, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)

    with pytest.raises(noron.NoronError, match=r"noron\[dask\]"):
        noron.tune(waves, "y", scheduler=f"127.0.0.1:{closed_port}")
