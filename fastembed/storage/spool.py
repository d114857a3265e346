"""An array that grows by appending, and moves to a mapped file when it outgrows memory."""

import tempfile
from typing import IO, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastembed.runtime.resources import usable_memory

Scalar = TypeVar("Scalar", bound=np.generic)


class Spool(Generic[Scalar]):
    def __init__(self, dtype: type[Scalar], limit: int | None = None) -> None:
        self._dtype = np.dtype(dtype)
        self._limit = usable_memory() // 4 if limit is None else limit
        self._memory = bytearray()
        self._file: IO[bytes] | None = None
        self.size = 0

    def append(self, values: NDArray[Scalar]) -> None:
        self._memory += np.ascontiguousarray(values, self._dtype).data
        self.size += len(values)
        if self._file is not None or len(self._memory) > self._limit:
            self._spill()

    def _spill(self) -> None:
        try:
            # It has no name, so it is private and cannot outlive the process.
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.write(self._memory)
            self._file.flush()
        except OSError as error:
            remedy = f"{error.strerror} for temporary data (TMPDIR chooses the folder)"
            raise OSError(error.errno, remedy, tempfile.gettempdir()) from error
        self._memory = bytearray()

    def finish(self) -> NDArray[Scalar]:
        """Everything appended, read-only."""
        if self._file is None:
            return np.frombuffer(memoryview(self._memory).toreadonly(), self._dtype)
        with self._file:
            return np.asarray(np.memmap(self._file, self._dtype, "r"))
