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
from fastembed.vectors.nearest import Floats, as_rows, finite, lengths, unit

KEY_TYPES = (str, int, np.integer)
LARGEST_VECTOR = 65_536


def check_dtype(dtype: DTypeLike) -> None:
    if np.dtype(dtype) != np.float32:
        raise ValueError(f"vectors are always float32, not {np.dtype(dtype)}")


class VectorStore(Saved):
    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: str | None = None,
    ) -> None:
        check_dtype(dtype)
        shape = whole("count", count, 0), whole("vector_size", vector_size, 1, LARGEST_VECTOR)
        self._vectors: Floats = np.zeros(shape, np.float32)
        self._index = KeyIndex(KeyTable())
        self._diverged = False
        self._preallocated = count > 0
        self.vectors_lockf: Floats = np.ones(1, np.float32)
        """What training multiplies each row's updates by: one factor for all, or one a row."""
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
        self._preallocated = False

    @property
    def vectors(self) -> Floats:
        """A row for each key. Edit or assign it freely: nothing is cached."""
        return self._vectors

    @vectors.setter
    def vectors(self, vectors: ArrayLike) -> None:
        self._vectors = np.ascontiguousarray(as_rows("vectors", vectors))
        self._preallocated = False

    @property
    def vector_size(self) -> int:
        return int(self._vectors.shape[1])

    @vector_size.setter
    def vector_size(self, size: int) -> None:
        if size != self.vector_size:
            raise ValueError(f"vector_size follows vectors: assign rows of {size} to that instead")

    @property
    def norms(self) -> Floats:
        """The length of each vector, as it is now. Assigning to it has no effect."""
        return lengths(self._matrix())

    @norms.setter
    def norms(self, _: object) -> None:
        pass

    def fill_norms(self, force: bool = False) -> None:
        """Does nothing: norms are never cached."""

    def get_normed_vectors(self) -> Floats:
        """A copy of all the vectors, each at length 1."""
        return unit(self._matrix())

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
            if self._preallocated and len(self._index) < len(self._vectors):
                return self._vectors[: len(self._index)]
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
        vector.setflags(write=False)
        return vector

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        """The vector of a key, or a matrix for a list of keys."""
        if isinstance(keys, KEY_TYPES):
            return self.get_vector(keys)
        return finite(self._matrix()[list(map(self._index.row, keys))])

    word_vec = get_vector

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
            "attributes": {str(i): _storable(*item) for i, item in enumerate(attributes.items())},
            "lockf": np.asarray(self.vectors_lockf, np.float32).reshape(-1),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        keys = stored_keys(state["keys"])
        store = cls._over(keys, stored_array(state, "vectors", np.float32, len(keys), None))
        store.tokenize = tokenizer_name(state["tokenize"])
        for i, name in enumerate(state["attribute_names"]):
            values = state["attributes"][str(i)]
            is_text = isinstance(values, list)
            store.expandos[name] = np.fromiter(values, object) if is_text else np.asarray(values)
        if len(store._attributes()) != len(store.expandos):
            raise ValueError("an attribute lacks a value for each key")
        if "lockf" in state:
            store.vectors_lockf = np.array(stored_array(state, "lockf", np.float32, None))
        return store


def _storable(name: str, values: np.ndarray) -> np.ndarray | list[Any]:
    """Numbers are stored as an array, and text as JSON."""
    if values.dtype.kind in "biuf":
        return values
    plain = [value.item() if isinstance(value, np.generic) else value for value in values.tolist()]
    for value in plain:
        if not isinstance(value, str | int | float | None):
            raise ValueError(
                f"the attribute {name!r} holds a {type(value).__name__}, and only numbers and text "
                f"can be saved: convert it, or del expandos[{name!r}]"
            )
    return plain
