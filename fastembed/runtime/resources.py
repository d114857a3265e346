"""How many cores and how much memory this process may use."""

import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from fastembed.runtime.checks import real, whole

MOST_WORKERS = 1024
LEAST_MEMORY = 10_000
CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
STATUS = Path("/proc/self/status")
TRIFLE = 1 << 20  # bytes that are not worth a look at STATUS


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


def usable_memory() -> int:
    """Bytes: the least of the machine's memory, the container's, and the process's own limits."""
    return min(_memory_limits().values())


def spare_memory() -> int:
    """The part of `usable_memory` that this process has not taken. Mapped files take none."""
    status = STATUS.read_bytes() if STATUS.exists() else b""
    taken = {name.decode(): 1024 * int(n) for name, n in re.findall(rb"(\w+):\s*(\d+) kB", status)}
    return max(0, min(limit - taken.get(name, 0) for name, limit in _memory_limits().items()))


def checked_memory(name: str, value: object) -> int | None:
    if value is not None and real(name, value) < LEAST_MEMORY:
        raise ValueError(
            f"{name} is in bytes, as in 4e9, and must be at least {LEAST_MEMORY:,}, not {value}"
        )
    return None if value is None else int(real(name, value))


def memory_limit(max_memory: int | None) -> int:
    """The bytes that a `max_memory` argument allows from now on: by default, half of those left."""
    spare = spare_memory()
    return max(LEAST_MEMORY, spare // 2 if max_memory is None else min(max_memory, spare))


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse to allocate `needed` more bytes for `what`, if the system would kill us for it."""
    if needed > min(TRIFLE, usable_memory()) and needed > (spare := spare_memory()):
        raise MemoryError(
            f"{what} would need {_size(needed)} of memory, and this process has {_size(spare)} "
            f"left of the {_size(usable_memory())} that it may use: {remedy}"
        )


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def _memory_limits() -> dict[str, int]:
    """Each limit, by the name under which Linux reports what counts against it."""
    limits = {"RssAnon": _physical_memory()}
    if sys.platform != "win32":
        import resource

        limits["VmSize"] = resource.getrlimit(resource.RLIMIT_AS)[0]
        limits["VmData"] = resource.getrlimit(resource.RLIMIT_DATA)[0]
    return {name: limit for name, limit in limits.items() if limit > 0}


@cache
def _physical_memory() -> int:
    limits = [2**63]
    if sys.platform != "win32":
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for names in (["memory.max"], ["memory.high"], ["memory.limit_in_bytes"]):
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
