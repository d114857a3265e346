import sys

import pytest

from fastembed.runtime import resources


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    def lay(membership, files):
        (tmp_path / "membership").write_text(membership)
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(resources.os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(resources.os, "cpu_count", lambda: 16)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    for name in ("_physical_memory", "_core_quotas"):
        monkeypatch.setattr(resources, name, getattr(resources, name).__wrapped__)
    return lay


def test_a_limit_on_a_parent_group_counts(cgroups):
    limits = {"a/cpu.max": "250000 100000", "a/memory.max": "1000000\n"}
    cgroups("0::/a/b\n", {"a/b/cpu.max": "max 100000", "a/b/memory.max": "max", **limits})
    assert (resources.usable_cores(), resources.usable_memory()) == (3, 1_000_000)


@pytest.mark.parametrize(("quota", "cores"), [("400000", 4), ("-1", 16)])
def test_version_1_quotas(cgroups, quota, cores):
    files = {"cpu,cpuacct/cpu.cfs_quota_us": quota, "cpu,cpuacct/cpu.cfs_period_us": "100000"}
    cgroups("4:cpu,cpuacct:/docker/1\n3:memory:/\n", files)
    assert resources.usable_cores() == cores


@pytest.mark.parametrize(("value", "cores"), [("5", 5), ("3,2", 3), ("99", 16), ("", 16)])
def test_omp_num_threads_caps_the_default_only(cgroups, monkeypatch, value, cores):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert [resources.worker_count(workers) for workers in (None, -1, 7)] == [cores, cores, 7]


def test_what_the_process_holds_counts_against_its_group(cgroups, tmp_path, monkeypatch):
    status = "RssAnon:\t 2000000 kB\nRssFile:\t 9000000 kB\n"
    cgroups("0::/\n", {"memory.max": "3000000000", "status": status})
    monkeypatch.setattr(resources, "STATUS", tmp_path / "status")
    resources.require_memory(952e6, "the weights", "shrink them")
    with pytest.raises(MemoryError, match=r"weights .* 1\.5 GB .* 952 MB left .* 3\.0 GB .*shrink"):
        resources.require_memory(1.5e9, "the weights", "shrink them")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports what is taken")
@pytest.mark.native
@pytest.mark.parametrize("limit", ["RLIMIT_DATA", "RLIMIT_AS"])
def test_spare_memory_is_what_can_be_allocated(python, limit):
    script = f"""
import resource, numpy as np
from fastembed.runtime.resources import spare_memory
resource.setrlimit(resource.{limit}, (2**31, 2**31))
held = np.empty(spare_memory() - 10**7, np.uint8)
try:
    np.empty(2 * 10**7, np.uint8)
except MemoryError:
    print(spare_memory() <= 10**7)
"""
    assert python(script, OPENBLAS_NUM_THREADS="1") == "True"
