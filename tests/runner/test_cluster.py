import json
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from harness import records
from harness.errors import InputError
from harness.records import Environment
from harness.runner.pool import _common_environment

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(project, tmp_path_factory):
    """A real scheduler on loopback, and two worker processes."""
    elsewhere = tmp_path_factory.mktemp("cluster")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True
    ) as hub:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", hub.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            hub.wait_for_workers(2, timeout=60)
            yield hub.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(project, cluster, wait_for, monkeypatch):
    address, workers = cluster
    local = project.run("toys:detect")
    Path("stall").touch()
    run = project.start("toys:detect", "--scheduler", address, "--json")
    wait_for(Path("stalled").exists)
    Path("stall").unlink()
    busy = psutil.Process(int(Path("stalled").read_text())).parent().ppid()
    next(worker for worker in workers if worker.pid == busy).kill()
    out, err = run.communicate(timeout=60)
    assert run.returncode == 0, err
    assert records.load(json.loads(out)["record"]).found == local.found

    # A detector's crash doesn't take the last worker with it, and no process is left behind.
    Path("sweep.toml").write_text(
        '[[grid]]\ndetectors = ["toys:Bars"]\ndatasets = ["photos"]\nlimit = 1\n'
        "settings.crash = [true, false]"
    )
    monkeypatch.setattr("harness.records.environment._processor", lambda: "not a worker's")
    status, out, _ = project.cli("sweep", "sweep.toml", "--scheduler", address, "--json")
    runs = json.loads(out)["runs"]
    assert (status, [run["failed"] for run in runs]) == (1, [1, 0])
    assert records.load(runs[1]["record"]).environment.processor == local.environment.processor
    (survivor,) = [worker for worker in workers if worker.poll() is None]
    assert psutil.Process(survivor.pid).children() == []


def test_an_absent_scheduler_is_a_clear_error(project, monkeypatch):
    monkeypatch.setattr("harness.runner.pool.SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        status, _, err = project.cli(
            "run", "--detector", "toys:detect", "--dataset", "photos", "--scheduler", address
        )
    assert status == 2 and "cannot reach a Dask scheduler" in err


def test_workers_with_different_libraries_are_refused():
    workers = {
        name: Environment(versions={"numpy": version}) for name, version in (("a", "2.1"), ("b", "2.2"))
    }
    with pytest.raises(InputError, match=r"a has numpy 2\.1, and b has 2\.2"):
        _common_environment(workers)
