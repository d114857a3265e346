"""Where large arrays lie: in memory while a budget lasts, and then in scratch files."""

import mmap
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastembed.storage.scratch import scratch_map

Scalar = TypeVar("Scalar", bound=np.generic)

LARGE = 1 << 20
SHED_EVERY = 0.05  # seconds

_maps: list[weakref.ref[mmap.mmap]] = []


class Room:
    """Kernels see no difference, and they go through arrays in order, which suits a disk."""

    def __init__(self, budget: int) -> None:
        self._left = budget

    def array(self, size: int, dtype: type[Scalar]) -> NDArray[Scalar]:
        """Not cleared. Its memory returns to the budget when it is dropped."""
        needed = size * np.dtype(dtype).itemsize
        if needed > max(self._left, 0):
            mapped = scratch_map(needed)
            _maps.append(weakref.ref(mapped, _maps.remove))
            return np.frombuffer(mapped, dtype)
        array = np.empty(size, dtype) if needed < LARGE else np.frombuffer(_pages(needed), dtype)
        self._spend(needed)
        weakref.finalize(array, self._spend, -needed)
        return array

    def _spend(self, size: int) -> None:
        self._left -= size


def _pages(size: int) -> mmap.mmap:
    """Memory that goes back to the system when it is dropped; malloc would keep much of it."""
    try:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError(f"{error.strerror} for n-grams: give a smaller max_memory") from None
    with suppress(AttributeError, OSError):  # only some Linux systems have huge pages
        pages.madvise(mmap.MADV_HUGEPAGE)
    return pages


def _shed() -> None:
    for reference in _maps.copy():
        if (mapped := reference()) is not None and hasattr(mapped, "madvise"):
            mapped.madvise(mmap.MADV_DONTNEED)


@contextmanager
def shedding() -> Iterator[None]:
    """Keeps handing the pages of scratch files to the system's cache, which loses nothing.

    The system would take them when it had to, but until then they would count as ours.
    """

    def shed_until_done() -> None:
        while not done.wait(SHED_EVERY):
            _shed()

    done, thread = threading.Event(), threading.Thread(target=shed_until_done, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        _shed()
