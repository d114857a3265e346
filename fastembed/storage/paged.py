"""An array that may lie in a temporary file, and is read without becoming resident."""

import os
import weakref
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)


class Paged(Generic[Scalar]):
    """Mapped pages count as the process's memory once they are touched, and read ones do not."""

    def __init__(self, array: NDArray[Scalar], descriptor: int | None = None) -> None:
        self.array, self.descriptor = array, descriptor
        if descriptor is not None:
            weakref.finalize(self, os.close, descriptor)

    @property
    def on_disk(self) -> bool:
        return self.descriptor is not None

    def __reduce__(self) -> tuple[Any, ...]:
        return Paged, (self.array,)

    def between(self, start: int, end: int) -> NDArray[Scalar]:
        if self.descriptor is None:
            return self.array[start:end]
        return self.gather(np.array([start]), np.array([end]))

    def gather(self, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[Scalar]:
        """A copy of some slices, end to end."""
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        if self.descriptor is None:
            return np.concatenate([self.array[start:end] for start, end in spans])
        out, width = np.empty((ends - starts).sum(), self.array.dtype), self.array.itemsize
        room = out.data.cast("B")
        for start, end in spans:
            start, end = width * start, width * end
            while start < end:
                read = os.preadv(self.descriptor, [room[: end - start]], start)
                if not read:
                    raise OSError("a temporary file was cut short while it was in use")
                start, room = start + read, room[read:]
        return out
