import gzip
import os
import signal
import subprocess
import sys

import pytest

import fastembed as fe
from fastembed.storage import atomic, scratch
from fastembed.storage.paths import plain_copy

# Makes every kind of temporary file, and stops in the middle of replacing a file.
BUSY = """
import sys, numpy as np, fastembed as fe
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import plain_copy
from fastembed.storage.scratch import scratch_map

counts = fe.Cooccurrence(np.arange(9999).reshape(-1, 99) % 500, max_memory=10_000)
mapped = scratch_map(9999)
with plain_copy(sys.argv[1]), open_output(sys.argv[1]) as stream:
    stream.write(bytes(99_999))
    print(flush=True)
    input()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, a file being saved has a name")
def test_temporary_files_are_private_in_tmpdir_and_gone_after_a_kill(tmp_path):
    folder, old = tmp_path / "scratch", tmp_path / "old.gz"
    folder.mkdir()
    old.write_bytes(gzip.compress(b"old"))
    command, environment = [sys.executable, "-c", BUSY, old], os.environ | {"TMPDIR": str(folder)}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as process:
        process.stdout.readline()
        held = [entry.path for entry in os.scandir(f"/proc/{process.pid}/fd")]
        modes = [os.stat(path).st_mode for path in held if str(folder) in os.readlink(path)]
        process.send_signal(signal.SIGKILL)
    assert len(modes) >= 4
    assert {mode & 0o777 for mode in modes} == {0o600}
    assert sorted(tmp_path.rglob("*")) == [old, folder]
    assert gzip.decompress(old.read_bytes()) == b"old"


def test_a_tmpdir_that_cannot_be_used_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    with pytest.raises(FileNotFoundError, match=r"TMPDIR.*missing"):
        fe.Cooccurrence([list(range(2000))], min_count=1, max_memory=10_000)


def test_a_system_without_nameless_files_is_left_clean(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    for module in (atomic, scratch):
        monkeypatch.setattr(module, "DESCRIPTORS", str(tmp_path / "missing"))
    atomic.check_output(tmp_path / "a.gz")
    with atomic.open_output(tmp_path / "a.gz") as stream:
        stream.write(b"text")
    with plain_copy(tmp_path / "a.gz") as name, open(name) as copy:
        assert copy.read() == "text"
    assert os.listdir(tmp_path) == ["a.gz"]
