"""Keys, their vectors and their attributes: lookup and saving."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastembed._core.keys import KeyTable
from fastembed.runtime.checks import all_finite, whole
from fastembed.storage.model_file import State
from fastembed.storage.saved import Saved, keys_state, stored_array, stored_keys
from fastembed.text.tokenizers import Tokenize, tokenizer_name
from fastembed.text.vocabulary import Key
from fastembed.vectors.index import KeyIndex
from fastembed.vectors.nearest import Floats, as_rows, unit

KEY_TYPES = (str, int, np.integer)
LARGEST_VECTOR = 65_536


class VectorStore(Saved):
    def __init__(self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32) -> None:
        if np.dtype(dtype) != np.float32:
            raise ValueError(f"vectors are always float32, not {np.dtype(dtype)}")
        shape = whole("count", count, 0), whole("vector_size", vector_size, 1, LARGEST_VECTOR)
        self._vectors: Floats = np.zeros(shape, np.float32)
        self._index = KeyIndex(KeyTable())
        self._diverged = False
        self.expandos: dict[str, np.ndarray] = {}
        """Attributes, such as "count": an array each, with a value for each row."""
        self.tokenize: Tokenize | None = None
        """How the training text was split, if that is known."""

    @classmethod
    def from_arrays(cls, keys: Iterable[Key] | KeyTable, vectors: ArrayLike) -> Self:
        """A store of these keys, with a row of `vectors` each. A float32 array is not copied."""
        if isinstance(keys, str):
            raise TypeError("keys must be a list of keys, not one str")
        store = cls._over(keys if isinstance(keys, KeyTable) else KeyTable(keys), vectors)
        if not all_finite(store._matrix()):
            raise ValueError("vectors hold NaN or infinity")
        return store

    @classmethod
    def _over(cls, keys: KeyTable, vectors: ArrayLike) -> Self:
        rows = as_rows("vectors", vectors)
        store = cls(rows.shape[1])
        store._reset(keys, np.ascontiguousarray(rows))
        return store

    def _reset(self, keys: KeyTable, vectors: Floats) -> None:
        self._index, self._vectors = KeyIndex(keys), vectors

    @property
    def vectors(self) -> Floats:
        """A row for each key. Edit or assign it freely: nothing is cached."""
        return self._vectors

    @vectors.setter
    def vectors(self, vectors: ArrayLike) -> None:
        self._vectors = np.ascontiguousarray(as_rows("vectors", vectors))

    @property
    def vector_size(self) -> int:
        return int(self._vectors.shape[1])

    @property
    def index_to_key(self) -> list[Key]:
        return self._index.keys

    @index_to_key.setter
    def index_to_key(self, keys: Iterable[Key]) -> None:
        self._index.keys = keys

    @property
    def key_to_index(self) -> dict[Key, int]:
        return self._index.rows

    @key_to_index.setter
    def key_to_index(self, rows: dict[Key, int]) -> None:
        self._index.rows = rows

    def _matrix(self) -> Floats:
        """The vectors, if they can be trusted."""
        if self._diverged:
            raise ValueError("training diverged, so these vectors are of no use: train a new model")
        if len(self._vectors) != len(self._index):
            raise ValueError(
                f"there are {len(self._index):,} keys but {len(self._vectors):,} vectors: "
                "assign index_to_key and vectors together"
            )
        return self._vectors

    def __len__(self) -> int:
        return len(self._index)

    def __iter__(self) -> Iterator[Floats]:
        """The vectors, as in gensim."""
        return iter(self._matrix())

    def __contains__(self, key: object) -> bool:
        return self._index.find(key) >= 0

    def has_index_for(self, key: Key) -> bool:
        return self._index.find(key) >= 0

    def get_index(self, key: Key, default: int | None = None) -> int:
        """The key's row; for an unknown key `default`, or without one a `KeyError`."""
        return self._index.row(key) if default is None or self.has_index_for(key) else default

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        """A read-only copy of the key's vector, at length 1 if `norm`."""
        vector = self._matrix()[self._index.row(key)]
        # The sum of squares is the quickest test for NaN and infinity.
        vector = unit(vector) if norm or not vector.dot(vector) < np.inf else vector.copy()
        vector.flags.writeable = False
        return vector

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        """The vector of a key, or a matrix for a list of keys."""
        if isinstance(keys, KEY_TYPES):
            return self.get_vector(keys)
        vectors = [self.get_vector(key) for key in keys]
        return np.array(vectors, np.float32).reshape(len(vectors), self.vector_size)

    def _attributes(self) -> dict[str, np.ndarray]:
        """Those that still describe these rows."""
        return {name: values for name, values in self.expandos.items() if len(values) == len(self)}

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """An attribute of a key, such as its "count" in the training text."""
        if attr not in self._attributes():
            raise KeyError(f"no attribute {attr!r} has a value for each of the {len(self):,} keys")
        return self.expandos[attr][self._index.row(key)]

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def _summary(self) -> dict[str, object]:
        return {"keys": len(self), "vector_size": self.vector_size, "tokenize": self.tokenize}

    def _state(self) -> State:
        attributes = self._attributes()
        return {
            "vectors": self._matrix(),
            "keys": keys_state(self._index.table()),
            "tokenize": tokenizer_name(self.tokenize),
            "attribute_names": list(attributes),
            "attributes": {str(i): values for i, values in enumerate(attributes.values())},
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        keys = stored_keys(state["keys"])
        store = cls._over(keys, stored_array(state, "vectors", np.float32, len(keys), None))
        store.tokenize = tokenizer_name(state["tokenize"])
        for i, name in enumerate(state["attribute_names"]):
            store.expandos[name] = np.asarray(state["attributes"][str(i)])
        return store
