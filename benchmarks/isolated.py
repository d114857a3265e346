"""Running a job in a fresh process, so that its peak memory is its own."""

import importlib
import multiprocessing
import os
import re
import resource
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

_held: dict[str, Any] = {}


class Process:
    """`prepare` and `inspect` are outside the timing, and `run` is inside it."""

    def __init__(self, imports: Iterable[str], environment: dict[str, str]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(1, context)
        self._pool.submit(_start, list(imports), environment).result()

    def prepare(self, function: Callable[[], object]) -> None:
        self._pool.submit(_prepare, function).result()

    def run(self, job: Callable[..., object]) -> None:
        self._pool.submit(_run, job).result()

    def inspect(self, quality: Callable[[Any], dict[str, float]] | None) -> tuple[int, dict]:
        """Peak bytes so far, and the quality of the job's result. Ends the process."""
        with self._pool:
            return self._pool.submit(_inspect, quality).result()


def _start(imports: list[str], environment: dict[str, str]) -> None:
    os.environ.update(environment)
    for name in imports:
        importlib.import_module(name)


def _prepare(function: Callable[[], object]) -> None:
    _held["input"] = (function(),)


def _run(job: Callable[..., object]) -> None:
    _held["result"] = job(*_held.get("input", ()))


def _inspect(quality: Callable[[Any], dict[str, float]] | None) -> tuple[int, dict]:
    peak = _peak_bytes()
    return peak, quality(_held["result"]) if quality else {}


def _peak_bytes() -> int:
    own, programs = (
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    if sys.platform != "linux":
        return max(own, programs)
    # Linux's figure for a process includes what its parent held when it started.
    (own,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * max(int(own), programs)
