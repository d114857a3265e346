"""How many cores and how much memory this process may use."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from fastembed.runtime.checks import whole

MOST_WORKERS = 1024
CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def worker_count(workers: int | None, name: str = "workers") -> int:
    """The number of threads that an argument asks for: None and -1 mean every usable core."""
    return usable_cores() if workers in (None, -1) else whole(name, workers, 1, MOST_WORKERS)


def usable_cores() -> int:
    """The least of the affinity mask, the container's quota and OMP_NUM_THREADS."""
    limits = [MOST_WORKERS, *_core_quotas()]
    if sys.platform == "linux":
        limits.append(len(os.sched_getaffinity(0)))
    else:
        limits.append(os.cpu_count() or 1)
    with suppress(ValueError):
        limits.append(int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]))
    return min(limit for limit in limits if limit > 0)


@cache
def usable_memory() -> int:
    """Bytes: the least of the machine's memory, the container's, and the process's own limits."""
    limits = [2**63]
    if sys.platform != "win32":
        import resource

        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        limits += (resource.getrlimit(k)[0] for k in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    for names in (["memory.max"], ["memory.limit_in_bytes"]):
        limits += (values[0] for values in _cgroup_values("memory", names))
    return min(limit for limit in limits if limit > 0)


@cache
def _core_quotas() -> list[int]:
    return [
        math.ceil(quota / period)
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
        for quota, period in _cgroup_values("cpu", names)
    ]


def _cgroup_values(controller: str, names: list[str]) -> Iterator[list[int]]:
    """The numbers in some files, for our control group and each above it that sets a limit."""
    lines = MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 names none
            group = Path(path.lstrip("/"))
            for level in (group, *group.parents):
                folder = CGROUPS / controllers / level
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield [int(x) for name in names for x in (folder / name).read_text().split()]
