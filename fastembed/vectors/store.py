"""Keys, their vectors and their attributes: lookup and saving."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastembed._core.keys import KeyTable
from fastembed.runtime.checks import all_finite, whole
from fastembed.storage.model_file import State
from fastembed.storage.saved import Saved, stored_array
from fastembed.text.tokenizers import Tokenize, tokenizer_name
from fastembed.text.vocabulary import Key
from fastembed.vectors.arrays import Floats, lengths, unit
from fastembed.vectors.contents import LARGEST_VECTOR, Contents
from fastembed.vectors.index import KeyIndex

KEY_TYPES = (str, int, np.integer)


def check_dtype(dtype: DTypeLike) -> None:
    if np.dtype(dtype) != np.float32:
        raise ValueError(f"vectors are always float32, not {np.dtype(dtype)}")


class VectorStore(Saved):
    contents_class: ClassVar[type[Contents]] = Contents

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: str | None = None,
    ) -> None:
        check_dtype(dtype)
        shape = whole("count", count, 0), whole("vector_size", vector_size, 1, LARGEST_VECTOR)
        self._hold(self.contents_class(KeyTable(), np.zeros(shape, np.float32)))
        self.contents.preallocated = count > 0

    def _hold(self, contents: Contents) -> None:
        self.contents = contents
        """The keys and vectors, as the library's own models and files use them."""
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
        table = keys if isinstance(keys, KeyTable) else KeyTable(keys)
        store = cls.over(cls.contents_class(table, vectors))
        if not all_finite(store.contents.matrix()):
            raise ValueError("vectors hold NaN or infinity")
        return store

    @classmethod
    def over(cls, contents: Contents) -> Self:
        """A store around `contents`. For the library's own use: `from_arrays` checks its input."""
        store = cls.__new__(cls)
        store._hold(contents)
        return store

    def __copy__(self) -> Self:
        """It shares the arrays, but assigning vectors or adding keys changes only one store."""
        store, contents = self.over(self.contents), copy(self.contents)
        if contents.preallocated:  # or both would fill the same spare rows
            contents = contents.taken(np.arange(len(self)))
        contents.index = KeyIndex(contents.index.table())
        vars(store).update(vars(self), contents=contents, expandos=dict(self.expandos))
        return store

    @property
    def vectors(self) -> Floats:
        """A row for each key. Edit or assign it freely: queries use what is there."""
        return self.contents.array

    @vectors.setter
    def vectors(self, vectors: ArrayLike) -> None:
        self.contents.assign(vectors)

    @property
    def vector_size(self) -> int:
        """The length of a vector."""
        return self.contents.size

    @vector_size.setter
    def vector_size(self, size: int) -> None:
        if size != self.vector_size:
            raise ValueError(f"vector_size follows vectors: assign rows of {size} to that instead")

    @property
    def norms(self) -> Floats:
        """The length of each vector, as it is now. Assigning to it has no effect."""
        return lengths(self.contents.borrow())

    @norms.setter
    def norms(self, _: object) -> None:
        pass

    def fill_norms(self, force: bool = False) -> None:
        """Does nothing: norms are never cached."""

    def get_normed_vectors(self) -> Floats:
        """A copy of all the vectors, each at length 1."""
        return unit(self.contents.borrow())

    @property
    def index_to_key(self) -> list[Key]:
        """The key of each row. Assigning it rebuilds `key_to_index`."""
        return self.contents.index.keys

    @index_to_key.setter
    def index_to_key(self, keys: Iterable[Key]) -> None:
        self.contents.index.assign_keys(keys)

    @property
    def key_to_index(self) -> dict[Key, int]:
        """The row of each key."""
        return self.contents.index.rows

    @key_to_index.setter
    def key_to_index(self, rows: dict[Key, int]) -> None:
        self.contents.index.assign_rows(rows)

    def __len__(self) -> int:
        return len(self.contents.index)

    def __iter__(self) -> Iterator[Floats]:
        """The vectors, as in gensim."""
        return iter(self.contents.matrix())

    def __contains__(self, key: object) -> bool:
        return self.contents.knows(key)

    def has_index_for(self, key: Key) -> bool:
        """Whether the key has a row."""
        return self.contents.index.find(key) >= 0

    def get_index(self, key: Key, default: int | None = None) -> int:
        """The key's row; for an unknown key `default`, or without one a `KeyError`."""
        if default is None:
            return self.contents.index.row(key)
        row = self.contents.index.find(key)
        return row if row >= 0 else default

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        """A read-only copy of the key's vector, at length 1 if `norm`."""
        return self.contents.vector(key, norm)

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        """The vector of a key, or a matrix for a list of keys."""
        return self.contents.get(keys)

    word_vec = get_vector

    def _attributes(self) -> dict[str, np.ndarray]:
        """Those that still describe these rows."""
        return {name: values for name, values in self.expandos.items() if len(values) == len(self)}

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """An attribute of a key, such as its "count" in the training text."""
        index = self.contents.index
        if attr not in self.expandos or len(self.expandos[attr]) != len(index):
            raise KeyError(f"no attribute {attr!r} has a value for each of the {len(self):,} keys")
        return self.expandos[attr][index.row(key)]

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def _summary(self) -> dict[str, object]:
        return {"keys": len(self), "vector_size": self.vector_size, "tokenize": self.tokenize}

    def _state(self) -> State:
        attributes = self._attributes()
        return {
            **self.contents.state(),
            "tokenize": tokenizer_name(self.tokenize),
            "attribute_names": list(attributes),
            "attributes": {str(i): _storable(*item) for i, item in enumerate(attributes.items())},
            "lockf": np.asarray(self.vectors_lockf, np.float32).reshape(-1),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        store = cls.over(cls.contents_class.from_state(state))
        store.tokenize = tokenizer_name(state["tokenize"])
        for i, name in enumerate(state["attribute_names"]):
            values = state["attributes"][str(i)]
            is_text = isinstance(values, list)
            store.expandos[name] = np.fromiter(values, object) if is_text else np.asarray(values)
        if len(store._attributes()) != len(store.expandos):
            raise ValueError("an attribute lacks a value for each key")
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
