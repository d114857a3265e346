"""The keys and vectors inside a store: what queries read, and what models and edits write."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fastembed._core.keys import KeyTable
from fastembed._core.lookup import Lookup
from fastembed._core.sketch import Sketch
from fastembed.runtime.checks import whole
from fastembed.runtime.resources import spare_memory
from fastembed.storage.model_file import State
from fastembed.storage.saved import keys_state, stored_array, stored_keys
from fastembed.vectors.arrays import Floats, Indices, lengths, threads_for, unit
from fastembed.vectors.index import KeyIndex
from fastembed.vectors.tables import appended, as_table, times, writable

LARGEST_VECTOR = 65_536
PATIENCE = 16  # searches before a sketch is made, which takes as long as several
LEAST_SKETCHED = 1 << 18  # numbers


class Contents(Lookup):
    """`index` gives each key a row of `array`. Users can edit either, so read `matrix()`.

    Repeated searches go through a sketch of `array`, which lasts only while nobody can write to it.
    """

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

    def sketch_for(self, queries: int, rows: int) -> Sketch | None:
        """For a search of so many rows from the top: a sketch of the vectors as they are now."""
        if self.sketch is None and queries == 1 and 2 * rows > len(self.index):
            self.searches += 1
            if self.searches >= PATIENCE:
                self.searches = 0
                self._make_sketch()
        sketch = self.sketch
        return sketch if sketch is not None and sketch.ready else None

    def _make_sketch(self) -> None:
        numbers, sketch = len(self.index) * self.size, Sketch()
        if numbers >= LEAST_SKETCHED and self.keep(sketch):
            try:
                if 4 * numbers < spare_memory():  # it takes a byte for each
                    sketch.fill(self.borrow(), threads_for(numbers))
            finally:
                if not sketch.ready:
                    self.sketch = None

    def infer(self, key: Any) -> Floats:
        """The vector of a key that has no row."""
        raise self.index.error_for(key)

    def resolve(self, keys: KeyTable, workers: int | None = None) -> tuple[Indices, Floats]:
        """Each key's row, or -1 if it has no vector, in a matrix that is only for reading."""
        return self.index.find_all(keys), self.borrow()

    def write(self, rows: Indices, vectors: Floats) -> None:
        """Give some keys new vectors."""
        self.array = writable(self.array)
        self.array[rows] = vectors

    def extend(self, keys: KeyTable, vectors: Floats) -> None:
        """Add keys that are new."""
        self.array = appended(self.array, len(self.matrix()), vectors)
        self.index.extend(keys)

    def normalize(self) -> None:
        lengths(self.matrix())  # which refuses NaN before any row has changed
        self.array = writable(self.array)
        unit(self.array, self.array)

    def taken(self, rows: Indices) -> Self:
        """A copy of some rows."""
        return type(self)(self.index.take(rows), self.matrix().take(rows, 0))

    def rotated(self, rotation: Floats) -> Self:
        return type(self)(self.index.table(), times(self.matrix(), rotation))

    def state(self) -> State:
        return {"vectors": self.matrix(), "keys": keys_state(self.index.table())}

    @classmethod
    def from_state(cls, state: State) -> Self:
        keys = stored_keys(state["keys"])
        return cls(keys, stored_array(state, "vectors", np.float32, len(keys), None))
