"""A process's private memory, which leaves out mapped files. Linux only."""

import _thread
import re
import resource
import time
from pathlib import Path


def limit_private(size: float) -> None:
    """Beyond this an allocation fails, even of pages that would never be touched."""
    resource.setrlimit(resource.RLIMIT_DATA, (int(size), int(size)))


class PrivatePeak:
    """Looks a hundred times a second, from now on: the system keeps no such peak."""

    def __init__(self) -> None:
        self._peak = 0
        # Not a threading.Thread, which would make Word2Vec copy its vectors to keep queries safe.
        _thread.start_new_thread(self._watch, ())

    def _watch(self) -> None:
        while True:
            self.megabytes()
            time.sleep(0.01)

    def megabytes(self) -> float:
        (size,) = re.findall(rb"RssAnon:\s*(\d+)", Path("/proc/self/status").read_bytes())
        self._peak = max(self._peak, 1024 * int(size))
        return self._peak / 1e6
