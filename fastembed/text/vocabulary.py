"""The words that a model knows, and how often each occurs."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastembed._core.keys import KeyTable
from fastembed.storage.model_file import State
from fastembed.storage.offsets import running_total
from fastembed.storage.saved import Saved, keys_state, stored_array, stored_keys

Key = str | int


class Vocabulary(Saved):
    """Distinct keys with their counts. `Corpus.vocabulary` makes one.

    Args:
        keys: str or int keys, in the order that a model's rows will have.
        counts: how often each occurs.
    """

    kind = "Vocabulary"

    def __init__(self, keys: Iterable[Key] | KeyTable, counts: ArrayLike) -> None:
        self.table = keys if isinstance(keys, KeyTable) else KeyTable(keys)
        given = np.asarray(counts)
        if given.shape != (len(self.table),):
            raise ValueError(f"{len(self.table):,} keys, but counts of shape {given.shape}")
        if given.size and (given.dtype.kind not in "iu" or given.astype(np.int64).min() < 0):
            raise ValueError("counts must be whole numbers, none of them negative")
        self.counts: NDArray[np.int64] = given.astype(np.int64, copy=False)

    @cached_property
    def keys(self) -> list[Key]:
        return self.table.tolist()

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return self.table.find(key) >= 0

    def one_hot(self, tokens: Iterable[Key]) -> Any:
        """A CSR matrix with a row for each token, and a 1 in its key's column.

        The row of an unknown token is empty.
        """
        from scipy.sparse import csr_matrix

        if isinstance(tokens, str):
            raise TypeError("expected a list of tokens, not one str: pass text.split() or [word]")
        columns = np.fromiter(map(self.table.find, tokens), np.int32)
        known = columns >= 0
        starts = running_total(known)
        cells = np.ones(starts[-1], np.int64), columns[known], starts
        return csr_matrix(cells, shape=(len(columns), len(self)))

    def __repr__(self) -> str:
        return f"<Vocabulary: {len(self):,} keys>"

    def _summary(self) -> dict[str, object]:
        return {"keys": len(self), "tokens": int(self.counts.sum())}

    def _state(self) -> State:
        return {"keys": keys_state(self.table), "counts": self.counts}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(stored_keys(state["keys"]), stored_array(state, "counts", np.int64, None))


def by_falling_count(counts: NDArray[np.int64], chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The ids that are chosen, most frequent first, with ties in the order of the ids."""
    ids = np.flatnonzero(chosen)
    return ids[np.argsort(-counts[ids], kind="stable")]
