"""The keys of a vector store."""

import difflib
from collections.abc import Iterable
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastembed._core.finder import Finder
from fastembed._core.keys import INTEGER_MARK, KeyTable
from fastembed.text.vocabulary import Key

SUGGESTED_FROM = 100_000  # the most frequent keys


class KeyIndex(Finder):
    """Rows by key and keys by row.

    A compiled table does the work until someone asks for the list or the dict. These can be edited
    behind our back, so from then on only they are consulted.
    """

    def __init__(self, table: KeyTable) -> None:
        self._table, self._keys, self._rows = table, [], {}

    def __getstate__(self) -> tuple[Any, ...]:
        return self._table, self._keys, self._rows

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._table, self._keys, self._rows = state

    @property
    def is_listed(self) -> bool:
        """Whether the list and the dict have taken over from the table."""
        return self._table is None

    def _expose(self) -> None:
        table = self._table
        if table is not None:
            self._keys = table.tolist()
            self._rows = _rows_of(self._keys)
            self._table = None

    def assign_keys(self, keys: Iterable[Key]) -> None:
        self._keys = keys if isinstance(keys, list) else list(keys)
        self._table = self._has_integers = None
        rows = _rows_of(self._keys)
        if rows != self._rows:
            self._rows = rows

    def assign_rows(self, rows: dict[Key, int]) -> None:
        self._expose()
        self._rows, self._has_integers = rows, None
        keys = sorted(rows, key=rows.__getitem__)
        if keys != self._keys and _rows_of(keys) == rows:
            self._keys = keys

    def find_all(self, keys: Iterable[Any] | KeyTable) -> NDArray[np.int64]:
        """The row of each key, or -1. An integer is never taken for a row."""
        if isinstance(keys, KeyTable):
            if self._table is not None:
                return self._table.find_all(keys).astype(np.int64)
            keys = keys.tolist()
        if self._table is None:
            return np.fromiter(map(self._rows.get, keys, repeat(-1)), np.int64)
        return np.fromiter(map(self._table.find, keys), np.int64)

    def extend(self, table: KeyTable) -> None:
        """Through the list and the dict, if there are keys, because a table may be shared."""
        if self._table is not None and not len(self):
            self._table = table
        else:
            keys = table.tolist()
            self.rows.update(zip(keys, count(len(self)), strict=False))
            self._keys += keys
        self._has_integers = self._has_integers or None

    def error_for(self, key: object) -> KeyError:
        return UnknownKeyError(key, self)

    def _any_integers(self) -> bool:
        if self._table is None:
            return not all(isinstance(key, str) for key in self._keys)
        return bool(are_integers(self._table).any())

    def at(self, rows: ArrayLike) -> list[Key]:
        if self._table is None:
            return [self._keys[row] for row in np.asarray(rows).tolist()]
        return self._table.tolist(rows)

    def take(self, rows: ArrayLike) -> KeyTable:
        return KeyTable(self.at(rows)) if self._table is None else self._table.take(rows)

    def first(self, most: int | None) -> list[Key]:
        return self.at(np.arange(len(self))[:most])

    def table(self) -> KeyTable:
        """The keys as they are now, for kernels and files. It must not be changed."""
        if self._table is not None:
            return self._table
        table = KeyTable(self._keys)
        if self._rows != _rows_of(self._keys):
            raise ValueError(
                "key_to_index and index_to_key no longer agree: each key needs one row of its own. "
                "Assigning to index_to_key rebuilds both"
            )
        return table


def are_integers(keys: KeyTable) -> NDArray[np.bool_]:
    text, offsets = keys.arrays()
    mask: NDArray[np.bool_] = offsets[1:] > offsets[:-1]
    mask[mask] = text[offsets[:-1][mask]] == INTEGER_MARK
    return mask


def _rows_of(keys: list[Key]) -> dict[Key, int]:
    return dict(zip(keys, range(len(keys)), strict=True))


class UnknownKeyError(KeyError):
    """Looks for close keys only when it is shown: programs catch it in tight loops."""

    def __init__(self, key: object, index: KeyIndex) -> None:
        super().__init__(f"Key {key!r} not present")
        self._key, self._index = key, index

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, self.args

    def __str__(self) -> str:
        close = ", ".join(map(repr, self._close_keys()))
        return f"{self.args[0]}. Did you mean {close}?" if close else str(self.args[0])

    def _close_keys(self) -> list[Key]:
        spellings = {
            str(key).casefold(): key for key in reversed(self._index.first(SUGGESTED_FROM))
        }
        matches = difflib.get_close_matches(str(self._key)[:100].casefold(), spellings, 3, 0.75)
        return [spellings[match] for match in matches]
