"""Adding, replacing, choosing and reordering the rows of a store."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastembed._core.keys import KeyTable
from fastembed.text.vocabulary import Key
from fastembed.vectors.arrays import Floats, Indices, as_rows, finite, unit
from fastembed.vectors.store import KEY_TYPES, VectorStore
from fastembed.vectors.tables import BLOCK, extended, resized

PLAIN_TYPES = {
    kind: np.dtype(kind) for kind in (int, float, bool, np.int64, np.float32, np.float64)
}


class EditableStore(VectorStore):
    @property
    def next_index(self) -> int:
        """The row that the next new key gets."""
        return len(self)

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Add a key, unless it is there already. Returns its row."""
        self.add_vectors(key, vector)
        return self.get_index(key)

    def add_vectors(
        self,
        keys: Key | Iterable[Key],
        weights: ArrayLike,
        extras: Mapping[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Add keys with their vectors.

        Args:
            keys: a key, or a list of distinct keys.
            weights: a vector for each.
            extras: attributes, by name, with a value for each key.
            replace: whether keys that are there already take the new vectors and attributes.
        """
        table = KeyTable([keys] if isinstance(keys, KEY_TYPES) else keys)
        given = np.asarray(weights, np.float32)
        shape = len(table), self.vector_size
        if given.shape != shape and (len(table), *given.shape) not in ((1, shape[1]), (0, 0)):
            raise ValueError(f"expected vectors of shape {shape}, not {given.shape}")
        vectors = finite(as_rows("weights", given.reshape(shape)))
        values = {name: np.atleast_1d(column) for name, column in (extras or {}).items()}
        for name, column in values.items():
            if column.shape != (len(table),):
                raise ValueError(f"{len(table):,} keys, but {name!r} has shape {column.shape}")
        self.contents.borrow()
        if values:
            self.allocate_vecattrs(list(values), [column.dtype for column in values.values()])
        rows = self.contents.index.find_all(table)
        known, new = (rows >= 0).nonzero()[0], (rows < 0).nonzero()[0]
        if replace and len(known):
            self.contents.write(rows[known], vectors[known])
        if len(new):
            self._extend(*((table.take(new), vectors[new]) if len(known) else (table, vectors)))
        for name, column in values.items():
            self.expandos[name][len(self) - len(new) :] = column[new]
            if replace:
                self.expandos[name][rows[known]] = column[known]

    def __setitem__(self, keys: Key | Iterable[Key], weights: ArrayLike) -> None:
        """Add or replace the vector of a key, or of each of a list."""
        self.add_vectors(keys, weights, replace=True)

    def _extend(self, keys: KeyTable, vectors: Floats) -> None:
        attributes, has_locks = self._attributes(), 1 < len(self.vectors_lockf) == len(self)
        self.contents.extend(keys, vectors)
        for name, values in attributes.items():
            self.expandos[name] = extended(values, len(self), 0)
        if has_locks:
            self.vectors_lockf = extended(np.asarray(self.vectors_lockf, np.float32), len(self), 1)

    def allocate_vecattrs(
        self, attrs: Iterable[str] | None = None, types: Iterable[DTypeLike] | None = None
    ) -> None:
        """Give these attributes, or all, a value for each key. New values are 0."""
        if attrs is None and types is None:
            attrs = [name for name in self.expandos if not self._is_ready(name)]
        names = list(self.expandos if attrs is None else attrs)
        kinds = [self.expandos[name].dtype for name in names] if types is None else types
        allocated = {}
        for name, given in zip(names, kinds, strict=True):
            kind = np.dtype(given if np.dtype(given).kind in "biuf" else object)
            values = self.expandos.get(name, np.zeros(0, kind))
            both_whole = kind.kind in "iu" and values.dtype.kind in "iu"
            if not (both_whole or np.can_cast(kind, values.dtype, "same_kind")):
                raise TypeError(f"the attribute {name!r} holds {values.dtype}, not {kind}")
            if not self._is_ready(name):
                allocated[name] = extended(values[: len(self)], len(self), 0)
        self.expandos.update(allocated)

    def _is_ready(self, name: str) -> bool:
        """Whether an attribute has a value for each key, and can be written."""
        values = self.expandos.get(name)
        return values is not None and len(values) == len(self) and values.flags.writeable

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        """Set an attribute of a key. The first value fixes the attribute's type."""
        row = self.contents.index.row(key)
        if not (self._is_ready(attr) and self.expandos[attr].dtype is PLAIN_TYPES.get(type(val))):
            self.allocate_vecattrs([attr], [type(val) if np.isscalar(val) else object])
        self.expandos[attr][row] = val

    def resize_vectors(self, seed: int = 0) -> None:
        """Make `vectors` fit `index_to_key`. New rows are small random vectors."""
        self.vectors = resized(self.vectors, len(self), seed)
        if self.contents.index.is_listed and len(self.key_to_index) != len(self):
            self.index_to_key = self.index_to_key  # which rebuilds key_to_index
        self.allocate_vecattrs()

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1, in place."""
        self.contents.normalize()

    def init_sims(self, replace: bool = False) -> None:
        """`unit_normalize_all` if `replace`, and otherwise nothing."""
        if replace:
            self.unit_normalize_all()

    def sort_by_descending_frequency(self) -> None:
        """Reorder the rows by their "count". As in gensim, ties end up in reverse order."""
        if len(self):
            self.get_vecattr(self.contents.index.first(1)[0], "count")
            order = np.argsort(self.expandos["count"], kind="stable")[::-1]
            contents = self.contents.taken(order)
            self.expandos, self.vectors_lockf = self._extras_at(order)
            self.contents = contents

    def _extras_at(self, rows: Indices) -> tuple[dict[str, np.ndarray], Floats]:
        """Copies of the attributes and the lock factors of some rows."""
        lockf = np.array(self.vectors_lockf, np.float32)
        attributes = {name: values[rows] for name, values in self._attributes().items()}
        return attributes, lockf[rows] if 1 < len(lockf) == len(self) else lockf

    def align_to(self, other: VectorStore, keys: Iterable[Key] | None = None) -> Self:
        """A copy, rotated so that shared keys point as nearly as possible where they do in `other`.

        This is orthogonal Procrustes on vectors of length 1. It changes no length and no cosine.

        Args:
            other: the vectors to match.
            keys: fit only on these, such as words whose meaning should not have changed.
        """
        if other.vector_size != self.vector_size:
            raise ValueError(f"cannot align {self.vector_size} dimensions to {other.vector_size}")
        anchors = self.contents.index.first(None) if keys is None else list(listed("keys", keys))
        ours, theirs = self.contents.index.find_all(anchors), other.contents.index.find_all(anchors)
        shared = np.flatnonzero((ours >= 0) & (theirs >= 0))
        if len(shared) < self.vector_size:
            raise ValueError(
                f"{len(shared)} shared keys cannot fix a rotation of {self.vector_size} dimensions"
            )
        products = np.zeros((self.vector_size, self.vector_size))
        source, target = self.contents.borrow(), other.contents.borrow()
        for part in np.array_split(shared, 1 + len(shared) // BLOCK):
            products += unit(source[ours[part]]).T @ unit(target[theirs[part]])
        left, _, right = np.linalg.svd(products)
        store = self.over(self.contents.rotated((left @ right).astype(np.float32)))
        store.expandos, store.vectors_lockf = self._extras_at(np.arange(len(self)))
        store.tokenize = self.tokenize
        return store


def ranks_as_counts(length: int) -> dict[str, np.ndarray]:
    """As in gensim, rows without counts are taken to be in order of frequency."""
    return {"count": np.arange(length, 0, -1, dtype=np.int64)}


def listed(name: str, keys: Iterable[Any]) -> Sequence[Any]:
    """Refuses one str, which would be taken apart into its characters."""
    if isinstance(keys, str):
        raise TypeError(f"{name} must be a list of keys, not the str {keys!r:.60}: split it first")
    return keys if isinstance(keys, list | tuple) else list(keys)
