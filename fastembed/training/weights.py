"""Weight matrices: contiguous for users, and spread onto cache lines, in place, for kernels."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from fastembed._core.rows import Uniform, respace
from fastembed.runtime.checks import all_finite
from fastembed.vectors.arrays import Floats

LINE = 16  # floats


class _Room(np.ndarray):
    """Marks a buffer that has room for its rows to be spread."""


def stride_for(size: int) -> int:
    return -(-size // LINE) * LINE


def zeros(rows: int, size: int, start: Floats | None = None) -> Floats:
    """A matrix that `spread` accepts, whose first rows are a copy of `start`."""
    room = _Room(rows * stride_for(size) + LINE, np.float32)
    room.fill(0)
    matrix: Floats = np.ndarray((rows, size), np.float32, room, -room.ctypes.data % (4 * LINE))
    if start is not None:
        matrix[: len(start)] = start
    return matrix


def fill_uniform(
    matrix: Floats, bound: float, random: np.random.Generator, workers: int = 1
) -> None:
    assert matrix.flags.c_contiguous
    Uniform(matrix.reshape(-1), bound, int(random.integers(2**63)), workers).run()


def locks_from(factors: ArrayLike, rows: int, name: str) -> Floats | None:
    """The share of its updates that each row takes; None if all take the whole."""
    locks = np.asarray(factors, np.float32).reshape(-1)
    if len(locks) not in (1, rows):
        raise ValueError(
            f"{name} has {len(locks):,} values: it needs one, or one for each of the {rows:,} rows"
        )
    if not all_finite(locks) or locks.min(initial=0) < 0:
        raise ValueError(f"{name} must be finite and not negative")
    return None if (locks == 1).all() else np.broadcast_to(locks, rows).copy()


def locks_extended(factors: ArrayLike, kept: int, rows: int) -> Floats:
    """Factors for each row stay with the `kept` old rows, and the new rows are free."""
    locks = np.ravel(factors).astype(np.float32)
    if len(locks) == 1:
        return locks
    return np.pad(locks if kept else locks[:0], (0, rows - kept), constant_values=1)


def trainable(matrix: Floats, name: str = "the matrix", padded: bool = True) -> Floats:
    """The matrix itself if a kernel can train it, or else a copy: it was mapped or assigned."""
    if not all_finite(matrix):
        raise ValueError(f"{name} holds NaN or infinity, which training would spread")
    if not padded:
        return np.require(matrix, np.float32, ["C", "A", "W"])
    room, (rows, size) = matrix.base, matrix.shape
    ours = isinstance(room, _Room) and room.size == rows * stride_for(size) + LINE
    return matrix if ours and matrix.flags.writeable else zeros(rows, size, matrix)


@contextmanager
def spread(matrix: Floats, in_place: bool = True) -> Iterator[Floats]:
    """A trainable matrix, its rows padded by zeros. In place, `matrix` is scrambled meanwhile."""
    rows, size = matrix.shape
    stride = stride_for(size)
    spreading = matrix if in_place or stride == size else zeros(rows, size, matrix)
    room = spreading.base
    assert isinstance(room, _Room)
    start = spreading.ctypes.data - room.ctypes.data
    padded: Floats = np.ndarray((rows, stride), np.float32, room, start)
    try:
        respace(padded.reshape(-1), rows, size, size, stride)
        yield padded
    finally:
        if spreading is matrix:
            respace(padded.reshape(-1), rows, size, stride, size)
        else:
            matrix[:] = padded[:, :size]
