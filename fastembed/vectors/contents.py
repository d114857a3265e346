"""The keys and vectors inside a store: what queries read, and what models and edits write."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fastembed._core.keys import KeyTable
from fastembed._core.lookup import Lookup
from fastembed.runtime.checks import whole
from fastembed.storage.model_file import State
from fastembed.storage.saved import keys_state, stored_array, stored_keys
from fastembed.vectors.index import KeyIndex
from fastembed.vectors.nearest import Floats, Indices, as_rows, finite

LARGEST_VECTOR = 65_536
BLOCK = 8192  # rows


class Contents(Lookup):
    """`index` gives each key a row of `array`. Users can edit either, so read `matrix()`."""

    index: KeyIndex
    preallocated = False
    """Whether `array` may have rows that no key has yet."""

    def __init__(self, keys: KeyTable, vectors: ArrayLike) -> None:
        self.reset(keys, vectors)
        whole("vector_size", self.array.shape[1], 1, LARGEST_VECTOR)

    def reset(self, keys: KeyTable, vectors: ArrayLike) -> None:
        self.assign(vectors)
        self.index = KeyIndex(keys)

    def assign(self, vectors: ArrayLike) -> None:
        self.array, self.preallocated = as_table("vectors", vectors), False

    def __getstate__(self) -> dict[str, Any]:
        compiled = "index", "array", "diverged", "infers"
        return vars(self) | {name: getattr(self, name) for name in compiled}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)

    def matrix(self) -> Floats:
        """The vectors, if they can be trusted."""
        if self.diverged:
            raise ValueError("training diverged, so these vectors are of no use: train a new model")
        if len(self.array) != len(self.index):
            if self.preallocated and len(self.index) < len(self.array):
                return self.array[: len(self.index)]
            raise ValueError(
                f"there are {len(self.index):,} keys but {len(self.array):,} vectors: "
                "assign index_to_key and vectors together"
            )
        return self.array

    def infer(self, key: Any) -> Floats:
        """The vector of a key that has no row."""
        raise self.index.error_for(key)

    def resolve(self, keys: KeyTable, workers: int | None = None) -> tuple[Indices, Floats]:
        """Each key's row, or -1 if it has no vector, in a matrix that is also returned."""
        return self.index.find_all(keys), self.matrix()

    def write(self, rows: Indices, vectors: Floats) -> None:
        """Give some keys new vectors."""
        self.array = writable(self.array)
        self.array[rows] = vectors

    def extend(self, keys: list[str | int]) -> None:
        """Add keys, whose vectors must then be written."""
        if (length := len(self.matrix()) + len(keys)) > len(self.array):
            self.array = extended(self.array, length, 0)
        self.index.extend(keys)

    def taken(self, rows: Indices) -> Self:
        """A copy of some rows."""
        return type(self)(KeyTable(self.index.at(rows)), self.matrix()[rows])

    def rotated(self, rotation: Floats) -> Self:
        return type(self)(self.index.table(), times(self.matrix(), rotation))

    def state(self) -> State:
        return {"vectors": self.matrix(), "keys": keys_state(self.index.table())}

    @classmethod
    def from_state(cls, state: State) -> Self:
        keys = stored_keys(state["keys"])
        return cls(keys, stored_array(state, "vectors", np.float32, len(keys), None))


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
    """A buffer whose first `used` rows belong to an array that may grow into the rest."""

    used = -1


def extended(array: np.ndarray, length: int, fill: ArrayLike) -> np.ndarray:
    """Leaves room, so that adding keys one by one takes linear time."""
    room, shape = array.base, (length, *array.shape[1:])
    if array.dtype.hasobject:
        return np.concatenate([array, np.full(length - len(array), fill, object)])
    ours = isinstance(room, _Spare) and room.used == len(array) and length <= len(room)
    if not (
        ours and np.asarray(room)[: len(array)].__array_interface__ == array.__array_interface__
    ):
        room = _Spare((length + length // 4, *shape[1:]), array.dtype)
        room[: len(array)] = array
    assert isinstance(room, _Spare)
    room[len(array) : length], room.used = fill, length
    return np.ndarray(shape, array.dtype, room)


def resized(vectors: Floats, length: int, seed: int) -> Floats:
    """Cut, or followed by small random vectors."""
    if len(vectors) == length:
        return vectors
    result = np.random.default_rng(seed).random((length, vectors.shape[1]), np.float32)
    result *= 2
    result -= 1
    result /= vectors.shape[1]
    result[: len(vectors)] = vectors[:length]
    return result
