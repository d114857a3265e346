"""Arrays with a row for each key: growing, resizing and turning them."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastembed.runtime.resources import require_memory
from fastembed.vectors.arrays import Floats, as_rows, finite

BLOCK = 8192  # rows


def as_table(name: str, vectors: ArrayLike) -> Floats:
    """A C-contiguous float32 matrix, copied only if need be."""
    return np.ascontiguousarray(as_rows(name, vectors))


def writable(array: Floats) -> Floats:
    """The array, copied into memory if it was mapped read-only."""
    return array if array.flags.writeable else array.copy()


def times(vectors: Floats, rotation: Floats) -> Floats:
    """In blocks, between which Ctrl-C is seen."""
    result = np.empty_like(vectors)
    for start in range(0, len(vectors), BLOCK):
        result[start : start + BLOCK] = finite(vectors[start : start + BLOCK] @ rotation)
    return result


class _Spare(np.ndarray):
    """A buffer whose first rows are the array `user`, which alone may grow into the rest."""

    user: "weakref.ref[Any] | None" = None


def extended(array: np.ndarray, length: int, fill: ArrayLike) -> np.ndarray:
    """Leaves room, so that adding keys one by one takes linear time."""
    room, shape = array.base, (length, *array.shape[1:])
    if array.dtype.hasobject:
        return np.concatenate([array, np.full(length - len(array), fill, object)])
    if not (
        isinstance(room, _Spare) and room.user and room.user() is array and length <= len(room)
    ):
        room = _Spare((length + len(array) // 4, *shape[1:]), array.dtype)
        room[: len(array)] = array
    result: np.ndarray = np.ndarray(shape, array.dtype, room)
    result[len(array) :], room.user = fill, weakref.ref(result)
    return result


def appended(array: Floats, used: int, rows: Floats) -> Floats:
    """With `rows` after the first `used`: in the rows that were allocated ahead, if they fit."""
    if used + len(rows) > len(array):
        return extended(array if used == len(array) else array[:used], used + len(rows), rows)
    array[used : used + len(rows)] = rows
    return array


def resized(vectors: Floats, length: int, seed: int) -> Floats:
    """Cut, or followed by small random vectors."""
    if len(vectors) == length:
        return vectors
    require_memory(
        4 * length * vectors.shape[1], f"{length:,} vectors", "use fewer or shorter ones"
    )
    result = np.random.default_rng(seed).random((length, vectors.shape[1]), np.float32)
    result *= 2
    result -= 1
    result /= vectors.shape[1]
    result[: len(vectors)] = vectors[:length]
    return result
