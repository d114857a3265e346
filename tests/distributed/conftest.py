import time

import numpy as np
import pytest

from tests.training.hard_inputs import topical

distributed = pytest.importorskip("distributed")

WORKERS = 3
LOOPBACK = {
    "threads_per_worker": 1,
    "protocol": "tcp",
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},  # or it would take port 8787
    "silence_logs": 50,
}


@pytest.fixture(scope="package")
def cluster():
    """Worker processes on loopback. One that is killed is started again."""
    with distributed.LocalCluster(n_workers=WORKERS, **LOOPBACK) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    """Checks too that a test leaves nothing behind on the workers."""
    with distributed.Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(WORKERS, timeout=60)
        yield client
        wait_until_idle(client)


def wait_until_idle(client, seconds=10):
    def remains():
        import sys
        import threading

        members = getattr(sys.modules.get("fastembed.distributed.member"), "_MEMBERS", {})
        return len(members) + sum(thread.name == "fastembed" for thread in threading.enumerate())

    deadline = time.monotonic() + seconds
    while any(client.run(remains).values()):
        assert time.monotonic() < deadline, "a job is still on the workers"
        time.sleep(0.05)


def write_text(path, lines):
    path.write_text("".join(" ".join(f"w{word}" for word in line) + "\n" for line in lines))
    return path


@pytest.fixture(scope="package")
def text(tmp_path_factory):
    """Word w{k} belongs to topic k % 20."""
    lines = topical(200_000, np.random.default_rng(0)).tolist()
    return write_text(tmp_path_factory.mktemp("text") / "topics.txt", lines)
