"""An array that grows by appending, and moves to a mapped file when it outgrows memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, Generic, Self, cast

import numpy as np
from numpy.typing import NDArray

from fastembed._core.copying import Copier, lengthen
from fastembed.runtime.resources import TRIFLE, spare_memory
from fastembed.storage.offsets import running_total
from fastembed.storage.paged import Paged, Scalar
from fastembed.storage.scratch import scratch_errors, scratch_file


class Spool(Generic[Scalar]):
    """Past `limit` bytes, by default a quarter of the spare memory, it is all on disk.

    As a context manager it gives its space back at the end, even if a traceback keeps it alive.
    """

    def __init__(self, dtype: type[Scalar], limit: int | None = None) -> None:
        self._dtype = np.dtype(dtype)
        self._limit = limit
        self._memory = bytearray()
        self._file: IO[bytes] | None = None
        self.size = 0

    def append(self, values: NDArray[Scalar]) -> None:
        data = np.ascontiguousarray(values, self._dtype).data
        if self._fits(data.nbytes):
            self._memory += data
        else:
            self._write(data)
        self.size += len(values)

    def append_slices(
        self, values: np.ndarray, starts: NDArray[np.int64], ends: NDArray[np.int64], threads: int
    ) -> None:
        """Append each values[start:end], on several threads while that is in memory."""
        places = running_total(ends - starts)
        width = self._dtype.itemsize
        if not self._fits(width * places[-1]):
            for start, end in zip(starts, ends, strict=True):
                self.append(values[start:end])
            return
        source = np.ascontiguousarray(values, self._dtype).view(np.uint8)
        with self.appending(int(places[-1])) as room:
            Copier(source, width * starts, room.cast("B"), width * places, threads).run()

    @contextmanager
    def appending(self, count: int) -> Iterator[memoryview]:
        """Room for so many values, which threads may fill. Keep no view of it."""
        size = count * self._dtype.itemsize
        room = self._memory if self._fits(size) else bytearray()
        lengthen(room, size)
        view = memoryview(room)[len(room) - size :].cast(cast(Any, self._dtype.char))
        yield view
        view.release()
        if room is not self._memory:
            self._write(room)
        self.size += count

    def _fits(self, more: int) -> bool:
        size = len(self._memory) + more
        if self._limit is None and size > TRIFLE:
            self._limit = spare_memory() // 4
        return self._file is None and (self._limit is None or size <= self._limit)

    def _write(self, data: memoryview | bytearray) -> None:
        with scratch_errors():
            self._file = self._file or scratch_file()
            self._file.writelines([self._memory, data])
            self._file.flush()
        self._memory = bytearray()

    def finish(self) -> NDArray[Scalar]:
        """Everything appended, read-only."""
        if self._file is None:
            return np.frombuffer(memoryview(self._memory).toreadonly(), self._dtype)
        with self._file:
            return np.asarray(np.memmap(self._file, self._dtype, "r"))

    def paged(self) -> Paged[Scalar]:
        """As `finish`, for an array that must not become resident."""
        if self._file is None or not hasattr(os, "preadv"):
            return Paged(self.finish())
        descriptor = os.dup(self._file.fileno())
        return Paged(self.finish(), descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._file is not None:
            self._file.raw.close()  # type: ignore[attr-defined]  # a flush could fail again
        self._memory = bytearray()
